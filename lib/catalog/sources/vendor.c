/* Finds out what a source is. A file or a model's folder that the user names is always read. Of a
 * folder that holds several sources, only what says that it is for this CPU is. */
#include "catalog/sources/vendor.h"

#include <string.h>

#include "base/file.h"
#include "catalog/sources/json_file.h"
#include "catalog/sources/nanobench_file.h"
#include "catalog/sources/tree.h"

#define MAX_FOLDER_DEPTH 2 /* vendor/nanoBench/configs */

static bool looks_like_json(const Buffer *text) {
    char first = text->data[strspn(text->data, "\xef\xbb\xbf \t\r\n")];
    return first == '[' || first == '{';
}

static int read_file(Reader *reader, const char *path) {
    if (path_is_called(path, "*.csv"))
        return tree_read(reader, path);

    CLEANUP(buffer_done) Buffer text = {0};
    int r = file_read(path, VENDOR_MAX_FILE_SIZE, &text, reader->error);
    if (r < 0)
        return r;
    if (path_is_called(path, "*.json") || looks_like_json(&text))
        return tree_read_file(reader, &text, path);
    return reader->wants_uncore || reader->metrics ? 0 : nanobench_file_read(reader, &text, path);
}

/* Reads @folder if it has a mapfile, or is perf's arch folder. Returns 1 if so. */
static int read_trees(Reader *reader, const char *folder) {
    static const char *const mapfiles[] = {MAPFILE_NAME, "x86/" MAPFILE_NAME,
                                           "arm64/" MAPFILE_NAME};
    int found = 0;
    for (size_t i = 0; i < ARRAY_SIZE(mapfiles); i++) {
        const char *path = reader_join(reader, folder, mapfiles[i]);
        if (!path)
            return error_out_of_memory(reader->error);
        if (!path_is_file(path))
            continue;
        int r = tree_read(reader, path);
        if (r < 0)
            return r;
        found = 1;
    }
    return found;
}

/* The search goes deeper only along tools/perf/pmu-events/arch, where Linux keeps the tree. */
static bool is_worth_entering(const char *path, unsigned depth) {
    static const char *const way_to_tree[] = {"tools", "perf", "pmu-events", "arch"};
    unsigned max_depth = MAX_FOLDER_DEPTH;
    for (unsigned i = 0; i < ARRAY_SIZE(way_to_tree); i++)
        if (strcmp(path_last_part(path), way_to_tree[i]) == 0)
            max_depth += i + 1;
    return depth <= max_depth && path_is_folder(path);
}

static bool is_nanobench_file(const char *path) {
    return path_is_called(path, "cfg_*.txt");
}

/* Files that name no CPU are read only in the folder that the user named, and only if it is not a
 * collection for many CPUs. */
static int read_nanobench_files(Reader *reader, Listing listing, bool named_by_user) {
    int *fits = ARENA_NEW(&reader->arena, int, listing.n_paths);
    if (!fits)
        return error_out_of_memory(reader->error);

    CLEANUP(buffer_done) Buffer text = {0};
    bool trust_unmarked = named_by_user;
    for (size_t i = 0; i < listing.n_paths; i++) {
        if (!is_nanobench_file(listing.paths[i]))
            continue;
        int r = file_read(listing.paths[i], VENDOR_MAX_FILE_SIZE, &text, reader->error);
        fits[i] = r < 0 ? r : nanobench_file_fit(reader, &text, listing.paths[i]);
        if (fits[i] < 0)
            return fits[i];
        trust_unmarked &= fits[i] != NANOBENCH_FOR_OTHER_CPU;
    }

    for (size_t i = 0; i < listing.n_paths; i++) {
        bool wanted = fits[i] == NANOBENCH_FOR_THIS_CPU ||
                      (trust_unmarked && is_nanobench_file(listing.paths[i]));
        int r = wanted ? read_file(reader, listing.paths[i]) : 0;
        if (r < 0)
            return r;
    }
    return 0;
}

/* Intel has one *_core.json for each kind of core, so two of a kind are for different CPUs. */
static int refuse_mixed_models(Reader *reader, const char *folder, Listing listing) {
    const char *seen[2] = {0};
    for (size_t i = 0; i < listing.n_paths; i++) {
        const char *name = path_last_part(listing.paths[i]);
        if (!path_is_called(name, "*_core*.json"))
            continue;
        size_t kind = strcmp(pmu_of_intel_file(name) ?: "", "cpu_atom") == 0;
        if (seen[kind])
            return error_set(reader->error, -EINVAL, (Origin){.file = folder},
                             "holds %s and %s, but no " MAPFILE_NAME " that says which is for this "
                             "CPU; add one, or name one file",
                             seen[kind], name);
        seen[kind] = name;
    }
    return 0;
}

static int read_json_files(Reader *reader, const char *folder, Listing listing) {
    int r = reader->metrics ? 0 : refuse_mixed_models(reader, folder, listing);
    for (size_t i = 0; r == 0 && i < listing.n_paths; i++) {
        reader->has_seen_metrics |= path_is_called(listing.paths[i], "*-metrics.json");
        if (tree_wants_file(reader, listing.paths[i]))
            r = read_file(reader, listing.paths[i]);
    }
    return r;
}

static int read_folder(Reader *reader, const char *folder, unsigned depth) {
    int r = read_trees(reader, folder);
    if (r == 0 && depth == 0)
        r = tree_read_folder(reader, folder);
    if (r != 0)
        return MIN(r, 0);

    Listing listing;
    r = reader_list(reader, folder, &listing);
    if (r < 0)
        return r;
    for (size_t i = 0; r == 0 && i < listing.n_paths; i++)
        if (is_worth_entering(listing.paths[i], depth + 1))
            r = read_folder(reader, listing.paths[i], depth + 1);
    if (r == 0 && !reader->wants_uncore && !reader->metrics)
        r = read_nanobench_files(reader, listing, depth == 0);
    if (r == 0 && depth == 0)
        r = read_json_files(reader, folder, listing);
    return r;
}

int vendor_read(const char *path, const CpuId *cpu_id, VendorCallback callback, void *userdata,
                Buffer *warnings, Error *error) {
    Reader reader = {.cpu_id = cpu_id,
                     .callback = callback,
                     .userdata = userdata,
                     .warnings = warnings,
                     .error = error};
    int r = path_is_folder(path) ? read_folder(&reader, path, 0) : read_file(&reader, path);
    arena_done(&reader.arena);
    if (r < 0)
        return r;
    if (reader.n_events == 0 && !reader.has_seen_uncore && !reader.has_seen_metrics)
        reader_warn(&reader, (Origin){.file = path},
                    "has no core events for %s; name a source that covers this CPU", cpu_id->text);
    return warnings->failed ? error_out_of_memory(error) : 0;
}

int vendor_read_uncore(const char *path, const CpuId *cpu_id, VendorCallback callback,
                       void *userdata, Error *error) {
    CLEANUP(buffer_done) Buffer warnings = {0};
    Reader reader = {.cpu_id = cpu_id,
                     .callback = callback,
                     .userdata = userdata,
                     .warnings = &warnings,
                     .error = error,
                     .wants_uncore = true};
    int r = path_is_folder(path) ? read_folder(&reader, path, 0) : read_file(&reader, path);
    arena_done(&reader.arena);
    return MIN(r, 0);
}

int vendor_read_metrics(const char *path, const CpuId *cpu_id, MetricList *metrics,
                        Buffer *warnings, Error *error) {
    Reader reader = {.cpu_id = cpu_id, .metrics = metrics, .warnings = warnings, .error = error};
    metric_list_begin_source(metrics);
    int r = 0;
    if (path_is_folder(path))
        r = read_folder(&reader, path, 0);
    else if (path_is_file(path) || access(path, F_OK) < 0)
        r = read_file(&reader, path);
    else
        reader_warn(&reader, (Origin){.file = path},
                    "is a pipe, which is read once and only for events; save it as a file");
    arena_done(&reader.arena);
    return r >= 0 && warnings->failed ? error_out_of_memory(error) : MIN(r, 0);
}
