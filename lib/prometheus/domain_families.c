/* The families of events and derived metrics. Each one runs through all domains. */
#include <errno.h>
#include <string.h>

#include "base/name_map.h"
#include "base/text.h"
#include "prometheus/families.h"
#include "prometheus/label_table.h"

/* A family with a series for each event or metric, and each scope. */
typedef struct Column {
    Family family;
    size_t offset;  /* Of its double in EventValue or MetricValue. */
    unsigned kinds; /* Bit N: metrics of MetricKind N have it. */
} Column;

#define KIND(kind) (1U << (kind))
#define ANY_KIND (~0U)

static const Column event_columns[] = {
    {{"pmu_events_total", FAMILY_COUNTER,
      "Estimated count since the start. Do not divide two: they may be counted at different "
      "times."},
     .offset = offsetof(EventValue, total)},
    {{"pmu_event_running_seconds_total", FAMILY_COUNTER,
      "Time for which the event was really counted, summed over CPUs."},
     .offset = offsetof(EventValue, running_seconds)},
    {{"pmu_event_coverage_ratio", FAMILY_GAUGE,
      "Share of the window in which the event was really counted, on the worst CPU."},
     .offset = offsetof(EventValue, coverage)},
};

static const Column metric_columns[] = {
    {{"pmu_derived_standard_error", FAMILY_GAUGE,
      "Sampling error that rotation gives the metric's gauge, in the gauge's unit."},
     offsetof(MetricValue, standard_error),
     KIND(METRIC_GAUGE) | KIND(METRIC_RATIO)},
    {{"pmu_derived_numerator_total", FAMILY_COUNTER,
      "Numerator of the metric, counted at the same instants as its denominator."},
     offsetof(MetricValue, totals[0]),
     KIND(METRIC_RATIO)},
    {{"pmu_derived_denominator_total", FAMILY_COUNTER,
      "Denominator of the metric, counted at the same instants as its numerator."},
     offsetof(MetricValue, totals[1]),
     KIND(METRIC_RATIO)},
    {{"pmu_derived_running_seconds_total", FAMILY_COUNTER,
      "Time for which the metric's inputs were really counted, summed over CPUs."},
     offsetof(MetricValue, running_seconds),
     ANY_KIND},
    {{"pmu_derived_coverage_ratio", FAMILY_GAUGE,
      "Share of the window in which the metric's inputs were really counted, on the worst CPU."},
     offsetof(MetricValue, coverage),
     ANY_KIND},
};

/* These stand for one metric, so they have no `metric` label. */
static const Column bandwidth_columns[] = {
    {{"pmu_memory_read_bytes_total", FAMILY_COUNTER, "Bytes that the memory controllers read."},
     offsetof(MetricValue, totals[0]),
     KIND(METRIC_BANDWIDTH)},
    {{"pmu_memory_written_bytes_total", FAMILY_COUNTER, "Bytes that the memory controllers wrote."},
     offsetof(MetricValue, totals[1]),
     KIND(METRIC_BANDWIDTH)},
};

/* A domain, and where the labels of its scopes start in the table. */
typedef struct LabelledDomain {
    const DomainSnapshot *domain;
    const LabelTable *scopes;
    size_t first_scope;
} LabelledDomain;

typedef struct LabelledDomains {
    const LabelledDomain *begin, *end;
} LabelledDomains;

static void add_scopes(LabelTable *table, const DomainSnapshot *domain) {
    for (size_t i = 0; i < domain->n_scopes; i++) {
        const Scope *scope = &domain->scopes[i];
        label_append_number(&table->text, "socket", scope->socket);
        label_append_number(&table->text, "numa_node", scope->numa_node);
        label_append_number(&table->text, "core", scope->core);
        label_append_number(&table->text, "cpu", scope->cpu);
        label_append(&table->text, "core_type", domain->core_type);
        label_table_end_row(table);
    }
}

/* One sample per scope, from the double at @offset in each of @values. */
static void write_scopes(Writer *writer, const LabelledDomain *it, const void *values,
                         size_t value_size, size_t offset) {
    for (size_t i = 0; i < it->domain->n_scopes; i++) {
        double value;
        memcpy(&value, (const char *)values + i * value_size + offset, sizeof(value));
        writer_sample(writer, label_table_row(it->scopes, it->first_scope + i), value);
    }
}

static void write_metric_scopes(Writer *writer, const LabelledDomain *it,
                                const MetricSnapshot *metric, size_t offset) {
    write_scopes(writer, it, metric->values, sizeof(MetricValue), offset);
}

/* Ends a series that only states its labels. */
static void write_fact(Writer *writer, const LabelledDomain *it) {
    writer_add_label(writer, "core_type", it->domain->core_type);
    writer_sample(writer, NO_LABELS, 1);
}

static void write_event_column(Writer *writer, LabelledDomains domains, const Column *column) {
    writer_begin_family(writer, column->family);
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_events; i++) {
            writer_set_label(writer, "event", it->domain->events[i].label);
            write_scopes(writer, it, it->domain->events[i].values, sizeof(EventValue),
                         column->offset);
        }
}

static void write_event_statuses(Writer *writer, LabelledDomains domains) {
    writer_begin_family(writer, (Family){"pmu_event_status", FAMILY_GAUGE,
                                         "Whether the event is counted, or why it is not."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_events; i++) {
            writer_set_label(writer, "event", it->domain->events[i].label);
            writer_add_label(writer, "status", status_name(it->domain->events[i].status));
            write_fact(writer, it);
        }
}

static void write_event_units(Writer *writer, LabelledDomains domains) {
    writer_begin_family(writer, (Family){"pmu_event_unit_info", FAMILY_GAUGE,
                                         "The unit of an event that is not a plain count."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_events; i++) {
            const EventSnapshot *event = &it->domain->events[i];
            if (!event->unit)
                continue;
            writer_set_label(writer, "event", event->label);
            writer_add_label(writer, "unit", event->unit);
            write_fact(writer, it);
        }
}

static void write_metric_column(Writer *writer, LabelledDomains domains, const Column *column,
                                bool labelled) {
    writer_begin_family(writer, column->family);
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_metrics; i++) {
            const MetricSnapshot *metric = &it->domain->metrics[i];
            if (!(column->kinds & KIND(metric->kind)))
                continue;
            writer_set_label(writer, "metric", labelled ? metric->name : NULL);
            write_metric_scopes(writer, it, metric, column->offset);
        }
}

static void write_metric_statuses(Writer *writer, LabelledDomains domains) {
    writer_begin_family(writer, (Family){"pmu_derived_status", FAMILY_GAUGE,
                                         "Whether the metric is measured, or why it is not."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_metrics; i++) {
            writer_set_label(writer, "metric", it->domain->metrics[i].name);
            writer_add_label(writer, "status", status_name(it->domain->metrics[i].status));
            write_fact(writer, it);
        }
}

static void write_error_gaps(Writer *writer, LabelledDomains domains) {
    writer_begin_family(writer, (Family){"pmu_derived_standard_error_gap_info", FAMILY_GAUGE,
                                         "Why the metric's gauge has no standard error."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_metrics * it->domain->n_scopes; i++) {
            const MetricSnapshot *metric = &it->domain->metrics[i / it->domain->n_scopes];
            size_t scope = i % it->domain->n_scopes;
            if (metric->values[scope].error_gap == ERROR_KNOWN)
                continue;
            writer_set_label(writer, "metric", metric->name);
            writer_add_label(writer, "reason", error_gap_name(metric->values[scope].error_gap));
            writer_sample(writer, label_table_row(it->scopes, it->first_scope + scope), 1);
        }
}

static void write_covered_time(Writer *writer, const LabelledDomain *it, const char *key,
                               const char *name, Status status, double seconds) {
    if (!status_is_measured(status))
        return;
    writer_set_label(writer, key, name);
    writer_add_label(writer, "core_type", it->domain->core_type);
    writer_sample(writer, NO_LABELS, seconds);
}

static void write_covered_times(Writer *writer, LabelledDomains domains) {
    writer_begin_family(writer, (Family){"pmu_derived_covered_seconds_total", FAMILY_COUNTER,
                                         "Time that the metric's totals cover. Divide their rate "
                                         "by its rate, since all move once a round."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_metrics; i++) {
            const MetricSnapshot *metric = &it->domain->metrics[i];
            if (metric->kind != METRIC_GAUGE)
                write_covered_time(writer, it, "metric", metric->name, metric->status,
                                   metric->covered_seconds);
        }
    writer_begin_family(writer, (Family){"pmu_event_covered_seconds_total", FAMILY_COUNTER,
                                         "Time that the event's totals cover. Divide their rate "
                                         "by its rate, since all move once a round."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_events; i++)
            write_covered_time(writer, it, "event", it->domain->events[i].label,
                               it->domain->events[i].status, it->domain->events[i].covered_seconds);
}

static void write_metric_definitions(Writer *writer, LabelledDomains domains) {
    writer_begin_family(writer, (Family){"pmu_derived_info", FAMILY_GAUGE,
                                         "What the metric measures on this CPU. Hosts are "
                                         "comparable where requests and bound agree."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_metrics; i++) {
            const MetricSnapshot *metric = &it->domain->metrics[i];
            if (!metric->expr)
                continue;
            writer_set_label(writer, "metric", metric->name);
            writer_add_label(writer, "expr", metric->expr);
            writer_add_label(writer, "requests", metric->requests ?: "");
            writer_add_label(writer, "bound", bound_name(metric->bound));
            write_fact(writer, it);
        }
}

static void write_metric_methods(Writer *writer, LabelledDomains domains) {
    writer_begin_family(writer, (Family){"pmu_derived_method_info", FAMILY_GAUGE,
                                         "Whether the metric's inputs are counted in one group, in "
                                         "several turns or on several PMUs, and its unit."});
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_metrics; i++) {
            const MetricSnapshot *metric = &it->domain->metrics[i];
            if (metric->method == METHOD_NONE)
                continue;
            writer_set_label(writer, "metric", metric->name);
            writer_add_label(writer, "method", method_name(metric->method));
            writer_add_label(writer, "unit", metric->unit ?: "");
            write_fact(writer, it);
        }
}

/* One domain's share of a metric's own family: a gauge, or the counter of a plain total. */
typedef struct Gauge {
    const LabelledDomain *it;
    const MetricSnapshot *metric;
    const struct Gauge
        *next; /* The same metric in a later domain, or one that shares its family. */
    bool is_first;
} Gauge;

static void append_gauge_help(Buffer *out, const Gauge *first) {
    const char *help = first->metric->family.help ?: first->metric->help;
    const char *expr = first->metric->expr;
    for (const Gauge *gauge = first->next; gauge; gauge = gauge->next)
        if (strcmp(gauge->metric->expr, first->metric->expr) != 0)
            expr = "see pmu_derived_info";
    if (help && *help) {
        buffer_append_text(out, help);
        buffer_append_text(out, strchr(".!?", help[strlen(help) - 1]) ? " " : ". ");
    }
    buffer_append_text(out, first->metric->kind == METRIC_TOTAL ? "Since the start: "
                                                                : "Over the window: ");
    buffer_append_text(out, expr);
}

static const char *family_of(const MetricSnapshot *metric) {
    return metric->family.name ?: metric->name;
}

static int write_gauge(Writer *writer, const Gauge *first, Buffer *texts) {
    buffer_clear(texts);
    buffer_append_text(texts, "pmu_");
    buffer_append_text(texts, family_of(first->metric));
    bool is_total = first->metric->kind == METRIC_TOTAL;
    if (is_total && !text_ends_with(first->metric->name, "_total"))
        buffer_append_text(texts, "_total");
    buffer_append(texts, "", 1);
    size_t help_start = texts->length;
    append_gauge_help(texts, first);
    if (texts->failed)
        return -ENOMEM;

    writer_begin_family(writer, (Family){texts->data, is_total ? FAMILY_COUNTER : FAMILY_GAUGE,
                                         texts->data + help_start});
    for (const Gauge *gauge = first; gauge; gauge = gauge->next) {
        if (gauge->metric->family.name)
            writer_set_label(writer, gauge->metric->family.label, gauge->metric->family.value);
        write_metric_scopes(writer, gauge->it, gauge->metric,
                            is_total ? offsetof(MetricValue, totals[0])
                                     : offsetof(MetricValue, value));
    }
    return 0;
}

/* Lists the metrics that have a gauge, and chains those of one family. */
static int link_gauges(LabelledDomains domains, Gauge *gauges, size_t *ret_n_gauges) {
    CLEANUP(name_map_done) NameMap latest = {0};
    size_t n_gauges = 0;
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        for (size_t i = 0; i < it->domain->n_metrics; i++) {
            const MetricSnapshot *metric = &it->domain->metrics[i];
            if (metric->kind == METRIC_BANDWIDTH || !metric->expr)
                continue;
            size_t earlier = 0;
            bool is_first = !name_map_get(&latest, family_of(metric), &earlier);
            gauges[n_gauges] = (Gauge){it, metric, .is_first = is_first};
            if (!is_first)
                gauges[earlier].next = &gauges[n_gauges];
            if (name_map_put(&latest, family_of(metric), n_gauges++) < 0)
                return -ENOMEM;
        }
    *ret_n_gauges = n_gauges;
    return 0;
}

static int write_gauges(Writer *writer, LabelledDomains domains) {
    size_t n_metrics = 0, n_gauges = 0;
    for (const LabelledDomain *it = domains.begin; it < domains.end; it++)
        n_metrics += it->domain->n_metrics;
    CLEANUP(free) Gauge *gauges = calloc(n_metrics + 1, sizeof(*gauges));
    if (!gauges || link_gauges(domains, gauges, &n_gauges) < 0)
        return -ENOMEM;

    CLEANUP(buffer_done) Buffer texts = {0};
    for (size_t i = 0; i < n_gauges; i++)
        if (gauges[i].is_first && write_gauge(writer, &gauges[i], &texts) < 0)
            return -ENOMEM;
    return 0;
}

int domain_families_write(Writer *writer, const Snapshot *snapshot) {
    CLEANUP(label_table_done) LabelTable scopes = {0};
    CLEANUP(free) LabelledDomain *list = calloc(snapshot->n_domains + 1, sizeof(*list));
    if (!list)
        return -ENOMEM;
    for (size_t i = 0; i < snapshot->n_domains; i++) {
        list[i] = (LabelledDomain){&snapshot->domains[i], &scopes, scopes.n_rows};
        add_scopes(&scopes, &snapshot->domains[i]);
    }
    LabelledDomains domains = {list, list + snapshot->n_domains};
    if (scopes.text.failed || write_gauges(writer, domains) < 0)
        return -ENOMEM;

    for (size_t i = 0; i < ARRAY_SIZE(bandwidth_columns); i++)
        write_metric_column(writer, domains, &bandwidth_columns[i], false);
    for (size_t i = 0; i < ARRAY_SIZE(metric_columns); i++)
        write_metric_column(writer, domains, &metric_columns[i], true);
    write_error_gaps(writer, domains);
    write_covered_times(writer, domains);
    write_metric_statuses(writer, domains);
    write_metric_definitions(writer, domains);
    write_metric_methods(writer, domains);

    for (size_t i = 0; i < ARRAY_SIZE(event_columns); i++)
        write_event_column(writer, domains, &event_columns[i]);
    write_event_statuses(writer, domains);
    write_event_units(writer, domains);
    return 0;
}
