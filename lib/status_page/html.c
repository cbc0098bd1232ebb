#include "status_page/html.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"

static const char *entity(char character) {
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return NULL;
    }
}

/* Control characters and bad UTF-8 are spelled out, as in the log. */
static void append_escaped_until(Buffer *out, const char *text, const char *end) {
    while (text < end) {
        size_t length = MAX(utf8_character_length(text), 1);
        char character[5] = "", printable[17];
        memcpy(character, text, length);
        text_make_printable(character, printable, sizeof(printable));
        const char *replacement = entity(*text);
        buffer_append_text(out, replacement ? replacement : printable);
        text += length;
    }
}

static void append_escaped(Buffer *out, const char *text) {
    append_escaped_until(out, text, strchr(text, '\0'));
}

void html_prose(Buffer *out, const char *text) {
    for (const char *start, *end; (start = strchr(text, '`')) && (end = strchr(start + 1, '`'));
         text = end + 1) {
        append_escaped_until(out, text, start);
        buffer_append_text(out, "<code>");
        append_escaped_until(out, start + 1, end);
        buffer_append_text(out, "</code>");
    }
    append_escaped(out, text);
}

void html_fill(Buffer *out, const char *format, const char *const *texts) {
    for (const char *percent; (percent = strchr(format, '%')); format = percent + 2) {
        assert(percent[1] == 's' || percent[1] == '%');
        buffer_append(out, format, (size_t)(percent - format));
        append_escaped(out, percent[1] == 's' ? *texts++ : "%");
    }
    buffer_append_text(out, format);
}

Figure figure_width(double share) {
    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.2f%%", 100 * share);
    return figure;
}
