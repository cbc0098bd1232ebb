/* The state of one vendor_read(), and the helpers that the readers of all formats share. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "catalog/sources/metric_list.h"
#include "catalog/sources/vendor_event.h"

typedef struct Reader {
    const CpuId *cpu_id;
    VendorCallback callback;
    void *userdata;
    Buffer *warnings;
    Error *error;
    bool wants_uncore; /* It reports the events of other PMUs, and not those of the cores. */
    bool has_seen_uncore;
    Arena arena;     /* Paths and folder listings. */
    size_t n_events; /* Reported so far. */

    MetricList *metrics; /* If this is set, the metrics are read into it, and no events. */
    bool has_seen_metrics;
} Reader;

/* Hands @event to the callback and returns its result. If the description says that the event is
 * deprecated or names its successor, those fields are set first. */
int reader_report(Reader *reader, VendorEvent event);

/* Appends one printable line to the warnings. */
void reader_warn(Reader *reader, Origin origin, const char *format, ...) PRINTF(3, 4);
/* Warns that @path is used although it is meant for the CPUs that @meant_for names. */
void reader_warn_of_other_cpu(Reader *reader, const char *path, const char *meant_for);

/* Returns "@folder/@name" in the reader's arena, or NULL when out of memory. */
const char *reader_join(Reader *reader, const char *folder, const char *name);

typedef struct Listing {
    size_t n_paths;
    const char **paths;
} Listing;

/* Sets *ret to the sorted paths in @folder, without hidden ones. They live in the arena. */
int reader_list(Reader *reader, const char *folder, Listing *ret);

bool path_is_folder(const char *path);
bool path_is_file(const char *path);
const char *path_last_part(const char *path);
/* Returns whether the last part of @path matches @glob, in any letter case. */
bool path_is_called(const char *path, const char *glob);

/* Intel names a hybrid CPU's files after the core: alderlake_gracemont_core.json. Returns that
 * core's PMU, or NULL for any other name. */
const char *pmu_of_intel_file(const char *path);

/* Returns whether @name is that of an offcore event, which means nothing without an MSR value. */
bool is_offcore_response_name(const char *name);
