#include "config/copy.h"

/* These replace what they are given with a copy, and return false when out of memory. */

static bool own_text(Arena *arena, const char **text) {
    if (!*text)
        return true;
    *text = arena_strdup(arena, *text);
    return *text;
}

static bool own_texts(Arena *arena, const char ***list, size_t n_texts) {
    const char **copies = ARENA_NEW(arena, const char *, n_texts);
    for (size_t i = 0; copies && i < n_texts; i++) {
        copies[i] = (*list)[i];
        if (!own_text(arena, &copies[i]))
            return false;
    }
    *list = copies;
    return copies;
}

static bool own_events(Config *config) {
    Arena *arena = &config->arena;
    ConfigEvent *copies = ARENA_NEW(arena, ConfigEvent, config->n_events);
    for (size_t i = 0; copies && i < config->n_events; i++) {
        ConfigEvent *it = &copies[i];
        *it = config->events[i];
        if (!own_text(arena, &it->origin.file) || !own_text(arena, &it->name) ||
            !own_text(arena, &it->spec) || !own_text(arena, &it->cpu_id))
            return false;
    }
    config->events = copies;
    return copies;
}

static bool own_metrics(Config *config) {
    Arena *arena = &config->arena;
    ConfigMetric *copies = ARENA_NEW(arena, ConfigMetric, config->n_metrics);
    for (size_t i = 0; copies && i < config->n_metrics; i++) {
        ConfigMetric *it = &copies[i];
        *it = config->metrics[i];
        if (!own_text(arena, &it->origin.file) || !own_text(arena, &it->name) ||
            !own_text(arena, &it->expr) || !own_text(arena, &it->help) ||
            !own_text(arena, &it->cpu_id))
            return false;
    }
    config->metrics = copies;
    return copies;
}

int config_copy_cgroups(CgroupsConfig *cgroups, Arena *arena) {
    bool is_whole = own_texts(arena, &cgroups->patterns, cgroups->n_patterns) &&
                    own_texts(arena, &cgroups->metrics.names, cgroups->metrics.n_names) &&
                    own_texts(arena, &cgroups->events.names, cgroups->events.n_names);
    return is_whole ? 0 : -ENOMEM;
}

Config *config_copy(const Config *config) {
    CLEANUP(config_free) Config *copy = malloc(sizeof(*copy));
    if (!copy)
        return NULL;
    *copy = *config;
    copy->arena = (Arena){0};
    copy->text = (Buffer){0};
    copy->web = (WebConfig){0};
    copy->n_drop_ins = 0;
    copy->drop_ins = NULL;
    Arena *arena = &copy->arena;
    bool is_whole = own_text(arena, &copy->path) && own_text(arena, &copy->cpus_origin.file) &&
                    own_events(copy) && own_metrics(copy) &&
                    own_texts(arena, &copy->event_sources, copy->n_event_sources) &&
                    config_copy_cgroups(&copy->cgroups, arena) == 0;
    return is_whole ? TAKE(copy) : NULL;
}
