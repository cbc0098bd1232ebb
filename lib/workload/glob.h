/* The patterns of `cgroups.match`. They are the shell's, but ** crosses slashes, and a backslash is
 * an ordinary character, because systemd's names have them. */
#pragma once

#include <stddef.h>

/* Returns the length of the nearest of @path and its ancestors that @pattern matches, or 0. @path
 * starts with a slash and is shorter than PATH_MAX. */
size_t glob_match_nearest(const char *pattern, const char *path);
