/* One workload: what is wrong with it, where it runs and where its pages are. */
#include <string.h>

#include "document.h"
#include "parts.h"
#include "spelling.h"
#include "summary/metric_view.h"

#define FACT_INDENT 12
#define LABEL_WIDTH 8

void draw_remedy(Canvas *canvas, const cJSON *owner) {
    if (!*text_of(owner, "remedy"))
        return;
    canvas_put(canvas, STYLE_BOLD, "  Remedy: ");
    canvas_wrap(canvas, STYLE_PLAIN, text_of(owner, "remedy"), 2);
    canvas_end_line(canvas);
}

void draw_finding(Canvas *canvas, const Row *row) {
    const char *sentence = text_of(row->workload, "sentence");
    if (!*sentence)
        sentence = *row->cgroup ? "It has no verdict: its CPU time or its pages are not known."
                                : "This is all that runs outside the tracked workloads.";
    canvas_wrap(canvas, STYLE_PLAIN, sentence, 0);
    canvas_end_line(canvas);
    draw_remedy(canvas, row->workload);
}

static void draw_fact(Canvas *canvas, const char *name, const char *text) {
    if (!*text)
        return;
    canvas_cell(canvas, STYLE_DIM, name, -FACT_INDENT);
    canvas_wrap(canvas, STYLE_PLAIN, text, FACT_INDENT);
    canvas_end_line(canvas);
}

static void draw_share(Canvas *canvas, Figure amount, double share, int bar_width) {
    canvas_cell(canvas, STYLE_PLAIN, amount.text, 10);
    canvas_put(canvas, STYLE_PLAIN, " ");
    canvas_bar(canvas, share, 0, bar_width);
}

static void draw_placement(Canvas *canvas, const cJSON *document, const Row *row) {
    const cJSON *nodes = list_of(row->workload, "nodes"), *node;
    if (cJSON_GetArraySize(nodes) == 0)
        return;
    int bar_width = MAX(MIN((canvas->width - LABEL_WIDTH - 2 * 11 - 11) / 2, 30), 0);
    canvas_end_line(canvas);
    canvas_cell(canvas, STYLE_HEADING, "NODE", -LABEL_WIDTH);
    canvas_cell(canvas, STYLE_HEADING, "CPUS", 10);
    canvas_cell(canvas, STYLE_HEADING, "PAGES", 11 + bar_width);
    canvas_cell(canvas, STYLE_HEADING, "NODE FREE", 12 + bar_width);
    canvas_pad(canvas, STYLE_HEADING, canvas->width);
    canvas_end_line(canvas);
    cJSON_ArrayForEach (node, nodes) {
        double number = number_of(node, "numa_node"), cpus = number_of(node, "cpus"),
               bytes = node_page_bytes(node);
        const cJSON *memory =
            list_find_number(list_of(document, "node_memory"), "numa_node", number);
        canvas_cell(canvas, STYLE_PLAIN, spell(figure_node, number).text, -LABEL_WIDTH);
        draw_share(canvas, spell(figure_cpus, cpus), cpus / row->values[FIELD_CPUS], bar_width);
        draw_share(canvas, spell(figure_bytes, bytes), bytes / row->values[FIELD_MEMORY],
                   bar_width);
        canvas_cell(canvas, STYLE_PLAIN, spell(figure_bytes, number_of(memory, "free_bytes")).text,
                    11);
        canvas_end_line(canvas);
    }
}

static void draw_contributors(Canvas *canvas, const cJSON *other) {
    const cJSON *contributors = list_of(other, "contributors"), *it;
    if (cJSON_GetArraySize(contributors) == 0)
        return;
    canvas_end_line(canvas);
    canvas_cell(canvas, STYLE_HEADING, "  SHARE   CPUS  REMOTE/s  WHY           CGROUP",
                -canvas->width);
    canvas_end_line(canvas);
    cJSON_ArrayForEach (it, contributors) {
        canvas_cell(canvas, STYLE_PLAIN, spell(figure_percent, number_of(it, "share")).text, 7);
        canvas_cell(canvas, STYLE_PLAIN, spell(figure_cpus, number_of(it, "cpus")).text, 7);
        canvas_cell(canvas, STYLE_PLAIN,
                    spell(figure_number, number_of(it, "remote_reads_per_second")).text, 10);
        canvas_printf(canvas, STYLE_PLAIN, "  %-14s", text_of(it, "reason"));
        canvas_wrap(canvas, STYLE_PLAIN, text_of(it, "cgroup"), canvas->column);
        canvas_end_line(canvas);
    }
}

static void draw_number(Canvas *canvas, const char *name, Figure figure) {
    if (strcmp(figure.text, "-") == 0)
        return;
    canvas_cell(canvas, STYLE_BOLD, figure.text, FACT_INDENT - 2);
    canvas_put(canvas, STYLE_PLAIN, "  ");
    canvas_wrap(canvas, STYLE_PLAIN, name, FACT_INDENT);
    canvas_end_line(canvas);
}

static void draw_numbers(Canvas *canvas, const cJSON *document, const Row *row) {
    static const struct {
        const char *meaning;
        Figure (*figure)(double value);
        Field field;
    } numbers[] = {
        {"CPUs in use", figure_cpus, FIELD_CPUS},
        {"DRAM reads a second", figure_number, FIELD_READS},
        {"of them remote", figure_number, FIELD_REMOTE},
        {"remote share, as measured", figure_percent, FIELD_SHARE},
        {"remote share, as expected from its CPU time and pages", figure_percent, FIELD_EXPECTED},
        {"of its cycles would be saved by local memory, as an estimate", figure_percent,
         FIELD_COST},
    };
    canvas_end_line(canvas);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        draw_number(canvas, numbers[i].meaning,
                    spell(numbers[i].figure, row->values[numbers[i].field]));
    const cJSON *values = member_of(row->workload, "metrics"), *value;
    cJSON_ArrayForEach (value, values) {
        if (!value->string || strcmp(value->string, REMOTE_SHARE_METRIC) == 0)
            continue;
        const cJSON *metric = document_find_metric(document, value->string, "");
        double number = number_of(values, value->string);
        draw_number(canvas, value->string,
                    metric || isnan(number) ? spell_value(metric, number)
                                            : figure_metric(value->string, number));
    }
}

void draw_detail(Canvas *canvas, const cJSON *document, const Row *row) {
    const cJSON *workload = row->workload;
    canvas_wrap(canvas, STYLE_BOLD, row->name, 0);
    canvas_next_item(canvas, canvas_measure(canvas, text_of(workload, "verdict")), 0);
    canvas_put(canvas, verdict_style(text_of(workload, "verdict")), text_of(workload, "verdict"));
    canvas_end_line(canvas);
    draw_finding(canvas, row);
    draw_placement(canvas, document, row);
    draw_contributors(canvas, workload);
    draw_numbers(canvas, document, row);
    canvas_end_line(canvas);
    draw_fact(canvas, "Cgroup", row->cgroup);
    draw_fact(canvas, "Kind", text_of(workload, "kind"));
    draw_fact(canvas, "Namespace", text_of(workload, "k8s_namespace"));
    draw_fact(canvas, "Pod", text_of(workload, "k8s_pod"));
    draw_fact(canvas, "Container", text_of(workload, "k8s_container"));
}
