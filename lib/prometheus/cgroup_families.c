/* The families of the per-cgroup counts. */
#include <errno.h>

#include "prometheus/families.h"
#include "prometheus/label_table.h"

static void add_names(LabelTable *table, const char *label, const char *const *names, size_t n) {
    for (size_t i = 0; i < n; i++) {
        label_append(&table->text, label, names[i]);
        label_table_end_row(table);
    }
}

static void write_events(Writer *writer, const CgroupsSnapshot *cgroups, const LabelTable *events) {
    writer_begin_family(writer, (Family){"pmu_cgroup_events_total", FAMILY_COUNTER,
                                         "Estimated count of the cgroup and its children, on all "
                                         "CPUs."});
    for (size_t i = 0; i < cgroups->n_cgroups; i++) {
        const CgroupValues *cgroup = &cgroups->cgroups[i];
        writer_set_label(writer, "cgroup", cgroup->path);
        for (size_t event = 0; event < events->n_rows; event++)
            writer_sample(writer, label_table_row(events, event), cgroup->events[event]);
    }
}

static void write_metrics(Writer *writer, const CgroupsSnapshot *cgroups,
                          const LabelTable *metrics) {
    static const Family sides[] = {
        {"pmu_cgroup_derived_numerator_total", FAMILY_COUNTER,
         "Numerator of the metric for the cgroup and its children, on all CPUs."},
        {"pmu_cgroup_derived_denominator_total", FAMILY_COUNTER,
         "Denominator of the metric for the cgroup and its children, on all CPUs."},
    };
    for (size_t side = 0; side < ARRAY_SIZE(sides); side++) {
        writer_begin_family(writer, sides[side]);
        for (size_t i = 0; i < cgroups->n_cgroups; i++) {
            const CgroupValues *cgroup = &cgroups->cgroups[i];
            writer_set_label(writer, "cgroup", cgroup->path);
            for (size_t metric = 0; metric < metrics->n_rows; metric++)
                writer_sample(writer, label_table_row(metrics, metric),
                              cgroup->metric_totals[2 * metric + side]);
        }
    }
}

static void write_cpu_times(Writer *writer, const CgroupsSnapshot *cgroups,
                            const LabelTable *nodes) {
    writer_begin_family(writer, (Family){"pmu_cgroup_cpu_seconds_total", FAMILY_COUNTER,
                                         "Time for which the cgroup and its children ran on the "
                                         "node's CPUs."});
    for (size_t i = 0; i < cgroups->n_cgroups; i++) {
        writer_set_label(writer, "cgroup", cgroups->cgroups[i].path);
        for (size_t node = 0; node < nodes->n_rows; node++)
            writer_sample(writer, label_table_row(nodes, node),
                          cgroups->cgroups[i].cpu_seconds[node]);
    }
}

static void write_method(Writer *writer, const CgroupsSnapshot *cgroups) {
    writer_begin_family(writer, (Family){"pmu_cgroup_method_info", FAMILY_GAUGE,
                                         "How counts are credited to cgroups."});
    writer_set_label(writer, "method", cgroups->method);
    writer_sample(writer, NO_LABELS, 1);

    writer_begin_family(writer, (Family){"pmu_exporter_cgroup_map_full_total", FAMILY_COUNTER,
                                         "Times that a BPF map had no room for a cgroup."});
    writer_set_label(writer, "map", "counts");
    writer_sample(writer, NO_LABELS, (double)cgroups->losses.n_full_rows);
    writer_set_label(writer, "map", "names");
    writer_sample(writer, NO_LABELS, (double)cgroups->losses.n_full_names);
}

static size_t count_tracked(const CgroupsSnapshot *cgroups) {
    size_t n_tracked = 0;
    for (size_t i = 0; i < cgroups->n_cgroups; i++)
        n_tracked += cgroups->cgroups[i].path[0] == '/'; /* All but "other". */
    return n_tracked;
}

static void write_health(Writer *writer, const CgroupsSnapshot *cgroups) {
    writer_begin_family(writer, (Family){"pmu_cgroup_status", FAMILY_GAUGE,
                                         "Whether counts are credited to cgroups, or why not."});
    writer_set_label(writer, "status", status_name(cgroups->status));
    writer_sample(writer, NO_LABELS, 1);

    writer_single(writer,
                  (Family){"pmu_cgroup_coverage_ratio", FAMILY_GAUGE,
                           "Share of the counts whose cgroup is known, for the worst event."},
                  cgroups->coverage);
    writer_single(writer,
                  (Family){"pmu_exporter_cgroups_tracked", FAMILY_GAUGE,
                           "Cgroups that have series of their own."},
                  (double)count_tracked(cgroups));
    writer_single(writer,
                  (Family){"pmu_exporter_cgroups_overflow", FAMILY_GAUGE,
                           "Matching cgroups that count as other because max is reached."},
                  (double)cgroups->n_overflow);
    writer_single(writer,
                  (Family){"pmu_exporter_cgroup_lost_records_total", FAMILY_COUNTER,
                           "Records of context switches that were lost."},
                  (double)cgroups->losses.n_records);
    if (cgroups->method)
        write_method(writer, cgroups);
}

int cgroup_families_write(Writer *writer, const CgroupsSnapshot *cgroups) {
    CLEANUP(label_table_done) LabelTable events = {0};
    CLEANUP(label_table_done) LabelTable metrics = {0};
    add_names(&events, "event", cgroups->event_labels, cgroups->n_events);
    add_names(&metrics, "metric", cgroups->metric_names, cgroups->n_metrics);
    CLEANUP(label_table_done) LabelTable nodes = {0};
    for (size_t i = 0; i < cgroups->n_nodes; i++) {
        label_append_number(&nodes.text, "numa_node", cgroups->numa_nodes[i]);
        label_table_end_row(&nodes);
    }
    if (events.text.failed || metrics.text.failed || nodes.text.failed)
        return -ENOMEM;

    write_events(writer, cgroups, &events);
    write_metrics(writer, cgroups, &metrics);
    write_cpu_times(writer, cgroups, &nodes);
    write_health(writer, cgroups);
    return 0;
}
