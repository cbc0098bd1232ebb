#include "support/swing.h"

#include <math.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/random.h"
#include "support/rig.h"

#define MAX_SWING_CPUS 8
#define BUSY_READS_PER_SECOND 1e9
#define DRAM_READS_CONFIG 0x211
#define INSTRUCTIONS_CONFIG 0xc0
#define OTHER_PERIOD 1.137 /* Times the first service's. */

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "swing: %s\n", what);
        abort();
    }
}

typedef struct Burst {
    double start, length, busy_before;
} Burst;

/* Drawn as far as time has come. */
typedef struct History {
    Random random;
    size_t n_bursts, capacity;
    Burst *bursts;
} History;

typedef struct Swing {
    const SwingLoad *load;
    History histories[MAX_SWING_CPUS];
} Swing;

static double exponential(Random *random, double mean) {
    return -mean * log(1 - random_fraction(random));
}

static const Burst *burst_before(History *history, const SwingLoad *load, double seconds) {
    while (history->n_bursts == 0 || history->bursts[history->n_bursts - 1].start <= seconds) {
        Burst next = {0};
        if (history->n_bursts > 0) {
            Burst last = history->bursts[history->n_bursts - 1];
            double gap = exponential(&history->random, load->quiet_seconds);
            next = (Burst){last.start + last.length + gap, load->busy_seconds,
                           last.busy_before + last.length};
        }
        if (load->kind == SWING_MARKOV)
            next.length = exponential(&history->random, load->busy_seconds);
        require(ARRAY_RESERVE(history->bursts, history->capacity, history->n_bursts + 1),
                "out of memory");
        history->bursts[history->n_bursts++] = next;
    }
    const Burst *burst = &history->bursts[history->n_bursts - 1];
    while (burst->start > seconds)
        burst--;
    return burst;
}

static double periodic_seconds(const SwingLoad *load, double seconds) {
    double period = load->busy_seconds + load->quiet_seconds, n_periods = floor(seconds / period);
    return n_periods * load->busy_seconds + MIN(seconds - n_periods * period, load->busy_seconds);
}

static double busy_seconds(Swing *swing, int cpu, double seconds) {
    const SwingLoad *load = swing->load;
    double period = load->busy_seconds + load->quiet_seconds;
    if (load->kind == SWING_DRIFT)
        return seconds / 2 - period / (4 * M_PI) * sin(2 * M_PI * seconds / period);
    if (load->kind != SWING_BURSTS && load->kind != SWING_MARKOV &&
        load->kind != SWING_HIDDEN_BURSTS)
        return periodic_seconds(load, seconds);
    const Burst *burst =
        burst_before(&swing->histories[load->independent ? cpu : 0], load, seconds);
    return burst->busy_before + MIN(seconds - burst->start, burst->length);
}

static SwingCounts replay(const SwingLoad *load, uint64_t time_ns) {
    uint64_t n_done = time_ns / NS_PER_MS, n_plays = n_done / load->n_milliseconds;
    SwingCounts whole = load->recording[load->n_milliseconds - 1];
    SwingCounts part = n_done % load->n_milliseconds
                           ? load->recording[n_done % load->n_milliseconds - 1]
                           : (SwingCounts){0};
    return (SwingCounts){(double)n_plays * whole.reads + part.reads,
                         (double)n_plays * whole.dram_reads + part.dram_reads,
                         (double)n_plays * whole.work + part.work};
}

/* In seconds at the busy rate. */
static SwingCounts find_counts(Swing *swing, int cpu, double seconds) {
    const SwingLoad *load = swing->load;
    double busy = busy_seconds(swing, cpu, seconds), quiet = (seconds - busy) / 10;
    double work = load->kind == SWING_HIDDEN_BURSTS ? seconds : busy + 3 * quiet;
    if (load->kind != SWING_TWO_SERVICES && load->kind != SWING_UNRELATED)
        return (SwingCounts){busy + quiet, 0.6 * busy + 0.1 * quiet, work};
    double other = periodic_seconds(load, seconds / OTHER_PERIOD) * OTHER_PERIOD;
    if (load->kind == SWING_TWO_SERVICES)
        return (SwingCounts){busy + other / 4, 0.6 * busy + 0.1 * other / 4, busy + other};
    return (SwingCounts){busy + quiet, 0.6 * busy + 0.1 * quiet, other + (seconds - other) / 10};
}

static uint64_t traffic(void *userdata, const SimEvent *event, uint64_t time_ns) {
    bool is_work = event->type != PERF_TYPE_RAW || event->config == INSTRUCTIONS_CONFIG;
    if (!is_work && (event->config > DRAM_READS_CONFIG || event->config1 != 0))
        return 0; /* It only takes up room. */
    Swing *swing = userdata;
    bool is_recorded = swing->load->kind == SWING_RECORDED;
    SwingCounts counts = is_recorded ? replay(swing->load, time_ns)
                                     : find_counts(swing, event->cpu, ns_to_seconds(time_ns));
    double reads = event->config == DRAM_READS_CONFIG ? counts.dram_reads : counts.reads;
    return (uint64_t)((is_work ? counts.work : reads) * (is_recorded ? 1 : BUSY_READS_PER_SECOND));
}

/* A pair of offcore events makes a slot with room for the metrics' two events. A formula of four
 * makes a slot without. */
static void start_collector(Rig *rig, SwingPlan plan) {
    CLEANUP(buffer_done) Buffer config = {0};
    buffer_printf(&config, "{\"aggregate\": \"host\", \"duty\": %g, \"window\": \"%us\",",
                  plan.duty, plan.window_seconds);
    buffer_printf(&config, "\"correction\": %s, \"events\": [",
                  plan.is_uncorrected ? "false" : "true");
    for (unsigned i = 1; i <= 2 * plan.n_holding; i++)
        buffer_printf(&config, "\"cpu/event=0xb7,umask=1,offcore_rsp=%#x/\",", 0x10000 + i);
    buffer_printf(&config, "], \"metrics\": [{\"name\": \"ratio\", \"expr\": \"r211 / r111\"},"
                           "{\"name\": \"rate\", \"expr\": \"r211 / seconds\"},");
    for (unsigned i = plan.n_holding + 2; i < plan.n_slots + 2; i++)
        buffer_printf(&config, "{\"name\": \"m%u\", \"expr\": \"r%x12 + r%x13 + r%x15 + r%x16\"},",
                      i, i, i, i, i);
    buffer_printf(&config, "]}");
    require(!config.failed, "out of memory");
    rig_start(rig, config.data);

    const Plan *made = rig_plan(rig, 0)->plan;
    require(made->n_slots == plan.n_slots, "the plan has another number of slots");
    for (size_t i = 0; i < N_SWING_METRICS; i++)
        require(made->groups[made->sets[i].group].n_slots == plan.n_holding,
                "another number of slots holds a metric");
}

static void run_to_nth_window(Rig *rig, SwingPlan plan) {
    rig->collector = collector_free(rig->collector);
    rig->options.seed++;
    start_collector(rig, plan);
    rig_run_rounds(rig, (uint64_t)(plan.nth_window - 1) * plan.window_seconds * NS_PER_S);
}

/* DRAM reads, and all reads. */
static void find_true_counts(Rig *rig, uint64_t from_ns, double counts[2]) {
    RigMetric ratio = rig_metric(rig, "custom_ratio");
    for (size_t i = 0; i < 2; i++)
        counts[i] = rig_truth(rig, &ratio.domain->events[ratio.definition->inputs[i].event],
                              (Scope){-1, -1, -1, -1}, from_ns, rig->round_end_ns);
}

/* Sums over the windows that have a bar. */
typedef struct Bars {
    double n_bars, n_within, claimed, real;
} Bars;

static void add_bars(Rig *rig, Bars bars[N_SWING_METRICS]) {
    const DomainSnapshot *domain = collector_snapshot(rig->collector)->domains;
    double counts[2];
    find_true_counts(rig, rig->round_end_ns - domain->window_ns, counts);
    double truths[] = {[SWING_RATIO] = counts[0] / counts[1],
                       [SWING_RATE] = counts[0] / ns_to_seconds(domain->window_ns)};
    for (size_t i = 0; i < N_SWING_METRICS; i++) {
        double error = domain->metrics[i].values->value - truths[i];
        double bar = domain->metrics[i].values->standard_error;
        if (isnan(bar))
            continue;
        bars[i].n_bars++;
        /* The window keeps seven digits. */
        bars[i].n_within += fabs(error) <= 2 * bar + 1e-6 * truths[i];
        bars[i].claimed += bar * bar;
        bars[i].real += error * error;
    }
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Returns the error of the window's count of all reads. */
static double run_window(Rig *rig, SwingPlan plan, bool *is_consistent) {
    const double *totals = rig_metric(rig, "custom_ratio").values->totals;
    double dram_reads = totals[0], reads = totals[1], truths[2];
    uint64_t from_ns = rig->round_end_ns;
    rig_run_rounds(rig, plan.window_seconds * NS_PER_S);
    totals = rig_metric(rig, "custom_ratio").values->totals;
    dram_reads = totals[0] - dram_reads;
    reads = totals[1] - reads;
    /* Totals are rounded down. */
    *is_consistent &= dram_reads >= 0 && reads >= 0 && dram_reads <= reads + 1;
    find_true_counts(rig, from_ns, truths);
    return reads / truths[1] - 1;
}

SwingResult swing_run(const SwingLoad *load, SwingPlan plan, size_t n_windows) {
    CLEANUP(free) double *errors = calloc(n_windows, sizeof(*errors));
    require(errors, "out of memory");
    require(load->n_cpus <= MAX_SWING_CPUS, "too many CPUs");
    Swing swing = {.load = load};
    for (size_t i = 0; i < MAX_SWING_CPUS; i++)
        swing.histories[i].random.state = 100 + i;
    FakeMachine shape = {
        .n_sockets = 1, .cores_per_node = load->n_cpus, .threads_per_core = 1, .has_aperf = true};
    Rig *rig = rig_new("elkhartlake", &shape, NULL);
    rig->sim->traffic = traffic;
    rig->sim->userdata = &swing;
    start_collector(rig, plan);
    rig_run_rounds(rig, 0);

    SwingResult result = {.is_consistent = true};
    Bars bars[N_SWING_METRICS] = {0};
    for (size_t window = 0; window < n_windows; window++) {
        if (plan.nth_window > 0)
            run_to_nth_window(rig, plan);
        double error = run_window(rig, plan, &result.is_consistent);
        result.count_error_mean += error / (double)n_windows;
        errors[window] = fabs(error);
        add_bars(rig, bars);
    }
    qsort(errors, n_windows, sizeof(*errors), compare_doubles);
    result.count_error_p99 = errors[(n_windows - 1) * 99 / 100];
    for (size_t i = 0; i < N_SWING_METRICS; i++)
        result.scores[i] =
            (SwingScore){bars[i].n_bars / (double)n_windows, bars[i].n_within / bars[i].n_bars,
                         sqrt(bars[i].claimed / bars[i].real)};

    double truths[2];
    find_true_counts(rig, rig->start_ns, truths);
    const double *totals = rig_metric(rig, "custom_ratio").values->totals;
    result.totals_error = totals[0] / totals[1] / (truths[0] / truths[1]) - 1;
    rig_free(rig);
    for (size_t i = 0; i < MAX_SWING_CPUS; i++)
        free(swing.histories[i].bursts);
    return result;
}
