/* What the samplers of one collector share. It outlasts reloads. */
#pragma once

#include "base/random.h"
#include "host/host.h"
#include "host/kernel.h"
#include "snapshot/snapshot.h"

typedef struct Context {
    Kernel *kernel;
    size_t max_descriptors; /* 0 for no limit. */
    uint64_t run_ns;        /* How long to count; 0 for ever. */
    uint64_t end_ns;        /* Rounds that end from now on are the last; 0 until that is known. */
    bool paused, has_threads;
    Random random;

    const Host *host;
    CpuSet online;

    SamplingStats stats;
    uint64_t generation; /* Of the snapshot. */
    bool problems_changed;
    bool only_plans; /* It has no kernel, and perhaps no host. */
} Context;

UNUSED static inline uint64_t context_now_ns(const Context *context) {
    return context->kernel->now_ns(context->kernel);
}

/* Opens and closes an event within the limit on descriptors. */
int context_open(Context *context, const struct perf_event_attr *attr, int cpu, int leader_fd);
void context_close(Context *context, int fd);

/* The wait before the next try at something that failed: short at first, for a passing fault. */
UNUSED static inline uint64_t next_backoff_ns(uint64_t backoff_ns, uint64_t longest_ns) {
    return MAX(MIN(2 * backoff_ns, longest_ns), 200 * NS_PER_MS);
}
