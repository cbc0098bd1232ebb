#include "estimate/window.h"

#include <errno.h>
#include <string.h>

int window_init(Window *window, size_t n_columns, WindowShape shape, Arena *arena) {
    uint64_t n_rounds = shape.length_ns / shape.round_ns;
    size_t capacity = MAX(WINDOW_ROWS_FOR(MIN(n_rounds, shape.max_rounds)), shape.least_rounds);
    *window = (Window){
        .n_columns = n_columns,
        .capacity = capacity,
        .shape = shape,
        .shortest_row_ns = n_rounds > shape.max_rounds ? shape.length_ns / shape.max_rounds : 0,
        .rows = ARENA_NEW(arena, WindowRow, capacity),
        .cells = arena_alloc(arena, capacity, n_columns * sizeof(float)),
    };
    return window->rows && window->cells ? 0 : -ENOMEM;
}

static size_t position(const Window *window, size_t index) {
    size_t place = window->first + index;
    return place < window->capacity ? place : place - window->capacity;
}

static float *cells_of(const Window *window, size_t column) {
    return &window->cells[column * window->capacity];
}

/* Adds up each two neighbours. The rows start at 0, since none has left. */
static void halve_rows(Window *window) {
    size_t n_rows = window->n_rows;
    for (size_t column = 0; column < window->n_columns; column++) {
        float *cells = cells_of(window, column);
        for (size_t i = 0; i < n_rows; i += 2) {
            float sum = cells[i] + (i + 1 < n_rows ? cells[i + 1] : 0);
            if (sum != cells[i / 2]) /* A column that is not in use stays without memory. */
                cells[i / 2] = sum;
        }
    }
    for (size_t i = 0; i < n_rows; i += 2) {
        WindowRow a = window->rows[i], b = i + 1 < n_rows ? window->rows[i + 1] : (WindowRow){0};
        window->rows[i / 2] = (WindowRow){a.length_ns + b.length_ns, a.n_rounds + b.n_rounds};
    }
    window->n_rows = (n_rows + 1) / 2;
    window->shortest_row_ns = window->span_ns / MAX(window->n_rows, 1);
}

static bool can_do_without(const Window *window, WindowRow row) {
    return !window->shape.keeps_all && window->span_ns - row.length_ns >= window->shape.length_ns &&
           window->n_rounds - row.n_rounds >= window->shape.least_rounds;
}

bool window_is_full(const Window *window) {
    return can_do_without(window, (WindowRow){0});
}

void window_begin_round(Window *window, uint64_t length_ns) {
    if (window->shape.keeps_all && window->n_rows == window->capacity)
        halve_rows(window);
    window->span_ns += length_ns;
    window->n_rounds++;
    while (window->n_rows > 0 && can_do_without(window, window->rows[window->first])) {
        window->span_ns -= window->rows[window->first].length_ns;
        window->n_rounds -= window->rows[window->first].n_rounds;
        window->first = position(window, 1);
        window->n_rows--;
    }

    window->round_shares_row =
        window->n_rows == window->capacity ||
        (window->n_rows > 0 &&
         window->rows[position(window, window->n_rows - 1)].length_ns < window->shortest_row_ns);
    window->n_rows += !window->round_shares_row;
    WindowRow *newest = &window->rows[position(window, window->n_rows - 1)];
    WindowRow before = window->round_shares_row ? *newest : (WindowRow){0};
    *newest = (WindowRow){before.length_ns + length_ns, before.n_rounds + 1};
}

void window_put(Window *window, size_t first_column, const double *values, size_t n_values) {
    size_t newest = position(window, window->n_rows - 1);
    for (size_t i = 0; i < n_values; i++) {
        float *cell = &cells_of(window, first_column + i)[newest];
        *cell = (window->round_shares_row ? *cell : 0) + (float)values[i];
    }
}

void window_clear(Window *window, size_t first_column, size_t n_columns) {
    memset(cells_of(window, first_column), 0, n_columns * window->capacity * sizeof(float));
}

void window_read(const Window *window, size_t column, float *values) {
    const float *cells = cells_of(window, column);
    size_t n_older = MIN(window->n_rows, window->capacity - window->first);
    memcpy(values, cells + window->first, n_older * sizeof(*cells));
    memcpy(values + n_older, cells, (window->n_rows - n_older) * sizeof(*cells));
}

double window_sum_values(const float *values, size_t n_values) {
    double sum = 0;
    for (size_t i = 0; i < n_values; i++)
        sum += values[i];
    return sum;
}

double window_sum(const Window *window, size_t column) {
    const float *cells = cells_of(window, column);
    size_t n_older = MIN(window->n_rows, window->capacity - window->first);
    double sum = window_sum_values(cells + window->first, n_older);
    return n_older == window->n_rows ? sum
                                     : sum + window_sum_values(cells, window->n_rows - n_older);
}

bool window_adopt_rows(Window *window, const Window *other) {
    if (window->capacity != other->capacity || window->shape.length_ns != other->shape.length_ns)
        return false;
    memcpy(window->rows, other->rows, window->capacity * sizeof(*window->rows));
    window->first = other->first;
    window->n_rows = other->n_rows;
    window->n_rounds = other->n_rounds;
    window->span_ns = other->span_ns;
    return true;
}

void window_copy(Window *window, size_t column, const Window *other, size_t other_column,
                 size_t n_columns) {
    memcpy(cells_of(window, column), cells_of(other, other_column),
           n_columns * window->capacity * sizeof(float));
}
