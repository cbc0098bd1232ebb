/* Which cgroups exist, and whose series each one counts for.
 *
 * Every cgroup belongs to a path: the nearest of itself and its ancestors that the config selects,
 * or else its own. A selected path takes in its children, and outlives a service's restart. Up to
 * the config's max of them are tracked, which means that they have a number and series. The rest
 * wait, and count as "other".
 *
 * Cgroups become known by the kernel's announcements and by scans. A scan goes in steps of about a
 * millisecond at most. After it, what has long been gone is forgotten, and waiting paths take the
 * places of dead ones and of much less busy ones. */
#pragma once

#include "base/name_map.h"
#include "config/config.h"
#include "workload/hierarchy.h"

/* How long a path that has vanished keeps its series, unless another needs its place. */
#define CGROUP_GRACE_NS (180 * NS_PER_S)
#define REGISTRY_STEP_CGROUPS 200 /* The most that one step of a scan visits or forgets. */

typedef struct Tracked {
    char *path;
    uint64_t seen_ns;
    size_t number; /* From 1 to the config's max while it is tracked; else 0. Numbers are reused. */
    bool is_selected;
    /* Moving averages up to @load_ns: the CPUs that it used, and the remote reads a second that it
     * added to "other". */
    double load, remote_load;
    uint64_t load_ns;
    struct Workload *workload; /* The inventory's. It is freed when the path loses its number. */
} Tracked;

/* Set the first four fields, and leave the rest zero. */
typedef struct Registry {
    Hierarchy hierarchy;
    const CgroupsConfig *config;
    void (*dropping)(const Tracked *tracked, void *userdata); /* May be NULL. */
    void *userdata;

    size_t n_tracked, tracked_capacity;
    Tracked **tracked; /* Sorted by path. */
    size_t n_free_numbers, free_numbers_capacity;
    size_t *free_numbers;
    uint64_t n_changes; /* Grows with each change of @tracked, and with each scan. */

    /* As of the last scan. */
    size_t n_overflow; /* Live paths that wait. */
    size_t n_cgroups;
    bool pattern_has_matched[CONFIG_MAX_PATTERNS]; /* Since the start. */

    size_t n_paths, paths_capacity, n_known, known_capacity;
    Tracked **paths;
    struct KnownCgroup **known;
    NameMap path_indexes, known_indexes;

    struct Walk *walk;
    enum { SCAN_RESTING, SCAN_WALKING, SCAN_FORGETTING } phase;
    uint64_t n_scans, n_finished_scans; /* The first counts those that have begun. */
    uint64_t scan_ns, finished_scan_ns; /* When the last of each began. */
    size_t n_visited;
    bool wants_scan, lacks_memory;
} Registry;

void registry_done(Registry *registry);

/* Starts to track @path if it is selected and there is room; else *ret is NULL. Returns 0 or
 * -ENOMEM. */
int registry_track(Registry *registry, const char *path, uint64_t seen_ns, Tracked **ret);
/* Returns NULL unless @path is tracked. */
Tracked *registry_get(const Registry *registry, const char *path);

/* Takes the kernel's word of a new cgroup, which names even those too brief for any scan. */
void registry_announce(Registry *registry, uint64_t id, const char *path, uint64_t now_ns);

/* Returns whether the cgroup is known. If so *ret is what it counts for, or NULL for the rest. An
 * unknown one starts a scan, as often as that stays cheap, and takes its first step. Give all
 * cgroups of a round the same @now_ns, so that one scan answers for them all. */
bool registry_find(Registry *registry, uint64_t id, uint64_t now_ns, Tracked **ret);
/* Notes what the cgroup has done. This decides which paths are the busiest, and the largest in
 * "other". */
void registry_credit(Registry *registry, uint64_t id, double cpu_seconds, double remote_reads,
                     uint64_t now_ns);
double tracked_load(const Tracked *tracked, uint64_t now_ns);
double tracked_remote_load(const Tracked *tracked, uint64_t now_ns);

/* These may free Tracked values. The first takes a step of a scan if one is due, and returns
 * whether more steps follow. The second does a whole scan at once. The third begins the first scan,
 * and ends it too if all cgroups fit into one step. Those two return 0 or -ENOMEM. */
bool registry_step(Registry *registry, uint64_t now_ns);
int registry_scan(Registry *registry, uint64_t now_ns);
int registry_start(Registry *registry, uint64_t now_ns);

/* Whether a scan that has ended did not find it. One that is under way says nothing yet. */
bool registry_is_dead(const Registry *registry, const Tracked *tracked);

/* Whether the mount shows only the cgroup of this process's container, and that is not selected. */
bool registry_is_blind(const Registry *registry);
