/* What each subject has counted of one domain, since the start and in the window's rounds. A
 * subject is a scope of the host or a cgroup: the same arithmetic serves both, so the cgroups add
 * up to the host.
 *
 * A group's counts are scaled to the whole round by time, and may then be corrected. Totals are
 * doubles that only ever get a non-negative addend, so they neither fall nor wrap. */
#pragma once

#include "estimate/match.h"
#include "estimate/round.h"
#include "estimate/window.h"

/* A reload cuts a round short, perhaps before the turn of an event or a set. The next round's
 * counts then stand for that time too. */
typedef struct Arrears {
    uint64_t due_ns;    /* Time that a reload has handed on. */
    uint64_t missed_ns; /* What a reload would hand on now. */
    bool has_lapsed;    /* The last round did not count it. A second such round is no cut. */
} Arrears;

/* The time that the totals of an event or a set stand for, on the place where that is longest. */
typedef struct CoveredTime {
    uint64_t round_ns; /* Of the round that is ending. */
    double seconds;
} CoveredTime;

/* A subject has a row of columns. Each input set has one for each of its events, and then one for
 * the seconds that they stand for. The sets that are planned come first, and only those are in the
 * window. Then follow each set's running time, and each event's count and running time. */
typedef struct Totals {
    const DomainPlan *planned;
    size_t n_subjects; /* One more than the highest that has been used. */
    size_t n_columns, n_window_columns, first_running_column, first_event_column;
    size_t *set_columns;

    double *sums;  /* [subject * n_columns + column] */
    double *round; /* The same for the round that is ending. A scrape sees all of it or nothing. */
    Window window;
    Arrears *arrears;     /* For each set, and then each event. */
    CoveredTime *covered; /* Likewise. */
} Totals;

/* A subject takes no memory until it is used. Returns 0 or -ENOMEM. */
int totals_init(Totals *totals, const DomainPlan *planned, size_t max_subjects, WindowShape shape,
                Arena *arena);

/* Adds to the round that is ending. */
void totals_add(Totals *totals, size_t subject, RoundCounts round);
/* Adds @changes, one for each member, to the round that is ending. Where several groups are pooled,
 * each has its one of @weights. */
void totals_correct(Totals *totals, size_t subject, const double *changes, const double *weights);
/* Does as much for a subject that is part of @whole_subject, which gets the same. */
void totals_correct_part(Totals *totals, size_t subject, Totals *whole, size_t whole_subject,
                         const double *changes, const double *weights);
/* Adds that round to the totals, and if it @enters_window to the window as well. */
void totals_end_round(Totals *totals, uint64_t length_ns, bool enters_window);
void totals_clear_subject(Totals *totals, size_t subject);

/* Gives @subject what @old_subject had in @old, as far as @match goes. The rounds come too if
 * @with_window, for which window_adopt_rows() must have succeeded. */
void totals_take_over(Totals *totals, size_t subject, const Totals *old, size_t old_subject,
                      const DomainMatch *match, bool with_window);
void totals_take_over_covered_time(Totals *totals, const Totals *old, const DomainMatch *match);
/* Follows a last round of @old that was not paused. */
void totals_take_over_arrears(Totals *totals, const Totals *old, const DomainMatch *match);

/* The event's total, times its scale. */
double totals_of_event(const Totals *totals, size_t subject, size_t event);
double totals_event_running_seconds(const Totals *totals, size_t subject, size_t event);
/* One total for each event of the set, in that event's unit. */
const double *totals_of_set(const Totals *totals, size_t subject, size_t set);
double totals_set_running_seconds(const Totals *totals, size_t subject, size_t set);
double totals_event_covered_seconds(const Totals *totals, size_t event);
double totals_set_covered_seconds(const Totals *totals, size_t set);
/* Where the columns of a planned set start in the window. */
size_t totals_window_column(const Totals *totals, size_t subject, size_t set);
