#include "verify/verify.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "verify/controller.h"
#include "verify/units.h"

#define RUN_NS (25 * NS_PER_S)
#define CHECK_NS (1500 * NS_PER_MS)

typedef struct Runner {
    const VerifyOptions *options;
    Verification *verification;
    CpuSet readers; /* The CPUs that it may disturb. */
    uint64_t deadline_ns;
    bool out_of_memory;

    size_t kind;
    bool has_layout;
    Layout layout;
} Runner;

static const char *keep(Runner *runner, const char *text) {
    runner->out_of_memory |= !text;
    return text ?: "";
}

static void skip(Runner *runner, Outcome *outcome, const char *reason) {
    outcome->reason = keep(runner, arena_strdup(&runner->verification->arena, reason));
}

static const char *why_not_here(const Runner *runner, const Scenario *scenario) {
    const Layout *layout = &runner->layout;
    if (!runner->has_layout)
        return "every CPU of this kind is offline, excluded, isolated or outside its affinity";
    if (workload_has_partner(scenario->workload))
        return layout->partners[scenario->distance].why_not;
    return workload_uses_dram(scenario->workload) ? layout->nodes[scenario->distance].why_not
                                                  : NULL;
}

/* Its reason stays NULL if it is still to be measured. */
static Outcome start_outcome(Runner *runner, const Scenario *scenario, const Check *check) {
    const MetricSet *metrics = runner->verification->metrics;
    const char *core_type = metric_set_core_type(metrics, runner->kind);
    Outcome outcome = {
        .name = keep(runner, arena_printf(&runner->verification->arena, "%s/%s%s%s", scenario->name,
                                          check->name ?: check->metric, core_type ? "/" : "",
                                          core_type ?: "")),
        .scenario = scenario,
        .check = check,
        .core_type = core_type,
        .measurement = {.value = NAN},
        .metric = metric_set_find(metrics, runner->kind, check->metric),
    };
    /* What clusters add to a bound concerns only the socket's other nodes. */
    outcome.bound = scenario->distance == DISTANCE_OTHER_NODE ? outcome.metric.bound_with_clusters
                                                              : outcome.metric.bound;
    outcome.reason = outcome.metric.why_not ?: why_not_here(runner, scenario);
    if (!outcome.reason)
        outcome.reason = check_why_unknown(scenario, check, outcome.metric.requests);
    return outcome;
}

static int find_socket(const Runner *runner, const Outcome *outcome) {
    const Host *host = runner->options->host;
    int node = runner->layout.nodes[outcome->scenario->distance].number;
    bool is_at_memory = outcome->check->quantity == QUANTITY_BYTES_AT_MEMORY;
    for (size_t cpu = 0; is_at_memory && cpu < host->n_places; cpu++)
        if (host->places[cpu].known && host->places[cpu].numa_node == node)
            return host->places[cpu].socket;
    return host->places[runner->layout.cpu].socket;
}

/* The reads that a latency is the average of. Where they are sampled, any number of them will do.
 */
static double count_timed_reads(const CheckedMetric *metric, const Counts *counts) {
    for (size_t i = 0; i < metric->n_inputs; i++)
        if (text_ends_with(metric->labels[i], "_misses"))
            return counts->inputs[i];
    return weigh_counts(metric, 1, counts->inputs) > 0 ? counts->steps : 0;
}

static int measure_socket(const Counting *counting, Outcome *outcome, Workload *workload,
                          Measurement *ret, Error *error) {
    const CheckedMetric *metric = &outcome->metric;
    Counts counts;
    size_t n_units = 0;
    int r = units_measure(counting, metric, workload, &counts, &n_units, error);
    if (r < 0)
        return r;
    FormulaScope scope = {.seconds = ns_to_seconds(counts.running_ns), .units = (double)n_units};
    *ret = (Measurement){.steps = counts.steps};
    if (outcome->check->quantity == QUANTITY_RATE) {
        ret->value = weigh_counts(metric, 0, counts.inputs) / scope.seconds;
    } else {
        ret->value = formula_evaluate(metric->formula, counts.inputs, &scope) * (double)NS_PER_S;
        ret->denominator = count_timed_reads(metric, &counts);
    }
    memcpy(outcome->counts, counts.inputs, sizeof(counts.inputs));
    return 0;
}

static int measure(const Runner *runner, Outcome *outcome, Workload *workload, Measurement *ret,
                   Error *error) {
    const VerifyOptions *options = runner->options;
    const CheckedMetric *metric = &outcome->metric;
    Quantity quantity = outcome->check->quantity;
    uint64_t now_ns = options->kernel->now_ns(options->kernel);
    Counting counting = {
        .host = options->host,
        .kernel = options->kernel,
        .thread_kernel = options->thread_kernel,
        .cpu = runner->layout.cpu,
        .socket = find_socket(runner, outcome),
        .readers = &runner->readers,
        .deadline_ns = now_ns + CHECK_NS,
        .needs_whole_passes = outcome->scenario->workload == WORKLOAD_MULTIPLY,
    };
    if (quantity == QUANTITY_NANOSECONDS || quantity == QUANTITY_RATE)
        return measure_socket(&counting, outcome, workload, ret, error);
    if (metric->device)
        return controller_measure(&counting, metric, quantity == QUANTITY_BYTES_WRITTEN,
                                  &outcome->check->expectation, workload, &ret->value, error);

    Counts counts;
    int r = counting_measure(&counting, metric, workload, &counts, error);
    if (r < 0)
        return r;
    *ret = (Measurement){
        .value = quantity == QUANTITY_NUMERATOR
                     ? weigh_counts(metric, 0, counts.inputs) / counts.steps
                     : formula_evaluate(
                           metric->formula, counts.inputs,
                           &(FormulaScope){ns_to_seconds(counts.running_ns), 1, 1, 1, 1, 1}),
        .denominator = weigh_counts(metric, 1, counts.inputs),
        .steps = counts.steps,
    };
    memcpy(outcome->counts, counts.inputs, sizeof(counts.inputs));
    return 0;
}

static void conclude(Runner *runner, Outcome *outcome) {
    Arena *arena = &runner->verification->arena;
    const Check *check = outcome->check;
    const Measurement *measurement = &outcome->measurement;
    switch (judge(&check->expectation, outcome->bound, measurement)) {
    case FINDING_AGREES:
        outcome->result = RESULT_PASS;
        break;
    case FINDING_DIFFERS:
        outcome->result = RESULT_FAIL;
        bool exceeds_whole =
            !check->name && check->expectation.value == 1 && measurement->value > 1;
        const char *meaning = exceeds_whole ? "has a part that exceeds its whole" : check->meaning;
        outcome->reason = keep(runner, arena_printf(arena, "%s %s", check->metric, meaning));
        break;
    case FINDING_MISSED_EVENTS:
        outcome->result = RESULT_FAIL;
        outcome->reason = keep(
            runner,
            arena_printf(arena,
                         "%s cannot be trusted: its denominator counted %.0f where there "
                         "must have been at least %.0f",
                         check->metric, measurement->denominator,
                         ceil(check->expectation.min_denominator_per_step * measurement->steps)));
        break;
    case FINDING_ONLY_A_BOUND:
        outcome->reason = outcome->bound == BOUND_UPPER
                              ? "here the metric is only an upper bound, and may be this high"
                              : "here the metric is only a lower bound, and may be this low";
        break;
    case FINDING_TOO_FEW_STEPS:
        outcome->reason = "the workload caused too few events; " BUSY_ADVICE;
        break;
    }
}

static void run_check(Runner *runner, Outcome *outcome, Workload *workload) {
    Error error;
    Measurement measurement = {0};
    if (measure(runner, outcome, workload, &measurement, &error) < 0 ||
        workload->confirm(workload, &error) < 0) {
        skip(runner, outcome, error.message);
        return;
    }
    outcome->measurement = measurement;
    conclude(runner, outcome);
}

/* A shared line is at home in the counted core's node, since its home decides some responses. */
static WorkloadPlace place_of(const Layout *layout, const Scenario *scenario) {
    WorkloadPlace place = {layout->cpu, ANY_NODE, layout->partners[scenario->distance].number};
    if (workload_uses_dram(scenario->workload))
        place.node = layout->nodes[scenario->distance].number;
    else if (workload_has_partner(scenario->workload) && !layout->nodes[DISTANCE_LOCAL].why_not)
        place.node = layout->nodes[DISTANCE_LOCAL].number;
    return place;
}

static void run_scenario(Runner *runner, const Scenario *scenario) {
    const VerifyOptions *options = runner->options;
    Verification *verification = runner->verification;
    WorkloadPlace place = place_of(&runner->layout, scenario);
    CLEANUP(workload_free) Workload *workload = NULL; /* Made only if some check needs it. */
    Error error;
    int r = 0;

    for (size_t i = 0; i < scenario_n_checks(scenario); i++) {
        Outcome *outcome = &verification->outcomes[verification->n_outcomes++];
        *outcome = start_outcome(runner, scenario, &scenario->checks[i]);
        if (!outcome->reason && options->kernel->now_ns(options->kernel) > runner->deadline_ns)
            outcome->reason = "the time ran out; " BUSY_ADVICE;
        if (!outcome->reason && !workload && r == 0)
            r = options->new_workload(scenario->workload, place, options->host->root, &workload,
                                      &error);
        if (!outcome->reason && workload)
            run_check(runner, outcome, workload);
        else if (!outcome->reason)
            skip(runner, outcome, error.message);
        verification->n_results[outcome->result]++;
    }
}

int verify_run(const VerifyOptions *options, Verification **ret, Error *error) {
    CLEANUP(verification_free) Verification *verification = calloc(1, sizeof(*verification));
    if (!verification)
        return error_out_of_memory(error);
    const Host *host = options->host;
    Runner runner = {
        .options = options,
        .verification = verification,
        .readers = options->selected,
        .deadline_ns = options->kernel->now_ns(options->kernel) + RUN_NS,
    };
    cpu_set_intersect(&runner.readers, &host->online);
    cpu_set_subtract(&runner.readers, &host->isolated);
    CpuSet usable = runner.readers;
    cpu_set_intersect(&usable, &options->allowed);

    int r = metric_set_new(host, options->catalog, &verification->metrics, error);
    if (r < 0)
        return r;
    size_t n_kinds = metric_set_n_kinds(verification->metrics);
    size_t most_outcomes = n_kinds * n_scenarios * MAX_SCENARIO_CHECKS;
    verification->outcomes = ARENA_NEW(&verification->arena, Outcome, most_outcomes);
    if (!verification->outcomes)
        return error_out_of_memory(error);

    for (; runner.kind < n_kinds; runner.kind++) {
        const CpuSet *of_kind = metric_set_cpus(verification->metrics, runner.kind);
        runner.has_layout = layout_choose(host, &usable, of_kind, &runner.layout);
        for (size_t i = 0; i < n_scenarios; i++)
            run_scenario(&runner, &scenarios[i]);
    }
    if (runner.out_of_memory)
        return error_out_of_memory(error);
    *ret = TAKE(verification);
    return 0;
}

Verification *verification_free(Verification *verification) {
    if (!verification)
        return NULL;
    metric_set_free(verification->metrics);
    arena_done(&verification->arena);
    free(verification);
    return NULL;
}

bool verification_succeeded(const Verification *verification) {
    return verification->n_results[RESULT_PASS] > 0 && verification->n_results[RESULT_FAIL] == 0;
}
