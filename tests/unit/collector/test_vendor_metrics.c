/* Vendors' metrics, and users' formulas in their language, on a host whose counts are known. */
#include "catalog/catalog.h"
#include "support/scratch.h"
#include "two_pmus.h"

/* Each socket has 4 CPUs, on 2 cores. Every event of the cores counts as fast as the TSC. */
static Rig *server_with(const char *file) {
    static const char *const cstate_files[] = {"format/event", "config:0-63", "events/c6-residency",
                                               "event=0x02", NULL};
    Rig *rig =
        two_pmus_rig("haswell-ep", (FakeMachine){.n_sockets = 2,
                                                 .cores_per_node = 2,
                                                 .threads_per_core = 2,
                                                 .uncore[2] = {"cstate_pkg", 0, cstate_files}});
    CLEANUP(free) char *json = strdup(file);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    scratch_write(rig->host->root, json, "%s/own.json", &CATALOG_VENDOR_FOLDER[1]);
    return rig;
}

static void start(Rig *rig, const char *keys, const char *metric) {
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_printf(&config, "{\"events\": [], %s, \"metrics\": [%s]}", keys, metric);
    rig_start(rig, config.data);
}

#define PERF(name, expr, unit)                                                                     \
    "{'MetricName': '" name "', 'MetricExpr': '" expr "', 'ScaleUnit': '" unit "'}"
#define ONE(name, expr, unit) "[" PERF(name, expr, unit) "]", name
#define INTEL(name, formula, unit, events, constants)                                              \
    "{'Metrics': [{'MetricName': '" name "', 'Formula': '" formula "', 'UnitOfMeasure': '" unit    \
    "', 'Category': 'TMA', 'Events': [" events "], 'Constants': [" constants "]}]}",               \
        name
#define ALIAS(alias, name) "{'Alias': '" alias "', 'Name': '" name "'}"
#define MILLISECONDS ALIAS("ms", "DURATIONTIMEINMILLISECONDS")

#define ONE_BOX "imc_0@event\\\\=0@"
#define READS "uncore_imc@cas_count_read@"
#define FREQUENCY                                                                                  \
    PERF("core_frequency", "cycles / instructions * TSC / 1e9 / duration_time", "1GHz")
#define CPUS_UTILIZED PERF("cpus_utilized", "cycles / TSC", "1")

/* The second socket's cores are 5 times as fast as the first's, and its boxes 3 times. */
static const struct ValueCase {
    const char *name, *file, *metric, *unit;
    double socket_0, host;
} values[] = {
    {"a share stays one", ONE("m", "cycles / (3 * instructions + cycles)", "100%"), "ratio", 0.25,
     0.25},
    {"Arm's percentage becomes a share",
     ONE("m", "25 * cycles / instructions", "1percent of slots"), "ratio", 0.25, 0.25},
    {"another unit takes its factor", ONE("m", "cycles / instructions", "1e3per_1k"), "per_1k",
     1000, 1000},
    {"a reference is the value before its factor",
     "[" PERF("m", "2 * Other", "1") "," PERF("other", "cycles / instructions", "1e3x") "]", "m",
     NULL, 2, 2},
    {"a branch that is ruled out needs no event",
     ONE("m", "NO.SUCH if #has_pmem else cycles / instructions", "1"), NULL, 1, 1},
    {"has_event", ONE("m", "(2 * has_event(cycles) + has_event(NO.SUCH)) * cycles / TSC", "1"),
     NULL, 2, 2},
    {"constants come from the scope",
     ONE("m", "(100 * #num_packages + #num_cores) * (cycles / TSC)", "1"), NULL, 102, 204},
    {"boxes and packages",
     ONE("m", READS " / (source_count(" READS ") * #num_packages) / duration_time", "1"), NULL, 1e7,
     2e7},
    {"the TSC's frequency", ONE("m", "cycles / instructions * #SYSTEM_TSC_FREQ", "1"), NULL, 1e8,
     3e8},
    {"a frequency does not grow with the CPUs", "[" FREQUENCY "]", "core_frequency", "GHz", 0.1,
     0.3},
    {"nor does what rests on it",
     "[" FREQUENCY "," PERF("m", "core_frequency * cycles / instructions", "100%") "]", "m",
     "ratio", 0.1, 0.3},
    {"nor the uncore's with the sockets", ONE("uncore_frequency", ONE_BOX " / duration_time", "1"),
     NULL, 1e7, 2e7},
    {"a latency gets its seconds and its one box",
     ONE("read_latency", "1e9 * (" READS " / " READS ") / " ONE_BOX, "1ns"), "ns", 100, 50},
    {"a bandwidth gets its seconds", ONE("read_bw", READS " * 64 / 1e6", "1"), NULL, 1280, 5120},
    {"a power is in watts", ONE("power", "power@energy\\\\-pkg@ * 61 / (duration_time * 1e6)", "1"),
     "W", WATTS, 3 * WATTS},
    {"a residency is that of one package", ONE("c6", "cstate_pkg@c6\\\\-residency@ / TSC", "100%"),
     "ratio", 0.1, 4.0 / 60},
    {"the CPUs in use are a number", "[" CPUS_UTILIZED "]", "cpus_utilized", NULL, 4, 8},
    {"their share stays one",
     "[" CPUS_UTILIZED "," PERF("cpu_utilization", "cpus_utilized", "100%") "]", "cpu_utilization",
     "ratio", 1, 1},
    {"and does not shrink with the CPUs",
     "[" CPUS_UTILIZED "," PERF("cpu_utilization", "cpus_utilized / #num_cpus_online", "1") "]",
     "cpu_utilization", NULL, 1, 1},
    {"a divisor is for both branches",
     ONE("m", "(cycles / 2 if #SMT_on else cycles / instructions)", "100%"), "ratio", 0.5, 0.5},
    {"a count that may fall is per second", ONE("m", "2 * cycles - instructions", "1"), "1/s", 4e8,
     24e8},
    {"a mean retirement latency",
     "[{'EventName': 'LOADS', 'EventCode': '0xd0', 'UMask': '0x81', 'RetirementLatencyMean': "
     "6.25}," PERF("m", "LOADS * LOADS:R / cycles", "1") "]",
     "m", NULL, 6.25, 6.25},
    {"perfmon's percentage",
     INTEL("Some_Bound", "100 * a / (c * b) if smt else 0", "percent",
           ALIAS("a", "cycles") "," ALIAS("b", "instructions"),
           ALIAS("c", "20") "," ALIAS("smt", "HYPERTHREADING_ON")),
     "ratio", 0.05, 0.05},
    {"perfmon's frequency",
     INTEL("Core_Frequency", "a / b * c / 1e9 / (ms / 1000)", "",
           ALIAS("a", "cycles") "," ALIAS("b", "instructions"),
           ALIAS("c", "SYSTEM_TSC_FREQ") "," MILLISECONDS),
     NULL, 0.1, 0.3},
    {"perfmon's power",
     INTEL("Power", "a * 61 / (ms * 1000)", "", ALIAS("a", "FREERUN_PKG_ENERGY_STATUS"),
           MILLISECONDS),
     "W", WATTS, 3 * WATTS},
};

static void test_value(void **state) {
    const struct ValueCase *row = *state;
    CLEANUP(rig_free) Rig *rig = server_with(row->file);
    CLEANUP(arena_done) Arena arena = {0};
    for (int is_host = 0; is_host < 2; is_host++) {
        start(rig,
              is_host ? "\"aggregate\": \"host\", \"window\": \"6s\""
                      : "\"aggregate\": \"socket\", \"window\": \"3s\"",
              arena_printf(&arena, "\"vendor:%s\"", row->metric));
        rig_run(rig, SECONDS(8));
        RigMetric metric = rig_metric(rig, config_vendor_name(&arena, row->metric));
        assert_string_equal(metric.definition->unavailable.cause ?: status_name(metric.status),
                            "ok");
        assert_near(metric.values[0].value / (is_host ? row->host : row->socket_0), 1, 1e-3);
        assert_string_equal(metric.definition->unit ?: "", row->unit ?: "");
    }
}

static const struct PmemCase {
    const char *name, *path;
    double answer;
} pmem_signs[] = {
    {"the firmware's table shows persistent memory", "sys/firmware/acpi/tables/NFIT", 2},
    {"so does its bus, in a container", "sys/bus/nd/devices/ndbus1/nfit/revision", 2},
    {"another bus does not", "sys/bus/nd/devices/ndbus0/provider", 1},
};

static void test_pmem(void **state) {
    const struct PmemCase *row = *state;
    CLEANUP(rig_free)
    Rig *rig = server_with("[" PERF("m", "(2 if #has_pmem else 1) * cycles / TSC", "1") "]");
    scratch_write(rig->host->root, "", "%s", row->path);
    start(rig, "\"window\": \"3s\"", "\"vendor:m\"");
    rig_run(rig, SECONDS(8));
    CLEANUP(arena_done) Arena arena = {0};
    assert_near(rig_metric(rig, config_vendor_name(&arena, "m")).values[0].value, row->answer,
                1e-3);
}

#define SHARE PERF("tma_share", "25 * cycles / instructions", "1percent")

static const struct FormulaCase {
    const char *name;
    double socket_0;
} formulas[] = {
    {"TSC / duration_time", 4e8},
    {"msr@tsc@ / #num_cpus_online / duration_time", 1e8},
    {"cpu@event\\\\=0x3c\\\\,cmask\\\\=1@ / cycles", 1},
    {"[cpu-cycles] / [TSC] * [SOCKET_COUNT] * [CORES_PER_SOCKET] * [CONST_THREAD_COUNT]", 4},
    {"[instructions] / [SYSTEM_TSC_FREQ]", 4},
    {"{imc/cas_count_read/} / seconds", 2 * LINES_PER_UNIT *MIB_PER_LINE},
    {"tma_share", 25},
    {"vendor:tma_share", 0.25},
    {"core_frequency", 0.1},
    {"other + custom_other", 6},
    {"instructions_per_cycle + dram_read_ratio * instructions / cycles", 2},
};

static void test_formula(void **state) {
    const struct FormulaCase *row = *state;
    CLEANUP(rig_free) Rig *rig = server_with("[" SHARE "," FREQUENCY "]");
    CLEANUP(buffer_done) Buffer metrics = {0};
    buffer_printf(&metrics,
                  "{\"name\": \"m\", \"expr\": \"%s\"}, {\"name\": \"other\", \"expr\": \"3 * "
                  "cycles / TSC\"}",
                  row->name);
    start(rig, "\"aggregate\": \"socket\"", metrics.data);
    rig_run(rig, SECONDS(8));
    assert_near(rig_metric(rig, "custom_m").values[0].value / row->socket_0, 1, 1e-3);
}

static void test_an_entry_does_not_change_what_a_vendor_means(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = server_with("[" SHARE "]");
    rig_start(rig, "{\"events\": [{\"name\": \"cycles\", \"event\": \"r1c4\"}], \"metrics\": "
                   "[\"vendor:tma_share\"]}");
    RigMetric metric = rig_metric(rig, "vendor_tma_share");
    assert_int_equal(metric.domain->events[metric.definition->inputs[0].event].encoding.config,
                     0x3c);
    assert_int_equal(rig_event(rig, "cycles").definition->encoding.config, 0x1c4);
}

static void test_a_total_is_a_counter_that_survives_a_reload(UNUSED void **state) {
    CLEANUP(rig_free)
    Rig *rig = server_with("[" PERF("m", "r1c4 + r2c4 + r3c4 + r4c4 + r5c4 + r6c4", "0.5x") "]");
    for (int i = 0; i < 2; i++) {
        start(rig, "\"aggregate\": \"socket\"", "\"vendor:m\"");
        rig_run_rounds(rig, SECONDS(20));
    }
    RigMetric metric = rig_metric(rig, "vendor_m");
    assert_int_equal(metric.definition->kind, METRIC_TOTAL);
    assert_int_equal(metric_method(metric.definition), METHOD_SEVERAL_TURNS);
    assert_near(metric.values[0].totals[0] / (3 * 4 * EVENTS_PER_CPU * 40), 1, 0.03);
}

#define WIDE                                                                                       \
    PERF("m", "(r1c4 + r2c4 + r3c4 + r4c4 + r5c4) / (r6c4 + r7c4 + r8c4 + r9c4 + r10c4)", "1")

/* Every event has one rate, which is five times as high for 0.37 s in each 1.1 s. */
static uint64_t bursts(UNUSED void *userdata, UNUSED const SimEvent *event, uint64_t time_ns) {
    const uint64_t period_ns = 1100 * NS_PER_MS, burst_ns = 370 * NS_PER_MS;
    return time_ns + 4 * (time_ns / period_ns * burst_ns + MIN(time_ns % period_ns, burst_ns));
}

static void test_the_error_of_several_turns_covers_the_truth(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = server_with("[" WIDE "]");
    rig->sim->traffic = bursts;
    start(rig, "\"aggregate\": \"host\", \"window\": \"15s\", \"correction\": false",
          "\"vendor:m\"");
    const unsigned n_windows = 60;
    unsigned n_covered = 0;
    double squares = 0, claimed = 0;
    for (unsigned i = 0; i < n_windows; i++) {
        rig_run(rig, SECONDS(16));
        MetricValue value = rig_metric(rig, "vendor_m").values[0];
        n_covered += fabs(value.value - 1) <= 2 * value.standard_error;
        squares += (value.value - 1) * (value.value - 1);
        claimed += value.standard_error * value.standard_error;
    }
    print_message("covered %u of %u; claimed over true error %.2f\n", n_covered, n_windows,
                  sqrt(claimed / squares));
    assert_true(n_covered >= 0.85 * n_windows && claimed < 4 * squares);
}

static void test_a_short_window_gives_a_status_and_no_value(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = server_with("[" WIDE "]");
    start(rig, "\"window\": \"1s\"", "\"vendor:m\"");
    rig_run(rig, SECONDS(20));
    assert_metric_is_left_out(rig, "vendor_m", STATUS_TOO_FEW_ROUNDS);
    assert_non_null(rig_problem(rig, "window"));
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, values, test_value);
    ADD_ROWS(&suite, pmem_signs, test_pmem);
    ADD_ROWS(&suite, formulas, test_formula);
    ADD_TEST(&suite, test_an_entry_does_not_change_what_a_vendor_means);
    ADD_TEST(&suite, test_a_total_is_a_counter_that_survives_a_reload);
    ADD_TEST(&suite, test_the_error_of_several_turns_covers_the_truth);
    ADD_TEST(&suite, test_a_short_window_gives_a_status_and_no_value);
    return suite_run(&suite);
}
