/* Every metric, as tables with a column for each node or socket. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "document.h"
#include "parts.h"
#include "spelling.h"

#define CELL_WIDTH 14
#define MIN_NAME_WIDTH 24
#define MAX_NAME_WIDTH 42

/* The nodes that one table shows, of those that its metrics have in common. */
typedef struct Columns {
    int first, count, name_width;
} Columns;

static bool have_same_nodes(const cJSON *a, const cJSON *b) {
    const cJSON *x = cJSON_GetArrayItem(list_of(a, "nodes"), 0),
                *y = cJSON_GetArrayItem(list_of(b, "nodes"), 0);
    for (; x && y && text_is(x, "label", text_of(y, "label")); x = x->next)
        y = y->next;
    return !x && !y && text_is(a, "core_type", text_of(b, "core_type"));
}

/* With a @rate, the line shows that and not the value. */
static void draw_line(Canvas *canvas, const cJSON *metric, const char *rate, Columns columns) {
    bool is_partial = text_is(metric, "status", "partial");
    const char *name = text_of(metric, "name"), *unit = text_of(metric, "unit");
    Style style = is_partial ? STYLE_WARN : STYLE_PLAIN;
    canvas_wrap(canvas, style, name, 0);
    if (rate && strcmp(rate, "total") != 0)
        canvas_printf(canvas, style, " %s", rate);
    if (!metric_has_symbol(metric) && !text_ends_with(name, unit))
        canvas_printf(canvas, STYLE_DIM, " (%s)", unit);
    canvas_put(canvas, style, is_partial ? " (partial)" : "");
    if (canvas->column > columns.name_width)
        canvas_end_line(canvas);
    canvas_pad(canvas, STYLE_PLAIN, columns.name_width);
    const cJSON *row = cJSON_GetArrayItem(list_of(metric, "nodes"), columns.first);
    for (int i = 0; row && i < columns.count; i++, row = row->next) {
        Figure figure = rate ? spell_rate(metric, number_of(member_of(row, "rates"), rate))
                             : spell_estimate(canvas, metric, row);
        /* A figure with its middle cut out would be another number. */
        if (canvas_measure(canvas, figure.text) >= CELL_WIDTH && !rate)
            figure = spell_value(metric, number_of(row, "value"));
        canvas_cell(canvas, STYLE_PLAIN, figure.text, CELL_WIDTH);
    }
    canvas_end_line(canvas);
}

static void draw_metric(Canvas *canvas, const cJSON *metric, Columns columns) {
    const cJSON *rates = metric_rates(metric), *rate;
    if (!rates)
        draw_line(canvas, metric, NULL, columns);
    cJSON_ArrayForEach (rate, rates)
        draw_line(canvas, metric, rate->string, columns);
}

/* Draws @first, and those after it that have the same nodes. */
static void draw_tables(Canvas *canvas, const cJSON *first) {
    const cJSON *rows = list_of(first, "nodes");
    int n_nodes = cJSON_GetArraySize(rows);
    Columns columns = {.count =
                           MIN(n_nodes, MAX((canvas->width - MIN_NAME_WIDTH) / CELL_WIDTH, 1))};
    columns.name_width = MIN(canvas->width - columns.count * CELL_WIDTH, MAX_NAME_WIDTH);
    for (; columns.first < n_nodes; columns.first += columns.count) {
        const char *core_type = text_of(first, "core_type");
        canvas_printf(canvas, STYLE_HEADING, "METRIC%s%s", *core_type ? " on " : "", core_type);
        canvas_pad(canvas, STYLE_HEADING, columns.name_width);
        const cJSON *row = cJSON_GetArrayItem(rows, columns.first);
        for (int i = 0; row && i < columns.count; i++, row = row->next)
            canvas_cell(canvas, STYLE_HEADING, text_of(row, "label"), CELL_WIDTH);
        canvas_pad(canvas, STYLE_HEADING, canvas->width);
        canvas_end_line(canvas);
        for (const cJSON *metric = first; metric; metric = metric->next)
            if (have_same_nodes(first, metric))
                draw_metric(canvas, metric, columns);
        canvas_end_line(canvas);
    }
}

static bool is_unmeasured(const cJSON *metric) {
    return cJSON_GetArraySize(list_of(metric, "nodes")) == 0;
}

static bool is_own_event(const cJSON *event) {
    return !text_starts_with(text_of(event, "name"), "builtin.");
}

static void draw_statuses(Canvas *canvas, const char *title, const cJSON *list,
                          bool (*is_shown)(const cJSON *entry)) {
    int first_line = canvas->n_lines, indent = MIN(canvas->width / 2, MAX_NAME_WIDTH);
    const char *last_cause = "";
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list) {
        if (!is_shown(entry))
            continue;
        if (canvas->n_lines == first_line) {
            canvas_cell(canvas, STYLE_HEADING, title, -indent);
            canvas_cell(canvas, STYLE_HEADING, "STATUS", indent - canvas->width);
            canvas_end_line(canvas);
        }
        canvas_printf(canvas, STYLE_PLAIN, "%s %s", text_of(entry, "name"),
                      text_of(entry, "core_type"));
        canvas_next_item(canvas, canvas_measure(canvas, text_of(entry, "status")), indent);
        canvas_put(canvas, text_is(entry, "status", "ok") ? STYLE_PLAIN : STYLE_WARN,
                   text_of(entry, "status"));
        if (number_of(entry, "coverage") > 0)
            canvas_printf(canvas, STYLE_PLAIN, ", counted %s of the time",
                          figure_percent(number_of(entry, "coverage")).text);
        const char *cause = text_of(entry, "cause");
        if (*cause) {
            canvas_put(canvas, STYLE_PLAIN, ": ");
            canvas_wrap(canvas, STYLE_PLAIN, strcmp(cause, last_cause) ? cause : "likewise",
                        indent);
        }
        last_cause = cause;
        canvas_end_line(canvas);
    }
    if (canvas->n_lines > first_line)
        canvas_end_line(canvas);
}

void draw_metrics(Canvas *canvas, const cJSON *document) {
    const cJSON *metrics = list_of(document, "metrics"), *metric;
    cJSON_ArrayForEach (metric, metrics) {
        const cJSON *earliest = metrics->child;
        while (!have_same_nodes(earliest, metric))
            earliest = earliest->next;
        if (earliest == metric)
            draw_tables(canvas, metric);
    }
    draw_statuses(canvas, "NOT MEASURED", metrics, is_unmeasured);
    draw_statuses(canvas, "EVENT", list_of(document, "events"), is_own_event);
}
