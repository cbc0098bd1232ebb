/* What becomes of the pipeline's slots, as one stacked bar per node. */
#include <math.h>

#include "status_page/parts.h"

typedef struct Share {
    const char *metric, *name;
} Share;

#define SHARE(metric, name)                                                                        \
    { TOPDOWN_PREFIX metric "_ratio", name }

static const struct Part {
    Share whole;
    const char *style;
    Share causes[2];
} parts[] = {
    {SHARE("retiring", "Retiring"),
     "mcdram",
     {SHARE("light_operations", "light"), SHARE("heavy_operations", "heavy")}},
    {SHARE("bad_speculation", "Bad speculation"),
     "guess",
     {SHARE("branch_mispredicts", "branches"), SHARE("machine_clears", "clears")}},
    {SHARE("frontend_bound", "Frontend bound"),
     "local",
     {SHARE("fetch_latency", "latency"), SHARE("fetch_bandwidth", "bandwidth")}},
    {SHARE("backend_bound", "Backend bound"),
     "remote",
     {SHARE("memory_bound", "memory"), SHARE("core_bound", "core")}},
    {SHARE("smt_contention", "SMT sibling"), .style = "cache"},
};

static double value_of(const DomainSnapshot *domain, Share share, size_t node) {
    if (!share.metric)
        return NAN;
    MetricView view = metric_view_find(domain, share.metric);
    return metric_view_is_measured(view) ? view.metric->node_values[node].value : NAN;
}

/* Returns a part of level 1 that is measured, if there is one. */
static MetricView find_any(const DomainSnapshot *domain) {
    MetricView view = metric_view_find(domain, parts[0].whole.metric);
    for (size_t i = 1; i < ARRAY_SIZE(parts) && !metric_view_is_measured(view); i++)
        view = metric_view_find(domain, parts[i].whole.metric);
    return view;
}

static void write_legend(Buffer *out, const DomainSnapshot *domain, const struct Part *part,
                         size_t node) {
    double value = value_of(domain, part->whole, node);
    if (isnan(value))
        return;
    html_printf(out, "<li><i class='%s'></i>%s <b>%s</b>", part->style, part->whole.name,
                figure_percent(value).text);
    for (const Share *cause = part->causes; cause < part->causes + ARRAY_SIZE(part->causes);
         cause++)
        if (!isnan(value = value_of(domain, *cause, node)))
            html_printf(out, "<small>%s %s</small>", cause->name, figure_percent(value).text);
    html_printf(out, "</li>");
}

static void write_node(Buffer *out, MetricView any, size_t node) {
    const DomainSnapshot *domain = any.domain;
    html_printf(out, "<div class='source'><h3>%s", figure_scope(domain, &domain->nodes[node]).text);
    page_write_core_type(out, domain);
    html_printf(out, "</h3>");
    if (isnan(any.metric->node_values[node].value)) {
        html_printf(out, "<p class='gap'>%s</p></div>\n",
                    metric_view_gap(any, &any.metric->node_values[node]));
        return;
    }
    html_printf(out, "<div class='stack' aria-hidden='true'>");
    for (const struct Part *part = parts; part < parts + ARRAY_SIZE(parts); part++)
        if (value_of(domain, part->whole, node) > 0)
            html_printf(out, "<i class='%s' style='width:%s'></i>", part->style,
                        figure_width(fmin(value_of(domain, part->whole, node), 1)).text);
    html_printf(out, "</div><ul class='legend causes'>");
    for (const struct Part *part = parts; part < parts + ARRAY_SIZE(parts); part++)
        write_legend(out, domain, part, node);
    html_printf(out, "</ul></div>\n");
}

void page_write_topdown(Buffer *out, const Snapshot *snapshot) {
    bool begun = false;
    for (size_t i = 0; i < snapshot->n_domains; i++) {
        MetricView any = find_any(&snapshot->domains[i]);
        if (!metric_view_is_measured(any))
            continue;
        if (!begun)
            html_printf(out, "<section id='topdown'><h2>Top-down <small>what the cores' time goes "
                             "into</small></h2><div class='card'>\n");
        begun = true;
        for (size_t node = 0; node < any.domain->n_nodes; node++)
            write_node(out, any, node);
    }
    if (begun)
        html_printf(out,
                    "<p class='note'>Shares of the pipeline's slots while the CPUs were not "
                    "halted. Their errors and caveats are with the metrics.</p></div></section>\n");
}
