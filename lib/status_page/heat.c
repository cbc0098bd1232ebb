/* With aggregation by core or CPU: a heat map per metric, with a block of cells for each node. */
#include <math.h>
#include <string.h>

#include "status_page/parts.h"

#define N_SHADES 8
/* Bounds the page's size at about a megabyte, whatever the numbers of CPUs and metrics. */
#define MAX_CELLS 16384
/* Up to this many, cells are large enough to hold their value. */
#define MAX_LARGE_CELLS 64

static bool has_heat_map(MetricView view) {
    return view.domain->n_scopes > 0 && view.domain->scopes[0].core >= 0 &&
           metric_kind_has_gauge(view.metric->kind) && status_is_measured(view.metric->status);
}

/* Shades start at zero: a range that hugged the values would make noise look like an outlier. */
typedef struct Range {
    double low, high;
} Range;

static Range range_of(MetricView view) {
    /* The remote share has a scale of its own, on which dark always means bad. */
    Range range = {.high = strcmp(view.metric->name, REMOTE_SHARE_METRIC) == 0};
    for (size_t i = 0; i < view.domain->n_scopes; i++) {
        range.low = fmin(range.low, view.metric->values[i].value);
        range.high = fmax(range.high, view.metric->values[i].value);
    }
    return range;
}

static void write_cell(Buffer *out, MetricView view, size_t index, Range range) {
    const Scope *scope = &view.domain->scopes[index];
    const MetricValue *value = &view.metric->values[index];
    unsigned number = (unsigned)(scope->cpu >= 0 ? scope->cpu : scope->core);

    Figure figure;
    const char *text = metric_view_gap(view, value);
    if (isnan(value->value)) {
        html_printf(out, "<li class='none'");
    } else {
        figure = figure_metric(metric_view_figure_name(view), value->value);
        text = figure.text;
        /* fmax() also turns the NaN of an empty range into the first shade. */
        double place = fmax((value->value - range.low) / (range.high - range.low), 0);
        html_printf(out, "<li class='h%s'",
                    figure_count(MIN((unsigned)(N_SHADES * place), N_SHADES - 1)).text);
    }
    html_printf(out, " title='%s %s: %s'>%s", scope->cpu >= 0 ? "CPU" : "Core",
                figure_count(number).text, text, figure_count(number).text);
    if (view.domain->n_scopes <= MAX_LARGE_CELLS)
        html_printf(out, "<b>%s</b>", text);
    html_printf(out, "</li>");
}

static bool on_same_node(const Scope *a, const Scope *b) {
    return a->socket == b->socket && a->numa_node == b->numa_node;
}

static void write_heat_map(Buffer *out, MetricView view, bool open) {
    const DomainSnapshot *domain = view.domain;
    html_printf(out, "<details class='card'%s><summary>%s", open ? " open" : "", view.metric->name);
    page_write_core_type(out, domain);
    html_printf(out, "</summary>\n");

    Range range = range_of(view);
    for (size_t i = 0; i < domain->n_scopes;) {
        const Scope *first = &domain->scopes[i];
        html_printf(out, "<h3>%s</h3><ul class='heat%s'>", figure_scope(domain, first).text,
                    domain->n_scopes <= MAX_LARGE_CELLS ? " large" : "");
        for (; i < domain->n_scopes && on_same_node(&domain->scopes[i], first); i++)
            write_cell(out, view, i, range);
        html_printf(out, "</ul>\n");
    }

    html_printf(out, "<p class='note shades'>%s",
                figure_metric(metric_view_figure_name(view), range.low).text);
    for (unsigned shade = 0; shade < N_SHADES; shade++)
        html_printf(out, "<i class='h%s'></i>", figure_count(shade).text);
    html_printf(out, "%s <i class='none'></i>no value</p></details>\n",
                figure_metric(metric_view_figure_name(view), range.high).text);
}

typedef struct HeatMaps {
    size_t n_cells, n_left_out;
} HeatMaps;

static void write_some(Buffer *out, const Snapshot *snapshot, bool remote, HeatMaps *maps) {
    for (size_t i = 0; i < snapshot->n_domains; i++)
        for (size_t metric = 0; metric < snapshot->domains[i].n_metrics; metric++) {
            MetricView view = {&snapshot->domains[i], &snapshot->domains[i].metrics[metric]};
            if (!has_heat_map(view) ||
                (strcmp(view.metric->name, REMOTE_SHARE_METRIC) == 0) != remote)
                continue;
            if (maps->n_cells + view.domain->n_scopes > MAX_CELLS) {
                maps->n_left_out++;
                continue;
            }
            if (maps->n_cells == 0)
                html_printf(out, "<section id='cpus'><h2>CPUs</h2>\n");
            write_heat_map(out, view, maps->n_cells == 0);
            maps->n_cells += view.domain->n_scopes;
        }
}

void page_write_heat_maps(Buffer *out, const Snapshot *snapshot) {
    HeatMaps maps = {0};
    write_some(out, snapshot, true, &maps);
    write_some(out, snapshot, false, &maps);
    if (maps.n_left_out > 0)
        html_printf(out, "<p class='note'>Left out for size: %s. See /metrics.</p>",
                    figure_count(maps.n_left_out).text);
    if (maps.n_cells > 0)
        html_printf(out, "</section>\n");
}
