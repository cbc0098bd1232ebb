/* Runs a command, and prints for each millisecond what it and its children have counted so far: CPU
 * time in nanoseconds, context switches and page faults.
 * usage: record_counts MILLISECONDS COMMAND...
 * The command should outlast the recording. Its output goes to standard error. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "host/kernel.h"

static const uint64_t configs[] = {
    PERF_COUNT_SW_TASK_CLOCK,
    PERF_COUNT_SW_CONTEXT_SWITCHES,
    PERF_COUNT_SW_PAGE_FAULTS,
};

static void require(bool holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

/* The events stay off in this process, and start in the child when it runs the command. */
static int open_event(uint64_t config) {
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .disabled = true,
        .inherit = true,
        .enable_on_exec = true,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    require(fd >= 0, "perf_event_open");
    return fd;
}

/* A late reading is spread evenly over the milliseconds that it spans. */
static void record(const int *fds, uint64_t n_milliseconds) {
    Kernel kernel = kernel_linux();
    uint64_t start_ns = kernel.now_ns(&kernel), last[ARRAY_SIZE(configs)] = {0};
    for (uint64_t n_done = 0; n_done < n_milliseconds;) {
        uint64_t due_ns = start_ns + (n_done + 1) * NS_PER_MS, counts[ARRAY_SIZE(configs)];
        struct timespec due = {(time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        for (size_t i = 0; i < ARRAY_SIZE(configs); i++)
            require(read(fds[i], &counts[i], sizeof(*counts)) == sizeof(*counts), "read");
        uint64_t n_passed = (kernel.now_ns(&kernel) - start_ns) / NS_PER_MS - n_done;
        for (; n_passed > 0; n_passed--, n_done++)
            for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
                last[i] += (MAX(counts[i], last[i]) - last[i]) / n_passed;
                printf("%ju%c", (uintmax_t)last[i], i + 1 < ARRAY_SIZE(configs) ? '\t' : '\n');
            }
    }
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: record_counts MILLISECONDS COMMAND...\n", stderr);
        return 2;
    }
    int fds[ARRAY_SIZE(configs)], status;
    for (size_t i = 0; i < ARRAY_SIZE(configs); i++)
        fds[i] = open_event(configs[i]);
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(argv[2], argv + 2);
        require(false, argv[2]);
    }
    record(fds, strtoull(argv[1], NULL, 10));
    require(waitpid(child, &status, 0) == child, "waitpid");
    return status == 0 ? 0 : EXIT_FAILURE;
}
