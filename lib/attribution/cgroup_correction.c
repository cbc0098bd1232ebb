#include "attribution/cgroup_correction.h"

int cgroup_correction_init(CgroupCorrection *correction, const DomainPlan *planned,
                           size_t max_subjects, Arena *arena) {
    size_t n_scopes = planned->places.n_scopes;
    correction->has_counted = ARENA_NEW(arena, bool, max_subjects *n_scopes);
    if (!correction->has_counted ||
        correction_init(&correction->correction, planned, max_subjects * n_scopes, arena) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < planned->plan->n_groups; i++)
        correction->correction.corrects[i] &= plan_group_split(planned->plan, i) == SPLIT_ALL;
    correction->n_scopes = n_scopes;
    return 0;
}

void cgroup_correction_clear_subject(CgroupCorrection *correction, size_t subject) {
    for (size_t scope = 0; scope < correction->n_scopes; scope++) {
        correction_clear_subject(&correction->correction, subject * correction->n_scopes + scope);
        correction->has_counted[subject * correction->n_scopes + scope] = false;
    }
}

void cgroup_correction_add(CgroupCorrection *correction, size_t subject, size_t scope,
                           RoundCounts round) {
    if (correction->n_scopes == 0)
        return;
    correction->has_counted[subject * correction->n_scopes + scope] = true;
    correction_add(&correction->correction, subject * correction->n_scopes + scope, round);
}

void cgroup_correction_end_round(CgroupCorrection *correction, Totals *cgroups, Totals *host,
                                 uint64_t length_ns) {
    Correction *all = &correction->correction;
    for (size_t i = 0; i < cgroups->n_subjects * correction->n_scopes; i++) {
        if (!correction->has_counted[i])
            continue;
        correction->has_counted[i] = false;
        correction_end_round(all, i, ns_to_seconds(length_ns));
        totals_correct_part(cgroups, i / correction->n_scopes, host, i % correction->n_scopes,
                            all->changes, all->weights);
    }
}
