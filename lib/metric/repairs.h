/* Private to this folder: where a vendor's formula, taken by the letter, gives a wrong number. The
 * rules go by what a formula is, and so hold for models and releases that are yet to come. Pure.
 * docs/vendor-metrics.md lists them for users. */
#pragma once

#include "catalog/sources/metric_list.h"
#include "formula/formula.h"

#define REPAIRS_FACTOR_SIZE 128

/* What a reader should know of a value, as bits. */
typedef enum Repair {
    REPAIR_TSC_OF_ONE_CPU = 1 << 0,
    REPAIR_RESIDENCY = 1 << 1,
    REPAIR_TIME = 1 << 2,
    REPAIR_SCOPE = 1 << 3,
    REPAIR_ENERGY = 1 << 4,
    REPAIR_FILTER = 1 << 5,
    REPAIR_MEAN_LATENCY = 1 << 6,
    REPAIR_PER_SECOND = 1 << 7,
    REPAIR_DIVISOR = 1 << 8,
} Repair;

/* Returns the formula that @name really stands for in @parsed, which is that of @metric, or NULL
 * if it stands for itself. Like the next function, it adds what it did to *repairs. */
const char *repairs_rewrite_name(const VendorMetric *metric, const Formula *parsed,
                                 const char *name, unsigned *repairs);
/* Corrects the event @spec, which has room for one more byte, in place. */
void repairs_correct_spec(char *spec, unsigned *repairs);
/* Writes what must follow @formula, which is that of @metric with all names bound, to give it the
 * right dimensions, such as " * seconds". Returns those repairs, which for most are none. */
unsigned repairs_find_factor(const VendorMetric *metric, const Formula *formula, bool is_uncore,
                             char out[static REPAIRS_FACTOR_SIZE]);
/* Returns whether @formula is a power, made only of RAPL's energies. */
bool repairs_is_power(const Formula *formula);

/* Returns the unit in which @metric is served, which may be NULL, and sets *ret_factor to what its
 * formula must be multiplied by for that. */
const char *repairs_find_unit(const VendorMetric *metric, unsigned repairs, double *ret_factor);

/* Sets *ret to a sentence for each of the @repairs, or to NULL for none. Returns 0 or -ENOMEM. */
int repairs_describe(unsigned repairs, Arena *arena, const char **ret);
