/* Measures what a config asks for on one host: resolves, plans, opens, rotates and recovers. It
 * owns no timer: its caller runs collector_step() when it is due. */
#pragma once

#include "collector/options.h"
#include "plan/host_plan.h"
#include "snapshot/snapshot.h"

typedef struct Collector Collector;

/* Borrows nothing from @config. What the host refuses is no error: it gets a status and a problem.
 * Returns 0, -ENOMEM, -EIO if the host cannot be read, or another errno for a fault in the config.
 */
int collector_new(const Config *config, const CollectorOptions *options, Collector **ret,
                  Error *error);
Collector *collector_free(Collector *collector);
DEFINE_CLEANUP(Collector, collector_free);

/* Has the next steps switch to another config, while counting and snapshots go on. Groups and
 * totals whose definition is unchanged carry on. On failure nothing changes. */
void collector_reload(Collector *collector, ReloadRequest request);
/* It ends a little after its conclusion, once the old setup is freed. Ask for no other until then.
 */
bool collector_is_reloading(const Collector *collector);

#define COLLECTOR_FINISHED UINT64_MAX

/* Does what is due, for about a millisecond at most, and returns when to call it again, on the
 * kernel's clock. That is in the past while a sweep is under way. Calling early does no harm. */
uint64_t collector_step(Collector *collector);

/* The mean length of the longest round that has turns, or 0. A run lasts whole rounds. */
uint64_t collector_round_ns(const Collector *collector);
/* Ends a run early; step it on until it has finished. A round with turns runs to its end, unless
 * @cuts_round is set: then the slots that have not had their turn add nothing for it. */
void collector_finish(Collector *collector, bool cuts_round);

/* Paused, it holds no perf event open. Follow this, and a reload, with collector_step(). */
void collector_set_paused(Collector *collector, bool paused);

/* The state at the end of the last round. Makes no system call. Valid until the next call of
 * another function here. The second also fills in the values per NUMA node. */
const Snapshot *collector_snapshot(Collector *collector);
const Snapshot *collector_snapshot_with_nodes(Collector *collector);

/* Its used domains are those of the snapshot. Valid as long as a snapshot is. */
const HostPlan *collector_plan(const Collector *collector);
/* What its totals and windows take once all are in use. */
size_t collector_totals_bytes(const Collector *collector);

/* The snapshot's problems, without the cost of its values. */
const Problem *collector_problems(Collector *collector, size_t *ret_n_problems);
/* Whether every domain has ended a round since the start. */
bool collector_is_ready(const Collector *collector);
