#include "metric/builtin_metric.h"

#include <string.h>

#include "base/text.h"
#include "event/generic.h"
#include "metric/entries.h"
#include "metric/questions.h"

#define BYTES_PER_MIB "1048576"

static const ModelInput *find_input(const ModelMetric *metric, const char *name) {
    for (size_t i = 0; i < metric->n_inputs; i++)
        if (strcmp(metric->inputs[i].name, name) == 0)
            return &metric->inputs[i];
    return NULL;
}

static bool is_taken(const Builder *builder, size_t kind, const char *label,
                     const ResolvedEvent *resolved) {
    const Event *holder = builder_find_event(builder, kind, resolved, label),
                *event = &resolved->event;
    if (!holder)
        return name_map_get(&builder->entries, label, NULL);
    return !encoding_equal(&holder->encoding, &event->encoding) ||
           holder->unavailable.status != event->unavailable.status;
}

static int resolve_input(Builder *builder, size_t kind, const ModelInput *input,
                         ResolvedEvent *ret) {
    if (!input->spec)
        return event_resolve_raw(builder->target, kind, input->config, input->config1, ret,
                                 builder->error);
    int r = event_resolve(builder->target, kind, input->spec, ret, builder->error);
    if (r == 0 && input->counts_per_unit != 0) {
        ret->event.scale = 1 / (double)input->counts_per_unit;
        ret->event.unit = input->unit;
    }
    return r;
}

static int resolve_name(Builder *builder, size_t kind, const ModelMetric *model, const char *name,
                        ResolvedEvent *ret) {
    const ModelInput *input = find_input(model, name);
    return input ? resolve_input(builder, kind, input, ret)
                 : event_resolve(builder->target, kind, name, ret, builder->error);
}

int builtin_metric_add_input(Builder *builder, size_t kind, const ModelMetric *model,
                             const char *name, Origin origin, MetricInput *ret_input) {
    Target *target = builder->target;
    const ModelInput *input = find_input(model, name);
    ResolvedEvent resolved;
    int r = resolve_name(builder, kind, model, name, &resolved);
    if (r < 0)
        return r;
    if (resolved.event.counts_siblings)
        resolved.warning = NULL; /* The table's formula allows for that. */

    const char *label = input ? arena_printf(&target->arena, "builtin.%s", name) : name;
    /* A user's entry may be called "cycles" and count something else. */
    if (label && is_taken(builder, kind, label, &resolved))
        label = arena_printf(&target->arena, "builtin.%s.%s", model->name, name);
    if (!label)
        return error_out_of_memory(builder->error);
    return builder_add_event(builder, kind, &resolved, label, origin, ret_input);
}

static int explain_absence(Builder *builder, const CoreKind *kind, const ModelMetric *model,
                           Unavailable *ret) {
    Arena *scratch = &builder->target->arena;
    if (model->device && builder->target->host)
        *ret = (Unavailable){
            STATUS_UNSUPPORTED,
            arena_printf(scratch, "the kernel has no events for this host's %s", model->device),
            model->remedy};
    else if (model->device)
        *ret = (Unavailable){
            STATUS_UNSUPPORTED,
            arena_printf(scratch, "only a host's sysfs tells which events it has for its %s",
                         model->device),
            CHECK_ON_HOST};
    else if (!kind->pmu_name && !model->family.name)
        *ret = unavailable_without_pmu;
    else if (!kind->model->listed)
        *ret = (Unavailable){
            STATUS_UNSUPPORTED,
            arena_printf(scratch, "no built-in table describes this CPU, %s",
                         builder->target->cpu_id.text),
            "write the metric as a formula over the vendor's events, or add a table for the CPU"};
    else
        *ret = (Unavailable){STATUS_UNSUPPORTED,
                             arena_printf(scratch, "this CPU cannot measure it%s%s",
                                          model->caveat ? ": " : "", model->caveat ?: ""),
                             "'pmu_exporter metrics' lists what it can measure"};
    return ret->cause ? 0 : error_out_of_memory(builder->error);
}

/* "READS, WRITES" becomes a ratio, whose numerator and denominator are then the two totals. Terms
 * without weight come first, so that the events are opened and listed in the table's order. */
static int parse_definition(Builder *builder, const ModelMetric *model, const Formula **ret) {
    if (!model->counts_bytes)
        return builder_parse_formula(builder, model->expr, ret);
    CLEANUP(buffer_done) Buffer ratio = {0};
    buffer_append_text(&ratio, BYTES_PER_MIB " * (");
    for (size_t i = 0; i < model->n_inputs; i++)
        buffer_printf(&ratio, "0 * %s + ", model->inputs[i].name);
    const char *comma = strchrnul(model->expr, ',');
    buffer_printf(&ratio, "%.*s) / (" BYTES_PER_MIB " * (%s))", (int)(comma - model->expr),
                  model->expr, comma + (*comma == ','));
    return ratio.failed ? error_out_of_memory(builder->error)
                        : builder_parse_formula(builder, ratio.data, ret);
}

/* A set, or a formula with software events, would go on counting much for nothing where the host
 * lacks one input. So such a metric is then left without any. */
static int drop_if_incomplete(Builder *builder, size_t kind, const ModelMetric *model,
                              Metric *metric) {
    Unavailable lack = {0};
    bool drops = model->set != NULL;
    for (size_t i = 0; i < formula_n_inputs(metric->formula); i++) {
        const char *name = formula_input(metric->formula, i);
        ResolvedEvent resolved = {0};
        int r = resolve_name(builder, kind, model, name, &resolved);
        if (r == -ENOENT) {
            resolved.event.unavailable = (Unavailable){
                STATUS_UNSUPPORTED,
                arena_printf(&builder->target->arena, "the kernel has no event %s here", name),
                "run on bare metal, or have the hypervisor pass that register through"};
            r = resolved.event.unavailable.cause ? 0 : error_out_of_memory(builder->error);
        }
        if (r < 0)
            return r;
        drops |= !resolved.event.needs_counter;
        lack = lack.status == STATUS_OK ? resolved.event.unavailable : lack;
    }
    if (drops && lack.status != STATUS_OK) {
        metric->unavailable = lack;
        metric->formula = NULL;
        metric->expr = NULL;
    }
    return 0;
}

static int add_on_kind(Builder *builder, size_t kind, const ModelMetric *model, Origin origin) {
    MetricInput bound_inputs[FORMULA_MAX_INPUTS];
    bool has_other_bound =
        model->bound_with_clusters != model->bound && questions_ask(builder, TOPOLOGY_CLUSTERS);
    builder->asked_facts = 0; /* The counts are the same under either bound. */
    Metric metric = {
        .name = model->name,
        .origin = origin,
        .set = model->set,
        .family = model->family,
        .may_take_turns = model->set != NULL,
        .help = model->help,
        .expr = model->expr,
        .requests = model->requests,
        .bound = has_other_bound ? model->bound_with_clusters : model->bound,
        .caveat = model->device && !model->expr ? NULL : model->caveat,
        .kind = model->counts_bytes ? METRIC_BANDWIDTH
                : model->is_total   ? METRIC_TOTAL
                                    : METRIC_GAUGE,
        .inputs = bound_inputs,
    };
    int r = model->expr ? parse_definition(builder, model, &metric.formula)
                        : explain_absence(builder, &builder->target->kinds[kind], model,
                                          &metric.unavailable);
    if (r == 0 && metric.formula && !model->device)
        r = drop_if_incomplete(builder, kind, model, &metric);
    metric.n_inputs = metric.formula ? formula_n_inputs(metric.formula) : 0;
    for (size_t i = 0; r == 0 && i < metric.n_inputs; i++)
        r = builtin_metric_add_input(builder, kind, model, formula_input(metric.formula, i), origin,
                                     &bound_inputs[i]);
    return r < 0 ? r : builder_add_metric(builder, kind, &metric);
}

/* Returns 1 if the host can measure by @definition, 0 if not, or a negative errno. */
static int host_has_inputs(Builder *builder, const ModelMetric *definition) {
    size_t n_uncore = 0;
    for (size_t i = 0; i < definition->n_inputs; i++) {
        const ModelInput *input = &definition->inputs[i];
        if (!input->spec)
            continue;
        ResolvedEvent resolved;
        int r = resolve_input(builder, 0, input, &resolved);
        if (r < 0)
            return is_config_fault(r) ? 0 : r;
        if (!resolved.uncore || resolved.event.unavailable.status != STATUS_OK ||
            strcmp(resolved.event.unit ?: "", input->unit ?: "") != 0)
            return 0;
        n_uncore++;
    }
    /* On a hybrid CPU, an input of the cores would count on only one kind of them. */
    const Formula *formula = NULL;
    int r = builder->target->n_kinds > 1 ? parse_definition(builder, definition, &formula) : 0;
    return r < 0 ? r : !formula || formula_n_inputs(formula) == n_uncore;
}

/* Sets *ret to the first definition of @model that the host can measure by, or else to @model. */
static int choose_definition(Builder *builder, const ModelMetric *model, const ModelMetric **ret) {
    *ret = model;
    for (const ModelMetric *it = model->next_try; it; it = it->next_try) {
        int r = host_has_inputs(builder, it);
        if (r > 0)
            *ret = it;
        if (r != 0)
            return MIN(r, 0);
    }
    return 0;
}

/* Such a metric is for whole sockets, so it is added once, whatever the kinds of core. */
static int add_for_device(Builder *builder, const ModelMetric *model, Origin origin) {
    return choose_definition(builder, model, &model) ?: add_on_kind(builder, 0, model, origin);
}

/* An optional entry may name a metric of a later version. */
static int add_unknown(Builder *builder, const ConfigMetric *entry) {
    const CoreModel *model = builder->target->kinds[0].model;
    NearMatches near = {.wanted = entry->name};
    for (size_t i = 0; i < model->n_metrics; i++) {
        near_offer(&near, model->metrics[i].name);
        near_offer(&near, model->metrics[i].set ?: model->metrics[i].name);
    }
    const char *event_advice = origin_is_flag(entry->origin)
                                   ? "it is an event, so ask for it with -e"
                                   : "it is an event, so list it under \"events\"";
    const char *advice =
        generic_find(entry->name) || catalog_find(builder->target->catalog, 0, entry->name)
            ? event_advice
            : near_advice(&near, "'pmu_exporter metrics' lists them, and one of your own needs "
                                 "an \"expr\"");
    bool may_be_unknown = entry->optional && !text_starts_with(entry->name, CUSTOM_PREFIX);
    error_format(builder->error, may_be_unknown ? NO_ORIGIN : entry->origin,
                 "there is no built-in metric '%s'; %s", entry->name, advice);
    if (!may_be_unknown)
        return -EINVAL;

    Metric metric = {.name = entry->name, .origin = entry->origin, .help = "An unknown metric."};
    int r = entry_mark_unsupported(builder, &metric.unavailable);
    for (size_t kind = 0; r == 0 && kind < builder->target->n_kinds; kind++)
        r = builder_add_metric(builder, kind, &metric);
    return r;
}

/* Returns 1 if an entry for this CPU names @metric itself, 0 if not, or a negative errno. */
static int has_own_entry(Builder *builder, const ModelMetric *metric) {
    const Config *config = builder->config;
    int r = 0;
    for (const ConfigMetric *it = config->metrics;
         r == 0 && it < config->metrics + config->n_metrics; it++)
        if (!it->expr && strcmp(it->name, metric->name) == 0)
            r = entry_applies(builder, it->cpu_id, it->origin);
    return r;
}

/* A set stands for those of its metrics that a core has. If it has none, all say why. */
static int add_set(Builder *builder, size_t kind, const ConfigMetric *entry) {
    const CoreModel *model = builder->target->kinds[kind].model;
    const ModelMetric *end = model->metrics + model->n_metrics;
    bool has_some = false;
    for (const ModelMetric *it = model->metrics; it < end; it++)
        has_some |= model_metric_is_in_set(it, entry->name) && it->expr;
    for (const ModelMetric *it = model->metrics; it < end; it++) {
        if (!model_metric_is_in_set(it, entry->name) || (has_some && !it->expr))
            continue;
        int r = has_own_entry(builder, it);
        if (r == 0)
            r = add_on_kind(builder, kind, it, entry->origin);
        if (r < 0)
            return r;
    }
    return 0;
}

/* The set stands for those of its metrics that the host has. If that is none, it says why under its
 * own name, and for the first of them. */
static int add_set_of_devices(Builder *builder, const ModelMetric *first,
                              const ConfigMetric *entry) {
    const CoreModel *model = builder->target->kinds[0].model;
    bool has_some = false;
    for (const ModelMetric *it = first; it < model->metrics + model->n_metrics; it++) {
        const ModelMetric *definition = it;
        int r = it->set == first->set ? choose_definition(builder, it, &definition) : 0;
        if (r == 0 && definition != it) {
            has_some = true;
            r = has_own_entry(builder, it) ?: add_on_kind(builder, 0, definition, entry->origin);
        }
        if (r < 0)
            return r;
    }
    ModelMetric whole = *first;
    whole.name = first->set;
    whole.help = first->family.help;
    return has_some ? 0 : add_on_kind(builder, 0, &whole, entry->origin);
}

int builtin_metric_add(Builder *builder, const ConfigMetric *entry) {
    const CoreModel *cores = builder->target->kinds[0].model;
    for (const ModelMetric *it = cores->metrics; it < cores->metrics + cores->n_metrics; it++)
        if (it->family.name && model_metric_is_in_set(it, entry->name))
            return add_set_of_devices(builder, it, entry);
    int r = 0;
    if (model_has_set(builder->target->kinds[0].model, entry->name)) {
        for (size_t kind = 0; r == 0 && kind < builder->target->n_kinds; kind++)
            r = add_set(builder, kind, entry);
        return r;
    }
    for (size_t kind = 0; r == 0 && kind < builder->target->n_kinds; kind++) {
        const ModelMetric *model =
            model_find_metric(builder->target->kinds[kind].model, entry->name);
        if (!model) /* Every table has every name. */
            return add_unknown(builder, entry);
        if (kind == 0 && (model->device || model->family.name))
            return add_for_device(builder, model, entry->origin);
        r = add_on_kind(builder, kind, model, entry->origin);
    }
    return r;
}
