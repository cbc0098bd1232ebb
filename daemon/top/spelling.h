/* How pmu_top spells numbers, beyond the status page's figures. What is not known is "-". */
#pragma once

#include <cJSON.h>
#include <math.h>

#include "canvas.h"
#include "summary/figure.h"

/* Calls @figure unless @value is NaN. */
Figure spell(Figure (*figure)(double), double value);
Figure figure_node(double number); /* "node 1" */
Figure figure_cpus(double cpus);   /* "1.50" */
Figure figure_bytes(double bytes); /* "12.3 GiB" */

/* These take an entry of the document's metrics, which decides the unit. */
bool metric_is_share(const cJSON *metric);
/* Whether its figures show their unit. */
bool metric_has_symbol(const cJSON *metric);
/* The first node's rates if it is a total, such as bytes read and written; NULL if it has values.
 */
const cJSON *metric_rates(const cJSON *metric);
Figure spell_value(const cJSON *metric, double value);
Figure spell_rate(const cJSON *metric, double rate);
/* The value of @row with its bound and two standard errors: ">36.5 % ±0.4". One that takes turns
 * and has no standard error gets "±?", so that it does not pass for exact. */
Figure spell_estimate(const Canvas *canvas, const cJSON *metric, const cJSON *row);
