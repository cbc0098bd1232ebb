#include "event/target.h"

#include <ctype.h>
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "event/usual_syntax.h"

/* The kernel numbers these at boot. For a CPU elsewhere they only have to differ. */
#define ASSUMED_ATOM_TYPE PERF_TYPE_MAX
#define ASSUMED_MSR_TYPE (PERF_TYPE_MAX + 1)
#define ASSUMED_UNCORE_TYPE (PERF_TYPE_MAX + 2)

const Unavailable unavailable_without_pmu = {
    STATUS_NO_PMU,
    "the kernel has no PMU for this CPU's cores, as in most virtual machines",
    "run on bare metal, or have the hypervisor give this guest a virtual PMU",
};

static CoreKind *add_kind(Target *target, const Catalog *catalog, size_t core) {
    CoreKind *kind = &target->kinds[target->n_kinds++];
    *kind = (CoreKind){.type = PERF_TYPE_RAW,
                       .syntax = usual_core_syntax(target->vendor),
                       .catalog = catalog,
                       .core = core,
                       .model = catalog_core(catalog, core)};
    return kind;
}

static void assume_kinds(Target *target) {
    for (size_t core = 0; core < catalog_n_cores(target->catalog); core++) {
        CoreKind *kind = add_kind(target, target->catalog, core);
        const char *usual_name = target->vendor == VENDOR_ARM ? "armv8_pmuv3_0" : "cpu";
        kind->pmu_name = kind->model->pmu_name ?: usual_name;
        kind->core_type = kind->model->core_type;
        if (core > 0)
            kind->type = ASSUMED_ATOM_TYPE;
    }
}

/* Which of the catalog's cores has @pmu, which is one of @n_core_pmus. */
static bool find_catalog_core(const Target *target, const Pmu *pmu, size_t n_core_pmus,
                              size_t *ret) {
    size_t n_cores = catalog_n_cores(target->catalog);
    for (*ret = 0; *ret < n_cores; ++*ret)
        if (strcmp(catalog_core(target->catalog, *ret)->pmu_name ?: "", pmu->name) == 0)
            return true;
    *ret = 0;
    if (n_core_pmus == 1) /* Also a hybrid model whose small cores are switched off. */
        return true;
    /* Each kind has its own MIDR, and we have the first CPU's. */
    if (target->vendor == VENDOR_ARM)
        return cpu_set_has(&pmu->cpus, cpu_set_next(&target->host->online, -1));
    return n_cores == 1;
}

static const char *core_type_of(const Pmu *pmu, size_t n_core_pmus) {
    if (strcmp(pmu->name, "cpu_core") == 0)
        return "performance";
    if (strcmp(pmu->name, "cpu_atom") == 0)
        return "efficiency";
    return n_core_pmus > 1 ? pmu->name : NULL;
}

/* From Ice Lake on, many events count only on the first counters, as the offcore ones do. A kernel
 * that does not know the CPU fills the counters from the first up, without that rule. */
static uint32_t find_unsafe_counters(const CoreKind *kind) {
    Constraint offcore;
    Error ignored;
    uint64_t code = kind->model->offcore_code[0];
    if (code == 0 || pmu_syntax_field(&kind->syntax, kind->model->offcore_field) ||
        catalog_constrain(kind->catalog, kind->core, code, 1, &offcore, &ignored) < 0)
        return 0;
    return ~offcore.general_mask;
}

static int read_kind(Target *target, const Pmu *pmu, size_t n_core_pmus, Error *error) {
    size_t core = 0;
    bool is_described = find_catalog_core(target, pmu, n_core_pmus, &core);
    if (!is_described && !target->blank_catalog) {
        static const CpuId unlisted_arm = {"0x0"}, unlisted_intel = {"GenuineIntel-0-0-0"};
        int r = catalog_new(target->vendor == VENDOR_ARM ? &unlisted_arm : &unlisted_intel,
                            &target->blank_catalog, error);
        if (r < 0)
            return r;
    }
    CoreKind *kind = add_kind(target, is_described ? target->catalog : target->blank_catalog, core);
    kind->pmu_name = pmu->name;
    kind->core_type = core_type_of(pmu, n_core_pmus);
    kind->type = pmu->type;
    kind->has_folder = true;
    int r = pmu_syntax_read(target->host, pmu, &target->arena, &kind->syntax, error);
    kind->unsafe_counters = find_unsafe_counters(kind);
    return r;
}

/* A hybrid model whose small cores are switched off may still show their PMU. */
static bool has_cores(const Host *host, const Pmu *pmu) {
    return pmu && pmu->is_core &&
           (cpu_set_count(&pmu->cpus) > 0 || !cpu_set_equal(&host->present, &host->online));
}

static int read_kinds(Target *target, Error *error) {
    const Host *host = target->host;
    size_t n_core_pmus = 0;
    for (size_t i = 0; i < host->n_pmus; i++)
        n_core_pmus += has_cores(host, &host->pmus[i]);
    if (n_core_pmus == 0) {
        add_kind(target, target->catalog, 0);
        return 0;
    }

    /* The performance cores come first, as in the catalog. */
    const Pmu *first = host_find_pmu(host, "cpu_core");
    int r = has_cores(host, first) ? read_kind(target, first, n_core_pmus, error) : 0;
    for (size_t i = 0; i < host->n_pmus && r == 0; i++)
        if (has_cores(host, &host->pmus[i]) && &host->pmus[i] != first)
            r = read_kind(target, &host->pmus[i], n_core_pmus, error);
    return r;
}

int target_new(const Catalog *catalog, const CpuId *cpu_id, const Host *host, Target **ret,
               Error *error) {
    CLEANUP(target_free) Target *target = calloc(1, sizeof(*target));
    if (!target)
        return error_out_of_memory(error);
    *target = (Target){.catalog = catalog,
                       .cpu_id = *cpu_id,
                       .vendor = cpu_id_vendor(cpu_id->text),
                       .host = host,
                       .smt = !host || host->smt};
    size_t most_kinds = MAX(catalog_n_cores(catalog), host ? host->n_pmus : 0);
    target->kinds = ARENA_NEW(&target->arena, CoreKind, most_kinds);
    if (!target->kinds)
        return error_out_of_memory(error);

    if (host) {
        int r = read_kinds(target, error);
        if (r < 0)
            return r;
    } else {
        assume_kinds(target);
    }
    *ret = TAKE(target);
    return 0;
}

Target *target_free(Target *target) {
    if (!target)
        return NULL;
    if (target->libpfm)
        dlclose(target->libpfm);
    catalog_free(target->blank_catalog);
    arena_done(&target->arena);
    free(target);
    return NULL;
}

size_t pmu_family_length(const Pmu *pmu) {
    const char *number = strrchr(pmu->name, '_');
    if (!pmu->has_cpumask || !number || !isdigit((unsigned char)number[1]) ||
        number[1 + strspn(number + 1, "0123456789abcdef")] != '\0')
        return strlen(pmu->name);
    /* Intel's driver calls a unit that it does not know uncore_type_N, and those are not alike. */
    size_t length = (size_t)(number - pmu->name);
    bool is_type_number =
        text_starts_with(pmu->name, "uncore_type_") && length == strlen("uncore_type");
    return is_type_number ? strlen(pmu->name) : length;
}

/* Whether the first @length bytes of @pmu's name are @name, with or without "uncore_". */
static bool is_called(const Pmu *pmu, size_t length, const char *name) {
    size_t skipped = length - MIN(length, strlen(name));
    if (skipped != 0 && (skipped != strlen("uncore_") || !text_starts_with(pmu->name, "uncore_")))
        return false;
    return length - skipped == strlen(name) &&
           strncasecmp(pmu->name + skipped, name, length - skipped) == 0;
}

/* Returns the first PMU that @name stands for, and the length of the name that they share. */
static const Pmu *find_first(const Host *host, const char *name, size_t *ret_length) {
    for (int whole = 1; whole >= 0; whole--)
        for (const Pmu *pmu = host->pmus; pmu < host->pmus + host->n_pmus; pmu++) {
            *ret_length = whole ? strlen(pmu->name) : pmu_family_length(pmu);
            if (!pmu->is_core && is_called(pmu, *ret_length, name))
                return pmu;
        }
    return NULL;
}

static bool is_instance(const Pmu *pmu, const Pmu *first, size_t length) {
    if (first->name[length] == '\0')
        return pmu == first;
    return pmu_family_length(pmu) == length && strncmp(pmu->name, first->name, length) == 0;
}

static int read_family(Target *target, const Pmu *first, size_t length, PmuFamily *family,
                       Error *error) {
    const Host *host = target->host;
    const Pmu *end = host->pmus + host->n_pmus;
    size_t n_instances = 0;
    for (const Pmu *pmu = first; pmu < end; pmu++)
        n_instances += is_instance(pmu, first, length);
    PmuInstance *instances = ARENA_NEW(&target->arena, PmuInstance, n_instances);
    *family = (PmuFamily){.name = arena_strndup(&target->arena, first->name, length),
                          .instances = instances,
                          .has_cpumask = first->has_cpumask};
    if (!instances || !family->name)
        return error_out_of_memory(error);
    for (const Pmu *pmu = first; pmu < end; pmu++)
        if (is_instance(pmu, first, length))
            instances[family->n_instances++] = (PmuInstance){pmu->name, pmu->type};
    return pmu_syntax_read(host, first, &target->arena, &family->syntax, error);
}

static const UncoreModel *find_model(const Target *target, const char *name, size_t length) {
    for (const UncoreModel *it = catalog_uncores(target->catalog); it; it = it->next)
        if (strlen(it->name) == length && strncmp(it->name, name, length) == 0)
            return it;
    return NULL;
}

static const PmuFamily *find_known(const Target *target, const char *name, size_t length) {
    const PmuFamily *family = target->families;
    while (family && (strlen(family->name) != length || strncmp(family->name, name, length) != 0))
        family = family->next;
    return family;
}

static int keep_family(Target *target, PmuFamily family, const PmuFamily **ret, Error *error) {
    PmuFamily *kept = ARENA_NEW(&target->arena, PmuFamily, 1);
    if (!kept || !family.name || !family.whole_name)
        return error_out_of_memory(error);
    *kept = family;
    kept->next = target->families;
    *ret = target->families = kept;
    return 0;
}

/* Returns the table's PMU that @name stands for. *ret_number is what follows, as "_0", or "". */
static const UncoreModel *find_assumed(const Target *target, const char *name,
                                       const char **ret_number) {
    Pmu asked = {.name = name, .has_cpumask = true};
    char whole[NAME_MAX + 1];
    snprintf(whole, sizeof(whole), "%.*s", (int)pmu_family_length(&asked), name);
    *ret_number = name + strlen(whole);
    for (const UncoreModel *it = catalog_uncores(target->catalog); it; it = it->next)
        if (is_called(&(Pmu){.name = it->name}, strlen(it->name), whole))
            return it;
    return NULL;
}

/* How many instances a family has is the host's secret, so it gets one. */
static int assume_pmu(Target *target, const char *name, const PmuFamily **ret, Error *error) {
    const char *number = "";
    const UncoreModel *model = find_assumed(target, name, &number);
    if (!model && (target->vendor == VENDOR_ARM || strcasecmp(name, "msr") != 0))
        return 0;
    const char *whole_name = model ? model->name : "msr";
    PmuInstance *instance = ARENA_NEW(&target->arena, PmuInstance, 1);
    PmuFamily family = {.name = arena_printf(&target->arena, "%s%s", whole_name, number),
                        .whole_name = whole_name,
                        .model = model,
                        .n_instances = 1,
                        .instances = instance,
                        .has_cpumask = model != NULL,
                        .syntax = model ? model->usual : usual_msr_syntax()};
    if (!instance || !family.name)
        return error_out_of_memory(error);
    *ret = find_known(target, family.name, strlen(family.name));
    if (*ret)
        return 0;
    instance->name = model
                         ? arena_printf(&target->arena, "%s%s", whole_name, *number ? number : "_0")
                         : whole_name;
    instance->type = model ? ASSUMED_UNCORE_TYPE : ASSUMED_MSR_TYPE;
    return instance->name ? keep_family(target, family, ret, error) : error_out_of_memory(error);
}

/* The kernel leaves the number out where there is only one instance, but vendors write it. */
static const Pmu *find_only_instance(const Host *host, const char *name, size_t *ret_length) {
    char whole[NAME_MAX + 1];
    if (!text_ends_with(name, "_0"))
        return NULL;
    snprintf(whole, sizeof(whole), "%.*s", (int)(strlen(name) - strlen("_0")), name);
    const Pmu *pmu = find_first(host, whole, ret_length);
    return pmu && pmu->has_cpumask && pmu->name[*ret_length] == '\0' ? pmu : NULL;
}

int target_find_pmu(Target *target, const char *name, const PmuFamily **ret, Error *error) {
    *ret = NULL;
    if (!target->host)
        return assume_pmu(target, name, ret, error);
    size_t length = 0;
    const Pmu *first =
        find_first(target->host, name, &length) ?: find_only_instance(target->host, name, &length);
    *ret = first ? find_known(target, first->name, length) : NULL;
    if (!first || *ret)
        return 0;

    PmuFamily family;
    int r = read_family(target, first, length, &family, error);
    if (r < 0)
        return r;
    family.whole_name = arena_strndup(&target->arena, first->name, pmu_family_length(first));
    if (first->has_cpumask)
        family.model = find_model(target, first->name, pmu_family_length(first));
    return keep_family(target, family, ret, error);
}

void target_offer_pmus(const Target *target, NearMatches *near) {
    near_offer(near, "cpu");
    for (size_t i = 0; i < target->n_kinds; i++)
        near_offer(near, target->kinds[i].pmu_name ?: "cpu");
    for (size_t i = 0; target->host && i < target->host->n_pmus; i++) {
        const Pmu *pmu = &target->host->pmus[i];
        char name[NAME_MAX + 1];
        snprintf(name, sizeof(name), "%.*s", (int)pmu_family_length(pmu), pmu->name);
        near_offer(near, name);
    }
}
