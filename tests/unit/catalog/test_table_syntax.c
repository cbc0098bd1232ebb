/* The language of the files in events/, on small tables. */
#include "catalog/table.h"
#include "open_catalog.h"

#define HEADER "cpu " HASWELL "\n"
#define OFFCORE HEADER "offcore OCR 0x1b7 0xffff 0x1bb 0xffff\n"
#define METRIC HEADER "metric m Help.\n"

static int load(Table *table, const char *text, Error *error) {
    const TableFile files[] = {
        {"test.cpu", text},
        {"parts/loop.part", "include parts/loop.part\n"},
        {"parts/bad.part", "# A comment.\n\ncounters many\n"},
        {0},
    };
    CpuId id = cpu_id_of(HASWELL);
    return table_load(table, files, &id, error);
}

static const struct FaultCase {
    const char *name, *text, *message;
} faults[] = {
    {"an empty file", "", "the first statement must be 'cpu'"},
    {"no header", "counters 4\n", "the first statement must be 'cpu'"},
    {"a bad pattern", "cpu GenuineIntel-6-(3C\n", "test.cpu:1: cpu: "},
    {"another CPU", "cpu " KNL "\n", "no table takes the CPU"},
    {"an unknown statement", HEADER "\ncountres 4\n", "test.cpu:3: unknown statement 'countres'"},
    {"a word too many", HEADER "counters 4 8\n", "test.cpu:2: 'counters' does not take '8'"},
    {"a word too few", HEADER "event A 0x1\n", "'event' lacks a description"},
    {"a fault in a part", HEADER "include parts/bad.part", "parts/bad.part:3: 'many' is not"},
    {"a missing part", HEADER "include parts/none.part", "no file 'parts/none.part'"},
    {"an endless include", HEADER "include parts/loop.part", "includes itself"},
    {"a huge number", HEADER "stray_bits 0x10000000000000000", "is not a number"},
    {"too many counters", HEADER "counters 33", "1 to 32 counters"},
    {"a backward range of counters", HEADER "restrict 3-1 0x51", "no list of counters"},
    {"a counter out of range", HEADER "restrict 0,32 0x51", "no list of counters"},
    {"a selector outside its mask", HEADER "restrict 0 0x151/0xff", "selects no events"},
    {"a rule for no event", HEADER "restrict 0-3", "lacks an event code"},
    {"three kinds of core", HEADER "core a b\ncore c d\ncore e f", "at most 2 kinds"},
    {"a request without MSRs", HEADER "request A 0x1 Text", "'offcore' must come first"},
    {"one offcore MSR", HEADER "offcore OCR 0x1b7 0xff", "lacks an MSR's event code"},
    {"three unlike MSRs", HEADER "offcore OMR 1 0xff 2 0xff 3 0xf", "the same valid bits"},
    {"five offcore MSRs", HEADER "offcore OMR 1 1 2 1 3 1 4 1 5 1", "does not take '5 1'"},
    {"a value outside the masks", OFFCORE "input a 0x1b7:0x10001",
     "test.cpu:3: the kernel refuses"},
    {"a bad encoding", HEADER "event A 0x1:x Text.", "is no encoding"},
    {"an unknown successor", HEADER "deprecated A B", "no event 'B'"},
    {"an unknown request", OFFCORE "deprecated_request A B", "no request 'B'"},
    {"one input with two encodings", HEADER "input a 0x1\ninput a 0x2", "an input 'a' already"},
    {"an unknown layout", HEADER "uncore a 4 none", "no layout 'none'"},
    {"bad bits", HEADER "layout a event=7-0", "'7-0' is no list of bits"},
    {"an uncore without counters", HEADER "uncore a 0", "1 to 32 counters"},
    {"a rule for an unknown PMU", HEADER "on a fixed 0xff", "'uncore a' must come first"},
    {"an unknown rule", HEADER "uncore a 4\non a limit 0 0x1", "lacks alias, fixed, restrict"},
    {"a family without a set", METRIC "export m f l Help.", "'export' must name a set"},
    {"an undeclared metric", HEADER "unsupported m No.", "must name a metric"},
    {"no bound", METRIC "measure m all a / b", "lacks exact, lower or upper"},
    {"a caveat for nothing", METRIC "caveat m Text.", "'measure m' must come first"},
    {"a device without a remedy", METRIC "needs m a device", "'needs' lacks a remedy"},
    {"a try without a device", METRIC "try m all exact a", "'needs m' must come first"},
    {"an event for no try", METRIC "with a power/energy-pkg/ Joules", "a 'try' that uses 'a'"},
    {"an event that its try does not use",
     METRIC "needs m meter; none\ntry m all exact a\nwith b power/energy-pkg/ Joules",
     "test.cpu:5: a 'try' that uses 'b'"},
    {"a forgotten metric", METRIC, "test.cpu says nothing of m"},
};

static void test_fault(void **state) {
    const struct FaultCase *row = *state;
    Error error;
    CLEANUP(table_done) Table table = {0};
    assert_int_equal(load(&table, row->text, &error), -EINVAL);
    assert_contains(error.message, row->message);
}

static void test_too_many_inputs(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer text = {0};
    buffer_append_text(&text, HEADER);
    for (int i = 0; i < 100; i++)
        buffer_printf(&text, "input i%d 0x1\n", i);
    Error error;
    CLEANUP(table_done) Table table = {0};
    assert_int_equal(load(&table, text.data, &error), -EINVAL);
    assert_contains(error.message, "at most 64 of 'input'");
}

static void test_requests_and_responses_in_any_order(UNUSED void **state) {
    Error error;
    CLEANUP(table_done) Table table = {0};
    assert_succeeds(load(&table,
                         OFFCORE "request A 0x1 Reads\nresponse X 0x100 near\n"
                                 "request B 0x2 Writes\nresponse Y 0x200\n    far\r\n\taway \n",
                         &error),
                    error);
    assert_int_equal(table.cores[0].n_names, 4);
    const CoreName *name = core_find(&table.cores[0], "OCR.B.Y");
    assert_int_equal(name ? name->event->config1 : 0, 0x202);
    assert_contains(name ? name->event->description : NULL, "Writes: far away.");
}

static void test_a_later_definition_replaces_a_metric(UNUSED void **state) {
    Error error;
    CLEANUP(table_done) Table table = {0};
    assert_succeeds(load(&table,
                         METRIC "input reads 0x1\ninput dram_reads 0x2\n"
                                "measure m all lower reads\ncaveat m Old.\n"
                                "measure m all exact dram_reads/cycles\n"
                                "caveat m One.\nclustered m upper Two.",
                         &error),
                    error);
    const ModelMetric *metric = &table.cores[0].model.metrics[0];
    assert_string_equal(metric->caveat, "One. Two.");
    assert_int_equal(metric->bound, BOUND_EXACT);
    assert_int_equal(metric->bound_with_clusters, BOUND_UPPER);
    assert_int_equal(metric->n_inputs, 1);
    assert_string_equal(metric->inputs[0].name, "dram_reads");
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, faults, test_fault);
    ADD_TEST(&suite, test_too_many_inputs);
    ADD_TEST(&suite, test_requests_and_responses_in_any_order);
    ADD_TEST(&suite, test_a_later_definition_replaces_a_metric);
    return suite_run(&suite);
}
