/* How a new setup takes over from the old one, in steps: first the groups, and then the totals. */
#pragma once

#include "collector/setup.h"
#include "sampler/handover.h"

typedef struct Takeover {
    Setup *from, *to;
    DomainMatch *matches, *cgroup_matches;
    size_t n_handovers, n_finished;
    Handover *handovers;
} Takeover;

/* Finds the cgroups, and all that the two have in common. @from is NULL at the start, and then
 * nothing more is needed. Takes its memory from @to. Returns 0, or -ENOMEM with @from unchanged. */
int takeover_init(Takeover *takeover, Setup *from, Setup *to);

/* Meanwhile neither setup may be stepped. Returns when to go on, or SAMPLER_FINISHED once the new
 * one has all groups and totals whose definition is unchanged. */
uint64_t takeover_step(Takeover *takeover, uint64_t yield_ns);
