#include "summary/metric_view.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

MetricView metric_view_find(const DomainSnapshot *domain, const char *name) {
    for (size_t i = 0; i < domain->n_metrics; i++)
        if (strcmp(domain->metrics[i].name, name) == 0)
            return (MetricView){domain, &domain->metrics[i]};
    return (MetricView){domain, NULL};
}

bool metric_view_is_measured(MetricView view) {
    return view.metric && status_is_measured(view.metric->status);
}

const char *metric_view_figure_name(MetricView view) {
    return strcmp(view.metric->unit ?: "", "ratio") == 0 ? "_ratio" : view.metric->name;
}

const char *metric_view_unit_to_name(MetricView view) {
    const char *unit = view.metric->unit;
    return unit && text_starts_with(view.metric->name, VENDOR_PREFIX) && strcmp(unit, "ratio") != 0
               ? unit
               : NULL;
}

const char *metric_view_gap(MetricView view, const MetricValue *value) {
    if (!metric_view_is_measured(view))
        return status_name(view.metric->status);
    return value->coverage > 0 ? "no traffic" : "not counted";
}

double event_worst_coverage(const DomainSnapshot *domain, size_t event) {
    const EventSnapshot *it = &domain->events[event];
    double coverage = NAN;
    for (size_t i = 0; i < domain->n_scopes && status_is_measured(it->status); i++)
        coverage = fmin(coverage, it->values[i].coverage);
    return coverage;
}

size_t snapshot_count_cpus(const Snapshot *snapshot) {
    size_t n_cpus = 0;
    for (size_t i = 0; i < snapshot->n_domains; i++)
        if (snapshot->domains[i].is_per_cpu)
            n_cpus += snapshot->domains[i].n_places;
    return n_cpus;
}
