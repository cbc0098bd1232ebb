#include "http/listeners.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include "config/listen_address.h"

static int take_passed(Listeners *listeners, int n_passed, Error *error) {
    if (n_passed > MAX_LISTENERS)
        return error_set(error, -EIO, NO_ORIGIN,
                         "systemd passed %d sockets, but the limit is %d; remove some "
                         "ListenStream= lines from the socket unit",
                         n_passed, MAX_LISTENERS);
    for (int fd = SD_LISTEN_FDS_START; fd < SD_LISTEN_FDS_START + n_passed; fd++) {
        if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, true) <= 0 ||
            fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
            return error_set(error, -EIO, NO_ORIGIN,
                             "descriptor %d from systemd is not a listening stream socket; use "
                             "ListenStream= and Accept=no in the socket unit",
                             fd);
        listeners->fds[listeners->n_fds++] = fd;
    }
    return 0;
}

/* Returns the socket or a negative errno. */
static int listen_on(const void *address, socklen_t length) {
    static const int on = 1, off = 0;
    int family = ((const struct sockaddr *)address)->sa_family;
    CLEANUP(close) int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
        (family == AF_INET6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off)) < 0) ||
        bind(fd, (const struct sockaddr *)address, length) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;
    return TAKE_FD(fd);
}

/* IPv6's wildcard means every address, so where IPv6 is off it becomes IPv4's. */
static int listen_with_fallback(const ListenAddress *wanted) {
    int fd = listen_on(&wanted->address, wanted->length);
    const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)&wanted->address;
    if ((fd != -EAFNOSUPPORT && fd != -EADDRNOTAVAIL) || ipv6->sin6_family != AF_INET6 ||
        !IN6_IS_ADDR_UNSPECIFIED(&ipv6->sin6_addr))
        return fd;
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = ipv6->sin6_port};
    return listen_on(&ipv4, sizeof(ipv4));
}

static const char *remedy_for(int code) {
    switch (code) {
    case EADDRINUSE:
        return "stop the program that has this port, or choose another with --web.listen-address";
    case EADDRNOTAVAIL:
        return "name an address that this host has, or \":PORT\" for all of them";
    case EACCES:
    case EPERM:
        return remedy_here("choose a port above 1023, or let pmu_exporter.socket bind it",
                           "choose a port above 1023");
    case EAFNOSUPPORT:
        return remedy_here(
            "name an address of a kind that the kernel and the unit's RestrictAddressFamilies= "
            "allow, or let pmu_exporter.socket bind it",
            "write \":PORT\" for all of the pod's addresses");
    case EMFILE:
        return OPEN_FILES_REMEDY;
    default:
        return "choose another address with --web.listen-address";
    }
}

static int add_address(Listeners *listeners, const char *address, Error *error) {
    if (listeners->n_fds == MAX_LISTENERS)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "more than %d addresses to listen on; write \":PORT\" for all of them",
                         MAX_LISTENERS);
    ListenAddress wanted;
    int r = listen_address_parse(address, &wanted, error);
    if (r < 0)
        return r;
    int fd = listen_with_fallback(&wanted);
    if (fd < 0)
        return error_set(error, -EIO, NO_ORIGIN, "cannot listen on %s: %s; %s", address,
                         strerror(-fd), remedy_for(-fd));
    listeners->fds[listeners->n_fds++] = fd;
    return 0;
}

int listeners_open(Listeners *listeners, const char *const *addresses, Error *error) {
    int n_passed = sd_listen_fds(true);
    if (n_passed < 0)
        return error_set(error, -EIO, NO_ORIGIN,
                         "cannot take the sockets from systemd: %s; check LISTEN_FDS, or unset it",
                         strerror(-n_passed));
    if (n_passed > 0)
        return take_passed(listeners, n_passed, error);

    int r = 0;
    for (; r == 0 && *addresses; addresses++)
        r = add_address(listeners, *addresses, error);
    return r;
}

void listeners_done(Listeners *listeners) {
    while (listeners->n_fds > 0)
        close(listeners->fds[--listeners->n_fds]);
}

void listeners_format_url(const Listeners *listeners, size_t index, bool tls, char *out,
                          size_t size) {
    const char *scheme = tls ? "https" : "http";
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    } address = {.room = {0}};
    socklen_t length = sizeof(address);
    char host[INET6_ADDRSTRLEN + 16] = "localhost", port[8] = "0";

    if (getsockname(listeners->fds[index], &address.any, &length) == 0 &&
        address.any.sa_family != AF_UNIX)
        getnameinfo(&address.any, length, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV);

    const char *path = address.local.sun_path;
    if (address.any.sa_family == AF_UNIX)
        snprintf(out, size, "%s+unix://%c%.107s", scheme, path[0] ?: '@', path + 1);
    else if (address.any.sa_family == AF_INET6)
        snprintf(out, size, "%s://[%s]:%s", scheme, host, port);
    else
        snprintf(out, size, "%s://%s:%s", scheme, host, port);
}
