/* The workloads that run away from their memory, each in a sentence and with a remedy. Pure. */
#pragma once

#include "snapshot/snapshot.h"

#define MAX_FINDINGS 10

/* Returns NULL if @path is not tracked, or if @workloads is NULL. */
const WorkloadSnapshot *workload_find(const WorkloadsSnapshot *workloads, const char *path);

/* Orders by measured remote reads, then by CPUs times the expected share, then by CPUs, and puts
 * the most first. */
int workload_compare_harm(const WorkloadSnapshot *a, const WorkloadSnapshot *b);

typedef struct Findings {
    size_t n_of_verdict[VERDICT_SPANS_NODES + 1];
    size_t n_misplaced, n_rows;
    /* The misplaced ones, with the worst first. */
    const WorkloadSnapshot *rows[MAX_FINDINGS];
} Findings;

Findings findings_of(const WorkloadsSnapshot *workloads);

/* Plain text. The sentence holds the workload's name, and so any bytes. */
typedef struct Finding {
    char sentence[768], remedy[512];
} Finding;

/* The sentence is empty without a verdict, and the remedy unless the workload is misplaced. */
Finding finding_describe(const WorkloadSnapshot *workload);
