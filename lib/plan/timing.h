/* How long rounds are and how many turns they have: what the sampler does, and `check` says. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

#define STEADY_ROUND_NS NS_PER_S     /* A round where nothing rotates. */
#define LONG_ROUND_NS (2 * NS_PER_S) /* A longer round gets a warning. */

/* A group that is enabled and never runs in this many rounds is starved. */
#define STARVED_ROUNDS 3

/* How often the rings and tables that tell cgroups apart are looked at, before they fill. */
#define CGROUP_SWEEP_PERIOD_NS (100 * NS_PER_MS)

/* Up to this duty a round has an idle turn at each end. One long idle turn would push the slots to
 * the ends of the round, which come too regularly. */
#define MAX_SPLIT_DUTY 0.35

typedef struct Rotation {
    size_t n_slots;
    double duty;
    const double *weights; /* As in Plan. */
} Rotation;

/* The mean length of the turn of @slot. */
uint64_t rotation_turn_ns(Rotation rotation, size_t slot, uint64_t slice_ns);
/* Whether a round has more than one turn. */
bool rotation_has_turns(Rotation rotation);
size_t rotation_turns_per_round(Rotation rotation);
/* The length of a round in which the slots are busy for @busy_ns. */
uint64_t rotation_with_duty(Rotation rotation, uint64_t busy_ns);
uint64_t rotation_mean_round_ns(Rotation rotation, uint64_t slice_ns);
