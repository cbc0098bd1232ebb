/* pmu_exporter metrics: the derived metrics of one CPU, with their formulas and caveats. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "catalog/sources/metric_list.h"
#include "command.h"
#include "commands/metric_rows.h"
#include "log.h"

static const char *method_of(const MetricRow *row) {
    return row->planned ? method_name(metric_method(row->planned)) : NULL;
}

/* A built-in metric's inputs are listed as its table has them. */
static size_t count_planned_inputs(const MetricRow *row) {
    return row->planned && !row->metric.requests ? row->planned->n_inputs : 0;
}

static const Domain *domain_of_input(const MetricRow *row, size_t index) {
    return &row->resolution->domains[row->planned->inputs[index].domain];
}

static const Event *event_of_input(const MetricRow *row, size_t index) {
    return &domain_of_input(row, index)->events[row->planned->inputs[index].event];
}

static void append_family(Buffer *out, const MetricRow *row) {
    bool is_total = row->planned->kind == METRIC_TOTAL;
    buffer_printf(out, "pmu_%s%s", row->served_name,
                  is_total && !text_ends_with(row->served_name, "_total") ? "_total" : "");
}

static void append_input(Buffer *out, const char *name, uint64_t config, uint64_t config1) {
    buffer_append_text(out, "      ");
    text_append_printable(out, name);
    buffer_printf(out, ": config 0x%" PRIx64, config);
    if (config1 != 0)
        buffer_printf(out, ", config1 0x%" PRIx64, config1);
}

static void append_inputs(Buffer *out, const MetricRow *row) {
    for (size_t i = 0; i < row->metric.n_inputs; i++) {
        const ModelInput *input = &row->metric.inputs[i];
        append_input(out, input->name, input->config, input->config1);
        buffer_append_text(out, "\n");
    }
    for (size_t part = 0; count_planned_inputs(row) > 0 && part < row->planned->n_parts; part++)
        for (size_t i = 0; i < row->planned->n_inputs; i++) {
            if (row->planned->inputs[i].part != part)
                continue;
            const Event *event = event_of_input(row, i);
            append_input(out, event->label, event->encoding.config, event->encoding.config1);
            if (domain_of_input(row, i)->scope != PMU_PER_CPU)
                buffer_printf(out, ", on %s", domain_of_input(row, i)->pmu_name);
            if (row->planned->n_parts > 1)
                buffer_printf(out, ", in group %zu", part + 1);
            buffer_append_text(out, "\n");
        }
}

static void append_vendors(Buffer *out, const MetricRow *row) {
    if (row->planned) {
        buffer_append_text(out, "    series:   ");
        append_family(out, row);
        buffer_append_text(out, "\n");
    }
    char group[METRIC_MAX_NAME_LENGTH + 1], groups[1024] = "";
    for (const char *rest = row->groups; metric_next_group(&rest, group);)
        TEXT_APPEND(groups, "%s%s", *groups ? ", " : "", group);
    listing_append_paragraph(out, "groups:   ", groups);
    buffer_append_text(out, "    source:   ");
    text_append_printable(out, row->origin.file);
    buffer_printf(out, ":%u\n", row->origin.line);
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
    if (unsupported)
        listing_append_paragraph(out, "", row->reason);
    if (unsupported && !row->served_name)
        return;

    listing_append_paragraph(out, unsupported ? "meaning:  " : "", metric->help);
    listing_append_paragraph(out, "formula:  ", metric->expr);
    append_inputs(out, row);
    listing_append_paragraph(out, "unit:     ", row->unit);
    listing_append_paragraph(out, "method:   ", method_of(row));
    if (metric->requests)
        append_coverage(out, metric);
    listing_append_paragraph(out, "caveat:   ", metric->caveat);
    listing_append_paragraph(out, "problem:  ", unsupported ? NULL : row->reason);
    if (row->served_name)
        append_vendors(out, row);
}

static cJSON *add_json_input(JsonWriter *json, cJSON *inputs, const char *name, uint64_t config,
                             uint64_t config1) {
    cJSON *input = json_add(json, inputs, NULL, cJSON_CreateObject());
    json_add_text(json, input, "name", name);
    listing_json_hex(json, input, "config", config);
    listing_json_hex(json, input, "config1", config1);
    return input;
}

static void add_json_vendors(JsonWriter *json, cJSON *object, const MetricRow *row) {
    CLEANUP(buffer_done) Buffer family = {0};
    if (row->planned)
        append_family(&family, row);
    json->failed |= family.failed;
    json_add_text(json, object, "series", family.data);
    json_add_text(json, object, "source", row->origin.file);
    cJSON *groups = json_add(json, object, "groups", cJSON_CreateArray());
    char group[METRIC_MAX_NAME_LENGTH + 1];
    for (const char *rest = row->groups; metric_next_group(&rest, group);)
        json_add_text(json, groups, NULL, group);
}

static void add_json_row(JsonWriter *json, cJSON *array, const MetricRow *row) {
    const ModelMetric *metric = &row->metric;
    cJSON *object = json_add(json, array, NULL, cJSON_CreateObject());
    json_add_text(json, object, "name", metric->name);
    json_add_text(json, object, "core_type", row->core_type);
    json_add_text(json, object, "status", row->status);
    json_add_text(json, object, "method", method_of(row));
    json_add_text(json, object, "reason", row->reason);
    json_add_text(json, object, "unit", row->unit);
    json_add_text(json, object, "help", metric->help);
    json_add_text(json, object, "expr", metric->expr);
    json_add_text(json, object, "requests", metric->requests);
    json_add_text(json, object, "bound", metric->requests ? bound_name(metric->bound) : NULL);
    json_add_text(json, object, "bound_with_clusters",
                  metric->requests ? bound_name(metric->bound_with_clusters) : NULL);
    json_add_text(json, object, "caveat", metric->caveat);

    cJSON *inputs = json_add(json, object, "inputs", cJSON_CreateArray());
    for (size_t i = 0; i < metric->n_inputs; i++)
        add_json_input(json, inputs, metric->inputs[i].name, metric->inputs[i].config,
                       metric->inputs[i].config1);
    for (size_t i = 0; i < count_planned_inputs(row); i++) {
        const Event *event = event_of_input(row, i);
        cJSON *input = add_json_input(json, inputs, event->label, event->encoding.config,
                                      event->encoding.config1);
        json_add_text(json, input, "pmu", domain_of_input(row, i)->pmu_name);
        json_add_number(json, input, "group", (double)row->planned->inputs[i].part + 1);
    }
    if (row->served_name)
        add_json_vendors(json, object, row);
}

int command_metrics(const Arguments *arguments) {
    Error error;
    CLEANUP(listing_done) Listing listing = {0};
    CLEANUP(metric_rows_done) MetricRows all = {0};
    int r = listing_open(arguments, &listing, &error);
    if (r >= 0)
        r = catalog_new(&listing.cpu_id, &listing.catalog, &error);
    if (r >= 0)
        r = metric_rows_collect(&listing, arguments->patterns, arguments->n_patterns, &all, &error);
    for (char *rest = all.warnings.data, *line; (line = strsep(&rest, "\n")) && *line;)
        log_warning("%s", line);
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
