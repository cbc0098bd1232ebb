/* The metrics that vendors' files define for one CPU. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/name_map.h"

#define METRIC_LIST_MAX 4096
#define METRIC_MAX_NAME_LENGTH 200

/* What a name stands for in a formula of Intel's perfmon. */
typedef struct MetricAlias {
    const char *alias, *name;
} MetricAlias;

/* A metric as its file gives it. Its texts, but for the formulas, are printable or NULL. */
typedef struct VendorMetric {
    const char *name;
    const char *perf_name; /* What perf calls a metric of Intel's top-down method. */
    Origin origin;
    const char *pmu_name; /* "cpu_core" or "cpu_atom"; NULL if it is for any core. */
    const char *help;
    const char *groups; /* Separated by semicolons. */
    const char *expr;
    const char *short_expr; /* The same with references, where @expr has them written out. */
    double scale;           /* The formula's value times this is in @unit. */
    const char *unit;
    const char *unusable; /* What is wrong with its entry. */

    bool is_perfmons;
    bool needs_whole_cores; /* It means nothing for one thread of a core. */
    size_t n_aliases;
    const MetricAlias *aliases;

    unsigned source; /* The list sets these two. */
    size_t index;
} VendorMetric;

typedef struct MetricList MetricList;

MetricList *metric_list_new(void); /* NULL when out of memory. */
MetricList *metric_list_free(MetricList *list);
DEFINE_CLEANUP(MetricList, metric_list_free);

/* What is added from now on replaces the metrics of the same names that were added before. */
void metric_list_begin_source(MetricList *list);
/* Where the texts of what is added must live. */
Arena *metric_list_arena(MetricList *list);
/* Of one source, the first metric of a name stays. Returns 0, -ENOMEM or -E2BIG. */
int metric_list_add(MetricList *list, const VendorMetric *metric, Error *error);
/* Notes how many cycles @event takes to retire, on the vendor's average. Returns 0 or -ENOMEM. */
int metric_list_add_latency(MetricList *list, const char *event, double cycles);

/* These list all that were added, in that order, replaced ones too. */
size_t metric_list_size(const MetricList *list);
const VendorMetric *metric_list_get(const MetricList *list, size_t index);

/* Returns the metric that is called @name, in any letter case, for the cores of @pmu_name, or NULL.
 * A NULL @pmu_name takes any. If @referrer is set, the metrics of its own source come first. */
const VendorMetric *metric_list_find(const MetricList *list, const char *name, const char *pmu_name,
                                     const VendorMetric *referrer);
/* Returns whether no later source has replaced @metric. */
bool metric_list_is_current(const MetricList *list, const VendorMetric *metric);
/* Returns NaN if no source tells. */
double metric_list_latency(const MetricList *list, const char *event);

/* Copies the next group of *rest into @name, and moves on. Returns false after the last. */
bool metric_next_group(const char **rest, char name[static METRIC_MAX_NAME_LENGTH + 1]);
bool metric_is_in_group(const VendorMetric *metric, const char *group);
