#include "attribution/coverage.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* With fewer, one count is more than a percent. */
#define LEAST_COUNT 100

enum { ALL, KNOWN, N_SIDES };
enum { BUSY_TIME, ALL_TIME, FIRST_MEMBER };

static size_t n_columns(const Coverage *coverage) {
    return N_SIDES * (FIRST_MEMBER + coverage->n_members);
}

int coverage_init(Coverage *coverage, const Plan *plan, WindowShape shape, Arena *arena) {
    coverage->plan = plan;
    coverage->n_members = plan->n_members;
    coverage->round = ARENA_NEW(arena, double, n_columns(coverage));
    return coverage->round ? window_init(&coverage->window, n_columns(coverage), shape, arena)
                           : -ENOMEM;
}

static void add(Coverage *coverage, size_t measure, uint64_t amount, bool is_known) {
    coverage->round[N_SIDES * measure + ALL] += (double)amount;
    coverage->round[N_SIDES * measure + KNOWN] += is_known ? (double)amount : 0;
}

void coverage_add(Coverage *coverage, const uint64_t *row, bool is_known, bool is_idle) {
    add(coverage, BUSY_TIME, is_idle ? 0 : row[coverage->n_members], is_known);
    add(coverage, ALL_TIME, row[coverage->n_members], is_known);
    const Plan *plan = coverage->plan;
    for (const Group *group = plan->groups; group < plan->groups + plan->n_groups; group++)
        for (size_t i = group->first_member; i < group->first_member + group->n_members; i++)
            if (!group->is_unasked && !plan->members[i].skips_cgroups)
                add(coverage, FIRST_MEMBER + i, row[i], is_known);
}

void coverage_end_round(Coverage *coverage, uint64_t length_ns) {
    window_begin_round(&coverage->window, length_ns);
    window_put(&coverage->window, 0, coverage->round, n_columns(coverage));
    memset(coverage->round, 0, n_columns(coverage) * sizeof(*coverage->round));
}

static double share_of(const Coverage *coverage, size_t measure) {
    double all = window_sum(&coverage->window, N_SIDES * measure + ALL);
    return all >= LEAST_COUNT ? window_sum(&coverage->window, N_SIDES * measure + KNOWN) / all
                              : NAN;
}

double coverage_share(const Coverage *coverage) {
    double share = NAN;
    for (size_t i = 0; i < coverage->n_members; i++)
        share = fmin(share, share_of(coverage, FIRST_MEMBER + i));
    for (size_t time = BUSY_TIME; time <= ALL_TIME && isnan(share); time++)
        share = share_of(coverage, time);
    return share;
}

bool coverage_has_any(const Coverage *coverage) {
    return share_of(coverage, ALL_TIME) > 0;
}
