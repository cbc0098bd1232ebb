/* The rows that `metrics` prints: the built-in metrics, the config's and the vendors'. */
#pragma once

#include "commands/listing.h"
#include "metric/resolution.h"

/* Texts that do not apply are NULL. */
typedef struct MetricRow {
    ModelMetric metric; /* Of the config's and the vendors', only the texts are set. */
    const char *core_type;
    const char *status; /* "supported", "unsupported", "depends_on_host" or "configured". */
    const char *reason; /* Why it is not measured. */
    const Metric *planned;
    const Resolution *resolution; /* That has @planned. */
    const char *unit;

    const char *served_name; /* This one and the rest are set for a vendor's. */
    const char *groups;
    Origin origin;
} MetricRow;

/* Starts as {0}. */
typedef struct MetricRows {
    size_t n_rows, capacity;
    MetricRow *rows;
    struct MetricList *vendors;
    Resolution *of_builtins, *of_others;
    Buffer warnings; /* A line each. */
} MetricRows;

/* Finds the metrics that any of the @patterns matches, or all if there is none. A pattern is a
 * name, a glob, or the name of a set or a group. The rows borrow from @listing, whose catalog must
 * be loaded. Returns 0, -ENOENT for a pattern that matches nothing, or another negative errno. */
int metric_rows_collect(const Listing *listing, const char *const *patterns, size_t n_patterns,
                        MetricRows *all, Error *error);
void metric_rows_done(MetricRows *all);

UNUSED static inline void metric_rows_donep(MetricRows *all) {
    metric_rows_done(all);
}
