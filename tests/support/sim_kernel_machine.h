/* The hardware that the simulated kernel runs on. Take a preset and change what the test needs. */
#pragma once

#include "host/host.h"

#define SIM_MAX_UNCORES 16
#define SIM_MAX_OFFCORE 4
#define SIM_TYPE_ATOM 10 /* The PMU type of cpu_atom in the presets. */
#define SIM_TYPE_MSR 9
#define SIM_TYPE_ARM 11

/* The first rule that matches an event's config decides. Without one, any general counter does. */
typedef struct SimRule {
    uint64_t config_mask, first, last; /* A list of rules ends with a mask of 0. */
    uint32_t general_mask, fixed_mask;
    bool leaks, needs_pair;
    unsigned extra_register; /* 0, or SIM_LOAD_LATENCY or SIM_FRONTEND, which takes config1. */
} SimRule;

/* The registers that hold a config1. The offcore MSRs come first. */
enum { SIM_LOAD_LATENCY = SIM_MAX_OFFCORE, SIM_FRONTEND, N_SIM_REGISTERS };

typedef struct SimPmu {
    uint32_t type; /* 0 if there is no such PMU. */
    unsigned n_general;
    uint32_t fixed_mask;
    uint64_t offcore_code[SIM_MAX_OFFCORE], offcore_mask[SIM_MAX_OFFCORE];
    const SimRule *rules;      /* May be NULL. */
    uint8_t offcore_events[2]; /* More event codes, which take the offcore codes' umasks. */
    unsigned n_fractions;      /* Of top-down, in PERF_METRICS. */
} SimPmu;

typedef struct SimMachine {
    const char *cpu_id;

    /* CPUs are numbered socket by socket, with siblings next to each other, unless @places gives
     * one place per CPU number. A CPU whose place is not known starts offline. */
    unsigned n_cpus, n_sockets, n_threads_per_core;
    const CpuPlace *places;

    SimPmu core;             /* Type 0 for a guest without a PMU. */
    SimPmu atom;             /* On a hybrid CPU, the PMU of the CPUs from @first_atom_cpu on. */
    unsigned first_atom_cpu; /* 0 for the upper half. */
    size_t n_uncores;
    SimPmu uncores[SIM_MAX_UNCORES]; /* Each socket has each of them. */
    uint32_t msr_type;               /* A second PMU without counters, beside the software one. */

    bool watchdog;            /* A pinned cycles event on each CPU. */
    bool siblings_share_msrs; /* Westmere. */
    bool lacks_offcore_msrs;  /* Offcore events give ENXIO. */
    bool overlooks_disabled;  /* Arm's check of a group skips a leader that is off for good. */
} SimMachine;

/* "westmere-ep", "haswell-ep", "knl", "elkhartlake", "icelake-sp", "sapphirerapids", "alderlake",
 * "diamondrapids", "zen3", "neoverse-n1" or "no-pmu". Each has 4 CPUs and the watchdog. Aborts on
 * another name. */
SimMachine sim_machine(const char *name);
