/* A hash table, which finds the index of a name in constant time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

/* Starts as {0}, or with one of its first two members set. It borrows its names. */
typedef struct NameMap {
    bool ignore_case;
    size_t name_size; /* If this is set, a name is no string but so many bytes, such as an id. */
    size_t n_names, capacity;
    struct NameMapEntry *entries;
} NameMap;

void name_map_done(NameMap *map);
/* Removes all names, and keeps the room for them. */
void name_map_clear(NameMap *map);
/* Adds @name or replaces its index. Returns 0 or -ENOMEM. */
int name_map_put(NameMap *map, const void *name, size_t index);
void name_map_remove(NameMap *map, const void *name);
/* @ret_index may be NULL. */
bool name_map_get(const NameMap *map, const void *name, size_t *ret_index);

UNUSED static inline void name_map_donep(NameMap *map) {
    name_map_done(map);
}
