/* Private to this folder: binds a built-in metric to the events that this CPU's table gives it. */
#pragma once

#include "metric/builder.h"

int builtin_metric_add(Builder *builder, const ConfigMetric *entry);
/* Adds the event that @name stands for in the formula of @model. */
int builtin_metric_add_input(Builder *builder, size_t kind, const ModelMetric *model,
                             const char *name, Origin origin, MetricInput *ret_input);
