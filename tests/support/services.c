#include "support/services.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "support/scratch.h"

#define MAX_FDS 1024

Services services;

/* The rings that the simulated kernel lacks. */
static struct {
    int (*open_event)(Kernel *kernel, const struct perf_event_attr *attr, int cpu, int leader_fd);
    int (*enable_group)(Kernel *kernel, int fd), (*disable_group)(Kernel *kernel, int fd);
    int cpu_of_fd[MAX_FDS];
    bool is_timer[MAX_FDS];
    uint64_t cgroup_of_cpu[SERVICES_N_CPUS];
    struct Ring {
        struct perf_event_mmap_page control;
        uint64_t data[512 * 1024 / 8];
    } rings[SERVICES_N_CPUS];
} fake;

static int open_event(Kernel *kernel, const struct perf_event_attr *attr, int cpu, int leader_fd) {
    int fd = fake.open_event(kernel, attr, cpu, leader_fd);
    if (fd == -ENOMEM) { /* The simulator's own allocation, which is not under test. */
        services.kernel_ran_out = true;
        fd = fake.open_event(kernel, attr, cpu, leader_fd);
    }
    if (fd >= 0) {
        fake.cpu_of_fd[fd % MAX_FDS] = cpu;
        fake.is_timer[fd % MAX_FDS] =
            attr->config == PERF_COUNT_SW_CPU_CLOCK && attr->sample_period > 0;
    }
    return fd;
}

static int map_ring(UNUSED Kernel *kernel, int fd, size_t bytes,
                    struct perf_event_mmap_page **ret) {
    int cpu = fake.cpu_of_fd[fd % MAX_FDS];
    if (cpu == services.cpu_without_memory)
        return -EPERM;
    *ret = &fake.rings[cpu].control;
    **ret = (struct perf_event_mmap_page){.data_offset = offsetof(struct Ring, data),
                                          .data_size = bytes};
    return 0;
}

static int disable_group(Kernel *kernel, int fd) {
    services.n_running_timers -= fake.is_timer[fd % MAX_FDS];
    return fake.disable_group(kernel, fd);
}

static int enable_group(Kernel *kernel, int fd) {
    if (!fake.is_timer[fd % MAX_FDS])
        return fake.enable_group(kernel, fd);
    services.n_running_timers++;
    int cpu = fake.cpu_of_fd[fd % MAX_FDS];
    struct Ring *ring = &fake.rings[cpu];
    uint64_t words[] = {0, (uint64_t)fd, fake.cgroup_of_cpu[cpu]};
    memcpy(words, &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, sizeof(words)},
           sizeof(*words));
    for (size_t i = 0; i < ARRAY_SIZE(words); i++, ring->control.data_head += 8)
        ring->data[ring->control.data_head % ring->control.data_size / 8] = words[i];
    return 0;
}

static uint64_t no_switches(void *userdata, const SimEvent *event, uint64_t time_ns) {
    bool is_switch =
        event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
    return is_switch ? 0 : sim_steady_traffic(userdata, event, time_ns);
}

void services_run(Rig *rig, int cpu, const char *name) {
    char path[4096];
    scratch_write(rig->host->root, "", "cg/%s/cgroup.procs", name);
    snprintf(path, sizeof(path), "%s/cg/%s", rig->host->root, name);
    struct stat status;
    if (stat(path, &status) < 0)
        abort();
    fake.cgroup_of_cpu[cpu] = status.st_ino;
}

void services_start(Rig *rig) {
    scratch_write(rig->host->root, "cgroup2 /cg cgroup2 rw 0 0\n", "proc/self/mounts");
    for (int cpu = 0; cpu < SERVICES_N_CPUS; cpu++) {
        char name[32];
        snprintf(name, sizeof(name), "%d.%s", cpu, cpu < SERVICES_N_CPUS - 1 ? "service" : "scope");
        services_run(rig, cpu, name);
    }
    Kernel *kernel = &rig->sim->kernel;
    fake.open_event = kernel->open_event;
    fake.enable_group = kernel->enable_group;
    fake.disable_group = kernel->disable_group;
    services = (Services){.cpu_without_memory = -1};
    kernel->open_event = open_event;
    kernel->enable_group = enable_group;
    kernel->disable_group = disable_group;
    rig_offer_rings(rig, map_ring);
    rig->sim->traffic = no_switches;
}
