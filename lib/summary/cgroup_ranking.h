/* Which cgroups read most remote DRAM, and whether the first of them can be named. Pure. */
#pragma once

#include "snapshot/snapshot.h"

#define RANKING_MAX_ROWS 20

typedef struct CgroupRanking {
    /* Without remote reads, the first metric's denominator says who is busiest. */
    bool is_by_remote_reads;
    size_t total; /* What it is sorted by: an index into CgroupValues.metric_rates. */
    double sum;   /* Of that rate, over all cgroups. */
    size_t n_rows;
    const CgroupValues *rows[RANKING_MAX_ROWS];
} CgroupRanking;

/* It has no rows if no ratio is measured. */
CgroupRanking cgroup_ranking_of(const CgroupsSnapshot *cgroups);
/* The cgroup's part of the ranking's sum, or NaN if that rate is not counted. */
double cgroup_ranking_share(const CgroupRanking *ranking, const CgroupValues *cgroup);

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
    bool has_gaps;           /* The cgroup was not known all of the time. */
    const char *path, *name; /* The second is the last part of the first. */
    double share_of_host;    /* Of the remote reads of all cgroups. */
    double own_ratio;
} TopReader;

/* @cgroups may be NULL. */
TopReader top_reader_of(const CgroupsSnapshot *cgroups);
