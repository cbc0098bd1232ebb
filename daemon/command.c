#include "command.h"

#include <gnutls/crypto.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>

#include "config/load.h"
#include "http/server.h"
#include "log.h"

/* Beside HTTP's: the standard streams, the event loop's, and the files that a reload reads. */
#define OTHER_DESCRIPTORS 32

int command_fail(int code, const Error *error) {
    log_error("%s", error->message);
    return code == -ENOMEM || code == -EIO ? EXIT_FAILURE : EXIT_USAGE;
}

static int add_sources(Config *config, const Arguments *arguments, Error *error) {
    const char **sources =
        ARENA_NEW(&config->arena, const char *, config->n_event_sources + arguments->n_sources);
    if (!sources)
        return error_out_of_memory(error);
    for (size_t i = 0; i < config->n_event_sources; i++)
        sources[i] = config->event_sources[i];
    for (size_t i = 0; i < arguments->n_sources; i++)
        sources[config->n_event_sources++] = arguments->sources[i];
    config->event_sources = sources;
    return 0;
}

int command_load_config(const Arguments *arguments, Config **ret, Error *error) {
    int r = config_load(arguments->config_file, getenv("CREDENTIALS_DIRECTORY"), ret, error);
    if (r >= 0 && arguments->n_listen_addresses > 0)
        (*ret)->web.listen = arguments->listen_addresses[0];
    return r >= 0 && arguments->n_sources > 0 ? add_sources(*ret, arguments, error) : r;
}

int command_hash_config(const Config *config, ConfigHash *ret, Error *error) {
    unsigned char digest[(sizeof(ret->text) - 1) / 2];
    size_t size = sizeof(ret->text);
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, config->text.data ?: "", config->text.length, digest) <
            0 ||
        gnutls_hex_encode(&(gnutls_datum_t){digest, sizeof(digest)}, ret->text, &size) < 0)
        return error_out_of_memory(error);
    return 0;
}

static size_t raise_descriptor_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

CollectorOptions command_collector_options(Kernel *kernel) {
    uint64_t seed;
    if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) != sizeof(seed))
        seed = kernel->now_ns(kernel); /* Early in boot. Nothing here is secret. */

    /* Under a tiny limit, counters and HTTP get half each. */
    size_t limit = raise_descriptor_limit(), spare = HTTP_MAX_DESCRIPTORS + OTHER_DESCRIPTORS;
    return (CollectorOptions){
        .kernel = kernel,
        .root = "",
        .seed = seed,
        .has_threads = true,
        .max_descriptors = MAX(limit - MIN(spare, limit / 2), 1),
        .spare_descriptors = spare,
    };
}

void command_run_collector(Collector *collector) {
    for (uint64_t due_ns; (due_ns = collector_step(collector)) != COLLECTOR_FINISHED;) {
        struct timespec due = {(time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
}

int command_print(const Buffer *out) {
    if (out->failed) {
        log_error("out of memory");
        return EXIT_FAILURE;
    }
    if (out->length == 0 ||
        (fwrite(out->data, 1, out->length, stdout) == out->length && fflush(stdout) == 0))
        return EXIT_SUCCESS;
    if (errno == EPIPE)
        return EXIT_SUCCESS; /* As in `| head`: the reader has what it wanted. */
    log_error("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
