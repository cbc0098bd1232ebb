#include "catalog/table_uncore.h"

#include <string.h>

#include "catalog/table_rules.h"

#define MAX_FIELDS 32

static UncoreModel *find(UncoreModel *list, const char *name) {
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}

/* The bits are written as in sysfs, but "config:" may be left out. */
static PmuField parse_bits(UncoreDraft *draft, Statement *statement, const char *bits) {
    PmuField field = {0};
    const char *text = strchr(bits, ':') ? bits : arena_printf(draft->arena, "config:%s", bits);
    if (statement_check_memory(statement, text) && !pmu_field_parse(text, &field))
        statement_fail(statement, "'%s' is no list of bits; write 0-7,21 or config1:0-9", bits);
    return field;
}

static void put_field(Statement *statement, PmuField *fields, size_t *n_fields, PmuField field) {
    size_t i = 0;
    while (i < *n_fields && strcmp(fields[i].name, field.name) != 0)
        i++;
    if (i == MAX_FIELDS) {
        statement_fail(statement, "a PMU has at most %d fields", MAX_FIELDS);
        return;
    }
    fields[i] = field;
    *n_fields = MAX(*n_fields, i + 1);
}

/* Reads the rest as fields and names of layouts. A later field replaces one of its name. */
static PmuSyntax read_fields(UncoreDraft *draft, Statement *statement) {
    PmuField *fields = ARENA_NEW(draft->arena, PmuField, MAX_FIELDS);
    size_t n_fields = 0;
    while (statement_check_memory(statement, fields) && statement_has_more(statement)) {
        const char *word = statement_word(statement, "a field"), *bits = strchr(word, '=');
        const UncoreModel *layout = bits ? NULL : find(draft->layouts, word);
        for (size_t i = 0; layout && i < layout->usual.n_fields; i++)
            put_field(statement, fields, &n_fields, layout->usual.fields[i]);
        if (!bits && !layout)
            statement_fail(statement, "no layout '%s' is defined above", word);
        if (!bits)
            continue;
        PmuField field = parse_bits(draft, statement, bits + 1);
        field.name = arena_strndup(draft->arena, word, (size_t)(bits - word));
        if (statement_check_memory(statement, field.name))
            put_field(statement, fields, &n_fields, field);
    }
    return (PmuSyntax){.n_fields = n_fields, .fields = fields};
}

static void push(UncoreDraft *draft, Statement *statement, UncoreModel **list, UncoreModel model) {
    UncoreModel *kept = ARENA_NEW(draft->arena, UncoreModel, 1);
    if (!statement_check_memory(statement, kept && model.name))
        return;
    *kept = model;
    kept->next = *list;
    *list = kept;
}

static void read_layout(UncoreDraft *draft, Statement *statement) {
    UncoreModel layout = {.name = statement_word(statement, "a name")};
    layout.usual = read_fields(draft, statement);
    push(draft, statement, &draft->layouts, layout);
}

static void read_models(UncoreDraft *draft, Statement *statement) {
    const char *names = statement_word(statement, "a PMU");
    UncoreModel model = {0};
    if (!statement_accept(statement, "free_running")) {
        uint64_t count = statement_number(statement, "the number of counters");
        if (count == 0 || count > MAX_COUNTERS)
            statement_fail(statement, "a PMU has 1 to %d counters", MAX_COUNTERS);
        model.n_general = (unsigned)count;
    }
    model.usual = read_fields(draft, statement);
    while (*names) {
        size_t length = strcspn(names, ",");
        model.name = arena_strndup(draft->arena, names, length);
        push(draft, statement, &draft->models, model);
        names += length + (names[length] == ',');
    }
}

static void read_alias(UncoreDraft *draft, Statement *statement, PmuSyntax *usual) {
    PmuAlias *aliases = ARENA_NEW(draft->arena, PmuAlias, usual->n_aliases + 1);
    if (!statement_check_memory(statement, aliases))
        return;
    for (size_t i = 0; i < usual->n_aliases; i++)
        aliases[i] = usual->aliases[i];
    PmuAlias *alias = &aliases[usual->n_aliases++];
    usual->aliases = aliases;
    *alias = (PmuAlias){.name = statement_word(statement, "a name"), .scale = 1};
    alias->terms = statement_word(statement, "its terms");
    if (!statement_has_more(statement))
        return;
    alias->unit = statement_word(statement, "a unit");
    uint64_t counts = statement_number(statement, "the counts per unit");
    alias->scale = 1 / (double)MAX(counts, 1);
}

/* Adds @rule once for each selector that is left in @statement. */
static void add_rules(UncoreDraft *draft, Statement *statement, UncoreModel *model,
                      UncoreRule rule) {
    do {
        Rule selector = {0};
        table_read_selector(statement, &selector);
        UncoreRule *kept = ARENA_NEW(draft->arena, UncoreRule, 1);
        if (!statement_check_memory(statement, kept))
            return;
        *kept = rule;
        kept->first = selector.first;
        kept->last = selector.last;
        kept->mask = selector.mask;
        kept->next = model->rules;
        model->rules = kept;
    } while (statement_has_more(statement));
}

static void read_property(UncoreDraft *draft, Statement *statement) {
    const char *name = statement_word(statement, "a PMU");
    UncoreModel *model = find(draft->models, name);
    UncoreRule rule = {.kind = UNCORE_FIXED};
    if (!model) {
        statement_fail(statement, "'uncore %s' must come first", name);
    } else if (statement_accept(statement, "alias")) {
        read_alias(draft, statement, &model->usual);
    } else if (statement_accept(statement, "fixed")) {
        model->has_fixed = true;
        add_rules(draft, statement, model, rule);
    } else if (statement_accept(statement, "restrict")) {
        rule = (UncoreRule){UNCORE_COUNTERS, .counters = table_read_counters(statement)};
        add_rules(draft, statement, model, rule);
    } else if (statement_accept(statement, "filter")) {
        rule.kind = UNCORE_FILTER;
        rule.filter = parse_bits(draft, statement, statement_word(statement, "its bits"));
        rule.is_upper_half = statement_accept(statement, "upper_half");
        add_rules(draft, statement, model, rule);
    } else {
        statement_fail(statement, "'on' lacks alias, fixed, restrict or filter");
    }
}

bool table_read_uncore(UncoreDraft *draft, Statement *statement) {
    if (strcmp(statement->keyword, "layout") == 0)
        read_layout(draft, statement);
    else if (strcmp(statement->keyword, "uncore") == 0)
        read_models(draft, statement);
    else if (strcmp(statement->keyword, "on") == 0)
        read_property(draft, statement);
    else
        return false;
    return true;
}
