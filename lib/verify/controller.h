/* Counts what a pass adds to the traffic of a socket's memory controllers or links.
 *
 * They count for all tasks and devices. So each pass is followed by a rest of the same length,
 * whose traffic is taken off, and the result is the median of several such pairs. */
#pragma once

#include "verify/counting.h"
#include "verify/judge.h"

/* Gives the bytes of the metric's first or second @total for each byte that the workload moves.
 * Any error is a reason to skip. */
int controller_measure(const Counting *counting, const CheckedMetric *metric, size_t total,
                       const Expectation *expected, Workload *workload, double *ret, Error *error);
