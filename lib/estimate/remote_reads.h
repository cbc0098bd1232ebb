/* Which of the metrics that are split per cgroup says how much a cgroup reads from other nodes. */
#pragma once

#include "estimate/round.h"
#include "plan/host_plan.h"

/* Returns an index into the series' metrics, or their number if none says so. */
size_t remote_reads_find_metric(const CgroupSeries *series);

/* That metric's numerator in @round, scaled to the whole of it. It is 0 where that is not counted.
 */
double remote_reads_in_round(const DomainPlan *planned, size_t metric, RoundCounts round);
