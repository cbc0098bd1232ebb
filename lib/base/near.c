#include "base/near.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits from @a to @b, where swapping two neighbours is one edit. Both are short enough. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned rows[3][NEAR_MAX_LENGTH] = {0};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = (unsigned)j;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *previous = rows[(i + 2) % 3], *before_that = rows[(i + 1) % 3];
        row[0] = (unsigned)i;
        for (size_t j = 1; j <= b_length; j++) {
            unsigned best = previous[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, MIN(previous[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, before_that[j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[a_length % 3][b_length];
}

#define SEPARATORS "._-: "

static bool has_same_letters(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, SEPARATORS);
        b += strspn(b, SEPARATORS);
        if (!same_letter(*a, *b) || *a == '\0')
            return *a == *b;
    }
}

/* Whether two different words are one slip apart. A digit, a first letter, and the last or a
 * replaced one in a short word tell events apart. */
static bool is_slip(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t shorter = MIN(a_length, b_length), at = 0;
    while (at < shorter && same_letter(a[at], b[at]))
        at++;
    const char *extra = (a_length > b_length ? a : b) + at;
    size_t n_extra = MAX(a_length, b_length) - shorter;
    if (at == shorter && at > 2 && n_extra <= 2 && !strncasecmp(extra, &"es"[2 - n_extra], n_extra))
        return true;
    if (edit_distance(a, a_length, b, b_length) != 1 || isdigit((unsigned char)a[at]) ||
        isdigit((unsigned char)b[at]))
        return false;
    if (n_extra > 0)
        return at > 0 && (at < shorter || shorter >= 5);
    bool is_swap = at + 1 < shorter && !same_letter(a[at + 1], b[at + 1]);
    return is_swap || (at > 0 && shorter >= 6);
}

static bool differs_by_slips(const char *a, const char *b) {
    if (has_same_letters(a, b))
        return true;
    for (unsigned n_slips = 0; *a && *b;) {
        size_t a_length = strcspn(a, SEPARATORS), b_length = strcspn(b, SEPARATORS);
        if ((a_length != b_length || strncasecmp(a, b, a_length) != 0) &&
            (++n_slips > 2 || !is_slip(a, a_length, b, b_length)))
            return false;
        a += a_length + strspn(a + a_length, SEPARATORS);
        b += b_length + strspn(b + b_length, SEPARATORS);
    }
    return *a == *b;
}

void near_offer(NearMatches *near, const char *candidate) {
    size_t wanted_length = strlen(near->wanted), length = strlen(candidate);
    if (wanted_length >= NEAR_MAX_LENGTH || length >= NEAR_MAX_LENGTH)
        return;
    if (near->only_slips && !differs_by_slips(near->wanted, candidate))
        return;
    size_t farthest = MAX(wanted_length / 3, 1);
    bool is_part = wanted_length >= 4 && strcasestr(candidate, near->wanted);
    if (!is_part && MAX(length, wanted_length) - MIN(length, wanted_length) > farthest)
        return;
    unsigned distance = edit_distance(near->wanted, wanted_length, candidate, length);
    if (!is_part && distance > farthest)
        return;

    size_t place = 0;
    for (size_t i = 0; i < near->n_matches; i++) {
        if (strcasecmp(near->matches[i].name, candidate) == 0)
            return;
        place += near->matches[i].distance <= distance;
    }
    if (place == NEAR_MAX_MATCHES)
        return;
    near->n_matches = MIN(near->n_matches + 1, NEAR_MAX_MATCHES);
    for (size_t i = near->n_matches - 1; i > place; i--)
        near->matches[i] = near->matches[i - 1];
    near->matches[place].distance = distance;
    memcpy(near->matches[place].name, candidate, length + 1);
}

const char *near_advice(NearMatches *near, const char *otherwise) {
    if (near->n_matches == 0)
        return otherwise;
    char *end = stpcpy(near->advice, "did you mean");
    for (size_t i = 0; i < near->n_matches; i++) {
        end = stpcpy(end, i == 0 ? " '" : i + 1 < near->n_matches ? ", '" : " or '");
        end = stpcpy(stpcpy(end, near->matches[i].name), "'");
    }
    stpcpy(end, "?");
    return near->advice;
}
