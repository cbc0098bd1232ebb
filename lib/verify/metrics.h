/* The built-in metrics as the daemon would open and compute them on this host. */
#pragma once

#include "catalog/catalog.h"
#include "host/kernel.h"
#include "metric/resolve.h"

#define CHECKED_MAX_INPUTS 8

typedef struct CheckedMetric {
    const char *why_not; /* NULL if it can be opened. Only then is the rest filled in. */
    const char *requests;
    Bound bound, bound_with_clusters; /* The second is the daemon's on this host. */

    size_t n_inputs;
    const char *labels[CHECKED_MAX_INPUTS];
    struct perf_event_attr attributes[CHECKED_MAX_INPUTS]; /* One group, with its leader first. */
    const Formula *formula;                                /* NULL for the bandwidth. */
    /* From the counts to a numerator and a denominator, to bytes read and bytes written, or to
     * a plain total. */
    double weights[2][CHECKED_MAX_INPUTS];

    const char *device; /* NULL for a metric of the cores. */
    size_t n_instances; /* Of its PMU. */
    const PmuInstance *instances;
} CheckedMetric;

typedef struct MetricSet MetricSet;

/* Resolves and plans every built-in metric. Borrows @host and @catalog. */
int metric_set_new(const Host *host, const Catalog *catalog, MetricSet **ret, Error *error);
MetricSet *metric_set_free(MetricSet *set);
DEFINE_CLEANUP(MetricSet, metric_set_free);

/* The kinds of core: two on a hybrid CPU, and else one, whose type is NULL. */
size_t metric_set_n_kinds(const MetricSet *set);
const char *metric_set_core_type(const MetricSet *set, size_t kind);
const CpuSet *metric_set_cpus(const MetricSet *set, size_t kind);

/* The result's texts live as long as @set. */
CheckedMetric metric_set_find(const MetricSet *set, size_t kind, const char *name);
