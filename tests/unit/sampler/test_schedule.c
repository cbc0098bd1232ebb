/* The rounds that a schedule draws. */
#include "sampler/schedule.h"
#include "support/suite.h"

#define SLICE_NS (100 * NS_PER_MS)
#define MAX_SLOTS 40

static const struct ShapeCase {
    const char *name;
    size_t n_slots;
    double duty;
    bool may_repeat;
} shapes[] = {
    {"two slots", 2, 1, true},
    {"three slots", 3, 1, true},
    {"four slots", 4, 1, false},
    {"forty slots", MAX_SLOTS, 1, false},
    {"one slot at duty 0.9", 1, 0.9, true},
    {"one slot at duty 0.001", 1, 0.001, true},
    {"four slots at duty 0.5", 4, 0.5, true},
    {"four slots at duty 0.1", 4, 0.1, true},
};

static uint64_t round_ns(const Schedule *schedule) {
    uint64_t length_ns = 0;
    for (size_t i = 0; i < schedule->n_turns; i++)
        length_ns += schedule->turns[i].length_ns;
    return length_ns;
}

/* Returns how long the slots are on. */
static uint64_t assert_holds_each_slot_once(const Schedule *schedule) {
    unsigned n_turns[MAX_SLOTS] = {0};
    uint64_t busy_ns = 0;
    assert_int_equal(schedule->n_turns, rotation_turns_per_round(schedule->rotation));
    for (const Turn *turn = schedule->turns; turn < schedule->turns + schedule->n_turns; turn++) {
        if (turn->slot == PLAN_NONE)
            continue;
        assert_in_range(turn->length_ns, SLICE_NS / 2, SLICE_NS * 3 / 2);
        n_turns[turn->slot]++;
        busy_ns += turn->length_ns;
    }
    for (size_t slot = 0; slot < schedule->rotation.n_slots; slot++)
        assert_int_equal(n_turns[slot], 1);
    return busy_ns;
}

static void test_rounds_keep_their_shape(void **state) {
    const struct ShapeCase *shape = *state;
    const size_t n_rounds = 4000;
    CLEANUP(arena_done) Arena arena = {0};
    Random random = {1};
    Schedule schedule;
    assert_int_equal(
        schedule_init(&schedule, (Rotation){shape->n_slots, shape->duty, NULL}, &arena), 0);
    size_t last = PLAN_NONE;
    double all_ns = 0;
    for (size_t round = 0; round < n_rounds; round++) {
        schedule_draw(&schedule, SLICE_NS, &random);
        uint64_t busy_ns = assert_holds_each_slot_once(&schedule);
        assert_near((double)busy_ns / (double)round_ns(&schedule), shape->duty, 1e-6);
        assert_true(shape->may_repeat || schedule.turns[0].slot != last);
        last = schedule.turns[schedule.n_turns - 1].slot;
        all_ns += (double)round_ns(&schedule);
        if (round % 100 == 0) /* As in a pause. */
            schedule_hold(&schedule, (Turn){0, NS_PER_S});
    }
    double mean_ns = (double)rotation_mean_round_ns(schedule.rotation, SLICE_NS);
    assert_near(mean_ns * shape->duty / (double)shape->n_slots, SLICE_NS, 1);
    assert_near(all_ns / (double)n_rounds / mean_ns, 1, 0.02);
}

/* A short `once` has only this round. */
static void test_the_first_round_favours_no_slot(UNUSED void **state) {
    double n_firsts[4] = {0};
    for (uint64_t seed = 0; seed < 4000; seed++) {
        CLEANUP(arena_done) Arena arena = {0};
        Schedule schedule;
        assert_int_equal(schedule_init(&schedule, (Rotation){4, 1, NULL}, &arena), 0);
        schedule_draw(&schedule, SLICE_NS, &(Random){seed});
        n_firsts[schedule.turns[0].slot]++;
    }
    for (size_t slot = 0; slot < 4; slot++)
        assert_near(n_firsts[slot], 1000, 110);
}

/* Each limit is about a tenth above what the schedule reaches. Two slots that alternate reach 0.9.
 * Four in a plain shuffle reach 0.85, and 1.9 at duty 0.1. */
static const struct WaveCase {
    const char *name;
    size_t n_slots;
    double duty, most_spread;
} waves[] = {
    {"no period locks to two slots", 2, 1, 0.72},
    {"no period locks to four slots", 4, 1, 0.8},
    {"no period locks to eight slots", 8, 1, 1.0},
    {"no period locks to one slot at duty 0.5", 1, 0.5, 0.72},
    {"no period locks to four slots at duty 0.1", 4, 0.1, 1.15},
};

/* How long a load that is busy in the first half of each period has been so. */
static double busy_ns(uint64_t period_ns, uint64_t time_ns) {
    uint64_t n_periods = time_ns / period_ns;
    uint64_t sum_ns = n_periods * (period_ns / 2) + MIN(time_ns % period_ns, period_ns / 2);
    return (double)sum_ns;
}

/* Gives each slot's relative error over @n_rounds. */
static void count_wave(Schedule *schedule, Random *random, uint64_t period_ns, size_t n_rounds,
                       double *errors) {
    uint64_t start_ns = random_below(random, period_ns), now_ns = start_ns;
    double counts[MAX_SLOTS] = {0};
    for (size_t round = 0; round < n_rounds; round++) {
        schedule_draw(schedule, SLICE_NS, random);
        double length_ns = (double)round_ns(schedule);
        for (const Turn *turn = schedule->turns; turn < schedule->turns + schedule->n_turns;
             turn++) {
            double before = busy_ns(period_ns, now_ns);
            now_ns += turn->length_ns;
            if (turn->slot != PLAN_NONE)
                counts[turn->slot] +=
                    (busy_ns(period_ns, now_ns) - before) * length_ns / (double)turn->length_ns;
        }
    }
    for (size_t slot = 0; slot < schedule->rotation.n_slots; slot++)
        errors[slot] =
            counts[slot] / (busy_ns(period_ns, now_ns) - busy_ns(period_ns, start_ns)) - 1;
}

/* The spread is that of the relative error, times the root of the number of rounds. A load that
 * locks to the rotation has one that grows with them. */
static void test_every_period_is_counted_evenly(void **state) {
    const struct WaveCase *wave = *state;
    const size_t n_rounds = 25, n_runs = 2000 / wave->n_slots;
    CLEANUP(arena_done) Arena arena = {0};
    Random random = {1};
    Schedule schedule;
    assert_int_equal(schedule_init(&schedule, (Rotation){wave->n_slots, wave->duty, NULL}, &arena),
                     0);
    double worst = 0;
    for (uint64_t quarters = 1; quarters <= 10; quarters++) {
        uint64_t period_ns = rotation_mean_round_ns(schedule.rotation, SLICE_NS) * quarters / 4;
        double squares = 0, sums[MAX_SLOTS] = {0}, errors[MAX_SLOTS];
        for (size_t run = 0; run < n_runs; run++) {
            count_wave(&schedule, &random, period_ns, n_rounds, errors);
            for (size_t slot = 0; slot < wave->n_slots; slot++) {
                sums[slot] += errors[slot];
                squares += errors[slot] * errors[slot];
            }
        }
        double error = sqrt(squares / (double)(n_runs * wave->n_slots));
        for (size_t slot = 0; slot < wave->n_slots; slot++)
            assert_near(sums[slot] / (double)n_runs, 0, 4 * error / sqrt((double)n_runs));
        worst = MAX(worst, error * sqrt((double)n_rounds));
    }
    assert_near(worst, 0, wave->most_spread);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, shapes, test_rounds_keep_their_shape);
    ADD_TEST(&suite, test_the_first_round_favours_no_slot);
    ADD_ROWS(&suite, waves, test_every_period_is_counted_evenly);
    return suite_run(&suite);
}
