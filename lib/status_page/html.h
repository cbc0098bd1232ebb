/* The one way that text gets into the status page. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "summary/figure.h"

/* Appends @format with each %s replaced by a text, which is escaped for element content and quoted
 * attributes. So markup can only come from the format. Only texts compile as arguments, and only as
 * many as the format asks for: a number goes through a Figure. */
#define html_printf(out, format, ...)                                                              \
    ((void)sizeof(printf(format, ##__VA_ARGS__)),                                                  \
     html_fill(out, format, (const char *const[]){"", ##__VA_ARGS__} + 1))
void html_fill(Buffer *out, const char *format, const char *const *texts);

/* Appends @text, escaped, with what stands between a pair of backticks as code. */
void html_prose(Buffer *out, const char *text);

Figure figure_width(double share); /* For CSS: "36.50%". */
