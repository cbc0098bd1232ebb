#include "attribution/cgroup_sampler.h"

#include <string.h>

/* Long enough that a slow CPU gets on with its work until the timer is disabled. */
#define TIMER_PERIOD_NS (2 * NS_PER_MS)
#define TIMER_PATIENCE_NS (20 * NS_PER_MS)

/* Up to 512 KiB and a page for each CPU, the kernel does not charge RLIMIT_MEMLOCK. */
#define LARGEST_RING_BYTES ((size_t)512 << 10)
#define USUAL_LEAST_RING_BYTES ((size_t)128 << 10)
#define ALL_RINGS_BYTES ((size_t)16 << 20)

/* A sample is these words after its header, with a group's counts between them if it has any. */
enum { SAMPLE_ID = 1, SAMPLE_READ, BARE_SAMPLE_WORDS };

static struct perf_event_attr sampling_attributes(uint64_t config, uint64_t period) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CGROUP,
        .disabled = 1,
    };
}

static struct perf_event_attr owner_attributes(void) {
    struct perf_event_attr attr = sampling_attributes(PERF_COUNT_SW_DUMMY, 1);
    attr.read_format = GROUP_READ_FORMAT;
    attr.cgroup = 1;
    /* The kernel announces cgroups only to events that want other side records too. Without
     * `comm`, this kind gives none. */
    attr.comm_exec = 1;
    return attr;
}

SyscallError cgroup_sampler_probe(Kernel *kernel, int cpu) {
    struct perf_event_attr attr = owner_attributes();
    int fd = kernel->map_ring ? kernel->open_event(kernel, &attr, cpu, -1) : -ENOENT;
    if (fd < 0)
        return (SyscallError){.code = -fd, .step = SYSCALL_PROBE, .cpu = cpu};
    kernel->close_event(kernel, fd);
    return (SyscallError){0};
}

static void cpu_done(void *cpu) {
    attribution_done(&((CgroupSampler *)cpu)->attribution);
}

static void *add_cpu(Method *method, const Plan *plan, int cpu, Arena *arena) {
    CgroupSampler *sampler = ARENA_NEW(arena, CgroupSampler, 1);
    struct SwitchMember *members = ARENA_NEW(arena, struct SwitchMember, plan->n_groups + 1);
    if (!sampler || !members)
        return NULL;
    *sampler =
        (CgroupSampler){.pool = (RingPool *)method, .plan = plan, .cpu = cpu, .members = members};
    for (size_t i = 0; i <= plan->n_groups; i++)
        members[i].fd = -1;
    if (attribution_init(&sampler->attribution, plan, arena) >= 0)
        return sampler;
    cpu_done(sampler);
    return NULL;
}

static Kernel *kernel_of(const CgroupSampler *sampler) {
    return sampler->pool->context->kernel;
}

static void set_failure(CgroupSampler *sampler, int r, SyscallStep step) {
    sampler->pool->context->problems_changed |= sampler->failure.code != -r;
    sampler->failure = (SyscallError){.code = -r, .step = step, .cpu = sampler->cpu};
}

static int open_event(CgroupSampler *sampler, const struct perf_event_attr *attr, int leader_fd) {
    RingPool *pool = sampler->pool;
    if (pool->n_descriptors >= pool->max_descriptors)
        return -EMFILE;
    int fd = context_open(pool->context, attr, sampler->cpu, leader_fd);
    pool->n_descriptors += fd >= 0;
    return fd;
}

static void close_event(CgroupSampler *sampler, int fd) {
    context_close(sampler->pool->context, fd);
    sampler->pool->n_descriptors--;
}

/* Opens an event that writes to the CPU's ring, under *ret_id. */
static int open_writer(CgroupSampler *sampler, const struct perf_event_attr *attr, int leader_fd,
                       uint64_t *ret_id) {
    Kernel *kernel = kernel_of(sampler);
    int fd = open_event(sampler, attr, leader_fd);
    if (fd < 0)
        return fd;
    int r = kernel->share_ring(kernel, fd, sampler->owner_fd);
    if (r >= 0)
        r = kernel->event_id(kernel, fd, ret_id);
    if (r < 0)
        close_event(sampler, fd);
    return r < 0 ? r : fd;
}

/* A smaller ring is better than none, when locked memory is short. */
static int map_ring(CgroupSampler *sampler) {
    Kernel *kernel = kernel_of(sampler);
    int r = -ENOMEM;
    for (sampler->ring_bytes = sampler->pool->ring_bytes;
         sampler->ring_bytes >= (size_t)getpagesize(); sampler->ring_bytes /= 2) {
        r = kernel->map_ring(kernel, sampler->owner_fd, sampler->ring_bytes, &sampler->ring);
        if (r != -EPERM && r != -ENOMEM)
            break;
    }
    return r;
}

static void close_ring(CgroupSampler *sampler) {
    if (sampler->ring)
        kernel_of(sampler)->unmap_ring(kernel_of(sampler), TAKE(sampler->ring),
                                       sampler->ring_bytes);
    close_event(sampler, sampler->owner_fd);
    sampler->is_tracking = sampler->timer_is_on = false;
}

static void open_ring(CgroupSampler *sampler) {
    struct perf_event_attr attr = owner_attributes();
    sampler->was_tried = true;
    sampler->retry_ns = context_now_ns(sampler->pool->context) + sampler->pool->retry_wait_ns;
    sampler->owner_fd = open_event(sampler, &attr, -1);
    set_failure(sampler, MIN(sampler->owner_fd, 0), SYSCALL_OPEN);
    if (sampler->owner_fd < 0)
        return;

    int r = map_ring(sampler);
    attr = sampling_attributes(PERF_COUNT_SW_CPU_CLOCK, TIMER_PERIOD_NS);
    sampler->timer_fd = r < 0 ? r : open_writer(sampler, &attr, -1, &sampler->timer_id);
    if (sampler->timer_fd < 0) {
        set_failure(sampler, sampler->timer_fd, r < 0 ? SYSCALL_MAP : SYSCALL_OPEN);
        close_ring(sampler);
    }
}

static void add_member(CgroupSampler *sampler, size_t group, int leader_fd) {
    struct perf_event_attr attr = sampling_attributes(PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
    attr.sample_type |= PERF_SAMPLE_READ;
    /* Today's kernels give all samples of one switch the identifier of the first. */
    attr.read_format = GROUP_READ_FORMAT | PERF_FORMAT_ID;
    attr.disabled = 0;

    struct SwitchMember *member = &sampler->members[group];
    member->enabled_ns = member->running_ns = 0;
    member->fd = open_writer(sampler, &attr, leader_fd, &member->id);
    if (member->fd < 0)
        set_failure(sampler, member->fd, SYSCALL_OPEN);
}

static void group_opened(void *cpu, size_t group, const OpenMember *members) {
    CgroupSampler *sampler = cpu;
    if (!sampler->was_tried)
        open_ring(sampler);
    if (sampler->ring && plan_group_has_records(sampler->plan, group))
        add_member(sampler, group, members[0].fd);
}

/* A record has the member's own times, and a read has the leader's. To learn exactly how far they
 * are apart, the group is off for the moment in which the member joins. */
static void group_kept(void *cpu, size_t group, const KeptGroup *kept) {
    CgroupSampler *sampler = cpu;
    Kernel *kernel = kernel_of(sampler);
    uint64_t *words = sampler->pool->scratch;
    size_t n_members = sampler->plan->groups[group].n_members;
    words[READ_ENABLED] = kept->enabled_ns;
    words[READ_RUNNING] = kept->running_ns;
    for (size_t i = 0; i < n_members; i++)
        words[READ_FIRST_COUNT + i] = kept->members[i].count;
    attribution_start_from(&sampler->attribution, group, words);

    int fd = kept->members[0].fd;
    if (!sampler->was_tried)
        open_ring(sampler);
    if (kept->is_on)
        attribution_enabled(&sampler->attribution, group);
    if (!sampler->ring || !plan_group_has_records(sampler->plan, group))
        return;
    if (kept->is_on) {
        /* Linux 6.16.12 would forget what cpu-clock has counted since its last read. */
        kernel->read_group(kernel, fd, words, READ_FIRST_COUNT + n_members);
        kernel->disable_group(kernel, fd);
        kernel->read_group(kernel, fd, words, READ_FIRST_COUNT + n_members);
        words[READ_FIRST_COUNT + n_members] = 0;
        attribution_skip_to(&sampler->attribution, group, words);
    }
    add_member(sampler, group, fd);
    sampler->members[group].enabled_ns = words[READ_ENABLED];
    sampler->members[group].running_ns = words[READ_RUNNING];
    if (kept->is_on)
        kernel->enable_group(kernel, fd); /* If it fails, the next read finds the group dead. */
}

static void closing(void *cpu) {
    CgroupSampler *sampler = cpu;
    for (size_t i = 0; i <= sampler->plan->n_groups; i++)
        if (sampler->members[i].fd >= 0)
            close_event(sampler, TAKE_FD(sampler->members[i].fd));
    if (sampler->ring) {
        close_event(sampler, sampler->timer_fd);
        close_ring(sampler);
    }
    sampler->was_tried = false;
    attribution_reset(&sampler->attribution);
}

static size_t n_added_members(const void *cpu, size_t group) {
    const CgroupSampler *sampler = cpu;
    return sampler->members[group].fd >= 0;
}

static void group_read(void *cpu, size_t group, uint64_t *words, bool stays_on) {
    CgroupSampler *sampler = cpu;
    /* A group without that member is one that has lost records between any two reads. */
    if (sampler->members[group].fd < 0)
        words[READ_FIRST_COUNT + sampler->plan->groups[group].n_members] = words[READ_ENABLED];
    attribution_read(&sampler->attribution, group, words, stays_on);
}

/* Leaves out the id after each count. The sample itself may be in @scratch. */
static uint64_t *without_ids(const uint64_t *read, size_t n_counts, uint64_t *scratch) {
    memmove(scratch, read, READ_FIRST_COUNT * sizeof(*read));
    for (size_t i = 0; i < n_counts; i++)
        scratch[READ_FIRST_COUNT + i] = read[READ_FIRST_COUNT + 2 * i];
    return scratch;
}

static void take_sample(CgroupSampler *sampler, const uint64_t *words, size_t n_words) {
    Attribution *attribution = &sampler->attribution;
    uint64_t cgroup = words[n_words - 1];
    if (words[SAMPLE_ID] == sampler->timer_id) {
        attribution_running(attribution, cgroup);
        return;
    }
    sampler->has_switched = true;
    for (size_t i = 0; i < attribution->n_live; i++) {
        size_t group = attribution->live[i];
        size_t n_counts = attribution_group(attribution, group)->n_members + 1;
        if (sampler->members[group].id == words[n_words - 2] &&
            n_words == BARE_SAMPLE_WORDS + READ_FIRST_COUNT + 2 * n_counts) {
            uint64_t *read = without_ids(&words[SAMPLE_READ], n_counts, sampler->pool->scratch);
            read[READ_ENABLED] += sampler->members[group].enabled_ns;
            read[READ_RUNNING] += sampler->members[group].running_ns;
            attribution_switch(attribution, group, cgroup, read);
            return;
        }
    }
}

static void take_record(CgroupSampler *sampler, const struct perf_event_header *header,
                        uint64_t now_ns) {
    const uint64_t *words = (const void *)header;
    size_t n_words = header->size / sizeof(*words);
    if (n_words < BARE_SAMPLE_WORDS) /* No record that we want is shorter. */
        return;
    if (header->type == PERF_RECORD_SAMPLE) {
        take_sample(sampler, words, n_words);
    } else if (header->type == PERF_RECORD_LOST) {
        sampler->pool->method.losses.n_records += words[2];
        attribution_running(&sampler->attribution, CGROUP_UNKNOWN);
    } else if (header->type == PERF_RECORD_CGROUP &&
               ((const char *)header)[header->size - 1] == 0) {
        registry_announce(sampler->pool->registry, words[1], (const char *)&words[2], now_ns);
    }
}

static void drain(void *cpu, uint64_t now_ns) {
    CgroupSampler *sampler = cpu;
    if (sampler->ring) {
        RingReader reader = ring_begin(sampler->ring);
        for (const struct perf_event_header *header;
             (header = ring_next(&reader, sampler->pool->scratch));)
            take_record(sampler, header, now_ns);
        ring_end(&reader);
    }
    attribution_catch_up(&sampler->attribution);
}

/* A CPU that goes offline dissolves the group, which must then be opened anew. */
static void read_own_group(CgroupSampler *sampler) {
    size_t group = sampler->plan->n_groups;
    uint64_t words[READ_FIRST_COUNT + 2];
    if (!sampler->is_tracking || sampler->members[group].fd < 0)
        return;
    int r = kernel_of(sampler)->read_group(kernel_of(sampler), sampler->owner_fd, words,
                                           ARRAY_SIZE(words));
    if (r == ARRAY_SIZE(words)) {
        attribution_read(&sampler->attribution, group, words, true);
    } else {
        set_failure(sampler, r < 0 ? r : -ENODEV, SYSCALL_READ);
        sampler->retry_ns = 0;
    }
}

static void after_reads(void *cpu, UNUSED const GroupList *next, bool ends_round, uint64_t now_ns) {
    CgroupSampler *sampler = cpu;
    read_own_group(sampler);
    if (ends_round)
        attribution_end_round(&sampler->attribution);
    drain(sampler, now_ns);
}

static bool start_round(void *cpu, uint64_t now_ns) {
    const CgroupSampler *sampler = cpu;
    return sampler->failure.code != 0 && sampler->was_tried && now_ns >= sampler->retry_ns;
}

static void before_enabling(void *cpu, UNUSED const GroupList *next) {
    CgroupSampler *sampler = cpu;
    size_t own_group = sampler->plan->n_groups;
    bool needs_own_group = sampler->attribution.clock_group == own_group;
    if (needs_own_group && !sampler->was_tried)
        open_ring(sampler);
    if (!sampler->ring || sampler->is_tracking)
        return;
    if (needs_own_group && sampler->members[own_group].fd < 0) {
        add_member(sampler, own_group, sampler->owner_fd);
        attribution_enabled(&sampler->attribution, own_group);
    }
    sampler->is_tracking =
        kernel_of(sampler)->enable_group(kernel_of(sampler), sampler->owner_fd) >= 0;
}

static void group_enabling(void *cpu, size_t group) {
    attribution_enabled(&((CgroupSampler *)cpu)->attribution, group);
}

static void after_enabling(void *cpu, bool ends_round, uint64_t now_ns) {
    CgroupSampler *sampler = cpu;
    drain(sampler, now_ns);
    /* A CPU that switches will soon answer unasked, but the end of a round cannot wait for that. */
    if (sampler->is_tracking && attribution_waits(&sampler->attribution) &&
        (ends_round || !sampler->has_switched)) {
        /* Not PERF_EVENT_IOC_REFRESH: on Linux 6.16 the timer then cancels itself from its own
         * handler, which freezes the host. */
        sampler->timer_is_on =
            kernel_of(sampler)->enable_group(kernel_of(sampler), sampler->timer_fd) >= 0;
        sampler->timer_started_ns = context_now_ns(sampler->pool->context);
    }
    sampler->has_switched = false;
}

/* Returns true once the timer has been answered and disabled. */
static bool settle(void *cpu, uint64_t now_ns) {
    CgroupSampler *sampler = cpu;
    if (!sampler->timer_is_on)
        return true;
    drain(sampler, now_ns);
    if (attribution_waits(&sampler->attribution) &&
        now_ns <= sampler->timer_started_ns + TIMER_PATIENCE_NS)
        return false;
    kernel_of(sampler)->disable_group(kernel_of(sampler), sampler->timer_fd);
    sampler->timer_is_on = false;
    return true;
}

static Tally *ended_round(void *cpu) {
    return attribution_ended_round(&((CgroupSampler *)cpu)->attribution);
}

static const SyscallError *failure(const void *cpu) {
    return &((const CgroupSampler *)cpu)->failure;
}

static const CpuHooks hooks = {
    .before_reads = drain,
    .n_added_members = n_added_members,
    .group_read = group_read,
    .after_reads = after_reads,
    .start_round = start_round,
    .closing = closing,
    .group_opened = group_opened,
    .before_enabling = before_enabling,
    .group_enabling = group_enabling,
    .after_enabling = after_enabling,
    .group_kept = group_kept,
};

void ring_pool_init(RingPool *pool, Context *context, Registry *registry, size_t n_rings) {
    pool->method = (Method){
        .name = "records",
        .idle_id = CGROUP_ROOT,
        .add_cpu = add_cpu,
        .hooks = &hooks,
        .settle = settle,
        .settle_wait_ns = TIMER_PERIOD_NS + 200 * NS_PER_US,
        .needs_sweeps = true,
        .ended_round = ended_round,
        .failure = failure,
        .cpu_done = cpu_done,
    };
    pool->context = context;
    pool->registry = registry;
    pool->max_descriptors = SIZE_MAX;
    pool->ring_bytes = LARGEST_RING_BYTES;
    while (pool->ring_bytes > USUAL_LEAST_RING_BYTES &&
           pool->ring_bytes * n_rings > ALL_RINGS_BYTES)
        pool->ring_bytes /= 2;
}
