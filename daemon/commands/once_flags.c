/* The flags are written as a config and parsed as one, so that the same rules hold for both. */
#include <string.h>

#include "base/text.h"
#include "commands/listing.h"
#include "commands/once.h"
#include "config/load.h"

/* The length of the first item of a list. As in perf, a comma between slashes ends none. */
static size_t item_length(const char *list) {
    bool is_in_terms = false;
    size_t length = 0;
    for (; list[length] && (list[length] != ',' || is_in_terms); length++)
        is_in_terms ^= list[length] == '/';
    return length;
}

static bool has_text(const cJSON *list, const char *text) {
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list)
        if (cJSON_IsString(entry) && strcmp(entry->valuestring, text) == 0)
            return true;
    return false;
}

/* Takes @items apart. What was named before is left out, since it would give the same values. */
static void add_items(JsonWriter *json, cJSON *list, char *items) {
    for (bool is_last = false; !is_last;) {
        char *item = items;
        items += item_length(item);
        is_last = *items == '\0';
        *items++ = '\0';
        item = text_trim(item);
        if (!has_text(list, item))
            json_add_text(json, list, NULL, item);
    }
}

static void add_list(JsonWriter *json, const char *key, const char **values, size_t n_values,
                     bool has_formulas) {
    cJSON *list = json_add(json, json->root, key, cJSON_CreateArray());
    for (size_t i = 0; i < n_values; i++) {
        CLEANUP(free) char *value = strdup(values[i]);
        char *equals = value && has_formulas ? strchr(value, '=') : NULL;
        if (equals) {
            *equals = '\0';
            cJSON *metric = json_add(json, list, NULL, cJSON_CreateObject());
            json_add_text(json, metric, "name", text_trim(value));
            json_add_text(json, metric, "expr", equals + 1);
        } else if (value) {
            add_items(json, list, value);
        } else {
            json->failed = true;
        }
    }
}

static void replace_lists(Config *config, Config *flags) {
    config->n_events = flags->n_events;
    config->events = flags->events;
    for (size_t i = 0; i < flags->n_events; i++)
        flags->events[i].origin = (Origin){.file = "-e"};
    config->n_metrics = flags->n_metrics;
    config->metrics = flags->metrics;
    for (size_t i = 0; i < flags->n_metrics; i++)
        flags->metrics[i].origin = (Origin){.file = "-M"};
    /* These name entries of the lists that are gone. */
    config->cgroups.metrics = config->cgroups.events = (SeriesChoice){0};
}

int once_apply_flags(const Arguments *arguments, Config *config, Config **ret_flags, Error *error) {
    for (size_t i = 0; i < arguments->n_events; i++)
        if (strchr(arguments->events[i], '{'))
            return error_set(error, -EINVAL, (Origin){.file = "-e"},
                             "groups are made from formulas; remove the braces, or count the "
                             "events together as in -M 'ipc=instructions / cycles'");
    JsonWriter json = {.root = cJSON_CreateObject()};
    add_list(&json, "events", arguments->events, arguments->n_events, false);
    add_list(&json, "metrics", arguments->metrics, arguments->n_metrics, true);
    if (arguments->aggregate)
        json_add_text(&json, json.root, "aggregate", arguments->aggregate);
    CLEANUP(buffer_done) Buffer text = {0};
    listing_json_finish(&json, &text);
    if (text.failed)
        return error_out_of_memory(error);
    int r = config_parse(text.data, text.length, NULL, NULL, ret_flags, error);
    if (r < 0)
        return error_prefix(error, r, NO_ORIGIN, "on the command line: ");

    if (arguments->n_events + arguments->n_metrics > 0)
        replace_lists(config, *ret_flags);
    if (arguments->aggregate)
        config->aggregate = (*ret_flags)->aggregate;
    return 0;
}
