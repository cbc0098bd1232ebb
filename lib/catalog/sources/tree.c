#include "catalog/sources/tree.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/sources/json_file.h"
#include "catalog/sources/mapfile.h"
#include "catalog/sources/metric_file.h"
#include "catalog/table.h"

#define MAX_LEVELS_BELOW_MAPFILE 3 /* arm/neoverse-n1/cache.json, HSW/events/haswell_core.json */

/* Starts as {0}. */
typedef struct Tree {
    const char *mapfile_path, *folder;
    Buffer text;
    Mapfile mapfile;
} Tree;

static void tree_donep(Tree *tree) {
    mapfile_done(&tree->mapfile);
    buffer_done(&tree->text);
}

static int tree_load(Reader *reader, Tree *tree, const char *mapfile_path) {
    size_t folder_length = (size_t)(path_last_part(mapfile_path) - mapfile_path);
    tree->mapfile_path = mapfile_path;
    tree->folder = folder_length ? arena_strndup(&reader->arena, mapfile_path, folder_length) : ".";
    if (!tree->folder)
        return error_out_of_memory(reader->error);
    int r = file_read(mapfile_path, VENDOR_MAX_FILE_SIZE, &tree->text, reader->error);
    if (r < 0)
        return r;
    tree->mapfile.is_for_uncore = reader->wants_uncore;
    tree->mapfile.is_for_metrics = reader->metrics;
    return mapfile_parse(&tree->mapfile, &tree->text, mapfile_path, reader->cpu_id, reader->error);
}

/* Loads the nearest mapfile above @path, if there is one. *ret_place is then @path as that mapfile
 * would spell it. */
static int tree_load_above(Reader *reader, Tree *tree, const char *path, const char **ret_place) {
    char real_path[PATH_MAX];
    if (!realpath(path, real_path)) /* A pipe is in no tree. */
        return errno == ENOMEM ? error_out_of_memory(reader->error) : 0;

    const char *slash = real_path + strlen(real_path);
    for (unsigned level = 0; level < MAX_LEVELS_BELOW_MAPFILE; level++) {
        slash = memrchr(real_path, '/', (size_t)(slash - real_path));
        if (!slash)
            break;
        const char *mapfile_path =
            arena_printf(&reader->arena, "%.*s/" MAPFILE_NAME, (int)(slash - real_path), real_path);
        const char *place = arena_strdup(&reader->arena, slash + 1);
        if (!mapfile_path || !place)
            return error_out_of_memory(reader->error);
        if (path_is_file(mapfile_path)) {
            *ret_place = place;
            return tree_load(reader, tree, mapfile_path);
        }
    }
    return 0;
}

/* What follows @folder and its slash in @path, "" if they are the same, or NULL if it is outside.
 */
static const char *path_below(const char *path, const char *folder) {
    if (!text_starts_with(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    return *rest == '/' ? rest + 1 : *rest == '\0' ? rest : NULL;
}

/* The row whose target is @place or holds it. One that the CPU uses comes first. */
static const MapfileRow *find_row_holding(const Mapfile *mapfile, const char *place) {
    const MapfileRow *found = NULL;
    for (size_t i = 0; i < mapfile->n_rows; i++) {
        const MapfileRow *row = &mapfile->rows[i];
        if (path_below(place, row->target) && (!found || (row->selected && !found->selected)))
            found = row;
    }
    return found;
}

/* perf gives the newest Zen that it knows to the rest of the family, later cores included. */
static int warn_if_for_other_zen(Reader *reader, const char *target, const char *path) {
    CLEANUP(table_done) Table table = {0};
    int r = table_load(&table, builtin_tables, reader->cpu_id, reader->error);
    if (r >= 0 && text_starts_with(table.microarchitecture, "zen") &&
        strcmp(table.microarchitecture, target + strlen("amd")) != 0)
        reader_warn_of_other_cpu(reader, path, target);
    return MIN(r, 0);
}

static int warn_if_for_other_cpu(Reader *reader, const MapfileRow *row, const char *path) {
    if (!row->selected) {
        const char *meant_for = arena_printf(&reader->arena, "%s (%s)", row->target, row->pattern);
        if (!meant_for)
            return error_out_of_memory(reader->error);
        reader_warn_of_other_cpu(reader, path, meant_for);
    } else if (text_starts_with(row->target, "amdzen")) {
        return warn_if_for_other_zen(reader, row->target, path);
    }
    return 0;
}

static JsonModel model_of_row(const Tree *tree, const MapfileRow *row) {
    return (JsonModel){.vendor = cpu_id_vendor(row->pattern),
                       .pmu_name = row->pmu_name,
                       .tree_folder = tree->folder};
}

bool tree_wants_file(const Reader *reader, const char *path) {
    return reader->metrics ? metric_file_may_have_metrics(path)
                           : json_file_may_have_events(reader, path);
}

static int read_json(Reader *reader, JsonModel *model, const Buffer *text, const char *path) {
    return (reader->metrics ? metric_file_read : json_file_read)(reader, model, text, path);
}

/* Reads the target of @row, which is at @path. */
static int read_target(Reader *reader, const Tree *tree, const MapfileRow *row, const char *path) {
    if (access(path, F_OK) < 0 && errno == ENOENT) { /* Partial copies keep the whole mapfile. */
        reader_warn(reader, (Origin){tree->mapfile_path, row->line},
                    "names %.200s, which is missing; add it to have its %s", row->target,
                    reader->metrics ? "metrics" : "events");
        return 0;
    }
    Listing listing = {1, &path};
    int r = warn_if_for_other_cpu(reader, row, path);
    if (r == 0 && !row->names_file)
        r = reader_list(reader, path, &listing);

    CLEANUP(json_model_done) JsonModel model = model_of_row(tree, row);
    CLEANUP(buffer_done) Buffer text = {0};
    for (size_t i = 0; r == 0 && i < listing.n_paths; i++) {
        if (!row->names_file && !tree_wants_file(reader, listing.paths[i]))
            continue;
        r = file_read(listing.paths[i], VENDOR_MAX_FILE_SIZE, &text, reader->error);
        if (r == 0)
            r = read_json(reader, &model, &text, listing.paths[i]);
    }
    return r;
}

static int read_target_below(Reader *reader, const Tree *tree, const MapfileRow *row,
                             const char *folder, const char *rest) {
    const char *path = reader_join(reader, folder, rest);
    return path ? read_target(reader, tree, row, path) : error_out_of_memory(reader->error);
}

/* No row names the events of Arm's mesh, since it goes with any core. */
static int read_mesh(Reader *reader, const Tree *tree) {
    static const MapfileRow row = {.pattern = "0x0", .target = "arm/cmn/sys", .selected = true};
    if (!(reader->wants_uncore || reader->metrics) ||
        cpu_id_vendor(reader->cpu_id->text) != VENDOR_ARM)
        return 0;
    const char *path = reader_join(reader, tree->folder, row.target);
    if (!path)
        return error_out_of_memory(reader->error);
    return path_is_folder(path) ? read_target(reader, tree, &row, path) : 0;
}

int tree_read(Reader *reader, const char *mapfile_path) {
    CLEANUP(tree_done) Tree tree = {0};
    int r = tree_load(reader, &tree, mapfile_path);
    for (size_t i = 0; r == 0 && i < tree.mapfile.n_rows; i++) {
        const MapfileRow *row = &tree.mapfile.rows[i];
        if (row->selected)
            r = read_target_below(reader, &tree, row, tree.folder, row->target);
    }
    return r < 0 ? r : read_mesh(reader, &tree);
}

/* Reads the targets inside @place, which is at @path. Files there are one model's, like Intel's
 * ADL/events, and are read for any CPU. Folders are many models', like arm64/arm. */
static int read_targets_inside(Reader *reader, const Tree *tree, const char *place,
                               const char *path) {
    const MapfileRow *rows = tree->mapfile.rows, *chosen = NULL;
    for (size_t i = 0; i < tree->mapfile.n_rows; i++)
        if (path_below(rows[i].target, place) &&
            (!chosen || (rows[i].selected && !chosen->selected)))
            chosen = &rows[i];
    if (!chosen)
        return 0;

    for (size_t i = 0; i < tree->mapfile.n_rows; i++) {
        const char *rest = path_below(rows[i].target, place);
        bool wanted = chosen->selected
                          ? rows[i].selected
                          : rows[i].names_file && strcmp(rows[i].pattern, chosen->pattern) == 0;
        int r = rest && wanted ? read_target_below(reader, tree, &rows[i], path, rest) : 0;
        if (r < 0)
            return r;
    }
    return 1;
}

int tree_read_folder(Reader *reader, const char *path) {
    CLEANUP(tree_done) Tree tree = {0};
    const char *place = NULL;
    int r = tree_load_above(reader, &tree, path, &place);
    if (r < 0 || !place)
        return r;

    const MapfileRow *row = find_row_holding(&tree.mapfile, place);
    if (!row)
        return read_targets_inside(reader, &tree, place, path);
    r = read_target(reader, &tree, row, path);
    return r < 0 ? r : 1;
}

int tree_read_file(Reader *reader, const Buffer *text, const char *path) {
    CLEANUP(tree_done) Tree tree = {0};
    const char *place = NULL;
    int r = tree_load_above(reader, &tree, path, &place);
    if (r < 0)
        return r;

    const MapfileRow *row = place ? find_row_holding(&tree.mapfile, place) : NULL;
    CLEANUP(json_model_done)
    JsonModel model = {.vendor = cpu_id_vendor(reader->cpu_id->text),
                       .pmu_name = pmu_of_intel_file(path),
                       .tree_folder = tree.folder};
    if (row) {
        model = model_of_row(&tree, row);
        r = warn_if_for_other_cpu(reader, row, path);
    }
    return r < 0 ? r : read_json(reader, &model, text, path);
}
