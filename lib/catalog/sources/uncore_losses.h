/* What some releases of perf's files have lost of Intel's uncore events. Such an entry opens, and
 * counts something else. */
#pragma once

#include "host/cpu_id.h"

/* Whether the code of the event @name has a ninth bit, which Linux 6.12's files leave out. */
bool uncore_has_ninth_bit(const CpuId *cpu_id, const char *name);

/* Whether @name means nothing without a umask or a filter. Where the lower byte of a umask is 0,
 * perf's files drop all of it. */
bool uncore_needs_selector(const CpuId *cpu_id, const char *name);
