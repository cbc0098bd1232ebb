/* One value of a metric, for a scope, a NUMA node or a cgroup. Its parts may have been counted at
 * different times and on different PMUs. */
#pragma once

#include <math.h>

#include "estimate/blocks.h"
#include "snapshot/snapshot.h"

#define NO_METRIC_VALUE ((MetricValue){NAN, NAN, {NAN, NAN}, {NAN, NAN}, NAN, NAN, ERROR_KNOWN, 0})

/* Both take one source for each part of @metric. */

/* Sets the value, its standard error and the rates, over the rounds in which each part counted.
 * Returns the seconds that those rounds of the first part span. */
double metric_value_over_window(const Metric *metric, const PartSource *sources,
                                MetricValue *value);
/* Sets the totals and the running time. */
void metric_value_since_start(const Metric *metric, const PartSource *sources, MetricValue *value);
