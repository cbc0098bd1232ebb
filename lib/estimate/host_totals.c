#include "estimate/host_totals.h"

#include <string.h>

int host_totals_init(HostTotals *host, const DomainPlan *planned, WindowShape shape, Arena *arena) {
    size_t n_columns = TIMES_FIRST_GROUP + planned->places.n_places * (planned->plan->n_groups + 1);
    *host = (HostTotals){
        .n_time_columns = n_columns,
        .round_times = ARENA_NEW(arena, double, n_columns),
    };
    size_t n_scopes = planned->places.n_scopes;
    if (window_init(&host->always_on, n_scopes * always_on_window_width(planned), shape, arena) <
            0 ||
        correction_init(&host->correction, planned, n_scopes, arena) < 0)
        return -ENOMEM;
    /* What is split gets the sum of the cgroups' corrections, since they must add up. */
    for (size_t i = 0; planned->splits_cgroups && i < planned->plan->n_groups; i++)
        host->correction.corrects[i] &= plan_group_split(planned->plan, i) == SPLIT_NONE;
    if (!host->round_times || window_init(&host->times, n_columns, shape, arena) < 0 ||
        plausibility_init(&host->plausibility, planned, arena) < 0)
        return -ENOMEM;
    return totals_init(&host->totals, planned, n_scopes, shape, arena);
}

bool host_totals_add_place(HostTotals *host, size_t place, RoundCounts round) {
    const DomainPlan *planned = host->totals.planned;
    const GroupTimes *group_times = round.group_times;
    bool has_news = plausibility_judge(&host->plausibility, place, group_times, round.counts);
    bool is_counted = false;
    for (size_t i = 0; i < planned->plan->n_groups; i++) {
        host->round_times[host_totals_time_column(host, place, i)] = group_times[i].coverage;
        is_counted |= group_times[i].running_ns > 0;
    }
    host->round_times[host_totals_presence_column(host, place)] = is_counted;
    round.is_dead = plausibility_dead_members(&host->plausibility, place);
    totals_add(&host->totals, planned->places.items[place].scope, round);
    correction_add(&host->correction, planned->places.items[place].scope, round);
    return has_news;
}

static void keep_always_on(HostTotals *host, size_t scope) {
    const DomainPlan *planned = host->totals.planned;
    size_t column = scope * always_on_window_width(planned);
    for (size_t i = 0; i < planned->plan->n_always_on; i++)
        window_put(&host->always_on, column++,
                   &(double){correction_always_on(&host->correction, scope, i)}, 1);
    for (size_t i = 0; i < planned->domain->n_sets; i++)
        window_put(&host->always_on, column++,
                   &(double){correction_gap(&host->correction, scope, &planned->plan->sets[i])}, 1);
}

static void correct_round(HostTotals *host, uint64_t length_ns, bool enters_window) {
    const DomainPlan *planned = host->totals.planned;
    Correction *correction = &host->correction;
    if (enters_window)
        window_begin_round(&host->always_on, length_ns);
    for (size_t i = 0; planned->plan->n_always_on > 0 && i < planned->places.n_scopes; i++) {
        if (enters_window)
            keep_always_on(host, i);
        correction_end_round(correction, i, ns_to_seconds(length_ns));
        totals_correct(&host->totals, i, correction->changes, correction->weights);
    }
}

void host_totals_end_round(HostTotals *host, uint64_t start_ns, uint64_t end_ns, bool is_last) {
    /* The stub of a round before a reload must not replace the values that the last reload carried
     * over, unless those have grown old. */
    const WindowShape *shape = &host->times.shape;
    bool is_stub = is_last && host->times.n_rows == 0 && host->newest_round_ns > 0 &&
                   !shape->keeps_all && end_ns - host->newest_round_ns < shape->length_ns;
    correct_round(host, end_ns - start_ns, !is_stub);
    totals_end_round(&host->totals, end_ns - start_ns, !is_stub);
    if (is_stub)
        return;

    /* Coverage came as shares, because each place's round starts a little after the last one's. */
    double *row = host->round_times, seconds = ns_to_seconds(end_ns - start_ns);
    row[TIMES_SECONDS] = seconds;
    for (size_t i = TIMES_FIRST_GROUP; i < host->n_time_columns; i++)
        row[i] *= seconds;
    window_begin_round(&host->times, end_ns - start_ns);
    window_put(&host->times, 0, row, host->n_time_columns);
    host->newest_round_ns = end_ns;
}

static bool same_groups(const EventPlan *a, const EventPlan *b) {
    for (size_t i = 0; i < a->n_sources && i < b->n_sources; i++)
        if (a->sources[i].group != b->sources[i].group)
            return false;
    return a->n_sources == b->n_sources;
}

/* Whether each column of the window means what it did, as after a reload for a new certificate. */
static bool measures_the_same(const DomainPlan *from, const DomainPlan *to,
                              const DomainMatch *match) {
    bool same = from->domain->n_events == to->domain->n_events &&
                from->domain->n_sets == to->domain->n_sets &&
                from->plan->n_groups == to->plan->n_groups &&
                from->plan->n_always_on == to->plan->n_always_on &&
                from->places.n_places == to->places.n_places;
    for (size_t i = 0; same && i < to->domain->n_events; i++)
        same = match->events[i] == i && same_groups(&from->plan->events[i], &to->plan->events[i]);
    for (size_t i = 0; same && i < to->domain->n_sets; i++)
        same = match->sets[i] == i && from->plan->sets[i].group == to->plan->sets[i].group;
    for (size_t i = 0; same && i < to->places.n_places; i++) {
        const Place *before = &from->places.items[i], *place = &to->places.items[i];
        same = before->labels.cpu == place->labels.cpu &&
               scope_compare(&from->places.scopes[before->scope],
                             &to->places.scopes[place->scope]) == 0;
    }
    return same;
}

void host_totals_take_over(HostTotals *host, const HostTotals *old, const DomainMatch *match) {
    const Places *from = &old->totals.planned->places, *to = &host->totals.planned->places;
    bool with_window = measures_the_same(old->totals.planned, host->totals.planned, match) &&
                       window_adopt_rows(&host->times, &old->times) &&
                       window_adopt_rows(&host->always_on, &old->always_on) &&
                       window_adopt_rows(&host->totals.window, &old->totals.window);
    if (with_window) {
        window_copy(&host->times, 0, &old->times, 0, host->n_time_columns);
        window_copy(&host->always_on, 0, &old->always_on, 0, host->always_on.n_columns);
        plausibility_take_over(&host->plausibility, &old->plausibility, to->n_places);
    }
    for (size_t scope = 0; scope < to->n_scopes; scope++) {
        size_t before = scope_find(&to->scopes[scope], from->scopes, from->n_scopes);
        if (before < from->n_scopes)
            totals_take_over(&host->totals, scope, &old->totals, before, match, with_window);
    }
    host->newest_round_ns = old->newest_round_ns;
    totals_take_over_covered_time(&host->totals, &old->totals, match);
}
