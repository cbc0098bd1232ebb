#include "support/allocation.h"

#include <cJSON.h>
#include <stdbool.h>

#include "support/unit.h"

static size_t countdown; /* The allocation that takes it to zero fails. */

static bool is_refused(void) {
    if (countdown == 0 || --countdown > 0)
        return false;
    errno = ENOMEM;
    return true;
}

/* The linker's --wrap sends calls of @function here. */
#define WRAP(function, parameters, arguments)                                                      \
    void *real_##function parameters __asm__("__real_" #function);                                 \
    void *wrapped_##function parameters __asm__("__wrap_" #function);                              \
    void *wrapped_##function parameters {                                                          \
        return is_refused() ? NULL : real_##function arguments;                                    \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t length), (text, length))

void allow_all_allocations(void) {
    countdown = countdown > 0 ? SIZE_MAX : 0;
}

size_t fail_each_allocation(int (*attempt)(const void *context, Error *error),
                            const void *context) {
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = wrapped_malloc, .free_fn = free});
    for (size_t n_allowed = 0;; n_allowed++) {
        Error error = {""};
        countdown = n_allowed + 1;
        int r = attempt(context, &error);
        bool was_refused = countdown == 0;
        countdown = 0;
        if (!was_refused && r >= 0)
            return n_allowed;
        if (!was_refused || r != -ENOMEM || !strstr(error.message, "out of memory"))
            fail_msg("with %zu allocations allowed, it gave %d: %s", n_allowed, r, error.message);
    }
}
