#include "base/measure.h"

#include <stdlib.h>

int scope_compare(const Scope *a, const Scope *b) {
    if (a->socket != b->socket)
        return a->socket - b->socket;
    if (a->numa_node != b->numa_node)
        return a->numa_node - b->numa_node;
    return a->core != b->core ? a->core - b->core : a->cpu - b->cpu;
}

const char *bound_name(Bound bound) {
    return bound == BOUND_EXACT ? "exact" : bound == BOUND_LOWER ? "lower" : "upper";
}

static int compare_scopes(const void *a, const void *b) {
    return scope_compare(a, b);
}

size_t scope_find(const Scope *scope, const Scope *scopes, size_t n_scopes) {
    const Scope *found = bsearch(scope, scopes, n_scopes, sizeof(*scope), compare_scopes);
    return found ? (size_t)(found - scopes) : n_scopes;
}

const char *method_name(MetricMethod method) {
    static const char *const names[] = {
        [METHOD_ONE_GROUP] = "one_group",
        [METHOD_SEVERAL_TURNS] = "several_turns",
        [METHOD_SEVERAL_PMUS] = "several_pmus",
    };
    return names[method];
}

const char *error_gap_name(ErrorGap gap) {
    static const char *const names[] = {
        [ERROR_FEW_ROUNDS] = "too_few_rounds",
        [ERROR_MISSED_BURSTS] = "missed_bursts",
    };
    return names[gap];
}

const char *error_gap_sentence(ErrorGap gap) {
    return gap == ERROR_MISSED_BURSTS
               ? "The load has bursts that the metric's turns missed, so it has no error bar."
               : "The window has too few rounds with traffic for an error bar.";
}

bool metric_kind_has_gauge(MetricKind kind) {
    return kind == METRIC_GAUGE || kind == METRIC_RATIO;
}
