#include "attribution/bpf_sampler.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "attribution/bpf_program.h"

/* The more CPUs a host has, the fewer cgroups each of them runs. */
#define ALL_ROWS 65536
#define LEAST_ROWS 256

/* No two CPUs write to one cache line. */
#define MEMBER_ALIGNMENT ((size_t)16)

typedef struct BpfMethod {
    Method method;
    Context *context;
    Registry *registry;
    BpfProgram program;
    uint64_t retry_wait_ns, n_seen_lost_names;
    size_t n_members, n_tables; /* That CPUs have taken. */
} BpfMethod;

typedef struct BpfSampler {
    BpfMethod *method;
    const Plan *plan;
    int cpu;
    BpfCpu *shared;
    int *leader_fds; /* Per group, and negative while it is closed. */

    /* After a fault the CPU's counts are nobody's, until its groups have been opened anew. */
    bool is_on, is_broken;
    uint64_t retry_ns;
    SyscallError failure;

    uint64_t *counts;   /* Per member, as the host has read them, */
    uint64_t *credited; /* and as the program has. */
    Tally tallies[2];   /* Of this round and of the one that has ended. */
    unsigned current;
} BpfSampler;

static BpfProgram *program_of(const BpfSampler *sampler) {
    return &sampler->method->program;
}

static void set_failure(BpfSampler *sampler, int r) {
    sampler->method->context->problems_changed |= sampler->failure.code != -r;
    sampler->failure = (SyscallError){.code = -r, .step = SYSCALL_BPF, .cpu = sampler->cpu};
}

static void break_down(BpfSampler *sampler, int r) {
    bool is_offline = r == -ENXIO;
    sampler->is_broken = true;
    sampler->shared->is_on = sampler->is_on = false;
    sampler->retry_ns =
        is_offline ? 0 : context_now_ns(sampler->method->context) + sampler->method->retry_wait_ns;
    set_failure(sampler, is_offline ? 0 : r);
}

static BpfTable *spare_table(const BpfSampler *sampler) {
    return &sampler->shared->tables[!sampler->shared->current];
}

static BpfRow *row_at(const BpfSampler *sampler, const BpfTable *table, size_t number) {
    const BpfProgram *program = program_of(sampler);
    return (BpfRow *)&program->rows[(table->first_row + number) * bpf_program_row_bytes(program)];
}

static void clear_table(const BpfSampler *sampler, BpfTable *table) {
    memset(row_at(sampler, table, 0), 0,
           table->n_rows * bpf_program_row_bytes(program_of(sampler)));
    memset(table->places, 0, sizeof(table->places));
    table->n_rows = 1;
    table->n_full = 0;
}

/* What the live members of a table mean for the correction. */
typedef struct Turn {
    size_t n_groups;
    size_t groups[BPF_MAX_LIVE + 1];   /* Those that are on, and then the whole round's row. */
    uint64_t always_on[MAX_ALWAYS_ON]; /* For each event, a bit for each of its live members. */
} Turn;

static void describe_turn(const Plan *plan, const BpfTable *table, Turn *turn) {
    turn->n_groups = 0;
    memset(turn->always_on, 0, sizeof(turn->always_on));
    for (size_t i = 0; plan->n_always_on > 0 && i < table->n_live; i++) {
        size_t group = 0;
        while (table->live[i] - plan->groups[group].first_member >= plan->groups[group].n_members)
            group++;
        if (turn->n_groups == 0 || turn->groups[turn->n_groups - 1] != group)
            turn->groups[turn->n_groups++] = group;
        for (size_t event = 0; event < plan->n_always_on; event++)
            for (size_t k = 0; k < plan->always_on[event].n_sources; k++)
                if (plan->always_on[event].sources[k].member == table->live[i])
                    turn->always_on[event] |= UINT64_C(1) << i;
    }
    turn->groups[turn->n_groups++] = plan->n_groups;
}

static void add_always_on(const Plan *plan, const Turn *turn, const BpfRow *row, uint64_t *cells) {
    for (size_t event = 0; event < plan->n_always_on; event++)
        for (uint64_t bits = turn->always_on[event]; bits != 0; bits &= bits - 1)
            for (size_t i = 0; i < turn->n_groups; i++)
                cells[plan_always_on_cell(plan, turn->groups[i], event)] +=
                    row->counts[__builtin_ctzll(bits)];
}

/* The ended round's tally is empty by the next sweep. Filling it again keeps the other one small.
 */
static void reuse_larger_tally(BpfSampler *sampler) {
    Tally *current = &sampler->tallies[sampler->current];
    Tally *ended = &sampler->tallies[!sampler->current];
    if (ended->n_allocated > current->n_allocated) {
        tally_move(ended, current);
        sampler->current = !sampler->current;
    }
}

static void take_table(BpfSampler *sampler, const BpfTable *table) {
    Turn turn;
    describe_turn(sampler->plan, table, &turn);
    for (size_t number = 0; number < table->n_rows; number++) {
        const BpfRow *row = row_at(sampler, table, number);
        uint64_t *numbers = tally_row(&sampler->tallies[sampler->current], row->id);
        for (size_t i = 0; i < table->n_live; i++) {
            numbers[table->live[i]] += row->counts[i];
            sampler->credited[table->live[i]] += row->counts[i];
        }
        numbers[sampler->plan->n_members] += row->time_ns;
        add_always_on(sampler->plan, &turn, row, &numbers[sampler->plan->n_members + 1]);
    }
    sampler->method->method.losses.n_full_rows += table->n_full;
}

static void swap_tables(BpfSampler *sampler) {
    clear_table(sampler, spare_table(sampler));
    int r = bpf_program_swap_tables(program_of(sampler), sampler->cpu, true);
    if (r < 0) {
        break_down(sampler, r);
        return;
    }
    sampler->is_on = true;
    set_failure(sampler, 0);
    take_table(sampler, spare_table(sampler));
}

/* The groups of @next that are off now stand still, so the program may read them early. */
static void switch_to(BpfSampler *sampler, const GroupList *next) {
    BpfTable *table = spare_table(sampler);
    table->n_live = 0;
    for (size_t i = 0; i < next->n_groups; i++) {
        const Group *group = &sampler->plan->groups[next->groups[i]];
        for (size_t member = 0; member < group->n_members; member++)
            if (!sampler->plan->members[group->first_member + member].skips_cgroups)
                table->live[table->n_live++] = (__u32)(group->first_member + member);
    }
    swap_tables(sampler);
}

/* Between sweeps, only a CPU whose table is half full is disturbed. */
static void make_room(BpfSampler *sampler) {
    const BpfTable *table = &sampler->shared->tables[sampler->shared->current];
    if (!sampler->is_on || table->n_rows <= program_of(sampler)->shape.max_rows / 2)
        return;
    spare_table(sampler)->n_live = table->n_live;
    memcpy(spare_table(sampler)->live, table->live, sizeof(table->live));
    swap_tables(sampler);
}

static void before_reads(void *cpu, UNUSED uint64_t now_ns) {
    reuse_larger_tally(cpu);
    ((BpfSampler *)cpu)->shared->is_read = true;
}

static void group_read(void *cpu, size_t index, uint64_t *words, UNUSED bool stays_on) {
    BpfSampler *sampler = cpu;
    const Group *group = &sampler->plan->groups[index];
    memcpy(&sampler->counts[group->first_member], &words[READ_FIRST_COUNT],
           group->n_members * sizeof(*words));
}

/* Moves up to @excess from the ended round to the next. Returns how much that was. */
static uint64_t defer(BpfSampler *sampler, uint64_t id, size_t member, uint64_t excess) {
    uint64_t *number = &tally_row(&sampler->tallies[!sampler->current], id)[member];
    uint64_t part = MIN(*number, excess);
    *number -= part;
    if (part > 0)
        tally_row(&sampler->tallies[sampler->current], id)[member] += part;
    return part;
}

/* Makes the ended round add up to what the host has read of @member. The program reads a group that
 * stays on a moment later, so those who ran in that moment have an excess. */
static void balance(BpfSampler *sampler, size_t member) {
    Tally *ended = &sampler->tallies[!sampler->current];
    uint64_t count = sampler->counts[member];
    if (sampler->credited[member] < count) {
        tally_row(ended, CGROUP_UNKNOWN)[member] += count - sampler->credited[member];
        sampler->credited[member] = count;
    }
    uint64_t excess = sampler->credited[member] - count;
    const BpfTable *table = spare_table(sampler);
    for (size_t i = 0; excess > 0 && i < table->n_rows; i++)
        if (row_at(sampler, table, i)->is_late)
            excess -= defer(sampler, row_at(sampler, table, i)->id, member, excess);
    for (size_t i = 0; excess > 0 && i < ended->n_rows; i++)
        excess -= defer(sampler, ended->rows[i]->id, member, excess);
}

static void after_reads(void *cpu, const GroupList *next, bool ends_round, UNUSED uint64_t now_ns) {
    BpfSampler *sampler = cpu;
    if (sampler->is_on)
        switch_to(sampler, next);
    if (!ends_round)
        return;
    sampler->current = !sampler->current;
    for (size_t i = 0; i < sampler->plan->n_members; i++)
        balance(sampler, i);
}

static bool start_round(void *cpu, uint64_t now_ns) {
    const BpfSampler *sampler = cpu;
    return sampler->is_broken && now_ns >= sampler->retry_ns;
}

static void closing(void *cpu) {
    BpfSampler *sampler = cpu;
    Kernel *kernel = sampler->method->context->kernel;
    const Plan *plan = sampler->plan;
    /* Once this returns, the CPU is not in the middle of a switch that still counts. */
    if (sampler->is_on)
        bpf_program_swap_tables(program_of(sampler), sampler->cpu, false);
    sampler->shared->is_on = sampler->is_on = sampler->is_broken = false;

    for (size_t i = 0; i < plan->n_groups; i++) {
        if (sampler->leader_fds[i] < 0)
            continue;
        /* The map lets go of it later, and until then it would keep its counters. */
        kernel->disable_group(kernel, TAKE_FD(sampler->leader_fds[i]));
        size_t first = sampler->shared->first_member + plan->groups[i].first_member;
        for (size_t member = first; member < first + plan->groups[i].n_members; member++)
            bpf_program_remove_event(program_of(sampler), (__u32)member);
    }
    memset(sampler->counts, 0, plan->n_members * sizeof(*sampler->counts));
    memset(sampler->credited, 0, plan->n_members * sizeof(*sampler->counts));
    tally_clear(&sampler->tallies[sampler->current]);
}

static void group_opened(void *cpu, size_t index, const OpenMember *members) {
    BpfSampler *sampler = cpu;
    const Group *group = &sampler->plan->groups[index];
    sampler->leader_fds[index] = members[0].fd;
    for (size_t i = 0; i < group->n_members; i++) {
        size_t member = sampler->shared->first_member + group->first_member + i;
        program_of(sampler)->last_counts[member] = members[i].count;
        sampler->counts[group->first_member + i] = members[i].count;
        sampler->credited[group->first_member + i] = members[i].count;
        int r = bpf_program_add_event(program_of(sampler), (__u32)member, members[i].fd);
        if (r < 0)
            break_down(sampler, r);
    }
}

/* Its events stay in this program's map, which will soon be gone. */
static void group_leaving(void *cpu, size_t index) {
    ((BpfSampler *)cpu)->leader_fds[index] = -1;
}

static void group_kept(void *cpu, size_t index, const KeptGroup *kept) {
    group_opened(cpu, index, kept->members);
}

static void before_enabling(void *cpu, const GroupList *next) {
    BpfSampler *sampler = cpu;
    if (sampler->is_on || sampler->is_broken)
        return;
    clear_table(sampler, &sampler->shared->tables[sampler->shared->current]);
    switch_to(sampler, next);
}

static void take_name(const BpfName *name, void *userdata) {
    BpfMethod *method = userdata;
    uint64_t id = name->id;
    if (id == CGROUP_UNKNOWN) {
        char folder[PATH_MAX + BPF_MAX_PATH];
        struct stat status;
        snprintf(folder, sizeof(folder), "%s%s", method->registry->hierarchy.mount, name->path);
        if (stat(folder, &status) < 0)
            return;
        id = status.st_ino;
    }
    registry_announce(method->registry, id, name->path, context_now_ns(method->context));
}

static bool settle(void *cpu, UNUSED uint64_t now_ns) {
    BpfMethod *method = ((BpfSampler *)cpu)->method;
    make_room(cpu);
    bpf_program_read_names(&method->program);
    uint64_t n_lost_names = *method->program.n_lost_names;
    method->method.losses.n_full_names += n_lost_names - method->n_seen_lost_names;
    method->n_seen_lost_names = n_lost_names;
    return true;
}

static Tally *ended_round(void *cpu) {
    BpfSampler *sampler = cpu;
    return &sampler->tallies[!sampler->current];
}

static const SyscallError *failure(const void *cpu) {
    return &((const BpfSampler *)cpu)->failure;
}

static void cpu_done(void *cpu) {
    BpfSampler *sampler = cpu;
    tally_done(&sampler->tallies[0]);
    tally_done(&sampler->tallies[1]);
}

static size_t members_per_cpu(const Plan *plan) {
    return roundup(plan->n_members, MEMBER_ALIGNMENT);
}

static void *add_cpu(Method *base, const Plan *plan, int cpu, Arena *arena) {
    BpfMethod *method = (BpfMethod *)base;
    BpfSampler *sampler = ARENA_NEW(arena, BpfSampler, 1);
    if (!sampler)
        return NULL;
    *sampler = (BpfSampler){
        .method = method,
        .plan = plan,
        .cpu = cpu,
        .shared = &method->program.cpus[cpu],
        .leader_fds = ARENA_NEW(arena, int, plan->n_groups),
        .counts = ARENA_NEW(arena, uint64_t, plan->n_members),
        .credited = ARENA_NEW(arena, uint64_t, plan->n_members),
    };
    size_t width = plan->n_members + 1 + plan_always_on_cells(plan);
    if (!sampler->leader_fds || !sampler->counts || !sampler->credited ||
        tally_init(&sampler->tallies[0], width) < 0 ||
        tally_init(&sampler->tallies[1], width) < 0) {
        cpu_done(sampler);
        return NULL;
    }
    for (size_t i = 0; i < plan->n_groups; i++)
        sampler->leader_fds[i] = -1;
    sampler->shared->first_member = (__u32)method->n_members;
    method->n_members += members_per_cpu(plan);
    for (size_t i = 0; i < ARRAY_SIZE(sampler->shared->tables); i++)
        sampler->shared->tables[i].first_row =
            (__u32)(method->n_tables++ * method->program.shape.max_rows);
    return sampler;
}

static void done(Method *method) {
    bpf_program_done(&((BpfMethod *)method)->program);
}

static size_t most_live_members(const Plan *plan) {
    size_t n_always = 0, n_most = 0;
    for (size_t i = 0; i < plan->n_groups; i++)
        n_always += plan->groups[i].needs_counters ? 0 : plan->groups[i].n_members;
    for (const Slot *slot = plan->slots; slot < plan->slots + plan->n_slots; slot++) {
        size_t n_members = 0;
        for (size_t i = 0; i < slot->n_groups; i++)
            n_members += plan->groups[slot->groups[i]].n_members;
        n_most = MAX(n_most, n_members);
    }
    return n_always + n_most;
}

static BpfShape find_shape(const HostPlan *plan, const Hierarchy *hierarchy) {
    BpfShape shape = {.has_v1 = hierarchy->has_v1};
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++) {
        if (!it->splits_cgroups)
            continue;
        for (size_t i = 0; i < it->places.n_places; i++)
            shape.n_cpus = MAX(shape.n_cpus, (size_t)it->places.items[i].labels.cpu + 1);
        shape.n_members += it->places.n_places * members_per_cpu(it->plan);
        shape.n_tables += 2 * it->places.n_places;
        shape.max_live = MAX(shape.max_live, most_live_members(it->plan));
    }
    shape.max_rows = MIN(MAX(ALL_ROWS / MAX(shape.n_tables, 1), LEAST_ROWS), BPF_MAX_ROWS);
    return shape;
}

int bpf_method_probe(void) {
    return bpf_program_probe();
}

int bpf_method_new(Context *context, const HostPlan *plan, Registry *registry, Arena *arena,
                   Method **ret) {
    static const CpuHooks hooks = {
        .before_reads = before_reads,
        .group_read = group_read,
        .after_reads = after_reads,
        .start_round = start_round,
        .closing = closing,
        .group_opened = group_opened,
        .before_enabling = before_enabling,
        .group_leaving = group_leaving,
        .group_kept = group_kept,
    };
    BpfMethod *method = ARENA_NEW(arena, BpfMethod, 1);
    if (!method)
        return -ENOMEM;
    *method = (BpfMethod){
        .method = {.name = "bpf",
                   .idle_id = CGROUP_IDLE,
                   .tells_turns_apart = true,
                   .add_cpu = add_cpu,
                   .hooks = &hooks,
                   .settle = settle,
                   .ended_round = ended_round,
                   .failure = failure,
                   .cpu_done = cpu_done,
                   .done = done},
        .context = context,
        .registry = registry,
        .retry_wait_ns = settings_retry_ns(plan->settings),
    };
    int r = bpf_program_init(&method->program, find_shape(plan, &registry->hierarchy), take_name,
                             method);
    if (r < 0)
        done(&method->method);
    else
        *ret = &method->method;
    return r;
}
