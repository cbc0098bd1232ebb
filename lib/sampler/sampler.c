#include "sampler/sampler.h"

#include "sampler/sampler_state.h"

#define NEVER UINT64_MAX

int sampler_new(Context *context, HostTotals *totals, const SamplerOptions *options,
                Sampler **ret) {
    CLEANUP(sampler_free) Sampler *sampler = calloc(1, sizeof(*sampler));
    if (!sampler)
        return -ENOMEM;
    const DomainPlan *planned = totals->totals.planned;
    const Plan *plan = planned->plan;
    Arena *arena = &sampler->arena;
    sampler->context = context;
    sampler->totals = totals;
    sampler->observer = options->observer;
    sampler->budget = options->budget;
    sampler->cpu_events = ARENA_NEW(arena, CpuEvents, planned->places.n_places);
    Sweep *sweep = &sampler->sweep;
    *sweep = (Sweep){
        .context = context,
        .planned = planned,
        .plan = plan,
        .before.groups = ARENA_NEW(arena, size_t, plan->n_groups),
        .after.groups = ARENA_NEW(arena, size_t, plan->n_groups),
        .is_after = ARENA_NEW(arena, bool, plan->n_groups),
        .words = ARENA_NEW(arena, uint64_t, READ_FIRST_COUNT + plan->n_members + 1),
        .longest_backoff_ns = options->retry_ns,
    };
    if (!sampler->cpu_events || !sweep->before.groups || !sweep->after.groups || !sweep->is_after ||
        !sweep->words || schedule_init(&sampler->schedule, options->rotation, arena) < 0)
        return -ENOMEM;

    for (size_t i = 0; i < planned->places.n_places; i++, sampler->n_places++) {
        CpuEvents *cpu_events = &sampler->cpu_events[i];
        if (cpu_events_init(cpu_events, &planned->places.items[i], plan, arena) < 0)
            return -ENOMEM;
        cpu_events->hooks = options->observer ? options->observer->hooks : NULL;
        cpu_events->observed = options->observer ? options->observer->cpus[i] : NULL;
    }
    *ret = TAKE(sampler);
    return 0;
}

Sampler *sampler_free(Sampler *sampler) {
    if (!sampler)
        return NULL;
    for (size_t i = 0; i < sampler->n_places; i++)
        cpu_events_close(&sampler->cpu_events[i], sampler->sweep.plan, sampler->context);
    arena_done(&sampler->arena);
    free(sampler);
    return NULL;
}

static uint64_t steady_round_ns(const Sampler *sampler) {
    return MAX(STEADY_ROUND_NS, budget_gap_ns(&sampler->budget));
}

/* Makes the groups of @slot, and with @counts those without counters, the ones to switch to. */
static void aim_sweep(Sweep *sweep, size_t slot, bool counts) {
    GroupList before = sweep->after, after = {.groups = sweep->before.groups};
    for (size_t i = 0; i < before.n_groups; i++)
        sweep->is_after[before.groups[i]] = false;

    const Plan *plan = sweep->plan;
    for (size_t i = 0; counts && i < plan->n_groups; i++)
        if (!plan->groups[i].needs_counters)
            after.groups[after.n_groups++] = i;
    for (size_t i = 0; counts && slot != PLAN_NONE && i < plan->slots[slot].n_groups; i++)
        after.groups[after.n_groups++] = plan->slots[slot].groups[i];
    for (size_t i = 0; i < after.n_groups; i++)
        sweep->is_after[after.groups[i]] = true;
    sweep->before = before;
    sweep->after = after;
}

static void draw_round(Sampler *sampler, uint64_t now_ns) {
    Context *context = sampler->context;
    if (rotation_has_turns(sampler->schedule.rotation) && !context->paused) {
        schedule_draw(&sampler->schedule, sampler->budget.slice_ns, &context->random);
    } else {
        Turn turn = {sampler->sweep.plan->n_slots > 0 ? 0 : PLAN_NONE, steady_round_ns(sampler)};
        if (context->end_ns > now_ns)
            turn.length_ns = MIN(turn.length_ns, context->end_ns - now_ns);
        schedule_hold(&sampler->schedule, turn);
    }
    sampler->turn = 0;
    sampler->round_is_paused = context->paused;

    /* All CPUs try at once, since siblings may need the same values in their MSRs. */
    sampler->sweep.retries_starved = now_ns >= sampler->starved_retry_ns;
    if (sampler->sweep.retries_starved)
        sampler->starved_retry_ns = now_ns + sampler->sweep.longest_backoff_ns;
}

bool sampler_has_stalled(const Sampler *sampler, uint64_t now_ns) {
    return sampler->phase == PHASE_COUNTING && now_ns > sampler->due_ns + STALL_NS;
}

void sampler_start_sweep(Sampler *sampler, uint64_t now_ns, bool finishes) {
    Context *context = sampler->context;
    Sweep *sweep = &sampler->sweep;
    bool ends_turn = now_ns >= sampler->turn_end_ns;
    sampler->reopens_all = context->paused != sampler->round_is_paused;
    bool is_cut = finishes || sampler->reopens_all || sampler_has_stalled(sampler, now_ns);
    sweep->ends_round = sampler->phase == PHASE_COUNTING &&
                        (is_cut || (ends_turn && sampler->turn + 1 == sampler->schedule.n_turns));
    sweep->reads_all = sweep->ends_round || !ends_turn;
    sweep->online_is_fresh = false;
    /* Sweeps that cost more than a slice follow each other at once. */
    sweep->planned_gap_ns = MAX(sampler->due_ns - MIN(sampler->sweep_start_ns, sampler->due_ns),
                                sampler->budget.sweep_cost_ns);
    sampler->is_sweeping = true;
    sampler->next_place = sampler->next_unsettled_place = 0;
    sampler->sweep_start_ns = now_ns;

    finishes |= sweep->ends_round && context->end_ns > 0 && now_ns >= context->end_ns;
    sweep->is_last = finishes;
    sweep->opens = !finishes && !context->paused;
    sampler->starts_round = !finishes && (sweep->ends_round || sampler->phase == PHASE_OPENED);
    if (finishes || sampler->phase == PHASE_NEW) {
        sampler->phase = finishes ? PHASE_FINISHED : PHASE_OPENED;
        aim_sweep(sweep, PLAN_NONE, false);
        return;
    }

    if (sampler->phase == PHASE_OPENED && context->run_ns > 0 && context->end_ns == 0)
        context->end_ns = now_ns + context->run_ns;
    sampler->phase = PHASE_COUNTING;
    if (sampler->starts_round)
        draw_round(sampler, now_ns);
    else if (ends_turn)
        sampler->turn++;
    const Turn *turn = &sampler->schedule.turns[sampler->turn];
    if (sampler->starts_round || ends_turn)
        sampler->turn_end_ns = now_ns + turn->length_ns;
    aim_sweep(sweep, turn->slot, !sampler->round_is_paused);
}

size_t sampler_end_of_core(const Sampler *sampler, size_t first) {
    const CpuEvents *cpu_events = sampler->cpu_events;
    size_t end = first + 1;
    while (end < sampler->n_places &&
           cpu_events[end].place->labels.core == cpu_events[first].place->labels.core)
        end++;
    return end;
}

uint64_t sampler_visit_core(Sampler *sampler, size_t first, uint64_t now_ns) {
    Sweep *sweep = &sampler->sweep;
    CpuEvents *cpu_events = sampler->cpu_events;
    size_t end = sampler_end_of_core(sampler, first);
    for (size_t i = first; i < end; i++) {
        cpu_events_disable_and_read(&cpu_events[i], sweep, now_ns);
        if (sweep->ends_round) {
            cpu_events_end_round(&cpu_events[i], sweep->planned, now_ns);
            sampler->context->problems_changed |=
                host_totals_add_place(sampler->totals, i, cpu_events_round(&cpu_events[i]));
        }
        if (sampler->starts_round || sweep->ends_round)
            cpu_events_start_round(&cpu_events[i], sweep, now_ns);
    }
    for (size_t i = first; i < end; i++)
        cpu_events_enable(&cpu_events[i], sweep, now_ns);

    uint64_t after_ns = context_now_ns(sampler->context);
    for (size_t i = first; i < end; i++)
        cpu_events_end_visit(&cpu_events[i], now_ns, after_ns);
    sampler->next_place = end;
    return after_ns;
}

static void end_round(Sampler *sampler) {
    uint64_t start_ns = sampler->round_start_ns, end_ns = sampler->sweep_start_ns;
    if (sampler->observer)
        sampler->observer->end_round(sampler->observer, &sampler->totals->totals, start_ns, end_ns);
    host_totals_end_round(sampler->totals, start_ns, end_ns, sampler->phase == PHASE_FINISHED);
    sampler->context->stats.n_rounds++;
    sampler->context->generation++;
}

void sampler_end_sweep(Sampler *sampler) {
    uint64_t start_ns = sampler->sweep_start_ns;
    sampler->is_sweeping = false;
    sampler->settled_ns = start_ns;
    if (sampler->sweep.ends_round)
        end_round(sampler);
    if (sampler->starts_round)
        sampler->round_start_ns = start_ns;

    if (sampler->phase == PHASE_COUNTING) {
        /* These sweeps look for dead and returning CPUs, and keep the observer up to date. */
        uint64_t gap_ns = sampler->observer && sampler->observer->needs_sweeps
                              ? MAX(CGROUP_SWEEP_PERIOD_NS, budget_gap_ns(&sampler->budget))
                              : steady_round_ns(sampler);
        bool is_long = sampler->turn_end_ns - start_ns > 3 * gap_ns / 2;
        sampler->due_ns = is_long ? start_ns + gap_ns : sampler->turn_end_ns;
        sampler->due_ns = MAX(sampler->due_ns, sampler->handed_over_ns);
    } else if (sampler->phase == PHASE_FINISHED) {
        sampler->due_ns = SAMPLER_FINISHED;
        sampler->context->problems_changed = true; /* No later round can clear a suspicion. */
    }
}

static void account_cost(Sampler *sampler, uint64_t cost_ns) {
    sampler->context->stats.cpu_time_ns += cost_ns;
    if (sampler->phase != PHASE_COUNTING || sampler->reopens_all)
        return;
    sampler->budget.round_cost_ns += cost_ns;
    if (!sampler->is_sweeping)
        sampler->context->problems_changed |=
            budget_end_sweep(&sampler->budget, sampler->sweep.ends_round);
}

bool sampler_settle_place(Sampler *sampler, size_t place, uint64_t now_ns) {
    CpuEvents *cpu_events = &sampler->cpu_events[place];
    RoundCounts round = cpu_events_round(cpu_events);
    round.is_dead = plausibility_dead_members(&sampler->totals->plausibility, place);
    Observer *observer = sampler->observer;
    if (observer &&
        !observer->settle(observer, place, sampler->sweep.ends_round ? &round : NULL, now_ns))
        return false;
    /* Even a disabled event keeps KVM from starting a guest with a mediated PMU. */
    if (sampler->round_is_paused)
        cpu_events_close(cpu_events, sampler->sweep.plan, sampler->context);
    return true;
}

/* The second pass of a sweep. Returns when to go on, or 0 once it is done. */
static uint64_t settle_places(Sampler *sampler, uint64_t yield_ns) {
    bool starts_pause = sampler->round_is_paused && sampler->starts_round;
    while ((sampler->observer || starts_pause) &&
           sampler->next_unsettled_place < sampler->n_places) {
        uint64_t now_ns = context_now_ns(sampler->context);
        if (sampler_settle_place(sampler, sampler->next_unsettled_place, now_ns))
            sampler->next_unsettled_place++;
        else if (yield_ns != NEVER)
            return now_ns + sampler->observer->settle_wait_ns;
        if (now_ns >= yield_ns)
            return now_ns;
    }
    return 0;
}

static void continue_sweep(Sampler *sampler, uint64_t now_ns, uint64_t yield_ns) {
    Kernel *kernel = sampler->context->kernel;
    uint64_t cpu_time_ns = kernel->cpu_time_ns(kernel);
    while (sampler->next_place < sampler->n_places) {
        now_ns = sampler_visit_core(sampler, sampler->next_place, now_ns);
        if (now_ns >= yield_ns)
            break;
    }
    uint64_t resume_ns =
        sampler->next_place < sampler->n_places ? now_ns : settle_places(sampler, yield_ns);
    if (resume_ns == 0)
        sampler_end_sweep(sampler);
    else
        sampler->due_ns = resume_ns;
    account_cost(sampler, kernel->cpu_time_ns(kernel) - cpu_time_ns);
}

/* When the observer is due for a look between two sweeps. */
static uint64_t look_due_ns(const Sampler *sampler) {
    bool looks = sampler->observer && !sampler->observer->needs_sweeps &&
                 sampler->phase == PHASE_COUNTING && !sampler->is_sweeping &&
                 sampler->settled_ns + 3 * CGROUP_SWEEP_PERIOD_NS / 2 < sampler->due_ns;
    return looks ? sampler->settled_ns + CGROUP_SWEEP_PERIOD_NS : NEVER;
}

static void look(Sampler *sampler, uint64_t now_ns) {
    Kernel *kernel = sampler->context->kernel;
    uint64_t cpu_time_ns = kernel->cpu_time_ns(kernel);
    for (size_t i = 0; i < sampler->n_places; i++)
        sampler->observer->settle(sampler->observer, i, NULL, now_ns);
    sampler->settled_ns = now_ns;
    sampler->context->stats.cpu_time_ns += kernel->cpu_time_ns(kernel) - cpu_time_ns;
}

void sampler_step(Sampler *sampler, uint64_t now_ns, uint64_t yield_ns) {
    /* A scrape between a stop and its round's end would see the stop's counts arrive at once. */
    bool catches_up = sampler_has_stalled(sampler, now_ns);
    if (sampler->is_sweeping) {
        uint64_t was_due_ns = sampler->due_ns;
        continue_sweep(sampler, now_ns, catches_up ? NEVER : yield_ns);
        if (!catches_up)
            return;
        sampler->due_ns = MIN(sampler->due_ns, was_due_ns);
        now_ns = context_now_ns(sampler->context);
    }
    if (now_ns >= look_due_ns(sampler))
        look(sampler, now_ns);
    bool pause_changed = sampler->context->paused != sampler->round_is_paused;
    if (sampler->phase == PHASE_FINISHED || (now_ns < sampler->due_ns && !pause_changed))
        return;
    sampler_start_sweep(sampler, now_ns, false);
    continue_sweep(sampler, now_ns, catches_up ? NEVER : yield_ns);
}

void sampler_finish(Sampler *sampler) {
    if (sampler->is_sweeping)
        continue_sweep(sampler, context_now_ns(sampler->context), NEVER);
    if (sampler->phase != PHASE_COUNTING)
        return;
    uint64_t now_ns = context_now_ns(sampler->context);
    sampler_start_sweep(sampler, now_ns, true);
    continue_sweep(sampler, now_ns, NEVER);
}

uint64_t sampler_due_ns(const Sampler *sampler) {
    bool must_follow_pause =
        sampler->phase == PHASE_COUNTING && sampler->round_is_paused != sampler->context->paused;
    return must_follow_pause ? 0 : MIN(sampler->due_ns, look_due_ns(sampler));
}

Budget *sampler_budget(Sampler *sampler) {
    return &sampler->budget;
}

GroupHealth sampler_group_health(const Sampler *sampler, size_t place, size_t group) {
    const OpenGroup *open = &sampler->cpu_events[place].groups[group];
    /* After the end, no later round can clear a suspicion. */
    unsigned enough = sampler->phase == PHASE_FINISHED ? 1 : STARVED_ROUNDS;
    return (GroupHealth){open->failure, open->idle_rounds > 0, open->idle_rounds >= enough};
}
