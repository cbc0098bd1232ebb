#include "http/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

/* Whole limits, which no trickle of bytes extends. */
#define HANDSHAKE_LIMIT_US (10 * US_PER_S) /* Up to the first request. */
#define REQUEST_LIMIT_US (30 * US_PER_S)
#define IDLE_LIMIT_US (150 * US_PER_S) /* Above the longest useful scrape interval. */

/* While others wait, a transient connection may stand still this long, and last this long. */
#define CROWDED_STALL_US (250 * US_PER_MS)
#define CROWDED_LIMIT_US (2 * US_PER_S)

#define MAX_OLD_BODY_BYTES ((size_t)512 * 1024) /* Beyond this only one old body is kept. */

static void set_limit(Connection *connection, uint64_t limit_us) {
    connection->since_us = monotonic_us();
    connection->deadline_us = connection->since_us + limit_us;
}

bool connections_have_room(const Connections *connections) {
    return connections->n_open < connections->max_persistent + MAX_TRANSIENT;
}

Connection *connections_add(Connections *connections, int fd) {
    Connection *connection = connections->all;
    while (connection->is_open)
        connection++;
    *connection = (Connection){.is_open = true, .fd = fd};
    set_limit(connection, HANDSHAKE_LIMIT_US);
    connections->n_open++;
    return connection;
}

void connections_remove(Connections *connections, Connection *connection) {
    connections->n_open--;
    connections->n_persistent -= connection->is_persistent;
    sd_event_source_unref(connection->watch);
    body_unref(connection->body);
    tls_peer_done(&connection->tls);
    *connection = (Connection){0};
}

bool connections_keep_alive(Connections *connections, Connection *connection) {
    if (!connection->is_persistent && connections->n_persistent < connections->max_persistent) {
        connection->is_persistent = true;
        connections->n_persistent++;
    }
    return connection->is_persistent;
}

void connection_begin_request(Connection *connection) {
    connection->has_request = true;
    set_limit(connection, REQUEST_LIMIT_US);
}

void connection_end_request(Connection *connection) {
    connection->body = body_unref(connection->body);
    set_limit(connection, IDLE_LIMIT_US);
}

static bool is_live(const Connection *connection) {
    return connection->is_open && !connection->is_aborted;
}

static void abort_connection(Connection *connection) {
    static const struct linger reset_on_close = {.l_onoff = 1, .l_linger = 0};
    setsockopt(connection->fd, SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof(reset_on_close));
    shutdown(connection->fd, SHUT_RDWR);
    connection->is_aborted = true;
}

/* When it last got data from us, or sent its request. Before either, that is when it connected. The
 * wait in the kernel's queue counts, so idle clients there hold a scraper up for one stall at most.
 */
static uint64_t progress_time(const Connection *connection, uint64_t now_us) {
    struct tcp_info info;
    socklen_t size = sizeof(info);
    if (getsockopt(connection->fd, IPPROTO_TCP, TCP_INFO, &info, &size) < 0)
        return connection->since_us; /* It is a Unix socket. */
    uint64_t sent_us = now_us - MIN(info.tcpi_last_data_sent * US_PER_MS, now_us);
    return connection->has_request ? MAX(sent_us, connection->since_us) : sent_us;
}

static uint64_t eviction_time(Connection *connection, uint64_t now_us) {
    /* Most of a crowd is silent, and so makes no progress that is worth a system call. */
    if (!connection->watch || connection->progress_us == 0)
        connection->progress_us = progress_time(connection, now_us);
    return MIN(connection->progress_us + CROWDED_STALL_US, connection->since_us + CROWDED_LIMIT_US);
}

uint64_t connections_make_room(Connections *connections, uint64_t now_us) {
    Connection *first = NULL;
    uint64_t first_us = NEVER;
    for (Connection *each = connections->all; each < connections->all + MAX_CONNECTIONS; each++) {
        if (each->is_aborted)
            return NEVER; /* Room is on its way. */
        uint64_t due_us =
            each->is_open && !each->is_persistent ? eviction_time(each, now_us) : NEVER;
        if (due_us < first_us) {
            first = each;
            first_us = due_us;
        }
    }
    if (!first || first_us > now_us)
        return first_us;
    abort_connection(first);
    return NEVER;
}

uint64_t connections_tidy(Connections *connections, uint64_t now_us) {
    uint64_t next_us = NEVER;
    for (Connection *each = connections->all; each < connections->all + MAX_CONNECTIONS; each++) {
        if (is_live(each) && each->deadline_us <= now_us)
            abort_connection(each);
        if (is_live(each))
            next_us = MIN(next_us, each->deadline_us);
    }
    return next_us;
}

/* An outdated body that is still being sent. */
typedef struct OldBody {
    Body *body;
    uint64_t progress_us; /* Of its quickest reader. */
} OldBody;

static size_t list_old_bodies(const Connections *connections, OldBody *list) {
    uint64_t now_us = monotonic_us();
    size_t n_bodies = 0;
    for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
        const Connection *connection = &connections->all[i];
        if (!is_live(connection) || !connection->body || connection->body->is_current)
            continue;
        OldBody *old = list;
        while (old < list + n_bodies && old->body != connection->body)
            old++;
        if (old == list + n_bodies)
            list[n_bodies++] = (OldBody){.body = connection->body};
        uint64_t progress_us = progress_time(connection, now_us);
        old->progress_us = MAX(old->progress_us, progress_us);
    }
    return n_bodies;
}

static int latest_first(const void *a, const void *b) {
    const OldBody *left = a, *right = b;
    return (left->progress_us < right->progress_us) - (left->progress_us > right->progress_us);
}

void connections_shed_old_bodies(Connections *connections) {
    OldBody list[MAX_CONNECTIONS];
    size_t n_bodies = list_old_bodies(connections, list), n_bytes = 0;
    qsort(list, n_bodies, sizeof(*list), latest_first);
    for (const OldBody *old = list; old < list + n_bodies; old++) {
        n_bytes += old->body->bytes.length;
        if (old == list || n_bytes <= MAX_OLD_BODY_BYTES)
            continue;
        for (size_t i = 0; i < MAX_CONNECTIONS; i++)
            if (connections->all[i].body == old->body)
                abort_connection(&connections->all[i]);
    }
}
