#include "workload/registry.h"

#include <math.h>
#include <string.h>

#include "workload/glob.h"
#include "workload/shapes.h"
#include "workload/walk.h"

#define SCAN_PERIOD_NS (15 * NS_PER_S)
#define CROWDED_SCAN_PERIOD_NS (5 * NS_PER_S) /* While paths wait. */
/* A cgroup takes about 5 us to scan, so this wait for each keeps scans near 0.1 % of a core. */
#define SCAN_WAIT_PER_CGROUP_NS (5 * NS_PER_MS)
/* Counts that name a vanished cgroup may still be on their way. */
#define KNOWN_GRACE_NS (60 * NS_PER_S)

#define LOAD_SECONDS 30.0 /* The time constant of the moving average. */
/* A live path loses its series only to one that uses twice its CPUs and this many more, so that two
 * of a kind do not take turns. */
#define LOAD_MARGIN 0.005

typedef struct KnownCgroup {
    uint64_t id, seen_ns;
    Tracked *owner;        /* Seen no earlier than this, so it is forgotten no earlier. */
    uint64_t awaited_scan; /* While it has no owner: the scan that would find it. */
} KnownCgroup;

static void tracked_free(Tracked *tracked) {
    free(tracked->workload);
    free(tracked->path);
    free(tracked);
}
DEFINE_CLEANUP(Tracked, tracked_free);

void registry_done(Registry *registry) {
    for (size_t i = 0; i < registry->n_paths; i++)
        tracked_free(registry->paths[i]);
    for (size_t i = 0; i < registry->n_known; i++)
        free(registry->known[i]);
    if (registry->walk)
        walk_stop(registry->walk);
    name_map_done(&registry->path_indexes);
    name_map_done(&registry->known_indexes);
    free(registry->walk);
    free(registry->paths);
    free(registry->known);
    free(registry->tracked);
    free(registry->free_numbers);
}

/* The length of the nearest of @path and its ancestors that the config selects, or 0. */
static size_t match_nearest(Registry *registry, const char *path) {
    const CgroupsConfig *config = registry->config;
    size_t longest =
        config->n_patterns == 0 || config->keeps_shapes ? shapes_match_nearest(path) : 0;
    for (size_t i = 0; i < config->n_patterns; i++) {
        size_t length = glob_match_nearest(config->patterns[i], path);
        registry->pattern_has_matched[i] |= length > 0;
        longest = MAX(longest, length);
    }
    return longest;
}

/* Where @path is among the tracked ones, or belongs. */
static size_t tracked_position(const Registry *registry, const char *path) {
    size_t low = 0, high = registry->n_tracked;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(registry->tracked[middle]->path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Does nothing if there is no room. Returns 0 or -ENOMEM. */
static int give_number(Registry *registry, Tracked *tracked) {
    size_t n_tracked = registry->n_tracked;
    if (tracked->number > 0 || !tracked->is_selected || n_tracked >= registry->config->max)
        return 0;
    if (!array_reserve(&registry->tracked, &registry->tracked_capacity, n_tracked + 1,
                       sizeof(Tracked *)) ||
        !ARRAY_RESERVE(registry->free_numbers, registry->free_numbers_capacity, n_tracked + 1))
        return -ENOMEM;
    tracked->number = registry->n_free_numbers > 0
                          ? registry->free_numbers[--registry->n_free_numbers]
                          : n_tracked + 1;
    size_t position = tracked_position(registry, tracked->path);
    memmove(&registry->tracked[position + 1], &registry->tracked[position],
            (registry->n_tracked++ - position) * sizeof(Tracked *));
    registry->tracked[position] = tracked;
    registry->n_changes++;
    return 0;
}

static void take_number(Registry *registry, Tracked *tracked) {
    if (registry->dropping)
        registry->dropping(tracked, registry->userdata);
    size_t position = tracked_position(registry, tracked->path);
    memmove(&registry->tracked[position], &registry->tracked[position + 1],
            (--registry->n_tracked - position) * sizeof(Tracked *));
    registry->free_numbers[registry->n_free_numbers++] = tracked->number;
    tracked->number = 0;
    free(TAKE(tracked->workload));
    registry->n_changes++;
}

static Tracked *find_path(const Registry *registry, const char *path) {
    size_t index;
    return name_map_get(&registry->path_indexes, path, &index) ? registry->paths[index] : NULL;
}

/* Returns NULL if memory runs out. */
static Tracked *add_path(Registry *registry, const char *path, bool is_selected) {
    CLEANUP(tracked_free) Tracked *tracked = calloc(1, sizeof(*tracked));
    if (!tracked)
        return NULL;
    tracked->is_selected = is_selected;
    tracked->path = strdup(path);
    if (!tracked->path ||
        !array_reserve(&registry->paths, &registry->paths_capacity, registry->n_paths + 1,
                       sizeof(Tracked *)) ||
        name_map_put(&registry->path_indexes, tracked->path, registry->n_paths) < 0)
        return NULL;
    return registry->paths[registry->n_paths++] = TAKE(tracked);
}

Tracked *registry_get(const Registry *registry, const char *path) {
    Tracked *tracked = find_path(registry, path);
    return tracked && tracked->number > 0 ? tracked : NULL;
}

int registry_track(Registry *registry, const char *path, uint64_t seen_ns, Tracked **ret) {
    *ret = NULL;
    if (match_nearest(registry, path) != strlen(path))
        return 0;
    Tracked *tracked = find_path(registry, path) ?: add_path(registry, path, true);
    if (!tracked)
        return -ENOMEM;
    tracked->seen_ns = MAX(tracked->seen_ns, seen_ns);
    int r = give_number(registry, tracked);
    *ret = tracked->number > 0 ? tracked : NULL;
    return r;
}

static KnownCgroup *find_known(const Registry *registry, uint64_t id) {
    size_t index;
    return name_map_get(&registry->known_indexes, &id, &index) ? registry->known[index] : NULL;
}

/* Returns NULL if memory runs out. */
static KnownCgroup *add_known(Registry *registry, uint64_t id) {
    CLEANUP(free) KnownCgroup *known = malloc(sizeof(*known));
    if (!known || !array_reserve(&registry->known, &registry->known_capacity, registry->n_known + 1,
                                 sizeof(KnownCgroup *)))
        return NULL;
    *known = (KnownCgroup){.id = id, .awaited_scan = registry->n_scans + 1};
    registry->known_indexes.name_size = sizeof(id);
    if (name_map_put(&registry->known_indexes, &known->id, registry->n_known) < 0)
        return NULL;
    return registry->known[registry->n_known++] = TAKE(known);
}

static void mark_seen(KnownCgroup *known, uint64_t now_ns) {
    known->seen_ns = MAX(known->seen_ns, now_ns);
    if (known->owner)
        known->owner->seen_ns = MAX(known->owner->seen_ns, known->seen_ns);
}

/* A cgroup cannot be renamed, so its path is looked at only once. Returns 0 or -ENOMEM. */
static int learn(Registry *registry, uint64_t id, const char *path, uint64_t now_ns) {
    KnownCgroup *known = find_known(registry, id) ?: add_known(registry, id);
    if (!known)
        return -ENOMEM;
    bool is_new = !known->owner;
    if (is_new) {
        char nearest[PATH_MAX];
        size_t length = match_nearest(registry, path);
        *(char *)mempcpy(nearest, path, length ?: strlen(path)) = '\0';
        known->owner = find_path(registry, nearest) ?: add_path(registry, nearest, length > 0);
    }
    mark_seen(known, now_ns);
    if (!known->owner)
        return -ENOMEM;
    int r = is_new ? give_number(registry, known->owner) : 0;
    /* The first to wait is reported at once. The next scan counts them. */
    if (is_new && known->owner->is_selected && !known->owner->number && !registry->n_overflow) {
        registry->n_overflow = 1;
        registry->n_changes++;
    }
    return r;
}

void registry_announce(Registry *registry, uint64_t id, const char *path, uint64_t now_ns) {
    /* The kernel's path starts at the true root. It says "//enomem" when it has none to give. */
    if (registry->hierarchy.is_whole && path[0] == '/' && path[1] != '/' && strlen(path) < PATH_MAX)
        learn(registry, id, path, now_ns);
}

static void visit(Registry *registry, uint64_t now_ns) {
    const Walk *walk = registry->walk;
    registry->lacks_memory |= learn(registry, walk->id, walk->path, now_ns) < 0;
    registry->n_visited++;
}

static bool scan_is_due(const Registry *registry, uint64_t now_ns) {
    uint64_t period_ns = registry->n_overflow > 0 ? CROWDED_SCAN_PERIOD_NS : SCAN_PERIOD_NS;
    uint64_t wait_ns =
        MAX(registry->n_visited * SCAN_WAIT_PER_CGROUP_NS, registry->wants_scan ? 0 : period_ns);
    return registry->phase == SCAN_RESTING &&
           (registry->n_scans == 0 || now_ns >= registry->scan_ns + wait_ns);
}

static void begin_scan(Registry *registry, uint64_t now_ns) {
    registry->walk = registry->walk ?: calloc(1, sizeof(Walk));
    registry->lacks_memory = !registry->walk;
    if (!registry->walk)
        return;
    registry->phase = SCAN_WALKING;
    registry->n_scans++;
    registry->scan_ns = now_ns;
    registry->n_visited = 0;
    registry->wants_scan = false;
    if (walk_start(registry->walk, registry->hierarchy.mount))
        visit(registry, now_ns);
}

static void walk_on(Registry *registry, uint64_t now_ns) {
    for (size_t i = 0; i < REGISTRY_STEP_CGROUPS && registry->phase == SCAN_WALKING; i++) {
        if (walk_next(registry->walk)) {
            visit(registry, now_ns);
        } else if (registry->walk->has_gaps || registry->lacks_memory) {
            registry->phase = SCAN_RESTING; /* What it missed must not be taken for dead. */
        } else {
            registry->phase = SCAN_FORGETTING;
            registry->n_finished_scans = registry->n_scans;
            registry->finished_scan_ns = registry->scan_ns;
            registry->n_cgroups = registry->n_visited;
        }
    }
}

static bool awaits_scan(const Registry *registry, const KnownCgroup *known) {
    return !known->owner && registry->n_finished_scans < known->awaited_scan;
}

/* A container hears of no new cgroup, and only a scan shows that one is outside it. */
static bool may_scan_early(const Registry *registry, uint64_t now_ns) {
    return !registry->hierarchy.is_whole && registry->phase != SCAN_WALKING &&
           now_ns > registry->scan_ns && registry->n_visited < REGISTRY_STEP_CGROUPS;
}

bool registry_find(Registry *registry, uint64_t id, uint64_t now_ns, Tracked **ret) {
    KnownCgroup *known = find_known(registry, id) ?: add_known(registry, id);
    if (!known)
        return false;
    if (!registry->hierarchy.is_whole && registry->n_scans > 0 && now_ns <= registry->scan_ns)
        known->awaited_scan = MIN(known->awaited_scan, registry->n_scans);
    if (awaits_scan(registry, known)) {
        registry->wants_scan = true;
        if (scan_is_due(registry, now_ns) || may_scan_early(registry, now_ns)) {
            begin_scan(registry, now_ns);
            walk_on(registry, now_ns);
        }
    }
    mark_seen(known, now_ns);
    *ret = known->owner && known->owner->number > 0 ? known->owner : NULL;
    /* What a container cannot see is outside it, and surely not tracked. */
    return known->owner || (!registry->hierarchy.is_whole && !awaits_scan(registry, known));
}

static double decay(double average, uint64_t since_ns, uint64_t now_ns) {
    if (average == 0 || now_ns <= since_ns)
        return average;
    return average * exp(-ns_to_seconds(now_ns - since_ns) / LOAD_SECONDS);
}

double tracked_load(const Tracked *tracked, uint64_t now_ns) {
    return decay(tracked->load, tracked->load_ns, now_ns);
}

double tracked_remote_load(const Tracked *tracked, uint64_t now_ns) {
    return decay(tracked->remote_load, tracked->load_ns, now_ns);
}

void registry_credit(Registry *registry, uint64_t id, double cpu_seconds, double remote_reads,
                     uint64_t now_ns) {
    const KnownCgroup *known = find_known(registry, id);
    Tracked *owner = known ? known->owner : NULL;
    if (!owner)
        return;
    owner->load = tracked_load(owner, now_ns) + cpu_seconds / LOAD_SECONDS;
    owner->remote_load = tracked_remote_load(owner, now_ns) + remote_reads / LOAD_SECONDS;
    owner->load_ns = now_ns;
}

/* These two return false if more is left for the next step. The last element fills each hole, and
 * the maps have room for its new index. */
static bool forget_cgroups(Registry *registry) {
    size_t n_forgotten = 0;
    for (size_t i = registry->n_known; i-- > 0 && n_forgotten < REGISTRY_STEP_CGROUPS;) {
        KnownCgroup *known = registry->known[i];
        if (known->seen_ns + KNOWN_GRACE_NS > registry->scan_ns)
            continue;
        name_map_remove(&registry->known_indexes, &known->id);
        registry->known[i] = registry->known[--registry->n_known];
        if (i < registry->n_known)
            name_map_put(&registry->known_indexes, &registry->known[i]->id, i);
        free(known);
        n_forgotten++;
    }
    return n_forgotten < REGISTRY_STEP_CGROUPS;
}

static bool forget_paths(Registry *registry) {
    size_t n_forgotten = 0;
    for (size_t i = registry->n_paths; i-- > 0 && n_forgotten < REGISTRY_STEP_CGROUPS;) {
        Tracked *path = registry->paths[i];
        if (path->seen_ns + (path->number ? CGROUP_GRACE_NS : KNOWN_GRACE_NS) > registry->scan_ns)
            continue;
        if (path->number > 0)
            take_number(registry, path);
        name_map_remove(&registry->path_indexes, path->path);
        registry->paths[i] = registry->paths[--registry->n_paths];
        if (i < registry->n_paths)
            name_map_put(&registry->path_indexes, registry->paths[i]->path, i);
        tracked_free(path);
        n_forgotten++;
    }
    registry->n_changes++;
    return n_forgotten < REGISTRY_STEP_CGROUPS;
}

typedef struct Rank {
    Tracked *path;
    double worth; /* A live path's load. A dead one's is negative, the more so the older it is. */
} Rank;

static Rank rank_of(const Registry *registry, Tracked *path) {
    if (path->seen_ns < registry->scan_ns)
        return (Rank){path, -ns_to_seconds(registry->scan_ns - path->seen_ns)};
    return (Rank){path, tracked_load(path, registry->scan_ns)};
}

static int compare_ranks(const void *a, const void *b) {
    double first = ((const Rank *)a)->worth, second = ((const Rank *)b)->worth;
    return (first > second) - (first < second);
}

static bool is_waiting(const Registry *registry, const Tracked *path) {
    return path->is_selected && path->number == 0 && path->seen_ns >= registry->scan_ns;
}

/* Lists the waiting paths with the busiest last. Most are idle, and those need no sorting. */
static void rank_waiting(const Registry *registry, Rank *ranks) {
    size_t n_idle = 0, first_busy = registry->n_overflow;
    for (size_t i = 0; i < registry->n_paths; i++) {
        if (!is_waiting(registry, registry->paths[i]))
            continue;
        Rank rank = rank_of(registry, registry->paths[i]);
        ranks[rank.worth > LOAD_MARGIN / 10 ? --first_busy : n_idle++] = rank;
    }
    qsort(ranks + first_busy, registry->n_overflow - first_busy, sizeof(*ranks), compare_ranks);
}

/* Returns 0 or -ENOMEM. */
static int share_out_numbers(Registry *registry) {
    registry->n_overflow = 0;
    for (size_t i = 0; i < registry->n_paths; i++)
        registry->n_overflow += is_waiting(registry, registry->paths[i]);
    if (registry->n_overflow == 0)
        return 0;
    size_t n_holders = registry->n_tracked;
    CLEANUP(free) Rank *holders = calloc(n_holders + registry->n_overflow, sizeof(Rank));
    if (!holders)
        return -ENOMEM;
    Rank *waiting = holders + n_holders;
    rank_waiting(registry, waiting);
    for (size_t i = 0; i < n_holders; i++)
        holders[i] = rank_of(registry, registry->tracked[i]);
    qsort(holders, n_holders, sizeof(*holders), compare_ranks);

    const Rank *weakest = holders;
    for (size_t i = registry->n_overflow; i-- > 0; registry->n_overflow--) {
        if (registry->n_tracked >= registry->config->max) {
            if (weakest == waiting ||
                (weakest->worth >= 0 && waiting[i].worth <= 2 * weakest->worth + LOAD_MARGIN))
                break;
            registry->n_overflow += weakest->worth >= 0;
            take_number(registry, weakest++->path);
        }
        if (give_number(registry, waiting[i].path) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int advance(Registry *registry, uint64_t now_ns) {
    if (registry->phase == SCAN_WALKING) {
        walk_on(registry, now_ns);
    } else if (registry->phase == SCAN_FORGETTING && forget_cgroups(registry) &&
               forget_paths(registry)) {
        registry->phase = SCAN_RESTING;
        return share_out_numbers(registry);
    }
    return 0;
}

bool registry_step(Registry *registry, uint64_t now_ns) {
    if (scan_is_due(registry, now_ns))
        begin_scan(registry, now_ns);
    advance(registry, now_ns);
    return registry->phase != SCAN_RESTING;
}

int registry_scan(Registry *registry, uint64_t now_ns) {
    int r = 0;
    begin_scan(registry, now_ns);
    while (registry->phase != SCAN_RESTING)
        r = advance(registry, now_ns);
    return registry->lacks_memory ? -ENOMEM : r;
}

int registry_start(Registry *registry, uint64_t now_ns) {
    begin_scan(registry, now_ns);
    walk_on(registry, now_ns);
    int r = registry->phase == SCAN_FORGETTING ? advance(registry, now_ns) : 0;
    return registry->lacks_memory ? -ENOMEM : r;
}

bool registry_is_dead(const Registry *registry, const Tracked *tracked) {
    return tracked->seen_ns < registry->finished_scan_ns;
}

bool registry_is_blind(const Registry *registry) {
    return !registry->hierarchy.is_whole && registry->n_cgroups == 1 && registry->n_tracked == 0;
}
