#include "plan/draft.h"

typedef struct Emitter {
    const Draft *draft;
    Plan *plan;
    Arena scratch;

    Member *members;
    Group *groups;
    SetPlan *sets;
    size_t *group_of_member, *unique_of_member;
    bool *member_is_source;

    size_t *latest_member;        /* Per unique event; PLAN_NONE before its first. */
    size_t *n_sources;            /* Per unique event. */
    size_t *first_source;         /* Per unique event: a member. */
    size_t *group_of_group_draft; /* For those that were not merged. */
    size_t *first_set;            /* Per group draft: the start of a list, */
    size_t *next_set;             /* which goes on here. */
} Emitter;

static Group *open_group(Emitter *emitter, bool needs_counters, size_t n_slots) {
    Plan *plan = emitter->plan;
    Group *group = &emitter->groups[plan->n_groups++];
    *group = (Group){
        .first_member = plan->n_members, .needs_counters = needs_counters, .n_slots = n_slots};
    return group;
}

/* For events that the planner gives no counter: software ones, and all of a PMU that does not
 * rotate. */
static Group *open_unassigned_group(Emitter *emitter) {
    bool is_hardware = !emitter->draft->domain->rotates;
    return open_group(emitter, is_hardware, is_hardware ? 1 : 0);
}

/* Finds or adds @unique in the latest group. */
static size_t add_member(Emitter *emitter, size_t unique, bool is_source) {
    Plan *plan = emitter->plan;
    Group *group = &emitter->groups[plan->n_groups - 1];
    size_t member = emitter->latest_member[unique];
    if (member != PLAN_NONE && member >= group->first_member)
        return member;

    member = emitter->latest_member[unique] = plan->n_members++;
    group->n_members++;
    const UniqueEvent *source = &emitter->draft->model.uniques[unique];
    if (source->constraint.needs_slots)
        group->has_fractions = group->is_read_each_turn = true;
    emitter->members[member] = (Member){
        .event = source->event, .encoding = source->encoding, .is_implied = source->is_implied};
    emitter->unique_of_member[member] = unique;
    emitter->group_of_member[member] = plan->n_groups - 1;
    emitter->member_is_source[member] = is_source;
    if (is_source && emitter->n_sources[unique]++ == 0)
        emitter->first_source[unique] = member;
    return member;
}

static size_t *allocate_inputs(Emitter *emitter, size_t set, size_t group) {
    size_t n_inputs = emitter->draft->domain->sets[set].n_events;
    size_t *members = ARENA_NEW(&emitter->plan->arena, size_t, n_inputs);
    emitter->sets[set] = (SetPlan){.group = group, .members = members};
    return members;
}

/* Puts the input set in the latest group. What this adds of an event that is always on is a copy.
 */
static int add_set(Emitter *emitter, size_t index) {
    const Draft *draft = emitter->draft;
    const InputSet *inputs = &draft->domain->sets[index];
    size_t *members = allocate_inputs(emitter, index, emitter->plan->n_groups - 1);
    if (!members)
        return -ENOMEM;
    for (size_t i = 0; i < inputs->n_events; i++) {
        size_t unique = draft->unique_of_event[inputs->events[i]];
        members[i] = add_member(emitter, unique, emitter->n_sources[unique] == 0);
    }
    return 0;
}

/* Uses the group that counts the input set's inputs anyway, if there is one. */
static int add_unassigned_set(Emitter *emitter, size_t index) {
    const Draft *draft = emitter->draft;
    const InputSet *inputs = &draft->domain->sets[index];
    size_t group = PLAN_NONE;
    for (size_t i = 0; i < inputs->n_events; i++) {
        size_t unique = draft->unique_of_event[inputs->events[i]];
        if (emitter->n_sources[unique] == 0 ||
            (i > 0 && emitter->group_of_member[emitter->first_source[unique]] != group)) {
            open_unassigned_group(emitter);
            return add_set(emitter, index);
        }
        group = emitter->group_of_member[emitter->first_source[unique]];
    }

    size_t *members = allocate_inputs(emitter, index, group);
    if (!members)
        return -ENOMEM;
    for (size_t i = 0; i < inputs->n_events; i++)
        members[i] = emitter->first_source[draft->unique_of_event[inputs->events[i]]];
    return 0;
}

/* One group per PMU, because not all PMUs may share a group and nothing says which do. */
static void add_software_groups(Emitter *emitter) {
    const PmuModel *model = &emitter->draft->model;
    for (size_t first = 0; first < model->n_uniques; first++) {
        if (model->uniques[first].needs_counter || emitter->n_sources[first] > 0)
            continue;
        const Group *group = open_unassigned_group(emitter);
        for (size_t i = first; i < model->n_uniques && group->n_members < GROUP_MAX_SOFTWARE; i++)
            if (!model->uniques[i].needs_counter &&
                model->uniques[i].encoding.type == model->uniques[first].encoding.type)
                add_member(emitter, i, true);
    }
}

static int add_unassigned_groups(Emitter *emitter) {
    const Draft *draft = emitter->draft;
    if (draft->domain->rotates)
        add_software_groups(emitter);

    for (size_t i = 0; i < draft->domain->n_sets; i++)
        if (draft->set_is_planned[i] && draft->group_draft_of_set[i] == PLAN_NONE &&
            add_unassigned_set(emitter, i) < 0)
            return -ENOMEM;

    for (size_t i = 0; i < draft->model.n_uniques; i++) {
        if (!draft->model.uniques[i].needs_counter && emitter->n_sources[i] == 0) {
            open_unassigned_group(emitter);
            add_member(emitter, i, true);
        }
    }
    return 0;
}

/* Values that fit only one MSR go first: should another user's event have moved a value that has
 * the choice, it must not take their MSR. */
static void add_hardware_members(Emitter *emitter, const EventSet *set, bool bound) {
    const PmuModel *model = &emitter->draft->model;
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const UniqueEvent *unique = &model->uniques[set->uniques[i]];
        if ((__builtin_popcount(unique->constraint.offcore_msrs) == 1) != bound)
            continue;
        Member *member = &emitter->members[add_member(emitter, set->uniques[i], true)];
        member->encoding =
            unique_encoding_for(unique, event_set_msr_of(set, unique), &model->limits);
    }
}

/* The kernel takes a top-down fraction only under a slots event. */
static void add_slots_leader(Emitter *emitter, const EventSet *set) {
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const UniqueEvent *unique = &emitter->draft->model.uniques[set->uniques[i]];
        if (unique->constraint.needs_slots)
            add_member(emitter, unique->slots, true);
    }
}

static int add_hardware_groups(Emitter *emitter) {
    const Draft *draft = emitter->draft;
    for (size_t i = draft->domain->n_sets; i-- > 0;) {
        if (draft->group_draft_of_set[i] == PLAN_NONE)
            continue;
        size_t group_draft = draft_find_group_draft(draft, draft->group_draft_of_set[i]);
        emitter->next_set[i] = emitter->first_set[group_draft];
        emitter->first_set[group_draft] = i;
    }

    for (size_t i = 0; i < draft->n_group_drafts; i++) {
        const GroupDraft *group_draft = &draft->group_drafts[i];
        if (group_draft->merged_into != PLAN_NONE)
            continue;
        emitter->group_of_group_draft[i] = emitter->plan->n_groups;
        open_group(emitter, true, group_draft->n_slots);
        add_slots_leader(emitter, &group_draft->set);
        add_hardware_members(emitter, &group_draft->set, true);
        add_hardware_members(emitter, &group_draft->set, false);
        for (size_t k = emitter->first_set[i]; k != PLAN_NONE; k = emitter->next_set[k])
            if (add_set(emitter, k) < 0)
                return -ENOMEM;
    }
    return 0;
}

static int compare_indices(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static int make_slot(Emitter *emitter, const DraftSlot *drafted, Slot *slot) {
    const Draft *draft = emitter->draft;
    const EventSet *set = &drafted->set;
    size_t *groups = ARENA_NEW(&emitter->plan->arena, size_t, drafted->n_group_drafts);
    CounterAssignment *assignments =
        ARENA_NEW(&emitter->plan->arena, CounterAssignment, set->n_uniques);
    if (!groups || !assignments)
        return -ENOMEM;
    *slot = (Slot){drafted->n_group_drafts, groups, set->n_uniques, assignments, {0}};

    for (size_t i = 0; i < drafted->n_group_drafts; i++) {
        groups[i] = emitter->group_of_group_draft[drafted->group_drafts[i]];
        const Group *group = &emitter->groups[groups[i]];
        for (size_t k = group->first_member; k < group->first_member + group->n_members; k++)
            emitter->latest_member[emitter->unique_of_member[k]] = k;
    }
    qsort(groups, drafted->n_group_drafts, sizeof(*groups), compare_indices);

    event_set_assign_counters(set, &draft->model, assignments);
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const UniqueEvent *unique = &draft->model.uniques[set->uniques[i]];
        assignments[i].member = emitter->latest_member[set->uniques[i]];
        assignments[i].offcore_msr = event_set_msr_of(set, unique);
        if (assignments[i].offcore_msr >= 0)
            slot->offcore_value[assignments[i].offcore_msr] = unique->encoding.config1;
    }
    return 0;
}

static int make_uncore_slot(Plan *plan, Slot *slot) {
    size_t *groups = ARENA_NEW(&plan->arena, size_t, plan->n_groups);
    if (!groups)
        return -ENOMEM;
    for (size_t i = 0; i < plan->n_groups; i++)
        groups[i] = i;
    *slot = (Slot){.n_groups = plan->n_groups, .groups = groups};
    return 0;
}

static int add_weights(const Draft *draft, Plan *plan) {
    size_t sum = 0, heaviest = 0;
    for (size_t i = 0; i < draft->n_slots; i++) {
        sum += draft->slots[i].weight;
        heaviest = MAX(heaviest, draft->slots[i].weight);
    }
    if (sum == heaviest * draft->n_slots)
        return 0;
    double *weights = ARENA_NEW(&plan->arena, double, draft->n_slots);
    for (size_t i = 0; weights && i < draft->n_slots; i++)
        weights[i] = (double)(draft->slots[i].weight * draft->n_slots) / (double)sum;
    plan->weights = weights;
    return weights ? 0 : -ENOMEM;
}

static int add_slots(Emitter *emitter) {
    const Draft *draft = emitter->draft;
    Plan *plan = emitter->plan;
    plan->n_slots = !draft->domain->rotates ? 1 : draft->n_slots;
    Slot *slots = ARENA_NEW(&plan->arena, Slot, plan->n_slots);
    plan->slots = slots;
    if (!slots)
        return -ENOMEM;
    if (!draft->domain->rotates)
        return make_uncore_slot(plan, slots);

    for (size_t i = 0; i < draft->n_slots; i++)
        if (make_slot(emitter, &draft->slots[i], &slots[i]) < 0)
            return -ENOMEM;
    return add_weights(draft, plan);
}

static bool copy_fit_error(Plan *plan, const char *fit_error, const char **ret) {
    *ret = fit_error ? arena_strdup(&plan->arena, fit_error) : NULL;
    return !fit_error || *ret;
}

static int add_events(Emitter *emitter) {
    const Draft *draft = emitter->draft;
    Plan *plan = emitter->plan;
    EventPlan *events = ARENA_NEW(&plan->arena, EventPlan, draft->domain->n_events);
    Source *sources = ARENA_NEW(&plan->arena, Source, plan->n_members);
    size_t *ends = ARENA_NEW(&emitter->scratch, size_t, draft->model.n_uniques);
    if (!events || !sources || !ends)
        return -ENOMEM;
    plan->events = events;

    /* Each unique event has a run of @sources, which its end moves through. */
    for (size_t i = 1; i < draft->model.n_uniques; i++)
        ends[i] = ends[i - 1] + emitter->n_sources[i - 1];
    for (size_t i = 0; i < plan->n_members; i++)
        if (emitter->member_is_source[i])
            sources[ends[emitter->unique_of_member[i]]++] =
                (Source){emitter->group_of_member[i], i};

    for (size_t i = 0; i < draft->domain->n_events; i++) {
        size_t unique = draft->unique_of_event[i];
        if (unique != PLAN_NONE) {
            events[i].n_sources = emitter->n_sources[unique];
            events[i].sources = sources + ends[unique] - emitter->n_sources[unique];
        }
        if (!copy_fit_error(plan, draft->event_fit_errors[i], &events[i].fit_error))
            return -ENOMEM;
    }
    return 0;
}

static size_t find_member(const Emitter *emitter, size_t group, size_t event) {
    const Group *it = &emitter->groups[group];
    for (size_t i = it->first_member; i < it->first_member + it->n_members; i++)
        if (emitter->unique_of_member[i] == emitter->draft->unique_of_event[event])
            return i;
    return PLAN_NONE;
}

/* Lists the set's own group, and then the others that take turns with it and have all its events.
 */
static size_t list_groups_of_set(const Emitter *emitter, size_t index, size_t *groups) {
    const InputSet *inputs = &emitter->draft->domain->sets[index];
    size_t n_groups = 0;
    groups[n_groups++] = emitter->sets[index].group;
    if (emitter->draft->group_draft_of_set[index] == PLAN_NONE)
        return n_groups;
    const size_t *counted = inputs->events;
    while (!emitter->draft->domain->events[*counted].needs_counter)
        counted++;
    const EventPlan *event = &emitter->plan->events[*counted];
    for (const Source *it = event->sources; it < event->sources + event->n_sources; it++) {
        bool has_all = it->group != groups[0];
        for (size_t i = 0; has_all && i < inputs->n_events; i++)
            has_all = find_member(emitter, it->group, inputs->events[i]) != PLAN_NONE;
        if (has_all)
            groups[n_groups++] = it->group;
    }
    return n_groups;
}

static int add_sources_of_sets(Emitter *emitter) {
    const Domain *domain = emitter->draft->domain;
    size_t *groups = ARENA_NEW(&emitter->scratch, size_t, emitter->plan->n_groups);
    for (size_t index = 0; groups && index < domain->n_sets; index++) {
        const InputSet *inputs = &domain->sets[index];
        SetPlan *set = &emitter->sets[index];
        if (set->group == PLAN_NONE)
            continue;
        set->n_sources = list_groups_of_set(emitter, index, groups);
        Source *next = ARENA_NEW(&emitter->plan->arena, Source, set->n_sources * inputs->n_events);
        if (!next)
            return -ENOMEM;
        set->sources = next;
        for (size_t i = 0; i < inputs->n_events; i++)
            for (size_t k = 0; k < set->n_sources; k++)
                *next++ = (Source){groups[k], find_member(emitter, groups[k], inputs->events[i])};
    }
    return groups ? 0 : -ENOMEM;
}

static size_t *new_indices(Emitter *emitter, size_t count, size_t value) {
    size_t *indices = ARENA_NEW(&emitter->scratch, size_t, count);
    for (size_t i = 0; indices && i < count; i++)
        indices[i] = value;
    return indices;
}

static int allocate(Emitter *emitter) {
    const Draft *draft = emitter->draft;
    const Domain *domain = draft->domain;
    Plan *plan = emitter->plan;
    size_t n_uniques = draft->model.n_uniques, max_members = n_uniques;
    size_t max_groups = n_uniques + domain->n_sets + draft->n_group_drafts;
    for (size_t i = 0; i < domain->n_sets; i++)
        max_members += domain->sets[i].n_events;
    for (size_t i = 0; i < draft->n_group_drafts; i++)
        if (draft->group_drafts[i].merged_into == PLAN_NONE)
            max_members += draft->group_drafts[i].set.n_uniques;

    plan->members = emitter->members = ARENA_NEW(&plan->arena, Member, max_members);
    plan->groups = emitter->groups = ARENA_NEW(&plan->arena, Group, max_groups);
    plan->sets = emitter->sets = ARENA_NEW(&plan->arena, SetPlan, domain->n_sets);
    emitter->member_is_source = ARENA_NEW(&emitter->scratch, bool, max_members);
    emitter->group_of_member = new_indices(emitter, max_members, PLAN_NONE);
    emitter->unique_of_member = new_indices(emitter, max_members, PLAN_NONE);
    emitter->latest_member = new_indices(emitter, n_uniques, PLAN_NONE);
    emitter->n_sources = new_indices(emitter, n_uniques, 0);
    emitter->first_source = new_indices(emitter, n_uniques, PLAN_NONE);
    emitter->group_of_group_draft = new_indices(emitter, draft->n_group_drafts, PLAN_NONE);
    emitter->first_set = new_indices(emitter, draft->n_group_drafts, PLAN_NONE);
    emitter->next_set = new_indices(emitter, domain->n_sets, PLAN_NONE);
    if (!emitter->members || !emitter->groups || !emitter->sets || !emitter->member_is_source ||
        !emitter->group_of_member || !emitter->unique_of_member || !emitter->latest_member ||
        !emitter->n_sources || !emitter->first_source || !emitter->group_of_group_draft ||
        !emitter->first_set || !emitter->next_set)
        return -ENOMEM;

    for (size_t i = 0; i < domain->n_sets; i++) {
        emitter->sets[i].group = PLAN_NONE;
        if (!copy_fit_error(plan, draft->set_fit_errors[i], &emitter->sets[i].fit_error))
            return -ENOMEM;
    }
    return 0;
}

int draft_emit(const Draft *draft, Plan *plan) {
    Emitter emitter = {.draft = draft, .plan = plan};
    plan->limits = draft->model.limits;
    bool failed = allocate(&emitter) < 0 || add_unassigned_groups(&emitter) < 0 ||
                  add_hardware_groups(&emitter) < 0 || add_slots(&emitter) < 0 ||
                  add_events(&emitter) < 0 || add_sources_of_sets(&emitter) < 0;
    arena_done(&emitter.scratch);
    return failed ? -ENOMEM : 0;
}
