#include <signal.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "command.h"
#include "log.h"
#include "reload_request.h"
#include "service.h"

static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2};

/* Pending signals are delivered by number, so of two that wait, SIGUSR2 always comes second. */
static bool take_pending_resume(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGUSR2;
}

static pid_t asker_of(const struct signalfd_siginfo *info) {
    bool asks = info->ssi_code == SI_QUEUE && info->ssi_int == RELOAD_WANTS_ANSWER;
    return asks ? (pid_t)info->ssi_pid : 0;
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *userdata) {
    Service *service = userdata;
    if (info->ssi_signo == SIGHUP)
        service_reload(service, asker_of(info));
    else if (info->ssi_signo == SIGUSR1 && take_pending_resume())
        service_keep_pause_state(service);
    else if (info->ssi_signo == SIGUSR1 || info->ssi_signo == SIGUSR2)
        service_set_paused(service, info->ssi_signo == SIGUSR1);
    else
        return sd_event_exit(sd_event_source_get_event(source), EXIT_SUCCESS);
    return 0;
}

/* Before the slow part of the start, so that an early signal waits instead of killing. */
static void block_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_SIZE(handled_signals); i++)
        sigaddset(&set, handled_signals[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static int loop_failed(int code) {
    log_error("the event loop failed: %s", strerror(-code));
    return EXIT_FAILURE;
}

int command_serve(const Arguments *arguments) {
    block_signals();
    CLEANUP(sd_event_unref) sd_event *loop = NULL;
    int r = sd_event_new(&loop);
    if (r < 0)
        return loop_failed(r);

    CLEANUP(service_free) Service *service = NULL;
    Error error;
    r = service_new(loop, arguments, &service, &error);
    if (r < 0)
        return command_fail(r, &error);

    for (size_t i = 0; i < ARRAY_SIZE(handled_signals) && r >= 0; i++)
        r = sd_event_add_signal(loop, NULL, handled_signals[i], on_signal, service);
    if (r >= 0)
        r = sd_event_set_watchdog(loop, true);
    if (r < 0)
        return loop_failed(r);

    sd_notify(false, "READY=1");
    r = sd_event_loop(loop);
    sd_notify(false, "STOPPING=1\nSTATUS=Stopping");
    if (r < 0)
        return loop_failed(r);
    log_info("stopped");
    return EXIT_SUCCESS;
}
