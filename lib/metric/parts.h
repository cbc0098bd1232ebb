/* Which inputs of a metric are counted together, and what follows from that. */
#pragma once

#include "metric/resolution.h"

/* Gives @metric its own copy of @inputs, in @arena. Those with the same domain and part number
 * become one part. This also settles the kind of the metric and the weights of its totals. Returns
 * 0 or -ENOMEM. */
int parts_set_inputs(Metric *metric, const MetricInput *inputs, Arena *arena);

/* Gives each domain an input set for each part that lies in it, in place of those that it had.
 * Returns 0 or -ENOMEM. */
int parts_make_sets(Resolution *resolution);
