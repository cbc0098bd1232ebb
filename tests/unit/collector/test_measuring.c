/* The collector on a quiet host. */
#include <stdio.h>

#include "checks.h"

static const struct MachineCase {
    const char *name;
} intel_machines[] = {{"westmere-ep"}, {"haswell-ep"}, {"knl"}, {"elkhartlake"}, {"icelake-sp"}};

static void test_eight_offcore_events_get_a_quarter_each(void **state) {
    const struct MachineCase *machine = *state;
    CLEANUP(rig_free) Rig *rig = rig_new(machine->name, NULL, NULL);
    rig_start(rig, "{\"aggregate\": \"cpu\"," EIGHT_EVENTS "}");
    for (int i = 0; i < 300; i++) {
        rig_run(rig, SECONDS(0.1));
        for (int cpu = 0; cpu < 4; cpu++)
            assert_int_equal(sim_kernel_n_waiting_groups(rig->sim, cpu), 0);
    }
    rig_run_rounds(rig, 0);
    for (char label[] = "e0"; label[1] < '8'; label[1]++) {
        assert_totals_are_true(rig, label, 1e-6);
        RigEvent event = rig_event(rig, label);
        assert_int_equal(event.n_scopes, 4);
        for (size_t i = 0; i < event.n_scopes; i++)
            assert_near(event.values[i].coverage, 0.25, 0.03);
    }
}

static const struct AggregateCase {
    const char *name;
    size_t n_scopes;
    Scope last;
} aggregates[] = {
    {"host", 1, {-1, -1, -1, -1}}, {"socket", 2, {1, -1, -1, -1}}, {"numa_node", 4, {1, 3, -1, -1}},
    {"core", 8, {1, 3, 7, -1}},    {"cpu", 16, {1, 3, 7, 15}},
};

static void test_ratios_sum_their_inputs_over_the_scope(void **state) {
    const struct AggregateCase *expected = *state;
    FakeMachine shape = {.nodes_per_socket = 2, .cores_per_node = 2, .n_memory_nodes = 1};
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &shape, NULL);
    char config[200];
    snprintf(config, sizeof(config), "{" LOCALITY ", \"aggregate\": \"%s\"}", expected->name);
    rig_start(rig, config);
    rig_run_rounds(rig, SECONDS(5));

    RigEvent reads = rig_event(rig, "builtin.reads"), dram = rig_event(rig, "builtin.dram_reads");
    RigMetric ratio = rig_metric(rig, "dram_read_ratio");
    assert_int_equal(ratio.n_scopes, expected->n_scopes);
    assert_memory_equal(&reads.scopes[reads.n_scopes - 1], &expected->last, sizeof(Scope));
    for (size_t i = 0; i < ratio.n_scopes; i++) {
        double whole =
            rig_truth(rig, reads.definition, reads.scopes[i], rig->start_ns, rig->round_end_ns);
        double part =
            rig_truth(rig, dram.definition, reads.scopes[i], rig->start_ns, rig->round_end_ns);
        assert_near(ratio.values[i].value * whole / part, 1, 1e-5);
        assert_near(ratio.values[i].totals[0] / part, 1, 1e-6);
        assert_near(ratio.values[i].totals[1] / whole, 1, 1e-6);
        /* Both ratios need it, so it is counted in both slots. */
        assert_near(dram.values[i].coverage, 1, 1e-5);
        assert_near(reads.values[i].coverage, 0.5, 0.1);
    }

    const DomainSnapshot *domain = &collector_snapshot_with_nodes(rig->collector)->domains[0];
    assert_int_equal(domain->n_nodes, MIN(expected->n_scopes, 4));
    for (size_t i = 0; i < domain->n_nodes; i++) {
        double truth = rig_truth(rig, dram.definition, domain->nodes[i], 0, NS_PER_S) /
                       rig_truth(rig, reads.definition, domain->nodes[i], 0, NS_PER_S);
        assert_near(domain->metrics[0].node_values[i].value / truth, 1, 1e-5);
    }
}

static void test_the_nodes_keep_their_values_through_a_reload(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"aggregate\": \"cpu\", \"metrics\": [\"dram_read_ratio\"]}");
    rig_run_rounds(rig, SECONDS(3));
    const DomainSnapshot *domain = collector_snapshot_with_nodes(rig->collector)->domains;
    size_t last = domain->n_nodes - 1;
    double ratio = domain->metrics[0].node_values[last].value;

    rig_start(rig, "{\"aggregate\": \"cpu\","
                   "\"metrics\": [\"instructions_per_cycle\", \"dram_read_ratio\"]}");
    domain = collector_snapshot_with_nodes(rig->collector)->domains;
    assert_true(isnan(domain->metrics[0].node_values[last].value));
    assert_near(domain->metrics[1].node_values[last].value, ratio, 1e-5);
}

static void test_nothing_rotates_when_all_fits(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("zen3", NULL, NULL);
    rig_start(rig, "{" LOCALITY "}");
    assert_event_is_left_out(rig, "page-faults", STATUS_PENDING);
    rig_run(rig, SECONDS(0.9));
    assert_false(collector_is_ready(rig->collector));
    rig_run_rounds(rig, SECONDS(9));
    assert_true(collector_is_ready(rig->collector));

    assert_int_equal(collector_snapshot(rig->collector)->stats.n_rounds, 10);
    assert_int_equal(sim_kernel_n_calls(rig->sim, SIM_DISABLE, SIM_ALL_CPUS), 0);
    assert_totals_are_true(rig, "page-faults", 0);
    const MetricValue *value = rig_metric(rig, "dram_read_ratio").values;
    assert_true(value->coverage == 1 && value->standard_error == 0);
}

static void test_software_events_stay_on_and_scrapes_make_no_call(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("knl", NULL, NULL);
    rig_start(rig, "{}");
    rig_run_rounds(rig, SECONDS(5));
    uint64_t n_reads = sim_kernel_n_calls(rig->sim, SIM_READ, SIM_ALL_CPUS);
    assert_totals_are_true(rig, "context-switches", 0);
    assert_true(rig_event(rig, "context-switches").values->coverage == 1);
    collector_snapshot_with_nodes(rig->collector);
    assert_int_equal(sim_kernel_n_calls(rig->sim, SIM_READ, SIM_ALL_CPUS), n_reads);
}

static void test_seconds_pass_once_per_scope(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"aggregate\": \"host\", \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "],"
                   "\"metrics\": [{\"name\": \"rate\", \"expr\": \"e3 / seconds\"}]}");
    rig_run_rounds(rig, SECONDS(5));
    RigEvent event = rig_event(rig, "e3");
    double truth = rig_truth(rig, event.definition, event.scopes[0], 0, NS_PER_S);
    assert_near(rig_metric(rig, "custom_rate").values->value / truth, 1, 1e-5);
}

static uint64_t stops_at_ten_seconds(void *userdata, const SimEvent *event, uint64_t time_ns) {
    return 1000 * sim_steady_traffic(userdata, event, MIN(time_ns, SECONDS(10)));
}

static void test_a_burst_leaves_no_trace_in_an_idle_window(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig->sim->traffic = stops_at_ten_seconds;
    rig_start(rig, "{\"window\": \"5s\"," LOCALITY "}");
    rig_run(rig, SECONDS(13));
    assert_true(rig_metric(rig, "dram_read_ratio").values->value > 0);
    assert_in_range(collector_snapshot(rig->collector)->domains->window_ns, SECONDS(5),
                    SECONDS(5.3));

    rig_run(rig, SECONDS(2));
    RigMetric ratio = rig_metric(rig, "dram_read_ratio");
    assert_int_equal(ratio.status, STATUS_OK);
    assert_true(isnan(ratio.values->value) && isnan(ratio.values->standard_error));
    assert_true(ratio.values->totals[1] > 0);
}

static void test_a_window_of_many_rounds_keeps_its_length(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"window\": \"10s\", \"slice\": \"2ms\"," LOCALITY "}");
    rig_run_rounds(rig, SECONDS(25));
    assert_in_range(collector_snapshot(rig->collector)->domains->window_ns, SECONDS(10),
                    SECONDS(10.05));
    assert_near(rig_metric(rig, "dram_read_ratio").values->coverage, 0.5, 0.02);
}

/* Wraps 64 bits every few seconds. */
static uint64_t torrent(UNUSED void *userdata, UNUSED const SimEvent *event, uint64_t time_ns) {
    return time_ns << 32;
}

static void test_totals_pass_64_bits(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig->sim->traffic = torrent;
    rig_start(rig, "{\"aggregate\": \"host\"," EIGHT_EVENTS "}");
    rig_run_rounds(rig, SECONDS(60));
    double truth = 4 * 0x1p32 * (double)(rig->round_end_ns - rig->start_ns);
    assert_true(truth > 0x1p68);
    assert_near(rig_event(rig, "e0").values->total / truth, 1, 1e-9);
}

static void test_each_kind_of_core_is_measured_on_its_own_cpus(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("alderlake", NULL, NULL);
    rig_start(rig, "{\"aggregate\": \"cpu\"}");
    rig_run(rig, SECONDS(3));
    const Snapshot *snapshot = collector_snapshot(rig->collector);
    assert_int_equal(snapshot->n_domains, 2);
    for (const DomainSnapshot *part = snapshot->domains; part < snapshot->domains + 2; part++) {
        assert_int_equal(part->n_scopes, 2);
        assert_int_equal(part->metrics[0].status, STATUS_OK);
        assert_int_equal(rig->host->cpus[part->scopes[0].cpu].is_atom,
                         strcmp(part->core_type, "efficiency") == 0);
    }

    rig_start(rig, "{\"cpus\": \"2-3\"}");
    assert_int_equal(collector_snapshot(rig->collector)->n_domains, 1);
    assert_string_equal(collector_snapshot(rig->collector)->domains->core_type, "efficiency");
}

static void test_a_run_ends_with_a_round_and_is_its_own_window(UNUSED void **state) {
    static const struct {
        const char *config;
        double asked, least, most;
    } runs[] = {
        {"{\"metrics\": []}", 2.5, 2.5, 2.5},
        {"{\"window\": \"1s\"," EIGHT_EVENTS "}", 5, 5, 5.6},
        {"{" EIGHT_EVENTS "}", 0.001, 0.2, 0.6},
    };
    for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
        CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
        rig->options.run_ns = SECONDS(runs[i].asked);
        rig_start(rig, runs[i].config);
        rig_run(rig, SECONDS(10));
        assert_true(rig->due_ns == COLLECTOR_FINISHED);
        const DomainSnapshot *part = collector_snapshot(rig->collector)->domains;
        assert_in_range(part->window_ns, SECONDS(runs[i].least), SECONDS(runs[i].most));
        for (size_t event = 0; event < part->n_events; event++)
            assert_int_equal(part->events[event].status, STATUS_OK);
    }
}

static void test_an_open_run_keeps_all_rounds_and_ends_when_asked(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig->options.run_ns = SECONDS(1);
    rig->options.is_open_ended = true;
    rig_start(rig, "{" LOCALITY ", \"aggregate\": \"host\"}");
    rig_run(rig, SECONDS(60.05));
    assert_true(rig->due_ns != COLLECTOR_FINISHED);
    collector_finish(rig->collector, false);
    rig_run_rounds(rig, 0);
    assert_true(rig->due_ns == COLLECTOR_FINISHED);

    uint64_t window_ns = collector_snapshot(rig->collector)->domains->window_ns;
    assert_in_range(window_ns, SECONDS(60), SECONDS(60.5));
    assert_totals_are_true(rig, "builtin.reads", 1e-6);
    const MetricValue *ratio = rig_metric(rig, "dram_read_ratio").values;
    assert_near(ratio->rates[1] * ns_to_seconds(window_ns) / ratio->totals[1], 1, 1e-5);
    assert_near(ratio->coverage, 0.5, 0.05);
    assert_true(ratio->standard_error < 1e-4);
}

static void test_slow_sweeps_yield_and_lengthen_the_slice(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &(FakeMachine){.cores_per_node = 64}, NULL);
    for (SimCall call = SIM_ENABLE; call <= SIM_READ; call++)
        rig->sim->cost_ns[call] = 15 * NS_PER_US;
    rig_start(rig, "{" EIGHT_EVENTS "}");
    rig_run(rig, SECONDS(7));
    assert_true(collector_snapshot(rig->collector)->domains->slice_ns > SECONDS(0.7));

    uint64_t from_ns = rig->sim->now_ns, cpu_time_ns = rig->sim->cpu_time_ns;
    while (rig->sim->now_ns < from_ns + SECONDS(40)) {
        sim_kernel_advance_to(rig->sim, rig->due_ns);
        uint64_t before_ns = rig->sim->now_ns;
        rig->due_ns = collector_step(rig->collector);
        assert_true(rig->sim->now_ns - before_ns < 1200 * NS_PER_US);
    }
    assert_near((double)(rig->sim->cpu_time_ns - cpu_time_ns) / (double)SECONDS(40), 0.015, 0.004);
    assert_contains(rig_problem(rig, "a round takes")->remedy, "slice, which has grown");
    assert_counts_on(rig, "e5", SECONDS(10));

    rig_start(rig, "{\"slice\": \"100ms\"," EIGHT_EVENTS "}");
    rig_run(rig, SECONDS(2));
    assert_int_equal(collector_snapshot(rig->collector)->domains->slice_ns, SECONDS(0.1));
}

static void test_one_slow_sweep_does_not_stretch_the_slice(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{" EIGHT_EVENTS "}");
    rig->sim->cost_ns[SIM_ENABLE] = SECONDS(0.1);
    rig_run(rig, SECONDS(0.35));
    rig->sim->cost_ns[SIM_ENABLE] = 0;
    rig_run(rig, SECONDS(0.05));
    assert_in_range(collector_snapshot(rig->collector)->domains->slice_ns, SECONDS(0.11),
                    SECONDS(0.2));
    rig_run(rig, SECONDS(5));
    assert_int_equal(collector_snapshot(rig->collector)->domains->slice_ns, SECONDS(0.1));
}

static void test_memory_controllers_add_up_per_socket(UNUSED void **state) {
    FakeMachine shape = {.uncore = {{"uncore_imc", 3, fake_imc_files}}};
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &shape, NULL);
    rig_start(rig, "{\"aggregate\": \"cpu\", \"duty\": 0.5, \"metrics\": [\"memory_bandwidth\"]}");
    rig_run(rig, SECONDS(4.5));
    rig_set_online(rig, 1, false); /* Socket 1's reader. */
    rig_run(rig, SECONDS(6));

    RigMetric bandwidth = rig_metric(rig, "memory_bandwidth");
    assert_int_equal(bandwidth.status, STATUS_OK);
    assert_int_equal(bandwidth.n_scopes, 2);
    for (int socket = 0; socket < 2; socket++)
        for (size_t side = 0; side < 2; side++) {
            double bytes_per_second = 0;
            for (uint32_t unit = 0; unit < 3; unit++) {
                SimEvent event = {socket, FAKE_TYPE_FIRST_UNCORE + unit,
                                  .config = side ? 0xc04 : 0x304};
                bytes_per_second += 64 * (double)sim_steady_traffic(NULL, &event, NS_PER_S);
            }
            assert_near(bandwidth.values[socket].totals[side] / bytes_per_second, 10, 1e-6);
            assert_near(bandwidth.values[socket].rates[side] / bytes_per_second, 1, 1e-5);
        }
    uint64_t n_calls = sim_kernel_n_calls(rig->sim, SIM_READ, 1);
    rig_run(rig, SECONDS(3));
    assert_int_equal(sim_kernel_n_calls(rig->sim, SIM_READ, 1), n_calls);
}

#define FLOOD_PER_NS 20000 /* Fills 48 bits in 14 s. */

static uint64_t flood(UNUSED void *userdata, UNUSED const SimEvent *event, uint64_t time_ns) {
    return FLOOD_PER_NS * time_ns;
}

static int (*read_whole_counts)(Kernel *kernel, int fd, uint64_t *words, size_t n_words);

static int read_saturated_counts(Kernel *kernel, int fd, uint64_t *words, size_t n_words) {
    int r = read_whole_counts(kernel, fd, words, n_words);
    for (int i = READ_FIRST_COUNT; i < r; i++)
        words[i] = MIN(words[i], UINT64_C(1) << 48);
    return r;
}

static void test_a_memory_controller_that_saturates_counts_on(UNUSED void **state) {
    FakeMachine shape = {.uncore = {{"uncore_imc", 1, fake_imc_files}}};
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &shape, NULL);
    rig->sim->traffic = flood;
    read_whole_counts = rig->sim->kernel.read_group;
    rig->sim->kernel.read_group = read_saturated_counts;
    rig_start(rig, "{\"events\": [], \"metrics\": [\"memory_bandwidth\"]}");
    rig_run(rig, SECONDS(60.5));

    RigMetric bandwidth = rig_metric(rig, "memory_bandwidth");
    assert_int_equal(bandwidth.status, STATUS_OK);
    assert_near(bandwidth.values[0].totals[0] / (64.0 * FLOOD_PER_NS * NS_PER_S), 60, 1e-3);
}

static void test_an_excluded_reader_is_not_touched(UNUSED void **state) {
    FakeMachine shape = {.uncore = {{"uncore_imc", 2, fake_imc_files}}};
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &shape, NULL);
    rig_start(rig, "{\"exclude_cpus\": \"0\", \"metrics\": [\"memory_bandwidth\"]}");
    rig_run(rig, SECONDS(2));
    assert_int_equal(rig_metric(rig, "memory_bandwidth").status, STATUS_PARTIAL);
    assert_int_equal(rig_metric(rig, "memory_bandwidth").n_scopes, 1);
    assert_non_null(rig_problem(rig, "through CPU 0, which is not selected"));
    assert_int_equal(sim_kernel_n_calls(rig->sim, SIM_OPEN, 0), 0);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, intel_machines, test_eight_offcore_events_get_a_quarter_each);
    ADD_ROWS(&suite, aggregates, test_ratios_sum_their_inputs_over_the_scope);
    ADD_TEST(&suite, test_the_nodes_keep_their_values_through_a_reload);
    ADD_TEST(&suite, test_nothing_rotates_when_all_fits);
    ADD_TEST(&suite, test_software_events_stay_on_and_scrapes_make_no_call);
    ADD_TEST(&suite, test_seconds_pass_once_per_scope);
    ADD_TEST(&suite, test_a_burst_leaves_no_trace_in_an_idle_window);
    ADD_TEST(&suite, test_a_window_of_many_rounds_keeps_its_length);
    ADD_TEST(&suite, test_totals_pass_64_bits);
    ADD_TEST(&suite, test_each_kind_of_core_is_measured_on_its_own_cpus);
    ADD_TEST(&suite, test_a_run_ends_with_a_round_and_is_its_own_window);
    ADD_TEST(&suite, test_an_open_run_keeps_all_rounds_and_ends_when_asked);
    ADD_TEST(&suite, test_slow_sweeps_yield_and_lengthen_the_slice);
    ADD_TEST(&suite, test_one_slow_sweep_does_not_stretch_the_slice);
    ADD_TEST(&suite, test_memory_controllers_add_up_per_socket);
    ADD_TEST(&suite, test_a_memory_controller_that_saturates_counts_on);
    ADD_TEST(&suite, test_an_excluded_reader_is_not_touched);
    return suite_run(&suite);
}
