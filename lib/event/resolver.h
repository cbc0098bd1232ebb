/* Turns one spec, such as "cycles:u" or "cpu/event=0x3c/", into one encoding. The steps are:
 *
 *   spec.c       splits the text into a PMU, a name or terms, and modifiers
 *   suffixes.c   makes terms and modifiers of Intel's and libpfm4's suffixes
 *   resolver.c   finds that PMU in the target, and runs the steps below
 *   spellings.c  looks up the name; a new way to write an event goes there
 *   terms.c      puts the terms into the PMU's fields
 *   validate.c   finds the counters that the event can use, and whatever would make its count wrong
 */
#pragma once

#include "event/resolved_event.h"

/* Resolves the spec @text for the kind of core that has the index @kind in @target. An event that
 * is well written, but cannot be counted truthfully there, succeeds with ret->event.unavailable
 * set. Returns 0, -ENOENT for an unknown name, -EINVAL, -ENOMEM or -EIO. The message has no origin.
 */
int event_resolve(Target *target, size_t kind, const char *text, ResolvedEvent *ret, Error *error);

/* Does the same for an event of the core's PMU that is known only by @config and @config1. */
int event_resolve_raw(Target *target, size_t kind, uint64_t config, uint64_t config1,
                      ResolvedEvent *ret, Error *error);
