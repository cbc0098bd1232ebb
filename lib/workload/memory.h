/* Where pages are: the kernel's files on NUMA nodes, and on the memory of cgroups. One read can
 * take the kernel many milliseconds, so the inventory does them in a thread. */
#pragma once

#include "base/arena.h"
#include "base/cpu_set.h"
#include "base/workload.h"

#define MAX_HUGE_PAGE_SIZES 8

/* What stays the same between reads. */
typedef struct MemoryFiles {
    const char *root;
    /* Each controller is in the cgroup2 hierarchy, or on a hybrid host in one of cgroup v1. */
    const char *memory_mount, *hugetlb_mount;
    size_t n_nodes, n_huge_sizes;
    NodeMemory *nodes; /* They ascend. Their sizes are NaN. */
    uint64_t huge_sizes_kib[MAX_HUGE_PAGE_SIZES];
} MemoryFiles;

/* Looks below @root. Borrows that and @unified, the cgroup2 mount. Returns 0 or -ENOMEM. */
int memory_files_find(const char *root, const CpuSet *nodes, const char *unified, Arena *arena,
                      MemoryFiles *ret);

/* Both fill one element for each node, with NaN for what cannot be read, and allocate nothing. A
 * cgroup's pages include those of its children. */
void memory_read_nodes(const MemoryFiles *files, NodeMemory *nodes);
void memory_read_cgroup(const MemoryFiles *files, const char *path, NodePages *pages);

void node_pages_clear(NodePages *pages, size_t n_nodes);
