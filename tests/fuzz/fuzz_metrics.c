/* A file of metrics of any kind, all the way from its text to formulas that are cut into groups. */
#include <math.h>

#include "base/text.h"
#include "catalog/metrics.h"
#include "config/load.h"
#include "fuzz.h"
#include "metric/resolve.h"
#include "plan/cut.h"
#include "vendor_source.h"

#define MAX_ASKED 16

static void check_metric(const Metric *metric) {
    const char *texts[] = {metric->help, metric->expr, metric->unit};
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        REQUIRE(!texts[i] || (utf8_is_valid(texts[i]) && !strpbrk(texts[i], "\n\033")));
    REQUIRE(metric->name[strspn(metric->name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0');
    REQUIRE(metric->formula ? metric->n_parts > 0 : metric->unavailable.cause != NULL);
    double inputs[FORMULA_MAX_INPUTS];
    for (size_t i = 0; i < metric->n_inputs; i++) {
        inputs[i] = (double)i + 1;
        /* A negative weight would make an exported total fall. */
        for (size_t side = 0; side < 2 && metric->kind != METRIC_GAUGE; side++)
            REQUIRE(isfinite(metric->weights[side][i]) && metric->weights[side][i] >= 0);
    }
    REQUIRE(!metric->formula ||
            !isinf(formula_evaluate(metric->formula, inputs, &(FormulaScope){2, 8, 4, 2, 1, 6})));
}

static void resolve_all(const MetricList *list, const char *path, const CpuId *cpu_id) {
    CLEANUP(config_free) Config *config = NULL;
    CLEANUP(resolution_free) Resolution *resolution = NULL;
    Error error = {0};
    REQUIRE(config_parse("{}", 2, NULL, NULL, &config, &error) == 0);
    CLEANUP(name_map_done) NameMap names = {0};
    ConfigMetric entries[MAX_ASKED];
    for (size_t i = 0; i < metric_list_size(list) && names.n_names < MAX_ASKED; i++) {
        const char *name =
            arena_printf(&config->arena, VENDOR_MARK "%s", metric_list_get(list, i)->name);
        entries[names.n_names] = (ConfigMetric){.name = name, .optional = true};
        REQUIRE(name && name_map_put(&names, name, 0) == 0);
    }
    config->metrics = entries;
    config->n_metrics = names.n_names;
    config->event_sources = &path;
    config->n_event_sources = 1;
    if (!fuzz_accepted(resolve_for_cpu(config, cpu_id, &resolution, &error), &error, path))
        return;
    REQUIRE(plan_cut_metrics(resolution, &error) == 0);
    for (size_t d = 0; d < resolution->n_domains; d++)
        for (size_t i = 0; i < resolution->domains[d].n_metrics; i++)
            check_metric(&resolution->domains[d].metrics[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const VendorSource source = {
        .input_path = "model/metrics.json",
        .cpu_ids = {"GenuineIntel-6-97", "GenuineIntel-6-55-4", "0x410fd0c0"},
        .other_files = {{"mapfile.csv", "Family-model,Version,Filename,EventType\n"},
                        {"common.json",
                         "[{\"MetricName\": \"ipc\", \"ScaleUnit\": \"1percent\"}]"}},
    };
    CpuId cpu_id;
    const char *path = fuzz_write_source(&source, data, size, &cpu_id);
    CLEANUP(metric_list_free) MetricList *list = NULL;
    CLEANUP(buffer_done) Buffer warnings = {0};
    Error error = {0};
    int r = catalog_load_metrics(&cpu_id, (MetricSources){"/nonexistent", &path, 1}, &list,
                                 &warnings, &error);
    if (fuzz_accepted(r, &error, path) && metric_list_size(list) > 0)
        resolve_all(list, path, &cpu_id);
    return 0;
}
