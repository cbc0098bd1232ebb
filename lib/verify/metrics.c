#include "verify/metrics.h"

#include <string.h>

#include "plan/host_planner.h"
#include "sampler/attributes.h"

struct MetricSet {
    const Host *host;
    const Catalog *catalog;
    Resolution *resolution;
    Settings settings;
    HostPlan *plan;
    Arena arena;
};

int metric_set_new(const Host *host, const Catalog *catalog, MetricSet **ret, Error *error) {
    CLEANUP(metric_set_free) MetricSet *set = calloc(1, sizeof(*set));
    if (!set)
        return error_out_of_memory(error);
    set->host = host;
    set->catalog = catalog;
    const CoreModel *model = catalog_core(catalog, 0); /* Every table has every name. */
    Config config = {.n_metrics = model->n_metrics,
                     .metrics = ARENA_NEW(&set->arena, ConfigMetric, model->n_metrics)};
    if (!config.metrics)
        return error_out_of_memory(error);
    for (size_t i = 0; i < config.n_metrics; i++)
        config.metrics[i].name = model->metrics[i].name;

    int r = resolve_for_host(&config, host, &set->resolution, error);
    if (r < 0)
        return r;
    set->settings = (Settings){.selected = host->possible, .duty = 1};
    r = host_plan_new(&set->settings, set->resolution, host, NULL, &set->plan, error);
    if (r < 0)
        return r;
    *ret = TAKE(set);
    return 0;
}

MetricSet *metric_set_free(MetricSet *set) {
    if (!set)
        return NULL;
    host_plan_free(set->plan);
    resolution_free(set->resolution);
    arena_done(&set->arena);
    free(set);
    return NULL;
}

size_t metric_set_n_kinds(const MetricSet *set) {
    size_t n_kinds = 0;
    for (size_t i = 0; i < set->resolution->n_domains; i++)
        n_kinds += set->resolution->domains[i].scope == PMU_PER_CPU;
    return n_kinds;
}

const char *metric_set_core_type(const MetricSet *set, size_t kind) {
    return set->resolution->domains[kind].core_type;
}

const CpuSet *metric_set_cpus(const MetricSet *set, size_t kind) {
    const char *name = set->resolution->domains[kind].pmu_name;
    const Pmu *pmu = name ? host_find_pmu(set->host, name) : NULL;
    return pmu ? &pmu->cpus : &set->host->online;
}

static Bound bound_without_clusters(const MetricSet *set, const Domain *domain,
                                    const Metric *metric) {
    for (size_t core = 0; core < catalog_n_cores(set->catalog); core++) {
        const CoreModel *model = catalog_core(set->catalog, core);
        const ModelMetric *defined = model_find_metric(model, metric->name);
        if (strcmp(model->core_type ?: "", domain->core_type ?: "") == 0 && !defined->device)
            return defined->bound;
    }
    return metric->bound;
}

static CheckedMetric describe(const MetricSet *set, size_t domain_index, size_t metric_index) {
    const Domain *domain = &set->resolution->domains[domain_index];
    const Metric *metric = &domain->metrics[metric_index];
    const DomainPlan *planned = &set->plan->domains[domain_index];
    if (metric->unavailable.status != STATUS_OK)
        return (CheckedMetric){.why_not = metric->unavailable.cause};
    if (!host_plan_has_metric(set->plan, metric) || metric->n_parts > 1 ||
        metric->n_inputs > CHECKED_MAX_INPUTS)
        return (CheckedMetric){.why_not = "its events do not fit one group"};

    CheckedMetric checked = {
        .requests = metric->requests,
        .bound = bound_without_clusters(set, domain, metric),
        .bound_with_clusters = metric->bound,
        .n_inputs = metric->n_inputs,
        .formula = metric->formula,
        .device = model_find_metric(catalog_core(set->catalog, 0), metric->name)->device,
        .n_instances = domain->n_instances,
        .instances = domain->instances,
    };
    for (size_t i = 0; i < metric->n_inputs; i++) {
        const Event *event = &domain->events[metric->inputs[i].event];
        checked.labels[i] = event->label;
        size_t member = planned->plan->sets[metric->parts->set].members[i];
        checked.attributes[i] =
            attributes_for(planned, &planned->plan->members[member], &(Place){0}, i == 0);
        for (size_t total = 0; total < 2 && metric->kind != METRIC_GAUGE; total++)
            checked.weights[total][i] = metric->weights[total][i] * event->scale;
    }
    return checked;
}

CheckedMetric metric_set_find(const MetricSet *set, size_t kind, const char *name) {
    const ModelMetric *model = model_find_metric(catalog_core(set->catalog, 0), name);
    for (size_t i = model && (model->device || model->family.name) ? 0 : kind;
         i < set->resolution->n_domains; i++) {
        const Domain *domain = &set->resolution->domains[i];
        for (size_t metric = 0; metric < domain->n_metrics; metric++)
            if (strcmp(domain->metrics[metric].name, name) == 0)
                return describe(set, i, metric);
    }
    return (CheckedMetric){.why_not = "there is no such metric"};
}
