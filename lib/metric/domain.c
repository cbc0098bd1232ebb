#include "metric/domain.h"

#include <string.h>

#include "base/text.h"
#include "config/config.h"

const char *metric_unit(const Metric *metric) {
    static const char *const units[] = {"bytes", "cycles", "hertz", "joules", "ratio", "seconds"};
    if (metric->unit || text_starts_with(metric->name, VENDOR_PREFIX))
        return metric->unit;
    /* By Prometheus's convention, a name ends in its unit. */
    const char *last_word = strrchr(metric->family.name ?: metric->name, '_');
    for (size_t i = 0; last_word && i < ARRAY_SIZE(units); i++)
        if (strcmp(last_word + 1, units[i]) == 0)
            return units[i];
    return metric->kind == METRIC_BANDWIDTH ? "bytes" : NULL;
}
