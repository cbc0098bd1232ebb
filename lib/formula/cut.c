/* The nodes that do not fit are opened, from the result downwards. What hangs below them are the
 * pieces, each of which fits. Pieces are then joined into groups for as long as those fit. */
#include "formula/cut.h"

#include "base/arena.h"
#include "formula/draft.h"
#include "formula/node.h"

/* These bound the time that a contrived formula takes. Vendors' stay far below them. */
#define MAX_PIECES 256
#define MAX_PIECE_NODES 2048
#define MAX_PAIRS 50000

#define NO_PIECE MAX_PIECES

/* A set of inputs or of pieces. */
typedef struct Set {
    uint64_t words[4];
} Set;
_Static_assert(FORMULA_MAX_NAMES <= 256 && MAX_PIECES <= 256, "a set has 256 members");

typedef struct Facts {
    Set inputs;
    Set pieces; /* Those below an open node. */
    bool fits, is_open, is_piece;
    unsigned piece; /* Pieces with the same inputs are one. NO_PIECE for one that has none. */
    Part open_copy, piece_copy;
} Facts;

typedef struct Cutter {
    InputsFit fits;
    void *userdata;
    const Formula *formula;
    Facts *facts; /* For each node. */

    unsigned n_pieces, n_pairs_tried;
    unsigned group_of[MAX_PIECES]; /* A group has the number of one of its pieces. */
    Set inputs_of[MAX_PIECES];     /* Of a group. */
    unsigned group;                /* Whose piece is being copied. */
    Arena arena;
} Cutter;

static bool set_has(const Set *set, size_t member) {
    return set->words[member / 64] >> (member % 64) & 1;
}

static void set_add(Set *set, size_t member) {
    set->words[member / 64] |= UINT64_C(1) << (member % 64);
}

static Set set_union(Set a, const Set *b) {
    for (size_t i = 0; i < ARRAY_SIZE(a.words); i++)
        a.words[i] |= b->words[i];
    return a;
}

static bool set_equal(const Set *a, const Set *b) {
    return memcmp(a, b, sizeof(*a)) == 0;
}

static bool set_fits(const Cutter *cutter, Set set) {
    size_t inputs[FORMULA_MAX_NAMES], n_inputs = 0;
    for (size_t word = 0; word < ARRAY_SIZE(set.words); word++)
        for (uint64_t bits = set.words[word]; bits; bits &= bits - 1)
            inputs[n_inputs++] = word * 64 + (size_t)__builtin_ctzll(bits);
    return n_inputs == 0 || cutter->fits(cutter->userdata, inputs, n_inputs);
}

static int study(Cutter *cutter, const Formula *formula) {
    cutter->formula = formula;
    cutter->facts = ARENA_NEW(&cutter->arena, Facts, formula->n_nodes);
    for (size_t i = 0; cutter->facts && i < formula->n_nodes; i++) {
        const Node *node = &formula->nodes[i];
        Facts *facts = &cutter->facts[i];
        bool operands_fit = true;
        if (node->operation == OP_INPUT)
            set_add(&facts->inputs, node->operands[0]);
        for (unsigned k = 0; k < node_n_operands(node); k++) {
            facts->inputs = set_union(facts->inputs, &cutter->facts[node->operands[k]].inputs);
            operands_fit &= cutter->facts[node->operands[k]].fits;
        }
        facts->fits = operands_fit && set_fits(cutter, facts->inputs);
    }
    return cutter->facts ? 0 : -ENOMEM;
}

static bool is_sum(const Node *node) {
    return node->operation == OP_ADD || node->operation == OP_SUBTRACT;
}

/* The inputs of the last term of @sum, and of the term before if that one is subtracted from. */
static Set last_term_with_minuend(const Cutter *cutter, const Node *sum) {
    const Node *rest = &cutter->formula->nodes[sum->operands[0]];
    Set term = cutter->facts[sum->operands[1]].inputs;
    unsigned minuend = is_sum(rest) ? rest->operands[1] : sum->operands[0];
    return sum->operation == OP_SUBTRACT ? set_union(term, &cutter->facts[minuend].inputs) : term;
}

/* Whether @node is a sum over a divisor that does not fit, although each term does with it. A
 * difference would lose more by being parted than it gains by having its divisor. */
static bool is_divisible(const Cutter *cutter, size_t index) {
    const Node *nodes = cutter->formula->nodes, *node = &nodes[index];
    if (node->operation != OP_DIVIDE || cutter->facts[index].fits ||
        !is_sum(&nodes[node->operands[0]]))
        return false;
    Set divisor = cutter->facts[node->operands[1]].inputs;
    bool sum_fits = cutter->facts[node->operands[0]].fits;
    unsigned rest = node->operands[0];
    for (unsigned n_terms = 1; is_sum(&nodes[rest]); rest = nodes[rest].operands[0])
        if (++n_terms > MAX_PIECES || (sum_fits && nodes[rest].operation == OP_SUBTRACT) ||
            !set_fits(cutter, set_union(last_term_with_minuend(cutter, &nodes[rest]), &divisor)))
            return false;
    return set_fits(cutter, set_union(divisor, &cutter->facts[rest].inputs));
}

static Part divide_terms(const Cutter *cutter, FormulaDraft *draft, unsigned sum, Part divisor) {
    const Node *node = &cutter->formula->nodes[sum];
    if (!is_sum(node))
        return formula_draft_apply(draft, OP_DIVIDE, cutter->facts[sum].open_copy, divisor);
    Part before = divide_terms(cutter, draft, node->operands[0], divisor);
    Part term =
        formula_draft_apply(draft, OP_DIVIDE, cutter->facts[node->operands[1]].open_copy, divisor);
    return formula_draft_apply(draft, node->operation, before, term);
}

/* Writes (a + b) / c as a / c + b / c where that makes each term fit. */
static int divide_sums(Cutter *cutter, FormulaDraft *draft, Formula **ret) {
    const Formula *formula = cutter->formula;
    Part copy = 0;
    for (size_t i = 0; i < formula->n_nodes; i++) {
        const Node *node = &formula->nodes[i];
        Part operands[3] = {0};
        for (unsigned k = 0; k < node_n_operands(node); k++)
            operands[k] = cutter->facts[node->operands[k]].open_copy;
        copy = is_divisible(cutter, i) ? divide_terms(cutter, draft, node->operands[0], operands[1])
                                       : formula_draft_node(draft, formula, node, operands);
        cutter->facts[i].open_copy = copy;
    }
    return formula_draft_finish(draft, copy, ret, &(Error){0});
}

/* A sum that does not fit is opened down to its terms, so that any of them can come together. */
static bool opens(const Cutter *cutter, const Node *node, unsigned operand) {
    unsigned below = node->operands[operand];
    return !cutter->facts[below].fits ||
           (operand == 0 && is_sum(node) && is_sum(&cutter->formula->nodes[below]));
}

/* Returns false if an input does not even fit alone. */
static bool open_nodes(Cutter *cutter) {
    cutter->facts[cutter->formula->n_nodes - 1].is_open = true;
    for (size_t i = cutter->formula->n_nodes; i-- > 0;) {
        const Node *node = &cutter->formula->nodes[i];
        if (!cutter->facts[i].is_open)
            continue;
        if (node_n_operands(node) == 0)
            return false;
        for (unsigned k = 0; k < node_n_operands(node); k++) {
            Facts *below = &cutter->facts[node->operands[k]];
            *(opens(cutter, node, k) ? &below->is_open : &below->is_piece) = true;
        }
    }
    return true;
}

static bool number_piece(Cutter *cutter, Facts *facts) {
    facts->piece = NO_PIECE;
    if (set_equal(&facts->inputs, &(Set){0}))
        return true;
    unsigned piece = 0;
    while (piece < cutter->n_pieces && !set_equal(&cutter->inputs_of[piece], &facts->inputs))
        piece++;
    if (piece == MAX_PIECES)
        return false;
    cutter->n_pieces = MAX(cutter->n_pieces, piece + 1);
    cutter->inputs_of[piece] = facts->inputs;
    facts->piece = cutter->group_of[piece] = piece;
    return true;
}

static Set pieces_of(const Cutter *cutter, const Node *node, unsigned operand) {
    const Facts *below = &cutter->facts[node->operands[operand]];
    Set pieces = {0};
    if (opens(cutter, node, operand))
        return below->pieces;
    if (below->piece != NO_PIECE)
        set_add(&pieces, below->piece);
    return pieces;
}

static bool find_pieces(Cutter *cutter) {
    unsigned n_piece_nodes = 0;
    for (size_t i = 0; i < cutter->formula->n_nodes; i++) {
        const Node *node = &cutter->formula->nodes[i];
        Facts *facts = &cutter->facts[i];
        if (facts->is_piece && (++n_piece_nodes > MAX_PIECE_NODES || !number_piece(cutter, facts)))
            return false;
        for (unsigned k = 0; facts->is_open && k < node_n_operands(node); k++)
            facts->pieces = set_union(pieces_of(cutter, node, k), &facts->pieces);
    }
    return true;
}

static void try_to_join(Cutter *cutter, unsigned piece, unsigned other) {
    unsigned group = cutter->group_of[piece], joining = cutter->group_of[other];
    Set inputs = set_union(cutter->inputs_of[group], &cutter->inputs_of[joining]);
    cutter->n_pairs_tried++;
    if (group == joining || !set_fits(cutter, inputs))
        return;
    cutter->inputs_of[group] = inputs;
    for (unsigned i = 0; i < cutter->n_pieces; i++)
        if (cutter->group_of[i] == joining)
            cutter->group_of[i] = group;
}

/* Each piece on the right meets those on the left, the nearest first. */
static void join_sides(Cutter *cutter, Set left, Set right) {
    for (unsigned piece = 0; piece < cutter->n_pieces; piece++)
        for (unsigned other = cutter->n_pieces; set_has(&right, piece) && other-- > 0;)
            if (set_has(&left, other) && cutter->n_pairs_tried < MAX_PAIRS)
                try_to_join(cutter, piece, other);
}

static void join_operands(Cutter *cutter, Operation first, Operation last) {
    cutter->n_pairs_tried = 0;
    for (size_t i = 0; i < cutter->formula->n_nodes && cutter->n_pairs_tried < MAX_PAIRS; i++) {
        const Node *node = &cutter->formula->nodes[i];
        if (cutter->facts[i].is_open && node->operation >= first && node->operation <= last)
            join_sides(cutter, pieces_of(cutter, node, 0), pieces_of(cutter, node, 1));
    }
}

static void join_pieces(Cutter *cutter) {
    join_operands(cutter, OP_SUBTRACT, OP_SUBTRACT);
    join_operands(cutter, OP_MINIMUM, OP_UNEQUAL);
    join_operands(cutter, OP_MULTIPLY, OP_DIVIDE);
    for (unsigned piece = 0; piece < cutter->n_pieces; piece++)
        for (unsigned other = piece + 1;
             cutter->group_of[piece] == piece && other < cutter->n_pieces; other++)
            if (cutter->group_of[other] == other)
                try_to_join(cutter, piece, other);
}

/* An input's new name is its group, a space and its old name. */
static int name_by_group(void *userdata, FormulaDraft *draft, Operation operation, const char *name,
                         Part *ret) {
    Cutter *cutter = userdata;
    if (operation == OP_INPUT)
        name = arena_printf(&cutter->arena, "%u %s", cutter->group, name);
    *ret = formula_draft_leaf(draft, operation, name);
    return operation == OP_INPUT && !name ? -ENOMEM : 0;
}

static int write_groups(Cutter *cutter, FormulaDraft *draft, Formula **ret) {
    const Formula *formula = cutter->formula;
    formula_draft_allow_names(draft, FORMULA_MAX_INPUTS);
    for (unsigned i = 0; i < formula->n_nodes; i++) {
        const Node *node = &formula->nodes[i];
        Facts *facts = &cutter->facts[i];
        if (facts->is_piece) {
            cutter->group = facts->piece == NO_PIECE ? 0 : cutter->group_of[facts->piece];
            if (formula_draft_copy_node(draft, formula, i, name_by_group, cutter,
                                        &facts->piece_copy) < 0)
                return -ENOMEM;
        }
        if (!facts->is_open)
            continue;
        Part operands[3] = {0};
        for (unsigned k = 0; k < node_n_operands(node); k++) {
            const Facts *below = &cutter->facts[node->operands[k]];
            operands[k] = opens(cutter, node, k) ? below->open_copy : below->piece_copy;
        }
        facts->open_copy = formula_draft_node(draft, formula, node, operands);
    }
    return formula_draft_finish(draft, cutter->facts[formula->n_nodes - 1].open_copy, ret,
                                &(Error){0});
}

static void trace_inputs(const Formula *original, const Formula *cut, CutInput *inputs) {
    for (size_t i = 0; i < cut->n_inputs; i++) {
        char *name = NULL;
        inputs[i] = (CutInput){.group = strtoul(cut->names[i], &name, 10)};
        while (strcmp(original->names[inputs[i].original], name + 1) != 0)
            inputs[i].original++;
    }
}

/* Returns 0, -ENOMEM, or -EINVAL if @formula cannot be cut. */
static int cut(Cutter *cutter, const Formula *formula, Formula **ret) {
    CLEANUP(formula_draft_free) FormulaDraft *first = formula_draft_new();
    CLEANUP(formula_draft_free) FormulaDraft *second = formula_draft_new();
    CLEANUP(formula_free) Formula *divided = NULL;
    int r = first && second ? study(cutter, formula) : -ENOMEM;
    if (r == 0) /* That keeps the order of the inputs, by which the caller knows them. */
        r = divide_sums(cutter, first, &divided);
    if (r == 0)
        r = study(cutter, divided);
    if (r < 0)
        return r;
    if (!open_nodes(cutter) || !find_pieces(cutter))
        return -EINVAL;
    join_pieces(cutter);
    return write_groups(cutter, second, ret);
}

int formula_cut(const Formula *formula, InputsFit fits, void *userdata, Formula **ret,
                CutInput *ret_inputs) {
    Cutter cutter = {.fits = fits, .userdata = userdata};
    Set all = {0};
    for (size_t i = 0; i < MIN(formula->n_inputs, FORMULA_MAX_NAMES); i++)
        set_add(&all, i);
    if (formula->n_inputs > FORMULA_MAX_NAMES || set_fits(&cutter, all))
        return 0;
    int r = cut(&cutter, formula, ret);
    arena_done(&cutter.arena);
    if (r < 0)
        return r == -ENOMEM ? r : 0;
    trace_inputs(formula, *ret, ret_inputs);
    return 1;
}
