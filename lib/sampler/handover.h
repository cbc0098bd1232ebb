/* Passes a domain from its old sampler to the new one, core by core. The old one's last sweep is
 * also the new one's first, so a group that both open alike stays open and misses nothing. */
#pragma once

#include "sampler/sampler.h"

typedef struct Handover {
    Sampler *from, *to;
    size_t *groups, *places; /* For each of the old ones, the new one that is the same, if any. */
    bool has_begun, was_stopped;
    bool was_paused;     /* In the old sampler's last round. */
    uint64_t stepped_ns; /* When the last step ended. */
} Handover;

/* @to is NULL if the domain ends, and else has never been stepped. Returns 0 or -ENOMEM. */
int handover_init(Handover *handover, Sampler *from, Sampler *to, Arena *arena);

/* Takes the place of sampler_step() for both. Returns when to go on, or SAMPLER_FINISHED once the
 * old sampler has ended its round and has nothing open. */
uint64_t handover_step(Handover *handover, uint64_t yield_ns);
/* Lets the old sampler count on before that, while another domain is handed over. */
void handover_wait(const Handover *handover, uint64_t yield_ns);
