#include "spelling.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "document.h"

#define FULL_COVERAGE 0.99

Figure spell(Figure (*figure)(double), double value) {
    return isnan(value) ? (Figure){"-"} : figure(value);
}

Figure figure_node(double number) {
    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "node %.0f", number);
    return figure;
}

Figure figure_cpus(double cpus) {
    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.*f", cpus < 99.995 ? 2 : 0, cpus);
    return figure;
}

Figure figure_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
        bytes /= 1024;
    Figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.*f" NBSP "%s", unit > 0 && bytes < 99.95, bytes,
             units[unit]);
    return figure;
}

static Figure with_unit(double value, const char *unit) {
    Figure number = figure_number(value), figure;
    snprintf(figure.text, sizeof(figure.text), "%.30s%s%.8s", number.text,
             strstr(number.text, NBSP) || *unit == '/' ? "" : NBSP, unit);
    return figure;
}

/* A value is multiplied by the factor before it gets the symbol. */
typedef struct Unit {
    const char *name, *symbol, *rate_symbol;
    double factor;
} Unit;

static const Unit *unit_of(const cJSON *metric) {
    static const Unit units[] = {
        {"bytes", "B", "B/s", 1},
        {"hertz", "Hz", "/s", 1},
        {"joules", "J", "W", 1},
        {"seconds", "ns", "s/s", 1e9},
    };
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (text_is(metric, "unit", units[i].name))
            return &units[i];
    return text_is(metric, "kind", "bandwidth") ? &units[0] : NULL;
}

bool metric_is_share(const cJSON *metric) {
    return text_ends_with(text_of(metric, "name"), "_ratio") || text_is(metric, "unit", "ratio");
}

bool metric_has_symbol(const cJSON *metric) {
    return metric_is_share(metric) || unit_of(metric);
}

/* A latency reads best in nanoseconds, and any longer time in seconds. */
static double factor_for(const cJSON *metric, double value) {
    const Unit *unit = unit_of(metric);
    return unit && fabs(value * unit->factor) < 999.5 ? unit->factor : 1;
}

Figure spell_value(const cJSON *metric, double value) {
    const Unit *unit = unit_of(metric);
    if (isnan(value))
        return (Figure){"-"};
    if (metric_is_share(metric))
        return figure_percent(value);
    if (!unit)
        return figure_number(value);
    double factor = factor_for(metric, value);
    return with_unit(value * factor, factor == unit->factor ? unit->symbol : "s");
}

Figure spell_rate(const cJSON *metric, double rate) {
    const Unit *unit = unit_of(metric);
    return isnan(rate) ? (Figure){"-"} : with_unit(rate, unit ? unit->rate_symbol : "/s");
}

const cJSON *metric_rates(const cJSON *metric) {
    const cJSON *rates = member_of(cJSON_GetArrayItem(list_of(metric, "nodes"), 0), "rates");
    return cJSON_IsObject(rates) && rates->child && !member_of(rates, "numerator") ? rates : NULL;
}

Figure spell_estimate(const Canvas *canvas, const cJSON *metric, const cJSON *row) {
    double value = number_of(row, "value"), margin = 2 * number_of(row, "standard_error");
    Figure number = spell_value(metric, value), figure;
    if (isnan(value))
        return number;
    double factor = factor_for(metric, value);
    const char *bound = text_is(metric, "bound", "lower")   ? ">"
                        : text_is(metric, "bound", "upper") ? "<"
                                                            : "";
    Figure error =
        figure_margin(metric_is_share(metric) ? "_ratio" : "", value * factor, margin * factor);
    bool is_unknown = isnan(margin) && number_of(row, "coverage") < FULL_COVERAGE;
    const char *sign = canvas->is_utf8 ? NBSP "±" : NBSP "+-";
    /* Less than 0.1 % of at least that much would read as "><0.1 %". */
    snprintf(figure.text, sizeof(figure.text), "%s%.20s%s%.20s", number.text[0] == '<' ? "" : bound,
             number.text, margin > 0 || is_unknown ? sign : "",
             margin > 0   ? error.text
             : is_unknown ? "?"
                          : "");
    return figure;
}
