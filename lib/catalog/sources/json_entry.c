#include "catalog/sources/json_entry.h"

#include <inttypes.h>
#include <string.h>

#include "base/integer.h"
#include "catalog/model.h"
#include "catalog/sources/reader.h"
#include "host/x86.h"

#define CODE_CYCLES 0x3c
#define CODE_FIXED_CYCLES 0x200 /* What the files say. The kernel opens it, but not as cycles. */
#define CODE_MASK (AMD_EVENT | X86_UMASK | INTEL_UMASK2)

/* perf encodes these by name, because the files describe fixed counters in ways of their own. */
static const struct {
    const char *name;
    uint64_t config;
} encoded_by_name[] = {
    {"INST_RETIRED.ANY", 0xc0},
    {"INST_RETIRED.ANY_P", 0xc0},
    {"CPU_CLK_UNHALTED.CORE", CODE_CYCLES},
    {"CPU_CLK_UNHALTED.THREAD", CODE_CYCLES},
    {"CPU_CLK_UNHALTED.THREAD_ANY", CODE_CYCLES | INTEL_ANY_THREAD},
    {"CPU_CLK_UNHALTED.REF", 0x300},
};

static const struct {
    const char *key;
    uint64_t field;
} x86_modifiers[] = {
    {"EdgeDetect", X86_EDGE},          {"AnyThread", INTEL_ANY_THREAD}, {"Invert", X86_INVERT},
    {"CounterMask", X86_COUNTER_MASK}, {"Equal", INTEL_EQUAL},          {"UMaskExt", INTEL_UMASK2},
    {"UMask2", INTEL_UMASK2},
};

const char *json_entry_text(const cJSON *entry, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, key));
    return text && *text && strcmp(text, "null") != 0 ? text : NULL;
}

/* Parses the first number of a list like "0xB7, 0xBB". *list is NULL after the last. */
static bool cut_number(const char **list, uint64_t *ret) {
    const char *start = *list + strspn(*list, " \t");
    size_t length = strcspn(start, ", \t");
    const char *end = start + length + strspn(start + length, " \t");
    *list = *end == ',' ? end + 1 : NULL;
    return (*end == ',' || *end == '\0') && integer_parse(start, length, 10, ret);
}

uint64_t json_entry_number(Fields *fields, const char *key, unsigned position, uint64_t max) {
    const cJSON *node = cJSON_GetObjectItemCaseSensitive(fields->entry, key);
    if (fields->failed || !node || cJSON_IsNull(node))
        return 0;
    if (!cJSON_IsString(node)) { /* A JSON number is a double, and may have lost bits. */
        error_format(fields->reason, NO_ORIGIN, "%s is not a string; put it in quotes", key);
        fields->failed = true;
        return 0;
    }

    uint64_t value = 0;
    const char *list = json_entry_text(fields->entry, key);
    for (unsigned i = 0; list && i <= position; i++) {
        if (!cut_number(&list, &value) || value > max) {
            error_format(fields->reason, NO_ORIGIN,
                         "%s is '%.40s'; it must be a decimal or 0x number up to %#" PRIx64, key,
                         node->valuestring, max);
            fields->failed = true;
            return 0;
        }
    }
    return value;
}

static uint64_t read_field(Fields *fields, const char *key, unsigned position, uint64_t field) {
    return field_encode(field, json_entry_number(fields, key, position, field_max(field)));
}

/* 0 for a fixed counter, which is written in words or as a number from 32 on. */
static uint32_t read_general_counters(const cJSON *entry) {
    uint32_t mask = 0;
    for (const char *list = json_entry_text(entry, "Counter"); list;) {
        uint64_t counter;
        if (!cut_number(&list, &counter))
            return 0;
        if (counter < MAX_COUNTERS)
            mask |= 1U << counter;
    }
    return mask;
}

/* Which of the offcore MSRs @msr is, or -1. */
static int offcore_index(uint64_t msr) {
    if (msr >= MSR_OFFMODULE_0 && msr <= MSR_OFFMODULE_3)
        return (int)(msr - MSR_OFFMODULE_0);
    return msr == MSR_OFFCORE_0 || msr == MSR_OFFCORE_1 ? (int)(msr - MSR_OFFCORE_0) : -1;
}

static int check_msr(const VendorEvent *event, uint64_t msr, Error *reason) {
    bool is_offcore = offcore_index(msr) >= 0;
    if (msr && !is_offcore && msr != MSR_LOAD_LATENCY && msr != MSR_FRONTEND)
        return error_set(reason, -EINVAL, NO_ORIGIN,
                         "it needs MSR %#" PRIx64 ", which this program cannot set", msr);
    if (!msr && event->config1)
        return error_set(reason, -EINVAL, NO_ORIGIN, "it has an MSRValue but no MSRIndex; add it");
    if (!event->config1 &&
        (is_offcore || msr == MSR_FRONTEND || is_offcore_response_name(event->name)))
        return error_set(reason, -EINVAL, NO_ORIGIN,
                         "it has no MSR value, so it is only a template; use an event that has "
                         "one, or give the value in perf's term syntax");
    return 0;
}

static int encode_x86(Fields *fields, Vendor vendor, VendorEvent *event) {
    uint64_t msr = json_entry_number(fields, "MSRIndex", 0, UINT32_MAX);
    /* Lists have a code for each offcore MSR. */
    unsigned position = (unsigned)MAX(offcore_index(msr), 0);
    event->config = read_field(fields, "EventCode", position, x86_event_field(vendor));
    event->config |= read_field(fields, "UMask", position, X86_UMASK | INTEL_UMASK2);
    for (size_t i = 0; i < ARRAY_SIZE(x86_modifiers); i++)
        event->config |= read_field(fields, x86_modifiers[i].key, 0, x86_modifiers[i].field);
    event->config1 = json_entry_number(fields, "MSRValue", 0, UINT64_MAX);
    event->general_mask = read_general_counters(fields->entry);
    if (fields->failed)
        return -EINVAL;

    if ((event->config & CODE_MASK) == 0)
        return error_set(fields->reason, -EINVAL, NO_ORIGIN,
                         "it has neither an EventCode nor a UMask; add them");
    if (vendor == VENDOR_INTEL && (event->config & CODE_MASK) == CODE_FIXED_CYCLES)
        event->config = (event->config & ~CODE_MASK) | CODE_CYCLES;
    return check_msr(event, msr, fields->reason);
}

static int encode_arm(Fields *fields, VendorEvent *event) {
    event->config = json_entry_number(fields, "EventCode", 0, 0xffff);
    uint64_t umask = json_entry_number(fields, "UMask", 0, UINT64_MAX);
    if (fields->failed)
        return -EINVAL;
    if (umask || !json_entry_text(fields->entry, "EventCode"))
        return error_set(fields->reason, -EINVAL, NO_ORIGIN,
                         "an Arm event has an EventCode and no UMask; use this CPU's files");
    return 0;
}

int json_entry_encode(const cJSON *entry, Vendor vendor, VendorEvent *event, Error *reason) {
    for (size_t i = 0; vendor != VENDOR_ARM && i < ARRAY_SIZE(encoded_by_name); i++) {
        if (strcasecmp(event->name, encoded_by_name[i].name) == 0) {
            event->config = encoded_by_name[i].config;
            return 0;
        }
    }

    const char *filter = json_entry_text(entry, "Filter");
    if (filter && strcasecmp(filter, "na") != 0)
        return error_set(reason, -EINVAL, NO_ORIGIN,
                         "it needs the filter '%.60s'; write it in perf's term syntax", filter);

    Fields fields = {.entry = entry, .reason = reason};
    if (json_entry_text(entry, "ConfigCode")) {
        event->config = json_entry_number(&fields, "ConfigCode", 0, UINT64_MAX);
        return fields.failed ? -EINVAL : 0;
    }
    return vendor == VENDOR_ARM ? encode_arm(&fields, event) : encode_x86(&fields, vendor, event);
}
