#include "metric/inputs.h"

#include <stdio.h>
#include <string.h>

#include "metric/entries.h"

void inputs_done(Inputs *inputs) {
    free(inputs->items);
    name_map_done(&inputs->by_key);
}

const Input *inputs_get(const Inputs *inputs, const char *key) {
    size_t index = 0;
    return name_map_get(&inputs->by_key, key, &index) ? inputs->items[index] : NULL;
}

/* A NULL key or label in @input stands for a failed allocation. */
static int add(Inputs *inputs, Input input, const Input **ret) {
    Input *kept = ARENA_NEW(&inputs->builder->target->arena, Input, 1);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers */
    bool has_room = ARRAY_RESERVE(inputs->items, inputs->capacity, inputs->n_items + 1);
    if (!kept || !has_room || !input.key || !input.label ||
        name_map_put(&inputs->by_key, input.key, inputs->n_items) < 0)
        return error_out_of_memory(inputs->builder->error);
    *kept = input;
    *ret = inputs->items[inputs->n_items++] = kept;
    return input.fault;
}

int inputs_find_entry(Inputs *inputs, const char *label, const Input **ret) {
    Builder *builder = inputs->builder;
    size_t index = 0;
    if (!name_map_get(&builder->entries, label, &index))
        return -ENOENT;
    *ret = inputs_get(inputs, label);
    if (*ret)
        return 0;
    label = arena_strdup(&builder->target->arena, label);
    return add(inputs, (Input){label, label, .events = builder->entry_for[index]}, ret);
}

int inputs_find_event(Inputs *inputs, const char *spec, const Input **ret) {
    Builder *builder = inputs->builder;
    size_t index = 0;
    bool is_taken = name_map_get(&builder->entries, spec, &index);
    if (is_taken && strcmp(builder->config->events[index].spec, spec) == 0)
        return inputs_find_entry(inputs, spec, ret);

    /* A user's entry may be called "cycles" and count something else. */
    char key[sizeof("builtin.vendor.") + CONFIG_MAX_SPEC_LENGTH + 1];
    snprintf(key, sizeof(key), "%s%s", is_taken ? "builtin.vendor." : "", spec);
    *ret = inputs_get(inputs, key);
    if (*ret)
        return (*ret)->fault;
    Input input = {.key = arena_strdup(&builder->target->arena, key)};
    input.label = input.key;
    size_t n_unresolved = builder->n_unresolved;
    builder->n_unresolved = MAX_ADVISED_ENTRIES;
    input.fault = entry_resolve(builder, spec, true, &input.events);
    builder->n_unresolved = n_unresolved;
    return input.fault < 0 && !is_config_fault(input.fault) ? input.fault : add(inputs, input, ret);
}

int inputs_find_builtin(Inputs *inputs, size_t kind, const ModelMetric *metric, const char *name,
                        const Input **ret) {
    Arena *arena = &inputs->builder->target->arena;
    const char *key = arena_printf(arena, "builtin.%s.%zu.%s", metric->name, kind, name);
    *ret = key ? inputs_get(inputs, key) : NULL;
    return *ret ? 0 : add(inputs, (Input){key, arena_strdup(arena, name), .builtin = metric}, ret);
}

int inputs_explain(Inputs *inputs, const char *spec, bool optional) {
    const ResolvedEvent *events = NULL;
    return entry_resolve(inputs->builder, spec, optional, &events);
}

const ResolvedEvent *input_event(const Input *input, size_t kind) {
    if (!input->events)
        return NULL;
    const ResolvedEvent *event = &input->events[kind];
    for (size_t other = 0; event->is_for_other_kind; other++)
        event = &input->events[other];
    return event;
}
