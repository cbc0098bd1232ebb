/* Whether this host reads remote memory, and how far that number can be trusted. Pure. */
#pragma once

#include "summary/metric_view.h"

typedef enum ShareLevel {
    SHARE_NONE,       /* Not configured, not measured, or no DRAM read at all. */
    SHARE_NEGLIGIBLE, /* There is too little traffic for the share to matter. */
    SHARE_LOW,
    SHARE_RAISED,
    SHARE_HIGH,
} ShareLevel;

/* The first that applies. */
typedef enum Trust {
    TRUST_SOME_CPUS,
    TRUST_TOO_EARLY, /* There is no error bar yet. */
    TRUST_BURSTS,    /* There is none, because the turns missed bursts. */
    TRUST_ROUGHLY,
    TRUST_AS_BOUND,
    TRUST_UNCONFIRMED, /* The count is precise, but no hardware has confirmed what it counts. */
    TRUST_FULLY,
} Trust;

/* The remote share over the nodes that counted. With SHARE_NONE only @view is of use. */
typedef struct Locality {
    MetricView view; /* Of a hybrid CPU's two, the one that is measured best. */
    ShareLevel level;
    Trust trust;
    bool is_confirmed; /* The CPU's table has been checked on hardware. */
    double remote_rate, dram_rate;
    double margin; /* Two standard errors, on the worst node. NaN if one node has none. */
    ErrorGap error_gap;
    double coverage; /* On the worst node. */
    size_t n_nodes, top_node;
} Locality;

/* @snapshot has its values per NUMA node. */
Locality locality_of(const Snapshot *snapshot);
