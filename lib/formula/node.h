/* Private to this folder: a formula as a list of nodes, in which operands come before their use and
 * the last node is the result. Equal parts are one node, so every pass is a loop over the list. */
#pragma once

#include <alloca.h>
#include <stdbool.h>
#include <string.h>

#include "base/macros.h"
#include "formula/operation.h"

/* It has no padding, so that it can be compared and hashed as bytes. */
typedef struct Node {
    Operation operation;
    unsigned operands[3]; /* A leaf with a name has that name's index in the first. */
    double number;
} Node;

struct Formula {
    size_t n_nodes, n_inputs, n_names;
    const char **names; /* The inputs come first, and then what questions ask about. */
    bool needs_scope_size;
    Node nodes[]; /* The names follow them, in the same allocation. */
};

/* A zeroed array on the stack, with an element for each node. FORMULA_MAX_STEPS bounds it. */
#define PER_NODE(Type, formula)                                                                    \
    ({                                                                                             \
        size_t per_node_size = (formula)->n_nodes * sizeof(Type);                                  \
        void *per_node = alloca(per_node_size);                                                    \
        memset(per_node, 0, per_node_size);                                                        \
    })

UNUSED static inline unsigned node_n_operands(const Node *node) {
    return node->operation == OP_IF ? 3 : node->operation >= OP_ADD ? 2 : 0;
}

UNUSED static inline bool node_has_name(const Node *node) {
    return node->operation >= OP_HAS_EVENT && node->operation <= OP_INPUT;
}

UNUSED static inline bool node_is_scope_size(const Node *node) {
    return node->operation >= OP_CPUS && node->operation <= OP_PACKAGES;
}

/* Carries out an @operation with two operands. The result is finite or NaN. */
double operation_apply(Operation operation, double left, double right);
