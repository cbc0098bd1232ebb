/* Catches misspelled keys in an event file. Vendors keep adding keys, so unknown ones are ignored,
 * but to ignore "Umask" would count another event. */
#pragma once

#include <cJSON.h>

#include "base/name_map.h"
#include "catalog/sources/reader.h"

/* What the entries of one file have shown so far. Starts as {0}, and borrows from the file. */
typedef struct SeenKeys {
    uint32_t warned;
    NameMap unchanged; /* The search for slips is slow, and every entry repeats the same keys. */
} SeenKeys;

UNUSED static inline void seen_keys_donep(SeenKeys *seen) {
    name_map_done(&seen->unchanged);
}

/* Warns of each key of @entry that resembles one of an encoding, and renames it to that one unless
 * @entry has both. No warning is repeated. Returns 0 or -ENOMEM. */
int json_keys_correct(Reader *reader, cJSON *entry, const char *path, SeenKeys *seen);
