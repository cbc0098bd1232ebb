/* The names that perf gives to the kernel's hardware, cache and software events. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct GenericEvent {
    const char *name;
    const char *other_name; /* May be NULL. */
    uint32_t type;          /* PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE or PERF_TYPE_SOFTWARE */
    uint64_t config;
    const char *description;
    const char *constant; /* Its name in perf_event.h; NULL for a cache event. */
} GenericEvent;

/* Returns the event at @index, or NULL past the last one. */
const GenericEvent *generic_event(size_t index);
/* Returns the event that has @name as either of its names, in any letter case, or NULL. */
const GenericEvent *generic_find(const char *name);
/* Returns the cache event that perf takes @name for, such as LLC-misses or l1d-read, or NULL. */
const GenericEvent *generic_find_cache(const char *name);
/* Returns the event that perf_event.h and libpfm4 call @name, as PERF_COUNT_SW_PAGE_FAULTS. */
const GenericEvent *generic_find_constant(const char *name);
