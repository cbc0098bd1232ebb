/* How the counters' time is shared, in the plan and on the simulated kernel. */
#include "checks.h"
#include "plan/cost.h"

#define IPC "instructions_per_cycle"
#define WITH(name, priority) "{\"name\": \"" name "\", \"priority\": \"" priority "\"},"

/* Each takes cycles and that many more of Zen's five usable counters. */
#define TWO(n) "{\"name\": \"m" #n "\", \"expr\": \"(r" #n "1c4 + r" #n "2c4) / cycles\"},"
#define THREE(n)                                                                                   \
    "{\"name\": \"m" #n "\", \"expr\": \"(r" #n "1c4 + r" #n "2c4 + r" #n "3c4) / cycles\"},"
#define FOUR(n)                                                                                    \
    "{\"name\": \"m" #n "\", \"expr\": \"(r" #n "1c4 + r" #n "2c4 + r" #n "3c4 + r" #n             \
    "4c4) / cycles\"},"

/* Each of these takes both offcore MSRs. */
#define OTHER_PAIRS "\"dram_read_ratio\", \"remote_hitm_read_ratio\", \"local_hitm_read_ratio\""

static const struct ShareCase {
    const char *name, *machine, *metrics, *metric;
    double share;
} share_cases[] = {
    {"equal turns", "icelake-sp", WITH("hitm_rfo_ratio", "normal") OTHER_PAIRS, "hitm_rfo_ratio",
     1. / 4},
    {"a long turn", "icelake-sp", WITH("hitm_rfo_ratio", "high") OTHER_PAIRS, "hitm_rfo_ratio",
     3. / 6},
    {"a short turn", "icelake-sp", WITH("hitm_rfo_ratio", "low") OTHER_PAIRS, "hitm_rfo_ratio",
     1. / 10},
    {"no turn grows for what is always on", "icelake-sp", WITH(IPC, "high") OTHER_PAIRS,
     "dram_read_ratio", 1. / 3},
    {"IPC shares the others' cycles", "zen3", THREE(1) THREE(2) THREE(3) "\"" IPC "\"", IPC, 1},
    {"IPC yields to a full group", "zen3", THREE(1) THREE(2) THREE(3) FOUR(4) "\"" IPC "\"", IPC,
     3. / 4},
    {"IPC costs no slot where it has half", "zen3", TWO(1) TWO(2) TWO(3) "\"" IPC "\"", IPC,
     1. / 2},
    {"a high priority gets room", "zen3", TWO(1) TWO(2) TWO(3) WITH(IPC, "high"), IPC, 1},
    {"a low one gets none", "zen3", THREE(1) THREE(2) THREE(3) WITH(IPC, "low"), IPC, 1. / 3},
};

static void test_share(void **state) {
    const struct ShareCase *row = *state;
    CLEANUP(rig_free) Rig *rig = rig_new(row->machine, NULL, NULL);
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_printf(&config, "{\"window\": \"60s\", \"metrics\": [%s]}", row->metrics);
    rig_start(rig, config.data);
    rig_run_rounds(rig, SECONDS(60));
    assert_int_equal(sim_kernel_n_waiting_groups(rig->sim, 0), 0);

    RigMetric metric = rig_metric(rig, row->metric);
    const HostPlan plan = {.domains = (DomainPlan *)rig_plan(rig, 0), .n_domains = 1};
    assert_near(cost_share_of_metric(&plan, metric.definition), row->share, 1e-9);
    assert_near(metric.values[0].coverage, row->share, 0.03);

    const Event *above = &metric.domain->events[metric.definition->inputs[0].event];
    Scope scope = rig_event(rig, above->label).scopes[0];
    double truth = rig_truth(rig, above, scope, rig->start_ns, rig->round_end_ns);
    assert_near(metric.values[0].totals[0] / truth, 1, 1e-3);
}

static void test_a_priority_must_be_one_of_three(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_new("zen3", NULL, NULL);
    Error error;
    assert_int_equal(rig_try_config(rig, "{\"metrics\": [" WITH(IPC, "urgent") "]}", &error),
                     -EINVAL);
    assert_contains(error.message, "config.json:1: 'priority' cannot be 'urgent'; choose high");
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, share_cases, test_share);
    ADD_TEST(&suite, test_a_priority_must_be_one_of_three);
    return suite_run(&suite);
}
