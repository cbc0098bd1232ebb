/* Which cgroups read most remote DRAM, and whether the first of them can be named. Pure. */
#pragma once

#include "snapshot/snapshot.h"

#define RANKING_MAX_ROWS 20

typedef struct CgroupRanking {
    size_t n_rows, n_busy, n_idle;
    double remote_reads_per_second; /* Of all. */
    /* The first of those that are not idle, "other" among them, by workload_compare_harm(). */
    const WorkloadSnapshot *rows[RANKING_MAX_ROWS];
} CgroupRanking;

/* @snapshot has cgroups. */
CgroupRanking cgroup_ranking_of(const Snapshot *snapshot);
/* By its verdict. Where CPU time is not counted, by whether its ratios have counted anything. */
bool workload_is_idle(const CgroupsSnapshot *cgroups, const WorkloadSnapshot *workload);

typedef enum TopReaderKind {
    TOP_READER_NOT_TRACKED, /* The feature is off. */
    TOP_READER_NOT_MEASURED,
    TOP_READER_NONE,    /* No cgroup reads remote DRAM. */
    TOP_READER_UNKNOWN, /* It is "other", which also holds lost counts or cgroups past `max`. */
    TOP_READER_OUTSIDE, /* It is "other", and so matches no pattern. */
    TOP_READER_NAMED,
} TopReaderKind;

typedef struct TopReader {
    TopReaderKind kind;
    bool has_gaps;           /* The cgroup was not known for all counts. */
    const char *path, *name; /* The second is the last part of the first. */
    double share_of_host;    /* Of the remote reads of all cgroups. */
    double own_ratio;
} TopReader;

/* @cgroups may be NULL. */
TopReader top_reader_of(const CgroupsSnapshot *cgroups);
