#include "attribution/tally.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { UNKNOWN_ROW, PENDING_ROW, FIRST_CAPACITY = 8 };

static uint64_t *row_at(const Tally *tally, size_t row) {
    return &tally->cells[row * (1 + tally->width)];
}

uint64_t tally_id_at(const Tally *tally, size_t row) {
    return *row_at(tally, row);
}

const uint64_t *tally_numbers_at(const Tally *tally, size_t row) {
    return row_at(tally, row) + 1;
}

static uint32_t *find_place(const Tally *tally, uint64_t id) {
    for (uint64_t hash = id * UINT64_C(0x9e3779b97f4a7c15) >> 32;; hash++) {
        uint32_t *place = &tally->places[hash & (2 * tally->capacity - 1)];
        if (*place == 0 || tally_id_at(tally, *place - 1) == id)
            return place;
    }
}

static bool grow(Tally *tally, size_t capacity) {
    uint64_t *cells = reallocarray(tally->cells, capacity, (1 + tally->width) * sizeof(*cells));
    if (!cells)
        return false;
    tally->cells = cells;
    uint32_t *places = calloc(2 * capacity, sizeof(*places));
    if (!places)
        return false;
    free(tally->places);
    tally->places = places;
    tally->capacity = capacity;
    for (size_t row = 0; row < tally->n_rows; row++)
        *find_place(tally, tally_id_at(tally, row)) = (uint32_t)row + 1;
    return true;
}

uint64_t *tally_row(Tally *tally, uint64_t id) {
    uint32_t found = *find_place(tally, id);
    if (found > 0)
        return row_at(tally, found - 1) + 1;
    if (tally->n_rows == tally->capacity && !grow(tally, 2 * tally->capacity))
        return row_at(tally, UNKNOWN_ROW) + 1;

    uint64_t *row = row_at(tally, tally->n_rows);
    *find_place(tally, id) = (uint32_t)++tally->n_rows;
    row[0] = id;
    return memset(row + 1, 0, tally->width * sizeof(*row));
}

void tally_clear(Tally *tally) {
    tally->n_rows = 0;
    memset(tally->places, 0, 2 * tally->capacity * sizeof(*tally->places));
    tally_row(tally, CGROUP_UNKNOWN);
    tally_row(tally, CGROUP_PENDING);
}

int tally_init(Tally *tally, size_t width) {
    *tally = (Tally){.width = width};
    if (!grow(tally, FIRST_CAPACITY))
        return -ENOMEM;
    tally_clear(tally);
    return 0;
}

void tally_done(Tally *tally) {
    free(tally->cells);
    free(tally->places);
    *tally = (Tally){0};
}

void tally_resolve(Tally *tally, uint64_t id) {
    uint64_t *numbers = tally_row(tally, id), *pending = row_at(tally, PENDING_ROW) + 1;
    for (size_t i = 0; i < tally->width; i++) {
        numbers[i] += pending[i];
        pending[i] = 0;
    }
}

static uint64_t *cell_at(const Tally *tally, size_t row, size_t column) {
    return row_at(tally, row) + 1 + column;
}

void tally_balance(Tally *tally, size_t column, uint64_t total, Tally *next) {
    for (;;) {
        uint64_t sum = 0;
        size_t largest = 0;
        for (size_t row = 0; row < tally->n_rows; row++) {
            sum += *cell_at(tally, row, column);
            if (*cell_at(tally, row, column) > *cell_at(tally, largest, column))
                largest = row;
        }
        if (sum <= total) {
            *cell_at(tally, UNKNOWN_ROW, column) += total - sum;
            return;
        }
        uint64_t excess = MIN(sum - total, *cell_at(tally, largest, column));
        *cell_at(tally, largest, column) -= excess;
        tally_row(next, tally_id_at(tally, largest))[column] += excess;
    }
}
