/* The paths that service managers, container runtimes, Slurm and libvirt give their cgroups. Pure.
 */
#pragma once

#include <stddef.h>

#include "base/workload.h"

/* What a path says of its workload. */
typedef struct Identity {
    WorkloadName name;
    char pod_uid[37], container_id[65]; /* Empty unless it belongs to a pod. */
} Identity;

/* Returns the length of the nearest of @path and its ancestors that is a workload, or 0. */
size_t shapes_match_nearest(const char *path);

/* Any path gets a name: if it has no known shape, its last part. */
void shapes_identify(const char *path, Identity *ret);
