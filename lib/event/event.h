/* An event, encoded for one PMU. Plain values. */
#pragma once

#include "base/error.h"
#include "base/status.h"
#include "catalog/model.h"

/* The part of perf_event_attr that says what to count. */
typedef struct Encoding {
    uint32_t type;
    uint64_t config, config1, config2;
    bool exclude_user, exclude_kernel, exclude_hv, exclude_host, exclude_guest;
} Encoding;

/* An encoding without padding, for a hash table. */
typedef struct EncodingKey {
    uint64_t words[4];
} EncodingKey;

EncodingKey encoding_key(const Encoding *encoding);
bool encoding_equal(const Encoding *a, const Encoding *b);
/* Whether the two count in the same privilege levels, and agree about host and guests. */
bool encoding_filters_equal(const Encoding *a, const Encoding *b);
/* The kernel chooses a cache event's offcore value, so its config1 only stands in for the plan. */
uint64_t encoding_opened_config1(const Encoding *encoding);

/* The two events of which neither can count for long without the other. */
typedef enum EventRole { ROLE_NONE, ROLE_CYCLES, ROLE_INSTRUCTIONS } EventRole;

typedef struct Event {
    const char *label; /* Unique in its domain. Two events may have one encoding. */
    Origin origin;
    Unavailable unavailable; /* no_pmu or unsupported: then it is never opened. */
    Encoding encoding;
    Constraint constraint;
    EventRole role;
    bool needs_counter;   /* False for software events and others, like msr/tsc/, that take none. */
    bool counts_siblings; /* It counts for the whole core, whatever runs on its own thread. */
    bool is_entry;        /* The config lists it, so it is more than an input of metrics. */
    double scale;         /* From a sysfs alias; else 1. */
    const char *unit;     /* Likewise; else NULL. */
} Event;

/* One of the like units of an uncore PMU: uncore_imc_0, uncore_imc_1 and so on. */
typedef struct PmuInstance {
    const char *name;
    uint32_t type; /* Takes the place of Encoding.type. */
} PmuInstance;
