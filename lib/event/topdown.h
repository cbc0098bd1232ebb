/* Private to this folder: Intel's top-down fractions. From Ice Lake on, a big core tells in 255ths
 * how the slots of its pipeline were used, and the kernel turns each fraction into a count. */
#pragma once

#include "event/event_parse.h"

/* Returns whether @name is Intel's for a fraction, such as PERF_METRICS.RETIRING, and if so sets
 * *ret_config to the kernel's code for it. */
bool topdown_find_name(const char *name, uint64_t *ret_config);

/* Makes the event unsupported if it has a fraction's code, and its PMU does not offer that one. */
int topdown_validate(EventParse *parse);
/* Makes the event unsupported because this CPU has the alias @name, but its kernel hides it. */
int topdown_mark_hidden(EventParse *parse, const char *name);
