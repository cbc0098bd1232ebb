/* Loads whose mix changes with their intensity, and how well a collector on the simulated kernel
 * follows them. A busy CPU makes ten times the reads of a quiet one, and DRAM supplies 0.6 of them
 * instead of 0.1. Aborts on failure. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

typedef enum SwingKind {
    SWING_PERIODIC, /* Both phases have their exact lengths. */
    SWING_BURSTS,   /* The quiet one has an exponential length. */
    SWING_MARKOV,   /* Both have. */
    SWING_DRIFT,    /* A sine wave from quiet to busy and back. */
    /* Two services that are on or off, with periods that do not match. They retire as many
     * instructions, but the second makes a quarter of the reads, and DRAM supplies 0.1 of those. */
    SWING_TWO_SERVICES,
    SWING_UNRELATED,     /* Periodic, but instructions and cycles follow another period. */
    SWING_HIDDEN_BURSTS, /* As SWING_BURSTS, but instructions and cycles are steady. */
    SWING_RECORDED,
} SwingKind;

/* What has been counted by the end of one millisecond. */
typedef struct SwingCounts {
    double reads, dram_reads, work;
} SwingCounts;

typedef struct SwingLoad {
    SwingKind kind;
    double busy_seconds, quiet_seconds;
    unsigned n_cpus;
    bool independent;             /* Each CPU draws its own random lengths. */
    const SwingCounts *recording; /* It is played over and over. */
    size_t n_milliseconds;
} SwingLoad;

typedef struct SwingPlan {
    unsigned n_slots, n_holding; /* So many of the slots hold the metrics' group. */
    double duty;
    unsigned window_seconds;
    bool is_uncorrected;
    /* Unless it is 0, the collector starts anew for each window, and this one of its own counts. */
    unsigned nth_window;
} SwingPlan;

/* The DRAM share, and DRAM reads per second. */
enum { SWING_RATIO, SWING_RATE, N_SWING_METRICS };

typedef struct SwingScore {
    double with_bar; /* The share of windows that have a standard error. */
    double within;   /* The share of those whose truth is within two of it. */
    double width;    /* The standard error over the real error, each as a root mean square. */
} SwingScore;

typedef struct SwingResult {
    SwingScore scores[N_SWING_METRICS];
    double totals_error; /* Of numerator over denominator for the whole run, as a fraction. */
    /* Of what the total of all reads grew by in a window, as fractions. */
    double count_error_p99, count_error_mean;
    bool is_consistent; /* No total fell, and the share was always from 0 to 1. */
} SwingResult;

/* Runs @n_windows windows, one after the other. */
SwingResult swing_run(const SwingLoad *load, SwingPlan plan, size_t n_windows);
