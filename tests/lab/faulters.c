/* Services with known page faults and CPU time, in cgroups that it makes below a folder: one spins,
 * one sleeps often, one moves between two cgroups, and one lives for a moment, again and again.
 * Prints lines with a cgroup's name, and faults and nanoseconds that it had.
 *
 * usage: faulters FOLDER busy            All do a fixed amount of work, on the last three CPUs.
 *        faulters FOLDER spin SECONDS    The spinner has the last CPU but one.
 *        faulters FOLDER steady SECONDS  The others share the last CPU, at a steady pace. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096 };

typedef struct Stay {
    const char *name; /* Of the cgroup, or NULL for the root. */
    int n_faults, busy_us;
    useconds_t pause_us; /* After those. */
} Stay;

typedef struct Service {
    const char *mode;
    Stay stays[2]; /* It alternates between these, or keeps to the first. */
    int n_turns;   /* If this is 0, it goes on until the time is over. */
    unsigned cpus_after;
    int priority; /* It keeps the pace, where the fair scheduler would hand out whole ticks. */
} Service;

static const Service services[] = {
    {"busy", {{"spinner.service", 40000, 0, 0}}, 1, 0, 0},
    {"busy", {{"sleeper.service", 1, 0, 100}}, 3000, 1, 0},
    {"busy", {{"left.service", 1000, 0, 0}, {"right.service", 500, 0, 0}}, 10, 1, 0},
    {"busy", {{"brief.service", 1000, 0, 0}, {NULL, 0, 0, 1}}, 10, 2, 0},
    {"spin", {{"spinner.service", 1, 200, 0}}, 0, 1, 0},
    {"steady", {{"sleeper.service", 10, 600, 4000}}, 0, 0, 3},
    {"steady", {{"left.service", 10, 600, 2000}, {"right.service", 15, 900, 2000}}, 0, 0, 2},
    {"steady", {{"brief.service", 7, 420, 0}, {NULL, 0, 0, 4000}}, 0, 0, 1},
};

static long read_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long count_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void join(const char *folder) {
    char path[64];
    snprintf(path, sizeof(path), "%s/cgroup.procs", folder);
    mkdir(folder, 0755);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, "0", 1) != 1 || close(fd) < 0)
        err(EXIT_FAILURE, "%s", path);
}

static void work(const Stay *stay) {
    static _Alignas(PAGE) volatile char page[PAGE];
    for (int i = 0; i < stay->n_faults; i++) {
        page[0] = 1;
        madvise((void *)page, PAGE, MADV_DONTNEED);
    }
    /* An instruction takes a nanosecond in the lab, and idle ones cost the host least. */
    for (int i = 0; i < 4 * stay->busy_us; i++)
        __asm__ volatile(".rept 250\nnop\n.endr");
    if (stay->pause_us > 0)
        usleep(stay->pause_us);
    else
        /* The task keeps its CPU, but the emulator turns to the others. Else each call from the
         * daemon to another CPU would wait for a tick. */
        __builtin_ia32_pause();
}

typedef struct Usage {
    long n_faults, time_ns;
} Usage;

/* Moves to the cgroup of @next, and adds all since the last move to @left. */
static void move(const Stay *next, Usage *left) {
    static Usage last;
    join(next->name ?: ".");
    Usage now = {count_faults(), read_ns(CLOCK_THREAD_CPUTIME_ID)};
    left->n_faults += now.n_faults - last.n_faults;
    left->time_ns += now.time_ns - last.time_ns;
    last = now;
}

static void serve(const Service *service, long end_ns) {
    const Stay *stays = service->stays, root = {0};
    bool alternates = stays[1].n_faults > 0 || stays[1].pause_us > 0;
    Usage usages[2] = {{0}}, outside = {0};
    move(&root, &outside); /* So that moving causes no more faults. */
    move(&stays[0], &outside);
    for (int turn = 0; turn < service->n_turns || read_ns(CLOCK_MONOTONIC) < end_ns; turn++) {
        work(&stays[0]);
        if (!alternates)
            continue;
        move(&stays[1], &usages[0]);
        if (!stays[1].name && rmdir(stays[0].name) < 0)
            err(EXIT_FAILURE, "%s", stays[0].name);
        work(&stays[1]);
        move(&stays[0], &usages[1]);
    }
    move(&root, &usages[0]);
    for (size_t i = 0; i < 2 && stays[i].name; i++)
        dprintf(STDOUT_FILENO, "%s %ld %ld\n", stays[i].name, usages[i].n_faults,
                usages[i].time_ns);
}

static void start(const Service *service, long end_ns) {
    if (fork() != 0)
        return;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sysconf(_SC_NPROCESSORS_ONLN) - 1 - service->cpus_after, &cpus);
    int policy = service->priority > 0 ? SCHED_FIFO : SCHED_OTHER;
    if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0 ||
        sched_setscheduler(0, policy, &(struct sched_param){service->priority}) < 0)
        err(EXIT_FAILURE, "cannot choose a CPU and a priority");
    serve(service, end_ns);
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4 || chdir(argv[1]) < 0)
        errx(EXIT_FAILURE, "usage: faulters FOLDER MODE [SECONDS]");
    long end_ns = argc == 4 ? read_ns(CLOCK_MONOTONIC) + (long)(1e9 * strtod(argv[3], NULL)) : 0;
    for (size_t i = 0; i < sizeof(services) / sizeof(*services); i++)
        if (strcmp(services[i].mode, argv[2]) == 0)
            start(&services[i], end_ns);
    int failures = 0;
    for (int status; wait(&status) > 0;)
        failures |= status;
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
