#include "catalog/sources/metric_file.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

#define MAX_HELP_LENGTH 4096
#define MAX_ALIASES 1024

typedef struct MetricFile {
    Reader *reader;
    JsonModel *model;
    Arena *arena;
    const char *path;
    bool out_of_memory; /* The keep_ functions set this and go on. */
} MetricFile;

bool metric_file_may_have_metrics(const char *path) {
    return path_is_called(path, "*.json") && !path_is_called(path, METRIC_GROUPS_FILE);
}

static const char *check_kept(MetricFile *file, const char *text) {
    file->out_of_memory |= !text;
    return text ?: "";
}

static const char *keep_text(MetricFile *file, const char *text) {
    return text ? check_kept(file, arena_strdup(file->arena, text)) : NULL;
}

static const char *keep_printable(MetricFile *file, const char *text) {
    char printable[MAX_HELP_LENGTH];
    text_make_printable(text ?: "", printable, sizeof(printable));
    const char *trimmed = text_trim(printable);
    return *trimmed ? keep_text(file, trimmed) : NULL;
}

/* Fills in what both kinds of file have, and adds @metric. */
static int add_metric(MetricFile *file, const cJSON *entry, const char *name,
                      VendorMetric *metric) {
    metric->name = keep_printable(file, name);
    metric->origin = (Origin){file->path, json_line(entry)};
    if (file->out_of_memory)
        return error_out_of_memory(file->reader->error);
    if (metric->name && strlen(metric->name) <= METRIC_MAX_NAME_LENGTH)
        return metric_list_add(file->reader->metrics, metric, file->reader->error);
    reader_warn(file->reader, metric->origin,
                "skipped a metric; give it a MetricName of at most %d bytes",
                METRIC_MAX_NAME_LENGTH);
    return 0;
}

/* An Arm model's entry adds to that of the architecture. */
static const char *inherited_text(const cJSON *entry, const cJSON *standard, const char *key) {
    return json_entry_text(entry, key) ?: json_entry_text(standard, key);
}

/* "1e3per_1k_instr" is a factor and then free text. */
static void read_scale_unit(MetricFile *file, const char *text, VendorMetric *metric) {
    char *unit = NULL;
    metric->scale = strtod(text, &unit);
    metric->unit = keep_printable(file, unit);
    if (!isfinite(metric->scale) || metric->scale <= 0)
        metric->unusable = "its ScaleUnit must start with a positive number, as in \"100%\"";
}

static int add_latency(MetricFile *file, const char *event, const cJSON *mean) {
    const char *text = cJSON_GetStringValue(mean);
    double cycles = text ? strtod(text, NULL) : cJSON_GetNumberValue(mean);
    if (event && isfinite(cycles) && cycles >= 0 &&
        metric_list_add_latency(file->reader->metrics, event, cycles) < 0)
        return error_out_of_memory(file->reader->error);
    return 0;
}

static int read_perf_entry(MetricFile *file, const cJSON *entry) {
    const cJSON *standard = NULL;
    const char *standard_name = json_entry_text(entry, "ArchStdEvent");
    int r = add_latency(file, json_entry_text(entry, "EventName"),
                        cJSON_GetObjectItemCaseSensitive(entry, "RetirementLatencyMean"));
    if (r == 0 && standard_name)
        r = json_model_find_standard(file->reader, file->model, standard_name, &standard);
    const char *name = inherited_text(entry, standard, "MetricName");
    const char *expr = inherited_text(entry, standard, "MetricExpr");
    if (r < 0 || (!name && !expr))
        return r;

    const char *unit = json_entry_text(entry, "Unit") ?: "";
    bool names_core = strcmp(unit, "cpu_core") == 0 || strcmp(unit, "cpu_atom") == 0;
    VendorMetric metric = {
        .pmu_name = names_core ? keep_text(file, unit) : file->model->pmu_name,
        .help = keep_printable(file, inherited_text(entry, standard, "BriefDescription")),
        .groups = keep_printable(file, inherited_text(entry, standard, "MetricGroup")),
        .expr = keep_text(file, expr),
        .unusable = expr ? NULL : "it has no MetricExpr",
    };
    read_scale_unit(file, inherited_text(entry, standard, "ScaleUnit") ?: "1", &metric);
    /* Without the architecture's entry, the unit is unknown. */
    if (standard_name && !standard)
        metric.unusable = "no file defines its ArchStdEvent; keep it in perf's tree";
    return add_metric(file, entry, name ?: standard_name ?: json_entry_text(entry, "EventName"), &metric);
}

static void read_aliases(MetricFile *file, const cJSON *entry, VendorMetric *metric) {
    const cJSON *lists[] = {cJSON_GetObjectItemCaseSensitive(entry, "Events"),
                            cJSON_GetObjectItemCaseSensitive(entry, "Constants")};
    size_t n_aliases = (size_t)cJSON_GetArraySize(lists[0]) + (size_t)cJSON_GetArraySize(lists[1]);
    if (n_aliases > MAX_ALIASES) {
        metric->unusable = "it has too many Events and Constants";
        return;
    }
    MetricAlias *aliases = ARENA_NEW(file->arena, MetricAlias, n_aliases);
    file->out_of_memory |= !aliases;
    metric->aliases = aliases;
    for (size_t i = 0; aliases && i < ARRAY_SIZE(lists); i++)
        for (const cJSON *item = lists[i] ? lists[i]->child : NULL; item; item = item->next) {
            MetricAlias alias = {keep_text(file, json_entry_text(item, "Alias")),
                                 keep_text(file, json_entry_text(item, "Name"))};
            if (alias.alias && alias.name)
                aliases[metric->n_aliases++] = alias;
            else
                metric->unusable = "each of its Events and Constants needs a Name and an Alias";
        }
}

/* perf's files are made from these, and get their names and the groups of the tree in this way. */
static void name_as_perf_does(MetricFile *file, const cJSON *entry, const char *name,
                              VendorMetric *metric) {
    char *perf_name = arena_printf(file->arena, "tma_%s", keep_printable(file, name) ?: "");
    for (char *letter = perf_name; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    metric->perf_name = check_kept(file, perf_name);
    double level = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(entry, "Level"));
    if (text_starts_with(name, "Info_") || text_starts_with(name, "Bottleneck_") || isnan(level))
        return;
    const char *parent = keep_printable(file, json_entry_text(entry, "ParentCategory"));
    metric->groups = check_kept(
        file, arena_printf(file->arena, "%s;TopdownL%g;%s%s%s", metric->groups ?: "", level,
                           parent ? "tma_" : "", parent ?: "", parent ? "_group" : ""));
}

static int read_perfmon_entry(MetricFile *file, const cJSON *entry) {
    const char *name = json_entry_text(entry, "MetricName");
    const char *levels = json_entry_text(entry, "ResolutionLevels") ?: "";
    VendorMetric metric = {
        .pmu_name = file->model->pmu_name,
        .help = keep_printable(file, json_entry_text(entry, "BriefDescription")),
        .groups = keep_printable(file, json_entry_text(entry, "MetricGroup")),
        .expr = keep_text(file, json_entry_text(entry, "Formula")),
        .short_expr = keep_text(file, json_entry_text(entry, "BaseFormula")),
        .scale = 1,
        .unit = keep_printable(file, json_entry_text(entry, "UnitOfMeasure")),
        .is_perfmons = true,
        .needs_whole_cores = strstr(levels, "CORE") && !strstr(levels, "THREAD"),
    };
    metric.unusable = metric.expr ? NULL : "it has no Formula";
    read_aliases(file, entry, &metric);
    if (name && strcmp(json_entry_text(entry, "Category") ?: "", "TMA") == 0)
        name_as_perf_does(file, entry, name, &metric);
    return add_metric(file, entry, name, &metric);
}

/* Most of a model's files have only events, and those are the largest. */
static bool is_worth_parsing(const Buffer *text, const char *path) {
    static const char *const keys[] = {"\"Metric", "\"ArchStdEvent", "\"RetirementLatency",
                                       "\"MEAN"};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (memmem(text->data, text->length, keys[i], strlen(keys[i])))
            return true;
    return path_is_called(path, "*metrics*");
}

int metric_file_read(Reader *reader, JsonModel *model, const Buffer *text, const char *path) {
    if (!is_worth_parsing(text, path))
        return 0;
    CLEANUP(cJSON_Delete) cJSON *root = NULL;
    int r = json_parse(text->data, text->length, path, JSON_PLAIN, &root, reader->error);
    if (r < 0)
        return r;
    MetricFile file = {reader, model, .arena = metric_list_arena(reader->metrics)};
    file.path = keep_text(&file, path);

    const cJSON *entry, *perfs = cJSON_IsArray(root) ? root : NULL;
    const cJSON *perfmons = cJSON_GetObjectItemCaseSensitive(root, "Metrics");
    const cJSON *latencies = cJSON_GetObjectItemCaseSensitive(root, "Data");
    if (perfmons && !cJSON_IsArray(perfmons))
        return error_set(reader->error, -EINVAL, ((Origin){path, json_line(perfmons)}),
                         "expected an array under \"Metrics\"; name one of Intel's metric files");
    cJSON_ArrayForEach (entry, perfs)
        r = r < 0 ? r : read_perf_entry(&file, entry);
    cJSON_ArrayForEach (entry, perfmons)
        r = r < 0 ? r : read_perfmon_entry(&file, entry);
    cJSON_ArrayForEach (entry, latencies)
        r = r < 0 ? r
                  : add_latency(&file, entry->string,
                                cJSON_GetObjectItemCaseSensitive(entry, "MEAN"));
    return r;
}
