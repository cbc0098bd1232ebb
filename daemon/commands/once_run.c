/* Runs the collector to its end, with the command, the signals and the progress. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "commands/once.h"
#include "log.h"

/* As in the shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL 128

#define LONG_RUN_NS (2 * NS_PER_S)
#define PROGRESS_PERIOD_NS (NS_PER_S / 4)
#define PROGRESS_BAR "##########"
#define ECHO_WIDTH 2 /* Of the ^C that the terminal adds. */

typedef struct Run {
    Collector *collector;
    uint64_t start_ns, expected_ns, progress_ns;
    int progress_width; /* Of the line that stands on the terminal. */
    bool shows_progress, is_ending;
    pid_t child; /* 0 unless a command runs. */
    int exit_status;
} Run;

static sigset_t handled_signals(void) {
    /* The last three are meant for the daemon, whose name this process shares. */
    static const int numbers[] = {SIGINT, SIGTERM, SIGCHLD, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

void once_block_signals(void) {
    sigset_t set = handled_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGCHLD, SIG_DFL); /* If it came as ignored, the command's status would be lost. */
}

/* Returns the child's ID, or a negative errno. posix_spawn() cannot set a limit. */
static pid_t spawn(char **words, struct rlimit descriptor_limit) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    sigset_t set = handled_signals();
    pid_t child = fork();
    int code = child < 0 ? errno : 0;
    if (child == 0) {
        setrlimit(RLIMIT_NOFILE, &descriptor_limit);
        signal(SIGPIPE, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        execvp(words[0], words);
        code = errno;
        _exit(write(ends[1], &code, sizeof(code)) < 0 ? EXIT_FAILURE : EXIT_CANNOT_RUN);
    }
    close(ends[1]);
    if (child > 0 && TEMP_FAILURE_RETRY(read(ends[0], &code, sizeof(code))) > 0)
        waitpid(child, NULL, 0);
    close(ends[0]);
    return code ? -code : child;
}

static void show_progress(Run *run, uint64_t now_ns) {
    run->progress_ns = now_ns + PROGRESS_PERIOD_NS;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    const int width = sizeof(PROGRESS_BAR) - 1;
    double seconds = ns_to_seconds(now_ns - run->start_ns), all = ns_to_seconds(run->expected_ns);
    char line[128];
    int length =
        snprintf(line, sizeof(line), "Counting [%-*.*s] %.0f s of %.0f s; Ctrl-C ends it early",
                 width, (int)(width * MIN(seconds / all, 1)), PROGRESS_BAR, seconds, all);
    /* A line that wraps cannot be written over. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int room = size.ws_col > 0 ? MAX(size.ws_col - ECHO_WIDTH - 1, 0) : length;
    run->progress_width = MIN(length, room);
    fprintf(stderr, "\r%.*s", run->progress_width, line);
}

static void clear_progress(Run *run) {
    if (run->progress_width > 0)
        fprintf(stderr, "\r%*s\r", run->progress_width + ECHO_WIDTH, "");
    run->progress_width = 0;
    run->shows_progress = false;
}

/* A round that is cut leaves the totals too low, so only a long one is. */
static void end_early(Run *run) {
    bool cuts_round = collector_round_ns(run->collector) > LONG_ROUND_NS;
    clear_progress(run);
    if (cuts_round && !run->is_ending)
        log_warning("the last round was cut short, so the totals of events that take turns may be "
                    "too low or missing; set a shorter slice, or raise duty");
    run->is_ending = true;
    collector_finish(run->collector, cuts_round);
}

/* Waits for a signal, for ever if @timeout is NULL, and acts on it. */
static void take_signal(Run *run, const struct timespec *timeout) {
    sigset_t set = handled_signals();
    siginfo_t info;
    int status, number = sigtimedwait(&set, &info, timeout);
    bool asks_to_stop = number == SIGINT || number == SIGTERM;
    if (number == SIGCHLD && run->child && waitpid(run->child, &status, WNOHANG) > 0) {
        run->child = 0;
        run->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
        end_early(run);
    } else if (asks_to_stop && !run->child) {
        run->exit_status = run->exit_status ?: EXIT_SIGNAL + number;
        end_early(run);
    } else if (asks_to_stop && info.si_code != SI_KERNEL) { /* Ctrl-C has reached it already. */
        kill(run->child, number);
    }
}

static uint64_t expect_length(const Collector *collector, uint64_t duration_ns) {
    uint64_t round_ns = collector_round_ns(collector);
    if (round_ns <= LONG_ROUND_NS)
        return duration_ns;
    uint64_t expected_ns = MAX(round_ns, duration_ns + round_ns / 2);
    if (expected_ns > duration_ns + duration_ns / 10)
        log_warning("this takes about %.0f s and not %.3g s, since a run lasts whole rounds; for "
                    "shorter ones, count fewer events, set a shorter slice, or raise duty",
                    ns_to_seconds(expected_ns), ns_to_seconds(duration_ns));
    return expected_ns;
}

static bool start_command(Run *run, char **words, struct rlimit descriptor_limit) {
    /* Once nothing is due, all counters are on. Sweeps that outlast a slice leave no such gap. */
    uint64_t latest_ns = clock_ns(CLOCK_MONOTONIC) + LONG_RUN_NS;
    while (collector_step(run->collector) <= clock_ns(CLOCK_MONOTONIC) &&
           clock_ns(CLOCK_MONOTONIC) < latest_ns)
        continue;
    run->child = spawn(words, descriptor_limit);
    if (run->child > 0)
        return true;
    log_error("cannot run '%s': %s; check its path and its permissions", words[0],
              strerror(-run->child));
    run->exit_status = run->child == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return false;
}

static double counted_seconds(const Snapshot *snapshot) {
    uint64_t longest_ns = 0;
    for (size_t i = 0; i < snapshot->n_domains; i++)
        longest_ns = MAX(longest_ns, snapshot->domains[i].window_ns);
    return ns_to_seconds(longest_ns);
}

OnceResult once_run(Collector *collector, const Arguments *arguments,
                    struct rlimit descriptor_limit) {
    Run run = {.collector = collector, .start_ns = clock_ns(CLOCK_MONOTONIC)};
    if (!arguments->program) { /* A command has the terminal to itself. */
        run.expected_ns = expect_length(collector, arguments->duration_ns);
        run.shows_progress = run.expected_ns >= LONG_RUN_NS && isatty(STDERR_FILENO);
    } else if (!start_command(&run, arguments->program, descriptor_limit)) {
        return (OnceResult){.exit_status = run.exit_status};
    }

    for (uint64_t due_ns; (due_ns = collector_step(collector)) != COLLECTOR_FINISHED;) {
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        if (run.shows_progress && now_ns >= run.progress_ns)
            show_progress(&run, now_ns);
        due_ns = run.shows_progress ? MIN(due_ns, run.progress_ns) : due_ns;
        uint64_t wait_ns = due_ns - MIN(due_ns, now_ns);
        take_signal(&run,
                    &(struct timespec){(time_t)(wait_ns / NS_PER_S), (long)(wait_ns % NS_PER_S)});
    }
    clear_progress(&run);
    run.is_ending = true;
    while (run.child)
        take_signal(&run, NULL);
    return (OnceResult){true, run.exit_status, counted_seconds(collector_snapshot(collector))};
}
