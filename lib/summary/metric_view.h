/* One metric of a snapshot together with its domain, and what else is looked up in domains. */
#pragma once

#include "snapshot/snapshot.h"

#define REMOTE_SHARE_METRIC "remote_dram_read_ratio"

typedef struct MetricView {
    const DomainSnapshot *domain;
    const MetricSnapshot *metric; /* NULL if it was looked for and is not configured. */
} MetricView;

MetricView metric_view_find(const DomainSnapshot *domain, const char *name);
bool metric_view_is_measured(MetricView view);
/* The name by which figure_metric() is to choose its form, as the unit may say more. */
const char *metric_view_figure_name(MetricView view);
/* A vendor's unit, which neither the metric's name nor its figure shows; else NULL. */
const char *metric_view_unit_to_name(MetricView view);
/* Why @value holds no number: "no traffic", "not counted" or the metric's status. */
const char *metric_view_gap(MetricView view, const MetricValue *value);

/* Over the domain's scopes. NaN if the event is not measured. */
double event_worst_coverage(const DomainSnapshot *domain, size_t event);
size_t snapshot_count_cpus(const Snapshot *snapshot); /* The selected ones. */
