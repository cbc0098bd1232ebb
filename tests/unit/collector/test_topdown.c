/* Intel's slots and their fractions on the simulated kernel. */
#include "checks.h"

#define SLOTS_PER_NS 10

/* Retiring, bad speculation, front end and back end, and then a part of each. */
static const double shares[] = {0.31, 0.07, 0.12, 0.5, 0.04, 0.05, 0.08, 0.37};

static uint64_t traffic(void *userdata, const SimEvent *event, uint64_t time_ns) {
    if (event->config == SIM_SLOTS)
        return SLOTS_PER_NS * time_ns;
    if ((event->config & 0xf8ff) == 0x8000)
        return (uint64_t)(shares[event->config >> 8 & 7] * SLOTS_PER_NS * (double)time_ns);
    return sim_steady_traffic(userdata, event, time_ns) / 100;
}

static Rig *rig_with_shares(const char *machine, void (*tweak)(SimMachine *machine)) {
    Rig *rig = rig_new(machine, NULL, tweak);
    rig->sim->traffic = traffic;
    return rig;
}

static void assert_share(Rig *rig, const char *name, double share) {
    RigMetric metric = rig_metric(rig, name);
    assert_string_equal(status_name(metric.status), "ok");
    assert_near(metric.values[0].value, share, 0.005);
}

static size_t count_slots_events(const Plan *plan) {
    size_t n_found = 0;
    for (size_t i = 0; i < plan->n_members; i++)
        n_found += plan->members[i].encoding.config == SIM_SLOTS;
    return n_found;
}

static void test_all_users_share_one_group_that_slots_leads(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("sapphirerapids", NULL);
    rig_start(rig, "{\"events\": [\"topdown-heavy-ops\"], \"metrics\": [\"dram_read_ratio\", "
                   "\"remote_dram_read_ratio\","
                   "{\"name\": \"a\", \"expr\": \"{topdown-retiring} / slots\"},"
                   "{\"name\": \"b\", \"expr\": \"PERF_METRICS.MEMORY_BOUND / TOPDOWN.SLOTS\"}]}");
    rig_run_rounds(rig, SECONDS(5));
    assert_int_equal(count_slots_events(rig_plan(rig, 0)->plan), 1);
    assert_share(rig, "custom_a", 0.31);
    assert_share(rig, "custom_b", 0.37);
    assert_near(rig_metric(rig, "custom_b").values[0].coverage, 1, 1e-3);
    assert_totals_are_true(rig, "topdown-heavy-ops", 0.03);
}

static void test_a_fraction_alone_gets_a_leader_with_its_filter(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("icelake-sp", NULL);
    rig_start(rig, "{\"metrics\": [], \"events\": [\"topdown-be-bound\", \"topdown-be-bound:u\"]}");
    rig_run_rounds(rig, SECONDS(5));
    const Plan *plan = rig_plan(rig, 0)->plan;
    assert_int_equal(plan->n_slots, 2);
    for (const Group *group = plan->groups; group < plan->groups + plan->n_groups; group++) {
        const Member *members = &plan->members[group->first_member];
        assert_true(members[0].is_implied && members[0].encoding.config == SIM_SLOTS);
        assert_true(encoding_filters_equal(&members[0].encoding, &members[1].encoding));
    }
    assert_totals_are_true(rig, "topdown-be-bound:u", 0.01);
}

static void test_each_kind_of_core_has_its_own_meaning(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("alderlake", NULL);
    rig_start(rig, "{\"metrics\": [], \"events\": [\"topdown-retiring\"]}");
    rig_run_rounds(rig, SECONDS(2));
    assert_int_equal(count_slots_events(rig_plan(rig, 0)->plan), 1);
    const Plan *small = rig_plan(rig, 1)->plan;
    assert_int_equal(count_slots_events(small), 0);
    assert_int_equal(small->members[small->events[0].sources->member].encoding.config, 0xc2);
    assert_int_equal(collector_snapshot(rig->collector)->domains[1].events[0].status, STATUS_OK);
}

static int forbid_topdown(UNUSED void *userdata, UNUSED SimCall call, const SimEvent *event) {
    assert_true(event->config != SIM_SLOTS && (event->config & 0x80ff) != 0x8000);
    return 0;
}

static void without_fractions(SimMachine *machine) {
    machine->core.n_fractions = 0;
}

static void test_nothing_is_opened_where_the_alias_is_missing(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("sapphirerapids", without_fractions);
    rig->sim->fault = forbid_topdown;
    rig_start(rig, "{\"events\": [\"r8000\", \"slots\"]}");
    rig_run(rig, SECONDS(2));
    assert_event_is_left_out(rig, "r8000", STATUS_UNSUPPORTED);
    assert_non_null(rig_problem(rig, "no events/topdown-retiring"));
}

static void test_nothing_is_opened_unasked(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("sapphirerapids", NULL);
    rig->sim->fault = forbid_topdown;
    rig_start(rig, "{}");
    rig_run(rig, SECONDS(2));
    assert_int_equal(rig_metric(rig, "instructions_per_cycle").status, STATUS_OK);
}

static const struct PaceCase {
    const char *name;
} paces[] = {
    {"\"metrics\": []"},
    {"\"metrics\": [], \"duty\": 0.5, \"slice\": \"10s\", \"window\": \"10m\""},
    {LOCALITY ", \"slice\": \"1400ms\""},
    {LOCALITY ", \"slice\": \"10s\", \"window\": \"10m\""},
};

static void test_fractions_are_reset_within_two_seconds(void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("icelake-sp", NULL);
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_printf(&config, "{\"events\": [\"topdown-retiring\"], %s}",
                  ((struct PaceCase *)*state)->name);
    rig_start(rig, config.data);
    rig_run(rig, SECONDS(120));
    assert_in_range(rig->sim->longest_fraction_ns, 1, SECONDS(2));
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_all_users_share_one_group_that_slots_leads);
    ADD_TEST(&suite, test_a_fraction_alone_gets_a_leader_with_its_filter);
    ADD_TEST(&suite, test_each_kind_of_core_has_its_own_meaning);
    ADD_TEST(&suite, test_nothing_is_opened_where_the_alias_is_missing);
    ADD_TEST(&suite, test_nothing_is_opened_unasked);
    ADD_ROWS(&suite, paces, test_fractions_are_reset_within_two_seconds);
    return suite_run(&suite);
}
