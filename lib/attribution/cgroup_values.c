#include "attribution/cgroup_values.h"

#include <string.h>

#include "estimate/metric_value.h"

/* The runs of one row. */
typedef struct Row {
    double *events, *totals, *rates, *ratios;
} Row;

static Row split_row(const CgroupRows *rows, double *values) {
    const CgroupSeries *series = &rows->plan->cgroup_series;
    double *totals = values + series->n_events, *rates = totals + 2 * series->n_metrics;
    return (Row){values, totals, rates, rates + 2 * series->n_metrics};
}

int cgroup_rows_init(CgroupRows *rows, const HostPlan *plan, const Totals *totals,
                     size_t max_subjects, Arena *arena) {
    size_t width = plan->cgroup_series.n_events + 5 * plan->cgroup_series.n_metrics;
    *rows = (CgroupRows){
        .plan = plan,
        .totals = totals,
        .width = width,
        .blank = ARENA_NEW(arena, double, width),
        .values = ARENA_NEW(arena, double, max_subjects *width),
    };
    return rows->blank && rows->values ? 0 : -ENOMEM;
}

static void choose_in_domain(Row blank, const DomainPlan *planned, const Derived *derived) {
    size_t n_scopes = planned->places.n_scopes;
    for (size_t i = 0; i < planned->domain->n_events * n_scopes; i++) {
        size_t series = planned->cgroup_events[i / n_scopes];
        if (series != PLAN_NONE && !isnan(derived->events[i].total))
            blank.events[series] = 0;
    }
    for (size_t i = 0; i < planned->domain->n_metrics * n_scopes; i++) {
        size_t series = planned->cgroup_metrics[i / n_scopes];
        for (size_t side = 0; side < 2 && series != PLAN_NONE; side++)
            if (!isnan(derived->metrics[i].totals[side]))
                blank.totals[2 * series + side] = blank.rates[2 * series + side] = 0;
    }
}

void cgroup_rows_choose(CgroupRows *rows, const Derived *derived) {
    for (size_t i = 0; i < rows->width; i++)
        rows->blank[i] = NAN;
    for (size_t i = 0; i < rows->plan->n_domains; i++)
        if (rows->plan->domains[i].splits_cgroups)
            choose_in_domain(split_row(rows, rows->blank), &rows->plan->domains[i], &derived[i]);
}

static void add_metric(Row row, size_t series, const Metric *metric, bool is_planned,
                       const Totals *totals, size_t subject) {
    PartSource sources[FORMULA_MAX_INPUTS];
    for (size_t i = 0; i < metric->n_parts; i++)
        sources[i] = (PartSource){totals, subject, subject + 1, .coverage = 1};
    MetricValue value = NO_METRIC_VALUE;
    metric_value_since_start(metric, sources, &value);
    /* A cgroup has no counts in rounds in which it did not run, but that time has passed too. */
    double seconds = is_planned ? metric_value_over_window(metric, sources, &value) : 0;
    double share = seconds > 0 ? seconds / ns_to_seconds(totals->window.span_ns) : 0;
    for (size_t side = 0; side < 2; side++) {
        row.totals[2 * series + side] += value.totals[side];
        row.rates[2 * series + side] += share > 0 ? value.rates[side] * share : 0;
    }
}

CgroupValues cgroup_rows_fill(CgroupRows *rows, size_t subject, const char *path) {
    Row row = split_row(rows, memcpy(&rows->values[subject * rows->width], rows->blank,
                                     rows->width * sizeof(*rows->blank)));
    for (size_t d = 0; d < rows->plan->n_domains; d++) {
        const DomainPlan *planned = &rows->plan->domains[d];
        const Domain *domain = planned->domain;
        for (size_t i = 0; i < domain->n_events; i++)
            if (planned->cgroup_events[i] != PLAN_NONE)
                row.events[planned->cgroup_events[i]] +=
                    totals_of_event(&rows->totals[d], subject, i);
        for (size_t i = 0; i < domain->n_metrics; i++)
            if (planned->cgroup_metrics[i] != PLAN_NONE)
                add_metric(row, planned->cgroup_metrics[i], &domain->metrics[i],
                           host_plan_has_metric(rows->plan, &domain->metrics[i]), &rows->totals[d],
                           subject);
    }
    for (size_t i = 0; i < rows->plan->cgroup_series.n_metrics; i++)
        row.ratios[i] = row.rates[2 * i + 1] > 0 ? row.rates[2 * i] / row.rates[2 * i + 1] : NAN;
    return (CgroupValues){.path = path,
                          .events = row.events,
                          .metric_totals = row.totals,
                          .metric_rates = row.rates,
                          .metric_values = row.ratios};
}
