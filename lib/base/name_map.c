#include "base/name_map.h"

#include <errno.h>
#include <string.h>

struct NameMapEntry {
    const void *name;
    size_t index;
};

void name_map_done(NameMap *map) {
    free(map->entries);
    *map = (NameMap){.ignore_case = map->ignore_case, .name_size = map->name_size};
}

void name_map_clear(NameMap *map) {
    if (map->n_names > 0)
        memset(map->entries, 0, map->capacity * sizeof(*map->entries));
    map->n_names = 0;
}

static int compare(const NameMap *map, const char *a, const char *b) {
    if (map->name_size > 0)
        return memcmp(a, b, map->name_size);
    return map->ignore_case ? strcasecmp(a, b) : strcmp(a, b);
}

/* The entry that holds @name, or the free one where it belongs. */
static struct NameMapEntry *find(const NameMap *map, const char *name) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    unsigned case_bit = map->ignore_case ? 0x20 : 0;
    for (size_t i = 0, size = map->name_size ?: strlen(name); i < size; i++)
        hash = (hash ^ ((unsigned char)name[i] | case_bit)) * UINT64_C(0x100000001b3);

    for (hash ^= hash >> 32;; hash++) {
        struct NameMapEntry *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->name || compare(map, entry->name, name) == 0)
            return entry;
    }
}

static int grow(NameMap *map) {
    NameMap grown = *map;
    grown.capacity = MAX(2 * map->capacity, 32);
    grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
    if (!grown.entries)
        return -ENOMEM;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].name)
            *find(&grown, map->entries[i].name) = map->entries[i];
    free(map->entries);
    *map = grown;
    return 0;
}

int name_map_put(NameMap *map, const void *name, size_t index) {
    if (2 * map->n_names >= map->capacity && grow(map) < 0)
        return -ENOMEM;
    struct NameMapEntry *entry = find(map, name);
    map->n_names += !entry->name;
    *entry = (struct NameMapEntry){name, index};
    return 0;
}

void name_map_remove(NameMap *map, const void *name) {
    struct NameMapEntry *entry = map->capacity > 0 ? find(map, name) : NULL;
    if (!entry || !entry->name)
        return;
    entry->name = NULL;
    map->n_names--;
    /* The hole would hide the entries that had to move past it, so they are placed anew. */
    for (size_t i = (size_t)(entry - map->entries) + 1;; i++) {
        struct NameMapEntry *next = &map->entries[i & (map->capacity - 1)], moved = *next;
        if (!moved.name)
            return;
        next->name = NULL;
        *find(map, moved.name) = moved;
    }
}

bool name_map_get(const NameMap *map, const void *name, size_t *ret_index) {
    const struct NameMapEntry *entry = map->capacity > 0 ? find(map, name) : NULL;
    if (!entry || !entry->name)
        return false;
    if (ret_index)
        *ret_index = entry->index;
    return true;
}
