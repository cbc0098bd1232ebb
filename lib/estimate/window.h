/* The fewest latest rounds that span a length of time, as rows of numbers that add up. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

#define WINDOW_MAX_ROUNDS 512

#define WINDOW_ROWS_FOR(n_rounds) ((n_rounds) + (n_rounds) / 8 + 8) /* Rounds differ in length. */
#define WINDOW_MAX_ROWS WINDOW_ROWS_FOR(WINDOW_MAX_ROUNDS)

typedef struct WindowShape {
    uint64_t length_ns;
    uint64_t round_ns;   /* About. */
    size_t max_rounds;   /* Past this many, neighbours share a row. At most WINDOW_MAX_ROUNDS. */
    bool keeps_all;      /* No round leaves, even past the length: the rows grow longer instead. */
    size_t least_rounds; /* It outgrows its length to hold so many. */
} WindowShape;

typedef struct WindowRow {
    uint64_t length_ns;
    size_t n_rounds;
} WindowRow;

/* Sums are taken afresh from the rows. A running sum would keep a trace of a burst that has left,
 * and an idle window would then have a ratio. */
typedef struct Window {
    WindowShape shape;
    size_t n_columns, capacity, first, n_rows, n_rounds;
    uint64_t shortest_row_ns, span_ns;
    WindowRow *rows;
    bool round_shares_row; /* The newest round was added to the row of the one before. */
    /* Column by column, as a scrape reads them. Seven digits are far more than sampling gives, at
     * half the memory. */
    float *cells;
} Window;

/* Columns start at zero, and take no memory until they are written. Returns 0 or -ENOMEM. */
int window_init(Window *window, size_t n_columns, WindowShape shape, Arena *arena);

/* Makes room for a round. Every column that is in use must then be given its value. */
void window_begin_round(Window *window, uint64_t length_ns);
void window_put(Window *window, size_t first_column, const double *values, size_t n_values);
void window_clear(Window *window, size_t first_column, size_t n_columns);

/* Whether rounds leave as new ones come. */
bool window_is_full(const Window *window);

/* Copies the rows of @column to @values, oldest first. */
void window_read(const Window *window, size_t column, float *values);
double window_sum_values(const float *values, size_t n_values);
double window_sum(const Window *window, size_t column);

/* Gives @window the rows of @other without their values, which window_copy() may then bring.
 * Returns false, and does nothing, if the two differ in shape. */
bool window_adopt_rows(Window *window, const Window *other);
void window_copy(Window *window, size_t column, const Window *other, size_t other_column,
                 size_t n_columns);
