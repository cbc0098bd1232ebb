/* JSON files of metrics. perf's are arrays, in which events may stand between the metrics. Intel's
 * perfmon has those too, its own {Header, Metrics}, and {Platform, Data} for retirement latencies.
 */
#pragma once

#include "catalog/sources/json_file.h"

/* Adds the metrics in @text, which was read from @path, to reader->metrics. */
int metric_file_read(Reader *reader, JsonModel *model, const Buffer *text, const char *path);

/* Returns whether the name @path shows that the file is one that may hold metrics. */
bool metric_file_may_have_metrics(const char *path);
