#include "workloads.h"

#include <stdio.h>
#include <string.h>

#include "document.h"
#include "spelling.h"

#define MIN_NAME_WIDTH 20
#define MIN_CGROUP_WIDTH 16

/* The worst comes last. */
static const char *const verdicts[] = {"idle", "local", "spans_nodes", "memory_elsewhere",
                                       "node_full"};
#define FIRST_MISPLACED 2

static const struct Column {
    const char *title;
    Figure (*figure)(double value);
    Field field;
    int width;
    int rank; /* In a narrow terminal, those with the highest give way. */
} columns[] = {
    {"CPUS", figure_cpus, FIELD_CPUS, 5, 3},
    {"MEMORY", figure_bytes, FIELD_MEMORY, 8, 8},
    {"DRAM/s", figure_number, FIELD_READS, 7, 7},
    {"REMOTE/s", figure_number, FIELD_REMOTE, 9, 1},
    {"SHARE", figure_percent, FIELD_SHARE, 7, 2},
    {"EXPECTED", figure_percent, FIELD_EXPECTED, 8, 5},
    {"COST", figure_percent, FIELD_COST, 6, 4},
    {"RUNS ON", figure_node, FIELD_CPU_NODE, 7, 6},
    {"PAGES ON", figure_node, FIELD_PAGE_NODE, 8, 6},
    {"VERDICT", NULL, FIELD_VERDICT, -16, 0},
};
#define LAST_RANK 8

const char *sort_key_name(Field key) {
    static const char *const names[N_SORT_KEYS] = {"remote", "share",  "cost",    "reads",
                                                   "cpus",   "memory", "verdict", "name"};
    return names[key];
}

static double verdict_severity(const char *verdict) {
    for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
        if (strcmp(verdict, verdicts[i]) == 0)
            return (double)i;
    return NAN;
}

Style verdict_style(const char *verdict) {
    static const Style styles[] = {STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD, STYLE_BAD};
    double severity = verdict_severity(verdict);
    return isnan(severity) ? STYLE_PLAIN : styles[(size_t)severity];
}

static double add_known(double a, double b) {
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

double node_page_bytes(const cJSON *node) {
    return add_known(add_known(number_of(node, "anon_bytes"), number_of(node, "file_bytes")),
                     number_of(node, "hugetlb_bytes"));
}

static void read_nodes(Row *row) {
    double most_cpus = 0, most_bytes = 0, *values = row->values;
    values[FIELD_MEMORY] = values[FIELD_CPU_NODE] = values[FIELD_PAGE_NODE] = NAN;
    const cJSON *nodes = list_of(row->workload, "nodes"), *node;
    cJSON_ArrayForEach (node, nodes) {
        double cpus = number_of(node, "cpus"), bytes = node_page_bytes(node);
        values[FIELD_MEMORY] = add_known(values[FIELD_MEMORY], bytes);
        if (cpus > most_cpus) {
            most_cpus = cpus;
            values[FIELD_CPU_NODE] = number_of(node, "numa_node");
        }
        if (bytes > most_bytes) {
            most_bytes = bytes;
            values[FIELD_PAGE_NODE] = number_of(node, "numa_node");
        }
    }
}

static bool passes_filter(const Row *row, const char *filter) {
    static const char *const keys[] = {"cgroup", "kind", "verdict", "k8s_pod"};
    bool passes = strcasestr(row->name, filter);
    for (size_t i = 0; !passes && i < ARRAY_SIZE(keys); i++)
        passes = strcasestr(text_of(row->workload, keys[i]), filter);
    return passes;
}

static void add_row(Rows *rows, const cJSON *workload, const char *name, const char *filter) {
    Row row = {
        .workload = workload,
        .name = *name ? name : text_of(workload, "cgroup"),
        .cgroup = text_of(workload, "cgroup"),
        .rank = rows->n_all++,
        .values =
            {
                [FIELD_REMOTE] = number_of(workload, "remote_reads_per_second"),
                [FIELD_SHARE] = number_of(workload, "measured_remote_ratio"),
                [FIELD_COST] = number_of(workload, "estimated_remote_stall_ratio"),
                [FIELD_READS] = number_of(workload, "dram_reads_per_second"),
                [FIELD_CPUS] = number_of(workload, "cpus"),
                [FIELD_VERDICT] = verdict_severity(text_of(workload, "verdict")),
                [FIELD_EXPECTED] = number_of(workload, "expected_remote_ratio"),
            },
    };
    read_nodes(&row);
    for (size_t i = 0; i < N_FIELDS; i++)
        rows->has_value[i] |= !isnan(row.values[i]);
    rows->n_misplaced += row.values[FIELD_VERDICT] >= FIRST_MISPLACED;
    if (passes_filter(&row, filter))
        rows->items[rows->n_items++] = row;
}

static double sort_value(const Row *row, Field key) {
    bool is_only_expected = key == FIELD_SHARE && isnan(row->values[key]);
    return row->values[is_only_expected ? FIELD_EXPECTED : key];
}

/* The largest value and the first name lead. What is not known comes last either way. */
static int compare_rows(const void *left, const void *right, void *userdata) {
    const Row *a = left, *b = right;
    const Ordering *ordering = userdata;
    double x = sort_value(a, ordering->key), y = sort_value(b, ordering->key);
    if (!isnan(x) != !isnan(y))
        return isnan(x) ? 1 : -1;
    int order = ordering->key == FIELD_NAME ? strverscmp(a->name, b->name) : (x < y) - (x > y);
    order = order ?: (a->rank > b->rank) - (a->rank < b->rank);
    return ordering->is_reversed ? -order : order;
}

int rows_update(Rows *rows, const cJSON *document, const Ordering *ordering) {
    const cJSON *workloads = list_of(document, "workloads"), *workload;
    free(rows->items);
    *rows = (Rows){.items = calloc((size_t)cJSON_GetArraySize(workloads) + 1, sizeof(Row))};
    if (!rows->items)
        return -ENOMEM;
    cJSON_ArrayForEach (workload, workloads)
        add_row(rows, workload, text_of(workload, "name"), ordering->filter);
    if (cJSON_IsObject(member_of(document, "other")))
        add_row(rows, member_of(document, "other"), "(other)", ordering->filter);
    qsort_r(rows->items, rows->n_items, sizeof(Row), compare_rows, (void *)ordering);
    return 0;
}

size_t rows_find(const Rows *rows, const char *cgroup) {
    size_t index = 0;
    while (index < rows->n_items && strcmp(rows->items[index].cgroup, cgroup) != 0)
        index++;
    return index;
}

typedef struct Layout {
    bool has_column[ARRAY_SIZE(columns)];
    int name_width, cgroup_width;
} Layout;

/* The column that it is sorted by never gives way. */
static int rank_of(const struct Column *column, const Ordering *ordering) {
    return column->field == ordering->key ? 0 : column->rank;
}

/* Names get a third of a wide terminal before the rarer columns get any. */
static Layout lay_out(const Canvas *canvas, const Rows *rows, const Ordering *ordering) {
    int longest = MIN_NAME_WIDTH, room = canvas->width - 2;
    for (size_t i = 0; i < rows->n_items; i++)
        longest = MAX(longest, canvas_measure(canvas, rows->items[i].name));
    int reserved = MIN(longest, canvas->width / 3);

    Layout layout = {0};
    bool fits = true;
    for (int rank = 0; rank <= LAST_RANK && fits; rank++) {
        Layout wider = layout;
        int left = room;
        for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
            if (rank_of(&columns[i], ordering) == rank && rows->has_value[columns[i].field]) {
                wider.has_column[i] = true;
                left -= abs(columns[i].width) + 1 + (columns[i].width < 0);
            }
        fits = rank == 0 || left >= reserved;
        layout = fits ? wider : layout;
        room = fits ? left : room;
    }
    layout.name_width = MAX(MIN(longest, room), 1);
    room -= layout.name_width + 2;
    layout.cgroup_width = room >= MIN_CGROUP_WIDTH ? room : 0;
    return layout;
}

static void draw_cell(Canvas *canvas, Style style, const char *text, int width) {
    canvas_pad(canvas, style, canvas->column + (width < 0 ? 2 : 1));
    canvas_cell(canvas, style, text, width);
}

static Figure title_of(const char *title, Field field, const Ordering *ordering) {
    bool ascends = ordering->is_reversed != (field == FIELD_NAME);
    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "%s%s",
             field != ordering->key ? ""
             : ascends              ? "^"
                                    : "*",
             title);
    return figure;
}

static void draw_heading(Canvas *canvas, const Layout *layout, const Ordering *ordering) {
    draw_cell(canvas, STYLE_HEADING, title_of("WORKLOAD", FIELD_NAME, ordering).text,
              -layout->name_width);
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        if (layout->has_column[i])
            draw_cell(canvas, STYLE_HEADING,
                      title_of(columns[i].title, columns[i].field, ordering).text,
                      columns[i].width);
    if (layout->cgroup_width > 0)
        draw_cell(canvas, STYLE_HEADING, "POD OR CGROUP", -layout->cgroup_width);
    canvas_pad(canvas, STYLE_HEADING, canvas->width);
    canvas_end_line(canvas);
}

static void draw_row(Canvas *canvas, const Layout *layout, const Row *row, bool is_selected) {
    Style style = is_selected ? STYLE_SELECTED : STYLE_PLAIN;
    const char *verdict = text_of(row->workload, "verdict"),
               *pod = text_of(row->workload, "k8s_pod");
    canvas_put(canvas, style, is_selected ? "> " : "  ");
    canvas_cell(canvas, style, row->name, -layout->name_width);
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
        const struct Column *column = &columns[i];
        if (layout->has_column[i] && column->figure)
            draw_cell(canvas, style, spell(column->figure, row->values[column->field]).text,
                      column->width);
        else if (layout->has_column[i])
            draw_cell(canvas, is_selected ? style : verdict_style(verdict),
                      *verdict ? verdict : "-", column->width);
    }
    if (layout->cgroup_width > 0)
        draw_cell(canvas, style, *pod ? pod : row->cgroup, -layout->cgroup_width);
    canvas_pad(canvas, style, canvas->width);
    canvas_end_line(canvas);
}

void rows_draw(Canvas *canvas, const Rows *rows, const Ordering *ordering, size_t first,
               size_t n_rows, size_t selected) {
    Layout layout = lay_out(canvas, rows, ordering);
    draw_heading(canvas, &layout, ordering);
    for (size_t i = first; i < MIN(first + n_rows, rows->n_items); i++)
        draw_row(canvas, &layout, &rows->items[i], i == selected);
}
