/* The method that reads records, for hosts that refuse BPF. Each group gets one more member, a
 * software event whose samples hold the group's counts: no counter is needed, and no descriptor per
 * cgroup.
 *
 * That member samples every switch of tasks. Switches of cgroups would be fewer, but moving a task
 * writes no record, so its new cgroup would get what the old one's other tasks had just counted.
 *
 * Two more events share the CPU's ring. Its owner hears of new cgroups. The timer runs until it has
 * named a task that does not leave its CPU. If any of this fails, the host's counts lose nothing.
 */
#pragma once

#include "attribution/attribution.h"
#include "attribution/method.h"
#include "attribution/ring.h"
#include "sampler/context.h"
#include "workload/registry.h"

/* What all cgroup samplers share. */
typedef struct RingPool {
    Method method; /* Its functions take a CgroupSampler. */
    Context *context;
    Registry *registry;
    size_t ring_bytes;
    size_t n_descriptors, max_descriptors; /* The host's counts come first. */
    uint64_t retry_wait_ns;
    uint64_t scratch[RING_MAX_RECORD_WORDS];
} RingPool;

typedef struct CgroupSampler {
    RingPool *pool;
    const Plan *plan;
    int cpu;
    SyscallError failure;
    bool was_tried;    /* To open the ring, since the CPU was last closed. */
    uint64_t retry_ns; /* When to try again after a fault. */

    int owner_fd, timer_fd; /* Valid while there is a ring. */
    struct perf_event_mmap_page *ring;
    size_t ring_bytes;
    bool is_tracking, timer_is_on, has_switched;
    uint64_t timer_id, timer_started_ns;

    struct SwitchMember {
        int fd; /* Negative if the group has none. */
        uint64_t id;
        uint64_t enabled_ns, running_ns; /* The group's times when it joined. */
    } * members;
    Attribution attribution;
} CgroupSampler;

/* Sizes the rings for @n_rings. */
void ring_pool_init(RingPool *pool, Context *context, Registry *registry, size_t n_rings);
/* Tries a ring's owner on @cpu, and never enables it. */
SyscallError cgroup_sampler_probe(Kernel *kernel, int cpu);
