/* A made-up snapshot of a two-socket host, whose parts a test may change before it is rendered. */
#pragma once

#include "base/arena.h"
#include "snapshot/snapshot.h"

enum { READS, DRAM_READS, REMOTE_READS, INSTRUCTIONS, CYCLES, PAGE_FAULTS, N_EVENTS };
enum { DRAM_SHARE, REMOTE_SHARE, IPC, N_METRICS };
enum { N_NODES = 2, MAX_SAMPLE_CPUS = 8192, MAX_SAMPLE_CGROUPS = 40, MAX_SPLIT_METRICS = 16 };

typedef struct Sample {
    Snapshot snapshot;
    ReloadStats reloads;
    DomainSnapshot domains[2]; /* The cores; then memory controllers, if they were added. */
    Problem problem;

    EventSnapshot events[N_EVENTS];
    MetricSnapshot metrics[N_METRICS];
    Scope nodes[N_NODES];
    MetricValue node_values[N_METRICS][N_NODES];
    MetricValue *cpu_values; /* [metric * n_cpus + cpu] */

    MetricSnapshot bandwidth;
    MetricValue memory_values[N_NODES];

    CgroupsSnapshot cgroups;
    CgroupValues cgroup_values[MAX_SAMPLE_CGROUPS];
    const char *cgroup_metrics[MAX_SPLIT_METRICS]; /* Raise cgroups.n_metrics to have them all. */
    double cgroup_rates[MAX_SAMPLE_CGROUPS][2 * MAX_SPLIT_METRICS];
    double cgroup_ratios[MAX_SAMPLE_CGROUPS][MAX_SPLIT_METRICS];
    WorkloadsSnapshot workloads;
    WorkloadSnapshot rows[MAX_SAMPLE_CGROUPS];

    Arena arena;
} Sample;

/* Node 0 reads 10 % of 30 M DRAM reads a second remotely, and node 1 70 % of 10 M. These abort when
 * out of memory. */
Sample *sample_new(void);
Sample *sample_free(Sample *sample);
DEFINE_CLEANUP(Sample, sample_free);

void sample_aggregate_by_cpu(Sample *sample, size_t n_cpus); /* Half on each node. */
void sample_add_bandwidth(Sample *sample);
/* It is idle if it reads nothing, and else local. The result lasts until the next call. */
Placement *sample_add_cgroup(Sample *sample, const char *path, double remote_rate,
                             double dram_rate);
void sample_add_problem(Sample *sample, Status status, const char *cause, const char *remedy);
void sample_leave_unmeasured(Sample *sample, size_t metric, Status status);
void sample_put_text_everywhere(Sample *sample, const char *text);

extern const MetricValue UNMEASURED;
