/* One domain's values as a scrape sees them. They are derived when somebody asks. */
#pragma once

#include "estimate/derived_state.h"

/* Returns 0 or -ENOMEM. */
int derived_init(Derived *derived, const HostPlan *plan, const HostTotals *totals, size_t domain,
                 Arena *arena);

/* Updates the values of @all, which has one element for each domain. While a window is empty only
 * the totals change: other values that a reload has carried over stand until a round ends. */
void derived_update(Derived *all, const CpuSet *online);
/* Follows derived_update(), and adds the values for each NUMA node. */
void derived_update_nodes(Derived *all, const CpuSet *online);

/* Keeps the standard errors of one metric whose window has turned over, for later ones to draw on.
 * So those do not depend on when scrapes come. Returns false if there was no such metric. */
bool derived_remember_errors(Derived *all, const CpuSet *online);
