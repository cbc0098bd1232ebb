/* What a node of a formula does. */
#pragma once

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
