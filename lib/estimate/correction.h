/* Corrects rotated counts by the events that are always on.
 *
 * Scaling by time takes a group's turns for typical of the round. An always-on event shows how far
 * they were not: its gap is its true count less the one that those turns would have given. Each
 * member of the group gets that gap times a slope. The slope comes from earlier rounds alone and
 * the gap is zero on average, so the counts stay unbiased, whatever the load and however bad the
 * slope.
 *
 * A correction that would make a count fall, or put a share above 1, is owed to later rounds. */
#pragma once

#include "estimate/totals.h"

/* Each subject has slopes of its own. */
typedef struct Correction {
    const DomainPlan *planned;
    bool *corrects; /* Per group. At first all that take turns. */

    struct GroupFit *groups;   /* [subject * n_groups + group] */
    struct MemberFit *members; /* [subject * n_members + member] */
    double *always_on;         /* [subject * MAX_ALWAYS_ON + event]: of the round that is ending. */

    /* The result of the last correction_end_round(). */
    double *changes; /* Per member: what to add to its count, as scaled by time. */
    double *weights; /* Per group: its running time, by which it is pooled with others. */
} Correction;

/* A subject takes no memory until it is used. Returns 0 or -ENOMEM. */
int correction_init(Correction *correction, const DomainPlan *planned, size_t max_subjects,
                    Arena *arena);
void correction_clear_subject(Correction *correction, size_t subject);

/* Adds one place to the round that is ending. */
void correction_add(Correction *correction, size_t subject, RoundCounts round);
/* Until the round has ended: what the always-on @event has counted, and the first one's gap for the
 * groups of @set. */
double correction_always_on(const Correction *correction, size_t subject, size_t event);
double correction_gap(const Correction *correction, size_t subject, const SetPlan *set);

/* Finds the round's changes, and then learns from the round. */
void correction_end_round(Correction *correction, size_t subject, double seconds);
