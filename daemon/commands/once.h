/* The parts of the command `once`. */
#pragma once

#include <sys/resource.h>

#include "arguments.h"
#include "collector/collector.h"

/* Applies -e, -M and --aggregate to @config, which then borrows from *ret_flags. The caller frees
 * that, also on failure. Returns 0, -ENOMEM or -EINVAL. */
int once_apply_flags(const Arguments *arguments, Config *config, Config **ret_flags, Error *error);

/* Makes the signals that once_run() handles wait for it. Call it before any thread starts. */
void once_block_signals(void);

typedef struct OnceResult {
    bool has_counted; /* False if the command could not be started. */
    int exit_status;  /* The command's, or 128 plus the signal that ended it or the run. */
    double seconds;
} OnceResult;

/* Steps @collector to its end, and meanwhile runs the command of @arguments, if there is one. That
 * gets @descriptor_limit, since programs that use select() fail under the raised one. */
OnceResult once_run(Collector *collector, const Arguments *arguments,
                    struct rlimit descriptor_limit);

/* The input of a built-in metric is not asked for, and so is no part of the answer. */
bool once_is_asked_for(const EventSnapshot *event);
/* What the first or second of a metric's totals is called; NULL if it has no such total. */
const char *once_total_name(const MetricSnapshot *metric, size_t index);

void once_write_table(const Snapshot *snapshot, const OnceResult *result, Buffer *out);
void once_write_json(const Snapshot *snapshot, const OnceResult *result, Buffer *out);
