/* What is kept of a config once its names are resolved. */
#pragma once

#include "config/config.h"
#include "host/host.h"

typedef struct Settings {
    const char *config_path; /* For messages. NULL for the built-in defaults. */
    CpuSet selected;
    Aggregate aggregate;
    uint64_t slice_ns, window_ns;
    bool slice_is_set, window_is_set, correction;
    double duty;
    Guests guests;
    CgroupsConfig cgroups;
} Settings;

/* Copies the texts into @arena. @host is NULL for a CPU elsewhere. Returns 0, -ENOMEM, or -EINVAL
 * if the config selects no CPU of @host. */
int settings_from_config(const Config *config, const Host *host, Arena *arena, Settings *ret,
                         Error *error);

/* Unless its length is set, the window holds this many rounds, twice what a standard error needs.
 */
#define LEAST_WINDOW_ROUNDS 16

UNUSED static inline size_t settings_least_rounds(const Settings *settings) {
    return settings->window_is_set ? 0 : LEAST_WINDOW_ROUNDS;
}

/* The longest wait before something that failed or starved is tried again. */
UNUSED static inline uint64_t settings_retry_ns(const Settings *settings) {
    return MIN(settings->window_ns, 60 * NS_PER_S);
}
