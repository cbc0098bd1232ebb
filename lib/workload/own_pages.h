/* The kernel's files give the pages of a cgroup and all below it. But a workload that lies inside
 * another has CPU time of its own, so its pages must not be held against the outer one's. */
#pragma once

#include "workload/inventory.h"

/* Gives the pages of the tracked path at @index, less those of the tracked paths below it, for each
 * of @n_nodes. Returns false if they cannot be told. */
bool own_pages_find(const Registry *registry, size_t index, uint64_t now_ns, size_t n_nodes,
                    NodePages *ret);
