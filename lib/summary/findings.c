#include "summary/findings.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static int compare_path(const void *path, const void *workload) {
    return strcmp(path, ((const WorkloadSnapshot *)workload)->path);
}

const WorkloadSnapshot *workload_find(const WorkloadsSnapshot *workloads, const char *path) {
    if (!workloads || workloads->n_workloads == 0)
        return NULL;
    return bsearch(path, workloads->workloads, workloads->n_workloads, sizeof(WorkloadSnapshot),
                   compare_path);
}

static int compare_falling(double a, double b) {
    return (fmax(a, 0) < fmax(b, 0)) - (fmax(a, 0) > fmax(b, 0));
}

int workload_compare_harm(const WorkloadSnapshot *a, const WorkloadSnapshot *b) {
    const Placement *x = &a->placement, *y = &b->placement;
    return compare_falling(x->remote_reads_per_second, y->remote_reads_per_second)
        ?: compare_falling(x->cpus * x->expected_remote_ratio, y->cpus * y->expected_remote_ratio)
        ?: compare_falling(x->cpus, y->cpus) ?: strcmp(a->path, b->path);
}

Findings findings_of(const WorkloadsSnapshot *workloads) {
    Findings findings = {0};
    for (size_t i = 0; i < workloads->n_workloads; i++) {
        const WorkloadSnapshot *workload = &workloads->workloads[i];
        findings.n_of_verdict[workload->placement.verdict]++;
        if (workload->placement.verdict <= VERDICT_LOCAL)
            continue;
        findings.n_misplaced++;
        size_t row = findings.n_rows;
        findings.n_rows = MIN(row + 1, MAX_FINDINGS);
        for (; row > 0 && workload_compare_harm(workload, findings.rows[row - 1]) < 0; row--)
            if (row < MAX_FINDINGS)
                findings.rows[row] = findings.rows[row - 1];
        if (row < MAX_FINDINGS)
            findings.rows[row] = workload;
    }
    return findings;
}

static void write_share(Finding *finding, const Placement *it) {
    if (isnan(it->measured_remote_ratio))
        TEXT_APPEND(finding->sentence,
                    "%.0f %% of its DRAM reads are expected to be remote. That is not measured.",
                    100 * it->expected_remote_ratio);
    else
        TEXT_APPEND(finding->sentence, "%.0f %% of its DRAM reads are remote.",
                    100 * it->measured_remote_ratio);
}

static void write_harmless(Finding *finding, const char *name, const Placement *it) {
    if (it->verdict == VERDICT_IDLE) {
        TEXT_APPEND(finding->sentence, "%s is idle.", name);
    } else if (isnan(it->measured_remote_ratio) && isnan(it->expected_remote_ratio)) {
        TEXT_APPEND(finding->sentence, "%s runs on the host's only node.", name);
    } else {
        TEXT_APPEND(finding->sentence, "%s runs where its pages are: ", name);
        write_share(finding, it);
    }
}

static void write_sentence(Finding *finding, const char *name, const Placement *it) {
    if (it->verdict == VERDICT_SPANS_NODES)
        TEXT_APPEND(finding->sentence, "%s runs on several nodes (%.0f %% on node %d)", name,
                    100 * it->cpu_share, it->cpu_node);
    else
        TEXT_APPEND(finding->sentence, "%s runs on node %d", name, it->cpu_node);

    if (it->page_node == it->cpu_node && it->verdict != VERDICT_SPANS_NODES)
        TEXT_APPEND(finding->sentence, ", %.0f %% of its pages are on other nodes",
                    100 * it->pages_elsewhere_share);
    else if (it->page_node >= 0)
        TEXT_APPEND(finding->sentence, ", %.0f %% of its pages are on node %d",
                    100 * it->page_share, it->page_node);

    TEXT_APPEND(finding->sentence, isnan(it->measured_remote_ratio) ? ", so " : ", and ");
    write_share(finding, it);
    if (!isnan(it->estimated_stall_ratio))
        TEXT_APPEND(finding->sentence, " That costs an estimated %.0f %% of its cycles.",
                    100 * it->estimated_stall_ratio);
    if (it->lacks_huge_pages)
        TEXT_APPEND(finding->sentence, " Node %d has too few free huge pages.", it->cpu_node);
    else if (it->verdict == VERDICT_NODE_FULL)
        TEXT_APPEND(finding->sentence, " Node %d has no room for its pages%s.", it->cpu_node,
                    it->cache_fills_node ? ", since the page cache fills it" : "");
}

/* How each manager keeps a workload's CPUs and memory on one node. Where it can, the policy only
 * prefers the node: under a strict one, a full node would end the workload. */
static const char *const bindings[] = {
    [MANAGER_UNKNOWN] = "start it under `numactl --cpunodebind=N --preferred=N`",
    [MANAGER_SYSTEMD] = "set NUMAPolicy=preferred, NUMAMask=N and CPUAffinity=numa in its unit",
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma) */
    [MANAGER_KUBERNETES] = "make the pod Guaranteed with whole CPUs, and give the kubelet the "
                           "static CPU and memory managers and the topology policy "
                           "single-numa-node",
    [MANAGER_DOCKER] = "run it with `docker run --cpuset-mems=N` and that node's --cpuset-cpus",
    [MANAGER_PODMAN] = "run it with `podman run --cpuset-mems=N` and that node's --cpuset-cpus",
    [MANAGER_SLURM] = "start its steps with `srun --cpu-bind=ldoms --mem-bind=local`",
    [MANAGER_LIBVIRT] =
        "use `virsh numatune --nodeset N`, and `virsh vcpupin` with that node's CPUs",
};

static void write_remedy(Finding *finding, Manager manager, const Placement *it) {
    if (it->verdict == VERDICT_SPANS_NODES) {
        TEXT_APPEND(
            finding->remedy,
            "If it fits one node N, %s. If not, run one instance on each node, or keep each "
            "thread on the node of its data.",
            bindings[manager]);
        return;
    }
    /* The sentence then says "0 % of its pages are on other nodes". */
    if (it->page_node == it->cpu_node && it->pages_elsewhere_share < 0.005) {
        TEXT_APPEND(finding->remedy,
                    "If its pages were just moved, wait until the window has passed. If not, it "
                    "reads another workload's shared memory or cached files, or a few remote pages "
                    "very often: run it on the node that has those.");
        return;
    }
    if (it->lacks_huge_pages)
        TEXT_APPEND(finding->remedy,
                    "Raise nr_hugepages in /sys/devices/system/node/node%d/hugepages, and restart "
                    "it. Or run it where its pages are.",
                    it->cpu_node);
    else if (it->cache_fills_node)
        TEXT_APPEND(finding->remedy,
                    "Move its pages now with `migratepages PID all %d`, for which the kernel drops "
                    "cached files. Limit the memory of the workloads that fill the page cache.",
                    it->cpu_node);
    else if (it->verdict == VERDICT_NODE_FULL)
        TEXT_APPEND(finding->remedy,
                    "Make room on node %d: move another workload off it, or give it more memory. "
                    "Or run it where its pages are.",
                    it->cpu_node);
    else if (it->page_node >= 0 && it->page_node != it->cpu_node)
        TEXT_APPEND(finding->remedy, "Move its pages now with `migratepages PID %d %d`.",
                    it->page_node, it->cpu_node);
    else
        TEXT_APPEND(
            finding->remedy,
            "Move its pages now with `migratepages PID all %d`, unless it interleaves them on "
            "purpose or shares them with another workload.",
            it->cpu_node);
    TEXT_APPEND(finding->remedy, " To keep it on one node N, %s.", bindings[manager]);
}

Finding finding_describe(const WorkloadSnapshot *workload) {
    Finding finding = {"", ""};
    const Placement *placement = &workload->placement;
    if (placement->verdict > VERDICT_LOCAL) {
        write_sentence(&finding, workload->name->name, placement);
        write_remedy(&finding, workload->name->manager, placement);
    } else if (placement->verdict != VERDICT_NONE) {
        write_harmless(&finding, workload->name->name, placement);
    }
    return finding;
}
