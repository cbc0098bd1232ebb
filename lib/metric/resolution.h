/* What a config means on one CPU. */
#pragma once

#include "base/arena.h"
#include "host/cpu_id.h"
#include "metric/domain.h"

/* It borrows nothing, so the config, the host and the catalog may be freed before it. */
typedef struct Resolution {
    CpuId cpu_id;
    const char *microarchitecture;
    const char *checked; /* How its table was, such as "lab". NULL if it has none. */
    size_t n_domains;
    const Domain *domains; /* Those of the cores come first, and there is at least one. */
    size_t n_warnings;
    const char *const *warnings; /* Deprecated names, sources that disagree with the tables. */

    /* These own what the rest points to. */
    size_t n_formulas, formulas_capacity;
    Formula **formulas;
    Arena arena;
} Resolution;

/* Makes @resolution the owner of @formula, or else frees it. Returns 0 or -ENOMEM. */
int resolution_take_formula(Resolution *resolution, Formula *formula);

Resolution *resolution_free(Resolution *resolution);
DEFINE_CLEANUP(Resolution, resolution_free);
