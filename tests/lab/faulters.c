/* Services with known page faults, in cgroups that it makes below a folder: one spins, one sleeps
 * often, one moves between two cgroups, and one lives for a moment, again and again. Each stay in a
 * cgroup prints its name and its faults. usage: faulters FOLDER */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, N_STAYS = 10 };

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

static void stay(const char *name, int n_faults, useconds_t pause_us) {
    char folder[32];
    snprintf(folder, sizeof(folder), "%s.service", name);
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    join(folder);
    long before = count_faults();
    for (int i = 0; i < n_faults; i++) {
        *page = 1;
        madvise(page, PAGE, MADV_DONTNEED);
        if (pause_us > 0)
            usleep(pause_us);
    }
    long after = count_faults();
    join(".");
    dprintf(STDOUT_FILENO, "%s %ld\n", name, after - before);
}

static void spin(void) {
    stay("spinner", 40000, 0);
}

static void sleep_often(void) {
    stay("sleeper", 3000, 100);
}

static void move(void) {
    for (int i = 0; i < N_STAYS; i++) {
        stay("left", 1000, 0);
        stay("right", 500, 0);
    }
}

static void live_briefly(void) {
    for (int i = 0; i < N_STAYS; i++) {
        stay("brief", 1000, 0);
        if (rmdir("brief.service") < 0)
            err(EXIT_FAILURE, "brief.service");
    }
}

/* Runs @work on the CPU that is @from_last before the last. */
static void start(void (*work)(void), size_t from_last) {
    if (fork() != 0)
        return;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sysconf(_SC_NPROCESSORS_ONLN) - 1 - from_last, &cpus);
    if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0)
        err(EXIT_FAILURE, "sched_setaffinity");
    work();
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    if (argc != 2 || chdir(argv[1]) < 0)
        errx(EXIT_FAILURE, "usage: faulters FOLDER");
    start(spin, 0);
    start(sleep_often, 1);
    start(move, 1);
    start(live_briefly, 2);
    int failures = 0;
    for (int status; wait(&status) > 0;)
        failures |= status;
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
