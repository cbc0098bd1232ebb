#include "host/pmu_syntax.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/integer.h"
#include "base/text.h"
#include "host/sysfs.h"

#define MAX_VALUE_SIZE 512

typedef struct Reader {
    const char *root, *pmu_name;
    Arena *arena;
} Reader;

bool pmu_field_parse(const char *text, PmuField *field) {
    if (!text_starts_with(text, "config"))
        return false;
    text += strlen("config");
    field->word = isdigit((unsigned char)*text) ? (unsigned)(*text++ - '0') : 0;
    field->mask = 0;
    for (char separator = ':'; *text == separator; separator = ',') {
        uint64_t first, last;
        text++;
        if (!integer_scan_digits(&text, 10, &first))
            return false;
        last = first;
        if (*text == '-' && (text++, !integer_scan_digits(&text, 10, &last)))
            return false;
        if (last < first || last > 63)
            return false;
        field->mask |= UINT64_MAX >> (63 - last) & UINT64_MAX << first;
    }
    return *text == '\0' && field->mask != 0;
}

static int read_fields(const Reader *reader, PmuSyntax *syntax) {
    SysfsNames folder = {0};
    int r =
        sysfs_list(reader->arena, &folder, SYSFS_PMUS "/%s/format", reader->root, reader->pmu_name);
    if (r < 0)
        return r;
    PmuField *fields = ARENA_NEW(reader->arena, PmuField, folder.n_names);
    if (!fields)
        return -ENOMEM;
    syntax->fields = fields;

    for (size_t i = 0; i < folder.n_names; i++) {
        char text[MAX_VALUE_SIZE];
        r = file_read_value(text, sizeof(text), SYSFS_PMUS "/%s/format/%s", reader->root,
                            reader->pmu_name, folder.names[i]);
        if (sysfs_is_shortage(r))
            return r;
        PmuField field = {.name = folder.names[i]};
        if (r == 0 && pmu_field_parse(text, &field))
            fields[syntax->n_fields++] = field;
    }
    return 0;
}

typedef enum AliasFile { TERMS, SCALE, UNIT, SNAPSHOT, PER_PACKAGE, N_ALIAS_FILES } AliasFile;
static const char *const alias_suffixes[N_ALIAS_FILES] = {"", ".scale", ".unit", ".snapshot",
                                                          ".per-pkg"};

static bool is_alias(const char *file) {
    for (size_t i = SCALE; i < N_ALIAS_FILES; i++)
        if (text_ends_with(file, alias_suffixes[i]))
            return false;
    return true;
}

static double parse_scale(const char *text) {
    char *end = NULL;
    double scale = strtod(text, &end);
    return *end == '\0' && isfinite(scale) && scale > 0 ? scale : (double)NAN;
}

static int read_alias(const Reader *reader, const char *name, PmuAlias *ret) {
    const char *texts[N_ALIAS_FILES] = {0};
    for (size_t i = 0; i < N_ALIAS_FILES; i++) {
        char text[MAX_VALUE_SIZE];
        int r = file_read_value(text, sizeof(text), SYSFS_PMUS "/%s/events/%s%s", reader->root,
                                reader->pmu_name, name, alias_suffixes[i]);
        if (r == -ENOENT && i != TERMS)
            continue;
        if (r < 0)
            return r;
        texts[i] = arena_strdup(reader->arena, text);
        if (!texts[i])
            return -ENOMEM;
    }
    *ret = (PmuAlias){
        .name = name,
        .terms = texts[TERMS],
        .scale = texts[SCALE] ? parse_scale(texts[SCALE]) : 1,
        .unit = texts[UNIT] && texts[UNIT][0] ? texts[UNIT] : NULL,
        .is_snapshot = texts[SNAPSHOT],
        .is_per_package = texts[PER_PACKAGE],
    };
    return 0;
}

static int read_aliases(const Reader *reader, PmuSyntax *syntax) {
    SysfsNames folder = {0};
    int r =
        sysfs_list(reader->arena, &folder, SYSFS_PMUS "/%s/events", reader->root, reader->pmu_name);
    if (r < 0)
        return r;
    PmuAlias *aliases = ARENA_NEW(reader->arena, PmuAlias, folder.n_names);
    if (!aliases)
        return -ENOMEM;
    syntax->aliases = aliases;

    for (size_t i = 0; i < folder.n_names; i++) {
        if (!is_alias(folder.names[i]))
            continue;
        r = read_alias(reader, folder.names[i], &aliases[syntax->n_aliases]);
        if (sysfs_is_shortage(r))
            return r;
        syntax->n_aliases += r == 0;
    }
    return 0;
}

int pmu_syntax_read(const Host *host, const Pmu *pmu, Arena *arena, PmuSyntax *ret, Error *error) {
    Reader reader = {.root = host->root, .pmu_name = pmu->name, .arena = arena};
    PmuSyntax syntax = {0};
    int r = read_fields(&reader, &syntax);
    if (r == 0)
        r = read_aliases(&reader, &syntax);
    if (r < 0)
        return sysfs_error(error, r, "a PMU's folder in /sys/bus/event_source/devices");
    *ret = syntax;
    return 0;
}

const PmuField *pmu_syntax_field(const PmuSyntax *syntax, const char *name) {
    for (size_t i = 0; i < syntax->n_fields; i++)
        if (strcasecmp(syntax->fields[i].name, name) == 0)
            return &syntax->fields[i];
    return NULL;
}

const PmuAlias *pmu_syntax_alias(const PmuSyntax *syntax, const char *name) {
    for (size_t i = 0; i < syntax->n_aliases; i++)
        if (strcasecmp(syntax->aliases[i].name, name) == 0)
            return &syntax->aliases[i];
    return NULL;
}

uint64_t pmu_syntax_bits(const PmuSyntax *syntax, unsigned word) {
    uint64_t bits = 0;
    for (size_t i = 0; i < syntax->n_fields; i++)
        if (syntax->fields[i].word == word)
            bits |= syntax->fields[i].mask;
    return bits;
}
