#include "workload/inventory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "workload/pod_names.h"

/* A quiet daemon steps about once a second, and what is due must not just miss that step. */
#define EARLY_NS (100 * NS_PER_MS)
#define BATCH_PERIOD_NS (NS_PER_S - EARLY_NS)
#define STALE_NS (300 * NS_PER_S)
#define SMALLEST_BATCH 16
#define BUSY_LOAD 0.005
#define REST_PER_CPU_TIME 500 /* Keeps the reads under 0.2 % of a core, however slow they are. */
/* A container's link comes a moment after its cgroup. A pod's sandbox never gets one. */
#define YOUNG_POD_NS (10 * NS_PER_S)
#define LINKS_PERIOD_NS (30 * NS_PER_S)

typedef struct Request {
    size_t path_offset;
    bool wants_pages; /* Else it wants the names of its pod. */
    size_t index;     /* Into the batch's pages or identities. */
} Request;

/* The memory stays from one batch to the next. */
typedef struct Batch {
    const MemoryFiles *files;
    Buffer paths;
    size_t n_requests, requests_capacity, n_reads, pages_capacity, n_names, names_capacity;
    Request *requests;
    NodePages *pages;
    Identity *identities;
    Unavailable pod_names;
    NodeMemory *nodes;
    bool wants_nodes;
    uint64_t cpu_ns;
    atomic_bool is_cancelled;
} Batch;

struct Inventory {
    Registry *registry;
    InventoryOptions options;
    MemoryFiles files;
    InventoryState state;
    NodeMemory *nodes;
    uint64_t n_changes; /* The registry's, when each tracked path had its Workload. */

    Batch batch;
    pthread_t thread;
    bool is_reading;
    atomic_bool one_has_left; /* Of the thread and the owner, the second to leave frees all. */
    size_t cursors[2];        /* Where the next batch begins, among the idle and the busy paths. */
    uint64_t batch_ns, batch_due_ns, nodes_read_ns, nodes_due_ns, links_due_ns;
    Arena arena;
};

const NodePages *workload_fresh_pages(const Workload *workload, uint64_t now_ns) {
    bool is_fresh = workload && workload->read_ns > 0 && now_ns < workload->read_ns + STALE_NS;
    return is_fresh ? workload->pages : NULL;
}

int inventory_new(Registry *registry, const InventoryOptions *options, Inventory **ret) {
    CLEANUP(inventory_free) Inventory *inventory = calloc(1, sizeof(*inventory));
    if (!inventory)
        return -ENOMEM;
    MemoryFiles *files = &inventory->files;
    inventory->registry = registry;
    inventory->options = *options;
    /* The thread may outlast the owners of these two. */
    files->root = arena_strdup(&inventory->arena, options->root);
    const char *mount = arena_strdup(&inventory->arena, registry->hierarchy.mount);
    if (!files->root || !mount ||
        (registry->config->placement &&
         memory_files_find(files->root, options->nodes, mount, &inventory->arena, files) < 0))
        return -ENOMEM;
    inventory->nodes = ARENA_NEW(&inventory->arena, NodeMemory, 2 * files->n_nodes);
    if (!inventory->nodes)
        return -ENOMEM;
    for (size_t i = 0; i < files->n_nodes; i++)
        inventory->nodes[i] = files->nodes[i];
    inventory->batch.files = files;
    inventory->batch.nodes = inventory->nodes + files->n_nodes;
    inventory->state = (InventoryState){.n_nodes = files->n_nodes, .nodes = inventory->nodes};
    *ret = TAKE(inventory);
    return 0;
}

static void destroy(Inventory *inventory) {
    Batch *batch = &inventory->batch;
    buffer_done(&batch->paths);
    free(batch->requests);
    free(batch->pages);
    free(batch->identities);
    arena_done(&inventory->arena);
    free(inventory);
}

Inventory *inventory_free(Inventory *inventory) {
    if (!inventory)
        return NULL;
    inventory->batch.is_cancelled = true;
    if (inventory->is_reading)
        pthread_detach(inventory->thread);
    if (!inventory->is_reading || atomic_exchange(&inventory->one_has_left, true))
        destroy(inventory);
    return NULL;
}

/* Returns 0 or -ENOMEM. */
static int add_workloads(Inventory *inventory, uint64_t now_ns) {
    const Registry *registry = inventory->registry;
    size_t n_nodes = inventory->files.n_nodes;
    for (size_t i = 0; inventory->n_changes != registry->n_changes && i < registry->n_tracked;
         i++) {
        Tracked *tracked = registry->tracked[i];
        if (tracked->workload)
            continue;
        tracked->workload = calloc(1, sizeof(Workload) + n_nodes * sizeof(NodePages));
        if (!tracked->workload)
            return -ENOMEM;
        tracked->workload->found_ns = now_ns;
        shapes_identify(tracked->path, &tracked->workload->identity);
        node_pages_clear(tracked->workload->pages, n_nodes);
    }
    inventory->n_changes = registry->n_changes;
    return 0;
}

static bool has_same_nodes(const InventoryState *a, const InventoryState *b) {
    for (size_t i = 0; a->n_nodes == b->n_nodes && i < a->n_nodes; i++)
        if (a->nodes[i].number != b->nodes[i].number)
            return false;
    return a->n_nodes == b->n_nodes;
}

static void take_over(Inventory *inventory, const Inventory *old) {
    size_t n_nodes = has_same_nodes(&inventory->state, &old->state) ? old->state.n_nodes : 0;
    for (size_t i = 0; i < n_nodes; i++) {
        inventory->nodes[i] = old->nodes[i];
        inventory->nodes[i].distances = inventory->files.nodes[i].distances;
    }
    inventory->nodes_read_ns = old->nodes_read_ns;
    inventory->state.has_sought_pod_names = old->state.has_sought_pod_names;
    inventory->state.pod_names = old->state.pod_names;
    inventory->state.n_reads = old->state.n_reads;
    inventory->state.read_cpu_ns = old->state.read_cpu_ns;
    for (size_t i = 0; i < old->registry->n_tracked; i++) {
        const Tracked *before = old->registry->tracked[i];
        Tracked *tracked = registry_get(inventory->registry, before->path);
        if (!tracked || !before->workload)
            continue;
        tracked->load = before->load;
        tracked->load_ns = before->load_ns;
        memcpy(tracked->workload, before->workload, sizeof(Workload) + n_nodes * sizeof(NodePages));
        tracked->workload->due_ns = 0;
    }
}

int inventory_start(Inventory *inventory, const Inventory *old, uint64_t now_ns) {
    Registry *registry = inventory->registry;
    int r = inventory->options.works_at_once ? registry_scan(registry, now_ns)
                                             : registry_start(registry, now_ns);
    if (r < 0 || add_workloads(inventory, now_ns) < 0)
        return -ENOMEM;
    if (old)
        take_over(inventory, old);
    return 0;
}

static void read_batch(Batch *batch) {
    const MemoryFiles *files = batch->files;
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (batch->n_names > 0)
        batch->pod_names = pod_names_read(files->root, batch->identities, batch->n_names);
    if (batch->wants_nodes)
        memory_read_nodes(files, batch->nodes);
    for (const Request *it = batch->requests;
         it < batch->requests + batch->n_requests && !batch->is_cancelled; it++)
        if (it->wants_pages)
            memory_read_cgroup(files, batch->paths.data + it->path_offset,
                               &batch->pages[it->index * files->n_nodes]);
    batch->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

static void *run_thread(void *userdata) {
    Inventory *inventory = userdata;
    read_batch(&inventory->batch);
    if (atomic_exchange(&inventory->one_has_left, true))
        destroy(inventory);
    return NULL;
}

/* Returns false if memory runs out. */
static bool add_request(Batch *batch, const char *path, bool wants_pages, size_t index) {
    size_t offset = batch->paths.length;
    buffer_append(&batch->paths, path, strlen(path) + 1);
    if (batch->paths.failed ||
        !ARRAY_RESERVE(batch->requests, batch->requests_capacity, batch->n_requests + 1))
        return false;
    batch->requests[batch->n_requests++] = (Request){offset, wants_pages, index};
    return true;
}

/* Goes round the tracked paths, and asks for those that are due and as busy as @are_busy says. */
static void request_pages(Inventory *inventory, bool are_busy, uint64_t now_ns) {
    const Registry *registry = inventory->registry;
    const InventoryOptions *options = &inventory->options;
    Batch *batch = &inventory->batch;
    size_t n_nodes = inventory->files.n_nodes, n_tracked = registry->n_tracked;
    size_t share = howmany(n_tracked * NS_PER_S, options->period_ns);
    size_t most = options->works_at_once ? n_tracked : MAX(share, SMALLEST_BATCH);
    size_t *cursor = &inventory->cursors[are_busy];
    for (size_t i = 0; i < n_tracked && batch->n_reads < most; i++) {
        const Tracked *tracked = registry->tracked[(*cursor)++ % n_tracked];
        if (!tracked->workload || now_ns < tracked->workload->due_ns ||
            (tracked_load(tracked, now_ns) >= BUSY_LOAD) != are_busy)
            continue;
        if (!ARRAY_RESERVE(batch->pages, batch->pages_capacity, (batch->n_reads + 1) * n_nodes) ||
            !add_request(batch, tracked->path, true, batch->n_reads))
            break;
        batch->n_reads++;
        tracked->workload->due_ns = now_ns + options->period_ns - EARLY_NS;
    }
}

static void request_names(Inventory *inventory, uint64_t now_ns) {
    const Registry *registry = inventory->registry;
    Batch *batch = &inventory->batch;
    bool asks_for_all = now_ns >= inventory->links_due_ns;
    for (size_t i = 0; i < registry->n_tracked; i++) {
        const Workload *workload = registry->tracked[i]->workload;
        if (!workload || !pod_name_is_missing(&workload->identity) ||
            (!asks_for_all && now_ns >= workload->found_ns + YOUNG_POD_NS))
            continue;
        if (!ARRAY_RESERVE(batch->identities, batch->names_capacity, batch->n_names + 1) ||
            !add_request(batch, registry->tracked[i]->path, false, batch->n_names))
            break;
        batch->identities[batch->n_names++] = workload->identity;
    }
    if (asks_for_all)
        inventory->links_due_ns = now_ns + LINKS_PERIOD_NS;
}

static void take_results(Inventory *inventory, uint64_t now_ns) {
    const Batch *batch = &inventory->batch;
    size_t n_nodes = inventory->files.n_nodes;
    for (size_t i = 0; i < batch->n_requests; i++) {
        const Request *request = &batch->requests[i];
        Tracked *tracked =
            registry_get(inventory->registry, batch->paths.data + request->path_offset);
        Workload *workload = tracked ? tracked->workload : NULL;
        if (workload && request->wants_pages) {
            memcpy(workload->pages, &batch->pages[request->index * n_nodes],
                   n_nodes * sizeof(NodePages));
            workload->read_ns = now_ns;
        } else if (workload) {
            workload->identity = batch->identities[request->index];
        }
    }
    if (batch->wants_nodes) {
        memcpy(inventory->nodes, batch->nodes, n_nodes * sizeof(NodeMemory));
        inventory->nodes_read_ns = inventory->batch_ns;
    }
    if (batch->n_names > 0) {
        inventory->state.has_sought_pod_names = true;
        inventory->state.pod_names = batch->pod_names;
    }
    inventory->state.n_reads += batch->n_reads;
    inventory->state.read_cpu_ns += batch->cpu_ns;
    inventory->state.n_batches++;
    inventory->batch_due_ns =
        inventory->batch_ns + MAX(BATCH_PERIOD_NS, REST_PER_CPU_TIME * batch->cpu_ns);
    inventory->is_reading = false;
}

static void begin_batch(Inventory *inventory, uint64_t now_ns) {
    Batch *batch = &inventory->batch;
    inventory->batch_ns = now_ns;
    inventory->batch_due_ns = now_ns + BATCH_PERIOD_NS;
    buffer_clear(&batch->paths);
    batch->n_requests = batch->n_reads = batch->n_names = 0;
    request_names(inventory, now_ns);
    if (inventory->files.n_nodes > 0) {
        /* Where reads are too slow for all, the busy ones must not go without. */
        request_pages(inventory, true, now_ns);
        request_pages(inventory, false, now_ns);
        batch->wants_nodes = now_ns >= inventory->nodes_due_ns;
    }
    if (batch->wants_nodes)
        inventory->nodes_due_ns = now_ns + inventory->options.period_ns - EARLY_NS;
    if (batch->n_requests == 0 && !batch->wants_nodes)
        return;
    inventory->one_has_left = false;
    inventory->is_reading = inventory->options.has_thread &&
                            pthread_create(&inventory->thread, NULL, run_thread, inventory) == 0;
    if (!inventory->is_reading) {
        read_batch(batch);
        take_results(inventory, now_ns);
    }
}

bool inventory_step(Inventory *inventory, uint64_t now_ns) {
    add_workloads(inventory, now_ns);
    if (inventory->is_reading && pthread_tryjoin_np(inventory->thread, NULL) == 0)
        take_results(inventory, now_ns);
    if (!inventory->is_reading && now_ns >= inventory->batch_due_ns)
        begin_batch(inventory, now_ns);
    /* A slow read of pages holds up that of the nodes too. */
    if (now_ns >= inventory->nodes_read_ns + STALE_NS)
        for (size_t i = 0; i < inventory->files.n_nodes; i++)
            inventory->nodes[i] = inventory->files.nodes[i];
    return inventory->is_reading;
}

void inventory_finish(Inventory *inventory, uint64_t now_ns) {
    if (inventory->is_reading && pthread_join(inventory->thread, NULL) == 0)
        take_results(inventory, now_ns);
}

const InventoryState *inventory_state(const Inventory *inventory) {
    return &inventory->state;
}
