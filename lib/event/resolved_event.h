/* What a spec turns out to mean. */
#pragma once

#include "event/target.h"

/* The texts of a resolved event live as long as the target and its catalog. */
typedef struct ResolvedEvent {
    Event event;               /* It has no label and no origin yet, and may be unavailable. */
    bool is_for_other_kind;    /* It names another kind of core's PMU. Nothing else is set. */
    bool lacks_pmu;            /* Its name is known, but the uncore PMU that it needs is absent. */
    const PmuFamily *uncore;   /* NULL if it is counted per CPU. */
    const char *other_pmu;     /* "msr" or "uncore_imc"; NULL unless it names such a PMU. */
    const CatalogEvent *named; /* The catalog's entry that it builds on, or NULL. */
    const char *warning;       /* Why its count may mislead, or NULL. */
} ResolvedEvent;
