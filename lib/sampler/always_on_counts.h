/* What the always-on events count on one CPU in a round: in each group's turns, and in all. */
#pragma once

#include "sampler/cpu_state.h"

int always_on_counts_init(AlwaysOnCounts *counts, const Plan *plan, Arena *arena);
void always_on_counts_clear(AlwaysOnCounts *counts, const Plan *plan);

/* Follows the reads of a visit, and credits what they found to the groups that have been on. */
void always_on_counts_end_turn(CpuEvents *cpu_events, const Sweep *sweep);
/* Follows the groups' times, and sets the factors. */
void always_on_counts_end_round(CpuEvents *cpu_events, const Plan *plan, uint64_t round_ns);
