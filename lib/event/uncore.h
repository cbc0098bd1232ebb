/* Private to this folder: the vendors' names and the kernel's rules for events of other PMUs than
 * the core's. */
#pragma once

#include "event/event_parse.h"
#include "event/spec.h"

/* A spelling, with the contract of spellings_apply(). It chooses the PMU unless @spec names one. */
int uncore_apply_name(EventParse *parse, const char *name, const Spec *spec);
/* Offers the names that have been loaded and that @parse could take. */
void uncore_offer_names(const EventParse *parse, NearMatches *near);

/* Finds the counters and the filter of an event of parse->other, once all its terms are applied. */
int uncore_validate(EventParse *parse, const Spec *spec);

/* Makes @pmu_name the event's PMU, or marks the event as unsupported if the target has no such. */
int uncore_enter_pmu(EventParse *parse, const char *pmu_name);
