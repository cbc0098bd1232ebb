#include "config/entries.h"

#include <string.h>

#include "base/name_map.h"
#include "formula/formula.h"
#include "host/cpu_id.h"

#define RESERVED_PREFIX "builtin."
#define EVENT_EXAMPLE "\"page-faults\" or {\"name\": \"faults\", \"event\": \"page-faults\"}"
#define METRIC_EXAMPLE                                                                             \
    "\"dram_read_ratio\" or {\"name\": \"ipc\", \"expr\": \"instructions / cycles\"}"

static const char *const default_events[] = {"context-switches", "cpu-migrations", "page-faults"};
static const char *const default_metrics[] = {"dram_read_ratio", "remote_dram_read_ratio",
                                              "remote_dram_traffic_ratio", "read_latency_cycles",
                                              "instructions_per_cycle"};

/* No part of an x86 ID has three digits, but the model in /proc/cpuinfo may. Else returns 0. */
static unsigned long find_decimal_model(const char *pattern) {
    for (const char *c = strchr(pattern, '-'); c; c = strpbrk(c + 1, "-(|"))
        if (strspn(c + 1, "0123456789") == 3 && c[1] != '0')
            return strtoul(c + 1, NULL, 10);
    return 0;
}

static int check_cpu_pattern(const Reader *reader, const cJSON *node, const char *pattern) {
    /* A glob is a valid expression too, but would silently match no CPU. */
    size_t length = strlen(pattern);
    if (length > 1 && pattern[length - 1] == '*' && !strchr(".])", pattern[length - 2]))
        return reader_refuse(reader, node,
                             "'cpu_id' is a regular expression, not a glob; write '%.*s.*'",
                             (int)length - 1, pattern);
    unsigned long model = find_decimal_model(pattern);
    if (model > 0)
        return reader_refuse(reader, node, "the model in 'cpu_id' is in hex; write %lX for %lu",
                             model, model);
    int r = cpu_id_matches(&(CpuId){"unknown"}, pattern, reader->error);
    return r < 0 ? reader_fail_with_origin(reader, node, r) : 0;
}

/* An ID as --cpu takes it, such as 0x410fd0c0, would not match its own spelling by perf. */
static int respell_plain_id(const Reader *reader, const char **pattern) {
    CpuId id;
    Error ignored;
    if (cpu_id_parse(*pattern, &id, &ignored) == 0)
        *pattern = arena_strdup(&reader->config->arena, id.text);
    return *pattern ? 0 : error_out_of_memory(reader->error);
}

/* The keys that events and metrics share. */
static int read_conditions(const Reader *reader, const cJSON *entry, const char **ret_cpu_id,
                           bool *ret_optional) {
    const cJSON *pattern = find_member(entry, "cpu_id");
    int r = read_trimmed(reader, pattern, (Field){"cpu_id", "\"GenuineIntel-6-(96|9C)\""},
                         CONFIG_MAX_NAME_LENGTH, ret_cpu_id);
    if (r == 0 && pattern)
        r = check_cpu_pattern(reader, pattern, *ret_cpu_id) ?: respell_plain_id(reader, ret_cpu_id);
    if (r < 0)
        return r;
    return read_flag(reader, find_member(entry, "optional"), "optional", ret_optional);
}

/* Whether two entries of one name are bound to meet. Patterns that differ may still both match:
 * that shows only once the CPU is known. */
static bool share_a_cpu(const char *pattern, const char *other) {
    return !pattern || !other || strcasecmp(pattern, other) == 0;
}

static int refuse_repeat(const Reader *reader, const char *kind, const char *name, Origin origin,
                         Origin first) {
    return error_set(reader->error, -EINVAL, origin,
                     "%s '%.200s' is already %s %s, and both would give the same series; "
                     "remove or rename one, or give each a different 'cpu_id'",
                     kind, name, first.line ? "on" : "in", origin_seen_from(first, origin).text);
}

static const char *event_label(const ConfigEvent *event) {
    return event->name ? event->name : event->spec;
}

static int read_event_object(const Reader *reader, const cJSON *entry, ConfigEvent *event) {
    static const char *const keys[] = {"name", "event", "optional", "cpu_id", NULL};
    int r = read_object(reader, entry, (Field){"events", EVENT_EXAMPLE}, keys);
    if (r == 0)
        r = read_text(reader, find_member(entry, "name"), (Field){"name", "\"faults\""},
                      CONFIG_MAX_NAME_LENGTH, &event->name);
    if (r == 0)
        r = read_trimmed(reader, find_member(entry, "event"), (Field){"event", "\"page-faults\""},
                         CONFIG_MAX_SPEC_LENGTH, &event->spec);
    return r < 0 ? r : read_conditions(reader, entry, &event->cpu_id, &event->optional);
}

static int read_event(const Reader *reader, const cJSON *entry, ConfigEvent *event) {
    event->origin = reader_origin(reader, entry);
    int r = cJSON_IsObject(entry) ? read_event_object(reader, entry, event)
                                  : read_trimmed(reader, entry, (Field){"events", EVENT_EXAMPLE},
                                                 CONFIG_MAX_SPEC_LENGTH, &event->spec);
    if (r < 0)
        return r;
    if (!event->spec)
        return reader_refuse(reader, entry,
                             "an entry of 'events' has no 'event'; write it like " EVENT_EXAMPLE);
    if (strncasecmp(event_label(event), RESERVED_PREFIX, strlen(RESERVED_PREFIX)) == 0)
        return reader_refuse(reader, entry,
                             "event '%.200s': names that start with '" RESERVED_PREFIX
                             "' belong to the built-in metrics; choose another",
                             event_label(event));
    if (event->name && strcmp(event->name, "seconds") == 0)
        return reader_refuse(reader, entry,
                             "in a formula, 'seconds' is the elapsed time; choose another name");
    return 0;
}

static int check_events_differ(const Reader *reader) {
    const Config *config = reader->config;
    CLEANUP(name_map_done) NameMap seen = {0};
    for (size_t i = 0; i < config->n_events; i++) {
        const ConfigEvent *event = &config->events[i];
        const char *label = event_label(event);
        size_t first = i;
        if (!name_map_get(&seen, label, &first) && name_map_put(&seen, label, i) < 0)
            return error_out_of_memory(reader->error);
        for (const ConfigEvent *other = &config->events[first]; other < event; other++)
            if (strcmp(event_label(other), label) == 0 && share_a_cpu(other->cpu_id, event->cpu_id))
                return refuse_repeat(reader, "event", label, event->origin, other->origin);
    }
    return 0;
}

int read_events(const Reader *reader, const cJSON *list) {
    Config *config = reader->config;
    config->n_events = ARRAY_SIZE(default_events);
    int r = read_list(reader, list, (Field){"events", "[\"page-faults\"]"}, CONFIG_MAX_EVENTS,
                      &config->n_events);
    if (r < 0)
        return r;
    config->events = ARENA_NEW(&config->arena, ConfigEvent, config->n_events);
    if (!config->events)
        return error_out_of_memory(reader->error);

    for (size_t i = 0; !list && i < ARRAY_SIZE(default_events); i++)
        config->events[i] = (ConfigEvent){.origin.file = config->path, .spec = default_events[i]};
    ConfigEvent *event = config->events;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list) {
        r = read_event(reader, entry, event++);
        if (r < 0)
            return r;
    }
    return check_events_differ(reader);
}

static int check_metric_name(const Reader *reader, const cJSON *node) {
    static const char *const reserved[] = {"total", "created", "info", "count", "sum", "bucket"};
    const char *name = node->valuestring;
    if (name[0] < 'a' || name[0] > 'z' ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] != '\0')
        return reader_refuse(reader, node,
                             "'%s' cannot be a metric's name; start with a letter, and use only "
                             "a to z, 0 to 9 and _",
                             name);

    /* The exported name has a prefix, so a name of one word also becomes a suffix. */
    const char *underscore = strrchr(name, '_'), *last_word = underscore ? underscore + 1 : name;
    for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
        if (strcmp(last_word, reserved[i]) == 0)
            return reader_refuse(reader, node,
                                 "pmu_" CUSTOM_PREFIX
                                 "%s would end in '_%s', which Prometheus keeps for "
                                 "other types than a gauge; choose another ending",
                                 name, last_word);
    return 0;
}

static int check_formula(const Reader *reader, const cJSON *node, const ConfigMetric *metric) {
    CLEANUP(formula_free) Formula *formula = NULL;
    int r = formula_parse(metric->expr, &formula, reader->error);
    if (r == -EINVAL)
        return error_prefix(reader->error, r, reader_origin(reader, node),
                            "metric '%s': in 'expr', ", metric->name);
    if (r == 0 && formula_n_inputs(formula) == 0)
        return reader_refuse(reader, node,
                             "metric '%s': 'expr' has no event, so it measures nothing; add one",
                             metric->name);
    return r;
}

static int read_priority(const Reader *reader, const cJSON *node, Priority *ret) {
    static const char *const names[] = {"low", "normal", "high", NULL};
    unsigned choice = PRIORITY_NORMAL - PRIORITY_LOW;
    int r = read_choice(reader, node, (Field){"priority", "\"high\""}, names,
                        "choose high, normal or low", &choice);
    *ret = (Priority)(PRIORITY_LOW + (int)choice);
    return r;
}

static int read_metric_object(const Reader *reader, const cJSON *entry, ConfigMetric *metric) {
    static const char *const keys[] = {"name",   "expr",     "help", "optional",
                                       "cpu_id", "priority", NULL};
    const cJSON *name = find_member(entry, "name"), *expr = find_member(entry, "expr");
    const cJSON *help = find_member(entry, "help");
    int r = read_object(reader, entry, (Field){"metrics", METRIC_EXAMPLE}, keys);
    if (r == 0)
        r = read_text(reader, name, (Field){"name", "\"ipc\""}, CONFIG_MAX_NAME_LENGTH,
                      &metric->name);
    if (r == 0)
        r = read_text(reader, expr, (Field){"expr", "\"instructions / cycles\""},
                      FORMULA_MAX_LENGTH, &metric->expr);
    if (r == 0)
        r = read_any_text(reader, help, (Field){"help", "\"Instructions per cycle.\""},
                          CONFIG_MAX_HELP_LENGTH, &metric->help);
    if (r == 0)
        r = read_conditions(reader, entry, &metric->cpu_id, &metric->optional);
    if (r == 0)
        r = read_priority(reader, find_member(entry, "priority"), &metric->priority);
    if (r < 0)
        return r;

    if (!name)
        return reader_refuse(reader, entry,
                             "an entry of 'metrics' has no 'name'; write it like " METRIC_EXAMPLE);
    if (help && !expr)
        return reader_refuse(reader, help,
                             "metric '%s' has 'help' but no 'expr'; add its formula, or remove "
                             "'help' if you mean the built-in metric",
                             metric->name);
    if (metric->help && metric->help[0] == '\0')
        metric->help = NULL;
    if (!expr)
        return 0;
    r = check_metric_name(reader, name);
    return r < 0 ? r : check_formula(reader, expr, metric);
}

static int read_metric(const Reader *reader, const cJSON *entry, ConfigMetric *metric) {
    metric->origin = reader_origin(reader, entry);
    if (cJSON_IsObject(entry))
        return read_metric_object(reader, entry, metric);
    return read_trimmed(reader, entry, (Field){"metrics", METRIC_EXAMPLE}, CONFIG_MAX_NAME_LENGTH,
                        &metric->name);
}

static int check_metrics_differ(const Reader *reader) {
    const Config *config = reader->config;
    CLEANUP(name_map_done) NameMap seen = {0};
    for (size_t i = 0; i < config->n_metrics; i++) {
        const ConfigMetric *metric = &config->metrics[i];
        size_t first = i;
        if (!name_map_get(&seen, metric->name, &first) && name_map_put(&seen, metric->name, i) < 0)
            return error_out_of_memory(reader->error);
        /* A user's metric gets a prefix, so it may have the name of a built-in one. */
        for (const ConfigMetric *other = &config->metrics[first]; other < metric; other++)
            if (strcmp(other->name, metric->name) == 0 && !other->expr == !metric->expr &&
                share_a_cpu(other->cpu_id, metric->cpu_id))
                return refuse_repeat(reader, "metric", metric->name, metric->origin, other->origin);
    }
    return 0;
}

int read_metrics(const Reader *reader, const cJSON *list) {
    Config *config = reader->config;
    config->n_metrics = ARRAY_SIZE(default_metrics);
    int r = read_list(reader, list, (Field){"metrics", "[\"dram_read_ratio\"]"}, CONFIG_MAX_METRICS,
                      &config->n_metrics);
    if (r < 0)
        return r;
    config->metrics = ARENA_NEW(&config->arena, ConfigMetric, config->n_metrics);
    if (!config->metrics)
        return error_out_of_memory(reader->error);

    for (size_t i = 0; !list && i < ARRAY_SIZE(default_metrics); i++)
        config->metrics[i] =
            (ConfigMetric){.origin.file = config->path, .name = default_metrics[i]};
    ConfigMetric *metric = config->metrics;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list) {
        r = read_metric(reader, entry, metric++);
        if (r < 0)
            return r;
    }
    return check_metrics_differ(reader);
}

int spell_out_default_list(const Reader *reader, cJSON *root, const char *key) {
    bool is_events = strcmp(key, "events") == 0;
    if ((!is_events && strcmp(key, "metrics") != 0) || find_member(root, key))
        return 0;
    cJSON *list = is_events ? cJSON_CreateStringArray(default_events, ARRAY_SIZE(default_events))
                            : cJSON_CreateStringArray(default_metrics, ARRAY_SIZE(default_metrics));
    if (cJSON_AddItemToObject(root, key, list))
        return 0;
    cJSON_Delete(list);
    return error_out_of_memory(reader->error);
}
