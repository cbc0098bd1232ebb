#include "config/config.h"

#include <ctype.h>

CpuSet config_selected_cpus(const Config *config, const Host *host) {
    CpuSet selected = config->cpus;
    cpu_set_intersect(&selected, &host->possible);
    cpu_set_subtract(&selected, &config->exclude_cpus);
    if (config->exclude_isolated)
        cpu_set_subtract(&selected, &host->isolated);
    return selected;
}

char *config_vendor_name(Arena *arena, const char *name) {
    char *served = arena_printf(arena, VENDOR_PREFIX "%s", name);
    for (char *at = served; at && *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '_';
    return served;
}

Config *config_free(Config *config) {
    if (config) {
        buffer_done(&config->text);
        arena_done(&config->arena);
    }
    free(config);
    return NULL;
}
