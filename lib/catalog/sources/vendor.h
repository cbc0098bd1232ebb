/* Reads vendors' event lists: perf's pmu-events, Intel's perfmon and nanoBench's files. */
#pragma once

#include "base/buffer.h"
#include "catalog/sources/metric_list.h"
#include "catalog/sources/vendor_event.h"

/* Detects the format of the file or folder at @path, and calls @callback for each core event that
 * it has for @cpu_id. Returns 0, or a negative errno, which for a broken file is -EINVAL with its
 * name and line. Files that are for another CPU, are missing or have no event are no error: each
 * appends one printable line to @warnings. */
int vendor_read(const char *path, const CpuId *cpu_id, VendorCallback callback, void *userdata,
                Buffer *warnings, Error *error);
/* Does the same for the events of all other PMUs, and repeats none of those warnings. */
int vendor_read_uncore(const char *path, const CpuId *cpu_id, VendorCallback callback,
                       void *userdata, Error *error);
/* Does the same for the metrics that @path has for @cpu_id, and adds them to @metrics. */
int vendor_read_metrics(const char *path, const CpuId *cpu_id, MetricList *metrics,
                        Buffer *warnings, Error *error);
