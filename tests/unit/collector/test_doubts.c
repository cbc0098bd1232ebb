/* Hosts on which a plain number would be wrong, or harm a guest. */
#include <stdio.h>

#include "checks.h"
#include "plan/cost.h"
#include "support/scratch.h"
#include "support/services.h"

#define INSTRUCTIONS 0xc0
#define CYCLES 0x3c
#define IPC "\"metrics\": [\"instructions_per_cycle\"]"
#define MEDIATED_PMU "sys/module/kvm_amd/parameters/enable_mediated_pmu"

static struct {
    uint64_t config, until_ns;
    int cpu; /* Or SIM_ALL_CPUS. */
} stuck;

static uint64_t with_a_stuck_counter(void *userdata, const SimEvent *event, uint64_t time_ns) {
    bool is_stuck = event->type == PERF_TYPE_RAW && event->config == stuck.config &&
                    (stuck.cpu == SIM_ALL_CPUS || stuck.cpu == event->cpu);
    if (!is_stuck)
        return sim_steady_traffic(userdata, event, time_ns);
    return sim_steady_traffic(userdata, event, time_ns - MIN(stuck.until_ns, time_ns));
}

static Rig *rig_with_stuck_counter(uint64_t config, int cpu, uint64_t until_ns) {
    Rig *rig = rig_new("haswell-ep", NULL, NULL);
    stuck = (typeof(stuck)){config, until_ns, cpu};
    rig->sim->traffic = with_a_stuck_counter;
    return rig;
}

static const struct StuckCase {
    const char *name, *other;
    uint64_t config;
} stuck_cases[] = {
    {"instructions", "cycles", INSTRUCTIONS},
    {"cycles", "instructions", CYCLES},
};

static void test_a_counter_that_stands_still_is_implausible(void **state) {
    const struct StuckCase *row = *state;
    CLEANUP(rig_free) Rig *rig = rig_with_stuck_counter(row->config, SIM_ALL_CPUS, SECONDS(6));
    rig_start(rig, "{" IPC ", \"window\": \"3s\"}");
    rig_run(rig, SECONDS(3));
    assert_metric_is_left_out(rig, "instructions_per_cycle", STATUS_IMPLAUSIBLE);
    assert_event_is_left_out(rig, row->name, STATUS_IMPLAUSIBLE);
    assert_int_equal(rig_event(rig, row->other).status, STATUS_OK);
    assert_contains(rig_problem(rig, "stands still")->cause, row->name);
    rig_start(rig, "{" IPC ", \"window\": \"3s\"}");
    assert_event_is_left_out(rig, row->name, STATUS_IMPLAUSIBLE);

    rig_run(rig, SECONDS(7));
    assert_int_equal(rig_metric(rig, "instructions_per_cycle").status, STATUS_OK);
    assert_null(rig_problem(rig, "stands still"));
}

static void test_a_dead_counter_stays_out_of_its_scope(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_stuck_counter(INSTRUCTIONS, 1, UINT64_MAX);
    rig_start(rig, "{" IPC ", \"aggregate\": \"host\", \"cpus\": \"0-1\"}");
    rig_run(rig, SECONDS(3));
    Scope cpu = {-1, -1, -1, 0};
    double truth = rig_truth(rig, rig_event(rig, "instructions").definition, cpu, 0, NS_PER_S) /
                   rig_truth(rig, rig_event(rig, "cycles").definition, cpu, 0, NS_PER_S);
    RigMetric ipc = rig_metric(rig, "instructions_per_cycle");
    assert_int_equal(ipc.status, STATUS_PARTIAL);
    assert_near(ipc.values->value / truth, 1, 1e-5);
}

static void test_zero_is_believed_where_it_can_be_true(UNUSED void **state) {
    static const char *const configs[] = {
        "{\"metrics\": [], \"events\": [\"instructions:u\", \"cycles\"]}",
        "{\"metrics\": [], \"events\": [\"instructions:u\", \"cycles:u\"]}", /* For a while. */
        "{\"metrics\": [], \"events\": [\"instructions:u\"]}",
    };
    for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
        CLEANUP(rig_free)
        Rig *rig = rig_with_stuck_counter(INSTRUCTIONS, SIM_ALL_CPUS, UINT64_MAX);
        rig_start(rig, configs[i]);
        rig_run(rig, SECONDS(3));
        RigEvent event = rig_event(rig, "instructions:u");
        assert_true(event.status == STATUS_OK && event.values->total == 0);
    }
}

static void test_a_cpu_in_no_node_is_counted(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    scratch_write(rig->host->root, "2\n", "sys/devices/system/node/node0/cpulist");
    rig_start(rig, "{}");
    rig_run_rounds(rig, SECONDS(2));
    RigEvent event = rig_event(rig, "cycles");
    assert_true(event.status == STATUS_OK && event.n_scopes == 3);
    assert_true(event.scopes[0].socket == 0 && event.scopes[0].numa_node == -1);
    double truth =
        rig_truth(rig, event.definition, (Scope){-1, -1, -1, 0}, rig->start_ns, rig->round_end_ns);
    assert_near(event.values[0].total / truth, 1, 1e-6);
}

static void test_a_cpu_in_no_node_is_no_second_cluster(UNUSED void **state) {
    CLEANUP(rig_free)
    Rig *rig = rig_new("haswell-ep", &(FakeMachine){.cpu_id = "GenuineIntel-6-55-4"}, NULL);
    scratch_write(rig->host->root, "2\n", "sys/devices/system/node/node0/cpulist");
    rig_start(rig, "{}");
    assert_int_equal(rig_metric(rig, "remote_dram_read_ratio").definition->bound, BOUND_EXACT);
}

static void test_all_selected_cpus_offline_is_an_error(UNUSED void **state) {
    for (int at_start = 0; at_start < 2; at_start++) {
        CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
        rig_set_online(rig, 3, !at_start);
        rig_start(rig, "{\"cpus\": \"3\"}");
        rig_run(rig, SECONDS(1));
        rig_set_online(rig, 3, false);
        rig_run(rig, SECONDS(2));
        assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_ERROR);
        assert_contains(rig_problem(rig, "all selected CPUs are offline")->remedy, "online");

        rig_set_online(rig, 3, true);
        rig_run(rig, SECONDS(3));
        assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);
        assert_null(rig_problem(rig, "offline"));
    }
}

static void start_with_max(Rig *rig, size_t max) {
    char config[128];
    snprintf(config, sizeof(config), "{\"aggregate\": \"cpu\", \"cgroups\": {\"max\": %zu}}", max);
    rig_start(rig, config);
}

static void test_a_replan_that_fails_shows_and_is_tried_again(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &(FakeMachine){.offline = "3"}, NULL);
    services_start(rig);
    start_with_max(rig, 1);
    const HostPlan *plan = collector_plan(rig->collector);
    start_with_max(rig,
                   (MAX_SERIES - cost_of_host(plan).n_series) / cost_counts_per_cgroup(plan) - 1);
    rig_run(rig, SECONDS(2));
    rig_set_online(rig, 3, true); /* Its series are too many. */
    rig_run(rig, SECONDS(5));
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_PARTIAL);
    assert_contains(rig_problem(rig, "the host has changed")->cause, "a lower cgroups.max");

    rig_set_online(rig, 3, false);
    rig_run(rig, SECONDS(10));
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);
    assert_null(rig_problem(rig, "the host has changed"));
}

/* What KVM would see: the opens of hardware events that include guests, and of the others. */
static struct {
    typeof(((Kernel *)NULL)->open_event) open_event;
    unsigned n_including, n_excluding;
} kvm;

static int note_open(Kernel *kernel, const struct perf_event_attr *attr, int cpu, int leader_fd) {
    bool is_hardware = attr->type != PERF_TYPE_SOFTWARE && attr->type != FAKE_TYPE_MSR;
    assert_true(is_hardware || !attr->exclude_guest);
    kvm.n_including += is_hardware && !attr->exclude_guest;
    kvm.n_excluding += attr->exclude_guest;
    return kvm.open_event(kernel, attr, cpu, leader_fd);
}

static Rig *rig_with_kvm(const char *mediated) {
    Rig *rig = rig_new("zen3", NULL, NULL);
    if (mediated)
        scratch_write(rig->host->root, mediated, MEDIATED_PMU);
    kvm = (typeof(kvm)){.open_event = rig->sim->kernel.open_event};
    rig->sim->kernel.open_event = note_open;
    return rig;
}

static const struct GuestsCase {
    const char *name, *mediated, *config;
    bool excludes;
} guests_cases[] = {
    {"guests are counted without KVM", NULL, "{}", false},
    {"and beside its emulated PMU", "N\n", "{}", false},
    {"but not beside its mediated one", "Y\n", "{\"events\": [\"msr/tsc/\", \"faults\"]}", true},
    {"unless the config says so", "Y\n", "{\"guests\": \"include\"}", false},
    {"they can be excluded anywhere", NULL, "{\"guests\": \"exclude\"}", true},
};

static void test_guests(void **state) {
    const struct GuestsCase *row = *state;
    CLEANUP(rig_free) Rig *rig = rig_with_kvm(row->mediated);
    rig_start(rig, row->config);
    rig_run(rig, SECONDS(2));
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);
    assert_int_equal(collector_snapshot(rig->collector)->excludes_guests, row->excludes);
    assert_int_equal(kvm.n_including > 0, !row->excludes);
    assert_int_equal(kvm.n_excluding > 0, row->excludes);
}

static void test_kvm_may_be_loaded_later(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_kvm(NULL);
    rig_start(rig, "{\"events\": [\"cycles:G\"]}");
    rig_run(rig, SECONDS(2));
    assert_int_equal(rig_event(rig, "cycles:G").status, STATUS_OK);
    scratch_write(rig->host->root, "Y\n", MEDIATED_PMU);
    kvm.n_including = 0;
    rig_run(rig, SECONDS(3));
    assert_true(collector_snapshot(rig->collector)->excludes_guests && kvm.n_including == 0);
    assert_event_is_left_out(rig, "cycles:G", STATUS_UNSUPPORTED);
    assert_int_equal(rig_event(rig, "cycles").status, STATUS_OK);
}

static typeof(((Kernel *)NULL)->read_group) read_whole_times;

/* As Linux reads a group that excludes guests, on a CPU that is in one for 90 % of the time. */
static int read_without_guest_time(Kernel *kernel, int fd, uint64_t *words, size_t max_words) {
    int r = read_whole_times(kernel, fd, words, max_words);
    words[READ_ENABLED] /= 10;
    words[READ_RUNNING] /= 10;
    return r;
}

static void test_time_in_a_guest_is_no_sign_of_a_dead_cpu(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    scratch_write(rig->host->root, "Y\n", MEDIATED_PMU);
    read_whole_times = rig->sim->kernel.read_group;
    rig->sim->kernel.read_group = read_without_guest_time;
    rig_start(rig, "{\"events\": []}");
    rig_run_rounds(rig, 0);
    uint64_t n_opens = sim_kernel_n_calls(rig->sim, SIM_OPEN, SIM_ALL_CPUS);
    rig_run_rounds(rig, SECONDS(10));
    assert_totals_are_true(rig, "builtin.reads", 1e-5);
    assert_totals_are_true(rig, "cycles", 1e-5);
    assert_int_equal(sim_kernel_n_calls(rig->sim, SIM_OPEN, SIM_ALL_CPUS), n_opens);

    rig_set_online(rig, 1, false);
    rig_set_online(rig, 1, true);
    rig_run(rig, SECONDS(2));
    assert_counts_on(rig, "cycles", SECONDS(2));
}

static void test_nothing_is_open_while_paused(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_kvm(NULL);
    rig_start(rig, "{}");
    rig_run(rig, SECONDS(2));
    rig_set_paused(rig, true);
    rig_run(rig, 0);
    assert_int_equal(rig->sim->n_descriptors, 0);

    kvm.n_including = 0;
    rig_start(rig, "{\"events\": [\"branches\"]}");
    rig_run(rig, SECONDS(100));
    assert_true(rig->sim->n_descriptors == 0 && kvm.n_including == 0);
    rig_set_paused(rig, false);
    assert_counts_on(rig, "branches", SECONDS(2));
}

static void test_a_pause_ends_with_a_look_at_the_host(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_kvm(NULL);
    rig_start(rig, "{\"events\": [\"cycles\"]}");
    rig_run(rig, SECONDS(2));
    rig_set_paused(rig, true);
    rig_run(rig, SECONDS(2));
    scratch_write(rig->host->root, "Y\n", MEDIATED_PMU);
    kvm.n_including = 0;
    rig_set_paused(rig, false);
    assert_counts_on(rig, "cycles", SECONDS(2));
    assert_int_equal(kvm.n_including, 0);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, stuck_cases, test_a_counter_that_stands_still_is_implausible);
    ADD_TEST(&suite, test_a_dead_counter_stays_out_of_its_scope);
    ADD_TEST(&suite, test_zero_is_believed_where_it_can_be_true);
    ADD_TEST(&suite, test_a_cpu_in_no_node_is_counted);
    ADD_TEST(&suite, test_a_cpu_in_no_node_is_no_second_cluster);
    ADD_TEST(&suite, test_all_selected_cpus_offline_is_an_error);
    ADD_TEST(&suite, test_a_replan_that_fails_shows_and_is_tried_again);
    ADD_ROWS(&suite, guests_cases, test_guests);
    ADD_TEST(&suite, test_kvm_may_be_loaded_later);
    ADD_TEST(&suite, test_time_in_a_guest_is_no_sign_of_a_dead_cpu);
    ADD_TEST(&suite, test_nothing_is_open_while_paused);
    ADD_TEST(&suite, test_a_pause_ends_with_a_look_at_the_host);
    return suite_run(&suite);
}
