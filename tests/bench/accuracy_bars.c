/* The errors of counts, and how well pmu_derived_standard_error describes the real error, on the
 * simulated kernel.
 * usage: accuracy_bars SLOTS HOLDING DUTY WINDOW_SECONDS WINDOWS[@N] corrected|plain LOAD...
 * HOLDING of the SLOTS hold the metrics' group. With N, each window is the Nth after a start. A
 * LOAD is `all`, `one:MS`, `two:MS`, `unrelated:MS` or a file from record_counts. Prints one row
 * for each load and metric. */
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "support/swing.h"

/* A name starts with its kind. */
static const struct NamedLoad {
    const char *name;
    SwingLoad load;
} loads[] = {
    {"periodic: 16 ms", {SWING_PERIODIC, 0.008, 0.008, .n_cpus = 1}},
    {"periodic: 70 ms", {SWING_PERIODIC, 0.035, 0.035, .n_cpus = 1}},
    {"periodic: 250 ms", {SWING_PERIODIC, 0.125, 0.125, .n_cpus = 1}},
    {"periodic: 400 ms", {SWING_PERIODIC, 0.2, 0.2, .n_cpus = 1}},
    {"periodic: 600 ms", {SWING_PERIODIC, 0.3, 0.3, .n_cpus = 1}},
    {"periodic: 900 ms", {SWING_PERIODIC, 0.45, 0.45, .n_cpus = 1}},
    {"periodic: 1.6 s", {SWING_PERIODIC, 0.8, 0.8, .n_cpus = 1}},
    {"periodic: 3 s", {SWING_PERIODIC, 1.5, 1.5, .n_cpus = 1}},
    {"periodic: 8 s", {SWING_PERIODIC, 4, 4, .n_cpus = 1}},
    {"bursts: 20 ms every 200 ms", {SWING_PERIODIC, 0.02, 0.18, .n_cpus = 1}},
    {"bursts: 20 ms about every 200 ms", {SWING_BURSTS, 0.02, 0.18, .n_cpus = 1}},
    {"bursts: 20 ms about every second", {SWING_BURSTS, 0.02, 0.98, .n_cpus = 1}},
    {"bursts: the same, 4 independent CPUs",
     {SWING_BURSTS, 0.02, 0.98, .n_cpus = 4, .independent = true}},
    {"on and off: about 50 ms each", {SWING_MARKOV, 0.05, 0.05, .n_cpus = 1}},
    {"on and off: about 300 ms each, 4 CPUs in step", {SWING_MARKOV, 0.3, 0.3, .n_cpus = 4}},
    {"on and off: the same, 4 independent CPUs",
     {SWING_MARKOV, 0.3, 0.3, .n_cpus = 4, .independent = true}},
    {"on and off: about 100 ms in a second", {SWING_MARKOV, 0.1, 0.9, .n_cpus = 1}},
    {"on and off: about 2 s each", {SWING_MARKOV, 2, 2, .n_cpus = 1}},
    {"drift: 20 s", {SWING_DRIFT, 10, 10, .n_cpus = 1}},
    {"drift: 100 s", {SWING_DRIFT, 50, 50, .n_cpus = 1}},
    {"step: every 27 s", {SWING_PERIODIC, 27, 27, .n_cpus = 1}},
    {"rare bursts: 20 ms about every 5 s", {SWING_BURSTS, 0.02, 4.98, .n_cpus = 1}},
    {"hidden bursts: 20 ms about every 2 s", {SWING_HIDDEN_BURSTS, 0.02, 2, .n_cpus = 1}},
    {"hidden bursts: the same, 10 s", {SWING_HIDDEN_BURSTS, 0.02, 10, .n_cpus = 1}},
    {"hidden bursts: the same, 50 s", {SWING_HIDDEN_BURSTS, 0.02, 50, .n_cpus = 1}},
    {"hidden bursts: the same, 250 s", {SWING_HIDDEN_BURSTS, 0.02, 250, .n_cpus = 1}},
    {"two services: 70 ms", {SWING_TWO_SERVICES, 0.035, 0.035, .n_cpus = 1}},
    {"two services: 400 ms", {SWING_TWO_SERVICES, 0.2, 0.2, .n_cpus = 1}},
    {"two services: 3 s", {SWING_TWO_SERVICES, 1.5, 1.5, .n_cpus = 1}},
};

static void print_rows(const char *name, const SwingLoad *load, SwingPlan plan, size_t n_windows) {
    SwingResult result = swing_run(load, plan, n_windows);
    for (size_t i = 0; i < N_SWING_METRICS; i++)
        printf("%s\t%s\t%.3f\t%.3f\t%.3f\t%.5f\t%.5f\t%.5f\t%d\n", name,
               i == SWING_RATIO ? "ratio" : "rate", result.scores[i].with_bar,
               result.scores[i].within, result.scores[i].width, result.totals_error,
               result.count_error_p99, result.count_error_mean, result.is_consistent);
}

static bool try_periodic(const char *text, SwingPlan plan, size_t n_windows) {
    static const struct {
        const char *prefix;
        SwingKind kind;
    } kinds[] = {
        {"one:", SWING_PERIODIC}, {"two:", SWING_TWO_SERVICES}, {"unrelated:", SWING_UNRELATED}};
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        size_t length = strlen(kinds[i].prefix);
        if (strncmp(text, kinds[i].prefix, length) != 0)
            continue;
        double half = strtod(text + length, NULL) / 2000;
        print_rows(text, &(SwingLoad){kinds[i].kind, half, half, .n_cpus = 1}, plan, n_windows);
        return true;
    }
    return false;
}

/* Context switches stand for DRAM reads, page faults for the other reads, and CPU time for
 * instructions. */
static bool try_recording(const char *path, SwingPlan plan, size_t n_windows) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    CLEANUP(free) SwingCounts *counts = NULL;
    size_t n_counts = 0, capacity = 0;
    for (char line[128], *rest;
         fgets(line, sizeof(line), file) && ARRAY_RESERVE(counts, capacity, n_counts + 1);) {
        double work = strtod(line, &rest), switches = strtod(rest, &rest);
        counts[n_counts++] = (SwingCounts){switches + strtod(rest, NULL), switches, work};
    }
    fclose(file);
    SwingLoad load = {SWING_RECORDED, .n_cpus = 1, .recording = counts, .n_milliseconds = n_counts};
    if (n_counts > 0)
        print_rows(path, &load, plan, n_windows);
    return n_counts > 0;
}

int main(int argc, char **argv) {
    if (argc < 8) {
        fputs("usage: accuracy_bars SLOTS HOLDING DUTY WINDOW_SECONDS WINDOWS[@N] corrected|plain "
              "LOAD...\n",
              stderr);
        return 2;
    }
    const char *nth = strchr(argv[5], '@');
    SwingPlan plan = {(unsigned)strtoul(argv[1], NULL, 10),
                      (unsigned)strtoul(argv[2], NULL, 10),
                      strtod(argv[3], NULL),
                      (unsigned)strtoul(argv[4], NULL, 10),
                      strcmp(argv[6], "plain") == 0,
                      nth ? (unsigned)strtoul(nth + 1, NULL, 10) : 0};
    size_t n_windows = strtoul(argv[5], NULL, 10);
    puts("load\tmetric\twith_bar\twithin\twidth\ttotals_error\tp99\tmean\tis_consistent");
    for (char **load = argv + 7; *load; load++) {
        bool is_all = strcmp(*load, "all") == 0;
        for (size_t i = 0; is_all && i < ARRAY_SIZE(loads); i++)
            print_rows(loads[i].name, &loads[i].load, plan, n_windows);
        if (!is_all && !try_periodic(*load, plan, n_windows) &&
            !try_recording(*load, plan, n_windows)) {
            fprintf(stderr, "accuracy_bars: '%s' is no load and no recording\n", *load);
            return 2;
        }
    }
    return 0;
}
