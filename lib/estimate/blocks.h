/* A metric's inputs, added up over a run of subjects and in blocks of the window's rounds. */
#pragma once

#include "estimate/host_totals.h"
#include "estimate/standard_error.h"

/* The subjects whose counts are added up for one part of the metric. */
typedef struct PartSource {
    const Totals *totals;
    size_t first_subject, end_subject;
    double coverage;         /* Below 1, the part adds to the standard error. */
    const Window *always_on; /* As in HostTotals. Needed only if the coverage is below 1. */
    FormulaScope size;       /* That of the first part is used, if the formula needs one. */
} PartSource;

/* A row has one number for each block, and at [MAX_BLOCKS] their sum. */
typedef double BlockRow[MAX_BLOCKS + 1];

typedef struct InputBlocks {
    size_t n_blocks;
    BlockRow inputs[FORMULA_MAX_INPUTS];
    BlockRow seconds[FORMULA_MAX_INPUTS]; /* For each part: those in which it was counted. */
} InputBlocks;

/* Takes one source for each part of @metric. */
void input_blocks_gather(InputBlocks *blocks, const Metric *metric, const PartSource *sources,
                         size_t n_blocks);

/* Sets @inputs to the sums without the block @left_out, unless that is PLAN_NONE. Each part is
 * scaled to all the seconds of the first. */
void input_blocks_sum(const InputBlocks *blocks, const Metric *metric, size_t left_out,
                      double *inputs);

/* Does as much for a @column of each subject in source->always_on. */
void always_on_blocks_gather(const PartSource *source, size_t column, size_t n_blocks,
                             BlockRow ret);
