#include "metric/unknown_name.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "metric/entries.h"

#define ADD_SOURCE "add perf's pmu-events tree or Intel's perfmon to \"event_sources\""

/* Whether @name stands in @expr as a part of something like page-faults or msr/tsc/. */
static bool looks_cut_apart(const char *expr, const char *name) {
    size_t length = strlen(name);
    for (const char *at = expr; (at = strstr(at, name)); at += length) {
        const char *end = at + length;
        bool is_pmu = *end == '/' && end[1 + strcspn(end + 1, "/ +*()")] == '/';
        if ((*end == '-' || is_pmu) && isalpha((unsigned char)end[1]))
            return true;
        if (at >= expr + 2 && at[-1] == '-' && isalnum((unsigned char)at[-2]))
            return true;
    }
    return false;
}

static void advise_braces(Builder *builder) {
    error_format(builder->error, NO_ORIGIN,
                 "a name that holds '-' or '/' goes in braces, as in {page-faults}; %s",
                 builder->error->message);
}

int refused_input(Builder *builder, const ConfigMetric *entry, const char *name) {
    /* The "topdown" of topdown-retiring is an event of libpfm4's that wants a umask. */
    if (name[strcspn(name, "-/:@")] == '\0' && looks_cut_apart(entry->expr, name))
        advise_braces(builder);
    return -EINVAL;
}

static int is_for_other_cpu(Builder *builder, const char *what, const char *name) {
    return error_set(builder->error, -ENOENT, NO_ORIGIN,
                     "the \"cpu_id\" of the %s '%s' does not match %s; give the metric the same "
                     "\"cpu_id\"",
                     what, name, builder->target->cpu_id.text);
}

int unknown_input(Builder *builder, const MetricList *metrics, const ConfigMetric *entry,
                  const char *name) {
    const Config *config = builder->config;
    if (builder->target->skips_near_names)
        return -ENOENT;
    NearMatches near = {.wanted = name};
    for (const ConfigEvent *it = config->events; it < config->events + config->n_events; it++) {
        if (it->name && strcmp(it->name, name) == 0)
            return is_for_other_cpu(builder, "event", name);
        if (it->name)
            near_offer(&near, it->name);
    }
    NearMatches near_metrics = {.wanted = name};
    for (const ConfigMetric *it = config->metrics; it < config->metrics + config->n_metrics; it++) {
        if (it->expr && strcmp(it->name, name) == 0)
            return is_for_other_cpu(builder, "metric", name);
        if (it != entry)
            near_offer(&near_metrics, it->name);
    }
    for (size_t i = 0; i < metric_list_size(metrics); i++)
        near_offer(&near_metrics, metric_list_get(metrics, i)->name);

    if (near.n_matches > 0)
        error_format(builder->error, NO_ORIGIN, "no event or entry is called '%s'; %s", name,
                     near_advice(&near, ""));
    else if (looks_cut_apart(entry->expr, name))
        advise_braces(builder);
    else if (near_metrics.n_matches > 0 || text_starts_with(name, "tma_"))
        error_format(builder->error, NO_ORIGIN, "no event or metric is called '%s'; %s", name,
                     near_advice(&near_metrics, metric_list_size(metrics) > 0
                                                    ? "'pmu_exporter metrics' lists the metrics"
                                                    : ADD_SOURCE));
    return -ENOENT;
}

int unknown_vendor_metric(Builder *builder, const MetricList *metrics, const char *name) {
    const char *id = builder->target->cpu_id.text;
    if (metric_list_size(metrics) == 0)
        return error_set(builder->error, -ENOENT, NO_ORIGIN,
                         "there is no '%.200s', since no source has metrics for %s; " ADD_SOURCE,
                         name, id);
    NearMatches near = {.wanted = name + strlen(VENDOR_MARK)};
    char group[METRIC_MAX_NAME_LENGTH + 1];
    for (size_t i = 0; i < metric_list_size(metrics) && builder->n_unresolved < MAX_ADVISED_ENTRIES;
         i++) {
        const VendorMetric *metric = metric_list_get(metrics, i);
        near_offer(&near, metric->name);
        for (const char *rest = metric->groups; metric_next_group(&rest, group);)
            near_offer(&near, group);
    }
    return error_set(builder->error, -ENOENT, NO_ORIGIN,
                     "the sources have no metric or group '%.200s' for %s; %s", near.wanted, id,
                     near_advice(&near, "'pmu_exporter metrics' lists them"));
}
