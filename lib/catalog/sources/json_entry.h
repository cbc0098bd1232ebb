/* Encodes one entry of perf's or Intel's JSON files, which share their fields. */
#pragma once

#include <cJSON.h>

#include "catalog/sources/vendor_event.h"

/* Returns the string under @key, or NULL if there is none, it is empty or it says "null". */
const char *json_entry_text(const cJSON *entry, const char *key);

/* Reads an entry's fields. The first bad one sets @failed, so that a caller checks once. */
typedef struct Fields {
    const cJSON *entry;
    Error *reason;
    bool failed;
} Fields;

/* Returns the number at @position of the list under @key, or its last one. 0 if the key is absent.
 */
uint64_t json_entry_number(Fields *fields, const char *key, unsigned position, uint64_t max);

/* Sets config, config1 and general_mask of @event, whose name must be set. Returns 0, or -EINVAL
 * with a @reason that has no origin if the entry is unusable. */
int json_entry_encode(const cJSON *entry, Vendor vendor, VendorEvent *event, Error *reason);
