#include "event/generic.h"

#include <string.h>

#include "base/macros.h"
#include "host/perf_abi.h"

#define HARDWARE(name, other_name, event, description)                                             \
    {                                                                                              \
        name, other_name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event, description,                  \
            "PERF_COUNT_HW_" #event                                                                \
    }
#define SOFTWARE(name, other_name, event, description)                                             \
    {                                                                                              \
        name, other_name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event, description,                  \
            "PERF_COUNT_SW_" #event                                                                \
    }
#define CACHE(name, cache, operation, result, description)                                         \
    {                                                                                              \
        name, NULL, PERF_TYPE_HW_CACHE,                                                            \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |                \
                PERF_COUNT_HW_CACHE_RESULT_##result << 16,                                         \
            description, NULL                                                                      \
    }

#define LOADS(prefix, cache, title)                                                                \
    CACHE(prefix "-loads", cache, READ, ACCESS, "Reads that reach " title "."),                    \
        CACHE(prefix "-load-misses", cache, READ, MISS, "Reads that miss " title ".")
#define STORES(prefix, cache, title)                                                               \
    CACHE(prefix "-stores", cache, WRITE, ACCESS, "Writes that reach " title "."),                 \
        CACHE(prefix "-store-misses", cache, WRITE, MISS, "Writes that miss " title ".")
#define PREFETCHES(prefix, cache, title)                                                           \
    CACHE(prefix "-prefetches", cache, PREFETCH, ACCESS, "Prefetches that reach " title "."),      \
        CACHE(prefix "-prefetch-misses", cache, PREFETCH, MISS, "Prefetches that miss " title ".")
#define ALL_ACCESSES(prefix, cache, title)                                                         \
    LOADS(prefix, cache, title), STORES(prefix, cache, title), PREFETCHES(prefix, cache, title)

static const GenericEvent events[] = {
    HARDWARE("cycles", "cpu-cycles", CPU_CYCLES, "Core cycles while the CPU is not halted."),
    HARDWARE("instructions", NULL, INSTRUCTIONS, "Instructions retired."),
    HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES, "Unhalted cycles at a constant rate."),
    HARDWARE("bus-cycles", NULL, BUS_CYCLES, "Cycles of the bus clock."),
    HARDWARE("cache-references", NULL, CACHE_REFERENCES, "Cache accesses, often the last level's."),
    HARDWARE("cache-misses", NULL, CACHE_MISSES, "Cache misses, often the last level's."),
    HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS, "Branches retired."),
    HARDWARE("branch-misses", NULL, BRANCH_MISSES, "Mispredicted branches."),
    HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND,
             "Cycles in which the front end supplies nothing."),
    HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND,
             "Cycles in which the back end accepts nothing."),

    ALL_ACCESSES("L1-dcache", L1D, "the L1 data cache"),
    LOADS("L1-icache", L1I, "the L1 instruction cache"),
    PREFETCHES("L1-icache", L1I, "the L1 instruction cache"),
    ALL_ACCESSES("LLC", LL, "the last-level cache"),
    ALL_ACCESSES("dTLB", DTLB, "the data TLB"),
    LOADS("iTLB", ITLB, "the instruction TLB"),
    LOADS("branch", BPU, "the branch predictor"),
    ALL_ACCESSES("node", NODE, "the local node's memory"),

    SOFTWARE("cpu-clock", NULL, CPU_CLOCK, "Nanoseconds, idle ones included."),
    SOFTWARE("task-clock", NULL, TASK_CLOCK, "Nanoseconds; on a whole CPU, idle ones included."),
    SOFTWARE("page-faults", "faults", PAGE_FAULTS, "Page faults."),
    SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN, "Page faults that needed no I/O."),
    SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ, "Page faults that waited for I/O."),
    SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES, "Switches from one task to another."),
    SOFTWARE("cgroup-switches", NULL, CGROUP_SWITCHES, "Switches to a task in another cgroup."),
    SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS, "Tasks that came from another CPU."),
    SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS, "Unaligned accesses that trapped."),
    SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS, "Instructions that the kernel emulated."),
};

const GenericEvent *generic_event(size_t index) {
    return index < ARRAY_SIZE(events) ? &events[index] : NULL;
}

const GenericEvent *generic_find(const char *name) {
    for (size_t i = 0; i < ARRAY_SIZE(events); i++)
        if (strcasecmp(events[i].name, name) == 0 ||
            (events[i].other_name && strcasecmp(events[i].other_name, name) == 0))
            return &events[i];
    return NULL;
}

/* In the order of the kernel's numbers. */
typedef const char *const Synonyms[6];
static Synonyms caches[] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "branches", "bpu", "btb", "bpc"},
    {"node"},
};
static Synonyms cache_constants[ARRAY_SIZE(caches)] = {{"L1D"},  {"L1I"}, {"LL"},  {"DTLB"},
                                                       {"ITLB"}, {"BPU"}, {"NODE"}};
static Synonyms operations[] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static Synonyms results[] = {{"refs", "Reference", "ops", "access"}, {"misses", "miss"}};

/* Moves *cursor past a synonym and the @separator behind it. Returns its row, or -1. */
static int take_word(const char **cursor, char separator, Synonyms *rows, size_t n_rows) {
    for (size_t row = 0; row < n_rows; row++)
        for (const char *const *word = rows[row]; *word; word++) {
            if (strncasecmp(*cursor, *word, strlen(*word)) != 0)
                continue;
            const char *end = *cursor + strlen(*word);
            if (*end == '\0' || (*end == separator && end[1] != '\0')) {
                *cursor = end + (*end == separator);
                return (int)row;
            }
        }
    return -1;
}

/* Reads a cache of @names, then perhaps an operation and a result in either order. An operation
 * that is left out is a read. */
static const GenericEvent *parse_cache(const char *name, char separator, Synonyms *names,
                                       int usual_result) {
    int cache = take_word(&name, separator, names, ARRAY_SIZE(caches));
    int result = take_word(&name, separator, results, ARRAY_SIZE(results));
    int operation = take_word(&name, separator, operations, ARRAY_SIZE(operations));
    if (result < 0)
        result = take_word(&name, separator, results, ARRAY_SIZE(results));
    if (cache < 0 || name[0] != '\0')
        return NULL;
    result = result < 0 ? usual_result : result;
    uint64_t config = (uint64_t)(cache | MAX(operation, 0) << 8 | result << 16);
    for (size_t i = 0; i < ARRAY_SIZE(events); i++)
        if (events[i].type == PERF_TYPE_HW_CACHE && events[i].config == config)
            return &events[i];
    return NULL;
}

const GenericEvent *generic_find_cache(const char *name) {
    return parse_cache(name, '-', caches, PERF_COUNT_HW_CACHE_RESULT_ACCESS);
}

const GenericEvent *generic_find_constant(const char *name) {
    for (size_t i = 0; i < ARRAY_SIZE(events); i++)
        if (events[i].constant && strcasecmp(events[i].constant, name) == 0)
            return &events[i];
    /* Unlike perf, libpfm4 counts misses unless it is told otherwise. */
    static const char prefix[] = "PERF_COUNT_HW_CACHE_";
    if (strncasecmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    return parse_cache(name + strlen(prefix), ':', cache_constants,
                       PERF_COUNT_HW_CACHE_RESULT_MISS);
}
