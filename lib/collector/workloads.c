#include "collector/workloads.h"

#include <math.h>
#include <string.h>

#include "estimate/placement.h"
#include "workload/inventory.h"

#define SCAN_STEP_NS NS_PER_MS            /* About what a step of a scan takes at most. */
#define SCAN_PAUSE_NS (5 * NS_PER_MS)     /* Between two of them. */
#define LONGEST_WAIT_NS (200 * NS_PER_MS) /* For a gap between sweeps, which may never come. */
#define BATCH_POLL_NS (50 * NS_PER_MS)
#define LONGEST_READ_PERIOD_NS (15 * NS_PER_S)
#define STALE_NS (300 * NS_PER_S)

struct Workloads {
    Context *context;
    Registry *registry;
    Inventory *inventory;
    uint64_t scan_step_ns; /* When the registry last had its turn. */
    bool is_scanning;
    uint64_t step_ns, n_changes; /* As of the last step. */

    double *cpus; /* One for each node. */
    WorkloadSnapshot *rows;
    WorkloadsSnapshot snapshot;
    Arena arena;
};

int workloads_new(Context *context, const Settings *settings, Registry *registry, Workloads **ret) {
    InventoryOptions options = {
        .root = context->host->root,
        .nodes = &context->host->nodes,
        .period_ns = MIN(MAX(settings->window_ns / 2, NS_PER_S), LONGEST_READ_PERIOD_NS),
        .reads_at_once = context->run_ns > 0,
        .has_thread = context->has_threads,
    };
    CLEANUP(workloads_free) Workloads *workloads = calloc(1, sizeof(*workloads));
    if (!workloads || inventory_new(registry, &options, &workloads->inventory) < 0)
        return -ENOMEM;
    workloads->context = context;
    workloads->registry = registry;
    workloads->rows = ARENA_NEW(&workloads->arena, WorkloadSnapshot, settings->cgroups.max);
    workloads->cpus = ARENA_NEW(&workloads->arena, double, cpu_set_count(options.nodes));
    if (!workloads->rows || !workloads->cpus)
        return -ENOMEM;
    *ret = TAKE(workloads);
    return 0;
}

Workloads *workloads_free(Workloads *workloads) {
    if (workloads) {
        inventory_free(workloads->inventory);
        arena_done(&workloads->arena);
    }
    free(workloads);
    return NULL;
}

int workloads_start(Workloads *workloads, const Workloads *old) {
    workloads->step_ns = context_now_ns(workloads->context);
    return inventory_start(workloads->inventory, old ? old->inventory : NULL, workloads->step_ns);
}

uint64_t workloads_step(Workloads *workloads, uint64_t samplers_due_ns) {
    Context *context = workloads->context;
    uint64_t now_ns = workloads->step_ns = context_now_ns(context);
    uint64_t waited_ns = now_ns - workloads->scan_step_ns;
    bool has_gap = samplers_due_ns >= now_ns + SCAN_STEP_NS;
    if (waited_ns >= (has_gap ? SCAN_PAUSE_NS : LONGEST_WAIT_NS)) {
        workloads->is_scanning = registry_step(workloads->registry, now_ns);
        workloads->scan_step_ns = now_ns;
    }
    bool is_reading = inventory_step(workloads->inventory, now_ns);
    if (samplers_due_ns == UINT64_MAX)
        inventory_finish(workloads->inventory, now_ns);

    /* An older snapshot may point at what has been freed. */
    uint64_t n_changes =
        workloads->registry->n_changes + inventory_state(workloads->inventory)->n_batches;
    context->generation += n_changes != workloads->n_changes;
    context->problems_changed |= n_changes != workloads->n_changes;
    workloads->n_changes = n_changes;
    if (!(workloads->is_scanning || is_reading) || samplers_due_ns == UINT64_MAX)
        return samplers_due_ns;
    return MIN(samplers_due_ns, now_ns + (workloads->is_scanning ? SCAN_PAUSE_NS : BATCH_POLL_NS));
}

PageGap workloads_find_gap(const Workloads *workloads) {
    const InventoryState *state = inventory_state(workloads->inventory);
    const Registry *registry = workloads->registry;
    bool has_read = false, has_pages = false, has_hugetlb = false, uses_hugetlb = false;
    for (size_t i = 0; state->n_nodes > 1 && i < registry->n_tracked; i++) {
        const Tracked *tracked = registry->tracked[i];
        const Workload *workload = tracked->workload;
        if (!workload || workload->read_ns == 0 || tracked->seen_ns < registry->scan_ns)
            continue;
        has_read = true;
        has_pages |= !isnan(workload->pages[0].bytes[PAGES_ANON]);
        has_hugetlb |= !isnan(workload->pages[0].bytes[PAGES_HUGETLB]);
    }
    for (size_t i = 0; i < state->n_nodes; i++)
        uses_hugetlb |= state->nodes[i].free_hugetlb_bytes < state->nodes[i].hugetlb_bytes;
    if (has_read && !has_pages)
        return GAP_ALL_PAGES;
    return has_read && uses_hugetlb && !has_hugetlb ? GAP_HUGE_PAGES : GAP_NONE;
}

/* Returns n_metrics if it is not split. */
static size_t find_metric(const CgroupsSnapshot *counts, const char *name) {
    size_t index = 0;
    while (index < counts->n_metrics && strcmp(counts->metric_names[index], name) != 0)
        index++;
    return index;
}

/* The places of the metrics that a verdict draws on. */
typedef struct Evidence {
    size_t remote, stall;
} Evidence;

static Evidence find_evidence(const CgroupsSnapshot *counts) {
    /* Only the first sees the other nodes of one socket on every CPU. */
    size_t remote = find_metric(counts, "cross_node_dram_read_ratio");
    if (remote == counts->n_metrics)
        remote = find_metric(counts, "remote_dram_read_ratio");
    return (Evidence){remote, find_metric(counts, "memory_stall_ratio")};
}

static Placement judge(Workloads *workloads, const NodePages *pages, const CgroupsSnapshot *counts,
                       const CgroupValues *values, Evidence evidence) {
    const InventoryState *state = inventory_state(workloads->inventory);
    if (counts->numa_nodes[0] < 0 && values->cpu_rates[0] > 0)
        return placement_unknown(); /* It runs on CPUs that are on no node. */
    for (size_t i = 0; i < state->n_nodes; i++) {
        workloads->cpus[i] = 0;
        for (size_t k = 0; k < counts->n_nodes; k++)
            if (counts->numa_nodes[k] == state->nodes[i].number)
                workloads->cpus[i] = values->cpu_rates[k];
    }
    bool has_remote = evidence.remote < counts->n_metrics;
    return placement_judge(&(PlacementInputs){
        .n_nodes = state->n_nodes,
        .nodes = state->nodes,
        .cpus = workloads->cpus,
        .pages = pages,
        .remote_ratio = has_remote ? values->metric_values[evidence.remote] : NAN,
        .dram_reads_per_second = has_remote ? values->metric_rates[2 * evidence.remote + 1] : NAN,
        .stall_ratio =
            evidence.stall < counts->n_metrics ? values->metric_values[evidence.stall] : NAN,
    });
}

static void find_contributors(const Registry *registry, uint64_t now_ns,
                              WorkloadsSnapshot *snapshot) {
    Contributor *rows = snapshot->contributors;
    double sum = 0;
    for (size_t i = 0; i < registry->n_paths; i++) {
        const Tracked *path = registry->paths[i];
        double load = path->number == 0 ? tracked_load(path, now_ns) : 0;
        if (load == 0)
            continue;
        sum += load;
        size_t row = snapshot->n_contributors;
        snapshot->n_contributors = MIN(row + 1, MAX_CONTRIBUTORS);
        for (; row > 0 && load > rows[row - 1].share; row--)
            if (row < MAX_CONTRIBUTORS)
                rows[row] = rows[row - 1];
        if (row < MAX_CONTRIBUTORS)
            rows[row] = (Contributor){path->path, path->is_selected, load};
    }
    for (size_t i = 0; i < snapshot->n_contributors; i++)
        rows[i].share /= sum;
}

const WorkloadsSnapshot *workloads_snapshot(Workloads *workloads, const CgroupsSnapshot *counts) {
    const Registry *registry = workloads->registry;
    const InventoryState *state = inventory_state(workloads->inventory);
    WorkloadsSnapshot *snapshot = &workloads->snapshot;
    *snapshot = (WorkloadsSnapshot){
        .n_nodes = state->n_nodes,
        .workloads = workloads->rows,
        .nodes = state->nodes,
        .has_placement = registry->config->placement,
        .n_reads = state->n_reads,
        .read_cpu_ns = state->read_cpu_ns,
    };
    /* The counts are in the order of the tracked paths too. */
    bool has_counts =
        status_is_measured(counts->status) && counts->n_cgroups > 0 && counts->n_nodes > 0;
    Evidence evidence = find_evidence(counts);
    for (size_t i = 0; i < registry->n_tracked; i++) {
        const Workload *workload = registry->tracked[i]->workload;
        if (!workload)
            continue;
        bool is_fresh = workload->read_ns > 0 && workloads->step_ns < workload->read_ns + STALE_NS;
        const NodePages *pages = is_fresh ? workload->pages : NULL;
        workloads->rows[snapshot->n_workloads++] = (WorkloadSnapshot){
            registry->tracked[i]->path, &workload->identity.name, pages,
            has_counts ? judge(workloads, pages, counts, &counts->cgroups[i], evidence)
                       : placement_unknown()};
    }
    find_contributors(registry, workloads->step_ns, snapshot);
    return snapshot;
}
