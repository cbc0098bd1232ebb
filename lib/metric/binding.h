/* Private to this folder: adds a formula that is written out to the domains that count its inputs.
 */
#pragma once

#include "metric/inputs.h"

/* @metrics has one for each kind of core. One without a name is left out, and one without a formula
 * must say why it is unavailable. A formula over the cores' events gets a value for each kind that
 * has them all, and one with an uncore event gets one for each socket. If @is_vendors, a metric
 * that lacks an input counts none. Returns 0, -ENOMEM, or -E2BIG before anything is added. */
int binding_add(Inputs *inputs, const Metric *metrics, bool is_vendors);

/* Adds @metric without its definition, as @unavailable, on every kind of core. */
int binding_add_unavailable(Builder *builder, const Metric *metric, Unavailable unavailable);

/* Makes @metric unsupported for the reason in the builder's error. Returns 0 or -ENOMEM. */
int binding_mark_unsupported(Builder *builder, Metric *metric);
