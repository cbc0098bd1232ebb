#include "catalog/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "catalog/sources/vendor.h"
#include "catalog/table.h"

struct Catalog {
    CpuId cpu_id;
    Table table;
    UncoreNames *uncore_names;
    Buffer warnings;
    const char *last_file; /* So that the events of one file share its name. */
};

int catalog_new(const CpuId *cpu_id, Catalog **ret, Error *error) {
    CLEANUP(catalog_free) Catalog *catalog = calloc(1, sizeof(*catalog));
    if (!catalog)
        return error_out_of_memory(error);
    catalog->cpu_id = *cpu_id;
    catalog->uncore_names = uncore_names_new(cpu_id);
    if (!catalog->uncore_names)
        return error_out_of_memory(error);
    int r = table_load(&catalog->table, builtin_tables, cpu_id, error);
    if (r < 0)
        return r;
    *ret = TAKE(catalog);
    return 0;
}

Catalog *catalog_free(Catalog *catalog) {
    if (!catalog)
        return NULL;
    table_done(&catalog->table);
    uncore_names_free(catalog->uncore_names);
    buffer_done(&catalog->warnings);
    free(catalog);
    return NULL;
}

bool catalog_listed_cpu(size_t index, ListedCpu *ret) {
    return table_listed_cpu(builtin_tables, index, ret);
}

bool catalog_find_listed_cpu(NearMatches *near, ListedCpu *ret) {
    for (size_t i = 0; catalog_listed_cpu(i, ret); i++) {
        if (strcasecmp(ret->name, near->wanted) == 0)
            return true;
        near_offer(near, ret->name);
    }
    return false;
}

int catalog_cpu_matches(const Catalog *catalog, const char *pattern, Error *error) {
    CpuId name;
    snprintf(name.text, sizeof(name.text), "%s", catalog->table.microarchitecture);
    return cpu_id_matches(&catalog->cpu_id, pattern, error)
               ?: cpu_id_matches(&name, pattern, error);
}

/* A source has shown that an unlisted CPU is hybrid. One name may have an encoding on each core. */
static int split_into_hybrid(Table *table) {
    Core *performance = &table->cores[0], *efficiency = &table->cores[1];
    *efficiency = (Core){
        .model = performance->model,
        .reads_config1 = performance->reads_config1,
        .rules = calloc(performance->n_rules + 1, sizeof(Rule)),
    };
    if (!efficiency->rules)
        return -ENOMEM;
    for (size_t i = 0; i < performance->n_rules; i++)
        efficiency->rules[efficiency->n_rules++] = performance->rules[i];
    for (size_t i = 0; i < performance->n_names; i++)
        if (core_put(efficiency, performance->names[i]) < 0)
            return -ENOMEM;

    performance->model.core_type = "performance";
    performance->model.pmu_name = "cpu_core";
    efficiency->model.core_type = "efficiency";
    efficiency->model.pmu_name = "cpu_atom";
    table->n_cores = 2;
    return 0;
}

/* False when out of memory. */
static bool copy_text(Arena *arena, const char *text, const char **ret) {
    *ret = text ? arena_strdup(arena, text) : NULL;
    return !text || *ret;
}

static bool copy_vendor_event(Catalog *catalog, const VendorEvent *from, CatalogEvent *to) {
    Arena *arena = &catalog->table.arena;
    if ((!catalog->last_file || strcmp(catalog->last_file, from->file) != 0) &&
        !copy_text(arena, from->file, &catalog->last_file))
        return false;
    *to = (CatalogEvent){.config = from->config,
                         .config1 = from->config1,
                         .source = catalog->last_file,
                         .deprecated = from->deprecated};
    return copy_text(arena, from->name, &to->name) &&
           copy_text(arena, from->description, &to->description) &&
           copy_text(arena, from->errata, &to->errata) &&
           copy_text(arena, from->successor, &to->successor) &&
           copy_text(arena, from->unusable, &to->unusable);
}

/* A terse source, such as nanoBench's, should not erase what is known of the same event. */
static void inherit_texts(CatalogEvent *event, const CatalogEvent *earlier) {
    event->description = event->description ?: earlier->description;
    event->errata = event->errata ?: earlier->errata;
    event->successor = event->successor ?: earlier->successor;
    event->deprecated |= earlier->deprecated;
}

/* Settles what @event, from a source, makes of a name that is @known already. */
static int supersede(const Core *core, Arena *arena, const CoreName *known, CatalogEvent *event) {
    const CatalogEvent *earlier = known->event, *builtin = known->builtin;
    if (earlier->unusable)
        return 0;

    if (event->unusable) {
        const char *conflict =
            arena_printf(arena, "%s%sits entry in %s is skipped: %s", earlier->conflict ?: "",
                         earlier->conflict ? "; " : "", event->source, event->unusable);
        *event = *earlier;
        event->conflict = conflict;
        return conflict ? 0 : -ENOMEM;
    }

    if (core_same_encoding(core, event, earlier))
        inherit_texts(event, earlier);
    if (!builtin || builtin->unusable || core_same_encoding(core, event, builtin))
        return 0;
    event->conflict = arena_printf(
        arena,
        "%s gives config 0x%" PRIx64 ", config1 0x%" PRIx64 ", which is used; "
        "the built-in table has config 0x%" PRIx64 ", config1 0x%" PRIx64,
        event->source, event->config, event->config1, builtin->config, builtin->config1);
    return event->conflict ? 0 : -ENOMEM;
}

static int overlay(Catalog *catalog, Core *core, const VendorEvent *vendor_event) {
    Arena *arena = &catalog->table.arena;
    CatalogEvent *event = ARENA_NEW(arena, CatalogEvent, 1);
    if (!event || !copy_vendor_event(catalog, vendor_event, event) ||
        core_complete_event(core, arena, event) < 0)
        return -ENOMEM;

    /* The kernel places events by its own rules. Where no table has them, these are the nearest. */
    Constraint *constraint = &event->constraint;
    if (!core->model.listed && vendor_event->general_mask != 0 && constraint->fixed_mask == 0)
        constraint->general_mask = vendor_event->general_mask;

    const CoreName *known = core_find(core, event->name);
    if (known && supersede(core, arena, known, event) < 0)
        return -ENOMEM;
    return core_put(core, (CoreName){.event = event, .builtin = known ? known->builtin : NULL});
}

static int take_vendor_event(const VendorEvent *event, void *userdata, Error *error) {
    Catalog *catalog = userdata;
    Table *table = &catalog->table;
    if (event->pmu_name && table->n_cores == 1 && !table->cores[0].model.listed &&
        split_into_hybrid(table) < 0)
        return error_out_of_memory(error);

    for (size_t i = 0; i < table->n_cores; i++) {
        Core *core = &table->cores[i];
        const char *unit = core->vendor_unit ?: core->model.pmu_name;
        if (event->pmu_name && (!unit || strcmp(event->pmu_name, unit) != 0))
            continue;
        if (overlay(catalog, core, event) < 0)
            return error_out_of_memory(error);
    }
    return 0;
}

static int add_source(Catalog *catalog, const char *path, Error *error) {
    if (uncore_names_add_source(catalog->uncore_names, path) < 0)
        return error_out_of_memory(error);
    int r =
        vendor_read(path, &catalog->cpu_id, take_vendor_event, catalog, &catalog->warnings, error);
    return r >= 0 && catalog->warnings.failed ? error_out_of_memory(error) : r;
}

int catalog_load(const CpuId *cpu_id, const char *root, const char *const *paths, size_t n_paths,
                 Catalog **ret, Error *error) {
    CLEANUP(catalog_free) Catalog *catalog = NULL;
    int r = catalog_new(cpu_id, &catalog, error);
    if (r < 0)
        return r;

    const char *folder = arena_printf(&catalog->table.arena, "%s" CATALOG_VENDOR_FOLDER, root);
    if (!folder)
        return error_out_of_memory(error);
    if (access(folder, F_OK) == 0)
        r = add_source(catalog, folder, error);
    for (size_t i = 0; i < n_paths && r >= 0; i++)
        r = add_source(catalog, paths[i], error);
    if (r < 0)
        return r;
    *ret = TAKE(catalog);
    return 0;
}

const char *catalog_warnings(const Catalog *catalog) {
    return catalog->warnings.data ?: "";
}

const char *catalog_microarchitecture(const Catalog *catalog) {
    return catalog->table.microarchitecture;
}

const char *catalog_title(const Catalog *catalog) {
    return catalog->table.title;
}

const char *catalog_checked(const Catalog *catalog) {
    return catalog->table.checked;
}

size_t catalog_n_cores(const Catalog *catalog) {
    return catalog->table.n_cores;
}

const CoreModel *catalog_core(const Catalog *catalog, size_t core) {
    return &catalog->table.cores[core].model;
}

const char *catalog_vendor_unit(const Catalog *catalog, size_t core) {
    return catalog->table.cores[core].vendor_unit ?: catalog_core(catalog, core)->pmu_name ?: "cpu";
}

size_t catalog_n_events(const Catalog *catalog, size_t core) {
    return catalog->table.cores[core].n_names;
}

const CatalogEvent *catalog_event(const Catalog *catalog, size_t core, size_t index) {
    return catalog->table.cores[core].names[index].event;
}

const CatalogEvent *catalog_find(const Catalog *catalog, size_t core, const char *name) {
    const CoreName *known = core_find(&catalog->table.cores[core], name);
    return known ? known->event : NULL;
}

void catalog_offer_names(const Catalog *catalog, size_t core, NearMatches *near) {
    for (size_t i = 0; i < catalog_n_events(catalog, core); i++)
        near_offer(near, catalog_event(catalog, core, i)->name);
}

int catalog_constrain(const Catalog *catalog, size_t core, uint64_t config, uint64_t config1,
                      Constraint *ret, Error *error) {
    return core_constrain(&catalog->table.cores[core], config, config1, ret, error);
}

const UncoreModel *catalog_uncores(const Catalog *catalog) {
    return catalog->table.uncores;
}

UncoreNames *catalog_uncore_names(const Catalog *catalog) {
    return catalog->uncore_names;
}
