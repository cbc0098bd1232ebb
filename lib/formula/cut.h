/* Cuts a formula whose inputs cannot all be counted at once into groups that can. */
#pragma once

#include "formula/formula.h"

/* Returns whether the inputs with the indices @inputs can be counted at once. If they can, so can
 * any fewer. */
typedef bool (*InputsFit)(void *userdata, const size_t *inputs, size_t n_inputs);

/* An input of a formula that has been cut. */
typedef struct CutInput {
    size_t original; /* Its index in the formula that was cut. */
    size_t group;
} CutInput;

/* Sets *ret, which the caller owns, to a formula with the value of @formula, in which an input is
 * repeated for each group that counts it. @ret_inputs has room for FORMULA_MAX_INPUTS.
 *
 * Any part that fits stays in one group, so a ratio gets its own cycles, and a sum over a common
 * divisor becomes a sum of ratios. Of the rest, the terms of a difference come together first, as
 * a difference of counts from different turns has by far the largest error.
 *
 * Returns 1, 0 if @formula fits as it is or cannot be cut, or -ENOMEM. */
int formula_cut(const Formula *formula, InputsFit fits, void *userdata, Formula **ret,
                CutInput *ret_inputs);
