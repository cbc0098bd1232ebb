/* The families that say what the cgroups are, and where their pages are. */
#include <errno.h>

#include "prometheus/families.h"
#include "prometheus/label_table.h"

static void add_known_label(Writer *writer, const char *name, const char *value) {
    writer_add_label(writer, name, *value ? value : NULL);
}

static void write_name(Writer *writer, const char *path, const WorkloadName *name) {
    writer_set_label(writer, "cgroup", path);
    writer_add_label(writer, "kind", manager_kind_name(name->manager));
    writer_add_label(writer, "name", name->name);
    add_known_label(writer, "k8s_namespace", name->k8s_namespace);
    add_known_label(writer, "k8s_pod", name->k8s_pod);
    add_known_label(writer, "k8s_container", name->k8s_container);
    writer_sample(writer, NO_LABELS, 1);
}

static void write_names(Writer *writer, const WorkloadsSnapshot *all) {
    static const WorkloadName other = {.name = "other"};
    writer_begin_family(writer, (Family){"pmu_cgroup_info", FAMILY_GAUGE,
                                         "What kind of workload the cgroup is, and its name."});
    for (size_t i = 0; i < all->n_workloads; i++)
        write_name(writer, all->workloads[i].path, all->workloads[i].name);
    write_name(writer, "other", &other);
    if (!all->has_pods)
        return;
    writer_begin_family(writer, (Family){"pmu_cgroup_pod_names_status", FAMILY_GAUGE,
                                         "Whether the names of pods can be read."});
    writer_set_label(writer, "status", status_name(all->pod_names_status));
    writer_sample(writer, NO_LABELS, 1);
}

static int write_pages(Writer *writer, const WorkloadsSnapshot *all) {
    CLEANUP(label_table_done) LabelTable labels = {0};
    for (size_t row = 0; row < all->n_nodes * N_PAGE_TYPES; row++) {
        label_append_number(&labels.text, "numa_node", all->nodes[row / N_PAGE_TYPES].number);
        label_append(&labels.text, "type", page_type_name((PageType)(row % N_PAGE_TYPES)));
        label_table_end_row(&labels);
    }
    if (labels.text.failed)
        return -ENOMEM;
    writer_begin_family(writer, (Family){"pmu_cgroup_memory_bytes", FAMILY_GAUGE,
                                         "Pages of the cgroup and its children on the node."});
    for (const WorkloadSnapshot *it = all->workloads; it < all->workloads + all->n_workloads;
         it++) {
        writer_set_label(writer, "cgroup", it->path);
        for (size_t row = 0; it->pages && row < labels.n_rows; row++)
            writer_sample(writer, label_table_row(&labels, row),
                          it->pages[row / N_PAGE_TYPES].bytes[row % N_PAGE_TYPES]);
    }
    return 0;
}

static void write_placements(Writer *writer, const WorkloadsSnapshot *all) {
    const WorkloadSnapshot *first = all->workloads, *end = first + all->n_workloads;
    writer_begin_family(writer,
                        (Family){"pmu_cgroup_expected_remote_ratio", FAMILY_GAUGE,
                                 "Remote share of the cgroup's reads if it read its pages "
                                 "evenly. Predicted from CPU time and pages, not measured."});
    for (const WorkloadSnapshot *it = first; it < end; it++) {
        writer_set_label(writer, "cgroup", it->path);
        writer_sample(writer, NO_LABELS, it->placement.expected_remote_ratio);
    }
    writer_begin_family(writer, (Family){"pmu_cgroup_estimated_remote_stall_ratio", FAMILY_GAUGE,
                                         "Estimate of the share of the cgroup's cycles that local "
                                         "memory would save, from its measured stalls and remote "
                                         "share, and the firmware's distances."});
    for (const WorkloadSnapshot *it = first; it < end; it++) {
        writer_set_label(writer, "cgroup", it->path);
        writer_sample(writer, NO_LABELS, it->placement.estimated_stall_ratio);
    }
    writer_begin_family(writer,
                        (Family){"pmu_cgroup_placement_info", FAMILY_GAUGE,
                                 "Whether the cgroup runs where its memory is, or why not."});
    for (const WorkloadSnapshot *it = first; it < end; it++) {
        if (it->placement.verdict == VERDICT_NONE)
            continue;
        writer_set_label(writer, "cgroup", it->path);
        writer_add_label(writer, "verdict", verdict_name(it->placement.verdict));
        writer_sample(writer, NO_LABELS, 1);
    }
}

static int write_nodes(Writer *writer, const WorkloadsSnapshot *all) {
    CLEANUP(buffer_done) Buffer label = {0};
    writer_begin_family(writer, (Family){"pmu_numa_node_memory_bytes", FAMILY_GAUGE,
                                         "Memory of the node: in all, free, and holding files."});
    for (const NodeMemory *it = all->nodes; it < all->nodes + all->n_nodes; it++) {
        static const char *const states[] = {"total", "free", "file"};
        const double bytes[] = {it->total_bytes, it->free_bytes, it->file_bytes};
        buffer_clear(&label);
        label_append_number(&label, "numa_node", it->number);
        if (label.failed)
            return -ENOMEM;
        for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
            writer_set_label(writer, "state", states[i]);
            writer_sample(writer, (Labels){label.data, label.length}, bytes[i]);
        }
    }
    return 0;
}

int workload_families_write(Writer *writer, const WorkloadsSnapshot *workloads) {
    write_names(writer, workloads);
    if (!workloads->has_placement)
        return 0;
    if (write_pages(writer, workloads) < 0 || write_nodes(writer, workloads) < 0)
        return -ENOMEM;
    write_placements(writer, workloads);
    writer_single(writer,
                  (Family){"pmu_exporter_placement_reads_total", FAMILY_COUNTER,
                           "Times that the pages of a cgroup were read."},
                  (double)workloads->n_reads);
    writer_single(writer,
                  (Family){"pmu_exporter_placement_seconds_total", FAMILY_COUNTER,
                           "CPU time spent on reading pages, free memory and the names of pods."},
                  ns_to_seconds(workloads->read_cpu_ns));
    return 0;
}
