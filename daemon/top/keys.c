#include "keys.h"

#include <curses.h>
#include <limits.h>
#include <string.h>

#define KEY_ESCAPE 0x1b
#define KEY_DELETE 0x7f
#define CONTROL(letter) ((letter)&0x1f)
#define FAR (INT_MAX / 4)

/* After a new order or filter, the cursor is on the first row again. */
static void reorder(View *view) {
    free(TAKE(view->chosen));
    view_update_rows(view); /* Without memory, the table is empty until the next answer. */
}

static bool is_enter(int key) {
    return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static void type_filter(View *view, int key) {
    char *filter = view->ordering.filter;
    size_t length = strlen(filter);
    view->is_typing = key != KEY_ESCAPE && !is_enter(key);
    if (key == KEY_ESCAPE || key == CONTROL('u')) {
        length = 0;
    } else if (key == KEY_BACKSPACE || key == KEY_DELETE || key == CONTROL('h')) {
        while (length > 0 && (filter[--length] & 0xc0) == 0x80) /* All bytes of a character. */
            continue;
    } else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < MAX_FILTER_SIZE) {
        filter[length++] = (char)key;
    } else {
        return;
    }
    filter[length] = '\0';
    reorder(view);
}

static int distance_of(const View *view, int key) {
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -view->n_visible;
    case KEY_NPAGE:
        return view->n_visible;
    case KEY_HOME:
    case 'g':
        return -FAR;
    case KEY_END:
    case 'G':
        return FAR;
    default:
        return 0;
    }
}

static void show(View *view, Page page) {
    view->page = page;
    view->scroll = 0;
}

/* A key that no row has a value for would change nothing. */
static void sort_by_next(View *view, unsigned step) {
    Field *key = &view->ordering.key;
    do
        *key = (*key + step) % N_SORT_KEYS;
    while (*key != FIELD_REMOTE && *key != FIELD_NAME && !view->rows.has_value[*key] &&
           !(*key == FIELD_SHARE && view->rows.has_value[FIELD_EXPECTED]));
    view->ordering.is_reversed = false;
    reorder(view);
}

static void apply_to_table(View *view, int key) {
    if (is_enter(key) && view_row(view)) {
        view_move(view, 0);
        show(view, PAGE_DETAIL);
    } else if (key == 's' || key == 'S') {
        sort_by_next(view, key == 's' ? 1 : N_SORT_KEYS - 1);
    } else if (key == 'r') {
        view->ordering.is_reversed = !view->ordering.is_reversed;
        reorder(view);
    } else if (key == '/') {
        view->is_typing = true;
    } else if (key == KEY_ESCAPE) {
        type_filter(view, key);
    }
}

bool keys_apply(View *view, int key) {
    int distance = distance_of(view, key);
    if (view->is_typing && !(distance != 0 && key > UCHAR_MAX))
        type_filter(view, key);
    else if (key == 'q' || key == 'Q')
        return false;
    else if (distance != 0 && view->page == PAGE_OVERVIEW)
        view_move(view, distance);
    else if (distance != 0)
        view->scroll = MAX(MIN(view->scroll + distance, FAR), 0);
    else if (key >= '1' && key <= '3')
        show(view, (Page)(key - '1'));
    else if (key == '\t')
        show(view, view->page < PAGE_PROBLEMS ? view->page + 1 : PAGE_OVERVIEW);
    else if (key == '?' || key == 'h')
        show(view, view->page == PAGE_HELP ? PAGE_OVERVIEW : PAGE_HELP);
    else if (key == ' ')
        view->is_frozen = view->document && !view->is_frozen;
    else if (view->page == PAGE_OVERVIEW)
        apply_to_table(view, key);
    else if (key == KEY_ESCAPE || key == KEY_LEFT || is_enter(key))
        show(view, PAGE_OVERVIEW);
    return true;
}
