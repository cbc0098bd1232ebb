/* The correction of rotated counts by always-on events: what is opened for it, and what it gains.
 * `scripts/bench accuracy` has the figures. */
#include "checks.h"
#include "support/swing.h"

#define MINUTES 100

static const struct GainCase {
    const char *name;
    SwingKind kind;
    unsigned n_slots;
    double duty, most_of_plain_error;
} gains[] = {
    {"one service", SWING_PERIODIC, 4, 1, 0.15},
    {"one service at a low duty", SWING_PERIODIC, 2, 0.5, 0.15},
    {"two services", SWING_TWO_SERVICES, 4, 1, 0.7},
    {"two services in 16 slots", SWING_TWO_SERVICES, 16, 1, 0.75},
    {"an always-on event that tells nothing", SWING_UNRELATED, 4, 1, 1.15},
};

static void test_it_lessens_the_error_without_bias(void **state) {
    const struct GainCase *tried = *state;
    double half_round = 0.05 * tried->n_slots / tried->duty;
    SwingLoad load = {tried->kind, half_round, half_round, .n_cpus = 1};
    SwingPlan plan = {tried->n_slots, 1, tried->duty, 60, .is_uncorrected = true};
    SwingResult plain = swing_run(&load, plan, MINUTES);
    plan.is_uncorrected = false;
    SwingResult corrected = swing_run(&load, plan, MINUTES);
    assert_true(plain.count_error_p99 > 0.08);
    assert_near(corrected.count_error_p99 / plain.count_error_p99, 0, tried->most_of_plain_error);
    assert_near(corrected.count_error_mean, 0, 0.015);
    assert_true(corrected.is_consistent);
}

static uint64_t time_when_on(uint64_t time_ns, double period_seconds) {
    uint64_t period_ns = SECONDS(period_seconds);
    return time_ns / period_ns * (period_ns / 2) + MIN(time_ns % period_ns, period_ns / 2);
}

/* e0 is all of e1 in one service, and none of it in another. e2 is always 0.3 of e3. */
static uint64_t two_services(UNUSED void *userdata, const SimEvent *event, uint64_t time_ns) {
    uint64_t a = time_when_on(time_ns, 0.41), b = time_when_on(time_ns, 0.67);
    switch (event->config1) {
    case 0x201:
        return a;
    case 0x202:
        return a + b / 100;
    case 0x204:
        return 3 * (a + b / 4);
    case 0x220:
        return 10 * (a + b / 4);
    default:
        return a + b;
    }
}

#define SHARES                                                                                     \
    "{\"aggregate\": \"host\", \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "], \"metrics\": ["         \
    "{\"name\": \"high\", \"expr\": \"e0 / e1\"}, {\"name\": \"constant\", \"expr\": \"e2 / "      \
    "e3\"}]}"

static void test_shares_hold_in_every_round(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("elkhartlake", NULL, NULL);
    rig->sim->traffic = two_services;
    rig_start(rig, SHARES);
    double before[2][2] = {0};
    for (int round = 0; round < 1000; round++) {
        rig_run_rounds(rig, 0);
        const double *high = rig_metric(rig, "custom_high").values->totals;
        const double *constant = rig_metric(rig, "custom_constant").values->totals;
        /* Totals are rounded down. */
        assert_true(high[0] >= before[0][0] && high[1] >= before[0][1]);
        assert_true(high[0] - before[0][0] <= high[1] - before[0][1] + 1);
        assert_near(constant[0] - before[1][0], 0.3 * (constant[1] - before[1][1]), 2);
        memcpy(before[0], high, sizeof(before[0]));
        memcpy(before[1], constant, sizeof(before[1]));
    }
    assert_totals_are_true(rig, "e0", 0.05);
}

static uint64_t stops_after_a_minute(void *userdata, const SimEvent *event, uint64_t time_ns) {
    return two_services(userdata, event,
                        event->config1 == 0x201 ? MIN(time_ns, SECONDS(60)) : time_ns);
}

static void test_a_slope_is_dropped_soon_after_its_event_has_stopped(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("elkhartlake", NULL, NULL);
    rig->sim->traffic = stops_after_a_minute;
    rig_start(rig, SHARES);
    rig_run_rounds(rig, SECONDS(59 + 30 + 5));
    assert_near(rig_metric(rig, "custom_high").values->rates[0] /
                    rig_metric(rig, "custom_constant").values->rates[1],
                0, 1e-4);
}

static void lose_fixed_counters(SimMachine *machine) {
    machine->core.fixed_mask = 0;
}

#define IPC "\"metrics\": [\"instructions_per_cycle\"], \"events\": [" RIG_EIGHT_OFFCORE_EVENTS "]"

static const struct ChoiceCase {
    const char *name, *config;
    bool has_aperf;
    void (*tweak)(SimMachine *machine);
    const char *labels[MAX_ALWAYS_ON];
    size_t n_unasked_groups;
} choices[] = {
    {"a free fixed counter", "{" EIGHT_EVENTS "}", true, NULL, {"instructions (always on)"}, 1},
    {"what is in every slot anyway", "{" IPC "}", true, NULL, {"instructions", "cycles"}, 0},
    {"no counter below full duty",
     "{\"duty\": 0.5, " IPC "}",
     true,
     NULL,
     {"msr/aperf/ (always on)"},
     1},
    {"no counter if some are left for other tools",
     "{\"reserve_counters\": 1, " EIGHT_EVENTS "}",
     true,
     NULL,
     {"msr/aperf/ (always on)"},
     1},
    {"nothing that the kernel does not list", "{\"duty\": 0.5, " IPC "}", false, NULL, {NULL}, 0},
    {"no general counter of a guest", "{" EIGHT_EVENTS "}", false, lose_fixed_counters, {NULL}, 0},
    {"nothing if it is off", "{\"correction\": false, " IPC "}", true, NULL, {NULL}, 0},
    {"nothing if nothing rotates", "{\"metrics\": [\"dram_read_ratio\"]}", true, NULL, {NULL}, 0},
};

static void test_always_on_events_cost_no_requested_one_its_counter(void **state) {
    const struct ChoiceCase *tried = *state;
    CLEANUP(rig_free)
    Rig *rig = rig_new("elkhartlake", &(FakeMachine){.has_aperf = tried->has_aperf}, tried->tweak);
    rig_start(rig, tried->config);
    const DomainPlan *planned = rig_plan(rig, 0);
    const Plan *plan = planned->plan;
    for (size_t i = 0; i < MAX_ALWAYS_ON; i++)
        assert_string_equal(
            i < plan->n_always_on ? planned->domain->events[plan->always_on[i].event].label : "",
            tried->labels[i] ?: "");
    size_t n_unasked_groups = 0;
    for (size_t i = 0; i < plan->n_groups; i++)
        n_unasked_groups += plan->groups[i].is_unasked;
    assert_int_equal(n_unasked_groups, tried->n_unasked_groups);
    for (int i = 0; i < 20; i++) {
        rig_run(rig, SECONDS(0.13));
        assert_int_equal(sim_kernel_n_waiting_groups(rig->sim, 0), 0);
    }
}

static void test_an_unasked_event_gives_way_on_a_crowded_pmu(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("elkhartlake", NULL, NULL);
    rig_start(rig, "{" EIGHT_EVENTS "}");
    rig_run_rounds(rig, SECONDS(2));
    uint64_t n_switches =
        sim_kernel_n_calls(rig->sim, SIM_ENABLE, 0) - sim_kernel_n_calls(rig->sim, SIM_DISABLE, 0);
    assert_int_equal(n_switches, 2);
    sim_kernel_set_rival(rig->sim, 0, (SimRival){.n_counters = 4});
    rig_run_rounds(rig, SECONDS(3));
    assert_int_equal(sim_kernel_n_calls(rig->sim, SIM_ENABLE, 0),
                     sim_kernel_n_calls(rig->sim, SIM_DISABLE, 0));
    assert_null(rig_problem(rig, "always on"));

    sim_kernel_set_rival(rig->sim, 0, (SimRival){0});
    rig_run_rounds(rig, SECONDS(31));
    assert_int_equal(sim_kernel_n_calls(rig->sim, SIM_ENABLE, 0),
                     sim_kernel_n_calls(rig->sim, SIM_DISABLE, 0) + 2);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, gains, test_it_lessens_the_error_without_bias);
    ADD_TEST(&suite, test_shares_hold_in_every_round);
    ADD_TEST(&suite, test_a_slope_is_dropped_soon_after_its_event_has_stopped);
    ADD_ROWS(&suite, choices, test_always_on_events_cost_no_requested_one_its_counter);
    ADD_TEST(&suite, test_an_unasked_event_gives_way_on_a_crowded_pmu);
    return suite_run(&suite);
}
