/* mapfile.csv, by which perf's tree and Intel's perfmon say which files are for which CPU. */
#pragma once

#include "base/buffer.h"
#include "host/cpu_id.h"

/* A row that names core events. */
typedef struct MapfileRow {
    unsigned line;
    const char *pattern;  /* The CPU IDs that it is for. */
    const char *target;   /* Relative to the mapfile's folder. */
    const char *pmu_name; /* The PMU of its kind of core on a hybrid CPU; else NULL. */
    bool names_file;      /* Intel's rows name a file, perf's a folder. */
    bool selected;        /* It matches the CPU, and names a file or the first such folder. */
} MapfileRow;

/* Starts as {0}, or with one of its first two members set. */
typedef struct Mapfile {
    bool is_for_uncore;  /* Of Intel's rows it takes those of the uncore, and not those of cores. */
    bool is_for_metrics; /* Of Intel's rows it takes those of metrics, and not those of events. */
    size_t n_rows, capacity;
    MapfileRow *rows;
} Mapfile;

/* Parses @text, which was read from @path, in place, so that the rows point into it. Returns 0,
 * -ENOMEM, or -EINVAL with the line. The caller calls mapfile_done() in any case. */
int mapfile_parse(Mapfile *mapfile, Buffer *text, const char *path, const CpuId *cpu_id,
                  Error *error);
void mapfile_done(Mapfile *mapfile);
