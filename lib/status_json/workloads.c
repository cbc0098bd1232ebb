/* The nodes' memory, the workloads, and what makes up "other". */
#include <math.h>
#include <stdlib.h>

#include "status_json/parts.h"
#include "summary/findings.h"

static void add_node_memory(Node list, const WorkloadsSnapshot *workloads) {
    for (size_t i = 0; i < workloads->n_nodes; i++) {
        const NodeMemory *node = &workloads->nodes[i];
        Node row = node_add_object(list, NULL);
        node_add_number(row, "numa_node", node->number);
        node_add_number(row, "total_bytes", node->total_bytes);
        node_add_number(row, "free_bytes", node->free_bytes);
        node_add_number(row, "file_bytes", node->file_bytes);
    }
}

static void add_counting(Node counting, const CgroupsSnapshot *cgroups) {
    node_add_text(counting, "status", status_name(cgroups->status));
    node_add_text(counting, "method", cgroups->method);
    node_add_number(counting, "coverage", cgroups->coverage);
    node_add_number(counting, "overflow", (double)cgroups->n_overflow);
}

/* What a workload and "other" have in common. */
static void add_counts(Node row, const CgroupsSnapshot *cgroups, const WorkloadSnapshot *workload) {
    const Placement *placement = &workload->placement;
    node_add_number(row, "cpus", placement->cpus);
    node_add_number(row, "dram_reads_per_second", placement->dram_reads_per_second);
    node_add_number(row, "remote_reads_per_second", placement->remote_reads_per_second);
    node_add_number(row, "measured_remote_ratio", placement->measured_remote_ratio);
    Node metrics = node_add_object(row, "metrics");
    for (size_t i = 0; i < cgroups->n_metrics; i++)
        node_add_named_number(metrics, cgroups->metric_names[i],
                              workload->values ? workload->values->metric_values[i] : NAN);
}

static void add_nodes(Node list, const Snapshot *snapshot, const WorkloadSnapshot *workload) {
    static const char *const keys[N_PAGE_TYPES] = {[PAGES_ANON] = "anon_bytes",
                                                   [PAGES_FILE] = "file_bytes",
                                                   [PAGES_HUGETLB] = "hugetlb_bytes"};
    for (size_t i = 0; i < snapshot->workloads->n_nodes; i++) {
        int number = snapshot->workloads->nodes[i].number;
        Node row = node_add_object(list, NULL);
        node_add_number(row, "numa_node", number);
        node_add_number(row, "cpus",
                        isnan(workload->placement.cpus)
                            ? NAN
                            : cgroup_cpus_on(snapshot->cgroups, workload->values, number));
        for (size_t type = 0; type < N_PAGE_TYPES; type++)
            node_add_number(row, keys[type],
                            workload->pages ? workload->pages[i].bytes[type] : NAN);
    }
}

static void add_workload(Node row, const Snapshot *snapshot, const WorkloadSnapshot *workload) {
    const WorkloadName *name = workload->name;
    node_add_text(row, "cgroup", workload->path);
    node_add_text(row, "name", name->name);
    node_add_text(row, "kind", manager_kind_name(name->manager));
    node_add_text(row, "k8s_namespace", name->k8s_namespace);
    node_add_text(row, "k8s_pod", name->k8s_pod);
    node_add_text(row, "k8s_container", name->k8s_container);
    add_counts(row, snapshot->cgroups, workload);

    const Placement *placement = &workload->placement;
    Finding finding = finding_describe(workload);
    node_add_number(row, "expected_remote_ratio", placement->expected_remote_ratio);
    node_add_number(row, "estimated_remote_stall_ratio", placement->estimated_stall_ratio);
    node_add_text(row, "verdict", verdict_name(placement->verdict));
    node_add_text(row, "sentence", finding.sentence);
    node_add_text(row, "remedy", finding.remedy);
    add_nodes(node_add_array(row, "nodes"), snapshot, workload);
}

static int compare_rows(const void *a, const void *b) {
    return workload_compare_harm(*(const WorkloadSnapshot *const *)a,
                                 *(const WorkloadSnapshot *const *)b);
}

static void add_ranked(Node list, const Snapshot *snapshot) {
    size_t n_rows = snapshot->workloads->n_workloads;
    CLEANUP(free) const WorkloadSnapshot **rows = calloc(n_rows + 1, sizeof(WorkloadSnapshot *));
    list.json->failed |= !rows;
    if (!rows)
        return;
    for (size_t i = 0; i < n_rows; i++)
        rows[i] = &snapshot->workloads->workloads[i];
    qsort(rows, n_rows, sizeof(WorkloadSnapshot *), compare_rows);
    for (size_t i = 0; i < n_rows; i++)
        add_workload(node_add_object(list, NULL), snapshot, rows[i]);
}

static void add_other(Node other, const Snapshot *snapshot) {
    const WorkloadsSnapshot *workloads = snapshot->workloads;
    const Placement *whole = &workloads->other.placement;
    add_counts(other, snapshot->cgroups, &workloads->other);
    node_add_text(other, "ranked_by",
                  workloads->ranks_by_remote_reads ? "remote_reads" : "cpu_time");
    Node list = node_add_array(other, "contributors");
    for (size_t i = 0; i < workloads->n_contributors; i++) {
        const Contributor *it = &workloads->contributors[i];
        Node row = node_add_object(list, NULL);
        node_add_text(row, "cgroup", it->path);
        node_add_number(row, "share",
                        workloads->ranks_by_remote_reads ? it->remote_share : it->cpu_share);
        node_add_number(row, "cpus", it->cpu_share * whole->cpus);
        node_add_number(row, "remote_reads_per_second",
                        it->remote_share * whole->remote_reads_per_second);
        node_add_text(row, "reason", it->is_waiting ? "past_max" : "not_selected");
    }
}

void status_json_add_workloads(Node root, const Snapshot *snapshot) {
    Node nodes = node_add_array(root, "node_memory");
    Node workloads = node_add_array(root, "workloads");
    if (!snapshot->workloads) {
        node_add_text(root, "cgroups", NULL);
        node_add_text(root, "other", NULL);
        return;
    }
    add_node_memory(nodes, snapshot->workloads);
    add_ranked(workloads, snapshot);
    add_counting(node_add_object(root, "cgroups"), snapshot->cgroups);
    add_other(node_add_object(root, "other"), snapshot);
}
