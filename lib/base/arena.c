#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* With a block for each object, the sanitizer sees overruns between them. */
#ifdef __SANITIZE_ADDRESS__
#define BLOCK_SIZE 0
#else
#define BLOCK_SIZE 8192
#endif

struct ArenaBlock {
    struct ArenaBlock *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void arena_done(Arena *arena) {
    while (arena->blocks) {
        struct ArenaBlock *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

static void *allocate(Arena *arena, size_t size, size_t alignment) {
    if (arena->quota && (arena->quota->asked += size) > arena->quota->limit)
        return NULL;
    struct ArenaBlock *current = arena->blocks;
    if (current) {
        size_t start = roundup(current->used, alignment);
        if (start <= current->size && size <= current->size - start) {
            current->used = start + size;
            return current->bytes + start;
        }
    }

    size_t capacity = size > BLOCK_SIZE / 4 ? size : BLOCK_SIZE;
    struct ArenaBlock *block = calloc(1, sizeof(*block) + capacity);
    if (!block)
        return NULL;
    block->used = size;
    block->size = capacity;
    /* A block that is full from the start goes behind the one that still has room. */
    struct ArenaBlock **link = current && capacity == size ? &current->next : &arena->blocks;
    block->next = *link;
    *link = block;
    return block->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2)
        return NULL;
    return allocate(arena, total, alignof(max_align_t));
}

char *arena_strndup(Arena *arena, const char *text, size_t length) {
    length = strnlen(text, length);
    char *copy = allocate(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *arena_strdup(Arena *arena, const char *text) {
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = length < 0 ? NULL : allocate(arena, (size_t)length + 1, 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}
