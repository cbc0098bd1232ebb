/* Private to this folder: the names that perf, PerfSpect and Intel's perfmon use in formulas for
 * what is no event, or is one that the kernel calls otherwise. Pure. */
#pragma once

#include "catalog/sources/metric_list.h"

/* Returns the formula that the constant @name stands for, or NULL if it is none. */
const char *vocabulary_find_constant(const char *name);

/* Turns @name into an event's spec, in place: perf writes @ for /. */
void vocabulary_respell(char *name, size_t size);
/* If @spec asks for a retirement latency, cuts it down to its event's name and returns that. */
const char *vocabulary_cut_latency(char *spec);

/* Writes what the alias @name of @metric stands for into @out. Returns false if it is none. */
bool vocabulary_expand_alias(const VendorMetric *metric, const char *name, char *out, size_t size);
