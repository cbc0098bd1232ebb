/* The result of `once` as tables: a row for each name and scope, so that grep finds whole facts. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "commands/once.h"
#include "summary/metric_view.h"

#define N_NUMBERS 3

typedef struct Cell {
    char text[48];
} Cell;

typedef struct Row {
    const char *name;
    Cell scope, numbers[N_NUMBERS];
    const char *note; /* May be NULL. It comes last, since it can be of any width. */
} Row;

/* The rows are made twice: first to find the widths, with no @out. */
typedef struct Table {
    Buffer *out;
    int name_width, scope_width, number_widths[N_NUMBERS];
    const Row *heading; /* Waits for the first row of its section. */
} Table;

static Cell number_cell(double value, int n_digits) {
    Cell cell = {"-"};
    if (isfinite(value) && fabs(value) >= pow(10, n_digits - 1) && fabs(value) < 1e20)
        snprintf(cell.text, sizeof(cell.text), "%.0f", value);
    else if (isfinite(value))
        snprintf(cell.text, sizeof(cell.text), "%.*g", n_digits, value);
    return cell;
}

static Cell error_cell(const MetricValue *value) {
    Cell cell = number_cell(value->standard_error, 2);
    if (value->error_gap != ERROR_KNOWN)
        snprintf(cell.text, sizeof(cell.text), "%s", error_gap_name(value->error_gap));
    return cell;
}

static Cell percent_cell(double share) {
    Cell cell = {"-"};
    if (isfinite(share))
        snprintf(cell.text, sizeof(cell.text), "%.3g%%", 100 * MIN(share, 1));
    return cell;
}

static Cell scope_cell(const DomainSnapshot *domain, const Scope *scope) {
    Cell cell, place = {"host"};
    if (scope && scope->cpu >= 0)
        snprintf(place.text, sizeof(place.text), "cpu %d", scope->cpu);
    else if (scope && scope->core >= 0)
        snprintf(place.text, sizeof(place.text), "socket %d core %d", scope->socket, scope->core);
    else if (scope && scope->numa_node >= 0)
        snprintf(place.text, sizeof(place.text), "socket %d node %d", scope->socket,
                 scope->numa_node);
    else if (scope && scope->socket >= 0)
        snprintf(place.text, sizeof(place.text), "socket %d", scope->socket);
    snprintf(cell.text, sizeof(cell.text), "%.30s%s%.15s", place.text, domain->core_type ? " " : "",
             domain->core_type ?: "");
    return cell;
}

static void put_row(Table *table, const Row *row) {
    char name[4 * CONFIG_MAX_SPEC_LENGTH + 1];
    text_make_printable(row->name, name, sizeof(name));
    table->name_width = MAX(table->name_width, (int)strlen(name));
    table->scope_width = MAX(table->scope_width, (int)strlen(row->scope.text));
    for (size_t i = 0; i < N_NUMBERS; i++)
        table->number_widths[i] = MAX(table->number_widths[i], (int)strlen(row->numbers[i].text));
    Buffer *out = table->out;
    if (!out)
        return;

    buffer_printf(out, "%-*s  %-*s", table->name_width, name, table->scope_width, row->scope.text);
    for (size_t i = 0; i < N_NUMBERS; i++)
        buffer_printf(out, "  %*s", table->number_widths[i], row->numbers[i].text);
    if (row->note) {
        buffer_append_text(out, "  ");
        text_append_printable(out, row->note);
    }
    buffer_append_text(out, "\n");
}

static void add_row(Table *table, const Row *row) {
    if (table->heading && table->out)
        buffer_append_text(table->out, "\n");
    if (table->heading)
        put_row(table, TAKE(table->heading));
    put_row(table, row);
}

static void add_gap(Table *table, const DomainSnapshot *domain, const char *name, Status status) {
    add_row(table,
            &(Row){name, scope_cell(domain, NULL), {{"-"}, {"-"}, {"-"}}, status_name(status)});
}

static const char *metric_note(const MetricSnapshot *metric, const MetricValue *value) {
    if (isnan(value->value))
        return value->coverage > 0 ? "undefined: nothing to divide by" : "not counted";
    if (metric->status != STATUS_OK)
        return status_name(metric->status);
    if (metric->bound != BOUND_EXACT)
        return metric->bound == BOUND_LOWER ? "at least" : "at most";
    return metric_view_unit_to_name((MetricView){.metric = metric});
}

static void add_gauges(Table *table, const DomainSnapshot *domain, const MetricSnapshot *metric) {
    if (!status_is_measured(metric->status)) {
        add_gap(table, domain, metric->name, metric->status);
        return;
    }
    for (size_t i = 0; metric_kind_has_gauge(metric->kind) && i < domain->n_scopes; i++) {
        const MetricValue *value = &metric->values[i];
        add_row(table, &(Row){metric->name,
                              scope_cell(domain, &domain->scopes[i]),
                              {number_cell(value->value, 4), error_cell(value),
                               percent_cell(value->coverage)},
                              metric_note(metric, value)});
    }
}

static void add_total(Table *table, const DomainSnapshot *domain, size_t scope, const char *name,
                      EventValue value, const char *note) {
    add_row(table, &(Row){name,
                          scope_cell(domain, &domain->scopes[scope]),
                          {number_cell(value.total, 4),
                           number_cell(value.total / ns_to_seconds(domain->window_ns), 4),
                           percent_cell(value.coverage)},
                          isnan(value.total) ? "not counted" : note});
}

static void add_totals(Table *table, const DomainSnapshot *domain) {
    for (size_t m = 0; m < domain->n_metrics; m++) {
        const MetricSnapshot *metric = &domain->metrics[m];
        if (metric_kind_has_gauge(metric->kind) || !status_is_measured(metric->status))
            continue;
        for (size_t i = 0; i < domain->n_scopes; i++)
            for (size_t j = 0; j < 2 && once_total_name(metric, j); j++)
                add_total(table, domain, i, metric->name,
                          (EventValue){.total = metric->values[i].totals[j],
                                       .coverage = metric->values[i].coverage},
                          once_total_name(metric, j));
    }
    for (size_t e = 0; e < domain->n_events; e++) {
        const EventSnapshot *event = &domain->events[e];
        if (!once_is_asked_for(event))
            continue;
        if (!status_is_measured(event->status))
            add_gap(table, domain, event->label, event->status);
        for (size_t i = 0; status_is_measured(event->status) && i < domain->n_scopes; i++)
            add_total(table, domain, i, event->label, event->values[i],
                      event->status == STATUS_OK ? event->unit : status_name(event->status));
    }
}

static void add_cgroup_row(Table *table, const CgroupsSnapshot *cgroups, const char *path,
                           const char *name, double value) {
    if (!isnan(value))
        add_row(table, &(Row){name,
                              {"host"},
                              {number_cell(value, 4), {""}, percent_cell(cgroups->coverage)},
                              path});
}

static void add_cgroups(Table *table, const CgroupsSnapshot *cgroups) {
    for (const CgroupValues *it = cgroups->cgroups; it < cgroups->cgroups + cgroups->n_cgroups;
         it++) {
        for (size_t i = 0; i < cgroups->n_metrics; i++)
            add_cgroup_row(table, cgroups, it->path, cgroups->metric_names[i],
                           it->metric_values[i]);
        for (size_t i = 0; i < cgroups->n_events; i++)
            if (it->events[i] > 0)
                add_cgroup_row(table, cgroups, it->path, cgroups->event_labels[i], it->events[i]);
    }
}

static void add_sections(Table *table, const Snapshot *snapshot) {
    static const Row headings[] = {
        {"METRIC", {"SCOPE"}, {{"VALUE"}, {"STD ERROR"}, {"COUNTED"}}, NULL},
        {"EVENT", {"SCOPE"}, {{"TOTAL"}, {"PER SECOND"}, {"COUNTED"}}, NULL},
        {"PER CGROUP", {"SCOPE"}, {{"VALUE"}, {""}, {"COUNTED"}}, "CGROUP"},
    };
    table->heading = &headings[0];
    for (size_t d = 0; d < snapshot->n_domains; d++)
        for (size_t i = 0; i < snapshot->domains[d].n_metrics; i++)
            add_gauges(table, &snapshot->domains[d], &snapshot->domains[d].metrics[i]);
    table->heading = &headings[1];
    for (size_t d = 0; d < snapshot->n_domains; d++)
        add_totals(table, &snapshot->domains[d]);
    table->heading = &headings[2];
    if (snapshot->cgroups && snapshot->cgroups->n_cgroups > 0)
        add_cgroups(table, snapshot->cgroups);
}

void once_write_table(const Snapshot *snapshot, const OnceResult *result, Buffer *out) {
    buffer_printf(out, "Counted the host for %.3f s, on %s (%s).\n", result->seconds,
                  snapshot->cpu_id, snapshot->microarchitecture);
    Table table = {0};
    add_sections(&table, snapshot);
    table.out = out;
    add_sections(&table, snapshot);
}
