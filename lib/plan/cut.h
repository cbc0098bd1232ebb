/* Lets the formulas that fit no group be counted in several. Pure. */
#pragma once

#include "metric/resolution.h"

/* Cuts each metric of @resolution that may take turns, and that fits no group of the CPU as its
 * table describes it. Returns 0 or -ENOMEM. */
int plan_cut_metrics(Resolution *resolution, Error *error);
