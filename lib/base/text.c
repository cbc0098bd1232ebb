#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

uint32_t utf8_decode(const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t code = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3fU);
    return code;
}

size_t utf8_character_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    uint32_t code = utf8_decode(text, length);
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool utf8_is_valid(const char *text) {
    for (size_t length; (length = utf8_character_length(text)) > 0;)
        text += length;
    return *text == '\0';
}

static bool is_control(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    return bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

void text_make_printable(const char *text, char *out, size_t size) {
    size_t used = 0;
    while (*text) {
        char piece[5] = "";
        size_t length = utf8_character_length(text);
        if (length > 0 && !is_control(text)) {
            memcpy(piece, text, length);
        } else {
            length = 1;
            if (*text == '\n' || *text == '\t')
                snprintf(piece, sizeof(piece), "\\%c", *text == '\n' ? 'n' : 't');
            else
                snprintf(piece, sizeof(piece), "\\x%02x", (unsigned char)*text);
        }
        if (used + strlen(piece) >= size)
            break;
        used = (size_t)(stpcpy(out + used, piece) - out);
        text += length;
    }
    out[used] = '\0';
}

void text_append_printable(Buffer *out, const char *text) {
    size_t size = 4 * strlen(text);
    char *room = buffer_reserve(out, size);
    if (room) {
        text_make_printable(text, room, size + 1);
        buffer_advance(out, strlen(room));
    }
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}
