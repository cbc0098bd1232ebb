/* What the files of the simulated kernel share. Tests use sim_kernel.h. */
#pragma once

#include "support/sim_kernel.h"

#define SIM_MAX_PLACED 48
#define SIM_FIRST_FIXED 32 /* In a set of counters. */
#define SIM_FIRST_FRACTION 48
#define SIM_NO_REGISTER (-1)

/* What one event asks of a PMU. The kernel remembers its last counter and MSR. */
typedef struct SimClaim {
    uint64_t allowed;
    bool leaks, needs_pair, is_fraction;
    int counter; /* -1 before it has had one. */
    int extra_register;
    uint64_t extra_value;
} SimClaim;

typedef struct SimRegister {
    uint64_t value;
    unsigned n_holders;
} SimRegister;

/* One open descriptor. */
typedef struct SimFile {
    SimEvent event;
    int opened_on;
    uint64_t id, read_format;
    const SimPmu *pmu; /* NULL if it takes no counter. */
    SimClaim claim;
    bool disabled, dead;
    bool is_overlooked; /* By the check of its group. */
    uint64_t count, truth_at_start;
    struct SimFile *leader, *previous, *next; /* A ring in opening order. */

    /* These count while it leads. */
    struct SimUnit *unit; /* NULL for a group that takes no counter. */
    size_t n_members;
    uint64_t counted_ns; /* When its counts were last brought up to date. */
    uint64_t unread_ns;  /* How long it has run since it was last read while running. */
    bool running;
    uint64_t enabled_ns, running_ns, updated_ns;
    uint64_t turn; /* The lowest is first in line. */
    struct SimFile *next_in_line;
} SimFile;

/* The counters of one CPU, or of one uncore PMU in one socket. */
typedef struct SimUnit {
    const SimPmu *pmu;
    struct SimUnit *sibling; /* A ring of the threads of a core. */
    SimRegister *registers;  /* Its own, or a sibling's. */
    SimRegister own_registers[N_SIM_REGISTERS];

    bool has_watchdog;
    SimRival rival;
    SimFile *line; /* The enabled groups. */
    bool rotates;
    uint64_t next_tick_ns;

    /* What it holds now. */
    uint64_t used, used_by_leaks;
    unsigned n_register_holds[N_SIM_REGISTERS];
} SimUnit;

typedef struct SimCpu {
    bool online;
    int socket;
    SimUnit unit;
    uint64_t n_calls[N_SIM_CALLS];
} SimCpu;

typedef struct SimSocket {
    int first_cpu;
    unsigned n_online;
    SimUnit uncores[SIM_MAX_UNCORES];
} SimSocket;

typedef struct SimFailure {
    int cpu, code;
    uint64_t n_left;
} SimFailure;

typedef struct SimState {
    SimMachine machine;
    SimCpu *cpus;
    SimSocket *sockets;
    uint64_t n_calls[N_SIM_CALLS], next_turn;
    SimFailure failures[N_SIM_CALLS];

    size_t n_files, files_capacity, n_vacant, vacant_capacity;
    SimFile **files; /* By descriptor, less SIM_FIRST_FD. */
    size_t *vacant;
} SimState;

/* sim_kernel_pmu.c: counters and MSRs. */

/* The claims on a unit while it is being filled. */
typedef struct SimPlacement {
    SimUnit *unit;
    size_t n_claims;
    SimClaim *claims[SIM_MAX_PLACED];
} SimPlacement;

SimClaim sim_claim_for(const SimPmu *pmu, uint64_t config, uint64_t config1);
void sim_unit_release(SimUnit *unit);
void sim_unit_release_group(SimUnit *unit, const SimFile *leader);
/* Adds all of @claims, or none. */
bool sim_place(SimPlacement *placement, SimClaim *const *claims, size_t n_claims);
bool sim_place_group(SimPlacement *placement, SimFile *leader);
/* Whether @leader's group, which may be NULL, fits an empty PMU together with @added. */
bool sim_group_is_valid(const SimFile *leader, const SimFile *added);

/* sim_kernel_schedule.c: which groups run, and what they count. */

/* Plays the ticks that are due on @unit's core. Call it before looking or changing anything. */
void sim_unit_catch_up(SimKernel *sim, SimUnit *unit);
void sim_unit_schedule(SimKernel *sim, SimUnit *unit, uint64_t time_ns);
/* Brings a group's times and counts up to now. */
void sim_group_update(SimKernel *sim, SimFile *leader);
/* A group's members and flags may change between these two. */
void sim_group_withdraw(SimKernel *sim, SimFile *leader);
void sim_group_submit(SimKernel *sim, SimFile *leader);

/* sim_kernel_calls.c */

Kernel sim_calls(void);
/* Makes each member a group of its own. Call it between withdrawing and submitting. */
void sim_group_dissolve(SimKernel *sim, SimFile *leader, bool dies);

/* sim_kernel_open.c */

/* Checks an event by itself, and fills in *ret as a leader without its links and times. */
int sim_describe(SimState *state, const struct perf_event_attr *attr, int cpu, SimFile *ret);
/* @leader is NULL for an event that is opened alone. */
int sim_check_member(const SimFile *leader, const SimFile *added);
/* The words that a read of a group of @n_members gives. */
size_t sim_read_size(uint64_t read_format, size_t n_members);

/* NOLINTBEGIN(bugprone-macro-parentheses): @member is a name to declare */
#define SIM_FOREACH_MEMBER(Type, member, first)                                                    \
    for (Type *member = (first); member; member = member->next == (first) ? NULL : member->next)
/* NOLINTEND(bugprone-macro-parentheses) */
