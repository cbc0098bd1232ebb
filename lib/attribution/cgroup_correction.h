/* Corrects the rotated counts that are split per cgroup (estimate/correction.h). Each cgroup has
 * its own slopes in each scope, by its own always-on counts, so one's bursts never bend another's
 * counts. The host gets the sum of their corrections, and so they still add up to it. */
#pragma once

#include "estimate/correction.h"

typedef struct CgroupCorrection {
    Correction correction; /* Its subject is subject * n_scopes + scope. */
    bool *has_counted;     /* For each of those: in the round that is ending. */
    size_t n_scopes;       /* 0 if nothing is corrected. */
} CgroupCorrection;

/* Until this has been called, the others do nothing. Returns 0 or -ENOMEM. */
int cgroup_correction_init(CgroupCorrection *correction, const DomainPlan *planned,
                           size_t max_subjects, Arena *arena);
void cgroup_correction_clear_subject(CgroupCorrection *correction, size_t subject);

/* @round has the counts of one cgroup on one CPU, the always-on ones too. */
void cgroup_correction_add(CgroupCorrection *correction, size_t subject, size_t scope,
                           RoundCounts round);
/* Changes the round that is ending in both totals. */
void cgroup_correction_end_round(CgroupCorrection *correction, Totals *cgroups, Totals *host,
                                 uint64_t length_ns);
