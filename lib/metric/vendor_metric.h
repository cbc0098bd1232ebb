/* Private to this folder: the entries "vendor:NAME" and "vendor:GROUP". */
#pragma once

#include "metric/expander.h"

/* Returns -EINVAL, with the remedy, if @entry has left out the mark of a vendor's metric or group,
 * and else @code, with the message as it was. */
int vendor_metric_explain_unmarked(Expander *expander, const ConfigMetric *entry, int code);

/* @served has the names of the vendors' metrics that were added before. Groups overlap, so one that
 * is among them only gets the higher priority. */
int vendor_metric_add(Expander *expander, const ConfigMetric *entry, NameMap *served);
