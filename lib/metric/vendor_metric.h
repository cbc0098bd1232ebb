/* Private to this folder: the entries "vendor:NAME" and "vendor:GROUP". */
#pragma once

#include "metric/expander.h"

/* @served has the names of the vendors' metrics that were added before. Groups overlap, so one that
 * is among them only gets the higher priority. */
int vendor_metric_add(Expander *expander, const ConfigMetric *entry, NameMap *served);
