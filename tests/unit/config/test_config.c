/* What valid configs mean. */
#include <limits.h>
#include <stdio.h>

#include "config/load.h"
#include "support/allocation.h"
#include "support/scratch.h"
#include "support/suite.h"

static const char every_key[] =
    "{\"listen\": \"[::1]:1\", \"bearer_token_file\": \"token\",\n"
    "\"tls\": {\"cert_file\": \"/c\", \"key_file\": \"k\", \"client_ca_file\": \"d/ca\"},\n"
    "\"metrics\": [\"l2_hit_ratio\", {\"name\": \"dram_read_ratio\", \"optional\": true},\n"
    "  {\"name\": \"l2_hit_ratio\", \"expr\": \"a / b\", \"help\": \"\\\"\\n\", \"cpu_id\": "
    "\"A-.*\"},\n"
    "  {\"name\": \"l2_hit_ratio\", \"expr\": \"a / c\", \"help\": \"\", \"cpu_id\": \"B-.*\"}],\n"
    "\"events\": [\"cycles\", {\"name\": \"a\\\\\", \"event\": \"r1\", \"cpu_id\": \"A-.*\"},\n"
    "  {\"name\": \"a\\\\\", \"event\": \"r2\", \"cpu_id\": \"B-.*\", \"optional\": true}],\n"
    "\"event_sources\": [\"/perfmon\", \"mine.json\"],\n"
    "\"cpus\": \"0-3, 8\", \"exclude_cpus\": \"1, isolated\", \"aggregate\": \"core\",\n"
    "\"slice\": \"1ms\", \"window\": \"1m30s\", \"reserve_counters\": 2, \"duty\": 0.25,\n"
    "\"cgroups\": {\"match\": [\"/a/*\", \"/\"], \"max\": 7}}";

static Config *parse_at(const char *text, const char *path, const char *credentials_folder) {
    Config *config = NULL;
    Error error;
    if (config_parse(text, strlen(text), path, credentials_folder, &config, &error) < 0)
        fail_msg("%s", error.message);
    return config;
}

static Config *parse(const char *text) {
    return parse_at(text, "/etc/pmu/config.json", NULL);
}

static void assert_cpus(const CpuSet *set, const char *expected) {
    CLEANUP(buffer_done) Buffer list = {0};
    cpu_set_format(set, &list);
    assert_string_equal(list.data, expected);
}

static void assert_defaults(const Config *config) {
    static const char *const events[] = {"context-switches", "cpu-migrations", "page-faults"};
    static const char *const metrics[] = {"dram_read_ratio", "remote_dram_read_ratio",
                                          "remote_dram_traffic_ratio", "read_latency_cycles",
                                          "instructions_per_cycle"};
    assert_int_equal(config->n_events, ARRAY_SIZE(events));
    for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
        const ConfigEvent *event = &config->events[i];
        assert_string_equal(event->spec, events[i]);
        assert_false(event->name || event->cpu_id || event->optional);
    }
    assert_int_equal(config->n_metrics, ARRAY_SIZE(metrics));
    for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
        const ConfigMetric *metric = &config->metrics[i];
        assert_string_equal(metric->name, metrics[i]);
        assert_false(metric->expr || metric->cpu_id || metric->optional);
    }
    assert_string_equal(config->web.listen, "127.0.0.1:10422");
    assert_false(config->web.cert_file || config->web.bearer_token_file);
    assert_int_equal(config->n_event_sources, 0);
    assert_cpus(&config->cpus, "0-8191");
    assert_cpus(&config->exclude_cpus, "");
    assert_int_equal(config->aggregate, AGGREGATE_NUMA_NODE);
    assert_int_equal(config->slice_ns, 100 * NS_PER_MS);
    assert_int_equal(config->window_ns, 30 * NS_PER_S);
    assert_int_equal(config->reserve_counters, 0);
    assert_near(config->duty, 1, 0);
    assert_false(config->exclude_isolated || config->slice_is_set || config->cgroups.enabled);
}

static void test_defaults(UNUSED void **state) {
    CLEANUP(config_free) Config *config = parse_at("{}", NULL, NULL);
    assert_null(config->path);
    assert_defaults(config);
}

static void test_the_installed_config_gives_the_defaults(UNUSED void **state) {
    const char *root = getenv("PMU_SOURCE_ROOT");
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/conf/config.json", root ? root : ".");
    CLEANUP(config_free) Config *config = NULL;
    assert_int_equal(config_load(path, NULL, &config, &(Error){""}), 0);
    assert_defaults(config);
}

static void test_events(UNUSED void **state) {
    CLEANUP(config_free) Config *config = parse(every_key);
    const ConfigEvent *events = config->events;
    assert_int_equal(config->n_events, 3);
    assert_null(events[0].name);
    assert_string_equal(events[0].spec, "cycles");
    assert_false(events[1].optional);
    assert_true(events[2].optional);
    assert_string_equal(events[2].name, "a\\");
    assert_string_equal(events[2].spec, "r2");
    assert_string_equal(events[2].cpu_id, "B-.*");
    assert_string_equal(events[2].origin.file, "/etc/pmu/config.json");
    assert_int_equal(events[2].origin.line, 7);
}

static void test_metrics(UNUSED void **state) {
    CLEANUP(config_free) Config *config = parse(every_key);
    const ConfigMetric *metrics = config->metrics;
    assert_int_equal(config->n_metrics, 4);
    assert_string_equal(metrics[1].name, "dram_read_ratio");
    assert_false(metrics[0].expr || metrics[0].optional || metrics[1].expr);
    assert_true(metrics[1].optional);
    assert_string_equal(metrics[2].expr, "a / b");
    assert_string_equal(metrics[2].help, "\"\n");
    assert_string_equal(metrics[2].cpu_id, "A-.*");
    assert_null(metrics[3].help);
    assert_int_equal(metrics[3].origin.line, 5);
}

static void test_settings(UNUSED void **state) {
    CLEANUP(config_free) Config *config = parse(every_key);
    assert_string_equal(config->web.listen, "[::1]:1");
    assert_cpus(&config->cpus, "0-3,8");
    assert_int_equal(config->cpus_origin.line, 9);
    assert_int_equal(config->aggregate, AGGREGATE_CORE);
    assert_int_equal(config->slice_ns, NS_PER_MS);
    assert_true(config->slice_is_set);
    assert_int_equal(config->window_ns, 90 * NS_PER_S);
    assert_int_equal(config->reserve_counters, 2);
    assert_near(config->duty, 0.25, 0);
    assert_true(config->cgroups.enabled);
    assert_int_equal(config->cgroups.n_patterns, 2);
    assert_string_equal(config->cgroups.patterns[1], "/");
    assert_int_equal(config->cgroups.max, 7);
}

static void test_an_empty_list_replaces_the_default(UNUSED void **state) {
    CLEANUP(config_free) Config *config = parse("{\"events\": []}");
    assert_int_equal(config->n_events, 0);
    assert_int_equal(config->n_metrics, 5);
}

static void test_stray_spaces_are_dropped_but_a_name_is_kept(UNUSED void **state) {
    CLEANUP(config_free)
    Config *config = parse("{\"events\": [{\"name\": \" n \", \"event\": \" e\\t\", "
                           "\"cpu_id\": \"A-.* \"}], \"cgroups\": {\"match\": [\" /a b \"]}}");
    assert_string_equal(config->events[0].name, " n ");
    assert_string_equal(config->events[0].spec, "e");
    assert_string_equal(config->events[0].cpu_id, "A-.*");
    assert_string_equal(config->cgroups.patterns[0], "/a b");
}

static void test_cgroups_default_to_all_of_every_workload(UNUSED void **state) {
    CLEANUP(config_free) Config *config = parse("{\"cgroups\": {}}");
    assert_int_equal(config->cgroups.n_patterns, 0);
    assert_int_equal(config->cgroups.max, 500);
    assert_true(config->cgroups.placement);
    assert_false(config->cgroups.metrics.replaces_default ||
                 config->cgroups.events.replaces_default);
}

static void test_cgroups_choose_series_by_their_served_names(UNUSED void **state) {
    CLEANUP(config_free)
    Config *config = parse("{\"metrics\": [\"l2_hit_ratio\", {\"name\": \"m\", \"expr\": \"a/b\"}],"
                           "\"cgroups\": {\"metrics\": [\"m\", \"custom_m\", \"l2_hit_ratio\"],"
                           "\"events\": [], \"placement\": false}}");
    assert_string_equal(config->cgroups.metrics.names[0], "custom_m");
    assert_string_equal(config->cgroups.metrics.names[1], "custom_m");
    assert_string_equal(config->cgroups.metrics.names[2], "l2_hit_ratio");
    assert_true(config->cgroups.events.replaces_default && config->cgroups.events.n_names == 0);
    assert_false(config->cgroups.placement);
}

static const struct PathCase {
    const char *name, *config, *credentials_folder, *source, *secrets;
} paths[] = {
    {"paths start at the config", "/etc/pmu/c.json", NULL, "/etc/pmu/mine.json", "/etc/pmu/"},
    {"a config in the root folder", "/c.json", NULL, "/mine.json", "/"},
    {"a config in the working folder", "c.json", NULL, "mine.json", ""},
    {"secrets come from the credentials", "a/c.json", "/run/c", "a/mine.json", "/run/c/"},
};

static void test_paths(void **state) {
    const struct PathCase *row = *state;
    CLEANUP(config_free) Config *config = parse_at(every_key, row->config, row->credentials_folder);
    Arena *arena = &config->arena;
    assert_int_equal(config->n_event_sources, 2);
    assert_string_equal(config->event_sources[0], "/perfmon");
    assert_string_equal(config->event_sources[1], row->source);
    assert_string_equal(config->web.cert_file, "/c");
    assert_string_equal(config->web.key_file, arena_printf(arena, "%sk", row->secrets));
    assert_string_equal(config->web.client_ca_file, arena_printf(arena, "%sd/ca", row->secrets));
    assert_string_equal(config->web.bearer_token_file,
                        arena_printf(arena, "%stoken", row->secrets));
}

static const struct ExclusionCase {
    const char *name, *text, *cpus;
    bool isolated;
} exclusions[] = {
    {"exclude nothing", " ", "", false},
    {"exclude a list", "0, 2 - 3", "0,2-3", false},
    {"exclude the isolated", "isolated", "", true},
    {"exclude the isolated, then a list", "isolated,1-2", "1-2", true},
    {"exclude the isolated within a list", "0, Isolated ,4", "0,4", true},
};

static void test_exclusion(void **state) {
    const struct ExclusionCase *row = *state;
    char text[100];
    snprintf(text, sizeof(text), "{\n\"exclude_cpus\": \"%s\"}", row->text);
    CLEANUP(config_free) Config *config = parse(text);
    assert_cpus(&config->exclude_cpus, row->cpus);
    assert_int_equal(config->exclude_isolated, row->isolated);
    assert_int_equal(config->cpus_origin.line, 2);
}

static int load(const void *path, Error *error) {
    CLEANUP(config_free) Config *config = NULL;
    return config_load(path, "/run/credentials", &config, error);
}

static void test_loading_reports_a_missing_file_and_lack_of_memory(UNUSED void **state) {
    char *folder = scratch_new(), path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/config.json", folder);
    assert_int_equal(load(path, &(Error){""}), -ENOENT);
    scratch_write(folder, every_key, "config.json");
    assert_true(fail_each_allocation(load, path) > 100);
    scratch_free(folder);
}

int main(void) {
    Suite suite = {0};
    ADD_TEST(&suite, test_defaults);
    ADD_TEST(&suite, test_the_installed_config_gives_the_defaults);
    ADD_TEST(&suite, test_events);
    ADD_TEST(&suite, test_metrics);
    ADD_TEST(&suite, test_settings);
    ADD_TEST(&suite, test_an_empty_list_replaces_the_default);
    ADD_TEST(&suite, test_stray_spaces_are_dropped_but_a_name_is_kept);
    ADD_TEST(&suite, test_cgroups_default_to_all_of_every_workload);
    ADD_TEST(&suite, test_cgroups_choose_series_by_their_served_names);
    ADD_ROWS(&suite, paths, test_paths);
    ADD_ROWS(&suite, exclusions, test_exclusion);
    ADD_TEST(&suite, test_loading_reports_a_missing_file_and_lack_of_memory);
    return suite_run(&suite);
}
