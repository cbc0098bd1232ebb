#include "collector/successor.h"

#include <malloc.h>

#include "config/copy.h"
#include "plan/cut.h"

unsigned wanted_stale_facts(const Wanted *wanted, const Host *host) {
    return resolution_stale_facts(wanted->resolution, host, &host->online,
                                  &wanted->settings.selected);
}

void edition_done(Edition *edition) {
    setup_free(edition->setup);
    if (edition->wanted) {
        resolution_free(edition->wanted->resolution);
        config_free(edition->wanted->config);
        arena_done(&edition->wanted->arena);
    }
    free(edition->wanted);
    host_free(edition->host);
    *edition = (Edition){0};
}

static int read_host(Successor *successor, Error *error) {
    Host **host = &successor->edition.host;
    int r = host_read(successor->options->root, host, error);
    if (r < 0)
        return r == -ENOMEM ? r : -EIO;
    if (successor->in_force->host)
        host_remember(*host, successor->in_force->host);
    successor->probing.host = *host;
    successor->probing.online = (*host)->online;
    return 0;
}

static int resolve(Edition *edition, const Config *config, const CpuId *cpu_id, Error *error) {
    Wanted *wanted = edition->wanted = calloc(1, sizeof(*wanted));
    if (!wanted)
        return error_out_of_memory(error);
    int r = settings_from_config(config, edition->host, &wanted->arena, &wanted->settings, error);
    if (r < 0)
        return r;
    r = cpu_id ? resolve_for_cpu(config, cpu_id, &wanted->resolution, error)
               : resolve_for_host(config, edition->host, &wanted->resolution, error);
    if (r < 0)
        return r;
    if (edition->host && wanted->resolution->asked_facts != 0) {
        wanted->config = config_copy(config);
        if (!wanted->config)
            return error_out_of_memory(error);
    }
    return plan_cut_metrics(wanted->resolution, error);
}

void successor_make(Successor *successor, const Config *config) {
    const CollectorOptions *options = successor->options;
    Edition *edition = &successor->edition;
    Error *error = &successor->error;
    int r = options->cpu_id ? 0 : read_host(successor, error);
    if (r >= 0 && !config && wanted_stale_facts(successor->in_force->wanted, edition->host) != 0)
        config = successor->in_force->wanted->config;
    if (r >= 0 && config)
        r = resolve(edition, config, options->cpu_id, error);
    const Wanted *wanted = config ? edition->wanted : successor->in_force->wanted;
    if (r >= 0)
        r = setup_new(successor->context, &successor->probing, &wanted->settings,
                      wanted->resolution, options->is_trial, &edition->setup, error);
    if (r >= 0 && published_init(&edition->published, edition->setup) < 0)
        r = error_out_of_memory(error);
    successor->result = r;
}

static void *load_and_make(void *userdata) {
    Successor *successor = userdata;
    const ReloadRequest *request = &successor->request;
    CLEANUP(config_free) Config *config = NULL;
    if (request->load)
        successor->result = request->load(request->userdata, &config, &successor->error);
    if (successor->result >= 0)
        successor_make(successor, config);
    return NULL;
}

static void *free_edition(void *userdata) {
    edition_done(&((Successor *)userdata)->edition);
    malloc_trim(0); /* Vendors' files leave megabytes behind. */
    return NULL;
}

static void start(Successor *successor, void *(*work)(void *userdata)) {
    successor->has_thread = successor->options->has_threads &&
                            pthread_create(&successor->thread, NULL, work, successor) == 0;
    if (!successor->has_thread)
        work(successor);
}

void successor_start_making(Successor *successor) {
    start(successor, load_and_make);
}

void successor_start_freeing(Successor *successor) {
    start(successor, free_edition);
}

bool successor_is_busy(Successor *successor) {
    if (successor->has_thread && pthread_tryjoin_np(successor->thread, NULL) == 0)
        successor->has_thread = false;
    return successor->has_thread;
}

void successor_wait(Successor *successor) {
    if (successor->has_thread)
        pthread_join(successor->thread, NULL);
    successor->has_thread = false;
}
