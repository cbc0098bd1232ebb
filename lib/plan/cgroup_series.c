#include "plan/cgroup_series.h"

#include <string.h>

#include "base/name_map.h"
#include "base/text.h"

/* A slope for each cgroup, scope and member takes about 150 bytes. */
#define MAX_CGROUP_SLOPES (1 << 18)

static const Event *input_event(const HostPlan *plan, const Metric *metric, size_t input) {
    return &plan->domains[metric->inputs[input].domain].domain->events[metric->inputs[input].event];
}

static bool is_topdown(const HostPlan *plan, const Metric *metric) {
    bool has_fraction = false;
    for (size_t i = 0; i < metric->n_inputs; i++)
        has_fraction |= input_event(plan, metric, i)->constraint.needs_slots;
    return has_fraction || (metric->set && !text_starts_with(metric->name, VENDOR_PREFIX));
}

static const char *obstacle_on_its_cores(const HostPlan *plan, const Metric *metric) {
    for (size_t i = 0; metric->set && i < metric->n_inputs; i++)
        if (input_event(plan, metric, i)->counts_siblings)
            return "with SMT, this CPU counts its slots only for whole cores";
    return metric->kind == METRIC_RATIO ? NULL : "its formula is no ratio of two sums of events";
}

const char *cgroup_series_obstacle(const HostPlan *plan, const Metric *metric) {
    const char *obstacle = obstacle_on_its_cores(plan, metric);
    /* The kinds of core add to one series, which would else stand for only one of them. */
    for (const DomainPlan *it = plan->domains; metric->set && it < plan->domains + plan->n_domains;
         it++)
        for (size_t i = 0; !obstacle && it->splits_cgroups && i < it->domain->n_metrics; i++) {
            const Metric *twin = &it->domain->metrics[i];
            if (strcmp(twin->name, metric->name) == 0 && host_plan_has_metric(plan, twin))
                obstacle = obstacle_on_its_cores(plan, twin);
        }
    return obstacle;
}

/* For each event of a domain, whether it is there only for top-down. NULL when out of memory. */
static bool *find_topdown_events(HostPlan *plan, size_t index) {
    const Domain *domain = plan->domains[index].domain;
    bool *marks = ARENA_NEW(&plan->arena, bool, domain->n_events);
    for (int topdown = 1; marks && topdown >= 0; topdown--)
        for (const InputSet *set = domain->sets; set < domain->sets + domain->n_sets; set++)
            for (size_t i = 0; i < set->n_events && is_topdown(plan, set->metric) == topdown; i++)
                marks[set->events[i]] = topdown;
    for (size_t i = 0; marks && i < domain->n_events; i++)
        marks[i] =
            (marks[i] && !domain->events[i].is_entry) || domain->events[i].constraint.needs_slots;
    return marks;
}

static bool is_listed(const SeriesChoice *choice, const char *name) {
    for (size_t i = 0; name && i < choice->n_names; i++)
        if (strcmp(choice->names[i], name) == 0)
            return true;
    return false;
}

static bool splits_metric(const HostPlan *plan, const DomainPlan *planned, const Metric *metric) {
    const SeriesChoice *choice = &plan->settings->cgroups.metrics;
    bool is_chosen = is_listed(choice, metric->name) || is_listed(choice, metric->set) ||
                     (!choice->replaces_default && !is_topdown(plan, metric));
    return planned->splits_cgroups && is_chosen && !cgroup_series_obstacle(plan, metric);
}

/* The series in the making, by their names. */
typedef struct Names {
    NameMap events, metrics;
} Names;

static int add_series(NameMap *map, const char **names, const char *name) {
    if (name_map_get(map, name, NULL))
        return 0;
    names[map->n_names] = name;
    return name_map_put(map, name, map->n_names);
}

static int add_domain(HostPlan *plan, const DomainPlan *planned, const bool *for_topdown,
                      Names *names) {
    const SeriesChoice *choice = &plan->settings->cgroups.events;
    const Domain *domain = planned->domain;
    int r = 0;
    for (size_t i = 0; r >= 0 && planned->splits_cgroups && i < domain->n_events; i++)
        if (planned->plan->events[i].n_sources > 0 &&
            (is_listed(choice, domain->events[i].label) ||
             (!choice->replaces_default && !for_topdown[i])))
            r = add_series(&names->events, plan->cgroup_series.event_labels,
                           domain->events[i].label);
    for (const Metric *it = domain->metrics; r >= 0 && it < domain->metrics + domain->n_metrics;
         it++)
        if (splits_metric(plan, planned, it) && host_plan_has_metric(plan, it))
            r = add_series(&names->metrics, plan->cgroup_series.metric_names, it->name);
    return r;
}

static size_t find_series(const NameMap *map, const char *name, bool is_split) {
    size_t index;
    return is_split && name_map_get(map, name, &index) ? index : PLAN_NONE;
}

static void assign_series(const HostPlan *plan, DomainPlan *planned, const Names *names) {
    const Domain *domain = planned->domain;
    for (size_t i = 0; i < domain->n_events; i++)
        planned->cgroup_events[i] =
            find_series(&names->events, domain->events[i].label, planned->splits_cgroups);
    for (size_t i = 0; i < domain->n_metrics; i++)
        planned->cgroup_metrics[i] = find_series(&names->metrics, domain->metrics[i].name,
                                                 splits_metric(plan, planned, &domain->metrics[i]));
}

static void keep_sources(Member *members, const Source *sources, size_t n_sources) {
    for (size_t i = 0; i < n_sources; i++)
        members[sources[i].member].skips_cgroups = false;
}

static void mark_skipped_members(const DomainPlan *planned, const bool *for_topdown) {
    const Plan *plan = planned->plan;
    const Domain *domain = planned->domain;
    Member *members = (Member *)plan->members;
    for (size_t i = 0; i < plan->n_members; i++)
        members[i].skips_cgroups = members[i].is_implied || members[i].event >= domain->n_events ||
                                   for_topdown[members[i].event];
    for (size_t i = 0; i < domain->n_events; i++)
        if (!for_topdown[i] || planned->cgroup_events[i] != PLAN_NONE)
            keep_sources(members, plan->events[i].sources, plan->events[i].n_sources);
    for (size_t i = 0; i < domain->n_metrics; i++) {
        if (planned->cgroup_metrics[i] == PLAN_NONE)
            continue;
        const Metric *metric = &domain->metrics[i];
        const SetPlan *set = &plan->sets[metric->parts[0].set];
        keep_sources(members, set->sources, set->n_sources * metric->n_inputs);
    }
}

/* The always-on events are read at each switch only where they correct something. */
static void choose_correction(const HostPlan *host_plan, DomainPlan *planned) {
    const Plan *plan = planned->plan;
    size_t n_slopes =
        (host_plan->settings->cgroups.max + 1) * planned->places.n_scopes * plan->n_members;
    if (!planned->splits_cgroups || plan->n_always_on == 0 || n_slopes > MAX_CGROUP_SLOPES)
        return;
    for (size_t i = 0; i < plan->n_groups; i++)
        planned->corrects_cgroups |=
            group_takes_turns(planned, i) && plan_group_split(plan, i) == SPLIT_ALL;
    if (planned->corrects_cgroups)
        keep_sources((Member *)plan->members, plan->always_on[0].sources,
                     plan->always_on[0].n_sources);
}

int cgroup_series_choose(HostPlan *plan) {
    CgroupSeries *series = &plan->cgroup_series;
    size_t n_events = 0, n_metrics = 0;
    for (size_t d = 0; d < plan->n_domains; d++) {
        n_events += plan->domains[d].domain->n_events;
        n_metrics += plan->domains[d].domain->n_metrics;
    }
    series->event_labels = ARENA_NEW(&plan->arena, const char *, n_events);
    series->metric_names = ARENA_NEW(&plan->arena, const char *, n_metrics);
    bool **for_topdown = ARENA_NEW(&plan->arena, bool *, plan->n_domains);
    int r = series->event_labels && series->metric_names && for_topdown ? 0 : -ENOMEM;

    Names names = {0};
    for (size_t d = 0; r >= 0 && d < plan->n_domains; d++) {
        for_topdown[d] = find_topdown_events(plan, d);
        r = for_topdown[d] ? add_domain(plan, &plan->domains[d], for_topdown[d], &names) : -ENOMEM;
    }
    /* What one kind of core no longer counts stays in the series, which must not fall. */
    for (size_t d = 0; r >= 0 && d < plan->n_domains; d++) {
        assign_series(plan, &plan->domains[d], &names);
        mark_skipped_members(&plan->domains[d], for_topdown[d]);
        choose_correction(plan, &plan->domains[d]);
    }
    series->n_events = names.events.n_names;
    series->n_metrics = names.metrics.n_names;
    name_map_done(&names.events);
    name_map_done(&names.metrics);
    return r;
}
