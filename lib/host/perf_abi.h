/* The kernel's perf_event.h, with what we use of Linux 5.13's. A program that is built against
 * older headers may well run on a newer kernel. */
#pragma once

#include <linux/perf_event.h>

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif

/* An enumerator there, which the preprocessor cannot test for. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
