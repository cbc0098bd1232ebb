/* Turns an entry for a PMU outside the cores into that PMU's name and the event's terms. */
#pragma once

#include <cJSON.h>

#include "host/cpu_id.h"

typedef struct UncoreTerms {
    char pmu_name[64];
    char text[256];
} UncoreTerms;

/* @entry has a Unit, and is called @name. Returns 0, or -EINVAL with a @reason that has no origin
 * if it is unusable. ret->pmu_name is set in any case. */
int json_uncore_encode(const cJSON *entry, const char *name, const CpuId *cpu_id, UncoreTerms *ret,
                       Error *reason);
