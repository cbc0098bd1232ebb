/* Chooses the events that count in every turn, by which the counts of rotated events are corrected
 * (estimate/correction.h). They never take a counter that a requested event could have had. */
#pragma once

#include "plan/plan.h"

/* Whether the kernel takes one of the domain's offered events. One that needs a counter must have a
 * fixed one. */
typedef bool OfferedEventTest(void *userdata, size_t event);

/* Fills in plan->always_on, and adds a group for an offered event where one is needed. Below a
 * @duty of 1, only events without a counter are always on. Returns 0 or -ENOMEM. */
int plan_choose_always_on(Plan *plan, const Domain *domain, double duty, OfferedEventTest *test,
                          void *userdata);
