/* Event names for one CPU: the built-in tables, overlaid by vendors' files. */
#pragma once

#include "base/near.h"
#include "catalog/model.h"
#include "catalog/uncore.h"
#include "catalog/uncore_names.h"
#include "host/cpu_id.h"

/* Vendors' files in this folder are read without being configured. */
#define CATALOG_VENDOR_FOLDER "/usr/share/pmu_exporter/vendor"

typedef struct Catalog Catalog;

/* Loads the built-in table for @cpu_id. A CPU that no table lists gets one kind of core with only
 * the generic metrics. Returns 0, -ENOMEM, or -EINVAL if @cpu_id needs a stepping. */
int catalog_new(const CpuId *cpu_id, Catalog **ret, Error *error);
/* Does the same, and then overlays the names in CATALOG_VENDOR_FOLDER below @root and in each of
 * the files or folders @paths. If they show that an unlisted CPU is hybrid, it gets a second kind
 * of core. Any other errno means that a source is broken or cannot be read. */
int catalog_load(const CpuId *cpu_id, const char *root, const char *const *paths, size_t n_paths,
                 Catalog **ret, Error *error);
Catalog *catalog_free(Catalog *catalog);
DEFINE_CLEANUP(Catalog, catalog_free);

/* Sets *ret to the CPU of the built-in table number @index. Returns false past the last. */
bool catalog_listed_cpu(size_t index, ListedCpu *ret);
/* Returns whether a table is called near->wanted, in any letter case, and then sets *ret. If none
 * is, all have been offered to @near. */
bool catalog_find_listed_cpu(NearMatches *near, ListedCpu *ret);
/* Does what cpu_id_matches() does, but @pattern may also match the microarchitecture. */
int catalog_cpu_matches(const Catalog *catalog, const char *pattern, Error *error);

/* Whatever the functions below return lives as long as @catalog. */

/* Returns the warnings about the sources, each on a line that ends in a newline, or "". */
const char *catalog_warnings(const Catalog *catalog);

/* Returns the table's name, such as "haswell-ep", or "unknown" for an unlisted CPU. */
const char *catalog_microarchitecture(const Catalog *catalog);
/* These return the CPU's name for people and how its table was checked, or NULL if it has none. */
const char *catalog_title(const Catalog *catalog);
const char *catalog_checked(const Catalog *catalog);

/* A hybrid CPU has two kinds of core, and any other has one. @core is an index into them. */
size_t catalog_n_cores(const Catalog *catalog);
const CoreModel *catalog_core(const Catalog *catalog, size_t core);

/* Returns the Unit by which vendors' files know @core on a hybrid CPU, and else "cpu". */
const char *catalog_vendor_unit(const Catalog *catalog, size_t core);

/* These list the events of @core, unusable ones included, in no particular order. */
size_t catalog_n_events(const Catalog *catalog, size_t core);
const CatalogEvent *catalog_event(const Catalog *catalog, size_t core, size_t index);

/* Returns the event of @core that is called @name in any letter case, or NULL. */
const CatalogEvent *catalog_find(const Catalog *catalog, size_t core, const char *name);
/* Offers the name of every event of @core to @near, as a correction. */
void catalog_offer_names(const Catalog *catalog, size_t core, NearMatches *near);

/* Sets *ret to the counters and MSRs that the kernel allows for a raw encoding. Returns 0, or
 * -EINVAL with a reason if the kernel would refuse the encoding or count something else. An offcore
 * value may come with the code of any MSR, and must be opened with that of an MSR that it fits. */
int catalog_constrain(const Catalog *catalog, size_t core, uint64_t config, uint64_t config1,
                      Constraint *ret, Error *error);

/* Returns the list of the PMUs outside the cores that the table describes. */
const UncoreModel *catalog_uncores(const Catalog *catalog);
/* Returns the sources' names for those PMUs' events, which the caller may load. */
UncoreNames *catalog_uncore_names(const Catalog *catalog);
