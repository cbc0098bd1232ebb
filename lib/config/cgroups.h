/* Reads the key "cgroups". The config's metrics and events must have been read. */
#pragma once

#include "config/reader.h"

int read_cgroups(const Reader *reader, const cJSON *node);
