/* Parses JSON with cJSON, and adds what cJSON lacks: comments, trailing commas, line numbers, and a
 * refusal of strings that it would silently cut short. */
#pragma once

#include <cJSON.h>

#include "base/error.h"

#define JSON_MAX_DEPTH 64
#define JSON_MAX_VALUES 4000000

typedef enum JsonDialect {
    JSON_PLAIN,         /* A string may hold bytes that are not UTF-8, as some vendors' files do. */
    JSON_WITH_COMMENTS, /* Comments and trailing commas are allowed, and strings must be UTF-8. */
} JsonDialect;

/* Parses @length bytes that were read from @path. Repeated keys are kept. The caller frees *ret
 * with cJSON_Delete(). Returns 0, -ENOMEM, or -EINVAL with the line. */
int json_parse(const char *text, size_t length, const char *path, JsonDialect dialect, cJSON **ret,
               Error *error);
DEFINE_CLEANUP(cJSON, cJSON_Delete);

/* Returns the line on which @node starts or, for a member of an object, on which its key does. The
 * line is kept in cJSON's deprecated field valueint, so read numbers from valuedouble. */
unsigned json_line(const cJSON *node);
/* Adds @n_lines to the lines of @node and of all below it. */
void json_shift_lines(cJSON *node, unsigned n_lines);
