/* How much of one domain's counts in the window were credited to a known cgroup. Pure. */
#pragma once

#include "estimate/window.h"
#include "plan/plan.h"

typedef struct Coverage {
    size_t n_members;
    const Plan *plan;
    double *round; /* Two columns, all and known, for each member, the busy time and all time. */
    Window window;
} Coverage;

/* Returns 0 or -ENOMEM. */
int coverage_init(Coverage *coverage, const Plan *plan, WindowShape shape, Arena *arena);

/* Adds a row of a method's tally to the round that is ending. */
void coverage_add(Coverage *coverage, const uint64_t *row, bool is_known, bool is_idle);
void coverage_end_round(Coverage *coverage, uint64_t length_ns);

/* The known share of the event that has fared worst, since a loss hits the events of those who
 * switch, and hardly those of a batch job or an idle CPU. Where no event has counted enough to
 * tell, it is that of the CPU time. NaN before anything has been counted. */
double coverage_share(const Coverage *coverage);
/* Whether any cgroup at all was known. */
bool coverage_has_any(const Coverage *coverage);
