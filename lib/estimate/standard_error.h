/* How far rotation may have put a value from the truth, judged by leaving out one block of the
 * window's rounds after another. Pure.
 *
 * Blocks differ by the error of rotation and by real changes of the load. The two are uncorrelated,
 * so whatever part of the second remains can only widen the bar. */
#pragma once

#include "base/measure.h"
#include "plan/plan.h"

#define STANDARD_ERROR_MIN_ROUNDS 8
#define MAX_BLOCKS 32

/* CPUs rotate in step, so a round is one sample, not many. */
typedef struct Blocks {
    size_t n_blocks, n_always_on;
    double seconds[MAX_BLOCKS];
    double shifts[MAX_BLOCKS];                   /* The value less that without the block. */
    double always_on[MAX_ALWAYS_ON][MAX_BLOCKS]; /* The true counts. */

    /* How many times larger the first always-on event's error is than the turns would let one
     * think. It starts at 1. */
    double shortfall;
    bool is_confounded; /* Its error mostly follows its count, which then explains too much. */
} Blocks;

/* Needs STANDARD_ERROR_MIN_ROUNDS blocks. */
double standard_error(const Blocks *blocks);

/* The first always-on event's true error in some group's turns is known: it is @gaps, with one for
 * each block. This updates the shortfall and the confounding. */
void standard_error_weigh_gaps(Blocks *blocks, const double *gaps);
