/* What a plan costs, and the limit on that. `check` prints these figures, and the daemon obeys
 * them. Pure. */
#pragma once

#include "plan/host_plan.h"

#define MAX_SERIES 1000000 /* Of events and metrics, per host. */
#define MAX_TOTALS_BYTES                                                                           \
    ((size_t)128 << 20) /* Of the host's and the cgroups' totals and windows. */

typedef struct Cost {
    uint64_t slice_ns, round_ns;
    double wakeups_per_second; /* Of each CPU. */
    size_t n_series;           /* Once all that is planned counts. The cgroups' are apart. */
    size_t n_covered_series; /* Those of them that give the covered time. The limit spares them. */
    size_t n_descriptors;    /* In all, */
    size_t n_host_descriptors; /* and without those that tell cgroups apart. */
} Cost;

/* The cost of the domain @planned of @plan, with turns of @slice_ns on average. */
Cost cost_of_domain(const HostPlan *plan, const DomainPlan *planned, uint64_t slice_ns);
/* The sums over all used domains, with the slice of the config. The times are the longest. */
Cost cost_of_host(const HostPlan *plan);

/* The first is the series of events and metrics. The second adds the name and the placement. */
size_t cost_counts_per_cgroup(const HostPlan *plan);
size_t cost_series_per_cgroup(const HostPlan *plan);
size_t cost_series_of_cgroups(const HostPlan *plan); /* Of `max` cgroups and "other". */

/* The share of the time for which a group, an event or all inputs of a metric are counted. */
double cost_share_of_group(const DomainPlan *planned, size_t group);
double cost_share_of_event(const DomainPlan *planned, size_t event);
double cost_share_of_metric(const HostPlan *plan, const Metric *metric);

/* Returns -E2BIG, with the config's path and the remedy, if @plan is over a limit. */
int cost_check_limits(const HostPlan *plan, Error *error);
/* Does the same for the memory that the totals of @plan have asked of @quota. */
int cost_check_memory(const HostPlan *plan, const ArenaQuota *quota, Error *error);
