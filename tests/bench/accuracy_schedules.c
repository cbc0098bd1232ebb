/* How far a count over a minute is off under a square wave, by the wave's period, for the daemon's
 * schedule and for its rivals. Only the turns are simulated: a slot counts exactly while it is on.
 * usage: accuracy_schedules SLOTS DUTY RUNS PERIOD_MS...
 * Prints one row for each schedule and period, with errors as fractions. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "sampler/schedule.h"

#define SLICE_NS (100 * NS_PER_MS)
#define RUN_SECONDS 60.0
#define QUIET_LEVEL 0.1 /* Of the wave's second half, as in the lab. */
#define TARGET 0.15
#define MAX_SLOTS 64

static const struct Rival {
    const char *name;
    uint64_t slice_ns;
    bool is_daemon, shuffles, varies_lengths, avoids_repeats;
} rivals[] = {
    {"daemon", SLICE_NS, .is_daemon = true},
    {"shuffled", SLICE_NS, .shuffles = true, .varies_lengths = true},
    {"no-repeat", SLICE_NS, .shuffles = true, .varies_lengths = true, .avoids_repeats = true},
    {"even-turns", SLICE_NS, .shuffles = true},
    {"fixed-order", SLICE_NS, .varies_lengths = true},
    {"fixed", SLICE_NS, .shuffles = false},
    {"kernel", 4 * NS_PER_MS, .shuffles = false},
};
typedef struct Rival Rival;

static void shuffle(Turn *turns, size_t n_turns, Random *random) {
    for (size_t i = n_turns; i > 1; i--) {
        size_t other = random_below(random, i);
        Turn turn = turns[i - 1];
        turns[i - 1] = turns[other];
        turns[other] = turn;
    }
}

static void draw(const Rival *rival, Schedule *schedule, uint64_t slice_ns, Random *random) {
    if (rival->is_daemon) {
        schedule_draw(schedule, slice_ns, random);
        return;
    }
    Turn *turns = schedule->turns;
    size_t last = schedule->n_turns > 0 ? turns[schedule->n_turns - 1].slot : PLAN_NONE;
    uint64_t busy_ns = 0;
    for (size_t i = 0; i < schedule->rotation.n_slots; i++) {
        turns[i] = (Turn){i, slice_ns};
        if (rival->varies_lengths)
            turns[i].length_ns = slice_ns / 2 + random_below(random, slice_ns);
        busy_ns += turns[i].length_ns;
    }
    schedule->n_turns = schedule->rotation.n_slots;
    if (schedule->rotation.duty < 1)
        turns[schedule->n_turns++] =
            (Turn){PLAN_NONE, (uint64_t)((double)busy_ns * (1 / schedule->rotation.duty - 1))};
    do
        shuffle(turns, rival->shuffles ? schedule->n_turns : 0, random);
    while (rival->avoids_repeats && turns[0].slot == last);
}

/* A slot that keeps the counters across a round's end writes no register, so a schedule that allows
 * it can afford shorter slices. Returns the share of turns that begin with a switch. */
static double switching_share(const Rival *rival, Schedule *schedule, Random *random) {
    size_t n_turns = 0, n_switches = 0, last = PLAN_NONE;
    while (n_turns < 1000000) {
        draw(rival, schedule, rival->slice_ns, random);
        for (const Turn *turn = schedule->turns; turn < schedule->turns + schedule->n_turns;
             turn++) {
            n_turns += turn->slot != PLAN_NONE;
            n_switches += turn->slot != PLAN_NONE && turn->slot != last;
            last = turn->slot;
        }
    }
    return (double)n_switches / (double)n_turns;
}

typedef struct Wave {
    double hertz, phase;
    double work; /* Up to the present. */
    double start_work, counts[MAX_SLOTS];
    float *errors; /* [run * n_slots + slot] */
} Wave;

/* Returns the work that was done since the last call. */
static double advance(Wave *wave, double seconds) {
    double cycles = seconds * wave->hertz + wave->phase, whole = (double)(uint64_t)cycles;
    double busy = whole / 2 + MIN(cycles - whole, 0.5), before = wave->work;
    wave->work = busy + (cycles - busy) * QUIET_LEVEL;
    return wave->work - before;
}

typedef struct Sweep {
    Schedule schedule;
    Random random;
    size_t n_waves;
    Wave *waves;
} Sweep;

/* Returns when the round ends. */
static double count_round(Sweep *sweep, double seconds) {
    const Turn *turns = sweep->schedule.turns, *end = turns + sweep->schedule.n_turns;
    uint64_t round_ns = 0;
    for (const Turn *turn = turns; turn < end; turn++)
        round_ns += turn->length_ns;
    for (const Turn *turn = turns; turn < end; turn++) {
        seconds += ns_to_seconds(turn->length_ns);
        double factor = (double)round_ns / (double)MAX(turn->length_ns, 1);
        for (Wave *wave = sweep->waves; wave < sweep->waves + sweep->n_waves; wave++) {
            double work = advance(wave, seconds);
            if (turn->slot != PLAN_NONE)
                wave->counts[turn->slot] += work * factor;
        }
    }
    return seconds;
}

static void simulate_run(Sweep *sweep, const Rival *rival, uint64_t slice_ns, size_t run) {
    Wave *end = sweep->waves + sweep->n_waves;
    for (Wave *wave = sweep->waves; wave < end; wave++) {
        wave->phase = random_fraction(&sweep->random);
        advance(wave, 0);
        wave->start_work = wave->work;
        memset(wave->counts, 0, sizeof(wave->counts));
    }
    for (double seconds = 0; seconds < RUN_SECONDS;) {
        draw(rival, &sweep->schedule, slice_ns, &sweep->random);
        seconds = count_round(sweep, seconds);
    }
    size_t n_slots = sweep->schedule.rotation.n_slots;
    for (Wave *wave = sweep->waves; wave < end; wave++)
        for (size_t slot = 0; slot < n_slots; slot++)
            wave->errors[run * n_slots + slot] =
                (float)(wave->counts[slot] / (wave->work - wave->start_work) - 1);
}

static int compare_sizes(const void *a, const void *b) {
    float first = fabsf(*(const float *)a), second = fabsf(*(const float *)b);
    return (first > second) - (first < second);
}

static void print_errors(float *errors, size_t n_runs, size_t n_slots) {
    double first_slot_sum = 0; /* Over all slots, errors would cancel. */
    size_t n_good_counts = 0, n_good_runs = 0, n_counts = n_runs * n_slots;
    for (size_t run = 0; run < n_runs; run++) {
        size_t n_good = 0;
        for (size_t slot = 0; slot < n_slots; slot++)
            n_good += fabsf(errors[run * n_slots + slot]) <= TARGET;
        n_good_counts += n_good;
        n_good_runs += n_good == n_slots;
        first_slot_sum += errors[run * n_slots];
    }
    qsort(errors, n_counts, sizeof(*errors), compare_sizes);
    printf("%zu\t%.5f\t%.5f\t%.5f\t%.5f\n", n_runs, fabsf(errors[n_counts * 99 / 100]),
           first_slot_sum / (double)n_runs, (double)n_good_counts / (double)n_counts,
           (double)n_good_runs / (double)n_runs);
}

static void sweep_rival(Sweep *sweep, const Rival *rival, size_t n_runs) {
    double share = switching_share(rival, &sweep->schedule, &sweep->random);
    uint64_t slice_ns = (uint64_t)((double)rival->slice_ns * share);
    if (!rival->shuffles && !rival->varies_lengths && !rival->is_daemon)
        n_runs = MAX(n_runs / 50, 1); /* Only the phase differs between runs. */
    for (size_t run = 0; run < n_runs; run++)
        simulate_run(sweep, rival, slice_ns, run);
    for (Wave *wave = sweep->waves; wave < sweep->waves + sweep->n_waves; wave++) {
        printf("%s\t%.1f\t%g\t", rival->name, (double)slice_ns / NS_PER_MS, 1000 / wave->hertz);
        print_errors(wave->errors, n_runs, sweep->schedule.rotation.n_slots);
    }
}

int main(int argc, char **argv) {
    size_t n_slots = argc > 4 ? strtoul(argv[1], NULL, 10) : 0;
    double duty = argc > 4 ? strtod(argv[2], NULL) : 0;
    size_t n_runs = argc > 4 ? strtoul(argv[3], NULL, 10) : 0;
    if (n_slots < 2 || n_slots > MAX_SLOTS || !(duty > 0 && duty <= 1) || n_runs == 0) {
        fputs("usage: accuracy_schedules SLOTS DUTY RUNS PERIOD_MS...\n", stderr);
        return 2;
    }

    CLEANUP(arena_done) Arena arena = {0};
    Sweep sweep = {.random = {1}, .n_waves = (size_t)argc - 4};
    sweep.waves = ARENA_NEW(&arena, Wave, sweep.n_waves);
    if (!sweep.waves || schedule_init(&sweep.schedule, (Rotation){n_slots, duty, NULL}, &arena) < 0)
        abort();
    for (size_t i = 0; i < sweep.n_waves; i++) {
        sweep.waves[i].hertz = 1000 / strtod(argv[4 + i], NULL);
        sweep.waves[i].errors = arena_alloc(&arena, n_runs, n_slots * sizeof(float));
        if (!sweep.waves[i].errors)
            abort();
    }
    puts("schedule\tslice_ms\tperiod_ms\truns\tp99\tmean\tgood_counts\tgood_runs");
    for (size_t i = 0; i < ARRAY_SIZE(rivals); i++)
        sweep_rival(&sweep, &rivals[i], n_runs);
    return 0;
}
