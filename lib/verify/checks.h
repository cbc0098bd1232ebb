/* The workloads, and what each metric must read during them. */
#pragma once

#include "verify/judge.h"
#include "verify/layout.h"
#include "verify/workload.h"

typedef enum Quantity {
    QUANTITY_VALUE,           /* The metric itself. */
    QUANTITY_NUMERATOR,       /* For each step. */
    QUANTITY_BYTES,           /* The metric's first total, for each byte of the workload. */
    QUANTITY_BYTES_AT_MEMORY, /* The same, in the socket that has the memory and not the CPU. */
    QUANTITY_BYTES_WRITTEN,   /* Its second total. */
    QUANTITY_NANOSECONDS,     /* A latency, of all reads that the socket makes meanwhile. */
    QUANTITY_RATE,            /* What the socket's total grows by in a second. */
} Quantity;

typedef struct Check {
    const char *metric;
    Expectation expectation;
    const char *meaning; /* Of a failure. It follows the metric's name. */
    Quantity quantity;
    const char *name; /* Of the quantity, unless that is the metric itself. */
} Check;

#define MAX_SCENARIO_CHECKS 8

typedef struct Scenario {
    const char *name, *description;
    WorkloadKind workload;
    Distance distance;                 /* Of its memory or its partner. */
    Check checks[MAX_SCENARIO_CHECKS]; /* Up to one without a metric. */
} Scenario;

extern const Scenario scenarios[];
extern const size_t n_scenarios;

size_t scenario_n_checks(const Scenario *scenario);

/* Why the answer is not known for a metric that covers these @requests; else NULL. */
const char *check_why_unknown(const Scenario *scenario, const Check *check, const char *requests);
