/* A cgroup sampler on a model CPU, under seeded loads. Group 0 stays on; the other two take turns.
 */
#include "attribution/cgroup_sampler.h"
#include "model_cpu.h"
#include "support/suite.h"

#define N_COUNTS ((size_t)MODEL_GROUPS * MODEL_MEMBERS)
#define SLICE_NS (100 * NS_PER_MS)

typedef struct Load {
    const char *name;
    uint64_t longest_stint_ns, n_cgroups;
    size_t largest_ring;
    bool is_multiplexed, tasks_move, reads_tear;
    double least_known, most_known; /* The share that is credited to a cgroup. */
} Load;

typedef struct Bench {
    const Load *load;
    ModelCpu cpu;
    Context context;
    RingPool pool;
    CgroupSampler *sampler;
    Arena arena;
    uint64_t stint_left_ns;
    uint64_t read[N_COUNTS], credited[MODEL_CGROUPS + 1][N_COUNTS];
} Bench;

static void switch_task(Bench *bench) {
    Random *random = &bench->cpu.random;
    model_switch(&bench->cpu, 1 + random_below(random, bench->load->n_cgroups));
    /* As a service starts: a task wakes, joins its cgroup, and goes to work. */
    if (bench->load->tasks_move && random_below(random, 4) == 0)
        bench->cpu.cgroup = 1 + random_below(random, bench->load->n_cgroups);
    bench->stint_left_ns = 1 + random_below(random, bench->load->longest_stint_ns);
}

static void work(Bench *bench, uint64_t duration_ns) {
    while (duration_ns > 0) {
        uint64_t step_ns = MIN(MIN(duration_ns, bench->stint_left_ns), 4 * NS_PER_MS);
        for (size_t i = 1; i < MODEL_GROUPS && bench->load->is_multiplexed; i++)
            bench->cpu.groups[i].is_out =
                step_ns > 50 * NS_PER_US && random_below(&bench->cpu.random, 3) == 0;
        model_run(&bench->cpu, step_ns);
        duration_ns -= step_ns;
        bench->stint_left_ns -= step_ns;
        if (bench->stint_left_ns == 0)
            switch_task(bench);
    }
}

/* The CPU does not wait for the daemon's system calls. */
static void race(Bench *bench) {
    while (bench->load->longest_stint_ns < SLICE_NS && random_below(&bench->cpu.random, 3) == 0)
        switch_task(bench);
}

static void read_group(Bench *bench, size_t index, bool stays_on) {
    ModelGroup *group = &bench->cpu.groups[index];
    uint64_t words[ARRAY_SIZE(group->words)];
    race(bench);
    group->is_on = stays_on;
    memcpy(words, group->words, sizeof(words));
    /* The kernel refreshes the counts first, and copies the number of switches last. */
    if (bench->load->reads_tear && stays_on) {
        model_run(&bench->cpu, 30 * NS_PER_US);
        switch_task(bench);
        words[ARRAY_SIZE(words) - 1] = group->words[ARRAY_SIZE(words) - 1];
    }
    memcpy(&bench->read[index * MODEL_MEMBERS], &words[READ_FIRST_COUNT],
           MODEL_MEMBERS * sizeof(*words));
    bench->pool.method.hooks->group_read(bench->sampler, index, words, stays_on);
    race(bench);
}

static void enable_group(Bench *bench, size_t index) {
    bench->pool.method.hooks->group_enabling(bench->sampler, index);
    race(bench);
    bench->cpu.groups[index].is_on = true;
    race(bench);
}

static void visit(Bench *bench, size_t leaving, bool ends_round) {
    bench->pool.method.hooks->before_reads(bench->sampler, bench->cpu.now_ns);
    read_group(bench, leaving, false);
    if (ends_round)
        read_group(bench, 0, true);
    bench->pool.method.hooks->after_reads(bench->sampler, NULL, ends_round, bench->cpu.now_ns);
    enable_group(bench, 3 - leaving);
    bench->pool.method.hooks->after_enabling(bench->sampler, ends_round, bench->cpu.now_ns);
}

static void settle(Bench *bench) {
    while (!bench->pool.method.settle(bench->sampler, bench->cpu.now_ns))
        work(bench, 200 * NS_PER_US);
    assert_false(bench->cpu.events[bench->cpu.timer_fd].is_on);
    Tally *tally = bench->pool.method.ended_round(bench->sampler);
    for (size_t row = 0; row < tally->n_rows; row++) {
        uint64_t id = tally->rows[row]->id;
        for (size_t i = 0; i < N_COUNTS; i++) {
            uint64_t count = tally->rows[row]->numbers[i];
            assert_in_range(count, 0, bench->read[i]); /* The sum below would hide a wrap. */
            bench->credited[id == CGROUP_PENDING ? CGROUP_UNKNOWN : id][i] += count;
        }
    }
    tally_clear(tally);

    for (size_t i = 0; i < N_COUNTS; i++) {
        uint64_t sum = 0;
        for (size_t id = 0; id <= MODEL_CGROUPS; id++)
            sum += bench->credited[id][i];
        assert_int_equal(sum, bench->read[i]);
    }
}

static Bench *bench_new(const Load *load, uint64_t seed) {
    static const Group groups[] = {
        {0, 2, false, .n_slots = 0}, {2, 2, true, .n_slots = 1}, {4, 2, true, .n_slots = 1}};
    static const Member members[N_COUNTS];
    static const Plan plan = {
        .n_members = N_COUNTS, .n_groups = MODEL_GROUPS, .members = members, .groups = groups};
    Bench *bench = calloc(1, sizeof(*bench));
    assert_non_null(bench);
    bench->load = load;
    model_init(&bench->cpu, seed);
    bench->cpu.largest_ring = load->largest_ring ? load->largest_ring : SIZE_MAX;
    bench->context.kernel = &bench->cpu.kernel;
    ring_pool_init(&bench->pool, &bench->context, NULL, 1);
    bench->sampler = bench->pool.method.add_cpu(&bench->pool.method, &plan, 0, &bench->arena);
    assert_non_null(bench->sampler);

    for (size_t i = 0; i < MODEL_GROUPS; i++)
        bench->pool.method.hooks->group_opened(bench->sampler, i,
                                               &(OpenMember){.fd = MODEL_LEADER_FD(i)});
    bench->pool.method.hooks->before_enabling(bench->sampler, NULL);
    switch_task(bench);
    enable_group(bench, 0);
    enable_group(bench, 1);
    bench->pool.method.hooks->after_enabling(bench->sampler, false, bench->cpu.now_ns);
    return bench;
}

static void bench_free(Bench *bench) {
    bench->pool.method.hooks->closing(bench->sampler);
    assert_int_equal(bench->context.stats.n_descriptors, 0);
    bench->pool.method.cpu_done(bench->sampler);
    arena_done(&bench->arena);
    free(bench);
}

static void run_round(Bench *bench) {
    work(bench, SLICE_NS);
    visit(bench, 1, false);
    work(bench, SLICE_NS);
    visit(bench, 2, true);
}

#define MS NS_PER_MS
#define EXACT .least_known = 1, .most_known = 1

static const Load loads[] = {
    {"a task that never leaves", 3600 * NS_PER_S, 3, EXACT},
    {"stints of about a slice", 250 * MS, 3, EXACT},
    {"short stints", 20 * MS, 2, EXACT},
    {"many cgroups", 2 * MS, MODEL_CGROUPS, EXACT},
    {"tasks that move as they wake", 20 * MS, 3, .tasks_move = true, EXACT},
    {"a ring that overflows", 2 * MS, 3, .largest_ring = 4096, .least_known = 0.1,
     .most_known = 0.6},
    {"no ring", 20 * MS, 3, .largest_ring = 1},
    {"the kernel multiplexes a long stint", 3600 * NS_PER_S, 3, .is_multiplexed = true,
     .least_known = 0.3, .most_known = 0.7},
    {"the kernel multiplexes short stints", 20 * MS, 3, .is_multiplexed = true, .least_known = 0.4,
     .most_known = 0.99},
};

static void test_no_cgroup_gets_anothers_counts(void **state) {
    const Load *load = *state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        Bench *bench = bench_new(load, seed);
        uint64_t truth[MODEL_CGROUPS + 1][N_COUNTS], n_known = 0, n_all = 0;
        for (int round = 0; round < 25; round++) {
            run_round(bench);
            memcpy(truth, bench->cpu.truth, sizeof(truth));
            settle(bench);
            for (size_t id = 1; id <= MODEL_CGROUPS; id++)
                for (size_t i = 0; i < N_COUNTS; i++)
                    assert_in_range(bench->credited[id][i], 0, truth[id][i]);
        }
        for (size_t i = 0; i < N_COUNTS; i++) {
            n_all += bench->read[i];
            n_known += bench->read[i] - bench->credited[CGROUP_UNKNOWN][i];
        }
        assert_near((double)n_known / (double)n_all, (load->least_known + load->most_known) / 2,
                    (load->most_known - load->least_known) / 2);
        assert_int_equal(bench->pool.method.losses.n_records > 0, load->largest_ring > 1);
        assert_int_equal(bench->sampler->failure.code, load->largest_ring == 1 ? EPERM : 0);
        bench_free(bench);
    }
}

static void test_a_switch_during_a_read_misplaces_only_that_moment(UNUSED void **state) {
    static const Load torn = {.longest_stint_ns = 250 * MS, .n_cgroups = 3, .reads_tear = true};
    for (uint64_t seed = 0; seed < 20; seed++) {
        Bench *bench = bench_new(&torn, seed);
        for (int round = 0; round < 25; round++) {
            run_round(bench);
            settle(bench);
        }
        for (size_t id = 1; id <= torn.n_cgroups; id++)
            assert_near((double)bench->credited[id][0], (double)bench->cpu.truth[id][0],
                        0.001 * (double)bench->read[0]);
        bench_free(bench);
    }
}

static void test_a_task_that_is_moved_is_followed_within_a_read(UNUSED void **state) {
    Bench *bench = bench_new(&loads[0], 1);
    bench->cpu.cgroup = 1;
    for (int round = 0; round < 6; round++) {
        run_round(bench);
        settle(bench);
        bench->cpu.cgroup = round < 2 ? 1 : 2;
    }
    assert_true(bench->credited[1][0] > 0 && bench->credited[CGROUP_UNKNOWN][0] == 0);
    assert_near((double)bench->credited[2][0] / (double)bench->cpu.truth[2][0], 1, 0.01);
    bench_free(bench);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, loads, test_no_cgroup_gets_anothers_counts);
    ADD_TEST(&suite, test_a_switch_during_a_read_misplaces_only_that_moment);
    ADD_TEST(&suite, test_a_task_that_is_moved_is_followed_within_a_read);
    return suite_run(&suite);
}
