#include "workload/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

/* The pattern is taken one part at a time. reached[i] says whether the parts so far can match the
 * first i bytes of the path, so no pattern takes more than one pass for each of its parts. */
typedef struct Match {
    const char *path;
    size_t length;
    bool reached[PATH_MAX];
} Match;

/* The length of the bracket expression at @part, or 1 for anything else. */
static size_t part_length(const char *part) {
    if (*part != '[')
        return 1;
    const char *first = part + 1 + (part[1] == '!' || part[1] == '^'), *end = first;
    for (; *end && (*end != ']' || end == first); end++)
        if (end[0] == '[' && end[1] == ':' && strstr(end, ":]"))
            end = strstr(end, ":]") + 1;
    return *end ? (size_t)(end - part) + 1 : 1;
}

static bool part_matches(const char *part, size_t length, char byte) {
    if (length == 1)
        return *part == '?' ? byte != '/' : byte == *part;
    char bracket[PATH_MAX];
    *(char *)mempcpy(bracket, part, length) = '\0';
    return fnmatch(bracket, (char[]){byte, '\0'}, FNM_PATHNAME | FNM_NOESCAPE) == 0;
}

/* Returns whether any position is still reached. */
static bool take_byte(Match *match, const char *part, size_t length) {
    bool any = false;
    for (size_t i = match->length; i > 0; i--) {
        match->reached[i] = match->reached[i - 1] && part_matches(part, length, match->path[i - 1]);
        any |= match->reached[i];
    }
    match->reached[0] = false;
    return any;
}

static void take_stars(Match *match, bool crosses_slashes) {
    for (size_t i = 0; i < match->length; i++)
        match->reached[i + 1] |= match->reached[i] && (crosses_slashes || match->path[i] != '/');
}

/* Takes any number of whole folders, also none. */
static void take_folders(Match *match) {
    bool has_begun = false;
    for (size_t i = 0; i < match->length; i++) {
        has_begun |= match->reached[i];
        match->reached[i + 1] |= has_begun && match->path[i] == '/';
    }
}

size_t glob_match_nearest(const char *pattern, const char *path) {
    size_t n_plain = strcspn(pattern, "*?[");
    if (strncmp(pattern, path, n_plain) != 0)
        return 0;
    Match match; /* Most of it is never used, so it is not cleared. */
    match.path = path;
    match.length = strlen(path);
    memset(match.reached, 0, match.length + 1);
    match.reached[n_plain] = true;

    for (const char *part = pattern + n_plain; *part;) {
        size_t n_stars = strspn(part, "*"), length = n_stars ?: part_length(part);
        if (n_stars > 1 && part > pattern && part[-1] == '/' && part[n_stars] == '/') {
            take_folders(&match);
            length++;
        } else if (n_stars > 0) {
            take_stars(&match, n_stars > 1);
        } else if (!take_byte(&match, part, length)) {
            return 0;
        }
        part += length;
    }
    for (size_t i = match.length; i > 0; i--)
        if (match.reached[i] && (i == match.length || path[i] == '/' || i == 1))
            return i;
    return 0;
}
