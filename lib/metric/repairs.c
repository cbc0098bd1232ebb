#include "metric/repairs.h"

#include <string.h>

#include "base/text.h"
#include "formula/shape.h"

#define TSC_OF_ONE_CPU "{msr/tsc/} / #num_cpus"

static bool has_input_from(const Formula *formula, const char *start) {
    for (size_t i = 0; i < formula_n_inputs(formula); i++)
        if (text_starts_with(formula_input(formula, i), start))
            return true;
    return false;
}

const char *repairs_rewrite_name(const VendorMetric *metric, const Formula *parsed,
                                 const char *name, unsigned *repairs) {
    /* Intel's top-down formulas divide it by the seconds, so there it is a count. */
    if (metric->perf_name && strcmp(name, "SYSTEM_TSC_FREQ") == 0)
        return TSC_OF_ONE_CPU;
    bool is_tsc = strcasecmp(name, "TSC") == 0 || strcasecmp(name, "msr@tsc@") == 0;
    if (!is_tsc || formula_needs_scope_size(parsed))
        return NULL;
    /* To these PMUs a die is whatever has one counter: a core, a module or a package. */
    if (has_input_from(parsed, "cstate_")) {
        *repairs |= REPAIR_RESIDENCY;
        return TSC_OF_ONE_CPU " * #num_dies";
    }
    if (!formula_multiplies_by(parsed, name))
        return NULL;
    *repairs |= REPAIR_TSC_OF_ONE_CPU;
    return TSC_OF_ONE_CPU;
}

/* Linux 6.1 gives the filter of Skylake-SP's CHA as "config", which the event then overwrites. */
void repairs_correct_spec(char *spec, unsigned *repairs) {
    char *config = strstr(spec, ",config=");
    if (!config || !strstr(spec, "cha/event="))
        return;
    char *equals = strchr(config, '=');
    memmove(equals + 1, equals, strlen(equals) + 1);
    *equals = '1';
    *repairs |= REPAIR_FILTER;
}

static bool name_has(const VendorMetric *metric, const char *word) {
    return strcasestr(metric->name, word);
}

static bool is_rate(const VendorMetric *metric) {
    const char *unit = metric->unit ?: "";
    return name_has(metric, "_bw") || name_has(metric, "bandwidth") || text_ends_with(unit, "/s") ||
           text_ends_with(unit, "/sec");
}

/* Such a quantity is the same for a longer window, and for two like sockets as for one. */
static bool is_intensive(const VendorMetric *metric) {
    return name_has(metric, "latency") || name_has(metric, "freq") ||
           name_has(metric, "utilization");
}

static bool is_percentage(const VendorMetric *metric) {
    const char *unit = metric->unit ?: "";
    return unit[0] == '%' || strncasecmp(unit, "percent", strlen("percent")) == 0;
}

/* In "(a if c else b / d)" the divisor was meant for both, if a share would else be a count. */
static bool find_stray_divisor(const char *expr, char out[static REPAIRS_FACTOR_SIZE]) {
    const char *divisor = strrchr(expr, '/'), *otherwise = strstr(expr, " else ");
    if (!divisor || !otherwise || divisor < otherwise)
        return false;
    size_t length = 1 + strcspn(divisor + 1, "()+-*,");
    if (strcmp(divisor + length, ")") != 0 || length >= REPAIRS_FACTOR_SIZE - 1)
        return false;
    snprintf(out, REPAIRS_FACTOR_SIZE, " %.*s", (int)length, divisor);
    return true;
}

unsigned repairs_find_factor(const VendorMetric *metric, const Formula *formula, bool is_uncore,
                             char out[static REPAIRS_FACTOR_SIZE]) {
    Growth growth = formula_growth(formula);
    if (growth.is_mixed)
        return 0;
    if (growth.with_window == 1 && is_percentage(metric))
        return find_stray_divisor(metric->expr, out) ? REPAIR_DIVISOR : 0;

    const char *time = "", *scope = "";
    if (growth.with_window == 1 && is_rate(metric))
        time = " / seconds";
    else if (growth.with_window == -1 && is_intensive(metric))
        time = " * seconds";
    if (growth.with_window == 0 && growth.with_scope == 1 && is_uncore && name_has(metric, "freq"))
        scope = " / #num_dies";
    else if ((growth.with_scope == -1 && is_intensive(metric)) ||
             (growth.with_scope == 0 && name_has(metric, "cpus_utilized")))
        scope = is_uncore ? " * #num_dies" : " * #num_cpus";
    snprintf(out, REPAIRS_FACTOR_SIZE, "%s%s", time, scope);
    return (*time ? REPAIR_TIME : 0U) | (*scope ? REPAIR_SCOPE : 0U);
}

bool repairs_is_power(const Formula *formula) {
    for (size_t i = 0; i < formula_n_inputs(formula); i++)
        if (!text_starts_with(formula_input(formula, i), "power/energy-"))
            return false;
    Growth growth = formula_growth(formula);
    return formula_n_inputs(formula) > 0 && growth.with_window == 0 && growth.with_scope == 1;
}

const char *repairs_find_unit(const VendorMetric *metric, unsigned repairs, double *ret_factor) {
    const char *unit = metric->unit ?: "";
    *ret_factor = metric->scale;
    if (is_percentage(metric)) {
        *ret_factor /= 100;
        return "ratio";
    }
    if (repairs & REPAIR_ENERGY) {
        *ret_factor = 1;
        return "W";
    }
    /* Zen 4's file has the unit of Zen 3's other formula. Zen 5's has it right. */
    if (strcmp(unit, "core clocks") == 0 && strstr(metric->expr ?: "", "l3_xi_sampled_latency"))
        return "ns";
    return metric->unit;
}

int repairs_describe(unsigned repairs, Arena *arena, const char **ret) {
    static const char *const sentences[] = {
        "The frequency comes from one CPU's TSC, where perf sums all CPUs'.",
        "It is the mean over the cores or packages, so the TSC counts once for each.",
        "The vendor's formula is off by the window's seconds, which is corrected.",
        "The vendor's formula is off by the number of CPUs or dies, which is corrected.",
        "It takes the kernel's joules, where the vendor's formula expects the register's units.",
        "The vendor's filter is moved from config to config1, where the kernel reads it.",
        "It takes Intel's mean retirement latencies, and does not sample this host's.",
        "It is a count that may fall, so it is served per second and not as a counter.",
        "The vendor's formula divides only one of its two branches, which is corrected.",
    };
    *ret = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(sentences); i++) {
        if (!(repairs >> i & 1))
            continue;
        *ret = *ret ? arena_printf(arena, "%s %s", *ret, sentences[i]) : sentences[i];
        if (!*ret)
            return -ENOMEM;
    }
    return 0;
}
