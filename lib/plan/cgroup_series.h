/* Which events and metrics each cgroup gets series for, and what need not be read for them.
 * Top-down is dear to read at a context switch, so it has none unless the config lists it. */
#pragma once

#include "plan/host_plan.h"

/* Fills in what @plan says of cgroups, once all its domains are planned. Returns 0 or -ENOMEM. */
int cgroup_series_choose(HostPlan *plan);

/* Returns why a planned @metric of the cores cannot be split per cgroup, or NULL if it can. */
const char *cgroup_series_obstacle(const HostPlan *plan, const Metric *metric);
