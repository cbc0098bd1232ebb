/* What the status page shows, as the JSON that docs/status-api.md describes. */
#pragma once

#include "base/buffer.h"
#include "snapshot/snapshot.h"

/* @snapshot has its values per NUMA node, and @reloads may be NULL. Returns 0 or -ENOMEM. */
int status_json_write(const Snapshot *snapshot, const ReloadStats *reloads, Buffer *out);
