/* The inside of a sampler, for sampler.c and handover.c alone. */
#pragma once

#include "estimate/host_totals.h"
#include "sampler/budget.h"
#include "sampler/cpu_events.h"
#include "sampler/schedule.h"

typedef enum Phase {
    PHASE_NEW,
    PHASE_OPENED, /* Opening takes long, so it has a sweep of its own before the first round. */
    PHASE_COUNTING,
    PHASE_FINISHED,
} Phase;

typedef struct Sampler {
    Context *context;
    HostTotals *totals;
    Observer *observer;
    size_t n_places;
    CpuEvents *cpu_events;
    Budget budget;

    Phase phase;
    Schedule schedule;
    size_t turn;
    bool round_is_paused;
    uint64_t handed_over_ns; /* Its first turn lasts at least until then. */
    uint64_t round_start_ns, turn_end_ns, due_ns, starved_retry_ns;

    Sweep sweep;
    bool is_sweeping, starts_round;
    bool reopens_all; /* It closes or opens all groups, so its cost says nothing of the others. */
    size_t next_place, next_unsettled_place;
    uint64_t sweep_start_ns, settled_ns;

    Arena arena;
} Sampler;

/* Whether the process was stopped since the sampler was due. */
bool sampler_has_stalled(const Sampler *sampler, uint64_t now_ns);
/* Returns the place after the core whose first place is @first. */
size_t sampler_end_of_core(const Sampler *sampler, size_t first);

/* A sweep is these steps: its start, a visit to each core, settling each place, and its end. */
void sampler_start_sweep(Sampler *sampler, uint64_t now_ns, bool finishes);
/* Switches the core whose first place is @first. @now_ns is from before; returns the time after. */
uint64_t sampler_visit_core(Sampler *sampler, size_t first, uint64_t now_ns);
/* Returns false while the observer waits. */
bool sampler_settle_place(Sampler *sampler, size_t place, uint64_t now_ns);
void sampler_end_sweep(Sampler *sampler);
