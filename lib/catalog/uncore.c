#include "catalog/uncore.h"

static bool applies(const UncoreRule *rule, uint64_t config) {
    return (config & rule->mask) >= rule->first && (config & rule->mask) <= rule->last;
}

Constraint uncore_constrain(const UncoreModel *model, uint64_t config, uint64_t config1) {
    Constraint constraint = {.general_mask = ANY_GENERAL_COUNTER};
    for (const UncoreRule *rule = model->rules; rule; rule = rule->next) {
        if (!applies(rule, config))
            continue;
        if (rule->kind == UNCORE_FIXED)
            return (Constraint){.fixed_mask = FIXED_UNCORE};
        if (rule->kind == UNCORE_COUNTERS) {
            constraint.general_mask &= rule->counters;
        } else {
            constraint.filter_mask |= rule->filter.mask;
            constraint.filter |= (rule->filter.word == 0 ? config : config1) & rule->filter.mask;
        }
    }
    return constraint;
}

bool uncore_filters_by_upper_half(const UncoreModel *model, uint64_t config) {
    bool is_upper = false;
    for (const UncoreRule *rule = model->rules; rule; rule = rule->next) {
        if (rule->kind != UNCORE_FILTER || !applies(rule, config))
            continue;
        if (!rule->is_upper_half)
            return false;
        is_upper = true;
    }
    return is_upper;
}

bool uncore_has_filter_in_config1(const UncoreModel *model) {
    for (const UncoreRule *rule = model->rules; rule; rule = rule->next)
        if (rule->kind == UNCORE_FILTER && rule->filter.word == 1)
            return true;
    return false;
}
