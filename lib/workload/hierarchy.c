#include "workload/hierarchy.h"

#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/container.h"
#include "base/file.h"

#define ROOT_CGROUP_ID 1

/* Of several mounts, prefers the one that shows most: a cgroup's ID is above its parent's. Where a
 * node is itself a container, none shows the whole hierarchy. */
static int find_mount(const char *root, Hierarchy *ret) {
    char path[PATH_MAX], line[2 * PATH_MAX];
    snprintf(path, sizeof(path), "%s/proc/self/mounts", root);
    FILE *mounts = setmntent(path, "re");
    if (!mounts)
        return -errno;

    *ret = (Hierarchy){0};
    struct mntent entry;
    struct stat status;
    ino_t lowest_id = 0;
    while (!ret->is_whole && getmntent_r(mounts, &entry, line, sizeof(line))) {
        snprintf(path, sizeof(path), "%s%s", root, entry.mnt_dir);
        if (strcmp(entry.mnt_type, "cgroup2") != 0 || stat(path, &status) < 0)
            continue;
        ret->is_whole = status.st_ino == ROOT_CGROUP_ID;
        if (!ret->mount[0] || status.st_ino < lowest_id) {
            memcpy(ret->mount, path, sizeof(path));
            lowest_id = status.st_ino;
        }
    }
    endmntent(mounts);
    return ret->mount[0] ? 0 : -ENOENT;
}

/* Each line of /proc/self/cgroup is "hierarchy:controllers:path". Only v1 names controllers. */
static void find_v1_controllers(char *lines, bool *ret_any, bool *ret_perf_event) {
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        for (const char *name; (name = strsep(&controllers, ","));) {
            *ret_any |= *name && !strchr(name, '=');
            *ret_perf_event |= strcmp(name, "perf_event") == 0;
        }
    }
}

int hierarchy_find(const char *root, Hierarchy *ret, Unavailable *ret_unavailable) {
    *ret_unavailable = (Unavailable){0};
    int r = find_mount(root, ret);
    if (r < 0) {
        *ret_unavailable = (Unavailable){
            STATUS_UNSUPPORTED, "no cgroup2 file system is mounted",
            remedy_here("boot with systemd.unified_cgroup_hierarchy=1",
                        HOST_MOUNT_REMEDY "; the node needs cgroup v2, alone or beside v1")};
        return r == -ENOMEM ? r : 0;
    }

    char text[4 * PATH_MAX];
    bool has_v1 = false, perf_event_is_v1 = false;
    if (file_read_value(text, sizeof(text), "%s/proc/self/cgroup", root) >= 0) {
        ret->has_v1 = strncmp(text, "0::", 3) != 0; /* The line of v2 comes last. */
        find_v1_controllers(text, &has_v1, &perf_event_is_v1);
    }
    /* The kernel gives cgroups a perf state of their own once any controller has been moved. */
    bool is_untouched =
        !has_v1 && ret->is_whole &&
        file_read_value(text, sizeof(text), "%s/cgroup.subtree_control", ret->mount) >= 0 && !*text;

    if (perf_event_is_v1)
        ret->perf_unavailable = (Unavailable){
            STATUS_UNSUPPORTED,
            "the perf_event controller belongs to cgroup v1, so perf does not report v2's cgroups",
            remedy_here("boot with cgroup_no_v1=perf_event or systemd.unified_cgroup_hierarchy=1",
                        "use a node that has only cgroup v2")};
    else if (is_untouched)
        ret->perf_unavailable = (Unavailable){
            STATUS_UNSUPPORTED, "perf tells no cgroups apart until a controller has been enabled",
            "write +pids to cgroup.subtree_control at the cgroup2 root, and reload"};
    return 0;
}
