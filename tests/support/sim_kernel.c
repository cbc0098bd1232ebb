#include "support/sim_kernel.h"

#include "base/random.h"
#include "support/sim_kernel_state.h"

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(MAX(count, 1), size);
    if (!memory)
        abort();
    return memory;
}

static CpuPlace place_of(const SimMachine *machine, unsigned cpu) {
    if (machine->places)
        return machine->places[cpu].known ? machine->places[cpu] : (CpuPlace){.core = (int)cpu};
    return (CpuPlace){
        .known = true,
        .socket = (int)(cpu * machine->n_sockets / machine->n_cpus),
        .core = (int)(cpu - cpu % machine->n_threads_per_core),
    };
}

static void init_unit(SimUnit *unit, const SimPmu *pmu) {
    unit->pmu = pmu;
    unit->sibling = unit;
    unit->registers = unit->own_registers;
}

static void init_cpu(SimKernel *sim, unsigned number) {
    SimState *state = sim->state;
    const SimMachine *machine = &state->machine;
    CpuPlace place = place_of(machine, number);
    SimCpu *cpu = &state->cpus[number];
    unsigned first_atom = machine->first_atom_cpu ? machine->first_atom_cpu : machine->n_cpus / 2;
    init_unit(&cpu->unit,
              machine->atom.type && number >= first_atom ? &machine->atom : &machine->core);
    cpu->socket = place.socket;

    if (place.core < (int)number) {
        SimUnit *first = &state->cpus[place.core].unit;
        cpu->unit.sibling = first->sibling;
        first->sibling = &cpu->unit;
        if (machine->siblings_share_msrs)
            cpu->unit.registers = first->registers;
    }
    if (place.known && state->sockets[place.socket].n_online == 0)
        state->sockets[place.socket].first_cpu = (int)number;
    sim_kernel_set_online(sim, (int)number, place.known);
}

SimKernel *sim_kernel_new(const SimMachine *machine) {
    SimKernel *sim = allocate(1, sizeof(*sim));
    SimState *state = allocate(1, sizeof(*state));
    *sim = (SimKernel){
        .kernel = sim_calls(), .traffic = sim_steady_traffic, .now_ns = NS_PER_S, .state = state};
    state->machine = *machine;

    size_t n_sockets = 1;
    for (unsigned cpu = 0; cpu < machine->n_cpus; cpu++)
        n_sockets = MAX(n_sockets, (size_t)place_of(machine, cpu).socket + 1);
    state->sockets = allocate(n_sockets, sizeof(SimSocket));
    for (size_t socket = 0; socket < n_sockets; socket++)
        for (size_t i = 0; i < machine->n_uncores; i++)
            init_unit(&state->sockets[socket].uncores[i], &state->machine.uncores[i]);

    state->cpus = allocate(machine->n_cpus, sizeof(SimCpu));
    for (unsigned cpu = 0; cpu < machine->n_cpus; cpu++)
        init_cpu(sim, cpu);
    return sim;
}

SimKernel *sim_kernel_free(SimKernel *sim) {
    if (!sim)
        return NULL;
    SimState *state = sim->state;
    for (size_t i = 0; i < state->n_files; i++)
        free(state->files[i]);
    free(state->files);
    free(state->vacant);
    free(state->cpus);
    free(state->sockets);
    free(state);
    free(sim);
    return NULL;
}

void sim_kernel_advance(SimKernel *sim, uint64_t duration_ns) {
    sim->now_ns += duration_ns;
}

void sim_kernel_advance_to(SimKernel *sim, uint64_t time_ns) {
    sim->now_ns = MAX(sim->now_ns, time_ns);
}

static bool dies_with(const SimState *state, const SimFile *leader, int cpu) {
    const SimMachine *machine = &state->machine;
    const SimPmu *pmu = leader->unit ? leader->unit->pmu : NULL;
    if (!pmu || pmu == &machine->core || pmu == &machine->atom)
        return leader->opened_on == cpu;
    int socket = state->cpus[cpu].socket;
    return state->cpus[leader->opened_on].socket == socket && state->sockets[socket].n_online == 0;
}

static void dissolve_groups(SimKernel *sim, int cpu) {
    SimState *state = sim->state;
    for (size_t i = 0; i < state->n_files; i++) {
        SimFile *file = state->files[i];
        if (file && file->leader == file && dies_with(state, file, cpu)) {
            sim_group_withdraw(sim, file);
            sim_group_dissolve(sim, file, true);
        }
    }
}

static void switch_groups_of(SimKernel *sim, int cpu, bool on) {
    for (size_t i = 0; i < sim->state->n_files; i++) {
        SimFile *file = sim->state->files[i];
        if (file && file->leader == file && file->opened_on == cpu && !file->dead) {
            sim_group_withdraw(sim, file);
            file->disabled = !on;
            sim_group_submit(sim, file);
        }
    }
}

/* After perf_pmu_migrate_context(), which also enables the groups that were off. */
static void migrate_groups(SimKernel *sim, int cpu) {
    switch_groups_of(sim, cpu, false);
    sim_kernel_advance(sim, sim->migration_ns);
    switch_groups_of(sim, cpu, true);
}

void sim_kernel_set_online(SimKernel *sim, int number, bool online) {
    SimState *state = sim->state;
    SimCpu *cpu = &state->cpus[number];
    if (cpu->online == online)
        return;
    sim_unit_catch_up(sim, &cpu->unit);
    cpu->online = online;
    cpu->unit.has_watchdog = online && state->machine.watchdog;
    if (online) {
        state->sockets[cpu->socket].n_online++;
    } else {
        state->sockets[cpu->socket].n_online--;
        cpu->unit.rival = (SimRival){0};
        dissolve_groups(sim, number);
        migrate_groups(sim, number);
    }
    sim_unit_schedule(sim, &cpu->unit, sim->now_ns);
}

/* The rival comes first on the whole core, as if a sibling's flexible events had made way. */
static void set_rival(SimKernel *sim, SimUnit *unit, SimRival rival) {
    sim_unit_catch_up(sim, unit);
    unit->rival = rival;
    for (SimUnit *thread = unit->sibling; thread != unit; thread = thread->sibling)
        sim_unit_release(thread);
    sim_unit_schedule(sim, unit, sim->now_ns);
    for (SimUnit *thread = unit->sibling; thread != unit; thread = thread->sibling)
        sim_unit_schedule(sim, thread, sim->now_ns);
}

void sim_kernel_set_rival(SimKernel *sim, int cpu, SimRival rival) {
    SimState *state = sim->state;
    for (int i = 0; i < (int)state->machine.n_cpus; i++)
        if ((cpu == SIM_ALL_CPUS || cpu == i) && state->cpus[i].online)
            set_rival(sim, &state->cpus[i].unit, rival);
}

void sim_kernel_fail(SimKernel *sim, SimCall call, int cpu, int code, uint64_t n_times) {
    sim->state->failures[call] = (SimFailure){cpu, code, n_times};
}

uint64_t sim_kernel_n_calls(const SimKernel *sim, SimCall call, int cpu) {
    return cpu == SIM_ALL_CPUS ? sim->state->n_calls[call] : sim->state->cpus[cpu].n_calls[call];
}

unsigned sim_kernel_n_free_counters(SimKernel *sim, int cpu) {
    SimUnit *unit = &sim->state->cpus[cpu].unit;
    sim_unit_catch_up(sim, unit);
    return unit->pmu->n_general - (unsigned)__builtin_popcount((uint32_t)unit->used);
}

unsigned sim_kernel_n_waiting_groups(SimKernel *sim, int cpu) {
    SimUnit *unit = &sim->state->cpus[cpu].unit;
    sim_unit_catch_up(sim, unit);
    unsigned n_waiting = 0;
    for (const SimFile *leader = unit->line; leader; leader = leader->next_in_line)
        n_waiting += !leader->running;
    return n_waiting;
}

uint64_t sim_steady_traffic(UNUSED void *userdata, const SimEvent *event, uint64_t time_ns) {
    Random hash = {event->config * 31 + event->config1 * 1000003 + event->type +
                   ((uint64_t)event->cpu << 48)};
    uint64_t per_us = 1 + random_below(&hash, 1000);
    return time_ns / NS_PER_US * per_us + time_ns % NS_PER_US * per_us / NS_PER_US;
}
