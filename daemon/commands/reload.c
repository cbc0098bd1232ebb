#include <limits.h>
#include <string.h>

#include "base/container.h"
#include "base/integer.h"
#include "command.h"
#include "log.h"
#include "reload_request.h"

#define TIMEOUT_SECONDS 60

static int await_answer(pid_t daemon, const sigset_t *answer) {
    for (int i = 0; i < TIMEOUT_SECONDS && kill(daemon, 0) == 0; i++) {
        siginfo_t info;
        if (sigtimedwait(answer, &info, &(struct timespec){.tv_sec = 1}) < 0 ||
            info.si_code != SI_QUEUE || info.si_pid != daemon)
            continue;
        if (info.si_value.sival_int == RELOAD_SUCCEEDED)
            return EXIT_SUCCESS;
        log_error("the daemon keeps its old config; its log says why");
        return EXIT_USAGE;
    }
    log_error("the daemon did not answer; its log says whether it has reloaded");
    return EXIT_FAILURE;
}

int command_reload(UNUSED const Arguments *arguments) {
    const char *text = getenv("MAINPID") ?: "";
    uint64_t pid = 0;
    if (!integer_parse(text, strlen(text), 10, &pid) || pid == 0 || pid > INT_MAX) {
        log_error("MAINPID names no process; %s",
                  remedy_here("run 'systemctl reload pmu_exporter', or send SIGHUP",
                              "set it in the pod's spec to the daemon's process ID, which is 1 "
                              "unless the pod shares processes"));
        return EXIT_USAGE;
    }

    sigset_t answer;
    sigemptyset(&answer);
    sigaddset(&answer, RELOAD_ANSWER_SIGNAL);
    sigprocmask(SIG_BLOCK, &answer, NULL);
    if (sigqueue((pid_t)pid, SIGHUP, (union sigval){.sival_int = RELOAD_WANTS_ANSWER}) < 0) {
        log_error("cannot signal the process %s: %s; run this as the daemon's user", text,
                  strerror(errno));
        return EXIT_FAILURE;
    }
    return await_answer((pid_t)pid, &answer);
}
