/* Private to this folder: what Intel's metric files and libpfm4 write around a name with colons,
 * as in UOPS_ISSUED.ANY:c1:e1:SUP and skx::UOPS_ISSUED:ANY:c=1:u. Pure. */
#pragma once

#include "event/spec.h"

/* Turns the suffixes of @word, which is the name in @spec or one of its bare terms, into terms and
 * modifiers of @spec, and its prefix into spec->libpfm_pmu. Shortens @word to the rest: a name with
 * its umasks, or a tracepoint. Returns 0, or -EINVAL with a message that has no origin. */
int suffixes_split(Spec *spec, const char *word, Error *error);
