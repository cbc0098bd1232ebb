#include "event/spec.h"

#include <ctype.h>
#include <string.h>

#include "base/integer.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define PERF_MODIFIERS "ukhGHIpPSDWebR"
#define TERMS_EXAMPLE "cpu/event=0x3c,umask=0x1/"

/* Ends @text at the first @separator, and returns what follows it; else NULL. */
static char *split(char *text, const char *separator) {
    strsep(&text, separator);
    return text;
}

static bool consists_of(const char *text, const char *characters) {
    return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

static int start(const char *text, Spec *spec, Error *error) {
    size_t length = strlen(text);
    if (length >= sizeof(spec->text))
        return error_set(error, -EINVAL, NO_ORIGIN, "longer than the limit of %d bytes; shorten it",
                         CONFIG_MAX_SPEC_LENGTH);
    *spec = (Spec){.modifiers = ""};
    memcpy(spec->text, text, length + 1);
    return 0;
}

bool spec_has_term(const Spec *spec, const char *name) {
    for (size_t i = 0; i < spec->n_terms; i++)
        if (strcasecmp(spec->terms[i].name, name) == 0)
            return true;
    return false;
}

int spec_add_term(Spec *spec, Term term, Error *error) {
    if (spec->n_terms == SPEC_MAX_TERMS)
        return error_set(error, -EINVAL, NO_ORIGIN, "more than %d terms; remove some",
                         SPEC_MAX_TERMS);
    if (spec_has_term(spec, term.name))
        return error_set(error, -EINVAL, NO_ORIGIN, "the term '%s' is given twice; keep one",
                         term.name);
    spec->terms[spec->n_terms++] = term;
    return 0;
}

/* Like split(), but a comma within perf's quotes, as in name='a,b', ends no term. */
static char *split_term(char *text) {
    char *quote = text + strcspn(text, "',");
    return split(*quote == '\'' ? strchr(quote + 1, '\'') ?: text : text, ",");
}

static int split_terms(char *list, Spec *spec, Error *error) {
    for (char *item = list, *rest = NULL; item; item = rest) {
        rest = split_term(item);
        char *value = split(item, "=");
        Term term = {.name = text_trim(item), .value = value ? text_trim(value) : NULL};
        if (term.name[0] == '\0')
            return error_set(error, -EINVAL, NO_ORIGIN,
                             "a term is missing; write terms as in " TERMS_EXAMPLE);
        int r = spec_add_term(spec, term, error);
        if (r < 0)
            return r;
    }
    return 0;
}

int spec_parse_terms(const char *text, Spec *spec, Error *error) {
    int r = start(text, spec, error);
    return r < 0 ? r : split_terms(spec->text, spec, error);
}

/* Some vendors' names hold colons, so only modifiers' letters after the last one are split off. */
static int split_name(char *name, Spec *spec, Error *error) {
    char *colon = strrchr(name, ':');
    if (colon && consists_of(colon + 1, COUNTING_MODIFIERS)) {
        *colon = '\0';
        spec->modifiers = colon + 1;
    }
    spec->name = name;
    if (name[0] == '\0')
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the name is missing; 'pmu_exporter events' lists the names");
    return 0;
}

int spec_parse(const char *text, Spec *spec, Error *error) {
    int r = start(text, spec, error);
    if (r < 0)
        return r;
    char *list = split(spec->text, "/");
    char *head = text_trim(spec->text);
    if (!list)
        return split_name(head, spec, error);

    char *tail = split(list, "/");
    if (!tail)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the closing '/' is missing; write msr/tsc/ or " TERMS_EXAMPLE);
    if (head[0] == '\0')
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the PMU's name is missing; write msr/tsc/ or " TERMS_EXAMPLE);
    spec->pmu_name = head;
    tail = text_trim(tail);
    spec->modifiers = tail + (tail[0] == ':' && tail[1] != '\0');
    return list[0] == '\0' ? 0 : split_terms(list, spec, error);
}

bool term_is_neutral(const Term *term) {
    static const char *const names[] = {"name", "period", "metric-id"};
    for (size_t i = 0; term->value && i < ARRAY_SIZE(names); i++)
        if (strcasecmp(term->name, names[i]) == 0)
            return true;
    return strcasecmp(term->name, "percore") == 0;
}

bool spec_adds_terms(const Spec *spec) {
    size_t n_terms = 0;
    for (size_t i = 0; i < spec->n_terms; i++)
        n_terms += !term_is_neutral(&spec->terms[i]);
    return n_terms > (spec->name ? 0 : 1);
}

bool spec_is_modifier(const char *text) {
    return consists_of(text, PERF_MODIFIERS);
}

int spec_refuse_modifier(const char *modifier, Error *error) {
    return error_set(error, -EINVAL, NO_ORIGIN,
                     "'%s' is no modifier for counting; give one event, with u (user), "
                     "k (kernel), h (hypervisor), G (guests) or H (host)",
                     modifier);
}

int spec_apply_modifiers(const Spec *spec, Encoding *encoding, Error *error) {
    const char *modifiers = spec->modifiers;
    if (modifiers[strspn(modifiers, COUNTING_MODIFIERS)] != '\0')
        return spec_refuse_modifier(modifiers, error);
    if (strchr(modifiers, 'h') && !strpbrk(modifiers, "uk"))
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "h alone counts nothing where Linux itself is the hypervisor; write H for "
                         "the host's own work, or add u or k");
    if (strpbrk(modifiers, "ukh")) {
        encoding->exclude_user = !strchr(modifiers, 'u');
        encoding->exclude_kernel = !strchr(modifiers, 'k');
        encoding->exclude_hv = !strchr(modifiers, 'h');
    }
    if (strpbrk(modifiers, "GH")) {
        encoding->exclude_guest = !strchr(modifiers, 'G');
        encoding->exclude_host = !strchr(modifiers, 'H');
    }
    return 0;
}

int term_number(const Term *term, uint64_t *ret, Error *error) {
    const char *value = term->value ? term->value : "1";
    if (!integer_parse(value, strlen(value), 10, ret))
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "'%s' of the term '%s' is not a number of up to 64 bits; write it in "
                         "decimal, or in hex after 0x",
                         value, term->name);
    return 0;
}

bool spec_parse_raw(const char *text, uint64_t *ret_config) {
    /* Without a decimal digit it is more likely a word: "read" is r and three hex digits. */
    return tolower((unsigned char)text[0]) == 'r' && strpbrk(text, DIGITS) &&
           integer_parse(text + 1, strlen(text + 1), 16, ret_config);
}
