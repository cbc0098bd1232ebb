/* The sockets that the server listens on. */
#pragma once

#include <stdbool.h>

#include "base/container.h"
#include "base/error.h"

#define OPEN_FILES_REMEDY                                                                          \
    remedy_here("raise the limit on open files (LimitNOFILE= or ulimit -n)",                       \
                "raise the limit on open files, " RUNTIME_LIMIT)

#define MAX_LISTENERS 8

/* Starts as {0}. The sockets do not block. */
typedef struct Listeners {
    size_t n_fds;
    int fds[MAX_LISTENERS];
} Listeners;

/* Takes the sockets that systemd passed, or else binds the @addresses, which end in NULL. Returns
 * 0, -EINVAL for a bad address, or -EIO. Call listeners_done() either way. */
int listeners_open(Listeners *listeners, const char *const *addresses, Error *error);
void listeners_done(Listeners *listeners);

/* The URL of the socket number @index. */
void listeners_format_url(const Listeners *listeners, size_t index, bool tls, char *out,
                          size_t size);
