/* One domain's derived values, and the sums that they come from. */
#pragma once

#include "estimate/host_totals.h"
#include "estimate/past_errors.h"

typedef struct Derived {
    const HostPlan *plan;
    const HostTotals *totals; /* Of all domains, since a metric's inputs may be in several. */
    size_t domain;

    EventValue *events;        /* [event * n_scopes + scope] */
    MetricValue *metrics;      /* [metric * n_scopes + scope] */
    MetricValue *node_metrics; /* [metric * n_nodes + node] */
    /* STATUS_OK, STATUS_PARTIAL, or STATUS_PENDING if no online CPU counted it in the window. */
    Status *event_reach, *metric_reach;
    uint64_t window_ns;
    PastErrors *past_errors; /* For each metric. Its series are the scopes, and then the nodes. */
    uint64_t covered_ns;     /* When the newest round of the next three ended. */
    double *time_sums;       /* Of the columns of HostTotals.times. */
    struct Coverage *group_coverage; /* [group * n_scopes + scope] */
    bool has_dead;                   /* Some counter stands still on some place. */
} Derived;

UNUSED static inline const DomainPlan *derived_plan(const Derived *derived) {
    return &derived->plan->domains[derived->domain];
}
