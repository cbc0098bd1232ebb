#include "catalog/sources/mapfile.h"

#include <string.h>

#include "base/text.h"
#include "catalog/sources/lines.h"

enum {
    COLUMN_PATTERN,
    COLUMN_VERSION,
    COLUMN_TARGET,
    COLUMN_TYPE,
    COLUMN_CORE_TYPE, /* This one and the next ones are Intel's, for hybrid CPUs. */
    COLUMN_NATIVE_MODEL,
    COLUMN_CORE_ROLE,
    N_COLUMNS,
};

/* Cuts the first field off *rest, which is NULL after the last. Quotes protect commas. */
static char *cut_field(char **rest) {
    char *field = *rest + strspn(*rest, " \t");
    char *closing_quote = *field == '"' ? strchr(field + 1, '"') : NULL;
    if (closing_quote) {
        field++;
        *closing_quote = '\0';
        *rest = closing_quote + 1;
    }
    strsep(rest, ",");
    return text_trim(field);
}

/* False for a core that has neither of the two PMUs, like Arrow Lake's low-power ones. */
static bool find_hybrid_pmu(char *const fields[], const char **ret) {
    const char *role = fields[COLUMN_CORE_ROLE] ?: "", *type = fields[COLUMN_CORE_TYPE] ?: "";
    if (*role ? strcasecmp(role, "Core") == 0 : strcasecmp(type, "0x40") == 0)
        *ret = "cpu_core";
    else if (*role ? strcasecmp(role, "Atom") == 0 : strcasecmp(type, "0x20") == 0)
        *ret = "cpu_atom";
    else
        return false;
    return true;
}

static bool names_metrics(char *const fields[], const char **ret_pmu_name) {
    const char *type = fields[COLUMN_TYPE];
    if (strcasecmp(type, "metrics") != 0 && strcasecmp(type, "retire latency") != 0)
        return strcasecmp(type, "core") == 0 && !text_ends_with(fields[COLUMN_TARGET], ".json");
    return !fields[COLUMN_CORE_TYPE] || !*fields[COLUMN_CORE_TYPE] ||
           find_hybrid_pmu(fields, ret_pmu_name);
}

static bool names_events(char *const fields[], const char **ret_pmu_name) {
    return strcasecmp(fields[COLUMN_TYPE], "hybridcore") == 0
               ? find_hybrid_pmu(fields, ret_pmu_name)
               : strcasecmp(fields[COLUMN_TYPE], "core") == 0;
}

/* Intel has the types "uncore" and "uncore experimental". perf's folders hold everything. */
static bool names_uncore(char *const fields[]) {
    return text_ends_with(fields[COLUMN_TARGET], ".json")
               ? strncasecmp(fields[COLUMN_TYPE], "uncore", strlen("uncore")) == 0
               : strcasecmp(fields[COLUMN_TYPE], "core") == 0;
}

/* Returns 1 and fills @row, 0 for a line that names something else, or -EINVAL. */
static int parse_row(const Mapfile *mapfile, char *line, Origin origin, MapfileRow *row,
                     Error *error) {
    if (line[strspn(line, ", \t")] == '\0' || *line == '#')
        return 0;
    char *fields[N_COLUMNS] = {0};
    for (size_t i = 0; i < N_COLUMNS && line; i++)
        fields[i] = cut_field(&line);
    if (!fields[COLUMN_TYPE] || !*fields[COLUMN_PATTERN] || !*fields[COLUMN_TARGET])
        return error_set(error, -EINVAL, origin,
                         "not a row of a mapfile; write 'CPU pattern,version,path,type'");

    *row = (MapfileRow){.line = origin.line, .pattern = fields[COLUMN_PATTERN]};
    bool is_wanted = mapfile->is_for_metrics  ? names_metrics(fields, &row->pmu_name)
                     : mapfile->is_for_uncore ? names_uncore(fields)
                                              : names_events(fields, &row->pmu_name);
    if (!is_wanted)
        return 0;

    char *target = fields[COLUMN_TARGET] + strspn(fields[COLUMN_TARGET], "/");
    for (size_t length = strlen(target); length > 0 && target[length - 1] == '/';)
        target[--length] = '\0';
    row->target = target;
    row->names_file = text_ends_with(target, ".json");
    return 1;
}

int mapfile_parse(Mapfile *mapfile, Buffer *text, const char *path, const CpuId *cpu_id,
                  Error *error) {
    Lines lines;
    int r = lines_start(&lines, text, path, error);
    if (r < 0)
        return r;

    bool folder_selected = false;
    for (char *line; (line = lines_next(&lines));) {
        MapfileRow row;
        r = parse_row(mapfile, line, lines.origin, &row, error);
        if (r < 0)
            return r;
        if (r == 0)
            continue;

        r = !row.names_file && folder_selected ? 0 : cpu_id_matches(cpu_id, row.pattern, error);
        if (r < 0)
            return error_prefix(error, r, lines.origin, "%s", "");
        row.selected = r > 0;
        folder_selected |= row.selected && !row.names_file;
        if (!ARRAY_RESERVE(mapfile->rows, mapfile->capacity, mapfile->n_rows + 1))
            return error_out_of_memory(error);
        mapfile->rows[mapfile->n_rows++] = row;
    }
    return 0;
}

void mapfile_done(Mapfile *mapfile) {
    free(mapfile->rows);
    *mapfile = (Mapfile){0};
}
