#include "verify/controller.h"

#include "verify/loops.h"
#include "verify/units.h"

#define WANTED_PAIRS 11
#define ENOUGH_PAIRS 5 /* At the deadline. */
/* Both in multiples of the workload's own bytes. */
#define MAX_SPREAD 0.2 /* Between the quartiles. */
#define MAX_BACKGROUND 4

typedef struct Pairs {
    size_t count;
    double own[WANTED_PAIRS], background[WANTED_PAIRS];
    bool met_others;
} Pairs;

static int add_pair(const Units *units, const CheckedMetric *metric, size_t total,
                    Workload *workload, Pairs *pairs) {
    UnitCounts working, resting;
    workload->prepare(workload);
    int r = units_read(units, &working);
    if (r < 0)
        return r;
    double own_bytes = (double)workload->run(workload).steps * LINE_BYTES;
    r = units_read(units, &working);
    if (r < 0)
        return r;
    workload->rest(workload, working.duration_ns);
    r = units_read(units, &resting);
    if (r < 0)
        return r;

    pairs->met_others |= working.is_partial || resting.is_partial;
    if (working.is_partial || resting.is_partial || own_bytes == 0)
        return 0;
    double background = weigh_counts(metric, total, resting.inputs) * (double)working.duration_ns /
                        (double)resting.duration_ns;
    pairs->own[pairs->count] =
        (weigh_counts(metric, total, working.inputs) - background) / own_bytes;
    pairs->background[pairs->count++] = background / own_bytes;
    return 0;
}

static int compare_doubles(const void *a_pointer, const void *b_pointer) {
    double a = *(const double *)a_pointer, b = *(const double *)b_pointer;
    return (a > b) - (a < b);
}

/* Whether the sorted pairs scatter widely, and not only within the limits of a pass. */
static bool is_in_doubt(const Pairs *pairs, const Expectation *expected) {
    double low = pairs->own[pairs->count / 4],
           high = pairs->own[pairs->count - 1 - pairs->count / 4];
    return high - low > MAX_SPREAD && (low < expected->low || high > expected->high);
}

int controller_measure(const Counting *counting, const CheckedMetric *metric, size_t total,
                       const Expectation *expected, Workload *workload, double *ret, Error *error) {
    CLEANUP(units_done) Units units = {0};
    int r = units_open(&units, counting, metric, error);
    if (r < 0)
        return r;

    Pairs pairs = {0};
    Kernel *kernel = counting->kernel;
    while (pairs.count < WANTED_PAIRS && kernel->now_ns(kernel) < counting->deadline_ns) {
        r = add_pair(&units, metric, total, workload, &pairs);
        if (r < 0)
            return group_error(error, r, counting->host);
    }
    size_t n = pairs.count;
    if (n < ENOUGH_PAIRS && pairs.met_others)
        return error_set(error, -EBUSY, NO_ORIGIN, "others hold the counters of the %s; %s",
                         metric->device, PAUSE_ADVICE);

    qsort(pairs.own, n, sizeof(double), compare_doubles);
    qsort(pairs.background, n, sizeof(double), compare_doubles);
    if (n < ENOUGH_PAIRS || pairs.background[n / 2] > MAX_BACKGROUND ||
        is_in_doubt(&pairs, expected))
        return error_set(error, -EAGAIN, NO_ORIGIN,
                         "the socket's other traffic drowns the workload's; " BUSY_ADVICE);
    *ret = pairs.own[n / 2];
    return 0;
}
