/* Intel's slots and their fractions on the simulated kernel. */
#include "checks.h"
#include "support/services.h"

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
    for (const Group *group = plan->groups; group < plan->groups + plan->n_slots; group++) {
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

static void test_the_set_is_one_group_that_stays_on(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("sapphirerapids", NULL);
    rig_start(rig, "{\"metrics\": [\"topdown\", \"dram_read_ratio\", \"remote_dram_read_ratio\"]}");
    rig_run_rounds(rig, SECONDS(5));
    assert_share(rig, "topdown_backend_bound_ratio", 0.5);
    assert_share(rig, "topdown_core_bound_ratio", 0.13);
    assert_near(rig_metric(rig, "topdown_core_bound_ratio").values[0].coverage, 1, 1e-3);
    assert_int_equal(rig_metric(rig, "topdown_memory_bound_ratio").definition->kind, METRIC_RATIO);
}

static void test_a_guest_counts_nothing_for_what_it_lacks(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_shares("icelake-sp", without_fractions);
    rig_start(rig, "{\"metrics\": [\"topdown\"], \"events\": []}");
    assert_metric_is_left_out(rig, "topdown_retiring_ratio", STATUS_UNSUPPORTED);
    assert_int_equal(rig_plan(rig, 0)->domain->n_events, 0);

    CLEANUP(rig_free) Rig *zen = rig_new("zen3", NULL, NULL);
    rig_start(zen, "{\"metrics\": [\"cpu_frequency_hertz\"], \"events\": []}");
    assert_metric_is_left_out(zen, "cpu_frequency_hertz", STATUS_UNSUPPORTED);
    assert_non_null(rig_problem(zen, "the kernel has no event msr/aperf/"));
    assert_int_equal(rig_plan(zen, 0)->domain->n_events, 0);
}

static const struct SplitCase {
    const char *name, *machine, *cpu_id, *choice;
    size_t n_metrics, n_fractions_read;
    const char *warning;
} split_cases[] = {
    {"off by default", "sapphirerapids", NULL, "", 1, 0, NULL},
    {"a part", "sapphirerapids", NULL, "\"metrics\": [\"topdown_backend_bound_ratio\"]", 1, 4,
     NULL},
    {"the set", "sapphirerapids", NULL, "\"metrics\": [\"topdown\"]", 6, 7, "is no ratio"},
    {"a difference", "sapphirerapids", NULL, "\"metrics\": [\"topdown_core_bound_ratio\"]", 0, 0,
     "is no ratio"},
    {"a misspelt part", "sapphirerapids", NULL, "\"metrics\": [\"topdown_core\"]", 0, 0,
     "'topdown_core' in"},
    {"a ratio on one kind of core", "alderlake", NULL,
     "\"metrics\": [\"topdown_frontend_bound_ratio\"]", 0, 0, "is no ratio"},
    {"a CPU without top-down is told so once", "zen3", NULL, "\"metrics\": [\"topdown\"]", 0, 0,
     NULL},
    {"slots of whole cores", "haswell-ep", "GenuineIntel-6-55-4",
     "\"metrics\": [\"topdown_retiring_ratio\"]", 0, 0, "whole cores"},
};

static void test_what_is_split_per_cgroup(void **state) {
    const struct SplitCase *row = *state;
    CLEANUP(rig_free) Rig *rig = rig_new(row->machine, &(FakeMachine){.cpu_id = row->cpu_id}, NULL);
    services_start(rig);
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_printf(&config,
                  "{\"metrics\": [\"topdown\", \"instructions_per_cycle\"], \"events\": [], "
                  "\"cgroups\": {%s}}",
                  row->choice);
    rig_start(rig, config.data);
    rig_run(rig, SECONDS(3));

    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_true(cgroups->status == STATUS_OK && cgroups->coverage == 1);
    assert_int_equal(cgroups->n_metrics, row->n_metrics);
    assert_int_equal(cgroups->n_events, 2);
    assert_int_equal(rig_problem(rig, row->warning ?: "per cgroup") != NULL, row->warning != NULL);

    const Plan *plan = rig_plan(rig, 0)->plan;
    size_t n_read = 0;
    for (const Member *it = plan->members; it < plan->members + plan->n_members; it++)
        n_read += (it->encoding.config & 0x80ff) == 0x8000 && !it->skips_cgroups;
    assert_int_equal(n_read, row->n_fractions_read);
}

static const struct PaceCase {
    const char *name;
} paces[] = {
    {"\"metrics\": []"},
    {"\"metrics\": [], \"duty\": 0.5, \"slice\": \"10s\", \"window\": \"10m\""},
    {"\"metrics\": [\"topdown\", \"dram_read_ratio\"]"},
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
    ADD_TEST(&suite, test_the_set_is_one_group_that_stays_on);
    ADD_TEST(&suite, test_a_guest_counts_nothing_for_what_it_lacks);
    ADD_ROWS(&suite, split_cases, test_what_is_split_per_cgroup);
    ADD_ROWS(&suite, paces, test_fractions_are_reset_within_two_seconds);
    return suite_run(&suite);
}
