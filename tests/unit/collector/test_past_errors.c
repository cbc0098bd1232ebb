/* What an error bar keeps of earlier windows, and when it lets go of them. */
#include "checks.h"
#include "estimate/past_errors.h"

#define WINDOW SECONDS(10)
#define N_REMEMBERED 27 /* Of a metric in one of four slots. */
#define CALM_NS (2 * WINDOW)
#define CHANGE_NS (4 * WINDOW)

#define CONFIG(settings, more_events)                                                              \
    "{" settings ", \"events\": [" RIG_EIGHT_OFFCORE_EVENTS more_events "], \"metrics\": ["        \
    "{\"name\": \"ratio\", \"expr\": \"e0 / e1\"}, {\"name\": \"inverse\", \"expr\": \"e1 / "      \
    "e0\"},"                                                                                       \
    "{\"name\": \"rate\", \"expr\": \"e0 / seconds\"}]}"
#define ONE_METRIC(settings, expr)                                                                 \
    "{" settings ", \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "], \"metrics\": ["                    \
    "{\"name\": \"m\", \"expr\": \"" expr "\"}]}"
#define SETTINGS "\"aggregate\": \"host\", \"window\": \"10s\""
#define MORE_SLOTS RIG_OFFCORE(8, 0x801) RIG_OFFCORE(9, 0x802)

/* Until CALM_NS after the start, e0 gets a clump in one 50 ms of seven. */
typedef struct Load {
    uint64_t start_ns;
    int cpu_with_clumps;
    double factor; /* By which the steady rates change, @delay_ns after CHANGE_NS. */
    uint64_t delay_ns;
    bool spares_e0;
} Load;

static uint64_t traffic(void *userdata, const SimEvent *event, uint64_t time_ns) {
    const Load *load = userdata;
    double seconds = ns_to_seconds(time_ns - load->start_ns);
    double since = MAX(seconds - ns_to_seconds(CHANGE_NS + load->delay_ns), 0);
    double steady = seconds + (load->factor - 1) * since;
    if (event->config1 != 0x201)
        return (uint64_t)(1e9 * steady);
    double wild = event->cpu == load->cpu_with_clumps ? MIN(seconds, ns_to_seconds(CALM_NS)) : 0;
    return (uint64_t)(1e7 * (load->spares_e0 ? seconds : steady) +
                      1e9 * (floor(wild / 0.35) * 0.05 + MIN(fmod(wild, 0.35), 0.05)));
}

/* Runs until the clumps have left the window, and nobody has asked for a value. */
static Rig *run_past_clumps(Load *load, const char *config) {
    FakeMachine shape = {.n_sockets = 2,
                         .cores_per_node = 2,
                         .threads_per_core = 1,
                         .uncore = {{"uncore_imc", 2, fake_imc_files}}};
    Rig *rig = rig_new("haswell-ep", &shape, NULL);
    load->start_ns = rig->sim->now_ns;
    rig->sim->traffic = traffic;
    rig->sim->userdata = load;
    rig_start(rig, config);
    rig_run(rig, CALM_NS + 3 * WINDOW / 2);
    return rig;
}

static double relative_bar(const MetricValue *value) {
    return value->standard_error / value->value;
}

static double bar_of(Rig *rig, const char *metric) {
    return relative_bar(rig_metric(rig, metric).values);
}

static void test_a_bar_outlasts_the_clumps_for_a_limited_time(UNUSED void **state) {
    Load load = {.factor = 1};
    CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(SETTINGS, ""));
    assert_true(bar_of(rig, "custom_ratio") > 0.1);
    rig_run(rig, (N_REMEMBERED - 3) * WINDOW);
    assert_true(bar_of(rig, "custom_ratio") > 0.05);
    rig_run(rig, 5 * WINDOW);
    assert_near(bar_of(rig, "custom_ratio"), 0, 1e-3);
}

static void test_scrapes_do_not_change_the_bar(UNUSED void **state) {
    double bars[2];
    for (size_t scrapes = 0; scrapes < 2; scrapes++) {
        Load load = {.factor = 1};
        CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(SETTINGS, ""));
        for (int second = 0; second < 60; second++) {
            rig_run(rig, SECONDS(1));
            if (scrapes)
                collector_snapshot_with_nodes(rig->collector);
        }
        bars[scrapes] = bar_of(rig, "custom_ratio");
    }
    assert_true(bars[0] > 0.1 && bars[1] == bars[0]);
}

static void test_the_clumps_of_a_quiet_time_mean_little_in_a_busy_one(UNUSED void **state) {
    Load load = {.factor = 1e3};
    CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(SETTINGS, ""));
    assert_true(bar_of(rig, "custom_ratio") > 0.1 && bar_of(rig, "custom_inverse") > 0.01);
    rig_run(rig, 2 * WINDOW);
    assert_near(bar_of(rig, "custom_ratio"), 0, 0.01);
    assert_near(bar_of(rig, "custom_inverse"), 0, 0.005);
}

/* Its first rounds may be all that a window has of a job. */
static void test_the_start_of_a_job_leaves_no_wide_bar(UNUSED void **state) {
    for (uint64_t delay_ns = 0; delay_ns < WINDOW; delay_ns += SECONDS(0.2)) {
        Load load = {.cpu_with_clumps = -1, .factor = 1e4, .delay_ns = delay_ns, .spares_e0 = true};
        CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(SETTINGS, ""));
        rig_run(rig, 10 * WINDOW);
        assert_near(bar_of(rig, "custom_ratio"), 0, 0.5);
    }
}

static void test_a_formula_that_is_held_fast_keeps_its_bar(UNUSED void **state) {
    Load load = {.factor = 1};
    CLEANUP(rig_free)
    Rig *rig = run_past_clumps(&load, ONE_METRIC(SETTINGS, "max(e0 / e1 - 0.02, 0)"));
    const MetricValue *value = rig_metric(rig, "custom_m").values;
    assert_true(value->value == 0 && value->standard_error > 0.001);
}

static void test_a_pause_pushes_no_window_out(UNUSED void **state) {
    Load load = {.factor = 1};
    CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(SETTINGS, ""));
    rig_set_paused(rig, true);
    rig_run(rig, 2 * WINDOW * N_REMEMBERED);
    rig_set_paused(rig, false);
    rig_run(rig, 2 * WINDOW);
    assert_true(bar_of(rig, "custom_ratio") > 0.05);
}

/* The cores' window grows to 16 rounds of 4 s, while that of the memory controllers stays at 30 s.
 */
static void test_a_formula_over_two_pmus_goes_by_the_one_with_turns(UNUSED void **state) {
    Load load = {.factor = 1};
    CLEANUP(rig_free)
    Rig *rig = run_past_clumps(&load, ONE_METRIC("\"aggregate\": \"host\", \"slice\": \"1s\"",
                                                 "{imc/cas_count_read/} / e0"));
    rig_run(rig, SECONDS((N_REMEMBERED - 3) * 64));
    assert_true(bar_of(rig, "custom_m") > 1e-3);
    rig_run(rig, SECONDS(8 * 64));
    assert_near(bar_of(rig, "custom_m"), 0, 1e-4);
}

static void assert_only_the_second_node_has_a_bar(Rig *rig) {
    const MetricSnapshot *ratio = collector_snapshot_with_nodes(rig->collector)->domains->metrics;
    assert_string_equal(ratio->name, "custom_ratio");
    for (size_t cpu = 0; cpu < 4; cpu++)
        assert_int_equal(relative_bar(&ratio->values[cpu]) > 0.01, cpu == 3);
    for (size_t node = 0; node < 2; node++)
        assert_int_equal(relative_bar(&ratio->node_values[node]) > 0.01, node == 1);
}

#define PER_CPU "\"aggregate\": \"cpu\", \"window\": \"10s\""

static void test_each_scope_and_node_keeps_its_own_over_a_reload(UNUSED void **state) {
    Load load = {.cpu_with_clumps = 3, .factor = 1};
    CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(PER_CPU, ""));
    assert_only_the_second_node_has_a_bar(rig);
    rig_start(rig, CONFIG(PER_CPU, "\"faults\""));
    rig_run(rig, 2 * WINDOW);
    assert_only_the_second_node_has_a_bar(rig);

    rig_start(rig, CONFIG(PER_CPU ", \"cpus\": \"1-3\"", ""));
    rig_run(rig, 2 * WINDOW);
    RigMetric ratio = rig_metric(rig, "custom_ratio");
    assert_int_equal(ratio.n_scopes, 3);
    for (size_t i = 0; i < ratio.n_scopes; i++)
        assert_int_equal(relative_bar(&ratio.values[i]) > 0.01, i == 2);
}

static const struct Reload {
    const char *name, *config;
    bool keeps;
} reloads[] = {
    {"the same config", CONFIG(SETTINGS, ""), true},
    {"another window", CONFIG("\"aggregate\": \"host\", \"window\": \"5s\"", ""), false},
    {"less of the time", CONFIG(SETTINGS, MORE_SLOTS), false},
};

static void test_errors_of_another_plan_are_forgotten(void **state) {
    const struct Reload *reload = *state;
    Load load = {.factor = 1};
    CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(SETTINGS, ""));
    rig_start(rig, reload->config);
    rig_run(rig, 2 * WINDOW);
    assert_true(reload->keeps ? bar_of(rig, "custom_ratio") > 0.1
                              : bar_of(rig, "custom_ratio") < 1e-3);
}

static void test_a_metric_keeps_its_own_when_the_order_changes(UNUSED void **state) {
    Load load = {.factor = 1};
    CLEANUP(rig_free) Rig *rig = run_past_clumps(&load, CONFIG(SETTINGS, ""));
    rig_start(rig, "{" SETTINGS ", \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "], \"metrics\": ["
                   "{\"name\": \"rate\", \"expr\": \"e0 / seconds\"},"
                   "{\"name\": \"ratio\", \"expr\": \"e0 / e1\"}]}");
    rig_run(rig, 2 * WINDOW);
    assert_true(bar_of(rig, "custom_ratio") > 0.1 && bar_of(rig, "custom_rate") > 0.1);
}

/* The past windows have a sensitivity of 1, and NAN stands for one without a bar. */
static const struct Widening {
    const char *name;
    double past[10];
    size_t n_past;
    double own;
    float sensitivity;
    double bar;
} widenings[] = {
    {"the root mean square of the windows so far", {1, 7}, 2, 0, 1, 5},
    {"a wider bar of its own stays", {1, 7}, 2, 6, 1, 6},
    {"a window without a bar does not count", {1, NAN, 7}, 3, 0, 1, 5},
    {"but it pushes the oldest out", {100, 2, 2, 2, 2, 2, 2, 2, 2, NAN}, 10, 0, 1, 2},
    {"a past bar never grows", {1, 7}, 2, 0, 1000, 5},
};

static void test_widening(void **state) {
    const struct Widening *row = *state;
    CLEANUP(arena_done) Arena arena = {0};
    PastErrors past;
    assert_int_equal(past_errors_init(&past, 0.5, 1, &arena), 0);
    for (size_t i = 0; i < row->n_past; i++) {
        past_errors_put(&past, 0, &(MetricValue){.standard_error = row->past[i], .sensitivity = 1});
        past_errors_keep_window(&past);
    }
    MetricValue value = {.standard_error = row->own, .sensitivity = row->sensitivity};
    past_errors_widen(&past, 0, &value);
    assert_near(value.standard_error, row->bar, 1e-9);
}

static void test_the_share_decides_how_many_windows_are_kept(UNUSED void **state) {
    const double shares[] = {0, 0.01, 0.25, 0.5, 0.9, 1};
    const size_t n_windows[] = {0, 64, N_REMEMBERED, 9, 1, 0};
    CLEANUP(arena_done) Arena arena = {0};
    for (size_t i = 0; i < ARRAY_SIZE(shares); i++) {
        PastErrors past;
        assert_int_equal(past_errors_init(&past, shares[i], 1, &arena), 0);
        assert_int_equal(past.n_windows, n_windows[i]);
    }
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_a_bar_outlasts_the_clumps_for_a_limited_time);
    ADD_TEST(&suite, test_scrapes_do_not_change_the_bar);
    ADD_TEST(&suite, test_the_clumps_of_a_quiet_time_mean_little_in_a_busy_one);
    ADD_TEST(&suite, test_the_start_of_a_job_leaves_no_wide_bar);
    ADD_TEST(&suite, test_a_formula_that_is_held_fast_keeps_its_bar);
    ADD_TEST(&suite, test_a_pause_pushes_no_window_out);
    ADD_TEST(&suite, test_a_formula_over_two_pmus_goes_by_the_one_with_turns);
    ADD_TEST(&suite, test_each_scope_and_node_keeps_its_own_over_a_reload);
    ADD_ROWS(&suite, reloads, test_errors_of_another_plan_are_forgotten);
    ADD_TEST(&suite, test_a_metric_keeps_its_own_when_the_order_changes);
    ADD_ROWS(&suite, widenings, test_widening);
    ADD_TEST(&suite, test_the_share_decides_how_many_windows_are_kept);
    return suite_run(&suite);
}
