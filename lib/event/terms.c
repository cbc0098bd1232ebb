#include "event/terms.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/bits.h"
#include "event/usual_syntax.h"

static const PmuField whole_words[] = {
    {"config", 0, UINT64_MAX},
    {"config1", 1, UINT64_MAX},
    {"config2", 2, UINT64_MAX},
};
static const PmuSyntax every_pmu = {.n_fields = ARRAY_SIZE(whole_words), .fields = whole_words};

static const PmuField *find_field(const EventParse *parse, const char *name) {
    const PmuSyntax *syntax = event_parse_syntax(parse);
    if (parse->other && strcasecmp(name, "cmask") == 0 && !pmu_syntax_field(syntax, name))
        name = "thresh"; /* Intel's uncore has the same field under this name. */
    return pmu_syntax_field(syntax, name) ?: pmu_syntax_field(&every_pmu, name);
}

bool term_is_whole_word(const char *name) {
    return pmu_syntax_field(&every_pmu, name);
}

bool term_is_field(const EventParse *parse, const char *name) {
    return find_field(parse, name);
}

/* A field that other kernels or cores have is no typing mistake. */
static bool is_usual_field(const EventParse *parse, const char *name) {
    PmuSyntax own = usual_core_syntax(parse->target->vendor);
    PmuSyntax intel = usual_core_syntax(VENDOR_INTEL);
    return !parse->other && (pmu_syntax_field(&own, name) || pmu_syntax_field(&intel, name));
}

static int set_field(EventParse *parse, const PmuField *field, uint64_t value) {
    Encoding *encoding = &parse->result.event.encoding;
    uint64_t *const words[] = {&encoding->config, &encoding->config1, &encoding->config2};
    uint64_t largest = field_max(field->mask);
    if (value > largest)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "0x%" PRIx64 " is too wide for the field '%s'; give at most 0x%" PRIx64,
                         value, field->name, largest);
    if (field->word >= ARRAY_SIZE(words))
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "the field '%s' lies in config%u, which cannot be set; leave it out",
                         field->name, field->word);
    *words[field->word] = (*words[field->word] & ~field->mask) | field_encode(field->mask, value);
    return 0;
}

static int unknown_term(const EventParse *parse, const Term *term) {
    const PmuSyntax *syntax = event_parse_syntax(parse);
    NearMatches near = {.wanted = term->name};
    CLEANUP(buffer_done) Buffer fields = {0};
    buffer_append_text(&fields, "its fields are ");
    for (size_t i = 0; i < syntax->n_fields; i++) {
        near_offer(&near, syntax->fields[i].name);
        buffer_printf(&fields, "%s, ", syntax->fields[i].name);
    }
    buffer_append_text(&fields, "config, config1 and config2");
    if (fields.failed)
        return error_out_of_memory(parse->error);
    return error_set(parse->error, -ENOENT, NO_ORIGIN, "the PMU '%s' has no field '%s'; %s",
                     event_parse_pmu_name(parse), term->name, near_advice(&near, fields.data));
}

int term_apply(EventParse *parse, const Term *term) {
    if (term_is_neutral(term)) {
        if (strcasecmp(term->name, "name") == 0)
            parse->result.warning = "the term 'name' is ignored; give the entry a \"name\" instead";
        if (strcasecmp(term->name, "percore") == 0)
            parse->result.warning =
                "'percore' is ignored; \"aggregate\" says which CPUs are summed";
        return 0;
    }

    const PmuField *field = find_field(parse, term->name);
    if (!field && !is_usual_field(parse, term->name))
        return unknown_term(parse, term);
    uint64_t value = 0;
    int r = term_number(term, &value, parse->error);
    if (r < 0)
        return r;
    if (field)
        return set_field(parse, field, value);
    return value == 0 ? 0 : event_parse_lacks_field(parse, term->name);
}

static int validate_alias(EventParse *parse, const PmuAlias *alias) {
    static const char remedy[] = "read it with perf stat instead";
    if (alias->is_snapshot)
        return event_parse_mark_unsupported(
            parse, remedy, "the kernel reports it as a level, which cannot be summed");
    if (alias->is_per_package && !(parse->other && parse->other->has_cpumask))
        return event_parse_mark_unsupported(
            parse, remedy,
            "every CPU reports its whole package's count, which a sum would "
            "multiply");
    if (isnan(alias->scale))
        return event_parse_mark_unsupported(
            parse, "write the event's terms instead of its alias",
            "the kernel gives it a scale that is no positive number");
    parse->result.event.scale = alias->scale;
    parse->result.event.unit = alias->unit;
    return 0;
}

int terms_apply_alias(EventParse *parse, const PmuAlias *alias, const Spec *spec) {
    Spec definition;
    int r = spec_parse_terms(alias->terms, &definition, parse->error);
    for (size_t i = 0; r == 0 && i < definition.n_terms; i++) {
        const Term *term = &definition.terms[i];
        if (!term->value || strcmp(term->value, "?") != 0)
            r = term_apply(parse, term);
        else if (!spec_has_term(spec, term->name))
            return error_set(parse->error, -EINVAL, NO_ORIGIN,
                             "it needs a value for '%s'; write %s/%s,%s=N/", term->name,
                             event_parse_pmu_name(parse), alias->name, term->name);
    }
    if (r < 0 && r != -ENOMEM)
        return error_prefix(parse->error, r, NO_ORIGIN,
                            "in the kernel's definition '%s': ", alias->terms);
    return r < 0 ? r : validate_alias(parse, alias);
}
