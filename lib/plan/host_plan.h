/* All that one config means for one host: where each domain is opened, in which groups, and what
 * is left out. */
#pragma once

#include "plan/places.h"
#include "plan/plan.h"
#include "plan/settings.h"
#include "plan/timing.h"

typedef struct DomainPlan {
    const Domain *domain;
    Places places;
    Plan *plan;
    Rotation rotation;
    bool is_used;         /* False for a kind of core of which no CPU is selected. */
    bool excludes_guests; /* Its hardware events are opened with exclude_guest. */
    bool splits_cgroups;
    bool corrects_cgroups; /* Each gets slopes of its own, if the method can tell turns apart. */

    /* Why each event and metric is left out. What only the kernel refused is not noted here. */
    Unavailable *event_unavailable, *metric_unavailable;
    /* For each event and metric its place among the CgroupSeries, or PLAN_NONE. */
    size_t *cgroup_events, *cgroup_metrics;
} DomainPlan;

/* Whether a group that was asked for is off for a part of each round. */
UNUSED static inline bool group_takes_turns(const DomainPlan *planned, size_t index) {
    const Group *group = &planned->plan->groups[index];
    return group->needs_counters && !group->is_unasked &&
           (group->n_slots < planned->plan->n_slots || planned->rotation.duty < 1);
}

/* What each cgroup has series for. The two kinds of core of a hybrid CPU add to one series. */
typedef struct CgroupSeries {
    size_t n_events, n_metrics;
    const char **event_labels, **metric_names;
    size_t n_nodes; /* The host's NUMA nodes; 1 for a CPU elsewhere. */
} CgroupSeries;

typedef struct HostPlan {
    const Settings *settings;
    const Resolution *resolution;
    size_t n_domains;
    DomainPlan *domains; /* In the order of the resolution's. */
    bool excludes_guests;
    bool leaves_out_cpus; /* The host has a CPU that is not selected. */
    /* The facts of the topology that the resolution rests on, and that have changed since. */
    unsigned stale_facts;
    CgroupSeries cgroup_series;
    Arena arena;
} HostPlan;

HostPlan *host_plan_free(HostPlan *plan);
DEFINE_CLEANUP(HostPlan, host_plan_free);

/* The group that counts @part, in the plan of the part's domain; PLAN_NONE if none does. */
size_t host_plan_group_of(const HostPlan *plan, MetricPart part);
/* Whether @metric takes inputs from several PMUs, and one of them leaves out a part of the host
 * that another counts. */
bool host_plan_mixes_unlike_places(const HostPlan *plan, const Metric *metric);
/* Whether @metric has inputs and all of them are planned. */
bool host_plan_has_metric(const HostPlan *plan, const Metric *metric);
/* Whether @metric's definition has been wrong for the host, so that its counts are of no use. */
UNUSED static inline bool host_plan_is_stale_for(const HostPlan *plan, const Metric *metric) {
    return plan->stale_facts & metric->asked_facts;
}
