#include "estimate/remote_reads.h"

#include <string.h>

size_t remote_reads_find_metric(const CgroupSeries *series) {
    /* Only the first sees the other nodes of one socket on every CPU. */
    static const char *const names[] = {"cross_node_dram_read_ratio", "remote_dram_read_ratio"};
    for (size_t name = 0; name < ARRAY_SIZE(names); name++)
        for (size_t i = 0; i < series->n_metrics; i++)
            if (strcmp(series->metric_names[i], names[name]) == 0)
                return i;
    return series->n_metrics;
}

static double numerator_of_part(const DomainPlan *planned, const Metric *metric, size_t part,
                                RoundCounts round) {
    const SetPlan *set = &planned->plan->sets[metric->parts[part].set];
    if (set->group == PLAN_NONE || round.group_times[set->group].running_ns == 0)
        return 0;
    double sum = 0;
    for (size_t i = 0, n_own = 0; i < metric->n_inputs; i++) {
        if (metric->inputs[i].part != part)
            continue;
        size_t member = set->members[n_own++];
        if (round.is_dead[member])
            return 0;
        sum += metric->weights[0][i] * (double)round.counts[member] *
               planned->domain->events[metric->inputs[i].event].scale;
    }
    const GroupTimes *times = &round.group_times[set->group];
    return sum * (double)times->span_ns / (double)times->running_ns;
}

double remote_reads_in_round(const DomainPlan *planned, size_t metric, RoundCounts round) {
    double reads = 0;
    for (size_t i = 0; i < planned->domain->n_metrics; i++) {
        const Metric *it = &planned->domain->metrics[i];
        for (size_t part = 0; planned->cgroup_metrics[i] == metric && part < it->n_parts; part++)
            reads += numerator_of_part(planned, it, part, round);
    }
    return MAX(reads, 0);
}
