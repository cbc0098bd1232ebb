/* What is refused, and with which message. Here ` stands for a double quote. */
#include <stdio.h>

#include "config/load.h"
#include "support/suite.h"

/* Each text stands on line 2 of an object. */
static const struct Fault {
    const char *name, *message;
} faults[] = {
    {"`metrcs`: []", "unknown key 'metrcs'; did you mean 'metrics'?"},
    {"`Duty`: 1", "unknown key 'Duty'; did you mean 'duty'?"},
    {"`port`: 1", "unknown key 'port'; the keys here are listen, tls, bearer_token_file,"},
    {"`tls`: {`cert`: `a`}", "unknown key 'cert'; did you mean 'cert_file'?"},
    {"`cgroups`: {`matches`: []}", "did you mean 'match'?"},
    {"`events`: [{`evnet`: `a`}]", "did you mean 'event'?"},
    {"`metrics`: [{`name`: `a`, `exp`: `b`}]", "did you mean 'expr'?"},
    {"`duty`: 1, `du\\u0074y`: 1", "the key 'duty' is repeated, first on line 2"},
    {"`tls`: {`key_file`: `a`, `key_file`: `a`}", "the key 'key_file' is repeated"},
    {"`cgroups`: {`max`: 1, `max`: 2}", "the key 'max' is repeated"},
    {"`events`: [{`event`: `a`, `event`: `b`}]", "the key 'event' is repeated"},
    {"`metrics`: [{`name`: `a`, `name`: `b`}]", "the key 'name' is repeated"},

    {"`duty`: 1e999", "'duty' must be from"},
    {"`listen`: 10422", "'listen' must be a string, not a number"},
    {"`listen`: `example.org:1`", "'listen': 'example.org' is not an IP address"},
    {"`tls`: true", "'tls' must be an object, not true"},
    {"`tls`: {}", "'tls' has no 'cert_file'"},
    {"`tls`: {`cert_file`: `a`}", "'tls' has no 'key_file'"},
    {"`tls`: {`key_file`: `a`}", "'tls' has no 'cert_file'"},
    {"`tls`: {`client_ca_file`: `a`}", "'tls' has no 'cert_file'"},
    {"`tls`: {`cert_file`: `a`, `key_file`: `b`, `client_ca_file`: ``}",
     "'client_ca_file' is empty"},
    {"`bearer_token_file`: ``", "'bearer_token_file' is empty"},
    {"`bearer_token_file`: null", "'bearer_token_file' must be a string, not null"},
    {"`event_sources`: `/a`", "'event_sources' must be a list, not a string"},
    {"`event_sources`: [{}]", "an entry of 'event_sources' must be a string, not an object"},

    {"`events`: {}", "'events' must be a list, not an object"},
    {"`events`: [[`a`]]", "an entry of 'events' must be a string, not a list"},
    {"`events`: [` `]", "an entry of 'events' is empty"},
    {"`events`: [{`name`: `a`}]", "an entry of 'events' has no 'event'"},
    {"`events`: [{`name`: ``, `event`: `a`}]", "'name' is empty"},
    {"`events`: [{`event`: `a`, `optional`: `true`}]", "'optional' must be true or false"},
    {"`events`: [{`event`: `a`, `cpu_id`: `Intel-(6`}]", "'cpu_id': "},
    {"`events`: [{`name`: `builtin.reads`, `event`: `a`}]", "names that start with 'builtin.'"},
    {"`events`: [{`event`: `a`, `cpu_id`: `AuthenticAMD-*`}]", "write 'AuthenticAMD-.*'"},
    {"`events`: [{`event`: `a`, `cpu_id`: `GenuineIntel-6-143`}]", "in hex; write 8F for 143"},
    {"`events`: [{`event`: `a`, `cpu_id`: `GenuineIntel-6-(96|207)`}]", "write CF for 207"},
    {"`events`: [`a`, ` a `]", "event 'a' is already"},
    {"`events`: [`BUILTIN.reads`]", "names that start with 'builtin.'"},
    {"`events`: [{`name`: `seconds`, `event`: `a`}]", "'seconds' is the elapsed time"},
    {"`events`: [`a`, `b`, `a`]", "event 'a' is already on line 2"},
    {"`events`: [`a`, {`name`: `a`, `event`: `b`}]", "event 'a' is already"},
    {"`events`: [{`event`: `a`, `cpu_id`: `x`}, `a`]", "event 'a' is already"},
    {"`events`: [{`event`: `a`, `cpu_id`: `x`}, {`event`: `a`, `cpu_id`: `y`}, "
     "{`event`: `a`, `cpu_id`: `Y`}]",
     "event 'a' is already"},

    {"`metrics`: `a`", "'metrics' must be a list, not a string"},
    {"`metrics`: [1]", "an entry of 'metrics' must be a string, not a number"},
    {"`metrics`: [{`expr`: `a`}]", "an entry of 'metrics' has no 'name'"},
    {"`metrics`: [{`name`: `a`, `help`: `b`}]", "metric 'a' has 'help' but no 'expr'"},
    {"`metrics`: [{`name`: `a`, `expr`: ``}]", "'expr' is empty"},
    {"`metrics`: [{`name`: `a`, `expr`: `b /`}]", "metric 'a': in 'expr', column 4: "},
    {"`metrics`: [{`name`: `a`, `expr`: `1 / seconds`}]", "'expr' has no event"},
    {"`metrics`: [{`name`: `a`, `cpu_id`: `[`}]", "'cpu_id': "},
    {"`metrics`: [{`name`: `Ipc`, `expr`: `a`}]", "'Ipc' cannot be a metric's name"},
    {"`metrics`: [{`name`: `_a`, `expr`: `a`}]", "'_a' cannot be a metric's name"},
    {"`metrics`: [{`name`: `a-b`, `expr`: `a`}]", "'a-b' cannot be a metric's name"},
    {"`metrics`: [{`name`: `a_total`, `expr`: `a`}]", "would end in '_total'"},
    {"`metrics`: [{`name`: `a_created`, `expr`: `a`}]", "would end in '_created'"},
    {"`metrics`: [{`name`: `a_b_info`, `expr`: `a`}]", "would end in '_info'"},
    {"`metrics`: [{`name`: `a_sum`, `expr`: `a`}]", "would end in '_sum'"},
    {"`metrics`: [{`name`: `a_bucket`, `expr`: `a`}]", "would end in '_bucket'"},
    {"`metrics`: [{`name`: `count`, `expr`: `a`}]", "pmu_custom_count would end in '_count'"},
    {"`metrics`: [`a`, {`name`: `a`}]", "metric 'a' is already on line 2"},
    {"`metrics`: [`a`, {`name`: `a`, `expr`: `b`}, {`name`: `a`, `expr`: `c`, `cpu_id`: `x`}]",
     "metric 'a' is already"},

    {"`cpus`: [0, 1]", "'cpus' must be a string, not a list"},
    {"`cpus`: ``", "'cpus' is empty"},
    {"`cpus`: `3-1`", "'cpus': the range '3-1' runs backwards"},
    {"`cpus`: `0-`", "'cpus': '0-' is not a CPU or a range"},
    {"`cpus`: `8192`", "'cpus' selects no CPU"},
    {"`cpus`: `1-2`, `exclude_cpus`: `0-3`", "'exclude_cpus' leaves no CPU"},
    {"`exclude_cpus`: `isolate`", "'isolate' is not a CPU, a rising range or 'isolated'"},
    {"`exclude_cpus`: `isolated 1`", "'isolated 1' is not a CPU"},
    {"`exclude_cpus`: `isolated,3-1`", "'3-1' is not a CPU"},
    {"`exclude_cpus`: `isolated,`", "'' is not a CPU"},

    {"`aggregate`: `node`", "'aggregate' cannot be 'node'; did you mean 'numa_node'?"},
    {"`guests`: `both`", "choose include, exclude or auto"},
    {"`aggregate`: `die`", "choose host, socket, numa_node, core or cpu"},
    {"`slice`: 100", "'slice' must be a string with a unit, not a number"},
    {"`slice`: `100`", "'slice': '100' is not a length of time"},
    {"`slice`: `999us`", "'slice' must be from 1ms to 1m, not 999us"},
    {"`slice`: `100m`", "'slice' must be from 1ms to 1m, not 100m"},
    {"`window`: `0s`", "'window' must be from 10ms to 1h, not 0s"},
    {"`window`: `61m`", "'window' must be from 10ms to 1h, not 61m"},
    {"`duty`: 0", "'duty' must be from 0.001 to 1, not 0"},
    {"`duty`: 50", "'duty' must be from 0.001 to 1, not 50"},
    {"`duty`: `0.5`", "'duty' must be a number, not a string"},
    {"`reserve_counters`: -1", "'reserve_counters' must be from 0 to 64, not -1"},
    {"`reserve_counters`: 4294967297", "must be from 0 to 64, not 4294967297"},
    {"`reserve_counters`: 1.5", "'reserve_counters' must be a whole number, not 1.5"},

    {"`cgroups`: [`/a`]", "'cgroups' must be an object, not a list"},
    {"`cgroups`: {`max`: 0}", "'max' must be from 1 to 100000, not 0"},
    {"`cgroups`: {`metrics`: [`dram_read_ration`]}", "did you mean 'dram_read_ratio'"},
    {"`cgroups`: {`metrics`: [`l2_hit_ratio`]}", "add it to the config's own 'metrics'"},
    {"`cgroups`: {`events`: [`page_faults`]}", "did you mean 'page-faults'"},
    {"`cgroups`: {`events`: `page-faults`}", "'events' must be a list, not a string"},
    {"`cgroups`: {`placement`: `no`}", "'placement' must be"},
    {"`cgroups`: {`match`: []}", "'match' is empty"},
    {"`cgroups`: {`match`: `/a`}", "'match' must be a list, not a string"},
    {"`cgroups`: {`match`: [`a.slice`]}", "start it with a slash"},
    {"`cgroups`: {`match`: [`/a.slice/`]}", "remove the extra slash"},
    {"`cgroups`: {`match`: [`/a//b`]}", "remove the extra slash"},
    {"`cgroups`: {`match`: [`/sys/fs/cgroup/a`]}", "leave out /sys/fs/cgroup"},
};

static int parse(Buffer *text, Error *error) {
    for (char *quote = text->data; (quote = strchr(quote, '`'));)
        *quote = '"';
    CLEANUP(config_free) Config *config = NULL;
    int r = config_parse(text->data, text->length, "f", NULL, &config, error);
    assert_int_equal(config != NULL, r == 0);
    buffer_done(text);
    return r;
}

static void test_fault(void **state) {
    const struct Fault *row = *state;
    Buffer text = {0};
    Error error = {""};
    buffer_printf(&text, "{\n%s\n}", row->name);
    assert_int_equal(parse(&text, &error), -EINVAL);
    assert_contains(error.message, row->message);
    assert_memory_equal(error.message, "f:2: ", 5);
    assert_contains(error.message, "; ");
}

static void test_the_root_must_be_an_object(UNUSED void **state) {
    Buffer text = {0};
    Error error = {""};
    buffer_append_text(&text, "[`cycles`]");
    assert_int_equal(parse(&text, &error), -EINVAL);
    assert_contains(error.message, "f:1: the config must be an object, not a list");
}

/* The text is @before, @count times @part, and @after. A numbered part is an entry of a list. */
static const struct Limit {
    const char *name, *before, *part, *after;
    size_t count;
    bool numbered;
    const char *message;
} limits[] = {
    {"size", "{", " ", "}", CONFIG_MAX_SIZE - 2, false, "limit of 1 MiB"},
    {"events", "{`events`: [", "e", "]}", CONFIG_MAX_EVENTS, true, "limit of 4096"},
    {"metrics", "{`metrics`: [", "m", "]}", CONFIG_MAX_METRICS, true, "limit of 1024"},
    {"sources", "{`event_sources`: [", "s", "]}", CONFIG_MAX_SOURCES, true, "limit of 64"},
    {"patterns", "{`cgroups`: {`match`: [", "/", "]}}", CONFIG_MAX_PATTERNS, true, "limit of 256"},
    {"an event", "{`events`: [`", "e", "`]}", CONFIG_MAX_SPEC_LENGTH, false, "limit of 1024 bytes"},
    {"a name", "{`events`: [{`event`: `e`, `name`: `", "n", "`}]}", CONFIG_MAX_NAME_LENGTH, false,
     "limit of 256 bytes"},
    {"help", "{`metrics`: [{`name`: `m`, `expr`: `e`, `help`: `", "h", "`}]}",
     CONFIG_MAX_HELP_LENGTH, false, "limit of 4096 bytes"},
};

static int parse_repeated(const struct Limit *limit, size_t count, Error *error) {
    Buffer text = {0};
    buffer_append_text(&text, limit->before);
    for (size_t i = 0; i < count; i++)
        if (limit->numbered)
            buffer_printf(&text, "`%s%zu`,", limit->part, i);
        else
            buffer_append_text(&text, limit->part);
    buffer_append_text(&text, limit->after);
    return parse(&text, error);
}

static void test_limit(void **state) {
    const struct Limit *row = *state;
    Error error = {""};
    assert_int_equal(parse_repeated(row, row->count, &error), 0);
    assert_int_equal(parse_repeated(row, row->count + 1, &error), -EINVAL);
    assert_contains(error.message, row->message);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, faults, test_fault);
    ADD_TEST(&suite, test_the_root_must_be_an_object);
    ADD_ROWS(&suite, limits, test_limit);
    return suite_run(&suite);
}
