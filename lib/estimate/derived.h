/* One domain's values as a scrape sees them. They are derived only when somebody asks. */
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

/* Takes the values that @match names from @old, so that no series is missing after a reload. */
void derived_take_over(Derived *derived, const Derived *old, const DomainMatch *match);
