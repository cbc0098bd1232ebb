#include "catalog/table_metrics.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "catalog/table_events.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

static Bound read_bound(Statement *statement) {
    for (Bound bound = BOUND_EXACT; bound <= BOUND_UPPER; bound++)
        if (statement_accept(statement, bound_name(bound)))
            return bound;
    statement_fail(statement, "'%s' lacks exact, lower or upper", statement->keyword);
    return BOUND_EXACT;
}

/* After a failure the whole draft is dropped, so any of its metrics will do as the result. */
static ModelMetric *read_declared_metric(CoreDraft *draft, Statement *statement) {
    for (size_t i = 0; i < draft->n_metrics; i++)
        if (statement_accept(statement, draft->metrics[i].name))
            return &draft->metrics[i];
    statement_fail(statement, "'%s' must name a metric of parts/metrics.part", statement->keyword);
    return &draft->metrics[0];
}

static void read_metric(CoreDraft *draft, Statement *statement) {
    ModelMetric metric = {.name = statement_word(statement, "a name")};
    metric.help = statement_text(statement, "a help text");
    if (statement_check_repeats(statement, draft->n_metrics))
        draft->metrics[draft->n_metrics++] = metric;
}

static void read_set(CoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "a name");
    for (ModelMetric *it = draft->metrics; it < draft->metrics + draft->n_metrics; it++)
        if (text_starts_with(it->name, name) && it->name[strlen(name)] == '_')
            it->set = name;
}

/* Takes the next word if it names a set, and returns that name or NULL. */
static const char *accept_set(const CoreDraft *draft, Statement *statement) {
    for (const ModelMetric *it = draft->metrics; it < draft->metrics + draft->n_metrics; it++)
        if (it->set && statement_accept(statement, it->set))
            return it->set;
    return NULL;
}

static void read_export(CoreDraft *draft, Statement *statement) {
    const char *set = accept_set(draft, statement);
    if (!set)
        statement_fail(statement, "'export' must name a set");
    bool is_total = statement_accept(statement, "total");
    SharedFamily family = {.name = statement_word(statement, "a family")};
    family.label = statement_word(statement, "a label");
    family.help = statement_text(statement, "a help text");
    for (ModelMetric *it = draft->metrics; set && it < draft->metrics + draft->n_metrics; it++)
        if (it->set == set) {
            it->is_total = is_total;
            it->family = family;
            it->family.value = it->name + strlen(set) + strlen("_");
        }
}

static const Shorthand *find_shorthand(const CoreDraft *draft, const char *word, size_t length) {
    for (const Shorthand *it = draft->shorthands; it < draft->shorthands + draft->n_shorthands;
         it++)
        if (strlen(it->name) == length && strncmp(it->name, word, length) == 0)
            return it;
    return NULL;
}

/* Reads the rest as a formula, and spells out its shorthands. */
static const char *read_formula(const CoreDraft *draft, Statement *statement) {
    const char *expr = statement_text(statement, "a formula");
    CLEANUP(buffer_done) Buffer text = {0};
    for (const char *word = expr; *word;) {
        size_t length = MAX(strspn(word, NAME_LETTERS), 1);
        const Shorthand *known = find_shorthand(draft, word, length);
        if (!known)
            buffer_append(&text, word, length);
        else if (strchr(known->expr, ' ') && length < strlen(expr))
            buffer_printf(&text, "(%s)", known->expr);
        else
            buffer_append_text(&text, known->expr);
        word += length;
    }
    expr = text.failed ? NULL : arena_strdup(draft->arena, text.data ?: "");
    statement_check_memory(statement, expr);
    return expr ?: "";
}

static void read_let(CoreDraft *draft, Statement *statement) {
    Shorthand shorthand = {.name = statement_word(statement, "a name")};
    shorthand.expr = read_formula(draft, statement);
    if (find_shorthand(draft, shorthand.name, strlen(shorthand.name)))
        statement_fail(statement, "this core has let '%s' already", shorthand.name);
    if (statement_check_repeats(statement, draft->n_shorthands))
        draft->shorthands[draft->n_shorthands++] = shorthand;
}

static void read_input(CoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "a name");
    CatalogEvent event = table_read_encoding(draft, statement);
    for (size_t i = 0; i < draft->n_inputs; i++)
        if (strcmp(draft->inputs[i].name, name) == 0)
            statement_fail(statement, "this core has an input '%s' already", name);
    if (statement_check_repeats(statement, draft->n_inputs))
        draft->inputs[draft->n_inputs++] =
            (ModelInput){.name = name, .config = event.config, .config1 = event.config1};
}

/* A later definition replaces all of an earlier one, and its caveats. */
static ModelMetric *clear_metric(ModelMetric *metric) {
    *metric = (ModelMetric){.name = metric->name,
                            .help = metric->help,
                            .set = metric->set,
                            .is_total = metric->is_total,
                            .family = metric->family};
    return metric;
}

static ModelMetric *read_fresh_metric(CoreDraft *draft, Statement *statement) {
    return clear_metric(read_declared_metric(draft, statement));
}

static bool formula_mentions(const char *expr, const char *name) {
    while (*expr) {
        size_t length = strspn(expr, NAME_LETTERS);
        if (length == strlen(name) && strncmp(expr, name, length) == 0)
            return true;
        expr += MAX(length, 1);
    }
    return false;
}

/* Gives @metric those of the core's inputs that its formula names, in an array with room to spare.
 * Returns NULL when out of memory. */
static ModelInput *attach_inputs(const CoreDraft *draft, ModelMetric *metric) {
    ModelInput *inputs = ARENA_NEW(draft->arena, ModelInput, STATEMENT_MAX_REPEATS);
    for (size_t i = 0; inputs && i < draft->n_inputs; i++)
        if (formula_mentions(metric->expr, draft->inputs[i].name))
            inputs[metric->n_inputs++] = draft->inputs[i];
    metric->inputs = inputs;
    return inputs;
}

static void read_definition(const CoreDraft *draft, Statement *statement, ModelMetric *metric) {
    metric->requests = statement_word(statement, "the requests that it covers");
    metric->bound = metric->bound_with_clusters = read_bound(statement);
    metric->expr = read_formula(draft, statement);
}

static void read_measure(CoreDraft *draft, Statement *statement) {
    read_definition(draft, statement, read_fresh_metric(draft, statement));
}

static void read_needs(CoreDraft *draft, Statement *statement) {
    const char *set = accept_set(draft, statement);
    const ModelMetric *named = set ? NULL : read_declared_metric(draft, statement);
    bool counts_bytes = statement_accept(statement, "counts_bytes");
    const char *device = statement_phrase(statement, "a device");
    const char *remedy = statement_text(statement, "a remedy");
    const char *caveat = arena_printf(draft->arena,
                                      "It needs the kernel to have events for the %s. "
                                      "`pmu_exporter check` says whether a host does.",
                                      device);
    statement_check_memory(statement, caveat);
    for (ModelMetric *it = draft->metrics; it < draft->metrics + draft->n_metrics; it++)
        if (set ? it->set == set : it == named) {
            clear_metric(it)->counts_bytes = counts_bytes;
            it->device = device;
            it->remedy = remedy;
            it->caveat = caveat;
        }
}

static void read_try(CoreDraft *draft, Statement *statement) {
    ModelMetric *metric = read_declared_metric(draft, statement);
    if (!metric->device)
        statement_fail(statement, "'needs %s' must come first", metric->name);
    ModelMetric *definition = ARENA_NEW(draft->arena, ModelMetric, 1);
    if (!statement_check_memory(statement, definition))
        return;
    *definition = *metric;
    definition->caveat = NULL;
    read_definition(draft, statement, definition);
    metric->next_try = draft->latest_try = definition;
    draft->latest_inputs = attach_inputs(draft, definition);
    statement_check_memory(statement, draft->latest_inputs);
}

static void read_with(CoreDraft *draft, Statement *statement) {
    ModelInput input = {.name = statement_word(statement, "a name")};
    input.spec = statement_word(statement, "an event");
    if (statement_has_more(statement))
        input.unit = statement_word(statement, "a unit");
    if (statement_has_more(statement))
        input.counts_per_unit = statement_number(statement, "the counts per unit");
    ModelMetric *definition = draft->latest_try;
    if (!definition || !formula_mentions(definition->expr, input.name))
        statement_fail(statement, "a 'try' that uses '%s' must come first", input.name);
    else if (statement_check_repeats(statement, definition->n_inputs))
        draft->latest_inputs[definition->n_inputs++] = input;
}

static void read_unsupported(CoreDraft *draft, Statement *statement) {
    const char *set = accept_set(draft, statement);
    const ModelMetric *named = set ? NULL : read_declared_metric(draft, statement);
    const char *reason = statement_text(statement, "a reason");
    for (ModelMetric *it = draft->metrics; it < draft->metrics + draft->n_metrics; it++)
        if (set ? it->set == set : it == named)
            clear_metric(it)->caveat = reason;
}

static void append_caveat(CoreDraft *draft, Statement *statement, ModelMetric *metric,
                          const char *text) {
    if (!metric->expr)
        statement_fail(statement, "'measure %s' must come first", metric->name);
    metric->caveat =
        metric->caveat ? arena_printf(draft->arena, "%s %s", metric->caveat, text) : text;
    statement_check_memory(statement, metric->caveat);
}

static void read_caveat(CoreDraft *draft, Statement *statement) {
    const char *set = accept_set(draft, statement);
    if (set) {
        const char *text = statement_text(statement, "a text");
        for (ModelMetric *it = draft->metrics; it < draft->metrics + draft->n_metrics; it++)
            if (it->set == set && it->expr)
                append_caveat(draft, statement, it, text);
        return;
    }
    ModelMetric *metric = read_declared_metric(draft, statement);
    bool was_tried = metric->next_try && metric->next_try == draft->latest_try;
    append_caveat(draft, statement, was_tried ? draft->latest_try : metric,
                  statement_text(statement, "a text"));
}

static void read_clustered(CoreDraft *draft, Statement *statement) {
    ModelMetric *metric = read_declared_metric(draft, statement);
    metric->bound_with_clusters = read_bound(statement);
    append_caveat(draft, statement, metric, statement_text(statement, "a text"));
}

int table_finish_metrics(CoreDraft *draft, const char *path, Error *error) {
    ModelMetric *metrics = ARENA_NEW(draft->arena, ModelMetric, draft->n_metrics);
    if (!metrics)
        return error_out_of_memory(error);

    for (size_t i = 0; i < draft->n_metrics; i++) {
        ModelMetric *metric = &metrics[i];
        *metric = draft->metrics[i];
        if (metric->device && !metric->next_try)
            clear_metric(metric)->caveat = "No built-in table has events for it on this CPU.";
        if (metric->expr && !attach_inputs(draft, metric))
            return error_out_of_memory(error);
        if (metric->expr || metric->caveat)
            continue;
        if (draft->core->model.listed)
            return error_set(error, -EINVAL, NO_ORIGIN,
                             "%s says nothing of %s; add 'measure' or 'unsupported'", path,
                             metric->name);
        metric->caveat = "No built-in table knows this CPU.";
    }
    draft->core->model.metrics = metrics;
    draft->core->model.n_metrics = draft->n_metrics;
    return 0;
}

const Keyword table_metric_keywords[] = {
    {"metric", read_metric},
    {"set", read_set},
    {"export", read_export},
    {"let", read_let},
    {"input", read_input},
    {"measure", read_measure},
    {"needs", read_needs},
    {"try", read_try},
    {"with", read_with},
    {"unsupported", read_unsupported},
    {"caveat", read_caveat},
    {"clustered", read_clustered},
    {0},
};
