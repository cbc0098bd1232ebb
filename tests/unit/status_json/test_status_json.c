/* The status document, as a client would parse it. */
#include "../status_page/sample.h"
#include "base/json.h"
#include "base/text.h"
#include "status_json/status_json.h"
#include "support/allocation.h"
#include "support/scratch.h"
#include "support/services.h"
#include "support/suite.h"

static cJSON *parse(const Snapshot *snapshot, const ReloadStats *reloads) {
    CLEANUP(buffer_done) Buffer text = {0};
    assert_int_equal(status_json_write(snapshot, reloads, &text), 0);
    assert_true(utf8_is_valid(text.data));
    assert_null(strstr(text.data, "\\u00"));
    cJSON *root = cJSON_Parse(text.data);
    assert_non_null(root);
    return root;
}

/* Follows a path such as "metrics/1/name". */
static const cJSON *at(const cJSON *item, const char *path) {
    char parts[128] = "", *rest = parts;
    TEXT_APPEND(parts, "%s", path);
    for (const char *part; item && (part = strsep(&rest, "/"));)
        item = cJSON_IsArray(item) ? cJSON_GetArrayItem(item, (int)strtol(part, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(item, part);
    if (!item)
        fail_msg("there is no %s", path);
    return item;
}

#define TEXT(path) (cJSON_GetStringValue(at(root, path)) ?: "(no text)")
#define NUMBER(path) cJSON_GetNumberValue(at(root, path))
#define IS_NULL(path) cJSON_IsNull(at(root, path))
#define LENGTH(path) cJSON_GetArraySize(at(root, path))

static void test_it_has_the_answers_and_every_metric(UNUSED void **state) {
    CLEANUP(sample_free) Sample *sample = sample_new();
    sample_add_bandwidth(sample);
    sample_aggregate_by_cpu(sample, 8);
    sample_leave_unmeasured(sample, IPC, STATUS_STARVED);
    CLEANUP(cJSON_Delete) cJSON *root = parse(&sample->snapshot, NULL);

    assert_string_equal(TEXT("answers/0/answer"), "25.0 %");
    assert_contains(TEXT("answers/0/detail"), "Node 1 is highest, at 70.0 %.");
    assert_string_equal(TEXT("answers/2/answer"), "Not tracked");
    assert_string_equal(TEXT("metrics/1/name"), "remote_dram_read_ratio");
    assert_string_equal(TEXT("metrics/1/nodes/1/label"), "Node 1");
    const MetricValue *value = &sample->node_values[REMOTE_SHARE][1];
    assert_near(NUMBER("metrics/1/nodes/1/value"), 0.7, 1e-9);
    assert_near(NUMBER("metrics/1/nodes/1/standard_error"), value->standard_error, 1e-9);
    assert_near(NUMBER("metrics/1/nodes/1/coverage"), value->coverage, 1e-9);
    assert_near(NUMBER("metrics/1/nodes/1/rates/numerator"), 7e6, 1e-6);
    assert_true(LENGTH("metrics/1/scopes") == 8 && NUMBER("metrics/1/scopes/7/cpu") == 7);
    assert_string_equal(TEXT("metrics/2/status"), "starved");
    assert_true(LENGTH("metrics/2/nodes") == 0 && LENGTH("metrics/2/scopes") == 0);
    assert_true(NUMBER("metrics/3/nodes/0/rates/read") == 42.5e9 &&
                IS_NULL("metrics/3/nodes/0/value"));
    assert_true(IS_NULL("metrics/3/nodes/0/numa_node") && NUMBER("metrics/3/nodes/1/socket") == 1);
    assert_near(NUMBER("sources/1/shares/remote_dram"),
                0.7 * sample->node_values[DRAM_SHARE][1].value, 1e-9);
    assert_true(LENGTH("events") == N_EVENTS + 2 && LENGTH("plans/0/slots/0/events") > 0);
    assert_true(IS_NULL("cgroups") && IS_NULL("other") && LENGTH("workloads") == 0);
}

static void test_many_cpus_keep_their_nodes(UNUSED void **state) {
    CLEANUP(sample_free) Sample *sample = sample_new();
    sample_aggregate_by_cpu(sample, 2048);
    CLEANUP(cJSON_Delete) cJSON *root = parse(&sample->snapshot, NULL);
    assert_int_equal(LENGTH("metrics/1/scopes"), 2048);
    assert_true(LENGTH("metrics/2/scopes") == 0 && LENGTH("metrics/2/nodes") == 2);
}

static void test_problems_have_remedies_and_texts_are_printable(UNUSED void **state) {
    CLEANUP(sample_free) Sample *sample = sample_new();
    sample_put_text_everywhere(sample, "\"\\\x1b[2J\xff\xc2\x9b");
    sample->snapshot.paused = true;
    CLEANUP(cJSON_Delete) cJSON *root = parse(&sample->snapshot, &sample->reloads);
    assert_string_equal(TEXT("problems/0/status"), "paused");
    assert_contains(TEXT("problems/1/remedy"), "the old config is still in force");
    assert_string_equal(TEXT("problems/2/status"), "warning");
    assert_string_equal(TEXT("problems/3/remedy"), "\"\\\\x1b[2J\\xff\\xc2\\x9b");
}

/* The services 0 and 1 run on node 0, and 2 on node 1. Only 0 has its pages on node 0. */
static Rig *rig_with_services(const char *machine) {
    Rig *rig = rig_new(
        machine, &(FakeMachine){.n_sockets = 2, .cores_per_node = 2, .threads_per_core = 1}, NULL);
    services_start(rig);
    for (int i = 0; i < 3; i++)
        scratch_write(rig->host->root,
                      i ? "anon N0=0 N1=4096\nfile N0=0 N1=0\n" : "anon N0=4096\nfile N0=0\n",
                      "cg/%d.service/memory.numa_stat", i);
    return rig;
}

static cJSON *run(Rig *rig, const char *config) {
    rig_start(rig, config);
    rig_run(rig, 10 * NS_PER_S);
    return parse(collector_snapshot_with_nodes(rig->collector), NULL);
}

static void test_without_a_pmu_the_share_is_expected_and_not_measured(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("no-pmu");
    CLEANUP(cJSON_Delete) cJSON *root = run(rig, "{\"cgroups\": {}}");
    assert_string_equal(TEXT("answers/0/status"), "no_pmu");
    assert_string_equal(TEXT("workloads/0/name"), "1");
    assert_string_equal(TEXT("workloads/0/kind"), "service");
    assert_string_equal(TEXT("workloads/0/verdict"), "memory_elsewhere");
    assert_contains(TEXT("workloads/0/sentence"), "expected to be remote. That is not measured.");
    assert_contains(TEXT("workloads/0/remedy"), "`migratepages PID 1 0`");
    assert_true(NUMBER("workloads/0/expected_remote_ratio") == 1);
    assert_true(IS_NULL("workloads/0/measured_remote_ratio") && IS_NULL("workloads/0/k8s_pod"));
    assert_true(IS_NULL("workloads/0/remote_reads_per_second"));
    assert_near(NUMBER("workloads/0/nodes/0/cpus"), 1, 0.01);
    assert_true(NUMBER("workloads/0/nodes/1/cpus") == 0);
    assert_true(NUMBER("workloads/0/nodes/1/anon_bytes") == 4096);
    assert_contains(TEXT("workloads/1/sentence"), " runs where its pages are: 0 % of");
    assert_true(IS_NULL("workloads/1/remedy"));
    assert_string_equal(TEXT("other/ranked_by"), "cpu_time");
    assert_string_equal(TEXT("other/contributors/0/cgroup"), "/3.scope");
    assert_string_equal(TEXT("other/contributors/0/reason"), "not_selected");
    assert_true(NUMBER("age_seconds") >= 0 && NUMBER("age_seconds") <= 1);
}

/* Each CPU has more of every event than the one before it, and the same CPU time. */
static uint64_t more_on_later_cpus(void *userdata, const SimEvent *event, uint64_t time_ns) {
    SimEvent first = *event;
    first.cpu = 0;
    if (event->type != PERF_TYPE_SOFTWARE)
        return sim_steady_traffic(userdata, &first, time_ns) * (uint64_t)(1 + event->cpu);
    return event->config == PERF_COUNT_SW_CPU_CLOCK ? time_ns : 0;
}

static void test_measured_reads_rank_the_workloads_and_other(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("haswell-ep");
    rig->sim->traffic = more_on_later_cpus;
    CLEANUP(cJSON_Delete)
    cJSON *root = run(
        rig, "{\"cgroups\": {\"match\": [\"/0.service\", \"/2.service\"], \"placement\": false}}");
    assert_string_equal(TEXT("workloads/0/name"), "2");
    double unit = NUMBER("workloads/1/remote_reads_per_second");
    assert_true(unit > 0);
    assert_near(NUMBER("workloads/0/remote_reads_per_second") / unit, 3, 0.01);
    assert_near(NUMBER("workloads/1/measured_remote_ratio"),
                unit / NUMBER("workloads/1/dram_reads_per_second"), 1e-6);
    assert_true(IS_NULL("workloads/0/expected_remote_ratio") && IS_NULL("workloads/0/verdict"));

    assert_string_equal(TEXT("other/ranked_by"), "remote_reads");
    assert_string_equal(TEXT("other/contributors/0/cgroup"), "/3.scope");
    assert_near(NUMBER("other/contributors/0/share"), 4.0 / 6, 0.01);
    assert_near(NUMBER("other/contributors/1/remote_reads_per_second") / unit, 2, 0.01);
}

static int write_document(const void *snapshot, Error *error) {
    CLEANUP(buffer_done) Buffer text = {0};
    int r = status_json_write(snapshot, NULL, &text);
    return r == -ENOMEM ? error_out_of_memory(error) : r;
}

static void test_any_allocation_may_fail(UNUSED void **state) {
    CLEANUP(rig_free) Rig *rig = rig_with_services("no-pmu");
    cJSON_Delete(run(rig, "{\"cgroups\": {}, \"metrics\": []}"));
    cJSON_InitHooks(&(cJSON_Hooks){malloc, free}); /* Only this program's malloc() can fail. */
    assert_true(
        fail_each_allocation(write_document, collector_snapshot_with_nodes(rig->collector)) > 100);
    cJSON_InitHooks(NULL);
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_it_has_the_answers_and_every_metric);
    ADD_TEST(&suite, test_many_cpus_keep_their_nodes);
    ADD_TEST(&suite, test_problems_have_remedies_and_texts_are_printable);
    ADD_TEST(&suite, test_without_a_pmu_the_share_is_expected_and_not_measured);
    ADD_TEST(&suite, test_measured_reads_rank_the_workloads_and_other);
    ADD_TEST(&suite, test_any_allocation_may_fail);
    return suite_run(&suite);
}
