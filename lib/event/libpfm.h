/* Private to this folder: the names that only libpfm4 has. The library's tables take megabytes, so
 * it is loaded for the first name that needs it, and stays only as long as the target. */
#pragma once

#include "event/event_parse.h"

/* Returns whether libpfm4's PMU @name, as in skx::EVENT, is that of @kind. Any name will do for a
 * CPU that no table lists. */
bool libpfm_pmu_is(const CoreKind *kind, const char *name);
/* Returns whether @name is one of the prefixes under which libpfm4 has perf's own spellings. */
bool libpfm_pmu_is_perfs(const char *name);
/* Returns whether @name, such as skx_unc_imc0, is an uncore PMU of @kind's CPU. If so, @ret has the
 * kernel's name for it. */
bool libpfm_uncore_name(const CoreKind *kind, const char *name, char *ret, size_t size);
/* Returns libpfm4's name for the PMU of @kind, or NULL if it has none. */
const char *libpfm_pmu_name(const CoreKind *kind);

/* Encodes EVENT[:UMASK]... as libpfm4 does after @prefix, which may be NULL. Returns 1, 0 if it
 * does not know @name or is not installed, or -EINVAL if it refuses the umasks. */
int libpfm_apply(EventParse *parse, const char *prefix, const char *name);
