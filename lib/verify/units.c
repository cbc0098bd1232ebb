#include "verify/units.h"

/* Energy counters advance about once a millisecond. */
#define WANTED_NS (20 * NS_PER_MS)

void units_done(Units *units) {
    for (size_t i = 0; i < units->n_groups; i++)
        group_close(&units->groups[i]);
    free(units->groups);
}

static int open_one(Units *units, Kernel *kernel, const CheckedMetric *metric,
                    const PmuInstance *instance, int cpu) {
    if (!ARRAY_RESERVE(units->groups, units->capacity, units->n_groups + 1))
        return -ENOMEM;
    MetricGroup *group = &units->groups[units->n_groups++];
    int r = group_open(group, kernel, metric, instance, cpu);
    return r < 0 ? r : kernel->enable_group(kernel, group->fds[0]);
}

int units_open(Units *units, const Counting *counting, const CheckedMetric *metric, Error *error) {
    const Host *host = counting->host;
    for (size_t i = 0; i < metric->n_instances; i++) {
        const PmuInstance *instance = &metric->instances[i];
        CPU_SET_FOREACH (cpu, &host_find_pmu(host, instance->name)->cpus) {
            if ((size_t)cpu >= host->n_places || !host->places[cpu].known ||
                host->places[cpu].socket != counting->socket)
                continue;
            if (!cpu_set_has(counting->readers, cpu))
                return error_set(error, -EPERM, NO_ORIGIN,
                                 "the kernel reads the %s through CPU %d, which is excluded or "
                                 "isolated",
                                 metric->device, cpu);
            int r = open_one(units, counting->kernel, metric, instance, cpu);
            if (r < 0)
                return group_error(error, r, host);
        }
    }
    if (units->n_groups == 0)
        return error_set(error, -ENODEV, NO_ORIGIN, "the kernel shows no %s for socket %d",
                         metric->device, counting->socket);
    return 0;
}

int units_read(const Units *units, UnitCounts *ret) {
    *ret = (UnitCounts){0};
    for (size_t i = 0; i < units->n_groups; i++) {
        GroupDelta delta;
        int r = group_read(&units->groups[i], &delta);
        if (r < 0)
            return r;
        for (size_t k = 0; k < CHECKED_MAX_INPUTS && delta.running_ns > 0; k++)
            ret->inputs[k] += delta.counts[k] * (double)delta.enabled_ns / (double)delta.running_ns;
        ret->duration_ns += delta.enabled_ns / units->n_groups;
        ret->has_gap |= delta.running_ns == 0;
        ret->is_partial |= delta.running_ns == 0 || delta.running_ns < delta.enabled_ns;
    }
    return 0;
}

static int add_pass(const Units *units, Workload *workload, Counts *counts, bool *met_others) {
    UnitCounts pass;
    workload->prepare(workload);
    int r = units_read(units, &pass);
    if (r < 0)
        return r;
    uint64_t steps = workload->run(workload).steps;
    r = units_read(units, &pass);
    *met_others |= pass.has_gap;
    if (r < 0 || pass.has_gap || steps == 0)
        return r;
    for (size_t i = 0; i < CHECKED_MAX_INPUTS; i++)
        counts->inputs[i] += pass.inputs[i];
    counts->steps += (double)steps;
    counts->running_ns += pass.duration_ns;
    return 0;
}

int units_measure(const Counting *counting, const CheckedMetric *metric, Workload *workload,
                  Counts *ret, size_t *ret_n_units, Error *error) {
    CLEANUP(units_done) Units units = {0};
    int r = units_open(&units, counting, metric, error);
    if (r < 0)
        return r;

    Counts counts = {0};
    bool met_others = false;
    Kernel *kernel = counting->kernel;
    while (counts.running_ns < WANTED_NS && kernel->now_ns(kernel) < counting->deadline_ns) {
        r = add_pass(&units, workload, &counts, &met_others);
        if (r < 0)
            return group_error(error, r, counting->host);
    }
    if (counts.running_ns < WANTED_NS)
        return error_set(
            error, -EBUSY, NO_ORIGIN, "%s%s", met_others ? "others hold the counters; " : "",
            met_others ? PAUSE_ADVICE : "its thread got too little time on its CPU; " BUSY_ADVICE);
    *ret = counts;
    *ret_n_units = units.n_groups;
    return 0;
}
