#include "summary/cgroup_ranking.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "summary/metric_view.h"

#define WHOLE_COVERAGE 0.99

static double rate_of(const CgroupRanking *ranking, const CgroupValues *cgroup) {
    return fmax(cgroup->metric_rates[ranking->total], 0);
}

static CgroupRanking rank(const CgroupsSnapshot *cgroups, size_t total) {
    CgroupRanking ranking = {.total = total};
    for (size_t i = 0; i < cgroups->n_cgroups; i++) {
        const CgroupValues *cgroup = &cgroups->cgroups[i];
        double rate = rate_of(&ranking, cgroup);
        ranking.sum += rate;

        size_t row = ranking.n_rows;
        ranking.n_rows = MIN(ranking.n_rows + 1, RANKING_MAX_ROWS);
        for (; row > 0 && rate > rate_of(&ranking, ranking.rows[row - 1]); row--)
            if (row < RANKING_MAX_ROWS)
                ranking.rows[row] = ranking.rows[row - 1];
        if (row < RANKING_MAX_ROWS)
            ranking.rows[row] = cgroup;
    }
    return ranking;
}

CgroupRanking cgroup_ranking_of(const CgroupsSnapshot *cgroups) {
    CgroupRanking ranking = {0};
    for (size_t i = 0; i < cgroups->n_metrics; i++)
        if (strcmp(cgroups->metric_names[i], REMOTE_SHARE_METRIC) == 0)
            ranking = rank(cgroups, 2 * i);
    ranking.is_by_remote_reads = ranking.sum > 0;
    return ranking.is_by_remote_reads || cgroups->n_metrics == 0 ? ranking : rank(cgroups, 1);
}

double cgroup_ranking_share(const CgroupRanking *ranking, const CgroupValues *cgroup) {
    return cgroup->metric_rates[ranking->total] / ranking->sum;
}

TopReader top_reader_of(const CgroupsSnapshot *cgroups) {
    if (!cgroups || !status_is_measured(cgroups->status))
        return (TopReader){.kind = cgroups ? TOP_READER_NOT_MEASURED : TOP_READER_NOT_TRACKED};
    CgroupRanking ranking = cgroup_ranking_of(cgroups);
    if (ranking.n_rows == 0 || !ranking.is_by_remote_reads)
        return (TopReader){.kind = TOP_READER_NONE};

    const CgroupValues *first = ranking.rows[0];
    const char *slash = strrchr(first->path, '/');
    TopReader top = {
        .kind = TOP_READER_NAMED,
        .has_gaps = cgroups->coverage < WHOLE_COVERAGE,
        .path = first->path,
        .name = slash && slash[1] ? slash + 1 : first->path,
        .share_of_host = cgroup_ranking_share(&ranking, first),
        .own_ratio = first->metric_values[ranking.total / 2],
    };
    if (strcmp(first->path, "other") == 0)
        top.kind =
            top.has_gaps || cgroups->n_overflow > 0 ? TOP_READER_UNKNOWN : TOP_READER_OUTSIDE;
    return top;
}
