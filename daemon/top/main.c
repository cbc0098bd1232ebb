/* pmu_top shows the status of a running pmu_exporter. It opens no counter. */
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "document.h"
#include "pages.h"
#include "screen.h"

#define PIPE_WIDTH 120
#define MIN_PRINTED_WIDTH 40
#define WAIT_MS 1000

static int fail(int status, const Error *error, bool is_utf8) {
    CLEANUP(canvas_done) Canvas canvas = {.width = 6 * sizeof(error->message), .is_utf8 = is_utf8};
    CLEANUP(buffer_done) Buffer text = {0};
    canvas_put(&canvas, STYLE_PLAIN, error->message);
    canvas_append_plain(&canvas, &text);
    fprintf(stderr, "pmu_top: error: %s\n", text.failed ? "out of memory" : text.data);
    return status;
}

static int print(const char *text, Error *error) {
    /* As in `| head`: the reader has what it wanted. */
    if ((fputs(text, stdout) >= 0 && fflush(stdout) == 0) || errno == EPIPE)
        return 0;
    return error_set(error, -EIO, NO_ORIGIN, "cannot write the output: %s", strerror(errno));
}

/* Leaves the document with the view's workloads, in their order, and the view with no rows. */
static void keep_shown_workloads(View *view) {
    cJSON *list = (cJSON *)list_of(view->document, "workloads");
    int n_left_over = cJSON_GetArraySize(list);
    for (size_t i = 0; i < view->rows.n_items; i++) {
        cJSON *workload = (cJSON *)view->rows.items[i].workload;
        if (workload == member_of(view->document, "other"))
            continue;
        cJSON_AddItemToArray(list, cJSON_DetachItemViaPointer(list, workload));
        n_left_over--;
    }
    while (n_left_over-- > 0)
        cJSON_DeleteItemFromArray(list, 0);
    view->rows.n_items = 0;
}

static int print_once(View *view, Client *client, bool is_json, bool is_utf8, Error *error) {
    cJSON *document = NULL;
    int r;
    while ((r = client_fetch(client, &document, error)) == 0)
        client_wait(client, -1, WAIT_MS);
    if (r < 0)
        return r;
    if (view_set_document(view, document, clock_ns(CLOCK_MONOTONIC)) < 0)
        return error_out_of_memory(error);

    CLEANUP(buffer_done) Buffer out = {0};
    if (is_json) {
        keep_shown_workloads(view);
        document_append(view->document, &out);
    } else {
        struct winsize size = {0};
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
        CLEANUP(canvas_done)
        Canvas canvas = {.width = MAX(size.ws_col ?: PIPE_WIDTH, MIN_PRINTED_WIDTH),
                         .is_utf8 = is_utf8};
        pages_draw_all(&canvas, view, size.ws_col == 0);
        canvas_append_plain(&canvas, &out);
    }
    return out.failed ? error_out_of_memory(error) : print(out.data, error);
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    setlocale(LC_CTYPE, "");
    bool is_utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    Options options;
    Error error;
    int r = options_parse(argc, argv, &options, &error);
    if (r < 0)
        return fail(EXIT_USAGE, &error, is_utf8);
    if (options.wants_help || options.wants_version) {
        r = print(options.wants_help ? options_help : "pmu_top " PMU_EXPORTER_VERSION "\n", &error);
        return r < 0 ? fail(EXIT_FAILURE, &error, is_utf8) : EXIT_SUCCESS;
    }

    CLEANUP(client_free) Client *client = NULL;
    r = client_new(&options, &client, &error);
    if (r < 0)
        return fail(r == -ENOMEM ? EXIT_FAILURE : EXIT_USAGE, &error, is_utf8);
    CLEANUP(view_done)
    View view = {.address = client_address(client), .ordering = options.ordering};
    if (options.is_once || options.is_json || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        r = print_once(&view, client, options.is_json, is_utf8, &error);
    else
        r = screen_run(&view, client, options.interval_ns, is_utf8, &error);
    return r < 0 ? fail(EXIT_FAILURE, &error, is_utf8) : EXIT_SUCCESS;
}
