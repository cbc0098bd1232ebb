/* Memory that is freed all at once, for objects made of many small parts. */
#pragma once

#include <stddef.h>

#include "base/macros.h"

/* What some arenas may take together. The request that fails for it counts as asked for. */
typedef struct ArenaQuota {
    size_t limit, asked;
} ArenaQuota;

/* Starts as {0}. */
typedef struct Arena {
    struct ArenaBlock *blocks;
    ArenaQuota *quota; /* May be NULL. */
} Arena;

void arena_done(Arena *arena);

/* All return NULL only when out of memory or quota, so an array of no elements is not NULL. */
void *arena_alloc(Arena *arena, size_t count, size_t size); /* Zeroed. */
char *arena_strdup(Arena *arena, const char *text);
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF(2, 3);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

/* For CLEANUP(arena_done) Arena arena = {0}; */
UNUSED static inline void arena_donep(Arena *arena) {
    arena_done(arena);
}
