/* Private to this folder: a Resolution in the making. The functions that return int give 0, or a
 * negative errno with its message in builder->error. */
#pragma once

#include "formula/draft.h"
#include "metric/builder_state.h"

int builder_init(Builder *builder);
void builder_done(Builder *builder);
/* Turns the drafts into the domains of the result. */
int builder_finish(Builder *builder);

/* Makes a formula of @root, which the result owns. */
int builder_keep_formula(Builder *builder, const FormulaDraft *draft, Part root,
                         const Formula **ret);
/* Parses @expr into such a formula, with the answers of questions.h put in. Its names stay. */
int builder_parse_formula(Builder *builder, const char *expr, const Formula **ret);
/* Adds the warning @text, unless it has been added before. */
void builder_warn(Builder *builder, const char *text);

/* An event goes to the domain of its uncore PMU, or else to that of the kind of core @kind. */

/* Returns the event that has @label in the domain that @resolved would go to, or NULL. */
const Event *builder_find_event(const Builder *builder, size_t kind, const ResolvedEvent *resolved,
                                const char *label);
/* Adds a copy of @resolved, unless its domain has the label already. @ret_input may be NULL. */
int builder_add_event(Builder *builder, size_t kind, const ResolvedEvent *resolved,
                      const char *label, Origin origin, MetricInput *ret_input);
/* Adds a copy of @metric. It gets the labels of its first input from an uncore PMU, or else those
 * of @kind. Inputs that have the same domain and part number are counted in one group. This fills
 * in the parts, the weights of the totals, and why an input is unavailable. */
int builder_add_metric(Builder *builder, size_t kind, const Metric *metric);
