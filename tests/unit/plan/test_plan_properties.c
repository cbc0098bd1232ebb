/* Seeded random configs: every plan is sound, runs in full, and has the fewest slots. */
#include "fixture.h"
#include "support/unit.h"

#define N_LEGAL_CASES 250
#define N_OPTIMAL_CASES 40
#define N_ENTRIES 8 /* Of a case that is small enough to try every partition. */

static const struct Machine {
    const char *name;
    uint64_t values[6];      /* Offcore ones; some fit only one MSR. */
    uint64_t special[12][2]; /* Events with constraints, and their config1. */
} machines[] = {
    {"westmere-ep",
     {0x101, 0x201, 0x401, 0x801, 0x1001, 0x2001},
     {{0x160}, {0x260}, {0x1b3}, {0x151}, {0x251}, {0x163}, {0x300}}},
    {"haswell-ep",
     {0x10001, 0x10002, 0x10004, 0x10091, 0x63f800091, 0x600400091},
     {{0x148}, {0x1c0}, {0x8a3}, {0x1d1}, {0x2d1}, {0x81d0}, {0x1cd, 4}, {0x1cd, 8}}},
    {"knl", {0x10001, 0x10002, 0x4000000001, 0x4000000002, 0x10100, 0x10800}, {{0x300}}},
    {"elkhartlake",
     {0x10001, 0x10002, 0x10004, 0x184000001, 0x8000000000000001, 0x8000000000000002},
     {{0x300}}},
    {"icelake-sp",
     {0x10001, 0x10002, 0x10004, 0x73c000001, 0x730000001, 0x1030000001},
     {{0x160},
      {0x1b0},
      {0x1d1},
      {0x2d1},
      {0x124},
      {0x400},
      {0x1c6, 0x11},
      {0x1c6, 0x12},
      {0x8000},
      {0x8100},
      {0x8300}}},
    {"alderlake",
     {0x10001, 0x10002, 0x10004, 0x184000001, 0x184000002, 0x184000004},
     {{0x120},
      {0x121},
      {0x1d1},
      {0x4a4},
      {0x8a4},
      {0x2cd},
      {0x1cd, 4},
      {0x1cd, 8},
      {0x400},
      {0x8000},
      {0x8400},
      {0x8700}}},
    {"alderlake-atom", {0x10001, 0x10002, 0x10004, 0x784000001, 0x784000002, 0x10400}, {{0x300}}},
    {"diamondrapids",
     {0x400000001, 0x400000002, 0x800000001, 0x800000002, 0x1000000001, 0x4000000000000001},
     {{0x120},
      {0x4a4},
      {0x1b1},
      {0x1cd, 4},
      {0x1d6, 0x400000001},
      {0x8d6, 0x2000000001},
      {0x24f, 0x800000001},
      {0x44f, 0x4000000001}}},
    {"zen3", {0}, {{0x103}, {0x203}, {0x403}, {0x76}}},
};

static size_t add_random_event(Fixture *f, const struct Machine *machine, Random *random) {
    size_t n_special = machine->special[8][0] ? ARRAY_SIZE(machine->special) : 8;
    const uint64_t *special = machine->special[random_below(random, n_special)];
    uint64_t value = machine->values[random_below(random, ARRAY_SIZE(machine->values))];
    uint64_t kind = random_below(random, 12);
    size_t event;
    if (kind == 0)
        return add_without_counter(f, PERF_TYPE_SOFTWARE, random_below(random, 4));
    if (kind <= 2)
        event = add_raw(f, kind == 1 ? 0xc0 : 0x3c, 0);
    else if (kind <= 5 && value)
        event = add_raw(f, f->domain.limits.offcore_code[random_below(random, 2)], value);
    else if (kind <= 8 && special[0])
        event = add_raw(f, special[0], special[1]);
    else
        event = add_raw(f, 0xc4 | random_below(random, 12) << 8, 0);
    f->events[event].encoding.exclude_kernel = random_below(random, 8) == 0;
    return event;
}

static void add_random_metric(Fixture *f, const struct Machine *machine, Random *random) {
    size_t inputs[4], n_inputs = 1 + random_below(random, ARRAY_SIZE(inputs));
    for (size_t i = 0; i < n_inputs; i++)
        inputs[i] = add_random_event(f, machine, random);
    add_metric(f, inputs, n_inputs);
}

static void add_cache_events(Fixture *f, const struct Machine *machine, Random *random) {
    size_t loads = add_last_level(f, false), misses = add_last_level(f, true);
    if (random_below(random, 2))
        ADD_METRIC(f, misses,
                   random_below(random, 2) ? loads : add_random_event(f, machine, random));
}

/* Also a guest with fewer counters, a host without the watchdog, and reserved counters. */
static void vary_machine(Fixture *f, const SimMachine *usual, Random *random) {
    f->machine = *usual;
    f->machine.watchdog = random_below(random, 4) != 0;
    SimPmu *pmu = f->core ? &f->machine.atom : &f->machine.core;
    if (random_below(random, 6) == 0)
        pmu->n_general -= (unsigned)random_below(random, pmu->n_general);
    f->domain.limits.n_general = pmu->n_general;
    f->domain.limits.n_reserved = random_below(random, 4) ? 0 : (unsigned)random_below(random, 3);
}

static void check_plans_run(const struct Machine *machine, Fixture *f) {
    const SimMachine usual = f->machine;
    size_t n_rotating = 0;
    for (uint64_t seed = 0; seed < N_LEGAL_CASES; seed++) {
        Random random = {seed};
        fixture_clear(f);
        vary_machine(f, &usual, &random);
        for (uint64_t n = random_below(&random, 8); n > 0; n--)
            add_random_metric(f, machine, &random);
        for (uint64_t n = random_below(&random, 16); n > 0; n--)
            add_random_event(f, machine, &random);
        if (machine->values[0] && random_below(&random, 3) == 0)
            add_cache_events(f, machine, &random);
        for (size_t i = 0; i < f->domain.n_events; i++)
            f->refused[i] = random_below(&random, 40) == 0;
        for (size_t i = 0; seed % 2 && i < f->domain.n_sets; i++)
            f->metrics[i].priority = (Priority)(PRIORITY_LOW + (int)random_below(&random, 3));

        n_rotating += fixture_plan(f)->n_slots > 1;
        fixture_run(f, 30, &random);
    }
    assert_true(n_rotating > N_LEGAL_CASES / 2);
}

/* Whether one formula could have all inputs of the metrics in @subset. */
static bool fit_at_once(const Fixture *f, unsigned subset) {
    size_t inputs[N_ENTRIES * FIXTURE_MAX_INPUTS];
    InputSet whole = {&(Metric){.name = "whole", .required = true}, 0, inputs};
    for (size_t i = 0; i < N_ENTRIES; i++)
        for (size_t k = 0; subset >> i & 1 && k < f->sets[i].n_events; k++)
            inputs[whole.n_events++] = f->sets[i].events[k];

    Domain domain = f->domain;
    domain.n_sets = 1;
    domain.sets = &whole;
    Error error;
    return plan_check_required(&domain, &error) == 0;
}

static unsigned fewest_slots(const Fixture *f) {
    unsigned fewest[1U << N_ENTRIES] = {0};
    for (unsigned set = 1; set < ARRAY_SIZE(fewest); set++) {
        fewest[set] = N_ENTRIES;
        for (unsigned part = (set - 1) & set; part; part = (part - 1) & set)
            fewest[set] = MIN(fewest[set], fewest[part] + fewest[set ^ part]);
        if (fewest[set & (set - 1)] <= 1 && fit_at_once(f, set))
            fewest[set] = 1;
    }
    return fewest[ARRAY_SIZE(fewest) - 1];
}

static void check_plans_are_optimal(const struct Machine *machine, Fixture *f) {
    f->domain.limits.smt = false; /* With it, Haswell takes less in a slot than in one group. */
    for (uint64_t seed = 0; seed < N_OPTIMAL_CASES; seed++) {
        Random random = {seed};
        fixture_clear(f);
        while (f->domain.n_sets < N_ENTRIES) {
            size_t n_events = f->domain.n_events;
            add_random_metric(f, machine, &random);
            if (!fit_at_once(f, 1U << (f->domain.n_sets - 1))) {
                f->domain.n_events = n_events;
                f->domain.n_sets--;
            }
        }
        size_t n_slots = fixture_plan(f)->n_slots, fewest = fewest_slots(f);
        if (n_slots != fewest)
            fail_msg("seed %u: %zu slots, not %zu", (unsigned)seed, n_slots, fewest);
    }
}

static void test_machine(void **state) {
    const struct Machine *machine = *state;
    CLEANUP(fixture_free) Fixture *varied = fixture_new(machine->name);
    CLEANUP(fixture_free) Fixture *usual = fixture_new(machine->name);
    check_plans_run(machine, varied);
    check_plans_are_optimal(machine, usual);
}

int main(void) {
    return RUN_ROWS(machines, test_machine);
}
