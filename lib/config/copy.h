/* Keeps a config for later, when its files may say something else. */
#pragma once

#include "config/config.h"

/* Copies what @config says about measuring, and leaves out the web's keys and the files' text. The
 * caller owns the result, which is NULL when out of memory. */
Config *config_copy(const Config *config);

/* Replaces the lists of @cgroups with copies in @arena. Returns 0 or -ENOMEM. */
int config_copy_cgroups(CgroupsConfig *cgroups, Arena *arena);
