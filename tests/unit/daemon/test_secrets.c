/* The token, and starting a server. Certificates are tested end to end. */
#include <stdio.h>

#include "http/server.h"
#include "support/allocation.h"
#include "support/scratch.h"
#include "support/suite.h"

static char *folder;
static char token_path[4096];
static const WebConfig web = {.listen = "127.0.0.1:0", .bearer_token_file = token_path};

static const struct TokenCase {
    const char *name, *file, *authorization;
    bool is_admitted;
} token_cases[] = {
    {"the token", "s3cret", "Bearer s3cret", true},
    {"a final newline", "s3cret\n", "Bearer s3cret", true},
    {"as Notepad saves it", "\xef\xbb\xbfs3cret\r\n", "Bearer s3cret", true},
    {"the scheme in another case", "s3cret", "bearer   s3cret", true},
    {"no header", "s3cret", NULL, false},
    {"no token", "s3cret", "Bearer ", false},
    {"no scheme", "s3cret", "s3cret", false},
    {"another scheme", "s3cret", "Basic s3cret", false},
    {"a part of it", "s3cret", "Bearer s3cre", false},
    {"more than it", "s3cret", "Bearer s3crets", false},
    {"the token in another case", "s3cret", "Bearer S3CRET", false},
};

static void test_token(void **state) {
    const struct TokenCase *expected = *state;
    scratch_write(folder, expected->file, "token");
    CLEANUP(http_secrets_free) HttpSecrets *secrets = NULL;
    Error error;
    assert_int_equal(http_secrets_load(&web, &secrets, &error), 0);
    assert_int_equal(http_secrets_admit(secrets, expected->authorization), expected->is_admitted);
}

static const struct BadFileCase {
    const char *name, *file;
} bad_file_cases[] = {
    {"an empty file", ""},
    {"only white space", " \r\n"},
    {"two lines", "s3cret\ns3cret\n"},
};

static void test_bad_file(void **state) {
    const struct BadFileCase *bad = *state;
    scratch_write(folder, bad->file, "token");
    HttpSecrets *secrets = NULL;
    Error error;
    assert_int_equal(http_secrets_load(&web, &secrets, &error), -EINVAL);
    assert_contains(error.message, token_path);
    assert_null(strstr(error.message, "s3cret"));
}

static int start_server(const void *loop, Error *error) {
    HttpSecrets *secrets;
    int r = http_secrets_load(&web, &secrets, error);
    CLEANUP(http_server_free) HttpServer *server = NULL;
    return r < 0 ? r
                 : http_server_new((sd_event *)loop, (const char *[]){web.listen, NULL}, secrets,
                                   &(HttpContent){0}, &server, error);
}

static void test_any_allocation_may_fail(UNUSED void **state) {
    scratch_write(folder, "s3cret", "token");
    sd_event *loop;
    assert_true(sd_event_new(&loop) >= 0);
    assert_true(fail_each_allocation(start_server, loop) >= 3);
    sd_event_unref(loop);
}

int main(void) {
    folder = scratch_new();
    snprintf(token_path, sizeof(token_path), "%s/token", folder);
    Suite suite = {0};
    ADD_ROWS(&suite, token_cases, test_token);
    ADD_ROWS(&suite, bad_file_cases, test_bad_file);
    ADD_TEST(&suite, test_any_allocation_may_fail);
    int status = suite_run(&suite);
    scratch_free(folder);
    return status;
}
