/* Judges where a workload runs against where its pages are. Pure. */
#pragma once

#include "snapshot/snapshot.h"

typedef struct PlacementInputs {
    size_t n_nodes;
    const NodeMemory *nodes;
    const double *cpus;     /* In use on each node. */
    const NodePages *pages; /* On each node; may be NULL. */
    /* From the PMU, for this workload. Each is NaN if it is not counted. */
    double remote_ratio, dram_reads_per_second, stall_ratio;
} PlacementInputs;

/* What is known of a workload of which nothing is known. */
Placement placement_unknown(void);
Placement placement_judge(const PlacementInputs *inputs);
