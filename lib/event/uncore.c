#include "event/uncore.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "event/terms.h"
#include "event/validate.h"
#include "host/sysfs.h"

/* libpfm4 writes EVENT:UMASK. */
static const UncoreEvent *find_name(const UncoreNames *names, const char *name) {
    char dotted[CONFIG_MAX_SPEC_LENGTH + 1];
    snprintf(dotted, sizeof(dotted), "%s", name);
    char *colon = strchr(dotted, ':');
    if (colon)
        *colon = '.';
    return uncore_names_find(names, name) ?: uncore_names_find(names, dotted);
}

static bool belongs_to(const UncoreEvent *named, const PmuFamily *family) {
    return strcmp(named->pmu_name, family->name) == 0 ||
           strcmp(named->pmu_name, family->whole_name) == 0;
}

static int mark_absent(EventParse *parse, const char *pmu_name) {
    parse->result.lacks_pmu = true;
    if (parse->target->host)
        return event_parse_mark_unsupported(
            parse, "on bare metal, load the uncore driver of a kernel that knows this CPU",
            "the kernel has no PMU '%s' on this host", pmu_name);
    return event_parse_mark_unsupported(
        parse, CHECK_ON_HOST, "no table says that the kernel has a PMU '%s' on this CPU", pmu_name);
}

int uncore_enter_pmu(EventParse *parse, const char *pmu_name) {
    int r = target_find_pmu(parse->target, pmu_name, &parse->other, parse->error);
    return r < 0 || parse->other ? r : mark_absent(parse, pmu_name);
}

/* Arm's meshes differ by model, which only the PMU itself tells. */
static int check_identifier(EventParse *parse, const char *pattern) {
    const Host *host = parse->target->host;
    char identifier[64] = "";
    if (!pattern || !host)
        return 0;
    int r = file_read_value(identifier, sizeof(identifier), SYSFS_PMUS "/%s/identifier", host->root,
                            parse->other->instances[0].name);
    if (sysfs_is_shortage(r))
        return sysfs_error(parse->error, r, "a PMU's identifier");
    r = pattern_matches(pattern, identifier, parse->error);
    if (r != 0)
        return MIN(r, 0);
    return event_parse_mark_unsupported(
        parse, "use the alias in the PMU's events/ folder",
        "the vendor defines it for other models than this PMU, whose identifier is '%s'",
        identifier);
}

static int apply_terms(EventParse *parse, const UncoreEvent *named) {
    Spec definition;
    int r = spec_parse_terms(named->terms, &definition, parse->error);
    for (size_t i = 0; r == 0 && i < definition.n_terms; i++)
        r = term_apply(parse, &definition.terms[i]);
    if (r != -EINVAL && r != -ENOENT)
        return r;
    /* The config is right, and another host's kernel may take it. */
    Error cause = *parse->error;
    cause.message[strcspn(cause.message, ";")] = '\0';
    return event_parse_mark_unsupported(parse, "use a kernel that knows this CPU",
                                        "the kernel cannot take the vendor's definition '%s': %s",
                                        named->terms, cause.message);
}

int uncore_apply_name(EventParse *parse, const char *name, const Spec *spec) {
    Target *target = parse->target;
    UncoreNames *names = catalog_uncore_names(target->catalog);
    int r = uncore_names_load(names, parse->error);
    const UncoreEvent *named = r < 0 ? NULL : find_name(names, name);
    if (!named)
        return r;
    if (named->event.unusable)
        return error_set(parse->error, -EINVAL, NO_ORIGIN, "it cannot be counted: %s",
                         named->event.unusable);
    if (parse->other ? !belongs_to(named, parse->other) : !spec->name)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "%s is an event of the PMU '%s'; leave the PMU out, or name that one",
                         named->event.name, named->pmu_name);

    parse->result.named = &named->event;
    if (!parse->other)
        r = uncore_enter_pmu(parse, named->pmu_name);
    if (r == 0 && parse->other)
        r = check_identifier(parse, named->compatible) ?: apply_terms(parse, named);
    return r < 0 ? r : 1;
}

void uncore_offer_names(const EventParse *parse, NearMatches *near) {
    const UncoreNames *names = catalog_uncore_names(parse->target->catalog);
    for (size_t i = 0; i < uncore_names_count(names); i++) {
        const UncoreEvent *named = uncore_names_get(names, i);
        if (!parse->other || belongs_to(named, parse->other))
            near_offer(near, named->event.name);
    }
}

/* Intel's definitions give a thread to filter by, and leave it to the tool to switch that on. */
static void enable_thread_filter(EventParse *parse, const Spec *spec) {
    const PmuField *thread = pmu_syntax_field(&parse->other->syntax, "filter_tid");
    const PmuField *enable = pmu_syntax_field(&parse->other->syntax, "tid_en");
    Encoding *encoding = &parse->result.event.encoding;
    if (thread && enable && parse->result.named && (encoding->config1 & thread->mask) != 0 &&
        !spec_has_term(spec, enable->name))
        encoding->config |= enable->mask;
}

static int warn_of_filter(EventParse *parse, bool is_upper_half) {
    const Event *event = &parse->result.event;
    uint64_t ignored = event->encoding.config1 & ~event->constraint.filter_mask;
    if (is_upper_half && event->constraint.filter == 0)
        parse->result.warning = "its filter selects no request, so it stays at zero; give config1";
    if (ignored == 0 || !uncore_has_filter_in_config1(parse->other->model))
        return 0;
    parse->result.warning =
        arena_printf(&parse->target->arena,
                     "the kernel ignores the filter's bits 0x%" PRIx64 " for this event", ignored);
    return parse->result.warning ? 0 : error_out_of_memory(parse->error);
}

int uncore_validate(EventParse *parse, const Spec *spec) {
    const UncoreModel *model = parse->other->model;
    Event *event = &parse->result.event;
    Encoding *encoding = &event->encoding;
    if (!model)
        return validate_bits(parse);
    /* The driver would mask the lower half away, and count nothing. */
    bool is_upper_half = uncore_filters_by_upper_half(model, encoding->config);
    if (is_upper_half && encoding->config1 <= UINT32_MAX)
        encoding->config1 <<= 32;
    enable_thread_filter(parse, spec);
    event->constraint = uncore_constrain(model, encoding->config, encoding->config1);
    return warn_of_filter(parse, is_upper_half) ?: validate_bits(parse);
}
