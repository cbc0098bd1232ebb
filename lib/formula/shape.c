#include "formula/shape.h"

#include <math.h>

#include "formula/node.h"

/* What a part of a formula is, and the weights that one input has in it. */
typedef struct Form {
    enum { OTHER, CONSTANT, SUM, RATIO } shape;
    int seconds;  /* The power of the seconds that it is multiplied by. */
    double above; /* A constant's value, or the weight in a sum or in a ratio's numerator. */
    double below;
} Form;

static Form combine(Operation operation, Form left, Form right) {
    int seconds = left.seconds + (operation == OP_DIVIDE ? -right.seconds : right.seconds);
    if (operation == OP_MULTIPLY && left.shape == CONSTANT)
        return (Form){right.shape, seconds, left.above * right.above, right.below};
    if (right.shape == CONSTANT && (operation == OP_MULTIPLY || operation == OP_DIVIDE))
        return (Form){left.shape, seconds, operation_apply(operation, left.above, right.above),
                      left.below};
    if (left.shape != SUM || right.shape != SUM)
        return (Form){.shape = OTHER};
    if (operation == OP_ADD && left.seconds == right.seconds)
        return (Form){SUM, left.seconds, left.above + right.above, 0};
    return (Form){operation == OP_DIVIDE ? RATIO : OTHER, seconds, left.above, right.above};
}

static Form form_for_input(const Formula *formula, unsigned input) {
    Form *forms = PER_NODE(Form, formula), form = {0};
    for (size_t i = 0; i < formula->n_nodes; i++) {
        const Node *node = &formula->nodes[i];
        if (node->operation == OP_INPUT)
            form = (Form){SUM, .above = node->operands[0] == input};
        else if (node->operation == OP_NUMBER)
            form = (Form){CONSTANT, .above = node->number};
        else if (node->operation == OP_SECONDS)
            form = (Form){CONSTANT, .seconds = 1, .above = 1};
        else if (node_n_operands(node) == 2)
            form = combine(node->operation, forms[node->operands[0]], forms[node->operands[1]]);
        else
            form.shape = OTHER;
        if (form.shape == OTHER || !isfinite(form.above))
            return (Form){.shape = OTHER};
        forms[i] = form;
    }
    return form.seconds == 0 && form.above >= 0 && form.below >= 0 ? form : (Form){.shape = OTHER};
}

bool formula_as_ratio(const Formula *formula, double *numerator, double *denominator) {
    Form forms[FORMULA_MAX_INPUTS];
    size_t n_inputs = formula->n_inputs;
    bool has_denominator = false;
    for (unsigned i = 0; i < n_inputs; i++) {
        forms[i] = form_for_input(formula, i);
        if (forms[i].shape != RATIO)
            return false;
        has_denominator |= forms[i].below > 0;
    }
    for (unsigned i = 0; has_denominator && i < n_inputs; i++) {
        numerator[i] = forms[i].above;
        denominator[i] = forms[i].below;
    }
    return has_denominator;
}

bool formula_as_sum(const Formula *formula, double *weights) {
    for (unsigned i = 0; i < formula->n_inputs; i++) {
        Form form = form_for_input(formula, i);
        if (form.shape != SUM)
            return false;
        weights[i] = form.above;
    }
    return formula->n_inputs > 0;
}

bool formula_multiplies_by(const Formula *formula, const char *name) {
    for (const Node *node = formula->nodes; node < formula->nodes + formula->n_nodes; node++)
        for (unsigned i = 0; node->operation == OP_MULTIPLY && i < 2; i++) {
            const Node *factor = &formula->nodes[node->operands[i]];
            if (factor->operation == OP_INPUT &&
                strcmp(formula->names[factor->operands[0]], name) == 0 &&
                formula->nodes[node->operands[1 - i]].operation != OP_NUMBER)
                return true;
        }
    return false;
}

/* Of two values that are added, or of which one is chosen. A number beside a count is a limit or a
 * stand-in, as in max(a - b, 0), unless it is added. */
static Growth grow_alike(const Formula *formula, const Node *node, const Growth *growths) {
    const unsigned *pair = node->operands + (node->operation == OP_IF);
    bool is_added = node->operation == OP_ADD || node->operation == OP_SUBTRACT;
    for (unsigned i = 0; i < 2; i++) {
        const Node *operand = &formula->nodes[pair[i]];
        if (operand->operation == OP_NUMBER && (!is_added || operand->number == 0))
            return growths[pair[1 - i]];
    }
    Growth left = growths[pair[0]], right = growths[pair[1]];
    left.is_mixed |= right.is_mixed || left.with_window != right.with_window ||
                     left.with_scope != right.with_scope;
    return left;
}

static Growth grow(const Formula *formula, const Node *node, const Growth *growths) {
    Operation operation = node->operation;
    if (node_n_operands(node) == 0)
        return (Growth){.with_window = operation == OP_INPUT || operation == OP_SECONDS,
                        .with_scope = operation == OP_INPUT || node_is_scope_size(node)};
    if (operation >= OP_LESS && operation != OP_IF)
        return (Growth){0};
    if (operation != OP_MULTIPLY && operation != OP_DIVIDE)
        return grow_alike(formula, node, growths);
    Growth left = growths[node->operands[0]], right = growths[node->operands[1]];
    int sign = operation == OP_MULTIPLY ? 1 : -1;
    return (Growth){left.with_window + sign * right.with_window,
                    left.with_scope + sign * right.with_scope, left.is_mixed || right.is_mixed};
}

Growth formula_growth(const Formula *formula) {
    Growth *growths = PER_NODE(Growth, formula), growth = {0};
    for (size_t i = 0; i < formula->n_nodes; i++)
        growth = growths[i] = grow(formula, &formula->nodes[i], growths);
    return growth;
}
