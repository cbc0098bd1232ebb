#include "estimate/placement.h"

#include <math.h>

#define IDLE_CPUS 0.01
#define LOCAL_REMOTE_SHARE 0.2 /* Shared libraries and files keep few workloads at zero. */
#define ONE_NODE_SHARE 0.8     /* With this much of its CPU time there, it runs on that node. */
#define FEWEST_READS_PER_SECOND 1e4 /* A share of fewer says little. */
/* The kernel turns to another node at its watermarks, well before none is free. */
#define RESERVED_SHARE 0.03
#define LARGE_CACHE_SHARE 0.2 /* A smaller page cache is not what fills a node. */

Placement placement_unknown(void) {
    return (Placement){VERDICT_NONE, NAN, -1,  -1,  NAN, NAN,   NAN,
                       NAN,          NAN, NAN, NAN, NAN, false, false};
}

/* NaN unless the ordinary pages are known. Huge ones need a controller that few hosts enable. */
static double bytes_on(const PlacementInputs *inputs, size_t node) {
    if (!inputs->pages)
        return NAN;
    const double *bytes = inputs->pages[node].bytes;
    return bytes[PAGES_ANON] + bytes[PAGES_FILE] + fmax(bytes[PAGES_HUGETLB], 0);
}

/* How many times slower a remote read is than a local one, by the firmware's table. Each pair of
 * nodes weighs as much as it adds to the expected share. Without any such, all others weigh alike.
 */
static double remote_slowdown(const PlacementInputs *inputs, bool weighs_pages) {
    double sum = 0, weights = 0;
    for (size_t from = 0; from < inputs->n_nodes; from++) {
        const double *distances = inputs->nodes[from].distances;
        for (size_t to = 0; to < inputs->n_nodes; to++) {
            double weight = inputs->cpus[from] * (weighs_pages ? bytes_on(inputs, to) : 1);
            if (to == from || !(weight > 0))
                continue;
            sum += weight * distances[to] / distances[from];
            weights += weight;
        }
    }
    return weights > 0 ? sum / weights : NAN;
}

/* Stalls are taken to grow with latency, so remote reads add r (d - 1) to each 1 of local time. */
static double estimate_stalls(const PlacementInputs *inputs, const Placement *placement) {
    double slowdown = remote_slowdown(inputs, placement->expected_remote_ratio > 0);
    double added = placement->measured_remote_ratio * (slowdown - 1);
    return added >= 0 ? inputs->stall_ratio * added / (1 + added) : NAN;
}

static double bytes_elsewhere(const PlacementInputs *inputs, size_t home, PageType type) {
    double bytes = 0;
    for (size_t i = 0; inputs->pages && i < inputs->n_nodes; i++)
        bytes += i == home ? 0 : fmax(inputs->pages[i].bytes[type], 0);
    return bytes;
}

/* Finds whether @home could take the pages that are elsewhere, and if not, why. Huge pages have a
 * pool of their own, so the kind that has most bytes elsewhere decides. */
static bool find_lack_of_room(const PlacementInputs *inputs, size_t home, Placement *placement) {
    const NodeMemory *node = &inputs->nodes[home];
    double ordinary =
        bytes_elsewhere(inputs, home, PAGES_ANON) + bytes_elsewhere(inputs, home, PAGES_FILE);
    double huge = bytes_elsewhere(inputs, home, PAGES_HUGETLB);
    if (huge > ordinary) {
        placement->lacks_huge_pages = huge > node->free_hugetlb_bytes;
        return placement->lacks_huge_pages;
    }
    double missing = ordinary + RESERVED_SHARE * node->total_bytes - node->free_bytes;
    placement->cache_fills_node = missing >= 0 && missing < node->file_bytes &&
                                  node->file_bytes > LARGE_CACHE_SHARE * node->total_bytes;
    return missing >= 0;
}

static Verdict find_verdict(const PlacementInputs *inputs, Placement *placement, size_t home) {
    double remote = isnan(placement->measured_remote_ratio) ? placement->expected_remote_ratio
                                                            : placement->measured_remote_ratio;
    if (placement->cpus < IDLE_CPUS)
        return VERDICT_IDLE;
    if (inputs->n_nodes == 1 || remote < LOCAL_REMOTE_SHARE)
        return VERDICT_LOCAL;
    if (isnan(remote))
        return VERDICT_NONE;
    if (placement->cpu_share < ONE_NODE_SHARE)
        return VERDICT_SPANS_NODES;
    return find_lack_of_room(inputs, home, placement) ? VERDICT_NODE_FULL
                                                      : VERDICT_MEMORY_ELSEWHERE;
}

static void weigh_pages(const PlacementInputs *inputs, size_t home, Placement *placement) {
    double bytes = 0, remote = 0;
    size_t fullest = 0;
    for (size_t i = 0; i < inputs->n_nodes; i++) {
        bytes += bytes_on(inputs, i);
        fullest = bytes_on(inputs, i) > bytes_on(inputs, fullest) ? i : fullest;
    }
    if (!(bytes > 0))
        return;
    for (size_t i = 0; i < inputs->n_nodes; i++)
        remote += inputs->cpus[i] / placement->cpus * (1 - bytes_on(inputs, i) / bytes);
    placement->page_node = inputs->nodes[fullest].number;
    placement->page_share = bytes_on(inputs, fullest) / bytes;
    placement->pages_elsewhere_share = 1 - bytes_on(inputs, home) / bytes;
    placement->expected_remote_ratio = remote;
}

Placement placement_judge(const PlacementInputs *inputs) {
    Placement placement = placement_unknown();
    placement.dram_reads_per_second = inputs->dram_reads_per_second;
    placement.remote_reads_per_second = inputs->dram_reads_per_second == 0
                                            ? 0
                                            : inputs->dram_reads_per_second * inputs->remote_ratio;
    if (inputs->dram_reads_per_second >= FEWEST_READS_PER_SECOND)
        placement.measured_remote_ratio = inputs->remote_ratio;

    size_t home = 0;
    placement.cpus = inputs->n_nodes > 0 ? 0 : NAN;
    for (size_t i = 0; i < inputs->n_nodes; i++) {
        placement.cpus += inputs->cpus[i];
        home = inputs->cpus[i] > inputs->cpus[home] ? i : home;
    }
    if (isnan(placement.cpus))
        return placement;
    if (placement.cpus > 0) {
        placement.cpu_node = inputs->nodes[home].number;
        placement.cpu_share = inputs->cpus[home] / placement.cpus;
        weigh_pages(inputs, home, &placement);
    }
    placement.estimated_stall_ratio = estimate_stalls(inputs, &placement);
    placement.verdict = find_verdict(inputs, &placement, home);
    return placement;
}
