#include "catalog/sources/json_keys.h"

#include <string.h>

#include "base/json.h"
#include "base/near.h"

static const struct {
    const char *name, *alias; /* The alias is what perf's terms or the manuals call it. */
} keys[] = {
    {"EventName", NULL},
    {"EventCode", "Event"},
    {"UMask", "UnitMask"},
    {"Counter", NULL},
    {"CounterMask", "CMask"},
    {"EdgeDetect", "Edge"},
    {"Invert", "Inv"},
    {"AnyThread", "Any"},
    {"Equal", "Eq"},
    {"MSRIndex", "MSR"},
    {"MSRValue", "offcore_rsp"},
    {"UMaskExt", NULL},
    {"UMask2", NULL},
    {"ConfigCode", "Config"},
    {"Unit", NULL},
    {"ArchStdEvent", NULL},
    {"Filter", NULL},
};

static bool resembles(const char *key, const char *name) {
    NearMatches near = {.wanted = key, .only_slips = true};
    near_offer(&near, name);
    return near.n_matches > 0;
}

/* Returns the index of the key that @key misspells, or -1. */
static int find_meant(const char *key) {
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (strcmp(key, keys[i].name) == 0)
            return -1;
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (resembles(key, keys[i].name) || (keys[i].alias && resembles(key, keys[i].alias)))
            return (int)i;
    return -1;
}

int json_keys_correct(Reader *reader, cJSON *entry, const char *path, SeenKeys *seen) {
    for (cJSON *member = entry->child; member && member->string; member = member->next) {
        if (name_map_get(&seen->unchanged, member->string, NULL))
            continue;
        int meant = find_meant(member->string);
        if (meant < 0 && name_map_put(&seen->unchanged, member->string, 0) < 0)
            return -ENOMEM;
        if (meant < 0)
            continue;
        const char *name = keys[meant].name;
        bool has_both = cJSON_GetObjectItemCaseSensitive(entry, name);
        if (!(seen->warned & 1U << meant))
            reader_warn(reader, (Origin){path, json_line(member)},
                        has_both ? "the key '%s' is ignored beside '%s'; remove one"
                                 : "the key '%s' is taken for '%s'; write that, here and below",
                        member->string, name);
        seen->warned |= 1U << meant;
        if (has_both)
            continue;
        cJSON_free(member->string);
        member->string = (char *)name;
        member->type |= cJSON_StringIsConst;
    }
    return 0;
}
