#include "metric/vocabulary.h"

#include <string.h>

#include "base/text.h"

typedef struct Synonym {
    const char *name, *meaning;
} Synonym;

static const Synonym constants[] = {
    {"duration_time", "seconds"},
    {"DURATIONTIMEINSECONDS", "seconds"},
    {"DURATIONTIMEINMILLISECONDS", "1000 * seconds"},
    {"SYSTEM_TSC_FREQ", "#SYSTEM_TSC_FREQ"},
    {"HYPERTHREADING_ON", "#SMT_on"},
    {"THREADS_PER_CORE", "1 + #SMT_on"},
    {"CONST_THREAD_COUNT", "1 + #SMT_on"},
    {"SOCKET_COUNT", "#num_packages"},
    {"CORES_PER_SOCKET", "#num_cores / #num_packages"},
    {"CHAS_PER_SOCKET", "source_count({uncore_cbox/event=0/}) if has_event(UNC_C_CLOCKTICKS) else "
                        "source_count({uncore_cha/event=0/})"},
    {"system.sockets[0].cpus.count * system.socket_count", "#num_cpus"},
    {"NaN", "#NA"},
};

static const Synonym events[] = {
    {"FREERUN_PKG_ENERGY_STATUS", "power/energy-pkg/"},
    {"UNC_PKG_ENERGY_STATUS", "power/energy-pkg/"},
    {"FREERUN_DRAM_ENERGY_STATUS", "power/energy-ram/"},
};

static const char *find(const Synonym *synonyms, size_t n_synonyms, const char *name) {
    for (size_t i = 0; i < n_synonyms; i++)
        if (strcmp(synonyms[i].name, name) == 0)
            return synonyms[i].meaning;
    return NULL;
}

const char *vocabulary_find_constant(const char *name) {
    return find(constants, ARRAY_SIZE(constants), name);
}

void vocabulary_respell(char *name, size_t size) {
    const char *event = find(events, ARRAY_SIZE(events), name);
    if (event)
        snprintf(name, size, "%s", event);
    for (char *at = name; (at = strchr(at, '@'));)
        *at = '/';
    char *index = text_ends_with(name, "[0]") ? strrchr(name, '[') : NULL;
    if (index)
        snprintf(index, size - (size_t)(index - name), ":one_unit");
}

const char *vocabulary_cut_latency(char *spec) {
    static const char *const endings[] = {":R", "/R", ":retire_latency"};
    for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
        if (text_ends_with(spec, endings[i])) {
            spec[strlen(spec) - strlen(endings[i])] = '\0';
            const char *slash = strchr(spec, '/');
            return slash ? slash + 1 : spec;
        }
    return NULL;
}

bool vocabulary_expand_alias(const VendorMetric *metric, const char *name, char *out, size_t size) {
    size_t length = strcspn(name, "[");
    for (size_t i = 0; i < metric->n_aliases; i++) {
        const MetricAlias *it = &metric->aliases[i];
        if (strncmp(it->alias, name, length) == 0 && it->alias[length] == '\0') {
            snprintf(out, size, "%s%s", it->name, name + length);
            return true;
        }
    }
    return false;
}
