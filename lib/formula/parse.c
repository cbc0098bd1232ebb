/* choice  = binary [ "if" binary "else" choice ]
 * binary  = factor { operator factor }, by the levels of the table below
 * factor  = [ "-" ] ( number | name | "{" event "}" | "[" event "]" | "#" constant |
 *                     "(" choice ")" | function "(" arguments ")" )
 *
 * "if" and "else" are words of the language only where an operator is due, and a function's name
 * only before "(". Elsewhere they may be what a config calls an event. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/buffer.h"
#include "base/near.h"
#include "base/text.h"
#include "formula/draft.h"
#include "formula/node.h"

#define SPACE " \t\r\n"
#define USE_BRACES "put an event with other characters in braces, like {page-faults}"

typedef struct Parser {
    const char *text, *at;
    unsigned depth;
    FormulaDraft *draft;
    Buffer name; /* The latest that was read. */
    Error *error;
} Parser;

typedef struct Word {
    const char *text;
    Operation operation;
    unsigned level; /* Of an operator: the higher, the tighter it binds. */
} Word;

/* The longer spelling comes first. Intel's files have "> =". */
static const Word operators[] = {
    {"||", OP_OR, 1},        {"|", OP_OR, 1},        {"^", OP_XOR, 2},       {"&&", OP_AND, 3},
    {"&", OP_AND, 3},        {"<=", OP_AT_MOST, 4},  {"< =", OP_AT_MOST, 4}, {">=", OP_AT_LEAST, 4},
    {"> =", OP_AT_LEAST, 4}, {"==", OP_EQUAL, 4},    {"!=", OP_UNEQUAL, 4},  {"<", OP_LESS, 4},
    {">", OP_GREATER, 4},    {"+", OP_ADD, 5},       {"-", OP_SUBTRACT, 5},  {"*", OP_MULTIPLY, 6},
    {"/", OP_DIVIDE, 6},     {"%", OP_REMAINDER, 6},
};

/* perf's d_ratio gives 0 for a division by zero, but an idle CPU has no ratio. */
static const Word functions[] = {
    {"min", .operation = OP_MINIMUM},
    {"max", .operation = OP_MAXIMUM},
    {"d_ratio", .operation = OP_DIVIDE},
    {"has_event", .operation = OP_HAS_EVENT},
    {"source_count", .operation = OP_SOURCE_COUNT},
    {"strcmp_cpuid_str", .operation = OP_IS_CPU},
};

static const Word constants[] = {
    {"#num_cpus", .operation = OP_CPUS},
    {"#num_cpus_online", .operation = OP_CPUS},
    {"#num_cores", .operation = OP_CORES},
    {"#num_dies", .operation = OP_DIES},
    {"#num_units", .operation = OP_UNITS},
    {"#num_packages", .operation = OP_PACKAGES},
    {"#SMT_on", .operation = OP_SMT_ON},
    {"#core_wide", .operation = OP_CORE_WIDE},
    {"#has_pmem", .operation = OP_HAS_PMEM},
    {"#SYSTEM_TSC_FREQ", .operation = OP_TSC_FREQUENCY},
    {"#slots", .operation = OP_SLOTS},
    {"#NA", .operation = OP_NUMBER}, /* Intel's word for no value. */
};

#define refuse(parser, place, format, ...)                                                         \
    error_set((parser)->error, -EINVAL, NO_ORIGIN, "column %td: " format,                          \
              (place) - (parser)->text + 1, ##__VA_ARGS__)

static char next_symbol(Parser *parser) {
    parser->at += strspn(parser->at, SPACE);
    return *parser->at;
}

static bool accept_symbol(Parser *parser, char symbol) {
    bool found = next_symbol(parser) == symbol;
    parser->at += found;
    return found;
}

static bool is_letter(char symbol) {
    return isalnum((unsigned char)symbol) || symbol == '_' || symbol == '.';
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (is_letter(text[length]))
        length++;
    return length;
}

static bool accept_word(Parser *parser, const char *word) {
    next_symbol(parser);
    bool found = text_starts_with(parser->at, word) && !is_letter(parser->at[strlen(word)]);
    parser->at += found ? strlen(word) : 0;
    return found;
}

static const Word *find_word(const Word *words, size_t n_words, const char *text, size_t length) {
    for (const Word *word = words; word < words + n_words; word++)
        if (strlen(word->text) == length && strncasecmp(word->text, text, length) == 0)
            return word;
    return NULL;
}

/* As in "msr/tsc/ / cycles", where the event's last slash was taken for a division. */
static bool follows_terms(const Parser *parser) {
    const char *end = parser->at;
    while (end > parser->text && isspace((unsigned char)end[-1]))
        end--;
    if (end == parser->text || *--end != '/')
        return false;
    while (end > parser->text && !isspace((unsigned char)end[-1]))
        if (*--end == '/')
            return true;
    return false;
}

static int unexpected(Parser *parser, const char *expected) {
    char symbol = next_symbol(parser);
    const char *at = parser->at;
    if (symbol == '\0')
        return refuse(parser, at, "the formula ends too early; add %s", expected);
    size_t length = MAX(word_length(at), MAX(utf8_character_length(at), 1));
    const char *remedy = strchr(":=@", symbol) || follows_terms(parser) ? USE_BRACES
                         : strchr("()", symbol)
                             ? "check the parentheses"
                             : "use numbers, events, + - * /, parentheses, min, max and if else";
    return refuse(parser, at, "expected %s, not '%.*s'; %s", expected, (int)MIN(length, 60), at,
                  remedy);
}

static int parse_number(Parser *parser, Part *ret) {
    const char *start = parser->at;
    char *end;
    double number = strtod(start, &end);
    size_t length = (size_t)(end - start), excess = word_length(end);
    if (excess > 0)
        return refuse(parser, start,
                      "'%.*s' is not a number; write * to multiply, or put an event in braces",
                      (int)MIN(length + excess, 60), start);
    if (!isfinite(number))
        return refuse(parser, start, "the number is too large; write a smaller one");
    parser->at = end;
    *ret = formula_draft_number(parser->draft, number);
    return 0;
}

/* Reads the name between the two @brackets, of which the first is next. */
static int read_enclosed(Parser *parser, const char *brackets) {
    const char *open = parser->at, *close = open + 1 + strcspn(open + 1, brackets);
    if (*close != brackets[1])
        return refuse(parser, open, "this '%c' is never closed; add '%c' after the event",
                      brackets[0], brackets[1]);
    const char *name = open + 1 + strspn(open + 1, SPACE), *end = close;
    while (end > name && strchr(SPACE, end[-1]))
        end--;
    if (end == name)
        return refuse(parser, open, "the %s are empty; put an event in them",
                      *open == '{' ? "braces" : "brackets");
    parser->at = close + 1;
    buffer_clear(&parser->name);
    buffer_append(&parser->name, name, (size_t)(end - name));
    return parser->name.failed ? error_out_of_memory(parser->error) : 0;
}

/* Reads a name as perf writes it, such as cpu@EVENT\,cmask\=1@k or topdown\-retiring, or as Intel
 * does, such as EVENT:opc=0x182 or a[0]. Between two @ the backslashes may be left out. */
static int read_name(Parser *parser) {
    const char *at = parser->at, *open = NULL;
    bool has_colon = false;
    buffer_clear(&parser->name);
    for (;; at++) {
        size_t n_backslashes = strspn(at, "\\");
        if (n_backslashes > 0 && at[n_backslashes] != '\0')
            at += n_backslashes;
        else if (*at == '@')
            open = open ? NULL : at;
        else if (*at == ':' && is_letter(at[1]))
            has_colon = true;
        else if (!is_letter(*at) && !(open && *at && strchr(",=-", *at)) &&
                 !(has_colon && *at == '=' && is_letter(at[1])))
            break;
        buffer_append(&parser->name, at, 1);
    }
    if (open)
        return refuse(parser, open, "this '@' is never closed; write it like msr@tsc@");
    size_t n_index = text_starts_with(at, "[0]") ? strlen("[0]") : 0;
    buffer_append(&parser->name, at, n_index);
    parser->at = at + n_index;
    return parser->name.failed ? error_out_of_memory(parser->error) : 0;
}

static int emit_name(Parser *parser, const char *place, Operation operation, Part *ret) {
    *ret = formula_draft_leaf(parser->draft, operation, parser->name.data);
    int r = formula_draft_check(parser->draft, parser->error);
    return r == -EINVAL ? refuse(parser, place, "%s", parser->error->message) : r;
}

/* PerfSpect writes [EVENT], and means its count per second. Its constants look the same, so the
 * name keeps a mark for whoever binds it. */
static int parse_enclosed(Parser *parser, Part *ret) {
    const char *place = parser->at;
    int r = read_enclosed(parser, *place == '{' ? "{}" : "[]");
    if (r == 0 && *place == '[')
        buffer_append_text(&parser->name, FORMULA_PER_SECOND);
    if (r == 0 && parser->name.failed)
        r = error_out_of_memory(parser->error);
    return r < 0 ? r : emit_name(parser, place, OP_INPUT, ret);
}

static int parse_constant(Parser *parser, Part *ret) {
    const char *start = parser->at;
    size_t length = 1 + word_length(start + 1);
    const Word *constant = find_word(constants, ARRAY_SIZE(constants), start, length);
    if (!constant) {
        char wanted[NEAR_MAX_LENGTH] = "";
        memcpy(wanted, start, MIN(length, sizeof(wanted) - 1));
        NearMatches near = {.wanted = wanted};
        for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
            near_offer(&near, constants[i].text);
        return refuse(parser, start, "there is no constant '%s'; %s", wanted,
                      near_advice(&near, "use one of perf's, such as #num_cpus or #SMT_on"));
    }
    parser->at += length;
    *ret = constant->operation == OP_NUMBER
               ? formula_draft_number(parser->draft, NAN)
               : formula_draft_leaf(parser->draft, constant->operation, NULL);
    return 0;
}

static int parse_choice(Parser *parser, Part *ret);

static int parse_nested(Parser *parser, Part *ret) {
    if (parser->depth == FORMULA_MAX_DEPTH)
        return refuse(parser, parser->at - 1,
                      "nested deeper than the limit of %d levels; simplify the formula",
                      FORMULA_MAX_DEPTH);
    parser->depth++;
    int r = parse_choice(parser, ret);
    parser->depth--;
    return r;
}

static int parse_close(Parser *parser) {
    return accept_symbol(parser, ')') ? 0 : unexpected(parser, "')'");
}

static int parse_values(Parser *parser, const Word *function, Part *ret) {
    bool takes_two = function->operation == OP_DIVIDE;
    int r = parse_nested(parser, ret);
    if (r == 0 && next_symbol(parser) == ')')
        return refuse(parser, parser->at, "%s two values%s; write it like %s(a, b)",
                      takes_two ? "d_ratio needs" : "min and max need", takes_two ? "" : " or more",
                      function->text);
    for (bool more = true; r == 0 && more && accept_symbol(parser, ','); more = !takes_two) {
        Part next = 0;
        r = parse_nested(parser, &next);
        if (r == 0)
            *ret = formula_draft_apply(parser->draft, function->operation, *ret, next);
    }
    return r;
}

static int parse_question(Parser *parser, const Word *function, Part *ret) {
    char symbol = next_symbol(parser);
    const char *place = parser->at;
    if (symbol != '{' && !is_letter(symbol))
        return unexpected(parser, "a name");
    int r = symbol == '{' ? read_enclosed(parser, "{}") : read_name(parser);
    return r < 0 ? r : emit_name(parser, place, function->operation, ret);
}

static int parse_name(Parser *parser, Part *ret) {
    const char *place = parser->at;
    int r = read_name(parser);
    if (r < 0)
        return r;
    const Buffer *name = &parser->name;
    if (!accept_symbol(parser, '(')) {
        if (strcmp(name->data, "seconds") != 0)
            return emit_name(parser, place, OP_INPUT, ret);
        *ret = formula_draft_leaf(parser->draft, OP_SECONDS, NULL);
        return 0;
    }
    const Word *function = find_word(functions, ARRAY_SIZE(functions), name->data, name->length);
    if (!function)
        return refuse(parser, place,
                      "there is no function '%.60s'; use min, max, d_ratio, has_event, "
                      "source_count or strcmp_cpuid_str",
                      name->data);
    r = function->operation < OP_ADD ? parse_question(parser, function, ret)
                                     : parse_values(parser, function, ret);
    return r < 0 ? r : parse_close(parser);
}

static int parse_operand(Parser *parser, Part *ret) {
    if (accept_symbol(parser, '(')) {
        int r = parse_nested(parser, ret);
        return r < 0 ? r : parse_close(parser);
    }
    unsigned char symbol = (unsigned char)*parser->at;
    if (symbol == '{' || symbol == '[')
        return parse_enclosed(parser, ret);
    if (symbol == '#')
        return parse_constant(parser, ret);
    if (isdigit(symbol) || symbol == '.')
        return parse_number(parser, ret);
    if (isalpha(symbol) || symbol == '_')
        return parse_name(parser, ret);
    return unexpected(parser, "a number or an event");
}

static int parse_factor(Parser *parser, Part *ret) {
    bool is_negated = accept_symbol(parser, '-');
    int r = parse_operand(parser, ret);
    if (r == 0 && is_negated)
        *ret = formula_draft_apply(parser->draft, OP_MULTIPLY, *ret,
                                   formula_draft_number(parser->draft, -1));
    return r;
}

static const Word *next_operator(Parser *parser) {
    char symbol = next_symbol(parser);
    for (const Word *word = operators; word < operators + ARRAY_SIZE(operators); word++)
        if (word->text[0] == symbol && text_starts_with(parser->at, word->text))
            return word;
    return NULL;
}

/* Reads factors that are joined by operators above @level. */
static int parse_binary(Parser *parser, unsigned level, Part *ret) {
    int r = parse_factor(parser, ret);
    for (const Word *word; r == 0 && (word = next_operator(parser)) && word->level > level;) {
        parser->at += strlen(word->text);
        Part right = 0;
        r = parse_binary(parser, word->level, &right);
        if (r == 0)
            *ret = formula_draft_apply(parser->draft, word->operation, *ret, right);
    }
    return r;
}

static int parse_choice(Parser *parser, Part *ret) {
    int r = parse_binary(parser, 0, ret);
    if (r < 0 || !accept_word(parser, "if"))
        return r;
    Part condition = 0, otherwise = 0;
    r = parse_binary(parser, 0, &condition);
    if (r == 0)
        r = accept_word(parser, "else") ? parse_nested(parser, &otherwise)
                                        : unexpected(parser, "'else'");
    if (r == 0)
        *ret = formula_draft_if(parser->draft, condition, *ret, otherwise);
    return r;
}

int formula_parse(const char *text, Formula **ret, Error *error) {
    Parser parser = {.text = text, .at = text, .error = error};
    if (strnlen(text, FORMULA_MAX_LENGTH + 1) > FORMULA_MAX_LENGTH)
        return refuse(&parser, text + FORMULA_MAX_LENGTH,
                      "longer than the limit of %d bytes; give long events a name under \"events\"",
                      FORMULA_MAX_LENGTH);
    CLEANUP(formula_draft_free) FormulaDraft *draft = formula_draft_new();
    if (!draft)
        return error_out_of_memory(error);
    parser.draft = draft;

    Part root = 0;
    int r = parse_choice(&parser, &root);
    buffer_done(&parser.name);
    if (r == 0 && next_symbol(&parser) != '\0')
        r = unexpected(&parser, "an operator");
    return r < 0 ? r : formula_draft_finish(draft, root, ret, error);
}
