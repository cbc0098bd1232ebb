/* pmu_exporter metrics: the derived metrics of one CPU, with their formulas and caveats. */
#include <inttypes.h>
#include <string.h>

#include "command.h"
#include "commands/listing.h"

typedef struct MetricRow {
    ModelMetric metric;
    const char *core_type;
    const char *status; /* "supported", "unsupported", "depends_on_host" or "configured". */
} MetricRow;

typedef struct MetricRows {
    MetricRow *rows;
    size_t n_rows;
} MetricRows;

static int add_configured(const Listing *listing, const ConfigMetric *entry, MetricRows *all,
                          Error *error) {
    int applies = entry->cpu_id ? catalog_cpu_matches(listing->catalog, entry->cpu_id, error) : 1;
    if (applies <= 0 || !entry->expr)
        return MIN(applies, 0);
    const char *name = arena_printf(&listing->config->arena, CUSTOM_PREFIX "%s", entry->name);
    if (!name)
        return error_out_of_memory(error);
    all->rows[all->n_rows++] = (MetricRow){
        .metric = {.name = name, .help = entry->help, .expr = entry->expr},
        .status = "configured",
    };
    return 0;
}

static int collect(const Listing *listing, MetricRows *all, Error *error) {
    Config *config = listing->config;
    size_t n_cores = catalog_n_cores(listing->catalog);
    size_t n_builtin = catalog_core(listing->catalog, 0)->n_metrics;
    all->rows = ARENA_NEW(&config->arena, MetricRow, n_cores * n_builtin + config->n_metrics);
    if (!all->rows)
        return error_out_of_memory(error);

    for (size_t i = 0; i < n_builtin; i++)
        for (size_t core = 0; core < n_cores; core++) {
            const CoreModel *model = catalog_core(listing->catalog, core);
            const ModelMetric *metric = &model->metrics[i];
            const char *status = metric->expr ? "supported" : "unsupported";
            if (!metric->device)
                all->rows[all->n_rows++] = (MetricRow){*metric, model->core_type, status};
            else if (core == 0)
                all->rows[all->n_rows++] = (MetricRow){*metric, NULL, "depends_on_host"};
        }

    int r = 0;
    for (size_t i = 0; i < config->n_metrics && r >= 0; i++)
        r = add_configured(listing, &config->metrics[i], all, error);
    return r;
}

static void append_coverage(Buffer *out, const ModelMetric *metric) {
    buffer_printf(out, "    requests: %s\n    bound:    %s", metric->requests,
                  bound_name(metric->bound));
    if (metric->bound_with_clusters != metric->bound)
        buffer_printf(out, "; %s where a socket has several NUMA nodes",
                      bound_name(metric->bound_with_clusters));
    buffer_append_text(out, "\n");
}

static void append_row(Buffer *out, const MetricRow *row) {
    const ModelMetric *metric = &row->metric;
    bool unsupported = strcmp(row->status, "unsupported") == 0;
    buffer_printf(out, "\n%s", metric->name);
    if (row->core_type)
        buffer_printf(out, " (%s cores)", row->core_type);
    buffer_append_text(out, unsupported ? ": unsupported\n" : "\n");
    if (unsupported) {
        listing_append_paragraph(out, "", metric->caveat);
        return;
    }

    listing_append_paragraph(out, "", metric->help);
    listing_append_paragraph(out, "formula:  ", metric->expr);
    for (size_t i = 0; i < metric->n_inputs; i++) {
        const ModelInput *input = &metric->inputs[i];
        buffer_printf(out, "      %s: config 0x%" PRIx64, input->name, input->config);
        if (input->config1 != 0)
            buffer_printf(out, ", config1 0x%" PRIx64, input->config1);
        buffer_append_text(out, "\n");
    }
    if (metric->requests)
        append_coverage(out, metric);
    listing_append_paragraph(out, "caveat:   ", metric->caveat);
}

static void add_json_row(JsonWriter *json, cJSON *array, const MetricRow *row) {
    const ModelMetric *metric = &row->metric;
    cJSON *object = json_add(json, array, NULL, cJSON_CreateObject());
    json_add_text(json, object, "name", metric->name);
    json_add_text(json, object, "core_type", row->core_type);
    json_add_text(json, object, "status", row->status);
    json_add_text(json, object, "help", metric->help);
    json_add_text(json, object, "expr", metric->expr);
    json_add_text(json, object, "requests", metric->requests);
    json_add_text(json, object, "bound", metric->requests ? bound_name(metric->bound) : NULL);
    json_add_text(json, object, "bound_with_clusters",
                  metric->requests ? bound_name(metric->bound_with_clusters) : NULL);
    json_add_text(json, object, "caveat", metric->caveat);

    cJSON *inputs = json_add(json, object, "inputs", cJSON_CreateArray());
    for (size_t i = 0; i < metric->n_inputs; i++) {
        cJSON *input = json_add(json, inputs, NULL, cJSON_CreateObject());
        json_add_text(json, input, "name", metric->inputs[i].name);
        listing_json_hex(json, input, "config", metric->inputs[i].config);
        listing_json_hex(json, input, "config1", metric->inputs[i].config1);
    }
}

int command_metrics(const Arguments *arguments) {
    Error error;
    CLEANUP(listing_done) Listing listing = {0};
    MetricRows all = {0};
    int r = listing_open(arguments, &listing, &error);
    if (r >= 0)
        r = catalog_new(&listing.cpu_id, &listing.catalog, &error);
    if (r >= 0)
        r = collect(&listing, &all, &error);
    if (r < 0)
        return command_fail(r, &error);

    CLEANUP(buffer_done) Buffer out = {0};
    if (arguments->format == FORMAT_JSON) {
        JsonWriter json = listing_json_start(&listing);
        cJSON *array = json_add(&json, json.root, "metrics", cJSON_CreateArray());
        for (size_t i = 0; i < all.n_rows; i++)
            add_json_row(&json, array, &all.rows[i]);
        listing_json_finish(&json, &out);
    } else {
        listing_append_heading(&listing, &out);
        for (size_t i = 0; i < all.n_rows; i++)
            append_row(&out, &all.rows[i]);
    }
    return command_print(&out);
}
