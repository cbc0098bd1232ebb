/* What the PMUs outside the cores say of each socket: memory, links and power. */
#pragma once

#include "summary/metric_view.h"

#define N_SOCKET_FIGURES 9

typedef struct SocketFigure {
    const char *key;          /* For programs: "memory_read_bytes_per_second". */
    const char *topic, *name; /* For people: "Memory", "read". */
    const char *metric;
    size_t total; /* Which of the metric's totals it is the rate of, if it has no gauge. */
} SocketFigure;

extern const SocketFigure socket_figures[N_SOCKET_FIGURES];

typedef struct Sockets {
    MetricView views[N_SOCKET_FIGURES]; /* Without a metric where the figure is not measured. */
} Sockets;

Sockets sockets_of(const Snapshot *snapshot);
/* Returns the lowest socket that has a figure and comes after @scope, or NULL. @scope may be NULL.
 * Where the config aggregates by host, that is the only one. */
const Scope *sockets_next(const Sockets *sockets, const Scope *scope);
/* Returns NULL if @figure is not measured for @scope. */
const MetricValue *sockets_find(const Sockets *sockets, size_t figure, const Scope *scope);
/* Returns a latency or a rate, which may be NaN. */
double sockets_value(const Sockets *sockets, size_t figure, const Scope *scope);
