#include "plan/host_plan.h"

size_t host_plan_group_of(const HostPlan *plan, MetricPart part) {
    return plan->domains[part.domain].plan->sets[part.set].group;
}

bool host_plan_mixes_unlike_places(const HostPlan *plan, const Metric *metric) {
    bool has_gap = false;
    for (size_t i = 0; i < metric->n_parts; i++) {
        const DomainPlan *planned = &plan->domains[metric->parts[i].domain];
        has_gap |= planned->domain->scope == PMU_PER_CPU ? plan->leaves_out_cpus
                                                         : planned->places.unselected_reader >= 0;
    }
    return has_gap && !metric_stays_in_domain(metric, metric->parts[0].domain);
}

bool host_plan_has_metric(const HostPlan *plan, const Metric *metric) {
    for (size_t i = 0; i < metric->n_parts; i++)
        if (host_plan_group_of(plan, metric->parts[i]) == PLAN_NONE)
            return false;
    return metric->n_parts > 0 && !host_plan_mixes_unlike_places(plan, metric);
}

HostPlan *host_plan_free(HostPlan *plan) {
    if (!plan)
        return NULL;
    for (size_t i = 0; i < plan->n_domains; i++)
        plan_free(plan->domains[i].plan);
    arena_done(&plan->arena);
    free(plan);
    return NULL;
}
