/* The whole path from a config's text to a scrape, and a reload, with each allocation failing. */
#include "collector/collector.h"
#include "config/load.h"
#include "prometheus/exposition.h"
#include "status_page/status_page.h"
#include "support/allocation.h"
#include "support/fake_host.h"
#include "support/libc_allocation.h"
#include "support/rig.h"
#include "support/scratch.h"
#include "support/sim_kernel.h"
#include "support/unit.h"

#define FROM_SOURCE "FROM.SOURCE"
#define CONFIG_WITH(more)                                                                          \
    "{\"event_sources\": [\"cfg_own.txt\", \"own.json\", \"intel.json\"], \"aggregate\": "         \
    "\"cpu\", \"events\": [\"" FROM_SOURCE                                                         \
    "\", \"page-faults\", \"cycles:u\", \"r1d1\", \"B7.01.MSR_RSP0=0x10002\", \"msr/tsc/\","       \
    "\"cpu/event=0x24,umask=0x1/\", {\"event\": \"NO.SUCH\", \"optional\": true}" more "],"        \
    "\"metrics\": [\"dram_read_ratio\", \"remote_dram_read_ratio\", \"memory_bandwidth\","         \
    "\"vendor:Group\", \"vendor:tma_share\", \"vendor:wide\","                                     \
    "{\"name\": \"own\", \"expr\": \"instructions_per_cycle * tma_share / " FROM_SOURCE            \
    "\", \"cpu_id\": \"Gen.*\"}]}"

typedef struct Fixture {
    FakeHost *fake;
    SimKernel *sim;
    Buffer config_path;
    Collector *collector; /* The one that is reloaded. */
} Fixture;

/* The simulated kernel allocates too. That is not the collector's failure, so it tries again. */
static int (*simulated_open)(Kernel *kernel, const struct perf_event_attr *attr, int cpu,
                             int leader_fd);
static bool kernel_ran_out;

static int watch_open(Kernel *kernel, const struct perf_event_attr *attr, int cpu, int leader_fd) {
    int fd = simulated_open(kernel, attr, cpu, leader_fd);
    kernel_ran_out |= fd == -ENOMEM;
    return fd == -ENOMEM ? simulated_open(kernel, attr, cpu, leader_fd) : fd;
}

static int set_up(void **state) {
    Fixture *fixture = calloc(1, sizeof(*fixture));
    assert_non_null(fixture);
    fixture->fake = fake_host_new(
        &(FakeMachine){.n_sockets = 2, .uncore = {{"uncore_imc", 1, fake_imc_files}}});
    SimMachine machine = sim_machine("haswell-ep");
    machine.n_cpus = 2;
    machine.n_threads_per_core = 1;
    machine.msr_type = FAKE_TYPE_MSR;
    machine.uncores[machine.n_uncores++] = (SimPmu){.type = FAKE_TYPE_FIRST_UNCORE, .n_general = 4};
    fixture->sim = sim_kernel_new(&machine);
    simulated_open = fixture->sim->kernel.open_event;
    fixture->sim->kernel.open_event = watch_open;

    scratch_write(fixture->fake->root, "C4.00 " FROM_SOURCE, "cfg_own.txt");
    scratch_write(
        fixture->fake->root,
        "[{\"MetricName\": \"wide\", \"MetricExpr\": \"r1c4 + r2c4 + r3c4 + r4c4 + r5c4\"},"
        " {\"MetricName\": \"a_bw\", \"MetricExpr\": \"cycles * TSC / r1c4\", \"MetricGroup\": "
        "\"Group\"},"
        " {\"MetricName\": \"b\", \"MetricExpr\": \"a_bw / NO.SUCH\", \"MetricGroup\": \"Group\"}]",
        "own.json");
    scratch_write(fixture->fake->root,
                  "{\"Metrics\": [{\"MetricName\": \"Share\", \"Category\": \"TMA\", \"Level\": 1, "
                  "\"Formula\": \"a / seconds / THREADS_PER_CORE\", \"Events\": [{\"Name\": "
                  "\"cycles\", \"Alias\": \"a\"}]}]}",
                  "intel.json");
    buffer_printf(&fixture->config_path, "%s/config.json", fixture->fake->root);
    *state = fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    collector_free(fixture->collector);
    assert_int_equal(fixture->sim->n_descriptors, 0);
    sim_kernel_free(fixture->sim);
    fake_host_free(fixture->fake);
    buffer_done(&fixture->config_path);
    free(fixture);
    return 0;
}

static int parse(const Fixture *fixture, const char *text, Config **ret, Error *error) {
    return config_parse(text, strlen(text), fixture->config_path.data, NULL, ret, error);
}

static void run_a_second(const Fixture *fixture, Collector *collector) {
    uint64_t end_ns = fixture->sim->now_ns + NS_PER_S;
    while (fixture->sim->now_ns < end_ns || !collector_is_ready(collector))
        sim_kernel_advance_to(fixture->sim, collector_step(collector));
}

static int start(const Fixture *fixture, Collector **ret, Error *error) {
    CLEANUP(config_free) Config *config = NULL;
    CollectorOptions options = {.kernel = &fixture->sim->kernel, .root = fixture->fake->root};
    int r = parse(fixture, CONFIG_WITH(""), &config, error);
    if (r >= 0)
        r = collector_new(config, &options, ret, error);
    if (r >= 0)
        run_a_second(fixture, *ret);
    return r;
}

static int start_and_scrape(const void *context, Error *error) {
    const Fixture *fixture = context;
    assert_int_equal(fixture->sim->n_descriptors, 0);
    kernel_ran_out = false;
    CLEANUP(collector_free) Collector *collector = NULL;
    int r = start(fixture, &collector, error);
    if (r < 0)
        return r;

    CLEANUP(buffer_done) Buffer text = {0};
    CLEANUP(buffer_done) Buffer page = {0};
    ReloadStats reloads = {.last_successful = true};
    Exposition exposition = {.snapshot = collector_snapshot_with_nodes(collector),
                             .reloads = &reloads};
    r = exposition_write(&exposition, EXPOSITION_OPENMETRICS, &text);
    if (r >= 0)
        r = status_page_write(exposition.snapshot, &reloads, &page);
    assert_true(r == 0 || r == -ENOMEM);
    if (r < 0 || kernel_ran_out)
        return error_out_of_memory(error);

    assert_contains(text.data, "\npmu_remote_dram_read_ratio{");
    assert_contains(text.data, "\npmu_custom_own{");
    assert_contains(text.data, "\npmu_memory_read_bytes_total{");
    assert_contains(text.data, "\n# EOF\n");
    assert_contains(page.data, "</html>");
    return 0;
}

/* On the first CPU. NaN if the event is not counted. */
static double total_of(Collector *collector, const char *label) {
    const DomainSnapshot *core = &collector_snapshot(collector)->domains[0];
    for (size_t i = 0; i < core->n_events; i++)
        if (strcmp(core->events[i].label, label) == 0)
            return core->events[i].values->total;
    return NAN;
}

static int reload(const void *context, Error *error) {
    const Fixture *fixture = context;
    Collector *collector = fixture->collector;
    double total = total_of(collector, FROM_SOURCE);
    uint64_t layout = collector_snapshot(collector)->layout;
    size_t n_descriptors = fixture->sim->n_descriptors;
    kernel_ran_out = false;

    CLEANUP(config_free) Config *config = NULL;
    int r = parse(fixture, CONFIG_WITH(", \"r2d1\""), &config, error);
    if (r >= 0)
        r = reload_collector(collector, fixture->sim, TAKE(config), error);
    if (r < 0) {
        assert_int_equal(collector_snapshot(collector)->layout, layout);
        assert_int_equal(fixture->sim->n_descriptors, n_descriptors);
        assert_true(total_of(collector, FROM_SOURCE) == total);
    }
    return r >= 0 && kernel_ran_out ? error_out_of_memory(error) : r;
}

static void test_start(void **state) {
    assert_true(fail_each_allocation(start_and_scrape, *state) > 100);
}

static void test_start_with_libc_failing(void **state) {
    assert_true(fail_each_libc_allocation(start_and_scrape, *state) > 0);
}

static void test_a_failed_reload_changes_nothing(void **state) {
    Fixture *fixture = *state;
    Error error;
    assert_int_equal(start(fixture, &fixture->collector, &error), 0);
    double total = total_of(fixture->collector, FROM_SOURCE);
    assert_true(total > 0);

    assert_true(fail_each_allocation(reload, fixture) > 100);
    run_a_second(fixture, fixture->collector);
    assert_true(total_of(fixture->collector, FROM_SOURCE) > total);
    assert_true(total_of(fixture->collector, "r2d1") > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_start, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_start_with_libc_failing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_failed_reload_changes_nothing, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
