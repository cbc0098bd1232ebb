/* Private to this folder: one kind of core while its table is being read. */
#pragma once

#include "catalog/core.h"
#include "catalog/statement.h"

/* A request or a response. An offcore value joins the bits of one of each. */
typedef struct OffcorePart {
    const char *name, *description;
    uint64_t bits;
    const char *successor; /* The new name of a deprecated request; else NULL. */
} OffcorePart;

/* A name for a part of later formulas. */
typedef struct Shorthand {
    const char *name, *expr;
} Shorthand;

/* Rules and events go straight into @core. The rest waits here for later statements. */
typedef struct CoreDraft {
    Core *core;
    Arena *arena;
    const char *offcore_prefix;
    size_t n_requests, n_responses, n_inputs, n_metrics, n_shorthands;
    OffcorePart requests[STATEMENT_MAX_REPEATS], responses[STATEMENT_MAX_REPEATS];
    ModelInput inputs[STATEMENT_MAX_REPEATS];
    ModelMetric metrics[STATEMENT_MAX_REPEATS];
    Shorthand shorthands[STATEMENT_MAX_REPEATS];
    PmuAlias *aliases;       /* Those of the core's model, with room to spare. */
    ModelMetric *latest_try; /* The definition that `with` adds to, and its inputs. */
    ModelInput *latest_inputs;
} CoreDraft;

/* One kind of statement, and the function that reads it. A NULL @keyword ends an array of these. */
typedef struct Keyword {
    const char *keyword;
    void (*read)(CoreDraft *draft, Statement *statement);
} Keyword;
