#include "estimate/metric_value.h"

#include <string.h>

#include "estimate/standard_error.h"

/* Time passes once for the subjects, however many they are. */
static void gather_column(const PartSource *source, size_t set, size_t index, bool is_seconds,
                          float *values) {
    const Totals *totals = source->totals;
    size_t n_rows = totals->window.n_rows, subject = source->first_subject;
    window_read(&totals->window, totals_window_column(totals, subject, set) + index, values);
    while (++subject < source->end_subject) {
        float more[WINDOW_MAX_ROWS];
        window_read(&totals->window, totals_window_column(totals, subject, set) + index, more);
        for (size_t i = 0; i < n_rows; i++)
            values[i] = is_seconds ? MAX(values[i], more[i]) : values[i] + more[i];
    }
}

/* Keeps those of @values whose @seconds, which may be the same array, are not 0. */
static void drop_empty_rounds(float *values, const float *seconds, size_t n_rounds) {
    for (size_t i = 0, n_kept = 0; i < n_rounds; i++)
        if (seconds[i] > 0)
            values[n_kept++] = values[i];
}

/* Adds up the subjects in each round that has data, and each column into @sums. The result lasts
 * until the next call for the same totals. */
static RoundSeries gather_rounds(const PartSource *source, size_t set, double *sums) {
    size_t n_events = source->totals->planned->domain->sets[set].n_events;
    size_t n_rows = source->totals->window.n_rows;
    float *columns = source->totals->scratch;
    for (size_t i = 0; i <= n_events; i++) {
        gather_column(source, set, i, i == n_events, &columns[i * n_rows]);
        sums[i] = window_sum_values(&columns[i * n_rows], n_rows);
    }

    const float *seconds = &columns[n_events * n_rows];
    unsigned n_rounds = 0;
    for (size_t i = 0; i < n_rows; i++)
        n_rounds += seconds[i] > 0;
    for (size_t i = 0; n_rounds < n_rows && i <= n_events; i++)
        drop_empty_rounds(&columns[i * n_rows], seconds, n_rows);
    return (RoundSeries){n_events, n_rounds, n_rows, columns, sums, source->rounds_per_row};
}

/* Adds @values, which are in the order of a part's set, to that part's places in @inputs. */
static void add_part(const Metric *metric, size_t part, const double *values, double factor,
                     double *inputs) {
    for (size_t i = 0; i < metric->n_inputs; i++)
        if (metric->inputs[i].part == part)
            inputs[i] += factor * *values++;
}

static double weigh(const Metric *metric, size_t side, const double *inputs) {
    double total = 0;
    for (size_t i = 0; i < metric->n_inputs; i++)
        total += metric->weights[side][i] * inputs[i];
    return total;
}

/* How much the value moves per count of each input. */
static void find_slopes(const Metric *metric, double *inputs, const FormulaScope *scope,
                        double *slopes) {
    const double nudge = 1e-4;
    for (size_t i = 0; i < metric->n_inputs; i++) {
        double input = inputs[i];
        inputs[i] = input * (1 + nudge);
        double above = formula_evaluate(metric->formula, inputs, scope);
        inputs[i] = input * (1 - nudge);
        double below = formula_evaluate(metric->formula, inputs, scope);
        inputs[i] = input;
        slopes[i] = input > 0 ? (above - below) / (2 * nudge * input) : 0;
    }
}

static double error_of_part(const Metric *metric, size_t part, const RoundSeries *series,
                            const double *slopes, double seconds, double coverage) {
    double own_slopes[FORMULA_MAX_INPUTS + 1], factor = seconds / series->sums[series->n_inputs];
    for (size_t i = 0, n_own = 0; i < metric->n_inputs; i++)
        if (metric->inputs[i].part == part)
            own_slopes[n_own++] = slopes[i] * factor;
    return standard_error(series, own_slopes, coverage);
}

double metric_value_over_window(const Metric *metric, const PartSource *sources,
                                MetricValue *value) {
    /* Each part is scaled to the seconds of the first. */
    double inputs[FORMULA_MAX_INPUTS], sums[FORMULA_MAX_INPUTS + 1], seconds = 0;
    memset(inputs, 0, metric->n_inputs * sizeof(*inputs));
    RoundSeries series = {0};
    bool is_exact = true;
    for (size_t part = 0; part < metric->n_parts; part++) {
        series = gather_rounds(&sources[part], metric->parts[part].set, sums);
        seconds = part == 0 ? sums[series.n_inputs] : seconds;
        add_part(metric, part, sums, part == 0 ? 1 : seconds / sums[series.n_inputs], inputs);
        is_exact &= sources[part].coverage == 1;
    }
    for (size_t side = 0; side < 2 && metric->kind != METRIC_GAUGE; side++)
        value->rates[side] = weigh(metric, side, inputs) / seconds;
    if (metric->kind == METRIC_BANDWIDTH)
        return seconds;
    FormulaScope scope = sources->size;
    scope.seconds = seconds;
    value->value = formula_evaluate(metric->formula, inputs, &scope);
    value->standard_error = isnan(value->value) ? NAN : 0;
    if (is_exact || isnan(value->value))
        return seconds;

    /* The parts have their turns at independent times, so their variances add up. */
    double slopes[FORMULA_MAX_INPUTS];
    find_slopes(metric, inputs, &scope, slopes);
    for (size_t part = 0; part < metric->n_parts; part++) {
        if (sources[part].coverage == 1)
            continue;
        if (metric->n_parts > 1)
            series = gather_rounds(&sources[part], metric->parts[part].set, sums);
        value->standard_error =
            hypot(value->standard_error,
                  error_of_part(metric, part, &series, slopes, seconds, sources[part].coverage));
    }
    return seconds;
}

static bool totals_are_whole(const Metric *metric, const PartSource *sources) {
    for (size_t i = 0; i < metric->n_inputs; i++) {
        MetricInput input = metric->inputs[i];
        double scale = sources[input.part].totals->planned->domain->events[input.event].scale;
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
            add_part(metric, part, totals_of_set(source->totals, subject, set), 1, inputs);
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
