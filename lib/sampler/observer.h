/* How a sampler tells somebody else what it does to each CPU's groups. Counting per cgroup follows
 * the host's counts in this way, and the sampler knows nothing of cgroups. */
#pragma once

#include <stddef.h>

#include "estimate/totals.h"

typedef struct OpenMember {
    int fd;
    uint64_t count; /* At the last read. */
} OpenMember;

/* A group that another sampler has opened, as that one last read it. */
typedef struct KeptGroup {
    const OpenMember *members;
    uint64_t enabled_ns, running_ns;
    bool is_on;
} KeptGroup;

typedef struct GroupList {
    size_t n_groups;
    size_t *groups;
} GroupList;

/* The steps of a visit to one CPU, in the order in which they come. Any may be NULL. @next are the
 * groups that are to be on after the visit. */
typedef struct CpuHooks {
    void (*before_reads)(void *cpu, uint64_t now_ns);
    /* How many members the observer has added to the group. They come last in a read. */
    size_t (*n_added_members)(const void *cpu, size_t group);
    /* @words has room for one more. */
    void (*group_read)(void *cpu, size_t group, uint64_t *words, bool stays_on);
    void (*after_reads)(void *cpu, const GroupList *next, bool ends_round, uint64_t now_ns);
    /* Returns whether the CPU's groups must be opened anew. */
    bool (*start_round)(void *cpu, uint64_t now_ns);
    void (*closing)(void *cpu); /* May come at any point, and also when nothing is open. */
    void (*group_opened)(void *cpu, size_t group, const OpenMember *members);
    /* Comes only for a CPU that is online, and neither in a pause nor at the end. */
    void (*before_enabling)(void *cpu, const GroupList *next);
    void (*group_enabling)(void *cpu, size_t group);
    void (*after_enabling)(void *cpu, bool ends_round, uint64_t now_ns);

    /* In a handover the old observer hears of each group that stays open, and then of closing. The
     * new one hears of those groups in place of their opening. */
    void (*group_leaving)(void *cpu, size_t group);
    void (*group_kept)(void *cpu, size_t group, const KeptGroup *kept);
} CpuHooks;

typedef struct Observer {
    const CpuHooks *hooks;
    void **cpus; /* For each place, the first argument of the hooks. */

    /* Follows a sweep, for one place after another. It is called again, @settle_wait_ns later,
     * until it returns true. @round is NULL unless the sweep ended a round, and has no counts. */
    bool (*settle)(struct Observer *observer, size_t place, const RoundCounts *round,
                   uint64_t now_ns);
    uint64_t settle_wait_ns;
    /* The @host's round has not ended yet, so it can still be corrected. */
    void (*end_round)(struct Observer *observer, Totals *host, uint64_t start_ns, uint64_t end_ns);
    /* Each CGROUP_SWEEP_PERIOD_NS brings a sweep if this is set. Else settle() comes alone, which
     * disturbs no CPU, and must return true. */
    bool needs_sweeps;
} Observer;
