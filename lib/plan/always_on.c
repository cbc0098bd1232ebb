#include "plan/always_on.h"

#include <string.h>

typedef struct Chooser {
    Plan *plan;
    const Domain *domain;
    OfferedEventTest *test;
    void *userdata;
} Chooser;

/* Returns a copy of @items with room for one more. */
static void *grow(Plan *plan, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(&plan->arena, count + 1, size);
    return copy && count > 0 ? memcpy(copy, items, count * size) : copy;
}

static bool is_counted_in(const EventPlan *event, const Slot *slot) {
    for (size_t i = 0; i < event->n_sources; i++)
        if (slot_holds(slot, event->sources[i].group))
            return true;
    return false;
}

static size_t count_slots(const Plan *plan, const EventPlan *event) {
    size_t n_slots = 0;
    for (size_t i = 0; i < event->n_sources; i++)
        n_slots += plan->groups[event->sources[i].group].n_slots;
    return n_slots;
}

static void choose(Plan *plan, size_t event, EventPlan planned) {
    plan->always_on[plan->n_always_on++] = (AlwaysOn){event, planned.n_sources, planned.sources};
    for (size_t i = 0; i < planned.n_sources; i++)
        ((Group *)plan->groups)[planned.sources[i].group].is_read_each_turn = true;
}

/* Adds the offered @event to the plan's last group if @joins, else in a new one, and gives it to
 * @planned as one more source. */
static int add_member(const Chooser *chooser, size_t event, bool joins, EventPlan *planned) {
    Plan *plan = chooser->plan;
    const Event *offered = &chooser->domain->events[event];
    Member *members = grow(plan, plan->members, plan->n_members, sizeof(*members));
    Group *groups = grow(plan, plan->groups, plan->n_groups, sizeof(*groups));
    Source *sources = grow(plan, planned->sources, planned->n_sources, sizeof(*sources));
    if (!members || !groups || !sources)
        return -ENOMEM;
    if (!joins)
        groups[plan->n_groups++] = (Group){.first_member = plan->n_members,
                                           .needs_counters = offered->needs_counter,
                                           .is_unasked = true};
    groups[plan->n_groups - 1].n_members++;
    sources[planned->n_sources++] = (Source){plan->n_groups - 1, plan->n_members};
    members[plan->n_members++] = (Member){.event = event, .encoding = offered->encoding};
    plan->members = members;
    plan->groups = groups;
    planned->sources = sources;
    return 0;
}

static int add_last_group_to(Plan *plan, Slot *slot, unsigned fixed_counter) {
    size_t *groups = grow(plan, slot->groups, slot->n_groups, sizeof(*groups));
    CounterAssignment *assignments =
        grow(plan, slot->assignments, slot->n_assignments, sizeof(*assignments));
    if (!groups || !assignments)
        return -ENOMEM;
    groups[slot->n_groups++] = plan->n_groups - 1;
    assignments[slot->n_assignments++] =
        (CounterAssignment){plan->n_members - 1, true, fixed_counter, .offcore_msr = -1};
    slot->groups = groups;
    slot->assignments = assignments;
    ((Group *)plan->groups)[plan->n_groups - 1].n_slots++;
    return 0;
}

static bool uses_fixed(const Slot *slot, unsigned counter) {
    for (size_t i = 0; i < slot->n_assignments; i++)
        if (slot->assignments[i].fixed && slot->assignments[i].counter == counter)
            return true;
    return false;
}

/* Counts the offered @event on its fixed counter, in the slots that do not count it anyway. */
static int complete_on_fixed_counter(const Chooser *chooser, size_t event) {
    Plan *plan = chooser->plan;
    const Event *events = chooser->domain->events;
    uint32_t fixed_mask = events[event].constraint.fixed_mask & plan->limits.fixed_mask;
    EventPlan planned = {0};
    for (size_t i = 0; i < chooser->domain->n_events && planned.n_sources == 0; i++)
        if (encoding_equal(&events[i].encoding, &events[event].encoding))
            planned = plan->events[i];
    if (!fixed_mask || count_slots(plan, &planned) == plan->n_slots)
        return 0;

    unsigned counter = (unsigned)__builtin_ctz(fixed_mask);
    for (const Slot *slot = plan->slots; slot < plan->slots + plan->n_slots; slot++)
        if (!is_counted_in(&planned, slot) && uses_fixed(slot, counter))
            return 0;
    if (!chooser->test(chooser->userdata, event))
        return 0;
    int r = add_member(chooser, event, false, &planned);
    for (Slot *slot = (Slot *)plan->slots; r >= 0 && slot < plan->slots + plan->n_slots; slot++)
        if (!is_counted_in(&planned, slot))
            r = add_last_group_to(plan, slot, counter);
    if (r >= 0)
        choose(plan, event, planned);
    return r;
}

/* Reading a group that stays on interrupts its CPU, so only the first event may ask for that. */
static bool costs_no_read(const Plan *plan, const EventPlan *event) {
    for (size_t i = 0; i < event->n_sources; i++) {
        const Group *group = &plan->groups[event->sources[i].group];
        if (group->n_slots > 1 && !group->is_read_each_turn)
            return false;
    }
    return true;
}

static void choose_requested(const Chooser *chooser, EventRole role) {
    Plan *plan = chooser->plan;
    const Event *events = chooser->domain->events;
    for (size_t i = 0; i < chooser->domain->n_events && plan->n_always_on < MAX_ALWAYS_ON; i++) {
        const EventPlan *planned = &plan->events[i];
        bool is_new = true;
        for (size_t k = 0; k < plan->n_always_on; k++)
            is_new &=
                !encoding_equal(&events[plan->always_on[k].event].encoding, &events[i].encoding);
        if (is_new && events[i].role == role && events[i].needs_counter &&
            !(events[i].constraint.fixed_mask & FIXED_SLOTS) &&
            count_slots(plan, planned) == plan->n_slots &&
            (plan->n_always_on == 0 || costs_no_read(plan, planned)))
            choose(plan, i, *planned);
    }
}

/* They are all of the msr PMU, so one group holds them. */
static int add_without_counters(const Chooser *chooser, size_t first, size_t end) {
    Plan *plan = chooser->plan;
    for (size_t i = first; i < end && plan->n_always_on < MAX_ALWAYS_ON; i++) {
        EventPlan planned = {0};
        if (chooser->domain->events[i].needs_counter || !chooser->test(chooser->userdata, i))
            continue;
        if (add_member(chooser, i, plan->n_always_on > 0, &planned) < 0)
            return -ENOMEM;
        choose(plan, i, planned);
    }
    return 0;
}

int plan_choose_always_on(Plan *plan, const Domain *domain, double duty, OfferedEventTest *test,
                          void *userdata) {
    Chooser chooser = {plan, domain, test, userdata};
    size_t first_offered = domain->n_events, end = first_offered + domain->n_offered;
    if (duty == 1) {
        /* Another tool's event would have to move from that counter to a reserved one. */
        for (size_t i = first_offered; plan->limits.n_reserved == 0 && i < end; i++)
            if (domain->events[i].needs_counter && complete_on_fixed_counter(&chooser, i) < 0)
                return -ENOMEM;
        choose_requested(&chooser, ROLE_INSTRUCTIONS);
        choose_requested(&chooser, ROLE_CYCLES);
        choose_requested(&chooser, ROLE_NONE);
    }
    return plan->n_always_on > 0 ? 0 : add_without_counters(&chooser, first_offered, end);
}
