/* The result of `once` as JSON. Every key is always there, and what is not measured is null. */
#include <math.h>

#include "commands/listing.h"
#include "commands/once.h"

static cJSON *add_object(JsonWriter *json, cJSON *parent, const char *key) {
    return json_add(json, parent, key, cJSON_CreateObject());
}

static cJSON *add_array(JsonWriter *json, cJSON *parent, const char *key) {
    return json_add(json, parent, key, cJSON_CreateArray());
}

static cJSON *add_scope(JsonWriter *json, cJSON *values, const Scope *scope) {
    static const char *const keys[] = {"socket", "numa_node", "core", "cpu"};
    const int numbers[] = {scope->socket, scope->numa_node, scope->core, scope->cpu};
    cJSON *object = add_object(json, values, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        json_add_number(json, object, keys[i], numbers[i] < 0 ? NAN : (double)numbers[i]);
    return object;
}

static cJSON *add_entry(JsonWriter *json, cJSON *list, const DomainSnapshot *domain,
                        const char *name, Status status) {
    cJSON *entry = add_object(json, list, NULL);
    json_add_text(json, entry, "name", name);
    json_add_text(json, entry, "core_type", domain->core_type);
    json_add_text(json, entry, "status", status_name(status));
    return entry;
}

static void add_metric(JsonWriter *json, cJSON *list, const DomainSnapshot *domain,
                       const MetricSnapshot *metric) {
    cJSON *entry = add_entry(json, list, domain, metric->name, metric->status);
    json_add_text(json, entry, "expr", metric->expr);
    json_add_text(json, entry, "method", method_name(metric->method));
    json_add_text(json, entry, "unit", metric->unit);
    json_add_text(json, entry, "bound", bound_name(metric->bound));
    cJSON *values = add_array(json, entry, "values");
    for (size_t i = 0; status_is_measured(metric->status) && i < domain->n_scopes; i++) {
        const MetricValue *value = &metric->values[i];
        cJSON *object = add_scope(json, values, &domain->scopes[i]);
        json_add_number(json, object, "value", value->value);
        json_add_number(json, object, "standard_error", value->standard_error);
        json_add_text(json, object, "standard_error_gap", error_gap_name(value->error_gap));
        json_add_number(json, object, "coverage", value->coverage);
        cJSON *totals = add_object(json, object, "totals");
        for (size_t j = 0; j < ARRAY_SIZE(value->totals); j++)
            if (once_total_name(metric, j))
                json_add_number(json, totals, once_total_name(metric, j), value->totals[j]);
    }
}

static void add_event(JsonWriter *json, cJSON *list, const DomainSnapshot *domain,
                      const EventSnapshot *event) {
    cJSON *entry = add_entry(json, list, domain, event->label, event->status);
    json_add_text(json, entry, "unit", event->unit);
    cJSON *values = add_array(json, entry, "values");
    for (size_t i = 0; status_is_measured(event->status) && i < domain->n_scopes; i++) {
        const EventValue *value = &event->values[i];
        cJSON *object = add_scope(json, values, &domain->scopes[i]);
        json_add_number(json, object, "value", value->total);
        json_add_number(json, object, "per_second",
                        value->total / ns_to_seconds(domain->window_ns));
        json_add_number(json, object, "coverage", value->coverage);
    }
}

static void add_named_values(JsonWriter *json, cJSON *list, const char *const *names,
                             const double *values, size_t n_values) {
    for (size_t i = 0; i < n_values; i++) {
        cJSON *object = add_object(json, list, NULL);
        json_add_text(json, object, "name", names[i]);
        json_add_number(json, object, "value", values[i]);
    }
}

static void add_cgroups(JsonWriter *json, const CgroupsSnapshot *cgroups) {
    cJSON *list = add_array(json, json->root, "cgroups");
    for (size_t i = 0; cgroups && i < cgroups->n_cgroups; i++) {
        const CgroupValues *cgroup = &cgroups->cgroups[i];
        cJSON *object = add_object(json, list, NULL);
        json_add_text(json, object, "cgroup", cgroup->path);
        json_add_text(json, object, "status", status_name(cgroups->status));
        add_named_values(json, add_array(json, object, "metrics"), cgroups->metric_names,
                         cgroup->metric_values, cgroups->n_metrics);
        add_named_values(json, add_array(json, object, "events"), cgroups->event_labels,
                         cgroup->events, cgroups->n_events);
    }
}

void once_write_json(const Snapshot *snapshot, const OnceResult *result, Buffer *out) {
    JsonWriter json = {.root = cJSON_CreateObject()};
    json_add_text(&json, json.root, "cpu_id", snapshot->cpu_id);
    json_add_text(&json, json.root, "microarchitecture", snapshot->microarchitecture);
    json_add_number(&json, json.root, "seconds", result->seconds);
    cJSON *metrics = add_array(&json, json.root, "metrics");
    cJSON *events = add_array(&json, json.root, "events");
    for (size_t d = 0; d < snapshot->n_domains; d++) {
        const DomainSnapshot *domain = &snapshot->domains[d];
        for (size_t i = 0; i < domain->n_metrics; i++)
            add_metric(&json, metrics, domain, &domain->metrics[i]);
        for (size_t i = 0; i < domain->n_events; i++)
            if (once_is_asked_for(&domain->events[i]))
                add_event(&json, events, domain, &domain->events[i]);
    }
    add_cgroups(&json, snapshot->cgroups);

    cJSON *problems = add_array(&json, json.root, "problems");
    for (size_t i = 0; i < snapshot->n_problems; i++) {
        const Problem *problem = &snapshot->problems[i];
        cJSON *object = add_object(&json, problems, NULL);
        json_add_text(&json, object, "status",
                      problem->status == STATUS_OK ? "warning" : status_name(problem->status));
        json_add_text(&json, object, "cause", problem->cause);
        json_add_text(&json, object, "remedy", problem->remedy);
    }
    listing_json_finish(&json, out);
}
