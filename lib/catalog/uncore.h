/* What the built-in tables know of a family of PMUs outside the cores, such as uncore_cha. */
#pragma once

#include "catalog/model.h"

typedef enum UncoreRuleKind { UNCORE_FIXED, UNCORE_COUNTERS, UNCORE_FILTER } UncoreRuleKind;

/* It applies where first <= (config & mask) <= last. */
typedef struct UncoreRule {
    UncoreRuleKind kind;
    uint64_t first, last, mask;
    uint32_t counters;
    PmuField filter;    /* The bits that go into a register of the whole unit. */
    bool is_upper_half; /* They lie there, but vendors often give them as the lower half. */
    const struct UncoreRule *next;
} UncoreRule;

typedef struct UncoreModel {
    const char *name;
    unsigned n_general; /* 0 if each event has its own counter. */
    bool has_fixed;
    PmuSyntax usual; /* What a kernel that knows this CPU shows in sysfs. */
    const UncoreRule *rules;
    struct UncoreModel *next;
} UncoreModel;

/* Returns the counters and the filter that the kernel demands for an encoding on @model. */
Constraint uncore_constrain(const UncoreModel *model, uint64_t config, uint64_t config1);
/* Returns whether the filter of the event @config lies in the upper half of config1. */
bool uncore_filters_by_upper_half(const UncoreModel *model, uint64_t config);
bool uncore_has_filter_in_config1(const UncoreModel *model);
