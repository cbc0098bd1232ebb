/* The whole collector on the simulated kernel, where each CPU runs one service that never leaves
 * it. */
#include "support/allocation.h"
#include "support/scratch.h"
#include "support/services.h"
#include "support/suite.h"

#define N_CPUS SERVICES_N_CPUS
#define CONFIG(more) "{" SERVICES_KEY ", \"window\": \"5s\", \"events\": [" more "]}"

static Rig *rig_with_services(const char *machine) {
    Rig *rig = rig_new(machine, NULL, NULL);
    services_start(rig);
    return rig;
}

/* The cgroups are sorted by path, with "other" last: so in the order of their CPUs. */
static double total_of(Rig *rig, size_t cgroup, const char *label) {
    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_int_equal(cgroups->n_cgroups, N_CPUS);
    for (size_t i = 0; i < cgroups->n_events; i++)
        if (strcmp(cgroups->event_labels[i], label) == 0)
            return cgroups->cgroups[cgroup].events[i];
    return NAN;
}

static double rate_of(Rig *rig, int cpu, const char *label) {
    return rig_truth(rig, rig_event(rig, label).definition, (Scope){-1, -1, -1, cpu}, 0, NS_PER_S);
}

static const struct MachineCase {
    const char *name;
} machines[] = {{"haswell-ep"}, {"zen3"}, {"alderlake"}};

static void test_each_service_gets_its_cpus_counts_over_a_reload(void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services(((struct MachineCase *)*state)->name);
    rig_start(rig, CONFIG("\"faults\", {\"name\": \"x\", \"event\": \"minor-faults\"}"));
    rig_run(rig, 10 * NS_PER_S);
    rig_start(rig, CONFIG("{\"name\": \"x\", \"event\": \"major-faults\"}, \"faults\""));
    assert_true(isnan(total_of(rig, 0, "x")) && total_of(rig, 0, "faults") > 0);
    rig_run(rig, 10 * NS_PER_S);

    for (int cpu = 0; cpu < N_CPUS; cpu++) {
        assert_near(total_of(rig, (size_t)cpu, "faults") / rate_of(rig, cpu, "faults"), 19.8, 0.21);
        assert_near(total_of(rig, (size_t)cpu, "x") / rate_of(rig, cpu, "x"), 9.8, 0.21);
    }
    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_true(cgroups->status == STATUS_OK && cgroups->coverage == 1);
    assert_string_equal(cgroups->metric_names[0], "dram_read_ratio");
    double ratio = rate_of(rig, 1, "builtin.dram_reads") / rate_of(rig, 1, "builtin.reads");
    const CgroupValues *service = &cgroups->cgroups[1];
    assert_near(service->metric_totals[0] / service->metric_totals[1] / ratio, 1, 1e-6);
    assert_near(service->metric_values[0] / ratio, 1, 1e-6);
}

static void test_a_cpu_that_bounces_is_split_again(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("haswell-ep");
    rig_start(rig, CONFIG("\"faults\""));
    rig_run(rig, 3 * NS_PER_S);
    rig_set_online(rig, 2, false);
    rig_set_online(rig, 2, true);
    rig_run(rig, 7 * NS_PER_S);
    double sum = 0;
    for (size_t i = 0; i < N_CPUS; i++)
        sum += total_of(rig, i, "faults");
    const EventValue *nodes = rig_event(rig, "faults").values;
    assert_true(sum == nodes[0].total + nodes[1].total);
    assert_near(total_of(rig, 2, "faults") / rate_of(rig, 2, "faults"), 9.6, 0.4);
}

static void test_a_cpu_without_a_ring_counts_as_unknown(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("haswell-ep");
    services.cpu_without_memory = 1;
    rig_start(rig, CONFIG("\"faults\""));
    rig_run(rig, 3 * NS_PER_S);
    assert_int_equal(collector_snapshot(rig->collector)->cgroups->status, STATUS_PARTIAL);
    /* It is weighed by counts, and no event's share is above that of the worst. */
    double all = 0;
    for (int cpu = 0; cpu < N_CPUS; cpu++)
        all += rate_of(rig, cpu, "faults");
    double coverage = collector_snapshot(rig->collector)->cgroups->coverage;
    assert_true(coverage > 0.5 && coverage < 1 - rate_of(rig, 1, "faults") / all + 1e-6);
    assert_contains(rig_problem(rig, "ring buffer")->remedy, "LimitMEMLOCK=");
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);

    rig_start(rig, "{\"cgroups\": {}, \"cpus\": \"1\"}");
    rig_run(rig, NS_PER_S);
    assert_int_equal(collector_snapshot(rig->collector)->cgroups->status, STATUS_ERROR);
    assert_int_equal(collector_snapshot(rig->collector)->cgroups->n_cgroups, 0);
}

static const struct TimeCase {
    const char *name, *config;
} time_cases[] = {
    {"a software event", CONFIG("\"faults\"")},
    {"only groups that rotate", CONFIG("")},
    {"no event", "{" SERVICES_KEY ", \"window\": \"5s\", \"events\": [], \"metrics\": []}"},
};

static void test_each_service_has_its_time_on_its_node_over_a_reload(void **state) {
    const struct TimeCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_with_services("haswell-ep");
    for (int i = 0; i < 2; i++) {
        rig_start(rig, given->config);
        rig_run(rig, 10 * NS_PER_S);
    }
    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_int_equal(cgroups->status, STATUS_OK);
    assert_true(cgroups->n_nodes == 2 && cgroups->numa_nodes[1] == 1);
    for (size_t node = 0; node < 2; node++) {
        assert_near(cgroups->cgroups[0].cpu_seconds[node], node == 0 ? 19.5 : 0, 0.51);
        assert_near(cgroups->cgroups[0].cpu_rates[node], node == 0, 0.01);
        assert_true(isnan(cgroups->cgroups[N_CPUS - 1].cpu_seconds[node]));
    }
}

static void test_no_timer_runs_between_sweeps(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("haswell-ep");
    rig_start(rig, CONFIG("\"faults\""));
    for (int i = 0; i < 30; i++) {
        rig_run(rig, 70 * NS_PER_MS);
        assert_int_equal(services.n_running_timers, 0);
    }
    assert_true(total_of(rig, 0, "faults") > 0);
}

static void test_a_new_service_inherits_nothing_from_a_dropped_one(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("haswell-ep");
    rig_start(rig, CONFIG("\"faults\""));
    rig_run(rig, 10 * NS_PER_S);
    services_run(rig, 2, "2.scope");
    scratch_remove(rig->host->root, "cg/2.service");
    rig_run(rig, 300 * NS_PER_S);
    assert_int_equal(collector_snapshot(rig->collector)->cgroups->n_cgroups, N_CPUS - 1);

    services_run(rig, 2, "new.service");
    rig_run(rig, 3 * NS_PER_S);
    assert_near(total_of(rig, 2, "faults") / rate_of(rig, 2, "faults"), 2.8, 0.4);
    /* The rate is over the whole window, of 5 s and a little. */
    const CgroupValues *service = &collector_snapshot(rig->collector)->cgroups->cgroups[2];
    assert_near(service->metric_rates[1] / rate_of(rig, 2, "builtin.reads"), 0.55, 0.12);
}

static void test_a_series_that_loses_a_kind_of_core_starts_anew(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("alderlake");
    services_run(rig, 2, "0.service");
    rig_start(rig, CONFIG("\"faults\""));
    rig_run(rig, 10 * NS_PER_S);
    rig_start(rig, "{" SERVICES_KEY ", \"events\": [\"faults\"], \"cpus\": \"0-1\"}");
    rig_run(rig, 2 * NS_PER_S);
    assert_near(total_of(rig, 0, "faults") / rate_of(rig, 0, "faults"), 1.8, 0.21);
}

static int refuse_on_atom(UNUSED void *userdata, SimCall call, const SimEvent *event) {
    return call == SIM_OPEN && event->type == FAKE_TYPE_ATOM ? -EINVAL : 0;
}

static void test_a_ratio_may_be_planned_on_one_kind_of_core(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("alderlake");
    rig->sim->fault = refuse_on_atom;
    rig_start(rig, "{\"cgroups\": {\"match\": [\"/2.service\"], \"max\": 1}}");
    rig_run(rig, 5 * NS_PER_S);
    const CgroupValues *cgroups = collector_snapshot(rig->collector)->cgroups->cgroups;
    assert_true(cgroups[0].metric_rates[1] == 0 && cgroups[1].metric_rates[1] > 0);
}

static int reload(const void *context, Error *error) {
    Rig *rig = (Rig *)context;
    double total = total_of(rig, 0, "faults");
    services.kernel_ran_out = false;
    int r = rig_try_config(rig, CONFIG("\"faults\""), error);
    if (r < 0)
        assert_true(total_of(rig, 0, "faults") == total);
    return r >= 0 && services.kernel_ran_out ? error_out_of_memory(error) : r;
}

/* Once groups are read the reload is past failing, and counts that find no room are nobody's. */
static int spare_the_handover(UNUSED void *userdata, SimCall call, UNUSED const SimEvent *event) {
    if (call == SIM_READ)
        allow_all_allocations();
    return 0;
}

static void test_each_allocation_of_a_reload_may_fail(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("zen3");
    rig_start(rig, CONFIG("\"faults\""));
    rig_run(rig, 2 * NS_PER_S);
    rig->sim->fault = spare_the_handover;
    assert_true(fail_each_allocation(reload, rig) > 100);
    rig_run_rounds(rig, 2 * NS_PER_S);
    double seconds = (double)(rig->sim->now_ns - rig->start_ns) / NS_PER_S;
    assert_near(total_of(rig, 0, "faults") / rate_of(rig, 0, "faults"), seconds, 1e-6);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, machines, test_each_service_gets_its_cpus_counts_over_a_reload);
    ADD_ROWS(&suite, time_cases, test_each_service_has_its_time_on_its_node_over_a_reload);
    ADD_TEST(&suite, test_a_cpu_that_bounces_is_split_again);
    ADD_TEST(&suite, test_a_cpu_without_a_ring_counts_as_unknown);
    ADD_TEST(&suite, test_a_new_service_inherits_nothing_from_a_dropped_one);
    ADD_TEST(&suite, test_a_series_that_loses_a_kind_of_core_starts_anew);
    ADD_TEST(&suite, test_a_ratio_may_be_planned_on_one_kind_of_core);
    ADD_TEST(&suite, test_no_timer_runs_between_sweeps);
    ADD_TEST(&suite, test_each_allocation_of_a_reload_may_fail);
    return suite_run(&suite);
}
