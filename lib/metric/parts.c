#include "metric/parts.h"

#include <string.h>

#include "formula/shape.h"

/* The totals of different parts do not cover the same instants, so nobody should divide them. */
static int find_weights(Metric *metric, Arena *arena) {
    double weights[2][FORMULA_MAX_INPUTS];
    for (size_t side = 0; side < 2; side++)
        memset(weights[side], 0, metric->n_inputs * sizeof(double));
    if (!metric->formula)
        return 0;
    if (metric->kind == METRIC_TOTAL)
        formula_as_sum(metric->formula, weights[0]);
    else if (metric->kind == METRIC_BANDWIDTH)
        formula_as_ratio(metric->formula, weights[0], weights[1]);
    else if (metric->n_parts == 1 && formula_as_ratio(metric->formula, weights[0], weights[1]))
        metric->kind = METRIC_RATIO;
    else
        metric->kind = METRIC_GAUGE;

    for (size_t side = 0; side < 2 && metric->kind != METRIC_GAUGE; side++) {
        double *kept = ARENA_NEW(arena, double, metric->n_inputs);
        if (!kept)
            return -ENOMEM;
        metric->weights[side] = memcpy(kept, weights[side], metric->n_inputs * sizeof(double));
    }
    return 0;
}

int parts_set_inputs(Metric *metric, const MetricInput *inputs, Arena *arena) {
    MetricInput *kept = ARENA_NEW(arena, MetricInput, metric->n_inputs);
    if (!kept)
        return -ENOMEM;
    metric->n_parts = 0;
    for (size_t i = 0; i < metric->n_inputs; i++) {
        size_t first = 0;
        while (inputs[first].domain != inputs[i].domain || inputs[first].part != inputs[i].part)
            first++;
        kept[i] = inputs[i];
        kept[i].part = first == i ? metric->n_parts++ : kept[first].part;
    }
    metric->inputs = kept;
    return find_weights(metric, arena);
}

/* Adds an input set to some domain for each part of @metric. */
static int add_sets(Arena *arena, Domain *domains, Metric *metric) {
    MetricPart *parts = ARENA_NEW(arena, MetricPart, metric->n_parts);
    metric->parts = parts;
    for (size_t part = 0; parts && part < metric->n_parts; part++) {
        size_t n_own = 0;
        for (size_t i = 0; i < metric->n_inputs; i++)
            n_own += metric->inputs[i].part == part;
        size_t *events = ARENA_NEW(arena, size_t, n_own), n_events = 0;
        if (!events)
            return -ENOMEM;
        for (size_t i = 0; i < metric->n_inputs; i++)
            if (metric->inputs[i].part == part) {
                parts[part].domain = metric->inputs[i].domain;
                events[n_events++] = metric->inputs[i].event;
            }
        Domain *domain = &domains[parts[part].domain];
        parts[part].set = domain->n_sets++;
        ((InputSet *)domain->sets)[parts[part].set] = (InputSet){metric, n_events, events};
    }
    return parts ? 0 : -ENOMEM;
}

int parts_make_sets(Resolution *resolution) {
    Arena *arena = &resolution->arena;
    Domain *domains = (Domain *)resolution->domains;
    size_t n_domains = resolution->n_domains, n_parts = 0;
    for (const Domain *domain = domains; domain < domains + n_domains; domain++)
        for (size_t i = 0; i < domain->n_metrics; i++)
            n_parts += domain->metrics[i].n_parts;
    for (Domain *domain = domains; domain < domains + n_domains; domain++) {
        domain->n_sets = 0;
        domain->sets = ARENA_NEW(arena, InputSet, n_parts);
        if (!domain->sets)
            return -ENOMEM;
    }
    for (const Domain *domain = domains; domain < domains + n_domains; domain++)
        for (size_t i = 0; i < domain->n_metrics; i++)
            if (add_sets(arena, domains, (Metric *)&domain->metrics[i]) < 0)
                return -ENOMEM;
    return 0;
}
