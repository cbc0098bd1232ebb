#include "event/spellings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "catalog/sources/nanobench_spec.h"
#include "event/libpfm.h"
#include "event/terms.h"
#include "event/topdown.h"
#include "event/tracepoint.h"
#include "event/umasks.h"
#include "event/uncore.h"
#include "event/usual_syntax.h"
#include "host/perf_abi.h"

/* Has the contract of spellings_apply(). The lists at the end say in which order they are tried. */
typedef int (*Spelling)(EventParse *parse, const char *name, const Spec *spec);

static int found(int result) {
    return result < 0 ? result : 1;
}

/* The kernel shows in sysfs which code it counts a generic event with. Opening that code is the
 * same thing, and lets the event share a counter with its twin in the catalog. */
static const PmuAlias *find_definition(const EventParse *parse, const GenericEvent *generic) {
    static const char *const arm_names[] = {
        [PERF_COUNT_HW_CPU_CYCLES] = "cpu_cycles",
        [PERF_COUNT_HW_INSTRUCTIONS] = "inst_retired",
    };
    const PmuSyntax *syntax = &parse->kind->syntax;
    if (generic->type != PERF_TYPE_HARDWARE)
        return NULL;
    if (parse->target->vendor == VENDOR_ARM)
        return generic->config < ARRAY_SIZE(arm_names)
                   ? pmu_syntax_alias(syntax, arm_names[generic->config])
                   : NULL;
    const PmuAlias *alias = pmu_syntax_alias(syntax, generic->name);
    return alias || !generic->other_name ? alias : pmu_syntax_alias(syntax, generic->other_name);
}

static EventRole find_role(const GenericEvent *generic) {
    if (generic->type == PERF_TYPE_HARDWARE && generic->config == PERF_COUNT_HW_CPU_CYCLES)
        return ROLE_CYCLES;
    if (generic->type == PERF_TYPE_HARDWARE && generic->config == PERF_COUNT_HW_INSTRUCTIONS)
        return ROLE_INSTRUCTIONS;
    return ROLE_NONE;
}

static int apply_generic(EventParse *parse, const GenericEvent *generic, const Spec *spec) {
    if (!generic || (spec->pmu_name && generic->type == PERF_TYPE_SOFTWARE))
        return 0;
    parse->result.event.role = spec_adds_terms(spec) ? ROLE_NONE : find_role(generic);
    const PmuAlias *definition = find_definition(parse, generic);
    if (definition &&
        ((parse->kind->model->listed && !spec->keeps_generic) || spec_adds_terms(spec)))
        return found(terms_apply_alias(parse, definition, spec));

    Encoding *encoding = &parse->result.event.encoding;
    parse->generic = generic;
    encoding->type = generic->type;
    encoding->config = generic->config;
    /* Arm's driver goes by the CPU, and in Linux 6.1 refuses a PMU's type here. */
    if (generic->type != PERF_TYPE_SOFTWARE && parse->kind->core_type &&
        parse->target->vendor != VENDOR_ARM)
        encoding->config |= (uint64_t)parse->kind->type << PERF_PMU_TYPE_SHIFT;
    return 1;
}

static int try_generic(EventParse *parse, const char *name, const Spec *spec) {
    return apply_generic(parse, generic_find(name), spec);
}

static int try_other_generic_name(EventParse *parse, const char *name, const Spec *spec) {
    /* L1D and ITLB are also events of Intel's, which count other things. */
    if (spec->libpfm_pmu && !libpfm_pmu_is_perfs(spec->libpfm_pmu))
        return 0;
    const GenericEvent *cache = generic_find_cache(name);
    if (cache && strncasecmp(name, "L2", 2) == 0)
        parse->result.warning = "as in perf, L2 stands for the last-level cache, which is often L3";
    return apply_generic(parse, cache ?: generic_find_constant(name), spec);
}

static int apply_named(EventParse *parse, const CatalogEvent *named) {
    if (!named)
        return 0;
    if (named->unusable)
        return error_set(parse->error, -EINVAL, NO_ORIGIN, "it cannot be counted: %s",
                         named->unusable);
    parse->result.named = named;
    parse->result.event.encoding.config = named->config;
    parse->result.event.encoding.config1 = named->config1;
    return 1;
}

/* A vendor's name for cycles or instructions has the code that the kernel gives them. */
static EventRole find_named_role(const EventParse *parse, const CatalogEvent *named) {
    static const char *const names[] = {"cycles", "instructions"};
    static const char key[] = "event=";
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        const GenericEvent *generic = generic_find(names[i]);
        const PmuAlias *definition = find_definition(parse, generic);
        char *end;
        if (definition && text_starts_with(definition->terms, key) &&
            strtoull(definition->terms + strlen(key), &end, 0) == named->config && *end == '\0')
            return find_role(generic);
    }
    return ROLE_NONE;
}

static int try_catalog(EventParse *parse, const char *name, const Spec *spec) {
    const CatalogEvent *named = catalog_find(parse->kind->catalog, parse->kind->core, name);
    if (named && !spec_adds_terms(spec))
        parse->result.event.role = find_named_role(parse, named);
    return apply_named(parse, named);
}

/* The vendor knows best what a umask is, and libpfm4 which of several bits can be combined. */
static int try_libpfm(EventParse *parse, const char *name, const Spec *spec) {
    int r = 0;
    if (strchr(name, ':') == strrchr(name, ':'))
        r = apply_named(parse, umasks_find_first(parse->kind->catalog, parse->kind->core, name));
    else if (umasks_are_flags(parse->kind, name))
        r = umasks_combine(parse, name);
    if (r == 0)
        r = libpfm_apply(parse, spec->libpfm_pmu, name);
    return r != 0 ? r : umasks_combine(parse, name);
}

static int try_tracepoint(EventParse *parse, const char *name, const Spec *spec) {
    return spec->name ? tracepoint_apply(parse, name) : 0;
}

static int try_alias(EventParse *parse, const char *name, const Spec *spec) {
    const PmuAlias *alias = pmu_syntax_alias(event_parse_syntax(parse), name);
    return alias ? found(terms_apply_alias(parse, alias, spec)) : 0;
}

static int try_usual_alias(EventParse *parse, const char *name, const Spec *spec) {
    const PmuAlias *alias = pmu_syntax_alias(&parse->kind->model->usual, name);
    /* Without TSX its events do not exist, whereas a guest's top-down is only hidden. */
    if (!alias || (parse->kind->has_folder && !text_starts_with(alias->name, "topdown-") &&
                   strcmp(alias->name, "slots") != 0))
        return 0;
    int r = parse->kind->has_folder ? topdown_mark_hidden(parse, alias->name) : 0;
    return found(r < 0 ? r : terms_apply_alias(parse, alias, spec));
}

static int try_fraction(EventParse *parse, const char *name, UNUSED const Spec *spec) {
    return parse->target->vendor == VENDOR_INTEL &&
           topdown_find_name(name, &parse->result.event.encoding.config);
}

static int try_raw_code(EventParse *parse, const char *name, UNUSED const Spec *spec) {
    return spec_parse_raw(name, &parse->result.event.encoding.config);
}

static int try_nanobench(EventParse *parse, const char *name, UNUSED const Spec *spec) {
    if (!nanobench_spec_detect(name))
        return 0;
    NanobenchSpec parsed = {0};
    int r = nanobench_spec_parse(name, parse->target->vendor, &parsed, parse->error);
    parse->result.event.encoding.config = parsed.config;
    parse->result.event.encoding.config1 = parsed.config1;
    parse->general_mask = parsed.general_mask;
    return found(r);
}

static int try_alias_without_sysfs(EventParse *parse, const char *name, UNUSED const Spec *spec) {
    if (parse->kind->has_folder || !is_usual_alias(parse->target->vendor, name))
        return 0;
    return found(event_parse_mark_unsupported(
        parse, CHECK_ON_HOST, "only a host's sysfs tells what the kernel's alias means"));
}

/* That kind may even be missing from this host. */
static bool is_known_to_other_kind(const EventParse *parse, const char *name) {
    const Target *target = parse->target;
    for (size_t core = 0; core < catalog_n_cores(target->catalog); core++)
        if (catalog_find(target->catalog, core, name) ||
            (core != parse->kind->core && umasks_find_first(target->catalog, core, name)))
            return true;
    for (size_t i = 0; i < target->n_kinds; i++)
        if (pmu_syntax_alias(&target->kinds[i].syntax, name))
            return true;
    return false;
}

static int try_other_kind(EventParse *parse, const char *name, const Spec *spec) {
    bool names_one_kind = spec->pmu_name && strcasecmp(spec->pmu_name, "cpu") != 0;
    if ((names_one_kind && parse->kind->pmu_name) || !is_known_to_other_kind(parse, name))
        return 0;
    return found(event_parse_mark_unsupported(
        parse, "write cpu_core/NAME/ or cpu_atom/NAME/ to ask for one kind only",
        "only this CPU's other kind of core has the event"));
}

/* Sets *ret to the family of the host's PMU number @index, or to NULL for a core's PMU. */
static int find_family(EventParse *parse, size_t index, const PmuFamily **ret) {
    const Pmu *pmu = &parse->target->host->pmus[index];
    char name[NAME_MAX + 1];
    snprintf(name, sizeof(name), "%.*s", (int)pmu_family_length(pmu), pmu->name);
    return target_find_pmu(parse->target, name, ret, parse->error);
}

static int assume_pmu_of_alias(EventParse *parse, const char *name, const Spec *spec) {
    const PmuFamily *msr = NULL;
    int r = target_find_pmu(parse->target, "msr", &msr, parse->error);
    if (r < 0)
        return r;
    if (msr && pmu_syntax_alias(&msr->syntax, name)) {
        parse->other = msr;
        return try_alias(parse, name, spec);
    }
    const UncoreModel *owner = NULL;
    size_t n_owners = 0;
    for (const UncoreModel *it = catalog_uncores(parse->target->catalog); it; it = it->next)
        if (pmu_syntax_alias(&it->usual, name) && (!owner || strcmp(owner->name, it->name) != 0)) {
            owner = it;
            n_owners++;
        }
    if (n_owners == 1) {
        r = target_find_pmu(parse->target, owner->name, &parse->other, parse->error);
        return r < 0 ? r : try_alias(parse, name, spec);
    }
    if (n_owners == 0 && !is_usual_alias_of_other_pmu(name))
        return 0;
    parse->result.lacks_pmu = true;
    return found(event_parse_mark_unsupported(parse, CHECK_ON_HOST,
                                              "only a host's sysfs tells which PMU has the alias"));
}

/* The tables have only some of the kernel's aliases, which unlike Intel's names are in lower case.
 */
static int try_unlisted_alias(EventParse *parse, const char *name, UNUSED const Spec *spec) {
    if (parse->target->host || !parse->other->model ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] != '\0')
        return 0;
    return found(event_parse_mark_unsupported(
        parse, CHECK_ON_HOST, "only a host's sysfs tells whether the PMU '%s' has the alias '%s'",
        parse->other->name, name));
}

static int try_alias_of_any_pmu(EventParse *parse, const char *name, const Spec *spec) {
    if (!spec->name)
        return 0;
    if (!parse->target->host)
        return assume_pmu_of_alias(parse, name, spec);
    for (size_t i = 0; i < parse->target->host->n_pmus; i++) {
        const PmuFamily *family = NULL;
        int r = find_family(parse, i, &family);
        if (r < 0)
            return r;
        if (!family || family == parse->other || !pmu_syntax_alias(&family->syntax, name))
            continue;
        if (parse->other)
            return error_set(parse->error, -EINVAL, NO_ORIGIN,
                             "several PMUs have this alias; write %s/%s/ or %s/%s/",
                             parse->other->name, name, family->name, name);
        parse->other = family;
    }
    return parse->other ? try_alias(parse, name, spec) : 0;
}

int spellings_apply(EventParse *parse, const char *name, const Spec *spec) {
    static const Spelling of_core[] = {
        try_generic,
        try_catalog,
        try_alias,
        try_usual_alias,
        try_fraction,
        try_raw_code,
        try_nanobench,
        try_alias_without_sysfs,
        try_other_generic_name,
        try_alias_of_any_pmu,
        try_libpfm,
        try_other_kind,
        try_tracepoint,
        uncore_apply_name,
        NULL,
    };
    static const Spelling of_other_pmus[] = {try_alias, try_raw_code, uncore_apply_name,
                                             try_unlisted_alias, NULL};
    int r = 0;
    for (const Spelling *next = parse->other ? of_other_pmus : of_core; r == 0 && *next; next++)
        r = (*next)(parse, name, spec);
    return r;
}

void spellings_offer_names(const EventParse *parse, NearMatches *near) {
    const PmuSyntax *syntax = event_parse_syntax(parse);
    for (size_t i = 0; i < syntax->n_aliases; i++)
        near_offer(near, syntax->aliases[i].name);
    if (!parse->target->skips_near_names)
        uncore_offer_names(parse, near);
    if (parse->other)
        return;

    for (size_t i = 0; i < parse->kind->model->usual.n_aliases; i++)
        near_offer(near, parse->kind->model->usual.aliases[i].name);
    for (size_t i = 0; generic_event(i); i++) {
        near_offer(near, generic_event(i)->name);
        near_offer(near, generic_event(i)->other_name ?: generic_event(i)->name);
    }
    const Target *target = parse->target;
    for (const PmuFamily *family = target->families; family; family = family->next)
        for (size_t i = 0; i < family->syntax.n_aliases; i++)
            near_offer(near, family->syntax.aliases[i].name);
    if (!target->skips_near_names)
        for (size_t core = 0; core < catalog_n_cores(target->catalog); core++)
            catalog_offer_names(target->catalog, core, near);
}
