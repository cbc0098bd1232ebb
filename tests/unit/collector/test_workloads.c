/* From CPU time and pages to a verdict, a sentence and a remedy. */
#include "estimate/placement.h"
#include "status_page/status_page.h"
#include "summary/findings.h"
#include "support/scratch.h"
#include "support/services.h"
#include "support/suite.h"
#include "workload/registry.h"

#define GB 1e9
#define UNMEASURED NAN, NAN, NAN

/* Two nodes of 100 GB, at a distance of 20. */
static const struct VerdictCase {
    const char *name;
    double cpus[2], anon[2], free, cache; /* The last two are those of node 1. */
    double remote, reads, stall;
    Verdict verdict;
    double expected;
    const char *sentence, *remedy;
} verdicts[] = {
    {"at home", {0, 2}, {1, 19}, 50, 0, UNMEASURED, VERDICT_LOCAL, .expected = 0.05},
    {"asleep", {0, 0.001}, {9, 1}, 50, 0, UNMEASURED, VERDICT_IDLE, .expected = 0.9},
    {"never ran", {0, 0}, {9, 1}, 50, 0, UNMEASURED, VERDICT_IDLE, .expected = NAN},
    {"CPU time unknown", {NAN, NAN}, {9, 1}, 50, 0, UNMEASURED, VERDICT_NONE, .expected = NAN},
    {"pages unknown", {0, 2}, {NAN, NAN}, 50, 0, UNMEASURED, VERDICT_NONE, .expected = NAN},
    {"threads keep to their nodes",
     {1, 1},
     {5, 5},
     50,
     0,
     0.02,
     1e7,
     NAN,
     VERDICT_LOCAL,
     .expected = 0.5},
    {"measured",
     {0, 2},
     {23, 2},
     50,
     0,
     0.78,
     1e7,
     NAN,
     VERDICT_MEMORY_ELSEWHERE,
     0.92,
     "db runs on node 1, 92 % of its pages are on node 0, and 78 % of its DRAM reads are remote.",
     "`migratepages PID 0 1`. To keep it on one node N, set NUMAPolicy=preferred"},
    {"too few reads to measure",
     {0, 2},
     {23, 2},
     50,
     0,
     0,
     10,
     0.5,
     VERDICT_MEMORY_ELSEWHERE,
     0.92,
     "db runs on node 1, 92 % of its pages are on node 0, so 92 % of its DRAM reads are expected "
     "to be remote. That is not measured.",
     "migratepages"},
    {"only measured",
     {0, 2},
     {NAN, NAN},
     50,
     0,
     1,
     1e7,
     0.5,
     VERDICT_MEMORY_ELSEWHERE,
     NAN,
     "db runs on node 1, and 100 % of its DRAM reads are remote. That costs an estimated 25 % of "
     "its cycles.",
     "`migratepages PID all 1`"},
    {"just moved",
     {0, 2},
     {0, 10},
     50,
     0,
     0.24,
     1e7,
     NAN,
     VERDICT_MEMORY_ELSEWHERE,
     0,
     "db runs on node 1, 0 % of its pages are on other nodes, and 24 % of its DRAM reads are "
     "remote.",
     "If its pages were just moved, wait"},
    {"spilled",
     {0, 2},
     {4, 6},
     3,
     9,
     0.5,
     1e7,
     0.3,
     VERDICT_NODE_FULL,
     0.4,
     "db runs on node 1, 40 % of its pages are on other nodes, and 50 % of its DRAM reads are "
     "remote. That costs an estimated 10 % of its cycles. Node 1 has no room for its pages.",
     "Make room on node 1: move another workload off it"},
    {"pushed out by the page cache",
     {0, 2},
     {1, 0},
     2,
     60,
     1,
     1e7,
     NAN,
     VERDICT_NODE_FULL,
     1,
     "db runs on node 1, 100 % of its pages are on node 0, and 100 % of its DRAM reads are remote. "
     "Node 1 has no room for its pages, since the page cache fills it.",
     "that fill the page cache"},
    {"on both",
     {3, 1},
     {2, 8},
     0,
     0,
     0.6,
     1e7,
     NAN,
     VERDICT_SPANS_NODES,
     0.65,
     "db runs on several nodes (75 % on node 0), 80 % of its pages are on node 1, and 60 % of its "
     "DRAM reads are remote.",
     "run one instance on each node"},
};

static Placement judge(const struct VerdictCase *given, double huge_elsewhere) {
    const NodeMemory nodes[] = {
        {0, 100 * GB, 50 * GB, 0, 0, 0, (double[]){10, 20}},
        {1, 100 * GB, given->free * GB, given->cache * GB, 0, 0, (double[]){20, 10}}};
    const NodePages pages[] = {{{given->anon[0] * GB, 0, huge_elsewhere * GB}},
                               {{given->anon[1] * GB, 0, NAN}}};
    return placement_judge(&(PlacementInputs){2, nodes, given->cpus, pages, given->remote,
                                              given->reads, given->stall});
}

static void test_a_placement_gets_its_verdict(void **state) {
    const struct VerdictCase *given = *state;
    WorkloadSnapshot workload = {"/db", &(WorkloadName){.manager = MANAGER_SYSTEMD, .name = "db"},
                                 .placement = judge(given, NAN)};
    assert_int_equal(workload.placement.verdict, given->verdict);
    if (isnan(given->expected))
        assert_true(isnan(workload.placement.expected_remote_ratio));
    else
        assert_near(workload.placement.expected_remote_ratio, given->expected, 1e-9);

    Findings findings = findings_of(&(WorkloadsSnapshot){.n_workloads = 1, .workloads = &workload});
    assert_int_equal(findings.n_rows, given->sentence != NULL);
    if (!given->sentence)
        return;
    Finding finding = finding_describe(&workload);
    assert_string_equal(finding.sentence, given->sentence);
    assert_contains(finding.remedy, given->remedy);
}

static void test_huge_pages_count_and_need_room_of_their_own(UNUSED void **state) {
    Placement placement = judge(&verdicts[0], 20);
    assert_near(placement.expected_remote_ratio, 21.0 / 40, 1e-9);
    assert_int_equal(placement.verdict, VERDICT_NODE_FULL);
    Finding finding = finding_describe(
        &(WorkloadSnapshot){"/db", &(WorkloadName){.name = "db"}, .placement = placement});
    assert_contains(finding.sentence, "Node 1 has too few free huge pages.");
    assert_contains(finding.remedy, "nr_hugepages in /sys/devices/system/node/node1/");

    /* The pool has taken nearly all of node 1, and is free. */
    const NodeMemory nodes[] = {{0, 100 * GB, 50 * GB, 0, 0, 0, (double[]){10, 20}},
                                {1, 100 * GB, 1 * GB, 0, 95 * GB, 95 * GB, (double[]){20, 10}}};
    const NodePages pages[] = {{{0.1 * GB, 0, 20 * GB}}, {{0, 0, 0}}};
    placement = placement_judge(&(PlacementInputs){2, nodes, (double[]){0, 2}, pages, UNMEASURED});
    assert_int_equal(placement.verdict, VERDICT_MEMORY_ELSEWHERE);
}

/* The services 0 and 1 run on node 0, and 2 on node 1. All have their pages on node 1. */
static Rig *rig_with_pages(const char *machine, const char *config) {
    Rig *rig = rig_new(
        machine, &(FakeMachine){.n_sockets = 2, .cores_per_node = 2, .threads_per_core = 1}, NULL);
    services_start(rig);
    for (int i = 0; i < 3; i++)
        scratch_write(rig->host->root, "anon N0=0 N1=4096\nfile N0=0 N1=0\n",
                      "cg/%d.service/memory.numa_stat", i);
    rig_start(rig, config);
    rig_run(rig, 10 * NS_PER_S);
    return rig;
}

static const WorkloadsSnapshot *workloads_of(Rig *rig) {
    return collector_snapshot(rig->collector)->workloads;
}

static void test_a_host_without_a_pmu_has_verdicts(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_pages("no-pmu", "{\"cgroups\": {}}");
    const WorkloadSnapshot *all = workloads_of(rig)->workloads;
    assert_int_equal(workloads_of(rig)->n_workloads, 3);
    assert_int_equal(all[0].placement.verdict, VERDICT_MEMORY_ELSEWHERE);
    assert_int_equal(all[2].placement.verdict, VERDICT_LOCAL);
    assert_true(isnan(all[0].placement.measured_remote_ratio));
    assert_string_equal(workloads_of(rig)->contributors[0].path, "/3.scope");

    rig_start(rig, "{\"cgroups\": {}}");
    assert_near(workloads_of(rig)->workloads[0].placement.expected_remote_ratio, 1, 0);
    scratch_write(rig->host->root, "anon N0=4096 N1=0\nfile N0=0 N1=0\n",
                  "cg/0.service/memory.numa_stat");
    rig_run(rig, 20 * NS_PER_S);
    assert_int_equal(workloads_of(rig)->workloads[0].placement.verdict, VERDICT_LOCAL);

    rig_set_paused(rig, true);
    rig_run(rig, NS_PER_S);
    assert_int_equal(workloads_of(rig)->workloads[0].placement.verdict, VERDICT_NONE);
}

static double expected_with(Rig *rig, const char *path, const char *pages) {
    if (pages)
        scratch_write(rig->host->root, pages, "cg/%s/memory.numa_stat", path);
    else
        scratch_remove(rig->host->root, "cg/%s", path);
    rig_run(rig, 35 * NS_PER_S);
    return workload_find(workloads_of(rig), "/0.service")->placement.expected_remote_ratio;
}

static void test_the_pages_of_an_inner_workload_are_not_the_outer_ones(UNUSED void **state) {
    CLEANUP(rig_free)
    Rig *rig = rig_with_pages("no-pmu", "{\"cgroups\": {\"match\": [\"/**/*.service\"]}}");
    const char *root = rig->host->root, *one = "anon N0=0 N1=1\nfile N0=0 N1=0\n";
    scratch_write(root, "anon N0=3 N1=7\nfile N0=0 N1=0\n", "cg/0.service/memory.numa_stat");
    scratch_write(root, one, "cg/0.service.service/memory.numa_stat");
    scratch_write(root, one, "cg/0.service/a.service/b.service/memory.numa_stat");
    assert_true(isnan(expected_with(rig, "0.service/a.service", "")));
    assert_near(expected_with(rig, "0.service/a.service", "anon N0=0 N1=6\nfile N0=0 N1=0\n"), 0.25,
                1e-9);
    assert_true(
        isnan(expected_with(rig, "0.service/a.service", "anon N0=3 N1=6\nfile N0=0 N1=0\n")));
    assert_near(expected_with(rig, "0.service/a.service", NULL), 0.7, 1e-9);
}

static void test_the_first_scan_goes_in_steps_and_ends_before_the_first_round(UNUSED void **state) {
    const size_t n_services = 4 * REGISTRY_STEP_CGROUPS + 3;
    const char *config = "{\"cgroups\": {\"max\": 1000, \"placement\": false}}";
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    services_start(rig);
    for (size_t i = 3; i < n_services; i++)
        scratch_write(rig->host->root, "", "cg/%zu.service/cgroup.procs", i);
    rig_start(rig, config);
    for (size_t n_steps = 1; n_steps < 4; n_steps++) {
        assert_in_range(workloads_of(rig)->n_workloads, 1, n_steps * REGISTRY_STEP_CGROUPS + 1);
        collector_step(rig->collector);
    }
    for (int n_reloads = 0; n_reloads < 2; n_reloads++) {
        rig_run_rounds(rig, 1);
        assert_int_equal(workloads_of(rig)->n_workloads, n_services);
        assert_near(collector_snapshot(rig->collector)->cgroups->coverage, 1, 0);
        rig_start(rig, config);
        assert_int_equal(workloads_of(rig)->n_workloads, n_services);
    }
}

static void test_the_page_says_it_and_names_stay_text(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_pages("no-pmu", "{\"cgroups\": {}}");
    services_run(rig, 1, "<i>\x1b.service");
    services_run(rig, 3, "<u>.scope");
    scratch_write(rig->host->root, "anon N1=1\nfile N1=0", "cg/<i>\x1b.service/memory.numa_stat");
    rig_run(rig, 20 * NS_PER_S);
    CLEANUP(buffer_done) Buffer page = {0};
    assert_int_equal(status_page_write(collector_snapshot_with_nodes(rig->collector), NULL, &page),
                     0);
    assert_contains(page.data, "&lt;i&gt;\\x1b runs on node 0, 100 % of its pages are on node 1");
    assert_contains(page.data, "/&lt;u&gt;.scope</th>");
    assert_true(!strstr(page.data, "<i>") && !strstr(page.data, "<u>"));
}

static void test_the_config_chooses_what_is_split(UNUSED void **state) {
    CLEANUP(rig_free)
    Rig *rig =
        rig_with_pages("haswell-ep", "{\"cgroups\": {\"metrics\": [\"remote_dram_read_ratio\"], "
                                     "\"events\": [\"builtin.none\"], \"placement\": false}}");
    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_true(cgroups->n_events == 0 && cgroups->n_metrics == 1 && cgroups->n_nodes == 0);
    assert_true(cgroups->cgroups[0].metric_totals[1] > 0);
    assert_true(workloads_of(rig)->n_workloads == 3 && workloads_of(rig)->n_reads == 0);
    assert_non_null(rig_problem(rig, "'builtin.none' in cgroups.events has no series"));
}

static void test_what_cannot_be_seen_is_said(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    services_start(rig);
    rig_start(rig, "{\"cgroups\": {\"match\": [\"/*.service\", \"/{a,b}/*\", \"/late\"]}}");
    rig_run(rig, 3 * NS_PER_S);
    assert_contains(rig_problem(rig, "'/{a,b}/*' in cgroups.match")->remedy, "braces");
    assert_contains(rig_problem(rig, "memory.numa_stat")->remedy, "+memory");
    assert_non_null(rig_problem(rig, "'/late'"));
    assert_null(rig_problem(rig, "'/*.service'"));
    services_run(rig, 0, "late");
    rig_run(rig, 3 * NS_PER_S);
    assert_null(rig_problem(rig, "'/late'"));

    scratch_remove(rig->host->root, "cg");
    scratch_write(rig->host->root, "", "cg/cgroup.procs");
    rig_start(rig, "{\"cgroups\": {\"match\": [\"/a\"]}}");
    rig_run(rig, 3 * NS_PER_S);
    assert_int_equal(collector_snapshot(rig->collector)->cgroups->status, STATUS_UNSUPPORTED);
    assert_contains(rig_problem(rig, "own cgroup")->remedy, "mount the host's /sys/fs/cgroup");
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, verdicts, test_a_placement_gets_its_verdict);
    ADD_TEST(&suite, test_huge_pages_count_and_need_room_of_their_own);
    ADD_TEST(&suite, test_a_host_without_a_pmu_has_verdicts);
    ADD_TEST(&suite, test_the_pages_of_an_inner_workload_are_not_the_outer_ones);
    ADD_TEST(&suite, test_the_first_scan_goes_in_steps_and_ends_before_the_first_round);
    ADD_TEST(&suite, test_the_page_says_it_and_names_stay_text);
    ADD_TEST(&suite, test_the_config_chooses_what_is_split);
    ADD_TEST(&suite, test_what_cannot_be_seen_is_said);
    return suite_run(&suite);
}
