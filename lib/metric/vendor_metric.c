#include "metric/vendor_metric.h"

#include <string.h>

#include "base/text.h"
#include "formula/shape.h"
#include "metric/binding.h"
#include "metric/entries.h"
#include "metric/repairs.h"
#include "metric/unknown_name.h"
#include "metric/vendor_text.h"

typedef struct Request {
    Expander *expander;
    Builder *builder;
    const ConfigMetric *entry;
    NameMap *served;
    const char *set;  /* The entry's own name, as a metric's would be served. */
    bool is_required; /* A fault in the vendor's definition is one of the config. */
} Request;

static int explain_constant(Builder *builder, const VendorMetric *metric) {
    const char *asked = strstr(metric->expr, "has_event(");
    if (asked)
        return error_set(builder->error, -EOPNOTSUPP, NO_ORIGIN,
                         "its formula counts no event on a host where %.*s) is false",
                         (int)MIN(strcspn(asked, ")"), 100), asked);
    const char *why = strcasestr(metric->expr, "#has_pmem") ? "has no persistent memory"
                      : strcasestr(metric->expr, "SMT_on")  ? "has no SMT"
                                                            : NULL;
    return error_set(builder->error, -EOPNOTSUPP, NO_ORIGIN, "its formula counts no event%s%s",
                     why ? " on a host that " : "", why ?: "");
}

/* Sets the formula and the kind of @metric. A total becomes a counter, unless it can fall. */
static int keep_formula(Builder *builder, const Formula *formula, double factor, Metric *metric,
                        unsigned *repairs) {
    CLEANUP(formula_draft_free) FormulaDraft *draft = formula_draft_new();
    Part root = 0;
    int r = draft ? formula_draft_copy(draft, formula, NULL, NULL, &root)
                  : error_out_of_memory(builder->error);
    if (r < 0)
        return r;
    root = formula_draft_apply(draft, OP_MULTIPLY, root, formula_draft_number(draft, factor));
    double weights[FORMULA_MAX_INPUTS];
    Growth growth = formula_growth(formula);
    if (formula_as_sum(formula, weights)) {
        metric->kind = METRIC_TOTAL;
    } else if (growth.with_window == 1 && !growth.is_mixed) {
        *repairs |= REPAIR_PER_SECOND;
        root = formula_draft_apply(draft, OP_DIVIDE, root,
                                   formula_draft_leaf(draft, OP_SECONDS, NULL));
    }
    return builder_keep_formula(builder, draft, root, &metric->formula);
}

static int define(const Request *request, size_t kind, const VendorMetric *vendors,
                  Metric *metric) {
    Builder *builder = request->builder;
    Arena *scratch = &builder->target->arena;
    const Expansion *expansion = NULL;
    int r = expander_expand_vendors(request->expander, kind, vendors, &expansion);
    if (r == 0 && formula_n_inputs(expansion->formula) == 0)
        r = explain_constant(builder, vendors);
    if (r < 0)
        return r;

    double factor = 1;
    unsigned repairs = expansion->repairs;
    metric->unit = repairs_find_unit(vendors, repairs, &factor);
    Growth growth = formula_growth(expansion->formula);
    if (metric->unit && strcmp(metric->unit, "ratio") == 0 && growth.with_window != 0 &&
        !growth.is_mixed)
        return error_set(builder->error, -EOPNOTSUPP, NO_ORIGIN,
                         "the vendor's formula is wrong: it should be a share, but it changes with "
                         "the length of the window");
    r = keep_formula(builder, expansion->formula, factor, metric, &repairs);
    if (r < 0)
        return r;
    bool is_per_second = repairs & REPAIR_PER_SECOND;
    if (is_per_second)
        metric->unit = arena_printf(scratch, "%s/s", metric->unit ?: "1");
    const char *ending = is_per_second ? " / seconds" : expansion->factor;
    metric->expr = vendor_text_of_formula(vendors, factor, ending, scratch);
    if (!metric->expr || (is_per_second && !metric->unit) ||
        repairs_describe(repairs, scratch, &metric->caveat) < 0)
        return error_out_of_memory(builder->error);
    return 0;
}

static void raise_priority(Builder *builder, const char *name) {
    for (DomainDraft *it = builder->drafts; it < builder->drafts + builder->n_drafts; it++)
        for (Metric *metric = it->metrics; metric < it->metrics + it->n_metrics; metric++)
            if (strcmp(metric->name, name) == 0)
                metric->priority = MAX(metric->priority, builder->priority);
}

/* Returns 1 if @name is new. The counter of "x" and the gauge "x_total" would be one family. */
static int claim_name(const Request *request, const char *name, bool is_total) {
    Builder *builder = request->builder;
    const char *family = is_total ? arena_printf(&builder->target->arena, "%s_total", name) : name;
    if (family && (name_map_get(request->served, name, NULL) ||
                   name_map_get(request->served, family, NULL))) {
        raise_priority(builder, name);
        return 0;
    }
    if (!family || name_map_put(request->served, name, 0) < 0 ||
        name_map_put(request->served, family, 0) < 0)
        return error_out_of_memory(builder->error);
    return 1;
}

/* @name is served as the user or the group has it, so that it is the same with either vendor's
 * file. */
static int add_metric(const Request *request, const char *name) {
    Builder *builder = request->builder;
    Arena *scratch = &builder->target->arena;
    Metric metric = {.name = config_vendor_name(scratch, name),
                     .origin = request->entry->origin,
                     .may_take_turns = true,
                     .set = request->set,
                     .help = "A vendor's metric."};
    Metric *on_kinds = ARENA_NEW(scratch, Metric, builder->target->n_kinds);
    if (!metric.name || !on_kinds)
        return error_out_of_memory(builder->error);

    builder->asked_facts = 0;
    bool is_total = false, is_defined = false;
    for (size_t kind = 0; kind < builder->target->n_kinds; kind++) {
        const VendorMetric *vendors = expander_find_metric(request->expander, kind, name);
        if (!vendors)
            continue;
        Metric *own = &on_kinds[kind];
        *own = metric;
        own->help = vendors->help ?: metric.help;
        int r = define(request, kind, vendors, own);
        if (r == -EOPNOTSUPP || (is_config_fault(r) && !request->is_required))
            r = binding_mark_unsupported(builder, own);
        if (r < 0)
            return r;
        is_total |= own->kind == METRIC_TOTAL;
        is_defined = true;
    }
    int r = claim_name(request, metric.name, is_total);
    if (r <= 0)
        return r;
    r = is_defined ? binding_add(expander_inputs(request->expander), on_kinds, true)
                   : error_set(builder->error, -E2BIG, NO_ORIGIN,
                               "the vendor defines it for a kind of core that this host lacks");
    if (r != -E2BIG)
        return r;
    r = binding_mark_unsupported(builder, &metric);
    return r < 0 ? r : binding_add_unavailable(builder, &metric, metric.unavailable);
}

/* Returns how many members the group has, or a negative errno. */
static int add_group(const Request *request, const MetricList *metrics, const char *group) {
    int n_members = 0;
    for (size_t i = 0; i < metric_list_size(metrics); i++) {
        const VendorMetric *metric = metric_list_get(metrics, i);
        if (!metric_is_in_group(metric, group) || !metric_list_is_current(metrics, metric))
            continue;
        int r = add_metric(request, metric->name);
        if (r < 0)
            return r;
        n_members++;
    }
    return n_members;
}

/* An optional entry may name a metric that only other CPUs or other releases have. */
static int add_unknown(const Request *request, const MetricList *metrics) {
    Builder *builder = request->builder;
    int r = unknown_vendor_metric(builder, metrics, request->entry->name);
    if (!request->entry->optional)
        return entry_fail(builder, r, request->entry->origin);
    Metric metric = {
        .name = request->set, .origin = request->entry->origin, .help = "An unknown metric."};
    r = entry_mark_unsupported(builder, &metric.unavailable);
    if (r == 0)
        r = claim_name(request, metric.name, false);
    return r <= 0 ? r : binding_add_unavailable(builder, &metric, metric.unavailable);
}

int vendor_metric_add(Expander *expander, const ConfigMetric *entry, NameMap *served) {
    Builder *builder = expander_inputs(expander)->builder;
    const char *name = entry->name + strlen(VENDOR_MARK);
    Request request = {expander, builder, entry, served,
                       .set = config_vendor_name(&builder->target->arena, name)};
    const MetricList *metrics = NULL;
    int r = request.set ? expander_load_metrics(expander, &metrics)
                        : error_out_of_memory(builder->error);
    if (r < 0)
        return r;
    if (!metric_list_find(metrics, name, NULL, NULL)) {
        r = add_group(&request, metrics, name);
        return r == 0 ? add_unknown(&request, metrics) : MIN(r, 0);
    }
    request.is_required = !entry->optional;
    r = add_metric(&request, name);
    return is_config_fault(r)
               ? error_prefix(builder->error, -EINVAL, entry->origin, "metric '%s': ", entry->name)
               : r;
}

int vendor_metric_explain_unmarked(Expander *expander, const ConfigMetric *entry, int code) {
    Error *error = expander_inputs(expander)->builder->error, before = *error;
    const MetricList *metrics = NULL;
    int r = expander_load_metrics(expander, &metrics);
    if (r == -ENOMEM)
        return r;
    bool is_vendors = r == 0 && metric_list_find(metrics, entry->name, NULL, NULL);
    for (size_t i = 0; r == 0 && i < metric_list_size(metrics); i++)
        is_vendors |= metric_is_in_group(metric_list_get(metrics, i), entry->name);
    *error = before;
    if (!is_vendors && !text_starts_with(entry->name, "tma_"))
        return code;
    return error_set(error, -EINVAL, entry->origin,
                     "there is no built-in metric '%s'; write \"" VENDOR_MARK
                     "%s\" for the vendor's",
                     entry->name, entry->name);
}
