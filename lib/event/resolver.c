#include "event/resolver.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "event/libpfm.h"
#include "event/spellings.h"
#include "event/suffixes.h"
#include "event/terms.h"
#include "event/uncore.h"
#include "event/validate.h"
#include "host/perf_abi.h"

static EventParse begin(Target *target, size_t kind, Error *error) {
    return (EventParse){
        .target = target,
        .kind = &target->kinds[kind],
        .result.event = {.encoding.type = target->kinds[kind].type, .scale = 1},
        .error = error,
    };
}

static int finish_core_event(EventParse *parse) {
    Event *event = &parse->result.event;
    int r = validate_core_event(parse);
    if (r < 0)
        return r;
    event->constraint.general_mask &= ~parse->kind->unsafe_counters;
    if (!parse->kind->pmu_name)
        event->unavailable = unavailable_without_pmu;
    else if (text_starts_with(parse->kind->pmu_name, "apple_"))
        event->encoding.exclude_guest = true; /* That driver refuses anything else. */
    return 0;
}

/* Returns whether what stands before the first colon in @name is a whole event. */
static bool starts_with_event(const EventParse *parse, const char *name) {
    char start[CONFIG_MAX_SPEC_LENGTH + 1];
    snprintf(start, sizeof(start), "%.*s", (int)strcspn(name, ":"), name);
    return generic_find(start) || generic_find_cache(start) ||
           catalog_find(parse->kind->catalog, parse->kind->core, start);
}

static int unknown_name(const EventParse *parse, const char *name) {
    const char *colon = strrchr(name, ':');
    if (colon && starts_with_event(parse, name))
        return spec_refuse_modifier(colon + 1, parse->error);
    NearMatches near = {.wanted = name, .only_slips = true};
    spellings_offer_names(parse, &near);
    const char *sources = "'pmu_exporter events' lists the names, and \"event_sources\" adds the "
                          "vendor's";
    if (colon && (parse->other || text_starts_with(name, "UNC_")))
        sources = "an uncore event takes one umask and the vendor's name, which "
                  "\"event_sources\" adds and 'pmu_exporter events \"UNC_*\"' lists";
    else if (text_starts_with(name, "UNC_"))
        sources = "'pmu_exporter events \"UNC_*\"' lists the uncore's names, which "
                  "\"event_sources\" adds";
    else if (colon && !strchr(name, '.'))
        sources =
            "EVENT:UMASK must be known to libpfm4, if that is installed, or as EVENT.UMASK to "
            "\"event_sources\"; 'perf list tracepoint' lists the tracepoints";
    return error_set(parse->error, -ENOENT, NO_ORIGIN, "no such event on %s; %s",
                     parse->target->cpu_id.text, near_advice(&near, sources));
}

static int finish_software_event(EventParse *parse, const Spec *spec) {
    const GenericEvent *generic = parse->generic;
    bool is_clock =
        generic->config == PERF_COUNT_SW_CPU_CLOCK || generic->config == PERF_COUNT_SW_TASK_CLOCK;
    if ((is_clock && spec->modifiers[0]) || strpbrk(spec->modifiers, "GH"))
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "the kernel ignores the modifier '%s' on this event; remove it",
                         spec->modifiers);
    bool is_scheduling = generic->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                         generic->config == PERF_COUNT_SW_CGROUP_SWITCHES ||
                         generic->config == PERF_COUNT_SW_CPU_MIGRATIONS;
    if (is_scheduling && parse->result.event.encoding.exclude_kernel)
        parse->result.warning = "it happens only in the kernel, so without k it stays at zero";
    return 0;
}

static int unknown_word(const EventParse *parse, const char *word) {
    const PmuSyntax *syntax = event_parse_syntax(parse);
    const char *colon = strrchr(word, ':');
    if (colon && starts_with_event(parse, word))
        return spec_refuse_modifier(colon + 1, parse->error);
    NearMatches near = {.wanted = word, .only_slips = true};
    for (size_t i = 0; i < syntax->n_fields; i++)
        near_offer(&near, syntax->fields[i].name);
    spellings_offer_names(parse, &near);
    return error_set(parse->error, -ENOENT, NO_ORIGIN,
                     "the PMU '%s' has no event or field '%s'; %s", event_parse_pmu_name(parse),
                     word,
                     near_advice(&near, "its events are in its events/ folder, below "
                                        "/sys/bus/event_source/devices"));
}

/* As in perf, a whole word goes first wherever it stands, so that it wipes out no field. */
static int apply_fields(EventParse *parse, const Spec *spec, const Term *name) {
    if (parse->generic && spec_adds_terms(spec) &&
        event_parse_mark_unsupported(parse, "write its event and umask instead",
                                     "the kernel ignores terms beside a generic event") < 0)
        return -ENOMEM;

    for (int whole = 1; whole >= 0; whole--)
        for (const Term *term = spec->terms; term < spec->terms + spec->n_terms; term++) {
            if (term == name || term_is_whole_word(term->name) != whole)
                continue;
            int r = term_apply(parse, term);
            if (r < 0)
                return r == -ENOENT && !term->value ? unknown_word(parse, term->name) : r;
        }
    return 0;
}

/* A bare word that is no field names the event. That is applied first, and then the other terms. */
static int apply_terms(EventParse *parse, const Spec *spec) {
    if (spec->n_terms == 0)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "a term is missing; write terms as in cpu/event=0x3c,umask=0x1/");
    const Term *name = NULL;
    for (const Term *term = spec->terms; term < spec->terms + spec->n_terms; term++) {
        if (term->value || term_is_neutral(term) || term_is_field(parse, term->name))
            continue;
        int r = spellings_apply(parse, term->name, spec);
        if (r < 0)
            return r;
        if (r > 0 && name)
            return error_set(parse->error, -EINVAL, NO_ORIGIN,
                             "'%s' and '%s' are two events; give each its own entry", name->name,
                             term->name);
        name = r > 0 ? term : name;
    }
    return apply_fields(parse, spec, name);
}

static bool only_samples(const char *pmu_name) {
    static const char *const prefixes[] = {"arm_spe",   "breakpoint", "cs_etm", "ibs_",
                                           "intel_bts", "intel_pt",   "kprobe", "uprobe"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (text_starts_with(pmu_name, prefixes[i]))
            return true;
    return false;
}

static int enter_other_pmu(EventParse *parse, const Spec *spec) {
    if (spec->one_unit) {
        int r = target_find_pmu(parse->target, parse->other->instances[0].name, &parse->other,
                                parse->error);
        if (r < 0)
            return r;
    }
    const PmuFamily *family = parse->other;
    uint32_t type = family->instances[0].type;
    if (only_samples(family->name))
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "the PMU '%s' traces or samples, and counts nothing; use perf record",
                         family->name);
    if (spec->modifiers[0] && type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "the PMU '%s' cannot tell who runs; remove the modifier '%s'",
                         family->name, spec->modifiers);

    parse->result.event.encoding.type = type;
    parse->result.event.needs_counter = family->has_cpumask;
    parse->result.event.constraint.general_mask = ANY_GENERAL_COUNTER;
    parse->result.other_pmu = family->name;
    parse->result.uncore = family->has_cpumask ? family : NULL;
    return 0;
}

static int resolve_other_terms(EventParse *parse, const Spec *spec) {
    int r = enter_other_pmu(parse, spec);
    if (r == 0)
        r = apply_terms(parse, spec);
    return r < 0 ? r : uncore_validate(parse, spec);
}

/* Finishes an event whose plain name a spelling has encoded. */
static int finish_named_event(EventParse *parse, const Spec *spec) {
    if (parse->result.lacks_pmu)
        return 0;
    uint32_t type = parse->result.event.encoding.type;
    bool has_fields = parse->other || (type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT);
    if (!has_fields && spec_adds_terms(spec))
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "the kernel counts it in software, so it has no fields; remove the terms");
    int r = parse->other ? enter_other_pmu(parse, spec) : 0;
    if (r == 0)
        r = apply_fields(parse, spec, NULL);
    if (r < 0 || parse->other)
        return r < 0 ? r : uncore_validate(parse, spec);
    if (has_fields)
        return finish_core_event(parse);
    return parse->generic ? finish_software_event(parse, spec) : 0;
}

static int resolve_name(EventParse *parse, const Spec *spec) {
    int r = spellings_apply(parse, spec->name, spec);
    if (r <= 0)
        return r < 0 ? r : unknown_name(parse, spec->name);
    return finish_named_event(parse, spec);
}

static bool kind_is_called(const Target *target, const CoreKind *kind, const char *name) {
    if (strcasecmp(name, "cpu") == 0 || strcasecmp(name, kind->pmu_name ?: "") == 0 ||
        strcasecmp(name, kind->model->pmu_name ?: "") == 0)
        return true;
    if (kind->has_folder)
        return false;
    /* With no sysfs to ask, any name that this CPU's PMU may have will do. */
    if (target->vendor == VENDOR_ARM)
        return strncasecmp(name, "armv", 4) == 0;
    return !kind->pmu_name &&
           (strcasecmp(name, "cpu_core") == 0 || strcasecmp(name, "cpu_atom") == 0);
}

static int unknown_pmu(EventParse *parse, const char *name) {
    const Target *target = parse->target;
    for (size_t core = 0; core < catalog_n_cores(target->catalog); core++)
        if (strcasecmp(name, catalog_core(target->catalog, core)->pmu_name ?: "") == 0)
            return event_parse_mark_unsupported(
                parse, "switch those cores on in the firmware",
                "the kernel has no PMU '%s' for this CPU's other kind of core", name);

    NearMatches near = {.wanted = name};
    target_offer_pmus(target, &near);
    if (!target->host && near.n_matches == 0)
        return event_parse_mark_unsupported(
            parse, CHECK_ON_HOST, "only a host's sysfs tells what the PMU '%s' can count", name);
    return error_set(parse->error, -ENOENT, NO_ORIGIN, "there is no PMU '%s'; %s", name,
                     near_advice(&near, "/sys/bus/event_source/devices lists this host's"));
}

/* perf's EVENT/terms/, for a first word that is no PMU. */
static int resolve_name_with_terms(EventParse *parse, Spec *spec) {
    spec->name = TAKE(spec->pmu_name);
    spec->keeps_generic = true;
    int r = spellings_apply(parse, spec->name, spec);
    if (r != 0)
        return r < 0 ? r : finish_named_event(parse, spec);
    /* No PMU has such a name. */
    return strpbrk(spec->name, ".:") ? unknown_name(parse, spec->name)
                                     : unknown_pmu(parse, spec->name);
}

static int resolve_terms(EventParse *parse, Spec *spec) {
    Target *target = parse->target;
    if (kind_is_called(target, parse->kind, spec->pmu_name)) {
        int r = apply_terms(parse, spec);
        return r < 0 ? r : finish_core_event(parse);
    }
    for (size_t i = 0; i < target->n_kinds; i++)
        if (kind_is_called(target, &target->kinds[i], spec->pmu_name)) {
            parse->result = (ResolvedEvent){.is_for_other_kind = true};
            return 0;
        }

    int r = target_find_pmu(target, spec->pmu_name, &parse->other, parse->error);
    if (r < 0)
        return r;
    return parse->other ? resolve_other_terms(parse, spec) : resolve_name_with_terms(parse, spec);
}

/* Some vendors' names hold colons themselves. */
static bool has_suffixes(const Target *target, const char *word) {
    for (size_t core = 0; core < catalog_n_cores(target->catalog); core++)
        if (catalog_find(target->catalog, core, word))
            return false;
    return strchr(word, ':');
}

static int split_suffixes(const Target *target, Spec *spec, Error *error) {
    const char *first = spec->name ?: spec->pmu_name;
    if (has_suffixes(target, first))
        return suffixes_split(spec, first, error);
    for (const Term *term = spec->terms; term < spec->terms + spec->n_terms; term++)
        if (!term->value && has_suffixes(target, term->name)) {
            spec->keeps_generic = true;
            return suffixes_split(spec, term->name, error);
        }
    return 0;
}

static int other_libpfm_pmu(EventParse *parse, const char *name) {
    const Target *target = parse->target;
    if (strcasestr(name, "rapl"))
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "the kernel has other names for these; write power/energy-pkg/ or "
                         "power/energy-ram/, or use the metric 'energy'");
    for (size_t i = 0; i < target->n_kinds; i++)
        if (libpfm_pmu_is(&target->kinds[i], name)) {
            parse->result = (ResolvedEvent){.is_for_other_kind = true};
            return 0;
        }
    return error_set(parse->error, -ENOENT, NO_ORIGIN,
                     "'%s' is not libpfm4's name for a PMU of %s; leave the prefix out, or give "
                     "the entry a \"cpu_id\"",
                     name, target->cpu_id.text);
}

static int resolve_spec(EventParse *parse, Spec *spec) {
    int r = split_suffixes(parse->target, spec, parse->error);
    if (r == 0)
        r = spec_apply_modifiers(spec, &parse->result.event.encoding, parse->error);
    if (r < 0)
        return r;
    const char *prefix = spec->libpfm_pmu;
    char uncore[NAME_MAX + 1];
    if (prefix && spec->name && libpfm_uncore_name(parse->kind, prefix, uncore, sizeof(uncore))) {
        r = uncore_enter_pmu(parse, uncore);
        if (r < 0 || !parse->other)
            return r;
    } else if (prefix && !libpfm_pmu_is(parse->kind, prefix)) {
        return other_libpfm_pmu(parse, prefix);
    }
    r = spec->name ? resolve_name(parse, spec) : resolve_terms(parse, spec);
    if (r == 0 && spec->one_unit && !parse->other && !parse->result.lacks_pmu)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "only an uncore PMU has units; remove ':one_unit'");
    return r;
}

int event_resolve(Target *target, size_t kind, const char *text, ResolvedEvent *ret, Error *error) {
    EventParse parse = begin(target, kind, error);
    Spec spec;
    int r = spec_parse(text, &spec, error);
    if (r == 0)
        r = resolve_spec(&parse, &spec);
    if (r == -ENOENT || r == -EINVAL)
        return error_prefix(error, r, NO_ORIGIN, "event '%.200s': ", text);
    if (r < 0)
        return r;
    *ret = parse.result;
    return 0;
}

int event_resolve_raw(Target *target, size_t kind, uint64_t config, uint64_t config1,
                      ResolvedEvent *ret, Error *error) {
    EventParse parse = begin(target, kind, error);
    parse.result.event.encoding.config = config;
    parse.result.event.encoding.config1 = config1;
    int r = finish_core_event(&parse);
    if (r < 0)
        return r;
    *ret = parse.result;
    return 0;
}
