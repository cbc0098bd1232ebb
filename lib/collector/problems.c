#include "collector/problems.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/container.h"
#include "base/text.h"
#include "estimate/standard_error.h"
#include "plan/cgroup_series.h"
#include "plan/cost.h"

#define DESCRIBE(text, ...) snprintf(text, sizeof(text), __VA_ARGS__)
#define GLOB_RULE ": * stops at a slash, and ** does not"

/* Returns NULL if the list is full or has that trouble already. @kind and @text identify it. */
static Problem *problems_add(Problems *problems, Status status, uint64_t kind, const char *text) {
    Random hash = {kind};
    for (const char *letter = text; *letter; letter++)
        hash.state = random_next(&hash) ^ (unsigned char)*letter;
    uint64_t id = random_next(&hash);

    for (size_t i = 0; i < problems->n_problems; i++)
        if (problems->problems[i].id == id)
            return NULL;
    if (problems->n_problems == MAX_PROBLEMS)
        return NULL;
    Problem *problem = &problems->problems[problems->n_problems++];
    problem->id = id;
    problem->status = status;
    problem->cause[0] = problem->remedy[0] = '\0';
    return problem;
}

static Problem *add_failure_once(Problems *problems, const SyscallError *failure) {
    return problems_add(problems, STATUS_ERROR, (uint64_t)failure->code << 8 | failure->step,
                        "fault");
}

static void add_failure(Problems *problems, const DomainSetup *domain, const SyscallError *failure,
                        const ErrorSetting *setting) {
    Problem *problem = add_failure_once(problems, failure);
    if (!problem)
        return;
    const Domain *events = domain->planned->domain;
    size_t n_others = 0;
    for (size_t i = 0; failure->step == SYSCALL_PROBE && i < events->n_events; i++)
        n_others += i != failure->event && domain->probe_errors[i].code == failure->code;
    syscall_error_describe(failure, events->events[failure->event].label, n_others, setting,
                           problem);
}

static const char *label_of_member(const DomainPlan *planned, size_t member) {
    return planned->domain->events[planned->plan->members[member].event].label;
}

static void add_starvation(Problems *problems, const DomainPlan *planned, size_t place,
                           size_t group) {
    Problem *problem = problems_add(problems, STATUS_STARVED, 0, "starved");
    if (!problem)
        return;
    DESCRIBE(problem->cause,
             "the group of '%.200s' gets no time on CPU %d: another program has pinned the "
             "counters or offcore MSRs that it needs",
             label_of_member(planned, planned->plan->groups[group].first_member),
             planned->places.items[place].labels.cpu);
    DESCRIBE(problem->remedy, "stop that program, or leave it its counters with reserve_counters; "
                              "counting resumes by itself");
}

static void add_failures(Problems *problems, const Setup *setup, const DomainSetup *domain,
                         const ErrorSetting *setting) {
    const DomainPlan *planned = domain->planned;
    for (size_t i = 0; i < planned->domain->n_events; i++)
        if (domain->probe_errors[i].code != 0)
            add_failure(problems, domain, &domain->probe_errors[i], setting);

    for (size_t place = 0; place < planned->places.n_places; place++) {
        if (!places_is_online(&planned->places, place, &setup->context->online))
            continue;
        for (size_t i = 0; i < planned->plan->n_groups; i++) {
            GroupHealth health = sampler_group_health(domain->sampler, place, i);
            if (health.failure.code != 0)
                add_failure(problems, domain, &health.failure, setting);
            else if (health.is_starved && !planned->plan->groups[i].is_unasked)
                add_starvation(problems, planned, place, i);
        }
    }
}

static void add_dead_counters(Problems *problems, const Setup *setup, size_t domain) {
    const DomainPlan *planned = &setup->plan->domains[domain];
    for (size_t member = 0; member < planned->plan->n_members; member++) {
        const Place *place = setup_find_dead(setup, domain, member);
        const char *label = label_of_member(planned, member);
        Problem *problem = place ? problems_add(problems, STATUS_IMPLAUSIBLE, 3, label) : NULL;
        if (!problem)
            continue;
        DESCRIBE(problem->cause,
                 "the counter of '%.200s' runs but stands still on CPU %d, although that CPU works",
                 label, place->labels.cpu);
        DESCRIBE(problem->remedy, "in a virtual machine, have the hypervisor pass the PMU through; "
                                  "else run `pmu_exporter verify` and report its output");
    }
}

/* Gives the cause as "cannot @action: cause". */
static void add_inability(Problems *problems, const char *action, Unavailable unavailable) {
    Problem *problem = unavailable.status != STATUS_OK
                           ? problems_add(problems, unavailable.status, 0, unavailable.cause)
                           : NULL;
    if (!problem)
        return;
    DESCRIBE(problem->cause, "cannot %.200s: %.290s", action, unavailable.cause);
    DESCRIBE(problem->remedy, "%s", unavailable.remedy ?: "");
}

/* Metrics come first, and then events: a metric's name says more than those of its inputs. */
static Unavailable unavailable_at(const DomainPlan *planned, size_t index) {
    size_t n_metrics = planned->domain->n_metrics;
    return index < n_metrics ? planned->metric_unavailable[index]
                             : planned->event_unavailable[index - n_metrics];
}

static void add_unavailable(Problems *problems, const DomainPlan *planned) {
    const Domain *domain = planned->domain;
    size_t n_entries = domain->n_metrics + domain->n_events;
    for (size_t i = 0; i < n_entries; i++) {
        Unavailable unavailable = unavailable_at(planned, i);
        Problem *problem = unavailable.status != STATUS_OK
                               ? problems_add(problems, unavailable.status, 0, unavailable.cause)
                               : NULL;
        if (!problem)
            continue;
        size_t n_others = 0;
        for (size_t j = i + 1; j < n_entries; j++) {
            Unavailable other = unavailable_at(planned, j);
            n_others += other.status != STATUS_OK && strcmp(other.cause, unavailable.cause) == 0;
        }
        char others[48] = "";
        if (n_others > 0)
            DESCRIBE(others, " and %zu more", n_others);
        const char *name = i < domain->n_metrics ? domain->metrics[i].name
                                                 : domain->events[i - domain->n_metrics].label;
        DESCRIBE(problem->cause, "cannot measure '%.150s'%s: %.290s", name, others,
                 unavailable.cause);
        DESCRIBE(problem->remedy, "%s", unavailable.remedy ?: "");
    }
}

static void add_warnings(Problems *problems, const Setup *setup, size_t domain) {
    const DomainPlan *planned = &setup->plan->domains[domain];
    int reader = planned->places.unselected_reader;
    Problem *problem;
    if (reader >= 0 &&
        (problem = problems_add(problems, STATUS_PARTIAL, 1, planned->domain->pmu_name))) {
        DESCRIBE(problem->cause, "the kernel reads %s through CPU %d, which is not selected",
                 planned->domain->pmu_name, reader);
        DESCRIBE(problem->remedy, "select that CPU, or do without that socket's counts");
    }

    const Settings *settings = setup->plan->settings;
    uint64_t round_ns = rotation_mean_round_ns(planned->rotation, setup_slice_ns(setup, domain));
    if (settings->window_is_set && rotation_has_turns(planned->rotation) &&
        planned->domain->n_metrics > 0 &&
        settings->window_ns / STANDARD_ERROR_MIN_ROUNDS < round_ns &&
        (problem = problems_add(problems, STATUS_OK, 0, "window"))) {
        DESCRIBE(problem->cause,
                 "the window of %g s holds fewer than %d rounds of %.3g s, so rotated metrics have "
                 "no standard error, and those of several turns no value",
                 ns_to_seconds(settings->window_ns), STANDARD_ERROR_MIN_ROUNDS,
                 ns_to_seconds(round_ns));
        DESCRIBE(problem->remedy, "remove 'window', which then grows by itself, or set it to %.0fs",
                 ceil(LEAST_WINDOW_ROUNDS * ns_to_seconds(round_ns)));
    }
    if (round_ns > LONG_ROUND_NS && (problem = problems_add(problems, STATUS_OK, 0, "round"))) {
        DESCRIBE(problem->cause,
                 "a round takes %.1f s, so totals advance in large steps and estimates are coarse",
                 ns_to_seconds(round_ns));
        DESCRIBE(problem->remedy, "count fewer events%s%s",
                 planned->rotation.duty < 1 ? ", raise duty, or set a shorter slice"
                                            : ", or set a shorter slice",
                 setup_slice_ns(setup, domain) > settings->slice_ns
                     ? ", which has grown to keep the daemon under 2 % of a core"
                     : "");
    }
}

static void add_cgroup_problems(Problems *problems, const Setup *setup,
                                const ErrorSetting *setting) {
    CgroupHealth health = cgroup_totals_health(setup->cgroups);
    Problem *problem;
    char remedies[sizeof(problem->remedy)];
    if (health.unavailable.status != STATUS_OK && health.bpf_remedy) {
        DESCRIBE(remedies, "%s; or %s", health.bpf_remedy, health.unavailable.remedy);
        health.unavailable.remedy = remedies;
    }
    if (health.unavailable.status != STATUS_OK) {
        add_inability(problems, "count per cgroup", health.unavailable);
    } else if (health.failure) {
        if ((problem = add_failure_once(problems, health.failure)))
            syscall_error_describe(health.failure, "context-switches", 0, setting, problem);
    } else if (health.is_lossy && (problem = problems_add(problems, STATUS_PARTIAL, 0, "lossy"))) {
        DESCRIBE(problem->cause, "the cgroups' counts are too low, and the rest is in 'other': %s",
                 health.bpf_remedy ? "without BPF, records of context switches are lost"
                                   : "some cgroups found no room in a map, or went unnamed");
        DESCRIBE(problem->remedy, "%s",
                 health.bpf_remedy
                     ?: "if pmu_exporter_cgroup_map_full_total grows, set a shorter slice; else "
                        "use a kernel with BTF, and the host's cgroup2 mount");
    } else if (health.bpf_remedy && in_container() &&
               (problem = problems_add(problems, STATUS_OK, 0, "records"))) {
        /* The unit grants BPF unless it is taken away on purpose. A pod's spec may just lack it. */
        DESCRIBE(problem->cause,
                 "cgroups are counted without BPF, which loses counts on a busy node");
        DESCRIBE(problem->remedy, "%s", health.bpf_remedy);
    }

    if (health.n_overflow > 0 && (problem = problems_add(problems, STATUS_OK, 0, "max"))) {
        DESCRIBE(problem->cause,
                 "more than %u cgroups match, so the least busy ones count as 'other'",
                 setup->plan->settings->cgroups.max);
        DESCRIBE(problem->remedy, "raise cgroups.max, or narrow cgroups.match");
    }
}

static void add_idle_patterns(Problems *problems, const Registry *registry) {
    const CgroupsConfig *config = registry->config;
    Problem *problem;
    for (size_t i = 0; registry->n_cgroups > 0 && i < config->n_patterns; i++) {
        const char *pattern = config->patterns[i];
        if (registry->pattern_has_matched[i] ||
            !(problem = problems_add(problems, STATUS_OK, 5, pattern)))
            continue;
        DESCRIBE(problem->cause, "'%.400s' in cgroups.match matches no cgroup yet", pattern);
        DESCRIBE(problem->remedy, "%s",
                 strchr(pattern, '{')
                     ? "braces mean nothing here, so write one pattern for each"
                     : remedy_here(
                           "compare it with the output of `systemd-cgls`" GLOB_RULE,
                           "compare it with the folders in the node's /sys/fs/cgroup" GLOB_RULE));
    }
    if (!registry->hierarchy.is_whole && registry->n_cgroups > 1 && registry->n_tracked == 0 &&
        (problem = problems_add(problems, STATUS_OK, 0, "branch"))) {
        DESCRIBE(problem->cause, "only this container's cgroups are visible, and none is tracked");
        DESCRIBE(problem->remedy, HOST_MOUNT_REMEDY);
    }
}

/* Tells why a planned metric that is called @name, or is in that set, is not split. Returns
 * whether there is any such metric. */
static bool explain_metrics(Problems *problems, const HostPlan *plan, const char *name) {
    bool is_known = false;
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        for (size_t i = 0; it->splits_cgroups && i < it->domain->n_metrics; i++) {
            const Metric *metric = &it->domain->metrics[i];
            if (strcmp(metric->name, name) != 0 && strcmp(metric->set ?: "", name) != 0)
                continue;
            is_known = true;
            if (!host_plan_has_metric(plan, metric))
                continue; /* It has a problem of its own. */
            const char *obstacle = cgroup_series_obstacle(plan, metric);
            Problem *problem = obstacle ? problems_add(problems, STATUS_OK, 6, name) : NULL;
            if (!problem)
                continue;
            DESCRIBE(problem->cause,
                     "'%.300s' in cgroups.metrics has no series per cgroup here%s: %s",
                     metric->name, strcmp(metric->name, name) ? ", like others of its set" : "",
                     obstacle);
            DESCRIBE(problem->remedy, "list only metrics that have a pmu_derived_numerator_total, "
                                      "and combine those in PromQL");
        }
    return is_known;
}

/* One config serves many CPUs, and what this one cannot measure has a status that says so. Such a
 * metric has no inputs here, so any `builtin.` event may be one of them. */
static bool is_unmeasurable(const HostPlan *plan, const char *name) {
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        for (size_t i = 0; i < it->domain->n_metrics; i++) {
            const Metric *metric = &it->domain->metrics[i];
            if ((strcmp(metric->name, name) == 0 || text_starts_with(name, "builtin.")) &&
                !host_plan_has_metric(plan, metric))
                return true;
        }
    return false;
}

/* An event of the cores that is refused has a problem of its own. */
static bool is_core_event(const HostPlan *plan, const char *label) {
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        for (size_t i = 0; it->splits_cgroups && i < it->domain->n_events; i++)
            if (strcmp(it->domain->events[i].label, label) == 0)
                return true;
    return false;
}

static void add_unsplit(Problems *problems, const HostPlan *plan, const char *key,
                        const SeriesChoice *choice, const char *const *series, size_t n_series) {
    for (const char **name = choice->names; name < choice->names + choice->n_names; name++) {
        bool is_split =
            choice == &plan->settings->cgroups.metrics && explain_metrics(problems, plan, *name);
        for (size_t i = 0; i < n_series; i++)
            is_split |= strcmp(series[i], *name) == 0;
        if (is_split || is_unmeasurable(plan, *name) ||
            (choice != &plan->settings->cgroups.metrics && is_core_event(plan, *name)))
            continue;
        Problem *problem = problems_add(problems, STATUS_OK, 6, *name);
        if (!problem)
            continue;
        DESCRIBE(problem->cause, "'%.400s' in cgroups.%s has no series per cgroup here", *name,
                 key);
        DESCRIBE(problem->remedy,
                 "choose among the events and ratios that this host's cores count");
    }
}

static void add_all_unsplit(Problems *problems, const HostPlan *plan) {
    const CgroupsConfig *config = &plan->settings->cgroups;
    const CgroupSeries *series = &plan->cgroup_series;
    add_unsplit(problems, plan, "metrics", &config->metrics, series->metric_names,
                series->n_metrics);
    add_unsplit(problems, plan, "events", &config->events, series->event_labels, series->n_events);
}

static void add_workload_problems(Problems *problems, const Setup *setup) {
    add_idle_patterns(problems, cgroup_totals_registry(setup->cgroups));
    add_inability(problems, "name pods", workloads_pod_names(setup->workloads));
    if (cgroup_totals_health(setup->cgroups).unavailable.status == STATUS_OK)
        add_all_unsplit(problems, setup->plan);
    PageGap gap = workloads_find_gap(setup->workloads);
    Problem *problem = gap != GAP_NONE ? problems_add(problems, STATUS_OK, gap, "pages") : NULL;
    if (!problem)
        return;
    DESCRIBE(problem->cause, "%s",
             gap == GAP_ALL_PAGES
                 ? "no tracked cgroup has a memory.numa_stat, so no remote share can be expected"
                 : "huge pages are in use, but no tracked cgroup tells of them, so the expected "
                   "remote share of their users is wrong");
    DESCRIBE(problem->remedy,
             "write +%s to cgroup.subtree_control in the cgroups' parents (if that controller is "
             "in cgroup v1, it needs the same paths there), or set cgroups.placement to false",
             gap == GAP_ALL_PAGES ? "memory" : "hugetlb");
}

/* What only a host can show. */
static void add_host_problems(Problems *problems, const Setup *setup, size_t spare_descriptors) {
    ErrorSetting setting = {setup->context->host->paranoid,
                            spare_descriptors + cost_of_host(setup->plan).n_descriptors};
    for (size_t i = 0; i < setup->n_domains; i++) {
        const DomainSetup *domain = &setup->domains[i];
        if (!domain->sampler)
            continue;
        add_inability(problems, "count", setup_lack_of_cpus(setup, domain));
        add_failures(problems, setup, domain, &setting);
        add_dead_counters(problems, setup, i);
    }
    if (setup->cgroups) {
        add_cgroup_problems(problems, setup, &setting);
        add_workload_problems(problems, setup);
    }
    for (size_t i = 0; i < setup->n_domains; i++)
        if (setup->domains[i].sampler)
            add_unavailable(problems, setup->domains[i].planned);
}

void problems_collect(Problems *problems, const Setup *setup, size_t spare_descriptors,
                      const Error *replan_error) {
    problems->n_problems = 0;
    Problem *problem = replan_error ? problems_add(problems, STATUS_ERROR, 4, "replan") : NULL;
    if (problem) {
        DESCRIBE(problem->cause, "the host has changed, and the old plan stays in force: %.450s",
                 replan_error->message);
        DESCRIBE(problem->remedy, "it is tried again, and at once on a reload");
    }
    if (!setup->context->only_plans)
        add_host_problems(problems, setup, spare_descriptors);
    else
        add_all_unsplit(problems, setup->plan);
    for (size_t i = 0; i < setup->n_domains; i++)
        if (setup->plan->domains[i].is_used)
            add_warnings(problems, setup, i);
    const Resolution *resolution = setup->plan->resolution;
    for (size_t i = 0; i < resolution->n_warnings; i++)
        if ((problem = problems_add(problems, STATUS_OK, 2, resolution->warnings[i])))
            DESCRIBE(problem->cause, "%s", resolution->warnings[i]);
}
