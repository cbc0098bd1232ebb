/* The machine that events are resolved for: this host, or a CPU elsewhere. */
#pragma once

#include "base/arena.h"
#include "catalog/catalog.h"
#include "event/event.h"
#include "host/pmu_syntax.h"

/* The remedy for whatever only a host's sysfs can tell. */
#define CHECK_ON_HOST "run check on that host, without --cpu"

/* Why a kind of core that has no PMU counts nothing. */
extern const Unavailable unavailable_without_pmu;

/* The cores that share one PMU. */
typedef struct CoreKind {
    const char *pmu_name;  /* NULL if the host has no core PMU. */
    const char *core_type; /* NULL if it is the only kind. */
    uint32_t type;
    bool has_folder;          /* Its PMU has a folder in sysfs. */
    PmuSyntax syntax;         /* From that folder, or else the usual one for the vendor. */
    uint32_t unsafe_counters; /* Those that the kernel might give to an event that they miscount. */
    const Catalog *catalog;
    size_t core; /* Its index in @catalog. */
    const CoreModel *model;
} CoreKind;

/* One PMU other than the core's, or all numbered instances of one. */
typedef struct PmuFamily {
    const char *name;
    const char *whole_name;   /* That of all instances, if this is only one of them. */
    const UncoreModel *model; /* NULL if the table does not describe it. */
    size_t n_instances;
    const PmuInstance *instances;
    bool has_cpumask; /* It counts for a socket or a die, and not for each CPU. */
    PmuSyntax syntax;
    const struct PmuFamily *next;
} PmuFamily;

typedef struct Target {
    const Catalog *catalog;
    Catalog *blank_catalog; /* For kinds of core that @catalog does not describe. */
    CpuId cpu_id;
    Vendor vendor;
    const Host *host; /* NULL for a CPU elsewhere. */
    bool smt;
    bool skips_near_names; /* Errors suggest none of the catalog's names, which is slow. */

    size_t n_kinds; /* More than one on a hybrid CPU. */
    CoreKind *kinds;

    const PmuFamily *families; /* The list of those that target_find_pmu() has read so far. */
    void *libpfm;              /* The library, once a name has needed it. */
    Arena arena;
} Target;

/* Borrows @catalog, which is that of @cpu_id, and @host. If @host is NULL, it assumes SMT and a
 * kernel that knows the CPU, and takes the kinds of core from @catalog. Returns 0, -ENOMEM or -EIO.
 */
int target_new(const Catalog *catalog, const CpuId *cpu_id, const Host *host, Target **ret,
               Error *error);
Target *target_free(Target *target);
DEFINE_CLEANUP(Target, target_free);

/* Sets *ret to the PMU or the family called @name, or to NULL if there is none. @name may leave out
 * "uncore_". Without a host, those of the table are assumed. Returns 0, -ENOMEM or -EIO. */
int target_find_pmu(Target *target, const char *name, const PmuFamily **ret, Error *error);
/* Offers the name of every PMU to @near, as a correction. */
void target_offer_pmus(const Target *target, NearMatches *near);

/* Returns the length of @pmu's name without its instance's number, which on Arm may be in hex. */
size_t pmu_family_length(const Pmu *pmu);
