/* Private to this folder: all that a Resolution in the making holds. */
#pragma once

#include "base/name_map.h"
#include "config/config.h"
#include "event/resolver.h"
#include "metric/resolution.h"

typedef struct DomainDraft {
    const PmuFamily *uncore;
    size_t n_events, events_capacity, n_metrics, metrics_capacity;
    size_t n_offered; /* The last so many of the events. */
    Event *events;
    Metric *metrics;
    NameMap labels;
} DomainDraft;

typedef struct Builder {
    const Config *config;
    Target *target;
    Resolution *result;
    Error *error;
    /* The functions that return no code set this and go on, so it is checked once, at the end. */
    bool out_of_memory;
    Priority priority;    /* Of the entry whose metrics are being added. */
    unsigned asked_facts; /* What the metric that is being defined has asked of the topology. */

    size_t n_drafts, drafts_capacity;
    DomainDraft *drafts; /* One per kind of core, then the uncore ones. */
    size_t n_warnings, warnings_capacity;
    const char **warnings;
    NameMap warned;

    NameMap entries;                 /* The index of each event entry that applies, by its label. */
    const ResolvedEvent **entry_for; /* For each such index, the event on each kind of core. */
    size_t n_unresolved;             /* How often an entry has been marked as unsupported. */
} Builder;
