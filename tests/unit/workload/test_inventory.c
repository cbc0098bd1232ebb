/* The names of pods and the places of pages, from files that stand in for the kernel's. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support/scratch.h"
#include "support/suite.h"
#include "workload/inventory.h"

#define ID(digit) #digit "123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "/kubepods/pod1-2"
#define PERIOD_NS (10 * NS_PER_S)

/* A host with the nodes 0 and 2. */
typedef struct Fixture {
    char *root;
    CgroupsConfig config;
    Registry registry;
    Inventory *inventory;
} Fixture;

static Fixture *fixture_new(void) {
    Fixture *fixture = calloc(1, sizeof(*fixture));
    assert_non_null(fixture);
    fixture->root = scratch_new();
    fixture->config = (CgroupsConfig){.enabled = true, .max = 1000, .placement = true};
    fixture->registry.config = &fixture->config;
    snprintf(fixture->registry.hierarchy.mount, PATH_MAX, "%s/cg/unified", fixture->root);
    return fixture;
}

static void fixture_free(Fixture *fixture) {
    inventory_free(fixture->inventory);
    registry_done(&fixture->registry);
    scratch_free(fixture->root);
    free(fixture);
}
DEFINE_CLEANUP(Fixture, fixture_free);

static void start(Fixture *fixture, bool has_thread) {
    InventoryOptions options = {fixture->root, &(CpuSet){{1 << 0 | 1 << 2}}, PERIOD_NS,
                                .has_thread = has_thread};
    assert_int_equal(inventory_new(&fixture->registry, &options, &fixture->inventory), 0);
    assert_int_equal(inventory_start(fixture->inventory, NULL, NS_PER_S), 0);
    while (registry_step(&fixture->registry, NS_PER_S))
        continue;
    inventory_step(fixture->inventory, NS_PER_S);
}

static const Workload *workload_at(const Fixture *fixture, const char *path) {
    const Tracked *tracked = registry_get(&fixture->registry, path);
    assert_non_null(tracked);
    return tracked->workload;
}

#define V2 "anon_thp N0=9 N2=9\nanon N0=1 N2=2\nfile N0=3 N2=4\nfile_mapped N0=9 N2=9\n"
#define V1                                                                                         \
    "anon=18 N0=9 N2=9\nhierarchical_total=15 N0=4 N2=11\nhierarchical_file=7 N0=3 N2=4\n"         \
    "hierarchical_anon=3 N0=1 N2=2\nhierarchical_unevictable=5 N0=0 N2=5\n"

static const struct PagesCase {
    const char *name, *folder, *memory, *hugetlb;
    double bytes[2][N_PAGE_TYPES]; /* In cgroup v1, the first two of each are pages. */
} pages_cases[] = {
    {"cgroup v2", "unified", V2, NULL, {{1, 3, NAN}, {2, 4, NAN}}},
    {"two sizes of huge pages", "unified", V2, "total=11 N0=5 N2=6\n", {{1, 3, 10}, {2, 4, 12}}},
    {"cgroup v1",
     "v1",
     V1,
     "total=18 N0=9 N2=9\nhierarchical_total=11 N0=5 N2=6\n",
     {{1, 3, 10}, {7, 4, 12}}},
    {"a node without memory", "unified", "anon N2=2\nfile N2=4", NULL, {{0, 0, NAN}, {2, 4, NAN}}},
    {"a new node", "unified", "anon N0=1 N1=1 N2=2\n", NULL, {{NAN, NAN, NAN}, {NAN, NAN, NAN}}},
    {"no controller", "elsewhere", V2, NULL, {{NAN, NAN, NAN}, {NAN, NAN, NAN}}},
};

static void test_pages_are_read(void **state) {
    const struct PagesCase *given = *state;
    CLEANUP(fixture_free) Fixture *fixture = fixture_new();
    const char *root = fixture->root;
    bool is_v1 = strcmp(given->folder, "v1") == 0;
    scratch_write(root,
                  is_v1 ? "cgroup /cg/v1 cgroup rw,hugetlb,memory 0 0\n"
                          "cgroup /other cgroup rw,hugetlb,memory 0 0\n"
                        : "cgroup /cg/v1 cgroup rw,cpu 0 0\n",
                  "proc/self/mounts");
    scratch_write(root, "", "cg/unified/a.service/cgroup.procs");
    scratch_write(root, given->memory, "cg/%s/a.service/memory.numa_stat", given->folder);
    scratch_write(root, "", "sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages");
    scratch_write(root, "", "sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages");
    for (size_t i = 0; given->hugetlb && i < 2; i++)
        scratch_write(root, given->hugetlb, "cg/%s/a.service/hugetlb.%s.numa_stat", given->folder,
                      i ? "1GB" : "2MB");
    start(fixture, false);

    const NodePages *pages = workload_at(fixture, "/a.service")->pages;
    for (size_t node = 0; node < 2; node++)
        for (size_t type = 0; type < N_PAGE_TYPES; type++) {
            double unit = is_v1 && type != PAGES_HUGETLB ? getpagesize() : 1;
            if (isnan(given->bytes[node][type]))
                assert_true(isnan(pages[node].bytes[type]));
            else
                assert_near(pages[node].bytes[type], given->bytes[node][type] * unit, 0);
        }
}

static void test_nodes_are_read(UNUSED void **state) {
    CLEANUP(fixture_free) Fixture *fixture = fixture_new();
    const char *root = fixture->root, *node = "sys/devices/system/node/node2";
    scratch_write(root, "Node 2 MemTotal:  8 kB\nNode 2 MemFree:   2 kB\nNode 2 FilePages: 1 kB\n",
                  "%s/meminfo", node);
    scratch_write(root, "21 10\n", "%s/distance", node);
    scratch_write(root, "", "sys/kernel/mm/hugepages/hugepages-64kB/nr_hugepages");
    scratch_write(root, "3\n", "%s/hugepages/hugepages-64kB/free_hugepages", node);
    start(fixture, false);

    const NodeMemory *nodes = inventory_state(fixture->inventory)->nodes;
    assert_true(isnan(nodes[0].free_bytes) && isnan(nodes[0].distances[0]));
    assert_true(nodes[1].number == 2 && nodes[1].total_bytes == 8192);
    assert_true(nodes[1].free_bytes == 2048 && nodes[1].file_bytes == 1024);
    assert_true(nodes[1].free_hugetlb_bytes == 3 * 65536 && nodes[1].distances[0] == 21);
}

static void test_reads_are_spread_and_the_busy_come_first(UNUSED void **state) {
    CLEANUP(fixture_free) Fixture *fixture = fixture_new();
    for (unsigned i = 100; i < 300; i++)
        scratch_write(fixture->root, V2, "cg/unified/%u.service/memory.numa_stat", i);
    start(fixture, false);
    const InventoryState *reads = inventory_state(fixture->inventory);
    assert_int_equal(reads->n_reads, 200 / (PERIOD_NS / NS_PER_S));
    inventory_step(fixture->inventory, NS_PER_S + 100 * NS_PER_MS);
    assert_int_equal(reads->n_reads, 20);

    /* Minutes apart, so that the time which the reads take here does not matter. */
    registry_get(&fixture->registry, "/299.service")->load = 1e9;
    inventory_step(fixture->inventory, 60 * NS_PER_S);
    assert_int_equal(reads->n_reads, 40);
    assert_true(workload_at(fixture, "/299.service")->read_ns > 0);
    assert_true(workload_at(fixture, "/138.service")->read_ns > 0);
    assert_true(workload_at(fixture, "/139.service")->read_ns == 0);
}

#define SLOW_FILE "%s/cg/unified/a.service/memory.numa_stat"

static int open_slow_file(const Fixture *fixture) {
    char path[PATH_MAX];
    snprintf(path, sizeof(path), SLOW_FILE, fixture->root);
    return open(path, O_WRONLY | O_CLOEXEC);
}

/* A FIFO stands in for a file on which the kernel takes its time. Returns its other end. */
static int start_slow_read(Fixture *fixture) {
    char path[PATH_MAX];
    scratch_write(fixture->root, "", "cg/unified/a.service/cgroup.procs");
    snprintf(path, sizeof(path), SLOW_FILE, fixture->root);
    assert_int_equal(mkfifo(path, 0600), 0);
    start(fixture, true);
    return open_slow_file(fixture);
}

static size_t count_threads(void) {
    struct stat status;
    assert_int_equal(stat("/proc/self/task", &status), 0);
    return status.st_nlink - 2;
}

static void test_a_slow_read_holds_up_no_reload(UNUSED void **state) {
    Fixture *fixture = fixture_new();
    int fd = start_slow_read(fixture);
    size_t n_threads = count_threads();
    fixture_free(fixture);
    assert_int_equal(count_threads(), n_threads);

    close(fd);
    for (int i = 0; i < 6000 && count_threads() == n_threads; i++)
        usleep(10000);
    assert_int_equal(count_threads(), n_threads - 1);
}

static void test_a_slow_read_holds_up_no_step(UNUSED void **state) {
    CLEANUP(fixture_free) Fixture *fixture = fixture_new();
    int fd = start_slow_read(fixture);
    inventory_step(fixture->inventory, 100 * NS_PER_S);
    assert_int_equal(inventory_state(fixture->inventory)->n_reads, 0);

    assert_int_equal(write(fd, V2, strlen(V2)), strlen(V2));
    close(fd);
    inventory_finish(fixture->inventory, 101 * NS_PER_S);
    assert_near(workload_at(fixture, "/a.service")->pages[1].bytes[PAGES_FILE], 4, 0);
}

static void test_free_memory_that_is_not_read_again_is_left_out(UNUSED void **state) {
    CLEANUP(fixture_free) Fixture *fixture = fixture_new();
    scratch_write(fixture->root, "Node 0 MemFree: 1 kB\n", "sys/devices/system/node/node0/meminfo");
    int fd = start_slow_read(fixture);
    close(fd);
    inventory_finish(fixture->inventory, 2 * NS_PER_S);
    const NodeMemory *node = inventory_state(fixture->inventory)->nodes;
    assert_near(node->free_bytes, 1024, 0);

    /* This batch waits for a writer. */
    inventory_step(fixture->inventory, 200 * NS_PER_S);
    assert_near(node->free_bytes, 1024, 0);
    inventory_step(fixture->inventory, 400 * NS_PER_S);
    assert_true(isnan(node->free_bytes));
    close(open_slow_file(fixture));
    inventory_finish(fixture->inventory, 401 * NS_PER_S);
}

static void add_link(const char *root, const char *pod, const char *container, const char *id) {
    char name[512], link[PATH_MAX], target[PATH_MAX];
    snprintf(name, sizeof(name), "%s_shop_%s-%s", pod, container, id);
    snprintf(link, sizeof(link), "%s/var/log/containers/%.251s.log", root, name);
    snprintf(target, sizeof(target), "/var/log/pods/shop_%s_1-2/%s/0.log", pod, container);
    scratch_write(root, "", "var/log/containers/no link");
    assert_int_equal(symlink(target, link), 0);
}

#define LONG "0123456789012345678901234567890123456789012345678901234567890123456789"

static const struct PodCase {
    const char *name, *called, *container; /* The name is the pod's. */
} pods[] = {
    {"api-7d9f8b6c5-x2k4q", "shop/api/main", "main"},
    {"node-agent-x2k4q", "shop/node-agent/main", "main"},
    {"report-28475310-x2k4q", "shop/report/main", "main"},
    {"db-12", "shop/db/main", "main"},
    {"my-redis", "shop/my-redis/main", "main"},
    {"<b>\"\t\xff", "shop/<b>\"\t\xff/main", "main"},
    {LONG LONG LONG, NULL, "main"},
    {LONG LONG LONG "01234567890123456789012345678", NULL, ""}, /* Too little is left of the ID. */
};

static void test_a_pod_is_named_by_a_late_link_and_stays_so(void **state) {
    const struct PodCase *given = *state;
    CLEANUP(fixture_free) Fixture *fixture = fixture_new();
    scratch_write(fixture->root, "", "cg/unified" POD "/" ID(a) "/cgroup.procs");
    scratch_write(fixture->root, "", "cg/unified" POD "/" ID(b) "/cgroup.procs");
    start(fixture, false);
    const WorkloadName *name = &workload_at(fixture, POD "/" ID(a))->identity.name;
    assert_string_equal(name->name, "a123456789ab");

    add_link(fixture->root, given->name, "main", ID(a));
    inventory_step(fixture->inventory, 10 * NS_PER_S);
    scratch_remove(fixture->root, "var/log/containers");
    inventory_step(fixture->inventory, 100 * NS_PER_S);
    assert_string_equal(name->k8s_namespace, "shop");
    assert_string_equal(name->k8s_pod, given->name);
    assert_string_equal(name->k8s_container, given->container);
    if (given->called)
        assert_string_equal(name->name, given->called);

    const WorkloadName *sandbox = &workload_at(fixture, POD "/" ID(b))->identity.name;
    assert_string_equal(sandbox->k8s_pod, given->name);
    assert_string_equal(sandbox->k8s_container, "");
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, pages_cases, test_pages_are_read);
    ADD_TEST(&suite, test_nodes_are_read);
    ADD_TEST(&suite, test_reads_are_spread_and_the_busy_come_first);
    ADD_TEST(&suite, test_a_slow_read_holds_up_no_reload);
    ADD_TEST(&suite, test_a_slow_read_holds_up_no_step);
    ADD_TEST(&suite, test_free_memory_that_is_not_read_again_is_left_out);
    ADD_ROWS(&suite, pods, test_a_pod_is_named_by_a_late_link_and_stays_so);
    return suite_run(&suite);
}
