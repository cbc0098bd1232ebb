/* Private to this folder: the config's event entries, and what they share with its metrics. */
#pragma once

#include "metric/builder.h"

/* Past this many, optional entries that fail get no search for near names. */
#define MAX_ADVISED_ENTRIES 16

/* Adds the event of each entry that applies to this CPU. */
int entries_add_events(Builder *builder);

/* Returns 1 if an entry with the "cpu_id" @pattern, which may be NULL, is for this CPU, 0 if it is
 * not, or a negative errno. */
int entry_applies(Builder *builder, const char *pattern, Origin origin);

/* Sets *ret to an array with the event @text on each kind of core, which lives as long as the
 * target. On a kind where it is faulty the event is unsupported, and the function returns that
 * fault only if no kind can count it. */
int entry_resolve(Builder *builder, const char *text, bool optional, const ResolvedEvent **ret);

/* Returns whether @code is a fault in the config, which an optional entry survives. */
bool is_config_fault(int code);
/* Sets *ret to why an optional entry is unsupported, from the error that it has just met. */
int entry_mark_unsupported(Builder *builder, Unavailable *ret);
/* Puts @origin before the error that any other entry has met with @code. Returns -EINVAL. */
int entry_fail(Builder *builder, int code, Origin origin);
