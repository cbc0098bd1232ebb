/* Carries one domain's derived values over to a new plan. */
#pragma once

#include "estimate/derived_state.h"

/* Takes the values that @match names from @old, so that no series is missing after a reload, and
 * the errors that they had. */
void derived_take_over(Derived *derived, const Derived *old, const DomainMatch *match);
