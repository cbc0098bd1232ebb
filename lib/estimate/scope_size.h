/* How many CPUs, cores, dies, packages and units a scope has, for formulas that divide by them. */
#pragma once

#include "estimate/derived_state.h"

/* Returns the size of the scopes from @first to @end of @domain, which are reported as one at the
 * aggregation @level. A CPU counts for the share of the window in which it was counted. @all has an
 * element for each domain, whose time sums must be up to date. The seconds are left at 0. */
FormulaScope scope_size(const Derived *all, size_t domain, size_t first, size_t end,
                        Aggregate level);
