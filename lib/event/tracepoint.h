/* Private to this folder: the kernel's tracepoints, written as sched:sched_switch. */
#pragma once

#include "event/event_parse.h"

/* Encodes the tracepoint @name by its id in tracefs. Returns 1, 0 if @name is none, or a negative
 * errno. Without tracefs, a name that looks like one is unsupported. */
int tracepoint_apply(EventParse *parse, const char *name);
