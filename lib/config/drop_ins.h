/* The files FILE.d/NAME.json, which amend the config file FILE as systemd's drop-ins do a unit. */
#pragma once

#include "config/reader.h"

/* Merges the drop-ins of @path into its object @root, in the order of their names. Lists are
 * appended, objects are merged key by key, and other values are replaced. Notes the files and their
 * text in the reader's config. Returns 0 or a negative errno. */
int drop_ins_merge(const Reader *reader, const char *path, cJSON *root);
