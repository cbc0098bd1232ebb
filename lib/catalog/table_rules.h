/* The statements that describe counters, MSRs and what the kernel demands of an encoding. */
#pragma once

#include "catalog/core_draft.h"

extern const Keyword table_rule_keywords[];

/* Reads a selector of events into the first, last and mask of @rule. */
void table_read_selector(Statement *statement, Rule *rule);
/* Reads a list of counters, such as 0-3 or 0,2,4, and returns their mask. */
uint32_t table_read_counters(Statement *statement);
