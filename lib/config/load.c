#include "config/load.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "config/cgroups.h"
#include "config/drop_ins.h"
#include "config/entries.h"
#include "config/listen_address.h"

#define MAX_CPU_LIST_LENGTH 65536 /* Holds every CPU, written one by one. */

static const char *const aggregate_names[] = {
    [AGGREGATE_HOST] = "host", [AGGREGATE_SOCKET] = "socket", [AGGREGATE_NUMA_NODE] = "numa_node",
    [AGGREGATE_CORE] = "core", [AGGREGATE_CPU] = "cpu",       NULL,
};
static const char *const guests_names[] = {
    [GUESTS_AUTO] = "auto", [GUESTS_INCLUDE] = "include", [GUESTS_EXCLUDE] = "exclude", NULL};

static int read_listen(const Reader *reader, const cJSON *node) {
    WebConfig *web = &reader->config->web;
    int r = read_trimmed(reader, node, (Field){"listen", "\"127.0.0.1:10422\""},
                         CONFIG_MAX_NAME_LENGTH, &web->listen);
    if (r < 0 || !node)
        return r;
    ListenAddress address;
    return reader_fail_with_origin(reader, node,
                                   listen_address_parse(web->listen, &address, reader->error));
}

static int read_secret(const Reader *reader, const cJSON *object, Field field, const char **ret) {
    return read_path(reader, find_member(object, field.key), field, reader->credentials_folder,
                     ret);
}

static int read_tls(const Reader *reader, const cJSON *tls) {
    static const char *const keys[] = {"cert_file", "key_file", "client_ca_file", NULL};
    static const Field field = {"tls", "{\"cert_file\": \"cert.pem\", \"key_file\": \"key.pem\"}"};
    WebConfig *web = &reader->config->web;
    int r = read_object(reader, tls, field, keys);
    if (r == 0)
        r = read_secret(reader, tls, (Field){"cert_file", "\"cert.pem\""}, &web->cert_file);
    if (r == 0)
        r = read_secret(reader, tls, (Field){"key_file", "\"key.pem\""}, &web->key_file);
    if (r == 0)
        r = read_secret(reader, tls, (Field){"client_ca_file", "\"ca.pem\""}, &web->client_ca_file);
    if (r == 0 && tls && (!web->cert_file || !web->key_file))
        return reader_refuse(reader, tls,
                             "'tls' has no '%s'; write it like %s, or remove it for plain HTTP",
                             web->cert_file ? "key_file" : "cert_file", field.example);
    return r;
}

static int read_web(const Reader *reader, const cJSON *root) {
    int r = read_listen(reader, find_member(root, "listen"));
    if (r == 0)
        r = read_tls(reader, find_member(root, "tls"));
    if (r == 0)
        r = read_secret(reader, root, (Field){"bearer_token_file", "\"token\""},
                        &reader->config->web.bearer_token_file);
    return r;
}

static int read_event_sources(const Reader *reader, const cJSON *list) {
    Config *config = reader->config;
    int r = read_list(reader, list, (Field){"event_sources", "[\"/usr/src/perfmon\"]"},
                      CONFIG_MAX_SOURCES, &config->n_event_sources);
    if (r < 0)
        return r;
    config->event_sources = ARENA_NEW(&config->arena, const char *, config->n_event_sources);
    if (!config->event_sources)
        return error_out_of_memory(reader->error);

    const char **path = config->event_sources;
    for (const cJSON *entry = list ? list->child : NULL; entry && r == 0; entry = entry->next)
        r = read_path(reader, entry, (Field){"event_sources", "\"/usr/src/perfmon\""}, NULL,
                      path++);
    return r;
}

static int read_included_cpus(const Reader *reader, const cJSON *node) {
    const char *list = NULL;
    int r = read_trimmed(reader, node, (Field){"cpus", "\"0-3,8\""}, MAX_CPU_LIST_LENGTH, &list);
    if (r < 0 || !node)
        return r;
    return reader_fail_with_origin(reader, node,
                                   cpu_set_parse(list, &reader->config->cpus, reader->error));
}

static bool says_isolated(const char *item) {
    if (strncasecmp(item, "isolated", strlen("isolated")) != 0)
        return false;
    item += strlen("isolated");
    return item[strspn(item, " \t")] == '\0';
}

static int read_excluded_cpus(const Reader *reader, const cJSON *node) {
    Config *config = reader->config;
    const char *list = "";
    int r = read_any_text(reader, node, (Field){"exclude_cpus", "\"isolated\" or \"0-3,8\""},
                          MAX_CPU_LIST_LENGTH, &list);
    if (r < 0 || list[strspn(list, " \t")] == '\0')
        return r;

    char *rest = arena_strdup(&config->arena, list);
    if (!rest)
        return error_out_of_memory(reader->error);
    for (const char *item; (item = strsep(&rest, ","));) {
        CpuSet cpus = {0};
        item += strspn(item, " \t");
        if (says_isolated(item))
            config->exclude_isolated = true;
        else if (*item == '\0' || cpu_set_parse(item, &cpus, reader->error) < 0)
            return reader_refuse(reader, node,
                                 "'exclude_cpus': '%.40s' is not a CPU, a rising range or "
                                 "'isolated'; write a list such as isolated,0-3,8",
                                 item);
        cpu_set_unite(&config->exclude_cpus, &cpus);
    }
    return 0;
}

static int read_cpus(const Reader *reader, const cJSON *root) {
    Config *config = reader->config;
    const cJSON *included = find_member(root, "cpus"),
                *excluded = find_member(root, "exclude_cpus");
    config->cpus_origin = reader_origin(reader, included ? included : excluded);
    int r = read_included_cpus(reader, included);
    if (r == 0)
        r = read_excluded_cpus(reader, excluded);
    if (r < 0)
        return r;

    CpuSet left = config->cpus;
    if (cpu_set_count(&left) == 0)
        return reader_refuse(reader, included, "'cpus' selects no CPU; use numbers from 0 to %d",
                             MAX_CPUS - 1);
    cpu_set_subtract(&left, &config->exclude_cpus);
    if (cpu_set_count(&left) == 0)
        return reader_refuse(reader, excluded,
                             "'exclude_cpus' leaves no CPU to measure; exclude fewer");
    return 0;
}

static int read_choices(const Reader *reader, const cJSON *root) {
    int r = read_choice(reader, find_member(root, "aggregate"),
                        (Field){"aggregate", "\"numa_node\""}, aggregate_names,
                        "choose host, socket, numa_node, core or cpu", &reader->config->aggregate);
    if (r < 0)
        return r;
    return read_choice(reader, find_member(root, "guests"), (Field){"guests", "\"auto\""},
                       guests_names, "choose include, exclude or auto", &reader->config->guests);
}

static int read_schedule(const Reader *reader, const cJSON *root) {
    Config *config = reader->config;
    const cJSON *slice = find_member(root, "slice"),
                *reserve = find_member(root, "reserve_counters");
    config->slice_is_set = slice != NULL;
    config->window_is_set = find_member(root, "window") != NULL;

    int r =
        read_duration(reader, slice, (Field){"slice", "\"100ms\""}, "1ms", "1m", &config->slice_ns);
    if (r == 0)
        r = read_duration(reader, find_member(root, "window"), (Field){"window", "\"30s\""}, "10ms",
                          "1h", &config->window_ns);
    if (r == 0)
        r = read_whole_number(reader, reserve, (Field){"reserve_counters", "1"}, 0, 64,
                              &config->reserve_counters);
    if (r == 0)
        r = read_number(reader, find_member(root, "duty"), (Field){"duty", "0.25"}, 0.001, 1,
                        &config->duty);
    if (r == 0)
        r = read_flag(reader, find_member(root, "correction"), "correction", &config->correction);
    return r;
}

static int read_root(const Reader *reader, const cJSON *root) {
    static const char *const keys[] = {
        "listen",     "tls",          "bearer_token_file",
        "metrics",    "events",       "event_sources",
        "cpus",       "exclude_cpus", "aggregate",
        "slice",      "window",       "reserve_counters",
        "duty",       "cgroups",      "guests",
        "correction", NULL,
    };
    int r = read_object(reader, root, (Field){NULL, "{\"metrics\": [\"dram_read_ratio\"]}"}, keys);
    if (r == 0)
        r = read_web(reader, root);
    if (r == 0)
        r = read_metrics(reader, find_member(root, "metrics"));
    if (r == 0)
        r = read_events(reader, find_member(root, "events"));
    if (r == 0)
        r = read_event_sources(reader, find_member(root, "event_sources"));
    if (r == 0)
        r = read_cpus(reader, root);
    if (r == 0)
        r = read_choices(reader, root);
    if (r == 0)
        r = read_schedule(reader, root);
    if (r == 0)
        r = read_cgroups(reader, find_member(root, "cgroups"));
    return r;
}

/* It takes the drop-ins of the file @amended, unless that is NULL. */
static int parse(const char *text, size_t length, const char *path, const char *amended,
                 const char *credentials_folder, Config **ret, Error *error) {
    if (length > CONFIG_MAX_SIZE)
        return error_set(error, -EINVAL, (Origin){.file = path},
                         "larger than the limit of %d MiB; check that it is the right file",
                         CONFIG_MAX_SIZE >> 20);

    CLEANUP(config_free) Config *config = malloc(sizeof(*config));
    if (!config)
        return error_out_of_memory(error);
    *config = (Config){
        .web.listen = "127.0.0.1:10422",
        .aggregate = AGGREGATE_NUMA_NODE,
        .slice_ns = 100 * NS_PER_MS,
        .window_ns = 30 * NS_PER_S,
        .duty = 1,
        .correction = true,
    };
    memset(&config->cpus, 0xff, sizeof(config->cpus));
    config->path = path ? arena_strdup(&config->arena, path) : NULL;
    if (path)
        buffer_append(&config->text, text, length);
    if (path && (!config->path || config->text.failed))
        return error_out_of_memory(error);

    CLEANUP(cJSON_Delete) cJSON *root = NULL;
    int r = json_parse(text, length, config->path, JSON_WITH_COMMENTS, &root, error);
    Reader reader = {credentials_folder, config, error};
    if (r == 0 && amended && cJSON_IsObject(root))
        r = drop_ins_merge(&reader, amended, root);
    if (r == 0)
        r = read_root(&reader, root);
    if (r == 0)
        *ret = TAKE(config);
    return r;
}

int config_parse(const char *text, size_t length, const char *path, const char *credentials_folder,
                 Config **ret, Error *error) {
    return parse(text, length, path, NULL, credentials_folder, ret, error);
}

int config_load(const char *path, const char *credentials_folder, Config **ret, Error *error) {
    /* A default file that is there but cannot be read is an error, not a reason for defaults. */
    struct stat status;
    if (!path && lstat(CONFIG_DEFAULT_PATH, &status) < 0 && errno == ENOENT)
        return parse("{}", strlen("{}"), NULL, CONFIG_DEFAULT_PATH, credentials_folder, ret, error);
    if (!path)
        path = CONFIG_DEFAULT_PATH;

    CLEANUP(buffer_done) Buffer text = {0};
    int r = file_read(path, CONFIG_MAX_SIZE, &text, error);
    return r < 0 ? r : parse(text.data, text.length, path, path, credentials_folder, ret, error);
}
