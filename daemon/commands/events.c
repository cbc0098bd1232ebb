/* pmu_exporter events: lists the catalog's names, or resolves names, globs and specs. */
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/name_map.h"
#include "command.h"
#include "commands/event_rows.h"
#include "event/generic.h"
#include "event/resolver.h"
#include "host/pmu_syntax.h"
#include "log.h"

#define MORE_NAMES "--source and event_sources add a vendor's names"

typedef struct Selection {
    Listing listing;
    Target *by_tables, *on_host; /* The second is NULL with --cpu. */
    bool lists_uncore; /* Those names outnumber the cores', so only a pattern brings them. */
    EventRow *rows;
    size_t n_rows, capacity;
} Selection;

static void selection_donep(Selection *selection) {
    free(selection->rows);
    target_free(selection->by_tables);
    target_free(selection->on_host);
    listing_done(&selection->listing);
}

static int add_row(Selection *selection, EventRow row, Error *error) {
    if (!ARRAY_RESERVE(selection->rows, selection->capacity, selection->n_rows + 1))
        return error_out_of_memory(error);
    selection->rows[selection->n_rows++] = row;
    return 0;
}

static int add_catalog_event(Selection *selection, size_t core, const CatalogEvent *event,
                             Error *error) {
    const CoreModel *model = catalog_core(selection->listing.catalog, core);
    EventRow row = {*event, model->pmu_name, model->core_type, model->n_general_without_smt,
                    model->offcore_address};
    return add_row(selection, row, error);
}

/* Returns 1, 0 if the catalog does not have the name, or a negative errno. */
static int select_name(Selection *selection, const char *name, Error *error) {
    const Catalog *catalog = selection->listing.catalog;
    const CatalogEvent *unusable = NULL;
    bool found = false;
    for (size_t core = 0; core < catalog_n_cores(catalog); core++) {
        const CatalogEvent *event = catalog_find(catalog, core, name);
        if (event && event->unusable)
            unusable = event;
        else if (event && add_catalog_event(selection, core, event, error) < 0)
            return -ENOMEM;
        else if (event)
            found = true;
    }
    if (!found && unusable)
        return error_set(error, -EINVAL, NO_ORIGIN, "%s, from %s, is unusable: %s", unusable->name,
                         unusable->source, unusable->unusable);
    return found;
}

static const char *name_pmu(const ResolvedEvent *resolved, const CoreKind *kind) {
    uint32_t type = resolved->event.encoding.type;
    if (resolved->other_pmu)
        return resolved->other_pmu;
    if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
        return type == PERF_TYPE_HARDWARE ? "generic" : "cache";
    return type == PERF_TYPE_SOFTWARE ? "software" : kind->pmu_name;
}

/* What is known of the name that @spec builds on, unless its terms make it another event. */
static CatalogEvent describe(const char *spec, const ResolvedEvent *resolved) {
    const CatalogEvent *named = resolved->named;
    const Encoding *encoding = &resolved->event.encoding;
    if (named && (resolved->uncore
                      ? !strpbrk(spec, "=:")
                      : named->config == encoding->config && named->config1 == encoding->config1))
        return *named;
    const GenericEvent *generic = generic_find(spec);
    return generic ? (CatalogEvent){.source = "kernel", .description = generic->description}
                   : (CatalogEvent){0};
}

static unsigned count_general(const ResolvedEvent *resolved, const CoreModel *model) {
    if (resolved->uncore)
        return resolved->uncore->model ? resolved->uncore->model->n_general : 0;
    return resolved->event.needs_counter ? model->n_general_without_smt : 0;
}

static int add_resolved(Selection *selection, const char *spec, const ResolvedEvent *resolved,
                        const CoreKind *kind, Error *error) {
    const CoreModel *model = kind->model;
    const Event *event = &resolved->event;
    EventRow row = {
        .event = describe(spec, resolved),
        .pmu = name_pmu(resolved, kind),
        .core_type = resolved->uncore ? NULL : kind->core_type,
        .n_general = count_general(resolved, model),
        .offcore_address = model->offcore_address,
    };
    row.event.name = spec;
    row.event.config = offcore_select_only_msr(model->offcore_code, event->encoding.config,
                                               event->constraint.offcore_msrs);
    row.event.config1 = encoding_opened_config1(&event->encoding);
    row.event.constraint = event->constraint;
    row.event.caveat = row.event.caveat ?: resolved->warning;
    return add_row(selection, row, error);
}

static bool is_fatal(int code) {
    return code == -ENOMEM || code == -EIO;
}

/* Adds a row for each kind of core that can count @spec. If none can, it fails: with -ENODEV if
 * that is for want of a PMU. */
static int resolve_with(Selection *selection, Target *target, const char *spec, Error *error) {
    size_t first = selection->n_rows;
    int fault = 0;
    for (size_t kind = 0; kind < target->n_kinds; kind++) {
        ResolvedEvent resolved = {0};
        int r = event_resolve(target, kind, spec, &resolved, error);
        const Unavailable *unavailable = &resolved.event.unavailable;
        if (r == 0 && unavailable->status != STATUS_OK)
            r = error_set(error,
                          unavailable->status == STATUS_NO_PMU || resolved.lacks_pmu ? -ENODEV
                                                                                     : -EINVAL,
                          NO_ORIGIN, "cannot encode '%s': %s; %s", spec, unavailable->cause,
                          unavailable->remedy);
        else if (r == 0 && !resolved.is_for_other_kind && !(resolved.uncore && kind > 0))
            r = add_resolved(selection, spec, &resolved, &target->kinds[kind], error);
        if (is_fatal(r))
            return r;
        fault = r ?: fault;
    }
    return selection->n_rows > first ? 0 : fault;
}

/* A host without a core PMU still has a CPU, whose encodings the tables know. */
static int select_spec(Selection *selection, const char *spec, Error *error) {
    int r = selection->on_host ? resolve_with(selection, selection->on_host, spec, error) : -ENODEV;
    return r == -ENODEV ? resolve_with(selection, selection->by_tables, spec, error) : r;
}

/* A name that cannot be counted here is passed over. */
static int select_if_matched(Selection *selection, const char *glob, const char *name,
                             Error *error) {
    if (!name || fnmatch(glob, name, FNM_CASEFOLD) != 0)
        return 0;
    int r = select_spec(selection, name, error);
    return is_fatal(r) ? r : 0;
}

static int select_generic_matches(Selection *selection, const char *glob, Error *error) {
    int r = 0;
    for (size_t i = 0; r == 0 && generic_event(i); i++)
        r = select_if_matched(selection, glob, generic_event(i)->name, error)
                ?: select_if_matched(selection, glob, generic_event(i)->other_name, error);
    return r;
}

/* The aliases in sysfs. Those of numbered instances are listed once, under the family's name. */
static int select_alias_matches(Selection *selection, const char *glob, Error *error) {
    const Host *host = selection->listing.host;
    Arena *arena = &selection->listing.config->arena;
    CLEANUP(name_map_done) NameMap families = {0};
    int r = 0;
    for (size_t i = 0; r == 0 && host && i < host->n_pmus; i++) {
        const Pmu *pmu = &host->pmus[i];
        const char *family = arena_strndup(arena, pmu->name, pmu_family_length(pmu));
        if (family && name_map_get(&families, family, NULL))
            continue;
        if (!family || name_map_put(&families, family, i) < 0)
            return error_out_of_memory(error);

        PmuSyntax syntax = {0};
        r = pmu_syntax_read(host, pmu, arena, &syntax, error);
        for (size_t k = 0; r == 0 && k < syntax.n_aliases; k++) {
            const char *name = arena_printf(arena, "%s/%s/", family, syntax.aliases[k].name);
            r = name ? select_if_matched(selection, glob, name, error) : error_out_of_memory(error);
        }
    }
    return r;
}

/* A broken file of these must not hide the names of the cores. */
static int select_uncore_matches(Selection *selection, const char *glob, Error *error) {
    UncoreNames *names = catalog_uncore_names(selection->listing.catalog);
    int r = uncore_names_load(names, error);
    if (r < 0 && r != -ENOMEM) {
        log_warning("%s", error->message);
        return 0;
    }
    for (size_t i = 0; r == 0 && i < uncore_names_count(names); i++) {
        const UncoreEvent *named = uncore_names_get(names, i);
        if (fnmatch(glob, named->event.name, FNM_CASEFOLD) != 0 ||
            catalog_find(selection->listing.catalog, 0, named->event.name))
            continue;
        r = select_spec(selection, named->event.name, error);
        if (r == 0 || is_fatal(r))
            continue;
        EventRow row = {.event = named->event, .pmu = named->pmu_name};
        row.event.unusable = arena_strdup(&selection->listing.config->arena, error->message);
        r = row.event.unusable ? add_row(selection, row, error) : error_out_of_memory(error);
    }
    return r;
}

static int compare_rows(const void *left, const void *right) {
    const EventRow *a = left, *b = right;
    /* Performance cores come first. */
    return strcasecmp(a->event.name, b->event.name)
               ?: strcmp(b->core_type ?: "", a->core_type ?: "");
}

static int select_matches(Selection *selection, const char *glob, Error *error) {
    const Catalog *catalog = selection->listing.catalog;
    size_t first = selection->n_rows;
    int r = select_generic_matches(selection, glob, error)
                ?: select_alias_matches(selection, glob, error);
    if (r == 0 && selection->lists_uncore)
        r = select_uncore_matches(selection, glob, error);
    if (r < 0)
        return r;
    for (size_t core = 0; core < catalog_n_cores(catalog); core++)
        for (size_t i = 0; i < catalog_n_events(catalog, core); i++) {
            const CatalogEvent *event = catalog_event(catalog, core, i);
            if (fnmatch(glob, event->name, FNM_CASEFOLD) == 0 && !generic_find(event->name) &&
                add_catalog_event(selection, core, event, error) < 0)
                return -ENOMEM;
        }
    if (selection->n_rows == first)
        return error_set(error, -ENOENT, NO_ORIGIN, "no event of %s matches '%s'; " MORE_NAMES,
                         selection->listing.cpu_id.text, glob);
    qsort(selection->rows + first, selection->n_rows - first, sizeof(EventRow), compare_rows);
    return 0;
}

/* A generic name goes before the catalog's, as it does in a config. */
static int select_pattern(Selection *selection, const char *pattern, Error *error) {
    int r = generic_find(pattern) ? 0 : select_name(selection, pattern, error);
    if (r != 0)
        return r;
    return strpbrk(pattern, "*?[") ? select_matches(selection, pattern, error)
                                   : select_spec(selection, pattern, error);
}

static int selection_open(Selection *selection, const Arguments *arguments, Error *error) {
    Listing *listing = &selection->listing;
    int r = listing_open(arguments, listing, error);
    if (r >= 0)
        r = catalog_load(&listing->cpu_id, "", listing->config->event_sources,
                         listing->config->n_event_sources, &listing->catalog, error);
    if (r >= 0)
        r = target_new(listing->catalog, &listing->cpu_id, NULL, &selection->by_tables, error);
    if (r >= 0 && listing->host)
        r = target_new(listing->catalog, &listing->cpu_id, listing->host, &selection->on_host,
                       error);
    return r;
}

/* These go to the log whatever the format, so that a script's user sees them too. */
static void warn_of_sources(const Selection *selection) {
    const char *line = catalog_warnings(selection->listing.catalog);
    for (const char *end; (end = strchr(line, '\n')); line = end + 1)
        log_warning("%.*s", (int)(end - line), line);

    for (size_t i = 0; i < selection->n_rows; i++) {
        const CatalogEvent *event = &selection->rows[i].event;
        if (event->conflict)
            log_warning("%s: %s", event->name, event->conflict);
        if (event->unusable && strcmp(event->source, CATALOG_BUILT_IN) != 0 &&
            !uncore_names_find(catalog_uncore_names(selection->listing.catalog), event->name))
            log_warning("%s: its entry in %s is skipped: %s", event->name, event->source,
                        event->unusable);
    }
}

int command_events(const Arguments *arguments) {
    Error error;
    CLEANUP(selection_done) Selection selection = {.lists_uncore = arguments->n_patterns > 0};
    Listing *listing = &selection.listing;
    int r = selection_open(&selection, arguments, &error);
    if (r >= 0 && arguments->n_patterns == 0)
        r = select_matches(&selection, "*", &error);
    if (r < 0)
        return command_fail(r, &error);
    if (arguments->n_patterns == 0 && catalog_n_events(listing->catalog, 0) == 0)
        log_warning("only the kernel's generic names are known for %s; " MORE_NAMES,
                    listing->cpu_id.text);

    /* One bad name does not hide the answers for the others. */
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < arguments->n_patterns; i++) {
        r = select_pattern(&selection, arguments->patterns[i], &error);
        if (r == -ENOMEM)
            return command_fail(r, &error);
        if (r < 0)
            status = command_fail(r, &error);
    }
    warn_of_sources(&selection);
    if (status != EXIT_SUCCESS && selection.n_rows == 0)
        return status;

    CLEANUP(buffer_done) Buffer out = {0};
    event_rows_append(&out, arguments->format, listing, selection.rows, selection.n_rows);
    return command_print(&out) ?: status;
}
