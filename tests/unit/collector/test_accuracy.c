/* The collector's ratios and their error bars, under loads whose mix changes with their intensity.
 * `scripts/bench accuracy` runs every load on every plan. */
#include "checks.h"
#include "estimate/standard_error.h"
#include "support/swing.h"

/* Slots, those that hold the metrics, duty and window. */
/* clang-format off */
#define TWO_SLOTS {2, 1, 1, 30, false, 0}
#define FOUR_SLOTS {4, 1, 1, 30, false, 0}
#define EIGHT_SLOTS {8, 1, 1, 30, false, 0}
#define TWO_OF_FOUR_SLOTS {4, 2, 1, 30, false, 0}
#define LOW_DUTY {2, 1, 0.25, 30, false, 0}
/* clang-format on */

#define N_WINDOWS 200

static const struct LoadCase {
    const char *name;
    SwingLoad load;
    SwingPlan plan;
} loads[] = {
    {"a fast wave", {SWING_PERIODIC, 0.035, 0.035, .n_cpus = 1}, FOUR_SLOTS},
    {"a wave of one round", {SWING_PERIODIC, 0.2, 0.2, .n_cpus = 1}, FOUR_SLOTS},
    {"a wave of two rounds", {SWING_PERIODIC, 0.2, 0.2, .n_cpus = 1}, TWO_SLOTS},
    {"a wave of ten rounds", {SWING_PERIODIC, 4, 4, .n_cpus = 1}, LOW_DUTY},
    {"regular bursts", {SWING_PERIODIC, 0.02, 0.18, .n_cpus = 1}, TWO_SLOTS},
    {"random bursts", {SWING_BURSTS, 0.02, 0.18, .n_cpus = 1}, EIGHT_SLOTS},
    {"bursts on independent CPUs", {SWING_BURSTS, 0.02, 0.5, 3, .independent = true}, LOW_DUTY},
    {"on and off on CPUs in step", {SWING_MARKOV, 0.3, 0.3, .n_cpus = 3}, LOW_DUTY},
    {"on and off, seen by two slots", {SWING_MARKOV, 0.05, 0.05, .n_cpus = 1}, TWO_OF_FOUR_SLOTS},
    {"bursts that no always-on event shows",
     {SWING_HIDDEN_BURSTS, 0.02, 20, .n_cpus = 1},
     FOUR_SLOTS},
    {"the same at a low duty", {SWING_HIDDEN_BURSTS, 0.02, 10, .n_cpus = 1}, LOW_DUTY},
    {"a slow drift", {SWING_DRIFT, 50, 50, .n_cpus = 1}, TWO_SLOTS},
    {"a step", {SWING_PERIODIC, 27, 27, .n_cpus = 1}, FOUR_SLOTS},
};

static void test_ratios_are_true_and_their_bars_honest(void **state) {
    const struct LoadCase *tried = *state;
    SwingResult result = swing_run(&tried->load, tried->plan, N_WINDOWS);
    assert_near(result.totals_error, 0, 0.02);
    for (size_t i = 0; i < N_SWING_METRICS; i++) {
        assert_near(result.scores[i].with_bar, 1, 0.05);
        assert_near(result.scores[i].within, 1, 0.1);
    }
}

/* The second service leaves an error that the correction cannot remove. */
static void test_a_bar_is_not_much_wider_than_the_error(UNUSED void **state) {
    SwingLoad load = {SWING_TWO_SERVICES, 0.2, 0.2, .n_cpus = 1};
    SwingResult result = swing_run(&load, (SwingPlan)FOUR_SLOTS, N_WINDOWS);
    for (size_t i = 0; i < N_SWING_METRICS; i++) {
        assert_near(result.scores[i].within, 1, 0.1);
        assert_near(result.scores[i].width, 1.25, 0.35);
    }
}

static void test_bursts_that_no_turn_saw_leave_no_bar(UNUSED void **state) {
    SwingLoad load = {SWING_BURSTS, 0.02, 4.98, .n_cpus = 1};
    SwingResult result = swing_run(&load, (SwingPlan)EIGHT_SLOTS, N_WINDOWS);
    for (size_t i = 0; i < N_SWING_METRICS; i++) {
        assert_near(result.scores[i].with_bar, 0.6, 0.25);
        assert_near(result.scores[i].within, 1, 0.1);
    }
}

static uint64_t busy_every_other_50_ms(void *userdata, const SimEvent *event, uint64_t time_ns) {
    uint64_t n_periods = time_ns / SECONDS(0.1);
    uint64_t busy_ns = n_periods * SECONDS(0.05) + MIN(time_ns % SECONDS(0.1), SECONDS(0.05));
    return sim_steady_traffic(userdata, event, busy_ns);
}

#define RATES                                                                                      \
    "{\"aggregate\": \"host\", \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "], \"metrics\": ["         \
    "{\"name\": \"rate\", \"expr\": \"e0 / seconds\"},"                                            \
    "{\"name\": \"tiny\", \"expr\": \"e0 / seconds / 1e30 / 1e30\"},"                              \
    "{\"name\": \"always_on\", \"expr\": \"{page-faults} / seconds\"}]}"

static const MetricValue *value_of(Rig *rig, const char *metric) {
    return rig_metric(rig, metric).values;
}

static void test_the_bar_waits_for_enough_rounds_unless_nothing_is_missed(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig->sim->traffic = busy_every_other_50_ms;
    rig_start(rig, RATES);
    for (int round = 1; round < STANDARD_ERROR_MIN_ROUNDS; round++) {
        rig_run_rounds(rig, 0);
        assert_true(value_of(rig, "custom_rate")->value > 0);
        assert_true(isnan(value_of(rig, "custom_rate")->standard_error));
        assert_int_equal(value_of(rig, "custom_rate")->error_gap, ERROR_FEW_ROUNDS);
        assert_true(value_of(rig, "custom_always_on")->standard_error == 0);
    }
    rig_run_rounds(rig, 0);
    double bar = value_of(rig, "custom_rate")->standard_error;
    assert_true(bar > 0);
    assert_near(value_of(rig, "custom_tiny")->standard_error * 1e60 / bar, 1, 1e-3);
}

static void test_a_steady_load_has_no_bar(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, RATES);
    rig_run_rounds(rig, SECONDS(10));
    const MetricValue *rate = value_of(rig, "custom_rate");
    assert_near(rate->standard_error / rate->value, 0, 1e-6);
}

static void test_a_starved_cpu_hardly_changes_the_bar_of_the_others(UNUSED void **state) {
    double relative_bars[2];
    for (unsigned n_msrs = 0; n_msrs <= 2; n_msrs += 2) {
        CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
        rig->sim->traffic = busy_every_other_50_ms;
        sim_kernel_set_rival(rig->sim, 1, (SimRival){.n_msrs = n_msrs});
        rig_start(rig, RATES);
        rig_run_rounds(rig, SECONDS(30));
        const MetricValue *rate = value_of(rig, "custom_rate");
        assert_int_equal(rate->coverage == 0, n_msrs > 0);
        relative_bars[n_msrs / 2] = rate->standard_error / rate->value;
    }
    assert_near(relative_bars[1] / relative_bars[0], 1, 0.1);
}

#define LONG_ROUNDS(more)                                                                          \
    "{\"slice\": \"2s\", " more "\"events\": [" RIG_EIGHT_OFFCORE_EVENTS "], \"metrics\": ["       \
    "{\"name\": \"rate\", \"expr\": \"e0 / seconds\"}]}"

static void test_the_window_grows_with_the_rounds_unless_it_is_set(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, LONG_ROUNDS(""));
    rig_run_rounds(rig, SECONDS(100));
    for (int round = 0; round < 50; round++) {
        rig_run_rounds(rig, 0);
        assert_true(!isnan(value_of(rig, "custom_rate")->standard_error));
    }
    assert_in_range(collector_snapshot(rig->collector)->domains->window_ns, SECONDS(16 * 7),
                    SECONDS(16 * 9));
    assert_null(rig_problem(rig, "the window of"));

    rig_start(rig, LONG_ROUNDS("\"window\": \"30s\", "));
    rig_run_rounds(rig, SECONDS(100));
    assert_int_equal(value_of(rig, "custom_rate")->error_gap, ERROR_FEW_ROUNDS);
    assert_string_equal(rig_problem(rig, "the window of 30 s holds fewer than 8 rounds")->remedy,
                        "remove 'window', which then grows by itself, or set it to 128s");
}

static void test_covered_time_steadies_the_rate_of_long_rounds(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("haswell-ep", NULL, NULL);
    rig_start(rig, "{\"slice\": \"1s\", " EIGHT_EVENTS "}");
    rig_run_rounds(rig, 0);
    RigEvent event = rig_event(rig, "e0");
    double truth = rig_truth(rig, event.definition, event.scopes[0], 0, SECONDS(1));
    double by_clock = 0, by_covered_time = 0;
    for (int minute = 0; minute < 50; minute++) {
        double count = rig_event(rig, "e0").values->total;
        double seconds = collector_snapshot(rig->collector)->domains->events->covered_seconds;
        rig_run(rig, SECONDS(60));
        count = rig_event(rig, "e0").values->total - count;
        seconds = collector_snapshot(rig->collector)->domains->events->covered_seconds - seconds;
        by_clock = MAX(by_clock, fabs(count / 60 / truth - 1));
        by_covered_time = MAX(by_covered_time, fabs(count / seconds / truth - 1));
    }
    assert_near(by_clock, 0.06, 0.025);
    assert_near(by_covered_time, 0, 1e-4);
}

static void stop(Rig *rig) {
    sim_kernel_advance_to(rig->sim, rig->sim->now_ns + SECONDS(20));
}

static void starve(Rig *rig) {
    sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, (SimRival){.n_counters = 4});
    rig_run_rounds(rig, SECONDS(20));
    sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, (SimRival){0});
    rig_run(rig, SECONDS(31));
}

static void pause_a_while(Rig *rig) {
    rig_set_paused(rig, true);
    rig_run(rig, SECONDS(20));
    rig_set_paused(rig, false);
}

#define WITH_A_RATIO(more_events)                                                                  \
    "{\"aggregate\": \"host\", \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "\"faults\"" more_events    \
    "], \"metrics\": [{\"name\": \"ratio\", \"expr\": \"e0 / e1\"}]}"

static void add_an_event(Rig *rig) {
    rig_start(rig, WITH_A_RATIO(", \"r1c4\""));
}

static const struct Disturbance {
    const char *name;
    void (*disturb)(Rig *rig);
} disturbances[] = {{"a stop", stop},
                    {"starvation", starve},
                    {"a pause", pause_a_while},
                    {"a reload", add_an_event}};

static void assert_covered_times_give_true_rates(Rig *rig) {
    const DomainSnapshot *domain = collector_snapshot(rig->collector)->domains;
    for (const EventSnapshot *it = domain->events; it < domain->events + domain->n_events; it++) {
        RigEvent event = rig_event(rig, it->label);
        double truth = rig_truth(rig, event.definition, event.scopes[0], 0, SECONDS(1));
        if (it->status == STATUS_OK)
            assert_near(event.values->total / it->covered_seconds / truth, 1, 1e-3);
        if (strcmp(it->label, "e0") == 0)
            assert_near(domain->metrics->values->totals[0] / domain->metrics->covered_seconds /
                            truth,
                        1, 1e-3);
    }
}

static void test_covered_time_leaves_out_what_a_total_misses(void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("elkhartlake", NULL, NULL);
    rig_start(rig, WITH_A_RATIO(""));
    rig_run_rounds(rig, SECONDS(2));
    rig_run(rig, SECONDS(0.17));
    ((const struct Disturbance *)*state)->disturb(rig);
    for (int round = 0; round < 3; round++) {
        assert_covered_times_give_true_rates(rig);
        rig_run_rounds(rig, 0);
    }
    assert_int_equal(rig_event(rig, "e7").status, STATUS_OK);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, loads, test_ratios_are_true_and_their_bars_honest);
    ADD_TEST(&suite, test_a_bar_is_not_much_wider_than_the_error);
    ADD_TEST(&suite, test_bursts_that_no_turn_saw_leave_no_bar);
    ADD_TEST(&suite, test_the_window_grows_with_the_rounds_unless_it_is_set);
    ADD_TEST(&suite, test_covered_time_steadies_the_rate_of_long_rounds);
    ADD_ROWS(&suite, disturbances, test_covered_time_leaves_out_what_a_total_misses);
    ADD_TEST(&suite, test_the_bar_waits_for_enough_rounds_unless_nothing_is_missed);
    ADD_TEST(&suite, test_a_steady_load_has_no_bar);
    ADD_TEST(&suite, test_a_starved_cpu_hardly_changes_the_bar_of_the_others);
    return suite_run(&suite);
}
