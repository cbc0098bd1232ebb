/* How a rotated event's rate moves with those of the always-on events: a least-squares fit to the
 * steps from one round to the next, in which old rounds fade. Pure. All of it is proportional to
 * the event's counts, so two events in a constant ratio keep that ratio. */
#pragma once

#include "plan/plan.h"

/* What the events of one group share. All start as zero. */
typedef struct SlopeInputs {
    bool has_round;
    double last[MAX_ALWAYS_ON], mean[MAX_ALWAYS_ON];
    double products[MAX_ALWAYS_ON][MAX_ALWAYS_ON];
} SlopeInputs;

/* The steps as the fit foretold them, times the real ones and times themselves. */
typedef struct SlopeScore {
    double hits, forecasts;
} SlopeScore;

typedef struct Slope {
    double last, mean; /* Per second. */
    double products[MAX_ALWAYS_ON];
    SlopeScore scores[2]; /* Over the latest few rounds, and over many. */
} Slope;

/* Private to slope.c. */
typedef struct SlopeRound {
    size_t n_inputs;
    bool has_step;
    double seconds;
    double steps[MAX_ALWAYS_ON], solved_steps[MAX_ALWAYS_ON], solved_gaps[MAX_ALWAYS_ON];
} SlopeRound;

/* @seen is what each always-on event counted in the group's turns, scaled to the round. With its
 * gap that gives its true count. */
SlopeRound slope_begin_round(SlopeInputs *inputs, size_t n_inputs, const double *seen,
                             const double *gaps, double seconds);
/* Returns what the gaps add to @count by the earlier rounds' fit, and adds this round to it. */
double slope_correct(Slope *slope, const SlopeRound *round, double count);
