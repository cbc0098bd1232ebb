/* What each cgroup counted on one CPU in one round: a row of numbers per cgroup id. */
#pragma once

#include <stdint.h>

#include "attribution/cgroup_ids.h"
#include "base/name_map.h"

typedef struct TallyRow {
    uint64_t id;
    uint64_t numbers[];
} TallyRow;

typedef struct Tally {
    size_t width; /* The numbers in a row. */
    size_t n_rows, n_allocated, capacity;
    TallyRow **rows; /* The first is always CGROUP_UNKNOWN's. */
    NameMap indexes;
} Tally;

/* Returns 0 or -ENOMEM. Call tally_done() after a failure too. */
int tally_init(Tally *tally, size_t width);
void tally_done(Tally *tally);
void tally_clear(Tally *tally);
/* Adds the rows of @from to @to, which has the same width, and clears @from. */
void tally_move(Tally *to, Tally *from);

/* The numbers of @id. Out of memory, they are CGROUP_UNKNOWN's. */
uint64_t *tally_row(Tally *tally, uint64_t id);
