#include "formula/draft.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/name_map.h"
#include "formula/node.h"

#define NO_PART UINT_MAX

typedef struct Entry {
    const Node *node;
    unsigned n_steps; /* With shared parts counted at each use. */
} Entry;

struct FormulaDraft {
    enum { INTACT, OUT_OF_MEMORY, TOO_MANY_NAMES, TOO_MANY_STEPS } failure;
    size_t n_entries, capacity;
    Entry *entries;
    NameMap known_nodes, known_names;
    size_t max_names;
    bool drops_zeros;
    const char *names[FORMULA_MAX_INPUTS];
    Arena arena;
};

FormulaDraft *formula_draft_new(void) {
    FormulaDraft *draft = calloc(1, sizeof(*draft));
    if (!draft)
        return NULL;
    draft->known_nodes.name_size = sizeof(Node);
    draft->max_names = FORMULA_MAX_NAMES;
    return draft;
}

void formula_draft_allow_names(FormulaDraft *draft, size_t n_names) {
    draft->max_names = n_names;
}

void formula_draft_drop_zeros(FormulaDraft *draft) {
    draft->drops_zeros = true;
}

FormulaDraft *formula_draft_free(FormulaDraft *draft) {
    if (!draft)
        return NULL;
    free(draft->entries);
    name_map_done(&draft->known_nodes);
    name_map_done(&draft->known_names);
    arena_done(&draft->arena);
    free(draft);
    return NULL;
}

static Part add(FormulaDraft *draft, Node node) {
    size_t part = 0;
    if (draft->failure || name_map_get(&draft->known_nodes, &node, &part))
        return (Part)part;
    unsigned n_steps = 1;
    for (unsigned i = 0; i < node_n_operands(&node); i++)
        n_steps += draft->entries[node.operands[i]].n_steps;
    if (n_steps > FORMULA_MAX_STEPS) {
        draft->failure = TOO_MANY_STEPS;
        return 0;
    }

    Node *kept = ARENA_NEW(&draft->arena, Node, 1);
    if (kept)
        *kept = node;
    if (!kept || !ARRAY_RESERVE(draft->entries, draft->capacity, draft->n_entries + 1) ||
        name_map_put(&draft->known_nodes, kept, draft->n_entries) < 0) {
        draft->failure = OUT_OF_MEMORY;
        return 0;
    }
    draft->entries[draft->n_entries] = (Entry){kept, n_steps};
    return (Part)draft->n_entries++;
}

static bool is_number(const FormulaDraft *draft, Part part, double *ret) {
    if (draft->failure)
        return false;
    *ret = draft->entries[part].node->number;
    return draft->entries[part].node->operation == OP_NUMBER;
}

static unsigned add_name(FormulaDraft *draft, const char *name) {
    size_t index = draft->known_names.n_names;
    if (draft->failure || name_map_get(&draft->known_names, name, &index))
        return (unsigned)index;
    if (index == draft->max_names)
        draft->failure = TOO_MANY_NAMES;
    else if (!(draft->names[index] = arena_strdup(&draft->arena, name)) ||
             name_map_put(&draft->known_names, draft->names[index], index) < 0)
        draft->failure = OUT_OF_MEMORY;
    return (unsigned)index;
}

Part formula_draft_number(FormulaDraft *draft, double number) {
    return add(draft, (Node){OP_NUMBER, .number = number});
}

Part formula_draft_leaf(FormulaDraft *draft, Operation operation, const char *name) {
    return add(draft, (Node){operation, .operands = {name ? add_name(draft, name) : 0}});
}

Part formula_draft_apply(FormulaDraft *draft, Operation operation, Part left, Part right) {
    double a = 0, b = 0;
    if (is_number(draft, right, &b)) {
        if (is_number(draft, left, &a))
            return formula_draft_number(draft, operation_apply(operation, a, b));
        if (b == 1 && (operation == OP_MULTIPLY || operation == OP_DIVIDE))
            return left;
        if (b == 0 && operation == OP_ADD && draft->drops_zeros)
            return left;
    }
    if (draft->drops_zeros && operation == OP_MULTIPLY && is_number(draft, left, &a) && a == 0)
        return left;
    return add(draft, (Node){operation, .operands = {left, right}});
}

Part formula_draft_if(FormulaDraft *draft, Part condition, Part then, Part otherwise) {
    double value = 0;
    if (is_number(draft, condition, &value))
        return isnan(value) ? condition : value != 0 ? then : otherwise;
    return add(draft, (Node){OP_IF, .operands = {condition, then, otherwise}});
}

/* Returns the next operand that the copy of @node needs and lacks, or NO_PART. A branch that its
 * condition rules out is not needed. */
static unsigned find_missing(const FormulaDraft *draft, const Node *node, const Part *copies) {
    for (unsigned i = 0; i < node_n_operands(node); i++) {
        double condition = 0;
        if (node->operation == OP_IF && i > 0 &&
            is_number(draft, copies[node->operands[0]], &condition) && (condition != 0) != (i == 1))
            continue;
        if (copies[node->operands[i]] == NO_PART)
            return node->operands[i];
    }
    return NO_PART;
}

static const char *name_of(const Formula *formula, const Node *node) {
    return node_has_name(node) ? formula->names[node->operands[0]] : NULL;
}

Part formula_draft_node(FormulaDraft *draft, const Formula *formula, const Node *node,
                        const Part *operands) {
    if (node->operation == OP_NUMBER)
        return formula_draft_number(draft, node->number);
    if (node->operation == OP_IF)
        return formula_draft_if(draft, operands[0], operands[1], operands[2]);
    if (node_n_operands(node) == 0)
        return formula_draft_leaf(draft, node->operation, name_of(formula, node));
    return formula_draft_apply(draft, node->operation, operands[0], operands[1]);
}

int formula_draft_copy_node(FormulaDraft *draft, const Formula *formula, unsigned root,
                            LeafBinder bind, void *userdata, Part *ret) {
    size_t n_nodes = (size_t)root + 1, depth = 0;
    *ret = 0;
    CLEANUP(free) Part *copies = malloc(2 * n_nodes * sizeof(*copies));
    if (!copies) {
        draft->failure = OUT_OF_MEMORY;
        return 0;
    }
    memset(copies, 0xff, n_nodes * sizeof(*copies));
    /* A long sum is as deep as it is long, which is too deep for recursion. */
    unsigned *stack = copies + n_nodes;
    stack[depth++] = root;
    while (depth > 0 && !draft->failure) {
        const Node *node = &formula->nodes[stack[depth - 1]];
        unsigned missing = find_missing(draft, node, copies);
        if (missing != NO_PART) {
            stack[depth++] = missing;
            continue;
        }
        Part operands[3] = {0};
        for (unsigned i = 0; i < node_n_operands(node); i++)
            operands[i] = copies[node->operands[i]];
        int r = 0;
        if (bind && node->operation != OP_NUMBER && node_n_operands(node) == 0)
            r = bind(userdata, draft, node->operation, name_of(formula, node), ret);
        else
            *ret = formula_draft_node(draft, formula, node, operands);
        if (r < 0)
            return r;
        copies[stack[--depth]] = *ret;
    }
    return 0;
}

int formula_draft_copy(FormulaDraft *draft, const Formula *formula, LeafBinder bind, void *userdata,
                       Part *ret) {
    return formula_draft_copy_node(draft, formula, (unsigned)formula->n_nodes - 1, bind, userdata,
                                   ret);
}

int formula_draft_check(const FormulaDraft *draft, Error *error) {
    if (draft->failure == TOO_MANY_NAMES)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "more than the limit of %d events; split the formula", FORMULA_MAX_NAMES);
    if (draft->failure == TOO_MANY_STEPS)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "with the metrics that it refers to written out, it has more than the "
                         "limit of %d values and operations; simplify the formula",
                         FORMULA_MAX_STEPS);
    return draft->failure ? error_out_of_memory(error) : 0;
}

/* Sets @places to each part's index among those that @root needs, or to NO_PART. Returns how many
 * those are. */
static size_t place_parts(const FormulaDraft *draft, Part root, unsigned *places) {
    memset(places, 0xff, root * sizeof(*places));
    places[root] = 0;
    for (size_t part = (size_t)root + 1; part-- > 0;) {
        const Node *node = draft->entries[part].node;
        for (unsigned i = 0; places[part] != NO_PART && i < node_n_operands(node); i++)
            places[node->operands[i]] = 0;
    }
    unsigned n_nodes = 0;
    for (size_t part = 0; part <= root; part++)
        if (places[part] != NO_PART)
            places[part] = n_nodes++;
    return n_nodes;
}

/* Gives the named leaves of @formula, whose names are still those of @draft, their own copies. */
static void copy_names(const FormulaDraft *draft, Formula *formula, char *texts) {
    for (int of_inputs = 1; of_inputs >= 0; of_inputs--) {
        formula->n_inputs = formula->n_names;
        for (Node *node = formula->nodes; node < formula->nodes + formula->n_nodes; node++) {
            if (!node_has_name(node) || (node->operation == OP_INPUT) != of_inputs)
                continue;
            formula->names[formula->n_names] = texts;
            texts = stpcpy(texts, draft->names[node->operands[0]]) + 1;
            node->operands[0] = (unsigned)formula->n_names++;
        }
    }
}

int formula_draft_finish(const FormulaDraft *draft, Part root, Formula **ret, Error *error) {
    int r = formula_draft_check(draft, error);
    if (r < 0)
        return r;
    CLEANUP(free) unsigned *places = malloc(((size_t)root + 1) * sizeof(*places));
    if (!places)
        return error_out_of_memory(error);
    size_t n_nodes = place_parts(draft, root, places), n_names = 0, names_size = 0;
    for (size_t part = 0; part <= root; part++) {
        const Node *node = draft->entries[part].node;
        if (places[part] != NO_PART && node_has_name(node)) {
            n_names++;
            names_size += strlen(draft->names[node->operands[0]]) + 1;
        }
    }

    Formula *formula = calloc(1, sizeof(*formula) + n_nodes * sizeof(Node) +
                                     n_names * sizeof(char *) + names_size);
    if (!formula)
        return error_out_of_memory(error);
    for (size_t part = 0; part <= root; part++) {
        if (places[part] == NO_PART)
            continue;
        Node *node = &formula->nodes[formula->n_nodes++];
        *node = *draft->entries[part].node;
        for (unsigned i = 0; i < node_n_operands(node); i++)
            node->operands[i] = places[node->operands[i]];
        formula->needs_scope_size |= node_is_scope_size(node);
    }
    formula->names = (const char **)(formula->nodes + n_nodes);
    copy_names(draft, formula, (char *)(formula->names + n_names));
    *ret = formula;
    return 0;
}
