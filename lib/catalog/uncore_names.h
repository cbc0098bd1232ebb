/* The vendors' names for events outside the cores. Their files are the largest, and most configs
 * need none of them, so they are read when a name is first asked for. */
#pragma once

#include "catalog/model.h"
#include "host/cpu_id.h"

typedef struct UncoreEvent {
    CatalogEvent event;     /* Without an encoding, which depends on the PMU's format. */
    const char *pmu_name;   /* Of its family, "uncore_cha", or of one unit. */
    const char *terms;      /* "event=0x35,umask=0x21" */
    const char *compatible; /* A pattern for the PMU's `identifier` file, or NULL. */
} UncoreEvent;

typedef struct UncoreNames UncoreNames;

UncoreNames *uncore_names_new(const CpuId *cpu_id);
UncoreNames *uncore_names_free(UncoreNames *names);
/* Notes the file or folder @path, whose names replace earlier ones. Returns 0 or -ENOMEM. */
int uncore_names_add_source(UncoreNames *names, const char *path);

/* Reads the sources, unless that has been done. Returns 0, or the errno of a broken source. */
int uncore_names_load(UncoreNames *names, Error *error);
/* These know only what has been loaded. The first ignores letter case, and may return NULL. */
const UncoreEvent *uncore_names_find(const UncoreNames *names, const char *name);
size_t uncore_names_count(const UncoreNames *names);
const UncoreEvent *uncore_names_get(const UncoreNames *names, size_t index);
