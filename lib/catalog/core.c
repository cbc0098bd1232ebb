#include "catalog/core.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "host/x86.h"

#define EVENT_AND_UMASK (X86_EVENT | X86_UMASK) /* The bits of config that select an MSR. */

void core_done(Core *core) {
    free(core->rules);
    free(core->names);
    name_map_done(&core->index);
    *core = (Core){0};
}

static const Rule *find_rule(const Core *core, RuleKind kind, uint64_t config) {
    for (size_t i = 0; i < core->n_rules; i++) {
        const Rule *rule = &core->rules[i];
        uint64_t bits = config & rule->mask;
        if (rule->kind == kind && bits >= rule->first && bits <= rule->last)
            return rule;
    }
    return NULL;
}

/* The offcore MSR that @config selects, or -1. */
static int offcore_msr(const CoreModel *model, uint64_t config) {
    for (int msr = 0; msr < MAX_OFFCORE_MSRS; msr++)
        if (model->offcore_code[msr] != 0 && model->offcore_code[msr] == (config & EVENT_AND_UMASK))
            return msr;
    return -1;
}

static int constrain_offcore(const Core *core, uint64_t value, Constraint *constraint,
                             Error *error) {
    if (value == 0)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "an offcore event without an MSR value counts nothing; "
                         "give a request and a response");

    const uint64_t *masks = core->model.offcore_mask;
    for (unsigned msr = 0; msr < offcore_count_msrs(core->model.offcore_code); msr++)
        if ((value & ~masks[msr]) == 0)
            constraint->offcore_msrs |= (uint8_t)(1U << msr);
    if (constraint->offcore_msrs != 0)
        return 0;

    uint64_t reserved = value & ~(masks[0] | masks[1]);
    if (reserved != 0)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the kernel refuses the offcore value 0x%" PRIx64 " on this CPU: "
                         "its bits 0x%" PRIx64 " are reserved",
                         value, reserved);
    return error_set(error, -EINVAL, NO_ORIGIN,
                     "the offcore value 0x%" PRIx64 " fits neither MSR: its bits 0x%" PRIx64
                     " exist only in the first, and 0x%" PRIx64 " only in the second",
                     value, value & ~masks[1], value & ~masks[0]);
}

static int constrain_config1(const Core *core, uint64_t config, uint64_t config1,
                             Constraint *constraint, Error *error) {
    if (offcore_msr(&core->model, config) >= 0)
        return constrain_offcore(core, config1, constraint, error);

    const Rule *rule = find_rule(core, RULE_MSR, config);
    if (!rule) {
        if (config1 != 0 && !core->reads_config1)
            return error_set(error, -EINVAL, NO_ORIGIN,
                             "event 0x%" PRIx64 " takes no MSR value on this CPU, so the kernel "
                             "would ignore 0x%" PRIx64 "; is it meant for another CPU?",
                             config, config1);
        return 0;
    }

    uint16_t msr = rule->constraint.extra_msr;
    if ((config1 & ~rule->msr_mask) != 0)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the kernel refuses the value 0x%" PRIx64 " for MSR 0x%x on this CPU: "
                         "its bits 0x%" PRIx64 " are reserved",
                         config1, msr, config1 & ~rule->msr_mask);
    if (config1 == 0 && !core->model.listed)
        return 0; /* The rule is a guess: this CPU may use the code for a plain event. */
    if (config1 == 0 && msr != MSR_LOAD_LATENCY)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "event 0x%" PRIx64
                         " counts what MSR 0x%x selects, and has no value for it",
                         config, msr);
    if (msr == core->model.offcore_address)
        constraint->offcore_msrs = offcore_all_msrs(core->model.offcore_code);
    else
        constraint->extra_msr = msr;
    return 0;
}

int core_constrain(const Core *core, uint64_t config, uint64_t config1, Constraint *ret,
                   Error *error) {
    Constraint constraint = {.general_mask = ANY_GENERAL_COUNTER};
    const Rule *fixed = find_rule(core, RULE_FIXED, config);
    const Rule *counters = find_rule(core, RULE_COUNTERS, config);
    const Rule *refusal = find_rule(core, RULE_REFUSE, config);

    if (fixed) {
        constraint.fixed_mask = fixed->constraint.fixed_mask;
        constraint.needs_slots = fixed->constraint.needs_slots;
        if ((config & X86_EVENT) == 0) /* Only the kernel's name for the fixed counter. */
            constraint.general_mask = 0;
    } else if (refusal && config1 == 0)
        return error_set(error, -EINVAL, NO_ORIGIN, "%s", refusal->text);
    else if (counters)
        constraint = counters->constraint;

    int r = constrain_config1(core, config, config1, &constraint, error);
    if (r < 0)
        return r;
    *ret = constraint;
    return 0;
}

static int describe_repair(Arena *arena, uint64_t config, uint64_t config1, CatalogEvent *event) {
    CLEANUP(buffer_done) Buffer text = {0};
    if (event->config1 != config1)
        buffer_printf(&text,
                      "the vendor's value 0x%" PRIx64 " sets reserved bit %d, which the kernel "
                      "refuses, so it is cleared",
                      config1, __builtin_ctzll(config1 ^ event->config1));
    if (event->config != config)
        buffer_printf(&text, "%sthe value fits only one MSR, so 0x%" PRIx64 " replaces 0x%" PRIx64,
                      text.length > 0 ? "; " : "", event->config, config);
    if (text.length > 0 && !text.failed)
        event->repair = arena_strdup(arena, text.data);
    return text.failed || (text.length > 0 && !event->repair) ? -ENOMEM : 0;
}

/* Leaves a value as it is if that would not save it, or would leave it without a request. */
static uint64_t without_stray_bits(const Core *core, uint64_t value) {
    uint64_t cleared = value & ~core->offcore_stray_bits;
    uint64_t valid = core->model.offcore_mask[0] | core->model.offcore_mask[1];
    return (cleared & INTEL_OFFCORE_REQUESTS) != 0 && (cleared & ~valid) == 0 ? cleared : value;
}

int core_complete_event(const Core *core, Arena *arena, CatalogEvent *event) {
    if (event->unusable)
        return 0;

    uint64_t config = event->config, config1 = event->config1;
    int msr = offcore_msr(&core->model, config);
    uint64_t value = msr >= 0 ? without_stray_bits(core, config1) : config1;

    Error error;
    if (core_constrain(core, config, value, &event->constraint, &error) < 0) {
        event->unusable = arena_strdup(arena, error.message);
        return event->unusable ? 0 : -ENOMEM;
    }

    const Rule *warning = find_rule(core, RULE_WARN, config);
    if (!warning && msr >= 0)
        warning = find_rule(core, RULE_WARN_RESPONSE, value);
    event->caveat = warning ? warning->text : NULL;
    event->config1 = value;
    event->config =
        offcore_select_only_msr(core->model.offcore_code, config, event->constraint.offcore_msrs);
    return describe_repair(arena, config, config1, event);
}

bool core_same_encoding(const Core *core, const CatalogEvent *a, const CatalogEvent *b) {
    bool offcore =
        offcore_msr(&core->model, a->config) >= 0 && offcore_msr(&core->model, b->config) >= 0;
    uint64_t compared = offcore ? ~EVENT_AND_UMASK : UINT64_MAX;
    return ((a->config ^ b->config) & compared) == 0 && a->config1 == b->config1;
}

const CoreName *core_find(const Core *core, const char *name) {
    size_t index = 0;
    return name_map_get(&core->index, name, &index) ? &core->names[index] : NULL;
}

int core_put(Core *core, CoreName name) {
    size_t index = core->n_names;
    core->index.ignore_case = true;
    if (!name_map_get(&core->index, name.event->name, &index)) {
        if (!ARRAY_RESERVE(core->names, core->names_capacity, index + 1) ||
            name_map_put(&core->index, name.event->name, index) < 0)
            return -ENOMEM;
        core->n_names++;
    }
    core->names[index] = name;
    return 0;
}
