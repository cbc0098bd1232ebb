/* Private to this folder: the messages for a name that means nothing, with what may have been
 * meant. Their messages have no origin, and the unknown_*() return -ENOENT or -ENOMEM. */
#pragma once

#include "catalog/sources/metric_list.h"
#include "metric/builder.h"

/* @name is in the formula of @entry. The error must already say why it is no event. */
int unknown_input(Builder *builder, const MetricList *metrics, const ConfigMetric *entry,
                  const char *name);
/* Likewise for a name that is refused as an event. Returns -EINVAL. */
int refused_input(Builder *builder, const ConfigMetric *entry, const char *name);
/* @name starts with VENDOR_MARK. */
int unknown_vendor_metric(Builder *builder, const MetricList *metrics, const char *name);
