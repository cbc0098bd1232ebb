#include "catalog/sources/metric_list.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

/* One of the metrics that have some name. */
typedef struct Link {
    const VendorMetric *metric;
    const struct Link *earlier;
} Link;

struct MetricList {
    unsigned source;
    size_t n_metrics, metrics_capacity, n_links, links_capacity, n_latencies, latencies_capacity;
    const VendorMetric **metrics;
    const Link **links;
    double *latencies;
    NameMap latest_link, latency_of;
    Arena arena;
};

MetricList *metric_list_new(void) {
    MetricList *list = calloc(1, sizeof(*list));
    if (list)
        list->latest_link.ignore_case = list->latency_of.ignore_case = true;
    return list;
}

MetricList *metric_list_free(MetricList *list) {
    if (!list)
        return NULL;
    free(list->metrics);
    free(list->links);
    free(list->latencies);
    name_map_done(&list->latest_link);
    name_map_done(&list->latency_of);
    arena_done(&list->arena);
    free(list);
    return NULL;
}

void metric_list_begin_source(MetricList *list) {
    list->source++;
}

Arena *metric_list_arena(MetricList *list) {
    return &list->arena;
}

static const Link *find_latest(const MetricList *list, const char *name) {
    size_t index = 0;
    return name_map_get(&list->latest_link, name, &index) ? list->links[index] : NULL;
}

static int add_link(MetricList *list, const char *name, const VendorMetric *metric) {
    Link *link = ARENA_NEW(&list->arena, Link, 1);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers */
    if (!link || !ARRAY_RESERVE(list->links, list->links_capacity, list->n_links + 1))
        return -ENOMEM;
    *link = (Link){metric, find_latest(list, name)};
    list->links[list->n_links] = link;
    return name_map_put(&list->latest_link, name, list->n_links++);
}

int metric_list_add(MetricList *list, const VendorMetric *metric, Error *error) {
    const VendorMetric *known = metric_list_find(list, metric->name, metric->pmu_name, NULL);
    if (known && known->source == list->source && strcasecmp(known->name, metric->name) == 0)
        return 0;
    if (list->n_metrics == METRIC_LIST_MAX)
        return error_set(error, -E2BIG, metric->origin,
                         "the sources have more than the limit of %d metrics; name fewer files",
                         METRIC_LIST_MAX);
    VendorMetric *kept = ARENA_NEW(&list->arena, VendorMetric, 1);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers */
    if (!kept || !ARRAY_RESERVE(list->metrics, list->metrics_capacity, list->n_metrics + 1))
        return error_out_of_memory(error);
    *kept = *metric;
    kept->source = list->source;
    kept->index = list->n_metrics;
    list->metrics[list->n_metrics++] = kept;
    /* A second name never hides a metric that is called so itself. */
    bool has_second =
        kept->perf_name && !metric_list_find(list, kept->perf_name, kept->pmu_name, NULL);
    if (add_link(list, kept->name, kept) < 0 ||
        (has_second && add_link(list, kept->perf_name, kept) < 0))
        return error_out_of_memory(error);
    return 0;
}

int metric_list_add_latency(MetricList *list, const char *event, double cycles) {
    event = arena_strdup(&list->arena, event);
    if (!event || !ARRAY_RESERVE(list->latencies, list->latencies_capacity, list->n_latencies + 1))
        return -ENOMEM;
    list->latencies[list->n_latencies] = cycles;
    return name_map_put(&list->latency_of, event, list->n_latencies++);
}

size_t metric_list_size(const MetricList *list) {
    return list->n_metrics;
}

const VendorMetric *metric_list_get(const MetricList *list, size_t index) {
    return list->metrics[index];
}

const VendorMetric *metric_list_find(const MetricList *list, const char *name, const char *pmu_name,
                                     const VendorMetric *referrer) {
    const VendorMetric *latest = NULL;
    for (const Link *link = find_latest(list, name); link; link = link->earlier) {
        const VendorMetric *metric = link->metric;
        if (pmu_name && metric->pmu_name && strcmp(metric->pmu_name, pmu_name) != 0)
            continue;
        if (!referrer || metric->source == referrer->source)
            return metric;
        latest = latest ?: metric;
    }
    return latest;
}

bool metric_list_is_current(const MetricList *list, const VendorMetric *metric) {
    return metric_list_find(list, metric->name, metric->pmu_name, NULL) == metric;
}

double metric_list_latency(const MetricList *list, const char *event) {
    size_t index = 0;
    return name_map_get(&list->latency_of, event, &index) ? list->latencies[index] : NAN;
}

bool metric_next_group(const char **rest, char name[static METRIC_MAX_NAME_LENGTH + 1]) {
    const char *start = *rest ? *rest + strspn(*rest, "; ") : "";
    size_t length = strcspn(start, ";");
    *rest = start + length;
    while (length > 0 && start[length - 1] == ' ')
        length--;
    snprintf(name, METRIC_MAX_NAME_LENGTH + 1, "%.*s", (int)MIN(length, METRIC_MAX_NAME_LENGTH),
             start);
    return length > 0;
}

bool metric_is_in_group(const VendorMetric *metric, const char *group) {
    char name[METRIC_MAX_NAME_LENGTH + 1];
    for (const char *rest = metric->groups; metric_next_group(&rest, name);)
        if (strcasecmp(name, group) == 0)
            return true;
    return false;
}
