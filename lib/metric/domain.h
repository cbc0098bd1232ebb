/* What is to be counted on each PMU, and the metrics that are derived from it. Plain values.
 * Domains refer to each other by their index in the Resolution. */
#pragma once

#include "event/event.h"
#include "formula/formula.h"

typedef struct MetricInput {
    size_t domain, event;
    size_t part; /* An index into the metric's parts. */
} MetricInput;

/* Those inputs of a metric that are counted together: an InputSet of some domain. */
typedef struct MetricPart {
    size_t domain, set;
} MetricPart;

typedef struct Metric {
    const char *name; /* "dram_read_ratio", or "custom_" and the user's name. */
    Origin origin;
    bool required;           /* A user's formula that is not optional: it must be planned. */
    bool may_take_turns;     /* If it fits no group, it is cut into parts that do. */
    Unavailable unavailable; /* Its own, or that of an input. */
    Priority priority;
    const char *set; /* As in ModelMetric. */
    SharedFamily family;
    const char *help;
    const char *expr; /* NULL if it has no definition here, and then no inputs either. */
    const char *requests;
    Bound bound;
    const char *caveat, *unit; /* May be NULL. */
    unsigned asked_facts;      /* Those of host/topology.h that its definition rests on. */

    MetricKind kind;
    const Formula *formula;
    size_t n_inputs, n_parts;
    const MetricInput *inputs; /* In the order of the formula's inputs. */
    const MetricPart *parts;
    const double *weights[2]; /* For each total, one weight per input, on its scaled count. */
} Metric;

/* Events that must be in one perf group, so that they count at the same instants. */
typedef struct InputSet {
    const Metric *metric;
    size_t n_events;
    const size_t *events; /* In the order in which they come among the metric's inputs. */
} InputSet;

/* What one copy of a PMU's counters counts for. */
typedef enum PmuScope { PMU_PER_CPU, PMU_PER_SOCKET } PmuScope;

/* One PMU and its events. The cores' domain also holds the software events, and a hybrid CPU has
 * two of them. An uncore domain stands for a family of like units. */
typedef struct Domain {
    const char *pmu_name;  /* "cpu_atom", "uncore_imc". NULL if the host has no such PMU. */
    const char *core_type; /* NULL unless the CPU is hybrid. */
    PmuScope scope;
    bool rotates;          /* We assign its counters, in turns if need be. Else the kernel does. */
    PmuLimits limits;      /* Its counters by the tables, if it rotates. The host may differ. */
    bool limits_are_known; /* False on an unlisted CPU, or where the kernel leaves us fewer. */
    size_t n_instances;    /* 0 for a PMU that counts per CPU. */
    const PmuInstance *instances;

    size_t n_events, n_sets;
    const Event *events;
    const InputSet *sets;
    /* So many more follow the events. Nobody asked for them and they have no series, but the plan
     * may keep them on to correct the others. */
    size_t n_offered;

    /* The metrics whose series get this domain's labels. Their inputs may be in any domain that
     * counts at least as finely. */
    size_t n_metrics;
    const Metric *metrics;
} Domain;

/* Returns NULL if neither the metric nor its name tells. */
const char *metric_unit(const Metric *metric);

/* Returns whether all inputs of @metric are counted in @domain. */
UNUSED static inline bool metric_stays_in_domain(const Metric *metric, size_t domain) {
    for (size_t i = 0; i < metric->n_parts; i++)
        if (metric->parts[i].domain != domain)
            return false;
    return true;
}

UNUSED static inline MetricMethod metric_method(const Metric *metric) {
    if (metric->n_parts <= 1)
        return metric->n_parts == 0 ? METHOD_NONE : METHOD_ONE_GROUP;
    return metric_stays_in_domain(metric, metric->parts[0].domain) ? METHOD_SEVERAL_TURNS
                                                                   : METHOD_SEVERAL_PMUS;
}

/* Returns whether two parts of @metric take turns on one PMU, whatever other PMUs it needs. */
UNUSED static inline bool metric_takes_turns(const Metric *metric) {
    for (size_t i = 0; i < metric->n_parts; i++)
        for (size_t k = 0; k < i; k++)
            if (metric->parts[i].domain == metric->parts[k].domain)
                return true;
    return false;
}
