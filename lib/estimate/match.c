#include "estimate/match.h"

#include <string.h>

#include "base/name_map.h"

typedef struct Matching {
    const HostPlan *from, *to;
    DomainMatch *matches;
} Matching;

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static size_t find_domain(const HostPlan *to, const DomainPlan *old) {
    const Domain *a = old->domain;
    for (size_t i = 0; i < to->n_domains && old->is_used; i++) {
        const Domain *b = to->domains[i].domain;
        if (to->domains[i].is_used && a->scope == b->scope &&
            same_text(a->core_type, b->core_type) &&
            (a->scope == PMU_PER_CPU || same_text(a->pmu_name, b->pmu_name)))
            return i;
    }
    return PLAN_NONE;
}

static bool same_event(const DomainPlan *from, size_t old, const DomainPlan *to, size_t new) {
    const Event *a = &from->domain->events[old], *b = &to->domain->events[new];
    return a->unavailable.status == b->unavailable.status && a->scale == b->scale &&
           encoding_equal(&a->encoding, &b->encoding) &&
           (!a->needs_counter || from->excludes_guests == to->excludes_guests);
}

/* The same text may mean another formula once a metric that it refers to has changed. */
static bool same_formula(const Metric *a, const Metric *b) {
    return a->formula && b->formula ? formula_equal(a->formula, b->formula)
                                    : same_text(a->expr, b->expr);
}

static bool same_metric(const Matching *matching, const Metric *a, const Metric *b) {
    if (host_plan_is_stale_for(matching->from, a) || a->kind != b->kind ||
        a->n_inputs != b->n_inputs || (a->kind == METRIC_GAUGE && !same_formula(a, b)))
        return false;
    for (size_t i = 0; i < a->n_inputs; i++) {
        MetricInput old = a->inputs[i], new = b->inputs[i];
        if (matching->matches[old.domain].domain != new.domain || old.part != new.part ||
            !same_event(&matching->from->domains[old.domain], old.event,
                        &matching->to->domains[new.domain], new.event))
            return false;
        for (size_t side = 0; side < 2 && a->kind != METRIC_GAUGE; side++)
            if (a->weights[side][i] != b->weights[side][i])
                return false;
    }
    return true;
}

static int match_events(const DomainPlan *from, const DomainPlan *to, size_t *matches) {
    CLEANUP(name_map_done) NameMap labels = {0};
    for (size_t i = 0; i < to->domain->n_events; i++)
        if (name_map_put(&labels, to->domain->events[i].label, i) < 0)
            return -ENOMEM;
    for (size_t old = 0, new; old < from->domain->n_events; old++)
        if (name_map_get(&labels, from->domain->events[old].label, &new) &&
            same_event(from, old, to, new))
            matches[old] = new;
    return 0;
}

static int match_metrics(const Matching *matching, const Domain *from, const Domain *to,
                         size_t *matches) {
    CLEANUP(name_map_done) NameMap names = {0};
    for (size_t i = 0; i < to->n_metrics; i++)
        if (name_map_put(&names, to->metrics[i].name, i) < 0)
            return -ENOMEM;
    for (size_t old = 0, new; old < from->n_metrics; old++) {
        const Metric *metric = &from->metrics[old];
        if (!name_map_get(&names, metric->name, &new) ||
            !same_metric(matching, metric, &to->metrics[new]))
            continue;
        matches[old] = new;
        for (size_t i = 0; i < metric->n_parts; i++)
            matching->matches[metric->parts[i].domain].sets[metric->parts[i].set] =
                to->metrics[new].parts[i].set;
    }
    return 0;
}

static size_t *new_unmatched(Arena *arena, size_t count) {
    size_t *indices = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; indices && i < count; i++)
        indices[i] = PLAN_NONE;
    return indices;
}

DomainMatch *match_plans(const HostPlan *from, const HostPlan *to, Arena *arena) {
    DomainMatch *matches = ARENA_NEW(arena, DomainMatch, from->n_domains);
    for (size_t i = 0; matches && i < from->n_domains; i++) {
        const Domain *domain = from->domains[i].domain;
        matches[i] = (DomainMatch){
            .domain = find_domain(to, &from->domains[i]),
            .events = new_unmatched(arena, domain->n_events),
            .metrics = new_unmatched(arena, domain->n_metrics),
            .sets = new_unmatched(arena, domain->n_sets),
        };
        if (!matches[i].events || !matches[i].metrics || !matches[i].sets)
            return NULL;
    }

    Matching matching = {from, to, matches};
    for (size_t i = 0; matches && i < from->n_domains; i++) {
        if (matches[i].domain == PLAN_NONE)
            continue;
        const DomainPlan *old = &from->domains[i], *new = &to->domains[matches[i].domain];
        if (match_events(old, new, matches[i].events) < 0 ||
            match_metrics(&matching, old->domain, new->domain, matches[i].metrics) < 0)
            return NULL;
    }
    return matches;
}

static void find_broken_series(const size_t *matches, const size_t *series, size_t count,
                               bool is_still_split, bool *is_broken) {
    for (size_t i = 0; i < count; i++)
        if (series[i] != PLAN_NONE)
            is_broken[series[i]] |= !is_still_split || matches[i] == PLAN_NONE;
}

int match_narrow_to_cgroups(DomainMatch *matches, const HostPlan *from, const HostPlan *to,
                            Arena *arena) {
    bool *broken_events = ARENA_NEW(arena, bool, from->cgroup_series.n_events);
    bool *broken_metrics = ARENA_NEW(arena, bool, from->cgroup_series.n_metrics);
    if (!broken_events || !broken_metrics)
        return -ENOMEM;
    for (size_t d = 0; d < from->n_domains; d++) {
        const DomainPlan *old = &from->domains[d];
        bool is_split =
            matches[d].domain != PLAN_NONE && to->domains[matches[d].domain].splits_cgroups;
        find_broken_series(matches[d].events, old->cgroup_events, old->domain->n_events, is_split,
                           broken_events);
        find_broken_series(matches[d].metrics, old->cgroup_metrics, old->domain->n_metrics,
                           is_split, broken_metrics);
    }

    for (size_t d = 0; d < from->n_domains; d++) {
        const DomainPlan *old = &from->domains[d];
        for (size_t i = 0; i < old->domain->n_events; i++)
            if (old->cgroup_events[i] != PLAN_NONE && broken_events[old->cgroup_events[i]])
                matches[d].events[i] = PLAN_NONE;
        for (size_t i = 0; i < old->domain->n_metrics; i++) {
            const Metric *metric = &old->domain->metrics[i];
            bool is_broken =
                old->cgroup_metrics[i] != PLAN_NONE && broken_metrics[old->cgroup_metrics[i]];
            for (size_t k = 0; is_broken && k < metric->n_parts; k++)
                matches[metric->parts[k].domain].sets[metric->parts[k].set] = PLAN_NONE;
        }
    }
    return 0;
}
