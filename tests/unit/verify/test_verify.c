/* Whole runs on the simulated kernel, with workloads that only advance its clock. The machine is a
 * two-socket Haswell-EP with two memory controllers in each socket. */
#include "base/random.h"
#include "support/rig.h"
#include "support/scratch.h"
#include "support/suite.h"
#include "verify/verify.h"

#define PASS_NS (4 * NS_PER_MS)
#define STEPS 500000
#define MAX_PASSES 20000
#define N_CONTROLLERS 2
#define CAS_READS 0x304
#define LOCAL_DRAM_BIT (1U << 22)
#define REMOTE_DRAM_BIT (1U << 28)
#define ANY_RESPONSE_BIT (1U << 16)

#define READS "local_stream/bytes_read_per_known"
#define WRITES "local_write/bytes_written_per_known"
#define LOCAL "local_chase/remote_dram_read_ratio"
#define REMOTE "other_socket_chase/remote_dram_read_ratio"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): rows read best in this order */
static const struct RunCase {
    const char *name, *check;
    Result result;
    double measured; /* 0 if it is that or nothing. */
    const char *reason;

    double controller_gain; /* Less 1. */
    double background;      /* Lines per ns and controller. */
    uint64_t burst;         /* The most lines that others add during a pass. */
    const char *isolated, *selected;
    bool controllers_are_taken, thread_starves, cpu_starves, is_interrupted, pages_move;
    int open_error;
} cases[] = {
    /* clang-format off */
    {"bytes read", READS, RESULT_PASS, .measured = 1},
    {"bytes written", WRITES, RESULT_PASS, .measured = 1},
    {"steady traffic of others is taken off", READS, RESULT_PASS, 1, .background = 0.1},
    {"half of the channels", READS, RESULT_FAIL, 0.5, "count of the bytes read", .controller_gain = -0.5},
    {"channels counted twice", WRITES, RESULT_FAIL, 2, "count of the bytes written", .controller_gain = 1},
    {"a dead controller", READS, RESULT_FAIL, .controller_gain = -1},
    {"a saturated socket", READS, .reason = "drowns", .background = 1},
    {"bursts of others", READS, .reason = "drowns", .burst = STEPS},
    {"bursts within the limits", READS, RESULT_PASS, 1.25, .burst = STEPS / 4},
    {"controllers in use", READS, .reason = "USR1", .controllers_are_taken = true},
    {"an excluded reader", READS, .reason = "through CPU 2", .selected = "3"},
    {"an isolated reader", READS, .reason = "through CPU 2", .isolated = "0-2"},

    {"local memory", LOCAL, .result = RESULT_PASS},
    {"remote memory", REMOTE, RESULT_PASS, .measured = 1},
    {"the whole CPU beside a daemon", REMOTE, RESULT_PASS, 1, .thread_starves = true},
    {"but not beside other tasks", REMOTE, .reason = "USR1", .thread_starves = true, .is_interrupted = true},
    {"which do not disturb a thread's count", REMOTE, RESULT_PASS, 1, .is_interrupted = true},
    {"pinned rivals", LOCAL, .reason = "USR1", .thread_starves = true, .cpu_starves = true},
    {"pages that move", REMOTE, .reason = "moved", .pages_move = true},
    {"no permission", LOCAL, .reason = "perf_event_paranoid=2", .open_error = EACCES},
    {"no CPU", LOCAL, .reason = "isolated", .isolated = "0-1", .selected = "0-1"},
    /* clang-format on */
};

/* The factory of workloads has no argument for it. */
static struct World {
    const struct RunCase *row;
    Rig *cpu_rig, *thread_rig;
    Workload workload;
    WorkloadKind kind;
    WorkloadPlace place;
    Random random;
    size_t n_passes;
    struct PastPass {
        uint64_t start_ns, burst;
        WorkloadKind kind;
        WorkloadPlace place;
    } passes[MAX_PASSES];
} world;

static double events_in_pass(const SimEvent *event, const struct PastPass *pass) {
    const FakeCpu *cpus = world.cpu_rig->host->cpus;
    if (event->type >= FAKE_TYPE_FIRST_UNCORE) {
        WorkloadKind counted = event->config == CAS_READS ? WORKLOAD_READ : WORKLOAD_WRITE;
        if (pass->kind != counted || cpus[event->cpu].numa_node != pass->place.node)
            return 0;
        return (1 + world.row->controller_gain) * STEPS / N_CONTROLLERS + (double)pass->burst;
    }
    bool is_local = cpus[event->cpu].numa_node == pass->place.node;
    uint64_t responses = ANY_RESPONSE_BIT | (is_local ? LOCAL_DRAM_BIT : REMOTE_DRAM_BIT);
    return event->cpu == pass->place.cpu && event->config1 & responses ? STEPS : 0;
}

static uint64_t traffic(UNUSED void *userdata, const SimEvent *event, uint64_t time_ns) {
    double count =
        event->type >= FAKE_TYPE_FIRST_UNCORE ? world.row->background * (double)time_ns : 0;
    for (size_t i = 0; i < world.n_passes && world.passes[i].start_ns < time_ns; i++) {
        uint64_t done_ns = MIN(time_ns - world.passes[i].start_ns, PASS_NS);
        count += events_in_pass(event, &world.passes[i]) * (double)done_ns / (double)PASS_NS;
    }
    return (uint64_t)count;
}

static void rest(UNUSED Workload *workload, uint64_t duration_ns) {
    sim_kernel_advance(world.cpu_rig->sim, duration_ns);
    sim_kernel_advance(world.thread_rig->sim, duration_ns);
}

static void prepare(Workload *workload) {
    rest(workload, 100 * NS_PER_MS);
}

static Pass run(Workload *workload) {
    assert_true(world.n_passes < MAX_PASSES);
    world.passes[world.n_passes++] = (struct PastPass){
        world.cpu_rig->sim->now_ns, random_below(&world.random, world.row->burst + 1), world.kind,
        world.place};
    rest(workload, PASS_NS);
    return (Pass){STEPS, world.row->is_interrupted};
}

static int confirm(UNUSED Workload *workload, Error *error) {
    return world.row->pages_move ? error_set(error, -ENOSPC, NO_ORIGIN, "moved") : 0;
}

static void release(UNUSED Workload *workload) {
}

static int new_workload(WorkloadKind kind, WorkloadPlace place, UNUSED const char *root,
                        Workload **ret, UNUSED Error *error) {
    world.kind = kind;
    world.place = place;
    world.workload = (Workload){prepare, run, rest, confirm, release};
    *ret = &world.workload;
    return 0;
}

static Rig *new_rig(const struct RunCase *row, bool starves) {
    FakeMachine shape = {.n_sockets = 2,
                         .cores_per_node = 2,
                         .threads_per_core = 1,
                         .isolated = row->isolated,
                         .uncore = {{"uncore_imc", N_CONTROLLERS, fake_imc_files}}};
    Rig *rig = rig_new("haswell-ep", &shape, NULL);
    scratch_write(rig->host->root, "0-1\n", "sys/devices/system/node/has_memory");
    rig->sim->traffic = traffic;
    if (starves)
        sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, (SimRival){.n_msrs = 2});
    if (row->open_error)
        sim_kernel_fail(rig->sim, SIM_OPEN, SIM_ALL_CPUS, row->open_error, UINT64_MAX);
    return rig;
}

/* Another user's group, which fills one controller of the second socket. */
static void take_controller(Kernel *kernel, int fds[4]) {
    struct perf_event_attr attr = {.size = sizeof(attr), .type = FAKE_TYPE_FIRST_UNCORE};
    for (size_t i = 0; i < 4; i++) {
        fds[i] = kernel->open_event(kernel, &attr, 2, i == 0 ? -1 : fds[0]);
        assert_true(fds[i] >= 0);
    }
}

static const Outcome *find_outcome(const Verification *verification, const char *name) {
    for (size_t i = 0; i < verification->n_outcomes; i++)
        if (strcmp(verification->outcomes[i].name, name) == 0)
            return &verification->outcomes[i];
    fail_msg("there is no check %s", name);
    abort();
}

static void test_run(void **state) {
    const struct RunCase *row = *state;
    CLEANUP(rig_free) Rig *cpu_rig = new_rig(row, row->cpu_starves);
    CLEANUP(rig_free) Rig *thread_rig = new_rig(row, row->thread_starves);
    world.row = row, world.cpu_rig = cpu_rig, world.thread_rig = thread_rig, world.n_passes = 0;
    Kernel *kernel = &cpu_rig->sim->kernel;
    int rival_fds[4] = {0};
    if (row->controllers_are_taken)
        take_controller(kernel, rival_fds);

    CLEANUP(host_free) Host *host = NULL;
    Error error;
    assert_int_equal(host_read(cpu_rig->host->root, &host, &error), 0);
    CLEANUP(catalog_free) Catalog *catalog = NULL;
    assert_int_equal(catalog_new(&host->cpu_id, &catalog, &error), 0);
    VerifyOptions options = {
        host, catalog, kernel, &thread_rig->sim->kernel, new_workload, .allowed = host->online};
    assert_int_equal(cpu_set_parse(row->selected ?: "0-3", &options.selected, &error), 0);
    uint64_t start_ns = cpu_rig->sim->now_ns;
    CLEANUP(verification_free) Verification *verification = NULL;
    assert_int_equal(verify_run(&options, &verification, &error), 0);
    for (size_t i = 4; row->controllers_are_taken && i > 0; i--)
        kernel->close_event(kernel, rival_fds[i - 1]);

    const Outcome *outcome = find_outcome(verification, row->check);
    if (row->reason)
        assert_contains(outcome->reason, row->reason);
    assert_int_equal(outcome->result, row->result);
    if (row->result != RESULT_SKIPPED)
        assert_near(outcome->measurement.value, row->measured, row->burst ? 0.1 : 0.001);
    assert_true(cpu_rig->sim->now_ns - start_ns < 30 * NS_PER_S);
    CPU_SET_FOREACH (cpu, &host->online)
        if (!cpu_set_has(&options.selected, cpu) || cpu_set_has(&host->isolated, cpu))
            assert_int_equal(sim_kernel_n_calls(cpu_rig->sim, SIM_OPEN, cpu) +
                                 sim_kernel_n_calls(thread_rig->sim, SIM_OPEN, cpu),
                             0);
}

static void test_success_needs_a_pass_and_no_failure(UNUSED void **state) {
    assert_true(verification_succeeded(&(Verification){.n_results = {5, 1, 0}}));
    assert_false(verification_succeeded(&(Verification){.n_results = {5, 0, 0}}));
    assert_false(verification_succeeded(&(Verification){.n_results = {0, 5, 1}}));
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, cases, test_run);
    ADD_TEST(&suite, test_success_needs_a_pass_and_no_failure);
    return suite_run(&suite);
}
