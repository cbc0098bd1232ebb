/* The metrics, where reads come from, the events and the plans. */
#include <math.h>

#include "status_json/parts.h"
#include "summary/figure.h"
#include "summary/suppliers.h"

/* Bounds the time for which one request keeps the daemon from its sweeps. */
#define MAX_FINE_VALUES 4096

static void add_index(Node row, const char *key, int index) {
    node_add_number(row, key, index >= 0 ? (double)index : NAN);
}

static Node add_scope(Node list, const DomainSnapshot *domain, const Scope *scope) {
    Node row = node_add_object(list, NULL);
    node_add_text(row, "label", figure_scope(domain, scope).text);
    add_index(row, "socket", scope->socket);
    add_index(row, "numa_node", scope->numa_node);
    add_index(row, "core", scope->core);
    add_index(row, "cpu", scope->cpu);
    return row;
}

static const struct {
    const char *name, *totals[2];
} kinds[] = {
    [METRIC_GAUGE] = {"gauge", {NULL, NULL}},
    [METRIC_RATIO] = {"ratio", {"numerator", "denominator"}},
    [METRIC_BANDWIDTH] = {"bandwidth", {"read", "written"}},
    [METRIC_TOTAL] = {"total", {"total", NULL}},
};

static void add_value(Node row, MetricKind kind, const MetricValue *value) {
    node_add_number(row, "value", value->value);
    node_add_number(row, "standard_error", value->standard_error);
    node_add_text(row, "standard_error_gap", error_gap_name(value->error_gap));
    node_add_number(row, "coverage", value->coverage);
    Node rates = node_add_object(row, "rates");
    for (size_t i = 0; i < 2 && kinds[kind].totals[i]; i++)
        node_add_number(rates, kinds[kind].totals[i], value->rates[i]);
}

static void add_metric(Node row, const DomainSnapshot *domain, const MetricSnapshot *metric,
                       size_t *n_fine_values) {
    node_add_text(row, "name", metric->name);
    node_add_text(row, "help", metric->help);
    node_add_text(row, "expr", metric->expr);
    node_add_text(row, "kind", kinds[metric->kind].name);
    node_add_text(row, "method", method_name(metric->method));
    node_add_text(row, "unit", metric->unit);
    node_add_text(row, "status", status_name(metric->status));
    node_add_text(row, "cause", metric->cause);
    node_add_text(row, "bound", bound_name(metric->bound));
    node_add_text(row, "requests", metric->requests);
    node_add_text(row, "caveat", metric->caveat);
    node_add_text(row, "pmu", domain->pmu_name);
    node_add_text(row, "core_type", domain->core_type);
    node_add_number(row, "window_seconds", ns_to_seconds(domain->window_ns));

    Node nodes = node_add_array(row, "nodes"), scopes = node_add_array(row, "scopes");
    if (!status_is_measured(metric->status))
        return;
    for (size_t i = 0; i < domain->n_nodes; i++)
        add_value(add_scope(nodes, domain, &domain->nodes[i]), metric->kind,
                  &metric->node_values[i]);
    if (domain->n_scopes == 0 || domain->scopes[0].core < 0 ||
        *n_fine_values + domain->n_scopes > MAX_FINE_VALUES)
        return;
    *n_fine_values += domain->n_scopes;
    for (size_t i = 0; i < domain->n_scopes; i++)
        add_value(add_scope(scopes, domain, &domain->scopes[i]), metric->kind, &metric->values[i]);
}

static void add_sources(Node list, const DomainSnapshot *domain) {
    static const char *const keys[N_SUPPLIERS] = {
        [SUPPLIER_CACHE] = "cache",
        [SUPPLIER_MCDRAM] = "mcdram",
        [SUPPLIER_DRAM] = "dram",
        [SUPPLIER_LOCAL_DRAM] = "local_dram",
        [SUPPLIER_REMOTE_DRAM] = "remote_dram",
    };
    Suppliers suppliers = suppliers_of(domain);
    for (size_t node = 0; node < domain->n_nodes && metric_view_is_measured(suppliers.dram);
         node++) {
        Node row = add_scope(list, domain, &domain->nodes[node]);
        node_add_text(row, "core_type", domain->core_type);
        node_add_number(row, "reads_per_second", suppliers.dram.metric->node_values[node].rates[1]);
        double shares[N_SUPPLIERS];
        suppliers_split(&suppliers, node, shares);
        Node by_supplier = node_add_object(row, "shares");
        for (size_t i = 0; i < N_SUPPLIERS; i++)
            node_add_number(by_supplier, keys[i], shares[i]);
    }
}

static void add_event(Node row, const DomainSnapshot *domain, size_t index) {
    const EventSnapshot *event = &domain->events[index];
    node_add_text(row, "name", event->label);
    node_add_text(row, "unit", event->unit);
    node_add_text(row, "status", status_name(event->status));
    node_add_text(row, "core_type", domain->core_type);
    node_add_number(row, "coverage", event_worst_coverage(domain, index));
}

static void add_plan(Node row, const DomainSnapshot *domain) {
    node_add_text(row, "pmu", domain->pmu_name);
    node_add_text(row, "core_type", domain->core_type);
    node_add_number(row, "slice_seconds", ns_to_seconds(domain->slice_ns));
    Node slots = node_add_array(row, "slots");
    for (size_t index = 0; index < domain->plan.n_slots; index++) {
        const SlotSnapshot *slot = &domain->plan.slots[index];
        Node column = node_add_object(slots, NULL);
        Node metrics = node_add_array(column, "metrics"), events = node_add_array(column, "events");
        for (size_t i = 0; i < slot->n_metrics; i++)
            node_add_text(metrics, NULL, slot->metric_names[i]);
        for (size_t i = 0; i < slot->n_counters; i++)
            node_add_text(events, NULL, slot->counters[i].label);
    }
}

void status_json_add_domains(Node root, const Snapshot *snapshot) {
    Node metrics = node_add_array(root, "metrics");
    Node sources = node_add_array(root, "sources");
    Node events = node_add_array(root, "events");
    Node plans = node_add_array(root, "plans");
    size_t n_fine_values = 0;
    for (size_t index = 0; index < snapshot->n_domains; index++) {
        const DomainSnapshot *domain = &snapshot->domains[index];
        for (size_t i = 0; i < domain->n_metrics; i++)
            add_metric(node_add_object(metrics, NULL), domain, &domain->metrics[i], &n_fine_values);
        add_sources(sources, domain);
        for (size_t i = 0; i < domain->n_events; i++)
            add_event(node_add_object(events, NULL), domain, i);
        if (domain->plan.n_groups > 0)
            add_plan(node_add_object(plans, NULL), domain);
    }
}
