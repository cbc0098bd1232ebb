/* Writes the sysfs and procfs of a described machine into a scratch folder. Aborts on failure. */
#pragma once

#include "base/cpu_set.h"

#define FAKE_HASWELL_EP "GenuineIntel-6-3F-2"

#define FAKE_TYPE_CPU 4 /* Also cpu_core. */
#define FAKE_TYPE_ATOM 8
#define FAKE_TYPE_ARM 9
#define FAKE_TYPE_MSR 10
#define FAKE_TYPE_FIRST_UNCORE 20 /* The instances count up from here, in the order given. */

/* A family of PMUs that count per socket, each through the socket's first online CPU. */
typedef struct FakeUncore {
    const char *name;
    unsigned n_instances; /* NAME_0 and so on. With 0 there is one, called NAME. */
    /* Path and text in turn, up to a NULL: "format/event", "config:0-7", "events/clockticks"... */
    const char *const *files;
} FakeUncore;

/* Haswell-EP's memory controller, with cas_count_read (0x304) and cas_count_write (0xc04). */
extern const char *const fake_imc_files[];

/* Every field may be left out. CPUs are numbered as on Intel servers: the first threads of all
 * cores, socket by socket, then the second threads. */
typedef struct FakeMachine {
    const char *cpu_id; /* Or a MIDR. Default: FAKE_HASWELL_EP. Its vendor decides the format/. */
    unsigned n_sockets, nodes_per_socket, cores_per_node, threads_per_core; /* Default: 1. */
    unsigned n_memory_nodes; /* Nodes without CPUs, after the others. */
    unsigned n_atom_cores;   /* Makes it hybrid: further cores in the last node, numbered last. */
    const char *holes;       /* A list of CPU numbers that the numbering skips. */
    const char *offline, *isolated, *nohz_full; /* CPU lists. */
    bool no_numa, no_pmu, no_offcore_rsp;
    bool has_aperf;       /* As every x86 server has, but hardly any guest. */
    unsigned n_fractions; /* Of top-down: 0, 4 or 8. Atom cores then have their plain aliases. */
    const char *paranoid; /* Default: "2". */
    FakeUncore uncore[3];
} FakeMachine;

typedef struct FakeCpu {
    int socket, numa_node;
    int core;         /* The lowest CPU number among its siblings, online or not. */
    int next_sibling; /* -1 after the last. */
    bool is_atom;
} FakeCpu;

/* Tests may read all of this, and change files below @root with scratch_write(). */
typedef struct FakeHost {
    char *root;
    FakeMachine machine; /* With the defaults filled in. Its texts are borrowed. */
    CpuSet present, online;
    CpuSet uncore_readers;
    FakeCpu cpus[MAX_CPUS];
} FakeHost;

FakeHost *fake_host_new(const FakeMachine *machine);
FakeHost *fake_host_free(FakeHost *fake);
DEFINE_CLEANUP(FakeHost, fake_host_free);

/* As the kernel shows it: an offline CPU has no topology and is in no list of siblings, node or
 * hybrid PMU, and the uncore PMUs move to another CPU of its socket and stay there. */
void fake_host_set_online(FakeHost *fake, int cpu, bool online);
