/* What the built-in tables know of one kind of core. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/measure.h"
#include "host/cpu_id.h"
#include "host/pmu_syntax.h"

#define FIXED_INSTRUCTIONS 0x1U /* Bits of a mask of fixed counters, numbered as Intel does. */
#define FIXED_CYCLES 0x2U       /* Also Arm's cycle counter. */
#define FIXED_REFERENCE_CYCLES 0x4U
#define FIXED_SLOTS 0x8U
#define FIXED_UNCORE 0x1U /* The one that an uncore unit may have, for its clock. */

#define MAX_COUNTERS 32 /* Of either kind, so that a mask of them has 32 bits. */
#define ANY_GENERAL_COUNTER UINT32_MAX
#define MAX_OFFCORE_MSRS 4

/* What one logical CPU or uncore unit can count at once. */
typedef struct PmuLimits {
    unsigned n_general;
    uint32_t fixed_mask;
    unsigned n_reserved; /* General counters to leave free for others. */
    bool is_uncore;      /* No NMI watchdog takes a counter there. */
    bool smt;            /* SMT siblings are online, or may come online. */
    /* Event and umask that select each offcore MSR; 0 for those that it lacks. */
    uint64_t offcore_code[MAX_OFFCORE_MSRS];
} PmuLimits;

/* What the kernel demands for one hardware event. */
typedef struct Constraint {
    uint32_t general_mask; /* The general counters that can count it. */
    uint32_t fixed_mask;   /* The fixed counters that can. */
    uint8_t offcore_msrs;  /* Bit N: config1 fits offcore MSR N. It has one bit, all or none. */
    uint16_t extra_msr;    /* Another MSR that holds config1, one value at a time; else 0. */
    bool leaks_to_sibling; /* With SMT on, it caps both threads at half of the general counters. */
    bool needs_pair;       /* It takes an even counter and the next one. */
    bool needs_slots; /* It is a top-down fraction of the slots counter, which must lead its group.
                       */
    /* The bits that it needs in the filter register of its uncore unit, and their values. */
    uint64_t filter_mask, filter;
} Constraint;

/* An event of a built-in metric, under the label that it has on every CPU. */
typedef struct ModelInput {
    const char *name;         /* As the formula spells it: "dram_reads". */
    uint64_t config, config1; /* Its encoding, if it is an event of the core's PMU. */
    /* Else its spec and any unit. If @counts_per_unit is 0, the kernel must give it that unit. */
    const char *spec, *unit;
    uint64_t counts_per_unit;
} ModelInput;

/* A built-in metric as one core measures it. Vendor files never change it. */
typedef struct ModelMetric {
    const char *name, *help;
    const char *set; /* The name that asks for it and others at once, such as "topdown"; or NULL. */
    const char *expr; /* Over @inputs, generic events and `seconds`. NULL if it is unsupported. */
    const char *requests; /* Which requests it covers, as a label value: "demand_data". */
    Bound bound;
    Bound bound_with_clusters; /* It applies where a socket has several NUMA nodes. */
    const char *caveat; /* What to know when reading it, or why it is unsupported. May be NULL. */
    size_t n_inputs;
    const ModelInput *inputs;

    /* A metric that needs the PMU of a @device outside the cores has no @expr itself. A host gets
     * the first definition in the list @next_try whose events it has, or else is told @remedy. */
    const char *device, *remedy;
    const struct ModelMetric *next_try;
    bool counts_bytes; /* Its definitions are "READS, WRITES", two sums of inputs in MiB. */
    bool is_total;     /* Its definitions are sums, and it is exported as a counter. */
    SharedFamily family;
} ModelMetric;

typedef struct CoreModel {
    bool listed;           /* If false, no table knows this CPU and the limits are a guess. */
    const char *core_type; /* "performance" or "efficiency" on a hybrid CPU, else NULL. */
    const char *pmu_name;  /* "cpu", "cpu_core" or "cpu_atom"; NULL for the host's only core PMU. */
    unsigned n_general, n_general_without_smt;
    uint32_t fixed_mask;
    uint64_t offcore_code[MAX_OFFCORE_MSRS];
    uint64_t offcore_mask[MAX_OFFCORE_MSRS]; /* What the kernel accepts. */
    uint16_t offcore_address;                /* Of the first MSR. The others follow it. */
    const char *offcore_field; /* The name of their value in the PMU's format/ folder. */
    PmuSyntax usual; /* Only aliases: those that a kernel shows if it can count all of this CPU. */

    size_t n_metrics;
    const ModelMetric *metrics; /* Every built-in formula, supported or not. */
} CoreModel;

/* Returns the built-in metric called @name, or NULL. Every model has the same names. */
const ModelMetric *model_find_metric(const CoreModel *model, const char *name);
bool model_has_set(const CoreModel *model, const char *name);
bool model_metric_is_in_set(const ModelMetric *metric, const char *name);

#define CATALOG_BUILT_IN "built-in"

/* A named event of one kind of core. Texts that do not apply are NULL. */
typedef struct CatalogEvent {
    const char *name;
    uint64_t config, config1; /* As they are given to the kernel. */
    Constraint constraint;
    const char *source; /* CATALOG_BUILT_IN, or the file that gave the encoding. */
    const char *description, *errata;
    bool deprecated;
    const char *successor;
    const char *caveat;   /* What to know when reading its count. */
    const char *repair;   /* How the encoding differs from the vendor's, and why. */
    const char *conflict; /* How a source disagrees with the built-in table, or was skipped. */
    const char *unusable; /* Why it cannot be counted. Then the encoding means nothing. */
} CatalogEvent;

/* These return how many offcore MSRs a CPU with these @codes has, as a number and as a mask like
 * that in Constraint. They assume two if no codes are known. */
unsigned offcore_count_msrs(const uint64_t codes[MAX_OFFCORE_MSRS]);
uint8_t offcore_all_msrs(const uint64_t codes[MAX_OFFCORE_MSRS]);
/* Returns the event @config, changed to take its value from the offcore MSR number @msr. */
uint64_t offcore_select_msr(const uint64_t codes[MAX_OFFCORE_MSRS], uint64_t config, unsigned msr);
/* Does the same if the mask @msrs leaves only one MSR, and else returns @config. */
uint64_t offcore_select_only_msr(const uint64_t codes[MAX_OFFCORE_MSRS], uint64_t config,
                                 uint8_t msrs);

/* A CPU that has a table. */
typedef struct ListedCpu {
    char name[64]; /* Its microarchitecture. */
    CpuId example;
} ListedCpu;
