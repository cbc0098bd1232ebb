#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

PRINTF(3, 0)
static void format_at(Error *error, Origin origin, const char *format, va_list arguments) {
    int used = 0;
    if (origin.file && origin.line)
        used = snprintf(error->message, sizeof(error->message), "%.400s:%u: ", origin.file,
                        origin.line);
    else if (origin.file)
        used = snprintf(error->message, sizeof(error->message), "%.400s: ", origin.file);
    vsnprintf(error->message + used, sizeof(error->message) - (size_t)used, format, arguments);
}

void error_format(Error *error, Origin origin, const char *format, ...) {
    Error fresh; /* An argument may be the old message. */
    va_list arguments;
    va_start(arguments, format);
    format_at(&fresh, origin, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void error_format_prefix(Error *error, Origin origin, const char *format, ...) {
    Error prefix;
    va_list arguments;
    va_start(arguments, format);
    format_at(&prefix, origin, format, arguments);
    va_end(arguments);
    error_format(error, NO_ORIGIN, "%s%s", prefix.message, error->message);
}

OriginText origin_seen_from(Origin other, Origin here) {
    OriginText place = {"the default list"};
    bool is_elsewhere = other.file && (!here.file || strcmp(other.file, here.file) != 0);
    if (other.line > 0)
        snprintf(place.text, sizeof(place.text), "line %u%s%.280s", other.line,
                 is_elsewhere ? " of " : "", is_elsewhere ? other.file : "");
    return place;
}
