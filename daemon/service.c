#include "service.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "base/container.h"
#include "base/text.h"
#include "command.h"
#include "http/server.h"
#include "log.h"
#include "problem_log.h"
#include "reload_request.h"

#define MAX_ASKERS 16

/* The processes that wait for a reload's result. */
typedef struct Askers {
    size_t n_pids;
    pid_t pids[MAX_ASKERS];
} Askers;

/* What a config gives beside that which the collector takes. */
typedef struct Loaded {
    ConfigHash hash;
    HttpSecrets *secrets;
    bool listen_has_changed;
} Loaded;

struct Service {
    const Arguments *arguments;
    Kernel kernel;
    Collector *collector;
    HttpServer *server;
    sd_event_source *timer;
    char *listen; /* As it was at the start. */

    bool is_reloading, wants_reload;
    Askers askers, next_askers;
    Loaded loaded; /* The collector's thread has it until the reload is concluded. */
    ReloadStats reloads;
    Error reload_error;
    ProblemLog problem_log;
    uint64_t reported_ns;
    bool paused;
    char status[512]; /* What `systemctl status` shows. */
};

static const char *most_pressing(const Service *service, const Problem *problems,
                                 size_t n_problems) {
    if (service->paused)
        return "paused";
    if (!service->reloads.last_successful)
        return "the last reload failed";
    for (size_t i = 0; i < n_problems; i++)
        if (problems[i].status != STATUS_OK)
            return problems[i].cause;
    return service->reloads.restart_note ?: "counting";
}

/* Tells the log and systemd what has changed. */
static void report(Service *service, uint64_t now_ns) {
    size_t n_problems;
    const Problem *problems = collector_problems(service->collector, &n_problems);
    problem_log_update(&service->problem_log, problems, n_problems, now_ns);
    service->reported_ns = now_ns;

    char text[sizeof(service->status)];
    snprintf(text, sizeof(text), "Serving on %.100s; %.380s", http_server_url(service->server),
             most_pressing(service, problems, n_problems));
    if (strcmp(text, service->status) == 0)
        return;
    memcpy(service->status, text, strlen(text) + 1);
    /* A newline in a user's name would start another variable of the protocol. */
    text_make_printable(service->status, text, sizeof(text));
    sd_notifyf(false, "STATUS=%s", text);
}

static int load(const Service *service, Config **config, Loaded *loaded, Error *error) {
    int r = command_load_config(service->arguments, config, error);
    if (r >= 0)
        r = command_hash_config(*config, &loaded->hash, error);
    return r < 0 ? r : http_secrets_load(&(*config)->web, &loaded->secrets, error);
}

static int load_again(void *userdata, Config **ret, Error *error) {
    Service *service = userdata;
    CLEANUP(config_free) Config *config = NULL;
    int r = load(service, &config, &service->loaded, error);
    if (r < 0)
        return r;
    /* Applying the rest would report success while the endpoint is not as safe as was asked. */
    if (!http_server_can_use(service->server, service->loaded.secrets))
        return error_set(error, -EINVAL, (Origin){.file = config->path},
                         "switching 'tls' on or off needs a restart; %s",
                         remedy_here("restart the service", "replace the pod"));
    service->loaded.listen_has_changed = strcmp(config->web.listen, service->listen) != 0;
    *ret = TAKE(config);
    return 0;
}

static void conclude_reload(void *userdata, const Error *error) {
    Service *service = userdata;
    ReloadStats *reloads = &service->reloads;
    Loaded *loaded = &service->loaded;
    reloads->last_successful = !error;
    if (error) {
        loaded->secrets = http_secrets_free(loaded->secrets);
        service->reload_error = *error;
        reloads->n_failed++;
        reloads->last_error = service->reload_error.message;
        return;
    }
    http_server_replace_secrets(service->server, TAKE(loaded->secrets));
    memcpy(reloads->config_sha256, loaded->hash.text, sizeof(loaded->hash.text));
    reloads->n_succeeded++;
    reloads->last_success_time = clock_seconds(CLOCK_REALTIME);
    reloads->last_error = NULL;
    reloads->restart_note =
        loaded->listen_has_changed ? "'listen' has changed, which needs a restart" : NULL;
}

static void start_reload(Service *service) {
    sd_notify(false, "RELOADING=1");
    service->askers = service->next_askers;
    service->next_askers.n_pids = 0;
    service->wants_reload = false;
    service->is_reloading = true;
    collector_reload(service->collector, (ReloadRequest){load_again, conclude_reload, service});
}

static void announce_reload(Service *service) {
    const ReloadStats *reloads = &service->reloads;
    service->is_reloading = false;
    if (reloads->last_successful && reloads->restart_note)
        log_warning("%s; still on %s", reloads->restart_note, http_server_url(service->server));
    if (reloads->last_successful)
        log_info("reloaded the config");
    else
        log_error("reload failed, so the old config stays: %s", reloads->last_error);
    report(service, service->kernel.now_ns(&service->kernel));
    sd_notify(false, "READY=1");
    union sigval answer = {.sival_int =
                               reloads->last_successful ? RELOAD_SUCCEEDED : RELOAD_FAILED};
    for (size_t i = 0; i < service->askers.n_pids; i++)
        sigqueue(service->askers.pids[i], RELOAD_ANSWER_SIGNAL, answer);
}

/* A sweep starts ahead of any request, so that rotation keeps time. Its later steps take turns with
 * the requests, so that those stay prompt. */
static void step(Service *service) {
    uint64_t due_ns = collector_step(service->collector);
    uint64_t now_ns = service->kernel.now_ns(&service->kernel);
    if (service->is_reloading && !collector_is_reloading(service->collector))
        announce_reload(service);
    if (service->wants_reload && !service->is_reloading) {
        start_reload(service);
        due_ns = now_ns;
    }
    bool is_busy = due_ns <= now_ns;
    sd_event_source_set_priority(service->timer,
                                 is_busy ? SD_EVENT_PRIORITY_NORMAL : SD_EVENT_PRIORITY_IMPORTANT);
    sd_event_source_set_time(service->timer, howmany(due_ns, NS_PER_US));
    sd_event_source_set_enabled(service->timer, SD_EVENT_ONESHOT);
    /* Under a slice that is shorter than a sweep, it is always busy. */
    if (!is_busy || now_ns - service->reported_ns > NS_PER_S)
        report(service, now_ns);
}

static int on_timer(UNUSED sd_event_source *source, UNUSED uint64_t due_us, void *userdata) {
    step(userdata);
    return 0;
}

static const Snapshot *get_snapshot(void *userdata, bool with_nodes) {
    Service *service = userdata;
    return with_nodes ? collector_snapshot_with_nodes(service->collector)
                      : collector_snapshot(service->collector);
}

static bool is_ready(void *userdata) {
    return collector_is_ready(((Service *)userdata)->collector);
}

static int start(Service *service, sd_event *loop, Error *error) {
    CollectorOptions options = command_collector_options(&service->kernel);
    HttpContent content = {get_snapshot, is_ready, &service->reloads, service};
    CLEANUP(config_free) Config *config = NULL;
    Loaded *loaded = &service->loaded;
    int r = load(service, &config, loaded, error);
    if (r >= 0)
        r = collector_new(config, &options, &service->collector, error);
    if (r < 0)
        return r;

    memcpy(service->reloads.config_sha256, loaded->hash.text, sizeof(loaded->hash.text));
    service->listen = strdup(config->web.listen);
    /* An accuracy of 0 would mean a quarter of a second. */
    if (!service->listen ||
        sd_event_add_time(loop, &service->timer, CLOCK_MONOTONIC, 0, 1, on_timer, service) < 0)
        return error_set(error, -EIO, NO_ORIGIN, "cannot start a timer: out of memory or files");
    const Arguments *arguments = service->arguments;
    const char *const configured[] = {service->listen, NULL};
    if (http_server_new(loop,
                        arguments->n_listen_addresses ? arguments->listen_addresses : configured,
                        TAKE(loaded->secrets), &content, &service->server, error) < 0)
        return -EIO; /* A port in use is the host's state, and may pass. */

    const Snapshot *snapshot = collector_snapshot(service->collector);
    log_info("version " PMU_EXPORTER_VERSION " on %s (%s), with %s", snapshot->cpu_id,
             snapshot->microarchitecture, config->path ? config->path : "the built-in defaults");
    for (size_t i = 0; i < config->n_drop_ins; i++)
        log_info("read the drop-in %s", config->drop_ins[i].path);
    return 0;
}

int service_new(sd_event *loop, const Arguments *arguments, Service **ret, Error *error) {
    CLEANUP(service_free) Service *service = calloc(1, sizeof(*service));
    if (!service)
        return error_out_of_memory(error);
    /* With a heap for each thread, what a reload has freed in one would be no use to the other. */
    mallopt(M_ARENA_MAX, 1);
    service->arguments = arguments;
    service->kernel = kernel_linux();
    service->reloads =
        (ReloadStats){.last_successful = true, .last_success_time = clock_seconds(CLOCK_REALTIME)};
    int r = start(service, loop, error);
    if (r < 0)
        return r;

    malloc_trim(0); /* Vendors' files leave megabytes behind. */
    report(service, service->kernel.now_ns(&service->kernel));
    for (size_t i = 0; http_server_url_at(service->server, i); i++)
        log_info("listening on %s", http_server_url_at(service->server, i));
    *ret = TAKE(service);
    return 0;
}

Service *service_free(Service *service) {
    if (!service)
        return NULL;
    collector_free(service->collector); /* First, since its thread may look at the server. */
    http_server_free(service->server);
    sd_event_source_unref(service->timer);
    http_secrets_free(service->loaded.secrets);
    free(service->listen);
    free(service);
    return NULL;
}

void service_reload(Service *service, pid_t asker) {
    Askers *askers = &service->next_askers;
    if (asker > 0 && askers->n_pids < MAX_ASKERS)
        askers->pids[askers->n_pids++] = asker;
    service->wants_reload = true;
    step(service);
}

void service_set_paused(Service *service, bool paused) {
    if (paused == service->paused)
        return;
    service->paused = paused;
    collector_set_paused(service->collector, paused);
    step(service);
    log_info("%s", paused ? "paused: the counters are free until SIGUSR2" : "resumed");
}

void service_keep_pause_state(const Service *service) {
    log_warning("SIGUSR1 and SIGUSR2 came together, in an unknown order, so %s",
                service->paused ? "the pause goes on; send SIGUSR2 again to resume"
                                : "counting goes on; send SIGUSR1 again to pause");
}
