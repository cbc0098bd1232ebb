/* Finds what a mistyped name may have meant. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NEAR_MAX_MATCHES 3
#define NEAR_MAX_LENGTH 128

/* Starts as {.wanted = name}. */
typedef struct NearMatches {
    const char *wanted;
    /* Offers only names that have the same words but for slips of the keys. That is for names of
     * which the nearest means something else, as L2_HIT and L3_HIT, or HIT and HITM. */
    bool only_slips;
    size_t n_matches;
    struct {
        unsigned distance;
        char name[NEAR_MAX_LENGTH];
    } matches[NEAR_MAX_MATCHES]; /* Nearest first. */
    char advice[NEAR_MAX_MATCHES * (NEAR_MAX_LENGTH + 8) + 16];
} NearMatches;

/* Keeps a copy of @candidate if it is among the nearest so far. Ignores letter case. */
void near_offer(NearMatches *near, const char *candidate);

/* "did you mean 'a' or 'b'?", or @otherwise if nothing was near. */
const char *near_advice(NearMatches *near, const char *otherwise);
