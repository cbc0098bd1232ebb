#include "commands/metric_rows.h"

#include <fnmatch.h>

#include "base/text.h"
#include "catalog/metrics.h"
#include "metric/resolve.h"
#include "metric/vendor_text.h"
#include "plan/cut.h"
#include "plan/host_planner.h"

typedef struct Search {
    const Listing *listing;
    Arena *arena;
    const char *const *patterns;
    size_t n_patterns;
    bool *has_matched;
    MetricRows *all;
    Error *error;
} Search;

static bool matches(const char *pattern, const char *name) {
    return name && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool matches_vendors(const char *pattern, const VendorMetric *metric) {
    pattern += text_starts_with(pattern, VENDOR_MARK) ? strlen(VENDOR_MARK) : 0;
    return matches(pattern, metric->name) || matches(pattern, metric->perf_name) ||
           metric_is_in_group(metric, pattern);
}

static int offer(const Search *search, MetricRow row, const VendorMetric *vendors) {
    bool is_wanted = search->n_patterns == 0;
    for (size_t i = 0; i < search->n_patterns; i++) {
        const char *pattern = search->patterns[i], *name = row.metric.name;
        bool is_custom = text_starts_with(name, CUSTOM_PREFIX);
        if (matches(pattern, name) || matches(pattern, row.metric.set) ||
            matches(pattern, row.served_name) ||
            (is_custom && matches(pattern, name + strlen(CUSTOM_PREFIX))) ||
            (vendors && matches_vendors(pattern, vendors)))
            is_wanted = search->has_matched[i] = true;
    }
    MetricRows *all = search->all;
    if (is_wanted && !ARRAY_RESERVE(all->rows, all->capacity, all->n_rows + 1))
        return error_out_of_memory(search->error);
    if (is_wanted)
        all->rows[all->n_rows++] = row;
    return 0;
}

static int offer_builtins(const Search *search) {
    const Catalog *catalog = search->listing->catalog;
    int r = 0;
    for (size_t i = 0; i < catalog_core(catalog, 0)->n_metrics; i++)
        for (size_t core = 0; r == 0 && core < catalog_n_cores(catalog); core++) {
            const CoreModel *model = catalog_core(catalog, core);
            MetricRow row = {model->metrics[i], model->core_type, .status = "supported"};
            if (row.metric.device) {
                row = (MetricRow){model->metrics[i], .status = "depends_on_host"};
            } else if (!row.metric.expr) {
                row.status = "unsupported";
                row.reason = row.metric.caveat ?: "this CPU has no events for it";
            }
            r = row.metric.device && core > 0 ? 0 : offer(search, row, NULL);
        }
    return r;
}

static int offer_configured(const Search *search, const ConfigMetric *entry) {
    int r = entry->cpu_id
                ? catalog_cpu_matches(search->listing->catalog, entry->cpu_id, search->error)
                : 1;
    if (r <= 0 || !entry->expr)
        return MIN(r, 0);
    const char *name = arena_printf(search->arena, CUSTOM_PREFIX "%s", entry->name);
    MetricRow row = {{.name = name, .help = entry->help, .expr = entry->expr},
                     .status = "configured"};
    return name ? offer(search, row, NULL) : error_out_of_memory(search->error);
}

static int offer_vendors(const Search *search, const VendorMetric *metric) {
    const Catalog *catalog = search->listing->catalog;
    MetricRow row = {
        .metric = {.name = arena_printf(search->arena, VENDOR_MARK "%s", metric->name),
                   .help = metric->help,
                   .expr = vendor_text_of_formula(metric, 1, "", search->arena)},
        .status = "unsupported",
        .served_name = config_vendor_name(search->arena, metric->name),
        .groups = metric->groups,
        .origin = metric->origin,
    };
    if (!row.metric.name || !row.metric.expr || !row.served_name)
        return error_out_of_memory(search->error);
    for (size_t core = 0; metric->pmu_name && core < catalog_n_cores(catalog); core++)
        if (strcmp(metric->pmu_name, catalog_vendor_unit(catalog, core)) == 0)
            row.core_type = catalog_core(catalog, core)->core_type;
    return offer(search, row, metric);
}

static int offer_all(const Search *search) {
    const Listing *listing = search->listing;
    const Config *config = listing->config;
    MetricRows *all = search->all;
    MetricSources sources = {"", config->event_sources, config->n_event_sources};
    int r = offer_builtins(search);
    for (size_t i = 0; r == 0 && i < config->n_metrics; i++)
        r = offer_configured(search, &config->metrics[i]);
    if (r == 0)
        r = catalog_load_metrics(&listing->cpu_id, sources, &all->vendors, &all->warnings,
                                 search->error);
    for (size_t i = 0; r == 0 && i < metric_list_size(all->vendors); i++)
        if (metric_list_is_current(all->vendors, metric_list_get(all->vendors, i)))
            r = offer_vendors(search, metric_list_get(all->vendors, i));
    return r;
}

static bool is_builtin(const MetricRow *row) {
    return !row->served_name && strcmp(row->status, "configured") != 0;
}

static void take_outcome(MetricRow *row, const HostPlan *plan) {
    bool is_found = false;
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        for (size_t i = 0; !is_found && i < it->domain->n_metrics; i++) {
            const Metric *metric = &it->domain->metrics[i];
            const char *core_type = it->domain->core_type;
            is_found = strcmp(metric->name, row->served_name ?: row->metric.name) == 0 &&
                       (!row->core_type || !core_type || strcmp(row->core_type, core_type) == 0);
            if (!is_found)
                continue;
            bool is_planned = host_plan_has_metric(plan, metric);
            row->planned = is_planned ? metric : NULL;
            row->resolution = plan->resolution;
            row->reason = is_planned || row->metric.device ? NULL : it->metric_unavailable[i].cause;
        }
    if (!row->planned)
        return;
    row->unit = metric_unit(row->planned);
    row->metric.caveat = row->planned->caveat ?: row->metric.device ? row->metric.caveat : NULL;
    if (row->metric.device)
        row->metric.expr = row->planned->expr;
    if (row->served_name) {
        row->status = "supported";
        row->metric.expr = row->planned->expr;
    }
}

/* Sets the entries of @config to those that ask for the rows of one sort, each as optional. */
static int ask_for_rows(const Search *search, bool builtins, Config *config) {
    const MetricRows *all = search->all;
    const Config *own = search->listing->config;
    config->metrics = ARENA_NEW(search->arena, ConfigMetric, all->n_rows + own->n_metrics);
    config->events = ARENA_NEW(search->arena, ConfigEvent, own->n_events);
    CLEANUP(name_map_done) NameMap asked = {0};
    if (!config->metrics || !config->events)
        return error_out_of_memory(search->error);
    config->n_metrics = config->n_events = 0;
    bool has_custom = false;
    for (const MetricRow *row = all->rows; row < all->rows + all->n_rows; row++) {
        has_custom |= !builtins && strcmp(row->status, "configured") == 0;
        bool is_wanted = builtins ? strcmp(row->status, "supported") == 0 || row->metric.device
                                  : row->served_name != NULL;
        if (!is_wanted || name_map_get(&asked, row->metric.name, NULL))
            continue;
        if (name_map_put(&asked, row->metric.name, 0) < 0)
            return error_out_of_memory(search->error);
        config->metrics[config->n_metrics++] =
            (ConfigMetric){.name = row->metric.name, .optional = true};
    }
    for (size_t i = 0; has_custom && i < own->n_metrics; i++) {
        config->metrics[config->n_metrics] = own->metrics[i];
        config->metrics[config->n_metrics].optional = true;
        config->n_metrics += own->metrics[i].expr != NULL;
    }
    for (; has_custom && config->n_events < own->n_events; config->n_events++) {
        config->events[config->n_events] = own->events[config->n_events];
        config->events[config->n_events].optional = true;
    }
    return 0;
}

/* Built-in metrics are listed as the CPU's table has them, and the others as this host would. */
static int plan_rows(const Search *search, bool builtins, Resolution **ret) {
    const Listing *listing = search->listing;
    const Host *host = builtins ? NULL : listing->host;
    Error *error = search->error;
    Config config = *listing->config;
    config.n_event_sources = builtins ? 0 : config.n_event_sources;
    config.cgroups = (CgroupsConfig){0};
    int r = ask_for_rows(search, builtins, &config);
    if (r < 0 || config.n_metrics == 0)
        return r;

    Settings settings;
    CLEANUP(host_plan_free) HostPlan *plan = NULL;
    r = settings_from_config(&config, host, search->arena, &settings, error);
    if (r >= 0)
        r = host ? resolve_for_host(&config, host, ret, error)
                 : resolve_for_cpu(&config, &listing->cpu_id, ret, error);
    if (r >= 0)
        r = plan_cut_metrics(*ret, error);
    if (r >= 0)
        r = host_plan_new(&settings, *ret, host, NULL, &plan, error);
    for (MetricRow *row = search->all->rows;
         r >= 0 && row < search->all->rows + search->all->n_rows; row++) {
        if (is_builtin(row) != builtins || (builtins && !row->metric.expr && !row->metric.device))
            continue;
        take_outcome(row, plan);
        if (row->reason && !(row->reason = arena_strdup(search->arena, row->reason)))
            r = error_out_of_memory(error);
        if (row->served_name && !row->planned && !row->reason)
            row->reason = "another metric of the sources is served under the same name";
    }
    return MIN(r, 0);
}

int metric_rows_collect(const Listing *listing, const char *const *patterns, size_t n_patterns,
                        MetricRows *all, Error *error) {
    Arena *arena = &listing->config->arena;
    Search search = {listing, arena, patterns, n_patterns, ARENA_NEW(arena, bool, n_patterns),
                     all,     error};
    int r = search.has_matched ? offer_all(&search) : error_out_of_memory(error);
    for (size_t i = 0; r == 0 && i < n_patterns; i++)
        if (!search.has_matched[i])
            return error_set(error, -ENOENT, NO_ORIGIN, "no metric of %s matches '%s'; %s",
                             listing->cpu_id.text, patterns[i],
                             metric_list_size(all->vendors) > 0
                                 ? "search with a glob, such as '*memory*'"
                                 : "--source and event_sources add a vendor's metrics");
    if (r == 0)
        r = plan_rows(&search, true, &all->of_builtins);
    return r < 0 ? r : plan_rows(&search, false, &all->of_others);
}

void metric_rows_done(MetricRows *all) {
    free(all->rows);
    metric_list_free(all->vendors);
    resolution_free(all->of_builtins);
    resolution_free(all->of_others);
    buffer_done(&all->warnings);
}
