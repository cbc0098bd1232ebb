/* A set of hardware events that count at once, and whether the kernel can schedule it. */
#pragma once

#include "plan/plan.h"

#define EVENT_SET_MAX 40 /* More than any PMU has counters. */

/* The kernel refuses a group whose read exceeds 16 KiB. This leaves room for two words each. */
#define GROUP_MAX_SOFTWARE 960

/* What the domain's events of one encoding have in common. */
typedef struct UniqueEvent {
    size_t event;      /* The first of them. */
    Encoding encoding; /* An offcore event has the first MSR's code here. */
    bool needs_counter;
    Constraint constraint; /* Cut down to the counters that exist. */
    /* It takes an offcore MSR, but we know no code that says which: it is one of perf's generic
     * cache events, or the CPU is unlisted. */
    bool keeps_code;
    size_t slots;    /* If its constraint needs slots: the unique event that must lead it. */
    bool is_implied; /* It is there only as such a leader, and @event is one that it leads. */
} UniqueEvent;

/* What sets are made of, and what they must fit. */
typedef struct PmuModel {
    PmuLimits limits;
    size_t n_uniques;
    UniqueEvent *uniques;
    uint32_t contested_fixed; /* The fixed counters that several unique events want. */
} PmuModel;

typedef struct OffcoreValue {
    uint64_t value;
    uint8_t msrs; /* Bit N: it may go into MSR N. That is one MSR, or any. */
} OffcoreValue;

/* Starts as {0}. */
typedef struct EventSet {
    unsigned n_uniques, n_values;
    OffcoreValue values[MAX_OFFCORE_MSRS];
    bool keeps_code;    /* One of its unique events does. */
    bool has_fractions; /* One of its unique events needs slots. */
    size_t n_software;  /* At most this many events without a counter come along. */

    /* These refuse most joins at a glance. */
    uint64_t unique_filter;  /* Bit (unique event mod 64) for each unique event. */
    unsigned n_general_only; /* Items that no fixed counter takes, */
    uint32_t general_span;   /* and the counters that they can use. */

    uint32_t uniques[EVENT_SET_MAX];
} EventSet;

typedef enum FitError {
    FIT_OK,
    FIT_ERROR_NO_COUNTER,
    FIT_ERROR_OFFCORE_VALUES,
    FIT_ERROR_OFFCORE_MSR,
    FIT_ERROR_EXTRA_MSR,
    FIT_ERROR_FILTER,
    FIT_ERROR_COUNTERS,
    FIT_ERROR_SIBLING,
    FIT_ERROR_MASKS,
    FIT_ERROR_SOFTWARE,
} FitError;

/* What to open so that @unique uses @msr, which is -1 for none. */
Encoding unique_encoding_for(const UniqueEvent *unique, int msr, const PmuLimits *limits);
Constraint constraint_within(Constraint constraint, const PmuLimits *limits);
/* The general counters that are ours: not reserved, and not the watchdog's. */
unsigned limits_usable_counters(const PmuLimits *limits);

/* Checks all but the counters. A top-down fraction brings its slots event along. A set that was
 * refused a unique event is of no further use. */
FitError event_set_add(EventSet *set, const PmuModel *model, size_t unique);
/* Whether the kernel finds counters for the set and the watchdog, in whatever order they come.
 * Then it does for every part of the set too. */
FitError event_set_check(const EventSet *set, const PmuModel *model);

/* Sets *ret, which may be @set, if the two fit together. */
bool event_set_join(const EventSet *set, const EventSet *other, const PmuModel *model,
                    EventSet *ret);
/* Adds @other, where both are parts of a set that fits. */
void event_set_unite(EventSet *set, const EventSet *other, const PmuModel *model);

unsigned event_set_count_shared_uniques(const EventSet *a, const EventSet *b);
unsigned event_set_count_shared_values(const EventSet *a, const EventSet *b);

/* Leaves each offcore value one MSR. */
void event_set_choose_msrs(EventSet *set);
/* Gives @part the choice that was made for @whole. */
void event_set_adopt_msrs(EventSet *part, const EventSet *whole);
/* The chosen MSR of @unique, or -1 if it is no offcore event. */
int event_set_msr_of(const EventSet *set, const UniqueEvent *unique);

/* For a set that fits: fills in the counter of one assignment per unique event, in the set's order.
 */
void event_set_assign_counters(const EventSet *set, const PmuModel *model,
                               CounterAssignment *assignments);
/* How many general counters a set that fits takes, not counting the watchdog's. */
unsigned event_set_count_general(const EventSet *set, const PmuModel *model);

/* Whether the event is opened with its own code, whichever offcore MSR it gets. */
bool event_keeps_code(const Event *event, const PmuLimits *limits);
