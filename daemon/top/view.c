#include "view.h"

#include <string.h>

#include "document.h"

void view_done(View *view) {
    cJSON_Delete(view->document);
    free(view->rows.items);
    free(view->chosen);
}

static double rounds_of(const cJSON *document) {
    return number_of(member_of(document, "sampling"), "rounds");
}

int view_set_document(View *view, cJSON *document, uint64_t now_ns) {
    if (rounds_of(document) < rounds_of(view->document))
        view->restarted_ns = now_ns;
    cJSON_Delete(view->document);
    view->document = document;
    view->fetched_ns = now_ns;
    view->has_failed = false;
    return view_update_rows(view);
}

int view_update_rows(View *view) {
    int r = rows_update(&view->rows, view->document, &view->ordering);
    size_t n_rows = view->rows.n_items,
           found = view->chosen ? rows_find(&view->rows, view->chosen) : 0;
    view->selected = found < n_rows ? found : MIN(view->selected, MAX(n_rows, 1) - 1);
    return r;
}

void view_move(View *view, long n_rows) {
    if (view->rows.n_items == 0)
        return;
    long wanted = (long)view->selected + n_rows;
    view->selected = MIN((size_t)MAX(wanted, 0), view->rows.n_items - 1);
    free(view->chosen);
    view->chosen = strdup(view->rows.items[view->selected].cgroup);
}

const Row *view_row(const View *view) {
    if (view->selected >= view->rows.n_items)
        return NULL;
    const Row *row = &view->rows.items[view->selected];
    bool is_gone =
        view->page == PAGE_DETAIL && view->chosen && strcmp(view->chosen, row->cgroup) != 0;
    return is_gone ? NULL : row;
}
