/* Text that users wrote. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

/* The length of the valid UTF-8 character at @text, from 1 to 4; 0 for a bad byte or the end. */
size_t utf8_character_length(const char *text);
/* The code of the character at @text, whose @length is that of utf8_character_length(). */
uint32_t utf8_decode(const char *text, size_t length);
bool utf8_is_valid(const char *text);

/* For logs and terminals: writes control characters and bad bytes as \n, \t or \xNN. Cuts the
 * text short if @size is too small; four times its length and a NUL always suffice. */
void text_make_printable(const char *text, char *out, size_t size);
void text_append_printable(Buffer *out, const char *text);

/* Appends to the string in the array @text, as far as there is room. */
#define TEXT_APPEND(text, ...)                                                                     \
    snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

/* Cuts the white space off both ends of @text, in place, and returns what is left. */
char *text_trim(char *text);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
