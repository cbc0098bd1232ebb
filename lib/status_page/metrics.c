/* A card per metric, with a bar and an error whisker per NUMA node. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "status_page/parts.h"

static double margin_of(const MetricValue *value) {
    return isnan(value->standard_error) ? 0 : 2 * value->standard_error;
}

/* The value at a bar's right end. Shares keep their whole range, so that small ones look small. */
static double full_scale(MetricView view) {
    double largest = 0;
    for (size_t i = 0; i < view.domain->n_nodes; i++) {
        const MetricValue *node = &view.metric->node_values[i];
        if (!metric_kind_has_gauge(view.metric->kind))
            largest = fmax(largest, fmax(node->rates[0], node->rates[1]));
        else
            largest = fmax(largest, node->value + margin_of(node));
    }
    if (text_ends_with(metric_view_figure_name(view), "_ratio"))
        return fmax(largest, 1);
    return largest > 0 ? 1.1 * largest : 1;
}

static double position(double value, double scale) {
    return fmin(fmax(value / scale, 0), 1);
}

static void write_track(Buffer *out, double value, double margin, double scale) {
    html_printf(out, "<span class='track'><i style='width:%s'></i>",
                figure_width(position(value, scale)).text);
    double low = position(value - margin, scale), high = position(value + margin, scale);
    if (margin > 0)
        html_printf(out, "<u style='left:%s;width:%s'></u>", figure_width(low).text,
                    figure_width(high - low).text);
    html_printf(out, "</span>");
}

static void write_gap(Buffer *out, MetricView view, const MetricValue *value) {
    html_printf(out, "<span class='track none'></span><span class='gap'>%s</span>\n",
                metric_view_gap(view, value));
}

static void write_gauge(Buffer *out, MetricView view, size_t node, double scale) {
    const MetricValue *value = &view.metric->node_values[node];
    const char *name = metric_view_figure_name(view);
    html_printf(out, "<span>%s</span>", figure_scope(view.domain, &view.domain->nodes[node]).text);
    if (isnan(value->value)) {
        write_gap(out, view, value);
        return;
    }

    write_track(out, value->value, margin_of(value), scale);
    bool is_time = strcmp(view.metric->unit ?: "", "seconds") == 0;
    html_printf(out, "<span><b>%s</b> ",
                (is_time ? figure_seconds(value->value) : figure_metric(name, value->value)).text);
    if (isnan(value->standard_error))
        html_printf(out, "<small title='%s'>±&nbsp;?</small>",
                    error_gap_sentence(value->error_gap));
    else if (value->standard_error > 0)
        html_printf(out, "<small>±&nbsp;%s</small>",
                    (is_time ? figure_seconds(margin_of(value))
                             : figure_margin(name, value->value, margin_of(value)))
                        .text);
    html_printf(out, "</span>\n");
}

static void write_rates(Buffer *out, MetricView view, size_t node, double scale) {
    const MetricValue *value = &view.metric->node_values[node];
    bool has_two = view.metric->kind == METRIC_BANDWIDTH;
    for (size_t total = 0; total < 1U + has_two; total++) {
        html_printf(out, "<span>%s%s</span>",
                    figure_scope(view.domain, &view.domain->nodes[node]).text,
                    !has_two     ? ""
                    : total == 0 ? " reads"
                                 : " writes");
        if (isnan(value->rates[total])) {
            write_gap(out, view, value);
            continue;
        }
        write_track(out, value->rates[total], 0, scale);
        html_printf(out, "<span><b>%s</b></span>\n",
                    figure_rate(has_two ? "bytes" : view.metric->unit, value->rates[total]).text);
    }
}

static void write_bars(Buffer *out, MetricView view) {
    double scale = full_scale(view), coverage = NAN;
    bool is_remote = strcmp(view.metric->name, REMOTE_SHARE_METRIC) == 0;
    html_printf(out, "<div class='bars%s'>\n", is_remote ? " remote" : "");
    for (size_t node = 0; node < view.domain->n_nodes; node++) {
        coverage = fmin(coverage, view.metric->node_values[node].coverage);
        if (!metric_kind_has_gauge(view.metric->kind))
            write_rates(out, view, node, scale);
        else
            write_gauge(out, view, node, scale);
    }
    html_printf(out, "</div><p class='note'>");
    if (!isnan(coverage))
        html_printf(out, "Counted %s of the time. ", figure_percent(coverage).text);
    if (view.metric->method == METHOD_SEVERAL_TURNS)
        html_printf(out, "Its events take turns. ");
    if (metric_view_unit_to_name(view))
        html_printf(out, "Its unit is <code>%s</code>. ", view.metric->unit);
    const char *requests = view.metric->requests;
    if (requests && *requests && strcmp(requests, "all") != 0)
        html_printf(out, "Covers <code>%s</code>. ", requests);
    html_prose(out, view.metric->caveat ?: "");
    html_printf(out, "</p>");
}

static void write_card(Buffer *out, MetricView view) {
    const MetricSnapshot *metric = view.metric;
    html_printf(out, "<article class='card metric'><h3><span title='%s'>%s</span> ",
                metric->expr ? metric->expr : "", metric->name);
    page_write_status(out, view.metric->status);
    if (metric->bound != BOUND_EXACT)
        html_printf(out, " <span class='tag warn'>%s bound</span>",
                    metric->bound == BOUND_LOWER ? "lower" : "upper");
    page_write_core_type(out, view.domain);
    html_printf(out, "</h3><p class='note'>%s</p>", metric->help ? metric->help : "");

    if (status_is_measured(view.metric->status)) {
        write_bars(out, view);
    } else {
        html_printf(out, "<p class='gap'>Not measured%s", metric->cause ? ": " : ".");
        html_prose(out, metric->cause ?: "");
        html_printf(out, "</p>");
    }
    html_printf(out, "</article>\n");
}

static void write_cards(Buffer *out, const Snapshot *snapshot, bool topdown, bool measured) {
    for (size_t i = 0; i < snapshot->n_domains; i++)
        for (size_t metric = 0; metric < snapshot->domains[i].n_metrics; metric++) {
            MetricView view = {&snapshot->domains[i], &snapshot->domains[i].metrics[metric]};
            if (status_is_measured(view.metric->status) == measured &&
                text_starts_with(view.metric->name, TOPDOWN_PREFIX) == topdown)
                write_card(out, view);
        }
}

void page_write_metrics(Buffer *out, const Snapshot *snapshot) {
    size_t n_metrics = 0, n_topdown = 0;
    for (size_t i = 0; i < snapshot->n_domains; i++)
        for (size_t metric = 0; metric < snapshot->domains[i].n_metrics; metric++, n_metrics++)
            n_topdown +=
                text_starts_with(snapshot->domains[i].metrics[metric].name, TOPDOWN_PREFIX);
    if (n_metrics == 0)
        return;

    html_printf(out, "<section id='metrics'><h2>Metrics <small>± is two standard errors of the "
                     "rotation</small></h2><div class='cards'>\n");
    write_cards(out, snapshot, false, true);
    write_cards(out, snapshot, false, false);
    html_printf(out, "</div>");
    if (n_topdown > 0) {
        html_printf(
            out,
            "<details class='more'><summary>Top-down, part by part</summary><div class='cards'>\n");
        write_cards(out, snapshot, true, true);
        write_cards(out, snapshot, true, false);
        html_printf(out, "</div></details>");
    }
    html_printf(out, "</section>\n");
}
