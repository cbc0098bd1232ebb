/* Reads the files of events/ into cores. docs/adding-a-cpu.md describes their statements. */
#pragma once

#include "catalog/core.h"
#include "catalog/uncore.h"
#include "host/cpu_id.h"

#define TABLE_MAX_CORES 2

typedef struct TableFile {
    const char *path; /* "haswell.cpu", "parts/intel.part". NULL ends an array of files. */
    const char *text;
} TableFile;

extern const TableFile builtin_tables[];

/* All that the files say of one CPU. Starts as {0}. */
typedef struct Table {
    const char *microarchitecture, *title, *checked;
    size_t n_cores;
    Core cores[TABLE_MAX_CORES];
    const UncoreModel *uncores; /* A list, in which the first of a name holds. */
    Arena arena;
} Table;

/* Loads the one of @files that is for @cpu_id, and those that it includes. Returns 0, -ENOMEM, or
 * -EINVAL with the place of the fault. The caller calls table_done() in any case. */
int table_load(Table *table, const TableFile *files, const CpuId *cpu_id, Error *error);
void table_done(Table *table);
/* Has the contract of catalog_listed_cpu(). */
bool table_listed_cpu(const TableFile *files, size_t index, ListedCpu *ret);

UNUSED static inline void table_donep(Table *table) {
    table_done(table);
}
