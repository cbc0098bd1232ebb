/* The collector on unusual hosts, and when one mishap meets another. */
#include "checks.h"
#include "support/scratch.h"

#define ONLY_EVENTS(list) "\"metrics\": [], \"events\": [" list "]"

static void assert_no_group_waits(Rig *rig, int cpu) {
    for (int i = 0; i < 40; i++) {
        rig_run(rig, SECONDS(0.05));
        assert_int_equal(sim_kernel_n_waiting_groups(rig->sim, cpu), 0);
    }
}

static void test_arm_counters_are_counted_with_the_leader(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("neoverse-n1", NULL, NULL);
    rig_start(rig,
              "{" ONLY_EVENTS("\"r40\", \"r41\", \"r42\", \"r43\", \"r44\", \"r45\", \"r46\"") "}");
    assert_no_group_waits(rig, 0);
    assert_int_equal(collector_snapshot(rig->collector)->domains[0].plan.n_general, 6);
    assert_counts_on(rig, "r46", SECONDS(2));
}

#define LEAKING_EVENTS "{" ONLY_EVENTS("\"r1d1\", \"r2d1\", \"r4d1\", \"r8d1\"") "}"

static void test_smt_comes_on_after_the_start(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &(FakeMachine){.offline = "2-3"}, NULL);
    rig_start(rig, LEAKING_EVENTS);
    rig_run(rig, SECONDS(2));
    rig_set_online(rig, 2, true);
    rig_set_online(rig, 3, true);
    rig_run(rig, SECONDS(2));
    assert_no_group_waits(rig, 0);
    assert_counts_on(rig, "r8d1", SECONDS(2));
}

static void test_smt_is_off_during_a_reload(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, LEAKING_EVENTS);
    rig_set_online(rig, 2, false);
    rig_set_online(rig, 3, false);
    rig_start(rig, LEAKING_EVENTS);
    rig_set_online(rig, 2, true);
    rig_set_online(rig, 3, true);
    rig_run(rig, SECONDS(2));
    assert_no_group_waits(rig, 0);
    assert_counts_on(rig, "r8d1", SECONDS(2));
}

static void two_counters(SimMachine *machine) {
    machine->core.n_general = 2;
}

static void test_a_plan_made_with_no_cpu_online_is_probed_later(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, two_counters);
    rig_start(rig, "{\"cpus\": \"3\"}");
    rig_set_online(rig, 3, false);
    rig_start(rig, "{\"cpus\": \"3\"}");
    rig_run(rig, SECONDS(100));
    rig_set_online(rig, 3, true);
    rig_run(rig, SECONDS(2));
    assert_int_equal(rig_metric(rig, "instructions_per_cycle").status, STATUS_OK);
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);
    assert_no_group_waits(rig, 3);
}

/* Sysfs listed it as online, and its topology was gone by the time that was read. */
static void test_a_cpu_leaves_while_the_host_is_read(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &(FakeMachine){.offline = "3"}, NULL);
    scratch_write(rig->host->root, "0-3", "sys/devices/system/cpu/online");
    rig_start(rig, "{\"aggregate\": \"cpu\"}");
    rig_run(rig, SECONDS(5));
    uint64_t layout = collector_snapshot(rig->collector)->layout;
    rig_run(rig, SECONDS(5));
    assert_int_equal(collector_snapshot(rig->collector)->layout, layout);

    rig_set_online(rig, 3, true);
    rig_run(rig, SECONDS(2));
    assert_int_equal(rig_event(rig, "page-faults").n_scopes, 4);
    assert_counts_on(rig, "page-faults", SECONDS(2));
}

static int refuse_cycles_on_cpu_2(UNUSED void *userdata, SimCall call, const SimEvent *event) {
    return call == SIM_OPEN && event->cpu == 2 && event->config == 0x3c ? -EBUSY : 0;
}

static void test_a_group_that_fails_does_not_delay_the_others_return(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig->sim->fault = refuse_cycles_on_cpu_2;
    rig_start(rig, "{" ONLY_EVENTS("\"cycles\", \"page-faults\"") "}");
    rig_run(rig, SECONDS(60.5));
    rig_set_online(rig, 2, false);
    rig_set_online(rig, 2, true);
    rig_run(rig, SECONDS(1));
    assert_counts_on(rig, "page-faults", SECONDS(2));
}

static void test_a_sockets_totals_outlast_its_cpus(UNUSED void **state) {
    FakeMachine shape = {.uncore = {{"uncore_imc", 2, fake_imc_files}}};
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &shape, NULL);
    rig_start(rig, "{\"window\": \"5s\", \"metrics\": [\"memory_bandwidth\"]}");
    rig_run(rig, SECONDS(20));
    double before = rig_metric(rig, "memory_bandwidth").values[1].totals[0];
    rig_set_online(rig, 1, false);
    rig_set_online(rig, 3, false);
    rig_run(rig, SECONDS(10));
    RigMetric bandwidth = rig_metric(rig, "memory_bandwidth");
    assert_int_equal(bandwidth.status, STATUS_OK);
    for (size_t i = 1; i < bandwidth.n_scopes; i++)
        assert_true(isnan(bandwidth.values[i].totals[0]) && bandwidth.values[i].coverage == 0);

    rig_set_online(rig, 3, true);
    rig_run(rig, SECONDS(3));
    assert_true(rig_metric(rig, "memory_bandwidth").values[1].totals[0] > before);
}

/* Rings to which no record is ever written. */
static int map_result;

static int map_ring(UNUSED Kernel *kernel, UNUSED int fd, UNUSED size_t bytes,
                    struct perf_event_mmap_page **ret) {
    static struct perf_event_mmap_page empty;
    *ret = map_result == 0 ? &empty : NULL;
    return map_result;
}

static Rig *rig_with_cgroup_samplers(void) {
    Rig *rig = rig_new("haswell-ep", NULL, NULL);
    scratch_write(rig->host->root, "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0\n", "proc/self/mounts");
    scratch_write(rig->host->root, "", "sys/fs/cgroup/a.service/cgroup.procs");
    rig_offer_rings(rig, map_ring);
    map_result = 0;
    return rig;
}

#define WITH_CGROUPS "{\"window\": \"5s\", \"correction\": false, \"cgroups\": {}," EIGHT_EVENTS "}"

static void test_cgroup_samplers_take_no_descriptor_that_the_host_needs(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_cgroup_samplers();
    rig->options.max_descriptors = 4 * 8 + 7;
    rig_start(rig, WITH_CGROUPS);
    rig_run(rig, SECONDS(3));
    assert_int_equal(rig_event(rig, "e7").status, STATUS_OK);
    assert_in_range(rig->sim->n_descriptors, 4 * 8 + 6, 4 * 8 + 7);
    assert_contains(rig_problem(rig, "EMFILE")->remedy, "at least 60");
}

static void test_a_ring_that_failed_is_tried_again(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_cgroup_samplers();
    map_result = -ENOMEM;
    rig_start(rig, WITH_CGROUPS);
    rig_run(rig, SECONDS(10));
    assert_contains(rig_problem(rig, "ring buffer")->remedy, "tried again");
    assert_counts_on(rig, "e0", SECONDS(10));
    map_result = 0;
    rig_run(rig, SECONDS(6));
    assert_null(rig_problem(rig, "ring buffer"));
    assert_int_equal(rig->sim->n_descriptors, 60);
}

static int refuse_the_rings_owner(UNUSED void *userdata, SimCall call, const SimEvent *event) {
    bool is_owner = event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
    return call == SIM_OPEN && is_owner ? -ENOMEM : 0;
}

static void test_a_refusal_of_cgroups_is_tried_again(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_cgroup_samplers();
    rig->sim->fault = refuse_the_rings_owner;
    rig_start(rig, WITH_CGROUPS);
    rig_run(rig, SECONDS(10));
    assert_contains(rig_problem(rig, "context-switches")->remedy, "tried again");
    rig->sim->fault = NULL;
    rig_run(rig, SECONDS(6));
    assert_null(rig_problem(rig, "context-switches"));
    assert_int_equal(rig->sim->n_descriptors, 60);
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_arm_counters_are_counted_with_the_leader);
    ADD_TEST(&suite, test_smt_comes_on_after_the_start);
    ADD_TEST(&suite, test_smt_is_off_during_a_reload);
    ADD_TEST(&suite, test_a_plan_made_with_no_cpu_online_is_probed_later);
    ADD_TEST(&suite, test_a_cpu_leaves_while_the_host_is_read);
    ADD_TEST(&suite, test_a_group_that_fails_does_not_delay_the_others_return);
    ADD_TEST(&suite, test_a_sockets_totals_outlast_its_cpus);
    ADD_TEST(&suite, test_cgroup_samplers_take_no_descriptor_that_the_host_needs);
    ADD_TEST(&suite, test_a_ring_that_failed_is_tried_again);
    ADD_TEST(&suite, test_a_refusal_of_cgroups_is_tried_again);
    return suite_run(&suite);
}
