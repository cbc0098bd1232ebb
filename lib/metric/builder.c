#include "metric/builder.h"

#include <string.h>

#include "metric/parts.h"
#include "metric/questions.h"

int builder_init(Builder *builder) {
    size_t n_kinds = builder->target->n_kinds;
    builder->drafts = calloc(n_kinds, sizeof(DomainDraft));
    builder->entry_for =
        ARENA_NEW(&builder->target->arena, const ResolvedEvent *, builder->config->n_events);
    if (!builder->drafts || !builder->entry_for)
        return error_out_of_memory(builder->error);
    builder->n_drafts = builder->drafts_capacity = n_kinds;
    builder->result->facts = questions_find_facts(builder);
    return 0;
}

void builder_done(Builder *builder) {
    for (size_t i = 0; i < builder->n_drafts; i++) {
        free(builder->drafts[i].events);
        free(builder->drafts[i].metrics);
        name_map_done(&builder->drafts[i].labels);
    }
    free(builder->drafts);
    free(builder->warnings);
    name_map_done(&builder->warned);
    name_map_done(&builder->entries);
}

static const void *keep_array(Builder *builder, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(&builder->result->arena, count, size);
    builder->out_of_memory |= !copy;
    return copy && count > 0 ? memcpy(copy, items, count * size) : copy;
}

/* Returns a copy that the result owns. NULL stays NULL. */
static const char *keep_text(Builder *builder, const char *text) {
    if (!text)
        return NULL;
    return keep_array(builder, text, strlen(text) + 1, 1) ?: "";
}

static Origin keep_origin(Builder *builder, Origin origin) {
    return (Origin){keep_text(builder, origin.file), origin.line};
}

static Unavailable keep_unavailable(Builder *builder, Unavailable unavailable) {
    return (Unavailable){unavailable.status, keep_text(builder, unavailable.cause),
                         keep_text(builder, unavailable.remedy)};
}

int builder_keep_formula(Builder *builder, const FormulaDraft *draft, Part root,
                         const Formula **ret) {
    Formula *formula = NULL;
    int r = formula_draft_finish(draft, root, &formula, builder->error);
    if (r < 0)
        return r;
    if (resolution_take_formula(builder->result, formula) < 0)
        return error_out_of_memory(builder->error);
    *ret = formula;
    return 0;
}

static int answer(void *builder, FormulaDraft *draft, Operation operation, const char *name,
                  Part *ret) {
    return questions_answer(builder, 0, draft, operation, name, ret);
}

int builder_parse_formula(Builder *builder, const char *expr, const Formula **ret) {
    CLEANUP(formula_free) Formula *parsed = NULL;
    CLEANUP(formula_draft_free) FormulaDraft *draft = formula_draft_new();
    int r =
        draft ? formula_parse(expr, &parsed, builder->error) : error_out_of_memory(builder->error);
    Part root = 0;
    if (r == 0)
        r = formula_draft_copy(draft, parsed, answer, builder, &root);
    return r < 0 ? r : builder_keep_formula(builder, draft, root, ret);
}

void builder_warn(Builder *builder, const char *text) {
    if (name_map_get(&builder->warned, text, NULL))
        return;
    text = keep_text(builder, text);
    if (ARRAY_RESERVE(builder->warnings, builder->warnings_capacity, builder->n_warnings + 1) &&
        name_map_put(&builder->warned, text, 0) == 0)
        builder->warnings[builder->n_warnings++] = text;
    else
        builder->out_of_memory = true;
}

static void warn_of_event(Builder *builder, const Event *event, const char *what,
                          const char *detail) {
    if (!what)
        return;
    Error warning;
    error_format(&warning, event->origin, "event '%s': %s%s", event->label, what, detail ?: "");
    builder_warn(builder, warning.message);
}

static void pass_on_warnings(Builder *builder, const Event *event, const ResolvedEvent *resolved) {
    const CatalogEvent *named = resolved->named;
    warn_of_event(builder, event, resolved->warning, NULL);
    if (!named)
        return;
    if (named->deprecated)
        warn_of_event(builder, event,
                      named->successor ? "the name is deprecated; use " : "the name is deprecated",
                      named->successor);
    warn_of_event(builder, event, named->conflict, NULL);
    if (!resolved->warning)
        warn_of_event(builder, event, named->caveat, NULL);
}

/* Returns n_drafts for an uncore PMU that has no draft yet. */
static size_t find_draft(const Builder *builder, size_t kind, const PmuFamily *uncore) {
    size_t draft = uncore ? builder->target->n_kinds : kind;
    while (draft < builder->n_drafts && builder->drafts[draft].uncore != uncore)
        draft++;
    return draft;
}

const Event *builder_find_event(const Builder *builder, size_t kind, const ResolvedEvent *resolved,
                                const char *label) {
    size_t draft = find_draft(builder, kind, resolved->uncore), index = 0;
    if (draft == builder->n_drafts || !name_map_get(&builder->drafts[draft].labels, label, &index))
        return NULL;
    return &builder->drafts[draft].events[index];
}

int builder_add_event(Builder *builder, size_t kind, const ResolvedEvent *resolved,
                      const char *label, Origin origin, MetricInput *ret_input) {
    /* On Intel's cores, the kernel changes the code and scale of such an alias with SMT. */
    if (!resolved->uncore && resolved->event.needs_counter && resolved->event.scale != 1)
        questions_ask(builder, TOPOLOGY_SMT);
    size_t draft = find_draft(builder, kind, resolved->uncore);
    if (!ARRAY_RESERVE(builder->drafts, builder->drafts_capacity, draft + 1))
        return error_out_of_memory(builder->error);
    if (draft == builder->n_drafts)
        builder->drafts[builder->n_drafts++] = (DomainDraft){.uncore = resolved->uncore};
    DomainDraft *domain = &builder->drafts[draft];
    size_t index = domain->n_events;
    if (!name_map_get(&domain->labels, label, &index)) {
        Event event = resolved->event;
        event.label = keep_text(builder, label);
        event.is_entry = !ret_input;
        event.origin = keep_origin(builder, origin);
        event.unavailable = keep_unavailable(builder, event.unavailable);
        event.unit = keep_text(builder, event.unit);
        if (!ARRAY_RESERVE(domain->events, domain->events_capacity, index + 1) ||
            name_map_put(&domain->labels, event.label, index) < 0)
            return error_out_of_memory(builder->error);
        domain->events[domain->n_events++] = event;
        pass_on_warnings(builder, &event, resolved);
    }
    if (ret_input)
        *ret_input = (MetricInput){.domain = draft, .event = index};
    return 0;
}

static void take_unavailable_of_inputs(const Builder *builder, Metric *metric) {
    for (size_t i = 0; i < metric->n_inputs; i++) {
        MetricInput input = metric->inputs[i];
        const Unavailable *unavailable =
            &builder->drafts[input.domain].events[input.event].unavailable;
        if (unavailable->status != STATUS_OK && (metric->unavailable.status == STATUS_OK ||
                                                 unavailable->status < metric->unavailable.status))
            metric->unavailable = *unavailable;
    }
}

int builder_add_metric(Builder *builder, size_t kind, const Metric *metric) {
    DomainDraft *domain = &builder->drafts[kind];
    for (size_t i = 0; i < metric->n_inputs && !domain->uncore; i++)
        if (builder->drafts[metric->inputs[i].domain].uncore)
            domain = &builder->drafts[metric->inputs[i].domain];
    if (!ARRAY_RESERVE(domain->metrics, domain->metrics_capacity, domain->n_metrics + 1))
        return error_out_of_memory(builder->error);
    Metric *copy = &domain->metrics[domain->n_metrics++];
    *copy = *metric;
    copy->priority = builder->priority;
    copy->asked_facts = builder->asked_facts;
    copy->unavailable = keep_unavailable(builder, metric->unavailable);
    take_unavailable_of_inputs(builder, copy);
    builder->out_of_memory |= parts_set_inputs(copy, metric->inputs, &builder->result->arena) < 0;
    copy->name = keep_text(builder, metric->name);
    copy->origin = keep_origin(builder, metric->origin);
    copy->set = keep_text(builder, metric->set);
    copy->family = (SharedFamily){
        keep_text(builder, metric->family.name), keep_text(builder, metric->family.help),
        keep_text(builder, metric->family.label), keep_text(builder, metric->family.value)};
    copy->help = keep_text(builder, metric->help);
    copy->expr = keep_text(builder, metric->expr);
    copy->requests = keep_text(builder, metric->requests ?: "");
    copy->unit = keep_text(builder, metric->unit);
    copy->caveat = keep_text(builder, metric->caveat);
    return 0;
}

static Domain describe_core(Builder *builder, const CoreKind *kind) {
    const CoreModel *model = kind->model;
    bool smt = builder->target->smt;
    return (Domain){
        .pmu_name = keep_text(builder, kind->pmu_name),
        .core_type = keep_text(builder, kind->core_type),
        .scope = PMU_PER_CPU,
        .rotates = true,
        .limits = {.n_general = smt ? model->n_general : model->n_general_without_smt,
                   .fixed_mask = model->fixed_mask,
                   .n_reserved = builder->config->reserve_counters,
                   .smt = smt,
                   .offcore_code = {model->offcore_code[0], model->offcore_code[1],
                                    model->offcore_code[2], model->offcore_code[3]}},
        .limits_are_known = model->listed && kind->unsafe_counters == 0,
    };
}

/* A unit that is named by itself is also a part of its family. If both have events, this returns
 * how many of the counters the family leaves to such units, and else 0. */
static unsigned count_shared_counters(const Builder *builder, const PmuFamily *family) {
    size_t most_of_a_unit = 0;
    bool has_whole = false;
    for (const DomainDraft *it = builder->drafts; it < builder->drafts + builder->n_drafts; it++) {
        if (!it->uncore || it->uncore->model != family->model)
            continue;
        if (strcmp(it->uncore->name, family->whole_name) == 0)
            has_whole = true;
        else
            most_of_a_unit = MAX(most_of_a_unit, it->n_events);
    }
    return has_whole ? (unsigned)MIN(most_of_a_unit, family->model->n_general / 2) : 0;
}

static PmuLimits find_uncore_limits(const Builder *builder, const PmuFamily *family) {
    const UncoreModel *model = family->model;
    if (!model)
        return (PmuLimits){.is_uncore = true};
    unsigned n_shared = count_shared_counters(builder, family);
    bool is_whole = strcmp(family->name, family->whole_name) == 0;
    return (PmuLimits){.n_general = model->n_general,
                       .fixed_mask = model->has_fixed ? FIXED_UNCORE : 0,
                       .n_reserved =
                           is_whole || n_shared == 0 ? n_shared : model->n_general - n_shared,
                       .is_uncore = true};
}

static Domain describe_uncore(Builder *builder, const PmuFamily *family) {
    PmuLimits limits = find_uncore_limits(builder, family);
    PmuInstance *instances = ARENA_NEW(&builder->result->arena, PmuInstance, family->n_instances);
    builder->out_of_memory |= !instances;
    for (size_t i = 0; instances && i < family->n_instances; i++)
        instances[i] =
            (PmuInstance){keep_text(builder, family->instances[i].name), family->instances[i].type};
    return (Domain){.scope = PMU_PER_SOCKET,
                    .pmu_name = keep_text(builder, family->name),
                    .rotates = limits.n_general > 0,
                    .limits = limits,
                    .n_instances = family->n_instances,
                    .instances = instances};
}

int builder_finish(Builder *builder) {
    const Target *target = builder->target;
    Domain *domains = ARENA_NEW(&builder->result->arena, Domain, builder->n_drafts);
    if (!domains)
        return error_out_of_memory(builder->error);
    for (size_t i = 0; i < builder->n_drafts; i++) {
        const DomainDraft *draft = &builder->drafts[i];
        Domain *domain = &domains[i];
        *domain = draft->uncore ? describe_uncore(builder, draft->uncore)
                                : describe_core(builder, &target->kinds[i]);
        domain->n_events = draft->n_events - draft->n_offered;
        domain->n_offered = draft->n_offered;
        domain->events = keep_array(builder, draft->events, draft->n_events, sizeof(Event));
        domain->n_metrics = draft->n_metrics;
        domain->metrics = keep_array(builder, draft->metrics, draft->n_metrics, sizeof(Metric));
    }
    Resolution *result = builder->result;
    result->cpu_id = target->cpu_id;
    result->microarchitecture = keep_text(builder, catalog_microarchitecture(target->catalog));
    result->checked = keep_text(builder, catalog_checked(target->catalog));
    result->n_domains = builder->n_drafts;
    result->domains = domains;
    result->n_warnings = builder->n_warnings;
    result->warnings = keep_array(builder, builder->warnings, builder->n_warnings, sizeof(char *));
    if (builder->out_of_memory || parts_make_sets(result) < 0)
        return error_out_of_memory(builder->error);
    return 0;
}
