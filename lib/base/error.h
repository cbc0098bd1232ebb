/* An error says where, what, and what to do. It is set once, at the cause, and printed once. */
#pragma once

#include <errno.h>
#include <stdbool.h>

#include "base/macros.h"

/* A place in the user's input. Any part may be missing. */
typedef struct Origin {
    const char *file;
    unsigned line;
} Origin;

#define NO_ORIGIN ((Origin){0})

/* What comes from the command line has its flag for a file, and needs advice in terms of flags. */
UNUSED static inline bool origin_is_flag(Origin origin) {
    return origin.file && origin.file[0] == '-' && origin.line == 0;
}

typedef struct OriginText {
    char text[320];
} OriginText;

/* Names @other for a message about @here: "line 3", "line 3 of FILE" or "the default list". */
OriginText origin_seen_from(Origin other, Origin here);

typedef struct Error {
    char message[1024]; /* "file:line: what; remedy". May quote any bytes of the user's input. */
} Error;

void error_format(Error *error, Origin origin, const char *format, ...) PRINTF(3, 4);
/* Puts a place and a context before the message that a callee set. */
void error_format_prefix(Error *error, Origin origin, const char *format, ...) PRINTF(3, 4);

/* These yield @code, a negative errno. As macros they show static analysis that it is passed on. */
#define error_set(error, code, origin, ...) (error_format(error, origin, __VA_ARGS__), (code))
#define error_prefix(error, code, origin, ...)                                                     \
    (error_format_prefix(error, origin, __VA_ARGS__), (code))
#define error_out_of_memory(error) error_set(error, -ENOMEM, NO_ORIGIN, "out of memory")
