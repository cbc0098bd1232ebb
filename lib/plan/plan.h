/* A domain's events in groups, and the groups in slots that fit the PMU. */
#pragma once

#include "base/arena.h"
#include "metric/domain.h"

#define PLAN_NONE SIZE_MAX

/* One perf event. It serves every event of the domain that has its encoding. */
typedef struct Member {
    size_t event;       /* One of those events. */
    Encoding encoding;  /* To open. An offcore event may have the other MSR's code here. */
    bool is_implied;    /* It is the slots event that @event needs as a leader, and serves none. */
    bool skips_cgroups; /* It is not read at context switches. cgroup_series.h sets this. */
} Member;

const char *member_label(const Member *member, const Domain *domain);

/* One perf group: a run of the plan's members, in opening order. */
typedef struct Group {
    size_t first_member, n_members;
    bool needs_counters;    /* If not, it is in no slot: it is always on. */
    size_t n_slots;         /* How many slots hold it. A group in all of them stays on. */
    bool has_fractions;     /* Of top-down. Only a read resets them, while the group is on. */
    bool is_read_each_turn; /* It has those, or an always-on event. */
    bool is_unasked;        /* It is opened for that alone. */
} Group;

/* Where a slot's hardware event can sit. The kernel makes its own choice among the legal ones. A
 * top-down fraction has the counter of its leader, and comes after it. */
typedef struct CounterAssignment {
    size_t member;
    bool fixed;
    unsigned counter;
    int offcore_msr; /* From 0, or -1 for none. */
} CounterAssignment;

/* Groups that fit the PMU at once. No encoding takes two counters in it. */
typedef struct Slot {
    size_t n_groups;
    const size_t *groups; /* Ascending. Legal in whatever order they are enabled. */
    size_t n_assignments;
    const CounterAssignment *assignments;     /* None if the domain does not rotate. */
    uint64_t offcore_value[MAX_OFFCORE_MSRS]; /* 0 where the MSR is unused. */
} Slot;

bool slot_holds(const Slot *slot, size_t group);

/* A member, and the group that it is in. */
typedef struct Source {
    size_t group, member;
} Source;

typedef struct EventPlan {
    size_t n_sources;      /* 0 if it is left out. */
    const Source *sources; /* Never on at the same time, so counts and running times add up. */
    const char *fit_error; /* Why no counter can take it; else NULL. */
} EventPlan;

typedef struct SetPlan {
    size_t group;          /* Holds all of its events. PLAN_NONE if it is left out. */
    const size_t *members; /* One per event of the set. */
    const char *fit_error; /* Why it fits no group; else NULL. */
    /* All groups that hold all of its events, starting with @group. They are never on at the same
     * time, so their counts and running times add up. */
    size_t n_sources;
    const Source *sources; /* That many for its first event, then for its second, and so on. */
} SetPlan;

bool set_plan_is_in_group(const SetPlan *set, size_t group);
bool set_plan_is_in_slot(const SetPlan *set, const Slot *slot);

#define MAX_ALWAYS_ON 3

/* An event that counts in every turn, and by which the rotated ones are corrected. */
typedef struct AlwaysOn {
    size_t event; /* May be an offered one. */
    size_t n_sources;
    const Source *sources;
} AlwaysOn;

typedef struct Plan {
    PmuLimits limits;
    size_t n_members, n_groups, n_slots; /* With fewer than two slots nothing rotates. */
    const Member *members;
    const Group *groups;
    const Slot *slots;
    const double
        *weights; /* How long each slot's turn is, with a mean of 1. NULL if all are alike. */
    const EventPlan *events; /* One per event of the domain. */
    const SetPlan *sets;     /* One per input set. */
    size_t n_always_on;
    AlwaysOn always_on[MAX_ALWAYS_ON];
    Arena arena;
} Plan;

/* A round's always-on counts are a table with a row for each group's turns, and a last row, that of
 * the group n_groups, for the whole round. */
UNUSED static inline size_t plan_always_on_cell(const Plan *plan, size_t group, size_t always_on) {
    return group * plan->n_always_on + always_on;
}

UNUSED static inline size_t plan_always_on_cells(const Plan *plan) {
    return plan_always_on_cell(plan, plan->n_groups + 1, 0);
}

typedef struct MsrText {
    char text[sizeof("0xffffffffffffffff")];
} MsrText;

/* Which of a group's members are split per cgroup, where the domain's are. */
typedef enum Split { SPLIT_NONE, SPLIT_SOME, SPLIT_ALL } Split;

Split plan_group_split(const Plan *plan, size_t group);
/* Whether, without BPF, the group is recorded at each switch. */
bool plan_group_has_records(const Plan *plan, size_t group);

/* What an offcore MSR holds in @slot: "0x10001", "kernel" if that chooses it, or "" if unused. */
MsrText plan_describe_msr(const Plan *plan, const Slot *slot, int msr);

Plan *plan_free(Plan *plan);
DEFINE_CLEANUP(Plan, plan_free);
