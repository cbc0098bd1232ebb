/* The metrics that vendors define for one CPU. They are read apart from the events, and only by
 * whoever needs one. */
#pragma once

#include "base/buffer.h"
#include "catalog/sources/metric_list.h"
#include "host/cpu_id.h"

/* The same as catalog_load() takes. */
typedef struct MetricSources {
    const char *root;
    const char *const *paths;
    size_t n_paths;
} MetricSources;

/* The caller owns *ret. Each warning is a line in @warnings. Returns 0, -ENOMEM, or another errno
 * if a source is broken or cannot be read. */
int catalog_load_metrics(const CpuId *cpu_id, MetricSources sources, MetricList **ret,
                         Buffer *warnings, Error *error);
