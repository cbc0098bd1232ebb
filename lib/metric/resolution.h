/* What a config means on one CPU. */
#pragma once

#include "base/arena.h"
#include "host/topology.h"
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
    /* Of the facts in host/topology.h, those that held, and those that anything here rests on. */
    unsigned facts, asked_facts;

    /* These own what the rest points to. */
    size_t n_formulas, formulas_capacity;
    Formula **formulas;
    Arena arena;
} Resolution;

/* Makes @resolution the owner of @formula, or else frees it. Returns 0 or -ENOMEM. */
int resolution_take_formula(Resolution *resolution, Formula *formula);

/* Returns the facts that @resolution rests on, and that differ while @online are online. */
unsigned resolution_stale_facts(const Resolution *resolution, const Host *host,
                                const CpuSet *online, const CpuSet *selected);

Resolution *resolution_free(Resolution *resolution);
DEFINE_CLEANUP(Resolution, resolution_free);
