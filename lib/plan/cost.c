#include "plan/cost.h"

#include "base/workload.h"

/* Without BPF, a CPU has its ring's owner, the timer, and one more member in each
 * group. If no group is always on to tell the time, the owner leads one. */
static size_t count_cgroup_descriptors(const Plan *plan) {
    bool needs_clock = true;
    size_t n_members = 0;
    for (size_t i = 0; i < plan->n_groups; i++) {
        needs_clock &= plan->groups[i].needs_counters;
        n_members += plan_group_has_records(plan, i);
    }
    return 2 + n_members + needs_clock;
}

static size_t count_series(const HostPlan *plan, const DomainPlan *planned) {
    /* Each has its running time and coverage, beside its own values. */
    static const size_t per_metric[] = {
        [METRIC_GAUGE] = 2 + 2,
        [METRIC_RATIO] = 2 + 4,
        [METRIC_BANDWIDTH] = 2 + 2,
        [METRIC_TOTAL] = 2 + 1,
    };
    const size_t per_event = 2 + 1, n_scopes = planned->places.n_scopes;
    const Domain *domain = planned->domain;

    size_t n_series = domain->n_events + domain->n_metrics; /* The statuses. */
    for (size_t i = 0; i < domain->n_events; i++) {
        n_series += domain->events[i].unit != NULL;
        n_series += planned->plan->events[i].n_sources > 0 ? per_event * n_scopes : 0;
    }
    for (size_t i = 0; i < domain->n_metrics; i++) {
        const Metric *metric = &domain->metrics[i];
        n_series += (size_t)(metric->expr != NULL) + (metric->n_parts > 0);
        n_series += host_plan_has_metric(plan, metric) ? per_metric[metric->kind] * n_scopes : 0;
    }
    return n_series;
}

static size_t count_covered_series(const HostPlan *plan, const DomainPlan *planned) {
    const Domain *domain = planned->domain;
    size_t n_series = 0;
    for (size_t i = 0; i < domain->n_events; i++)
        n_series += planned->plan->events[i].n_sources > 0;
    for (const Metric *it = domain->metrics; it < domain->metrics + domain->n_metrics; it++)
        n_series += it->kind != METRIC_GAUGE && host_plan_has_metric(plan, it);
    return n_series;
}

Cost cost_of_domain(const HostPlan *plan, const DomainPlan *planned, uint64_t slice_ns) {
    size_t n_places = planned->places.n_places, n_groups = planned->plan->n_groups;
    Cost cost = {
        .slice_ns = slice_ns,
        .round_ns = rotation_mean_round_ns(planned->rotation, slice_ns),
        .n_covered_series = count_covered_series(plan, planned),
        .n_host_descriptors = n_places * planned->plan->n_members,
    };
    cost.n_series = count_series(plan, planned) + cost.n_covered_series;
    cost.n_descriptors = cost.n_host_descriptors;
    if (planned->splits_cgroups)
        cost.n_descriptors += n_places * count_cgroup_descriptors(planned->plan);

    /* A sweep comes at the end of each turn, and breaks up a long one. */
    uint64_t longest_gap_ns = planned->splits_cgroups ? CGROUP_SWEEP_PERIOD_NS : STEADY_ROUND_NS;
    double turns_per_second =
        (double)rotation_turns_per_round(planned->rotation) / ns_to_seconds(cost.round_ns);
    if (n_groups > 0 || planned->splits_cgroups)
        cost.wakeups_per_second = MAX(turns_per_second, 1 / ns_to_seconds(longest_gap_ns));
    return cost;
}

Cost cost_of_host(const HostPlan *plan) {
    Cost sum = {.slice_ns = plan->settings->slice_ns};
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++) {
        Cost cost = it->is_used ? cost_of_domain(plan, it, sum.slice_ns) : (Cost){0};
        sum.round_ns = MAX(sum.round_ns, cost.round_ns);
        sum.wakeups_per_second = MAX(sum.wakeups_per_second, cost.wakeups_per_second);
        sum.n_series += cost.n_series;
        sum.n_covered_series += cost.n_covered_series;
        sum.n_descriptors += cost.n_descriptors;
        sum.n_host_descriptors += cost.n_host_descriptors;
    }
    return sum;
}

size_t cost_counts_per_cgroup(const HostPlan *plan) {
    return plan->cgroup_series.n_events + 2 * plan->cgroup_series.n_metrics;
}

size_t cost_series_per_cgroup(const HostPlan *plan) {
    const CgroupsConfig *config = &plan->settings->cgroups;
    /* CPU time and pages on each node; the expected share, the verdict and the estimated cost. */
    size_t n_placement = plan->cgroup_series.n_nodes * (1 + N_PAGE_TYPES) + 3;
    size_t n_info = config->enabled;
    return n_info + cost_counts_per_cgroup(plan) + (config->placement ? n_placement : 0);
}

size_t cost_series_of_cgroups(const HostPlan *plan) {
    return cost_series_per_cgroup(plan) * (plan->settings->cgroups.max + 1);
}

double cost_share_of_group(const DomainPlan *planned, size_t group) {
    const Group *it = &planned->plan->groups[group];
    if (!it->needs_counters)
        return 1;
    const Plan *plan = planned->plan;
    double n_slices = (double)it->n_slots;
    for (size_t i = 0; plan->weights && it->n_slots < plan->n_slots && i < plan->n_slots; i++)
        n_slices += slot_holds(&plan->slots[i], group) ? plan->weights[i] - 1 : 0;
    return planned->rotation.duty * n_slices / (double)planned->rotation.n_slots;
}

static double share_of_sources(const DomainPlan *planned, const Source *sources, size_t n_sources) {
    double share = 0;
    for (size_t i = 0; i < n_sources; i++)
        share += cost_share_of_group(planned, sources[i].group);
    return MIN(share, 1); /* Rounding may exceed it. */
}

double cost_share_of_event(const DomainPlan *planned, size_t event) {
    const EventPlan *it = &planned->plan->events[event];
    return share_of_sources(planned, it->sources, it->n_sources);
}

double cost_share_of_metric(const HostPlan *plan, const Metric *metric) {
    double share = host_plan_has_metric(plan, metric);
    for (const MetricPart *part = metric->parts;
         share > 0 && part < metric->parts + metric->n_parts; part++) {
        const DomainPlan *planned = &plan->domains[part->domain];
        const SetPlan *set = &planned->plan->sets[part->set];
        share = MIN(share, share_of_sources(planned, set->sources, set->n_sources));
    }
    return share;
}

int cost_check_limits(const HostPlan *plan, Error *error) {
    Cost cost = cost_of_host(plan);
    size_t n_series = cost.n_series - cost.n_covered_series +
                      cost_counts_per_cgroup(plan) * (plan->settings->cgroups.max + 1);
    if (n_series <= MAX_SERIES)
        return 0;
    return error_set(error, -E2BIG, (Origin){.file = plan->settings->config_path},
                     "this host could have %zu series or more, and the limit is %d; choose a "
                     "coarser aggregate, fewer events or a lower cgroups.max",
                     n_series, MAX_SERIES);
}

int cost_check_memory(const HostPlan *plan, const ArenaQuota *quota, Error *error) {
    if (quota->asked <= quota->limit)
        return 0;
    return error_set(
        error, -E2BIG, (Origin){.file = plan->settings->config_path},
        "the totals and windows would take %zu MiB of memory or more, and the limit is "
        "%zu MiB; choose a shorter window, a coarser aggregate, fewer metrics or a "
        "lower cgroups.max",
        howmany(quota->asked, (size_t)1 << 20), quota->limit >> 20);
}
