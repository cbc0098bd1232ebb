#include "formula/formula.h"

#include <math.h>
#include <string.h>

#include "formula/node.h"

Formula *formula_free(Formula *formula) {
    free(formula);
    return NULL;
}

size_t formula_n_inputs(const Formula *formula) {
    return formula->n_inputs;
}

const char *formula_input(const Formula *formula, size_t index) {
    return formula->names[index];
}

size_t formula_n_nodes(const Formula *formula) {
    return formula->n_nodes;
}

bool formula_needs_scope_size(const Formula *formula) {
    return formula->needs_scope_size;
}

bool formula_equal(const Formula *a, const Formula *b) {
    bool equal = a->n_nodes == b->n_nodes && a->n_names == b->n_names &&
                 memcmp((const char *)a->nodes, b->nodes, a->n_nodes * sizeof(Node)) == 0;
    for (size_t i = 0; equal && i < a->n_names; i++)
        equal = strcmp(a->names[i], b->names[i]) == 0;
    return equal;
}

static double calculate(Operation operation, double left, double right) {
    switch (operation) {
    case OP_ADD:
        return left + right;
    case OP_SUBTRACT:
        return left - right;
    case OP_MULTIPLY:
        return left * right;
    case OP_DIVIDE:
        return right == 0 ? NAN : left / right;
    case OP_REMAINDER: /* Of whole numbers, as in perf. */
        return fmod(trunc(left), trunc(right));
    case OP_MINIMUM:
        return MIN(left, right);
    case OP_MAXIMUM:
        return MAX(left, right);
    case OP_LESS:
        return left < right;
    case OP_GREATER:
        return left > right;
    case OP_AT_MOST:
        return left <= right;
    case OP_AT_LEAST:
        return left >= right;
    case OP_EQUAL:
        return left == right;
    case OP_UNEQUAL:
        return left != right;
    case OP_AND:
        return left != 0 && right != 0;
    case OP_OR:
        return left != 0 || right != 0;
    default:
        return (left != 0) != (right != 0);
    }
}

double operation_apply(Operation operation, double left, double right) {
    /* At once, because min, max, a comparison or a division could hide it. */
    if (!isfinite(left) || !isfinite(right))
        return NAN;
    double value = calculate(operation, left, right);
    return isfinite(value) ? value : NAN;
}

static double evaluate(const Node *node, const double *values, const double *inputs,
                       const FormulaScope *scope) {
    const unsigned *operands = node->operands;
    switch (node->operation) {
    case OP_NUMBER:
        return node->number;
    case OP_INPUT:
        return inputs[operands[0]];
    case OP_SECONDS:
        return scope->seconds;
    case OP_CPUS:
        return scope->cpus;
    case OP_CORES:
        return scope->cores;
    case OP_UNITS:
        return scope->units;
    case OP_DIES:
        return scope->dies;
    case OP_PACKAGES:
        return scope->packages;
    case OP_IF:
        if (!isfinite(values[operands[0]]))
            return NAN;
        return values[operands[values[operands[0]] != 0 ? 1 : 2]];
    default:
        if (node_n_operands(node) == 0)
            return NAN;
        return operation_apply(node->operation, values[operands[0]], values[operands[1]]);
    }
}

double formula_evaluate(const Formula *formula, const double *inputs, const FormulaScope *scope) {
    double *values = PER_NODE(double, formula), value = NAN;
    for (size_t i = 0; i < formula->n_nodes; i++)
        value = values[i] = evaluate(&formula->nodes[i], values, inputs, scope);
    return !isfinite(value) ? NAN : value == 0 ? 0 : value; /* Never -0. */
}
