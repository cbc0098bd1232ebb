#include "support/fake_host.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "support/scratch.h"

#define CPUS "sys/devices/system/cpu"
#define PMUS "sys/bus/event_source/devices"

/* clang-format off */
const char *const fake_imc_files[] = {
    "format/event", "config:0-7",
    "format/umask", "config:8-15",
    "format/edge", "config:18",
    "format/inv", "config:23",
    "format/thresh", "config:24-31",
    "events/clockticks", "event=0x00,umask=0x00",
    "events/cas_count_read", "event=0x04,umask=0x03",
    "events/cas_count_read.scale", "6.103515625e-5",
    "events/cas_count_read.unit", "MiB",
    "events/cas_count_write", "event=0x04,umask=0x0c",
    "events/cas_count_write.scale", "6.103515625e-5",
    "events/cas_count_write.unit", "MiB",
    NULL,
};
static const char *const intel_files[] = {
    "format/event", "config:0-7",
    "format/umask", "config:8-15",
    "format/edge", "config:18",
    "format/pc", "config:19",
    "format/any", "config:21",
    "format/inv", "config:23",
    "format/cmask", "config:24-31",
    "events/cpu-cycles", "event=0x3c",
    "events/instructions", "event=0xc0",
    "events/ref-cycles", "event=0x00,umask=0x03",
    NULL,
};
static const char *const intel_msr_files[] = {
    "format/offcore_rsp", "config1:0-63",
    "format/ldlat", "config1:0-15",
    "format/frontend", "config1:0-23",
    NULL,
};
static const char *const level_1_files[] = {
    "events/slots", "event=0x00,umask=0x4",
    "events/topdown-retiring", "event=0x00,umask=0x80",
    "events/topdown-bad-spec", "event=0x00,umask=0x81",
    "events/topdown-fe-bound", "event=0x00,umask=0x82",
    "events/topdown-be-bound", "event=0x00,umask=0x83",
    NULL,
};
static const char *const level_2_files[] = {
    "events/topdown-heavy-ops", "event=0x00,umask=0x84",
    "events/topdown-br-mispredict", "event=0x00,umask=0x85",
    "events/topdown-fetch-lat", "event=0x00,umask=0x86",
    "events/topdown-mem-bound", "event=0x00,umask=0x87",
    NULL,
};
static const char *const atom_topdown_files[] = {
    "events/topdown-retiring", "event=0xc2,umask=0x0",
    "events/topdown-bad-spec", "event=0x73,umask=0x0",
    "events/topdown-fe-bound", "event=0x71,umask=0x0",
    "events/topdown-be-bound", "event=0x74,umask=0x0",
    NULL,
};
static const char *const amd_files[] = {
    "format/event", "config:0-7,32-35",
    "format/umask", "config:8-15",
    "format/edge", "config:18",
    "format/inv", "config:23",
    "format/cmask", "config:24-31",
    "events/cpu-cycles", "event=0x76",
    "events/instructions", "event=0xc0",
    NULL,
};
static const char *const arm_files[] = {
    "format/event", "config:0-15",
    "format/long", "config1:0",
    "events/cpu_cycles", "event=0x0011",
    "events/inst_retired", "event=0x0008",
    "events/bus_access", "event=0x0019",
    "events/ll_cache_rd", "event=0x0036",
    "events/ll_cache_miss_rd", "event=0x0037",
    NULL,
};
static const char *const msr_files[] = {
    "format/event", "config:0-63",
    "events/tsc", "event=0x00",
    NULL,
};
/* clang-format on */

typedef struct Line {
    char text[256];
} Line;

static Line number_line(long number) {
    Line line;
    snprintf(line.text, sizeof(line.text), "%ld\n", number);
    return line;
}

static CpuSet parse_list(const char *list) {
    CpuSet set = {0};
    Error error;
    if (list && cpu_set_parse(list, &set, &error) < 0)
        abort();
    return set;
}

static void write_list(const FakeHost *fake, const CpuSet *set, const char *folder,
                       const char *file) {
    CLEANUP(buffer_done) Buffer text = {0};
    cpu_set_format(set, &text);
    buffer_append_text(&text, "\n");
    if (text.failed)
        abort();
    scratch_write(fake->root, text.data, "%s/%s", folder, file);
}

static bool is_arm(const FakeHost *fake) {
    return text_starts_with(fake->machine.cpu_id, "0x");
}

static void number_cpus(FakeHost *fake) {
    const FakeMachine *machine = &fake->machine;
    unsigned n_cores = machine->n_sockets * machine->nodes_per_socket * machine->cores_per_node;
    unsigned n_threads = n_cores * machine->threads_per_core;
    CpuSet holes = parse_list(machine->holes);
    CLEANUP(free) int *last_thread = calloc(n_cores, sizeof(int));
    int cpu = 0;
    for (unsigned i = 0; i < n_threads + machine->n_atom_cores; i++, cpu++) {
        while (cpu_set_has(&holes, cpu))
            cpu++;
        if (!last_thread || cpu >= MAX_CPUS)
            abort();
        unsigned core = i < n_threads ? i % n_cores : n_cores - 1;
        unsigned node = core / machine->cores_per_node;
        fake->cpus[cpu] = (FakeCpu){.socket = (int)(node / machine->nodes_per_socket),
                                    .numa_node = machine->no_numa ? 0 : (int)node,
                                    .core = cpu,
                                    .next_sibling = -1,
                                    .is_atom = i >= n_threads};
        if (i >= n_cores && i < n_threads) {
            fake->cpus[cpu].core = fake->cpus[last_thread[core]].core;
            fake->cpus[last_thread[core]].next_sibling = cpu;
        }
        last_thread[core] = cpu;
        cpu_set_add(&fake->present, cpu);
    }
}

static void write_cpuinfo(const FakeHost *fake) {
    CLEANUP(buffer_done) Buffer text = {0};
    const char *id = fake->machine.cpu_id;
    char *end = strchrnul(id, '-');
    int vendor_length = (int)(end - id);
    unsigned long numbers[3] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(numbers) && *end; i++)
        numbers[i] = strtoul(end + 1, &end, i == 0 ? 10 : 16);

    CPU_SET_FOREACH (cpu, &fake->online) {
        buffer_printf(&text, "processor\t: %d\n", cpu);
        if (is_arm(fake))
            buffer_append_text(&text, "BogoMIPS\t: 50.00\n\n");
        else
            buffer_printf(&text,
                          "vendor_id\t: %.*s\ncpu family\t: %lu\nmodel\t\t: %lu\n"
                          "model name\t: Simulated CPU\nstepping\t: %lu\n\n",
                          vendor_length, id, numbers[0], numbers[1], numbers[2]);
    }
    if (!text.data || text.failed)
        abort();
    scratch_write(fake->root, text.data, "proc/cpuinfo");
}

static void write_topology(const FakeHost *fake, int cpu) {
    if (!cpu_set_has(&fake->online, cpu)) {
        scratch_remove(fake->root, CPUS "/cpu%d/topology", cpu);
        scratch_remove(fake->root, CPUS "/cpu%d/regs", cpu);
        return;
    }
    CpuSet siblings = {0};
    for (int sibling = fake->cpus[cpu].core; sibling >= 0;
         sibling = fake->cpus[sibling].next_sibling)
        cpu_set_add(&siblings, sibling);
    cpu_set_intersect(&siblings, &fake->online);

    Line folder, socket = number_line(fake->cpus[cpu].socket);
    snprintf(folder.text, sizeof(folder.text), CPUS "/cpu%d/topology", cpu);
    write_list(fake, &siblings, folder.text, "thread_siblings_list");
    scratch_write(fake->root, socket.text, "%s/physical_package_id", folder.text);
    if (is_arm(fake))
        scratch_write(fake->root, fake->machine.cpu_id, CPUS "/cpu%d/regs/identification/midr_el1",
                      cpu);
}

static void write_node(const FakeHost *fake, int node) {
    if (fake->machine.no_numa)
        return;
    CpuSet cpus = {0};
    CPU_SET_FOREACH (cpu, &fake->online) {
        if (fake->cpus[cpu].numa_node == node)
            cpu_set_add(&cpus, cpu);
    }
    Line folder;
    snprintf(folder.text, sizeof(folder.text), "sys/devices/system/node/node%d", node);
    write_list(fake, &cpus, folder.text, "cpulist");
}

static void write_files(const FakeHost *fake, const char *folder, const char *const *files) {
    for (; files && files[0]; files += 2) {
        Line line;
        snprintf(line.text, sizeof(line.text), "%s\n", files[1]);
        scratch_write(fake->root, line.text, "%s/%s", folder, files[0]);
    }
}

static void write_pmu(const FakeHost *fake, const char *folder, unsigned type,
                      const char *const *files) {
    Line line = number_line(type);
    scratch_write(fake->root, line.text, "%s/type", folder);
    write_files(fake, folder, files);
}

static void write_intel_pmu(const FakeHost *fake, const char *folder, unsigned type) {
    write_pmu(fake, folder, type, intel_files);
    if (!fake->machine.no_offcore_rsp)
        write_files(fake, folder, intel_msr_files);
    if (fake->machine.n_fractions > 0)
        write_files(fake, folder, type == FAKE_TYPE_ATOM ? atom_topdown_files : level_1_files);
    if (fake->machine.n_fractions > 4 && type != FAKE_TYPE_ATOM)
        write_files(fake, folder, level_2_files);
}

static void write_core_pmus(const FakeHost *fake) {
    if (is_arm(fake)) {
        write_pmu(fake, PMUS "/armv8_pmuv3_0", FAKE_TYPE_ARM, arm_files);
        write_list(fake, &fake->present, PMUS "/armv8_pmuv3_0", "cpus");
    } else if (!text_starts_with(fake->machine.cpu_id, "GenuineIntel")) {
        write_pmu(fake, PMUS "/cpu", FAKE_TYPE_CPU, amd_files);
    } else if (fake->machine.n_atom_cores == 0) {
        write_intel_pmu(fake, PMUS "/cpu", FAKE_TYPE_CPU);
    } else {
        write_intel_pmu(fake, PMUS "/cpu_core", FAKE_TYPE_CPU);
        write_intel_pmu(fake, PMUS "/cpu_atom", FAKE_TYPE_ATOM);
    }
}

static void write_hybrid_cpus(const FakeHost *fake) {
    if (fake->machine.n_atom_cores == 0 || fake->machine.no_pmu)
        return;
    CpuSet cpus[2] = {0};
    CPU_SET_FOREACH (cpu, &fake->online)
        cpu_set_add(&cpus[fake->cpus[cpu].is_atom], cpu);
    write_list(fake, &cpus[0], PMUS "/cpu_core", "cpus");
    write_list(fake, &cpus[1], PMUS "/cpu_atom", "cpus");
}

/* A socket keeps its reader for as long as that is online. */
static void choose_uncore_readers(FakeHost *fake) {
    CpuSet served_sockets = {0};
    cpu_set_intersect(&fake->uncore_readers, &fake->online);
    CPU_SET_FOREACH (cpu, &fake->uncore_readers)
        cpu_set_add(&served_sockets, fake->cpus[cpu].socket);
    CPU_SET_FOREACH (cpu, &fake->online) {
        if (!cpu_set_has(&served_sockets, fake->cpus[cpu].socket))
            cpu_set_add(&fake->uncore_readers, cpu);
        cpu_set_add(&served_sockets, fake->cpus[cpu].socket);
    }
}

static void write_uncore_pmus(const FakeHost *fake, bool only_cpumasks) {
    unsigned type = FAKE_TYPE_FIRST_UNCORE;
    for (size_t family = 0; family < ARRAY_SIZE(fake->machine.uncore); family++) {
        const FakeUncore *uncore = &fake->machine.uncore[family];
        for (unsigned i = 0; uncore->name && i < MAX(uncore->n_instances, 1); i++) {
            Line folder;
            if (uncore->n_instances == 0)
                snprintf(folder.text, sizeof(folder.text), PMUS "/%s", uncore->name);
            else
                snprintf(folder.text, sizeof(folder.text), PMUS "/%s_%u", uncore->name, i);
            write_list(fake, &fake->uncore_readers, folder.text, "cpumask");
            if (!only_cpumasks)
                write_pmu(fake, folder.text, type++, uncore->files);
        }
    }
}

static FakeMachine with_defaults(FakeMachine machine) {
    machine.cpu_id = machine.cpu_id ? machine.cpu_id : FAKE_HASWELL_EP;
    machine.paranoid = machine.paranoid ? machine.paranoid : "2";
    machine.n_sockets = MAX(machine.n_sockets, 1);
    machine.nodes_per_socket = MAX(machine.nodes_per_socket, 1);
    machine.cores_per_node = MAX(machine.cores_per_node, 1);
    machine.threads_per_core = MAX(machine.threads_per_core, 1);
    return machine;
}

FakeHost *fake_host_new(const FakeMachine *machine) {
    FakeHost *fake = calloc(1, sizeof(*fake));
    if (!fake)
        abort();
    fake->root = scratch_new();
    fake->machine = with_defaults(*machine);
    machine = &fake->machine;
    number_cpus(fake);
    CpuSet offline = parse_list(machine->offline), isolated = parse_list(machine->isolated);
    fake->online = fake->present;
    cpu_set_subtract(&fake->online, &offline);

    write_cpuinfo(fake);
    scratch_write(fake->root, machine->paranoid, "proc/sys/kernel/perf_event_paranoid");
    write_list(fake, &fake->present, CPUS, "possible");
    write_list(fake, &fake->present, CPUS, "present");
    write_list(fake, &fake->online, CPUS, "online");
    write_list(fake, &isolated, CPUS, "isolated");
    scratch_write(fake->root, machine->nohz_full ? machine->nohz_full : "(null)\n",
                  CPUS "/nohz_full");
    CPU_SET_FOREACH (cpu, &fake->online)
        write_topology(fake, cpu);
    unsigned n_nodes = machine->n_sockets * machine->nodes_per_socket + machine->n_memory_nodes;
    for (unsigned node = 0; node < n_nodes; node++)
        write_node(fake, (int)node);

    write_pmu(fake, PMUS "/software", 1, NULL);
    write_pmu(fake, PMUS "/tracepoint", 2, NULL);
    write_pmu(fake, PMUS "/breakpoint", 5, NULL);
    if (!is_arm(fake))
        write_pmu(fake, PMUS "/msr", FAKE_TYPE_MSR, msr_files);
    if (machine->has_aperf)
        write_files(fake, PMUS "/msr", (const char *const[]){"events/aperf", "event=0x01", NULL});
    if (!machine->no_pmu)
        write_core_pmus(fake);
    write_hybrid_cpus(fake);
    choose_uncore_readers(fake);
    write_uncore_pmus(fake, false);
    return fake;
}

FakeHost *fake_host_free(FakeHost *fake) {
    if (fake)
        scratch_free(fake->root);
    free(fake);
    return NULL;
}

void fake_host_set_online(FakeHost *fake, int cpu, bool online) {
    CpuSet changed = {0};
    cpu_set_add(&changed, cpu);
    cpu_set_intersect(&changed, &fake->present);
    if (cpu_set_count(&changed) != 1)
        abort();
    if (online)
        cpu_set_unite(&fake->online, &changed);
    else
        cpu_set_subtract(&fake->online, &changed);

    write_list(fake, &fake->online, CPUS, "online");
    for (int sibling = fake->cpus[cpu].core; sibling >= 0;
         sibling = fake->cpus[sibling].next_sibling)
        write_topology(fake, sibling);
    write_node(fake, fake->cpus[cpu].numa_node);
    write_hybrid_cpus(fake);
    choose_uncore_readers(fake);
    write_uncore_pmus(fake, true);
}
