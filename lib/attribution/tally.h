/* What each cgroup counted on one CPU in one round: a row of numbers per cgroup id. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "attribution/cgroup_ids.h"

typedef struct Tally {
    size_t width;
    size_t n_rows, capacity;
    uint64_t *cells;  /* Each row is its id and then @width numbers. */
    uint32_t *places; /* A hash table of row numbers plus one, twice as large as @capacity. */
} Tally;

/* Row 0 is always CGROUP_UNKNOWN's and row 1 CGROUP_PENDING's. Returns 0 or -ENOMEM. */
int tally_init(Tally *tally, size_t width);
void tally_done(Tally *tally);
void tally_clear(Tally *tally);

/* The numbers of @id, valid until the next call. Out of memory, they are CGROUP_UNKNOWN's. */
uint64_t *tally_row(Tally *tally, uint64_t id);
/* Moves CGROUP_PENDING's numbers to @id. */
void tally_resolve(Tally *tally, uint64_t id);

/* Makes @column add up to @total. A lack is CGROUP_UNKNOWN's, and an excess moves on to @next. */
void tally_balance(Tally *tally, size_t column, uint64_t total, Tally *next);

uint64_t tally_id_at(const Tally *tally, size_t row);
const uint64_t *tally_numbers_at(const Tally *tally, size_t row);
