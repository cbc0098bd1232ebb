/* A made-up hybrid host that has every family. tests/e2e gives its golden text to promtool. */
#include <stdio.h>

#include "base/file.h"
#include "prometheus/exposition.h"
#include "support/allocation.h"
#include "support/suite.h"

#define NO_EVENT                                                                                   \
    { NAN, NAN, NAN }
#define NO_METRIC                                                                                  \
    { NAN, NAN, {NAN, NAN}, {NAN, NAN}, NAN, .coverage = NAN }

#define DRAM_HELP "Share of reads that DRAM supplied."

static const EventSnapshot performance_events[] = {
    {"builtin.reads", .status = STATUS_PARTIAL, .covered_seconds = 60.5,
     .values = (EventValue[]){{4000, 7.5, 0.25}, {NAN, 2, 0}}},
    {"odd \"name\"\\\xff", .status = STATUS_DENIED, .values = (EventValue[]){NO_EVENT, NO_EVENT}},
};
static const MetricSnapshot performance_metrics[] = {
    {"dram_read_ratio", DRAM_HELP, "dram_reads / reads", "demand_data", .kind = METRIC_RATIO,
     .status = STATUS_PARTIAL, .covered_seconds = 60.5,
     .values = (MetricValue[]){{0.125, 0.002, {500, 4000}, {0}, 7.5, .coverage = 0.25},
                               {NAN, NAN, {NAN, NAN}, {0}, 2, .coverage = 0}}},
    {"custom_gap", "Two\nlines, \"quoted\"", "a - b",
     .values = (MetricValue[]){{-3, 0, {0, 0}, {0}, 30, .coverage = 1},
                               {0, NAN, {0, 0}, {0}, 30, 1, .error_gap = ERROR_FEW_ROUNDS}}},
    {"l2_hit_ratio", "Has no definition here.", .status = STATUS_UNSUPPORTED,
     .values = (MetricValue[]){NO_METRIC, NO_METRIC}},
};
static const MetricSnapshot efficiency_metrics[] = {
    {"custom_gap", .expr = "a - b", .status = STATUS_STARVED, .values = &(MetricValue)NO_METRIC},
    {"dram_read_ratio", DRAM_HELP, "misses / reads", "retired_loads", .bound = BOUND_UPPER,
     .kind = METRIC_RATIO, .values = &(MetricValue){0.5, 0, {5, 10}, {0}, 30, .coverage = 1}},
    {"l2_hit_ratio", NULL, "hits / loads", "retired_loads", .kind = METRIC_RATIO,
     .values = &(MetricValue){0.9, 0, {9, 10}, {0}, 30, .coverage = 1}},
};

static const DomainSnapshot domains[] = {
    {
        .core_type = "performance",
        .is_per_cpu = true,
        .slice_ns = 100 * NS_PER_MS,
        .window_ns = 30250 * NS_PER_MS,
        .n_scopes = 2,
        .scopes = (Scope[]){{0, 0, 0, 0}, {0, 1, 0, 1}},
        .n_events = 2,
        .events = performance_events,
        .n_metrics = 3,
        .metrics = performance_metrics,
    },
    {
        .slice_ns = NS_PER_S,
        .window_ns = 30 * NS_PER_S,
        .n_scopes = 1,
        .scopes = &(Scope){0, -1, -1, -1},
        .n_events = 1,
        .events = &(EventSnapshot){"uncore_imc/cas_count_read/", "MiB", .covered_seconds = 60,
                                   .values = &(EventValue){1.5, 60, 1}},
        .n_metrics = 1,
        .metrics =
            &(MetricSnapshot){"memory_bandwidth", .kind = METRIC_BANDWIDTH, .covered_seconds = 60,
                              .values =
                                  &(MetricValue){0, 0, {1572864, 0x1p65}, {0}, 60, .coverage = 1}},
    },
    {
        .core_type = "efficiency",
        .is_per_cpu = true,
        .slice_ns = 200 * NS_PER_MS,
        .n_scopes = 1,
        .scopes = &(Scope){0, 0, 2, 2},
        .n_events = 1,
        .events = &(EventSnapshot){"builtin.reads", .values = &(EventValue){10, 30, 1}},
        .n_metrics = 3,
        .metrics = efficiency_metrics,
    },
};

static const CgroupsSnapshot cgroups = {
    .coverage = 0.99,
    .n_overflow = 4,
    .method = "bpf",
    .losses = {17, 2, 1},
    .n_nodes = 2,
    .numa_nodes = (int[]){0, 2},
    .n_events = 2,
    .event_labels = (const char *[]){"builtin.reads", "page-faults"},
    .n_metrics = 1,
    .metric_names = (const char *[]){"dram_read_ratio"},
    .n_cgroups = 3,
    .cgroups =
        (CgroupValues[]){{"/a\xfe.service", (double[]){1, NAN}, .metric_totals = (double[]){2, 3},
                          .cpu_seconds = (double[]){0.5, 0}},
                         {"/a\xff.service", (double[]){4, 5}, .metric_totals = (double[]){NAN, NAN},
                          .cpu_seconds = (double[]){1, 2}},
                         {"other", (double[]){6, 7}, .metric_totals = (double[]){8, 9},
                          .cpu_seconds = (double[]){NAN, NAN}}},
};

static const WorkloadsSnapshot workloads = {
    .n_workloads = 2,
    .workloads =
        (WorkloadSnapshot[]){
            {"/a\xfe.service", &(WorkloadName){.manager = MANAGER_SYSTEMD, .name = "a\xfe"},
             (NodePages[]){{{4096, 8192, NAN}}},
             .placement = {VERDICT_NODE_FULL, .expected_remote_ratio = 0.75,
                           .estimated_stall_ratio = 0.125}},
            {"/a\xff.service",
             &(WorkloadName){MANAGER_KUBERNETES, "shop/\"api\"/\n", "shop", "\"api\"-0", "\n"},
             NULL,
             .placement = {VERDICT_NONE, .expected_remote_ratio = NAN,
                           .estimated_stall_ratio = NAN}}},
    .n_nodes = 1,
    .nodes = &(NodeMemory){.number = 2, .total_bytes = 65536, .free_bytes = 0, .file_bytes = NAN},
    .has_placement = true,
    .n_reads = 6,
    .read_cpu_ns = 3 * NS_PER_MS,
};

static const Exposition full = {
    .snapshot = &(Snapshot){.cpu_id = "GenuineIntel-6-97-2",
                            .microarchitecture = "alder-lake",
                            .model_name = "Example CPU",
                            .stats = {.n_rounds = 75,
                                      .n_read_errors = 1,
                                      .cpu_time_ns = 12 * NS_PER_MS,
                                      .sweep_ns = 40 * NS_PER_US},
                            .n_domains = ARRAY_SIZE(domains),
                            .domains = domains,
                            .cgroups = &cgroups,
                            .workloads = &workloads},
    .reloads = &(ReloadStats){.n_succeeded = 2,
                              .n_failed = 1,
                              .last_success_time = 1700000100.5,
                              .config_sha256 = "e3b0"},
    .process = &(ProcessStats){0.25, 1700000000, 6291456, 14680064, 23, 1024},
};

static Buffer render(const Exposition *exposition, ExpositionFormat format) {
    Buffer out = {0};
    assert_int_equal(exposition_write(exposition, format, &out), 0);
    return out;
}

/* After a deliberate change, run this test with PMU_UPDATE_GOLDEN=1. */
static void test_the_text_is_the_golden_one(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer text = render(&full, EXPOSITION_TEXT);
    const char *version = strstr(text.data, "{version=\"" PMU_EXPORTER_VERSION "\"}");
    assert_non_null(version);
    CLEANUP(buffer_done) Buffer timeless = {0};
    buffer_printf(&timeless, "%.*s{version=\"X\"%s", (int)(version - text.data), text.data,
                  strchr(version, '}'));

    char path[4096];
    snprintf(path, sizeof(path), "%s/tests/unit/prometheus/golden.prom",
             getenv("PMU_SOURCE_ROOT") ?: ".");
    Error error;
    if (getenv("PMU_UPDATE_GOLDEN"))
        assert_int_equal(file_write_atomically(path, timeless.data, timeless.length, &error), 0);
    CLEANUP(buffer_done) Buffer golden = {0};
    assert_int_equal(file_read(path, 1 << 20, &golden, &error), 0);
    assert_string_equal(timeless.data, golden.data);
}

static void test_a_textfile_has_gauges_only_and_no_process(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer text = render(&full, EXPOSITION_TEXTFILE);
    assert_contains(text.data, "\npmu_dram_read_ratio{");
    assert_contains(text.data, "\npmu_event_status{");
    assert_null(strstr(text.data, "_total"));
    assert_null(strstr(text.data, "process_"));
}

static void test_a_host_scope_has_no_labels(UNUSED void **state) {
    DomainSnapshot values = domains[2];
    values.core_type = NULL;
    values.scopes = &(Scope){-1, -1, -1, -1};
    Snapshot snapshot = {.n_domains = 1, .domains = &values};
    CLEANUP(buffer_done)
    Buffer text = render(&(Exposition){.snapshot = &snapshot}, EXPOSITION_TEXT);
    assert_contains(text.data, "\npmu_dram_read_ratio 0.5\n");
    assert_contains(text.data, "\npmu_events_total{event=\"builtin.reads\"} 10\n");
    assert_contains(text.data, "\npmu_exporter_slice_seconds 0.2\n");
    assert_null(strstr(text.data, "cgroup"));
    assert_null(strstr(text.data, "reload"));
    assert_null(strstr(text.data, "process_"));
}

static int attempt(const void *context, Error *error) {
    CLEANUP(buffer_done) Buffer out = {0};
    int r = exposition_write(context, EXPOSITION_OPENMETRICS, &out);
    return r == -ENOMEM ? error_out_of_memory(error) : r;
}

static void test_any_allocation_may_fail(UNUSED void **state) {
    assert_true(fail_each_allocation(attempt, &full) > 10);
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_the_text_is_the_golden_one);
    ADD_TEST(&suite, test_a_textfile_has_gauges_only_and_no_process);
    ADD_TEST(&suite, test_a_host_scope_has_no_labels);
    ADD_TEST(&suite, test_any_allocation_may_fail);
    return suite_run(&suite);
}
