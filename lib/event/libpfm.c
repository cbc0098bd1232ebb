#include "event/libpfm.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "config/config.h"
#include "host/x86.h"

/* From perfmon/pfmlib.h, which the soname fixes. */
#define LIBRARY "libpfm.so.4"
#define PFM_KERNEL_AND_USER 0x9
#define PFM_ERR_FEATCOMB (-5)
#define PFM_ERR_UMASK (-6)
#define MAX_CODES 8
typedef int (*Initialize)(void);
typedef void (*Terminate)(void);
typedef int (*Encode)(const char *name, int levels, char **full_name, int *index, uint64_t **codes,
                      int *n_codes);

#define ARM_EVENT BITS(0, 15)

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

bool libpfm_pmu_is(const CoreKind *kind, const char *name) {
    if (!kind->model->listed || strcasecmp(name, "perf") == 0 || strcasecmp(name, "ix86arch") == 0)
        return true;
    const char *own = libpfm_pmu_name(kind);
    return own &&
           (strcasecmp(name, own) == 0 || strcasecmp(name, find_model(kind)->names[1] ?: own) == 0);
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

int libpfm_apply(EventParse *parse, const char *name) {
    Target *target = parse->target;
    const char *pmu = libpfm_pmu_name(parse->kind);
    /* It would take a dot for a colon, and stop at a comma. */
    if (!pmu || strpbrk(name, ".,=- "))
        return 0;
    if (!target->libpfm)
        target->libpfm = dlopen(LIBRARY, RTLD_NOW);
    uint64_t codes[MAX_CODES] = {0};
    int r = target->libpfm ? encode(target->libpfm, pmu, name, codes) : -1;
    if (r == PFM_ERR_FEATCOMB)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "these umasks cannot be combined; give each its own entry");
    if (r == PFM_ERR_UMASK)
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "a umask is missing; write EVENT:UMASK or EVENT.UMASK");
    if (r <= 0)
        return 0;
    Encoding *encoding = &parse->result.event.encoding;
    encoding->config = target->vendor == VENDOR_ARM
                           ? codes[0] & ARM_EVENT
                           : codes[0] & ~(X86_USER | X86_KERNEL | X86_INTERRUPT | X86_ENABLE);
    encoding->config1 = codes[1];
    return 1;
}
