#include "metric/custom_metric.h"

#include "metric/binding.h"
#include "metric/entries.h"
#include "metric/repairs.h"

static int define(Expander *expander, size_t kind, const ConfigMetric *entry, Metric *metric) {
    Builder *builder = expander_inputs(expander)->builder;
    const Expansion *expansion = NULL;
    int r = expander_expand_custom(expander, kind, entry, &expansion);
    if (r == 0 && formula_n_inputs(expansion->formula) == 0)
        r = error_set(builder->error, -EOPNOTSUPP, NO_ORIGIN,
                      "on this host its formula has no event left, so it measures nothing");
    if (r < 0)
        return r == -EOPNOTSUPP ? binding_mark_unsupported(builder, metric) : r;

    CLEANUP(formula_draft_free) FormulaDraft *draft = formula_draft_new();
    if (!draft ||
        repairs_describe(expansion->repairs, &builder->target->arena, &metric->caveat) < 0)
        return error_out_of_memory(builder->error);
    Part root = 0;
    r = formula_draft_copy(draft, expansion->formula, NULL, NULL, &root);
    return r < 0 ? r : builder_keep_formula(builder, draft, root, &metric->formula);
}

int custom_metric_add(Expander *expander, const ConfigMetric *entry) {
    Builder *builder = expander_inputs(expander)->builder;
    Arena *scratch = &builder->target->arena;
    Metric metric = {
        .name = arena_printf(scratch, CUSTOM_PREFIX "%s", entry->name),
        .origin = entry->origin,
        .required = !entry->optional,
        .may_take_turns = true,
        .help = entry->help ?: arena_printf(scratch, "The config's metric %s.", entry->name),
        .expr = entry->expr,
    };
    Metric *on_kinds = ARENA_NEW(scratch, Metric, builder->target->n_kinds);
    if (!metric.name || !metric.help || !on_kinds)
        return error_out_of_memory(builder->error);

    int r = 0;
    for (size_t kind = 0; r == 0 && kind < builder->target->n_kinds; kind++) {
        on_kinds[kind] = metric;
        r = define(expander, kind, entry, &on_kinds[kind]);
    }
    if (r == 0)
        r = binding_add(expander_inputs(expander), on_kinds, false);
    if (!is_config_fault(r))
        return r;
    error_format_prefix(builder->error, NO_ORIGIN, "metric '%s': ", entry->name);
    if (!entry->optional)
        return entry_fail(builder, r, entry->origin);
    Unavailable unavailable = {0};
    r = entry_mark_unsupported(builder, &unavailable);
    return r < 0 ? r : binding_add_unavailable(builder, &metric, unavailable);
}
