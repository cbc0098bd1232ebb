/* Builds a formula from values, operations and other formulas. */
#pragma once

#include "formula/formula.h"
#include "formula/operation.h"

/* A part of a draft. Equal parts are one, and operations on numbers are carried out at once. */
typedef unsigned Part;

/* After a function has run out of memory or passed a limit, those that return a Part do nothing,
 * and formula_draft_finish() reports the failure. */
typedef struct FormulaDraft FormulaDraft;

FormulaDraft *formula_draft_new(void); /* NULL when out of memory. */
FormulaDraft *formula_draft_free(FormulaDraft *draft);
DEFINE_CLEANUP(FormulaDraft, formula_draft_free);

/* Makes @draft leave out a term such as 0 * slots, and with it the input. */
void formula_draft_drop_zeros(FormulaDraft *draft);

Part formula_draft_number(FormulaDraft *draft, double number);
/* @operation has no operands. @name is copied, and is NULL for those that have none. */
Part formula_draft_leaf(FormulaDraft *draft, Operation operation, const char *name);
Part formula_draft_apply(FormulaDraft *draft, Operation operation, Part left, Part right);
Part formula_draft_if(FormulaDraft *draft, Part condition, Part then, Part otherwise);

/* Sets *ret to what a leaf that is no number stands for. Returns 0 or a negative errno. */
typedef int (*LeafBinder)(void *userdata, FormulaDraft *draft, Operation operation,
                          const char *name, Part *ret);

/* Copies @formula into @draft, with what @bind gives for each leaf; NULL keeps them all. Where a
 * condition becomes a number, @bind is not asked about the other branch. Returns 0 or the failure
 * of @bind. */
int formula_draft_copy(FormulaDraft *draft, const Formula *formula, LeafBinder bind, void *userdata,
                       Part *ret);

/* Makes a formula of @root, which the caller owns. Returns 0, -ENOMEM, or -EINVAL for a limit, with
 * a message that has no origin. */
int formula_draft_finish(const FormulaDraft *draft, Part root, Formula **ret, Error *error);

/* The rest is private to this folder. */

struct Node;

/* Returns 0, or the failure that formula_draft_finish() would report for what has been added. */
int formula_draft_check(const FormulaDraft *draft, Error *error);
/* Raises the limit of FORMULA_MAX_NAMES to @n_names, which is at most FORMULA_MAX_INPUTS. */
void formula_draft_allow_names(FormulaDraft *draft, size_t n_names);
/* Adds a copy of @node of @formula, which gets the @operands in place of its own. */
Part formula_draft_node(FormulaDraft *draft, const Formula *formula, const struct Node *node,
                        const Part *operands);
/* Does what formula_draft_copy() does, for the node with the index @root. */
int formula_draft_copy_node(FormulaDraft *draft, const Formula *formula, unsigned root,
                            LeafBinder bind, void *userdata, Part *ret);
