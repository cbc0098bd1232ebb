/* Private to this folder: what a recent kernel shows in sysfs, for a target that has no sysfs. */
#pragma once

#include "host/pmu_syntax.h"

PmuSyntax usual_core_syntax(Vendor vendor);
PmuSyntax usual_msr_syntax(void);
/* Returns whether some of @vendor's cores have the alias @name, whose code varies by model. */
bool is_usual_alias(Vendor vendor, const char *name);
/* Returns whether the uncore or the power PMUs of many hosts have the alias @name. */
bool is_usual_alias_of_other_pmu(const char *name);
