/* Counts a core's metric over passes of a workload, and nothing but those.
 *
 * It first counts the calling thread. But the kernel gives a thread's events only what the CPU's
 * events leave, so beside a daemon that holds the offcore MSRs they never run. It then counts the
 * whole CPU, which takes turns with the daemon, and drops each pass in which another task ran. */
#pragma once

#include "verify/group.h"
#include "verify/workload.h"

typedef struct Counting {
    const Host *host;
    Kernel *kernel, *thread_kernel;
    int cpu;
    int socket;            /* Whose uncore is counted, */
    const CpuSet *readers; /* and the CPUs through which it may be reached. */
    uint64_t deadline_ns;
    bool needs_whole_passes; /* Else a pass that had counters for half its time is half counted. */
} Counting;

typedef struct Counts {
    double inputs[CHECKED_MAX_INPUTS];
    double steps; /* Those made while the inputs were counted. */
    uint64_t running_ns;
} Counts;

/* Any error is a reason to skip. */
int counting_measure(const Counting *counting, const CheckedMetric *metric, Workload *workload,
                     Counts *ret, Error *error);
