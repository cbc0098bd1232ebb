/* The limits are those of arch/x86/events in Linux 6.1, and for Diamond Rapids in 7.3. */
#include "support/sim_kernel_machine.h"

#include <linux/perf_event.h>
#include <string.h>

#define ANY UINT32_MAX
#define WITH_FILTERS UINT64_C(0xffa4ffff) /* Event, umask, edge, any thread, invert and cmask. */

#define CODES(first_code, last_code, mask)                                                         \
    .config_mask = 0xff, .first = (first_code), .last = (last_code), .general_mask = (mask)
#define UMASKED(code, mask)                                                                        \
    .config_mask = 0xffff, .first = (code), .last = (code), .general_mask = (mask)
#define FIXED(code, counter, mask)                                                                 \
    .config_mask = WITH_FILTERS, .first = (code), .last = (code), .general_mask = (mask),          \
    .fixed_mask = 1U << (counter)
/* clang-format off */
#define FIXED_THREE {FIXED(0xc0, 0, ANY)}, {FIXED(0x3c, 1, ANY)}, {FIXED(0x300, 2, 0)}
/* clang-format on */

static const SimRule atom_rules[] = {FIXED_THREE, {0}};

static const SimRule westmere_rules[] = {
    FIXED_THREE,
    {UMASKED(0x100b, ANY), .extra_register = SIM_LOAD_LATENCY},
    {CODES(0x51, 0x51, 0x3)},
    {CODES(0x60, 0x60, 0x1)},
    {CODES(0x63, 0x63, 0x3)},
    {CODES(0xb3, 0xb3, 0x1)},
    {0},
};

static const SimRule haswell_rules[] = {
    FIXED_THREE,
    {UMASKED(0x148, 0x4)},
    {UMASKED(0x1c0, 0x2)},
    {UMASKED(0x1cd, 0x8), .extra_register = SIM_LOAD_LATENCY},
    {CODES(0xcd, 0xcd, 0x8)},
    {UMASKED(0x8a3, 0x4)},
    {UMASKED(0xca3, 0x4)},
    {UMASKED(0x4a3, 0xf)},
    {CODES(0xd0, 0xd3, 0xf), .leaks = true},
    {0},
};

static const SimRule icelake_rules[] = {
    FIXED_THREE,
    {FIXED(0x1c0, 0, ANY)},
    {FIXED(0x100, 0, 0)},
    {FIXED(0x400, 3, 0)},
    {UMASKED(0x1cd, ANY), .extra_register = SIM_LOAD_LATENCY},
    {UMASKED(0x1c6, ANY), .extra_register = SIM_FRONTEND},
    {CODES(0x03, 0x0a, 0xf)},
    {CODES(0x1f, 0x28, 0xf)},
    {CODES(0x32, 0x32, 0xf)},
    {CODES(0x48, 0x56, 0xf)},
    {CODES(0x60, 0x8b, 0xf)},
    {UMASKED(0x4a3, ANY)},
    {UMASKED(0x10a3, ANY)},
    {UMASKED(0x14a3, ANY)},
    {CODES(0xa3, 0xa3, 0xf)},
    {CODES(0xa8, 0xb0, 0xf)},
    {CODES(0xb7, 0xbd, 0xf)},
    {CODES(0xd0, 0xe6, 0xf)},
    {CODES(0xef, 0xf4, 0xf)},
    {0},
};

static const SimRule golden_cove_rules[] = {
    FIXED_THREE,
    {FIXED(0x100, 0, 0)},
    {FIXED(0x400, 3, 0)},
    {UMASKED(0x1cd, ANY), .extra_register = SIM_LOAD_LATENCY},
    {UMASKED(0x1c6, ANY), .extra_register = SIM_FRONTEND},
    {CODES(0x2e, 0x2e, ANY)},
    {CODES(0x3c, 0x3c, ANY)},
    {CODES(0x01, 0x8f, 0xf)},
    {UMASKED(0x1a3, 0xf)},
    {UMASKED(0x2a3, 0xf)},
    {UMASKED(0x8a3, 0xf)},
    {UMASKED(0x4a4, 0x1)},
    {UMASKED(0x8a4, 0x1)},
    {UMASKED(0x2cd, 0x1)},
    {CODES(0xce, 0xce, 0x1)},
    {CODES(0xd0, 0xdf, 0xf)},
    {0},
};

static const SimRule panther_cove_rules[] = {
    FIXED_THREE,
    {FIXED(0x100, 0, 0)},
    {FIXED(0x400, 3, 0)},
    {UMASKED(0x1cd, 0xfc), .extra_register = SIM_LOAD_LATENCY},
    {CODES(0x20, 0x20, 0xf)},
    {CODES(0xd0, 0xd1, 0xf)},
    {CODES(0xd6, 0xd6, 0xf)},
    {UMASKED(0x4a4, 0x1)},
    {UMASKED(0x1b1, 0x8)},
    {0},
};

static const SimRule zen_rules[] = {
    {.config_mask = 0xf000000ff, .first = 3, .last = 3, .general_mask = 0x15, .needs_pair = true},
    {0},
};

/* The watchdog has x86's code for cycles on every machine. */
static const SimRule arm_rules[] = {{FIXED(0x11, 1, ANY)}, {FIXED(0x3c, 1, ANY)}, {0}};

static const struct Preset {
    const char *name;
    SimMachine machine;
} presets[] = {
    {"westmere-ep",
     {.cpu_id = "GenuineIntel-6-2C-2",
      .n_sockets = 2,
      .n_threads_per_core = 2,
      .core = {PERF_TYPE_RAW, 4, 0x7, {0x1b7, 0x1bb}, {0xffff, 0xffff}, westmere_rules},
      .siblings_share_msrs = true}},
    {"haswell-ep",
     {.cpu_id = "GenuineIntel-6-3F-2",
      .n_sockets = 2,
      .n_threads_per_core = 2,
      .core =
          {PERF_TYPE_RAW, 4, 0x7, {0x1b7, 0x1bb}, {0x3fffff8fff, 0x3fffff8fff}, haswell_rules}}},
    {"knl",
     {.cpu_id = "GenuineIntel-6-57-1",
      .n_sockets = 1,
      .n_threads_per_core = 4,
      .core = {PERF_TYPE_RAW, 2, 0x7, {0x1b7, 0x2b7}, {0x799ffbb6e7, 0x399ffbffe7}, atom_rules}}},
    {"elkhartlake",
     {.cpu_id = "GenuineIntel-6-96-1",
      .n_sockets = 1,
      .n_threads_per_core = 1,
      .core = {PERF_TYPE_RAW,
               4,
               0x7,
               {0x1b7, 0x2b7},
               {0x800ff0ffffff9fff, 0xff0ffffff9fff},
               atom_rules}}},
    {"icelake-sp",
     {.cpu_id = "GenuineIntel-6-6A-6",
      .n_sockets = 2,
      .n_threads_per_core = 2,
      .core = {PERF_TYPE_RAW,
               8,
               0xf,
               {0x1b7, 0x1bb},
               {0x3fffffbfff, 0x3fffffbfff},
               icelake_rules,
               .n_fractions = 4}}},
    {"sapphirerapids",
     {.cpu_id = "GenuineIntel-6-8F-8",
      .n_sockets = 2,
      .n_threads_per_core = 2,
      .core = {PERF_TYPE_RAW,
               8,
               0xf,
               {0x12a, 0x12b},
               {0x3fffffffff, 0x3fffffffff},
               golden_cove_rules,
               .n_fractions = 8}}},
    {"alderlake",
     {.cpu_id = "GenuineIntel-6-97-2",
      .n_sockets = 1,
      .n_threads_per_core = 1,
      .core = {PERF_TYPE_RAW,
               8,
               0xf,
               {0x12a, 0x12b},
               {0x3fffffffff, 0x3fffffffff},
               golden_cove_rules,
               .n_fractions = 8},
      .atom = {SIM_TYPE_ATOM, 6, 0x7, {0x1b7, 0x2b7}, {0x3fffffffff, 0x3fffffffff}, atom_rules}}},
    {"diamondrapids",
     {.cpu_id = "GenuineIntel-19-1-0",
      .n_sockets = 2,
      .n_threads_per_core = 1,
      .core = {PERF_TYPE_RAW,
               8,
               0xf,
               {0x12a, 0x22a, 0x42a, 0x82a},
               {0x40ffffff0000ffff, 0x40ffffff0000ffff, 0x40ffffff0000ffff, 0x40ffffff0000ffff},
               panther_cove_rules,
               {0x4f, 0xd6},
               8}}},
    {"zen3",
     {.cpu_id = "AuthenticAMD-25-1-1",
      .n_sockets = 2,
      .n_threads_per_core = 1,
      .core = {.type = PERF_TYPE_RAW, .n_general = 6, .rules = zen_rules}}},
    {"neoverse-n1",
     {.cpu_id = "0x00000000413fd0c1",
      .n_sockets = 1,
      .n_threads_per_core = 1,
      .core = {SIM_TYPE_ARM, 6, 0x2, .rules = arm_rules},
      .overlooks_disabled = true}},
    {"no-pmu", {.cpu_id = "GenuineIntel-6-3F-2", .n_sockets = 1, .n_threads_per_core = 1}},
};

SimMachine sim_machine(const char *name) {
    for (size_t i = 0; i < ARRAY_SIZE(presets); i++) {
        if (strcmp(presets[i].name, name) != 0)
            continue;
        SimMachine machine = presets[i].machine;
        machine.n_cpus = 4;
        machine.watchdog = true;
        machine.msr_type = SIM_TYPE_MSR;
        return machine;
    }
    abort();
}
