/* The facts about cores and nodes that a metric's definition may rest on, and that can change while
 * the host runs. */
#pragma once

#include "host/host.h"

enum {
    TOPOLOGY_SMT = 1,         /* Some core has a second thread online. */
    TOPOLOGY_SPLIT_CORE = 2,  /* Only some of a core's online threads are selected. */
    TOPOLOGY_LONE_THREAD = 4, /* With SMT on, a selected thread has no sibling online. */
    TOPOLOGY_CLUSTERS = 8,    /* Some socket's CPUs are in several NUMA nodes. */
};
/* Those that change when a known CPU comes or goes. */
#define TOPOLOGY_OF_THREADS (TOPOLOGY_SMT | TOPOLOGY_SPLIT_CORE | TOPOLOGY_LONE_THREAD)

/* Returns the facts that hold while the CPUs in @online are. */
unsigned topology_facts(const Host *host, const CpuSet *online, const CpuSet *selected);
