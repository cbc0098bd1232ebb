#include "event/topdown.h"

#include <strings.h>

#include "event/spec.h"
#include "host/x86.h"

#define FIRST_UMASK (INTEL_FIRST_FRACTION >> 8)

/* In the order of their umasks. */
static const struct {
    const char *alias, *intel_name;
} fractions[] = {
    {"topdown-retiring", "PERF_METRICS.RETIRING"},
    {"topdown-bad-spec", "PERF_METRICS.BAD_SPECULATION"},
    {"topdown-fe-bound", "PERF_METRICS.FRONTEND_BOUND"},
    {"topdown-be-bound", "PERF_METRICS.BACKEND_BOUND"},
    {"topdown-heavy-ops", "PERF_METRICS.HEAVY_OPERATIONS"},
    {"topdown-br-mispredict", "PERF_METRICS.BRANCH_MISPREDICTS"},
    {"topdown-fetch-lat", "PERF_METRICS.FETCH_LATENCY"},
    {"topdown-mem-bound", "PERF_METRICS.MEMORY_BOUND"},
};

static uint64_t config_of(size_t fraction) {
    return field_encode(X86_UMASK, FIRST_UMASK + fraction);
}

bool topdown_find_name(const char *name, uint64_t *ret_config) {
    for (size_t i = 0; i < ARRAY_SIZE(fractions); i++)
        if (strcasecmp(fractions[i].intel_name, name) == 0) {
            *ret_config = config_of(i);
            return true;
        }
    return false;
}

/* Small cores have aliases of the same names for plain events, so the name alone proves nothing. */
static bool offers(const PmuSyntax *syntax, size_t fraction) {
    const PmuAlias *alias = pmu_syntax_alias(syntax, fractions[fraction].alias);
    Spec spec;
    Error ignored;
    if (!alias || spec_parse_terms(alias->terms, &spec, &ignored) < 0)
        return false;
    uint64_t event = 0, umask = 0;
    for (const Term *term = spec.terms; term < spec.terms + spec.n_terms; term++)
        if (term_number(term, strcasecmp(term->name, "umask") == 0 ? &umask : &event, &ignored) < 0)
            return false;
    return event == 0 && umask == FIRST_UMASK + fraction;
}

int topdown_mark_hidden(EventParse *parse, const char *name) {
    return event_parse_mark_unsupported(
        parse, "run on bare metal, with a kernel that knows this CPU",
        "the kernel shows no events/%s, so top-down is not to be had here, as in KVM's guests",
        name);
}

/* Without the feature the kernel still opens a fraction, which then counts all slots. */
int topdown_validate(EventParse *parse) {
    const CoreKind *kind = parse->kind;
    uint64_t config = parse->result.event.encoding.config;
    if ((config & (INTEL_FIRST_FRACTION | X86_EVENT)) != INTEL_FIRST_FRACTION)
        return 0;
    size_t fraction = ((config & X86_UMASK) >> 8) - FIRST_UMASK;
    if (config != config_of(fraction))
        return event_parse_mark_unsupported(parse, "remove its other terms",
                                            "the kernel takes no filter on a top-down fraction");

    bool is_known = fraction < ARRAY_SIZE(fractions);
    if (is_known && offers(kind->has_folder ? &kind->syntax : &kind->model->usual, fraction))
        return 0;
    if (is_known && offers(&kind->model->usual, fraction))
        return topdown_mark_hidden(parse, fractions[0].alias);
    if (is_known && !kind->model->listed && !kind->has_folder)
        return event_parse_mark_unsupported(
            parse, CHECK_ON_HOST, "only a host's sysfs tells whether it has top-down fractions");
    return event_parse_mark_unsupported(
        parse, "use the metric \"topdown\", which takes the events that each CPU has",
        "this core does not have that top-down fraction");
}
