/* Reads a config file into a Config. read_root() in load.c lists the top-level keys. */
#pragma once

#include "config/config.h"

#define CONFIG_DEFAULT_PATH PMU_SYSCONFDIR "/pmu_exporter/config.json"

/* Parses @length bytes that were read from @path. A relative path in the text starts at the folder
 * of @path, but the path of a secret starts at @credentials_folder unless that is NULL. The caller
 * owns *ret. Returns 0, -ENOMEM, or -EINVAL with the line. */
int config_parse(const char *text, size_t length, const char *path, const char *credentials_folder,
                 Config **ret, Error *error);

/* Reads and parses the file at @path and its drop-ins. If @path is NULL, it is CONFIG_DEFAULT_PATH,
 * which need not exist. Returns 0 or a negative errno. */
int config_load(const char *path, const char *credentials_folder, Config **ret, Error *error);
