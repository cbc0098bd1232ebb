#include <math.h>

#include "formula/cut.h"
#include "formula/shape.h"
#include "fuzz.h"

static bool two_fit(UNUSED void *userdata, UNUSED const size_t *inputs, size_t n_inputs) {
    return n_inputs <= 2;
}

static void check_cut(const Formula *formula) {
    CLEANUP(formula_free) Formula *cut = NULL;
    CutInput inputs[FORMULA_MAX_INPUTS];
    size_t sizes[FORMULA_MAX_INPUTS] = {0};
    REQUIRE(formula_cut(formula, two_fit, NULL, &cut, inputs) >= 0);
    for (size_t i = 0; cut && i < formula_n_inputs(cut); i++)
        REQUIRE(inputs[i].original < formula_n_inputs(formula) && ++sizes[inputs[i].group] <= 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CLEANUP(buffer_done) Buffer text = fuzz_text(data, size);
    CLEANUP(formula_free) Formula *formula = NULL;
    Error error = {0};
    if (!fuzz_accepted(formula_parse(text.data, &formula, &error), &error, ""))
        return 0;

    size_t n_inputs = formula_n_inputs(formula);
    REQUIRE(n_inputs <= FORMULA_MAX_INPUTS);
    double inputs[FORMULA_MAX_INPUTS], weights[2][FORMULA_MAX_INPUTS];
    for (size_t i = 0; i < n_inputs; i++) {
        REQUIRE(formula_input(formula, i)[0] != '\0');
        inputs[i] = (double)i + 1;
    }
    REQUIRE(!isinf(formula_evaluate(formula, inputs, &(FormulaScope){2, 8, 4, 2, 1, 8})));

    check_cut(formula);

    /* A negative weight would make an exported total fall. */
    if (formula_as_ratio(formula, weights[0], weights[1]))
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < n_inputs; i++)
                REQUIRE(isfinite(weights[side][i]) && weights[side][i] >= 0);
    return 0;
}
