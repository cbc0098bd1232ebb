/* The collector on a host that changes and has other users. */
#include "checks.h"

#define PER_CPU "{\"aggregate\": \"cpu\", \"window\": \"5s\","

static const struct HotplugCase {
    const char *name, *machine, *config, *label;
} hotplugs[] = {
    {"rotating", "haswell-ep", PER_CPU EIGHT_EVENTS "}", "e0"},
    {"siblings that share their MSRs", "westmere-ep", PER_CPU EIGHT_EVENTS "}", "e7"},
    {"nothing rotates", "zen3", PER_CPU LOCALITY "}", "builtin.reads"},
    {"a group of one", "zen3", PER_CPU "\"metrics\": [], \"events\": [\"page-faults\"]}",
     "page-faults"},
    {"a group of one that rotates", "zen3",
     PER_CPU "\"duty\": 0.5, \"metrics\": [], \"events\": [\"cycles\"]}", "cycles"},
};

static double total_on(Rig *rig, const char *label, int cpu) {
    RigEvent event = rig_event(rig, label);
    for (size_t i = 0; i < event.n_scopes; i++)
        if (event.scopes[i].cpu == cpu)
            return event.values[i].total;
    return NAN;
}

/* The round that was under way may still bring counts from before, so ask for later ones. */
static void assert_resumes(Rig *rig, const char *label, int cpu, double total_before) {
    rig_run(rig, SECONDS(2));
    assert_true(total_on(rig, label, cpu) > total_before);
    assert_int_equal(rig_event(rig, label).status, STATUS_OK);
    assert_counts_on(rig, label, SECONDS(2));
    assert_null(rig_problem(rig, "CPU"));
}

static void test_a_cpu_leaves_and_returns(void **state) {
    const struct HotplugCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new(given->machine, NULL, NULL);
    rig_start(rig, given->config);
    rig_run(rig, SECONDS(3.3));
    rig_set_online(rig, 2, false);
    rig_run(rig, SECONDS(2));
    double last_total = total_on(rig, given->label, 2);
    assert_true(last_total > 0);

    rig_run(rig, SECONDS(6));
    assert_true(isnan(total_on(rig, given->label, 2)));
    assert_int_equal(rig_event(rig, given->label).status, STATUS_OK);
    assert_null(rig_problem(rig, "CPU"));
    rig_set_online(rig, 2, true);
    assert_resumes(rig, given->label, 2, last_total);
}

static void test_a_cpu_bounces_between_two_samples(void **state) {
    const struct HotplugCase *given = *state;
    for (uint64_t phase_ms = 1; phase_ms < 1000; phase_ms += 83) {
        CLEANUP(rig_free) Rig *rig = rig_new(given->machine, NULL, NULL);
        rig_start(rig, given->config);
        rig_run(rig, SECONDS(2) + phase_ms * NS_PER_MS);
        rig_set_online(rig, 2, false);
        rig_set_online(rig, 2, true);
        uint64_t n_opens = sim_kernel_n_calls(rig->sim, SIM_OPEN, 2);
        rig_run(rig, SECONDS(2));
        assert_true(sim_kernel_n_calls(rig->sim, SIM_OPEN, 2) > n_opens);
        assert_counts_on(rig, given->label, SECONDS(2));
    }
}

static void test_a_cpu_was_offline_at_the_start(void **state) {
    const struct HotplugCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new(given->machine, &(FakeMachine){.offline = "3"}, NULL);
    rig_start(rig, given->config);
    rig_run(rig, SECONDS(3.01));
    assert_int_equal(rig_event(rig, given->label).status, STATUS_OK);
    double neighbour = total_on(rig, given->label, 1);
    rig_set_online(rig, 3, true);
    assert_resumes(rig, given->label, 3, 0);
    assert_true(total_on(rig, given->label, 1) > 2 * neighbour);
}

static const struct RivalCase {
    const char *name;
    SimRival rival;
    bool comes_first;
} rivals[] = {
    {"both MSRs, before our start", {.n_msrs = 2}, true},
    {"both MSRs, after it", {.n_msrs = 2}, false},
    {"three counters, before our start", {.n_counters = 3}, true},
    {"three counters, after it", {.n_counters = 3}, false},
};

static void test_a_rival_starves_a_metric_and_leaves(void **state) {
    const struct RivalCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    if (given->comes_first)
        sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, given->rival);
    rig_start(rig, "{\"window\": \"5s\"," LOCALITY "}");
    rig_run(rig, SECONDS(6));
    sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, given->rival);
    rig_run(rig, SECONDS(3));
    assert_true(rig_metric(rig, "dram_read_ratio").values->coverage < 0.3);
    assert_contains(rig_problem(rig, "gets no time")->remedy, "reserve_counters");

    rig_run(rig, SECONDS(3));
    assert_metric_is_left_out(rig, "dram_read_ratio", STATUS_STARVED);
    assert_event_is_left_out(rig, "builtin.reads", STATUS_STARVED);
    assert_int_equal(rig_event(rig, "page-faults").status, STATUS_OK);
    /* Left out, but for one round in each window, and so is the correction's group. */
    uint64_t n_enables = sim_kernel_n_calls(rig->sim, SIM_ENABLE, 0);
    rig_run(rig, SECONDS(20));
    assert_in_range(sim_kernel_n_calls(rig->sim, SIM_ENABLE, 0) - n_enables, 9, 15);

    sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, (SimRival){0});
    rig_run(rig, SECONDS(5.6));
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);
    assert_null(rig_problem(rig, "gets no time"));
    assert_counts_on(rig, "builtin.reads", SECONDS(2));
}

static void test_a_run_of_one_round_names_its_starvation(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, (SimRival){.n_msrs = 2});
    rig->options.run_ns = 1;
    rig_start(rig, "{" LOCALITY "}");
    rig_run(rig, SECONDS(1));
    assert_metric_is_left_out(rig, "dram_read_ratio", STATUS_STARVED);
    assert_non_null(rig_problem(rig, "gets no time"));
}

static void test_a_rival_on_one_cpu_makes_it_partial(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("icelake-sp", NULL, NULL);
    sim_kernel_set_rival(rig->sim, 1, (SimRival){.n_msrs = 2});
    rig_start(rig, "{\"aggregate\": \"host\"}");
    rig_run(rig, SECONDS(5));
    RigMetric ratio = rig_metric(rig, "dram_read_ratio");
    assert_int_equal(ratio.status, STATUS_PARTIAL);
    assert_true(ratio.values->coverage == 0 && ratio.values->value > 0);
    assert_int_equal(rig_metric(rig, "instructions_per_cycle").status, STATUS_OK);
}

static void two_counters(SimMachine *machine) {
    machine->core.n_general = 2;
}

static void one_counter(SimMachine *machine) {
    machine->core.n_general = 1;
}

static void no_fixed_counters(SimMachine *machine) {
    machine->core.fixed_mask = 0;
}

static void no_offcore_msrs(SimMachine *machine) {
    machine->lacks_offcore_msrs = true;
}

static const struct GuestCase {
    const char *name, *machine;
    void (*tweak)(SimMachine *machine);
    Status dram_read_ratio, read_latency_cycles;
} guests[] = {
    {"two counters of four", "haswell-ep", two_counters, STATUS_OK, STATUS_OK},
    {"two counters of eight", "icelake-sp", two_counters, STATUS_OK, STATUS_OK},
    {"one counter", "haswell-ep", one_counter, STATUS_UNSUPPORTED, STATUS_UNSUPPORTED},
    {"no fixed counters", "haswell-ep", no_fixed_counters, STATUS_OK, STATUS_OK},
    {"no offcore MSRs", "haswell-ep", no_offcore_msrs, STATUS_UNSUPPORTED, STATUS_OK},
};

static void test_a_guest_gets_a_plan_that_fits(void **state) {
    const struct GuestCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new(given->machine, NULL, given->tweak);
    rig_start(rig, "{}");
    for (int i = 0; i < 100; i++) {
        rig_run(rig, SECONDS(0.05));
        assert_int_equal(sim_kernel_n_waiting_groups(rig->sim, 0), 0);
    }
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, given->dram_read_ratio);
    assert_int_equal(rig_metric(rig, "read_latency_cycles").status, given->read_latency_cycles);
    assert_int_equal(rig_metric(rig, "instructions_per_cycle").status, STATUS_OK);
    assert_int_equal(rig_problem(rig, "cannot") != NULL, given->dram_read_ratio != STATUS_OK);
}

static void test_reserved_counters_stay_free(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"reserve_counters\": 2}");
    for (int i = 0; i < 100; i++) {
        rig_run(rig, SECONDS(0.05));
        assert_true(sim_kernel_n_free_counters(rig->sim, 0) >= 2);
    }
    assert_int_equal(rig_metric(rig, "remote_dram_read_ratio").status, STATUS_OK);
}

static void test_duty_leaves_the_rest_of_the_time(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"duty\": 0.25," LOCALITY "}");
    unsigned n_free = 0;
    for (int i = 0; i < 3000; i++) {
        rig_run(rig, SECONDS(0.01));
        n_free += sim_kernel_n_free_counters(rig->sim, 0) == 4;
    }
    assert_in_range(n_free, 2190, 2310);
    rig_run_rounds(rig, 0);
    assert_totals_are_true(rig, "builtin.reads", 1e-6);
    assert_near(rig_event(rig, "builtin.dram_reads").values->coverage, 0.25, 1e-3);
    assert_true(rig_event(rig, "page-faults").values->coverage == 1);
}

static void test_a_pause_frees_the_counters_and_keeps_the_totals(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"window\": \"5s\"}");
    rig_run(rig, SECONDS(3.05));
    rig_set_paused(rig, true);
    rig_run(rig, 0);
    assert_int_equal(sim_kernel_n_free_counters(rig->sim, 0), 4);
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_PAUSED);
    double total = rig_event(rig, "builtin.reads").values->total;

    rig_run(rig, SECONDS(60));
    assert_metric_is_left_out(rig, "dram_read_ratio", STATUS_PAUSED);
    assert_event_is_left_out(rig, "page-faults", STATUS_PAUSED);
    rig_set_paused(rig, false);
    rig_run_rounds(rig, 0);
    assert_near(rig_event(rig, "builtin.reads").values->total / total, 1.1, 0.1);
    assert_counts_on(rig, "builtin.reads", SECONDS(2));
}

static void test_excluded_cpus_get_no_call(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &(FakeMachine){.isolated = "0"}, NULL);
    rig_start(rig, "{\"cpus\": \"0-2,100-4095\", \"exclude_cpus\": \"isolated\"}");
    rig_run(rig, SECONDS(3));
    assert_int_equal(rig_metric(rig, "dram_read_ratio").status, STATUS_OK);
    for (SimCall call = 0; call < N_SIM_CALLS; call++)
        for (int cpu = 0; cpu < 4; cpu += 3)
            assert_int_equal(sim_kernel_n_calls(rig->sim, call, cpu), 0);
}

static uint64_t burst_until_ns;

/* A hundred times as much until then. */
static uint64_t early_burst(void *userdata, const SimEvent *event, uint64_t time_ns) {
    return sim_steady_traffic(userdata, event, time_ns + 99 * MIN(time_ns, burst_until_ns));
}

static void test_a_stop_gives_no_spike(UNUSED void **state) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
        rig->options.seed = seed;
        rig->sim->traffic = early_burst;
        burst_until_ns = UINT32_MAX;
        rig_start(rig, "{\"metrics\": [], \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "\"cs\"]}");
        rig_run(rig, burst_until_ns - rig->start_ns);
        sim_kernel_advance(rig->sim, SECONDS(60));
        rig->due_ns = collector_step(rig->collector); /* One step, and a scrape may come. */
        rig->round_end_ns = rig->sim->now_ns;

        assert_totals_are_true(rig, "cs", 0);
        for (char label[] = "e0"; label[1] < '8'; label[1]++) {
            RigEvent event = rig_event(rig, label);
            double truth =
                rig_truth(rig, event.definition, event.scopes[0], rig->start_ns, rig->round_end_ns);
            assert_false(event.values->total > 1.1 * truth);
        }
        rig_run(rig, SECONDS(1));
        assert_counts_on(rig, "e0", SECONDS(2));
    }
}

static int (*sim_disable_group)(Kernel *kernel, int leader_fd);
static SimKernel *sim_to_stop;
static unsigned calls_until_stop;

/* The burst lasts until the stop. */
static int disable_after_a_stop(Kernel *kernel, int leader_fd) {
    if (--calls_until_stop == 0) {
        burst_until_ns = sim_to_stop->now_ns;
        sim_kernel_advance(sim_to_stop, SECONDS(60));
    }
    return sim_disable_group(kernel, leader_fd);
}

static void test_a_stop_within_a_sweep_gives_no_spike(UNUSED void **state) {
    for (unsigned call = 100; call < 120; call++) {
        CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
        rig->sim->traffic = early_burst;
        burst_until_ns = UINT64_MAX;
        sim_to_stop = rig->sim;
        calls_until_stop = call;
        sim_disable_group = rig->sim->kernel.disable_group;
        rig->sim->kernel.disable_group = disable_after_a_stop;
        rig_start(rig, "{\"metrics\": [], \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "]}");
        rig_run_rounds(rig, SECONDS(70));
        assert_true(burst_until_ns < UINT64_MAX);

        for (char label[] = "e0"; label[1] < '8'; label[1]++) {
            RigEvent event = rig_event(rig, label);
            for (size_t i = 0; i < event.n_scopes; i++) {
                double truth = rig_truth(rig, event.definition, event.scopes[i], rig->start_ns,
                                         rig->round_end_ns);
                assert_true(event.values[i].total < 1.2 * truth);
            }
        }
    }
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, hotplugs, test_a_cpu_leaves_and_returns);
    ADD_ROWS(&suite, hotplugs, test_a_cpu_bounces_between_two_samples);
    ADD_ROWS(&suite, hotplugs, test_a_cpu_was_offline_at_the_start);
    ADD_ROWS(&suite, rivals, test_a_rival_starves_a_metric_and_leaves);
    ADD_TEST(&suite, test_a_run_of_one_round_names_its_starvation);
    ADD_TEST(&suite, test_a_rival_on_one_cpu_makes_it_partial);
    ADD_ROWS(&suite, guests, test_a_guest_gets_a_plan_that_fits);
    ADD_TEST(&suite, test_reserved_counters_stay_free);
    ADD_TEST(&suite, test_duty_leaves_the_rest_of_the_time);
    ADD_TEST(&suite, test_a_pause_frees_the_counters_and_keeps_the_totals);
    ADD_TEST(&suite, test_excluded_cpus_get_no_call);
    ADD_TEST(&suite, test_a_stop_gives_no_spike);
    ADD_TEST(&suite, test_a_stop_within_a_sweep_gives_no_spike);
    return suite_run(&suite);
}
