#include "catalog/metrics.h"

#include <limits.h>
#include <stdio.h>

#include "catalog/catalog.h"
#include "catalog/sources/vendor.h"

int catalog_load_metrics(const CpuId *cpu_id, MetricSources sources, MetricList **ret,
                         Buffer *warnings, Error *error) {
    CLEANUP(metric_list_free) MetricList *list = metric_list_new();
    if (!list)
        return error_out_of_memory(error);
    char folder[PATH_MAX];
    snprintf(folder, sizeof(folder), "%s" CATALOG_VENDOR_FOLDER, sources.root);
    int r =
        access(folder, F_OK) == 0 ? vendor_read_metrics(folder, cpu_id, list, warnings, error) : 0;
    for (size_t i = 0; r == 0 && i < sources.n_paths; i++)
        r = vendor_read_metrics(sources.paths[i], cpu_id, list, warnings, error);
    if (r < 0)
        return r;
    *ret = TAKE(list);
    return 0;
}
