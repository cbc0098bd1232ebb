#include "http/routes.h"

#include <microhttpd.h>
#include <string.h>

#include "http/accept.h"

/* The page has its styles and pictures inline, and no script. */
#define STATUS_PAGE_POLICY                                                                         \
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "              \
    "form-action 'none'; frame-ancestors 'none'"

static Reply with_header(Reply reply, const char *name, const char *value) {
    reply.headers[reply.n_headers++] = (Header){name, value};
    return reply;
}

static Reply text_reply(unsigned status, const char *text) {
    return with_header((Reply){.status = status, .text = text}, "Content-Type",
                       "text/plain; charset=utf-8");
}

static Reply document_reply(const Request *request, const HttpContent *content, BodyCache *cache,
                            Document document) {
    static const char *const types[] = {
        [DOCUMENT_TEXT] = "text/plain; version=0.0.4; charset=utf-8",
        [DOCUMENT_OPENMETRICS] = "application/openmetrics-text; version=1.0.0; charset=utf-8",
        [DOCUMENT_STATUS_PAGE] = "text/html; charset=utf-8",
        [DOCUMENT_STILL_PAGE] = "text/html; charset=utf-8",
        [DOCUMENT_STATUS_JSON] = "application/json",
    };
    bool gzip = accept_prefers_gzip(request->accept_encoding);
    Reply reply = {.status = MHD_HTTP_OK, .body = body_cache_get(cache, content, document, gzip)};
    if (!reply.body)
        return text_reply(MHD_HTTP_INTERNAL_SERVER_ERROR, "Out of memory.\n");
    reply = with_header(reply, "Content-Type", types[document]);
    return gzip ? with_header(reply, "Content-Encoding", "gzip") : reply;
}

static Reply get_metrics(const Request *request, const HttpContent *content, BodyCache *cache) {
    Document document =
        accept_prefers_openmetrics(request->accept) ? DOCUMENT_OPENMETRICS : DOCUMENT_TEXT;
    return with_header(document_reply(request, content, cache, document), "Vary",
                       "Accept, Accept-Encoding");
}

static Reply status_reply(const Request *request, const HttpContent *content, BodyCache *cache,
                          Document document) {
    Reply reply = document_reply(request, content, cache, document);
    reply = with_header(reply, "Vary", "Accept-Encoding");
    reply = with_header(reply, "Cache-Control", "no-store");
    return with_header(reply, "X-Content-Type-Options", "nosniff");
}

static Reply get_status_page(const Request *request, const HttpContent *content, BodyCache *cache) {
    return with_header(status_reply(request, content, cache, DOCUMENT_STATUS_PAGE),
                       "Content-Security-Policy", STATUS_PAGE_POLICY);
}

static Reply get_still_page(const Request *request, const HttpContent *content, BodyCache *cache) {
    return with_header(status_reply(request, content, cache, DOCUMENT_STILL_PAGE),
                       "Content-Security-Policy", STATUS_PAGE_POLICY);
}

static Reply get_status_json(const Request *request, const HttpContent *content, BodyCache *cache) {
    return status_reply(request, content, cache, DOCUMENT_STATUS_JSON);
}

static Reply get_healthy(UNUSED const Request *request, UNUSED const HttpContent *content,
                         UNUSED BodyCache *cache) {
    return text_reply(MHD_HTTP_OK, "Healthy.\n");
}

static Reply get_ready(UNUSED const Request *request, const HttpContent *content,
                       UNUSED BodyCache *cache) {
    if (content->is_ready(content->userdata))
        return text_reply(MHD_HTTP_OK, "Ready.\n");
    return text_reply(MHD_HTTP_SERVICE_UNAVAILABLE, "Not ready: the first round has not ended.\n");
}

static const struct Route {
    const char *path;
    Reply (*get)(const Request *request, const HttpContent *content, BodyCache *cache);
    bool needs_token; /* Probes do not: they reveal nothing, and few probers can send one. */
} routes[] = {
    {"/metrics", get_metrics, .needs_token = true},
    {"/", get_status_page, .needs_token = true},
    {"/still", get_still_page, .needs_token = true},
    {"/api/v1/status", get_status_json, .needs_token = true},
    {"/-/healthy", get_healthy, .needs_token = false},
    {"/-/ready", get_ready, .needs_token = false},
};

/* A client may give the whole URL, as it would to a proxy. */
static const char *local_path(const char *target) {
    const char *authority = target[0] == '/' ? NULL : strstr(target, "://");
    return authority ? strchr(authority + strlen("://"), '/') ?: "/" : target;
}

Reply routes_answer(const Request *request, const HttpContent *content, BodyCache *cache) {
    if (!request->is_trusted)
        return text_reply(MHD_HTTP_FORBIDDEN, "The client certificate is no longer accepted.\n");

    const char *path = local_path(request->path);
    const struct Route *route = routes;
    while (route < routes + ARRAY_SIZE(routes) && strcmp(route->path, path) != 0)
        route++;
    if (route == routes + ARRAY_SIZE(routes))
        return text_reply(MHD_HTTP_NOT_FOUND, "Not found. The metrics are at /metrics.\n");
    if (route->needs_token && !request->is_authorized)
        return with_header(text_reply(MHD_HTTP_UNAUTHORIZED,
                                      "Send the token in the header 'Authorization: Bearer'.\n"),
                           "WWW-Authenticate", "Bearer realm=\"pmu_exporter\"");
    if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0)
        return with_header(text_reply(MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET or HEAD.\n"), "Allow",
                           "GET, HEAD");
    return route->get(request, content, cache);
}
