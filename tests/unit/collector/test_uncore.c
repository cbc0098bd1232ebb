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

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_the_plan_is_for_the_counters_that_the_kernel_has);
    return suite_run(&suite);
}
