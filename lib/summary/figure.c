#include "summary/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

Figure figure_count(uint64_t count) {
    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "%" PRIu64, count);
    return figure;
}

Figure figure_percent(double ratio) {
    Figure figure;
    if (ratio > 0 && ratio < 0.0005)
        snprintf(figure.text, sizeof(figure.text), "<0.1" NBSP "%%");
    else if (fabs(ratio) < 1000)
        snprintf(figure.text, sizeof(figure.text), "%.1f" NBSP "%%", 100 * ratio);
    else
        snprintf(figure.text, sizeof(figure.text), "%.3g" NBSP "%%", 100 * ratio);
    return figure;
}

static Figure with_prefix(double value, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t prefix = 0;
    for (; fabs(value) >= 999.5 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
        value /= 1000;

    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.3g%s%s%s", value, prefix || *unit ? NBSP : "",
             prefixes[prefix], unit);
    return figure;
}

Figure figure_number(double value) {
    return with_prefix(value, "");
}

Figure figure_rate(const char *unit, double rate) {
    if (unit && strcmp(unit, "bytes") == 0)
        return with_prefix(rate, "B/s");
    if (unit && strcmp(unit, "joules") == 0)
        return with_prefix(rate, "W");
    Figure figure = with_prefix(rate, "");
    TEXT_APPEND(figure.text, "/s");
    return figure;
}

Figure figure_seconds(double seconds) {
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    size_t unit = 0;
    for (; seconds != 0 && fabs(seconds) < 0.9995 && unit + 1 < ARRAY_SIZE(units); unit++)
        seconds *= 1000;
    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.3g" NBSP "%s", seconds, units[unit]);
    return figure;
}

Figure figure_duration(uint64_t ns) {
    Figure figure;
    double seconds = ns_to_seconds(ns);
    if (seconds < 0.9995)
        snprintf(figure.text, sizeof(figure.text), "%.3g" NBSP "ms", 1000 * seconds);
    else
        snprintf(figure.text, sizeof(figure.text), "%.*f" NBSP "s", seconds < 100, seconds);
    return figure;
}

Figure figure_metric(const char *name, double value) {
    return text_ends_with(name, "_ratio") ? figure_percent(value) : figure_number(value);
}

Figure figure_margin(const char *name, double value, double margin) {
    if (text_ends_with(name, "_ratio"))
        return figure_number(ceil(1000 * margin) / 10);
    double last_digit = isnormal(value) ? pow(10, floor(log10(fabs(value))) - 2) : 0;
    return figure_number(last_digit > 0 ? last_digit * ceil(margin / last_digit) : margin);
}

static bool node_spans_sockets(const DomainSnapshot *domain, const Scope *scope) {
    for (const Scope *node = domain->nodes; node < domain->nodes + domain->n_nodes; node++)
        if (node->numa_node == scope->numa_node && node->socket != scope->socket)
            return true;
    return false;
}

Figure figure_scope(const DomainSnapshot *domain, const Scope *scope) {
    Figure figure = {"Host"};
    if (scope->numa_node >= 0 && node_spans_sockets(domain, scope))
        snprintf(figure.text, sizeof(figure.text), "Node %d, socket %d", scope->numa_node,
                 scope->socket);
    else if (scope->numa_node >= 0)
        snprintf(figure.text, sizeof(figure.text), "Node %d", scope->numa_node);
    else if (scope->socket >= 0)
        snprintf(figure.text, sizeof(figure.text), "Socket %d", scope->socket);
    return figure;
}
