/* One metric's events, open as one perf group. */
#pragma once

#include "base/container.h"
#include "verify/metrics.h"

#define PAUSE_ADVICE                                                                               \
    remedy_here("pause the daemon with `systemctl kill -s USR1 pmu_exporter`, resume it "          \
                "afterwards with USR2, and stop any profiler",                                     \
                "pause the daemon with SIGUSR1 from the node, resume it afterwards with SIGUSR2, " \
                "and stop any profiler")

#define BUSY_ADVICE "run it when the host is less busy"

/* Starts as {0}. */
typedef struct MetricGroup {
    Kernel *kernel;
    size_t n_fds;
    int fds[CHECKED_MAX_INPUTS];
    uint64_t words[READ_FIRST_COUNT + CHECKED_MAX_INPUTS]; /* Of the last read. */
} MetricGroup;

typedef struct GroupDelta {
    uint64_t enabled_ns, running_ns;
    double counts[CHECKED_MAX_INPUTS];
} GroupDelta;

/* Opens it disabled, on @instance or, if that is NULL, on the core and for user mode only. Returns
 * 0 or a negative errno. Call group_close() either way. */
int group_open(MetricGroup *group, Kernel *kernel, const CheckedMetric *metric,
               const PmuInstance *instance, int cpu);
void group_close(MetricGroup *group);

UNUSED static inline void group_closep(MetricGroup *group) {
    group_close(group);
}

/* What it has counted since the last read. Returns 0 or a negative errno. */
int group_read(MetricGroup *group, GroupDelta *ret);

/* Explains the negative errno @code of a call on a group, and returns it. */
int group_error(Error *error, int code, const Host *host);

/* One of the metric's two totals, from a count for each input. */
double weigh_counts(const CheckedMetric *metric, size_t total, const double *counts);
