/* Catches misspelled keys in an event file. Vendors keep adding keys, so unknown ones are ignored,
 * but to ignore "Umask" would count another event. */
#pragma once

#include <cJSON.h>

#include "catalog/sources/reader.h"

/* Warns of each key of @entry that resembles one of an encoding, and renames it to that one unless
 * @entry has both. *warned starts as 0 for each file, and keeps the warnings from repeating. */
void json_keys_correct(Reader *reader, cJSON *entry, const char *path, uint32_t *warned);
