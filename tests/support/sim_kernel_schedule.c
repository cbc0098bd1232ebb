/* After ctx_resched(), merge_sched_in() and perf_rotate_context(). */
#include "support/sim_kernel_state.h"

#define CYCLES 0x3c
#define RIVAL_EVENT 0xc4         /* Any general counter takes it, on every machine. */
#define RIVAL_OFFCORE_VALUE 0x82 /* Requests without a response: no event of ours. */

static void update_times(SimFile *leader, uint64_t time_ns) {
    uint64_t elapsed_ns = time_ns - leader->updated_ns;
    leader->enabled_ns += leader->disabled ? 0 : elapsed_ns;
    leader->running_ns += leader->running ? elapsed_ns : 0;
    leader->updated_ns = time_ns;
}

/* After icl_get_metrics_event_value(). */
static uint64_t in_255ths(uint64_t count, uint64_t n_slots) {
    return n_slots ? n_slots * MIN((count * 255 + n_slots / 2) / n_slots, 255) / 255 : 0;
}

static bool has_fractions(const SimFile *leader) {
    SIM_FOREACH_MEMBER(const SimFile, member, leader) {
        if (member->claim.is_fraction)
            return true;
    }
    return false;
}

static void update_counts(SimKernel *sim, SimFile *leader, uint64_t time_ns) {
    uint64_t n_slots = 0;
    leader->unread_ns += leader->running ? time_ns - leader->counted_ns : 0;
    SIM_FOREACH_MEMBER(SimFile, member, leader) {
        uint64_t truth = sim->traffic(sim->userdata, &member->event, time_ns);
        uint64_t added = truth - member->truth_at_start;
        n_slots = member == leader ? added : n_slots;
        if (leader->running && (member == leader || !member->disabled))
            member->count += member->claim.is_fraction ? in_255ths(added, n_slots) : added;
        if (leader->running && member->claim.is_fraction)
            sim->longest_fraction_ns = MAX(sim->longest_fraction_ns, leader->unread_ns);
        member->truth_at_start = truth;
    }
    leader->counted_ns = time_ns;
}

static void set_running(SimKernel *sim, SimFile *leader, bool running, uint64_t time_ns) {
    /* One that stays on is taken off and put back, which only the fractions notice. */
    if (leader->running == running && !(running && has_fractions(leader)))
        return;
    update_times(leader, time_ns);
    update_counts(sim, leader, time_ns);
    leader->running = running;
}

static void place_pinned(SimPlacement *placement, SimClaim *claims) {
    const SimUnit *unit = placement->unit;
    const SimPmu *pmu = unit->pmu;
    size_t n_claims = 0;
    if (unit->has_watchdog)
        claims[n_claims++] = sim_claim_for(pmu, CYCLES, 0);
    for (unsigned i = 0; i < MIN(unit->rival.n_msrs, SIM_MAX_OFFCORE) && pmu->offcore_code[i]; i++)
        claims[n_claims++] = sim_claim_for(pmu, pmu->offcore_code[i], RIVAL_OFFCORE_VALUE + i);
    for (unsigned i = 0; i < MIN(unit->rival.n_counters, pmu->n_general); i++)
        claims[n_claims++] = sim_claim_for(pmu, RIVAL_EVENT, 0);

    for (size_t i = 0; i < n_claims; i++)
        sim_place(placement, &(SimClaim *){&claims[i]}, 1);
}

void sim_unit_schedule(SimKernel *sim, SimUnit *unit, uint64_t time_ns) {
    SimClaim pinned[SIM_MAX_PLACED];
    SimPlacement placement;
    placement.unit = unit;
    placement.n_claims = 0;
    sim_unit_release(unit);
    place_pinned(&placement, pinned);

    bool all_fit = true; /* The first group that does not fit ends the pass. */
    for (SimFile *leader = unit->line; leader; leader = leader->next_in_line) {
        all_fit = all_fit && sim_place_group(&placement, leader);
        set_running(sim, leader, all_fit, time_ns);
    }
    if (!all_fit && !unit->rotates)
        unit->next_tick_ns = time_ns + SIM_TICK_NS;
    unit->rotates = !all_fit;
}

static void leave_line(SimUnit *unit, const SimFile *leader) {
    SimFile **link = &unit->line;
    while (*link != leader)
        link = &(*link)->next_in_line;
    *link = leader->next_in_line;
}

static void join_line(SimUnit *unit, SimFile *leader) {
    SimFile **link = &unit->line;
    while (*link && (*link)->turn < leader->turn)
        link = &(*link)->next_in_line;
    leader->next_in_line = *link;
    *link = leader;
}

static void tick(SimKernel *sim, SimUnit *unit, uint64_t time_ns) {
    SimFile *first = unit->line;
    for (SimFile *leader = unit->line; leader; leader = leader->next_in_line) {
        if (leader->running) {
            first = leader;
            break;
        }
    }
    if (first) {
        leave_line(unit, first);
        first->turn = sim->state->next_turn++;
        join_line(unit, first);
    }
    sim_unit_schedule(sim, unit, time_ns);
}

static SimUnit *find_due_thread(SimUnit *unit, uint64_t time_ns) {
    SimUnit *due = NULL, *thread = unit;
    do {
        if (thread->rotates && thread->next_tick_ns <= time_ns &&
            (!due || thread->next_tick_ns < due->next_tick_ns))
            due = thread;
        thread = thread->sibling;
    } while (thread != unit);
    return due;
}

void sim_unit_catch_up(SimKernel *sim, SimUnit *unit) {
    SimUnit *due = find_due_thread(unit, sim->now_ns);
    if (!due)
        return;
    uint64_t tick_ns = MAX(SIM_TICK_NS, (sim->now_ns - due->next_tick_ns) / SIM_MAX_TICKS + 1);
    for (; due; due = find_due_thread(unit, sim->now_ns)) {
        uint64_t time_ns = due->next_tick_ns;
        tick(sim, due, time_ns);
        due->next_tick_ns = MIN(time_ns + tick_ns, sim->now_ns + SIM_TICK_NS);
    }
}

void sim_group_update(SimKernel *sim, SimFile *leader) {
    if (leader->unit)
        sim_unit_catch_up(sim, leader->unit);
    update_times(leader, sim->now_ns);
    if (leader->running)
        update_counts(sim, leader, sim->now_ns);
}

/* Groups that wait for its counters get no chance before the next tick. */
void sim_group_withdraw(SimKernel *sim, SimFile *leader) {
    if (leader->unit)
        sim_unit_catch_up(sim, leader->unit);
    update_times(leader, sim->now_ns);
    if (leader->disabled || leader->dead)
        return;

    if (leader->unit && leader->running)
        sim_unit_release_group(leader->unit, leader);
    if (leader->unit)
        leave_line(leader->unit, leader);
    set_running(sim, leader, false, sim->now_ns);
}

void sim_group_submit(SimKernel *sim, SimFile *leader) {
    if (leader->disabled || leader->dead)
        return;
    if (!leader->unit) {
        set_running(sim, leader, true, sim->now_ns);
        return;
    }
    sim_unit_catch_up(sim, leader->unit);
    join_line(leader->unit, leader);
    sim_unit_schedule(sim, leader->unit, sim->now_ns);
}
