#include "catalog/sources/json_uncore.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "catalog/sources/json_entry.h"
#include "catalog/sources/uncore_losses.h"

/* The kernel's codes for a unit's fixed counter, and for the kinds of free-running ones. */
#define FIXED_CODE 0xff
#define FREE_RUNNING_CLOCK 0x10
#define FREE_RUNNING_INBOUND 0x20
#define FREE_RUNNING_OUTBOUND 0x30

typedef struct Pair {
    const char *vendors, *kernels;
} Pair;

static const Pair irregular_units[] = {
    {"CBO", "uncore_cbox"},   {"SBO", "uncore_sbox"},   {"QPI LL", "uncore_qpi"},
    {"UPI LL", "uncore_upi"}, {"iMPH-U", "uncore_arb"}, {"L3PMC", "amd_l3"},
    {"DFPMC", "amd_df"},      {"UMCPMC", "amd_umc"},    {"arm_cmn", "arm_cmn"},
};

static const Pair plain_fields[] = {
    {"PortMask", "ch_mask"},
    {"FCMask", "fc_mask"},
    {"CounterMask", "cmask"},
    {"EdgeDetect", "edge"},
    {"Invert", "inv"},
    {"NodeType", "type"},
    {"RdWrMask", "rdwrmask"},
    {"EnAllCores", "enallcores"},
    {"SliceId", "sliceid"},
    {"EnAllSlices", "enallslices"},
    {"ThreadMask", "threadmask"},
};

static void name_pmu(const char *unit, UncoreTerms *terms) {
    for (size_t i = 0; i < ARRAY_SIZE(irregular_units); i++)
        if (strcasecmp(unit, irregular_units[i].vendors) == 0) {
            TEXT_APPEND(terms->pmu_name, "%s", irregular_units[i].kernels);
            return;
        }
    TEXT_APPEND(terms->pmu_name, "uncore_%s", unit);
    for (char *letter = terms->pmu_name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
}

static bool has_text(const cJSON *entry, const char *key, const char *text) {
    return strcasecmp(json_entry_text(entry, key) ?: "", text) == 0;
}

/* Intel's files give these no code, so the name must tell. */
static int encode_free_running(const char *name, UncoreTerms *terms, Error *reason) {
    static const struct {
        const char *text;
        unsigned umask;
    } kinds[] = {{"CLOCKTICKS", FREE_RUNNING_CLOCK},
                 {"BANDWIDTH_IN.PART", FREE_RUNNING_INBOUND},
                 {"BANDWIDTH_OUT.PART", FREE_RUNNING_OUTBOUND}};
    TEXT_APPEND(terms->pmu_name, "_free_running");
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        const char *found = strstr(name, kinds[i].text);
        if (!found)
            continue;
        char port = found[strlen(kinds[i].text)];
        TEXT_APPEND(terms->text, "event=%#x,umask=%#x", FIXED_CODE,
                    kinds[i].umask + (isdigit((unsigned char)port) ? (unsigned)(port - '0') : 0));
        return 0;
    }
    return error_set(reason, -EINVAL, NO_ORIGIN,
                     "the file gives no code for this free-running counter; use perf's files, or "
                     "the kernel's alias");
}

static uint64_t number(Fields *fields, const char *key, uint64_t max) {
    return json_entry_number(fields, key, 0, max);
}

static uint64_t read_umask(Fields *fields) {
    uint64_t umask = number(fields, "UMask", UINT64_MAX);
    uint64_t extension = number(fields, "UMaskExt", UINT64_MAX >> 8);
    /* The extension then only repeats those two masks, whose bits it shares. */
    if (number(fields, "PortMask", UINT32_MAX) || number(fields, "FCMask", UINT32_MAX))
        return umask & UINT8_MAX;
    return umask | extension << 8;
}

/* perf's filter is a list of terms. Intel's is a remark, and has its value apart. */
static void add_filter(Fields *fields, const char *filter, UncoreTerms *terms) {
    uint64_t value = number(fields, "FILTER_VALUE", UINT64_MAX);
    if (strchr(filter, '='))
        TEXT_APPEND(terms->text, ",%s", filter);
    else if (value != 0)
        TEXT_APPEND(terms->text, ",config1=%#" PRIx64,
                    strcasestr(filter, "Filter1") && value <= UINT32_MAX ? value << 32 : value);
}

static void add_term(UncoreTerms *terms, const char *filter, const char *name, uint64_t value) {
    const char *given = strstr(filter, name);
    bool is_replaced = given && (given == filter || given[-1] == ',') && given[strlen(name)] == '=';
    if (value != 0 && !is_replaced)
        TEXT_APPEND(terms->text, ",%s=%#" PRIx64, name, value);
}

static uint64_t read_code(Fields *fields, const char *name, const CpuId *cpu_id) {
    uint64_t ninth_bit = json_entry_text(fields->entry, "ExtSel")
                             ? number(fields, "ExtSel", 1)
                             : uncore_has_ninth_bit(cpu_id, name);
    return number(fields, "EventCode", UINT32_MAX) | ninth_bit << 8;
}

static bool has_selector(const cJSON *entry, const char *filter) {
    return json_entry_text(entry, "UMask") || json_entry_text(entry, "UMaskExt") ||
           json_entry_text(entry, "ConfigCode") || strchr(filter, '=');
}

int json_uncore_encode(const cJSON *entry, const char *name, const CpuId *cpu_id, UncoreTerms *ret,
                       Error *reason) {
    *ret = (UncoreTerms){0};
    name_pmu(json_entry_text(entry, "Unit"), ret);
    if (has_text(entry, "CounterType", "FREERUN"))
        return encode_free_running(name, ret, reason);
    if (has_text(entry, "CounterType", "FIXED") || has_text(entry, "Counter", "FIXED")) {
        TEXT_APPEND(ret->text, "event=%#x", FIXED_CODE);
        return 0;
    }

    Fields fields = {.entry = entry, .reason = reason};
    const char *filter = json_entry_text(entry, "Filter") ?: "";
    if (!has_selector(entry, filter) && uncore_needs_selector(cpu_id, name))
        return error_set(
            reason, -EINVAL, NO_ORIGIN,
            "the file has lost its umask or filter, so it would count something else; "
            "add Intel's perfmon files as a source, or write it in perf's term syntax");
    if (json_entry_text(entry, "ConfigCode"))
        TEXT_APPEND(ret->text, "config=%#" PRIx64, number(&fields, "ConfigCode", UINT64_MAX));
    else if (json_entry_text(entry, "EventidCode"))
        TEXT_APPEND(ret->text, "eventid=%#" PRIx64, number(&fields, "EventidCode", UINT32_MAX));
    else
        TEXT_APPEND(ret->text, "event=%#" PRIx64, read_code(&fields, name, cpu_id));
    add_term(ret, filter, "umask", read_umask(&fields));
    for (size_t i = 0; i < ARRAY_SIZE(plain_fields); i++)
        add_term(ret, filter, plain_fields[i].kernels,
                 number(&fields, plain_fields[i].vendors, UINT32_MAX));
    add_filter(&fields, filter, ret);
    if (!fields.failed && strlen(ret->text) + 1 == sizeof(ret->text))
        return error_set(reason, -EINVAL, NO_ORIGIN, "its Filter is too long; shorten it");
    return fields.failed ? -EINVAL : 0;
}
