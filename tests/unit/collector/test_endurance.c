/* Seeded random faults, for minutes on every machine and for a month on one. */
#include <malloc.h>

#include "base/random.h"
#include "checks.h"
#include "support/services.h"

#define N_CPUS SERVICES_N_CPUS
#define MAX_DOMAINS 2
#define MAX_VALUES 256

#ifdef __SANITIZE_ADDRESS__
/* NOLINTNEXTLINE(bugprone-reserved-identifier): gcc ships no header for it */
size_t __sanitizer_get_current_allocated_bytes(void);
#define HEAP_SLACK_BYTES 4096
#else
#define HEAP_SLACK_BYTES 65536 /* glibc counts its cache of freed blocks as in use. */
#endif

static size_t allocated_bytes(void) {
#ifdef __SANITIZE_ADDRESS__
    return __sanitizer_get_current_allocated_bytes();
#else
    return mallinfo2().uordblks + mallinfo2().hblkhd;
#endif
}

static void make_trouble(Rig *rig, Random *random, const char *config) {
    static const int codes[] = {EIO, EBUSY, EMFILE, ENOMEM, EACCES, ENODEV};
    static const SimCall calls[] = {SIM_OPEN, SIM_ENABLE, SIM_DISABLE, SIM_READ};
    int cpu = 1 + (int)random_below(random, N_CPUS - 1);
    switch (random_below(random, 9)) {
    case 0:
        rig_set_online(rig, cpu, !cpu_set_has(&rig->host->online, cpu));
        break;
    case 1:
        rig_set_online(rig, cpu, false);
        rig_set_online(rig, cpu, true);
        break;
    case 2:
        sim_kernel_set_rival(rig->sim, cpu, (SimRival){.n_counters = random_below(random, 2) == 0});
        break;
    case 3:
        sim_kernel_set_rival(rig->sim, cpu,
                             (SimRival){.n_msrs = 2 * (random_below(random, 2) == 0)});
        break;
    case 4: {
        SimCall call = calls[random_below(random, ARRAY_SIZE(calls))];
        int code = codes[random_below(random, ARRAY_SIZE(codes))];
        sim_kernel_fail(rig->sim, call, SIM_ALL_CPUS, code, 1 + random_below(random, 20));
        break;
    }
    case 5:
        rig_set_paused(rig, random_below(random, 4) == 0);
        break;
    case 6:
        sim_kernel_advance(rig->sim, random_below(random, SECONDS(90))); /* SIGSTOP */
        break;
    case 7:
        rig_start(rig, config);
        break;
    default:
        sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, (SimRival){0});
    }
}

static void end_trouble(Rig *rig) {
    for (int cpu = 0; cpu < N_CPUS; cpu++)
        rig_set_online(rig, cpu, true);
    for (SimCall call = 0; call < N_SIM_CALLS; call++)
        sim_kernel_fail(rig->sim, call, SIM_ALL_CPUS, EIO, 0);
    sim_kernel_set_rival(rig->sim, SIM_ALL_CPUS, (SimRival){0});
    rig_set_paused(rig, false);
    /* The window must forget the faults, and it grows with the slice. */
    rig_run(rig, rig->sim->cost_ns[SIM_READ] > 0 ? SECONDS(3600) : SECONDS(200));
}

static void assert_has_not_fallen(double **last, double total) {
    assert_false(total < **last);
    if (!isnan(total))
        **last = total;
    ++*last;
}

/* No total falls, even across a time when it was left out, and none passes the steady truth. */
static void check_domain(Rig *rig, const DomainSnapshot *part, const Domain *domain, double *last) {
    assert_true(2 * (part->n_events + part->n_metrics) * part->n_scopes <= MAX_VALUES);
    for (size_t scope = 0; scope < part->n_scopes; scope++) {
        for (size_t i = 0; i < part->n_events; i++) {
            const EventValue *value = &part->events[i].values[scope];
            assert_has_not_fallen(&last, value->total);
            assert_has_not_fallen(&last, value->running_seconds);
            assert_false(value->coverage < 0 || value->coverage > 1);
            double truth = rig_truth(rig, &domain->events[i], part->scopes[scope], rig->start_ns,
                                     rig->sim->now_ns);
            assert_false(part->is_per_cpu && value->total > truth * (1 + 1e-6));
        }
        for (size_t i = 0; i < 2 * part->n_metrics; i++)
            assert_has_not_fallen(&last, part->metrics[i / 2].values[scope].totals[i % 2]);
    }
}

/* The same for each service, which has one CPU. With "other" they never pass the host. */
static void check_cgroups(Rig *rig, const CgroupsSnapshot *cgroups, double *last) {
    if (cgroups->n_cgroups == 0)
        return;
    assert_int_equal(cgroups->n_cgroups, N_CPUS);
    assert_true((cgroups->n_events + 2 * cgroups->n_metrics) * N_CPUS <= MAX_VALUES);
    for (size_t i = 0; i < cgroups->n_events; i++) {
        RigEvent event = rig_event(rig, cgroups->event_labels[i]);
        double sum = 0;
        for (int cpu = 0; cpu < N_CPUS; cpu++) {
            double total = cgroups->cgroups[cpu].events[i];
            assert_has_not_fallen(&last, total);
            double truth = rig_truth(rig, event.definition, (Scope){-1, -1, -1, cpu}, rig->start_ns,
                                     rig->sim->now_ns);
            assert_false(cpu < N_CPUS - 1 && total > truth * (1 + 1e-6));
            sum += total;
        }
        assert_false(sum > event.values->total * (1 + 1e-9) + N_CPUS);
    }
    for (size_t i = 0; i < 2 * cgroups->n_metrics * N_CPUS; i++)
        assert_has_not_fallen(&last, cgroups->cgroups[i % N_CPUS].metric_totals[i / N_CPUS]);
}

static void check_snapshot(Rig *rig, double last[MAX_DOMAINS + 1][MAX_VALUES]) {
    const Snapshot *snapshot = collector_snapshot(rig->collector);
    assert_in_range(snapshot->n_domains, 1, MAX_DOMAINS);
    for (size_t i = 0; i < snapshot->n_domains; i++)
        check_domain(rig, &snapshot->domains[i], rig_plan(rig, i)->domain, last[i]);
    if (snapshot->cgroups)
        check_cgroups(rig, snapshot->cgroups, last[MAX_DOMAINS]);
}

/* What the host has counted beyond its cgroups, as while the kernel refused to tell them apart. */
static double unsplit_counts(Rig *rig) {
    const CgroupsSnapshot *cgroups = collector_snapshot(rig->collector)->cgroups;
    assert_int_equal(cgroups->status, STATUS_OK);
    double rest = rig_event(rig, cgroups->event_labels[0]).values->total;
    for (size_t i = 0; i < cgroups->n_cgroups; i++)
        rest -= cgroups->cgroups[i].events[0];
    return rest;
}

static void assert_all_is_well_again(Rig *rig) {
    const Snapshot *snapshot = collector_snapshot(rig->collector);
    bool is_slow = rig->sim->cost_ns[SIM_READ] > 0;
    if (snapshot->cgroups) {
        double rest = unsplit_counts(rig);
        double total = rig_event(rig, snapshot->cgroups->event_labels[0]).values->total;
        rig_run_rounds(rig, SECONDS(60));
        assert_near(unsplit_counts(rig), rest, N_CPUS + 1e-12 * total);
    }
    for (size_t i = 0; i < snapshot->domains->n_events; i++)
        assert_counts_on(rig, snapshot->domains->events[i].label, is_slow ? SECONDS(3600) : 0);
}

#define PER_CGROUP SERVICES_KEY ", \"aggregate\": \"host\""

static const struct Ordeal {
    const char *name, *machine, *config;
    uint64_t n_seeds;
    double seconds, seconds_between_troubles;
} ordeals[] = {
    {"minutes on Westmere", "westmere-ep", "{\"aggregate\": \"cpu\", \"window\": \"3s\"}", 6, 600,
     1},
    {"minutes on KNL", "knl", "{\"duty\": 0.7}", 6, 600, 1},
    {"minutes on Ice Lake", "icelake-sp", "{" EIGHT_EVENTS "}", 6, 600, 1},
    {"minutes on a hybrid", "alderlake", "{\"aggregate\": \"cpu\"}", 2, 300, 1},
    {"minutes with memory controllers", "haswell-ep", "{\"metrics\": [\"memory_bandwidth\"]}", 2,
     300, 1},
    {"a month", "haswell-ep", "{\"slice\": \"1s\"," LOCALITY ", \"events\": []}", 1, 30 * 86400.0,
     1800},
    {"minutes with cgroups", "haswell-ep", "{" PER_CGROUP ", \"events\": [\"faults\"]}", 4, 600, 1},
    {"a month with cgroups", "haswell-ep", "{" PER_CGROUP "," LOCALITY ", \"events\": []}", 1,
     30 * 86400.0, 1800},
};

static void test_random_faults(void **state) {
    const struct Ordeal *ordeal = *state;
    const FakeMachine shape = {.uncore = {{"uncore_imc", 2, fake_imc_files}}};
    for (uint64_t seed = 0; seed < ordeal->n_seeds; seed++) {
        CLEANUP(rig_free) Rig *rig = rig_new(ordeal->machine, &shape, NULL);
        rig->options.seed = seed;
        if (strstr(ordeal->config, "cgroups"))
            services_start(rig);
        /* Cgroups get ten sweeps a second, unless sweeps are dear. A month of those takes too long.
         */
        if (strstr(ordeal->config, "cgroups") && ordeal->seconds > 86400)
            rig->sim->cost_ns[SIM_READ] = 60 * NS_PER_MS;
        rig_start(rig, ordeal->config);
        if (strstr(ordeal->config, "cgroups"))
            rig_run_rounds(rig, 0); /* Every service is known before the first fault. */
        Random random = {~seed};
        double last[MAX_DOMAINS + 1][MAX_VALUES] = {0};
        size_t n_bytes = 0, n_descriptors = 0;

        /* The first half lets the simulator's own tables reach their size. */
        for (int half = 0; half < 2; half++) {
            uint64_t end_ns = rig->sim->now_ns + SECONDS(ordeal->seconds / 2);
            while (rig->sim->now_ns < end_ns) {
                make_trouble(rig, &random, ordeal->config);
                rig_run(rig, random_below(&random, SECONDS(2 * ordeal->seconds_between_troubles)));
                check_snapshot(rig, last);
            }
            end_trouble(rig);
            assert_all_is_well_again(rig);
            if (half == 1) {
                assert_int_equal(rig->sim->n_descriptors, n_descriptors);
                assert_true(allocated_bytes() <= n_bytes + HEAP_SLACK_BYTES);
            }
            n_descriptors = rig->sim->n_descriptors;
            n_bytes = allocated_bytes();
        }
    }
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, ordeals, test_random_faults);
    return suite_run(&suite);
}
