/* The page at /: self-contained HTML. */
#pragma once

#include "base/buffer.h"
#include "snapshot/snapshot.h"

/* Appends to @out. @snapshot has its values per NUMA node. Returns 0 or -ENOMEM. */
int status_page_write(const Snapshot *snapshot, const ReloadStats *reloads, Buffer *out);
/* The same for /still. It does not reload itself, so what the reader unfolds stays open. */
int status_page_write_still(const Snapshot *snapshot, const ReloadStats *reloads, Buffer *out);
