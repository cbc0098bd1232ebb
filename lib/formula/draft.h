/* Builds a formula from values, operations and other formulas. */
#pragma once

#include "formula/formula.h"

typedef enum Operation {
    OP_NUMBER,
    OP_SECONDS, /* These six are the members of FormulaScope. */
    OP_CPUS,
    OP_CORES,
    OP_DIES,
    OP_UNITS,
    OP_PACKAGES,

    OP_SMT_ON, /* These are questions about the host. */
    OP_CORE_WIDE,
    OP_HAS_PMEM,
    OP_TSC_FREQUENCY,
    OP_SLOTS,
    OP_HAS_EVENT, /* These questions, and the inputs, have a name. */
    OP_SOURCE_COUNT,
    OP_IS_CPU,
    OP_INPUT,

    OP_ADD, /* These have two operands. */
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_LESS, /* These give 1 or 0. */
    OP_GREATER,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
    OP_XOR,

    OP_IF, /* A condition and two values. */
} Operation;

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
