#include "workload/own_pages.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

/* The files are read seconds apart, so a smaller rest may be only what has changed in between. */
#define LEAST_OWN_SHARE 0.2

/* Whether @path lies below its first @length bytes, with no tracked path in between. */
static bool is_next_below(const Registry *registry, const char *path, size_t length) {
    if (length > 1 && path[length] != '/')
        return false;
    char ancestor[PATH_MAX];
    memcpy(ancestor, path, strlen(path) + 1);
    for (char *slash; (slash = strrchr(ancestor, '/')) > ancestor + length;) {
        *slash = '\0';
        if (registry_get(registry, ancestor))
            return false;
    }
    return true;
}

static double all_bytes(const NodePages *pages, size_t n_nodes) {
    double bytes = 0;
    for (size_t node = 0; node < n_nodes; node++)
        for (size_t type = 0; type < N_PAGE_TYPES; type++)
            bytes += fmax(pages[node].bytes[type], 0);
    return bytes;
}

static void subtract(NodePages *pages, const NodePages *part, size_t n_nodes) {
    for (size_t node = 0; node < n_nodes; node++)
        for (size_t type = 0; type < N_PAGE_TYPES; type++) {
            double rest = pages[node].bytes[type] - fmax(part[node].bytes[type], 0);
            pages[node].bytes[type] = rest < 0 ? 0 : rest; /* NaN stays. */
        }
}

bool own_pages_find(const Registry *registry, size_t index, uint64_t now_ns, size_t n_nodes,
                    NodePages *ret) {
    const Tracked *outer = registry->tracked[index];
    const NodePages *all = workload_fresh_pages(outer->workload, now_ns);
    if (!all || n_nodes == 0)
        return false;
    memcpy(ret, all, n_nodes * sizeof(*ret));
    /* The paths are sorted, so those that begin with this one come next. */
    for (size_t i = index + 1;
         i < registry->n_tracked && text_starts_with(registry->tracked[i]->path, outer->path);
         i++) {
        const Tracked *inner = registry->tracked[i];
        if (registry_is_dead(registry, inner) ||
            !is_next_below(registry, inner->path, strlen(outer->path)))
            continue;
        const NodePages *part = workload_fresh_pages(inner->workload, now_ns);
        if (!part || isnan(part[0].bytes[PAGES_ANON]))
            return false;
        subtract(ret, part, n_nodes);
    }
    return all_bytes(ret, n_nodes) >= LEAST_OWN_SHARE * all_bytes(all, n_nodes);
}
