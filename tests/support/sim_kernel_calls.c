/* The calls of host/kernel.h. */
#include "support/sim_kernel_state.h"

static SimKernel *sim_of(Kernel *kernel) {
    return (SimKernel *)kernel;
}

static uint64_t now_ns(Kernel *kernel) {
    return sim_of(kernel)->now_ns;
}

static uint64_t cpu_time_ns(Kernel *kernel) {
    return sim_of(kernel)->cpu_time_ns;
}

static SimFile *find_file(const SimState *state, int fd) {
    size_t index = (size_t)fd - SIM_FIRST_FD;
    return index < state->n_files ? state->files[index] : NULL;
}

/* Counts the call, lets its time pass, and returns the fault that the test asked for. */
static int begin_call(SimKernel *sim, SimCall call, const SimFile *file) {
    SimState *state = sim->state;
    sim->now_ns += sim->cost_ns[call];
    sim->cpu_time_ns += sim->cost_ns[call];
    state->n_calls[call]++;
    if (!file)
        return -EBADF;
    if ((unsigned)file->opened_on < state->machine.n_cpus)
        state->cpus[file->opened_on].n_calls[call]++;
    if (call == SIM_CLOSE)
        return 0;

    SimFailure *failure = &state->failures[call];
    if (failure->n_left > 0 && (failure->cpu == SIM_ALL_CPUS || failure->cpu == file->opened_on)) {
        failure->n_left--;
        return -failure->code;
    }
    return sim->fault ? sim->fault(sim->userdata, call, &file->event) : 0;
}

static int add_descriptor(SimKernel *sim, const SimFile *described) {
    SimState *state = sim->state;
    if (!array_reserve(&state->files, &state->files_capacity, state->n_files + 1, sizeof(void *)) ||
        !ARRAY_RESERVE(state->vacant, state->vacant_capacity, state->n_files + 1))
        return -ENOMEM;
    SimFile *file = malloc(sizeof(*file));
    if (!file)
        return -ENOMEM;

    *file = *described;
    file->leader = file->previous = file->next = file;
    file->updated_ns = sim->now_ns;
    file->id = file->turn = state->next_turn++;
    size_t index = state->n_vacant > 0 ? state->vacant[--state->n_vacant] : state->n_files++;
    state->files[index] = file;
    sim->n_descriptors++;
    return (int)index + SIM_FIRST_FD;
}

static void join_group(SimKernel *sim, SimFile *leader, SimFile *file) {
    sim_group_withdraw(sim, leader);
    file->leader = leader;
    file->previous = leader->previous;
    file->next = leader;
    file->previous->next = leader->previous = file;
    leader->n_members++;
    if (file->unit)
        leader->unit = file->unit;
    sim_group_submit(sim, leader);
}

static int open_event(Kernel *kernel, const struct perf_event_attr *attr, int cpu, int leader_fd) {
    SimKernel *sim = sim_of(kernel);
    SimFile described, *leader = find_file(sim->state, leader_fd);
    int verdict = sim_describe(sim->state, attr, cpu, &described);
    int r = begin_call(sim, SIM_OPEN, &described);
    if (r < 0)
        return r;
    if (sim->max_descriptors && sim->n_descriptors >= sim->max_descriptors)
        return -EMFILE;
    if (leader_fd != -1 && !leader)
        return -EBADF;
    if (verdict == 0)
        verdict = sim_check_member(leader, &described);

    int fd = verdict < 0 ? verdict : add_descriptor(sim, &described);
    if (fd < 0)
        return fd;
    if (leader)
        join_group(sim, leader, find_file(sim->state, fd));
    else
        sim_group_submit(sim, find_file(sim->state, fd));
    return fd;
}

static void leave_group(SimFile *member) {
    member->previous->next = member->next;
    member->next->previous = member->previous;
    member->leader->n_members--;
    member->leader = member->previous = member->next = member;
}

void sim_group_dissolve(SimKernel *sim, SimFile *leader, bool dies) {
    while (leader->next != leader) {
        SimFile *member = leader->next;
        leave_group(member);
        member->enabled_ns = leader->enabled_ns;
        member->running_ns = leader->running_ns;
        member->updated_ns = sim->now_ns;
        member->dead |= dies;
        member->disabled |= dies;
        sim_group_submit(sim, member);
    }
    leader->dead |= dies;
    leader->disabled |= dies;
}

static void close_event(Kernel *kernel, int fd) {
    SimKernel *sim = sim_of(kernel);
    SimState *state = sim->state;
    SimFile *file = find_file(state, fd);
    if (!file)
        abort();
    begin_call(sim, SIM_CLOSE, file);

    SimFile *leader = file->leader;
    sim_group_withdraw(sim, leader);
    if (file == leader) {
        sim_group_dissolve(sim, leader, false);
    } else {
        leave_group(file);
        sim_group_submit(sim, leader);
    }

    free(file);
    state->files[fd - SIM_FIRST_FD] = NULL;
    state->vacant[state->n_vacant++] = (size_t)(fd - SIM_FIRST_FD);
    sim->n_descriptors--;
}

static int switch_event(SimKernel *sim, SimCall call, int fd) {
    SimFile *file = find_file(sim->state, fd);
    int r = begin_call(sim, call, file);
    if (r < 0 || !file || file->disabled == (call == SIM_DISABLE))
        return r;
    sim_group_withdraw(sim, file->leader);
    file->disabled = call == SIM_DISABLE;
    sim_group_submit(sim, file->leader);
    return 0;
}

static int enable_group(Kernel *kernel, int leader_fd) {
    return switch_event(sim_of(kernel), SIM_ENABLE, leader_fd);
}

static int disable_group(Kernel *kernel, int leader_fd) {
    return switch_event(sim_of(kernel), SIM_DISABLE, leader_fd);
}

static int read_group(Kernel *kernel, int leader_fd, uint64_t *words, size_t max_words) {
    SimKernel *sim = sim_of(kernel);
    const SimFile *file = find_file(sim->state, leader_fd);
    int r = begin_call(sim, SIM_READ, file);
    if (r < 0 || !file)
        return r;
    SimFile *leader = file->leader;
    uint64_t format = file->read_format, *word = words;
    if (max_words < sim_read_size(format, leader->n_members))
        return -ENOSPC;
    sim_group_update(sim, leader);
    /* After intel_update_topdown_event(): a group that stops has its fractions saved, not reset. */
    if (leader->running)
        leader->unread_ns = 0;

    *word++ = format & PERF_FORMAT_GROUP ? leader->n_members : file->count;
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        *word++ = leader->enabled_ns;
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        *word++ = leader->running_ns;
    SIM_FOREACH_MEMBER(const SimFile, member, leader) {
        if (format & PERF_FORMAT_GROUP)
            *word++ = member->count;
        if (format & PERF_FORMAT_ID && (format & PERF_FORMAT_GROUP || member == file))
            *word++ = member->id;
    }
    return (int)(word - words);
}

Kernel sim_calls(void) {
    return (Kernel){
        .now_ns = now_ns,
        .cpu_time_ns = cpu_time_ns,
        .open_event = open_event,
        .close_event = close_event,
        .enable_group = enable_group,
        .disable_group = disable_group,
        .read_group = read_group,
    };
}
