/* A vendor's formula as text for people. Pure. */
#pragma once

#include "catalog/sources/metric_list.h"

/* Returns the printable formula of @metric, times @factor and followed by @ending, with the names
 * of events in place of perfmon's aliases. NULL when out of memory. */
const char *vendor_text_of_formula(const VendorMetric *metric, double factor, const char *ending,
                                   Arena *arena);
