/* The cgroup2 file system: where it is, and whether it is of use. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "base/status.h"

#define HOST_MOUNT_REMEDY                                                                          \
    "mount the host's /sys/fs/cgroup into the container, read-only and at any path, as with a "    \
    "hostPath volume in the pod's spec"

typedef struct Hierarchy {
    char mount[PATH_MAX];
    bool is_whole;                /* False in a container, which sees one branch. */
    bool has_v1;                  /* A hierarchy of cgroup v1 is in use beside it. */
    Unavailable perf_unavailable; /* Why perf's records cannot name its cgroups. BPF still can. */
} Hierarchy;

/* Looks below @root. *ret_unavailable says why there is none, if that is so. Returns 0 or -ENOMEM.
 */
int hierarchy_find(const char *root, Hierarchy *ret, Unavailable *ret_unavailable);
