/* One domain's totals for each scope of the host, and how well each CPU or unit was counted. */
#pragma once

#include "estimate/correction.h"
#include "estimate/plausibility.h"

typedef struct HostTotals {
    Totals totals; /* Its subjects are the scopes. */
    Correction correction;
    Plausibility plausibility;

    /* For each scope, a row holds the always-on counts, and then the first one's gap for each input
     * set. The standard error needs them. */
    Window always_on;

    /* A row holds the round's seconds, and the seconds that each group
     * covered on each place. Then follow the seconds for which each place was counted at all. */
    Window times;
    size_t n_time_columns;
    double *round_times;
    uint64_t newest_round_ns; /* When the newest round in the window ended; 0 before the first. */
} HostTotals;

enum { TIMES_SECONDS, TIMES_FIRST_GROUP };

/* Returns 0 or -ENOMEM. */
int host_totals_init(HostTotals *host, const DomainPlan *planned, WindowShape shape, Arena *arena);

/* Adds one place to the round that is ending. Returns whether a counter has died or come back. */
bool host_totals_add_place(HostTotals *host, size_t place, RoundCounts round);
/* @is_last says that a reload or the end of the run has cut the round short. */
void host_totals_end_round(HostTotals *host, uint64_t start_ns, uint64_t end_ns, bool is_last);

/* Carries over the totals that @match names. If nothing has changed, the window goes on too. */
void host_totals_take_over(HostTotals *host, const HostTotals *old, const DomainMatch *match);

UNUSED static inline size_t host_totals_time_column(const HostTotals *host, size_t place,
                                                    size_t group) {
    return TIMES_FIRST_GROUP + place * host->totals.planned->plan->n_groups + group;
}

UNUSED static inline size_t host_totals_presence_column(const HostTotals *host, size_t place) {
    return host_totals_time_column(host, host->totals.planned->places.n_places, 0) + place;
}

UNUSED static inline size_t always_on_window_width(const DomainPlan *planned) {
    size_t n_always_on = planned->plan->n_always_on;
    return n_always_on > 0 ? n_always_on + planned->domain->n_sets : 0;
}
