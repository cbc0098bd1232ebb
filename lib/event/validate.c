#include "event/validate.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "event/topdown.h"
#include "host/x86.h"

#define INTEL_RETIRED_LOADS 0x81d0
#define INTEL_L1D_REPLACEMENT 0x0151
#define INTEL_TLB_MISSES 0x0108
#define ARM_CYCLES 0x11
#define ARM_LAST_COMMON_EVENT 0x3c /* KVM hides the three after it, though they count. */
#define ARM_STALL_BACKEND_MEM 0x4005
#define CACHE_PLACEHOLDER_VALUE (UINT64_C(0xffff) << 48)

static bool is_x86(const EventParse *parse) {
    return parse->target->vendor == VENDOR_INTEL || parse->target->vendor == VENDOR_AMD;
}

int validate_bits(EventParse *parse) {
    const PmuSyntax *syntax = event_parse_syntax(parse);
    const Encoding *encoding = &parse->result.event.encoding;
    const uint64_t words[] = {encoding->config, encoding->config1, encoding->config2};
    static const char *const names[] = {"config", "config1", "config2"};
    for (unsigned word = 0; word < ARRAY_SIZE(words) && syntax->n_fields > 0; word++) {
        uint64_t dropped = words[word] & ~pmu_syntax_bits(syntax, word);
        if (dropped != 0)
            return event_parse_mark_unsupported(
                parse, "check the encoding, or use a newer kernel",
                "no field of the kernel's PMU covers the bits 0x%" PRIx64
                " of %s, so it would drop them and count something else",
                dropped, names[word]);
    }
    return 0;
}

static void constrain_like(EventParse *parse, uint64_t config, uint64_t config1) {
    Error ignored;
    catalog_constrain(parse->kind->catalog, parse->kind->core, config, config1,
                      &parse->result.event.constraint, &ignored);
}

/* Which code stands behind a cache event is the kernel's secret, so take that of a like event. */
static void constrain_intel_cache_event(EventParse *parse) {
    Event *event = &parse->result.event;
    uint64_t config = parse->generic->config;
    uint64_t cache = config & 0xff, result = config >> 16;
    if (cache == PERF_COUNT_HW_CACHE_LL || cache == PERF_COUNT_HW_CACHE_NODE) {
        constrain_like(parse, parse->kind->model->offcore_code[0] ?: INTEL_OFFCORE_CODE_0, 1);
        event->constraint.offcore_msrs = offcore_all_msrs(parse->kind->model->offcore_code);
        /* The kernel puts its own value here. Until then this stands for it in the plan. */
        event->encoding.config1 = CACHE_PLACEHOLDER_VALUE | config;
    } else if (result == PERF_COUNT_HW_CACHE_RESULT_ACCESS &&
               (cache == PERF_COUNT_HW_CACHE_L1D || cache == PERF_COUNT_HW_CACHE_DTLB)) {
        constrain_like(parse, INTEL_RETIRED_LOADS, 0);
    } else if (cache == PERF_COUNT_HW_CACHE_L1D) {
        constrain_like(parse, INTEL_L1D_REPLACEMENT, 0);
    } else if (cache != PERF_COUNT_HW_CACHE_BPU) {
        constrain_like(parse, INTEL_TLB_MISSES, 0);
    }
}

static void constrain_generic(EventParse *parse) {
    Constraint *constraint = &parse->result.event.constraint;
    uint64_t config = parse->generic->config;
    if (parse->generic->type == PERF_TYPE_HW_CACHE) {
        if (parse->target->vendor == VENDOR_INTEL)
            constrain_intel_cache_event(parse);
        return;
    }
    uint32_t fixed = config == PERF_COUNT_HW_CPU_CYCLES       ? FIXED_CYCLES
                     : config == PERF_COUNT_HW_INSTRUCTIONS   ? FIXED_INSTRUCTIONS
                     : config == PERF_COUNT_HW_REF_CPU_CYCLES ? FIXED_REFERENCE_CYCLES
                                                              : 0;
    constraint->fixed_mask = fixed & parse->kind->model->fixed_mask;
    if (constraint->fixed_mask == FIXED_REFERENCE_CYCLES)
        constraint->general_mask = 0;
}

/* Other tools print the whole register, as in r5301b7, with bits that the kernel sets itself. */
static int drop_control_bits(EventParse *parse) {
    uint64_t *config = &parse->result.event.encoding.config;
    uint64_t modes = *config & (X86_USER | X86_KERNEL);
    if (modes == X86_USER || modes == X86_KERNEL)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "the kernel ignores the code's user and kernel bits, 16 and 17; clear "
                         "them and add the modifier :%c",
                         modes == X86_USER ? 'u' : 'k');
    *config &= ~(modes | X86_INTERRUPT | X86_ENABLE);
    return 0;
}

static int constrain_code(EventParse *parse) {
    Event *event = &parse->result.event;
    const CatalogEvent *named = parse->result.named;
    if (named && named->config == event->encoding.config &&
        named->config1 == event->encoding.config1) {
        event->constraint = named->constraint;
        return 0;
    }

    Error reason;
    if (catalog_constrain(parse->kind->catalog, parse->kind->core, event->encoding.config,
                          event->encoding.config1, &event->constraint, &reason) < 0)
        return event_parse_mark_unsupported(parse, "correct it, or give the entry a \"cpu_id\"",
                                            "%s", reason.message);
    if (parse->general_mask != 0 && (event->constraint.general_mask & parse->general_mask) != 0)
        event->constraint.general_mask &= parse->general_mask;
    return 0;
}

/* On x86, config1 is the value for an MSR that belongs to the event's code. */
static int validate_msr_value(EventParse *parse) {
    Event *event = &parse->result.event;
    const CoreModel *model = parse->kind->model;
    const Constraint *constraint = &event->constraint;
    if (event->encoding.config1 == 0)
        return 0;
    if (!constraint->offcore_msrs && !constraint->extra_msr)
        return event_parse_mark_unsupported(
            parse, "check the event code, or give the entry a \"cpu_id\"",
            "the event takes no MSR value, so the kernel would ignore config1");

    const char *field = constraint->offcore_msrs                    ? model->offcore_field
                        : constraint->extra_msr == MSR_LOAD_LATENCY ? "ldlat"
                        : constraint->extra_msr == MSR_FRONTEND     ? "frontend"
                                                                    : "snoop_rsp";
    if (!pmu_syntax_field(&parse->kind->syntax, field))
        return event_parse_lacks_field(parse, field);
    if (!model->listed && !parse->result.named)
        parse->result.warning = "no table says which event codes take an MSR value on this CPU, "
                                "and with any other the kernel ignores the value; check the code";
    return 0;
}

static int validate_intel_code(EventParse *parse) {
    Event *event = &parse->result.event;
    event->counts_siblings = (event->encoding.config & INTEL_ANY_THREAD) && parse->target->smt;
    /* The kernel's aliases with this bit have a scale that makes up for it. */
    if (event->counts_siblings && event->scale == 1)
        parse->result.warning =
            "it counts for the whole core on each SMT sibling, so a sum over siblings doubles it";
    return topdown_validate(parse);
}

static bool has_alias_for(const PmuSyntax *syntax, uint64_t code) {
    for (size_t i = 0; i < syntax->n_aliases; i++) {
        const char *terms = syntax->aliases[i].terms;
        if (text_starts_with(terms, "event=") &&
            strtoull(terms + strlen("event="), NULL, 0) == code)
            return true;
    }
    return false;
}

/* The driver opens any code, but shows an alias only for the common events that the PMU has. */
static int validate_arm_code(EventParse *parse) {
    const PmuSyntax *syntax = &parse->kind->syntax;
    uint64_t code = parse->result.event.encoding.config;
    if (!parse->kind->has_folder || !has_alias_for(syntax, ARM_CYCLES) || code == 0 ||
        (code > ARM_LAST_COMMON_EVENT && code != ARM_STALL_BACKEND_MEM) ||
        has_alias_for(syntax, code))
        return 0;
    return event_parse_mark_unsupported(
        parse, "in a guest, have the hypervisor pass the event through",
        "the PMU says that it lacks the event, so it would count zero");
}

int validate_core_event(EventParse *parse) {
    Event *event = &parse->result.event;
    event->needs_counter = true;
    event->constraint = (Constraint){.general_mask = ANY_GENERAL_COUNTER};
    if (parse->generic) {
        constrain_generic(parse);
        return 0;
    }

    int r = is_x86(parse) ? drop_control_bits(parse) : 0;
    if (r == 0 && parse->target->vendor == VENDOR_INTEL)
        r = validate_intel_code(parse);
    if (r == 0 && parse->target->vendor == VENDOR_ARM)
        r = validate_arm_code(parse);
    if (r == 0)
        r = constrain_code(parse);
    if (r == 0 && is_x86(parse))
        r = validate_msr_value(parse);
    return r < 0 ? r : validate_bits(parse);
}
