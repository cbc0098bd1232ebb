#include "plan/draft.h"

#include <linux/perf_event.h>

#include "base/name_map.h"
#include "host/x86.h"

static const char *describe_shortage(Draft *draft, const char *start) {
    const PmuLimits *limits = &draft->model.limits;
    if (limits->is_uncore)
        return arena_printf(&draft->arena, "%s: each unit of the PMU has %u for it", start,
                            limits_usable_counters(limits));
    const char *reserved = "";
    if (limits->n_reserved)
        reserved =
            arena_printf(&draft->arena, ", less %u for reserve_counters", limits->n_reserved);
    if (!reserved)
        return NULL;
    return arena_printf(&draft->arena, "%s: the PMU has %u general counters%s, and %s", start,
                        limits->n_general, reserved,
                        limits->fixed_mask & FIXED_CYCLES
                            ? "the NMI watchdog holds the fixed one for cycles"
                            : "the NMI watchdog holds one");
}

static const char *describe_offcore_limit(Draft *draft) {
    static const char *const words[MAX_OFFCORE_MSRS + 1] = {[2] = "two", "three", "four"};
    const char *limit = words[offcore_count_msrs(draft->model.limits.offcore_code)];
    return arena_printf(
        &draft->arena,
        "it needs more than %s offcore values at once, and the CPU has %s MSRs for them", limit,
        limit);
}

/* The texts name no event, so that equal causes are reported once. NULL when out of memory. */
static const char *describe(Draft *draft, FitError fit_error) {
    switch (fit_error) {
    case FIT_ERROR_NO_COUNTER:
        return "it needs a counter that this PMU lacks";
    case FIT_ERROR_OFFCORE_VALUES:
        return describe_offcore_limit(draft);
    case FIT_ERROR_OFFCORE_MSR:
        return "it needs two offcore values that both fit only the same MSR";
    case FIT_ERROR_EXTRA_MSR:
        return "it needs two values at once in the one MSR for load latency or front-end events";
    case FIT_ERROR_FILTER:
        return "it needs two values at once in the filter that a unit's counters share";
    case FIT_ERROR_SIBLING:
        return describe_shortage(draft, "it needs too many counters, since with SMT on the kernel "
                                        "allows only half of them beside events 0xd0 to 0xd3");
    case FIT_ERROR_MASKS:
        return "its events are tied to the same few counters";
    case FIT_ERROR_SOFTWARE:
        return "it has more software events than one group can hold";
    default:
        return describe_shortage(draft, "it needs too many counters");
    }
}

static UniqueEvent make_unique(const Draft *draft, size_t index) {
    const Event *event = &draft->domain->events[index];
    const PmuLimits *limits = &draft->model.limits;
    UniqueEvent unique = {.event = index, .encoding = event->encoding};
    if (!draft->domain->rotates || !event->needs_counter)
        return unique;

    unique.needs_counter = true;
    unique.constraint = constraint_within(event->constraint, limits);
    if (unique.constraint.offcore_msrs) {
        unique.keeps_code = event_keeps_code(event, limits);
        unique.encoding = unique_encoding_for(&unique, 0, limits);
    }
    return unique;
}

/* The leader of @fraction. Its filters are the ones that the hardware obeys. */
static UniqueEvent make_slots(UniqueEvent fraction) {
    fraction.encoding.config = INTEL_SLOTS;
    fraction.constraint.needs_slots = false;
    fraction.is_implied = true;
    return fraction;
}

static FitError check_alone(const PmuLimits *limits, UniqueEvent unique) {
    PmuModel model = {.limits = *limits, .n_uniques = 1, .uniques = &unique};
    EventSet set = {0};
    FitError fit_error = event_set_add(&set, &model, 0);
    return fit_error == FIT_OK ? event_set_check(&set, &model) : fit_error;
}

/* Adds @unique to the model, unless one has its encoding already. @keys has one for each. */
static int intern_unique(PmuModel *model, NameMap *known, EncodingKey *keys, UniqueEvent unique,
                         size_t *ret) {
    if (unique.constraint.needs_slots &&
        intern_unique(model, known, keys, make_slots(unique), &unique.slots) < 0)
        return -ENOMEM;
    EncodingKey *key = &keys[model->n_uniques];
    *key = encoding_key(&unique.encoding);
    if (!name_map_get(known, key, ret)) {
        *ret = model->n_uniques++;
        model->uniques[*ret] = unique;
        return name_map_put(known, key, *ret);
    }
    if (model->uniques[*ret].is_implied && !unique.is_implied)
        model->uniques[*ret] = unique;
    return 0;
}

static size_t most_uniques(const Domain *domain) {
    size_t n_uniques = domain->n_events;
    for (size_t i = 0; i < domain->n_events; i++)
        n_uniques += domain->events[i].constraint.needs_slots;
    return n_uniques;
}

static int gather_uniques(Draft *draft, const bool *refused) {
    const Domain *domain = draft->domain;
    PmuModel *model = &draft->model;
    CLEANUP(name_map_done) NameMap known = {.name_size = sizeof(EncodingKey)};
    EncodingKey *keys = ARENA_NEW(&draft->arena, EncodingKey, most_uniques(domain));
    if (!keys)
        return -ENOMEM;

    for (size_t i = 0; i < domain->n_events; i++) {
        draft->unique_of_event[i] = PLAN_NONE;
        if (domain->events[i].unavailable.status != STATUS_OK || (refused && refused[i]))
            continue;

        UniqueEvent unique = make_unique(draft, i);
        UniqueEvent holder = unique.constraint.needs_slots ? make_slots(unique) : unique;
        FitError fit_error = unique.needs_counter ? check_alone(&model->limits, holder) : FIT_OK;
        if (fit_error == FIT_OK) {
            if (intern_unique(model, &known, keys, unique, &draft->unique_of_event[i]) < 0)
                return -ENOMEM;
            continue;
        }
        draft->event_fit_errors[i] = describe(draft, fit_error);
        if (!draft->event_fit_errors[i])
            return -ENOMEM;
    }
    return 0;
}

static void find_contested_counters(PmuModel *model) {
    uint32_t wanted = 0;
    for (const UniqueEvent *unique = model->uniques; unique < model->uniques + model->n_uniques;
         unique++) {
        model->contested_fixed |= wanted & unique->constraint.fixed_mask;
        wanted |= unique->constraint.fixed_mask;
    }
}

static size_t add_group_draft(Draft *draft, const EventSet *set) {
    draft->group_drafts[draft->n_group_drafts] =
        (GroupDraft){.set = *set, .merged_into = PLAN_NONE};
    return draft->n_group_drafts++;
}

/* False if an input is left out. The set then shares that input's fit error, if it has one. */
static bool has_all_inputs(Draft *draft, size_t index) {
    const InputSet *inputs = &draft->domain->sets[index];
    for (size_t i = 0; i < inputs->n_events; i++) {
        if (draft->unique_of_event[inputs->events[i]] == PLAN_NONE) {
            draft->set_fit_errors[index] = draft->event_fit_errors[inputs->events[i]];
            return false;
        }
    }
    return true;
}

static FitError gather_inputs(const Draft *draft, const InputSet *inputs, EventSet *set) {
    for (size_t i = 0; i < inputs->n_events; i++) {
        size_t unique = draft->unique_of_event[inputs->events[i]];
        if (!draft->model.uniques[unique].needs_counter) {
            set->n_software++;
            continue;
        }
        FitError fit_error = event_set_add(set, &draft->model, unique);
        if (fit_error != FIT_OK)
            return fit_error;
    }
    if (set->n_uniques == 0)
        return set->n_software > GROUP_MAX_SOFTWARE ? FIT_ERROR_SOFTWARE : FIT_OK;
    return event_set_check(set, &draft->model);
}

static bool is_basic(const Domain *domain, const InputSet *inputs) {
    for (size_t i = 0; i < inputs->n_events; i++) {
        const Event *event = &domain->events[inputs->events[i]];
        if (event->role == ROLE_NONE && event->constraint.fixed_mask != FIXED_REFERENCE_CYCLES)
            return false;
    }
    return true;
}

bool draft_events_fit(const Draft *draft, const size_t *events, size_t n_events) {
    for (size_t i = 0; i < n_events; i++)
        if (draft->unique_of_event[events[i]] == PLAN_NONE)
            return false;
    InputSet inputs = {.n_events = n_events, .events = events};
    return gather_inputs(draft, &inputs, &(EventSet){0}) == FIT_OK;
}

static int gather_set(Draft *draft, size_t index) {
    const InputSet *inputs = &draft->domain->sets[index];
    draft->group_draft_of_set[index] = PLAN_NONE;
    if (inputs->metric->unavailable.status != STATUS_OK || !has_all_inputs(draft, index))
        return 0;

    EventSet set = {0};
    FitError fit_error = gather_inputs(draft, inputs, &set);
    if (fit_error != FIT_OK) {
        draft->set_fit_errors[index] = describe(draft, fit_error);
        return draft->set_fit_errors[index] ? 0 : -ENOMEM;
    }
    draft->set_is_planned[index] = true;
    if (set.n_uniques == 0)
        return 0;
    draft->group_draft_of_set[index] = add_group_draft(draft, &set);
    GroupDraft *added = &draft->group_drafts[draft->group_draft_of_set[index]];
    added->priority = inputs->metric->priority;
    added->is_basic = is_basic(draft->domain, inputs);
    return 0;
}

static int gather_lone_uniques(Draft *draft) {
    const PmuModel *model = &draft->model;
    bool *in_formula = ARENA_NEW(&draft->arena, bool, model->n_uniques);
    if (!in_formula)
        return -ENOMEM;
    for (size_t i = 0; i < draft->n_group_drafts; i++)
        for (unsigned k = 0; k < draft->group_drafts[i].set.n_uniques; k++)
            in_formula[draft->group_drafts[i].set.uniques[k]] = true;

    for (size_t i = 0; i < model->n_uniques; i++) {
        if (in_formula[i] || !model->uniques[i].needs_counter || model->uniques[i].is_implied)
            continue;
        EventSet set = {0};
        event_set_add(&set, model, i);
        add_group_draft(draft, &set);
    }
    return 0;
}

int draft_gather(Draft *draft, const Domain *domain, const PmuLimits *limits, const bool *refused) {
    Arena *arena = &draft->arena;
    draft->domain = domain;
    draft->model.limits = *limits;
    draft->model.uniques = ARENA_NEW(arena, UniqueEvent, most_uniques(domain));
    draft->unique_of_event = ARENA_NEW(arena, size_t, domain->n_events);
    draft->event_fit_errors = ARENA_NEW(arena, const char *, domain->n_events);
    draft->set_is_planned = ARENA_NEW(arena, bool, domain->n_sets);
    draft->group_draft_of_set = ARENA_NEW(arena, size_t, domain->n_sets);
    draft->set_fit_errors = ARENA_NEW(arena, const char *, domain->n_sets);
    draft->group_drafts = ARENA_NEW(arena, GroupDraft, domain->n_events + domain->n_sets);
    if (!draft->model.uniques || !draft->unique_of_event || !draft->event_fit_errors ||
        !draft->set_is_planned || !draft->group_draft_of_set || !draft->set_fit_errors ||
        !draft->group_drafts)
        return -ENOMEM;

    int r = gather_uniques(draft, refused);
    find_contested_counters(&draft->model);
    for (size_t i = 0; r >= 0 && i < domain->n_sets; i++)
        r = gather_set(draft, i);
    return r < 0 ? r : gather_lone_uniques(draft);
}

void draft_done(Draft *draft) {
    arena_done(&draft->arena);
}
