/* What is known of the groups on one CPU, and of the sweep that visits it. */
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
