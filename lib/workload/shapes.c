#include "workload/shapes.h"

#include <stdio.h>
#include <string.h>

#include "base/integer.h"
#include "base/macros.h"

#define ID_LENGTH 64
#define SHORT_ID_LENGTH 12 /* As the runtimes print it. */
#define SLURM_ID_LENGTH 13

typedef enum Finding {
    FOUND_ANYWHERE,
    FOUND_IN_SLICES, /* Elsewhere it is a part of another workload, such as of a container. */
    FOUND_BY_MATCH,  /* Only `cgroups.match` selects it. */
} Finding;

/* A pattern stands for the last parts of a path. In it, * is any text without a slash, # a number,
 * @ a container's ID and $ a Slurm job's. (The name) and <the pod's UID> are in brackets. The first
 * row that fits counts. */
static const struct Shape {
    const char *pattern;
    Manager manager;
    Finding finding;
} shapes[] = {
    {"pod<*>/(@)", MANAGER_KUBERNETES, FOUND_ANYWHERE},
    {"pod<*>/crio-(@)", MANAGER_KUBERNETES, FOUND_ANYWHERE},
    {"*-pod<*>.slice/cri-containerd-(@).scope", MANAGER_KUBERNETES, FOUND_ANYWHERE},
    {"*-pod<*>.slice/crio-(@).scope", MANAGER_KUBERNETES, FOUND_ANYWHERE},
    {"*-pod<*>.slice/docker-(@).scope", MANAGER_KUBERNETES, FOUND_ANYWHERE},
    {"*-pod<*>.slice:*:(@)", MANAGER_KUBERNETES, FOUND_ANYWHERE},
    {"(pod<*>)", MANAGER_KUBERNETES, FOUND_BY_MATCH},
    {"*-(pod<*>).slice", MANAGER_KUBERNETES, FOUND_BY_MATCH},
    {"docker-(@).scope", MANAGER_DOCKER, FOUND_ANYWHERE},
    {"docker/(@)", MANAGER_DOCKER, FOUND_ANYWHERE},
    {"libpod-(@).scope", MANAGER_PODMAN, FOUND_ANYWHERE},
    {"libpod-(@)", MANAGER_PODMAN, FOUND_ANYWHERE},
    {"libpod-payload-(@)", MANAGER_PODMAN, FOUND_ANYWHERE},
    {"*slurmstepd.scope/job_(#)", MANAGER_SLURM, FOUND_ANYWHERE},
    {"*slurmstepd.scope/(s$)", MANAGER_SLURM, FOUND_ANYWHERE},
    {"machine-qemu\\x2d#\\x2d(*).scope", MANAGER_LIBVIRT, FOUND_ANYWHERE},
    {"qemu-#-(*).libvirt-qemu", MANAGER_LIBVIRT, FOUND_ANYWHERE},
    {"(*).service", MANAGER_SYSTEMD, FOUND_IN_SLICES},
    {"(*)", MANAGER_KUBERNETES, FOUND_BY_MATCH},
    {"(*)", MANAGER_UNKNOWN, FOUND_BY_MATCH},
};

#define BRACKETS "()<>"
enum { NAME_START, NAME_END, UID_START, UID_END, N_MARKS };

typedef struct Fit {
    const char *end;            /* Of the part of the path that is looked at. */
    const char *marks[N_MARKS]; /* Where the pattern's brackets fell. */
} Fit;

/* How many bytes of @text the pattern's @symbol takes; 0 if it does not fit. */
static size_t measure(char symbol, const char *text) {
    if (symbol == '#')
        return strspn(text, "0123456789");
    if (symbol == '@')
        return strspn(text, "0123456789abcdef") == ID_LENGTH ? ID_LENGTH : 0;
    if (symbol == '$')
        return strspn(text, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == SLURM_ID_LENGTH
                   ? SLURM_ID_LENGTH
                   : 0;
    return *text == symbol;
}

/* Matches up to the next star or the end, and moves both cursors there. */
static bool fits_up_to_star(const char **pattern, const char **text, Fit *fit) {
    for (; **pattern && **pattern != '*'; ++*pattern) {
        size_t length = *text < fit->end ? measure(**pattern, *text) : 0;
        const char *bracket = strchr(BRACKETS, **pattern);
        if (bracket)
            fit->marks[strlen(BRACKETS) - strlen(bracket)] = *text;
        else if (length == 0)
            return false;
        else
            *text += length;
    }
    return **pattern || *text == fit->end;
}

/* A star takes the least text after which the next piece fits. More would not help a later star,
 * and to try it would let one long name, which any user may choose, stall the daemon. */
static bool fits_from(const char *pattern, const char *text, Fit *fit) {
    if (!fits_up_to_star(&pattern, &text, fit))
        return false;
    while (*pattern) {
        const char *piece = ++pattern, *start = text;
        while (!fits_up_to_star(&pattern, &text, fit)) {
            if (start == fit->end || *start == '/')
                return false;
            pattern = piece;
            text = ++start;
        }
    }
    return true;
}

/* The slash before the last part of the text from @path to @end, or NULL. */
static const char *last_slash(const char *path, const char *end) {
    return memrchr(path, '/', (size_t)(end - path));
}

static bool fits(const struct Shape *shape, const char *path, const char *end, Fit *ret) {
    const char *slash = last_slash(path, end);
    if (slash && strchr(shape->pattern, '/'))
        slash = last_slash(path, slash);
    *ret = (Fit){.end = end};
    if (shape->manager == MANAGER_KUBERNETES &&
        !memmem(path, (size_t)(end - path), "kubepods", strlen("kubepods")))
        return false;
    return slash && fits_from(shape->pattern, slash + 1, ret);
}

static bool has_only_slices_above(const char *path, const char *end) {
    static const struct Shape slice = {.pattern = "*.slice"};
    Fit fit;
    while ((end = last_slash(path, end)) > path)
        if (!fits(&slice, path, end, &fit))
            return false;
    return true;
}

size_t shapes_match_nearest(const char *path) {
    Fit fit;
    for (const char *end = strchr(path, '\0'); end && end > path; end = last_slash(path, end))
        for (const struct Shape *it = shapes; it < shapes + ARRAY_SIZE(shapes); it++)
            if (it->finding != FOUND_BY_MATCH && fits(it, path, end, &fit) &&
                (it->finding == FOUND_ANYWHERE || has_only_slices_above(path, end)))
                return (size_t)(end - path);
    return 0;
}

/* Turns systemd's \xNN back into bytes, in place. */
static void unescape(char *name) {
    char *out = name;
    for (const char *in = name; *in; out++) {
        uint64_t byte = 0;
        char digits[3] = "";
        if (in[0] == '\\' && in[1] == 'x' && in[2])
            memcpy(digits, in + 2, 2);
        bool is_escape = integer_parse(digits, 2, 16, &byte) && byte != 0;
        *out = (char)(is_escape ? (char)byte : *in);
        in += is_escape ? 4 : 1;
    }
    *out = '\0';
}

static void copy_marked(const Fit *fit, size_t start, char *out, size_t size) {
    if (fit->marks[start])
        snprintf(out, size, "%.*s", (int)(fit->marks[start + 1] - fit->marks[start]),
                 fit->marks[start]);
}

void shapes_identify(const char *path, Identity *ret) {
    const struct Shape *shape = shapes, *last = shapes + ARRAY_SIZE(shapes) - 1;
    Fit fit;
    while (!fits(shape, path, strchr(path, '\0'), &fit) && shape < last)
        shape++;

    *ret = (Identity){.name.manager = shape->manager};
    char *name = ret->name.name;
    copy_marked(&fit, NAME_START, name, sizeof(ret->name.name));
    copy_marked(&fit, UID_START, ret->pod_uid, sizeof(ret->pod_uid));
    for (char *underscore; (underscore = strchr(ret->pod_uid, '_'));)
        *underscore = '-';
    if (strchr(shape->pattern, '@')) {
        memcpy(ret->container_id, name, *ret->pod_uid ? ID_LENGTH : 0);
        name[SHORT_ID_LENGTH] = '\0';
    }
    unescape(name);
    if (!*name)
        snprintf(name, sizeof(ret->name.name), "%s", path);
}
