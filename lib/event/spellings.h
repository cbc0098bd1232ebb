/* Private to this folder: the ways in which an event can be named. */
#pragma once

#include "event/event_parse.h"
#include "event/spec.h"

/* Encodes the event called @name, which is the name in @spec or one of its bare terms. Returns 1,
 * 0 if no spelling knows @name, or a negative errno. A plain name may turn out to be another
 * PMU's, and then parse->other is set. */
int spellings_apply(EventParse *parse, const char *name, const Spec *spec);
/* Offers every name that the event's PMU knows to @near, as a correction. */
void spellings_offer_names(const EventParse *parse, NearMatches *near);
