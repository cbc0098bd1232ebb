#include "bench/mapped_bpf.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "attribution/bpf_program.h"
#include "bench/mapped_kernel.h"
#include "bench/measure.h"
#include "support/scratch.h"

#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_bpf_program_" #name);                            \
    type mapped_##name(__VA_ARGS__) __asm__("__wrap_bpf_program_" #name)

WRAP(int, add_event, BpfProgram *program, __u32 member, int fd);
WRAP(int, swap_tables, BpfProgram *program, int cpu, bool stays_on);

#define MAX_MEMBERS 65536
#define MAX_CGROUPS 4096

static struct {
    Kernel *kernel;
    BpfProgram payer; /* For the real CPUs, and never on. */
    int stand_in_fd;
    unsigned n_cgroups;
    uint64_t ids[MAX_CGROUPS];
    unsigned n_swaps[MAX_CPUS];
    int fds[MAX_MEMBERS];
} mapped;

static void pay_for_swap(void) {
    if (real_swap_tables(&mapped.payer, mapped_other_cpu(), false) < 0)
        give_up("the real program", "cannot be run");
}

int mapped_add_event(BpfProgram *program, __u32 member, int fd) {
    if (member >= MAX_MEMBERS)
        give_up("the made-up machine", "too many events");
    mapped.fds[member] = fd;
    return real_add_event(program, member, mapped.stand_in_fd);
}

/* Shares out evenly what the host has read since the last swap. */
static void fill_table(BpfProgram *program, int cpu, uint64_t elapsed_ns) {
    BpfCpu *shared = &program->cpus[cpu];
    BpfTable *table = &shared->tables[shared->current];
    uint64_t added[BPF_MAX_LIVE] = {0};
    for (size_t i = 0; i < table->n_live; i++) {
        size_t member = shared->first_member + table->live[i];
        added[i] = mapped_last_count(mapped.fds[member]) - program->last_counts[member];
        program->last_counts[member] += added[i];
    }
    size_t row_bytes = bpf_program_row_bytes(program);
    unsigned first = 11 * mapped.n_swaps[cpu]++;
    for (unsigned number = 0; number < CGROUPS_PER_SWEEP; number++) {
        BpfRow *row = (BpfRow *)&program->rows[(table->first_row + table->n_rows++) * row_bytes];
        row->id =
            mapped.ids[((unsigned)cpu + (first + number) % CGROUPS_PER_CPU) % mapped.n_cgroups];
        row->time_ns = elapsed_ns / CGROUPS_PER_SWEEP;
        for (size_t i = 0; i < table->n_live; i++)
            row->counts[i] = (added[i] + number) / CGROUPS_PER_SWEEP;
    }
}

int mapped_swap_tables(BpfProgram *program, int cpu, bool stays_on) {
    mapped_pay(pay_for_swap);
    BpfCpu *shared = &program->cpus[cpu];
    uint64_t now_ns = mapped.kernel->now_ns(mapped.kernel);
    /* Its own flag stays off, or the real CPU of that number would count too. */
    if (shared->since_ns > 0)
        fill_table(program, cpu, now_ns - shared->since_ns);
    shared->since_ns = stays_on ? now_ns : 0;
    shared->current ^= 1;
    return 0;
}

static void add_service(const char *root, unsigned number) {
    char path[PATH_MAX];
    struct stat status;
    scratch_write(root, "anon N0=123456512 N1=7654400\nfile N0=4096000 N1=81920\n",
                  "cg/system.slice/service-%u.service/memory.numa_stat", number);
    snprintf(path, sizeof(path), "%s/cg/system.slice/service-%u.service", root, number);
    if (stat(path, &status) < 0)
        give_up(path, strerror(errno));
    mapped.ids[number] = status.st_ino;
}

void mapped_bpf_start(const Rig *rig, Kernel *kernel, unsigned n_cgroups) {
    if (n_cgroups < CGROUPS_PER_CPU || n_cgroups > MAX_CGROUPS)
        give_up("the number of cgroups", "out of range");
    scratch_write(rig->host->root, "cgroup2 /cg cgroup2 rw 0 0\n", "proc/self/mounts");
    for (unsigned i = 0; i < n_cgroups; i++)
        add_service(rig->host->root, i);
    mapped.n_cgroups = n_cgroups;
    mapped.kernel = kernel;
    mapped.stand_in_fd = open_stand_in(0, -1);
    kernel->is_real = true;

    BpfShape shape = {.n_cpus = (size_t)sysconf(_SC_NPROCESSORS_CONF), .max_live = 1};
    int r = bpf_program_probe() ?: bpf_program_init(&mapped.payer, shape, NULL, NULL);
    if (r < 0)
        give_up("the BPF program", strerror(-r));
}
