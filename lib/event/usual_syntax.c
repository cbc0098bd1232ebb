#include "event/usual_syntax.h"

#include <fnmatch.h>
#include <strings.h>

#include "host/x86.h"

#define ALIAS(alias_name, alias_terms)                                                             \
    { .name = (alias_name), .terms = (alias_terms), .scale = 1 }
#define SYNTAX(fields, aliases)                                                                    \
    (PmuSyntax) {                                                                                  \
        ARRAY_SIZE(fields), ARRAY_SIZE(aliases), fields, aliases                                   \
    }

static const PmuField intel_fields[] = {
    {"event", 0, X86_EVENT},
    {"umask", 0, X86_UMASK},
    {"edge", 0, X86_EDGE},
    {"pc", 0, X86_PIN_CONTROL},
    {"any", 0, INTEL_ANY_THREAD},
    {"inv", 0, X86_INVERT},
    {"cmask", 0, X86_COUNTER_MASK},
    {"in_tx", 0, INTEL_IN_TX},
    {"in_tx_cp", 0, INTEL_IN_TX_CHECKPOINTED},
    {"eq", 0, INTEL_EQUAL},
    {"umask2", 0, INTEL_UMASK2},
    {"ldlat", 1, BITS(0, 15)},
    {"offcore_rsp", 1, BITS(0, 63)},
    {"snoop_rsp", 1, BITS(0, 63)},
    {"frontend", 1, BITS(0, 23)},
    {"offmodule_rsp", 1, BITS(0, 63)},
};
static const PmuAlias intel_aliases[] = {
    ALIAS("cpu-cycles", "event=0x3c"),
    ALIAS("instructions", "event=0xc0"),
    ALIAS("ref-cycles", "event=0x00,umask=0x03"),
};

static const PmuField amd_fields[] = {
    {"event", 0, AMD_EVENT}, {"umask", 0, X86_UMASK},        {"edge", 0, X86_EDGE},
    {"inv", 0, X86_INVERT},  {"cmask", 0, X86_COUNTER_MASK},
};
static const PmuAlias amd_aliases[] = {
    ALIAS("cpu-cycles", "event=0x76"),
    ALIAS("instructions", "event=0xc0"),
};

static const PmuField arm_fields[] = {{"event", 0, BITS(0, 15)}, {"long", 1, BITS(0, 0)}};
static const PmuAlias arm_aliases[] = {
    ALIAS("cpu_cycles", "event=0x11"),
    ALIAS("inst_retired", "event=0x08"),
};

static const PmuField msr_fields[] = {{"event", 0, BITS(0, 63)}};
static const PmuAlias msr_aliases[] = {
    ALIAS("tsc", "event=0"),    ALIAS("aperf", "event=1"), ALIAS("mperf", "event=2"),
    ALIAS("pperf", "event=3"),  ALIAS("smi", "event=4"),   ALIAS("ptsc", "event=5"),
    ALIAS("irperf", "event=6"),
};

PmuSyntax usual_core_syntax(Vendor vendor) {
    if (vendor == VENDOR_AMD)
        return SYNTAX(amd_fields, amd_aliases);
    if (vendor == VENDOR_ARM)
        return SYNTAX(arm_fields, arm_aliases);
    return SYNTAX(intel_fields, intel_aliases);
}

PmuSyntax usual_msr_syntax(void) {
    return SYNTAX(msr_fields, msr_aliases);
}

bool is_usual_alias(Vendor vendor, const char *name) {
    static const char *const intel_names[] = {
        "cycles-ct",
        "cycles-t",
        "mem-loads",
        "mem-loads-aux",
        "mem-stores",
        "slots",
        "topdown-bad-spec",
        "topdown-be-bound",
        "topdown-br-mispredict",
        "topdown-fe-bound",
        "topdown-fetch-bubbles",
        "topdown-fetch-lat",
        "topdown-heavy-ops",
        "topdown-mem-bound",
        "topdown-recovery-bubbles",
        "topdown-retiring",
        "topdown-slots-issued",
        "topdown-slots-retired",
        "topdown-total-slots",
        "tx-abort",
        "tx-capacity",
        "tx-commit",
        "tx-conflict",
        "tx-start",
    };
    for (size_t i = 0; vendor == VENDOR_INTEL && i < ARRAY_SIZE(intel_names); i++)
        if (strcasecmp(intel_names[i], name) == 0)
            return true;
    return false;
}

bool is_usual_alias_of_other_pmu(const char *name) {
    static const char *const patterns[] = {
        "cas_count_read", "cas_count_write", "clockticks",  "c[0-9]-residency",
        "c10-residency",  "energy-cores",    "energy-core", "energy-gpu",
        "energy-pkg",     "energy-psys",     "energy-ram",
    };
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}
