/* The events that nobody asked for, and that the planner may keep on to correct rotated counts. */
#pragma once

#include "metric/builder.h"

/* Comes after all requested events have been added. */
int offered_events_add(Builder *builder);
