/* Lines of styled text that fit a width. This is the only way to the terminal, and it lets nothing
 * through but visible characters of known width: any other is spelled out, such as \x1b. */
#pragma once

#include "base/buffer.h"

/* In a canvas's text, a byte of one of these values sets the style of what follows. */
typedef enum Style {
    STYLE_PLAIN = 1,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD,
    STYLE_BAR,
    STYLE_HEADING,
    STYLE_SELECTED,
} Style;

/* Starts with a width and is_utf8. What does not fit a line is cut, and the cut is marked. */
typedef struct Canvas {
    int width;
    bool is_utf8; /* Else all is ASCII. */
    Buffer text;
    int column, n_lines;
} Canvas;

UNUSED static inline void canvas_donep(Canvas *canvas) {
    buffer_done(&canvas->text);
}

/* How many columns @text takes. */
int canvas_measure(const Canvas *canvas, const char *text);

void canvas_put(Canvas *canvas, Style style, const char *text);
void canvas_printf(Canvas *canvas, Style style, const char *format, ...) PRINTF(3, 4);
/* Adds spaces up to @column. */
void canvas_pad(Canvas *canvas, Style style, int column);
/* Fills @width columns: from the right, or from the left if it is negative, as in printf. A longer
 * text loses its middle, since names often differ only at one end. */
void canvas_cell(Canvas *canvas, Style style, const char *text, int width);
/* Breaks @text at its spaces, and starts further lines at @indent. */
void canvas_wrap(Canvas *canvas, Style style, const char *text, int indent);
/* Goes on after two spaces if @width columns then fit, and else on a new line at @indent. */
void canvas_next_item(Canvas *canvas, int width, int indent);
/* A bar for @share of 1, which is shaded from @margin below that to @margin above. */
void canvas_bar(Canvas *canvas, double share, double margin, int width);
void canvas_end_line(Canvas *canvas);

/* Appends up to @n_lines whole lines of @other, from its line @first on. */
void canvas_copy(Canvas *canvas, const Canvas *other, int first, int n_lines);
/* Appends the text without its styles and without spaces at the ends of lines. */
void canvas_append_plain(const Canvas *canvas, Buffer *out);
