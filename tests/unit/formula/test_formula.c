#include "base/random.h"
#include "formula/draft.h"
#include "formula/shape.h"
#include "support/allocation.h"
#include "support/suite.h"

#define SCOPE(seconds) (&(FormulaScope){seconds, .cpus = 16, .cores = 8, .dies = 4, .packages = 2})

static Formula *parse(const char *text) {
    Formula *formula = NULL;
    Error error;
    if (formula_parse(text, &formula, &error) < 0)
        fail_msg("%s: %s", text, error.message);
    return formula;
}

static void assert_refused(const char *text, const char *message) {
    Formula *formula = NULL;
    Error error = {""};
    assert_int_equal(formula_parse(text, &formula, &error), -EINVAL);
    assert_null(formula);
    assert_contains(error.message, message);
    assert_contains(error.message, "; ");
}

/* The inputs are 12, 3 and 2, in order of first use, and `seconds` is 4. */
static const struct ValueCase {
    const char *name;
    double value;
} values[] = {
    {"a + b * c", 18},
    {"(a + b) * c", 30},
    {"a - b - c", 7},
    {"a / b / c", 2},
    {"a / b * c", 8},
    {"-a + b", -9},
    {"a - -b * c", 18},
    {"a/seconds", 3},
    {"a * 1.5e1 + .5 + 0x10", 196.5},
    {"min(a, b) + max (c, 1)", 5},
    {"max(1, a, b, 5)", 12},
    {"min / max", 4},
    {"a + a + b", 27},
    {"{seconds} / seconds", 3},
    {"0 / a", 0},
    {"-0 * a", 0},
    {"a / (b - 3)", NAN},
    {"0 / 0", NAN},
    {"min(a / 0, b)", NAN},
    {"max(b, a / 0)", NAN},
    {"1 / (a * 1e308)", NAN},
    {"a if b > c else 0", 12},
    {"a + 1 if b < c else b + 1", 4},
    {"a if b < 1 else b if c < 1 else c", 2},
    {"a if b else a / 0", 12},
    {"a if b / 0 else b", NAN},
    {"if if else else 0", 12},
    {"(a >= 12) + (a > = 13) + (a <= 12) + (a == 12) + (a != 12)", 3},
    {"a / 0 > 1", NAN},
    {"a | b ^ c", 1},
    {"a ^ b & 0", 1},
    {"a > 1 && b > 5 || 0", 0},
    {"a % 5.9", 2},
    {"a % 0", NAN},
    {"d_ratio(a, b)", 4},
    {"d_ratio(a, b - 3)", NAN},
    {"a * #num_cpus + #NUM_CPUS_ONLINE / #num_cores + #num_dies / #num_packages", 196},
    {"a if #SMT_on else b", NAN},
};

static void test_value(void **state) {
    const struct ValueCase *row = *state;
    CLEANUP(formula_free) Formula *formula = parse(row->name);
    double value = formula_evaluate(formula, (double[]){12, 3, 2}, SCOPE(4));
    assert_int_equal(!signbit(value), !signbit(row->value));
    if (isnan(row->value))
        assert_true(isnan(value));
    else
        assert_near(value, row->value, 0);
}

static void test_an_unknown_input_is_never_hidden(UNUSED void **state) {
    CLEANUP(formula_free) Formula *formula = parse("max(a, 1)");
    assert_true(isnan(formula_evaluate(formula, (double[]){NAN}, SCOPE(1))));
}

static void test_inputs_are_distinct_and_in_order(UNUSED void **state) {
    CLEANUP(formula_free)
    Formula *formula = parse("{ page-faults } + L2.HIT_1 / {cpu/event=1,umask=2/u} + {L2.HIT_1}");
    assert_int_equal(formula_n_inputs(formula), 3);
    assert_string_equal(formula_input(formula, 0), "page-faults");
    assert_string_equal(formula_input(formula, 1), "L2.HIT_1");
    assert_string_equal(formula_input(formula, 2), "cpu/event=1,umask=2/u");

    CLEANUP(formula_free) Formula *rate = parse("\tseconds_waited\r\n/ seconds ");
    assert_int_equal(formula_n_inputs(rate), 1);
    assert_true(formula_evaluate(rate, (double[]){6}, SCOPE(2)) == 3);
}

static const struct NameCase {
    const char *name, *input;
} names[] = {
    {"cpu@A.B\\,cmask\\=1@k - 1", "cpu@A.B,cmask=1@k"},
    {"cpu@A.B,cmask=1@-1", "cpu@A.B,cmask=1@"},
    {"topdown\\-fe\\-bound-1", "topdown-fe-bound"},
    {"A.B:c1:opc=0x182*2", "A.B:c1:opc=0x182"},
    {"max(a[0],1)", "a[0]"},
    {"[ cpu-cycles:k ]", "cpu-cycles:k" FORMULA_PER_SECOND},
    {"a if 1 else b", "a"},
    {"a * has_event(b\\-c) * strcmp_cpuid_str(0x410fd493)", "a"},
};

static void test_name(void **state) {
    const struct NameCase *row = *state;
    CLEANUP(formula_free) Formula *formula = parse(row->name);
    assert_int_equal(formula_n_inputs(formula), 1);
    assert_string_equal(formula_input(formula, 0), row->input);
}

static const struct GrowthCase {
    const char *name;
    Growth growth;
    bool is_sum;
} growths[] = {
    {"64 * (a + b) / 1e6", {1, 1, false}, true},
    {"max(a - b, 0)", {1, 1, false}, false},
    {"a / seconds", {0, 1, false}, false},
    {"a / #num_cpus / seconds", {0, 0, false}, false},
    {"1 - a / b if a > 5 else 0", {0, 0, false}, false},
    {"a / b / c", {-1, -1, false}, false},
    {"a + a / b", {1, 1, true}, false},
};

static void test_growth(void **state) {
    const struct GrowthCase *row = *state;
    CLEANUP(formula_free) Formula *formula = parse(row->name);
    Growth growth = formula_growth(formula);
    assert_int_equal(growth.with_window, row->growth.with_window);
    assert_int_equal(growth.with_scope, row->growth.with_scope);
    assert_int_equal(growth.is_mixed, row->growth.is_mixed);
    assert_int_equal(formula_as_sum(formula, (double[3]){0}), row->is_sum);
}

static int bind_without_smt(UNUSED void *userdata, FormulaDraft *draft, Operation operation,
                            const char *name, Part *ret) {
    assert_string_not_equal(name ?: "", "any");
    *ret = operation == OP_SMT_ON ? formula_draft_number(draft, 0)
                                  : formula_draft_leaf(draft, operation, name);
    return 0;
}

static void test_an_answer_removes_the_other_branch(UNUSED void **state) {
    CLEANUP(formula_free) Formula *open = parse("a / (any / 2 if #SMT_on > 0 else own)");
    CLEANUP(formula_free) Formula *expected = parse("a / own"), *bound = NULL;
    CLEANUP(formula_draft_free) FormulaDraft *draft = formula_draft_new();
    Part root;
    Error error;
    assert_int_equal(formula_draft_copy(draft, open, bind_without_smt, NULL, &root), 0);
    assert_int_equal(formula_draft_finish(draft, root, &bound, &error), 0);
    assert_true(formula_equal(bound, expected));
    assert_false(formula_equal(bound, open));
}

static const struct FaultCase {
    const char *name, *message;
} faults[] = {
    {" ", "column 2: the formula ends too early; add a number or an event"},
    {"a /", "column 4: the formula ends too early"},
    {"(a + b", "column 7: the formula ends too early; add ')'"},
    {"a + b)", "column 6: expected an operator, not ')'; check the parentheses"},
    {"a bc", "column 3: expected an operator, not 'bc'"},
    {"a ** b", "column 4: expected a number or an event, not '*'"},
    {"--a", "column 2: expected a number or an event, not '-'"},
    {"a \u00f7 b", "column 3: expected an operator, not '\u00f7'"},
    {"a * 0,5", "column 6: expected an operator, not ','"},
    {"a = b", "column 3: expected an operator, not '='; put an event with other characters in"},
    {"a if b", "column 7: the formula ends too early; add 'else'"},
    {"msr@tsc / a", "column 4: this '@' is never closed"},
    {"a / #smt", "column 5: there is no constant '#smt'"},
    {"a / #num_core", "did you mean '#num_cores'"},
    {"d_ratio(a)", "column 10: d_ratio needs two values"},
    {"d_ratio(a, b, c)", "column 13: expected ')', not ','"},
    {"has_event()", "column 11: expected a name"},
    {"[a", "column 1: this '[' is never closed"},
    {"2a", "column 1: '2a' is not a number"},
    {"1.2.3", "column 1: '1.2.3' is not a number"},
    {".", "column 1: '.' is not a number"},
    {"1e999", "column 1: the number is too large"},
    {"a / {b", "column 5: this '{' is never closed"},
    {"{a / {b}", "column 1: this '{' is never closed"},
    {"msr/tsc/ / a", "not '/'; put an event with other characters in braces"},
    {"a/b / / c", "not '/'; use numbers"},
    {"{ }", "column 1: the braces are empty"},
    {"sqrt(a)", "column 1: there is no function 'sqrt'"},
    {"min(a)", "column 6: min and max need two values"},
    {"max(a,)", "column 7: expected a number or an event, not ')'"},
};

static void test_fault(void **state) {
    const struct FaultCase *row = *state;
    assert_refused(row->name, row->message);
}

static const struct RatioCase {
    const char *name;
    bool is_ratio;
    double numerator[4], denominator[4];
} ratios[] = {
    {"a / b", true, {1, 0}, {0, 1}},
    {"a / (a + b)", true, {1, 0}, {1, 1}},
    {"100 * a / b", true, {100, 0}, {0, 1}},
    {"a / b * 100", true, {100, 0}, {0, 1}},
    {"100 * (a / b) / 8", true, {12.5, 0}, {0, 1}},
    {"(2*a + b/4) / (c + d)", true, {2, 0.25, 0, 0}, {0, 0, 1, 1}},
    {"(a + a) / (max(1, 3) * (b + c))", true, {2, 0, 0}, {0, 3, 3}},
    {"(3 - 1) * a / a", true, {2}, {1}},
    {"d_ratio(a / seconds, b / seconds)", true, {1, 0}, {0, 1}},
    {.name = "a / b / #num_cpus"},
    {.name = "a"},
    {.name = "1 / 2"},
    {.name = "a / 2"},
    {.name = "1 / a"},
    {.name = "(a - b) / c"},
    {.name = "a / (b - c)"},
    {.name = "-a / b"},
    {.name = "a / (b + -2 * c)"},
    {.name = "1 - a / b"},
    {.name = "(a + 1) / b"},
    {.name = "a / (b + 1)"},
    {.name = "a / b + 1"},
    {.name = "a / b + c / d"},
    {.name = "a * b / c"},
    {.name = "a / b * c"},
    {.name = "a / b / c"},
    {.name = "a / (b / c)"},
    {.name = "min(a, b) / c"},
    {.name = "a / max(b, 1)"},
    {.name = "min(a / b, 1)"},
    {.name = "a / seconds"},
    {.name = "a * seconds / b"},
    {.name = "(a + 0 * seconds) / b"},
    {.name = "a / (0 * b)"},
    {.name = "a / b / 0"},
    {.name = "a / (1e300 * b * 1e300)"},
};

static void test_ratio(void **state) {
    const struct RatioCase *row = *state;
    CLEANUP(formula_free) Formula *formula = parse(row->name);
    double numerator[4] = {0}, denominator[4] = {0};
    assert_int_equal(formula_as_ratio(formula, numerator, denominator), row->is_ratio);
    for (size_t i = 0; i < 4; i++) {
        assert_near(numerator[i], row->numerator[i], 0);
        assert_near(denominator[i], row->denominator[i], 0);
    }
}

static void append_random_formula(Buffer *out, Random *random, unsigned depth) {
    static const char *const leaves[] = {"a", "b", "c", "a", "b", "c", "2", "0.5", "seconds"};
    if (depth == 0 || random_below(random, 4) == 0) {
        buffer_append_text(out, leaves[random_below(random, ARRAY_SIZE(leaves))]);
        return;
    }
    char symbol = "+++**//-,"[random_below(random, 9)];
    buffer_append_text(out, symbol == ',' ? "min(" : "(");
    append_random_formula(out, random, depth - 1);
    buffer_append(out, &symbol, 1);
    append_random_formula(out, random, depth - 1);
    buffer_append_text(out, ")");
}

static void test_the_weights_of_any_ratio_give_its_value(UNUSED void **state) {
    static const double inputs[] = {13, 170, 1900};
    CLEANUP(buffer_done) Buffer text = {0};
    Random random = {1};
    unsigned n_ratios = 0;
    for (unsigned round = 0; round < 20000; round++) {
        buffer_clear(&text);
        append_random_formula(&text, &random, 2);
        buffer_append_text(&text, "/");
        append_random_formula(&text, &random, 2);
        CLEANUP(formula_free) Formula *formula = parse(text.data);
        double numerator[3] = {0}, denominator[3] = {0}, above = 0, below = 0;
        if (!formula_as_ratio(formula, numerator, denominator))
            continue;
        for (size_t i = 0; i < 3; i++) {
            assert_true(numerator[i] >= 0 && denominator[i] >= 0);
            above += numerator[i] * inputs[i];
            below += denominator[i] * inputs[i];
        }
        assert_near(above / below, formula_evaluate(formula, inputs, SCOPE(7)), 1e-9);
        n_ratios++;
    }
    assert_in_range(n_ratios, 500, 19500);
}

static const char *repeat(Buffer *out, const char *part, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_append_text(out, part);
    return out->data;
}

static void test_depth_is_limited(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer text = {0};
    repeat(&text, "a + a * max(a, ", FORMULA_MAX_DEPTH);
    repeat(&text, "a + a * -a", 1);
    CLEANUP(formula_free) Formula *formula = parse(repeat(&text, ")", FORMULA_MAX_DEPTH));
    assert_near(formula_evaluate(formula, (double[]){1}, SCOPE(1)), FORMULA_MAX_DEPTH + 1, 0);
    assert_false(formula_as_ratio(formula, (double[]){0}, (double[]){0}));

    buffer_clear(&text);
    assert_refused(repeat(&text, "(", 4000), "column 129: nested deeper than the limit of 128");
}

static void test_length_is_limited(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer text = {0};
    repeat(&text, "a+", FORMULA_MAX_LENGTH / 2 - 1);
    CLEANUP(formula_free) Formula *formula = parse(repeat(&text, "a ", 1));
    assert_near(formula_evaluate(formula, (double[]){2}, SCOPE(1)), FORMULA_MAX_LENGTH, 0);
    assert_refused(repeat(&text, " ", 1), "limit of 65536 bytes");
}

static void test_inputs_are_limited(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer text = {0};
    for (int i = 0; i < FORMULA_MAX_NAMES; i++)
        buffer_printf(&text, "e%d+", i);
    CLEANUP(formula_free) Formula *formula = parse(repeat(&text, "e0", 1));
    assert_string_equal(formula_input(formula, FORMULA_MAX_NAMES - 1), "e255");
    assert_refused(repeat(&text, "+more", 1), "limit of 256 events");
}

static int attempt(const void *text, Error *error) {
    CLEANUP(formula_free) Formula *formula = NULL;
    return formula_parse(text, &formula, error);
}

static void test_lack_of_memory_is_reported(UNUSED void **state) {
    assert_true(fail_each_allocation(attempt, "min(-a, b, {c}) / (1 + 2 + 3 + 4 + seconds)") >= 3);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, values, test_value);
    ADD_ROWS(&suite, names, test_name);
    ADD_ROWS(&suite, growths, test_growth);
    ADD_TEST(&suite, test_an_answer_removes_the_other_branch);
    ADD_ROWS(&suite, faults, test_fault);
    ADD_ROWS(&suite, ratios, test_ratio);
    ADD_TEST(&suite, test_an_unknown_input_is_never_hidden);
    ADD_TEST(&suite, test_inputs_are_distinct_and_in_order);
    ADD_TEST(&suite, test_the_weights_of_any_ratio_give_its_value);
    ADD_TEST(&suite, test_depth_is_limited);
    ADD_TEST(&suite, test_length_is_limited);
    ADD_TEST(&suite, test_inputs_are_limited);
    ADD_TEST(&suite, test_lack_of_memory_is_reported);
    return suite_run(&suite);
}
