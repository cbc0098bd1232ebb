/* Asks the kernel what it accepts before a plan relies on it. A probe opens only requested events,
 * and never enables them. */
#pragma once

#include "host/kernel.h"
#include "plan/host_plan.h"
#include "sampler/syscall_error.h"

/* Opens the event alone, which tells its own faults from those of a group. A top-down fraction
 * gets the slots leader that it needs. */
SyscallError probe_event(Kernel *kernel, const DomainPlan *planned, size_t event,
                         const Place *place);

/* The domain's limits, corrected by the size of the groups that the kernel takes. A guest may have
 * fewer counters than its model, and a host without SMT more. Skips the @refused events. */
PmuLimits probe_limits(Kernel *kernel, const DomainPlan *planned, const bool *refused,
                       const Place *place);

/* Whether the kernel takes the offered @event, and without a general counter: a guest may lack the
 * fixed one. */
bool probe_offered(Kernel *kernel, const DomainPlan *planned, size_t event, const Place *place);
