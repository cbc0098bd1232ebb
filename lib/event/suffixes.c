#include "event/suffixes.h"

#include <string.h>

#include "base/integer.h"
#include "base/text.h"
#include "event/generic.h"

typedef struct Suffix {
    const char *start, *term;
} Suffix;

/* A number follows each. Intel's are in lower case, since C01 is a umask. */
static const Suffix intel_suffixes[] = {
    {"c", "cmask"}, {"e", "edge"}, {"i", "inv"}, {"eq", "eq"}, {"u", "umask"},
};
static const Suffix assignments[] = {
    {"c=", "cmask"},
    {"e=", "edge"},
    {"i=", "inv"},
    {"t=", "any"},
    {"intx=", "in_tx"},
    {"intxcp=", "in_tx_cp"},
    {"ldlat=", "ldlat"},
    {"period=", "period"},
    {"ocr_msr_val=", "config1"},
    {"cmask=", "cmask"},
    {"edge=", "edge"},
    {"inv=", "inv"},
    {"filter1=", "config1"},
    {"opc=", "filter_opc"},
    {"tid=", "filter_tid"},
    {"state=", "filter_state"},
    {"nc=", "filter_nc"},
};
/* libpfm4 lets these stand for "=1". In upper case they are umasks. */
static const Suffix flags[] = {
    {"e", "edge"},     {"i", "inv"},           {"t", "any"},
    {"intx", "in_tx"}, {"intxcp", "in_tx_cp"}, {"percore", "percore"},
};

static bool is_number(const char *text) {
    uint64_t ignored;
    return integer_parse(text, strlen(text), 10, &ignored);
}

static bool find_term(const char *suffix, Term *ret) {
    for (const Suffix *it = intel_suffixes; it < intel_suffixes + ARRAY_SIZE(intel_suffixes); it++)
        if (text_starts_with(suffix, it->start) && is_number(suffix + strlen(it->start))) {
            *ret = (Term){it->term, suffix + strlen(it->start)};
            return true;
        }
    for (const Suffix *it = assignments; it < assignments + ARRAY_SIZE(assignments); it++)
        if (strncasecmp(suffix, it->start, strlen(it->start)) == 0) {
            *ret = (Term){it->term, suffix + strlen(it->start)};
            return true;
        }
    for (const Suffix *it = flags; it < flags + ARRAY_SIZE(flags); it++)
        if (strcmp(suffix, it->start) == 0) {
            *ret = (Term){it->term, "1"};
            return true;
        }
    return false;
}

/* Returns the modifiers that @suffix stands for, which may be none, or NULL if it is no such. */
static const char *find_modifiers(const char *suffix) {
    static const Suffix levels[] = {
        {"SUP", "k"}, {"USER", "u"}, {"u=1", "u"}, {"k=1", "k"},  {"h=1", "h"}, {"u=0", ""},
        {"k=0", ""},  {"h=0", ""},   {"mg", "G"},  {"mg=1", "G"}, {"mh", "H"},  {"mh=1", "H"},
    };
    /* libpfm4 takes these in either case. Its H and G would be perf's other modifiers. */
    if (strcmp(suffix, "U") == 0 || strcmp(suffix, "K") == 0)
        return suffix[0] == 'U' ? "u" : "k";
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
        if (strcasecmp(suffix, levels[i].start) == 0)
            return levels[i].term;
    return suffix[strspn(suffix, COUNTING_MODIFIERS)] == '\0' ? suffix : NULL;
}

static int add_modifiers(Spec *spec, const char *letters, Error *error) {
    if (letters[strspn(letters, COUNTING_MODIFIERS)] != '\0')
        return spec_refuse_modifier(letters, error);
    for (; *letters; letters++)
        if (!strchr(spec->letters, *letters))
            spec->letters[strlen(spec->letters)] = *letters;
    return 0;
}

typedef struct Splitting {
    Spec *spec;
    char *name;
    bool is_perfs;       /* The name is one of perf's, so its suffixes are too. */
    bool excludes_level; /* There is a u=0 or the like. */
} Splitting;

static int apply_suffix(Splitting *splitting, const char *suffix, Error *error) {
    Spec *spec = splitting->spec;
    if (suffix[0] == '\0')
        return error_set(error, -EINVAL, NO_ORIGIN, "nothing follows a colon; remove it");
    if (strcmp(suffix, "perf_metrics") == 0) /* It only says where the kernel reads the event. */
        return 0;
    if (strcmp(suffix, "one_unit") == 0) {
        spec->one_unit = true;
        return 0;
    }
    if (strcmp(suffix, "retire_latency") == 0)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "a retirement latency comes from samples, and is no count; use perf, or "
                         "remove the suffix to count the event");

    const char *letters = find_modifiers(suffix);
    if (letters == suffix && splitting->is_perfs && spec->letters[0])
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "perf takes only one group of modifiers; write %s:%s%s", splitting->name,
                         suffix, spec->letters);
    if (letters) {
        splitting->excludes_level |= letters[0] == '\0';
        return add_modifiers(spec, letters, error);
    }
    if (splitting->is_perfs && spec_is_modifier(suffix))
        return spec_refuse_modifier(suffix, error);

    uint64_t code;
    if (strcmp(suffix, "e") == 0 && !spec->libpfm_pmu &&
        (strchr(splitting->name, '.') || spec_parse_raw(splitting->name, &code)))
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "':e' asks perf for the PMU alone, and libpfm4 for edges; remove it, or "
                         "write :e1 for edges");

    /* On the uncore, libpfm4's t is the threshold. */
    if (text_starts_with(suffix, "t=") && strncasecmp(splitting->name, "UNC_", 4) == 0)
        return spec_add_term(spec, (Term){"thresh", suffix + 2}, error);
    Term term;
    if (find_term(suffix, &term))
        return spec_add_term(spec, term, error);
    /* Intel's OFFCORE_RESPONSE:request=A:response=B is perf's OFFCORE_RESPONSE.A.B. */
    bool is_part = text_starts_with(suffix, "request=") || text_starts_with(suffix, "response=");
    stpcpy(stpcpy(strchr(splitting->name, '\0'), is_part ? "." : ":"), /* It came from there. */
           is_part ? strchr(suffix, '=') + 1 : suffix);
    splitting->is_perfs = false; /* As in L1D:REPLACEMENT. */
    return 0;
}

int suffixes_split(Spec *spec, const char *word, Error *error) {
    Splitting splitting = {spec, .name = spec->text + (word - spec->text)};
    char *rest = memcpy(spec->suffixes, word, strlen(word) + 1);
    char *colons = strstr(rest, "::");
    if (colons && colons == strchr(rest, ':')) {
        *colons = '\0';
        spec->libpfm_pmu = rest;
        rest = colons + 2;
    }
    stpcpy(splitting.name, strsep(&rest, ":"));
    if (word[0] == '\0')
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the name is missing; 'pmu_exporter events' lists the names");
    splitting.is_perfs = !spec->libpfm_pmu && (generic_find(word) || generic_find_cache(word));

    int r = add_modifiers(spec, spec->modifiers, error);
    while (r == 0 && rest)
        r = apply_suffix(&splitting, strsep(&rest, ":"), error);
    if (r == 0 && splitting.excludes_level && !strpbrk(spec->letters, "uk"))
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "no privilege level is left to count in; add :u or :k");
    spec->modifiers = spec->letters;
    return r;
}
