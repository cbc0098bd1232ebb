#include "event/umasks.h"

#include <stdio.h>
#include <string.h>

#include "config/config.h"
#include "host/x86.h"

/* @colon points to the one before a umask in @name. */
static const CatalogEvent *find(const Catalog *catalog, size_t core, const char *name,
                                const char *colon) {
    char dotted[CONFIG_MAX_SPEC_LENGTH + 1];
    snprintf(dotted, sizeof(dotted), "%.*s.%.*s", (int)strcspn(name, ":"), name,
             (int)strcspn(colon + 1, ":"), colon + 1);
    return catalog_find(catalog, core, dotted);
}

const CatalogEvent *umasks_find_first(const Catalog *catalog, size_t core, const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? find(catalog, core, name, colon) : NULL;
}

bool umasks_are_flags(const CoreKind *kind, const char *name) {
    for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':')) {
        const CatalogEvent *event = find(kind->catalog, kind->core, name, colon);
        if (!event || __builtin_popcountll(event->config & X86_UMASK) != 1)
            return false;
    }
    return true;
}

int umasks_combine(EventParse *parse, const char *name) {
    const CatalogEvent *first = umasks_find_first(parse->kind->catalog, parse->kind->core, name);
    if (!first)
        return 0;
    uint64_t config = 0;
    for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':')) {
        const CatalogEvent *event = find(parse->kind->catalog, parse->kind->core, name, colon);
        if (!event)
            return 0;
        /* A umask of 0 often means all, which another one would narrow. */
        if (event->unusable || event->config1 != 0 || (event->config & X86_UMASK) == 0 ||
            ((event->config ^ first->config) & ~X86_UMASK) != 0)
            return error_set(parse->error, -EINVAL, NO_ORIGIN,
                             "%s cannot be combined with other umasks; give each its own entry",
                             event->name);
        config |= event->config;
    }
    parse->result.event.encoding.config = config;
    return 1;
}
