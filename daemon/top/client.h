/* Asks the daemon for its status, without keeping the keyboard waiting. */
#pragma once

#include <cJSON.h>

#include "options.h"

typedef struct Client Client;

/* Reads the token and borrows @options. Returns 0, -ENOMEM, or another errno for bad usage. */
int client_new(const Options *options, Client **ret, Error *error);
Client *client_free(Client *client);
DEFINE_CLEANUP(Client, client_free);

/* The daemon's scheme, host and port, without any password. */
const char *client_address(const Client *client);

/* Starts a request unless one is under way, and goes on with it. Returns 0 while it lasts, 1 with
 * the document, which the caller frees, or a negative errno. */
int client_fetch(Client *client, cJSON **ret, Error *error);
bool client_is_busy(const Client *client);
/* Returns when the request can go on, @fd has input, a signal came or the time is up. @fd may be
 * -1. */
void client_wait(Client *client, int fd, int timeout_ms);
