#include "bench/mapped_kernel.h"

#include <pthread.h>
#include <sched.h>
#include <sys/sysinfo.h>

#include "bench/measure.h"

#define MAX_DESCRIPTORS 65536
#define N_MEMBERS 2
#define N_REMEMBERED_CALLS 8192

typedef struct RealCpu {
    int always_on, always_off, toggled; /* Leaders. */
    bool toggled_is_on;
} RealCpu;

typedef struct Descriptor {
    bool is_on;
    int next_member; /* 0 after the last. */
    uint64_t count;
} Descriptor;

static struct {
    Kernel real, *sim;
    pthread_mutex_t sim_lock; /* A reload probes on another thread. */
    bool is_in_the_past;
    int n_cpus;
    RealCpu cpus[MAX_CPUS];
    Descriptor descriptors[MAX_DESCRIPTORS]; /* The simulation's. */
    uint64_t n_calls;
    void (*calls[N_REMEMBERED_CALLS])(void);
} mapped = {.sim_lock = PTHREAD_MUTEX_INITIALIZER};

#define SIMULATE(call, ...)                                                                        \
    ({                                                                                             \
        pthread_mutex_lock(&mapped.sim_lock);                                                      \
        int result = mapped.sim->call(mapped.sim, __VA_ARGS__);                                    \
        pthread_mutex_unlock(&mapped.sim_lock);                                                    \
        result;                                                                                    \
    })

int mapped_other_cpu(void) {
    return (sched_getcpu() + 1) % mapped.n_cpus;
}

void mapped_pay(void (*call)(void)) {
    mapped.calls[mapped.n_calls++ % N_REMEMBERED_CALLS] = call;
    call();
}

uint64_t mapped_n_calls(void) {
    return mapped.n_calls;
}

double mapped_bare_call_ns(void) {
    size_t n_calls = MIN(mapped.n_calls, N_REMEMBERED_CALLS);
    uint64_t start_ns = thread_cpu_ns();
    for (size_t i = 0; i < n_calls; i++)
        mapped.calls[i]();
    return (double)(thread_cpu_ns() - start_ns) / (double)n_calls;
}

static void toggle(void) {
    RealCpu *cpu = &mapped.cpus[mapped_other_cpu()];
    cpu->toggled_is_on = !cpu->toggled_is_on;
    if ((cpu->toggled_is_on ? mapped.real.enable_group
                            : mapped.real.disable_group)(&mapped.real, cpu->toggled) < 0)
        give_up("a real group", "cannot be switched");
}

static void read_real_group(int fd) {
    uint64_t unused[READ_FIRST_COUNT + N_MEMBERS];
    if (mapped.real.read_group(&mapped.real, fd, unused, ARRAY_SIZE(unused)) < 0)
        give_up("a real group", "cannot be read");
}

static void read_while_on(void) {
    read_real_group(mapped.cpus[mapped_other_cpu()].always_on);
}

static void read_while_off(void) {
    read_real_group(mapped.cpus[mapped_other_cpu()].always_off);
}

static int open_event(UNUSED Kernel *kernel, const struct perf_event_attr *attr, int cpu,
                      int leader_fd) {
    close(open_stand_in(mapped_other_cpu(), -1));
    int fd = SIMULATE(open_event, attr, cpu, leader_fd);
    if (fd >= MAX_DESCRIPTORS)
        give_up("the made-up machine", "too many descriptors");
    if (fd < 0)
        return fd;
    mapped.descriptors[fd] = (Descriptor){0};
    int last = leader_fd;
    while (last >= 0 && mapped.descriptors[last].next_member > 0)
        last = mapped.descriptors[last].next_member;
    if (last >= 0)
        mapped.descriptors[last].next_member = fd;
    return fd;
}

static void close_event(UNUSED Kernel *kernel, int fd) {
    close(open_stand_in(mapped_other_cpu(), -1));
    pthread_mutex_lock(&mapped.sim_lock);
    mapped.sim->close_event(mapped.sim, fd);
    pthread_mutex_unlock(&mapped.sim_lock);
}

static int enable_group(UNUSED Kernel *kernel, int fd) {
    mapped_pay(toggle);
    mapped.descriptors[fd].is_on = true;
    return SIMULATE(enable_group, fd);
}

static int disable_group(UNUSED Kernel *kernel, int fd) {
    mapped_pay(toggle);
    mapped.descriptors[fd].is_on = false;
    return SIMULATE(disable_group, fd);
}

static int read_group(UNUSED Kernel *kernel, int fd, uint64_t *words, size_t max_words) {
    mapped_pay(mapped.descriptors[fd].is_on ? read_while_on : read_while_off);
    int n_words = SIMULATE(read_group, fd, words, max_words);
    for (int i = READ_FIRST_COUNT; i < n_words; i++, fd = mapped.descriptors[fd].next_member)
        mapped.descriptors[fd].count = words[i];
    return n_words;
}

uint64_t mapped_last_count(int fd) {
    return mapped.descriptors[fd].count;
}

void mapped_set_in_the_past(bool is_in_the_past) {
    mapped.is_in_the_past = is_in_the_past;
}

static uint64_t now_ns(UNUSED Kernel *kernel) {
    pthread_mutex_lock(&mapped.sim_lock);
    uint64_t time_ns =
        mapped.is_in_the_past ? mapped.sim->now_ns(mapped.sim) : follow_real_clock(mapped.sim);
    pthread_mutex_unlock(&mapped.sim_lock);
    return time_ns;
}

static int open_real_group(int cpu) {
    int leader_fd = open_stand_in(cpu, -1);
    for (int i = 1; i < N_MEMBERS; i++)
        open_stand_in(cpu, leader_fd);
    return leader_fd;
}

Kernel kernel_mapped(SimKernel *sim) {
    mapped.real = kernel_linux();
    mapped.sim = &sim->kernel;
    mapped.n_cpus = get_nprocs();
    for (int cpu = 0; cpu < mapped.n_cpus; cpu++) {
        mapped.cpus[cpu] =
            (RealCpu){open_real_group(cpu), open_real_group(cpu), open_real_group(cpu), false};
        mapped.real.enable_group(&mapped.real, mapped.cpus[cpu].always_on);
    }
    return (Kernel){
        .now_ns = now_ns,
        .cpu_time_ns = mapped.real.cpu_time_ns,
        .open_event = open_event,
        .close_event = close_event,
        .enable_group = enable_group,
        .disable_group = disable_group,
        .read_group = read_group,
    };
}
