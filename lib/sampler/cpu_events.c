#include "sampler/cpu_events.h"

#include <string.h>

#include "sampler/always_on_counts.h"
#include "sampler/attributes.h"

/* AMD's memory controllers stop counting at twice this, and not every kernel resets them. */
#define MAX_UNCORE_COUNT (UINT64_C(1) << 47)

#define NOTIFY(cpu_events, hook, ...)                                                              \
    ((cpu_events)->hooks && (cpu_events)->hooks->hook                                              \
         ? (cpu_events)->hooks->hook((cpu_events)->observed, ##__VA_ARGS__)                        \
         : 0)

int cpu_events_init(CpuEvents *cpu_events, const Place *place, const Plan *plan, Arena *arena) {
    *cpu_events = (CpuEvents){
        .place = place,
        .members = ARENA_NEW(arena, OpenMember, plan->n_members),
        .round_counts = ARENA_NEW(arena, uint64_t, plan->n_members),
        .groups = ARENA_NEW(arena, OpenGroup, plan->n_groups),
        .group_times = ARENA_NEW(arena, GroupTimes, plan->n_groups),
        .n_closed_groups = plan->n_groups,
    };
    return cpu_events->members && cpu_events->round_counts && cpu_events->groups &&
                   cpu_events->group_times
               ? always_on_counts_init(&cpu_events->always_on, plan, arena)
               : -ENOMEM;
}

static int leader_fd(const CpuEvents *cpu_events, const Plan *plan, size_t index) {
    return cpu_events->members[plan->groups[index].first_member].fd;
}

static void set_failure(CpuEvents *cpu_events, Context *context, size_t index,
                        SyscallError failure) {
    SyscallError *current = &cpu_events->groups[index].failure;
    context->problems_changed |= current->code != failure.code;
    *current = failure;
}

static void note_failure(CpuEvents *cpu_events, const Sweep *sweep, size_t index, SyscallStep step,
                         int r) {
    size_t leader = sweep->plan->members[sweep->plan->groups[index].first_member].event;
    sweep->context->stats.n_read_errors++;
    set_failure(cpu_events, sweep->context, index,
                (SyscallError){-r, step, cpu_events->place->labels.cpu, leader});
}

/* The leader goes last: without it, each member would start counting alone. */
static void close_members(OpenMember *members, size_t n_members, Context *context) {
    for (size_t i = n_members; i > 0; i--) {
        context_close(context, members[i - 1].fd);
        members[i - 1] = (OpenMember){0};
    }
}

static void forget_round(CpuEvents *cpu_events, const Plan *plan) {
    memset(cpu_events->round_counts, 0, plan->n_members * sizeof(*cpu_events->round_counts));
    always_on_counts_clear(&cpu_events->always_on, plan);
}

void cpu_events_close(CpuEvents *cpu_events, const Plan *plan, Context *context) {
    if (cpu_events->n_closed_groups < plan->n_groups)
        cpu_events->reopen_ns = 0; /* The wait is for those that failed to open. */
    NOTIFY(cpu_events, closing);
    forget_round(cpu_events, plan);
    for (size_t i = 0; i < plan->n_groups; i++) {
        OpenGroup *group = &cpu_events->groups[i];
        if (!group->is_open)
            continue;
        close_members(&cpu_events->members[plan->groups[i].first_member], plan->groups[i].n_members,
                      context);
        *group = (OpenGroup){
            .left_out = group->left_out,
            .idle_rounds = group->idle_rounds,
            .failure = group->failure,
        };
    }
    cpu_events->n_closed_groups = plan->n_groups;
}

void cpu_events_take_over(CpuEvents *cpu_events, const Sweep *sweep, CpuEvents *old,
                          const Plan *old_plan, const size_t *new_groups) {
    const Plan *plan = sweep->plan;
    for (size_t i = 0; i < old_plan->n_groups; i++) {
        OpenGroup *group = &old->groups[i];
        if (!group->is_open || new_groups[i] == PLAN_NONE)
            continue;
        NOTIFY(old, group_leaving, i);
        memcpy(&cpu_events->members[plan->groups[new_groups[i]].first_member],
               &old->members[old_plan->groups[i].first_member],
               old_plan->groups[i].n_members * sizeof(OpenMember));
        cpu_events->groups[new_groups[i]] = (OpenGroup){
            .is_open = true,
            .is_on = group->is_on,
            .enabled_ns = group->enabled_ns,
            .running_ns = group->running_ns,
            .unread_since_ns = group->unread_since_ns,
        };
        cpu_events->n_closed_groups--;
        group->is_open = group->is_on = false;
    }
    /* First, so that the two observers never need room at the same time. */
    cpu_events_close(old, old_plan, sweep->context);

    for (size_t i = 0; i < plan->n_groups; i++) {
        const OpenGroup *group = &cpu_events->groups[i];
        KeptGroup kept = {&cpu_events->members[plan->groups[i].first_member], group->enabled_ns,
                          group->running_ns, group->is_on};
        if (group->is_open)
            NOTIFY(cpu_events, group_kept, i, &kept);
    }
}

static SyscallError open_group(CpuEvents *cpu_events, const Sweep *sweep, size_t index) {
    const Plan *plan = sweep->plan;
    Context *context = sweep->context;
    const Member *wanted = &plan->members[plan->groups[index].first_member];
    OpenMember *members = &cpu_events->members[plan->groups[index].first_member];
    int cpu = cpu_events->place->labels.cpu;
    for (size_t i = 0; i < plan->groups[index].n_members; i++) {
        struct perf_event_attr attr =
            attributes_for(sweep->planned, &wanted[i], cpu_events->place, i == 0);
        int fd = context_open(context, &attr, cpu, i == 0 ? -1 : members[0].fd);
        if (fd < 0) {
            close_members(members, i, context);
            return (SyscallError){-fd, SYSCALL_OPEN, cpu, wanted[i].event};
        }
        members[i].fd = fd;
    }
    NOTIFY(cpu_events, group_opened, index, members);
    return (SyscallError){0};
}

/* The errno does not say that a CPU is offline: a hybrid PMU gives ENOENT for it. */
static bool has_gone_offline(const CpuEvents *cpu_events, Sweep *sweep) {
    Context *context = sweep->context;
    if (!sweep->online_is_fresh) {
        host_read_online(context->host, &context->online);
        sweep->online_is_fresh = context->problems_changed = true;
    }
    return !cpu_set_has(&context->online, cpu_events->place->labels.cpu);
}

static void open_closed_groups(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns) {
    if (!cpu_set_has(&sweep->context->online, cpu_events->place->labels.cpu)) {
        cpu_events->reopen_ns = cpu_events->backoff_ns = 0;
        return;
    }
    if (now_ns < cpu_events->reopen_ns)
        return;
    for (size_t i = 0; i < sweep->plan->n_groups; i++) {
        OpenGroup *group = &cpu_events->groups[i];
        if (group->is_open)
            continue;
        SyscallError failure = open_group(cpu_events, sweep, i);
        if (failure.code == 0) {
            group->is_open = true;
            group->since_ns = now_ns;
            cpu_events->n_closed_groups--;
        } else if (failure.code != EMFILE && has_gone_offline(cpu_events, sweep)) {
            return;
        }
        /* A CPU on its way up or down is listed as online, yet refuses: no news the first time. */
        bool may_be_hotplug = failure.code == ENODEV && cpu_events->backoff_ns == 0;
        if (failure.code != 0 ? !may_be_hotplug : group->failure.step == SYSCALL_OPEN)
            set_failure(cpu_events, sweep->context, i, failure);
    }
    cpu_events->backoff_ns =
        cpu_events->n_closed_groups
            ? next_backoff_ns(cpu_events->backoff_ns, sweep->longest_backoff_ns)
            : 0;
    cpu_events->reopen_ns = now_ns + cpu_events->backoff_ns;
}

/* Linux 6.16.12 forgets what cpu-clock has counted since its last read when it is disabled. And
 * only a read resets Intel's top-down fractions, which else stand for ever more turns, until one
 * more no longer moves them by a 255th. */
static void read_before_disabling(const Sweep *sweep, size_t index, int fd) {
    const Group *group = &sweep->plan->groups[index];
    Kernel *kernel = sweep->context->kernel;
    bool is_needed = group->has_fractions;
    for (size_t i = group->first_member; i < group->first_member + group->n_members; i++) {
        const Encoding *encoding = &sweep->plan->members[i].encoding;
        is_needed |=
            encoding->type == PERF_TYPE_SOFTWARE && encoding->config == PERF_COUNT_SW_CPU_CLOCK;
    }
    if (is_needed)
        kernel->read_group(kernel, fd, sweep->words, READ_FIRST_COUNT + group->n_members + 1);
}

static bool switch_group(CpuEvents *cpu_events, const Sweep *sweep, size_t index, bool on) {
    Kernel *kernel = sweep->context->kernel;
    int fd = leader_fd(cpu_events, sweep->plan, index);
    if (!on)
        read_before_disabling(sweep, index, fd);
    int r = on ? kernel->enable_group(kernel, fd) : kernel->disable_group(kernel, fd);
    if (r < 0)
        note_failure(cpu_events, sweep, index, SYSCALL_SWITCH, r);
    cpu_events->groups[index].is_on = on;
    return r >= 0;
}

/* While a guest has the mediated PMU, both times of a group that excludes guests stand still. */
static bool times_omit_guests(const CpuEvents *cpu_events, const Sweep *sweep, size_t index) {
    const Member *leader = &sweep->plan->members[sweep->plan->groups[index].first_member];
    if (!sweep->context->host->has_mediated_pmu || !sweep->plan->groups[index].needs_counters)
        return false;
    return attributes_for(sweep->planned, leader, cpu_events->place, true).exclude_guest;
}

/* Returns false if the group is dead. A CPU that goes
 * offline dissolves its groups and freezes their times for good. */
static bool read_group(CpuEvents *cpu_events, const Sweep *sweep, size_t index, uint64_t now_ns) {
    Kernel *kernel = sweep->context->kernel;
    const Group *planned = &sweep->plan->groups[index];
    OpenGroup *group = &cpu_events->groups[index];
    const uint64_t *words = sweep->words;
    size_t n_words =
        READ_FIRST_COUNT + planned->n_members + NOTIFY(cpu_events, n_added_members, index);

    int r = kernel->read_group(kernel, leader_fd(cpu_events, sweep->plan, index), sweep->words,
                               n_words);
    if (r < 0) {
        note_failure(cpu_events, sweep, index, SYSCALL_READ, r);
        return false;
    }
    if ((size_t)r != n_words || words[READ_ENABLED] < group->enabled_ns ||
        words[READ_RUNNING] < group->running_ns)
        return false;
    uint64_t enabled_ns = words[READ_ENABLED] - group->enabled_ns;
    uint64_t running_ns = words[READ_RUNNING] - group->running_ns;
    if (enabled_ns > 0 && times_omit_guests(cpu_events, sweep, index)) {
        /* The guests' time is counted time, in which the host did nothing. */
        uint64_t whole_ns = MAX(now_ns - group->unread_since_ns, enabled_ns);
        running_ns = (uint64_t)((double)running_ns / (double)enabled_ns * (double)whole_ns);
        enabled_ns = whole_ns;
    }
    /* It has been on since the last visit at least. perf's clock is not ours, so allow for drift.
     */
    uint64_t on_ns = now_ns - cpu_events->left_ns;
    bool may_have_moved = cpu_events->place->instance && enabled_ns > 0; /* It is off meanwhile. */
    if (enabled_ns + on_ns / 8 + NS_PER_MS < on_ns && !may_have_moved)
        return false;

    OpenMember *members = &cpu_events->members[planned->first_member];
    for (size_t i = 0; i < planned->n_members; i++) {
        uint64_t added = words[READ_FIRST_COUNT + i] - members[i].count;
        if (added > INT64_MAX) /* It fell. A count that wraps adds little. */
            return false;
        members[i].count += added;
        cpu_events->round_counts[planned->first_member + i] += added;
    }
    group->round_enabled_ns += enabled_ns;
    group->round_running_ns += running_ns;
    group->unread_since_ns = now_ns;
    group->enabled_ns = words[READ_ENABLED];
    group->running_ns = words[READ_RUNNING];
    if (group->failure.code != 0)
        set_failure(cpu_events, sweep->context, index, (SyscallError){0});
    NOTIFY(cpu_events, group_read, index, sweep->words, group->is_on);
    return true;
}

void cpu_events_disable_and_read(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns) {
    uint64_t gap_ns = now_ns - cpu_events->left_ns;
    if (gap_ns > sweep->planned_gap_ns + STALL_NS)
        cpu_events->stalled_ns += gap_ns - sweep->planned_gap_ns;

    NOTIFY(cpu_events, before_reads, now_ns);
    for (size_t i = 0; i < sweep->before.n_groups; i++) {
        size_t index = sweep->before.groups[i];
        OpenGroup *group = &cpu_events->groups[index];
        bool stays = sweep->is_after[index];
        bool is_due = sweep->reads_all || sweep->plan->groups[index].is_read_each_turn;
        if (!group->is_on || (stays && !is_due))
            continue;
        group->on_all_round &= stays || sweep->ends_round;
        /* Off first: reading a group that is off does not interrupt its CPU. */
        if ((!stays && !switch_group(cpu_events, sweep, index, false)) ||
            !read_group(cpu_events, sweep, index, now_ns)) {
            cpu_events_close(cpu_events, sweep->plan, sweep->context);
            break;
        }
    }
    always_on_counts_end_turn(cpu_events, sweep);
    NOTIFY(cpu_events, after_reads, &sweep->after, sweep->ends_round, now_ns);
}

void cpu_events_end_round(CpuEvents *cpu_events, const DomainPlan *planned, uint64_t now_ns) {
    const Plan *plan = planned->plan;
    GroupTimes *group_times = cpu_events->group_times;
    for (size_t i = 0; i < plan->n_groups; i++) {
        const OpenGroup *group = &cpu_events->groups[i];
        uint64_t running_ns = group->round_running_ns, enabled_ns = group->round_enabled_ns;
        /* Moving an uncore group to another CPU enables it, perhaps before this round began. */
        bool is_unscaled =
            group->on_all_round && !(cpu_events->place->instance && group_takes_turns(planned, i));
        uint64_t round_ns = is_unscaled ? enabled_ns : now_ns - cpu_events->round_start_ns;
        uint64_t span_ns = now_ns - group->since_ns;
        if (is_unscaled || !plan->groups[i].needs_counters)
            span_ns = enabled_ns;
        else if (enabled_ns < cpu_events->stalled_ns) /* One slice says nothing of a long stop. */
            span_ns = MAX(span_ns - MIN(cpu_events->stalled_ns, span_ns), running_ns);

        bool usable = running_ns >= MIN_RUNNING_NS || (running_ns > 0 && 2 * running_ns >= span_ns);
        group_times[i] = (GroupTimes){0};
        if (usable)
            group_times[i] = (GroupTimes){running_ns, span_ns,
                                          (double)running_ns / (double)MAX(round_ns, running_ns)};
    }
    always_on_counts_end_round(cpu_events, plan, now_ns - cpu_events->round_start_ns);
}

RoundCounts cpu_events_round(const CpuEvents *cpu_events) {
    return (RoundCounts){
        .group_times = cpu_events->group_times,
        .counts = cpu_events->round_counts,
        .always_on = cpu_events->always_on.counts,
        .always_on_factors = cpu_events->always_on.factors,
    };
}

/* Whether some group had to wait for counters in this round. */
static bool has_rivals(const CpuEvents *cpu_events, const Plan *plan) {
    for (const OpenGroup *it = cpu_events->groups; it < cpu_events->groups + plan->n_groups; it++)
        if (!is_nearly_all(it->round_running_ns, it->round_enabled_ns))
            return true;
    return false;
}

/* Returns whether the group should be opened anew. */
static bool judge_group(CpuEvents *cpu_events, const Sweep *sweep, size_t index, bool is_crowded) {
    const GroupTimes *times = &cpu_events->group_times[index];
    OpenGroup *group = &cpu_events->groups[index];
    bool was_starved = group->idle_rounds >= STARVED_ROUNDS;
    bool was_idle = times->running_ns == 0 && group->round_enabled_ns >= MIN_RUNNING_NS;
    if (times->running_ns > 0)
        group->idle_rounds = 0;
    else if (was_idle && !was_starved)
        group->idle_rounds++;
    bool is_starved = group->idle_rounds >= STARVED_ROUNDS;
    sweep->context->problems_changed |= is_starved != was_starved;

    /* What nobody asked for must not take the place of what somebody did. */
    const Group *planned = &sweep->plan->groups[index];
    bool gives_way =
        planned->is_unasked && planned->needs_counters && (is_crowded || group->left_out);
    group->left_out = (is_starved || gives_way) && !sweep->retries_starved;
    if (group->left_out && group->is_on && !switch_group(cpu_events, sweep, index, false))
        return true;
    /* A group of one shows no sign of being dissolved. Switched on again, it only seems starved. */
    return was_idle && planned->n_members == 1;
}

static bool may_saturate(const CpuEvents *cpu_events, const Plan *plan) {
    for (size_t i = 0; cpu_events->place->instance && i < plan->n_members; i++)
        if (cpu_events->members[i].count >= MAX_UNCORE_COUNT)
            return true;
    return false;
}

void cpu_events_start_round(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns) {
    const Plan *plan = sweep->plan;
    bool reopens = !sweep->is_last && NOTIFY(cpu_events, start_round, now_ns);
    bool is_crowded = has_rivals(cpu_events, plan);
    for (size_t i = 0; i < plan->n_groups; i++) {
        OpenGroup *group = &cpu_events->groups[i];
        if (sweep->ends_round)
            reopens |= judge_group(cpu_events, sweep, i, is_crowded);
        group->since_ns = now_ns;
        group->on_all_round = group->is_on;
        group->round_enabled_ns = group->round_running_ns = 0;
    }
    forget_round(cpu_events, plan);
    cpu_events->round_start_ns = now_ns;
    cpu_events->stalled_ns = 0;
    if (reopens || may_saturate(cpu_events, plan))
        cpu_events_close(cpu_events, plan, sweep->context);
}

void cpu_events_enable(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns) {
    if (cpu_events->n_closed_groups > 0 && sweep->opens && !cpu_events->place->is_vacant)
        open_closed_groups(cpu_events, sweep, now_ns);
    if (sweep->opens && cpu_set_has(&sweep->context->online, cpu_events->place->labels.cpu))
        NOTIFY(cpu_events, before_enabling, &sweep->after);
    for (size_t i = 0; i < sweep->after.n_groups; i++) {
        size_t index = sweep->after.groups[i];
        OpenGroup *group = &cpu_events->groups[index];
        if (!group->is_open || group->is_on || group->left_out)
            continue;
        group->on_all_round = now_ns == cpu_events->round_start_ns;
        group->unread_since_ns = now_ns;
        NOTIFY(cpu_events, group_enabling, index);
        if (!switch_group(cpu_events, sweep, index, true))
            cpu_events_close(cpu_events, sweep->plan, sweep->context);
    }
    NOTIFY(cpu_events, after_enabling, sweep->ends_round, now_ns);
}

void cpu_events_end_visit(CpuEvents *cpu_events, uint64_t now_ns, uint64_t after_ns) {
    if (after_ns - now_ns > STALL_NS)
        cpu_events->stalled_ns += after_ns - now_ns;
    cpu_events->left_ns = after_ns;
}
