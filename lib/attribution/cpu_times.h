/* For how long each subject has run on each NUMA node, since the start and in the window. Pure. */
#pragma once

#include "estimate/window.h"
#include "plan/host_plan.h"

typedef struct CpuTimes {
    size_t n_nodes;
    int *numa_nodes;                 /* Ascending. The first is -1 if some CPU is on no node. */
    size_t n_subjects;               /* One more than the highest that has been used. */
    double *seconds, *round, *rates; /* [subject * n_nodes + node] */
    double *unmeasured;              /* NaN for each node. */
    Window window;
} CpuTimes;

/* Takes the nodes of the CPUs whose counts @plan splits. Returns 0 or -ENOMEM. */
int cpu_times_init(CpuTimes *times, const HostPlan *plan, size_t max_subjects, WindowShape shape,
                   Arena *arena);

/* Adds to the round that is ending. */
void cpu_times_add(CpuTimes *times, size_t subject, int numa_node, uint64_t time_ns);
void cpu_times_end_round(CpuTimes *times, uint64_t length_ns);
void cpu_times_clear_subject(CpuTimes *times, size_t subject);

/* Gives @subject what @old_subject had in @old on the nodes that both have. The rounds come too if
 * @with_window, for which window_adopt_rows() must have succeeded. */
void cpu_times_take_over(CpuTimes *times, size_t subject, const CpuTimes *old, size_t old_subject,
                         bool with_window);

/* Both give a number for each node. A rate is the number of CPUs in use, over the window. */
const double *cpu_times_seconds(const CpuTimes *times, size_t subject);
const double *cpu_times_rates(CpuTimes *times, size_t subject);
