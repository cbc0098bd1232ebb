/* Finding the cgroup2 mount, and naming what is in it. Folders stand in for cgroups. */
#include <stdio.h>
#include <sys/stat.h>

#include "support/allocation.h"
#include "support/rig.h"
#include "support/scratch.h"
#include "support/suite.h"
#include "workload/registry.h"

DEFINE_CLEANUP(char, scratch_free);

#define UNIFIED "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0\n"
#define V1 "tmpfs /sys/fs/cgroup tmpfs ro 0 0\ncgroup /sys/fs/cgroup/cpu cgroup rw,cpu 0 0\n"
#define HYBRID V1 "cgroup2 /sys/fs/cgroup/uni\\040fied cgroup2 rw 0 0\n"

static const struct MountCase {
    const char *name, *mounts, *membership, *mount, *cause;
} mount_cases[] = {
    {"unified", UNIFIED, "0::/a\n", .mount = "/sys/fs/cgroup"},
    {"beside v1", HYBRID, "2:cpu,cpuacct:/\n1:name=systemd:/perf_event\n0::/\n",
     .mount = "/sys/fs/cgroup/uni fied"},
    {"perf_event in v1", HYBRID, "3:cpu,perf_event:/\n0::/\n", .cause = "belongs to cgroup v1"},
    {"only v1", V1, "1:cpu:/\n", .cause = "no cgroup2"},
};

static void test_the_mount_is_found(void **state) {
    const struct MountCase *given = *state;
    CLEANUP(scratch_free) char *root = scratch_new();
    scratch_write(root, given->mounts, "proc/self/mounts");
    scratch_write(root, given->membership, "proc/self/cgroup");
    scratch_write(root, "", "sys/fs/cgroup/uni fied/cgroup.procs");

    Hierarchy hierarchy;
    Unavailable unavailable;
    assert_int_equal(hierarchy_find(root, &hierarchy, &unavailable), 0);
    if (unavailable.status == STATUS_OK)
        unavailable = hierarchy.perf_unavailable;
    assert_int_equal(unavailable.status, given->cause ? STATUS_UNSUPPORTED : STATUS_OK);
    if (given->cause)
        assert_contains(unavailable.cause, given->cause);
    else
        assert_string_equal(hierarchy.mount + strlen(root), given->mount);
}

static void test_an_old_kernel_leaves_the_hosts_counts_alone(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    scratch_write(rig->host->root, UNIFIED, "proc/self/mounts");
    scratch_write(rig->host->root, "", "sys/fs/cgroup/cgroup.procs");
    rig_start(rig, "{\"cgroups\": {}}");
    rig_run(rig, 2 * NS_PER_S);

    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_int_equal(cgroups->status, STATUS_UNSUPPORTED);
    assert_int_equal(cgroups->n_cgroups, 0);
    assert_contains(rig_problem(rig, "per cgroup")->remedy, "CONFIG_CGROUP_PERF");
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);
}

static const char *patterns[] = {"/system.slice/*.service", "/system.slice/a\\x2db.scope", "/pods",
                                 "/pods/big"};
static const CgroupsConfig config = {true, ARRAY_SIZE(patterns), patterns, .max = 3};

static Registry registry_at(const char *mount) {
    Registry registry = {.hierarchy.is_whole = true, .config = &config};
    snprintf(registry.hierarchy.mount, sizeof(registry.hierarchy.mount), "%s", mount);
    return registry;
}

static uint64_t make_cgroup(const char *mount, const char *path) {
    scratch_write(mount, "", "%s/cgroup.procs", path + 1);
    char folder[PATH_MAX];
    snprintf(folder, sizeof(folder), "%s%s", mount, path);
    struct stat status;
    assert_int_equal(stat(folder, &status), 0);
    return status.st_ino;
}

static const char *counts_for(Registry *registry, uint64_t id, uint64_t seconds) {
    Tracked *tracked;
    if (!registry_find(registry, id, seconds * NS_PER_S, &tracked))
        return "unknown";
    return tracked ? tracked->path : "other";
}

/* Does what is due at that time. Returns the number of steps that it took. */
static size_t maintain(Registry *registry, uint64_t now_ns) {
    size_t n_steps = 1;
    while (registry_step(registry, now_ns))
        n_steps++;
    return n_steps;
}

static const struct PathCase {
    const char *name, *counts_for;
} paths[] = {
    {"/system.slice/a.service", "/system.slice/a.service"},
    {"/system.slice/a.service/worker/1", "/system.slice/a.service"},
    {"/system.slice/deeper.slice/a.service", "other"},
    {"/system.slice", "other"},
    {"/system.slice/a\\x2db.scope", "/system.slice/a\\x2db.scope"},
    {"/system.slice/\xff\" \t.service", "/system.slice/\xff\" \t.service"},
    {"/pods/small/1", "/pods"},
    {"/pods/big/1", "/pods/big"},
};

static void test_a_cgroup_counts_for_its_nearest_match(void **state) {
    const struct PathCase *given = *state;
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry scanned = registry_at(mount), told = registry_at(mount);
    registry_announce(&told, 7, given->name, 0);
    assert_string_equal(counts_for(&told, 7, 1), given->counts_for);
    assert_string_equal(counts_for(&scanned, make_cgroup(mount, given->name), 1),
                        given->counts_for);
    registry_done(&scanned);
    registry_done(&told);
}

static void test_a_path_outlives_a_restart_but_not_minutes(UNUSED void **state) {
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry registry = registry_at(mount);
    make_cgroup(mount, "/system.slice/stays.service");
    uint64_t id = make_cgroup(mount, "/system.slice/a.service");
    maintain(&registry, NS_PER_S);
    size_t number = registry.tracked[0]->number;

    scratch_remove(mount, "system.slice/a.service");
    assert_string_equal(counts_for(&registry, id, 2), "/system.slice/a.service");
    maintain(&registry, 100 * NS_PER_S);
    assert_string_equal(counts_for(&registry, id, 101), "unknown");
    registry_announce(&registry, 7, "/system.slice/a.service", 120 * NS_PER_S);
    assert_true(registry.n_tracked == 2 && registry.tracked[0]->number == number);

    maintain(&registry, 119 * NS_PER_S + CGROUP_GRACE_NS);
    assert_int_equal(registry.n_tracked, 2);
    maintain(&registry, 140 * NS_PER_S + CGROUP_GRACE_NS);
    assert_int_equal(registry.n_tracked, 1);
    assert_string_equal(registry.tracked[0]->path, "/system.slice/stays.service");
    registry_done(&registry);
}

static void test_past_max_new_ones_wait_for_room(UNUSED void **state) {
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry registry = registry_at(mount);
    for (char path[] = "/system.slice/x.service"; path[14] <= 'z'; path[14]++)
        make_cgroup(mount, path);
    maintain(&registry, NS_PER_S);
    uint64_t id = make_cgroup(mount, "/system.slice/a.service/child");
    assert_string_equal(counts_for(&registry, id, 2), "other");
    assert_int_equal(registry.n_overflow, 1);

    maintain(&registry, 2 * NS_PER_S);
    scratch_remove(mount, "system.slice/z.service");
    maintain(&registry, 7 * NS_PER_S);
    assert_string_equal(counts_for(&registry, id, 7), "/system.slice/a.service");
    assert_int_equal(registry.n_overflow, 0);
    registry_done(&registry);
}

static void announce_job(Registry *registry, uint64_t number, uint64_t now_ns) {
    char path[64];
    snprintf(path, sizeof(path), "/system.slice/job%u.service", (unsigned)number);
    registry_announce(registry, (UINT64_C(1) << 60) + number, path, now_ns);
}

static void test_a_stream_of_short_jobs_gives_way_to_a_service(UNUSED void **state) {
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry registry = registry_at(mount);
    uint64_t id = 0;
    for (uint64_t tick = 1; tick <= 2UL * 300; tick++) {
        maintain(&registry, tick * NS_PER_S / 2);
        announce_job(&registry, tick, tick * NS_PER_S / 2);
        if (tick == 2UL * 30)
            id = make_cgroup(mount, "/system.slice/long.service");
        if (tick >= 2UL * 36)
            assert_non_null(registry_get(&registry, "/system.slice/long.service"));
    }
    assert_string_equal(counts_for(&registry, id, 300), "/system.slice/long.service");
    assert_true(registry.n_known < 2UL * 70 && registry.n_paths < 2UL * 70);
    registry_done(&registry);
}

/* They come from a CPU that is not watched, so only the scans that they cause can find them. */
static void test_cgroups_that_nobody_announces_are_dropped_on_time(UNUSED void **state) {
    CLEANUP(scratch_free) char *mount = scratch_new();
    CLEANUP(scratch_free) char *grave = scratch_new();
    CgroupsConfig roomy = config;
    roomy.max = 100;
    Registry registry = registry_at(mount);
    registry.config = &roomy;
    for (unsigned seconds = 10; seconds <= 600; seconds += 10) {
        char path[64];
        snprintf(path, sizeof(path), "/system.slice/%u.service", seconds);
        assert_string_equal(counts_for(&registry, make_cgroup(mount, path), seconds), path);
        maintain(&registry, seconds * NS_PER_S);
        /* It is moved away, so that the next does not get its inode. */
        char from[PATH_MAX], to[PATH_MAX];
        snprintf(from, sizeof(from), "%s%s", mount, path);
        snprintf(to, sizeof(to), "%s/%u", grave, seconds);
        assert_int_equal(rename(from, to), 0);
        assert_int_equal(registry.n_tracked, MIN(seconds, 180) / 10);
    }
    registry_done(&registry);
}

static void test_past_max_the_busiest_get_the_series(UNUSED void **state) {
    static const double cpus[] = {0, 0.001, 0.5, 0.6, 2, 1};
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry registry = registry_at(mount);
    uint64_t ids[ARRAY_SIZE(cpus)];
    char path[] = "/system.slice/0.service";
    for (size_t i = 0; i < ARRAY_SIZE(cpus); i++, path[14]++) {
        ids[i] = make_cgroup(mount, path);
        registry_announce(&registry, ids[i], path, 0);
    }
    for (uint64_t seconds = 1; seconds < 100; seconds++) {
        for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
            registry_credit(&registry, ids[i], cpus[i], 0, seconds * NS_PER_S);
        maintain(&registry, seconds * NS_PER_S);
    }
    /* A little more work than the holder's is not enough. */
    static const bool is_tracked[] = {false, false, true, false, true, true};
    for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
        assert_int_equal(strcmp(counts_for(&registry, ids[i], 100), "other") != 0, is_tracked[i]);
    assert_int_equal(registry.n_overflow, 3);
    registry_done(&registry);
}

static void test_many_cgroups_are_scanned_and_forgotten_in_steps(UNUSED void **state) {
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry registry = registry_at(mount);
    for (unsigned i = 0; i < 3 * REGISTRY_STEP_CGROUPS; i++)
        scratch_write(mount, "", "%u/cgroup.procs", i);
    for (uint64_t i = 0; i < 10000; i++)
        announce_job(&registry, i, 0);
    assert_true(registry_step(&registry, NS_PER_S));
    assert_in_range(registry.n_known - 10000, 1, REGISTRY_STEP_CGROUPS + 1);
    maintain(&registry, NS_PER_S);
    assert_int_equal(registry.n_cgroups, 3 * REGISTRY_STEP_CGROUPS + 1);

    assert_true(maintain(&registry, 200 * NS_PER_S) > 2 * 10000 / REGISTRY_STEP_CGROUPS);
    assert_int_equal(registry.n_known, registry.n_cgroups);
    assert_int_equal(registry.n_paths, registry.n_cgroups);
    assert_int_equal(registry.n_tracked, 0);
    registry_done(&registry);
}

static void test_a_container_takes_no_path_from_the_kernel(UNUSED void **state) {
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry registry = registry_at(mount);
    registry.hierarchy.is_whole = false;
    registry_announce(&registry, 7, "/system.slice/hosts.service", 0);
    assert_string_equal(counts_for(&registry, 7, 1), "other");
    assert_int_equal(registry.n_tracked, 0);
    registry_done(&registry);
}

static void test_a_container_places_all_new_cgroups_of_a_round_with_one_scan(UNUSED void **state) {
    CLEANUP(scratch_free) char *mount = scratch_new();
    Registry registry = registry_at(mount);
    registry.hierarchy.is_whole = false;
    assert_int_equal(registry_scan(&registry, NS_PER_S), 0);
    for (uint64_t round = 1; round <= 2; round++) {
        uint64_t inside = make_cgroup(mount, round == 1 ? "/pods" : "/pods/new");
        const uint64_t ids[] = {UINT64_MAX / 2 - round, inside, UINT64_MAX / 4 - round};
        for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
            Tracked *tracked;
            assert_true(registry_find(&registry, ids[i], NS_PER_S + round, &tracked));
            assert_int_equal(tracked != NULL, ids[i] == inside);
        }
        assert_int_equal(registry.n_scans, 1 + round);
    }
    registry_done(&registry);
}

static int track_one(UNUSED const void *context, Error *error) {
    Registry registry = registry_at("");
    Tracked *tracked;
    int r = registry_track(&registry, "/pods", 0, &tracked);
    registry_done(&registry);
    return r < 0 ? error_out_of_memory(error) : 0;
}

static void test_each_allocation_may_fail(UNUSED void **state) {
    assert_int_equal(fail_each_allocation(track_one, NULL), 6);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, mount_cases, test_the_mount_is_found);
    ADD_TEST(&suite, test_an_old_kernel_leaves_the_hosts_counts_alone);
    ADD_ROWS(&suite, paths, test_a_cgroup_counts_for_its_nearest_match);
    ADD_TEST(&suite, test_a_path_outlives_a_restart_but_not_minutes);
    ADD_TEST(&suite, test_past_max_new_ones_wait_for_room);
    ADD_TEST(&suite, test_a_stream_of_short_jobs_gives_way_to_a_service);
    ADD_TEST(&suite, test_cgroups_that_nobody_announces_are_dropped_on_time);
    ADD_TEST(&suite, test_past_max_the_busiest_get_the_series);
    ADD_TEST(&suite, test_many_cgroups_are_scanned_and_forgotten_in_steps);
    ADD_TEST(&suite, test_a_container_takes_no_path_from_the_kernel);
    ADD_TEST(&suite, test_a_container_places_all_new_cgroups_of_a_round_with_one_scan);
    ADD_TEST(&suite, test_each_allocation_may_fail);
    return suite_run(&suite);
}
