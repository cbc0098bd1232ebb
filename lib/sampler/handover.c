#include "sampler/handover.h"

#include <string.h>

#include "sampler/attributes.h"
#include "sampler/sampler_state.h"

/* While the observer waits for one place, this many more are visited, so that the waits overlap. */
#define MOST_UNSETTLED 64

typedef bool IsSame(const Sweep *from, size_t old, const Sweep *to, size_t new);

static bool is_same_place(const Sweep *from, size_t old, const Sweep *to, size_t new) {
    const Place *a = &from->planned->places.items[old], *b = &to->planned->places.items[new];
    return a->labels.cpu == b->labels.cpu && !b->is_vacant &&
           (a->instance && b->instance ? a->instance->type == b->instance->type
                                       : a->instance == b->instance);
}

static bool is_same_group(const Sweep *from, size_t old, const Sweep *to, size_t new) {
    const Group *a = &from->plan->groups[old], *b = &to->plan->groups[new];
    bool is_same = a->n_members == b->n_members;
    for (size_t i = 0; is_same && i < a->n_members; i++) {
        const Member *member = &from->plan->members[a->first_member + i];
        struct perf_event_attr before = attributes_for(from->planned, member, &(Place){0}, i == 0);
        member = &to->plan->members[b->first_member + i];
        struct perf_event_attr after = attributes_for(to->planned, member, &(Place){0}, i == 0);
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the kernel's ABI has no padding */
        is_same = memcmp(&before, &after, sizeof(before)) == 0;
    }
    return is_same;
}

/* Most keep their order, so each search starts after the last find. */
static size_t *pair_up(const Handover *handover, size_t n_old, size_t n_new, IsSame *is_same,
                       Arena *arena) {
    size_t *pairs = ARENA_NEW(arena, size_t, n_old);
    bool *is_taken = ARENA_NEW(arena, bool, n_new);
    for (size_t old = 0, start = 0; pairs && is_taken && old < n_old; old++) {
        pairs[old] = PLAN_NONE;
        for (size_t i = 0; i < n_new && pairs[old] == PLAN_NONE; i++) {
            size_t new = (start + i) % n_new;
            if (is_taken[new] || !is_same(&handover->from->sweep, old, &handover->to->sweep, new))
                continue;
            is_taken[new] = true;
            pairs[old] = new;
            start = new + 1;
        }
    }
    return is_taken ? pairs : NULL;
}

int handover_init(Handover *handover, Sampler *from, Sampler *to, Arena *arena) {
    *handover = (Handover){.from = from, .to = to};
    handover->groups = pair_up(handover, from->sweep.plan->n_groups,
                               to ? to->sweep.plan->n_groups : 0, is_same_group, arena);
    handover->places =
        pair_up(handover, from->n_places, to ? to->n_places : 0, is_same_place, arena);
    return handover->groups && handover->places ? 0 : -ENOMEM;
}

static void begin(Handover *handover, uint64_t now_ns) {
    Sampler *from = handover->from, *to = handover->to;
    handover->has_begun = true;
    handover->was_paused = from->round_is_paused;
    sampler_start_sweep(from, now_ns, true);
    if (!to)
        return;
    budget_take_over(&to->budget, &from->budget);
    to->phase = PHASE_OPENED;
    sampler_start_sweep(to, now_ns, false);
    to->reopens_all = true;

    /* What is on, and would be switched on again at once, stays on. */
    Sweep *last = &from->sweep;
    for (size_t i = 0; i < last->before.n_groups; i++) {
        size_t group = last->before.groups[i];
        if (handover->groups[group] != PLAN_NONE && to->sweep.is_after[handover->groups[group]]) {
            last->after.groups[last->after.n_groups++] = group;
            last->is_after[group] = true;
        }
    }
}

static bool has_been_visited(const Sampler *sampler, size_t place) {
    return sampler->cpu_events[place].left_ns > 0;
}

static size_t start_of_core(const Sampler *sampler, size_t place) {
    const CpuEvents *cpu_events = sampler->cpu_events;
    while (place > 0 &&
           cpu_events[place - 1].place->labels.core == cpu_events[place].place->labels.core)
        place--;
    return place;
}

/* The new round of a core starts at the very time at which its old one ended. */
static void pass_core(const Handover *handover, size_t first, size_t end, uint64_t now_ns) {
    Sampler *from = handover->from, *to = handover->to;
    for (size_t i = first; i < end; i++) {
        size_t place = handover->places[i];
        if (place != PLAN_NONE && !has_been_visited(to, place))
            cpu_events_take_over(&to->cpu_events[place], &to->sweep, &from->cpu_events[i],
                                 from->sweep.plan, handover->groups);
        else
            cpu_events_close(&from->cpu_events[i], from->sweep.plan, from->context);
    }
    for (size_t i = first; i < end; i++) {
        size_t place = handover->places[i];
        if (place != PLAN_NONE && !has_been_visited(to, place))
            sampler_visit_core(to, start_of_core(to, place),
                               from->sweep.ends_round ? from->cpu_events[i].round_start_ns
                                                      : now_ns);
    }
}

/* Does one piece of the old sampler's last sweep. Returns false if it must wait. */
static bool advance_last_sweep(const Handover *handover, uint64_t now_ns) {
    Sampler *from = handover->from;
    size_t place = from->next_unsettled_place;
    if (place < from->next_place && sampler_settle_place(from, place, now_ns)) {
        size_t end = ++from->next_unsettled_place;
        if (end == sampler_end_of_core(from, place))
            pass_core(handover, start_of_core(from, place), end, now_ns);
    } else if (place == from->n_places) {
        sampler_end_sweep(from);
        if (handover->to)
            handover->to->next_place = 0;
    } else if (from->next_place < from->n_places && from->next_place < place + MOST_UNSETTLED) {
        sampler_visit_core(from, from->next_place, now_ns);
    } else {
        return false;
    }
    return true;
}

/* Returns as handover_step() does. */
static uint64_t advance(Handover *handover, uint64_t now_ns, uint64_t yield_ns) {
    Sampler *from = handover->from, *to = handover->to;
    if (!handover->has_begun)
        begin(handover, now_ns);
    while (from->is_sweeping || (to && to->next_place < to->n_places)) {
        if (from->is_sweeping) {
            if (!advance_last_sweep(handover, now_ns))
                return now_ns + from->observer->settle_wait_ns;
        } else if (has_been_visited(to, to->next_place)) {
            to->next_place++;
        } else {
            sampler_visit_core(to, to->next_place, now_ns); /* The old one had no such core. */
        }
        now_ns = context_now_ns(from->context);
        if (now_ns >= yield_ns)
            return now_ns;
    }
    /* It ends its first sweep by itself, and must not take a slow one for a stop. */
    if (to) {
        to->due_ns = now_ns;
        to->handed_over_ns = handover->was_stopped ? 0 : now_ns;
    }
    return SAMPLER_FINISHED;
}

/* After a pause the old groups may no longer suit the host, so they are not opened again. */
static bool is_still_closed(const Sampler *from) {
    return from->round_is_paused && !from->is_sweeping;
}

/* When the present turn has run long enough on every place. If only some could use it, the time
 * that the others miss would not be made up for. */
static uint64_t turn_usable_ns(const Sampler *from) {
    if (from->n_places == 0 || is_still_closed(from) ||
        !rotation_has_turns(from->totals->totals.planned->rotation))
        return 0;
    return from->cpu_events[from->n_places - 1].left_ns + MIN_RUNNING_NS;
}

uint64_t handover_step(Handover *handover, uint64_t yield_ns) {
    Sampler *from = handover->from;
    Context *context = from->context;
    uint64_t now_ns = context_now_ns(context);
    /* A pause or a stop must end a round of its own, since no slot makes up for that time. */
    if (!handover->has_begun && !is_still_closed(from) &&
        (from->is_sweeping || sampler_has_stalled(from, now_ns) ||
         (from->phase == PHASE_COUNTING && from->round_is_paused != context->paused))) {
        sampler_step(from, now_ns, yield_ns);
        return from->is_sweeping ? from->due_ns : now_ns;
    }
    if (!handover->has_begun && now_ns < turn_usable_ns(from))
        return turn_usable_ns(from);
    handover->was_stopped |= handover->has_begun && now_ns > handover->stepped_ns + STALL_NS;
    uint64_t cpu_time_ns = context->kernel->cpu_time_ns(context->kernel);
    uint64_t due_ns = advance(handover, now_ns, yield_ns);
    context->stats.cpu_time_ns += context->kernel->cpu_time_ns(context->kernel) - cpu_time_ns;
    handover->stepped_ns = context_now_ns(context);
    return due_ns;
}

void handover_wait(const Handover *handover, uint64_t yield_ns) {
    if (!is_still_closed(handover->from))
        sampler_step(handover->from, context_now_ns(handover->from->context), yield_ns);
}
