/* One copy of a plan in the kernel: its descriptors, which groups are on, and what they have
 * counted in this round. */
#pragma once

#include "plan/host_plan.h"
#include "sampler/context.h"
#include "sampler/observer.h"
#include "sampler/syscall_error.h"

typedef struct OpenGroup {
    bool is_open, is_on;
    bool on_all_round;
    bool left_out;                   /* Starved. While it waits, the kernel tries none behind it. */
    unsigned idle_rounds;            /* Rounds in a row in which it was on but never ran. */
    uint64_t since_ns;               /* The start of the round, or its opening if that is later. */
    uint64_t enabled_ns, running_ns; /* At the last read. */
    uint64_t unread_since_ns;        /* When it was last read or enabled, on our clock. */
    uint64_t round_enabled_ns, round_running_ns;
    SyscallError failure;
} OpenGroup;

/* Each is a table as in plan_always_on_cell(). */
typedef struct AlwaysOnCounts {
    uint64_t *counts, *running_ns;
    double *factors; /* Of the round that ended last; see RoundCounts. */
} AlwaysOnCounts;

typedef struct CpuEvents {
    const Place *place;
    OpenMember *members;
    uint64_t *round_counts; /* Per member. */
    OpenGroup *groups;
    GroupTimes *group_times; /* Of the round that ended last. */
    AlwaysOnCounts always_on;
    const CpuHooks *hooks; /* NULL without an observer. */
    void *observed;        /* Their first argument. */
    size_t n_closed_groups;
    uint64_t reopen_ns, backoff_ns;
    uint64_t round_start_ns;
    uint64_t left_ns;    /* When the last visit ended. */
    uint64_t stalled_ns; /* How much of this round the process was stopped. */
} CpuEvents;

/* One pass over all CPUs, from one turn to the next. */
typedef struct Sweep {
    Context *context;
    const DomainPlan *planned;
    const Plan *plan;        /* The same one's. */
    GroupList before, after; /* The groups that are on in each turn. */
    bool *is_after;          /* Per group. */
    uint64_t *words;         /* Room for the largest read. */

    bool reads_all; /* Also the groups that stay on. */
    bool ends_round, is_last;
    bool opens; /* Groups that are closed: not at the end, nor while paused. */
    bool retries_starved;
    bool online_is_fresh;
    uint64_t planned_gap_ns; /* Since the sweep before. */
    uint64_t longest_backoff_ns;
} Sweep;

/* A gap this much longer than planned means that the process was stopped. */
#define STALL_NS NS_PER_S

/* Leaves room for the moments of switching, and for the drift between perf's clock and ours. */
UNUSED static inline bool is_nearly_all(uint64_t part_ns, uint64_t whole_ns) {
    return part_ns >= whole_ns - whole_ns / 32;
}

int cpu_events_init(CpuEvents *cpu_events, const Place *place, const Plan *plan, Arena *arena);
void cpu_events_close(CpuEvents *cpu_events, const Plan *plan, Context *context);
/* Takes the open groups of @old that have a place in @new_groups, and closes its others. It follows
 * the last visit to @old, and comes before the first to @cpu_events. */
void cpu_events_take_over(CpuEvents *cpu_events, const Sweep *sweep, CpuEvents *old,
                          const Plan *old_plan, const size_t *new_groups);

/* A visit has these steps, in this order. Siblings may share the offcore MSRs, so all CPUs of a
 * core disable their groups before any enables the next ones. @now_ns is from before the visit. */
void cpu_events_disable_and_read(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns);
/* Where a round ends, this sets the groups' times, to go with the round's counts. */
void cpu_events_end_round(CpuEvents *cpu_events, const Plan *plan, uint64_t now_ns);
/* What was counted in the round that is ending. Which members are dead is not known here. */
RoundCounts cpu_events_round(const CpuEvents *cpu_events);
/* Where a round starts or the last ends, this judges the one before and forgets its counts. */
void cpu_events_start_round(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns);
void cpu_events_enable(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns);
void cpu_events_end_visit(CpuEvents *cpu_events, uint64_t now_ns, uint64_t after_ns);
