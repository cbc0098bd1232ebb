/* The daemon's own objects on a made-up machine: the linker sends some of its calls here.
 *
 * BENCH_CPUS is the machine's size, and BENCH_PAST the seconds for which the collector has already
 * run at the start. With BENCH_KERNEL=mapped every call costs a real one. With BENCH_CGROUPS too,
 * it is a Sapphire Rapids on which that many services run. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bench/mapped_bpf.h"
#include "bench/mapped_kernel.h"
#include "bench/measure.h"

typedef int CollectorNew(const Config *config, const CollectorOptions *options, Collector **ret,
                         Error *error);
CollectorNew real_collector_new __asm__("__real_collector_new");
CollectorNew made_up_collector_new __asm__("__wrap_collector_new");

const Snapshot *real_collector_snapshot(Collector *collector) __asm__("__real_collector_snapshot");
const Snapshot *timed_collector_snapshot(Collector *collector) __asm__("__wrap_collector_snapshot");

uint64_t real_collector_step(Collector *collector) __asm__("__real_collector_step");
uint64_t timed_collector_step(Collector *collector) __asm__("__wrap_collector_step");

static Rig *rig;

static void free_rig(void) {
    if (mapped_n_calls() > 0)
        fprintf(stderr, "a bare call takes %f ns\n", mapped_bare_call_ns());
    rig_free(rig);
}

static Rig *fleet_rig_new(unsigned n_cpus) {
    FakeMachine shape = {.cores_per_node = n_cpus / 4,
                         .has_aperf = true,
                         .uncore = {{"uncore_imc", 8, fake_imc_files}}};
    return rig_new("sapphirerapids", &shape, NULL);
}

/* Each event swings between half and one and a half of its rate, with a period of its own, so that
 * values and error bars have as many digits as real ones. */
static uint64_t swinging_traffic(void *userdata, const SimEvent *event, uint64_t time_ns) {
    uint64_t key = event->config * 31 + event->config1 * 17 + (uint64_t)event->cpu * 7919;
    uint64_t period_ns = (50 + key % 701) * NS_PER_MS, phase_ns = time_ns % period_ns;
    return sim_steady_traffic(userdata, event, time_ns + MIN(phase_ns, period_ns - phase_ns) / 2);
}

int made_up_collector_new(const Config *config, const CollectorOptions *options, Collector **ret,
                          Error *error) {
    unsigned n_cpus = parse_count(getenv("BENCH_CPUS"));
    const char *kernel = getenv("BENCH_KERNEL"), *n_cgroups = getenv("BENCH_CGROUPS");
    bool is_mapped = kernel && strcmp(kernel, "mapped") == 0;
    rig = n_cgroups ? fleet_rig_new(n_cpus) : server_rig_new(n_cpus);
    rig->sim->traffic = swinging_traffic;
    atexit(free_rig);
    CollectorOptions made_up = *options;
    made_up.root = rig->host->root;
    if (is_mapped)
        *made_up.kernel = kernel_mapped(rig->sim);
    else
        made_up.kernel = &rig->sim->kernel;
    if (n_cgroups)
        mapped_bpf_start(rig, made_up.kernel, parse_count(n_cgroups));

    uint64_t past_ns = parse_count(getenv("BENCH_PAST")) * NS_PER_S;
    sleep_until(past_ns + NS_PER_S); /* The host has only just booted. */
    sim_kernel_advance_to(rig->sim, monotonic_ns() - past_ns);
    mapped_set_in_the_past(true);
    int r = real_collector_new(config, &made_up, ret, error);
    for (uint64_t due_ns; r >= 0 && (due_ns = real_collector_step(*ret)) < monotonic_ns();)
        sim_kernel_advance_to(rig->sim, due_ns);
    mapped_set_in_the_past(false);
    if (!is_mapped)
        made_up.kernel->now_ns = follow_real_clock;
    if (r >= 0)
        fprintf(stderr, "its totals take %zu bytes\n", collector_totals_bytes(*ret));
    return r;
}

/* Logs the longest step of each reload, which unlike a latency is the same on a busy host. */
uint64_t timed_collector_step(Collector *collector) {
    static uint64_t longest_ns;
    if (!collector_is_reloading(collector))
        return real_collector_step(collector);
    uint64_t start_ns = thread_cpu_ns(), due_ns = real_collector_step(collector);
    uint64_t step_ns = thread_cpu_ns() - start_ns;
    longest_ns = MAX(longest_ns, step_ns);
    if (!collector_is_reloading(collector)) {
        fprintf(stderr, "the longest step took %f ms\n", (double)longest_ns / NS_PER_MS);
        longest_ns = 0;
    }
    return due_ns;
}

/* Logs how much of a scrape goes into deriving a new snapshot's values. */
const Snapshot *timed_collector_snapshot(Collector *collector) {
    static uint64_t generation;
    uint64_t start_ns = thread_cpu_ns();
    const Snapshot *snapshot = real_collector_snapshot(collector);
    if (snapshot->generation != generation)
        fprintf(stderr, "derived in %f ms, after %" PRIu64 " real calls\n",
                (double)(thread_cpu_ns() - start_ns) / NS_PER_MS, mapped_n_calls());
    generation = snapshot->generation;
    return snapshot;
}
