#include "sampler/schedule.h"

#include <errno.h>

/* After a plain shuffle the worst load has the period of a round. Orders that lean towards the
 * reverse of the last one, and give no slot two turns in a row, spread that peak over the periods
 * around it. Fewer slots have too few such orders: two would simply alternate. The lean is the best
 * that a search found for four to eight slots; `scripts/bench accuracy` shows what it gains. */
#define MIN_LEANING_SLOTS 4
#define LEAN 1.2

int schedule_init(Schedule *schedule, Rotation rotation, Arena *arena) {
    size_t n_slots = rotation.n_slots;
    *schedule = (Schedule){
        .rotation = rotation,
        .turns = ARENA_NEW(arena, Turn, n_slots + 2),
        .order = ARENA_NEW(arena, Rank, n_slots),
    };
    if (!schedule->turns || !schedule->order)
        return -ENOMEM;
    for (size_t i = 0; i < n_slots; i++)
        schedule->order[i].slot = i;
    return 0;
}

/* Sorts by insertion, since qsort() may allocate. */
static void sort_ranks(Rank *ranks, size_t n_ranks) {
    for (size_t i = 1; i < n_ranks; i++) {
        Rank rank = ranks[i];
        size_t place = i;
        for (; place > 0 && ranks[place - 1].key > rank.key; place--)
            ranks[place] = ranks[place - 1];
        ranks[place] = rank;
    }
}

static void draw_order(Schedule *schedule, Random *random) {
    Rank *order = schedule->order;
    size_t n_slots = schedule->rotation.n_slots;
    bool leans =
        schedule->has_rotated && n_slots >= MIN_LEANING_SLOTS && schedule->rotation.duty == 1;
    double head_start = leans ? LEAN / (double)(n_slots * n_slots) : 0; /* Per place. */
    size_t first;
    do {
        first = 0;
        for (size_t i = 0; i < n_slots; i++) {
            order[i].key = random_fraction(random) - head_start * (double)i;
            first = order[i].key < order[first].key ? i : first;
        }
    } while (leans && first == n_slots - 1);
    sort_ranks(order, n_slots);
    schedule->has_rotated = true;
}

static void insert_idle_turn(Schedule *schedule, size_t place, uint64_t length_ns) {
    Turn *turns = schedule->turns;
    for (size_t i = schedule->n_turns++; i > place; i--)
        turns[i] = turns[i - 1];
    turns[place] = (Turn){PLAN_NONE, length_ns};
}

void schedule_draw(Schedule *schedule, uint64_t slice_ns, Random *random) {
    draw_order(schedule, random);
    uint64_t busy_ns = 0;
    schedule->n_turns = schedule->rotation.n_slots;
    for (size_t i = 0; i < schedule->rotation.n_slots; i++) {
        uint64_t mean_ns = rotation_turn_ns(schedule->rotation, schedule->order[i].slot, slice_ns);
        uint64_t length_ns = mean_ns / 2 + random_below(random, mean_ns);
        schedule->turns[i] = (Turn){schedule->order[i].slot, length_ns};
        busy_ns += length_ns;
    }

    uint64_t idle_ns = rotation_with_duty(schedule->rotation, busy_ns) - busy_ns;
    if (schedule->rotation.duty <= MAX_SPLIT_DUTY) {
        uint64_t before_ns = random_below(random, idle_ns);
        insert_idle_turn(schedule, 0, before_ns);
        insert_idle_turn(schedule, schedule->n_turns, idle_ns - before_ns);
    } else if (schedule->rotation.duty < 1) {
        insert_idle_turn(schedule, random_below(random, schedule->rotation.n_slots + 1), idle_ns);
    }
}

void schedule_hold(Schedule *schedule, Turn turn) {
    schedule->turns[0] = turn;
    schedule->n_turns = 1;
}
