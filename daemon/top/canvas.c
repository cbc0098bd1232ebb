#include "canvas.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base/text.h"
#include "summary/figure.h"

#define MAX_MARKS 3 /* On one letter. ncurses keeps four. */

/* What is shown for one character and its accents. */
typedef struct Glyph {
    char text[4 * (1 + MAX_MARKS) + 1];
    int width;
} Glyph;

/* Terminals disagree on the width of what follows a variation selector. */
static bool is_mark(uint32_t code) {
    bool is_selector = (code >= 0xfe00 && code <= 0xfe0f) || code >= 0xe0000;
    return !is_selector && wcwidth((wchar_t)code) == 0 && iswctype(code, wctype("combining"));
}

/* Takes the next glyph off *text, which is not at its end. */
static Glyph take_glyph(const Canvas *canvas, const char **text) {
    Glyph glyph = {" ", 1};
    size_t length = utf8_character_length(*text);
    uint32_t code = length > 0 ? utf8_decode(*text, length) : (unsigned char)**text;
    if (text_starts_with(*text, NBSP)) {
        /* It has kept its words together, and every terminal knows a plain one. */
    } else if (length == 0 || code < ' ' || code == 0x7f) {
        glyph.width = snprintf(glyph.text, sizeof(glyph.text), "\\x%02x", code);
    } else if (length > 1 && (!canvas->is_utf8 || wcwidth((wchar_t)code) < 1)) {
        glyph.width = snprintf(glyph.text, sizeof(glyph.text), "\\u%04x", code);
    } else {
        glyph.width = length > 1 ? wcwidth((wchar_t)code) : 1;
        for (int n_marks = 0; canvas->is_utf8 && n_marks < MAX_MARKS; n_marks++) {
            size_t more = utf8_character_length(*text + length);
            if (more < 2 || !is_mark(utf8_decode(*text + length, more)))
                break;
            length += more;
        }
        memcpy(glyph.text, *text, length);
    }
    *text += MAX(length, 1);
    return glyph;
}

static int measure_until(const Canvas *canvas, const char *text, const char *end) {
    int width = 0;
    while (text < end)
        width += take_glyph(canvas, &text).width;
    return width;
}

int canvas_measure(const Canvas *canvas, const char *text) {
    return measure_until(canvas, text, strchr(text, '\0'));
}

static void set_style(Canvas *canvas, Style style) {
    buffer_append(&canvas->text, &(char){(char)style}, 1);
}

/* Puts as much of the text before @end as fits before the column @limit, and returns the rest. */
static const char *put_until(Canvas *canvas, const char *text, const char *end, int limit) {
    for (const char *next = text; text < end; text = next) {
        Glyph glyph = take_glyph(canvas, &next);
        if (canvas->column + glyph.width > MIN(limit, canvas->width))
            break;
        buffer_append_text(&canvas->text, glyph.text);
        canvas->column += glyph.width;
    }
    return text;
}

/* Puts @text into @room columns, of which its end gets @tail if it must be cut. */
static void put_cut(Canvas *canvas, const char *text, int room, int tail) {
    const char *end = strchr(text, '\0'), *mark = canvas->is_utf8 ? "…" : "~";
    int limit = canvas->column + room;
    if (measure_until(canvas, text, end) > room) {
        text = put_until(canvas, text, end, limit - tail - 1);
        put_until(canvas, mark, strchr(mark, '\0'), limit);
        for (int rest = measure_until(canvas, text, end); rest > tail;)
            rest -= take_glyph(canvas, &text).width;
    }
    put_until(canvas, text, end, limit);
}

void canvas_put(Canvas *canvas, Style style, const char *text) {
    set_style(canvas, style);
    put_cut(canvas, text, canvas->width - canvas->column, 0);
}

void canvas_printf(Canvas *canvas, Style style, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    canvas_put(canvas, style, text);
}

void canvas_pad(Canvas *canvas, Style style, int column) {
    set_style(canvas, style);
    for (; canvas->column < MIN(column, canvas->width); canvas->column++)
        buffer_append_text(&canvas->text, " ");
}

void canvas_cell(Canvas *canvas, Style style, const char *text, int width) {
    int end = MIN(canvas->column + abs(width), canvas->width);
    canvas_pad(canvas, style, width > 0 ? end - canvas_measure(canvas, text) : 0);
    int room = end - canvas->column;
    put_cut(canvas, text, room, room / 2);
    canvas_pad(canvas, style, end);
}

static void break_line(Canvas *canvas, Style style, int indent) {
    canvas_end_line(canvas);
    canvas_pad(canvas, STYLE_PLAIN, indent);
    set_style(canvas, style);
}

void canvas_wrap(Canvas *canvas, Style style, const char *text, int indent) {
    indent = MIN(indent, canvas->width / 2);
    set_style(canvas, style);
    while (*text) {
        const char *word = text + strspn(text, " "), *end = word + strcspn(word, " ");
        if (canvas->column > indent &&
            canvas->column + measure_until(canvas, text, end) > canvas->width) {
            break_line(canvas, style, indent);
            text = word;
        }
        /* A word that is longer than a line goes on in the next. */
        while ((text = put_until(canvas, text, end, canvas->width)) < end) {
            if (canvas->column <= indent) /* Not even one glyph fits. */
                take_glyph(canvas, &text);
            break_line(canvas, style, indent);
        }
    }
}

void canvas_next_item(Canvas *canvas, int width, int indent) {
    if (canvas->column > indent && canvas->column + 2 + width > canvas->width)
        canvas_end_line(canvas);
    canvas_pad(canvas, STYLE_PLAIN, canvas->column > indent ? canvas->column + 2 : indent);
}

void canvas_bar(Canvas *canvas, double share, double margin, int width) {
    static const char *const pieces[2][3] = {{"#", "~", "."}, {"█", "▒", "·"}};
    margin = isnan(margin) ? 0 : margin;
    for (int i = 0; i < width; i++) {
        double middle = (i + 0.5) / width;
        int piece = middle < share - margin ? 0 : middle < share + margin ? 1 : 2;
        canvas_put(canvas, piece < 2 ? STYLE_BAR : STYLE_DIM,
                   isnan(share) ? " " : pieces[canvas->is_utf8][piece]);
    }
}

void canvas_end_line(Canvas *canvas) {
    buffer_append_text(&canvas->text, "\n");
    canvas->column = 0;
    canvas->n_lines++;
}

void canvas_copy(Canvas *canvas, const Canvas *other, int first, int n_lines) {
    canvas->text.failed |= other->text.failed;
    const char *line = other->text.data ?: "";
    for (const char *end; n_lines > 0 && (end = strchr(line, '\n')); line = end + 1) {
        if (first-- > 0)
            continue;
        buffer_append(&canvas->text, line, (size_t)(end - line));
        canvas_end_line(canvas);
        n_lines--;
    }
}

void canvas_append_plain(const Canvas *canvas, Buffer *out) {
    out->failed |= canvas->text.failed;
    int n_spaces = 0;
    for (const char *byte = canvas->text.data ?: ""; *byte; byte++) {
        if (*byte == ' ') {
            n_spaces++;
        } else if ((unsigned char)*byte > STYLE_SELECTED) {
            buffer_printf(out, "%*s%c", *byte == '\n' ? 0 : n_spaces, "", *byte);
            n_spaces = 0;
        }
    }
}
