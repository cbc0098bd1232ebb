#include "event/libpfm.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "config/config.h"
#include "host/x86.h"

/* From perfmon/pfmlib.h, which the soname fixes. */
#define LIBRARY "libpfm.so.4"
#define PFM_KERNEL_AND_USER 0x9
#define PFM_ERR_NOTFOUND (-4)
#define PFM_ERR_FEATCOMB (-5)
#define PFM_ERR_UMASK (-6)
#define MAX_CODES 8
typedef int (*Initialize)(void);
typedef void (*Terminate)(void);
typedef int (*Encode)(const char *name, int levels, char **full_name, int *index, uint64_t **codes,
                      int *n_codes);

#define ARM_EVENT BITS(0, 15)
#define ARCHITECTURAL "ix86arch"

/* The first name encodes. The second is a sibling's, under which the CPU's events are also met. */
static const struct Model {
    const char *microarchitecture, *names[2];
    const char *small_core;
} models[] = {
    {"westmere-ep", .names = {"wsm_dp", "wsm"}},
    {"sandy-bridge-ep", .names = {"snb_ep", "snb"}},
    {"ivy-bridge-ep", .names = {"ivb_ep", "ivb"}},
    {"haswell", .names = {"hsw"}},
    {"haswell-ep", .names = {"hsw_ep", "hsw"}},
    {"broadwell-de", .names = {"bdw_ep", "bdw"}},
    {"broadwell-ep", .names = {"bdw_ep", "bdw"}},
    {"skylake-sp", .names = {"skx", "skl"}},
    {"cascade-lake", .names = {"clx", "skx"}},
    {"ice-lake-sp", .names = {"icx", "icl"}},
    {"sapphire-rapids", .names = {"spr"}},
    {"emerald-rapids", .names = {"spr", "emr"}},
    {"granite-rapids", .names = {"gnr"}},
    {"knights-landing", .names = {"knl"}},
    {"knights-mill", .names = {"knm", "knl"}},
    {"snow-ridge", .names = {"tmt"}},
    {"elkhart-lake", .names = {"tmt"}},
    {"alder-lake", {"adl_glc"}, "adl_grt"},
    {"raptor-lake", {"adl_glc"}, "adl_grt"},
    {"alder-lake-n", .names = {"adl_grt"}},
    {"zen1", .names = {"amd64_fam17h_zen1", "amd64_fam17h"}},
    {"zen2", .names = {"amd64_fam17h_zen2"}},
    {"zen3", .names = {"amd64_fam19h_zen3"}},
    {"zen4", .names = {"amd64_fam19h_zen4"}},
    {"zen5", .names = {"amd64_fam1ah_zen5"}},
    {"neoverse-n1", .names = {"arm_n1"}},
    {"neoverse-n2", .names = {"arm_n2"}},
    {"neoverse-n3", .names = {"arm_n3"}},
    {"neoverse-v1", .names = {"arm_v1"}},
    {"neoverse-v2", .names = {"arm_v2"}},
    {"neoverse-v3", .names = {"arm_v3"}},
};

/* Names that the library is not asked for. The values are Intel's. */
static const struct Known {
    const char *pmu, *name;
    uint64_t config, config1;
} known[] = {
    /* Once this PMU was chosen, each pfm_terminate() frees its table again. */
    {ARCHITECTURAL, "BRANCH_INSTRUCTIONS_RETIRED", 0x00c4, 0},
    {ARCHITECTURAL, "INSTRUCTION_RETIRED", 0x00c0, 0},
    {ARCHITECTURAL, "LLC_MISSES", 0x412e, 0},
    {ARCHITECTURAL, "LLC_REFERENCES", 0x4f2e, 0},
    {ARCHITECTURAL, "MISPREDICTED_BRANCH_RETIRED", 0x00c5, 0},
    {ARCHITECTURAL, "UNHALTED_CORE_CYCLES", 0x003c, 0},
    {ARCHITECTURAL, "UNHALTED_REFERENCE_CYCLES", 0x013c, 0},
    /* Version 4.13 has other codes for these, which count other things. */
    {"icx", "MEM_LOAD_MISC_RETIRED:UC", 0x04d4, 0},
    {"icx", "TOPDOWN:BACKEND_BOUND_SLOTS", 0x02a4, 0},
    {"ivb_ep", "MEM_LOAD_UOPS_LLC_MISS_RETIRED:LOCAL_DRAM", 0x03d3, 0},
    {"ivb_ep", "MOVE_ELIMINATION:INT_ELIMINATED", 0x0158, 0},
    {"ivb_ep", "MOVE_ELIMINATION:INT_NOT_ELIMINATED", 0x0458, 0},
    {"spr", "EXE:AMX_BUSY", 0x02b7, 0},
    {"spr", "INT_MISC:UNKNOWN_BRANCH_CYCLES", 0x40ad, 0x7},
    {"spr", "MEM_TRANS_RETIRED:STORE_SAMPLE", 0x02cd, 0},
    {"spr", "TOPDOWN:BACKEND_BOUND_SLOTS", 0x02a4, 0},
    {"spr", "TOPDOWN:BAD_SPEC_SLOTS", 0x04a4, 0},
    {"spr", "TOPDOWN:BR_MISPREDICT_SLOTS", 0x08a4, 0},
    {"spr", "TOPDOWN:MEMORY_BOUND_SLOTS", 0x10a4, 0},
    {"spr", "UOPS_RETIRED:MS", 0x04c2, 0x8},
};

static const struct Model *find_model(const CoreKind *kind) {
    for (size_t i = 0; i < ARRAY_SIZE(models); i++)
        if (strcmp(models[i].microarchitecture, catalog_microarchitecture(kind->catalog)) == 0)
            return &models[i];
    return NULL;
}

const char *libpfm_pmu_name(const CoreKind *kind) {
    const struct Model *model = find_model(kind);
    if (!model)
        return NULL;
    return kind->core == 0 ? model->names[0] : model->small_core;
}

bool libpfm_pmu_is_perfs(const char *name) {
    return strcasecmp(name, "perf") == 0 || strcasecmp(name, "perf_raw") == 0;
}

bool libpfm_pmu_is(const CoreKind *kind, const char *name) {
    if (!kind->model->listed || libpfm_pmu_is_perfs(name) || strcasecmp(name, ARCHITECTURAL) == 0)
        return true;
    const char *own = libpfm_pmu_name(kind);
    return own &&
           (strcasecmp(name, own) == 0 || strcasecmp(name, find_model(kind)->names[1] ?: own) == 0);
}

bool libpfm_uncore_name(const CoreKind *kind, const char *name, char *ret, size_t size) {
    static const char *const cpus[][2] = {
        {"snbep", "snb_ep"}, {"ivbep", "ivb_ep"}, {"hswep", "hsw_ep"}, {"bdx", "bdw_ep"}};
    char cpu[16], unit[32];
    int length = 0;
    if (sscanf(name, "%15[a-z]_unc_%31[a-z0-9_]%n", cpu, unit, &length) != 2 || name[length])
        return false;
    const char *cores = cpu;
    for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
        cores = strcmp(cpu, cpus[i][0]) == 0 ? cpus[i][1] : cores;

    int n_letters = (int)strlen(unit);
    while (n_letters > 0 && isdigit((unsigned char)unit[n_letters - 1]))
        n_letters--;
    const char *number = unit + n_letters;
    bool is_box = n_letters == 3 && strncmp(unit + 1, "bo", 2) == 0; /* cbo, sbo and ubo */
    snprintf(ret, size, "uncore_%.*s%s%s%s", n_letters, unit, is_box ? "x" : "", *number ? "_" : "",
             number);
    return libpfm_pmu_is(kind, cores);
}

/* Returns how many codes there are, or a negative error of libpfm4. */
static int encode(void *library, const char *pmu, const char *name, uint64_t *codes) {
    Initialize initialize = (Initialize)dlsym(library, "pfm_initialize");
    Terminate terminate = (Terminate)dlsym(library, "pfm_terminate");
    Encode get_encoding = (Encode)dlsym(library, "pfm_get_event_encoding");
    char full_name[CONFIG_MAX_SPEC_LENGTH + 32];
    snprintf(full_name, sizeof(full_name), "%s::%s", pmu, name);

    /* Only the environment makes it encode for a CPU other than the one that it detects. */
    if (!initialize || !terminate || !get_encoding || setenv("LIBPFM_FORCE_PMU", pmu, 1) < 0)
        return -1;
    int n_codes = MAX_CODES, r = initialize();
    if (r == 0)
        r = get_encoding(full_name, PFM_KERNEL_AND_USER, NULL, NULL, &codes, &n_codes);
    terminate();
    unsetenv("LIBPFM_FORCE_PMU");
    return r < 0 ? r : n_codes;
}

/* It would take a dot for a colon, and stop at a comma. Of the assignments that suffixes.c leaves,
 * others may choose a privilege level, which would be lost here. */
static bool is_safe_to_ask(const char *name) {
    const char *threshold = strcasestr(name, ":fe_thres=");
    return !strpbrk(name, ".,- ") && strchr(name, '=') == strrchr(name, '=') &&
           (threshold || !strchr(name, '='));
}

static bool apply_known(Encoding *encoding, const char *pmu, const char *name) {
    for (const struct Known *it = known; it < known + ARRAY_SIZE(known); it++)
        if (strcmp(it->pmu, pmu) == 0 && strcasecmp(it->name, name) == 0) {
            encoding->config = it->config;
            encoding->config1 = it->config1;
            return true;
        }
    return false;
}

int libpfm_apply(EventParse *parse, const char *prefix, const char *name) {
    Target *target = parse->target;
    Encoding *encoding = &parse->result.event.encoding;
    bool is_intel = target->vendor == VENDOR_INTEL;
    if (prefix && strcasecmp(prefix, ARCHITECTURAL) == 0)
        return is_intel && apply_known(encoding, ARCHITECTURAL, name);
    const char *pmu = libpfm_pmu_name(parse->kind);
    if (!pmu || !is_safe_to_ask(name))
        return 0;
    if (apply_known(encoding, pmu, name))
        return 1;
    if (!target->libpfm)
        target->libpfm = dlopen(LIBRARY, RTLD_NOW);
    uint64_t codes[MAX_CODES] = {0};
    int r = target->libpfm ? encode(target->libpfm, pmu, name, codes) : -1;
    if (r == PFM_ERR_NOTFOUND && is_intel && !prefix)
        return apply_known(encoding, ARCHITECTURAL, name);
    if (r == PFM_ERR_FEATCOMB)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "these umasks cannot be combined; give each its own entry");
    if (r == PFM_ERR_UMASK)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "a umask is missing; write EVENT:UMASK or EVENT.UMASK");
    if (r <= 0)
        return 0;
    encoding->config = target->vendor == VENDOR_ARM
                           ? codes[0] & ARM_EVENT
                           : codes[0] & ~(X86_USER | X86_KERNEL | X86_INTERRUPT | X86_ENABLE);
    encoding->config1 = codes[1];
    return 1;
}
