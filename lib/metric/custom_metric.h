/* Private to this folder: binds a user's formula to events. */
#pragma once

#include "metric/expander.h"

int custom_metric_add(Expander *expander, const ConfigMetric *entry);
