#include "estimate/standard_error.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* An always-on count that is off by less than this share has missed nothing of note. */
#define NEGLIGIBLE_GAP 0.001

static double dot(const double *a, const double *b, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Takes out of @values their part along @direction, which has the length 1. */
static void remove_direction(double *values, const double *direction, size_t n) {
    double along = dot(values, direction, n);
    for (size_t i = 0; i < n; i++)
        values[i] -= along * direction[i];
}

/* The root of the sum of squares, widened so that two of it hold as much as they would of a normal
 * distribution. An estimate that rests on a few large terms has few degrees of freedom
 * (Satterthwaite), and then Student's t is well above 2 (by the series of Cornish and Fisher). */
static double widened_root(const double *terms, size_t n, double most_freedom) {
    double largest = DBL_MIN, squares = 0, fourth_powers = 0;
    for (size_t i = 0; i < n; i++)
        largest = MAX(largest, fabs(terms[i]));
    for (size_t i = 0; i < n; i++) {
        double square = (terms[i] / largest) * (terms[i] / largest);
        squares += square;
        fourth_powers += square * square;
    }
    if (squares == 0)
        return 0;
    double variance = MAX(fourth_powers - squares * squares / (double)n, DBL_MIN);
    double freedom = MIN(2 * squares * squares / variance, most_freedom);
    return largest * sqrt(squares) *
           (1 + (1.25 + (1.53125 + 1.4296875 / freedom) / freedom) / freedom);
}

/* Comparing each block with the line between its neighbours leaves out slow changes. Those
 * comparisons overlap, which costs half of the degrees of freedom. */
static double error_by_neighbours(const Blocks *blocks) {
    size_t n = blocks->n_blocks;
    const double *shifts = blocks->shifts, *seconds = blocks->seconds;
    double terms[MAX_BLOCKS] = {0};
    for (size_t i = 1; i + 1 < n; i++) {
        double both = seconds[i - 1] + 2 * seconds[i] + seconds[i + 1];
        double before = (seconds[i] + seconds[i + 1]) / both * seconds[i] / seconds[i - 1];
        double after = (seconds[i - 1] + seconds[i]) / both * seconds[i] / seconds[i + 1];
        double variances =
            1 + (before * before * seconds[i - 1] + after * after * seconds[i + 1]) / seconds[i];
        terms[i - 1] = (shifts[i] - before * shifts[i - 1] - after * shifts[i + 1]) /
                       sqrt(variances * (double)(n - 2) / (double)n);
    }
    return widened_root(terms, n - 2, (double)n / 2);
}

/* Leaves out the changes that the always-on events explain. Each block is judged by the fit to the
 * others, so that a lone burst cannot explain itself. */
static double error_by_residuals(const Blocks *blocks) {
    size_t n = blocks->n_blocks, n_directions = 0;
    double directions[MAX_ALWAYS_ON + 1][MAX_BLOCKS], residuals[MAX_BLOCKS];
    double leverages[MAX_BLOCKS] = {0};
    memcpy(residuals, blocks->shifts, n * sizeof(*residuals));
    for (size_t k = 0; k <= (blocks->is_confounded ? 0 : blocks->n_always_on); k++) {
        double *direction = directions[n_directions];
        memcpy(direction, k == 0 ? blocks->seconds : blocks->always_on[k - 1],
               n * sizeof(*direction));
        double whole = sqrt(dot(direction, direction, n));
        for (size_t earlier = 0; earlier < n_directions; earlier++)
            remove_direction(direction, directions[earlier], n);
        double length = sqrt(dot(direction, direction, n));
        if (length <= NEGLIGIBLE_GAP * whole)
            continue;
        for (size_t i = 0; i < n; i++) {
            direction[i] /= length;
            leverages[i] += direction[i] * direction[i];
        }
        remove_direction(residuals, direction, n);
        n_directions++;
    }
    for (size_t i = 0; i < n; i++) {
        if (leverages[i] > 1 - NEGLIGIBLE_GAP)
            return INFINITY;
        residuals[i] /= 1 - leverages[i];
    }
    return widened_root(residuals, n, (double)(n - n_directions));
}

double standard_error(const Blocks *blocks) {
    return MIN(error_by_neighbours(blocks), error_by_residuals(blocks)) * blocks->shortfall;
}

/* Takes out of @counts what a steady rate would have given. */
static void remove_mean_rate(const Blocks *blocks, double *counts) {
    double count = 0, seconds = 0;
    for (size_t i = 0; i < blocks->n_blocks; i++) {
        count += counts[i];
        seconds += blocks->seconds[i];
    }
    for (size_t i = 0; i < blocks->n_blocks; i++)
        counts[i] -= count * blocks->seconds[i] / seconds;
}

void standard_error_weigh_gaps(Blocks *blocks, const double *gaps) {
    size_t n = blocks->n_blocks;
    double truths[MAX_BLOCKS], seen[MAX_BLOCKS], whole = 0;
    for (size_t i = 0; i < n; i++) {
        truths[i] = blocks->always_on[0][i];
        seen[i] = truths[i] - gaps[i];
        whole += truths[i];
    }
    remove_mean_rate(blocks, truths);
    remove_mean_rate(blocks, seen);
    double real = sqrt(dot(gaps, gaps, n)), common = dot(gaps, truths, n);
    double apparent = MAX(sqrt(dot(seen, seen, n)), NEGLIGIBLE_GAP * whole);
    if (real > apparent)
        blocks->shortfall = MAX(blocks->shortfall, real / apparent);
    blocks->is_confounded |= 2 * common * common > real * real * dot(truths, truths, n);
}
