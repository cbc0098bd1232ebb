/* The table of workloads: which rows it has, in what order, and which columns fit. */
#pragma once

#include <cJSON.h>

#include "canvas.h"

#define MAX_FILTER_SIZE 256

/* The values of a row. It can be sorted by those before N_SORT_KEYS. */
typedef enum Field {
    FIELD_REMOTE,
    FIELD_SHARE,
    FIELD_COST,
    FIELD_READS,
    FIELD_CPUS,
    FIELD_MEMORY,
    FIELD_VERDICT,
    FIELD_NAME,
    N_SORT_KEYS,
    FIELD_EXPECTED = N_SORT_KEYS,
    FIELD_CPU_NODE,
    FIELD_PAGE_NODE,
    N_FIELDS,
} Field;

const char *sort_key_name(Field key);

/* Starts as {0}, which is the daemon's own order. */
typedef struct Ordering {
    Field key;
    bool is_reversed;
    char filter[MAX_FILTER_SIZE];
} Ordering;

/* It points into the document. */
typedef struct Row {
    const cJSON *workload;
    const char *name, *cgroup; /* The row "other" has an empty cgroup. */
    double values[N_FIELDS];   /* NaN where one is not known. */
    size_t rank;
} Row;

typedef struct Rows {
    Row *items;
    size_t n_items; /* Those that pass the filter. */
    size_t n_all, n_misplaced;
    bool has_value[N_FIELDS]; /* In any row, shown or not, so that a filter moves no column. */
} Rows;

/* Replaces @rows, which start as {0}. Returns 0 or -ENOMEM, which leaves none. */
int rows_update(Rows *rows, const cJSON *document, const Ordering *ordering);
/* Returns n_items if no row has that cgroup. */
size_t rows_find(const Rows *rows, const char *cgroup);

/* Draws the heading and up to @n_rows rows from @first on. @selected may be past the end. */
void rows_draw(Canvas *canvas, const Rows *rows, const Ordering *ordering, size_t first,
               size_t n_rows, size_t selected);

Style verdict_style(const char *verdict);
/* The bytes of all kinds of pages in one entry of a workload's nodes, or NaN. */
double node_page_bytes(const cJSON *node);
