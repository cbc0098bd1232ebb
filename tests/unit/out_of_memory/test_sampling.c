/* Once it counts, the collector allocates nothing, so a host short of memory is still measured. */
#include "support/allocation.h"
#include "support/libc_allocation.h"
#include "support/services.h"
#include "support/suite.h"

static const struct SamplingCase {
    const char *name, *machine, *config;
} cases[] = {
    {"the defaults", "haswell-ep", "{\"aggregate\": \"cpu\"}"},
    {"four offcore pairs", "westmere-ep", "{\"events\": [" RIG_EIGHT_OFFCORE_EVENTS "]}"},
    {"with an idle turn", "knl", "{\"duty\": 0.25}"},
    {"two kinds of core", "alderlake", "{}"},
    {"nothing to rotate", "no-pmu", "{}"},
    {"cgroups", "haswell-ep", "{" SERVICES_KEY "}"},
    {"cgroups on two kinds of core", "alderlake", "{" SERVICES_KEY "}"},
};

typedef struct Run {
    Rig *rig;
} Run;

static int sample(const void *context, UNUSED Error *error) {
    Rig *rig = ((const Run *)context)->rig;
    uint64_t n_rounds = collector_snapshot(rig->collector)->stats.n_rounds;
    rig_run(rig, 40 * NS_PER_S); /* Past the window's length. */
    assert_true(collector_snapshot_with_nodes(rig->collector)->stats.n_rounds > n_rounds + 8);
    return 0;
}

static void test_sampling_allocates_nothing(void **state) {
    const struct SamplingCase *row = *state;
    CLEANUP(rig_free) Rig *rig = rig_new(row->machine, NULL, NULL);
    if (strstr(row->config, "cgroups"))
        services_start(rig);
    rig_start(rig, row->config);
    /* The simulated kernel allocates as events are opened, and so does a cgroup that is new,
     * in each of the two tallies that take turns. */
    rig_run_rounds(rig, 0);
    rig_run_rounds(rig, 0);
    assert_int_equal(fail_each_allocation(sample, &(Run){rig}), 0);
    assert_int_equal(fail_each_libc_allocation(sample, &(Run){rig}), 0);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, cases, test_sampling_allocates_nothing);
    return suite_run(&suite);
}
