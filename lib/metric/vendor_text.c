#include "metric/vendor_text.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "metric/vocabulary.h"

/* Intel writes every reference out, to as much as 34 KB. Past this, its short form is clearer. */
#define MAX_WRITTEN_OUT 600

static void append_without_aliases(Buffer *out, const VendorMetric *metric) {
    for (const char *at = metric->expr ?: ""; *at;) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_' || at[length] == '.')
            length++;
        char word[64], name[256];
        snprintf(word, sizeof(word), "%.*s", (int)length, at);
        if (length > 0 && vocabulary_expand_alias(metric, word, name, sizeof(name)))
            buffer_append_text(out,
                               strchr(name, ' ') ? vocabulary_find_constant(name) ?: name : name);
        else
            buffer_append(out, at, MAX(length, 1));
        at += MAX(length, 1);
    }
}

const char *vendor_text_of_formula(const VendorMetric *metric, double factor, const char *ending,
                                   Arena *arena) {
    CLEANUP(buffer_done) Buffer raw = {0};
    CLEANUP(buffer_done) Buffer text = {0};
    append_without_aliases(&raw, metric);
    bool is_short = raw.length > MAX_WRITTEN_OUT && metric->short_expr;
    /* The short form of a percentage is the share already. */
    bool is_scaled = !is_short && fabs(factor - 1) > 1e-12;
    text_append_printable(&text, is_short ? metric->short_expr : raw.data ?: "");
    if (raw.failed || text.failed)
        return NULL;
    if (is_scaled)
        return arena_printf(arena, "(%s) * %.10g%s", text.data ?: "", factor, ending);
    return arena_printf(arena, *ending ? "(%s)%s" : "%s%s", text.data ?: "", ending);
}
