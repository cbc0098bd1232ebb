// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Runs in the kernel, and credits what each CPU counts to the cgroup that it runs.
 *
 * A CPU touches only its own entries, so nothing here needs a lock. A switch neither interrupts nor
 * is interrupted, and the other programs keep out of each other's way by BpfCpu.is_busy. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "attribution/bpf_maps.h"

#define MAX_PROBES 24
#define WHOLE (1 << 16) /* As a share. */
#define N_MOVE_TIMES 251
#define LEAVER_BITS 12

/* The kernel lets no other licence read a counter. */
char licence[] SEC("license") = "Dual MIT/GPL";

const volatile BpfSettings settings;

/* The daemon sets the sizes that are missing here. */
#define SHARED_ARRAY(name, size)                                                                   \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_ARRAY);                                                          \
        __uint(map_flags, BPF_F_MMAPABLE);                                                         \
        __uint(key_size, sizeof(__u32));                                                           \
        __uint(value_size, size);                                                                  \
    } name SEC(".maps")

SHARED_ARRAY(pmu_cpus, sizeof(BpfCpu));
SHARED_ARRAY(pmu_rows, sizeof(BpfRow));
SHARED_ARRAY(pmu_last_counts, sizeof(__u64));
SHARED_ARRAY(pmu_lost_names, sizeof(__u64));

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} pmu_events SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} pmu_names SEC(".maps");

/* The kernel holds one lock around all tracepoints of cgroups, which guards the writes to these. */
BpfName name;
__u64 move_times_ns[N_MOVE_TIMES]; /* When a task last joined a cgroup, by a hash of its id. */

/* Without BTF: the cgroup in which a task last left a CPU, by a hash of the task's address. */
struct Leaver {
    __u64 pid, id;
} leavers[1 << LEAVER_BITS];

static __always_inline struct Leaver *leaver_of(__u64 task) {
    return &leavers[task * 0x9e3779b97f4a7c15 >> (64 - LEAVER_BITS)];
}

static __always_inline __u64 read_u64(__u64 address) {
    __u64 value;
    bpf_probe_read_kernel(&value, sizeof(value), (const void *)address);
    return value;
}

static __always_inline __u32 read_u32(__u64 address) {
    __u32 value;
    bpf_probe_read_kernel(&value, sizeof(value), (const void *)address);
    return value;
}

static __always_inline int has_layout(void) {
    return settings.layout.task_cgroups != 0;
}

static __always_inline __u64 id_of_cgroup(__u64 cgroup) {
    return read_u64(read_u64(cgroup + settings.layout.cgroup_node) + settings.layout.node_id);
}

/* @set is the task's css_set. */
static __always_inline __u64 cgroup_of_task(__u64 task, __u64 set) {
    if (!has_layout())
        return CGROUP_UNKNOWN;
    __u64 id = id_of_cgroup(read_u64(set + settings.layout.set_cgroup));
    return id == CGROUP_ROOT && read_u32(task + settings.layout.task_pid) == 0 ? CGROUP_IDLE : id;
}

static __always_inline __u64 current_cgroup(void) {
    __u64 id = bpf_get_current_cgroup_id();
    return id == CGROUP_ROOT && bpf_get_current_pid_tgid() == 0 ? CGROUP_IDLE : id;
}

static __always_inline BpfCpu *this_cpu(void) {
    __u32 number = bpf_get_smp_processor_id();
    return bpf_map_lookup_elem(&pmu_cpus, &number);
}

static __always_inline BpfRow *row_at(const BpfTable *table, __u32 number) {
    __u32 key = table->first_row + number;
    return bpf_map_lookup_elem(&pmu_rows, &key);
}

static __always_inline BpfRow *find_row(BpfTable *table, __u64 id) {
    __u64 hash = id * 0x9e3779b97f4a7c15 >> (64 - BPF_PLACE_BITS);
    for (__u64 i = 0; i < MAX_PROBES; i++) {
        __u16 *place = &table->places[(hash + i) & ((1 << BPF_PLACE_BITS) - 1)];
        __u32 number = *place ?: table->n_rows;
        BpfRow *row = number < settings.max_rows ? row_at(table, number) : 0;
        if (!row)
            break;
        if (*place == 0) {
            *place = table->n_rows++;
            row->id = id;
        }
        if (row->id == id)
            return row;
    }
    table->n_full++;
    return row_at(table, 0);
}

static __always_inline __u64 *move_time_ns(__u64 id) {
    __u64 index = has_layout() ? id % N_MOVE_TIMES : 0;
    /* The verifier knows nothing of a remainder, and the compiler would drop the check. */
    asm volatile("" : "+r"(index));
    return &move_times_ns[index < N_MOVE_TIMES ? index : 0];
}

/* No CPU is told when another moves its task to @id, so the counts are divided by time. The
 * tracepoint follows the move: until it has come, the move is only moments old. */
static __always_inline __u64 share_before_move(const BpfCpu *cpu, __u64 id, __u64 elapsed_ns) {
    __u64 moved_ns = *move_time_ns(id), before_ns = moved_ns - cpu->since_ns;
    if (moved_ns < cpu->followed_ns || before_ns >= elapsed_ns)
        return WHOLE;
    return before_ns * WHOLE / elapsed_ns;
}

/* Credits all that was counted since the last call. The CPU's task is in the cgroup @id, and with
 * @has_just_moved it has done nothing there yet. */
static __always_inline void credit(BpfCpu *cpu, __u64 id, int has_just_moved) {
    BpfTable *table = &cpu->tables[cpu->current & 1];
    __u64 now_ns = bpf_ktime_get_ns(), elapsed_ns = now_ns - cpu->since_ns, old_share = 0;
    BpfRow *row = find_row(table, id), *old_row = row;
    if (cpu->running != id && cpu->running != CGROUP_UNKNOWN) {
        old_row = find_row(table, cpu->running);
        old_share = has_just_moved ? WHOLE : share_before_move(cpu, id, elapsed_ns);
    }
    if (!row || !old_row)
        return;

    __u64 old_part = elapsed_ns * old_share / WHOLE;
    old_row->time_ns += old_part;
    row->time_ns += elapsed_ns - old_part;
    old_row->is_late = row->is_late = cpu->is_read;
    cpu->since_ns = now_ns;

    for (__u32 i = 0; i < settings.max_live && i < table->n_live; i++) {
        __u32 member = cpu->first_member + table->live[i];
        /* Unlike bpf_perf_event_read_value(), this reads no clock. An error is negative. */
        __s64 count = bpf_perf_event_read(&pmu_events, member);
        __s64 *last = bpf_map_lookup_elem(&pmu_last_counts, &member);
        if (!last || count <= *last)
            continue;
        __u64 added = count - *last;
        *last = count;
        old_part = (added * old_share + WHOLE / 2) / WHOLE;
        old_row->counts[i] += old_part;
        row->counts[i] += added - old_part;
    }
}

/* The arguments are (preempt, prev, next), and prev is still the current task. */
SEC("raw_tp/sched_switch")
int pmu_switch(struct bpf_raw_tracepoint_args *context) {
    BpfCpu *cpu = this_cpu();
    if (!cpu || !cpu->is_on)
        return 0;
    __u64 id = current_cgroup(), task = context->args[2];
    __u64 set = has_layout() ? read_u64(task + settings.layout.task_cgroups) : 0;
    /* Tasks with one css_set are in one cgroup, but the idle task shares that of the root. */
    if (set != 0 && set == cpu->running_set && id == cpu->running && id != CGROUP_ROOT &&
        id != CGROUP_IDLE)
        return 0;

    if (!has_layout() && id != CGROUP_IDLE)
        *leaver_of(context->args[1]) = (struct Leaver){bpf_get_current_pid_tgid(), id};
    __u64 next = cgroup_of_task(task, set);
    if (id != cpu->running || id != next)
        credit(cpu, id, 0);
    cpu->running = next;
    cpu->running_set = set;
    return 0;
}

static __always_inline int enter(BpfCpu *cpu) {
    if (cpu->is_busy)
        return 0;
    cpu->is_busy = 1;
    asm volatile("" ::: "memory");
    return 1;
}

static __always_inline int leave(BpfCpu *cpu) {
    asm volatile("" ::: "memory");
    cpu->is_busy = 0;
    return 0;
}

/* The daemon runs this on each CPU at each sweep, until it returns 0. The argument says whether to
 * count on. */
SEC("raw_tp")
int pmu_swap_tables(struct bpf_raw_tracepoint_args *context) {
    BpfCpu *cpu = this_cpu();
    if (!cpu || !enter(cpu))
        return 1;
    __u64 id = current_cgroup();
    if (cpu->is_on)
        credit(cpu, id, 0);
    else
        cpu->since_ns = bpf_ktime_get_ns();
    cpu->running = id;
    cpu->running_set = 0;
    cpu->is_read = 0;
    cpu->current ^= 1;
    cpu->is_on = context->args[0];
    return leave(cpu);
}

/* Notices if the CPU's task has been moved. */
static __always_inline int follow_task(BpfCpu *cpu, int has_just_moved) {
    if (!cpu || !cpu->is_on || !enter(cpu))
        return 0;
    __u64 now_ns = bpf_ktime_get_ns(), id = current_cgroup();
    if (cpu->is_on && cpu->running != id) {
        if (cpu->running != CGROUP_UNKNOWN)
            credit(cpu, id, has_just_moved);
        cpu->running = id;
        cpu->running_set = 0;
    }
    cpu->followed_ns = now_ns;
    return leave(cpu);
}

/* The scheduler's tick is such a timer, so even a task that never leaves its CPU is followed. */
SEC("raw_tp/hrtimer_expire_entry")
int pmu_timer(void) {
    return follow_task(this_cpu(), 0);
}

static __always_inline void announce(__u64 id, __u64 path) {
    long size = bpf_probe_read_kernel_str(name.path, sizeof(name.path), (const void *)path);
    if (size <= 0 || size >= BPF_MAX_PATH)
        return;
    name.id = id;
    __u32 key = 0;
    __u64 *n_lost = bpf_map_lookup_elem(&pmu_lost_names, &key);
    if (bpf_ringbuf_output(&pmu_names, &name, sizeof(name.id) + size, BPF_RB_NO_WAKEUP) && n_lost)
        ++*n_lost;
}

static __always_inline int is_of_v1(__u64 cgroup) {
    return read_u32(read_u64(cgroup + settings.layout.cgroup_root) + settings.layout.root_id) != 0;
}

/* The arguments are (cgroup, path). */
SEC("raw_tp/cgroup_mkdir")
int pmu_mkdir(struct bpf_raw_tracepoint_args *context) {
    __u64 cgroup = context->args[0], path = context->args[1];
    if (!has_layout())
        announce(CGROUP_UNKNOWN, path);
    else if (!is_of_v1(cgroup))
        announce(id_of_cgroup(cgroup), path);
    return 0;
}

/* The arguments are (cgroup, path, task, threadgroup), and the task has been moved. */
SEC("raw_tp/cgroup_attach_task")
int pmu_move(struct bpf_raw_tracepoint_args *context) {
    __u64 cgroup = context->args[0], path = context->args[1], task = context->args[2];
    if (has_layout() && is_of_v1(cgroup))
        return 0;
    __u64 now_ns = bpf_ktime_get_ns(), id = current_cgroup();
    *move_time_ns(has_layout() ? id_of_cgroup(cgroup) : 0) = now_ns;
    /* Without BTF, only a task that moves itself shows the id that goes with a path. */
    if (!has_layout() && !settings.has_v1 && task == bpf_get_current_task())
        announce(id, path);

    BpfCpu *cpu = this_cpu();
    if (!has_layout()) {
        /* What a task has counted before it moves itself belongs to the cgroup that it woke in. */
        struct Leaver *leaver = leaver_of(task);
        if (cpu && cpu->running == CGROUP_UNKNOWN && leaver->pid == bpf_get_current_pid_tgid())
            cpu->running = leaver->id;
        leaver->pid = 0;
    }
    return follow_task(cpu, 1);
}
