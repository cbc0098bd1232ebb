/* The names of the tracked cgroups, and where their pages are.
 *
 * Both come from files that can be slow, so a thread reads them, a batch at a time. It works on
 * copies, and shares nothing with its caller until it has ended: no lock is needed, and no step
 * waits for it. */
#pragma once

#include "workload/memory.h"
#include "workload/registry.h"
#include "workload/shapes.h"

typedef struct Workload {
    Identity identity;
    uint64_t found_ns;
    uint64_t due_ns, read_ns; /* Of its pages. Both start as 0. */
    NodePages pages[];        /* One for each node. */
} Workload;

/* Returns NULL unless they were read in the last five minutes. @workload may be NULL. */
const NodePages *workload_fresh_pages(const Workload *workload, uint64_t now_ns);

typedef struct InventoryOptions {
    const char *root;    /* Stands before /sys, /proc and /var. */
    const CpuSet *nodes; /* The numbers of the NUMA nodes. Only inventory_new() looks at them. */
    uint64_t period_ns;  /* Between two reads of a cgroup's pages, as long as reads are cheap. */
    bool works_at_once;  /* A short run cannot spread its first scan and its reads. */
    bool has_thread;     /* Else a step reads its batch itself, as a simulated clock needs. */
} InventoryOptions;

typedef struct InventoryState {
    size_t n_nodes; /* 0 unless the config asks for placement. */
    const NodeMemory *nodes;
    uint64_t n_reads, read_cpu_ns; /* Of cgroups, since the start. */
    uint64_t n_batches;
    bool has_sought_pod_names;
    Unavailable pod_names; /* As of the last try. */
} InventoryState;

typedef struct Inventory Inventory;

/* Borrows @registry. Returns 0 or -ENOMEM. */
int inventory_new(Registry *registry, const InventoryOptions *options, Inventory **ret);
/* A read that is under way ends in the background. */
Inventory *inventory_free(Inventory *inventory);
DEFINE_CLEANUP(Inventory, inventory_free);

/* Begins the first scan, and takes what @old, which may be NULL, knows of the tracked cgroups.
 * Returns 0 or -ENOMEM. */
int inventory_start(Inventory *inventory, const Inventory *old, uint64_t now_ns);

/* Gives each tracked path its Workload, unless memory runs out. Takes the results of a batch that
 * has ended, and begins the next one if it is due. Call it about once a second, and sooner after it
 * has returned true, which means that a batch is under way. */
bool inventory_step(Inventory *inventory, uint64_t now_ns);
/* Waits for the batch that is under way, and takes its results. */
void inventory_finish(Inventory *inventory, uint64_t now_ns);

const InventoryState *inventory_state(const Inventory *inventory);
