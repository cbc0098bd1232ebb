/* What must hold for every file in events/. A new file becomes a test here by itself. */
#include <linux/perf_event.h>

#include "base/text.h"
#include "catalog/statement.h"
#include "catalog/table.h"
#include "event/generic.h"
#include "formula/shape.h"
#include "open_catalog.h"
#include "plan/planner.h"

#define MAX_INPUTS 4

/* Hosts are compared by this label, so a new value is a decision. docs/cpus.md explains each. */
static const char *const known_requests[] = {
    "all",
    "all_fills",
    "all_reads",
    "bus_locks",
    "demand_and_l1_prefetch_data",
    "demand_and_prefetch_data",
    "demand_and_prefetch_fills",
    "demand_data",
    "demand_fills",
    "demand_rfo",
    "l1_data_misses",
    "l1_misses",
    "l2_miss_loads",
    "last_level_reads",
    "last_level_requests",
    "reads_to_core",
    "retired_l3_miss_loads",
    "retired_loads",
    "slots",
    "split_locks",
    "tile_data",
    "tile_rfo",
};

typedef struct Header {
    const char *pattern, *example; /* NULL unless the file lists a CPU. */
} Header;

static Header header_of(const TableFile *file, Arena *arena) {
    Error error;
    Header header = {0};
    Statement statement = {.keyword = ""};
    StatementReader reader = {.rest = file->text, .origin = {file->path, 1}};
    assert_succeeds(statement_read(&reader, arena, &statement, &error), error);
    if (strcmp(statement.keyword, "cpu") == 0) {
        header.pattern = statement_word(&statement, "a pattern");
        header.example = statement_word(&statement, "an example");
        assert_succeeds(statement.result, error);
    }
    return header;
}

static void check_that_no_other_file_claims(const TableFile *owner, const char *example) {
    CLEANUP(arena_done) Arena arena = {0};
    CpuId id = cpu_id_of(example);
    for (const TableFile *file = builtin_tables; file->path; file++) {
        Error error;
        const char *pattern = header_of(file, &arena).pattern;
        if (pattern)
            assert_int_equal(cpu_id_matches(&id, pattern, &error), file == owner);
    }
}

static Constraint constrain(const Catalog *catalog, size_t core, uint64_t config,
                            uint64_t config1) {
    Error error;
    Constraint constraint = {0};
    assert_succeeds(catalog_constrain(catalog, core, config, config1, &constraint, &error), error);
    return constraint;
}

static void check_events(const Catalog *catalog, size_t core) {
    const CoreModel *model = catalog_core(catalog, core);
    for (size_t i = 0; i < catalog_n_events(catalog, core); i++) {
        const CatalogEvent *event = catalog_event(catalog, core, i);
        assert_true(text_ends_with(event->description, "."));
        if (event->unusable) {
            assert_contains(event->unusable, "fits neither MSR");
            continue;
        }
        /* This differs if a rule stands below an event that it binds. */
        assert_constraint(event->constraint,
                          constrain(catalog, core, event->config, event->config1));
        for (size_t msr = 0; msr < MAX_OFFCORE_MSRS; msr++)
            if (event->config == model->offcore_code[msr])
                assert_int_equal(event->config1 & ~model->offcore_mask[msr], 0);
        if (event->successor)
            assert_false(find_event(catalog, core, event->successor).deprecated);
    }
}

static Event input_event(const Catalog *catalog, size_t core, const ModelMetric *metric,
                         const char *name) {
    for (size_t i = 0; i < metric->n_inputs; i++) {
        const ModelInput *input = &metric->inputs[i];
        if (strcmp(input->name, name) == 0)
            return (Event){
                .label = name,
                .encoding = {.config = input->config, .config1 = input->config1},
                .needs_counter = true,
                .constraint = constrain(catalog, core, input->config, input->config1),
            };
    }
    const GenericEvent *generic = generic_find(name);
    if (!generic && !text_starts_with(name, "msr/"))
        fail_msg("%s uses '%s', which is no input", metric->name, name);
    uint32_t fixed = strcmp(name, "cycles") == 0         ? FIXED_CYCLES
                     : strcmp(name, "instructions") == 0 ? FIXED_INSTRUCTIONS
                     : strcmp(name, "ref-cycles") == 0   ? FIXED_REFERENCE_CYCLES
                                                         : 0;
    return (Event){
        .label = name,
        .encoding = {.type = PERF_TYPE_MAX + (generic ? generic->type : PERF_TYPE_MAX),
                     .config = generic ? generic->config : 0},
        .needs_counter = generic && generic->type == PERF_TYPE_HARDWARE,
        .constraint = {ANY_GENERAL_COUNTER, catalog_core(catalog, core)->fixed_mask & fixed},
    };
}

static void check_that_it_fits_one_group(const Catalog *catalog, size_t core,
                                         const ModelMetric *metric, const Formula *formula) {
    Event events[MAX_INPUTS];
    size_t indices[MAX_INPUTS], n_inputs = MIN(formula_n_inputs(formula), MAX_INPUTS);
    assert_int_equal(n_inputs, formula_n_inputs(formula));
    for (size_t i = 0; i < n_inputs; i++) {
        events[i] = input_event(catalog, core, metric, formula_input(formula, i));
        indices[i] = i;
    }

    const CoreModel *model = catalog_core(catalog, core);
    Metric bound = {
        .name = metric->name, .required = true, .expr = metric->expr, .formula = formula};
    Domain domain = {
        .limits = {model->n_general, model->fixed_mask, .smt = true,
                   .offcore_code = {model->offcore_code[0], model->offcore_code[1],
                                    model->offcore_code[2], model->offcore_code[3]}},
        .limits_are_known = true,
        .n_events = n_inputs,
        .events = events,
        .rotates = true,
        .n_sets = 1,
        .sets = &(InputSet){&bound, n_inputs, indices},
    };
    Error error;
    assert_succeeds(plan_check_required(&domain, &error), error);
}

/* Both sides of a share must count the same requests. */
static void check_requests(const ModelMetric *metric) {
    bool known = false;
    for (size_t i = 0; i < ARRAY_SIZE(known_requests); i++)
        known |= strcmp(known_requests[i], metric->requests) == 0;
    if (!known)
        fail_msg("%s covers '%s', which is a new value", metric->name, metric->requests);
    /* Westmere has its responses where later cores have more requests. */
    uint64_t requests = metric->n_inputs > 0 && metric->inputs[0].config1 > 0xffff ? 0xffff : 0xff;
    for (size_t i = 1; i < metric->n_inputs; i++)
        assert_int_equal(metric->inputs[i].config1 & requests,
                         metric->inputs[0].config1 & requests);
}

/* Each total of bytes is a plain sum of inputs in MiB. */
static void check_bytes(const ModelMetric *definition) {
    const char *comma = strchr(definition->expr, ',');
    assert_true(comma && !strchr(comma + 1, ',') && !strpbrk(definition->expr, "-*/({"));
    for (size_t i = 0; i < definition->n_inputs; i++)
        assert_string_equal(definition->inputs[i].unit, "MiB");
}

static void check_metric(const Catalog *catalog, size_t core, const ModelMetric *metric) {
    for (const ModelMetric *it = metric->next_try; it && it->counts_bytes; it = it->next_try)
        check_bytes(it);
    if (!metric->expr || metric->bound != BOUND_EXACT || metric->bound_with_clusters != BOUND_EXACT)
        assert_true(metric->caveat && text_ends_with(metric->caveat, "."));
    if (!metric->expr)
        return;
    check_requests(metric);

    Error error;
    CLEANUP(formula_free) Formula *formula = NULL;
    assert_succeeds(formula_parse(metric->expr, &formula, &error), error);
    if (metric->set) /* tests/e2e/test_topdown.py plans those, which may take several turns. */
        return;
    double numerator[FORMULA_MAX_INPUTS], denominator[FORMULA_MAX_INPUTS];
    assert_true(text_ends_with(metric->expr, "/ seconds") ||
                text_ends_with(metric->expr, "/ {cpu-clock}") ||
                formula_as_ratio(formula, numerator, denominator));
    check_that_it_fits_one_group(catalog, core, metric, formula);
}

static void test_table(void **state) {
    const TableFile *file = *state;
    CLEANUP(arena_done) Arena arena = {0};
    const char *example = header_of(file, &arena).example;
    check_that_no_other_file_claims(file, example);

    CLEANUP(catalog_free) Catalog *catalog = open_catalog(example);
    assert_string_equal(arena_printf(&arena, "%s.cpu", catalog_microarchitecture(catalog)),
                        file->path);
    assert_true(catalog_title(catalog) && catalog_checked(catalog));
    for (size_t core = 0; core < catalog_n_cores(catalog); core++) {
        const CoreModel *model = catalog_core(catalog, core);
        assert_true(model->n_general > 0 && catalog_n_events(catalog, core) > 0);
        check_events(catalog, core);
        for (size_t i = 0; i < model->n_metrics; i++)
            check_metric(catalog, core, &model->metrics[i]);
    }
}

int main(void) {
    Suite suite = {0};
    for (const TableFile *file = builtin_tables; file->path; file++)
        if (text_ends_with(file->path, ".cpu") && !text_starts_with(file->path, "unlisted"))
            suite_add(&suite, file->path, test_table, file);
    return suite.n_tests == 0 || suite_run(&suite);
}
