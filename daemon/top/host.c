/* The host as a whole: the answers, the nodes, the totals and the problems. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "document.h"
#include "parts.h"
#include "spelling.h"
#include "summary/metric_view.h"
#include "summary/sockets.h"

#define MIN_BAR_WIDTH 14
#define MAX_BAR_WIDTH 40
#define ESTIMATE_WIDTH 15
#define TOTALS_INDENT 11

static Style tone_style(const cJSON *answer) {
    if (text_is(answer, "tone", "good"))
        return STYLE_GOOD;
    if (text_is(answer, "tone", "warn"))
        return STYLE_WARN;
    return text_is(answer, "tone", "bad") ? STYLE_BAD : STYLE_BOLD;
}

void draw_answers(Canvas *canvas, const cJSON *document, bool in_full) {
    const cJSON *answers = list_of(document, "answers"), *answer;
    cJSON_ArrayForEach (answer, answers) {
        const char *question = text_of(answer, "question"), *text = text_of(answer, "answer");
        const char *gap = text_ends_with(question, "?") ? " " : ": ";
        canvas_next_item(canvas,
                         canvas_measure(canvas, question) + 2 + canvas_measure(canvas, text), 0);
        canvas_printf(canvas, STYLE_PLAIN, "%s%s", question, gap);
        canvas_put(canvas, tone_style(answer), text);
        if (in_full) {
            canvas_put(canvas, STYLE_PLAIN, ". ");
            canvas_wrap(canvas, STYLE_PLAIN, text_of(answer, "detail"), 2);
        }
        if (in_full || !answer->next)
            canvas_end_line(canvas);
    }
}

/* What stands beside a node's bar, the most telling first. */
static const struct NodeColumn {
    const char *title, *metric, *rate; /* Without a metric, it is the free memory. */
    int width;
} node_columns[] = {
    {"DRAM/s", REMOTE_SHARE_METRIC, "denominator", 7},
    {"FREE", NULL, NULL, 8},
    {"STALLED", "memory_stall_ratio", NULL, 7},
    {"IPC", "instructions_per_cycle", NULL, 5},
    {"CYCLES/READ", "read_latency_cycles", NULL, 11},
    {"WITH PREFETCH", "remote_dram_traffic_ratio", NULL, 13},
    {"RETIRING", "topdown_retiring_ratio", NULL, 8},
    {"BACKEND", "topdown_backend_bound_ratio", NULL, 7},
    {"CLOCK", "cpu_frequency_hertz", NULL, 8},
};

typedef struct NodeTable {
    const cJSON *document;
    const cJSON *remote; /* NULL if the share is not measured. */
    const cJSON *rows;
    const char *core_type;
    bool has_column[ARRAY_SIZE(node_columns)];
    int label_width, bar_width;
} NodeTable;

static Figure node_label(const NodeTable *table, const cJSON *row) {
    Figure figure;
    if (*text_of(row, "label"))
        snprintf(figure.text, sizeof(figure.text), "%s%s%s", text_of(row, "label"),
                 *table->core_type ? " " : "", table->core_type);
    else
        snprintf(figure.text, sizeof(figure.text), "Node %.0f", number_of(row, "numa_node"));
    return figure;
}

static Figure node_cell(const NodeTable *table, const struct NodeColumn *column, const cJSON *row) {
    if (!column->metric) {
        const cJSON *memory = list_find_number(list_of(table->document, "node_memory"), "numa_node",
                                               number_of(row, "numa_node"));
        return spell(figure_bytes, number_of(memory, "free_bytes"));
    }
    const cJSON *metric = document_find_metric(table->document, column->metric, table->core_type);
    const cJSON *values = list_of(metric, "nodes"), *value;
    cJSON_ArrayForEach (value, values)
        if (text_is(value, "label", text_of(row, "label")))
            break;
    return column->rate ? spell(figure_number, number_of(member_of(value, "rates"), column->rate))
                        : spell_value(metric, number_of(value, "value"));
}

/* Returns false if there is nothing to show. */
static bool lay_out_nodes(const Canvas *canvas, NodeTable *table) {
    const cJSON *row;
    table->label_width = (int)strlen("NODE");
    cJSON_ArrayForEach (row, table->rows)
        table->label_width =
            MAX(table->label_width, canvas_measure(canvas, node_label(table, row).text));
    int room = canvas->width - table->label_width -
               (table->remote ? 2 + MIN_BAR_WIDTH + 1 + ESTIMATE_WIDTH : 0);
    bool has_any = table->remote;
    for (size_t i = 0; i < ARRAY_SIZE(node_columns); i++) {
        bool has_value = false;
        cJSON_ArrayForEach (row, table->rows)
            has_value |= strcmp(node_cell(table, &node_columns[i], row).text, "-") != 0;
        table->has_column[i] = has_value && room >= 2 + node_columns[i].width;
        room -= table->has_column[i] ? 2 + node_columns[i].width : 0;
        has_any |= table->has_column[i];
    }
    table->bar_width = MAX(MIN(MIN_BAR_WIDTH + room, MAX_BAR_WIDTH), 0);
    return has_any;
}

/* Without a @row, it draws the heading. */
static void draw_node(Canvas *canvas, const NodeTable *table, const cJSON *row) {
    Style style = row ? STYLE_PLAIN : STYLE_HEADING;
    canvas_cell(canvas, style, row ? node_label(table, row).text : "NODE",
                -(table->label_width + (table->remote ? 2 : 0)));
    if (table->remote && row) {
        canvas_bar(canvas, number_of(row, "value"), 2 * number_of(row, "standard_error"),
                   table->bar_width);
        canvas_put(canvas, style, " ");
        canvas_cell(canvas, STYLE_BOLD, spell_estimate(canvas, table->remote, row).text,
                    -ESTIMATE_WIDTH);
    } else if (table->remote) {
        canvas_cell(canvas, style, "REMOTE SHARE OF DRAM READS",
                    -(table->bar_width + 1 + ESTIMATE_WIDTH));
    }
    for (size_t i = 0; i < ARRAY_SIZE(node_columns); i++)
        if (table->has_column[i])
            canvas_cell(canvas, style,
                        row ? node_cell(table, &node_columns[i], row).text : node_columns[i].title,
                        2 + node_columns[i].width);
    canvas_pad(canvas, style, canvas->width);
    canvas_end_line(canvas);
}

static int count_more_remote(const cJSON *rows, const cJSON *row) {
    double own = fmax(number_of(row, "value"), -1);
    int count = 0;
    bool is_earlier = true;
    const cJSON *other;
    cJSON_ArrayForEach (other, rows) {
        double theirs = fmax(number_of(other, "value"), -1);
        is_earlier &= other != row;
        count += theirs > own || (theirs == own && is_earlier);
    }
    return count;
}

static void draw_node_table(Canvas *canvas, NodeTable table, int max_lines) {
    int n_rows = cJSON_GetArraySize(table.rows);
    if (max_lines < MIN(1 + n_rows, 3) || !lay_out_nodes(canvas, &table))
        return;
    int n_shown = n_rows < max_lines ? n_rows : max_lines - 2, index = 0;
    draw_node(canvas, &table, NULL);
    const cJSON *row;
    cJSON_ArrayForEach (row, table.rows)
        if (n_shown == n_rows ||
            (table.remote ? count_more_remote(table.rows, row) : index++) < n_shown)
            draw_node(canvas, &table, row);
    if (n_shown < n_rows) {
        canvas_printf(canvas, STYLE_DIM, "%d more nodes%s; key 2 shows all.", n_rows - n_shown,
                      table.remote ? " have no higher share" : "");
        canvas_end_line(canvas);
    }
}

/* The first column's metric that has rows gives them, once for each kind of core. */
void draw_nodes(Canvas *canvas, const cJSON *document, int max_lines) {
    const cJSON *metrics = list_of(document, "metrics"), *metric;
    int first_line = canvas->n_lines;
    for (size_t i = 0; i < ARRAY_SIZE(node_columns) && canvas->n_lines == first_line; i++)
        cJSON_ArrayForEach (metric, metrics)
            if (node_columns[i].metric && text_is(metric, "name", node_columns[i].metric) &&
                cJSON_GetArraySize(list_of(metric, "nodes")) > 0)
                draw_node_table(canvas,
                                (NodeTable){document, i == 0 ? metric : NULL,
                                            list_of(metric, "nodes"),
                                            .core_type = text_of(metric, "core_type")},
                                max_lines - (canvas->n_lines - first_line));
    if (canvas->n_lines == first_line)
        draw_node_table(
            canvas,
            (NodeTable){document, .rows = list_of(document, "node_memory"), .core_type = ""},
            max_lines);
}

/* NaN unless every row has it: a part must not pass for the whole. */
static double sum_rates(const cJSON *metric, const char *key) {
    const cJSON *rows = list_of(metric, "nodes"), *row;
    double sum = cJSON_GetArraySize(rows) > 0 ? 0 : NAN;
    cJSON_ArrayForEach (row, rows)
        sum += number_of(member_of(row, "rates"), key);
    return sum;
}

/* The mean of the nodes' values, weighted by the denominators of @weights; NaN if any is missing.
 */
static double pool(const cJSON *metric, const cJSON *weights) {
    const cJSON *rows = list_of(weights, "nodes"), *row,
                *own = cJSON_GetArrayItem(list_of(metric, "nodes"), 0);
    double sum = 0;
    cJSON_ArrayForEach (row, rows) {
        double weight = number_of(member_of(row, "rates"), "denominator");
        sum += weight == 0 ? 0 : weight * number_of(own, "value");
        own = own ? own->next : NULL;
    }
    return sum / sum_rates(weights, "denominator");
}

/* Nodes that cannot be pooled give their range. */
static Figure host_value(const cJSON *metric, const cJSON *weights) {
    double lowest = NAN, highest = NAN, pooled = pool(metric, weights);
    if (isfinite(pooled))
        return spell_value(metric, pooled);
    const cJSON *rows = list_of(metric, "nodes"), *row;
    cJSON_ArrayForEach (row, rows) {
        lowest = fmin(lowest, number_of(row, "value"));
        highest = fmax(highest, number_of(row, "value"));
    }
    Figure low = spell_value(metric, lowest), high = spell_value(metric, highest), range;
    snprintf(range.text, sizeof(range.text), "%.20s to %.20s", low.text, high.text);
    return strcmp(low.text, high.text) == 0 ? low : range;
}

static void draw_total(Canvas *canvas, const char *name, Figure figure) {
    canvas_next_item(canvas, canvas_measure(canvas, name) + 1 + canvas_measure(canvas, figure.text),
                     TOTALS_INDENT);
    canvas_printf(canvas, STYLE_PLAIN, "%s%s", name, *name ? " " : "");
    canvas_put(canvas, STYLE_BOLD, figure.text);
}

static void draw_topdown(Canvas *canvas, const cJSON *document, const char *core_type) {
    static const char *const parts[][2] = {
        {"topdown_retiring_ratio", "retiring"},
        {"topdown_bad_speculation_ratio", "bad speculation"},
        {"topdown_frontend_bound_ratio", "frontend"},
        {"topdown_smt_contention_ratio", "other thread"},
        {"topdown_backend_bound_ratio", "backend"},
        {"topdown_memory_bound_ratio", "including memory"},
    };
    /* All are shares of the slots, which any part that is a ratio has as its denominator. */
    const cJSON *slots = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(parts) && isnan(sum_rates(slots, "denominator")); i++)
        slots = document_find_metric(document, parts[i][0], core_type);
    canvas_put(canvas, STYLE_PLAIN, "Top-down");
    if (*core_type)
        draw_total(canvas, core_type, (Figure){"cores:"});
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        const cJSON *metric = document_find_metric(document, parts[i][0], core_type);
        if (cJSON_GetArraySize(list_of(metric, "nodes")) > 0)
            draw_total(canvas, parts[i][1], host_value(metric, slots));
    }
    canvas_end_line(canvas);
}

/* The built-in metrics of the memory system and of power. Any other is on the page of metrics. */
static bool is_host_total(const cJSON *metric) {
    const char *name = text_of(metric, "name");
    return cJSON_GetArraySize(list_of(metric, "nodes")) > 0 &&
           (metric_rates(metric) || text_is(metric, "unit", "seconds")) &&
           !text_starts_with(name, "custom_") && !text_starts_with(name, "vendor_");
}

/* A metric that is one figure of a socket shares a line with the others of its topic. */
static SocketFigure label_of(const cJSON *metric) {
    if (text_is(metric, "name", "memory_bandwidth"))
        return (SocketFigure){.topic = "Bandwidth"};
    for (size_t i = 0; i < N_SOCKET_FIGURES; i++)
        if (text_is(metric, "name", socket_figures[i].metric))
            return socket_figures[i];
    return (SocketFigure){.topic = text_of(metric, "name")};
}

static void draw_host_total(Canvas *canvas, const cJSON *metric, const char *name) {
    const cJSON *rates = metric_rates(metric), *rate;
    if (!rates)
        draw_total(canvas, name ?: "", host_value(metric, metric));
    cJSON_ArrayForEach (rate, rates)
        draw_total(canvas, name ?: (strcmp(rate->string, "total") == 0 ? "" : rate->string),
                   spell_rate(metric, sum_rates(metric, rate->string)));
}

void draw_host_totals(Canvas *canvas, const cJSON *document) {
    const cJSON *metrics = list_of(document, "metrics"), *metric;
    cJSON_ArrayForEach (metric, metrics)
        if (text_is(metric, "name", "topdown_retiring_ratio") &&
            cJSON_GetArraySize(list_of(metric, "nodes")) > 0)
            draw_topdown(canvas, document, text_of(metric, "core_type"));
    const char *topic = NULL;
    cJSON_ArrayForEach (metric, metrics) {
        if (!is_host_total(metric))
            continue;
        SocketFigure label = label_of(metric);
        if (!topic || strcmp(topic, label.topic) != 0) {
            if (topic)
                canvas_end_line(canvas);
            topic = label.topic;
            canvas_put(canvas, STYLE_PLAIN, topic);
            canvas_pad(canvas, STYLE_PLAIN, TOTALS_INDENT - 2);
        }
        draw_host_total(canvas, metric, label.name);
    }
    if (topic)
        canvas_end_line(canvas);
}

void draw_problem(Canvas *canvas, const cJSON *problem) {
    canvas_printf(canvas, text_is(problem, "status", "warning") ? STYLE_WARN : STYLE_BAD,
                  "%s: ", text_of(problem, "status"));
    canvas_wrap(canvas, STYLE_PLAIN, text_of(problem, "cause"), 2);
    canvas_end_line(canvas);
    draw_remedy(canvas, problem);
}
