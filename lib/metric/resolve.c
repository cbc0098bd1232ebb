#include "metric/resolve.h"

#include <string.h>

#include "base/text.h"
#include "metric/builtin_metric.h"
#include "metric/custom_metric.h"
#include "metric/entries.h"
#include "metric/offered_events.h"
#include "metric/vendor_metric.h"

static int add_metric_entries(Builder *builder) {
    const Config *config = builder->config;
    CLEANUP(name_map_done) NameMap builtin_names = {0};
    CLEANUP(name_map_done) NameMap custom_names = {0};
    CLEANUP(name_map_done) NameMap vendor_names = {0};
    CLEANUP(expander_free) Expander *expander = expander_new(builder);
    if (!expander)
        return error_out_of_memory(builder->error);
    for (size_t i = 0; i < config->n_metrics; i++) {
        const ConfigMetric *entry = &config->metrics[i];
        int r = entry_applies(builder, entry->cpu_id, entry->origin);
        if (r < 0)
            return r;
        if (r == 0)
            continue;

        NameMap *names = entry->expr ? &custom_names : &builtin_names;
        size_t earlier = 0;
        if (name_map_get(names, entry->name, &earlier))
            return error_set(builder->error, -EINVAL, entry->origin,
                             "the metric '%s' of %s applies to this CPU too, and both would "
                             "be one series; remove one, or narrow its \"cpu_id\"",
                             entry->name,
                             origin_seen_from(config->metrics[earlier].origin, entry->origin).text);
        if (name_map_put(names, entry->name, i) < 0)
            return error_out_of_memory(builder->error);
        builder->priority = entry->priority;
        builder->asked_facts = 0;
        if (entry->expr)
            r = custom_metric_add(expander, entry);
        else if (text_starts_with(entry->name, VENDOR_MARK))
            r = vendor_metric_add(expander, entry, &vendor_names);
        else if ((r = builtin_metric_add(builder, entry)) == -EINVAL)
            r = vendor_metric_explain_unmarked(expander, entry, r);
        if (r < 0)
            return r;
    }
    return 0;
}

static int pass_on_catalog_warnings(Builder *builder) {
    Target *target = builder->target;
    char *lines = arena_strdup(&target->arena, catalog_warnings(target->catalog));
    if (!lines)
        return error_out_of_memory(builder->error);
    for (char *line = NULL; (line = strsep(&lines, "\n"));)
        if (line[0] != '\0')
            builder_warn(builder, line);
    return 0;
}

static int build(Builder *builder) {
    int r = builder_init(builder);
    if (r == 0)
        r = pass_on_catalog_warnings(builder);
    if (r == 0)
        r = entries_add_events(builder);
    if (r == 0)
        r = add_metric_entries(builder);
    if (r == 0 && builder->config->correction)
        r = offered_events_add(builder);
    if (r == 0)
        r = builder_finish(builder);
    builder_done(builder);
    return r;
}

static int resolve(const Config *config, const CpuId *cpu_id, const Host *host, Resolution **ret,
                   Error *error) {
    CLEANUP(catalog_free) Catalog *catalog = NULL;
    int r = catalog_load(cpu_id, host ? host->root : "", config->event_sources,
                         config->n_event_sources, &catalog, error);
    if (r < 0)
        return r;
    CLEANUP(target_free) Target *target = NULL;
    r = target_new(catalog, cpu_id, host, &target, error);
    if (r < 0)
        return r;

    CLEANUP(resolution_free) Resolution *resolution = calloc(1, sizeof(*resolution));
    if (!resolution)
        return error_out_of_memory(error);
    r = build(&(Builder){.config = config, .target = target, .result = resolution, .error = error});
    if (r < 0)
        return r == -EBADMSG ? -EINVAL : r;
    *ret = TAKE(resolution);
    return 0;
}

int resolve_for_host(const Config *config, const Host *host, Resolution **ret, Error *error) {
    return resolve(config, &host->cpu_id, host, ret, error);
}

int resolve_for_cpu(const Config *config, const CpuId *cpu_id, Resolution **ret, Error *error) {
    return resolve(config, cpu_id, NULL, ret, error);
}
