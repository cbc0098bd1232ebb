#include "sample.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "collector/describe.h"
#include "estimate/placement.h"
#include "plan/planner.h"

#define RATIO(numerator, denominator)                                                              \
    .expr = "a / b", .kind = METRIC_RATIO, .total_ids = {numerator, denominator}

static const EventSnapshot events[N_EVENTS] = {
    [READS] = {.label = "builtin.reads"},
    [DRAM_READS] = {.label = "builtin.dram_reads"},
    [REMOTE_READS] = {.label = "builtin.remote_dram_reads"},
    [INSTRUCTIONS] = {.label = "instructions"},
    [CYCLES] = {.label = "cycles"},
    [PAGE_FAULTS] = {.label = "page-faults", .is_always_on = true},
};

static const MetricSnapshot metrics[N_METRICS] = {
    [DRAM_SHARE] = {"dram_read_ratio", .help = "Share of reads served by DRAM.",
                    .requests = "demand_data", RATIO(DRAM_READS, READS)},
    [REMOTE_SHARE] = {"remote_dram_read_ratio", .help = "Share of DRAM reads that are remote.",
                      .requests = "demand_data", RATIO(REMOTE_READS, DRAM_READS)},
    [IPC] = {"instructions_per_cycle", .help = "Instructions per cycle.",
             RATIO(INSTRUCTIONS, CYCLES)},
};

#define OFFCORE(value)                                                                             \
    .encoding = {.type = 4, .config = 0x1b7, .config1 = (value)}, .needs_counter = true,           \
    .constraint = {.general_mask = 0xf, .offcore_msrs = 3}
#define FIXED(code, mask)                                                                          \
    .encoding = {.config = (code)}, .needs_counter = true,                                         \
    .constraint = {.general_mask = 0xf, .fixed_mask = (mask)}

const MetricValue UNMEASURED = {NAN, NAN, {NAN, NAN}, {NAN, NAN}, NAN, .coverage = 0};

static void *must(void *pointer) {
    if (!pointer)
        abort();
    return pointer;
}

/* The real planner's plan, under the names that the sample's events and metrics have now. */
static void make_plan(Sample *sample) {
    Event planned[N_EVENTS] = {
        [READS] = {OFFCORE(0x10001)},
        [DRAM_READS] = {OFFCORE(0x73c000001)},
        [REMOTE_READS] = {OFFCORE(0x730000001)},
        [INSTRUCTIONS] = {FIXED(1, FIXED_INSTRUCTIONS)},
        [CYCLES] = {FIXED(0, FIXED_CYCLES)},
        [PAGE_FAULTS] = {.encoding = {.type = 1, .config = 2}},
    };
    for (size_t i = 0; i < N_EVENTS; i++)
        planned[i].label = sample->events[i].label;
    Metric named[N_METRICS];
    InputSet sets[N_METRICS];
    size_t inputs[N_METRICS][2];
    for (size_t i = 0; i < N_METRICS; i++) {
        named[i] = (Metric){.name = sample->metrics[i].name};
        inputs[i][0] = metrics[i].total_ids[0];
        inputs[i][1] = metrics[i].total_ids[1];
        sets[i] = (InputSet){&named[i], 2, inputs[i]};
    }
    Domain domain = {
        .rotates = true,
        .limits = {.n_general = 4, .fixed_mask = 7, .offcore_code = {0x1b7, 0x1bb}},
        .n_events = N_EVENTS,
        .events = planned,
        .n_sets = N_METRICS,
        .sets = sets,
    };
    CLEANUP(plan_free) Plan *plan = NULL;
    Error error;
    if (plan_new(&domain, &domain.limits, NULL, &plan, &error) < 0 ||
        describe_plan(&domain, plan, &sample->arena, &sample->domains[0].plan) < 0)
        abort();
}

static MetricValue ratio(double numerator, double denominator, double standard_error) {
    return (MetricValue){.value = numerator / denominator,
                         .standard_error = standard_error,
                         .rates = {numerator, denominator},
                         .coverage = 0.5};
}

static void half_cover_events(Sample *sample, size_t n_scopes) {
    EventValue *values = must(ARENA_NEW(&sample->arena, EventValue, n_scopes));
    for (size_t i = 0; i < n_scopes; i++)
        values[i].coverage = 0.5;
    for (size_t i = 0; i < N_EVENTS; i++)
        sample->events[i].values = values;
}

Sample *sample_new(void) {
    Sample *sample = must(calloc(1, sizeof(*sample)));
    for (size_t i = 0; i < N_EVENTS; i++)
        sample->events[i] = events[i];
    for (size_t i = 0; i < N_METRICS; i++) {
        sample->metrics[i] = metrics[i];
        sample->metrics[i].values = sample->metrics[i].node_values = sample->node_values[i];
    }
    for (int i = 0; i < N_NODES; i++)
        sample->nodes[i] = (Scope){i, i, -1, -1};

    sample->node_values[DRAM_SHARE][0] = ratio(30e6, 75e6, 0.002);
    sample->node_values[DRAM_SHARE][1] = ratio(10e6, 50e6, 0.02);
    sample->node_values[REMOTE_SHARE][0] = ratio(3e6, 30e6, 0.001);
    sample->node_values[REMOTE_SHARE][1] = ratio(7e6, 10e6, 0.0075);
    sample->node_values[IPC][0] = ratio(3e9, 2e9, 0);
    sample->node_values[IPC][1] = ratio(1.25e9, 2e9, 0);

    sample->domains[0] = (DomainSnapshot){
        .pmu_name = "cpu",
        .is_per_cpu = true,
        .n_places = 8,
        .slice_ns = 100 * NS_PER_MS,
        .window_ns = 30 * NS_PER_S,
        .n_scopes = N_NODES,
        .n_nodes = N_NODES,
        .scopes = sample->nodes,
        .nodes = sample->nodes,
        .n_events = N_EVENTS,
        .n_metrics = N_METRICS,
        .events = sample->events,
        .metrics = sample->metrics,
    };
    half_cover_events(sample, N_NODES);
    make_plan(sample);
    sample->snapshot = (Snapshot){
        .cpu_id = "GenuineIntel-6-6A-6",
        .microarchitecture = "icelake-sp",
        .model_name = "Made-up CPU",
        .host_name = "db-17",
        .checked = "lab",
        .age_seconds = 0.3,
        .duty = 1,
        .n_domains = 1,
        .domains = sample->domains,
        .problems = &sample->problem,
    };
    sample->reloads.last_successful = true;
    return sample;
}

Sample *sample_free(Sample *sample) {
    arena_done(&sample->arena);
    free(sample);
    return NULL;
}

void sample_aggregate_by_cpu(Sample *sample, size_t n_cpus) {
    Scope *scopes = must(ARENA_NEW(&sample->arena, Scope, n_cpus));
    sample->cpu_values = must(ARENA_NEW(&sample->arena, MetricValue, N_METRICS * n_cpus));
    for (size_t cpu = 0; cpu < n_cpus; cpu++) {
        int node = cpu >= n_cpus / 2;
        scopes[cpu] = (Scope){node, node, (int)(cpu & ~1U), (int)cpu};
        for (size_t metric = 0; metric < N_METRICS; metric++) {
            MetricValue *value = &sample->cpu_values[metric * n_cpus + cpu];
            *value = sample->node_values[metric][node];
            value->value *= 1 + 0.4 * sin((double)(cpu - cpu % 8));
        }
    }
    DomainSnapshot *domain = &sample->domains[0];
    domain->n_places = domain->n_scopes = n_cpus;
    domain->scopes = scopes;
    half_cover_events(sample, n_cpus);
    for (size_t metric = 0; metric < N_METRICS; metric++)
        sample->metrics[metric].values = &sample->cpu_values[metric * n_cpus];
}

void sample_add_bandwidth(Sample *sample) {
    static const Scope sockets[N_NODES] = {{0, -1, -1, -1}, {1, -1, -1, -1}};
    static const EventValue whole[N_NODES] = {{.coverage = 1}, {.coverage = 1}};
    static const EventSnapshot counts[] = {
        {"cas_count_read", .is_always_on = true, .values = whole},
        {"cas_count_write", .is_always_on = true, .values = whole}};
    sample->bandwidth = (MetricSnapshot){"memory_bandwidth", "Bytes at the memory controllers.",
                                         .kind = METRIC_BANDWIDTH, .values = sample->memory_values,
                                         .node_values = sample->memory_values};
    sample->memory_values[0] = (MetricValue){NAN, NAN, .rates = {42.5e9, 11e9}, .coverage = 1};
    sample->memory_values[1] = (MetricValue){NAN, NAN, .rates = {8e9, 750e6}, .coverage = 1};

    sample->domains[sample->snapshot.n_domains++] = (DomainSnapshot){
        .pmu_name = "uncore_imc",
        .n_places = 12,
        .window_ns = 30 * NS_PER_S,
        .plan = {.n_groups = 1},
        .n_scopes = N_NODES,
        .n_nodes = N_NODES,
        .scopes = sockets,
        .nodes = sockets,
        .n_events = ARRAY_SIZE(counts),
        .n_metrics = 1,
        .events = counts,
        .metrics = &sample->bandwidth,
    };
}

/* Keeps the rows sorted by path. */
static WorkloadSnapshot *add_workload(Sample *sample, const char *path) {
    WorkloadsSnapshot *all = &sample->workloads;
    if (!sample->snapshot.workloads)
        all->other = (WorkloadSnapshot){"other", .placement = placement_unknown()};
    all->workloads = sample->rows;
    sample->snapshot.workloads = all;
    if (strcmp(path, "other") == 0)
        return &all->other;

    size_t row = all->n_workloads++;
    for (; row > 0 && strcmp(sample->rows[row - 1].path, path) > 0; row--)
        sample->rows[row] = sample->rows[row - 1];
    WorkloadName *name = must(ARENA_NEW(&sample->arena, WorkloadName, 1));
    const char *slash = strrchr(path, '/');
    snprintf(name->name, sizeof(name->name), "%s", slash ? slash + 1 : path);
    sample->rows[row] = (WorkloadSnapshot){path, name, .placement = placement_unknown()};
    return &sample->rows[row];
}

Placement *sample_add_cgroup(Sample *sample, const char *path, double remote_rate,
                             double dram_rate) {
    size_t index = sample->cgroups.n_cgroups++;
    const double rates[] = {dram_rate, 4 * dram_rate, remote_rate, dram_rate, 3e8, 4e8};
    for (size_t i = 0; i < MAX_SPLIT_METRICS; i++) {
        const double *pair = &rates[2 * (i % N_METRICS)];
        memcpy(&sample->cgroup_rates[index][2 * i], pair, 2 * sizeof(*pair));
        sample->cgroup_ratios[index][i] = pair[0] / pair[1];
        sample->cgroup_metrics[i] =
            i < N_METRICS ? metrics[i].name
                          : must(arena_printf(&sample->arena, "custom_long_name_%zu_ratio", i));
    }
    sample->cgroup_values[index] = (CgroupValues){.path = path,
                                                  .metric_rates = sample->cgroup_rates[index],
                                                  .metric_values = sample->cgroup_ratios[index]};
    sample->cgroups.coverage = 1;
    sample->cgroups.n_metrics = N_METRICS;
    sample->cgroups.metric_names = sample->cgroup_metrics;
    sample->cgroups.cgroups = sample->cgroup_values;
    sample->snapshot.cgroups = &sample->cgroups;

    WorkloadSnapshot *workload = add_workload(sample, path);
    workload->values = &sample->cgroup_values[index];
    Placement *placement = &workload->placement;
    placement->verdict = dram_rate > 0 ? VERDICT_LOCAL : VERDICT_IDLE;
    placement->cpus = dram_rate > 0 ? 2.5 : 0;
    placement->dram_reads_per_second = dram_rate;
    placement->remote_reads_per_second = remote_rate;
    placement->measured_remote_ratio = dram_rate >= 1e4 ? remote_rate / dram_rate : NAN;
    return placement;
}

void sample_add_problem(Sample *sample, Status status, const char *cause, const char *remedy) {
    sample->problem.status = status;
    snprintf(sample->problem.cause, sizeof(sample->problem.cause), "%s", cause);
    snprintf(sample->problem.remedy, sizeof(sample->problem.remedy), "%s", remedy);
    sample->snapshot.n_problems = 1;
}

void sample_leave_unmeasured(Sample *sample, size_t metric, Status status) {
    sample->metrics[metric].status = status;
    for (size_t node = 0; node < N_NODES; node++)
        sample->node_values[metric][node] = UNMEASURED;
}

void sample_put_text_everywhere(Sample *sample, const char *text) {
    sample->snapshot.cpu_id = sample->snapshot.microarchitecture = text;
    sample->snapshot.model_name = sample->domains[0].core_type = sample->domains[0].pmu_name = text;
    sample->snapshot.host_name = sample->snapshot.checked = text;
    sample->reloads.last_error = sample->reloads.restart_note = text;
    sample->events[READS].label = sample->events[PAGE_FAULTS].label = text;
    sample->metrics[IPC].name = text;
    for (MetricSnapshot *metric = sample->metrics; metric < sample->metrics + N_METRICS; metric++)
        metric->help = metric->expr = metric->requests = metric->caveat = text;
    make_plan(sample);
    sample_add_problem(sample, STATUS_ERROR, text, text);
    sample_add_cgroup(sample, text, 0, 0);
    sample_add_cgroup(sample, text, 9e6, 10e6);
    sample->cgroup_metrics[IPC] = text;
}
