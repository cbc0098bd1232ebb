#include "estimate/window.h"

#include <errno.h>
#include <string.h>

int window_init(Window *window, size_t n_columns, WindowShape shape, Arena *arena) {
    uint64_t n_rounds = shape.length_ns / shape.round_ns;
    size_t capacity = WINDOW_ROWS_FOR(MIN(n_rounds, shape.max_rounds));
    *window = (Window){
        .n_columns = n_columns,
        .capacity = capacity,
        .shape = shape,
        .shortest_row_ns = n_rounds > shape.max_rounds ? shape.length_ns / shape.max_rounds : 0,
        .lengths_ns = ARENA_NEW(arena, uint64_t, capacity),
        .cells = arena_alloc(arena, capacity, n_columns * sizeof(float)),
    };
    return window->lengths_ns && window->cells ? 0 : -ENOMEM;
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
    uint64_t *lengths_ns = window->lengths_ns;
    for (size_t i = 0; i < n_rows; i += 2)
        lengths_ns[i / 2] = lengths_ns[i] + (i + 1 < n_rows ? lengths_ns[i + 1] : 0);
    window->n_rows = (n_rows + 1) / 2;
    window->shortest_row_ns = window->span_ns / window->n_rows;
}

void window_begin_round(Window *window, uint64_t length_ns) {
    if (window->shape.keeps_all && window->n_rows == window->capacity)
        halve_rows(window);
    window->span_ns += length_ns;
    while (window->n_rows > 0 && !window->shape.keeps_all &&
           window->span_ns - window->lengths_ns[window->first] >= window->shape.length_ns) {
        window->span_ns -= window->lengths_ns[window->first];
        window->first = position(window, 1);
        window->n_rows--;
    }

    window->round_shares_row =
        window->n_rows == window->capacity ||
        (window->n_rows > 0 &&
         window->lengths_ns[position(window, window->n_rows - 1)] < window->shortest_row_ns);
    window->n_rows += !window->round_shares_row;
    uint64_t *newest_ns = &window->lengths_ns[position(window, window->n_rows - 1)];
    *newest_ns = (window->round_shares_row ? *newest_ns : 0) + length_ns;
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
    memcpy(window->lengths_ns, other->lengths_ns, window->capacity * sizeof(*window->lengths_ns));
    window->first = other->first;
    window->n_rows = other->n_rows;
    window->span_ns = other->span_ns;
    return true;
}

void window_copy(Window *window, size_t column, const Window *other, size_t other_column,
                 size_t n_columns) {
    memcpy(cells_of(window, column), cells_of(other, other_column),
           n_columns * window->capacity * sizeof(float));
}
