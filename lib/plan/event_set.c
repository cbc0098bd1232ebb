#include "plan/event_set.h"

#include <linux/perf_event.h>

#include "plan/counters.h"

#define EVEN_COUNTERS 0x55555555U
#define WATCHDOG_TAG EVENT_SET_MAX

_Static_assert(EVENT_SET_MAX < MAX_REQUESTS, "the watchdog needs a claim too");

static uint32_t all_general(const PmuLimits *limits) {
    return limits->n_general >= 32 ? UINT32_MAX : (1U << limits->n_general) - 1;
}

static unsigned less_reserved(unsigned n_counters, const PmuLimits *limits) {
    return n_counters - MIN(n_counters, limits->n_reserved);
}

Encoding unique_encoding_for(const UniqueEvent *unique, int msr, const PmuLimits *limits) {
    Encoding encoding = unique->encoding;
    if (msr >= 0 && !unique->keeps_code)
        encoding.config = offcore_select_msr(limits->offcore_code, encoding.config, (unsigned)msr);
    return encoding;
}

Constraint constraint_within(Constraint constraint, const PmuLimits *limits) {
    constraint.general_mask &= all_general(limits);
    if (constraint.needs_pair)
        constraint.general_mask &= EVEN_COUNTERS & all_general(limits) >> 1;
    constraint.fixed_mask &= limits->fixed_mask;
    constraint.leaks_to_sibling &= limits->smt;
    return constraint;
}

unsigned limits_usable_counters(const PmuLimits *limits) {
    unsigned n_counters = less_reserved(limits->n_general, limits);
    bool loses_one = !limits->is_uncore && !(limits->fixed_mask & FIXED_CYCLES);
    return loses_one && n_counters > 0 ? n_counters - 1 : n_counters;
}

static uint64_t filter_bit(size_t unique) {
    return UINT64_C(1) << unique % 64;
}

static bool has_unique(const EventSet *set, size_t unique) {
    if (set->unique_filter & filter_bit(unique))
        for (unsigned i = 0; i < set->n_uniques; i++)
            if (set->uniques[i] == unique)
                return true;
    return false;
}

/* Returns n_values if the set lacks it. */
static unsigned find_value(const EventSet *set, uint64_t value) {
    unsigned i = 0;
    while (i < set->n_values && set->values[i].value != value)
        i++;
    return i;
}

static bool is_bound(OffcoreValue value) {
    return __builtin_popcount(value.msrs) == 1;
}

static FitError add_value(EventSet *set, const PmuModel *model, OffcoreValue value) {
    unsigned index = find_value(set, value.value);
    if (index == offcore_count_msrs(model->limits.offcore_code))
        return FIT_ERROR_OFFCORE_VALUES;
    if (index == set->n_values)
        set->values[set->n_values++] = value;
    OffcoreValue *added = &set->values[index];
    added->msrs &= value.msrs;

    for (unsigned i = 0; i < set->n_values; i++)
        if (i != index && is_bound(*added) && set->values[i].msrs == added->msrs)
            return FIT_ERROR_OFFCORE_MSR;
    return added->msrs ? FIT_OK : FIT_ERROR_OFFCORE_MSR;
}

static bool extra_msr_is_taken(const EventSet *set, const PmuModel *model,
                               const UniqueEvent *unique) {
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const UniqueEvent *holder = &model->uniques[set->uniques[i]];
        if (holder->constraint.extra_msr == unique->constraint.extra_msr &&
            holder->encoding.config1 != unique->encoding.config1)
            return true;
    }
    return false;
}

static bool filter_is_taken(const EventSet *set, const PmuModel *model, const Constraint *wanted) {
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const Constraint *held = &model->uniques[set->uniques[i]].constraint;
        if ((held->filter ^ wanted->filter) & held->filter_mask & wanted->filter_mask)
            return true;
    }
    return false;
}

FitError event_set_add(EventSet *set, const PmuModel *model, size_t index) {
    const UniqueEvent *unique = &model->uniques[index];
    const Constraint *constraint = &unique->constraint;
    if (has_unique(set, index))
        return FIT_OK;
    if (!constraint->general_mask && !constraint->fixed_mask)
        return FIT_ERROR_NO_COUNTER;
    FitError fit_error =
        constraint->needs_slots ? event_set_add(set, model, unique->slots) : FIT_OK;
    if (fit_error != FIT_OK)
        return fit_error;
    if (set->n_uniques == EVENT_SET_MAX)
        return FIT_ERROR_COUNTERS;
    if (constraint->extra_msr && extra_msr_is_taken(set, model, unique))
        return FIT_ERROR_EXTRA_MSR;
    if (constraint->filter_mask && filter_is_taken(set, model, constraint))
        return FIT_ERROR_FILTER;

    set->uniques[set->n_uniques++] = (uint32_t)index;
    set->unique_filter |= filter_bit(index);
    set->keeps_code |= unique->keeps_code;
    set->has_fractions |= constraint->needs_slots;
    if (!constraint->fixed_mask) {
        set->n_general_only++;
        set->general_span |= constraint->general_mask;
    }
    if (!constraint->offcore_msrs)
        return FIT_OK;
    return add_value(set, model,
                     (OffcoreValue){unique->encoding.config1, constraint->offcore_msrs});
}

/* Returns the number of requests. */
static unsigned make_requests(const EventSet *set, const PmuModel *model,
                              CounterRequest *requests) {
    Constraint watchdog = {.general_mask = ANY_GENERAL_COUNTER, .fixed_mask = FIXED_CYCLES};
    watchdog = constraint_within(watchdog, &model->limits);
    unsigned n_requests = 0;
    if (!model->limits.is_uncore)
        requests[n_requests++] = counter_request_for(&watchdog, WATCHDOG_TAG);
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const Constraint *constraint = &model->uniques[set->uniques[i]].constraint;
        if (!constraint->needs_slots)
            requests[n_requests++] = counter_request_for(constraint, i);
    }
    return n_requests;
}

static bool fits_counters(const EventSet *set, const PmuModel *model, unsigned max_general) {
    CounterRequest requests[MAX_REQUESTS];
    return counters_assign(requests, make_requests(set, model, requests), max_general);
}

static bool leaks_to_sibling(const EventSet *set, const PmuModel *model) {
    for (unsigned i = 0; i < set->n_uniques; i++)
        if (model->uniques[set->uniques[i]].constraint.leaks_to_sibling)
            return true;
    return false;
}

/* Whether it would fail even if every event could use every general counter. */
static bool lacks_counters(const EventSet *set, const PmuModel *model, unsigned max_general) {
    CounterRequest requests[MAX_REQUESTS];
    unsigned n_requests = make_requests(set, model, requests);
    for (unsigned i = 0; i < n_requests; i++)
        if ((uint32_t)requests[i].allowed && !requests[i].needs_pair)
            requests[i].allowed |= all_general(&model->limits);
    return !counters_assign(requests, n_requests, max_general);
}

static bool fits(const EventSet *set, const PmuModel *model) {
    unsigned n_general = model->limits.n_general / (leaks_to_sibling(set, model) ? 2 : 1);
    return set->n_software <= GROUP_MAX_SOFTWARE &&
           fits_counters(set, model, less_reserved(n_general, &model->limits));
}

FitError event_set_check(const EventSet *set, const PmuModel *model) {
    if (fits(set, model))
        return FIT_OK;
    if (set->n_software > GROUP_MAX_SOFTWARE)
        return FIT_ERROR_SOFTWARE;
    unsigned max_general = less_reserved(model->limits.n_general, &model->limits);
    if (fits_counters(set, model, max_general))
        return FIT_ERROR_SIBLING;
    return lacks_counters(set, model, max_general) ? FIT_ERROR_COUNTERS : FIT_ERROR_MASKS;
}

static bool add_all(EventSet *set, const EventSet *other, const PmuModel *model) {
    for (unsigned i = 0; i < other->n_values; i++)
        if (add_value(set, model, other->values[i]) != FIT_OK)
            return false;
    for (unsigned i = 0; i < other->n_uniques; i++)
        if (event_set_add(set, model, other->uniques[i]) != FIT_OK)
            return false;
    set->n_software += other->n_software;
    return true;
}

void event_set_unite(EventSet *set, const EventSet *other, const PmuModel *model) {
    add_all(set, other, model);
}

static bool plainly_too_much(const EventSet *a, const EventSet *b, const PmuModel *model) {
    if (a->n_values + b->n_values - event_set_count_shared_values(a, b) >
        offcore_count_msrs(model->limits.offcore_code))
        return true;
    unsigned n_general = a->n_general_only + b->n_general_only;
    unsigned n_shared = event_set_count_shared_uniques(a, b);
    n_general -= MIN(n_general, n_shared);
    return n_general > limits_usable_counters(&model->limits) ||
           n_general > (unsigned)__builtin_popcount(a->general_span | b->general_span);
}

/* A leaking event blocks its counter on the sibling, and nothing moves it for the sibling's sake.
 * So it can lock out an event that has few counters to choose from, unless both come at once.
 * And an event that has once lost its fixed counter may keep a general one that the sibling needs.
 */
static bool risks_lockout(const EventSet *set, const PmuModel *model) {
    if (!leaks_to_sibling(set, model))
        return false;
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const Constraint *constraint = &model->uniques[set->uniques[i]].constraint;
        if (constraint->general_mask && (constraint->general_mask != all_general(&model->limits) ||
                                         constraint->fixed_mask & model->contested_fixed))
            return true;
    }
    return false;
}

bool event_set_join(const EventSet *set, const EventSet *other, const PmuModel *model,
                    EventSet *ret) {
    if (plainly_too_much(set, other, model))
        return false;
    EventSet joined = *set;
    if (!add_all(&joined, other, model) || !fits(&joined, model))
        return false;
    if (joined.n_uniques > MAX(set->n_uniques, other->n_uniques) && risks_lockout(&joined, model))
        return false;
    *ret = joined;
    return true;
}

unsigned event_set_count_shared_uniques(const EventSet *a, const EventSet *b) {
    unsigned n_shared = 0;
    if (a->unique_filter & b->unique_filter)
        for (unsigned i = 0; i < b->n_uniques; i++)
            n_shared += has_unique(a, b->uniques[i]);
    return n_shared;
}

unsigned event_set_count_shared_values(const EventSet *a, const EventSet *b) {
    unsigned n_shared = 0;
    for (unsigned i = 0; i < b->n_values; i++)
        n_shared += find_value(a, b->values[i].value) < a->n_values;
    return n_shared;
}

void event_set_choose_msrs(EventSet *set) {
    OffcoreValue *end = set->values + set->n_values;
    unsigned taken = 0;
    for (const OffcoreValue *value = set->values; value < end; value++)
        taken |= is_bound(*value) ? value->msrs : 0;
    for (OffcoreValue *value = set->values; value < end; value++) {
        if (!is_bound(*value))
            value->msrs = (uint8_t)(1U << __builtin_ctz(value->msrs & ~taken));
        taken |= value->msrs;
    }
}

void event_set_adopt_msrs(EventSet *part, const EventSet *whole) {
    for (unsigned i = 0; i < part->n_values; i++)
        part->values[i] = whole->values[find_value(whole, part->values[i].value)];
}

int event_set_msr_of(const EventSet *set, const UniqueEvent *unique) {
    if (!unique->needs_counter || !unique->constraint.offcore_msrs)
        return -1;
    return __builtin_ctz(set->values[find_value(set, unique->encoding.config1)].msrs);
}

void event_set_assign_counters(const EventSet *set, const PmuModel *model,
                               CounterAssignment *assignments) {
    CounterRequest requests[MAX_REQUESTS];
    unsigned n_requests = make_requests(set, model, requests);
    counters_assign(requests, n_requests, model->limits.n_general);
    for (unsigned i = 0; i < set->n_uniques;
         i++) { /* The fractions make no request, and keep this. */
        assignments[i].fixed = true;
        assignments[i].counter = (unsigned)__builtin_ctz(FIXED_SLOTS);
    }

    /* The watchdog is pinned, so it comes first: it gets the cycles counter. */
    const CounterRequest *watchdog = NULL;
    for (const CounterRequest *request = requests; request < requests + n_requests; request++)
        watchdog = request->tag == WATCHDOG_TAG ? request : watchdog;
    unsigned cycles_counter = FIRST_FIXED_BIT + (unsigned)__builtin_ctz(FIXED_CYCLES);

    for (const CounterRequest *request = requests; request < requests + n_requests; request++) {
        if (request == watchdog)
            continue;
        bool trades = watchdog && request->counter == cycles_counter &&
                      request->allowed >> watchdog->counter & 1;
        unsigned counter = trades ? watchdog->counter : request->counter;
        assignments[request->tag].fixed = counter >= FIRST_FIXED_BIT;
        assignments[request->tag].counter = counter % FIRST_FIXED_BIT;
    }
}

unsigned event_set_count_general(const EventSet *set, const PmuModel *model) {
    CounterAssignment assignments[EVENT_SET_MAX] = {0};
    event_set_assign_counters(set, model, assignments);
    unsigned n_general = 0;
    for (unsigned i = 0; i < set->n_uniques; i++)
        if (!assignments[i].fixed)
            n_general += model->uniques[set->uniques[i]].constraint.needs_pair ? 2 : 1;
    return n_general;
}

bool event_keeps_code(const Event *event, const PmuLimits *limits) {
    return event->encoding.type == PERF_TYPE_HW_CACHE || !limits->offcore_code[0];
}
