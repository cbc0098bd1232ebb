/* Chooses the file for a CPU, and reads the statements that give a table its structure. */
#include "catalog/table.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "catalog/table_events.h"
#include "catalog/table_metrics.h"
#include "catalog/table_rules.h"
#include "catalog/table_uncore.h"
#include "host/x86.h"

#define MAX_INCLUDE_DEPTH 8

typedef struct Loader {
    const TableFile *files;
    const char *path; /* Of the CPU's own file. */
    bool listed;
    Table *table;
    CoreDraft draft;
    UncoreDraft uncore;
} Loader;

static int read_file(Loader *loader, const TableFile *file, unsigned depth, Error *error);

void table_done(Table *table) {
    for (size_t i = 0; i < TABLE_MAX_CORES; i++)
        core_done(&table->cores[i]);
    arena_done(&table->arena);
}

static StatementReader reader_of(const TableFile *file) {
    return (StatementReader){.rest = file->text, .origin = {file->path, 1}};
}

static void read_include(Loader *loader, Statement *statement, unsigned depth) {
    const char *path = statement_word(statement, "a path");
    const TableFile *file = loader->files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    if (!file->path)
        statement_fail(statement, "there is no file '%s' in events/", path);
    else if (depth >= MAX_INCLUDE_DEPTH)
        statement_fail(statement, "'%s' includes itself", path);
    else
        statement->result = read_file(loader, file, depth + 1, statement->error);
}

static void start_core(Loader *loader) {
    Core *core = &loader->table->cores[loader->table->n_cores++];
    core->model = (CoreModel){
        .listed = loader->listed, .offcore_address = MSR_OFFCORE_0, .offcore_field = "offcore_rsp"};
    loader->draft = (CoreDraft){.core = core, .arena = &loader->table->arena};
}

static void read_core(Loader *loader, Statement *statement) {
    if (loader->table->n_cores == TABLE_MAX_CORES) {
        statement_fail(statement, "a CPU has at most %d kinds of core", TABLE_MAX_CORES);
    } else if (loader->draft.core->model.core_type) {
        statement->result = table_finish_metrics(&loader->draft, loader->path, statement->error);
        start_core(loader);
    }
    loader->draft.core->model.core_type = statement_word(statement, "a core type");
    loader->draft.core->model.pmu_name = statement_word(statement, "a PMU");
}

static void read_core_statement(CoreDraft *draft, Statement *statement) {
    const Keyword *const lists[] = {table_rule_keywords, table_event_keywords,
                                    table_metric_keywords};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        for (const Keyword *known = lists[i]; known->keyword; known++)
            if (strcmp(known->keyword, statement->keyword) == 0) {
                known->read(draft, statement);
                return;
            }
    statement_fail(statement, "unknown statement '%s'; see docs/adding-a-cpu.md",
                   statement->keyword);
}

static void read_statement(Loader *loader, Statement *statement, unsigned depth) {
    const char *keyword = statement->keyword;
    if (strcmp(keyword, "cpu") == 0 || strcmp(keyword, "unlisted") == 0)
        return; /* They have served to choose the file. */
    if (strcmp(keyword, "title") == 0)
        loader->table->title = statement_text(statement, "the CPU's name");
    else if (strcmp(keyword, "checked") == 0)
        loader->table->checked = statement_text(statement, "how it was checked");
    else if (strcmp(keyword, "include") == 0)
        read_include(loader, statement, depth);
    else if (strcmp(keyword, "core") == 0)
        read_core(loader, statement);
    else if (!table_read_uncore(&loader->uncore, statement))
        read_core_statement(&loader->draft, statement);
    if (statement_has_more(statement))
        statement_fail(statement, "'%s' does not take '%s'", keyword, statement->rest);
}

static int read_file(Loader *loader, const TableFile *file, unsigned depth, Error *error) {
    StatementReader reader = reader_of(file);
    for (;;) {
        Statement statement;
        int r = statement_read(&reader, &loader->table->arena, &statement, error);
        if (r <= 0)
            return r;
        read_statement(loader, &statement, depth);
        if (statement.result < 0)
            return statement.result;
    }
}

/* How well a file's first statement fits a CPU. */
typedef enum Fit { FIT_NONE, FIT_ANY_CPU, FIT_VENDOR, FIT_MODEL } Fit;

/* Returns a Fit or a negative errno. */
static int fit_of(const TableFile *file, const CpuId *cpu_id, Error *error) {
    CLEANUP(arena_done) Arena arena = {0};
    StatementReader reader = reader_of(file);
    Statement header;
    int r = statement_read(&reader, &arena, &header, error);
    if (r < 0)
        return r;

    if (r > 0 && strcmp(header.keyword, "unlisted") == 0) {
        if (!statement_has_more(&header))
            return FIT_ANY_CPU;
        return text_starts_with(cpu_id->text, header.rest) ? FIT_VENDOR : FIT_NONE;
    }
    if (r == 0 || strcmp(header.keyword, "cpu") != 0)
        return error_set(error, -EINVAL, reader.origin, "the first statement must be 'cpu'");

    const char *pattern = statement_word(&header, "a pattern");
    if (header.result < 0)
        return header.result;
    r = cpu_id_matches(cpu_id, pattern, error);
    if (r < 0)
        return error_prefix(error, r, header.origin, "cpu: ");
    return r > 0 ? FIT_MODEL : FIT_NONE;
}

/* Returns the Fit of *ret, or a negative errno. */
static int choose_file(const TableFile *files, const CpuId *cpu_id, const TableFile **ret,
                       Error *error) {
    int best = FIT_NONE;
    for (const TableFile *file = files; file->path && best < FIT_MODEL; file++) {
        int fit = text_ends_with(file->path, ".cpu") ? fit_of(file, cpu_id, error) : FIT_NONE;
        if (fit < 0)
            return fit;
        if (fit > best) {
            best = fit;
            *ret = file;
        }
    }
    return best;
}

/* Taking Skylake-SP for an unlisted CPU, because its stepping was left out, would mislead. */
static int check_stepping(const TableFile *files, const CpuId *cpu_id, Error *error) {
    CpuId longer;
    const TableFile *file = NULL;
    if (snprintf(longer.text, sizeof(longer.text), "%s-0", cpu_id->text) >=
        (int)sizeof(longer.text))
        return 0;
    int fit = choose_file(files, &longer, &file, error);
    if (fit == FIT_MODEL)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "only the stepping tells the CPUs with the ID %s apart; add it, as in %s",
                         cpu_id->text, longer.text);
    return MIN(fit, 0);
}

int table_load(Table *table, const TableFile *files, const CpuId *cpu_id, Error *error) {
    const TableFile *file = NULL;
    int fit = choose_file(files, cpu_id, &file, error);
    if (fit < 0)
        return fit;
    if (!file)
        return error_set(error, -EINVAL, NO_ORIGIN, "no table takes the CPU %s", cpu_id->text);
    int r = fit == FIT_MODEL ? 0 : check_stepping(files, cpu_id, error);
    if (r < 0)
        return r;

    table->microarchitecture =
        fit == FIT_MODEL ? arena_strndup(&table->arena, file->path, strcspn(file->path, "."))
                         : "unknown";
    if (!table->microarchitecture)
        return error_out_of_memory(error);
    Loader loader = {.files = files,
                     .path = file->path,
                     .listed = fit == FIT_MODEL,
                     .table = table,
                     .uncore.arena = &table->arena};
    start_core(&loader);
    r = read_file(&loader, file, 0, error);
    table->uncores = loader.uncore.models;
    return r < 0 ? r : table_finish_metrics(&loader.draft, file->path, error);
}

bool table_listed_cpu(const TableFile *files, size_t index, ListedCpu *ret) {
    for (const TableFile *file = files; file->path; file++) {
        /* The statement is: cpu PATTERN EXAMPLE */
        const char *line =
            text_starts_with(file->text, "cpu ") ? file->text : strstr(file->text, "\ncpu ");
        if (line && sscanf(line, " cpu %*s %63s", ret->example.text) == 1 && index-- == 0) {
            snprintf(ret->name, sizeof(ret->name), "%.*s", (int)strcspn(file->path, "."),
                     file->path);
            return true;
        }
    }
    return false;
}
