#include "metric/expander.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "catalog/metrics.h"
#include "metric/entries.h"
#include "metric/questions.h"
#include "metric/repairs.h"
#include "metric/unknown_name.h"
#include "metric/vocabulary.h"

#define MAX_REFERENCE_DEPTH 64
/* Of all formulas together. Those of Sapphire Rapids' 300 metrics have about a hundredth of it. */
#define MAX_NODES 1000000
#define NAME_SIZE (CONFIG_MAX_SPEC_LENGTH + 32)

/* What is known of one metric on one kind of core. */
typedef struct Memo {
    Expansion expansion;
    Expansion as_written; /* The vendor's other formulas allow for its dimensions as they are. */
    int fault;
    const char *message;
    unsigned asked_facts;
} Memo;

struct Expander {
    Builder *builder;
    Inputs inputs;
    MetricList *metrics;
    NameMap custom_metrics; /* The entries with a formula that apply, by name. */
    bool knows_custom_metrics;
    Memo *of_custom, *of_vendors; /* For each metric, one for each kind of core. */
    size_t n_nodes;
};

/* A formula whose names are being bound. */
typedef struct Frame {
    Expander *expander;
    size_t kind;
    const struct Frame *referrer;
    const char *name;
    const ConfigMetric *entry; /* One of these two is set. */
    const VendorMetric *metric;
    bool is_optional;
    Memo *memo;
    const Formula *parsed;
    const ModelMetric *builtin; /* Whose formula is being copied into it. */
} Frame;

static int expand(Frame *frame, const Expansion **ret);
static int bind_leaf(void *userdata, FormulaDraft *draft, Operation operation, const char *name,
                     Part *ret);

Expander *expander_new(Builder *builder) {
    Expander *expander = calloc(1, sizeof(*expander));
    if (expander)
        expander->builder = expander->inputs.builder = builder;
    return expander;
}

static void free_memos(Memo *memos, size_t n_memos) {
    for (size_t i = 0; memos && i < n_memos; i++) {
        formula_free((Formula *)memos[i].expansion.formula);
        formula_free((Formula *)memos[i].as_written.formula);
    }
    free(memos);
}

Expander *expander_free(Expander *expander) {
    if (!expander)
        return NULL;
    size_t n_kinds = expander->builder->target->n_kinds;
    free_memos(expander->of_custom, n_kinds * expander->builder->config->n_metrics);
    if (expander->metrics)
        free_memos(expander->of_vendors, n_kinds * metric_list_size(expander->metrics));
    metric_list_free(expander->metrics);
    name_map_done(&expander->custom_metrics);
    inputs_done(&expander->inputs);
    free(expander);
    return NULL;
}

Inputs *expander_inputs(Expander *expander) {
    return &expander->inputs;
}

int expander_load_metrics(Expander *expander, const MetricList **ret) {
    Builder *builder = expander->builder;
    const Target *target = builder->target;
    *ret = expander->metrics;
    if (*ret)
        return 0;
    CLEANUP(buffer_done) Buffer warnings = {0};
    MetricSources sources = {target->host ? target->host->root : "", builder->config->event_sources,
                             builder->config->n_event_sources};
    int r = catalog_load_metrics(&target->cpu_id, sources, &expander->metrics, &warnings,
                                 builder->error);
    if (r < 0) /* No entry is to blame, so none must take it for its own fault. */
        return is_config_fault(r) ? -EBADMSG : r;
    for (char *rest = warnings.data, *line; (line = strsep(&rest, "\n")) && *line;)
        builder_warn(builder, line);
    *ret = expander->metrics;
    expander->of_vendors = calloc(target->n_kinds * metric_list_size(*ret) + 1, sizeof(Memo));
    return expander->of_vendors ? 0 : error_out_of_memory(builder->error);
}

static const char *pmu_of_kind(const Expander *expander, size_t kind) {
    const CoreKind *it = &expander->builder->target->kinds[kind];
    return catalog_vendor_unit(it->catalog, it->core);
}

const VendorMetric *expander_find_metric(const Expander *expander, size_t kind, const char *name) {
    return metric_list_find(expander->metrics, name, pmu_of_kind(expander, kind), NULL);
}

static Error *error_of(const Frame *frame) {
    return frame->expander->builder->error;
}

static int bind_formula(Frame *frame, FormulaDraft *draft, const char *text, Part *ret) {
    CLEANUP(formula_free) Formula *formula = NULL;
    int r = formula_parse(text, &formula, error_of(frame));
    return r < 0 ? r : formula_draft_copy(draft, formula, bind_leaf, frame, ret);
}

static Part multiply(FormulaDraft *draft, Part part, double factor) {
    return formula_draft_apply(draft, OP_MULTIPLY, part, formula_draft_number(draft, factor));
}

static int bind_reference(Frame *frame, Frame other, FormulaDraft *draft, Part *ret) {
    other.expander = frame->expander;
    other.kind = frame->kind;
    other.referrer = frame;
    other.is_optional = frame->is_optional;
    const Expansion *expansion = NULL;
    int r = expand(&other, &expansion);
    if (r < 0)
        return r;
    if (frame->metric && other.memo->as_written.formula)
        expansion = &other.memo->as_written;
    frame->memo->expansion.repairs |= expansion->repairs;
    return formula_draft_copy(draft, expansion->formula, NULL, NULL, ret);
}

/* As in perf, a bare name gives the value before ScaleUnit, which for a percentage is mostly the
 * share. perfmon has no such value, so there it gives what is served. */
static int bind_vendors(Frame *frame, const VendorMetric *metric, bool as_served,
                        FormulaDraft *draft, Part *ret) {
    int r = bind_reference(frame, (Frame){.name = metric->name, .metric = metric}, draft, ret);
    double factor = 1;
    if (r == 0 && (as_served || metric->is_perfmons)) {
        repairs_find_unit(metric, 0, &factor);
        *ret = multiply(draft, *ret, factor);
    }
    return r;
}

static int bind_builtin(Frame *frame, const ModelMetric *model, FormulaDraft *draft, Part *ret) {
    if (model->device)
        return error_set(error_of(frame), -EINVAL, NO_ORIGIN,
                         "the metric '%s' has several series, so a formula cannot take it; write "
                         "out its events, or combine the two in PromQL",
                         model->name);
    if (!model->expr)
        return error_set(error_of(frame), -EOPNOTSUPP, NO_ORIGIN, "this CPU cannot measure '%s'",
                         model->name);
    Frame inner = *frame;
    inner.builtin = model;
    return bind_formula(&inner, draft, model->expr, ret);
}

/* Returns 1 and sets *ret if the config has a formula of that name for this CPU, else 0. */
static int find_custom(Expander *expander, const char *name, const ConfigMetric **ret) {
    Builder *builder = expander->builder;
    const Config *config = builder->config;
    for (size_t i = 0; !expander->knows_custom_metrics && i < config->n_metrics; i++) {
        const ConfigMetric *entry = &config->metrics[i];
        int r = entry->expr ? entry_applies(builder, entry->cpu_id, entry->origin) : 0;
        if (r > 0 && name_map_put(&expander->custom_metrics, entry->name, i) < 0)
            r = error_out_of_memory(builder->error);
        if (r < 0)
            return r;
    }
    expander->knows_custom_metrics = true;
    size_t index = 0;
    bool found = name_map_get(&expander->custom_metrics, name, &index) ||
                 (text_starts_with(name, CUSTOM_PREFIX) &&
                  name_map_get(&expander->custom_metrics, name + strlen(CUSTOM_PREFIX), &index));
    *ret = found ? &config->metrics[index] : NULL;
    return found;
}

/* Returns 1 if the user's @name is that of a metric, and else 0. A formula's own name comes last,
 * so that it can build on a built-in or a vendor's metric of that name. */
static int bind_any_metric(Frame *frame, const char *name, FormulaDraft *draft, Part *ret) {
    Expander *expander = frame->expander;
    const ConfigMetric *entry = NULL;
    int r = find_custom(expander, name, &entry);
    if (r >= 0 && (!entry || entry == frame->entry)) {
        const ModelMetric *model =
            model_find_metric(expander->builder->target->kinds[frame->kind].model, name);
        if (model)
            return bind_builtin(frame, model, draft, ret) ?: 1;

        const MetricList *metrics = NULL;
        r = expander_load_metrics(expander, &metrics);
        if (r < 0)
            return r;
        bool is_marked = text_starts_with(name, VENDOR_MARK);
        name += is_marked ? strlen(VENDOR_MARK) : 0;
        const VendorMetric *metric = expander_find_metric(expander, frame->kind, name);
        if (metric)
            return bind_vendors(frame, metric, is_marked, draft, ret) ?: 1;
        if (metric_list_find(metrics, name, NULL, NULL))
            return error_set(error_of(frame), -EOPNOTSUPP, NO_ORIGIN,
                             "the vendor defines '%s' only for the other kind of core", name);
    }
    if (r < 0 || !entry)
        return MIN(r, 0);
    return bind_reference(frame, (Frame){.name = entry->name, .entry = entry}, draft, ret) ?: 1;
}

static int bind_latency(Frame *frame, const char *event, FormulaDraft *draft, Part *ret) {
    const MetricList *metrics = NULL;
    int r = expander_load_metrics(frame->expander, &metrics);
    if (r < 0)
        return r;
    double cycles = metric_list_latency(metrics, event);
    if (isnan(cycles))
        return error_set(error_of(frame), -EOPNOTSUPP, NO_ORIGIN,
                         "it needs the retirement latency of %.200s, which only samples can give, "
                         "and no source has Intel's mean for it",
                         event);
    frame->memo->expansion.repairs |= REPAIR_MEAN_LATENCY;
    *ret = formula_draft_number(draft, cycles);
    return 0;
}

/* Vendors' formulas take the raw counts, whatever scale the kernel's alias has. */
static int bind_input(const Frame *frame, const Input *input, FormulaDraft *draft, Part *ret) {
    *ret = formula_draft_leaf(draft, OP_INPUT, input->key);
    if (frame->metric && input->events)
        *ret = multiply(draft, *ret, 1 / input_event(input, frame->kind)->event.scale);
    return 0;
}

static int bind_users_event(Frame *frame, const char *name, const char *spec, FormulaDraft *draft,
                            Part *ret) {
    Inputs *inputs = &frame->expander->inputs;
    const Input *input = NULL;
    int r = text_starts_with(name, VENDOR_MARK) ? -ENOENT : inputs_find_event(inputs, spec, &input);
    if (!is_config_fault(r))
        return r < 0 ? r : bind_input(frame, input, draft, ret);
    r = bind_any_metric(frame, name, draft, ret);
    if (r != 0)
        return MIN(r, 0);
    if (text_starts_with(name, VENDOR_MARK))
        return unknown_vendor_metric(inputs->builder, frame->expander->metrics, name);
    r = inputs_explain(inputs, spec, frame->is_optional);
    if (r == -EINVAL)
        return refused_input(inputs->builder, frame->entry, name);
    return r != -ENOENT
               ? r
               : unknown_input(inputs->builder, frame->expander->metrics, frame->entry, name);
}

static int bind_vendors_event(Frame *frame, const char *name, char *spec, FormulaDraft *draft,
                              Part *ret) {
    Expander *expander = frame->expander;
    const VendorMetric *metric =
        frame->metric->is_perfmons
            ? NULL
            : metric_list_find(expander->metrics, name, pmu_of_kind(expander, frame->kind),
                               frame->metric);
    if (metric && metric != frame->metric)
        return bind_vendors(frame, metric, false, draft, ret);
    if (text_ends_with(spec, ":percore"))
        return error_set(error_of(frame), -EOPNOTSUPP, NO_ORIGIN,
                         "it compares a thread with its whole core, and a series has one scope");

    const Input *input = NULL;
    repairs_correct_spec(spec, &frame->memo->expansion.repairs);
    int r = inputs_find_event(&expander->inputs, spec, &input);
    if (!is_config_fault(r))
        return r < 0 ? r : bind_input(frame, input, draft, ret);
    if (metric) /* Some of perf's entries are an event and a metric of one name, but not this one.
                 */
        return bind_vendors(frame, metric, false, draft, ret);
    r = inputs_explain(&expander->inputs, spec, true);
    return is_config_fault(r) ? -EOPNOTSUPP : r;
}

/* Copies @name into @out, or what it stands for if it is an alias of perfmon's. */
static int copy_name(const Frame *frame, const char *name, char out[static NAME_SIZE]) {
    if (!frame->metric || !vocabulary_expand_alias(frame->metric, name, out, NAME_SIZE))
        snprintf(out, NAME_SIZE, "%s", name);
    if (strlen(out) <= CONFIG_MAX_SPEC_LENGTH)
        return 0;
    return error_set(error_of(frame), -EINVAL, NO_ORIGIN,
                     "the name '%.60s...' is longer than the limit of %d bytes; shorten it", out,
                     CONFIG_MAX_SPEC_LENGTH);
}

/* Sets *ret_is_count unless @name is a constant. */
static int bind_name(Frame *frame, const char *name, FormulaDraft *draft, Part *ret,
                     bool *ret_is_count) {
    const Input *input = NULL;
    Inputs *inputs = &frame->expander->inputs;
    int r = frame->builtin ? inputs_find_builtin(inputs, frame->kind, frame->builtin, name, &input)
            : frame->entry ? inputs_find_entry(inputs, name, &input)
                           : -ENOENT;
    *ret_is_count = true;
    if (r != -ENOENT)
        return r < 0 ? r : bind_input(frame, input, draft, ret);

    const char *text = frame->metric ? repairs_rewrite_name(frame->metric, frame->parsed, name,
                                                            &frame->memo->expansion.repairs)
                                     : NULL;
    text = text ?: vocabulary_find_constant(name);
    if (!text && frame->metric && name[strspn(name, "0123456789.")] == '\0')
        text = name; /* One of perfmon's constants is called "20". */
    *ret_is_count = !text;
    if (text)
        return bind_formula(frame, draft, text, ret);

    char spec[NAME_SIZE];
    snprintf(spec, sizeof(spec), "%s", name);
    vocabulary_respell(spec, sizeof(spec));
    const char *timed_event = vocabulary_cut_latency(spec);
    *ret_is_count = !timed_event;
    if (timed_event)
        return bind_latency(frame, timed_event, draft, ret);
    return frame->metric ? bind_vendors_event(frame, name, spec, draft, ret)
                         : bind_users_event(frame, name, spec, draft, ret);
}

static int bind_written_name(Frame *frame, const char *written, FormulaDraft *draft, Part *ret) {
    char name[NAME_SIZE];
    int r = copy_name(frame, written, name);
    bool is_count = false, is_per_second = text_ends_with(name, FORMULA_PER_SECOND);
    if (is_per_second)
        name[strlen(name) - strlen(FORMULA_PER_SECOND)] = '\0';
    if (r == 0)
        r = bind_name(frame, name, draft, ret, &is_count);
    if (r == 0 && is_per_second && is_count)
        *ret = formula_draft_apply(draft, OP_DIVIDE, *ret,
                                   formula_draft_leaf(draft, OP_SECONDS, NULL));
    return r;
}

/* Answers has_event() and source_count(). */
static int ask_about_event(Frame *frame, Operation question, const char *name, double *ret) {
    char spec[NAME_SIZE];
    Inputs *inputs = &frame->expander->inputs;
    const Input *input = NULL;
    int r = copy_name(frame, name, spec);
    if (r < 0)
        return r;
    vocabulary_respell(spec, sizeof(spec));
    r = frame->entry ? inputs_find_entry(inputs, name, &input) : -ENOENT;
    if (r == -ENOENT)
        r = inputs_find_event(inputs, spec, &input);
    if (is_config_fault(r) && question == OP_HAS_EVENT)
        return 0;
    if (is_config_fault(r))
        r = inputs_explain(inputs, spec, frame->is_optional || frame->metric);
    if (r < 0)
        return frame->metric && is_config_fault(r) ? -EOPNOTSUPP : r;

    const ResolvedEvent *event = input_event(input, frame->kind);
    Unavailable unavailable = event->event.unavailable;
    bool only_host_knows = unavailable.remedy && strcmp(unavailable.remedy, CHECK_ON_HOST) == 0;
    if (question == OP_HAS_EVENT)
        *ret = event == &input->events[frame->kind] &&
               (unavailable.status != STATUS_UNSUPPORTED || only_host_knows);
    else
        *ret = event->uncore ? (double)event->uncore->n_instances : 1;
    return 0;
}

static int bind_leaf(void *userdata, FormulaDraft *draft, Operation operation, const char *name,
                     Part *ret) {
    Frame *frame = userdata;
    if (operation == OP_INPUT)
        return bind_written_name(frame, name, draft, ret);
    /* Measured, since neither CPUID nor the model's name has it on every CPU. */
    if (operation == OP_TSC_FREQUENCY)
        return bind_formula(frame, draft, "{msr/tsc/} / #num_cpus / seconds", ret);
    if (operation != OP_HAS_EVENT && operation != OP_SOURCE_COUNT) {
        int r =
            questions_answer(frame->expander->builder, frame->kind, draft, operation, name, ret);
        return r == -ENOENT && frame->metric ? -EOPNOTSUPP : r;
    }
    double answer = 0;
    int r = ask_about_event(frame, operation, name, &answer);
    *ret = formula_draft_number(draft, answer);
    return r;
}

static bool has_uncore_input(const Frame *frame, const Formula *formula) {
    for (size_t i = 0; i < formula_n_inputs(formula); i++) {
        const Input *input = inputs_get(&frame->expander->inputs, formula_input(formula, i));
        if (input->events && input_event(input, frame->kind)->uncore)
            return true;
    }
    return false;
}

static Part sum_per_second(FormulaDraft *draft, const Formula *formula) {
    Part sum = formula_draft_leaf(draft, OP_INPUT, formula_input(formula, 0));
    for (size_t i = 1; i < formula_n_inputs(formula); i++)
        sum = formula_draft_apply(draft, OP_ADD, sum,
                                  formula_draft_leaf(draft, OP_INPUT, formula_input(formula, i)));
    return formula_draft_apply(draft, OP_DIVIDE, sum, formula_draft_leaf(draft, OP_SECONDS, NULL));
}

static int repair(Frame *frame, FormulaDraft *draft, Part *root) {
    Expansion *expansion = &frame->memo->expansion;
    CLEANUP(formula_free) Formula *formula = NULL;
    int r = formula_draft_finish(draft, *root, &formula, error_of(frame));
    if (r < 0)
        return r;
    if (repairs_is_power(formula)) {
        expansion->repairs |= REPAIR_ENERGY;
        *root = sum_per_second(draft, formula);
        return 0;
    }
    char text[REPAIRS_FACTOR_SIZE + 1] = "1";
    unsigned repairs =
        repairs_find_factor(frame->metric, formula, has_uncore_input(frame, formula), text + 1);
    if (repairs == 0)
        return 0;
    frame->memo->as_written = (Expansion){TAKE(formula), expansion->repairs, ""};
    expansion->repairs |= repairs;
    expansion->factor = arena_strdup(&frame->expander->builder->target->arena, text + 1);
    Part factor = 0;
    r = expansion->factor ? bind_formula(frame, draft, text, &factor)
                          : error_out_of_memory(error_of(frame));
    *root = formula_draft_apply(draft, OP_MULTIPLY, *root, factor);
    return r;
}

static int parse_own(const Frame *frame, Formula **ret) {
    const VendorMetric *metric = frame->metric;
    Error *error = error_of(frame);
    if (!metric)
        return formula_parse(frame->entry->expr, ret, error);
    int r = metric->unusable ? error_set(error, -EINVAL, NO_ORIGIN, "%s", metric->unusable)
                             : formula_parse(metric->expr, ret, error);
    if (r == -EINVAL)
        return error_prefix(error, r, metric->origin, "the definition of '%s': ", metric->name);
    if (r == 0 && metric->needs_whole_cores &&
        !questions_scopes_have_whole_cores(frame->expander->builder, frame->kind))
        return error_set(error, -EOPNOTSUPP, NO_ORIGIN,
                         "Intel defines it only for whole cores, and the config's \"aggregate\" or "
                         "choice of CPUs splits them, or a thread is offline");
    return r;
}

static int write_out(Frame *frame) {
    CLEANUP(formula_free) Formula *parsed = NULL;
    CLEANUP(formula_draft_free) FormulaDraft *draft = formula_draft_new();
    int r = draft ? parse_own(frame, &parsed) : error_out_of_memory(error_of(frame));
    frame->parsed = parsed;
    frame->memo->expansion.factor = "";
    Part root = 0;
    if (r == 0 && frame->metric) /* perf needs such terms to open a leader, and we do not. */
        formula_draft_drop_zeros(draft);
    if (r == 0)
        r = formula_draft_copy(draft, parsed, bind_leaf, frame, &root);
    if (r == 0 && frame->metric)
        r = repair(frame, draft, &root);
    Formula *formula = NULL;
    if (r == 0)
        r = formula_draft_finish(draft, root, &formula, error_of(frame));
    frame->memo->expansion.formula = formula;
    frame->expander->n_nodes += formula ? formula_n_nodes(formula) : 0;
    return r;
}

static void append_chain(Buffer *out, const Frame *frame, const Frame *first) {
    if (frame != first)
        append_chain(out, frame->referrer, first);
    buffer_printf(out, "%s%.60s", frame == first ? "" : " -> ", frame->name);
}

static int check_references(const Frame *frame) {
    unsigned depth = 0;
    const Frame *earlier = frame->referrer;
    for (; earlier && earlier->memo != frame->memo; earlier = earlier->referrer)
        depth++;
    if (earlier) {
        CLEANUP(buffer_done) Buffer chain = {0};
        append_chain(&chain, frame, earlier);
        return chain.failed ? error_out_of_memory(error_of(frame))
                            : error_set(error_of(frame), -EINVAL, NO_ORIGIN,
                                        "the metrics refer to each other in a cycle: %.600s; write "
                                        "out the events in one of them",
                                        chain.data);
    }
    if (depth > MAX_REFERENCE_DEPTH)
        return error_set(error_of(frame), -EINVAL, NO_ORIGIN,
                         "metrics refer to each other deeper than the limit of %d levels; write "
                         "some of them out",
                         MAX_REFERENCE_DEPTH);
    if (frame->expander->n_nodes > MAX_NODES)
        return error_set(error_of(frame), -EINVAL, NO_ORIGIN,
                         "written out, the formulas together have more than the limit of %d values "
                         "and operations; ask for fewer or simpler ones",
                         MAX_NODES);
    return 0;
}

static int expand(Frame *frame, const Expansion **ret) {
    Expander *expander = frame->expander;
    Builder *builder = expander->builder;
    size_t n_kinds = builder->target->n_kinds;
    Memo *memo = frame->memo =
        frame->metric
            ? &expander->of_vendors[frame->metric->index * n_kinds + frame->kind]
            : &expander->of_custom[(size_t)(frame->entry - builder->config->metrics) * n_kinds +
                                   frame->kind];
    *ret = &memo->expansion;
    builder->asked_facts |= memo->asked_facts;
    if (memo->expansion.formula)
        return 0;
    if (memo->fault)
        return error_set(builder->error, memo->fault, NO_ORIGIN, "%s", memo->message);
    int r = check_references(frame);
    if (r < 0)
        return r;
    unsigned asked_before = builder->asked_facts;
    builder->asked_facts = 0;
    r = write_out(frame);
    memo->asked_facts = builder->asked_facts;
    builder->asked_facts |= asked_before;
    if (r >= 0)
        return r;
    memo->message = arena_strdup(&builder->target->arena, builder->error->message);
    if (!memo->message)
        return error_out_of_memory(builder->error);
    return memo->fault = r;
}

int expander_expand_custom(Expander *expander, size_t kind, const ConfigMetric *entry,
                           const Expansion **ret) {
    const Builder *builder = expander->builder;
    expander->of_custom =
        expander->of_custom
            ?: calloc(builder->target->n_kinds * builder->config->n_metrics, sizeof(Memo));
    if (!expander->of_custom)
        return error_out_of_memory(builder->error);
    return expand(&(Frame){expander, kind, .name = entry->name, .entry = entry,
                           .is_optional = entry->optional},
                  ret);
}

int expander_expand_vendors(Expander *expander, size_t kind, const VendorMetric *metric,
                            const Expansion **ret) {
    return expand(&(Frame){expander, kind, .name = metric->name, .metric = metric}, ret);
}
