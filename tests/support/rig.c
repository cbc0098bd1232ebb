#include "support/rig.h"

#include <stdio.h>
#include <string.h>

#include "config/load.h"

static _Noreturn void give_up(const char *what, const char *detail) {
    fprintf(stderr, "rig: %s: %s\n", what, detail);
    abort();
}

static FakeMachine complete_shape(const SimMachine *machine, const FakeMachine *given) {
    FakeMachine shape = given ? *given : (FakeMachine){0};
    shape.cpu_id = shape.cpu_id ? shape.cpu_id : machine->cpu_id;
    shape.n_sockets = shape.n_sockets ? shape.n_sockets : MAX(machine->n_sockets, 1);
    if (shape.threads_per_core == 0)
        shape.threads_per_core = MAX(machine->n_threads_per_core, 1);
    if (machine->atom.type != 0 && shape.n_atom_cores == 0)
        shape.n_atom_cores = 2;
    if (shape.cores_per_node == 0)
        shape.cores_per_node = MAX(
            (machine->n_cpus - shape.n_atom_cores) / shape.n_sockets / shape.threads_per_core, 1);
    shape.no_pmu |= machine->core.type == 0;
    shape.n_fractions = machine->core.n_fractions;
    return shape;
}

static SimKernel *simulate(const FakeHost *host, SimMachine machine) {
    CLEANUP(free) CpuPlace *places = calloc(MAX_CPUS, sizeof(*places));
    if (!places)
        give_up("places", "out of memory");
    CPU_SET_FOREACH (cpu, &host->present) {
        const FakeCpu *fake = &host->cpus[cpu];
        places[cpu] = (CpuPlace){true, fake->socket, fake->numa_node, fake->core};
        machine.n_cpus = (unsigned)cpu + 1;
        if (fake->is_atom && machine.first_atom_cpu == 0)
            machine.first_atom_cpu = (unsigned)cpu;
    }
    machine.places = places;
    machine.n_sockets = host->machine.n_sockets;
    machine.n_threads_per_core = host->machine.threads_per_core;
    machine.msr_type = FAKE_TYPE_MSR;
    machine.core.type = machine.core.type == SIM_TYPE_ARM ? FAKE_TYPE_ARM : machine.core.type;
    machine.atom.type = machine.atom.type ? FAKE_TYPE_ATOM : 0;
    const FakeUncore *families = host->machine.uncore;
    for (size_t i = 0; i < ARRAY_SIZE(host->machine.uncore) && families[i].name; i++)
        for (unsigned unit = 0; unit < MAX(families[i].n_instances, 1); unit++) {
            uint32_t type = FAKE_TYPE_FIRST_UNCORE + (uint32_t)machine.n_uncores;
            machine.uncores[machine.n_uncores++] = (SimPmu){.type = type, .n_general = 4};
        }

    SimKernel *sim = sim_kernel_new(&machine);
    CPU_SET_FOREACH (cpu, &host->present)
        if (!cpu_set_has(&host->online, cpu))
            sim_kernel_set_online(sim, cpu, false);
    return sim;
}

Rig *rig_new(const char *machine, const FakeMachine *shape, void (*tweak)(SimMachine *machine)) {
    Rig *rig = calloc(1, sizeof(*rig));
    if (!rig)
        give_up("rig", "out of memory");
    SimMachine hardware = sim_machine(machine);
    if (tweak)
        tweak(&hardware);
    FakeMachine complete = complete_shape(&hardware, shape);
    rig->host = fake_host_new(&complete);
    rig->sim = simulate(rig->host, hardware);
    rig->options =
        (CollectorOptions){.kernel = &rig->sim->kernel, .root = rig->host->root, .seed = 1};
    return rig;
}

Rig *rig_free(Rig *rig) {
    if (!rig)
        return NULL;
    collector_free(rig->collector);
    if (rig->sim->n_descriptors != 0)
        give_up("the collector", "left descriptors open");
    sim_kernel_free(rig->sim);
    fake_host_free(rig->host);
    free(rig);
    return NULL;
}

typedef struct Reload {
    Config *config;
    bool has_failed;
    Error *error;
} Reload;

static int give_config(void *userdata, Config **ret, UNUSED Error *error) {
    *ret = TAKE(((Reload *)userdata)->config);
    return 0;
}

static void take_result(void *userdata, const Error *error) {
    Reload *reload = userdata;
    reload->has_failed = error;
    if (error)
        *reload->error = *error;
}

int reload_collector(Collector *collector, SimKernel *sim, Config *config, Error *error) {
    Reload reload = {.config = config, .error = error};
    collector_reload(collector, (ReloadRequest){give_config, take_result, &reload});
    for (uint64_t due_ns = 0; collector_is_reloading(collector);) {
        sim_kernel_advance_to(sim, due_ns);
        due_ns = collector_step(collector);
    }
    if (!reload.has_failed)
        return 0;
    return strstr(error->message, "out of memory") ? -ENOMEM : -EINVAL;
}

int rig_try_config(Rig *rig, const char *text, Error *error) {
    CLEANUP(config_free) Config *config = NULL;
    int r = config_parse(text, strlen(text), "config.json", NULL, &config, error);
    if (r < 0)
        return r;
    rig->due_ns = 0;
    if (rig->collector)
        return reload_collector(rig->collector, rig->sim, TAKE(config), error);
    rig->start_ns = rig->sim->now_ns;
    return collector_new(config, &rig->options, &rig->collector, error);
}

void rig_start(Rig *rig, const char *config) {
    Error error;
    if (rig_try_config(rig, config, &error) < 0)
        give_up("the config", error.message);
}

static void step(Rig *rig) {
    sim_kernel_advance_to(rig->sim, rig->due_ns);
    rig->due_ns = collector_step(rig->collector);
}

void rig_run(Rig *rig, uint64_t duration_ns) {
    uint64_t end_ns = rig->sim->now_ns + duration_ns;
    while (rig->due_ns <= end_ns && rig->sim->now_ns <= end_ns)
        step(rig);
    sim_kernel_advance_to(rig->sim, end_ns);
}

void rig_run_rounds(Rig *rig, uint64_t duration_ns) {
    rig_run(rig, duration_ns);
    uint64_t n_rounds = collector_snapshot(rig->collector)->stats.n_rounds;
    while (rig->due_ns != COLLECTOR_FINISHED &&
           collector_snapshot(rig->collector)->stats.n_rounds == n_rounds)
        step(rig);
    rig->round_end_ns = rig->sim->now_ns;
}

void rig_set_online(Rig *rig, int cpu, bool online) {
    sim_kernel_set_online(rig->sim, cpu, online);
    fake_host_set_online(rig->host, cpu, online);
}

void rig_set_paused(Rig *rig, bool paused) {
    collector_set_paused(rig->collector, paused);
    rig->due_ns = 0;
}

static void unmap_ring(UNUSED Kernel *kernel, UNUSED struct perf_event_mmap_page *ring,
                       UNUSED size_t bytes) {
}

static int share_ring(UNUSED Kernel *kernel, UNUSED int fd, UNUSED int ring_fd) {
    return 0;
}

static int event_id(UNUSED Kernel *kernel, int fd, uint64_t *ret) {
    *ret = (uint64_t)fd;
    return 0;
}

void rig_offer_rings(Rig *rig, typeof(rig->sim->kernel.map_ring) map_ring) {
    Kernel *kernel = &rig->sim->kernel;
    kernel->map_ring = map_ring;
    kernel->unmap_ring = unmap_ring;
    kernel->share_ring = share_ring;
    kernel->event_id = event_id;
}

const DomainPlan *rig_plan(Rig *rig, size_t domain) {
    const DomainPlan *planned = collector_plan(rig->collector)->domains;
    for (size_t n_before = 0; !planned->is_used || n_before < domain; planned++)
        n_before += planned->is_used;
    return planned;
}

RigEvent rig_event(Rig *rig, const char *label) {
    const Snapshot *snapshot = collector_snapshot(rig->collector);
    for (size_t d = 0; d < snapshot->n_domains; d++) {
        const DomainSnapshot *domain = &snapshot->domains[d];
        for (size_t i = 0; i < domain->n_events; i++)
            if (strcmp(domain->events[i].label, label) == 0)
                return (RigEvent){domain->events[i].status, domain->n_scopes, domain->scopes,
                                  domain->events[i].values, &rig_plan(rig, d)->domain->events[i]};
    }
    give_up("no such event", label);
}

RigMetric rig_metric(Rig *rig, const char *name) {
    const Snapshot *snapshot = collector_snapshot(rig->collector);
    for (size_t d = 0; d < snapshot->n_domains; d++) {
        const DomainSnapshot *domain = &snapshot->domains[d];
        const Domain *defined = rig_plan(rig, d)->domain;
        for (size_t i = 0; i < domain->n_metrics; i++)
            if (strcmp(domain->metrics[i].name, name) == 0)
                return (RigMetric){domain->metrics[i].status, domain->n_scopes,
                                   domain->metrics[i].values, &defined->metrics[i], defined};
    }
    give_up("no such metric", name);
}

static bool label_agrees(int wanted, int actual) {
    return wanted < 0 || wanted == actual;
}

double rig_truth(Rig *rig, const Event *event, Scope scope, uint64_t from_ns, uint64_t to_ns) {
    const Encoding *encoding = &event->encoding;
    double count = 0;
    CPU_SET_FOREACH (cpu, &rig->host->present) {
        const FakeCpu *fake = &rig->host->cpus[cpu];
        if (!label_agrees(scope.socket, fake->socket) || !label_agrees(scope.core, fake->core) ||
            !label_agrees(scope.numa_node, fake->numa_node) || !label_agrees(scope.cpu, cpu))
            continue;
        SimEvent counted = {cpu,
                            encoding->type,
                            encoding->config,
                            encoding->config1,
                            encoding->exclude_user,
                            encoding->exclude_kernel};
        count += (double)(rig->sim->traffic(rig->sim->userdata, &counted, to_ns) -
                          rig->sim->traffic(rig->sim->userdata, &counted, from_ns));
    }
    return count;
}

const Problem *rig_problem(Rig *rig, const char *part) {
    size_t n_problems;
    const Problem *problems = collector_problems(rig->collector, &n_problems);
    for (size_t i = 0; i < n_problems; i++)
        if (strstr(problems[i].cause, part))
            return &problems[i];
    return NULL;
}
