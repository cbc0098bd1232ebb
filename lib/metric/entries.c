#include "metric/entries.h"

#include <string.h>

/* A pattern such as AuthenticAMD matches no CPU, and would drop its entry without a word. */
static void warn_if_only_start_matches(Builder *builder, const char *pattern, Origin origin) {
    const char *id = builder->target->cpu_id.text;
    size_t length = strlen(pattern);
    if (strncasecmp(id, pattern, length) != 0 || (id[length] != '-' && pattern[length - 1] != '-'))
        return;
    Error warning;
    error_format(&warning, origin,
                 "the entry is skipped: its \"cpu_id\" is only the start of %s; write %s.* to "
                 "match it",
                 id, pattern);
    builder_warn(builder, warning.message);
}

/* It may be a slip, or the name of a CPU that only a later version knows. */
static void warn_if_name_is_unknown(Builder *builder, const char *pattern, Origin origin) {
    NearMatches near = {.wanted = pattern};
    ListedCpu listed;
    CpuId id;
    Error warning;
    if (strpbrk(pattern, ".*+?|([{^$") || strcasestr(pattern, "Genuine") ||
        strcasestr(pattern, "Authentic") || strcasecmp(pattern, "unknown") == 0 ||
        cpu_id_parse(pattern, &id, &warning) == 0 || catalog_find_listed_cpu(&near, &listed))
        return;
    error_format(
        &warning, origin,
        "the entry is skipped: its \"cpu_id\" '%s' is no CPU's ID or microarchitecture; %s",
        pattern, near_advice(&near, "pmu_cpu_info shows both"));
    builder_warn(builder, warning.message);
}

int entry_applies(Builder *builder, const char *pattern, Origin origin) {
    int r = pattern ? catalog_cpu_matches(builder->target->catalog, pattern, builder->error) : 1;
    if (r == 0) {
        warn_if_only_start_matches(builder, pattern, origin);
        warn_if_name_is_unknown(builder, pattern, origin);
    }
    return r == -EINVAL ? error_prefix(builder->error, r, origin, "cpu_id: ") : r;
}

bool is_config_fault(int code) {
    return code == -ENOENT || code == -EINVAL || code == -E2BIG;
}

int entry_mark_unsupported(Builder *builder, Unavailable *ret) {
    const char *cause = arena_strdup(&builder->target->arena, builder->error->message);
    if (!cause)
        return error_out_of_memory(builder->error);
    *ret =
        (Unavailable){STATUS_UNSUPPORTED, cause,
                      "correct the entry, or give it a \"cpu_id\" if it is meant for other CPUs"};
    builder->n_unresolved++;
    return 0;
}

int entry_resolve(Builder *builder, const char *text, bool optional, const ResolvedEvent **ret) {
    Target *target = builder->target;
    ResolvedEvent *events = ARENA_NEW(&target->arena, ResolvedEvent, target->n_kinds);
    if (!events)
        return error_out_of_memory(builder->error);
    target->skips_near_names = optional && builder->n_unresolved >= MAX_ADVISED_ENTRIES;
    *ret = events;

    int fault = 0;
    bool is_countable = false;
    for (size_t kind = 0; kind < target->n_kinds; kind++) {
        int r = event_resolve(target, kind, text, &events[kind], builder->error);
        is_countable |= r == 0 && !events[kind].is_for_other_kind &&
                        events[kind].event.unavailable.status == STATUS_OK;
        if (is_config_fault(r)) {
            fault = r;
            events[kind].event.scale = 1;
            r = entry_mark_unsupported(builder, &events[kind].event.unavailable);
        }
        if (r < 0)
            return r;
    }
    return is_countable ? 0 : fault;
}

static int add_entry(Builder *builder, size_t index) {
    const ConfigEvent *entry = &builder->config->events[index];
    const char *label = entry->name ?: entry->spec;
    size_t earlier = 0;
    if (name_map_get(&builder->entries, label, &earlier))
        return error_set(
            builder->error, -EINVAL, entry->origin,
            "the event '%s' of %s applies to this CPU too, and both would be one "
            "series; rename one, or narrow its \"cpu_id\"",
            label, origin_seen_from(builder->config->events[earlier].origin, entry->origin).text);
    if (name_map_put(&builder->entries, label, index) < 0)
        return error_out_of_memory(builder->error);

    int r = entry_resolve(builder, entry->spec, entry->optional, &builder->entry_for[index]);
    if (r == -ENOENT && (model_find_metric(builder->target->kinds[0].model, entry->spec) ||
                         model_has_set(builder->target->kinds[0].model, entry->spec)))
        r = error_set(builder->error, -EINVAL, NO_ORIGIN, "'%s' is a metric; %s", entry->spec,
                      origin_is_flag(entry->origin) ? "ask for it with -M"
                                                    : "list it under \"metrics\"");
    if (is_config_fault(r) && !entry->optional)
        return entry_fail(builder, r, entry->origin);
    if (r < 0 && !is_config_fault(r))
        return r;

    for (size_t kind = 0; kind < builder->target->n_kinds; kind++) {
        const ResolvedEvent *resolved = &builder->entry_for[index][kind];
        if (resolved->is_for_other_kind)
            continue;
        r = builder_add_event(builder, kind, resolved, label, entry->origin, NULL);
        if (r < 0)
            return r;
    }
    return 0;
}

int entry_fail(Builder *builder, int code, Origin origin) {
    const char *way_out = code == -ENOENT && !origin_is_flag(origin)
                              ? " (an entry that only some hosts have needs \"optional\": true)"
                              : "";
    return error_set(builder->error, -EINVAL, origin, "%s%s", builder->error->message, way_out);
}

int entries_add_events(Builder *builder) {
    for (size_t i = 0; i < builder->config->n_events; i++) {
        const ConfigEvent *entry = &builder->config->events[i];
        int r = entry_applies(builder, entry->cpu_id, entry->origin);
        if (r > 0)
            r = add_entry(builder, i);
        if (r < 0)
            return r;
    }
    return 0;
}
