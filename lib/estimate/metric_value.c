#include "estimate/metric_value.h"

#include <float.h>
#include <string.h>

/* With a larger shortfall, the turns say too little of the load to give an error. */
#define MAX_SHORTFALL 2
/* The error fades out as the missed share of the time falls below this. */
#define SMALL_MISSED_SHARE 0.02

/* Adds @values, which are in the order of a part's set, to that part's places in @inputs. */
static void add_part(const Metric *metric, size_t part, const double *values, double *inputs) {
    for (size_t i = 0; i < metric->n_inputs; i++)
        if (metric->inputs[i].part == part)
            inputs[i] += *values++;
}

static double weigh(const Metric *metric, size_t side, const double *inputs) {
    double total = 0;
    for (size_t i = 0; i < metric->n_inputs; i++)
        total += metric->weights[side][i] * inputs[i];
    return total;
}

/* The part that takes turns in the longest rounds, or PLAN_NONE if all were always counted. */
static size_t find_coarsest_part(const Metric *metric, const PartSource *sources) {
    size_t found = PLAN_NONE;
    for (size_t i = 0; i < metric->n_parts; i++)
        if (sources[i].coverage < 1 &&
            (found == PLAN_NONE ||
             sources[i].totals->window.n_rows < sources[found].totals->window.n_rows))
            found = i;
    return found;
}

/* Keeps the blocks that have @seconds, and returns their number. */
static size_t keep_counted(const BlockRow values, const BlockRow seconds, size_t n_blocks,
                           double *ret) {
    size_t n_kept = 0;
    for (size_t i = 0; i < n_blocks; i++)
        if (seconds[i] > 0)
            ret[n_kept++] = values[i];
    return n_kept;
}

static void add_always_on(const Metric *metric, const PartSource *sources, size_t coarsest,
                          const InputBlocks *inputs, Blocks *blocks) {
    const Plan *plan = sources[coarsest].totals->planned->plan;
    const double *seconds = inputs->seconds[coarsest];
    BlockRow row;
    blocks->n_always_on = plan->n_always_on;
    for (size_t i = 0; i < plan->n_always_on; i++) {
        always_on_blocks_gather(&sources[coarsest], i, inputs->n_blocks, row);
        keep_counted(row, seconds, inputs->n_blocks, blocks->always_on[i]);
    }

    blocks->shortfall = 1;
    blocks->is_confounded = false;
    double gaps[MAX_BLOCKS];
    for (size_t i = 0; plan->n_always_on > 0 && i < metric->n_parts; i++) {
        if (sources[i].totals != sources[coarsest].totals)
            continue;
        always_on_blocks_gather(&sources[i], plan->n_always_on + metric->parts[i].set,
                                inputs->n_blocks, row);
        keep_counted(row, seconds, inputs->n_blocks, gaps);
        standard_error_weigh_gaps(blocks, gaps);
    }
}

static double input_scale(const Metric *metric, const PartSource *sources, size_t index) {
    MetricInput input = metric->inputs[index];
    return sources[input.part].totals->planned->domain->events[input.event].scale;
}

/* It leaves out the block that shifts the value most. If a job began in that one, the error is that
 * of the quiet time before. */
static float find_sensitivity(const Metric *metric, const PartSource *sources,
                              const InputBlocks *blocks, const BlockRow shifts,
                              const FormulaScope *scope) {
    size_t left_out = 0;
    for (size_t i = 1; i < blocks->n_blocks; i++)
        left_out = fabs(shifts[i]) > fabs(shifts[left_out]) ? i : left_out;
    double inputs[FORMULA_MAX_INPUTS], most = 0;
    input_blocks_sum(blocks, metric, left_out, inputs);
    double value = formula_evaluate(metric->formula, inputs, scope);
    for (size_t i = 0; i < metric->n_inputs; i++) {
        double input = inputs[i], scale = input_scale(metric, sources, i);
        double n_added = MAX(input / scale * FLT_EPSILON, 1); /* Enough to outlast rounding. */
        inputs[i] += n_added * scale;
        most = fmax(most, fabs(formula_evaluate(metric->formula, inputs, scope) - value) / n_added);
        inputs[i] = input;
    }
    return (float)MIN(most, FLT_MAX);
}

/* The whole formula is evaluated anew without each block, so inputs that move together cancel. */
static ErrorGap find_error(const Metric *metric, const PartSource *sources, size_t coarsest,
                           const InputBlocks *inputs, const FormulaScope *scope,
                           MetricValue *value) {
    Blocks blocks;
    BlockRow shifts;
    const double *seconds = inputs->seconds[coarsest];
    blocks.n_blocks = keep_counted(seconds, seconds, inputs->n_blocks, blocks.seconds);
    if (blocks.n_blocks < STANDARD_ERROR_MIN_ROUNDS)
        return ERROR_FEW_ROUNDS;
    for (size_t i = 0; i < inputs->n_blocks; i++) {
        double others[FORMULA_MAX_INPUTS];
        input_blocks_sum(inputs, metric, i, others);
        shifts[i] = value->value - formula_evaluate(metric->formula, others, scope);
        if (isnan(shifts[i]))
            return ERROR_FEW_ROUNDS;
    }
    keep_counted(shifts, seconds, inputs->n_blocks, blocks.shifts);

    add_always_on(metric, sources, coarsest, inputs, &blocks);
    if (blocks.shortfall > MAX_SHORTFALL)
        return ERROR_MISSED_BURSTS;
    double missed = 0;
    for (size_t i = 0; i < metric->n_parts; i++)
        missed = MAX(missed, 1 - sources[i].coverage);
    value->standard_error = standard_error(&blocks) * MIN(missed / SMALL_MISSED_SHARE, 1);
    value->sensitivity = find_sensitivity(metric, sources, inputs, shifts, scope);
    return ERROR_KNOWN;
}

double metric_value_over_window(const Metric *metric, const PartSource *sources,
                                MetricValue *value) {
    size_t coarsest = find_coarsest_part(metric, sources);
    bool is_exact = coarsest == PLAN_NONE;
    InputBlocks blocks;
    input_blocks_gather(&blocks, metric, sources,
                        is_exact ? 1 : MIN(sources[coarsest].totals->window.n_rows, MAX_BLOCKS));
    double inputs[FORMULA_MAX_INPUTS], seconds = blocks.seconds[0][MAX_BLOCKS];
    input_blocks_sum(&blocks, metric, PLAN_NONE, inputs);
    for (size_t side = 0; side < 2 && metric->kind != METRIC_GAUGE; side++)
        value->rates[side] = weigh(metric, side, inputs) / seconds;
    if (metric->kind == METRIC_BANDWIDTH)
        return seconds;
    FormulaScope scope = sources->size;
    scope.seconds = seconds;
    value->value = formula_evaluate(metric->formula, inputs, &scope);
    value->standard_error = is_exact && !isnan(value->value) ? 0 : NAN;
    if (!is_exact && !isnan(value->value))
        value->error_gap = find_error(metric, sources, coarsest, &blocks, &scope, value);
    return seconds;
}

static bool totals_are_whole(const Metric *metric, const PartSource *sources) {
    for (size_t i = 0; i < metric->n_inputs; i++) {
        double scale = input_scale(metric, sources, i);
        for (size_t side = 0; side < 2; side++)
            if (metric->weights[side][i] * scale != floor(metric->weights[side][i] * scale))
                return false;
    }
    return true;
}

void metric_value_since_start(const Metric *metric, const PartSource *sources, MetricValue *value) {
    double inputs[FORMULA_MAX_INPUTS], running_seconds = 0;
    memset(inputs, 0, metric->n_inputs * sizeof(*inputs));
    for (size_t part = 0; part < metric->n_parts; part++) {
        const PartSource *source = &sources[part];
        size_t set = metric->parts[part].set;
        for (size_t subject = source->first_subject; subject < source->end_subject; subject++) {
            add_part(metric, part, totals_of_set(source->totals, subject, set), inputs);
            if (part == 0)
                running_seconds += totals_set_running_seconds(source->totals, subject, set);
        }
    }
    value->running_seconds = running_seconds > 0 ? running_seconds : NAN;
    if (metric->kind == METRIC_GAUGE)
        return;
    bool is_whole = totals_are_whole(metric, sources);
    for (size_t side = 0; side < 2; side++) {
        double total = weigh(metric, side, inputs);
        value->totals[side] = is_whole ? floor(total) : total;
    }
}
