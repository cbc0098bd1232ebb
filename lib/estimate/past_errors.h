/* The standard errors that one metric had in its last windows. Pure.
 *
 * A clump of counts that every turn missed leaves no trace in its window. But the turns of earlier
 * windows have caught such clumps, so a bar is never below the root mean square of theirs. */
#pragma once

#include "base/arena.h"
#include "snapshot/snapshot.h"

#define MAX_PAST_WINDOWS 64

/* A series is a scope or a NUMA node. */
typedef struct PastErrors {
    size_t n_windows, oldest;
    uint64_t end_ns;         /* Of the last window that was offered. */
    struct PastError *cells; /* [series * n_windows + window] */
} PastErrors;

/* For a metric that is counted for this @share of the time. Returns 0 or -ENOMEM. */
int past_errors_init(PastErrors *past, double share, size_t n_series, Arena *arena);

/* Each series gets its value of a window in place of the oldest, and then that window is kept. One
 * in which no series has a bar is not, so that a pause does not push the others out. */
void past_errors_put(PastErrors *past, size_t series, const MetricValue *value);
void past_errors_keep_window(PastErrors *past);

void past_errors_widen(const PastErrors *past, size_t series, MetricValue *value);

/* Does nothing if the two remember different numbers of windows. */
void past_errors_take_over(PastErrors *past, size_t series, const PastErrors *old,
                           size_t old_series);
