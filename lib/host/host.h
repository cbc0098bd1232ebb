/* What sysfs and procfs say about this machine, read once into plain values. */
#pragma once

#include "base/arena.h"
#include "base/cpu_set.h"
#include "host/cpu_id.h"

/* Where a CPU sits. The kernel hides this while the CPU is offline. */
typedef struct CpuPlace {
    bool known;
    int socket;
    int numa_node; /* -1 for a CPU that the kernel has put in no node. */
    int core;      /* The lowest CPU number among its siblings. */
} CpuPlace;

typedef struct Pmu {
    const char *name; /* Its folder in /sys/bus/event_source/devices. */
    uint32_t type;
    bool is_core;          /* cpu, cpu_core, cpu_atom or an Arm core PMU. */
    bool has_cpumask;      /* It counts for a socket or die, through the CPUs in @cpus. */
    CpuSet cpus;           /* From `cpumask` or `cpus`; else every possible CPU. */
    CpuSet former_readers; /* All that its `cpumask` has named before. */
} Pmu;

typedef struct Host {
    const char *root; /* Stands before /sys and /proc: "" outside tests. */
    char name[65];
    CpuId cpu_id;
    const char *model_name; /* May be empty. */
    int paranoid;           /* kernel.perf_event_paranoid; 2 if it cannot be read. */
    bool smt;               /* Some core has a second thread, or may get one: a CPU is offline. */
    bool has_mediated_pmu;  /* KVM hands the counters to its guests. */

    CpuSet possible, present, online;
    CpuSet isolated; /* isolcpus and nohz_full. */
    CpuSet nodes;    /* The numbers of the NUMA nodes, with CPUs or without. */
    size_t n_places; /* The highest possible CPU number, plus one. */
    CpuPlace *places;

    size_t n_pmus;
    Pmu *pmus; /* Sorted by name, numbers by value. */

    Arena arena;
} Host;

int host_read(const char *root, Host **ret, Error *error);
Host *host_free(Host *host);
DEFINE_CLEANUP(Host, host_free);

const Pmu *host_find_pmu(const Host *host, const char *name);

/* Fills in what @earlier knew of CPUs that are offline now: their places and their core PMUs. Also
 * notes who used to read each uncore PMU. */
void host_remember(Host *host, const Host *earlier);

/* The present state, not the one in @host. They allocate nothing. */
int host_read_online(const Host *host, CpuSet *ret);
bool host_read_mediated_pmu(const Host *host);
bool host_shows_place(const Host *host, int cpu);
int host_read_cpumask(const Host *host, const char *pmu_name, CpuSet *ret);
