/* One value of a metric, for a scope, a NUMA node or a cgroup. Its parts may have been counted at
 * different times and on different PMUs. */
#pragma once

#include <math.h>

#include "estimate/totals.h"
#include "snapshot/snapshot.h"

#define NO_METRIC_VALUE ((MetricValue){NAN, NAN, {NAN, NAN}, {NAN, NAN}, NAN, NAN})

/* The subjects whose counts are added up for one part of the metric. */
typedef struct PartSource {
    const Totals *totals;
    size_t first_subject, end_subject;
    double coverage;       /* Below 1, the part adds to the standard error. */
    double rounds_per_row; /* Of the window. */
    FormulaScope size;     /* That of the first part is used, if the formula needs one. */
} PartSource;

/* Both take one source for each part of @metric. */

/* Sets the value, its standard error and the rates, over the rounds in which each part counted.
 * Returns the seconds that those rounds of the first part span. */
double metric_value_over_window(const Metric *metric, const PartSource *sources,
                                MetricValue *value);
/* Sets the totals and the running time. */
void metric_value_since_start(const Metric *metric, const PartSource *sources, MetricValue *value);
