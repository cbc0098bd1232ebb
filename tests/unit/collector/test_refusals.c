/* The collector when the kernel says no, and when its config changes. */
#include "checks.h"

#define CYCLES "{\"window\": \"5s\", \"metrics\": [], \"events\": [\"cycles\"]}"

static const struct ErrnoCase {
    const char *name;
    int code;
    Status status;
    const char *paranoid, *remedy;
} errnos[] = {
    {"EACCES", EACCES, STATUS_DENIED, "2", "give it CAP_PERFMON"},
    {"EACCES", EACCES, STATUS_DENIED, "3", "cap-sys-admin.conf"},
    {"EPERM", EPERM, STATUS_DENIED, "2", "SystemCallFilter="},
    {"ENOENT", ENOENT, STATUS_UNSUPPORTED, "2", "virtual PMU"},
    {"ENODEV", ENODEV, STATUS_ERROR, "2", "online"},
    {"EINVAL", EINVAL, STATUS_UNSUPPORTED, "2", "format"},
    {"ENXIO", ENXIO, STATUS_UNSUPPORTED, "2", "offcore MSRs"},
    {"EBUSY", EBUSY, STATUS_ERROR, "2", "profiler"},
    {"EMFILE", EMFILE, STATUS_ERROR, "2", "LimitNOFILE="},
    {"ENOMEM", ENOMEM, STATUS_ERROR, "2", "tried again"},
};

static void test_each_errno_has_its_advice(void **state) {
    const struct ErrnoCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new("zen3", &(FakeMachine){.paranoid = given->paranoid}, NULL);
    sim_kernel_fail(rig->sim, SIM_OPEN, SIM_ALL_CPUS, given->code, UINT64_MAX);
    rig_start(rig, CYCLES);
    rig_run(rig, SECONDS(60));
    assert_event_is_left_out(rig, "cycles", given->status);
    const Problem *problem = rig_problem(rig, given->name);
    assert_non_null(problem);
    assert_contains(problem->cause, "'cycles' on CPU 0");
    assert_contains(problem->remedy, given->remedy);
    assert_true(sim_kernel_n_calls(rig->sim, SIM_OPEN, SIM_ALL_CPUS) < 25);

    sim_kernel_fail(rig->sim, SIM_OPEN, SIM_ALL_CPUS, given->code, 0);
    rig_run(rig, SECONDS(7));
    assert_int_equal(rig_event(rig, "cycles").status,
                     given->status == STATUS_UNSUPPORTED ? STATUS_UNSUPPORTED : STATUS_OK);
}

static const struct CallCase {
    const char *name;
    SimCall call;
} calls[] = {
    {"open", SIM_OPEN}, {"switch", SIM_ENABLE}, {"switch", SIM_DISABLE}, {"read", SIM_READ}};

static void test_one_cpu_fails_and_recovers(void **state) {
    const struct CallCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"window\": \"5s\"," EIGHT_EVENTS "}");
    sim_kernel_fail(rig->sim, given->call, 3, EIO, UINT64_MAX);
    rig_run(rig, SECONDS(10));
    assert_true(rig_event(rig, "e0").values[0].coverage > 0.2);
    assert_true(rig_event(rig, "e0").values[1].coverage < 0.15);
    assert_non_null(rig_problem(rig, "on CPU 3"));
    assert_contains(rig_problem(rig, "on CPU 3")->cause, given->name);

    sim_kernel_fail(rig->sim, given->call, 3, EIO, 0);
    rig_run(rig, SECONDS(6));
    assert_null(rig_problem(rig, "on CPU 3"));
    assert_counts_on(rig, "e0", SECONDS(2));
}

static void test_too_few_descriptors_names_the_need(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig->options.max_descriptors = 21;
    rig->options.spare_descriptors = 100;
    rig_start(rig, "{" EIGHT_EVENTS "}");
    rig_run(rig, SECONDS(3));
    assert_int_equal(rig->sim->n_descriptors, 20);
    assert_int_equal(rig_event(rig, "e0").status, STATUS_PARTIAL);
    assert_contains(rig_problem(rig, "EMFILE")->remedy, "at least 132");
}

static void test_a_host_without_a_pmu_counts_what_it_can(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("no-pmu", NULL, NULL);
    rig_start(rig, "{}");
    rig_run_rounds(rig, SECONDS(2));
    assert_metric_is_left_out(rig, "instructions_per_cycle", STATUS_NO_PMU);
    assert_event_is_left_out(rig, "cycles", STATUS_NO_PMU);
    assert_true(isnan(rig_event(rig, "cycles").values->coverage));
    assert_totals_are_true(rig, "page-faults", 0);
    size_t n_problems;
    collector_problems(rig->collector, &n_problems);
    assert_int_equal(n_problems, 1);
}

static void test_a_kernel_that_would_ignore_the_msr_is_not_asked(UNUSED void **state) {
    CLEANUP(rig_free)
    Rig *rig = rig_new("haswell-ep", &(FakeMachine){.no_offcore_rsp = true}, NULL);
    rig_start(rig, "{}");
    rig_run(rig, SECONDS(2));
    assert_metric_is_left_out(rig, "dram_read_ratio", STATUS_UNSUPPORTED);
    assert_int_equal(rig_metric(rig, "instructions_per_cycle").status, STATUS_OK);
}

#define RELOADABLE(changed, weight, more)                                                          \
    "{\"events\": [\"cs\", {\"name\": \"x\", \"event\": \"" changed "\"}" more "], \"metrics\": [" \
    "\"dram_read_ratio\", \"remote_dram_read_ratio\","                                             \
    "{\"name\": \"m\", \"expr\": \"" weight " * instructions / cycles\"}]}"

static void test_a_reload_carries_what_is_unchanged(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, RELOADABLE("r1c4", "1", ""));
    rig_run(rig, SECONDS(20));
    MetricValue before = *rig_metric(rig, "dram_read_ratio").values;

    rig_start(rig, RELOADABLE("r1c5", "2", ", \"faults\""));
    RigMetric ratio = rig_metric(rig, "dram_read_ratio");
    assert_int_equal(ratio.status, STATUS_OK);
    assert_near(ratio.values->value / before.value, 1, 1e-5);
    assert_true(ratio.values->totals[1] >= before.totals[1]);
    assert_event_is_left_out(rig, "x", STATUS_PENDING);
    assert_event_is_left_out(rig, "faults", STATUS_PENDING);
    assert_metric_is_left_out(rig, "custom_m", STATUS_PENDING);

    uint64_t reload_ns = rig->sim->now_ns;
    rig_run_rounds(rig, SECONDS(2));
    assert_totals_are_true(rig, "cs", 0);
    assert_totals_are_true(rig, "builtin.reads", 0.02);
    rig->start_ns = reload_ns;
    assert_totals_are_true(rig, "x", 1e-6);
}

static void test_the_window_goes_on_only_if_all_is_unchanged(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{}");
    rig_run(rig, SECONDS(20));
    rig_start(rig, "{\"listen\": \":1\"}");
    rig_run(rig, SECONDS(1));
    assert_true(collector_snapshot(rig->collector)->domains->window_ns > SECONDS(20));
    assert_true(rig_metric(rig, "dram_read_ratio").values->standard_error >= 0);

    rig_start(rig, "{\"cpus\": \"0-2\"}");
    rig_run(rig, SECONDS(1));
    assert_true(collector_snapshot(rig->collector)->domains->window_ns <= SECONDS(1));
}

static void test_reloads_faster_than_rounds_lose_no_series(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{}");
    rig_run(rig, SECONDS(3));
    size_t n_descriptors = rig->sim->n_descriptors;
    for (int i = 0; i < 200; i++) {
        double before = rig_event(rig, "builtin.reads").values->total;
        rig_start(rig, i / 10 % 2 ? "{}"
                       : i % 2    ? "{\"window\": \"20s\"}"
                                  : "{\"window\": \"1m\"}");
        rig_run(rig, SECONDS(0.02));
        assert_true(rig_event(rig, "builtin.reads").values->total >= before);
        assert_int_equal(rig_metric(rig, "remote_dram_read_ratio").status, STATUS_OK);
        assert_int_equal(rig->sim->n_descriptors, n_descriptors);
    }
    rig_run_rounds(rig, 0);
    assert_totals_are_true(rig, "page-faults", 0);
}

static const struct BadConfigCase {
    const char *name, *config, *message;
} bad_configs[] = {
    {"an unknown event", "{\"events\": [\"page-fault\"]}", "page-faults"},
    {"no CPU of this host", "{\n\"cpus\": \"64-127\"}", "config.json:2: "},
    {"a formula for which no counter is left",
     "{\"metrics\": [{\"name\": \"m\", \"expr\": \"e0 + e1 + e2\"}], \"reserve_counters\": 4,"
     "\"events\": [" RIG_EIGHT_OFFCORE_EVENTS "]}",
     "config.json:1: "},
};

static void test_a_bad_config_leaves_the_old_one_running(void **state) {
    const struct BadConfigCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{}");
    rig_run(rig, SECONDS(2));
    Error error;
    assert_true(rig_try_config(rig, given->config, &error) < 0);
    assert_contains(error.message, given->message);
    rig_run_rounds(rig, SECONDS(2));
    assert_totals_are_true(rig, "builtin.reads", 1e-6);
}

static void test_too_many_series_are_refused(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &(FakeMachine){.cores_per_node = 64}, NULL);
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_append_text(&config, "{\"aggregate\": \"cpu\", \"events\": [");
    for (int i = 0; i < 1400; i++)
        buffer_printf(&config, "{\"name\": \"e%d\", \"event\": \"cs\"},", i);
    buffer_append_text(&config, "]}");
    Error error;
    assert_int_equal(rig_try_config(rig, config.data, &error), -E2BIG);
    assert_contains(error.message, "config.json: this host could have");
    assert_contains(error.message, "coarser aggregate");
}

static void test_a_value_coded_for_the_wrong_msr_is_not_refused(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("knl", NULL, NULL);
    rig_start(rig, "{\"metrics\": [], \"events\": ["
                   "{\"name\": \"second\", \"event\": \"B7.01.MSR_RSP0=0x10101\"},"
                   "{\"name\": \"first\", "
                   "\"event\": \"cpu/event=0xb7,umask=2,offcore_rsp=0x4000000001/\"}]}");
    rig_run_rounds(rig, SECONDS(2));
    assert_int_equal(rig_event(rig, "first").status, STATUS_OK);
    assert_int_equal(rig_event(rig, "second").status, STATUS_OK);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, errnos, test_each_errno_has_its_advice);
    ADD_ROWS(&suite, calls, test_one_cpu_fails_and_recovers);
    ADD_TEST(&suite, test_too_few_descriptors_names_the_need);
    ADD_TEST(&suite, test_a_host_without_a_pmu_counts_what_it_can);
    ADD_TEST(&suite, test_a_kernel_that_would_ignore_the_msr_is_not_asked);
    ADD_TEST(&suite, test_a_reload_carries_what_is_unchanged);
    ADD_TEST(&suite, test_the_window_goes_on_only_if_all_is_unchanged);
    ADD_TEST(&suite, test_reloads_faster_than_rounds_lose_no_series);
    ADD_ROWS(&suite, bad_configs, test_a_bad_config_leaves_the_old_one_running);
    ADD_TEST(&suite, test_too_many_series_are_refused);
    ADD_TEST(&suite, test_a_value_coded_for_the_wrong_msr_is_not_refused);
    return suite_run(&suite);
}
