#include "screen.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "keys.h"
#include "pages.h"

#define ESCAPE_DELAY_MS 50
#define REDRAW_NS NS_PER_S /* For the age. */
#define KEY_REPAINT ('l' & 0x1f)

static volatile sig_atomic_t must_stop;

static void on_stop(UNUSED int number) {
    must_stop = true;
}

/* Colour never carries a meaning alone: each also has its word or its mark. */
static void choose_looks(attr_t looks[STYLE_SELECTED + 1]) {
    static const struct {
        attr_t attributes;
        short colour;
    } styles[] = {
        [STYLE_BOLD] = {A_BOLD, 0},
        [STYLE_DIM] = {A_DIM, 0},
        [STYLE_GOOD] = {A_NORMAL, COLOR_GREEN},
        [STYLE_WARN] = {A_BOLD, COLOR_YELLOW},
        [STYLE_BAD] = {A_BOLD, COLOR_RED},
        [STYLE_BAR] = {A_NORMAL, COLOR_CYAN},
        [STYLE_HEADING] = {A_REVERSE, 0},
        [STYLE_SELECTED] = {A_REVERSE, COLOR_CYAN},
    };
    const char *no_colour = getenv("NO_COLOR");
    bool has_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
                      use_default_colors() == OK;
    for (int style = STYLE_PLAIN; style <= STYLE_SELECTED; style++) {
        looks[style] = styles[style].attributes;
        if (has_colour && styles[style].colour &&
            init_pair((short)style, styles[style].colour, -1) == OK)
            looks[style] |= COLOR_PAIR(style);
    }
}

static void paint(const Canvas *canvas, const attr_t *looks) {
    erase();
    int line = 0;
    for (const char *text = canvas->text.data ?: ""; *text && line < LINES; text++) {
        int length = 0;
        while ((unsigned char)text[length] >= ' ')
            length++;
        addnstr(text, length);
        text += length;
        if (*text == '\n')
            move(++line, 0);
        else if (*text)
            attrset((int)looks[(int)*text]);
        else
            break;
    }
    refresh();
}

/* Returns false if the user has quit, or the terminal has hung up. */
static bool read_keys(View *view) {
    for (int key; (key = getch()) != ERR;) {
        if (key == KEY_REPAINT)
            clearok(curscr, true);
        else if (key != KEY_RESIZE && !keys_apply(view, key))
            return false;
    }
    struct pollfd input = {.fd = STDIN_FILENO};
    return poll(&input, 1, 0) <= 0;
}

/* Returns 1 if the request has ended, 0 if it goes on, or -ENOMEM. */
static int follow_request(View *view, Client *client, Error *error) {
    cJSON *document = NULL;
    int r = client_fetch(client, &document, error);
    if (r != 0 && view->is_frozen) {
        cJSON_Delete(document);
    } else if (r < 0) {
        view->failure = *error;
        view->has_failed = true;
    } else if (r > 0 && view_set_document(view, document, clock_ns(CLOCK_MONOTONIC)) < 0) {
        return error_out_of_memory(error);
    }
    return r != 0;
}

static int loop(View *view, Client *client, uint64_t interval_ns, bool is_utf8, Error *error) {
    attr_t looks[STYLE_SELECTED + 1] = {0};
    choose_looks(looks);
    for (uint64_t due_ns = 0; read_keys(view) && !must_stop;) {
        bool is_due = !view->is_frozen && clock_ns(CLOCK_MONOTONIC) >= due_ns;
        int r = is_due || client_is_busy(client) ? follow_request(view, client, error) : 0;
        if (r < 0)
            return r;
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        if (r > 0)
            due_ns = now_ns + (view->has_failed ? MIN(interval_ns, NS_PER_S) : interval_ns);

        CLEANUP(canvas_done) Canvas canvas = {.width = COLS, .is_utf8 = is_utf8};
        pages_draw_screen(&canvas, view, LINES, now_ns);
        if (canvas.text.failed)
            return error_out_of_memory(error);
        paint(&canvas, looks);
        uint64_t wait_ns = due_ns > now_ns ? MIN(due_ns - now_ns, REDRAW_NS) : REDRAW_NS;
        client_wait(client, STDIN_FILENO, (int)howmany(wait_ns, NS_PER_MS));
    }
    return 0;
}

int screen_run(View *view, Client *client, uint64_t interval_ns, bool is_utf8, Error *error) {
    /* Before curses, which leaves a signal alone if it has a handler. */
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_stop}, NULL);

    SCREEN *screen = newterm(NULL, stdout, stdin);
    int r = 0;
    if (!screen || !tigetstr("cup")) {
        r = error_set(error, -EIO, NO_ORIGIN,
                      "cannot draw on a terminal of the type '%s'; set TERM=xterm, or use --once",
                      getenv("TERM") ?: "");
    } else {
        cbreak();
        noecho();
        keypad(stdscr, true);
        nodelay(stdscr, true);
        set_escdelay(ESCAPE_DELAY_MS);
        curs_set(0);
        r = loop(view, client, interval_ns, is_utf8, error);
        erase(); /* Not every terminal has a second screen to go back to. */
        refresh();
    }
    if (screen) {
        endwin();
        delscreen(screen);
    }
    return r;
}
