/* What `pmu_exporter check` has found, and its two formats. */
#pragma once

#include "base/json_writer.h"
#include "plan/cost.h"
#include "snapshot/snapshot.h"

typedef struct CheckReport {
    const Config *config;
    const HostPlan *plan;
    const Snapshot *snapshot;
    const char *config_sha256;
    size_t totals_bytes;
    bool is_for_host; /* If not, each domain is planned on one CPU. */
    bool tried;       /* If not, the snapshot's statuses mean nothing. */
    Problem secrets;  /* Its status is STATUS_OK unless the TLS or token files cannot be used. */
} CheckReport;

/* A domain of the snapshot, with its plan. */
typedef struct CheckDomain {
    const DomainSnapshot *snapshot;
    const DomainPlan *planned;
    const Domain *domain;
    const Plan *plan;
    Cost cost;
} CheckDomain;

CheckDomain check_domain(const CheckReport *report, size_t index);

/* An event or a metric. */
typedef struct CheckEntry {
    const char *name;
    bool is_planned;
    const char *status; /* As in the exposition, or without a trial "planned" or "unverified". */
    double share;       /* Of the time. */
    bool is_unverified; /* Only a host, or only a trial, can tell whether it counts. */
    bool is_lacking;    /* It is known not to count, on any kind of core. */
    Unavailable unavailable; /* Why either holds, where that is known without trying. */
} CheckEntry;

CheckEntry check_event(const CheckReport *report, const CheckDomain *domain, size_t event);
CheckEntry check_metric(const CheckReport *report, const CheckDomain *domain, size_t metric);
/* The events and metrics that the host was asked for and does not count on every CPU. */
size_t check_count_failed_entries(const CheckReport *report);
bool check_cgroups_have_failed(const CheckReport *report);
size_t check_count_failures(const CheckReport *report); /* Both of those. */

/* Calls @visit for every metric, and then every event, of each domain. */
typedef void (*CheckVisitor)(CheckEntry entry, void *userdata);
void check_visit_entries(const CheckReport *report, CheckVisitor visit, void *userdata);

typedef struct CheckDoubts {
    size_t n_lacking, n_unverified;
} CheckDoubts;

/* What --strict fails for. A CPU that no table lists adds one that is unverified. */
CheckDoubts check_count_doubts(const CheckReport *report);
bool check_has_unlisted_cpu(const CheckReport *report);
#define UNLISTED_CPU_CAUSE                                                                         \
    "no built-in table lists this CPU, so the number of its counters is a guess"

/* The snapshot's problems, and then that of the secrets. Returns NULL past the last. */
const Problem *check_problem(const CheckReport *report, size_t index);

void check_append_text(const CheckReport *report, Buffer *out);
/* Adds the report's keys to @root. */
void check_add_json(const CheckReport *report, JsonWriter *json, cJSON *root);
