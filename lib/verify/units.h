/* One metric's group, open on each unit of an uncore PMU that serves one socket. */
#pragma once

#include "verify/counting.h"

/* Starts as {0}. */
typedef struct Units {
    size_t n_groups, capacity;
    MetricGroup *groups;
} Units;

typedef struct UnitCounts {
    double inputs[CHECKED_MAX_INPUTS]; /* Summed over the units, each scaled to the whole time. */
    uint64_t duration_ns;
    bool is_partial; /* Some unit's counters were shared, */
    bool has_gap;    /* or it had none at all. */
} UnitCounts;

/* Opens and starts them for counting->socket. Any error is a reason to skip. Call units_done()
 * either way. */
int units_open(Units *units, const Counting *counting, const CheckedMetric *metric, Error *error);
void units_done(Units *units);

UNUSED static inline void units_donep(Units *units) {
    units_done(units);
}

/* What they have counted since the last call. Returns 0 or a negative errno. */
int units_read(const Units *units, UnitCounts *ret);

/* Counts all that the socket does during some passes of @workload, whoever causes it. *ret_n_units
 * is how many units have counted. Any error is a reason to skip. */
int units_measure(const Counting *counting, const CheckedMetric *metric, Workload *workload,
                  Counts *ret, size_t *ret_n_units, Error *error);
