#include "metric/custom_metric.h"

#include <ctype.h>
#include <string.h>

#include "metric/entries.h"

typedef struct Binding {
    Builder *builder;
    const ConfigMetric *entry;
    Metric metric;
    const ResolvedEvent *inputs[FORMULA_MAX_INPUTS]; /* Each has one per kind of core. */
} Binding;

/* Whether @name stands in @expr as a part of something like page-faults or msr/tsc/. */
static bool looks_cut_apart(const char *expr, const char *name) {
    size_t length = strlen(name);
    for (const char *at = expr; (at = strstr(at, name)); at += length) {
        const char *end = at + length;
        bool is_pmu = *end == '/' && end[1 + strcspn(end + 1, "/ +*()")] == '/';
        if ((*end == '-' || is_pmu) && isalpha((unsigned char)end[1]))
            return true;
        if (at >= expr + 2 && at[-1] == '-' && isalnum((unsigned char)at[-2]))
            return true;
    }
    return false;
}

static bool is_metric(const Builder *builder, const char *name) {
    for (size_t i = 0; i < builder->config->n_metrics; i++)
        if (strcmp(builder->config->metrics[i].name, name) == 0)
            return true;
    return model_find_metric(builder->target->kinds[0].model, name);
}

/* A formula may also have meant an entry, or an event that needs braces. */
static int explain_unknown_input(const Binding *binding, const char *name) {
    const Builder *builder = binding->builder;
    const Config *config = builder->config;
    NearMatches near = {.wanted = name};
    for (size_t i = 0; i < config->n_events && !builder->target->skips_near_names; i++) {
        const char *label = config->events[i].name;
        if (label && strcmp(label, name) == 0)
            return error_set(builder->error, -ENOENT, NO_ORIGIN,
                             "the \"cpu_id\" of the event '%s' does not match %s; give the metric "
                             "the same \"cpu_id\"",
                             name, builder->target->cpu_id.text);
        if (label)
            near_offer(&near, label);
    }

    if (strcmp(name, binding->entry->name) != 0 && is_metric(builder, name))
        return error_set(builder->error, -EINVAL, NO_ORIGIN,
                         "'%s' is a metric, and a formula takes only events; write out its events, "
                         "or combine the two in PromQL",
                         name);
    if (near.n_matches > 0)
        error_format(builder->error, NO_ORIGIN, "no event or entry is called '%s'; %s", name,
                     near_advice(&near, ""));
    else if (looks_cut_apart(binding->entry->expr, name))
        error_format(builder->error, NO_ORIGIN,
                     "a name that holds '-' or '/' goes in braces, as in {page-faults}; %s",
                     builder->error->message);
    return -ENOENT;
}

static int resolve_inputs(Binding *binding) {
    Builder *builder = binding->builder;
    for (size_t i = 0; i < binding->metric.n_inputs; i++) {
        const char *name = formula_input(binding->metric.formula, i);
        size_t entry = 0;
        int r = 0;
        if (name_map_get(&builder->entries, name, &entry))
            binding->inputs[i] = builder->entry_for[entry];
        else
            r = entry_resolve(builder, name, binding->entry->optional, &binding->inputs[i]);
        if (r < 0)
            return r == -ENOENT ? explain_unknown_input(binding, name) : r;
    }
    return 0;
}

static bool is_on_kind(const Binding *binding, size_t kind) {
    for (size_t i = 0; i < binding->metric.n_inputs; i++)
        if (binding->inputs[i][kind].is_for_other_kind)
            return false;
    return true;
}

/* An input that is neither a hardware event nor known to be a software one may be of any PMU. */
static const Unavailable *find_unplaced_input(const Binding *binding) {
    for (size_t i = 0; i < binding->metric.n_inputs; i++) {
        const Event *event = &binding->inputs[i]->event;
        if (event->unavailable.status != STATUS_OK && !event->needs_counter)
            return &event->unavailable;
    }
    return NULL;
}

/* Adds the metric, with each input from @kind, or from the kind of core that the input names. */
static int add_on_kind(const Binding *binding, size_t kind) {
    MetricInput inputs[FORMULA_MAX_INPUTS];
    Metric metric = binding->metric;
    metric.inputs = inputs;
    int r = 0;
    for (size_t i = 0; r == 0 && i < metric.n_inputs; i++) {
        size_t own = kind;
        while (binding->inputs[i][own].is_for_other_kind)
            own++;
        r = builder_add_event(binding->builder, own, &binding->inputs[i][own],
                              formula_input(metric.formula, i), metric.origin, &inputs[i]);
    }
    return r < 0 ? r : builder_add_metric(binding->builder, kind, &metric);
}

static int add_unbound(const Binding *binding, Unavailable unavailable) {
    const Metric *bound = &binding->metric;
    Metric metric = {.name = bound->name,
                     .origin = bound->origin,
                     .help = bound->help,
                     .unavailable = unavailable};
    int r = 0;
    for (size_t kind = 0; r == 0 && kind < binding->builder->target->n_kinds; kind++)
        r = builder_add_metric(binding->builder, kind, &metric);
    return r;
}

/* A formula over the cores' events has one value for each kind of core that has them all. */
static int add_for_cores(const Binding *binding) {
    bool is_added = false;
    for (size_t kind = 0; kind < binding->builder->target->n_kinds; kind++) {
        if (!is_on_kind(binding, kind))
            continue;
        int r = add_on_kind(binding, kind);
        if (r < 0)
            return r;
        is_added = true;
    }
    if (is_added)
        return 0;
    const Unavailable *unplaced = find_unplaced_input(binding);
    if (unplaced)
        return add_unbound(binding, *unplaced);
    return error_set(binding->builder->error, -E2BIG, NO_ORIGIN,
                     "its events are on different kinds of core, so no group holds them; write "
                     "one metric for each kind");
}

/* A formula with an uncore event has one value for each socket. */
static int add_for_sockets(const Binding *binding) {
    const Unavailable *unplaced = find_unplaced_input(binding);
    if (unplaced)
        return add_unbound(binding, *unplaced);
    for (size_t i = 0; i < binding->metric.n_inputs; i++) {
        size_t n_kinds = 0;
        for (size_t kind = 0; kind < binding->builder->target->n_kinds; kind++)
            n_kinds += !binding->inputs[i][kind].is_for_other_kind;
        if (n_kinds > 1 && !binding->inputs[i]->uncore)
            return error_set(binding->builder->error, -E2BIG, NO_ORIGIN,
                             "each kind of core counts '%s' apart, and an uncore event is for all "
                             "of them; name each PMU, as in {cpu_core/cycles/} + "
                             "{cpu_atom/cycles/}, or combine the events in PromQL",
                             formula_input(binding->metric.formula, i));
    }
    return add_on_kind(binding, 0);
}

static int bind(Binding *binding) {
    Builder *builder = binding->builder;
    int r = builder_parse_formula(builder, binding->entry->expr, &binding->metric.formula);
    if (r < 0)
        return r;
    binding->metric.n_inputs = formula_n_inputs(binding->metric.formula);
    if (binding->metric.n_inputs == 0)
        return error_set(builder->error, -EINVAL, NO_ORIGIN, "it names no event; add one");
    r = resolve_inputs(binding);
    if (r < 0)
        return r;
    for (size_t i = 0; i < binding->metric.n_inputs; i++)
        if (binding->inputs[i]->uncore)
            return add_for_sockets(binding);
    return add_for_cores(binding);
}

int custom_metric_add(Builder *builder, const ConfigMetric *entry) {
    Arena *scratch = &builder->target->arena;
    Binding binding = {
        .builder = builder,
        .entry = entry,
        .metric = {.name = arena_printf(scratch, CUSTOM_PREFIX "%s", entry->name),
                   .origin = entry->origin,
                   .required = !entry->optional,
                   .may_take_turns = true,
                   .help =
                       entry->help ?: arena_printf(scratch, "The config's metric %s.", entry->name),
                   .expr = entry->expr},
    };
    if (!binding.metric.name || !binding.metric.help)
        return error_out_of_memory(builder->error);

    int r = bind(&binding);
    if (!is_config_fault(r))
        return r;
    error_format_prefix(builder->error, NO_ORIGIN, "metric '%s': ", entry->name);
    if (!entry->optional)
        return entry_fail(builder, r, entry->origin);
    Unavailable unavailable = {0};
    r = entry_mark_unsupported(builder, &unavailable);
    return r < 0 ? r : add_unbound(&binding, unavailable);
}
