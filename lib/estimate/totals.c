#include "estimate/totals.h"

#include <math.h>
#include <string.h>

enum { EVENT_COUNT, EVENT_RUNNING_SECONDS, N_EVENT_COLUMNS };

static bool set_is_planned(const Totals *totals, size_t set) {
    return totals->planned->plan->sets[set].group != PLAN_NONE;
}

static size_t set_width(const Totals *totals, size_t set) {
    return totals->planned->domain->sets[set].n_events + 1;
}

static void place_sets(Totals *totals, bool planned) {
    for (size_t set = 0; set < totals->planned->domain->n_sets; set++) {
        if (set_is_planned(totals, set) != planned)
            continue;
        totals->set_columns[set] = totals->n_columns;
        totals->n_columns += set_width(totals, set);
    }
}

int totals_init(Totals *totals, const DomainPlan *planned, size_t max_subjects, WindowShape shape,
                Arena *arena) {
    const Domain *domain = planned->domain;
    *totals = (Totals){.planned = planned, .set_columns = ARENA_NEW(arena, size_t, domain->n_sets)};
    if (!totals->set_columns)
        return -ENOMEM;
    place_sets(totals, true);
    totals->n_window_columns = totals->n_columns;
    place_sets(totals, false);
    totals->first_running_column = totals->n_columns;
    totals->first_event_column = totals->first_running_column + domain->n_sets;
    totals->n_columns = totals->first_event_column + N_EVENT_COLUMNS * domain->n_events;

    if (window_init(&totals->window, max_subjects * totals->n_window_columns, shape, arena) < 0)
        return -ENOMEM;
    totals->sums = ARENA_NEW(arena, double, max_subjects * totals->n_columns);
    totals->round = ARENA_NEW(arena, double, max_subjects * totals->n_columns);
    totals->arrears = ARENA_NEW(arena, Arrears, domain->n_sets + domain->n_events);
    totals->covered = ARENA_NEW(arena, CoveredTime, domain->n_sets + domain->n_events);
    return totals->sums && totals->round && totals->arrears && totals->covered ? 0 : -ENOMEM;
}

static double *sums_of(const Totals *totals, size_t subject) {
    return &totals->sums[subject * totals->n_columns];
}

static size_t event_column(const Totals *totals, size_t event) {
    return totals->first_event_column + N_EVENT_COLUMNS * event;
}

static CoveredTime *covered_by_event(const Totals *totals, size_t event) {
    return &totals->covered[totals->planned->domain->n_sets + event];
}

/* An event's groups are never on together, so their counts and times are pooled. */
static void add_event(const Totals *totals, size_t index, RoundCounts round, double *cells) {
    const EventPlan *planned = &totals->planned->plan->events[index];
    double count = 0;
    uint64_t running_ns = 0, span_ns = 0;
    for (const Source *it = planned->sources; it < planned->sources + planned->n_sources; it++) {
        const GroupTimes *times = &round.group_times[it->group];
        if (times->running_ns == 0 || round.is_dead[it->member])
            continue;
        count += (double)round.counts[it->member];
        running_ns += times->running_ns;
        span_ns = MAX(span_ns, times->span_ns);
    }
    if (running_ns > 0)
        cells[EVENT_COUNT] += count * ((double)span_ns / (double)running_ns);
    cells[EVENT_RUNNING_SECONDS] += ns_to_seconds(running_ns);
    CoveredTime *covered = covered_by_event(totals, index);
    covered->round_ns = MAX(covered->round_ns, span_ns);
}

static bool source_is_usable(const SetPlan *planned, size_t source, size_t n_events,
                             RoundCounts round) {
    bool is_usable = round.group_times[planned->sources[source].group].running_ns > 0;
    for (size_t i = 0; i < n_events; i++)
        is_usable &= !round.is_dead[planned->sources[i * planned->n_sources + source].member];
    return is_usable;
}

/* A set's groups are pooled too. */
static void add_set(const Totals *totals, size_t index, RoundCounts round, double *row) {
    const Domain *domain = totals->planned->domain;
    const InputSet *set = &domain->sets[index];
    const SetPlan *planned = &totals->planned->plan->sets[index];
    uint64_t running_ns = 0, span_ns = 0;
    for (size_t k = 0; k < planned->n_sources; k++)
        if (source_is_usable(planned, k, set->n_events, round)) {
            running_ns += round.group_times[planned->sources[k].group].running_ns;
            span_ns = MAX(span_ns, round.group_times[planned->sources[k].group].span_ns);
        }
    if (running_ns == 0)
        return;

    double *cells = &row[totals->set_columns[index]];
    double factor = (double)span_ns / (double)running_ns;
    for (size_t k = 0; k < planned->n_sources; k++) {
        if (planned->n_sources > 1 && !source_is_usable(planned, k, set->n_events, round))
            continue;
        for (size_t i = 0; i < set->n_events; i++)
            cells[i] += (double)round.counts[planned->sources[i * planned->n_sources + k].member] *
                        factor * domain->events[set->events[i]].scale;
    }
    /* Time passes once for a subject, however many CPUs it has. */
    cells[set->n_events] = MAX(cells[set->n_events], ns_to_seconds(span_ns));
    row[totals->first_running_column + index] += ns_to_seconds(running_ns);
    totals->covered[index].round_ns = MAX(totals->covered[index].round_ns, span_ns);
}

void totals_add(Totals *totals, size_t subject, RoundCounts round) {
    const Domain *domain = totals->planned->domain;
    double *row = &totals->round[subject * totals->n_columns];
    totals->n_subjects = MAX(totals->n_subjects, subject + 1);
    for (size_t i = 0; i < domain->n_events; i++)
        add_event(totals, i, round, &row[event_column(totals, i)]);
    for (size_t i = 0; i < domain->n_sets; i++)
        if (set_is_planned(totals, i))
            add_set(totals, i, round, row);
}

/* Groups that together are always on have missed nothing. */
static double pool_changes(const DomainPlan *planned, const Source *sources, size_t n_sources,
                           const double *changes, const double *weights) {
    double sum = 0, weight = 0;
    size_t n_slots = 0;
    for (const Source *it = sources; it < sources + n_sources; it++) {
        sum += weights[it->group] * changes[it->member];
        weight += weights[it->group];
        n_slots += planned->plan->groups[it->group].n_slots;
    }
    bool is_always_on = n_slots == planned->plan->n_slots && planned->rotation.duty == 1;
    return weight > 0 && !is_always_on ? sum / weight : 0;
}

static void change_cell(double *row, double *whole, size_t column, double change) {
    change = MAX(change, -row[column]);
    row[column] += change;
    if (whole)
        whole[column] += change;
}

static void correct_row(const Totals *totals, double *row, double *whole, const double *changes,
                        const double *weights) {
    const DomainPlan *planned = totals->planned;
    const Domain *domain = planned->domain;
    for (size_t i = 0; i < domain->n_events; i++) {
        const EventPlan *event = &planned->plan->events[i];
        change_cell(row, whole, event_column(totals, i) + EVENT_COUNT,
                    pool_changes(planned, event->sources, event->n_sources, changes, weights));
    }
    for (size_t i = 0; i < domain->n_sets; i++) {
        const SetPlan *set = &planned->plan->sets[i];
        for (size_t k = 0; set_is_planned(totals, i) && k < domain->sets[i].n_events; k++)
            change_cell(row, whole, totals->set_columns[i] + k,
                        domain->events[domain->sets[i].events[k]].scale *
                            pool_changes(planned, &set->sources[k * set->n_sources], set->n_sources,
                                         changes, weights));
    }
}

void totals_correct(Totals *totals, size_t subject, const double *changes, const double *weights) {
    correct_row(totals, &totals->round[subject * totals->n_columns], NULL, changes, weights);
}

void totals_correct_part(Totals *totals, size_t subject, Totals *whole, size_t whole_subject,
                         const double *changes, const double *weights) {
    correct_row(totals, &totals->round[subject * totals->n_columns],
                &whole->round[whole_subject * whole->n_columns], changes, weights);
}

/* The columns of one set or event. */
typedef struct Columns {
    size_t first, count, running;
} Columns;

static void pay_arrears(Totals *totals, size_t index, Columns columns, uint64_t length_ns) {
    Arrears *arrears = &totals->arrears[index];
    CoveredTime *covered = &totals->covered[index];
    double *end = &totals->round[totals->n_subjects * totals->n_columns], *row = totals->round;
    while (row < end && row[columns.running] == 0)
        row += totals->n_columns;
    if (row == end) {
        uint64_t missed_ns = arrears->has_lapsed ? 0 : arrears->due_ns + length_ns;
        *arrears = (Arrears){.missed_ns = missed_ns, .has_lapsed = true};
        return;
    }
    /* A round that was itself cut short must not stand for much more than a turn does. */
    uint64_t paid_ns = MIN(arrears->due_ns, length_ns * MAX(totals->planned->plan->n_slots, 1));
    double factor = paid_ns > 0 ? 1 + (double)paid_ns / (double)length_ns : 1;
    for (; paid_ns > 0 && row < end; row += totals->n_columns)
        for (size_t i = columns.first; i < columns.first + columns.count; i++)
            row[i] *= factor;
    /* The places' rounds differ a little, so always to take the longest would add up to too much.
     */
    *covered = (CoveredTime){.seconds = covered->seconds +
                                        factor * ns_to_seconds(MIN(covered->round_ns, length_ns))};
    uint64_t rest_ns = arrears->due_ns - paid_ns;
    *arrears = (Arrears){.due_ns = rest_ns, .missed_ns = rest_ns};
}

static void pay_all_arrears(Totals *totals, uint64_t length_ns) {
    const Domain *domain = totals->planned->domain;
    for (size_t i = 0; i < domain->n_sets; i++) {
        Columns columns = {totals->set_columns[i], set_width(totals, i),
                           totals->first_running_column + i};
        if (set_is_planned(totals, i))
            pay_arrears(totals, i, columns, length_ns);
    }
    for (size_t i = 0; i < domain->n_events; i++) {
        size_t first = event_column(totals, i);
        if (totals->planned->plan->events[i].n_sources > 0)
            pay_arrears(totals, domain->n_sets + i,
                        (Columns){first + EVENT_COUNT, 1, first + EVENT_RUNNING_SECONDS},
                        length_ns);
    }
}

void totals_end_round(Totals *totals, uint64_t length_ns, bool enters_window) {
    /* A correction that takes a whole count away may leave a trace of rounding. */
    for (size_t i = 0; i < totals->n_subjects * totals->n_columns; i++)
        totals->round[i] = MAX(totals->round[i], 0);
    if (enters_window)
        window_begin_round(&totals->window, length_ns);
    for (size_t subject = 0; enters_window && subject < totals->n_subjects; subject++)
        window_put(&totals->window, subject * totals->n_window_columns,
                   &totals->round[subject * totals->n_columns], totals->n_window_columns);
    pay_all_arrears(totals, length_ns);
    for (size_t i = 0; i < totals->n_subjects * totals->n_columns; i++) {
        totals->sums[i] += totals->round[i];
        totals->round[i] = 0;
    }
}

void totals_clear_subject(Totals *totals, size_t subject) {
    memset(sums_of(totals, subject), 0, totals->n_columns * sizeof(double));
    memset(&totals->round[subject * totals->n_columns], 0, totals->n_columns * sizeof(double));
    window_clear(&totals->window, subject * totals->n_window_columns, totals->n_window_columns);
}

void totals_take_over(Totals *totals, size_t subject, const Totals *old, size_t old_subject,
                      const DomainMatch *match, bool with_window) {
    double *row = sums_of(totals, subject);
    const double *old_row = sums_of(old, old_subject);
    totals->n_subjects = MAX(totals->n_subjects, subject + 1);
    for (size_t i = 0; i < old->planned->domain->n_events; i++)
        if (match->events[i] != PLAN_NONE)
            memcpy(&row[event_column(totals, match->events[i])], &old_row[event_column(old, i)],
                   N_EVENT_COLUMNS * sizeof(*row));

    for (size_t i = 0; i < old->planned->domain->n_sets; i++) {
        size_t set = match->sets[i];
        if (set == PLAN_NONE)
            continue;
        memcpy(&row[totals->set_columns[set]], &old_row[old->set_columns[i]],
               set_width(old, i) * sizeof(*row));
        row[totals->first_running_column + set] = old_row[old->first_running_column + i];
        if (with_window && set_is_planned(totals, set) && set_is_planned(old, i))
            window_copy(&totals->window, totals_window_column(totals, subject, set), &old->window,
                        totals_window_column(old, old_subject, i), set_width(old, i));
    }
}

void totals_take_over_covered_time(Totals *totals, const Totals *old, const DomainMatch *match) {
    for (size_t i = 0; i < old->planned->domain->n_sets; i++)
        if (match->sets[i] != PLAN_NONE)
            totals->covered[match->sets[i]] = old->covered[i];
    for (size_t i = 0; i < old->planned->domain->n_events; i++)
        if (match->events[i] != PLAN_NONE)
            *covered_by_event(totals, match->events[i]) = *covered_by_event(old, i);
}

static void hand_on(Arrears *to, const Arrears *from, const size_t *matches, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (matches[i] != PLAN_NONE)
            to[matches[i]] = (Arrears){.due_ns = from[i].missed_ns, .missed_ns = from[i].missed_ns};
}

void totals_take_over_arrears(Totals *totals, const Totals *old, const DomainMatch *match) {
    const Domain *from = old->planned->domain;
    if (!rotation_has_turns(old->planned->rotation))
        return;
    hand_on(totals->arrears, old->arrears, match->sets, from->n_sets);
    hand_on(totals->arrears + totals->planned->domain->n_sets, old->arrears + from->n_sets,
            match->events, from->n_events);
}

double totals_of_event(const Totals *totals, size_t subject, size_t event) {
    double count = sums_of(totals, subject)[event_column(totals, event) + EVENT_COUNT];
    return floor(count) * totals->planned->domain->events[event].scale;
}

double totals_event_running_seconds(const Totals *totals, size_t subject, size_t event) {
    return sums_of(totals, subject)[event_column(totals, event) + EVENT_RUNNING_SECONDS];
}

const double *totals_of_set(const Totals *totals, size_t subject, size_t set) {
    return &sums_of(totals, subject)[totals->set_columns[set]];
}

double totals_set_running_seconds(const Totals *totals, size_t subject, size_t set) {
    return sums_of(totals, subject)[totals->first_running_column + set];
}

double totals_event_covered_seconds(const Totals *totals, size_t event) {
    return covered_by_event(totals, event)->seconds;
}

double totals_set_covered_seconds(const Totals *totals, size_t set) {
    return totals->covered[set].seconds;
}

size_t totals_window_column(const Totals *totals, size_t subject, size_t set) {
    return subject * totals->n_window_columns + totals->set_columns[set];
}
