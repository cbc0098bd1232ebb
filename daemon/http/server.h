/* The HTTP endpoint, inside the service's event loop. */
#pragma once

#include <systemd/sd-event.h>

#include "http/body_cache.h"
#include "http/secrets.h"

/* The descriptors that must be left free for the server. */
#define HTTP_MAX_DESCRIPTORS 96

typedef struct HttpServer HttpServer;

/* Serves on the sockets that systemd passed, or else on the @addresses, which end in NULL. Owns
 * @secrets, also on failure. */
int http_server_new(sd_event *loop, const char *const *addresses, HttpSecrets *secrets,
                    const HttpContent *content, HttpServer **ret, Error *error);
HttpServer *http_server_free(HttpServer *server);
DEFINE_CLEANUP(HttpServer, http_server_free);

/* Switching TLS on or off needs a restart; any other change of secrets does not. */
bool http_server_can_use(const HttpServer *server, const HttpSecrets *secrets);
/* Takes @secrets, which it can use, in place of the old ones. Cannot fail. */
void http_server_replace_secrets(HttpServer *server, HttpSecrets *secrets);

/* "http://127.0.0.1:10422", with the port that was really bound. */
const char *http_server_url(const HttpServer *server);
/* The same for the socket number @index, or NULL past the last. */
const char *http_server_url_at(const HttpServer *server, size_t index);
