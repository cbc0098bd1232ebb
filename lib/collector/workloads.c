#include "collector/workloads.h"

#include <math.h>
#include <string.h>

#include "estimate/placement.h"
#include "estimate/remote_reads.h"
#include "workload/inventory.h"
#include "workload/own_pages.h"

#define SCAN_STEP_NS NS_PER_MS            /* About what a step of a scan takes at most. */
#define SCAN_PAUSE_NS (5 * NS_PER_MS)     /* Between two of them. */
#define LONGEST_WAIT_NS (200 * NS_PER_MS) /* For a gap between sweeps, which may never come. */
#define BATCH_POLL_NS (50 * NS_PER_MS)
#define LONGEST_READ_PERIOD_NS (15 * NS_PER_S)

struct Workloads {
    Context *context;
    Registry *registry;
    Inventory *inventory;
    uint64_t scan_step_ns; /* When the registry last had its turn. */
    bool is_scanning;
    uint64_t step_ns, n_changes; /* As of the last step. */

    size_t remote_metric, stall_metric; /* Among those that are split per cgroup. */
    double *cpus;                       /* One for each node, */
    NodePages *own_pages;               /* and so are these. */
    WorkloadSnapshot *rows;
    WorkloadsSnapshot snapshot;
    Arena arena;
};

/* Returns n_metrics if it is not split. */
static size_t find_stall_metric(const CgroupSeries *series) {
    size_t index = 0;
    while (index < series->n_metrics &&
           strcmp(series->metric_names[index], "memory_stall_ratio") != 0)
        index++;
    return index;
}

int workloads_new(Context *context, const Host *host, const HostPlan *plan, Registry *registry,
                  Workloads **ret) {
    const Settings *settings = plan->settings;
    InventoryOptions options = {
        .root = host->root,
        .nodes = &host->nodes,
        .period_ns = MIN(MAX(settings->window_ns / 2, NS_PER_S), LONGEST_READ_PERIOD_NS),
        .works_at_once = context->run_ns > 0,
        .has_thread = context->has_threads,
    };
    CLEANUP(workloads_free) Workloads *workloads = calloc(1, sizeof(*workloads));
    if (!workloads || inventory_new(registry, &options, &workloads->inventory) < 0)
        return -ENOMEM;
    workloads->context = context;
    workloads->registry = registry;
    workloads->remote_metric = remote_reads_find_metric(&plan->cgroup_series);
    workloads->stall_metric = find_stall_metric(&plan->cgroup_series);
    workloads->rows = ARENA_NEW(&workloads->arena, WorkloadSnapshot, settings->cgroups.max);
    workloads->cpus = ARENA_NEW(&workloads->arena, double, cpu_set_count(options.nodes));
    workloads->own_pages = ARENA_NEW(&workloads->arena, NodePages, cpu_set_count(options.nodes));
    if (!workloads->rows || !workloads->cpus || !workloads->own_pages)
        return -ENOMEM;
    *ret = TAKE(workloads);
    return 0;
}

size_t workloads_bytes(const HostPlan *plan) {
    return plan->settings->cgroups.max * sizeof(WorkloadSnapshot);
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

/* Until the first scan has ended, counts may go to no cgroup. So that one takes every gap. */
static uint64_t scan_pause_ns(const Registry *registry, bool has_gap) {
    if (registry->n_scans == 1 && registry->phase != SCAN_RESTING)
        return has_gap ? 0 : SCAN_PAUSE_NS;
    return has_gap ? SCAN_PAUSE_NS : LONGEST_WAIT_NS;
}

uint64_t workloads_step(Workloads *workloads, uint64_t samplers_due_ns) {
    Context *context = workloads->context;
    uint64_t now_ns = workloads->step_ns = context_now_ns(context);
    uint64_t waited_ns = now_ns - workloads->scan_step_ns;
    bool has_gap = samplers_due_ns >= now_ns + SCAN_STEP_NS;
    if (waited_ns >= scan_pause_ns(workloads->registry, has_gap)) {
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
    if (!workloads->is_scanning)
        return MIN(samplers_due_ns, now_ns + BATCH_POLL_NS);
    return has_gap ? MIN(samplers_due_ns, now_ns + scan_pause_ns(workloads->registry, true))
                   : samplers_due_ns;
}

PageGap workloads_find_gap(const Workloads *workloads) {
    const InventoryState *state = inventory_state(workloads->inventory);
    const Registry *registry = workloads->registry;
    bool has_read = false, has_pages = false, has_hugetlb = false, uses_hugetlb = false;
    for (size_t i = 0; state->n_nodes > 1 && i < registry->n_tracked; i++) {
        const Tracked *tracked = registry->tracked[i];
        const Workload *workload = tracked->workload;
        if (!workload || workload->read_ns == 0 || registry_is_dead(registry, tracked))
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

Unavailable workloads_pod_names(const Workloads *workloads) {
    return inventory_state(workloads->inventory)->pod_names;
}

/* Returns false if CPU time is not counted, or if some is on CPUs that are on no node. */
static bool gather_cpus(Workloads *workloads, const CgroupsSnapshot *counts,
                        const CgroupValues *values) {
    const InventoryState *state = inventory_state(workloads->inventory);
    if (counts->n_nodes == 0 || (counts->numa_nodes[0] < 0 && values->cpu_rates[0] > 0))
        return false;
    for (size_t i = 0; i < state->n_nodes; i++)
        workloads->cpus[i] = cgroup_cpus_on(counts, values, state->nodes[i].number);
    return true;
}

/* Adds what follows from the counts of the cgroup with that @index. */
static void judge(Workloads *workloads, const CgroupsSnapshot *counts, size_t index,
                  WorkloadSnapshot *row) {
    row->placement = placement_unknown();
    if (!status_is_measured(counts->status) || counts->n_cgroups == 0)
        return;
    const InventoryState *state = inventory_state(workloads->inventory);
    const CgroupValues *values = row->values = &counts->cgroups[index];
    size_t remote = workloads->remote_metric, stall = workloads->stall_metric;
    bool has_pages = row->pages && own_pages_find(workloads->registry, index, workloads->step_ns,
                                                  state->n_nodes, workloads->own_pages);
    row->placement = placement_judge(&(PlacementInputs){
        .n_nodes = gather_cpus(workloads, counts, values) ? state->n_nodes : 0,
        .nodes = state->nodes,
        .cpus = workloads->cpus,
        .pages = has_pages ? workloads->own_pages : NULL,
        .remote_ratio = remote < counts->n_metrics ? values->metric_values[remote] : NAN,
        .dram_reads_per_second =
            remote < counts->n_metrics ? values->metric_rates[2 * remote + 1] : NAN,
        .stall_ratio = stall < counts->n_metrics ? values->metric_values[stall] : NAN,
    });
}

static bool is_larger(const Contributor *a, const Contributor *b) {
    return a->remote_share != b->remote_share ? a->remote_share > b->remote_share
                                              : a->cpu_share > b->cpu_share;
}

static void find_contributors(const Registry *registry, uint64_t now_ns,
                              WorkloadsSnapshot *snapshot) {
    Contributor *rows = snapshot->contributors;
    bool has_reads = snapshot->other.placement.remote_reads_per_second > 0;
    double cpus = 0, reads = 0;
    for (size_t i = 0; i < registry->n_paths; i++) {
        const Tracked *path = registry->paths[i];
        if (path->number > 0 || path->load == 0)
            continue;
        Contributor found = {path->path, path->is_selected, tracked_load(path, now_ns),
                             has_reads ? tracked_remote_load(path, now_ns) : 0};
        cpus += found.cpu_share;
        reads += found.remote_share;
        size_t row = snapshot->n_contributors;
        snapshot->n_contributors = MIN(row + 1, MAX_CONTRIBUTORS);
        for (; row > 0 && is_larger(&found, &rows[row - 1]); row--)
            if (row < MAX_CONTRIBUTORS)
                rows[row] = rows[row - 1];
        if (row < MAX_CONTRIBUTORS)
            rows[row] = found;
    }
    snapshot->ranks_by_remote_reads = reads > 0;
    for (size_t i = 0; i < snapshot->n_contributors; i++) {
        rows[i].cpu_share = cpus > 0 ? rows[i].cpu_share / cpus : 0;
        rows[i].remote_share = reads > 0 ? rows[i].remote_share / reads : NAN;
    }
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
        .has_pods = state->has_sought_pod_names,
        .pod_names_status = state->pod_names.status,
        .n_reads = state->n_reads,
        .read_cpu_ns = state->read_cpu_ns,
    };
    /* The counts are in the order of the tracked paths too, with "other" last. */
    for (size_t i = 0; i < registry->n_tracked; i++) {
        const Workload *workload = registry->tracked[i]->workload;
        if (!workload)
            continue;
        WorkloadSnapshot *row = &workloads->rows[snapshot->n_workloads++];
        *row = (WorkloadSnapshot){registry->tracked[i]->path, &workload->identity.name,
                                  .pages = workload_fresh_pages(workload, workloads->step_ns)};
        judge(workloads, counts, i, row);
    }
    snapshot->other.path = "other";
    judge(workloads, counts, registry->n_tracked, &snapshot->other);
    find_contributors(registry, workloads->step_ns, snapshot);
    return snapshot;
}
