#include "client.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

#include "base/container.h"
#include "base/file.h"
#include "base/text.h"
#include "document.h"

#define ROUTE "/api/v1/status"
#define DEFAULT_PORT "10422"
#define TIMEOUT_SECONDS 5L
#define MAX_BODY_MIB 128
#define MAX_TOKEN_SIZE 4096

struct Client {
    const Options *options;
    CURLU *url;
    CURL *request;
    CURLM *multi;
    bool is_busy, is_tls;
    char address[320], failure[CURL_ERROR_SIZE];
    Buffer body;
};

static void curl_freep(char **text) {
    curl_free(*text);
}

/* The address of the page or of the metrics will do, also below a proxy's prefix. */
static CURLUcode aim_at_route(CURLU *url, char *path) {
    static const char *const endings[] = {"/", ROUTE, "/metrics", "/still"};
    for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
        if (text_ends_with(path, endings[i]))
            path[strlen(path) - strlen(endings[i])] = '\0';
    CLEANUP(buffer_done) Buffer route = {0};
    buffer_printf(&route, "%s" ROUTE, path);
    return route.failed ? CURLUE_OUT_OF_MEMORY : curl_url_set(url, CURLUPART_PATH, route.data, 0);
}

static int parse_url(Client *client, Error *error) {
    const Options *options = client->options;
    bool has_scheme = strstr(options->url, "://");
    bool wants_tls = options->ca_file || options->cert_file;
    CLEANUP(curl_free) char *scheme = NULL;
    CLEANUP(curl_free) char *host = NULL;
    CLEANUP(curl_free) char *port = NULL;
    CLEANUP(curl_free) char *path = NULL;
    CLEANUP(buffer_done) Buffer whole = {0};
    buffer_printf(&whole, "%s%s%s",
                  has_scheme  ? ""
                  : wants_tls ? "https://"
                              : "http://",
                  options->url[0] == ':' ? "127.0.0.1" : "", options->url);
    CURLU *url = client->url;
    CURLUcode code =
        whole.failed ? CURLUE_OUT_OF_MEMORY : curl_url_set(url, CURLUPART_URL, whole.data, 0);
    code = code ?: curl_url_get(url, CURLUPART_PORT, &port, has_scheme ? CURLU_DEFAULT_PORT : 0);
    if (code == CURLUE_NO_PORT)
        code = curl_url_set(url, CURLUPART_PORT, DEFAULT_PORT, 0);
    code = code ?: curl_url_get(url, CURLUPART_SCHEME, &scheme, 0);
    code = code ?: curl_url_get(url, CURLUPART_HOST, &host, 0);
    code = code ?: curl_url_get(url, CURLUPART_PATH, &path, 0);
    code = code ?: aim_at_route(url, path);
    if (code == CURLUE_OUT_OF_MEMORY)
        return error_out_of_memory(error);

    client->is_tls = !code && strcmp(scheme, "https") == 0;
    if (code || (!client->is_tls && strcmp(scheme, "http") != 0))
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "--url: %s; write it like http://127.0.0.1:" DEFAULT_PORT,
                         code ? "this is no URL" : "only http and https are spoken");
    if (wants_tls && !client->is_tls)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "certificates are of no use without TLS; give a --url with https://");
    snprintf(client->address, sizeof(client->address), "%s://%s:%s", scheme, host,
             port ?: DEFAULT_PORT);
    return 0;
}

static int set_token(Client *client, const char *path, Error *error) {
    CLEANUP(buffer_done) Buffer text = {0};
    int r = file_read(path, MAX_TOKEN_SIZE, &text, error);
    if (r < 0)
        return error_prefix(error, r, NO_ORIGIN, "--bearer-token-file: ");
    bool is_text = strlen(text.data) == text.length;
    const char *token = text_trim(text.data + (text_starts_with(text.data, "\ufeff") ? 3 : 0));
    if (!is_text || !*token || strpbrk(token, "\r\n"))
        return error_set(error, -EINVAL, (Origin){.file = path},
                         "this is empty or not one line of text; name the daemon's token file");
    if (curl_easy_setopt(client->request, CURLOPT_HTTPAUTH, CURLAUTH_BEARER) ||
        curl_easy_setopt(client->request, CURLOPT_XOAUTH2_BEARER, token))
        return error_out_of_memory(error);
    return 0;
}

static int set_file(Client *client, CURLoption option, const char *path, Error *error) {
    if (path && access(path, R_OK) < 0)
        return error_set(error, -EINVAL, (Origin){.file = path},
                         "cannot read it: %s; check its path and its permissions", strerror(errno));
    return path && curl_easy_setopt(client->request, option, path) ? error_out_of_memory(error) : 0;
}

static size_t take_bytes(char *bytes, UNUSED size_t one, size_t size, void *userdata) {
    Buffer *body = userdata;
    if (body->length + size > (size_t)MAX_BODY_MIB << 20)
        return 0;
    buffer_append(body, bytes, size);
    return body->failed ? 0 : size;
}

static int configure(Client *client, Error *error) {
    CURL *request = client->request;
    const Options *options = client->options;
    /* The daemon keeps few connections alive, and those are for the scrapers. */
    if (curl_easy_setopt(request, CURLOPT_FORBID_REUSE, 1L) ||
        curl_easy_setopt(request, CURLOPT_CURLU, client->url) ||
        curl_easy_setopt(request, CURLOPT_PROXY, "") || /* A proxy would see the token. */
        curl_easy_setopt(request, CURLOPT_USERAGENT, "pmu_top/" PMU_EXPORTER_VERSION) ||
        curl_easy_setopt(request, CURLOPT_TIMEOUT, TIMEOUT_SECONDS) ||
        curl_easy_setopt(request, CURLOPT_KEYPASSWD, "") || /* Else OpenSSL would prompt. */
        curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L) ||
        curl_easy_setopt(request, CURLOPT_ERRORBUFFER, client->failure) ||
        curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, take_bytes) ||
        curl_easy_setopt(request, CURLOPT_WRITEDATA, &client->body))
        return error_out_of_memory(error);
    if (options->ca_file) /* Else the system's authorities would count as well. */
        curl_easy_setopt(request, CURLOPT_CAPATH, NULL);
    return set_file(client, CURLOPT_CAINFO, options->ca_file, error)
        ?: set_file(client, CURLOPT_SSLCERT, options->cert_file, error)
        ?: set_file(client, CURLOPT_SSLKEY, options->key_file, error)
        ?: options->token_file ? set_token(client, options->token_file, error) : 0;
}

int client_new(const Options *options, Client **ret, Error *error) {
    CLEANUP(client_free) Client *client = calloc(1, sizeof(*client));
    if (!client || curl_global_init(CURL_GLOBAL_DEFAULT))
        return error_out_of_memory(error);
    *client = (Client){.options = options,
                       .url = curl_url(),
                       .request = curl_easy_init(),
                       .multi = curl_multi_init()};
    if (!client->url || !client->request || !client->multi)
        return error_out_of_memory(error);
    int r = parse_url(client, error) ?: configure(client, error);
    if (r == 0)
        *ret = TAKE(client);
    return r;
}

Client *client_free(Client *client) {
    if (!client)
        return NULL;
    if (client->is_busy)
        curl_multi_remove_handle(client->multi, client->request);
    curl_easy_cleanup(client->request);
    curl_multi_cleanup(client->multi);
    curl_url_cleanup(client->url);
    curl_global_cleanup();
    buffer_done(&client->body);
    free(client);
    return NULL;
}

const char *client_address(const Client *client) {
    return client->address;
}

bool client_is_busy(const Client *client) {
    return client->is_busy;
}

#define fail(error, ...) error_set(error, -EIO, NO_ORIGIN, __VA_ARGS__)

static int explain_failure(const Client *client, CURLcode code, Error *error) {
    const char *cause = client->failure[0] ? client->failure : curl_easy_strerror(code);
    switch (code) {
    case CURLE_COULDNT_CONNECT:
        return fail(error, "cannot connect; see `%s`, or give the daemon's address with --url",
                    remedy_here("systemctl status pmu_exporter", "kubectl logs"));
    case CURLE_OPERATION_TIMEDOUT:
        return fail(error,
                    "no answer within %ld s; the daemon may be stopped, or a firewall in the way",
                    TIMEOUT_SECONDS);
    case CURLE_WRITE_ERROR:
        return fail(error, "the answer is larger than memory or %d MiB; check --url", MAX_BODY_MIB);
    case CURLE_PEER_FAILED_VERIFICATION:
        return fail(error,
                    "%s; name the certificate's authority with --ca-file, and its host in --url",
                    cause);
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
        return fail(error, "%s; the certificates and the key must be PEM files, with no passphrase",
                    cause);
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
        if (client->is_tls)
            return fail(error,
                        "%s; the daemon may want a client certificate (--cert-file and "
                        "--key-file), or speak http://",
                        cause);
        break;
    default:
        break;
    }
    return fail(error, "%s; check --url and the daemon's log", cause);
}

static int explain_status(const Client *client, long status, Error *error) {
    if (status == 401)
        return fail(error, "HTTP 401: %s with --bearer-token-file",
                    client->options->token_file ? "the token is wrong; give the daemon's"
                                                : "the daemon wants a token; give it");
    if (status == 404)
        return fail(error, "HTTP 404: there is no " ROUTE "; check --url, or upgrade the daemon");
    if (status == 400 && !client->is_tls)
        return fail(error, "HTTP 400: the daemon may speak only TLS; give a --url with https://");
    return fail(error, "HTTP %ld; check --url and the daemon's log", status);
}

int client_fetch(Client *client, cJSON **ret, Error *error) {
    if (!client->is_busy) {
        buffer_done(&client->body);
        client->body = (Buffer){0};
        client->failure[0] = '\0';
        if (curl_multi_add_handle(client->multi, client->request))
            return error_out_of_memory(error);
        client->is_busy = true;
    }
    int count;
    CURLMcode trouble = curl_multi_perform(client->multi, &count);
    const CURLMsg *message = curl_multi_info_read(client->multi, &count);
    if (!trouble && !message)
        return 0;

    CURLcode code = message ? message->data.result : CURLE_OUT_OF_MEMORY;
    long status = 0;
    curl_easy_getinfo(client->request, CURLINFO_RESPONSE_CODE, &status);
    curl_multi_remove_handle(client->multi, client->request);
    client->is_busy = false;
    int r = code            ? explain_failure(client, code, error)
            : status != 200 ? explain_status(client, status, error)
                            : document_parse(&client->body, ret, error);
    return r < 0 ? error_prefix(error, r, NO_ORIGIN, "%s: ", client->address) : 1;
}

void client_wait(Client *client, int fd, int timeout_ms) {
    struct curl_waitfd input = {.fd = fd, .events = CURL_WAIT_POLLIN};
    curl_multi_poll(client->multi, &input, fd >= 0, timeout_ms, NULL);
}
