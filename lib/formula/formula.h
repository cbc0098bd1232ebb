/* Arithmetic over named inputs, in the language of perf's metrics and Intel's. Pure.
 *
 * A parsed formula is not yet tied to a CPU: a name may turn out to be another metric, and a
 * question such as #SMT_on has no answer. draft.h puts those in, and shape.h says what kind of
 * quantity the result is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "formula/limits.h"

/* The name of an input that was written in square brackets ends in this, as no other can. */
#define FORMULA_PER_SECOND "{per second}"

typedef struct Formula Formula;

/* What one value is for: the time that its inputs span, and the size of its scope. */
typedef struct FormulaScope {
    double seconds;
    double cpus, cores, dies, packages;
    double units; /* Those of the uncore PMU that count in it, or else its CPUs. */
} FormulaScope;

/* Parses @text into *ret, which the caller owns. Returns 0, -ENOMEM, or -EINVAL with a message that
 * names the column and has no origin. */
int formula_parse(const char *text, Formula **ret, Error *error);
Formula *formula_free(Formula *formula);
DEFINE_CLEANUP(Formula, formula_free);

/* The inputs of @formula are its distinct names, without braces and backslashes, in the order of
 * their first use. A bare `seconds` is not an input. */
size_t formula_n_inputs(const Formula *formula);
const char *formula_input(const Formula *formula, size_t index);

/* Returns how many distinct values and operations @formula has. Its memory and the time to evaluate
 * it grow with that number. */
size_t formula_n_nodes(const Formula *formula);
/* Returns whether @formula needs more of its scope than the seconds. */
bool formula_needs_scope_size(const Formula *formula);
bool formula_equal(const Formula *a, const Formula *b);

/* Returns the value of @formula, given one value in @inputs for each input. The result is NaN if a
 * part that it depends on divides by zero, is not finite or is an open question. It allocates
 * nothing. */
double formula_evaluate(const Formula *formula, const double *inputs, const FormulaScope *scope);
