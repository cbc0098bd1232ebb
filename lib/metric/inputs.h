/* Private to this folder: the events that users' and vendors' formulas count. Each has a key, by
 * which a formula knows it, and becomes an event of a domain only once a metric is added. */
#pragma once

#include "metric/builder.h"

typedef struct Input {
    const char *key, *label;
    const ResolvedEvent *events; /* One for each kind of core. NULL if @builtin is set. */
    const ModelMetric *builtin;  /* @label is a name in the formula of this metric. */
    int fault;                   /* Why it is no event: then only @key is set. */
} Input;

/* Starts as {.builder = builder}. */
typedef struct Inputs {
    Builder *builder;
    size_t n_items, capacity;
    const Input **items;
    NameMap by_key;
} Inputs;

void inputs_done(Inputs *inputs);

/* These set *ret, which lives as long as the target. They return 0, or a negative errno. */

/* Finds the config's event that has @label. Returns -ENOENT, with no message, if there is none. */
int inputs_find_entry(Inputs *inputs, const char *label, const Input **ret);
/* Resolves the event @spec, whatever the config calls by that name. This is quick, so it leaves no
 * message for a fault in @spec; inputs_explain() does. */
int inputs_find_event(Inputs *inputs, const char *spec, const Input **ret);
int inputs_find_builtin(Inputs *inputs, size_t kind, const ModelMetric *metric, const char *name,
                        const Input **ret);

/* Sets the error for a @spec that is no event, and returns its code. */
int inputs_explain(Inputs *inputs, const char *spec, bool optional);

const Input *inputs_get(const Inputs *inputs, const char *key);
/* Returns @input as the kind of core @kind counts it, or else as the kind that it names. NULL if it
 * is a built-in metric's. */
const ResolvedEvent *input_event(const Input *input, size_t kind);
