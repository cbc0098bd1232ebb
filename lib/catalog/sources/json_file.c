#include "catalog/sources/json_file.h"

#include <string.h>

#include "base/file.h"
#include "catalog/sources/json_keys.h"
#include "catalog/sources/json_uncore.h"

struct StandardEntry {
    const cJSON *json; /* In one of the documents. */
};

void json_model_done(JsonModel *model) {
    StandardEvents *standard = &model->standard;
    for (size_t i = 0; i < standard->n_documents; i++)
        cJSON_Delete(standard->documents[i]);
    free(standard->documents);
    free(standard->entries);
    name_map_done(&standard->names);
    *standard = (StandardEvents){0};
}

bool json_file_may_have_events(const Reader *reader, const char *path) {
    return path_is_called(path, "*.json") &&
           (reader->wants_uncore || !path_is_called(path, "uncore-*")) &&
           !path_is_called(path, "*-metrics.json") && !path_is_called(path, METRIC_GROUPS_FILE);
}

static int index_standard_entries(StandardEvents *standard, const cJSON *entries) {
    const cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        const char *name =
            json_entry_text(entry, "EventName") ?: json_entry_text(entry, "MetricName");
        if (!name)
            continue;
        if (!ARRAY_RESERVE(standard->entries, standard->capacity, standard->n_entries + 1) ||
            name_map_put(&standard->names, name, standard->n_entries) < 0)
            return -ENOMEM;
        standard->entries[standard->n_entries++].json = entry;
    }
    return 0;
}

static int load_standard_events(Reader *reader, const char *folder, StandardEvents *standard) {
    Listing listing;
    int r = reader_list(reader, folder, &listing);
    if (r < 0)
        return r;
    *standard = (StandardEvents){.loaded = true, .names.ignore_case = true};
    standard->documents = calloc(listing.n_paths + 1, sizeof(cJSON *));
    if (!standard->documents)
        return error_out_of_memory(reader->error);

    CLEANUP(buffer_done) Buffer text = {0};
    for (size_t i = 0; i < listing.n_paths; i++) {
        const char *path = listing.paths[i];
        if (!path_is_called(path, "*.json"))
            continue;
        cJSON *document;
        r = file_read(path, VENDOR_MAX_FILE_SIZE, &text, reader->error);
        if (r < 0)
            return r;
        r = json_parse(text.data, text.length, path, JSON_PLAIN, &document, reader->error);
        if (r < 0)
            return r;
        standard->documents[standard->n_documents++] = document;
        if (index_standard_entries(standard, document) < 0)
            return error_out_of_memory(reader->error);
    }
    return 0;
}

int json_model_find_standard(Reader *reader, JsonModel *model, const char *name,
                             const cJSON **ret) {
    if (!model->standard.loaded && model->tree_folder) {
        int r = load_standard_events(reader, model->tree_folder, &model->standard);
        if (r < 0)
            return r;
    }
    size_t index;
    bool found = model->standard.entries && name_map_get(&model->standard.names, name, &index);
    *ret = found ? model->standard.entries[index].json : NULL;
    return 0;
}

static bool is_metric(const cJSON *entry) {
    return json_entry_text(entry, "MetricName") || json_entry_text(entry, "MetricExpr");
}

/* False if the entry is for a PMU beyond the core's. */
static bool find_core_pmu(const cJSON *entry, const char **pmu_name) {
    const char *unit = json_entry_text(entry, "Unit");
    if (!unit || strcmp(unit, "cpu") == 0)
        return true;
    *pmu_name = unit;
    return strcmp(unit, "cpu_core") == 0 || strcmp(unit, "cpu_atom") == 0;
}

static const char *description_of(const cJSON *entry) {
    return json_entry_text(entry, "BriefDescription")
               ?: json_entry_text(entry, "PublicDescription");
}

static int report(Reader *reader, const cJSON *entry, VendorEvent event, Origin origin,
                  Error *reason) {
    const char *deprecated = json_entry_text(entry, "Deprecated");
    const char *errata = json_entry_text(entry, "Errata");
    event.deprecated = deprecated && strcmp(deprecated, "1") == 0;
    event.errata = errata && strcmp(errata, "0") != 0 ? errata : NULL;
    if (reason) {
        error_format_prefix(reason, (Origin){path_last_part(origin.file), origin.line}, "%s", "");
        event.unusable = reason->message;
    }
    return reader_report(reader, event);
}

/* Some entries are an event and a metric at once. */
static bool is_uncore_event(const cJSON *entry) {
    return json_entry_text(entry, "EventName") && !find_core_pmu(entry, &(const char *){NULL});
}

static int read_uncore_entry(Reader *reader, const cJSON *entry, Origin origin) {
    UncoreTerms terms;
    VendorEvent event = {.name = json_entry_text(entry, "EventName"),
                         .file = origin.file,
                         .pmu_name = terms.pmu_name,
                         .terms = terms.text,
                         .compatible = json_entry_text(entry, "Compat"),
                         .description = description_of(entry)};
    Error reason;
    int r = json_uncore_encode(entry, event.name, reader->cpu_id, &terms, &reason);
    return report(reader, entry, event, origin, r < 0 ? &reason : NULL);
}

/* Returns 0, a negative errno, or 1 for an entry that should be an event but has no name. */
static int read_entry(Reader *reader, JsonModel *model, const cJSON *entry, Origin origin) {
    if (reader->wants_uncore)
        return is_uncore_event(entry) ? read_uncore_entry(reader, entry, origin) : 0;
    reader->has_seen_uncore |= is_uncore_event(entry);
    VendorEvent event = {.file = origin.file, .pmu_name = model->pmu_name};
    reader->has_seen_metrics |= is_metric(entry);
    if (is_metric(entry) || !find_core_pmu(entry, &event.pmu_name))
        return 0;

    const cJSON *definition = entry;
    const char *standard_name = json_entry_text(entry, "ArchStdEvent");
    if (standard_name) {
        int r = json_model_find_standard(reader, model, standard_name, &definition);
        if (r < 0)
            return r;
        if (is_metric(definition))
            return 0;
    }
    event.name = json_entry_text(entry, "EventName")
                     ?: json_entry_text(definition, "EventName") ?: standard_name;
    if (!event.name) /* Intel's matrix and bit tables have entries of other kinds. */
        return !cJSON_IsObject(entry) || cJSON_HasObjectItem(entry, "EventCode");

    event.description = description_of(entry) ?: description_of(definition);

    Error reason;
    int r = definition ? json_entry_encode(definition, model->vendor, &event, &reason)
                       : error_set(&reason, -EINVAL, NO_ORIGIN,
                                   "no file defines its ArchStdEvent; keep it in perf's tree, "
                                   "below arch/arm64 with its mapfile and JSON files");
    return report(reader, entry, event, origin, r < 0 ? &reason : NULL);
}

int json_file_read(Reader *reader, JsonModel *model, const Buffer *text, const char *path) {
    if (reader->wants_uncore && !strstr(text->data, "\"Unit\""))
        return 0;
    CLEANUP(cJSON_Delete) cJSON *root = NULL;
    int r = json_parse(text->data, text->length, path, JSON_PLAIN, &root, reader->error);
    if (r < 0)
        return r;

    const cJSON *entries = root;
    if (cJSON_IsObject(root)) {
        entries = cJSON_GetObjectItemCaseSensitive(root, "Events");
        bool is_of_metrics =
            cJSON_HasObjectItem(root, "Metrics") || cJSON_HasObjectItem(root, "Data");
        reader->has_seen_metrics |= is_of_metrics;
        if (!entries && (cJSON_HasObjectItem(root, "Header") || is_of_metrics ||
                         path_is_called(path, METRIC_GROUPS_FILE)))
            return 0;
    }
    if (!entries || !cJSON_IsArray(entries))
        return error_set(reader->error, -EINVAL, ((Origin){path, json_line(entries ?: root)}),
                         "expected an array of events, or an object with one under \"Events\"; "
                         "name one of perf's or Intel's event files");

    Origin first_nameless = {0};
    size_t n_nameless = 0;
    CLEANUP(seen_keys_done) SeenKeys seen_keys = {0};
    for (cJSON *entry = entries->child; entry; entry = entry->next) {
        Origin origin = {path, json_line(entry)};
        if (!is_metric(entry) &&
            reader->wants_uncore != find_core_pmu(entry, &(const char *){NULL}) &&
            json_keys_correct(reader, entry, path, &seen_keys) < 0)
            return error_out_of_memory(reader->error);
        r = read_entry(reader, model, entry, origin);
        if (r < 0)
            return r;
        if (r > 0 && n_nameless++ == 0)
            first_nameless = origin;
    }
    if (n_nameless > 0)
        reader_warn(reader, first_nameless,
                    "skipped an entry that has no EventName (%zu in this file); give it one",
                    n_nameless);
    return 0;
}
