#include "verify/counting.h"

#define WANTED_NS (10 * NS_PER_MS)
#define ENOUGH_NS (2 * NS_PER_MS) /* At the deadline. */

typedef struct Attempt {
    bool is_whole_cpu;
    Counts counts;
    bool is_starved; /* The thread's events opened, but got no counters. */
    bool met_others; /* Some pass was lost to other events or other tasks. */
} Attempt;

static int count_pass(MetricGroup *group, Workload *workload, Pass *ret_pass,
                      GroupDelta *ret_delta) {
    Kernel *kernel = group->kernel;
    workload->prepare(workload);
    int r = kernel->enable_group(kernel, group->fds[0]);
    if (r < 0)
        return r;
    *ret_pass = workload->run(workload);
    r = kernel->disable_group(kernel, group->fds[0]);
    return r < 0 ? r : group_read(group, ret_delta);
}

static void add_pass(Counts *counts, uint64_t steps, const GroupDelta *delta) {
    for (size_t i = 0; i < CHECKED_MAX_INPUTS; i++)
        counts->inputs[i] += delta->counts[i];
    counts->steps += (double)steps * (double)delta->running_ns / (double)delta->enabled_ns;
    counts->running_ns += delta->running_ns;
}

/* Returns 0 or the errno of a system call. */
static int try_counting(const Counting *counting, const CheckedMetric *metric, Workload *workload,
                        Attempt *attempt) {
    Kernel *kernel = attempt->is_whole_cpu ? counting->kernel : counting->thread_kernel;
    CLEANUP(group_close) MetricGroup group = {0};
    int r = group_open(&group, kernel, metric, NULL, counting->cpu);
    if (r < 0)
        return r;

    while (attempt->counts.running_ns < WANTED_NS &&
           kernel->now_ns(kernel) < counting->deadline_ns) {
        Pass pass = {0};
        GroupDelta delta = {0};
        r = count_pass(&group, workload, &pass, &delta);
        if (r < 0)
            return r;
        if (pass.steps == 0)
            continue;

        /* A group that has only just got its turn has counted the kernel's way out and no more. */
        bool is_starved = counting->needs_whole_passes ? delta.running_ns < delta.enabled_ns
                                                       : delta.running_ns < delta.enabled_ns / 10;
        is_starved |= delta.running_ns == 0;
        attempt->is_starved = is_starved && !attempt->is_whole_cpu;
        if (attempt->is_starved)
            return 0;
        if (is_starved || (attempt->is_whole_cpu && pass.was_interrupted))
            attempt->met_others = true;
        else
            add_pass(&attempt->counts, pass.steps, &delta);
    }
    return 0;
}

int counting_measure(const Counting *counting, const CheckedMetric *metric, Workload *workload,
                     Counts *ret, Error *error) {
    Attempt attempt = {0};
    int r = try_counting(counting, metric, workload, &attempt);
    if (attempt.is_starved) {
        attempt.is_whole_cpu = attempt.met_others = true;
        r = try_counting(counting, metric, workload, &attempt);
    }
    if (r < 0 && !attempt.is_whole_cpu)
        return group_error(error, r, counting->host);

    *ret = attempt.counts;
    if (attempt.counts.running_ns >= ENOUGH_NS)
        return 0;
    if (attempt.met_others)
        return error_set(error, -EBUSY, NO_ORIGIN, "others hold the counters; %s", PAUSE_ADVICE);
    return error_set(error, -ETIME, NO_ORIGIN,
                     "its threads got too little time on their CPUs; " BUSY_ADVICE);
}
