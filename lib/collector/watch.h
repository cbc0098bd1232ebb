/* Notices changes of the host that the samplers cannot follow by themselves: a CPU that was never
 * seen online, a switch of SMT, an uncore unit's new reader, the end of a refusal, or KVM's
 * mediated PMU. */
#pragma once

#include "collector/setup.h"

/* Starts as {0}. */
typedef struct Watch {
    uint64_t next_poll_ns, next_reader_poll_ns, next_kvm_poll_ns, quiet_until_ns;
    uint64_t next_probe_ns, probe_backoff_ns;
    CpuSet placeless; /* Online CPUs whose place has been looked for twice: that is enough. */
} Watch;

/* Keeps the context's online CPUs and the plan's stale facts fresh. Returns whether the host calls
 * for a new setup. */
bool watch_poll(Watch *watch, const Setup *setup, uint64_t now_ns);
