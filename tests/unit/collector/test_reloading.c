/* What a reload keeps: open groups, their counts, and the time of a round that it cuts short. */
#include "checks.h"
#include "config/load.h"
#include "support/services.h"

#define CONFIG(more_events, more_keys)                                                             \
    "{\"metrics\": [], \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "\"faults\"" more_events            \
    "]" more_keys "}"
#define CALL_NS (5 * NS_PER_US)

static Rig *slow_rig(unsigned cores_per_node) {
    Rig *rig = rig_new("haswell-ep", &(FakeMachine){.cores_per_node = cores_per_node}, NULL);
    for (SimCall call = 0; call < N_SIM_CALLS; call++)
        rig->sim->cost_ns[call] = CALL_NS;
    return rig;
}

/* Probes use the first CPU alone. */
static uint64_t n_calls(const Rig *rig, SimCall call) {
    return sim_kernel_n_calls(rig->sim, call, 1);
}

static const struct KeepCase {
    const char *name, *config;
    uint64_t n_opened, n_closed;
} keep_cases[] = {
    {"the same", CONFIG("", ""), 0, 0},
    {"another aggregate", CONFIG("", ", \"aggregate\": \"core\""), 0, 0},
    {"fewer CPUs", CONFIG("", ", \"cpus\": \"0-1\""), 0, 0},
    {"other CPUs", CONFIG("", ", \"cpus\": \"2-3\""), 0, 9},
    {"one more software event", CONFIG(", \"cs\"", ""), 2, 1},
    {"guests left out", CONFIG("", ", \"guests\": \"exclude\""), 8, 8},
};

static void test_only_changed_groups_are_opened_anew(void **state) {
    const struct KeepCase *given = *state;
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, CONFIG("", ", \"correction\": false"));
    rig_run(rig, SECONDS(1.23));
    uint64_t n_opened = n_calls(rig, SIM_OPEN), n_closed = n_calls(rig, SIM_CLOSE);
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_printf(&config, "{\"correction\": false, %s", given->config + 1);
    rig_start(rig, config.data);
    rig_run_rounds(rig, SECONDS(2));
    assert_int_equal(n_calls(rig, SIM_OPEN) - n_opened, given->n_opened);
    assert_int_equal(n_calls(rig, SIM_CLOSE) - n_closed, given->n_closed);
    assert_int_equal(rig_event(rig, "e7").status, STATUS_OK);
}

static const struct PeriodCase {
    const char *name;
    double seconds;
} periods[] = {{"within a turn", 0.03}, {"within a round", 0.17}, {"after some rounds", 0.93}};

static void test_reloads_lose_no_count(void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    for (int i = 0; i < 40; i++) {
        rig_start(rig, i % 2 ? CONFIG("", "") : CONFIG(", \"r1c4\"", ""));
        rig_run(rig, SECONDS(((const struct PeriodCase *)*state)->seconds));
    }
    rig_run_rounds(rig, SECONDS(1));
    assert_totals_are_true(rig, "faults", 0);
    for (char label[] = "e0"; label[1] < '8'; label[1]++)
        assert_totals_are_true(rig, label, 1e-5);
}

/* A turn that is too short to go by on some CPUs only would be made up for on none. */
static void test_a_reload_just_after_a_sweep_loses_no_count(UNUSED void **state) {
    for (uint64_t delay_ns = 0; delay_ns < 300 * NS_PER_US; delay_ns += 5 * NS_PER_US) {
        CLEANUP(rig_free) Rig *rig = slow_rig(1);
        rig_start(rig, CONFIG("", ""));
        rig_run_rounds(rig, SECONDS(1));
        rig_run(rig, rig->due_ns - rig->sim->now_ns);
        rig_run(rig, delay_ns);
        rig_start(rig, CONFIG("", ""));
        rig_run_rounds(rig, SECONDS(1));
        for (char label[] = "e0"; label[1] < '8'; label[1]++)
            assert_totals_are_true(rig, label, 0.002);
    }
}

static void test_no_slot_makes_up_for_a_pause(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, CONFIG("", ""));
    rig_run_rounds(rig, SECONDS(2));
    rig_set_paused(rig, true);
    for (int i = 0; i < 5; i++) {
        rig_run(rig, SECONDS(0.7));
        rig_start(rig, CONFIG("", ""));
        assert_int_equal(rig->sim->n_descriptors, 0);
    }
    rig_run(rig, SECONDS(0.5));
    rig->start_ns += SECONDS(4);
    rig_set_paused(rig, false);
    rig_start(rig, CONFIG("", ""));
    rig_run_rounds(rig, SECONDS(2));
    assert_totals_are_true(rig, "e3", 1e-5);
}

static int parse(void *text, Config **ret, Error *error) {
    return config_parse(text, strlen(text), "config.json", NULL, ret, error);
}

static void expect_success(UNUSED void *text, const Error *error) {
    assert_null(error);
}

static void start_reload(Rig *rig, const char *config) {
    collector_reload(rig->collector, (ReloadRequest){parse, expect_success, (void *)config});
    rig->due_ns = collector_step(rig->collector); /* Without a thread, this one probes. */
}

static const struct OpenCase {
    const char *name;
    uint64_t open_ns;
} open_cases[] = {{"in a moment", CALL_NS}, {"in more than a second", 400 * NS_PER_US}};

static void test_a_large_host_reloads_in_short_steps(void **state) {
    CLEANUP(rig_free) Rig *rig = slow_rig(128);
    uint64_t open_ns = ((const struct OpenCase *)*state)->open_ns;
    rig_start(rig, CONFIG("", ""));
    rig_run(rig, SECONDS(3));
    size_t n_descriptors = rig->sim->n_descriptors, n_steps = 0;
    double total = rig_event(rig, "faults").values->total;
    start_reload(rig, CONFIG("", ", \"guests\": \"exclude\""));
    rig->sim->cost_ns[SIM_OPEN] = open_ns;
    for (size_t n_after = 0; n_after < 20; n_after += !collector_is_reloading(rig->collector)) {
        n_steps += collector_is_reloading(rig->collector);
        uint64_t start_ns = rig->sim->now_ns;
        collector_step(rig->collector);
        assert_in_range(rig->sim->now_ns - start_ns, 0, 2 * NS_PER_MS + 16 * open_ns);
        assert_int_equal(rig->sim->n_descriptors, n_descriptors);
        RigEvent faults = rig_event(rig, "faults");
        assert_true(faults.status == STATUS_OK && faults.values->total >= total);
        total = faults.values->total;
    }
    assert_true(n_steps > 40);
}

static const struct StepCase {
    const char *name;
    int n_steps;
} step_cases[] = {{"before the first CPU", 0}, {"amid the CPUs", 2}};

static Rig *rig_amid_reload(void **state) {
    Rig *rig = slow_rig(32);
    rig_start(rig, CONFIG("", ""));
    rig_run_rounds(rig, SECONDS(1));
    start_reload(rig, CONFIG(", \"cs\"", ""));
    for (int i = 0; i < ((const struct StepCase *)*state)->n_steps; i++)
        collector_step(rig->collector);
    assert_true(collector_is_reloading(rig->collector));
    return rig;
}

/* The rig fails if a descriptor is left, and the simulation if one is closed twice. */
static void test_it_may_stop_amid_a_reload(void **state) {
    rig_free(rig_amid_reload(state));
}

static void test_a_pause_amid_a_reload_closes_all(void **state) {
    CLEANUP(rig_free) Rig *rig = rig_amid_reload(state);
    rig_set_paused(rig, true);
    rig_run(rig, SECONDS(0.1));
    assert_int_equal(rig->sim->n_descriptors, 0);
    rig_set_paused(rig, false);
    rig_run(rig, SECONDS(3));
    assert_int_equal(rig_event(rig, "cs").status, STATUS_OK);
}

static void test_cpus_may_bounce_amid_a_reload(void **state) {
    CLEANUP(rig_free) Rig *rig = rig_amid_reload(state);
    for (int cpu = 0; cpu < 128; cpu += 127) {
        rig_set_online(rig, cpu, false);
        rig_set_online(rig, cpu, true);
    }
    rig_run(rig, SECONDS(3));
    for (SimCall call = 0; call < N_SIM_CALLS; call++)
        rig->sim->cost_ns[call] = 0;
    rig_run_rounds(rig, 0);
    assert_counts_on(rig, "e0", SECONDS(2));
}

static void test_cgroups_add_up_to_the_host_over_reloads(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", &(FakeMachine){.cores_per_node = 1}, NULL);
    services_start(rig);
    for (int i = 0; i < 20; i++) {
        rig_start(rig, CONFIG("", ", \"aggregate\": \"host\", " SERVICES_KEY));
        rig_run(rig, SECONDS(0.23));
    }
    rig_run_rounds(rig, SECONDS(1));
    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_true(cgroups->coverage == 1 && cgroups->n_events == 9);
    for (size_t event = 0; event < cgroups->n_events; event++) {
        const char *label = cgroups->event_labels[event];
        double sum = 0;
        for (size_t i = 0; i < cgroups->n_cgroups; i++)
            sum += cgroups->cgroups[i].events[event];
        assert_totals_are_true(rig, label, 1e-5);
        assert_near(sum / rig_event(rig, label).values->total, 1, 1e-6);
    }
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, keep_cases, test_only_changed_groups_are_opened_anew);
    ADD_TEST(&suite, test_a_reload_just_after_a_sweep_loses_no_count);
    ADD_ROWS(&suite, periods, test_reloads_lose_no_count);
    ADD_TEST(&suite, test_no_slot_makes_up_for_a_pause);
    ADD_ROWS(&suite, open_cases, test_a_large_host_reloads_in_short_steps);
    ADD_ROWS(&suite, step_cases, test_it_may_stop_amid_a_reload);
    ADD_ROWS(&suite, step_cases, test_a_pause_amid_a_reload_closes_all);
    ADD_ROWS(&suite, step_cases, test_cpus_may_bounce_amid_a_reload);
    ADD_TEST(&suite, test_cgroups_add_up_to_the_host_over_reloads);
    return suite_run(&suite);
}
