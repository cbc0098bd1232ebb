/* An uncore PMU's events take the turns that we give them. The simulated units have 4 counters. */
#include "two_pmus.h"

#define DF(n) "\"amd_df/event=" #n "/\","
#define CONFIG                                                                                     \
    "{\"duty\": 0.5, \"reserve_counters\": 1, \"metrics\": [], \"events\": [" DF(1) DF(2) DF(3)    \
        DF(4) DF(5) DF(6) DF(7) DF(8) "]}"

/* Zen 4's table says 16, as CPUID does to a kernel that asks it. */
static void test_the_plan_is_for_the_counters_that_the_kernel_has(UNUSED void **state) {
    FakeMachine shape = {.cpu_id = "AuthenticAMD-25-11-1",
                         .n_sockets = 1,
                         .uncore = {{"amd_df", 0, fake_imc_files}}};
    CLEANUP(rig_free) Rig *rig = rig_new("zen3", &shape, NULL);
    rig->sim->traffic = two_pmus_traffic;
    rig->sim->userdata = rig;
    rig_start(rig, CONFIG);
    rig_run(rig, SECONDS(100));

    const DomainPlan *planned = rig_plan(rig, 1);
    assert_int_equal(planned->domain->limits.n_general, 16);
    assert_int_equal(planned->plan->limits.n_general, 4);
    assert_int_equal(planned->plan->n_slots, 2);
    RigEvent event = rig_event(rig, "amd_df/event=8/");
    assert_string_equal(status_name(event.status), "ok");
    assert_near(event.values[0].coverage, 0.5, 0.05);
    assert_near(event.values[0].total / (100 * LINES_PER_UNIT), 1, 0.01);
}

#define IMC(n) "\"uncore_imc/event=" #n "/\","

/* The kernel stops the groups for a grace period, and then enables those that were off too. */
static void test_a_total_stays_true_whenever_its_reader_goes_offline(UNUSED void **state) {
    FakeMachine shape = {.n_sockets = 1, .cores_per_node = 2, .threads_per_core = 1};
    for (uint64_t offline_ms = 2000; offline_ms < 3000; offline_ms += 23) {
        CLEANUP(rig_free) Rig *rig = two_pmus_rig("haswell-ep", shape);
        rig->sim->migration_ns = 30 * NS_PER_MS;
        rig_start(rig, "{\"metrics\": [], \"events\": [" IMC(1) IMC(2) IMC(3) IMC(4) IMC(5) IMC(6)
                           IMC(7) IMC(8) IMC(9) "]}");
        rig_run(rig, offline_ms * NS_PER_MS);
        rig_set_online(rig, 0, false);
        rig_run(rig, SECONDS(4));
        char label[] = "uncore_imc/event=1/", *number = strchr(label, '1');
        /* Other PMUs end rounds too. */
        for (double old = rig_event(rig, label).values->total;
             rig_event(rig, label).values->total == old;)
            rig_run_rounds(rig, 0);
        for (; *number <= '9'; (*number)++)
            assert_near(rig_event(rig, label).values->total / (2 * LINES_PER_UNIT),
                        ns_to_seconds(rig->round_end_ns - rig->start_ns), 0.002);
    }
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_the_plan_is_for_the_counters_that_the_kernel_has);
    ADD_TEST(&suite, test_a_total_stays_true_whenever_its_reader_goes_offline);
    return suite_run(&suite);
}
