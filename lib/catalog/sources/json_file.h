/* JSON event files: perf's and Intel's old ones are arrays, Intel's new ones {Header, Events}. */
#pragma once

#include "base/json.h"
#include "base/name_map.h"
#include "catalog/sources/json_entry.h"
#include "catalog/sources/reader.h"

#define METRIC_GROUPS_FILE "metricgroups.json" /* In perf's tree: an object of descriptions. */

/* The events that Arm's architecture defines, to which a model's entries point by ArchStdEvent. */
typedef struct StandardEvents {
    bool loaded;
    size_t n_documents, n_entries, capacity;
    cJSON **documents;
    struct StandardEntry *entries;
    NameMap names;
} StandardEvents;

/* What is known of one model's files before they are read. */
typedef struct JsonModel {
    Vendor vendor;
    const char *pmu_name;    /* The PMU of entries that name none, or NULL. */
    const char *tree_folder; /* The folder of the mapfile and the standard events, or NULL. */
    StandardEvents standard; /* Starts as {0}, and is loaded at the first need. */
} JsonModel;

void json_model_done(JsonModel *model);

UNUSED static inline void json_model_donep(JsonModel *model) {
    json_model_done(model);
}

/* Sets *ret to the architecture's entry that is called @name, or to NULL if there is none. */
int json_model_find_standard(Reader *reader, JsonModel *model, const char *name, const cJSON **ret);

/* Reports the events in @text, which was read from @path. */
int json_file_read(Reader *reader, JsonModel *model, const Buffer *text, const char *path);

/* Returns false if the name @path shows that the file has no events for @reader. Those of the
 * uncore are by far the largest, so it pays to skip them. */
bool json_file_may_have_events(const Reader *reader, const char *path);
