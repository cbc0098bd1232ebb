#include "summary/cgroup_ranking.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "summary/findings.h"
#include "summary/metric_view.h"

#define WHOLE_COVERAGE 0.99

bool workload_is_idle(const CgroupsSnapshot *cgroups, const WorkloadSnapshot *workload) {
    if (!isnan(workload->placement.cpus))
        return workload->placement.verdict == VERDICT_IDLE;
    for (size_t i = 0; workload->values && i < cgroups->n_metrics; i++)
        if (workload->values->metric_rates[2 * i + 1] > 0)
            return false;
    return true;
}

static void add_to_ranking(CgroupRanking *ranking, const CgroupsSnapshot *cgroups,
                           const WorkloadSnapshot *workload) {
    ranking->remote_reads_per_second += fmax(workload->placement.remote_reads_per_second, 0);
    if (workload_is_idle(cgroups, workload)) {
        ranking->n_idle += workload->name != NULL;
        return;
    }
    ranking->n_busy++;
    size_t row = ranking->n_rows;
    ranking->n_rows = MIN(row + 1, RANKING_MAX_ROWS);
    for (; row > 0 && workload_compare_harm(workload, ranking->rows[row - 1]) < 0; row--)
        if (row < RANKING_MAX_ROWS)
            ranking->rows[row] = ranking->rows[row - 1];
    if (row < RANKING_MAX_ROWS)
        ranking->rows[row] = workload;
}

CgroupRanking cgroup_ranking_of(const Snapshot *snapshot) {
    CgroupRanking ranking = {0};
    const WorkloadsSnapshot *all = snapshot->workloads;
    if (!all)
        return ranking;
    for (size_t i = 0; i < all->n_workloads; i++)
        add_to_ranking(&ranking, snapshot->cgroups, &all->workloads[i]);
    add_to_ranking(&ranking, snapshot->cgroups, &all->other);
    return ranking;
}

/* Returns n_metrics if it is not split. */
static size_t find_remote_share(const CgroupsSnapshot *cgroups) {
    size_t i = 0;
    while (i < cgroups->n_metrics && strcmp(cgroups->metric_names[i], REMOTE_SHARE_METRIC) != 0)
        i++;
    return i;
}

TopReader top_reader_of(const CgroupsSnapshot *cgroups) {
    if (!cgroups || !status_is_measured(cgroups->status))
        return (TopReader){.kind = cgroups ? TOP_READER_NOT_MEASURED : TOP_READER_NOT_TRACKED};
    size_t metric = find_remote_share(cgroups);
    const CgroupValues *first = NULL;
    double most = 0, sum = 0;
    for (size_t i = 0; metric < cgroups->n_metrics && i < cgroups->n_cgroups; i++) {
        double rate = fmax(cgroups->cgroups[i].metric_rates[2 * metric], 0);
        first = rate > most ? &cgroups->cgroups[i] : first;
        most = fmax(most, rate);
        sum += rate;
    }
    if (!first)
        return (TopReader){.kind = TOP_READER_NONE};

    const char *slash = strrchr(first->path, '/');
    TopReader top = {
        .kind = TOP_READER_NAMED,
        .has_gaps = cgroups->coverage < WHOLE_COVERAGE,
        .path = first->path,
        .name = slash && slash[1] ? slash + 1 : first->path,
        .share_of_host = most / sum,
        .own_ratio = first->metric_values[metric],
    };
    if (strcmp(first->path, "other") == 0)
        top.kind =
            top.has_gaps || cgroups->n_overflow > 0 ? TOP_READER_UNKNOWN : TOP_READER_OUTSIDE;
    return top;
}
