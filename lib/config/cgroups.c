#include "config/cgroups.h"

#include <limits.h>
#include <string.h>

#include "base/near.h"
#include "base/text.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define EXAMPLE_PATTERN "\"/system.slice/*.service\""

/* Reads one entry of a list, as the functions of reader.h do. */
typedef int (*EntryReader)(const Reader *reader, const cJSON *entry, const char **ret);

/* Refuses what could match no cgroup. */
static int read_pattern(const Reader *reader, const cJSON *entry, const char **ret) {
    int r = read_trimmed(reader, entry, (Field){"match", EXAMPLE_PATTERN}, PATH_MAX - 1, ret);
    if (r < 0)
        return r;

    const char *pattern = *ret, *remedy = NULL;
    if (pattern[0] != '/')
        remedy = "start it with a slash";
    else if (text_starts_with(pattern, CGROUP_MOUNT "/"))
        remedy = "leave out " CGROUP_MOUNT;
    else if (strstr(pattern, "//") || text_ends_with(pattern + 1, "/"))
        remedy = "remove the extra slash";
    if (!remedy)
        return 0;
    return reader_refuse(reader, entry,
                         "'%.200s' can match no cgroup's path; %s, as in " EXAMPLE_PATTERN, pattern,
                         remedy);
}

/* The names of a set's metrics start with the set's, and only the tables know the rest. */
static bool names_it_or_a_member(const char *entry, const char *name) {
    return strcmp(entry, name) == 0 ||
           (!strchr(entry, '_') && text_starts_with(name, entry) && name[strlen(entry)] == '_');
}

/* Only the sources know the members of a vendor's group, and the events of a vendor's metric. */
static bool has_vendor_metrics(const Config *config) {
    for (const ConfigMetric *it = config->metrics; it < config->metrics + config->n_metrics; it++)
        if (text_starts_with(it->name, VENDOR_MARK))
            return true;
    return false;
}

/* A user's metric may be given with or without the prefix under which it is served. */
static int read_metric_name(const Reader *reader, const cJSON *entry, const char **ret) {
    Config *config = reader->config;
    int r = read_trimmed(reader, entry, (Field){"metrics", "\"remote_dram_read_ratio\""},
                         CONFIG_MAX_NAME_LENGTH + strlen(CUSTOM_PREFIX), ret);
    if (r < 0)
        return r;
    if ((text_starts_with(*ret, VENDOR_MARK) || text_starts_with(*ret, VENDOR_PREFIX)) &&
        has_vendor_metrics(config)) {
        *ret = config_vendor_name(&config->arena, *ret + strlen(VENDOR_MARK));
        return *ret ? 0 : error_out_of_memory(reader->error);
    }
    NearMatches near = {.wanted = *ret};
    const char *bare = *ret + (text_starts_with(*ret, CUSTOM_PREFIX) ? strlen(CUSTOM_PREFIX) : 0);
    const ConfigMetric *custom = NULL;
    for (const ConfigMetric *it = config->metrics; it < config->metrics + config->n_metrics; it++) {
        if (!it->expr && names_it_or_a_member(it->name, *ret))
            return 0;
        if (it->expr && (strcmp(it->name, bare) == 0 || strcmp(it->name, *ret) == 0))
            custom = it;
        near_offer(&near, it->name);
    }
    if (!custom)
        return reader_refuse(reader, entry, "'%s' cannot be split, since it is not measured; %s",
                             *ret, near_advice(&near, "add it to the config's own 'metrics'"));
    *ret = arena_printf(&config->arena, CUSTOM_PREFIX "%s", custom->name);
    return *ret ? 0 : error_out_of_memory(reader->error);
}

/* The inputs of metrics are events too. Those of built-in ones depend on the CPU. */
static int read_event_label(const Reader *reader, const cJSON *entry, const char **ret) {
    const Config *config = reader->config;
    int r = read_trimmed(reader, entry, (Field){"events", "\"page-faults\""},
                         CONFIG_MAX_SPEC_LENGTH, ret);
    if (r < 0 || text_starts_with(*ret, "builtin.") || has_vendor_metrics(config))
        return r;
    NearMatches near = {.wanted = *ret};
    for (const ConfigEvent *it = config->events; it < config->events + config->n_events; it++) {
        if (strcmp(it->name ?: it->spec, *ret) == 0)
            return 0;
        near_offer(&near, it->name ?: it->spec);
    }
    for (const ConfigMetric *it = config->metrics; it < config->metrics + config->n_metrics; it++)
        if (it->expr && strstr(it->expr, *ret))
            return 0;
    return reader_refuse(reader, entry, "'%.200s' cannot be split, since it is not counted; %s",
                         *ret, near_advice(&near, "add it to the config's own 'events'"));
}

static int read_texts(const Reader *reader, const cJSON *object, Field field, size_t max,
                      EntryReader read_entry, SeriesChoice *ret) {
    const cJSON *list = find_member(object, field.key);
    int r = read_list(reader, list, field, max, &ret->n_names);
    if (r < 0 || !list)
        return r;
    /* A drop-in appends, also to a list that an earlier file has left at its default. */
    ret->replaces_default = reader_origin(reader, list).file == reader_origin(reader, object).file;
    ret->names = ARENA_NEW(&reader->config->arena, const char *, ret->n_names);
    if (!ret->names)
        return error_out_of_memory(reader->error);
    const char **name = ret->names;
    for (const cJSON *entry = list->child; entry && r == 0; entry = entry->next)
        r = read_entry(reader, entry, name++);
    return r;
}

int read_cgroups(const Reader *reader, const cJSON *node) {
    static const char *const keys[] = {"match", "max", "metrics", "events", "placement", NULL};
    if (!node)
        return 0;
    CgroupsConfig *cgroups = &reader->config->cgroups;
    *cgroups = (CgroupsConfig){.enabled = true, .max = 500, .placement = true};

    SeriesChoice match = {0};
    int r = read_object(reader, node, (Field){"cgroups", "{}"}, keys);
    if (r == 0)
        r = read_whole_number(reader, find_member(node, "max"), (Field){"max", "500"}, 1,
                              CONFIG_MAX_CGROUPS, &cgroups->max);
    if (r == 0)
        r = read_flag(reader, find_member(node, "placement"), "placement", &cgroups->placement);
    if (r == 0)
        r = read_texts(reader, node, (Field){"metrics", "[\"remote_dram_read_ratio\"]"},
                       CONFIG_MAX_METRICS, read_metric_name, &cgroups->metrics);
    if (r == 0)
        r = read_texts(reader, node, (Field){"events", "[\"page-faults\"]"}, CONFIG_MAX_EVENTS,
                       read_event_label, &cgroups->events);
    if (r == 0)
        r = read_texts(reader, node, (Field){"match", "[" EXAMPLE_PATTERN "]"}, CONFIG_MAX_PATTERNS,
                       read_pattern, &match);
    if (r == 0 && match.replaces_default && match.n_names == 0)
        return reader_refuse(reader, find_member(node, "match"),
                             "'match' is empty; write it like [" EXAMPLE_PATTERN
                             "], or remove it to track all services and containers");
    cgroups->n_patterns = match.n_names;
    cgroups->patterns = match.names;
    cgroups->keeps_shapes = !match.replaces_default;
    return r;
}
