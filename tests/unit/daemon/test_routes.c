/* The routes, and the cache behind them. */
#include <libdeflate.h>

#include "http/routes.h"
#include "support/allocation.h"
#include "support/suite.h"

static Snapshot snapshot = {.cpu_id = "A", .microarchitecture = "m", .model_name = "n", .duty = 1};
static ReloadStats reloads = {.last_successful = true};
static bool ready, had_nodes;

static const Snapshot *get_snapshot(UNUSED void *userdata, bool with_nodes) {
    had_nodes = with_nodes;
    return &snapshot;
}

static bool is_ready(UNUSED void *userdata) {
    return ready;
}

static const HttpContent content = {get_snapshot, is_ready, .reloads = &reloads};

static const struct RouteCase {
    const char *name;
    Request request;
    unsigned status;
    const char *header, *value;
} route_cases[] = {
#define ALLOWED .is_trusted = true, .is_authorized = true
    {"metrics", {"GET", "/metrics", ALLOWED}, 200, "Vary", "Accept, Accept-Encoding"},
    {"HEAD", {"HEAD", "/metrics", ALLOWED}, 200, "Content-Type", "version=0.0.4"},
    {"a whole URL", {"GET", "http://a:1/metrics", ALLOWED}, 200, "Content-Type", "version=0.0.4"},
    {"a URL with no path", {"GET", "http://a:1", ALLOWED}, 200, "Content-Type", "text/html"},
    {"the page", {"GET", "/", ALLOWED}, 200, "Content-Security-Policy", "default-src 'none'"},
    {"the still page", {"GET", "/still", ALLOWED}, 200, "Content-Security-Policy", "default-src"},
    {"no token for it", {"GET", "/still", .is_trusted = true}, 401, "WWW-Authenticate", "Bearer"},
    {"JSON", {"GET", "/api/v1/status", ALLOWED}, 200, "Content-Type", "application/json"},
    {"no token for JSON",
     {"GET", "/api/v1/status", .is_trusted = true},
     401,
     "WWW-Authenticate",
     "Bearer"},
    {"an unknown path", {"GET", "/metrics/", ALLOWED}, 404, "Content-Type", "text/plain"},
    {"another method", {"POST", "/metrics", ALLOWED}, 405, "Allow", "GET, HEAD"},
    {"no token", {"GET", "/metrics", .is_trusted = true}, 401, "WWW-Authenticate", "Bearer"},
    {"no token for the page", {"GET", "/", .is_trusted = true}, 401, "WWW-Authenticate", "Bearer"},
    {"a probe with no token",
     {"GET", "/-/healthy", .is_trusted = true},
     200,
     "Content-Type",
     "text"},
    {"no trust", {"GET", "/-/healthy", .is_authorized = true}, 403, "Content-Type", "text"},
};

static void test_route(void **state) {
    const struct RouteCase *expected = *state;
    BodyCache cache = {0};
    Reply reply = routes_answer(&expected->request, &content, &cache);
    assert_int_equal(reply.status, expected->status);
    assert_true(reply.status == 200 || !reply.body);
    const char *value = NULL;
    for (size_t i = 0; i < reply.n_headers; i++)
        if (strcmp(reply.headers[i].name, expected->header) == 0)
            value = reply.headers[i].value;
    assert_contains(value, expected->value);
    body_cache_done(&cache);
}

static void test_ready_follows_the_content(UNUSED void **state) {
    Request request = {"GET", "/-/ready", ALLOWED};
    BodyCache cache = {0};
    ready = false;
    assert_int_equal(routes_answer(&request, &content, &cache).status, 503);
    ready = true;
    assert_int_equal(routes_answer(&request, &content, &cache).status, 200);
}

static Body *get(BodyCache *cache, Document document, bool gzip) {
    Body *body = body_cache_get(cache, &content, document, gzip);
    assert_non_null(body);
    assert_int_equal(had_nodes, document >= DOCUMENT_STATUS_PAGE);
    return body;
}

static void assert_unpacks_to(const Body *packed, const Body *plain) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    CLEANUP(free) char *text = malloc(plain->bytes.length);
    assert_int_equal(libdeflate_gzip_decompress(decompressor, packed->bytes.data,
                                                packed->bytes.length, text, plain->bytes.length,
                                                NULL),
                     LIBDEFLATE_SUCCESS);
    assert_memory_equal(text, plain->bytes.data, plain->bytes.length);
    libdeflate_free_decompressor(decompressor);
}

static void test_a_generation_is_rendered_and_compressed_once(UNUSED void **state) {
    for (Document document = 0; document < N_DOCUMENTS; document++) {
        BodyCache cache = {0};
        snapshot.cpu_id = "first-id";
        Body *plain = get(&cache, document, false);
        assert_null(cache.compressor);
        snapshot.cpu_id = "second-id"; /* Shows only if it is rendered again. */
        assert_unpacks_to(get(&cache, document, true), plain);
        get(&cache, document, true)->bytes.data[0] = '!';
        get(&cache, (document + 1) % N_DOCUMENTS, true);
        assert_contains(get(&cache, document, false)->bytes.data, "first-id");
        assert_int_equal(get(&cache, document, true)->bytes.data[0], '!');

        snapshot.generation++;
        plain = get(&cache, document, false);
        assert_contains(plain->bytes.data, "second-id");
        assert_unpacks_to(get(&cache, document, true), plain);
        body_cache_done(&cache);
    }
}

static void test_a_failed_reload_shows_at_once(UNUSED void **state) {
    BodyCache cache = {0};
    assert_contains(get(&cache, DOCUMENT_TEXT, false)->bytes.data, "reload_successful 1\n");
    reloads = (ReloadStats){.n_failed = 1, .last_error = "bad"};
    assert_contains(get(&cache, DOCUMENT_TEXT, false)->bytes.data, "reload_successful 0\n");
    body_cache_done(&cache);
}

static void test_the_age_grows_within_a_generation(UNUSED void **state) {
    BodyCache cache = {0};
    snapshot.age_seconds = 0.5;
    assert_contains(get(&cache, DOCUMENT_STATUS_JSON, false)->bytes.data, "\"age_seconds\":0.5,");
    const Body *metrics = get(&cache, DOCUMENT_TEXT, false);
    snapshot.age_seconds = 90;
    assert_contains(get(&cache, DOCUMENT_STATUS_JSON, false)->bytes.data, "\"age_seconds\":90,");
    assert_true(metrics->is_current);
    body_cache_done(&cache);
}

static void test_a_body_that_is_being_sent_does_not_change(UNUSED void **state) {
    BodyCache cache = {0};
    snapshot.cpu_id = "first-id";
    Body *held = body_ref(get(&cache, DOCUMENT_TEXT, false));
    snapshot.cpu_id = "second-id";
    snapshot.generation++;
    assert_contains(get(&cache, DOCUMENT_TEXT, false)->bytes.data, "second-id");
    body_cache_done(&cache);
    assert_contains(held->bytes.data, "first-id");
    assert_false(held->is_current);
    body_unref(held);
}

static int attempt(UNUSED const void *context, Error *error) {
    Request request = {"GET", "/metrics", .accept_encoding = "gzip", ALLOWED};
    BodyCache cache = {0};
    unsigned status = routes_answer(&request, &content, &cache).status;
    /* Half a body must not stay in the cache. */
    if (status != 200) {
        assert_int_equal(status, 500);
        Body *plain = get(&cache, DOCUMENT_TEXT, false);
        assert_contains(plain->bytes.data, "\nprocess_max_fds ");
        assert_unpacks_to(get(&cache, DOCUMENT_TEXT, true), plain);
    }
    body_cache_done(&cache);
    return status == 200 ? 0 : error_out_of_memory(error);
}

static void test_any_allocation_may_fail(UNUSED void **state) {
    assert_true(fail_each_allocation(attempt, NULL) > 4);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, route_cases, test_route);
    ADD_TEST(&suite, test_ready_follows_the_content);
    ADD_TEST(&suite, test_a_generation_is_rendered_and_compressed_once);
    ADD_TEST(&suite, test_a_failed_reload_shows_at_once);
    ADD_TEST(&suite, test_the_age_grows_within_a_generation);
    ADD_TEST(&suite, test_a_body_that_is_being_sent_does_not_change);
    ADD_TEST(&suite, test_any_allocation_may_fail);
    return suite_run(&suite);
}
