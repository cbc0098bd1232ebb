/* Accepts clients while there is room for them, and hands each to the protocol once it has sent
 * something. The others wait in the kernel's queue. All of this happens in turns that are short
 * enough for the sampler's timer to keep its time. */
#include "http/server.h"

#include <string.h>
#include <sys/socket.h>

#include "http/listeners.h"
#include "http/protocol.h"
#include "log.h"

#define TURN_US 500 /* No further pass over the connections starts after this long. */
#define ACCEPT_PAUSE_US (10 * US_PER_MS)

/* Beside the sockets: two for epoll and the timer, and three for the process_* series. */
_Static_assert(MAX_LISTENERS + MAX_CONNECTIONS + 5 <= HTTP_MAX_DESCRIPTORS,
               "the server must keep within the descriptors that are left for it");

struct HttpServer {
    Listeners listeners;
    Protocol protocol;
    sd_event_source *arrivals[MAX_LISTENERS], *traffic, *timer;
    uint64_t timer_us;
    bool has_logged_failure;
    char urls[MAX_LISTENERS][160];
};

/* Only ever moves it forward, so most requests cost no system call here. Waking early is harmless.
 */
static void wake_by(HttpServer *server, uint64_t time_us) {
    if (time_us < server->timer_us && sd_event_source_set_time(server->timer, time_us) >= 0)
        server->timer_us = time_us;
}

static void take_turn(HttpServer *server) {
    uint64_t start_us = monotonic_us(), now_us;
    bool has_work;
    do {
        has_work = protocol_run(&server->protocol);
        now_us = monotonic_us();
    } while (has_work && now_us < start_us + TURN_US);

    wake_by(server, connections_tidy(&server->protocol.connections, now_us));
    /* By the timer, because a deferred source would always go before the sampler's. */
    if (has_work)
        wake_by(server, now_us);
}

static int on_traffic(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events,
                      void *userdata) {
    take_turn(userdata);
    return 0;
}

static int on_timer(sd_event_source *source, UNUSED uint64_t time_us, void *userdata) {
    HttpServer *server = userdata;
    server->timer_us = NEVER;
    sd_event_source_set_time(source, NEVER);
    for (size_t i = 0; i < server->listeners.n_fds; i++)
        if (sd_event_source_set_enabled(server->arrivals[i], SD_EVENT_ON) < 0)
            wake_by(server, monotonic_us() + ACCEPT_PAUSE_US);
    take_turn(server);
    return 0;
}

static int on_first_bytes(sd_event_source *source, int fd, uint32_t events, void *userdata);

static void admit(HttpServer *server, int fd) {
    Connections *connections = &server->protocol.connections;
    if (protocol_take_socket(&server->protocol, fd)) {
        take_turn(server);
        return;
    }
    Connection *connection = connections_add(connections, fd);
    wake_by(server, connection->deadline_us);
    if (sd_event_add_io(sd_event_source_get_event(server->timer), &connection->watch, fd, EPOLLIN,
                        on_first_bytes, server) < 0) {
        connections_remove(connections, connection);
        close(fd);
    }
}

static int on_first_bytes(sd_event_source *source, int fd, UNUSED uint32_t events, void *userdata) {
    HttpServer *server = userdata;
    Connection *connection = server->protocol.connections.all;
    while (connection->watch != source)
        connection++;
    bool is_aborted = connection->is_aborted;
    connections_remove(&server->protocol.connections, connection);
    if (is_aborted)
        close(fd);
    else
        admit(server, fd);
    return 0;
}

/* Returns false if trying again at once would be of no use. */
static bool try_to_accept(HttpServer *server, int listener) {
    if (!connections_have_room(&server->protocol.connections))
        return connections_make_room(&server->protocol.connections, monotonic_us()) == NEVER;

    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), code = errno;
    if (fd >= 0)
        admit(server, fd);
    if (fd >= 0 || code == EAGAIN || code == EINTR || code == ECONNABORTED)
        return true;
    if (!server->has_logged_failure)
        log_warning("cannot accept a connection: %s; %s", strerror(code),
                    code == EMFILE ? OPEN_FILES_REMEDY : "it is tried again shortly");
    server->has_logged_failure = true;
    return false;
}

static int on_arrival(sd_event_source *source, int fd, UNUSED uint32_t events, void *userdata) {
    if (!try_to_accept(userdata, fd)) {
        sd_event_source_set_enabled(source, SD_EVENT_OFF); /* The timer enables it again. */
        wake_by(userdata, monotonic_us() + ACCEPT_PAUSE_US);
    }
    return 0;
}

static bool uses_tls(const HttpSecrets *secrets) {
    return http_secrets_credentials(secrets);
}

static int start(HttpServer *server, sd_event *loop) {
    int r = protocol_start(&server->protocol);
    if (r >= 0)
        r = sd_event_add_io(loop, &server->traffic, protocol_fd(&server->protocol), EPOLLIN,
                            on_traffic, server);
    if (r >= 0)
        r = sd_event_add_time(loop, &server->timer, CLOCK_MONOTONIC, NEVER, 1, on_timer, server);
    if (r >= 0)
        r = sd_event_source_set_enabled(server->timer, SD_EVENT_ON);
    for (size_t i = 0; r >= 0 && i < server->listeners.n_fds; i++)
        r = sd_event_add_io(loop, &server->arrivals[i], server->listeners.fds[i], EPOLLIN,
                            on_arrival, server);
    return r;
}

int http_server_new(sd_event *loop, const char *const *addresses, HttpSecrets *secrets,
                    const HttpContent *content, HttpServer **ret, Error *error) {
    CLEANUP(http_server_free) HttpServer *server = calloc(1, sizeof(*server));
    if (!server) {
        http_secrets_free(secrets);
        return error_out_of_memory(error);
    }
    server->protocol.content = *content;
    server->protocol.secrets = secrets;
    server->timer_us = NEVER;

    int r = listeners_open(&server->listeners, addresses, error);
    if (r < 0)
        return r;
    for (size_t i = 0; i < server->listeners.n_fds; i++)
        listeners_format_url(&server->listeners, i, uses_tls(secrets), server->urls[i],
                             sizeof(server->urls[i]));
    r = start(server, loop);
    if (r == -ENOMEM)
        return error_out_of_memory(error);
    if (r < 0)
        return error_set(error, -EIO, NO_ORIGIN,
                         "cannot start the HTTP server: %s; check the limit on open files, and "
                         "that libmicrohttpd was built with epoll and TLS",
                         strerror(-r));
    *ret = TAKE(server);
    return 0;
}

HttpServer *http_server_free(HttpServer *server) {
    if (!server)
        return NULL;
    sd_event_source_unref(server->timer);
    sd_event_source_unref(server->traffic);
    for (size_t i = 0; i < server->listeners.n_fds; i++)
        sd_event_source_unref(server->arrivals[i]);
    for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
        Connection *connection = &server->protocol.connections.all[i];
        if (connection->watch) {
            sd_event_source_unref(connection->watch);
            close(connection->fd);
        }
    }
    protocol_done(&server->protocol);
    listeners_done(&server->listeners);
    free(server);
    return NULL;
}

bool http_server_can_use(const HttpServer *server, const HttpSecrets *secrets) {
    return uses_tls(server->protocol.secrets) == uses_tls(secrets);
}

void http_server_replace_secrets(HttpServer *server, HttpSecrets *secrets) {
    protocol_replace_secrets(&server->protocol, secrets);
}

const char *http_server_url(const HttpServer *server) {
    return server->urls[0];
}

const char *http_server_url_at(const HttpServer *server, size_t index) {
    return index < server->listeners.n_fds ? server->urls[index] : NULL;
}
