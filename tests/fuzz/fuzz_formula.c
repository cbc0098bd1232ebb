#include <math.h>

#include "formula/shape.h"
#include "fuzz.h"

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

    /* A negative weight would make an exported total fall. */
    if (formula_as_ratio(formula, weights[0], weights[1]))
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < n_inputs; i++)
                REQUIRE(isfinite(weights[side][i]) && weights[side][i] >= 0);
    return 0;
}
