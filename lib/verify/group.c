#include "verify/group.h"

#include <string.h>

int group_open(MetricGroup *group, Kernel *kernel, const CheckedMetric *metric,
               const PmuInstance *instance, int cpu) {
    *group = (MetricGroup){.kernel = kernel};
    for (size_t i = 0; i < metric->n_inputs; i++) {
        struct perf_event_attr attr = metric->attributes[i];
        if (instance)
            attr.type = instance->type;
        else
            attr.exclude_kernel = attr.exclude_hv = attr.exclude_guest = 1;
        int fd = kernel->open_event(kernel, &attr, cpu, i == 0 ? -1 : group->fds[0]);
        if (fd < 0)
            return fd;
        group->fds[group->n_fds++] = fd;
    }
    return 0;
}

void group_close(MetricGroup *group) {
    while (group->n_fds > 0)
        group->kernel->close_event(group->kernel, group->fds[--group->n_fds]);
}

int group_read(MetricGroup *group, GroupDelta *ret) {
    uint64_t words[ARRAY_SIZE(group->words)] = {0};
    int n_words = group->kernel->read_group(group->kernel, group->fds[0], words, ARRAY_SIZE(words));
    if (n_words < 0)
        return n_words;
    if ((size_t)n_words != READ_FIRST_COUNT + group->n_fds)
        return -ENODEV; /* Its CPU has been offline. */

    *ret = (GroupDelta){.enabled_ns = words[READ_ENABLED] - group->words[READ_ENABLED],
                        .running_ns = words[READ_RUNNING] - group->words[READ_RUNNING]};
    for (size_t i = READ_FIRST_COUNT; i < (size_t)n_words; i++)
        ret->counts[i - READ_FIRST_COUNT] = (double)(words[i] - group->words[i]);
    memcpy(group->words, words, sizeof(words));
    return 0;
}

int group_error(Error *error, int code, const Host *host) {
    if (code == -EACCES)
        return error_set(
            error, code, NO_ORIGIN, "it may not count at kernel.perf_event_paranoid=%d; %s",
            host->paranoid,
            remedy_here("run it as root",
                        "add PERFMON, or above level 2 SYS_ADMIN, to " POD_CAPABILITIES));
    return error_set(error, code, NO_ORIGIN,
                     "the kernel does not count its events: %s; `pmu_exporter check` with this "
                     "metric in the config gives the remedy",
                     strerror(-code));
}

double weigh_counts(const CheckedMetric *metric, size_t total, const double *counts) {
    double sum = 0;
    for (size_t i = 0; i < metric->n_inputs; i++)
        sum += metric->weights[total][i] * counts[i];
    return sum;
}
