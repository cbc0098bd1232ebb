/* A way to split what each CPU counts among cgroups. For each CPU and round it gives a tally whose
 * rows add up to the host's counts. A row has a count for each member of the plan, and then the
 * nanoseconds for which the cgroup had the CPU. */
#pragma once

#include "attribution/tally.h"
#include "plan/plan.h"
#include "sampler/observer.h"
#include "sampler/syscall_error.h"

typedef struct Method Method;

struct Method {
    const char *name;
    uint64_t idle_id;       /* The row that holds the idle time. */
    bool tells_turns_apart; /* A row ends with a table as in plan_always_on_cell(). */
    CgroupLosses losses;

    /* Returns what the hooks and the functions below take, or NULL when out of memory. */
    void *(*add_cpu)(Method *method, const Plan *plan, int cpu, Arena *arena);
    const CpuHooks *hooks;

    /* Call after each sweep, and again @settle_wait_ns later, until it returns true. */
    bool (*settle)(void *cpu, uint64_t now_ns);
    uint64_t settle_wait_ns;
    bool needs_sweeps; /* As in Observer. */
    /* Follows that where a round has ended. Clear the tally before the next round ends. */
    Tally *(*ended_round)(void *cpu);
    const SyscallError *(*failure)(const void *cpu);

    void (*cpu_done)(void *cpu);
    void (*done)(Method *method); /* May be NULL. */
};
