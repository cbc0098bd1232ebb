#include "estimate/past_errors.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* The turns see this many times as much of the past windows as they miss of the present one. The
 * largest clump of both is then among those seen in nine cases of ten, however clumps are sized. */
#define SEEN_PER_MISSED 9

/* Without a bar, both are 0. With one, the sensitivity is not. */
typedef struct PastError {
    float error, sensitivity;
} PastError;

int past_errors_init(PastErrors *past, double share, size_t n_series, Arena *arena) {
    double wanted = share > 0 && share < 1 ? round(SEEN_PER_MISSED * (1 - share) / share) : 0;
    size_t n_windows = (size_t)MIN(wanted, MAX_PAST_WINDOWS);
    *past = (PastErrors){n_windows, .cells = ARENA_NEW(arena, PastError, n_series * n_windows)};
    return past->cells ? 0 : -ENOMEM;
}

static PastError *cells_of(const PastErrors *past, size_t series) {
    return &past->cells[series * past->n_windows];
}

void past_errors_put(PastErrors *past, size_t series, const MetricValue *value) {
    PastError *cell = &cells_of(past, series)[past->oldest];
    *cell = (PastError){0};
    if (value->standard_error <= FLT_MAX)
        *cell = (PastError){(float)value->standard_error, MAX(value->sensitivity, FLT_MIN)};
}

void past_errors_keep_window(PastErrors *past) {
    past->oldest = (past->oldest + 1) % past->n_windows;
}

/* How much of a past error applies to @value. The counts that moved a quiet window's ratio far do
 * little to a busy one's. A formula that min() or max() holds fast gives nothing to compare. */
static double weigh(const PastError *cell, const MetricValue *value) {
    if (value->sensitivity == 0)
        return 1;
    return MIN((double)value->sensitivity / (double)cell->sensitivity, 1);
}

void past_errors_widen(const PastErrors *past, size_t series, MetricValue *value) {
    const PastError *cells = cells_of(past, series);
    double squares = 0, n_bars = 0;
    for (const PastError *it = cells; it < cells + past->n_windows; it++) {
        if (it->sensitivity == 0)
            continue;
        double error = (double)it->error * weigh(it, value);
        squares += error * error;
        n_bars++;
    }
    if (n_bars > 0 && !isnan(value->standard_error))
        value->standard_error = MAX(value->standard_error, sqrt(squares / n_bars));
}

void past_errors_take_over(PastErrors *past, size_t series, const PastErrors *old,
                           size_t old_series) {
    if (past->n_windows != old->n_windows)
        return;
    past->oldest = old->oldest;
    past->end_ns = old->end_ns;
    memcpy(cells_of(past, series), cells_of(old, old_series), past->n_windows * sizeof(PastError));
}
