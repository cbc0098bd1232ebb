/* The terms that a metric's definition shares with its values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The labels of one series. One that the aggregation or the CPU does not have is -1. */
typedef struct Scope {
    int socket, numa_node, core, cpu;
} Scope;

/* Whether a metric is what its name says, or at least or at most that. */
typedef enum Bound { BOUND_EXACT, BOUND_LOWER, BOUND_UPPER } Bound;

/* How much of the counters' time a metric gets, where they take turns. */
typedef enum Priority { PRIORITY_LOW = -1, PRIORITY_NORMAL, PRIORITY_HIGH } Priority;

/* A vendor's metric is asked for with the first before its name, and served with the second. */
#define VENDOR_MARK "vendor:"
#define VENDOR_PREFIX "vendor_"

typedef enum MetricKind {
    METRIC_GAUGE,     /* Only a gauge. */
    METRIC_RATIO,     /* A gauge, and two totals: its numerator and its denominator. */
    METRIC_BANDWIDTH, /* No formula and no gauge. The totals are bytes read and bytes written. */
    METRIC_TOTAL,     /* No gauge. Its formula is a sum of counts, and that is the first total. */
} MetricKind;

/* Where the metrics of a set are exported as one family, in which a label tells them apart. */
typedef struct SharedFamily {
    const char *name; /* Without "pmu_" and "_total". NULL for a metric that has its own. */
    const char *help, *label, *value;
} SharedFamily;

/* How a metric's inputs are counted. One that has no inputs on this host has no method. */
typedef enum MetricMethod {
    METHOD_NONE,
    METHOD_ONE_GROUP,
    METHOD_SEVERAL_TURNS,
    METHOD_SEVERAL_PMUS,
} MetricMethod;

/* Why a value has no standard error. */
typedef enum ErrorGap {
    ERROR_KNOWN,
    ERROR_FEW_ROUNDS,    /* Or all of its traffic fell into one block of them. */
    ERROR_MISSED_BURSTS, /* An always-on event shows bursts that its turns hardly saw. */
} ErrorGap;

/* Orders by socket, then node, core and CPU. */
int scope_compare(const Scope *a, const Scope *b);
/* Returns the index of @scope among the ascending @scopes, or @n_scopes. */
size_t scope_find(const Scope *scope, const Scope *scopes, size_t n_scopes);
bool metric_kind_has_gauge(MetricKind kind);
const char *method_name(MetricMethod method); /* As in "one_group"; NULL for METHOD_NONE. */
const char *bound_name(Bound bound);          /* "exact", "lower" or "upper". */
const char *error_gap_name(ErrorGap gap);     /* NULL for ERROR_KNOWN. */
const char *error_gap_sentence(ErrorGap gap);
