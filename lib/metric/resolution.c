#include "metric/resolution.h"

#include "base/buffer.h"

int resolution_take_formula(Resolution *resolution, Formula *formula) {
    size_t index = resolution->n_formulas;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers */
    if (!ARRAY_RESERVE(resolution->formulas, resolution->formulas_capacity, index + 1)) {
        formula_free(formula);
        return -ENOMEM;
    }
    resolution->formulas[resolution->n_formulas++] = formula;
    return 0;
}

unsigned resolution_stale_facts(const Resolution *resolution, const Host *host,
                                const CpuSet *online, const CpuSet *selected) {
    return (topology_facts(host, online, selected) ^ resolution->facts) & resolution->asked_facts;
}

Resolution *resolution_free(Resolution *resolution) {
    if (!resolution)
        return NULL;
    for (size_t i = 0; i < resolution->n_formulas; i++)
        formula_free(resolution->formulas[i]);
    free(resolution->formulas);
    arena_done(&resolution->arena);
    free(resolution);
    return NULL;
}
