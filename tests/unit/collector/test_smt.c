/* Metrics that rest on SMT, while threads come and go. Each core has the CPUs n and n + 2. */
#include "support/scratch.h"
#include "two_pmus.h"

/* Every event counts equally fast, so each formula's value is its factor. */
#define METRIC(name, expr) "{\"name\": \"" name "\", \"expr\": \"" expr "\"},"
#define ASKING(keys)                                                                               \
    "{" keys                                                                                       \
    "\"events\": [], \"metrics\": [" METRIC("threads", "THREADS_PER_CORE * cycles / instructions") \
        METRIC("referrer", "10 * threads")                                                         \
            METRIC("wide", "(1 + #core_wide) * cycles / instructions")                             \
                METRIC("plain", "cycles / instructions") "]}"

static Rig *host_without(const char *offline) {
    return two_pmus_rig("haswell-ep", (FakeMachine){.n_sockets = 1,
                                                    .cores_per_node = 2,
                                                    .threads_per_core = 2,
                                                    .offline = offline});
}

static void set_smt(Rig *rig, bool is_on) {
    rig_set_online(rig, 2, is_on);
    rig_set_online(rig, 3, is_on);
    rig_run(rig, SECONDS(4));
}

static void assert_value(Rig *rig, const char *name, double expected) {
    RigMetric metric = rig_metric(rig, name);
    assert_string_equal(status_name(metric.status), "ok");
    assert_near(metric.values[0].value, expected, 1e-3);
}

static const struct SwitchCase {
    const char *name, *config;
    bool starts_on;
    double wide_with_smt;
} switches[] = {
    {"SMT goes off and on", ASKING(""), true, 2},
    {"SMT comes on and goes", ASKING(""), false, 2},
    {"threads that are not selected go and come", ASKING("\"cpus\": \"0-1\","), true, 1},
    {"threads that are not selected come and go", ASKING("\"cpus\": \"0-1\","), false, 1},
    {"each CPU is a scope", ASKING("\"aggregate\": \"cpu\","), true, 1},
};

static void test_switch(void **state) {
    const struct SwitchCase *row = *state;
    CLEANUP(rig_free) Rig *rig = host_without(row->starts_on ? NULL : "2-3");
    rig_start(rig, row->config);
    rig_run(rig, SECONDS(4));
    bool is_on = row->starts_on;
    for (int i = 0; i < 3; i++) {
        double before = rig_metric(rig, "custom_plain").values[0].totals[0];
        is_on = !is_on;
        set_smt(rig, is_on);
        assert_value(rig, "custom_threads", is_on ? 2 : 1);
        assert_value(rig, "custom_referrer", is_on ? 20 : 10);
        assert_value(rig, "custom_wide", is_on ? row->wide_with_smt : 2);
        assert_true(rig_metric(rig, "custom_plain").values[0].totals[0] > 1.1 * before);
    }
}

static void test_smt_is_off_with_any_one_thread_of_each_core(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = host_without(NULL);
    rig_start(rig, ASKING(""));
    rig_set_online(rig, 1, false);
    rig_set_online(rig, 2, false);
    rig_run(rig, SECONDS(4));
    assert_value(rig, "custom_threads", 1);
}

static void test_a_lone_thread_is_no_whole_core(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = host_without(NULL);
    rig_start(rig, ASKING(""));
    rig_run(rig, SECONDS(20));
    double before = rig_metric(rig, "custom_threads").values[0].totals[0];
    rig_set_online(rig, 3, false);
    rig_run(rig, SECONDS(4));
    assert_value(rig, "custom_wide", 1);
    assert_true(rig_metric(rig, "custom_threads").values[0].totals[0] > before);
}

static void test_what_asks_nothing_is_not_planned_anew(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = host_without(NULL);
    rig_start(rig, "{}");
    uint64_t layout = collector_snapshot(rig->collector)->layout;
    set_smt(rig, false);
    assert_int_equal(collector_snapshot(rig->collector)->layout, layout);
}

static void write_alias(Rig *rig, const char *terms, const char *scale) {
    static const char path[] = "sys/bus/event_source/devices/cpu/events/topdown-total-slots";
    scratch_write(rig->host->root, terms, "%s", path);
    scratch_write(rig->host->root, scale, "%s.scale", path);
}

static void test_the_kernels_alias_is_read_again(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = host_without(NULL);
    write_alias(rig, "event=0x3c,umask=0x0,any=1", "2");
    rig_start(rig, "{\"metrics\": [" METRIC("width", "{topdown-total-slots} / cycles") "]}");
    write_alias(rig, "event=0x3c,umask=0x0", "4");
    set_smt(rig, false);
    assert_value(rig, "custom_width", 4);
}

static const struct FailureCase {
    const char *name, *config;
    bool starts_on;
} failures[] = {
    {"no formula without SMT",
     "{\"metrics\": [" METRIC("m", "cycles / instructions if #SMT_on else NO.SUCH")
         METRIC("plain", "cycles / instructions") "]}",
     true},
    {"no formula with SMT",
     "{\"metrics\": [" METRIC("m", "NO.SUCH if #SMT_on else cycles / instructions")
         METRIC("plain", "cycles / instructions") "]}",
     false},
};

static void test_failure(void **state) {
    const struct FailureCase *row = *state;
    CLEANUP(rig_free) Rig *rig = host_without(row->starts_on ? NULL : "2-3");
    rig_start(rig, row->config);
    rig_run(rig, SECONDS(100));
    double before = rig_metric(rig, "custom_m").values[0].totals[0];
    set_smt(rig, !row->starts_on);
    assert_metric_is_left_out(rig, "custom_m", STATUS_ERROR);
    assert_near(rig_metric(rig, "custom_plain").values[0].value, 1, 1e-3);
    assert_non_null(rig_problem(rig, "NO.SUCH"));

    /* What was counted under the wrong formula must not come back. */
    set_smt(rig, row->starts_on);
    rig_run(rig, SECONDS(20));
    assert_value(rig, "custom_m", 1);
    assert_true(rig_metric(rig, "custom_m").values[0].totals[0] < before);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, switches, test_switch);
    ADD_TEST(&suite, test_smt_is_off_with_any_one_thread_of_each_core);
    ADD_TEST(&suite, test_a_lone_thread_is_no_whole_core);
    ADD_TEST(&suite, test_what_asks_nothing_is_not_planned_anew);
    ADD_TEST(&suite, test_the_kernels_alias_is_read_again);
    ADD_ROWS(&suite, failures, test_failure);
    return suite_run(&suite);
}
