#include "summary/locality.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"

#define REAL_TRAFFIC_PER_SECOND 1e6 /* As in the shipped alerts. */
#define HIGH_SHARE 0.4
#define LOW_SHARE 0.1
#define TIGHT_MARGIN 0.02

static MetricView find_remote_share(const Snapshot *snapshot) {
    MetricView best = {0};
    for (size_t i = 0; i < snapshot->n_domains; i++) {
        MetricView view = metric_view_find(&snapshot->domains[i], REMOTE_SHARE_METRIC);
        if (view.metric && (!best.metric || view.metric->status < best.metric->status))
            best = view;
    }
    return best;
}

static void add_nodes(Locality *locality) {
    const MetricValue *nodes = locality->view.metric->node_values;
    for (size_t i = 0; i < locality->view.domain->n_nodes; i++) {
        const MetricValue *node = &nodes[i];
        if (isnan(node->value))
            continue;
        locality->remote_rate += node->rates[0];
        locality->dram_rate += node->rates[1];
        if (isnan(node->standard_error) || 2 * node->standard_error > locality->margin)
            locality->margin = 2 * node->standard_error;
        locality->error_gap = MAX(locality->error_gap, node->error_gap);
        locality->coverage = fmin(locality->coverage, node->coverage);
        if (locality->n_nodes++ == 0 || node->value > nodes[locality->top_node].value)
            locality->top_node = i;
    }
}

static ShareLevel find_level(const Locality *locality) {
    if (locality->dram_rate < REAL_TRAFFIC_PER_SECOND)
        return SHARE_NEGLIGIBLE;
    double ratio = locality->remote_rate / locality->dram_rate;
    return ratio < LOW_SHARE ? SHARE_LOW : ratio <= HIGH_SHARE ? SHARE_RAISED : SHARE_HIGH;
}

static Trust find_trust(const Locality *locality) {
    if (locality->view.metric->status == STATUS_PARTIAL)
        return TRUST_SOME_CPUS;
    if (isnan(locality->margin))
        return locality->error_gap == ERROR_MISSED_BURSTS ? TRUST_BURSTS : TRUST_TOO_EARLY;
    if (locality->margin > TIGHT_MARGIN)
        return TRUST_ROUGHLY;
    if (locality->view.metric->bound != BOUND_EXACT)
        return TRUST_AS_BOUND;
    return locality->is_confirmed ? TRUST_FULLY : TRUST_UNCONFIRMED;
}

Locality locality_of(const Snapshot *snapshot) {
    Locality locality = {.view = find_remote_share(snapshot), .coverage = 1};
    locality.is_confirmed = snapshot->checked && strcmp(snapshot->checked, "hardware") == 0;
    if (!locality.view.metric || !status_is_measured(locality.view.metric->status))
        return locality;
    add_nodes(&locality);
    if (locality.dram_rate > 0) {
        locality.level = find_level(&locality);
        locality.trust = find_trust(&locality);
    }
    return locality;
}
