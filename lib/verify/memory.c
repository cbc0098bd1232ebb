#include "verify/memory.h"

#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/container.h"
#include "base/file.h"
#include "verify/loops.h"
#include "verify/proc_field.h"

#define PAGES_PER_QUERY 512

static const struct Hierarchy {
    const char *controller; /* As /proc/self/cgroup names it. */
    const char *mount, *limits[2], *usage, *reclaimable;
} hierarchies[] = {
    {"", "", {"memory.max", "memory.high"}, "memory.current", "inactive_file"},
    {"memory",
     "/memory",
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     "total_inactive_file"},
};

/* A file that is missing, or that says "max", gives UINT64_MAX. */
static uint64_t read_bytes(const char *folder, const char *name) {
    char text[32], *end = NULL;
    if (file_read_value(text, sizeof(text), "%s/%s", folder, name) < 0)
        return UINT64_MAX;
    uint64_t bytes = strtoull(text, &end, 10);
    return end == text ? UINT64_MAX : bytes;
}

static uint64_t room_in_cgroup(const struct Hierarchy *hierarchy, const char *folder) {
    uint64_t limit = UINT64_MAX;
    for (size_t i = 0; i < ARRAY_SIZE(hierarchy->limits) && hierarchy->limits[i]; i++) {
        uint64_t bytes = read_bytes(folder, hierarchy->limits[i]);
        limit = MIN(limit, bytes);
    }
    if (limit == UINT64_MAX)
        return limit;
    ProcField cache = proc_field(hierarchy->reclaimable, "%s/memory.stat", folder);
    uint64_t used = read_bytes(folder, hierarchy->usage);
    uint64_t reclaimable = strtoull(cache.text, NULL, 10);
    used -= MIN(used, reclaimable);
    return limit - MIN(limit, used);
}

/* Goes up to the mount itself, which in a container is its cgroup, whatever @path says. */
static uint64_t room_in_ancestors(const char *root, const struct Hierarchy *hierarchy, char *path) {
    for (uint64_t least = UINT64_MAX;;) {
        char folder[2 * PATH_MAX];
        snprintf(folder, sizeof(folder), "%s/sys/fs/cgroup%s%s", root, hierarchy->mount, path);
        uint64_t room = room_in_cgroup(hierarchy, folder);
        least = MIN(least, room);
        char *slash = strrchr(path, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static uint64_t room_in_cgroups(const char *root) {
    char line[PATH_MAX];
    snprintf(line, sizeof(line), "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return UINT64_MAX;

    uint64_t least = UINT64_MAX;
    while (fgets(line, sizeof(line), file)) { /* "0::/path" or "4:cpu,memory:/path" */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        for (const char *name; path && (name = strsep(&controllers, ","));)
            for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++)
                if (strcmp(name, hierarchies[i].controller) == 0) {
                    uint64_t room = room_in_ancestors(root, &hierarchies[i], path);
                    least = MIN(least, room);
                }
    }
    fclose(file);
    return least;
}

int memory_check_room(const char *root, int node, Error *error) {
    ProcField free_kib =
        node == ANY_NODE
            ? proc_field("MemAvailable", "%s/proc/meminfo", root)
            : proc_field("MemFree", "%s/sys/devices/system/node/node%d/meminfo", root, node);
    char place[32] = "the host";
    if (node != ANY_NODE)
        snprintf(place, sizeof(place), "node %d", node);
    size_t free_mib = strtoull(free_kib.text, NULL, 10) / 1024;
    if (free_mib < NEEDED_MIB)
        return error_set(error, -ENOSPC, NO_ORIGIN,
                         "it needs %zu MiB of free memory, but %s shows %zu MiB", NEEDED_MIB, place,
                         free_mib);
    free_mib = room_in_cgroups(root) / BYTES_PER_MIB;
    if (free_mib < NEEDED_MIB)
        return error_set(error, -ENOSPC, NO_ORIGIN,
                         "it needs %zu MiB of free memory, but the limit of its cgroup leaves %zu "
                         "MiB; raise that limit",
                         NEEDED_MIB, free_mib);
    return 0;
}

static int placement_error(Error *error, const char *call, int code) {
    /* No capability makes containerd's default profile allow move_pages. */
    const char *remedy = remedy_here("; allow that call in the seccomp profile",
                                     "; set seccompProfile.type to Unconfined in the pod's spec");
    return error_set(error, -code, NO_ORIGIN, "cannot place memory on a node: %s: %s%s", call,
                     strerror(code), code == EPERM ? remedy : "");
}

/* MPOL_BIND would call the OOM killer if the node filled up meanwhile. This spills over instead,
 * which region_confirm() notices. Automatic NUMA balancing leaves both policies alone. */
static int prefer_node(const Region *region, Error *error) {
    struct bitmask *nodes = numa_allocate_nodemask();
    numa_bitmask_setbit(nodes, (unsigned)region->node);
    long r = mbind(region->bytes, region->size, MPOL_PREFERRED, nodes->maskp, nodes->size + 1, 0);
    int code = errno;
    numa_free_nodemask(nodes);
    return r < 0 ? placement_error(error, "mbind", code) : 0;
}

int region_init(Region *region, size_t size, int node, Error *error) {
    /* It asks for no huge pages, for which the kernel might move the pages of others. */
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *region = (Region){bytes == MAP_FAILED ? NULL : bytes, size, node};
    if (!region->bytes)
        return error_set(error, -ENOSPC, NO_ORIGIN, "cannot map %zu KiB: %s", size / 1024,
                         strerror(errno));
    int r = node == ANY_NODE ? 0 : prefer_node(region, error);
    if (r < 0)
        return r;
    memset(region->bytes, FILL_BYTE, size);
    return region_confirm(region, error);
}

void region_done(Region *region) {
    if (region->bytes)
        munmap(TAKE(region->bytes), region->size);
}

int region_confirm(const Region *region, Error *error) {
    if (region->node == ANY_NODE)
        return 0;
    size_t page_size = (size_t)getpagesize(), n_pages = region->size / page_size, n_elsewhere = 0;
    for (size_t first = 0; first < n_pages; first += PAGES_PER_QUERY) {
        void *pages[PAGES_PER_QUERY];
        int nodes[PAGES_PER_QUERY];
        size_t count = MIN(n_pages - first, PAGES_PER_QUERY);
        for (size_t i = 0; i < count; i++)
            pages[i] = region->bytes + (first + i) * page_size;
        if (numa_move_pages(0, count, pages, NULL, nodes, 0) < 0) /* It only asks. */
            return placement_error(error, "move_pages", errno);
        for (size_t i = 0; i < count; i++)
            n_elsewhere += nodes[i] != region->node;
    }
    if (n_elsewhere > n_pages / 100) /* A page is on no node while compaction moves it. */
        return error_set(error, -ENOSPC, NO_ORIGIN,
                         "the kernel did not keep %zu of %zu pages on node %d; free some memory "
                         "there",
                         n_elsewhere, n_pages, region->node);
    return 0;
}
