/* What the readers of vendors' files report. */
#pragma once

#include "host/cpu_id.h"

#define VENDOR_MAX_FILE_SIZE ((size_t)64 << 20)

/* One event, as its file gives it. It is valid during the callback, and absent
 * texts are NULL. */
typedef struct VendorEvent {
    const char *name;
    const char *file;
    const char *pmu_name;     /* "cpu_core" or "cpu_atom"; NULL if it is for any core. */
    uint64_t config, config1; /* As perf encodes it: an offcore event may have either MSR's code. */
    uint32_t general_mask;    /* The general counters that the file names; 0 if it names none. */
    /* An uncore event has these in place of an encoding, and its PMU's name in @pmu_name. */
    const char *terms, *compatible;
    const char *description, *errata;
    bool deprecated;
    const char *successor;
    const char *unusable; /* Why it cannot be counted, with its line. Then ignore the encoding. */
} VendorEvent;

/* Returns 0, or a negative errno that ends the reading. */
typedef int (*VendorCallback)(const VendorEvent *event, void *userdata, Error *error);
