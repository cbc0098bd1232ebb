#include "base/random.h"
#include "formula/cut.h"
#include "support/allocation.h"
#include "support/suite.h"

static Formula *parse(const char *text) {
    Formula *formula = NULL;
    Error error;
    if (formula_parse(text, &formula, &error) < 0)
        fail_msg("%s: %s", text, error.message);
    return formula;
}

static bool fits_counters(void *n_counters, UNUSED const size_t *inputs, size_t n_inputs) {
    return n_inputs <= *(size_t *)n_counters;
}

/* Writes the groups as in "ab cd", in the order of their first inputs. Names are single letters. */
static void describe(const Formula *original, const Formula *cut, const CutInput *inputs,
                     Buffer *out) {
    bool is_written[FORMULA_MAX_INPUTS] = {0};
    for (size_t first = 0; first < formula_n_inputs(cut); first++) {
        if (is_written[first])
            continue;
        uint32_t letters = 0;
        for (size_t i = first; i < formula_n_inputs(cut); i++)
            if (inputs[i].group == inputs[first].group) {
                letters |= 1U << (formula_input(original, inputs[i].original)[0] - 'a');
                is_written[i] = true;
            }
        buffer_append_text(out, out->length > 0 ? " " : "");
        for (int letter = 0; letter < 26; letter++)
            if (letters >> letter & 1)
                buffer_printf(out, "%c", 'a' + letter);
    }
}

static const struct CutCase {
    const char *name, *text;
    size_t n_counters;
    const char *groups; /* NULL if it stays as it is. */
} cases[] = {
    {"what fits stays whole", "(a - b) / c", 3, NULL},
    {"nothing fits no counter", "a + b", 0, NULL},
    {"each ratio gets its own divisor", "a / c + b / c", 2, "ac bc"},
    {"a sum over a divisor becomes ratios", "(a + b + d) / c", 2, "ac bc cd"},
    {"a difference stays together", "(a - b) / c", 2, "ab c"},
    {"so does one among more terms", "(a + b - d) / c", 2, "ac bd"},
    {"with its divisor where there is room", "(a + e + b - d) / c", 3, "ace bcd"},
    {"a difference comes before a sum", "a + b + c - d", 2, "ab cd"},
    {"a difference of ratios stays together", "e / c + (a / c - b / c)", 3, "ce abc"},
    {"a product of ratios is cut between them", "(a / b) * (c / d)", 3, "ab cd"},
    {"a condition is cut from its branches", "a / b if c > d else 0", 2, "ab cd"},
};

static void test_cut(void **state) {
    const struct CutCase *expected = *state;
    CLEANUP(formula_free) Formula *formula = parse(expected->text);
    CLEANUP(formula_free) Formula *cut = NULL;
    CutInput inputs[FORMULA_MAX_INPUTS];
    size_t n_counters = expected->n_counters;
    assert_int_equal(formula_cut(formula, fits_counters, &n_counters, &cut, inputs),
                     expected->groups != NULL);
    if (!expected->groups)
        return;
    CLEANUP(buffer_done) Buffer groups = {0};
    describe(formula, cut, inputs, &groups);
    assert_string_equal(groups.data, expected->groups);
}

static void append_random(Buffer *out, Random *seed, unsigned depth) {
    static const char *const forms[][3] = {{"(", " + ", ")"},   {"(", " - ", ")"},
                                           {"(", " * ", ")"},   {"(", " / ", ")"},
                                           {"max(", ", ", ")"}, {"(", " if a > f else ", ")"}};
    uint64_t choice = random_next(seed) % 64;
    if (depth == 0 || choice < 8) {
        buffer_printf(out, "%c", "abcdefghijk3"[random_next(seed) % 12]);
        return;
    }
    for (size_t i = 0; i < 3; i++) {
        buffer_append_text(out, forms[choice % ARRAY_SIZE(forms)][i]);
        if (i < 2)
            append_random(out, seed, depth - 1);
    }
}

static void test_any_cut_fits_and_keeps_the_value(UNUSED void **state) {
    Random seed = {1};
    unsigned n_cut = 0;
    for (unsigned round = 0; round < 2000; round++) {
        CLEANUP(buffer_done) Buffer text = {0};
        append_random(&text, &seed, 5);
        CLEANUP(formula_free) Formula *formula = parse(text.data);
        CLEANUP(formula_free) Formula *cut = NULL;
        CutInput inputs[FORMULA_MAX_INPUTS];
        size_t n_counters = 1 + round % 5, sizes[FORMULA_MAX_INPUTS] = {0};
        int r = formula_cut(formula, fits_counters, &n_counters, &cut, inputs);
        assert_int_equal(r, formula_n_inputs(formula) > n_counters);
        if (r == 0)
            continue;
        n_cut++;
        double counts[FORMULA_MAX_INPUTS], copies[FORMULA_MAX_INPUTS];
        for (size_t i = 0; i < formula_n_inputs(formula); i++)
            counts[i] = (double)(1 + random_next(&seed) % 1000003);
        for (size_t i = 0; i < formula_n_inputs(cut); i++) {
            copies[i] = counts[inputs[i].original];
            assert_true(++sizes[inputs[i].group] <= n_counters);
        }
        double whole = formula_evaluate(formula, counts, &(FormulaScope){0});
        double parts = formula_evaluate(cut, copies, &(FormulaScope){0});
        if (isnan(whole) ? !isnan(parts) : !(fabs(parts - whole) <= 1e-6 * fabs(whole) + 1e-9))
            fail_msg("%s is %g, and %g when it is cut", text.data, whole, parts);
    }
    assert_true(n_cut > 1000);
}

static int attempt(const void *formula, Error *error) {
    CLEANUP(formula_free) Formula *cut = NULL;
    CutInput inputs[FORMULA_MAX_INPUTS];
    int r = formula_cut(formula, fits_counters, &(size_t){2}, &cut, inputs);
    assert_int_not_equal(r, 0);
    return r < 0 ? error_out_of_memory(error) : 0;
}

static void test_lack_of_memory_is_reported(UNUSED void **state) {
    CLEANUP(formula_free) Formula *formula = parse("(a + b + d) / c - e");
    assert_true(fail_each_allocation(attempt, formula) >= 3);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, cases, test_cut);
    ADD_TEST(&suite, test_any_cut_fits_and_keeps_the_value);
    ADD_TEST(&suite, test_lack_of_memory_is_reported);
    return suite_run(&suite);
}
