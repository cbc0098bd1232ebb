/* What one CPU or uncore unit has counted in one round: the input of all estimates. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What one group saw of the round. */
typedef struct GroupTimes {
    uint64_t running_ns; /* 0 if it gave nothing to go by. */
    uint64_t span_ns;    /* The time that its counts stand for. */
    double coverage;
} GroupTimes;

typedef struct RoundCounts {
    const GroupTimes *group_times; /* One for each group of the plan. */
    const uint64_t *counts;        /* One for each member. */
    const bool *is_dead;           /* For each member, whether its count cannot be true. */
    /* Two tables as in plan_always_on_cell(). The second scales the first to the whole round, and
     * is 0 where that cannot be done. */
    const uint64_t *always_on;
    const double *always_on_factors;
} RoundCounts;
