/* What kind of quantity a formula is. */
#pragma once

#include "formula/formula.h"

/* Returns whether @formula is A / B, where A and B are sums of inputs with non-negative weights. If
 * it is, @numerator and @denominator each receive one weight for each input. */
bool formula_as_ratio(const Formula *formula, double *numerator, double *denominator);
/* Does the same for a formula that is one such sum. */
bool formula_as_sum(const Formula *formula, double *weights);

/* Returns whether @formula multiplies the input @name by something that is not just a number. */
bool formula_multiplies_by(const Formula *formula, const char *name);

/* The power of two by which a value grows when the window, or the scope, is doubled. A count has
 * 1 and 1, a rate 0 and 1, and a share 0 and 0. */
typedef struct Growth {
    int with_window, with_scope;
    bool is_mixed; /* It adds terms that grow differently, so the powers mean nothing. */
} Growth;

Growth formula_growth(const Formula *formula);
