#include "summary/sockets.h"

#include <math.h>

const SocketFigure socket_figures[N_SOCKET_FIGURES] = {
    {"memory_read_bytes_per_second", "Memory", "read", "memory_bandwidth", 0},
    {"memory_written_bytes_per_second", "Memory", "written", "memory_bandwidth", 1},
    {"local_latency_seconds", "DRAM latency", "local", "dram_latency_local", 0},
    {"remote_latency_seconds", "DRAM latency", "remote", "dram_latency_remote", 0},
    {"link_transmit_bytes_per_second", "Links", "sent", "socket_link_traffic_transmit", 0},
    {"link_receive_bytes_per_second", "Links", "received", "socket_link_traffic_receive", 0},
    {"package_watts", "Power", "package", "energy_package", 0},
    {"cores_watts", "Power", "cores", "energy_cores", 0},
    {"dram_watts", "Power", "DRAM", "energy_dram", 0},
};

Sockets sockets_of(const Snapshot *snapshot) {
    Sockets sockets = {0};
    for (size_t figure = 0; figure < N_SOCKET_FIGURES; figure++)
        for (size_t i = 0; i < snapshot->n_domains; i++) {
            MetricView view =
                metric_view_find(&snapshot->domains[i], socket_figures[figure].metric);
            if (metric_view_is_measured(view))
                sockets.views[figure] = view;
        }
    return sockets;
}

const Scope *sockets_next(const Sockets *sockets, const Scope *scope) {
    const Scope *next = NULL;
    for (const MetricView *it = sockets->views; it < sockets->views + N_SOCKET_FIGURES; it++)
        for (size_t i = 0; it->metric && i < it->domain->n_nodes; i++) {
            const Scope *own = &it->domain->nodes[i];
            if ((!scope || scope_compare(own, scope) > 0) &&
                (!next || scope_compare(own, next) < 0))
                next = own;
        }
    return next;
}

const MetricValue *sockets_find(const Sockets *sockets, size_t figure, const Scope *scope) {
    MetricView view = sockets->views[figure];
    if (!view.metric)
        return NULL;
    size_t index = scope_find(scope, view.domain->nodes, view.domain->n_nodes);
    return index < view.domain->n_nodes ? &view.metric->node_values[index] : NULL;
}

double sockets_value(const Sockets *sockets, size_t figure, const Scope *scope) {
    const MetricValue *value = sockets_find(sockets, figure, scope);
    if (!value)
        return NAN;
    return metric_kind_has_gauge(sockets->views[figure].metric->kind)
               ? value->value
               : value->rates[socket_figures[figure].total];
}
