#include "catalog/uncore_names.h"

#include <string.h>

#include "base/name_map.h"
#include "catalog/sources/vendor.h"

struct UncoreNames {
    CpuId cpu_id;
    const char **paths;
    size_t n_paths, paths_capacity;

    bool is_loaded;
    int result; /* Of loading, with its message in @failure. */
    Error failure;
    UncoreEvent *events;
    size_t n_events, events_capacity;
    NameMap index;
    Arena arena;
};

UncoreNames *uncore_names_new(const CpuId *cpu_id) {
    UncoreNames *names = calloc(1, sizeof(*names));
    if (names) {
        names->cpu_id = *cpu_id;
        names->index.ignore_case = true;
    }
    return names;
}

UncoreNames *uncore_names_free(UncoreNames *names) {
    if (!names)
        return NULL;
    free(names->paths);
    free(names->events);
    name_map_done(&names->index);
    arena_done(&names->arena);
    free(names);
    return NULL;
}

int uncore_names_add_source(UncoreNames *names, const char *path) {
    path = arena_strdup(&names->arena, path);
    if (!path || !ARRAY_RESERVE(names->paths, names->paths_capacity, names->n_paths + 1))
        return -ENOMEM;
    names->paths[names->n_paths++] = path;
    return 0;
}

static int take_event(const VendorEvent *from, void *userdata, Error *error) {
    UncoreNames *names = userdata;
    size_t index = names->n_events;
    bool is_known = name_map_get(&names->index, from->name, &index);
    if (is_known && from->unusable)
        return 0;

    UncoreEvent to = {.event.deprecated = from->deprecated};
    const char *last_file = names->n_events ? names->events[names->n_events - 1].event.source : "";
    bool has_same_file = strcmp(last_file, from->file) == 0;
    const struct {
        const char *text, **copy;
    } texts[] = {
        {from->name, &to.event.name},
        {has_same_file ? NULL : from->file, &to.event.source},
        {from->description, &to.event.description},
        {from->errata, &to.event.errata},
        {from->successor, &to.event.successor},
        {from->unusable, &to.event.unusable},
        {from->pmu_name, &to.pmu_name},
        {from->terms, &to.terms},
        {from->compatible, &to.compatible},
    };
    to.event.source = last_file;
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        if (texts[i].text)
            *texts[i].copy = arena_strdup(&names->arena, texts[i].text);
        if (texts[i].text && !*texts[i].copy)
            return error_out_of_memory(error);
    }
    if (!ARRAY_RESERVE(names->events, names->events_capacity, index + 1) ||
        name_map_put(&names->index, to.event.name, index) < 0)
        return error_out_of_memory(error);
    names->events[index] = to;
    names->n_events += !is_known;
    return 0;
}

int uncore_names_load(UncoreNames *names, Error *error) {
    for (size_t i = 0; !names->is_loaded && names->result == 0 && i < names->n_paths; i++)
        names->result =
            vendor_read_uncore(names->paths[i], &names->cpu_id, take_event, names, &names->failure);
    names->is_loaded = true;
    if (names->result < 0)
        *error = names->failure;
    return names->result;
}

const UncoreEvent *uncore_names_find(const UncoreNames *names, const char *name) {
    size_t index = 0;
    return name_map_get(&names->index, name, &index) ? &names->events[index] : NULL;
}

size_t uncore_names_count(const UncoreNames *names) {
    return names->n_events;
}

const UncoreEvent *uncore_names_get(const UncoreNames *names, size_t index) {
    return &names->events[index];
}
