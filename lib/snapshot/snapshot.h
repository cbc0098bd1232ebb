/* The plain values that every output is made from. NaN means not measured: that series is left
 * out. A snapshot points only at texts and numbers, and at nothing that counts or plans. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"
#include "base/measure.h"
#include "base/status.h"
#include "base/workload.h"

typedef struct EventValue {
    double total; /* Times the event's scale. A whole number where that is 1. */
    double running_seconds, coverage;
} EventValue;

typedef struct MetricValue {
    double value, standard_error;
    double totals[2]; /* See MetricKind. */
    double rates[2];  /* What the totals grew by per second, over the window. */
    double running_seconds, coverage;
    ErrorGap error_gap;
    /* The most that one more count of an input moves the value. It comes with a standard error,
     * to compare that with another window's. */
    float sensitivity;
} MetricValue;

typedef struct EventSnapshot {
    const char *label;
    const char *unit; /* NULL for a plain count. */
    Status status;
    bool is_always_on;        /* It is planned, and takes no turns. */
    const EventValue *values; /* One for each scope of its domain. */
    double covered_seconds; /* What the totals stand for. It grows with them, a round at a time. */
} EventSnapshot;

typedef struct MetricSnapshot {
    const char *name, *help;
    const char *expr;                     /* NULL if it has no definition on this host. */
    const char *requests, *caveat, *unit; /* May be NULL. */
    Bound bound;
    MetricKind kind;
    MetricMethod method;
    SharedFamily family;
    uint64_t total_ids[2]; /* Equal where two totals, of any metrics, add up the same events. */

    Status status;
    const char *cause;         /* Why it is not measured, if its definition says so; else NULL. */
    const MetricValue *values; /* One for each scope of its domain. */
    /* One for each node of its domain. Only @value, @standard_error, @rates and @coverage are set,
     * and only if nodes were asked for. */
    const MetricValue *node_values;
    double covered_seconds; /* As for an event. */
} MetricSnapshot;

/* The counter that one event can have in one slot. */
typedef struct CounterSnapshot {
    const char *label;
    size_t group;
    bool is_fixed;
    unsigned counter;
    int offcore_msr; /* -1 for none. */
    char offcore_value[sizeof("0xffffffffffffffff")];
} CounterSnapshot;

typedef struct SlotSnapshot {
    size_t n_counters, n_metrics;
    const CounterSnapshot *counters;
    const char *const *metric_names;
} SlotSnapshot;

typedef struct PlanSnapshot {
    bool rotates; /* Else the kernel assigns the counters, and the slot lists none. */
    unsigned n_general, n_reserved, n_offcore_msrs;
    uint32_t fixed_mask;
    size_t n_groups, n_slots;
    const SlotSnapshot *slots;
} PlanSnapshot;

/* The series that share one PMU's labels. */
typedef struct DomainSnapshot {
    const char *pmu_name, *core_type; /* Either may be NULL. */
    bool is_per_cpu;
    size_t n_places;    /* How many times the plan is opened: selected CPUs, or uncore units. */
    uint64_t slice_ns;  /* In force. */
    uint64_t window_ns; /* What the gauges really span. */
    PlanSnapshot plan;

    /* Both ascend. The nodes are the scopes, unless the aggregation is finer than NUMA nodes. */
    size_t n_scopes, n_nodes;
    const Scope *scopes, *nodes;

    size_t n_events, n_metrics;
    const EventSnapshot *events;
    const MetricSnapshot *metrics;
} DomainSnapshot;

/* Something that an operator should know. The texts may quote the user's. */
typedef struct Problem {
    uint64_t id;   /* Equal for as long as it is the same trouble, so that it is logged once. */
    Status status; /* What it leads to. STATUS_OK for a mere warning. */
    char cause[512], remedy[512];
} Problem;

/* Totals over the whole host, for the names in CgroupsSnapshot. */
typedef struct CgroupValues {
    const char *path;            /* Any bytes but NUL. "other" for the rest. */
    const double *events;        /* [event] */
    const double *metric_totals; /* [2 * metric], [2 * metric + 1] */
    const double *metric_rates;  /* Their growth per second, over about the last window. */
    const double *metric_values; /* [metric]: the ratio over about the last window. */
    const double *cpu_seconds;   /* [node], without idle time. */
    const double *cpu_rates;     /* [node]: the CPUs in use, over about the last window. */
} CgroupValues;

typedef struct CgroupLosses {
    uint64_t n_records;
    uint64_t n_full_rows, n_full_names; /* How often each BPF map had no room. */
} CgroupLosses;

typedef struct CgroupsSnapshot {
    Status status;
    double coverage;    /* Share of the counts whose cgroup is known. */
    size_t n_overflow;  /* Matching cgroups that count as "other" because of `max`. */
    const char *method; /* "bpf" or "records"; NULL if neither works. */
    CgroupLosses losses;
    size_t n_nodes;
    const int *numa_nodes; /* Those with a selected CPU, ascending. -1 stands for no node. */
    size_t n_events, n_metrics, n_cgroups;
    const char *const *event_labels, *const *metric_names;
    const CgroupValues *cgroups;
} CgroupsSnapshot;

/* The CPUs that the cgroup uses on @numa_node, where one without a selected CPU has none. */
UNUSED static inline double cgroup_cpus_on(const CgroupsSnapshot *cgroups,
                                           const CgroupValues *values, int numa_node) {
    for (size_t i = 0; i < cgroups->n_nodes; i++)
        if (cgroups->numa_nodes[i] == numa_node)
            return values->cpu_rates[i];
    return 0;
}

/* Where a workload runs, where its pages are, and what follows. All is over about the last window,
 * and each number is NaN if one of its inputs is missing. */
typedef struct Placement {
    Verdict verdict;
    double cpus;                  /* In use. */
    int cpu_node, page_node;      /* The nodes with most of each; -1 if that is not known. */
    double cpu_share, page_share; /* What those two nodes have. */
    double pages_elsewhere_share; /* On other nodes than @cpu_node. */
    double expected_remote_ratio; /* From CPU time and pages alone. */
    double measured_remote_ratio; /* By the PMU. */
    double estimated_stall_ratio; /* The share of its cycles that local memory would save. */
    double dram_reads_per_second, remote_reads_per_second;
    bool lacks_huge_pages; /* Its node is full in that it has too few free huge pages. */
    bool cache_fills_node; /* Its node is full, but would not be without the page cache. */
} Placement;

typedef struct WorkloadSnapshot {
    const char *path;
    const WorkloadName *name;
    const NodePages *pages; /* One for each node; NULL if they have not been read of late. */
    Placement placement;
    const CgroupValues *values; /* NULL while nothing is counted per cgroup. */
} WorkloadSnapshot;

#define MAX_CONTRIBUTORS 10

/* A cgroup that counts as "other". */
typedef struct Contributor {
    const char *path;
    bool is_waiting; /* It is selected, but past `max`. */
    /* Its part of the recent CPU time and remote reads of all such cgroups. */
    double cpu_share, remote_share;
} Contributor;

/* The tracked cgroups, whether or not anything is counted for them. */
typedef struct WorkloadsSnapshot {
    size_t n_workloads, n_nodes, n_contributors;
    const WorkloadSnapshot *workloads;          /* Sorted by path. */
    const NodeMemory *nodes;                    /* None if placement is off. */
    Contributor contributors[MAX_CONTRIBUTORS]; /* The largest first. */
    bool ranks_by_remote_reads;                 /* Else by CPU time. */
    WorkloadSnapshot other;                     /* It has no name and no pages. */
    bool has_placement, has_pods;
    Status pod_names_status;
    uint64_t n_reads, read_cpu_ns; /* Of cgroups' pages, since the start. */
} WorkloadsSnapshot;

typedef struct SamplingStats {
    uint64_t n_rounds, n_read_errors;
    uint64_t cpu_time_ns; /* Spent on sampling since start. */
    uint64_t sweep_ns;    /* CPU time of one pass over all CPUs, smoothed. */
    size_t n_descriptors; /* Open now. */
} SamplingStats;

typedef struct Snapshot {
    uint64_t generation; /* Grows whenever anything here changes, also over reloads. */
    uint64_t layout;     /* Grows when domains, scopes or definitions do. Cgroups come and go. */
    const char *cpu_id, *microarchitecture, *model_name, *host_name;
    const char *checked; /* How the CPU's table was, such as "lab". NULL if it has none. */
    /* Since the last round of the domain that has waited longest; NaN before the first. This alone
     * changes within a generation. */
    double age_seconds;
    bool paused, excludes_guests;
    double duty;
    SamplingStats stats;

    size_t n_domains;
    const DomainSnapshot *domains;
    size_t n_problems;
    const Problem *problems;
    const CgroupsSnapshot *cgroups;     /* NULL while the feature is off, */
    const WorkloadsSnapshot *workloads; /* and so is this. */
} Snapshot;

/* What the daemon knows of its config's reloads. */
typedef struct ReloadStats {
    uint64_t n_succeeded, n_failed;
    bool last_successful;     /* True before the first. */
    double last_success_time; /* Unix time; that of the start before the first. */
    const char *last_error;   /* NULL while @last_successful. */
    const char *restart_note; /* Which changed keys wait for a restart; else NULL. */
    char config_sha256[65];   /* Of the config in force, in hex. */
} ReloadStats;
