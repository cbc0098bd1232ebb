/* Visits every cgroup, parents first and one at a time, so that the caller can stop anywhere and go
 * on later. It allocates nothing: a host that is short of memory must still be measured. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WALK_MAX_DEPTH 24 /* Each level holds a descriptor. */

/* Starts as zeros. */
typedef struct Walk {
    uint64_t id;         /* Of the present cgroup: the folder's inode, as the kernel reports it. */
    char path[PATH_MAX]; /* It starts with a slash. */
    bool has_gaps;       /* Memory or descriptors ran out, so some cgroups were passed over. */

    size_t depth;
    struct WalkLevel {
        int fd;
        size_t path_length, offset, size;
        /* Unlike a file's, a cgroup's name may be as long as a path. An entry that does not fit
         * would end the listing. */
        alignas(struct dirent64) char entries[sizeof(struct dirent64) + PATH_MAX];
    } levels[WALK_MAX_DEPTH];
} Walk;

/* Each moves to a cgroup, or returns false if there is none left. The first moves to the root.
 * Cgroups that vanish on the way are passed over. */
bool walk_start(Walk *walk, const char *mount);
bool walk_next(Walk *walk);
/* Closes what an unfinished walk holds. */
void walk_stop(Walk *walk);
