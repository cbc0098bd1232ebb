/* Makes allocations fail in unit tests: those of our own code and of cJSON, not libc's. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Runs @attempt with its first allocation failing, then its second, and so on until none is left.
 * Each failure must give -ENOMEM and "out of memory", and the last run success. @attempt frees
 * what it makes; the leak sanitizer sees the rest. Returns the number of allocations. */
size_t fail_each_allocation(int (*attempt)(const void *context, Error *error), const void *context);
/* Spares the rest of this attempt. */
void allow_all_allocations(void);
