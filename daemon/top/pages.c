#include "pages.h"

#include <limits.h>
#include <string.h>

#include "document.h"
#include "parts.h"
#include "spelling.h"

#define MIN_WIDTH 40
#define MIN_HEIGHT 8
#define MIN_TABLE_LINES 6
#define UNLIMITED_WIDTH 1024
#define MAX_PRINTED_FINDINGS 10
#define RESTART_NOTICE_NS (30 * NS_PER_S)

static Canvas scratch_for(const Canvas *canvas) {
    return (Canvas){.width = canvas->width, .is_utf8 = canvas->is_utf8};
}

static void draw_paragraph(Canvas *canvas, Style style, const char *text) {
    canvas_wrap(canvas, style, text, 0);
    canvas_end_line(canvas);
}

static void fill_until(Canvas *canvas, int n_lines) {
    while (canvas->n_lines < n_lines)
        canvas_end_line(canvas);
}

static double window_of(const cJSON *document) {
    double seconds = NAN;
    const cJSON *metrics = list_of(document, "metrics"), *metric;
    cJSON_ArrayForEach (metric, metrics)
        seconds = fmax(seconds, number_of(metric, "window_seconds"));
    return seconds;
}

/* The state stands at the right, and the host's description gives way to it. */
static void draw_title(Canvas *canvas, const View *view, uint64_t now_ns) {
    const cJSON *document = view->document, *cpu = member_of(document, "cpu");
    double age = number_of(document, "age_seconds") + ns_to_seconds(now_ns - view->fetched_ns);
    const char *notice = "";
    if (view->has_failed)
        notice = document ? "STALE " : "";
    else if (view->is_frozen)
        notice = "FROZEN ";
    else if (cJSON_IsTrue(member_of(document, "paused")))
        notice = "PAUSED ";
    else if (view->restarted_ns > 0 && now_ns - view->restarted_ns < RESTART_NOTICE_NS)
        notice = "RESTARTED ";
    CLEANUP(buffer_done) Buffer times = {0};
    if (window_of(document) > 0)
        buffer_printf(&times, "window %.3g s, ", window_of(document));
    if (document)
        buffer_printf(&times, isnan(age) ? "no round yet" : "age %.0f s", age);

    int width = canvas->width;
    canvas->width -= MIN((int)(strlen(notice) + times.length) + 1, width / 2 + 10);
    canvas_printf(canvas, STYLE_BOLD, "pmu_top  %s",
                  *text_of(document, "host") ? text_of(document, "host") : view->address);
    if (number_of(cpu, "count") > 0)
        canvas_printf(canvas, STYLE_PLAIN, "  %s, %.0f CPUs", text_of(cpu, "microarchitecture"),
                      number_of(cpu, "count"));
    int column = canvas->width + 1;
    canvas->width = width;
    canvas_pad(canvas, STYLE_PLAIN, column);
    canvas_put(canvas, view->has_failed ? STYLE_BAD : STYLE_WARN, notice);
    canvas_put(canvas, STYLE_PLAIN, times.data ?: "");
    canvas_end_line(canvas);
}

static void draw_problems(Canvas *canvas, const cJSON *document) {
    const cJSON *problems = list_of(document, "problems"), *problem;
    cJSON_ArrayForEach (problem, problems)
        draw_problem(canvas, problem);
}

/* All of them if they fit @max_lines, and else their number and the first. */
static void draw_some_problems(Canvas *canvas, const cJSON *document, int max_lines) {
    CLEANUP(canvas_done) Canvas all = scratch_for(canvas);
    draw_problems(&all, document);
    if (all.n_lines <= MAX(max_lines, 0)) {
        canvas_copy(canvas, &all, 0, all.n_lines);
        return;
    }
    const cJSON *problems = list_of(document, "problems");
    int count = cJSON_GetArraySize(problems);
    canvas_printf(canvas, text_is(problems->child, "status", "warning") ? STYLE_WARN : STYLE_BAD,
                  "%d problem%s (key 3): ", count, count == 1 ? "" : "s");
    canvas_put(canvas, STYLE_PLAIN, text_of(problems->child, "cause"));
    canvas_end_line(canvas);
}

static void draw_lack_of_rows(Canvas *canvas, const View *view) {
    if (view->rows.n_all > 0)
        draw_paragraph(canvas, STYLE_WARN, "No workload matches the filter.");
    else
        draw_paragraph(canvas, STYLE_DIM,
                       "No workloads are tracked. To see them, set \"cgroups\": {} in the config.");
}

static void draw_table(Canvas *canvas, View *view, int end_line) {
    /* The finding's room does not depend on the row, so that the table keeps still. */
    int room = end_line - canvas->n_lines - 1;
    int finding_lines = room >= 16 ? 6 : room >= 10 ? 5 : room >= 7 ? 3 : 0;
    size_t n_rows = view->rows.n_items, n_visible = (size_t)MAX(room - finding_lines, 1);
    view->n_visible = (int)n_visible;
    view->first_row = MIN(view->first_row, MIN(view->selected, n_rows - MIN(n_rows, n_visible)));
    view->first_row = MAX(view->first_row + n_visible, view->selected + 1) - n_visible;
    rows_draw(canvas, &view->rows, &view->ordering, view->first_row, n_visible, view->selected);

    const Row *row = view_row(view);
    if (!row) {
        draw_lack_of_rows(canvas, view);
        return;
    }
    CLEANUP(canvas_done) Canvas finding = scratch_for(canvas);
    draw_finding(&finding, row);
    room = end_line - canvas->n_lines - 1;
    if (room < 1)
        return;
    canvas_put(canvas, STYLE_DIM, finding.n_lines > room ? "  Enter shows the rest of this:" : "");
    canvas_end_line(canvas);
    canvas_copy(canvas, &finding, 0, room);
}

/* The nodes come before the totals, and both leave some lines to the workloads. */
static void draw_overview(Canvas *canvas, View *view, int end_line) {
    const cJSON *document = view->document;
    bool has_rows = view->rows.n_all > 0;
    int wanted_lines = (int)view->rows.n_all + 7; /* With the heading and a finding. */
    int spare_line =
        end_line - (has_rows ? MAX(MIN(wanted_lines, end_line * 2 / 5), MIN_TABLE_LINES) : 1);
    draw_answers(canvas, document, false);

    CLEANUP(canvas_done) Canvas totals = scratch_for(canvas);
    draw_host_totals(&totals, document);
    int room = spare_line - canvas->n_lines - (list_of(document, "problems")->child != NULL);
    int n_lines = canvas->n_lines;
    draw_nodes(canvas, document, MAX(room - MIN(totals.n_lines, 3), MIN(room, 5)));
    room -= canvas->n_lines - n_lines;
    canvas_copy(canvas, &totals, 0, room);

    int table_lines = has_rows ? MIN(wanted_lines, end_line / 2) : 1;
    draw_some_problems(canvas, document, end_line - table_lines - canvas->n_lines);
    if (has_rows) {
        draw_table(canvas, view, end_line);
        return;
    }
    draw_lack_of_rows(canvas, view);
    CLEANUP(canvas_done) Canvas metrics = scratch_for(canvas);
    canvas_end_line(&metrics);
    draw_metrics(&metrics, document);
    if (canvas->n_lines + metrics.n_lines - 1 <= end_line)
        canvas_copy(canvas, &metrics, 0, metrics.n_lines - 1);
}

static void draw_help(Canvas *canvas) {
    static const char *const entries[][2] = {
        {"KEY", "DOES"},
        {"1 2 3, Tab", "Show the overview, all metrics, or the problems and how far to trust it."},
        {"Up Down j k", "Choose a workload, or scroll. So do PgUp, PgDn, Home and End."},
        {"Enter", "Show the workload's details and its remedy."},
        {"s S r", "Sort by the next or the last key; reverse the order."},
        {"/", "Filter by name, pod, cgroup, kind or verdict."},
        {"Esc", "Go back, or clear the filter."},
        {"Space", "Freeze the screen, or let it go on. The daemon counts on."},
        {"q", "Quit."},
        {"COLUMN", "MEANS"},
        {"REMOTE/s", "Reads a second that remote DRAM supplied, of all DRAM/s."},
        {"SHARE", "The remote share of its DRAM reads, as measured."},
        {"EXPECTED", "The share that its CPU time and its pages predict."},
        {"COST", "The estimated share of its cycles that local memory would save."},
        {"RUNS ON", "The node with most of its CPU time; PAGES ON, with most pages."},
        {"STALLED", "The share of cycles that waited for memory."},
        {"WITH PREFETCH", "The remote share of all reads, with prefetches and stores."},
        {">40.0 % +-2", "At least 40 %, give or take 2 points: two standard errors, which a bar "
                        "shades. +-? is an unknown error, and - is not measured."},
    };
    for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
        bool is_heading = strcmp(entries[i][0], "KEY") == 0 || strcmp(entries[i][0], "COLUMN") == 0;
        canvas_cell(canvas, is_heading ? STYLE_HEADING : STYLE_BOLD, entries[i][0], -15);
        canvas_wrap(canvas, is_heading ? STYLE_HEADING : STYLE_PLAIN, entries[i][1], 15);
        canvas_pad(canvas, is_heading ? STYLE_HEADING : STYLE_PLAIN, canvas->width);
        canvas_end_line(canvas);
    }
}

static void draw_long_page(Canvas *canvas, const View *view) {
    if (view->page == PAGE_HELP) {
        draw_help(canvas);
    } else if (view->page == PAGE_METRICS) {
        draw_metrics(canvas, view->document);
    } else if (view->page == PAGE_PROBLEMS) {
        draw_problems(canvas, view->document);
        if (canvas->n_lines == 0)
            draw_paragraph(canvas, STYLE_GOOD, "The daemon reports no problem.");
        canvas_end_line(canvas);
        draw_answers(canvas, view->document, true);
    } else if (view_row(view)) {
        draw_detail(canvas, view->document, view_row(view));
    } else {
        canvas_wrap(canvas, STYLE_WARN, "This workload is no longer listed: ", 0);
        draw_paragraph(canvas, STYLE_PLAIN, view->chosen ?: "");
    }
}

/* Returns how many lines lie below the screen. */
static int draw_scrolled(Canvas *canvas, View *view, int end_line) {
    CLEANUP(canvas_done) Canvas page = scratch_for(canvas);
    draw_long_page(&page, view);
    view->n_visible = MAX(end_line - canvas->n_lines, 1);
    view->scroll = MAX(MIN(view->scroll, page.n_lines - view->n_visible), 0);
    canvas_copy(canvas, &page, view->scroll, view->n_visible);
    return page.n_lines - view->scroll - view->n_visible;
}

static void draw_position(Canvas *canvas, const View *view) {
    const Rows *rows = &view->rows;
    canvas_printf(canvas, STYLE_BOLD, "%zu/%zu", MIN(view->selected + 1, rows->n_items),
                  rows->n_items);
    if (view->ordering.filter[0])
        canvas_printf(canvas, STYLE_WARN, " with \"%s\"", view->ordering.filter);
    else if (rows->n_misplaced > 0)
        canvas_printf(canvas, STYLE_WARN, ", %zu misplaced", rows->n_misplaced);
    if (view->ordering.key != FIELD_REMOTE)
        canvas_printf(canvas, STYLE_PLAIN, ", by %s", sort_key_name(view->ordering.key));
}

static void draw_footer(Canvas *canvas, const View *view, int n_lines_below) {
    if (view->is_typing) {
        canvas_printf(canvas, STYLE_BOLD, "Filter: %s_", view->ordering.filter);
        canvas_put(canvas, STYLE_DIM, "  Enter keeps it, Esc clears it");
        return;
    }
    bool has_table = view->page == PAGE_OVERVIEW && view->rows.n_all > 0;
    const struct {
        const char *key, *action;
        bool applies;
    } hints[] = {
        {"?", "help", true},
        {"q", "quit", true},
        {"Esc", "back", view->page != PAGE_OVERVIEW},
        {"Enter", "details", has_table},
        {"/", "filter", has_table},
        {"s", "sort", has_table},
        {"2", "metrics", view->document && view->page != PAGE_METRICS},
        {"3", "problems", view->document && view->page != PAGE_PROBLEMS},
    };
    if (has_table)
        draw_position(canvas, view);
    else if (n_lines_below > 0)
        canvas_printf(canvas, STYLE_WARN, "%d more below", n_lines_below);
    for (size_t i = 0; i < ARRAY_SIZE(hints); i++) {
        int width = (int)(strlen(hints[i].key) + 1 + strlen(hints[i].action));
        if (!hints[i].applies || canvas->column + 2 + width > canvas->width)
            continue;
        canvas_next_item(canvas, width, 0);
        canvas_put(canvas, STYLE_BOLD, hints[i].key);
        canvas_printf(canvas, STYLE_DIM, " %s", hints[i].action);
    }
}

void pages_draw_screen(Canvas *canvas, View *view, int height, uint64_t now_ns) {
    if (canvas->width < MIN_WIDTH || height < MIN_HEIGHT) {
        draw_paragraph(canvas, STYLE_PLAIN, "The window is too small; q quits.");
        return;
    }
    CLEANUP(canvas_done) Canvas body = scratch_for(canvas);
    draw_title(&body, view, now_ns);
    if (view->has_failed) {
        draw_paragraph(&body, STYLE_BAD, view->failure.message);
        draw_paragraph(&body, STYLE_WARN,
                       view->document ? "Trying again. What follows is from the last answer."
                                      : "Trying again.");
    } else if (!view->document) {
        draw_paragraph(&body, STYLE_PLAIN, "Connecting...");
    }
    int n_lines_below = 0;
    if (view->document && view->page == PAGE_OVERVIEW)
        draw_overview(&body, view, height - 1);
    else if (view->document || view->page == PAGE_HELP)
        n_lines_below = draw_scrolled(&body, view, height - 1);
    canvas_copy(canvas, &body, 0, height - 1);
    fill_until(canvas, height - 1);
    draw_footer(canvas, view, n_lines_below);
    canvas_end_line(canvas);
}

/* Leaves one empty line after what was drawn since @*start. */
static void end_section(Canvas *canvas, int *start) {
    if (canvas->n_lines > *start)
        canvas_end_line(canvas);
    *start = canvas->n_lines;
}

void pages_draw_all(Canvas *canvas, const View *view, bool is_for_pipe) {
    int start = 0, width = canvas->width;
    draw_title(canvas, view, view->fetched_ns);
    draw_answers(canvas, view->document, true);
    end_section(canvas, &start);
    draw_problems(canvas, view->document);
    end_section(canvas, &start);
    draw_nodes(canvas, view->document, INT_MAX);
    draw_host_totals(canvas, view->document);
    end_section(canvas, &start);

    const Rows *rows = &view->rows;
    for (size_t i = 0, count = 0; i < rows->n_items && count < MAX_PRINTED_FINDINGS; i++)
        if (*text_of(rows->items[i].workload, "remedy")) {
            draw_finding(canvas, &rows->items[i]);
            count++;
        }
    end_section(canvas, &start);
    canvas->width = is_for_pipe ? UNLIMITED_WIDTH : width;
    if (rows->n_items > 0)
        rows_draw(canvas, rows, &view->ordering, 0, rows->n_items, SIZE_MAX);
    else
        draw_lack_of_rows(canvas, view);
    canvas->width = width;
    end_section(canvas, &start);
    draw_metrics(canvas, view->document);
}
