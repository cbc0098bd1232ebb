/* Keeps the inventory of cgroups going between sweeps, and joins it with the counts. */
#pragma once

#include "plan/host_plan.h"
#include "sampler/context.h"
#include "workload/registry.h"

typedef struct Workloads Workloads;

/* Borrows its arguments. Returns 0 or -ENOMEM. */
int workloads_new(Context *context, const Host *host, const HostPlan *plan, Registry *registry,
                  Workloads **ret);
Workloads *workloads_free(Workloads *workloads);
DEFINE_CLEANUP(Workloads, workloads_free);
/* What workloads_new() takes for the rows of its snapshot. */
size_t workloads_bytes(const HostPlan *plan);

/* Scans all cgroups, and takes over from @old, which may be NULL. Returns 0 or -ENOMEM. */
int workloads_start(Workloads *workloads, const Workloads *old);

/* Follows the samplers' step, and uses the time until they are next due, at @samplers_due_ns.
 * Returns when the collector is next due. With UINT64_MAX the run is over, and this waits for the
 * reads that are under way. */
uint64_t workloads_step(Workloads *workloads, uint64_t samplers_due_ns);

/* What the kernel tells of no workload's pages, on a host where that matters. */
typedef enum PageGap { GAP_NONE, GAP_ALL_PAGES, GAP_HUGE_PAGES } PageGap;
PageGap workloads_find_gap(const Workloads *workloads);

/* Why pods have no names, if there are any and that is so. */
Unavailable workloads_pod_names(const Workloads *workloads);

/* The result lasts until the next step. */
const WorkloadsSnapshot *workloads_snapshot(Workloads *workloads, const CgroupsSnapshot *counts);
