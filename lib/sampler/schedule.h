/* When each slot holds the counters. Every fixed rotation has a load period at which it is badly
 * wrong, so each round is drawn anew: every slot once, in a random order, for 0.5 to 1.5 slices
 * times its weight. The draws know nothing of the load, so no load is over- or undercounted in the
 * long run. */
#pragma once

#include "base/arena.h"
#include "base/random.h"
#include "plan/plan.h"
#include "plan/timing.h"

/* A stretch of a round. */
typedef struct Turn {
    size_t slot; /* PLAN_NONE leaves the counters free. */
    uint64_t length_ns;
} Turn;

/* A slot's place in the order of a round. */
typedef struct Rank {
    size_t slot;
    double key;
} Rank;

typedef struct Schedule {
    Rotation rotation;
    size_t n_turns;
    Turn *turns; /* The round that was drawn last. */
    Rank *order; /* Of the slots in the last round that rotated. */
    bool has_rotated;
} Schedule;

/* Returns 0 or -ENOMEM. */
int schedule_init(Schedule *schedule, Rotation rotation, Arena *arena);

/* Draws the next round of a rotation that has turns. */
void schedule_draw(Schedule *schedule, uint64_t slice_ns, Random *random);
/* Makes the next round a single turn. */
void schedule_hold(Schedule *schedule, Turn turn);
