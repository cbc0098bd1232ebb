/* The lists of what to measure. Without @list, each gives its default. */
#pragma once

#include "config/reader.h"

int read_events(const Reader *reader, const cJSON *list);
int read_metrics(const Reader *reader, const cJSON *list);

/* Writes out the default of the list @key in @root, if it has one and @root leaves it out. Returns
 * 0 or -ENOMEM. */
int spell_out_default_list(const Reader *reader, cJSON *root, const char *key);
