/* What pmu_top knows and where its user stands. It makes no call of curses or of curl. */
#pragma once

#include "base/error.h"
#include "workloads.h"

typedef enum Page { PAGE_OVERVIEW, PAGE_METRICS, PAGE_PROBLEMS, PAGE_DETAIL, PAGE_HELP } Page;

/* Starts with an address and an ordering. */
typedef struct View {
    const char *address;
    Ordering ordering;

    cJSON *document; /* The last that came; NULL before the first. */
    Rows rows;
    uint64_t fetched_ns, restarted_ns;
    bool has_failed; /* The last request did, for this reason: */
    Error failure;

    Page page;
    char *chosen; /* The cgroup that the cursor follows. While it is NULL, that is the first row. */
    size_t selected, first_row;
    int scroll, n_visible; /* Drawing keeps the first in range, and sets the second. */
    bool is_typing, is_frozen;
} View;

void view_done(View *view);
UNUSED static inline void view_donep(View *view) {
    view_done(view);
}

/* Takes @document over. These two return 0 or -ENOMEM. */
int view_set_document(View *view, cJSON *document, uint64_t now_ns);
/* Follows a change of the ordering. */
int view_update_rows(View *view);
/* Moves the cursor by @n_rows, and makes it follow that workload. */
void view_move(View *view, long n_rows);
/* The row under the cursor; NULL if there is none, or if the chosen workload is gone. */
const Row *view_row(const View *view);
