#include <linux/perf_event.h>

#include "plan/planner.h"
#include "resolved.h"
#include "support/allocation.h"
#include "support/scratch.h"
#include "support/suite.h"

/* Haswell-EP with two families of uncore PMUs. */
static FakeHost *server;

static void test_defaults(UNUSED void **state) {
    CLEANUP(resolution_free) Resolution *resolution = resolve_on(server, "{'reserve_counters': 1}");
    assert_string_equal(resolution->microarchitecture, "haswell-ep");
    assert_int_equal(resolution->n_domains, 1);
    assert_int_equal(resolution->n_warnings, 0);
    const Domain *core = resolution->domains;
    assert_string_equal(core->pmu_name, "cpu");
    assert_null(core->core_type);
    assert_true(core->limits_are_known && core->limits.smt);
    assert_int_equal(core->limits.n_general, 4);
    assert_int_equal(core->limits.n_reserved, 1);
    assert_int_equal(core->limits.offcore_code[1], 0x1bb);

    const Metric *dram = metric_of(core, "dram_read_ratio");
    const Metric *remote = metric_of(core, "remote_dram_read_ratio");
    assert_int_equal(dram->kind, METRIC_RATIO);
    assert_false(dram->required);
    assert_ptr_equal(&core->events[dram->inputs[0].event], event_of(core, "builtin.dram_reads"));
    assert_int_equal(remote->inputs[1].event, dram->inputs[0].event);
    assert_int_equal(event_of(core, "builtin.reads")->encoding.config1, 0x10091);
    assert_true(has_event(core, "cycles") && has_event(core, "page-faults"));
}

static void test_more_counters_without_smt(UNUSED void **state) {
    CLEANUP(resolution_free) Resolution *resolution = resolve_on_machine((FakeMachine){0}, "{}");
    assert_int_equal(resolution->domains->limits.n_general, 8);
}

static const struct StatusCase {
    const char *name;
    FakeMachine machine;
    Status dram, remote, ipc;
    const char *cause; /* Of the remote share. */
} status_cases[] = {
    {"no PMU comes before unsupported",
     {.cpu_id = "GenuineIntel-6-96-1", .no_pmu = true},
     STATUS_NO_PMU,
     STATUS_NO_PMU,
     STATUS_NO_PMU,
     "virtual machines"},
    {"a CPU with no remote memory",
     {.cpu_id = "GenuineIntel-6-96-1"},
     STATUS_OK,
     STATUS_UNSUPPORTED,
     STATUS_OK,
     "cannot measure it"},
    {"a kernel without offcore_rsp",
     {.no_offcore_rsp = true},
     STATUS_UNSUPPORTED,
     STATUS_UNSUPPORTED,
     STATUS_OK,
     "format/offcore_rsp"},
    {"an unlisted CPU",
     {.cpu_id = "GenuineIntel-6-5E-3"},
     STATUS_UNSUPPORTED,
     STATUS_UNSUPPORTED,
     STATUS_OK,
     "GenuineIntel-6-5E-3"},
};

static void test_status(void **state) {
    const struct StatusCase *row = *state;
    CLEANUP(resolution_free) Resolution *resolution = resolve_on_machine(row->machine, "{}");
    const Domain *core = resolution->domains;
    assert_int_equal(!core->pmu_name, row->machine.no_pmu);
    assert_int_equal(metric_of(core, "dram_read_ratio")->unavailable.status, row->dram);
    assert_int_equal(metric_of(core, "remote_dram_read_ratio")->unavailable.status, row->remote);
    assert_contains(metric_of(core, "remote_dram_read_ratio")->unavailable.cause, row->cause);
    assert_int_equal(metric_of(core, "instructions_per_cycle")->unavailable.status, row->ipc);
    assert_int_equal(event_of(core, "page-faults")->unavailable.status, STATUS_OK);
}

static Bound remote_bound_on_skylake(unsigned nodes_per_socket) {
    FakeMachine machine = {.cpu_id = "GenuineIntel-6-55-4",
                           .n_sockets = 2,
                           .nodes_per_socket = nodes_per_socket,
                           .cores_per_node = 2,
                           .n_memory_nodes = 2};
    CLEANUP(resolution_free) Resolution *resolution = resolve_on_machine(machine, "{}");
    return metric_of(resolution->domains, "remote_dram_read_ratio")->bound;
}

static void test_clusters_change_the_bound(UNUSED void **state) {
    assert_int_equal(remote_bound_on_skylake(1), BOUND_EXACT);
    assert_int_equal(remote_bound_on_skylake(2), BOUND_UPPER);
}

static void test_names_in_formulas(UNUSED void **state) {
    CLEANUP(resolution_free)
    Resolution *resolution = resolve_on(
        server,
        "{'events': [{'name': 'cycles', 'event': 'cycles:u'}, 'msr/tsc/', 'instructions'],"
        " 'metrics': ['instructions_per_cycle',"
        "  {'name': 'mixed', 'expr': '(2 * cycles + {page-faults}) / {msr/tsc/}'},"
        "  {'name': 'rate', 'expr': 'l2_rqsts.all_demand_data_rd / seconds', 'help': 'Mine.'}]}");
    const Domain *core = resolution->domains;
    assert_int_equal(core->n_events, 6);
    const Metric *mixed = metric_of(core, "custom_mixed");
    assert_true(mixed->required);
    assert_true(core->events[mixed->inputs[0].event].encoding.exclude_kernel);
    assert_int_equal(mixed->kind, METRIC_RATIO);
    assert_near(mixed->weights[0][0], 2, 0);
    assert_near(mixed->weights[1][2], 1, 0);
    assert_contains(mixed->help, "mixed");
    assert_int_equal(metric_of(core, "custom_rate")->kind, METRIC_GAUGE);
    assert_string_equal(metric_of(core, "custom_rate")->help, "Mine.");

    /* The user's "cycles" must not change the built-in metric. */
    const Metric *ipc = metric_of(core, "instructions_per_cycle");
    assert_string_equal(core->events[ipc->inputs[0].event].label, "instructions");
    assert_string_equal(core->events[ipc->inputs[1].event].label,
                        "builtin.instructions_per_cycle.cycles");
    assert_false(core->events[ipc->inputs[1].event].encoding.exclude_kernel);
}

static void test_optional_and_cpu_id(UNUSED void **state) {
    CLEANUP(resolution_free)
    Resolution *resolution = resolve_on(
        server, "{'events': [{'name': 'a', 'event': 'NO.SUCH', 'cpu_id': 'AuthenticAMD-.*'},"
                "  {'name': 'a', 'event': 'r124', 'cpu_id': 'GenuineIntel-6-(3F|4F)'},"
                "  {'name': 'b', 'event': 'NO.SUCH', 'optional': true},"
                "  {'name': 'c', 'event': 'amd_df/event=1/', 'optional': true}],"
                " 'metrics': [{'name': 'gone', 'expr': 'NO.SUCH', 'cpu_id': 'AuthenticAMD-.*'},"
                "  {'name': 'on_b', 'expr': 'a / b'},"
                "  {'name': 'on_c', 'expr': '{imc/clockticks/} / c'},"
                "  {'name': 'unknown', 'expr': 'instructions / NO.SUCH', 'optional': true},"
                "  {'name': 'of_a_later_version', 'optional': true}]}");
    const Domain *core = resolution->domains;
    assert_int_equal(resolution->n_domains, 1);
    assert_int_equal(core->n_events, 3);
    assert_int_equal(event_of(core, "a")->encoding.config, 0x124);
    assert_contains(event_of(core, "b")->unavailable.cause, "NO.SUCH");
    assert_int_equal(core->n_metrics, 4);
    for (size_t i = 0; i < core->n_metrics; i++)
        assert_int_equal(core->metrics[i].unavailable.status, STATUS_UNSUPPORTED);
}

static void test_a_plain_cpu_id_matches_in_any_spelling(UNUSED void **state) {
    CLEANUP(resolution_free)
    Resolution *arm =
        resolve_elsewhere("0x413fd0c1", "{'events': [{'event': 'r11', 'cpu_id': '0x410fd0c0'}]}");
    assert_true(has_event(arm->domains, "r11"));
    CLEANUP(resolution_free)
    Resolution *padded =
        resolve_on(server, "{'events': [{'event': 'r11', 'cpu_id': 'GenuineIntel-06-3f'}]}");
    assert_true(has_event(padded->domains, "r11"));
}

static void test_the_start_of_a_cpu_id_gets_a_warning(UNUSED void **state) {
    CLEANUP(resolution_free)
    Resolution *resolution =
        resolve_on(server, "{'events': [{'event': 'r1', 'cpu_id': 'GenuineIntel'},"
                           " {'event': 'r2', 'cpu_id': 'GenuineIntel-6-3'},"
                           " {'event': 'r3', 'cpu_id': 'AuthenticAMD'}]}");
    assert_false(has_event(resolution->domains, "r1"));
    assert_int_equal(resolution->n_warnings, 1);
    assert_int_equal(count_warnings(resolution, "write GenuineIntel.*"), 1);
}

static const struct FaultCase {
    const char *name, *config, *message;
} fault_cases[] = {
    {"an unknown event", "{'events': [\n'page-fault']}",
     "config.json:2: event 'page-fault': no such event on GenuineIntel-6-3F-2; did you mean"},
    {"an unknown PMU", "{'events': ['amd_df/event=1/']}", "needs \"optional\": true"},
    {"an unknown metric", "{'metrics': [\n\n'dram_ratio_read']}",
     "config.json:3: there is no built-in metric"},
    {"a near metric", "{'metrics': ['memory_bandwith']}", "did you mean 'memory_bandwidth'?"},
    {"overlapping events",
     "{'events': [{'name': 'a', 'event': 'r1', 'cpu_id': 'Gen.*'},\n"
     "{'name': 'a', 'event': 'r2', 'cpu_id': '.*3F'}]}",
     "config.json:2: the event 'a' of line 1"},
    {"overlapping metrics",
     "{'metrics': [{'name': 'a', 'expr': 'r1', 'cpu_id': 'Gen.*'},\n"
     "{'name': 'a', 'expr': 'r2', 'cpu_id': '.*3F'}]}",
     "config.json:2: the metric 'a' of line 1"},
    {"missing braces", "{'metrics': [{'name': 'm', 'expr': 'page-faults / seconds'}]}",
     "metric 'm': a name that holds '-' or '/' goes in braces"},
    {"a division is no PMU", "{'metrics': [{'name': 'm', 'expr': 'NO.SUCH/seconds'}]}",
     "metric 'm': event 'NO.SUCH'"},
    {"an event among the metrics", "{'metrics': ['cycles']}", "list it under \"events\""},
    {"a metric among the events", "{'events': ['dram_read_ratio']}", "list it under \"metrics\""},
    {"formulas in a cycle",
     "{'metrics': [{'name': 'a', 'expr': 'cs + b'}, {'name': 'b', 'expr': '2 * a'}]}",
     "metric 'a': the metrics refer to each other in a cycle: a -> b -> a"},
    {"a mistyped entry",
     "{'events': [{'name': 'all_reads', 'event': 'r1'}],"
     " 'metrics': [{'name': 'm', 'expr': 'all_raeds'}]}",
     "did you mean 'all_reads'?"},
    {"an entry for another CPU",
     "{'events': [{'name': 'x', 'event': 'r1', 'cpu_id': 'Auth.*'}],"
     " 'metrics': [{'name': 'm', 'expr': 'x'}]}",
     "give the metric the same \"cpu_id\""},
    {"a formula without events", "{'metrics': [{'name': 'm', 'expr': '1 / seconds'}]}", "no event"},
};

static void test_fault(void **state) {
    const struct FaultCase *row = *state;
    Resolution *resolution = NULL;
    Error error;
    assert_int_equal(try_resolve(server, row->config, &resolution, &error), -EINVAL);
    assert_null(resolution);
    assert_contains(error.message, row->message);
}

static void test_vendor_files(UNUSED void **state) {
    CLEANUP(fake_host_free) FakeHost *fake = fake_host_new(&(FakeMachine){0});
    scratch_write(
        fake->root,
        "[{\"EventName\": \"L2_RQSTS.DEMAND_DATA_RD_HIT\", \"EventCode\": \"0x24\","
        "  \"UMask\": \"0x41\"},"
        " {\"EventName\": \"OLD:NAME=1\", \"EventCode\": \"0x11\", \"Deprecated\": \"1\"},"
        " {\"EventName\": \"WIDE\", \"EventCode\": \"0x11\", \"UMaskExt\": \"0x01\"},"
        " {\"EventName\": \"BARE\", \"EventCode\": \"0xB7\", \"UMask\": \"0x01\"}]",
        "events.json");
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_printf(&config,
                  "{'event_sources': ['%s/events.json'], 'metrics': ['l2_hit_ratio'], 'events':"
                  " ['L2_RQSTS.DEMAND_DATA_RD_HIT', 'old:name=1:u', 'WIDE',"
                  "  {'event': 'BARE', 'optional': true}]}",
                  fake->root);
    CLEANUP(resolution_free) Resolution *resolution = resolve_on(fake, config.data);
    const Domain *core = resolution->domains;
    assert_int_equal(event_of(core, "L2_RQSTS.DEMAND_DATA_RD_HIT")->encoding.config, 0x4124);
    const Metric *hits = metric_of(core, "l2_hit_ratio");
    assert_int_equal(core->events[hits->inputs[0].event].encoding.config, 0xc124);
    assert_true(event_of(core, "old:name=1:u")->encoding.exclude_kernel);
    assert_contains(event_of(core, "WIDE")->unavailable.cause, "would drop");
    assert_contains(event_of(core, "BARE")->unavailable.cause, "cannot be counted");
    assert_int_equal(count_warnings(resolution, "the built-in table has config 0xc124"), 1);
    assert_int_equal(count_warnings(resolution, "deprecated"), 1);
}

static Plan *plan_for(const Domain *domain) {
    Plan *plan = NULL;
    Error error;
    assert_int_equal(plan_new(domain, &domain->limits, NULL, &plan, &error), 0);
    return plan;
}

static void test_generic_names_share_counters(UNUSED void **state) {
    CLEANUP(resolution_free)
    Resolution *resolution =
        resolve_on(server, "{'metrics': [], 'events': ['cycles', 'CPU_CLK_UNHALTED.THREAD',"
                           " 'instructions', 'INST_RETIRED.ANY']}");
    CLEANUP(plan_free) Plan *plan = plan_for(resolution->domains);
    assert_int_equal(plan->n_members, 2);
}

static void test_cache_events_take_offcore_msrs(UNUSED void **state) {
    CLEANUP(resolution_free)
    Resolution *resolution = resolve_on(
        server, "{'metrics': [], 'events': ['LLC-loads', 'LLC-load-misses', 'node-loads']}");
    const Domain *core = resolution->domains;
    CLEANUP(plan_free) Plan *plan = plan_for(core);
    assert_int_equal(plan->n_slots, 2);
    for (const Member *member = plan->members; member < plan->members + plan->n_members; member++) {
        assert_int_equal(member->encoding.type, PERF_TYPE_HW_CACHE);
        assert_int_equal(member->encoding.config, core->events[member->event].encoding.config);
    }
}

static size_t count_slots_on_granite_rapids(bool is_known_to_kernel) {
    FakeMachine machine = {.cpu_id = "GenuineIntel-6-AD-1", .no_offcore_rsp = !is_known_to_kernel};
    CLEANUP(resolution_free)
    Resolution *resolution = resolve_on_machine(
        machine, "{'metrics': ['read_latency_cycles', 'l2_hit_ratio'], 'events': ['r00c4']}");
    CLEANUP(plan_free) Plan *plan = plan_for(resolution->domains);
    return plan->n_slots;
}

/* Four of these count only on counters 0 to 3. Such a kernel could put the fifth there. */
static void test_a_kernel_without_the_rules_gets_four_events_at_once(UNUSED void **state) {
    assert_int_equal(count_slots_on_granite_rapids(true), 1);
    assert_int_equal(count_slots_on_granite_rapids(false), 2);
}

static void test_elsewhere(UNUSED void **state) {
    CLEANUP(resolution_free)
    Resolution *resolution = resolve_elsewhere(
        "GenuineIntel-6-3F",
        "{'metrics': ['memory_bandwidth', {'name': 'm', 'expr': 'cycles / {msr/tsc/}'}],"
        " 'events': ['cpu/event=0xb7,umask=1,offcore_rsp=0x10001/', 'ali_drw/cycle/']}");
    const Domain *core = resolution->domains;
    assert_true(core->limits.smt);
    assert_int_equal(core->events[0].constraint.offcore_msrs, 3);
    assert_int_equal(core->events[0].unavailable.status, STATUS_OK);
    assert_int_equal(metric_of(core, "custom_m")->unavailable.status, STATUS_OK);
    assert_contains(core->events[1].unavailable.remedy, "without --cpu");
    const Domain *controllers = &resolution->domains[1];
    assert_int_equal(metric_of(controllers, "memory_bandwidth")->unavailable.status, STATUS_OK);
    assert_int_equal(controllers->events[0].encoding.config, 0x304);
    assert_int_equal(controllers->limits.n_general, 4);
}

static void test_the_largest_config(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_append_text(&config, "{'metrics': [], 'events': [");
    for (int i = 0; i < CONFIG_MAX_EVENTS; i++)
        buffer_printf(&config, "{'name': 'e%d', 'event': '%s', 'optional': true},", i,
                      i % 2 ? "NO.SUCH.EVENT" : "r124");
    buffer_append_text(&config, "]}");
    CLEANUP(resolution_free) Resolution *resolution = resolve_on(server, config.data);
    const Domain *core = resolution->domains;
    assert_int_equal(core->n_events, CONFIG_MAX_EVENTS);
    for (size_t i = 0; i < core->n_events; i++)
        assert_int_equal(core->events[i].unavailable.status,
                         i % 2 ? STATUS_UNSUPPORTED : STATUS_OK);
}

static int resolve_everything(const void *fake, Error *error) {
    CLEANUP(resolution_free) Resolution *resolution = NULL;
    return try_resolve(
        fake,
        "{'events': ['msr/tsc/', 'cs:u', 'cpu/event=0x3c,any/', 'imc/event=1/',"
        "  {'event': 'cpu/zzz=1/', 'optional': true, 'cpu_id': 'Auth.*'}],"
        " 'metrics': ['dram_read_ratio', 'mcdram_read_ratio', 'memory_bandwidth',"
        "  {'name': 'later', 'optional': true}, {'name': 'm', 'expr': 'cycles / instructions'},"
        "  {'name': 'n', 'expr': 'nothing', 'optional': true}]}",
        &resolution, error);
}

static void test_allocation_failures(UNUSED void **state) {
    /* A small table, since each attempt loads it. */
    FakeMachine machine = {.cpu_id = "AuthenticAMD-25-1-1",
                           .uncore = {{"uncore_imc", 2, fake_imc_files}}};
    CLEANUP(fake_host_free) FakeHost *fake = fake_host_new(&machine);
    assert_true(fail_each_allocation(resolve_everything, fake) > 20);
}

int main(void) {
    server = fake_host_new(&(FakeMachine){
        .threads_per_core = 2,
        .uncore = {{"uncore_imc", 2, fake_imc_files}, {"uncore_cbox", 2, fake_imc_files}}});
    Suite suite = {0};
    ADD_TEST(&suite, test_defaults);
    ADD_TEST(&suite, test_more_counters_without_smt);
    ADD_ROWS(&suite, status_cases, test_status);
    ADD_TEST(&suite, test_clusters_change_the_bound);
    ADD_TEST(&suite, test_names_in_formulas);
    ADD_TEST(&suite, test_optional_and_cpu_id);
    ADD_TEST(&suite, test_a_plain_cpu_id_matches_in_any_spelling);
    ADD_TEST(&suite, test_the_start_of_a_cpu_id_gets_a_warning);
    ADD_ROWS(&suite, fault_cases, test_fault);
    ADD_TEST(&suite, test_vendor_files);
    ADD_TEST(&suite, test_generic_names_share_counters);
    ADD_TEST(&suite, test_cache_events_take_offcore_msrs);
    ADD_TEST(&suite, test_a_kernel_without_the_rules_gets_four_events_at_once);
    ADD_TEST(&suite, test_elsewhere);
    ADD_TEST(&suite, test_the_largest_config);
    ADD_TEST(&suite, test_allocation_failures);
    int status = suite_run(&suite);
    fake_host_free(server);
    return status;
}
