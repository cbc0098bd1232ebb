/* Memory, links and power, as a table with a column for each socket. */
#include "summary/sockets.h"

#include <math.h>

#include "status_page/parts.h"

static void write_cell(Buffer *out, const Sockets *sockets, size_t figure, const Scope *scope) {
    MetricView view = sockets->views[figure];
    const MetricValue *found = sockets_find(sockets, figure, scope);
    double value = sockets_value(sockets, figure, scope);
    if (isnan(value))
        html_printf(out, "<td class='gap'>%s</td>",
                    found ? metric_view_gap(view, found) : "not counted");
    else if (metric_kind_has_gauge(view.metric->kind))
        html_printf(out, "<td><b>%s</b></td>", figure_seconds(value).text);
    else
        html_printf(out, "<td><b>%s</b></td>", figure_rate(view.metric->unit, value).text);
}

void page_write_sockets(Buffer *out, const Snapshot *snapshot) {
    Sockets sockets = sockets_of(snapshot);
    const Scope *first = sockets_next(&sockets, NULL);
    if (!first)
        return;
    html_printf(out, "<section id='sockets'><h2>Sockets <small>memory, links and power</small></h2>"
                     "<div class='card'><div class='scroll' tabindex='0'><table class='list'>"
                     "<tr><th>Figure</th>");
    /* A socket is in no node, so its name needs no domain. */
    for (const Scope *it = first; it; it = sockets_next(&sockets, it))
        html_printf(out, "<th>%s</th>", figure_scope(&(DomainSnapshot){0}, it).text);
    html_printf(out, "</tr>\n");

    for (size_t i = 0; i < N_SOCKET_FIGURES; i++) {
        if (!sockets.views[i].metric)
            continue;
        html_printf(out, "<tr><th scope='row'>%s, %s</th>", socket_figures[i].topic,
                    socket_figures[i].name);
        for (const Scope *it = first; it; it = sockets_next(&sockets, it))
            write_cell(out, &sockets, i, it);
        html_printf(out, "</tr>\n");
    }
    html_printf(out,
                "</table></div><p class='note'>Memory is what the socket's own DRAM did, whoever "
                "asked. Latency is what its own cores waited.</p></div></section>\n");
}
