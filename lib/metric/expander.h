/* Private to this folder: writes out a user's or a vendor's formula until only events are left.
 *
 * A name in a user's formula is the first of: an entry of "events", a constant, an event, a metric
 * of the config, a built-in metric and a vendor's metric. In a vendor's formula it is a constant,
 * another metric of the vendor or an event. Each metric is written out once for each kind of core,
 * however many others refer to it. */
#pragma once

#include "catalog/sources/metric_list.h"
#include "metric/inputs.h"

typedef struct Expander Expander;

/* It lives as long as the expander. */
typedef struct Expansion {
    const Formula *formula; /* Its inputs are keys of the expander's Inputs. */
    unsigned repairs;       /* Those of repairs.h, made here or in what it refers to. */
    const char *factor;     /* What a repair has put after the vendor's text. */
} Expansion;

Expander *expander_new(Builder *builder); /* NULL when out of memory. */
Expander *expander_free(Expander *expander);
DEFINE_CLEANUP(Expander, expander_free);

Inputs *expander_inputs(Expander *expander);
/* Sets *ret to the vendors' metrics, which are read at the first call. */
int expander_load_metrics(Expander *expander, const MetricList **ret);
/* Returns the vendor's metric @name for the kind of core @kind, or NULL. It follows the above. */
const VendorMetric *expander_find_metric(const Expander *expander, size_t kind, const char *name);

/* These return 0, -EOPNOTSUPP if this host cannot measure the metric, or a fault of the config or
 * of the vendor's file. The message has no origin. */
int expander_expand_custom(Expander *expander, size_t kind, const ConfigMetric *entry,
                           const Expansion **ret);
/* The value is that before the vendor's ScaleUnit, as other formulas take it. */
int expander_expand_vendors(Expander *expander, size_t kind, const VendorMetric *metric,
                            const Expansion **ret);
