#include "arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/duration.h"
#include "base/near.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "config/listen_address.h"
#include "config/load.h"
#include "log.h"

#define MAX_DURATION_NS (NS_PER_S * 7 * 24 * 3600)

static const struct {
    const char *name, *value, *help; /* A flag that takes no value has NULL for it. */
} flags[] = {
    [FLAG_CONFIG_FILE] = {"--config.file", "FILE", "default: " CONFIG_DEFAULT_PATH " if it exists"},
    [FLAG_LISTEN_ADDRESS] = {"--web.listen-address", "ADDR",
                             "default: 127.0.0.1:10422; repeatable"},
    [FLAG_LOG_LEVEL] = {"--log.level", "LEVEL", "debug, info (default), warn or error"},
    [FLAG_DURATION] = {"--duration", "TIME", "how long to count; default: 5s"},
    [FLAG_OUTPUT] = {"--output", "FILE", "replace FILE, as for node_exporter's textfile folder"},
    [FLAG_CPU] = {"--cpu", "ID", "as in zen4 or GenuineIntel-6-8F; check: several"},
    [FLAG_SOURCE] = {"--source", "PATH", "a vendor's events and metrics; repeatable"},
    [FLAG_EVENT] = {"--event", "EVENT", "or -e: count this event; repeatable"},
    [FLAG_METRIC] = {"--metric", "METRIC", "or -M: a metric, or NAME=FORMULA; repeatable"},
    [FLAG_AGGREGATE] = {"--aggregate", "SCOPE", "host, socket, numa_node, core or cpu"},
    [FLAG_STRICT] = {"--strict", NULL, "exit 1 unless all that is asked for works"},
    [FLAG_DRY_RUN] = {"--dry-run", NULL, "validate for this host, but open nothing"},
    [FLAG_FORMAT] = {"--format", "FORMAT", "table or json; events: tsv; once: prometheus"},
};

#define COMMON_FLAGS (FLAG_BIT(FLAG_CONFIG_FILE) | FLAG_BIT(FLAG_LOG_LEVEL))

static void describe_flags(Buffer *out, unsigned wanted) {
    for (unsigned flag = 0; flag < ARRAY_SIZE(flags); flag++)
        if (wanted & FLAG_BIT(flag))
            buffer_printf(out, "    %s %-*s %s\n", flags[flag].name,
                          (int)(25 - strlen(flags[flag].name)), flags[flag].value ?: "",
                          flags[flag].help);
}

void arguments_describe(const Command *commands, Buffer *out) {
    buffer_append_text(out, "Usage: pmu_exporter [COMMAND] [FLAG]...\n\n"
                            "Exports hardware counters and memory locality to Prometheus.\n");
    for (const Command *command = commands; command->name; command++) {
        if (!command->help)
            continue;
        buffer_printf(out, "\n  %-8s %s\n", command->name, command->help);
        describe_flags(out, command->flags);
        if (command->takes_program)
            buffer_printf(out, "    %-26s count the host while it runs\n", "-- COMMAND [ARG]...");
    }
    buffer_append_text(out, "\n  For every command:\n");
    describe_flags(out, COMMON_FLAGS);
    buffer_append_text(out, "    --help, --version\n\n"
                            "Signals: HUP reloads the config, USR1 pauses, USR2 resumes.\n"
                            "Exit status: 0 done, 1 failed, 2 bad usage or config.\n");
}

static int parse_format(const char *value, OutputFormat *ret, Error *error) {
    static const char *const names[] = {[FORMAT_TABLE] = "table",
                                        [FORMAT_TSV] = "tsv",
                                        [FORMAT_JSON] = "json",
                                        [FORMAT_PROMETHEUS] = "prometheus"};
    for (unsigned i = 0; i < ARRAY_SIZE(names); i++)
        if (strcasecmp(value, names[i]) == 0) {
            *ret = (OutputFormat)i;
            return 0;
        }
    return error_set(error, -EINVAL, NO_ORIGIN,
                     "'%s' is no format; use table, tsv, json or prometheus", value);
}

static int add_cpu_id(Arguments *arguments, const CpuId *id, Error *error) {
    if (!ARRAY_RESERVE(arguments->cpu_ids, arguments->cpu_ids_capacity, arguments->n_cpu_ids + 1))
        return error_out_of_memory(error);
    arguments->cpu_ids[arguments->n_cpu_ids++] = *id;
    return 0;
}

static int add_cpu(Arguments *arguments, const char *name, Error *error) {
    ListedCpu cpu;
    NearMatches near = {.wanted = name};
    if (strcasecmp(name, "all") == 0) {
        int r = 0;
        for (size_t i = 0; r == 0 && catalog_listed_cpu(i, &cpu); i++)
            r = add_cpu_id(arguments, &cpu.example, error);
        return r;
    }
    if (catalog_find_listed_cpu(&near, &cpu) || cpu_id_parse(name, &cpu.example, error) == 0)
        return add_cpu_id(arguments, &cpu.example, error);
    CLEANUP(buffer_done) Buffer names = {0};
    for (size_t i = 0; catalog_listed_cpu(i, &cpu); i++)
        buffer_printf(&names, "%s %s", i == 0 ? "the names are:" : "", cpu.name);
    if (names.failed)
        return error_out_of_memory(error);
    Error of_id = *error;
    return error_set(error, -EINVAL, NO_ORIGIN, "%.300s, or a microarchitecture; %s", of_id.message,
                     near_advice(&near, names.data));
}

static int add_cpus(Arguments *arguments, const char *list, Error *error) {
    CLEANUP(free) char *copy = strdup(list);
    int r = copy ? 0 : error_out_of_memory(error);
    for (char *rest = copy; r == 0 && rest;)
        r = add_cpu(arguments, text_trim(strsep(&rest, ",")), error);
    return r;
}

/* For a flag that names a file, of which the first would else be dropped without a word. */
static int refuse_repeat(Flag flag, const Arguments *arguments, const char *remedy, Error *error) {
    if (!(arguments->given & FLAG_BIT(flag)))
        return 0;
    return error_set(error, -EINVAL, NO_ORIGIN, "it is given twice; %s", remedy);
}

static int apply_flag(Flag flag, const char *value, Arguments *arguments, Error *error) {
    switch (flag) {
    case FLAG_CONFIG_FILE:
        arguments->config_file = value;
        return refuse_repeat(flag, arguments, "keep one, and put the other file into FILE.d/",
                             error);
    case FLAG_LISTEN_ADDRESS:
        arguments->listen_addresses[arguments->n_listen_addresses++] = value;
        return listen_address_parse(value, &(ListenAddress){0}, error);
    case FLAG_LOG_LEVEL:
        if (!log_set_level(value))
            return error_set(error, -EINVAL, NO_ORIGIN,
                             "'%s' is no level; use debug, info, warn or error", value);
        return 0;
    case FLAG_DURATION:
        if (duration_parse(value, &arguments->duration_ns, error) < 0)
            return -EINVAL;
        if (arguments->duration_ns == 0 || arguments->duration_ns > MAX_DURATION_NS)
            return error_set(error, -EINVAL, NO_ORIGIN,
                             "'%s' is out of range; give more than zero and at most 168h", value);
        return 0;
    case FLAG_OUTPUT:
        arguments->output = strcmp(value, "-") == 0 ? NULL : value;
        return refuse_repeat(flag, arguments, "keep one", error);
    case FLAG_CPU:
        return add_cpus(arguments, value, error);
    case FLAG_SOURCE:
        arguments->sources[arguments->n_sources++] = value;
        return 0;
    case FLAG_EVENT:
        arguments->events[arguments->n_events++] = value;
        return 0;
    case FLAG_METRIC:
        arguments->metrics[arguments->n_metrics++] = value;
        return 0;
    case FLAG_AGGREGATE:
        arguments->aggregate = value;
        return 0;
    case FLAG_STRICT:
        arguments->strict = true;
        return 0;
    case FLAG_DRY_RUN:
        arguments->dry_run = true;
        return 0;
    case FLAG_FORMAT:
        return parse_format(value, &arguments->format, error);
    }
    return -EINVAL;
}

/* Other exporters have these. The flag that is spelled most alike does something else. */
static const char *advice_for_foreign_flag(const char *name) {
    static const struct {
        const char *start, *advice;
    } foreign[] = {
        {"--web.config", "remove it, and set \"tls\" and \"bearer_token_file\" in the config"},
        {"--log.format", "remove it: the log is plain text, with priorities for the journal"},
        {"--web.telemetry-path", "remove it: the metrics are always at /metrics"},
        {"--web.systemd-socket", "remove it: sockets from systemd are always used"},
        {"--collector.", "remove it, and list \"metrics\" and \"events\" in the config"},
        {"--config.check", "run the command check instead"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
        if (text_starts_with(name, foreign[i].start))
            return foreign[i].advice;
    return NULL;
}

/* For those who come to once from perf stat. */
static const char *advice_for_perf_flag(const char *name, const Command *command) {
    static const struct {
        const char *starts[3], *advice;
    } rows[] = {
        {{"-a", "--all-cpus"}, "remove it: once always counts the whole host"},
        {{"-A", "--no-aggr", "--per-"}, "use --aggregate, as in --aggregate=cpu"},
        {{"-C"}, "set \"cpus\" in the config, or use --aggregate=cpu"},
        {{"-p", "--pid", "-G"},
         "once counts the whole host; \"cgroups\" in the config splits that"},
        {{"-I", "--interval"}, "once prints one result; pmu_top shows the daemon's as they come"},
        {{"-x", "-j", "--json"}, "use --format=json"},
        {{"-o"}, "use --output"},
        {{"--topdown"}, "use -M topdown"},
        {{"--timeout"}, "use --duration"},
    };
    for (size_t i = 0; command && command->takes_program && i < ARRAY_SIZE(rows); i++)
        for (size_t j = 0; j < ARRAY_SIZE(rows[i].starts) && rows[i].starts[j]; j++)
            if (text_starts_with(name, rows[i].starts[j]))
                return rows[i].advice;
    return "see pmu_exporter --help";
}

/* @command is NULL if none has been named so far. */
static int refuse_flag(const char *word, const Command *command, Error *error) {
    char name[64];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
    NearMatches near = {.wanted = name};
    for (unsigned flag = 0; flag < ARRAY_SIZE(flags); flag++)
        if (!command || ((command->flags | COMMON_FLAGS) & FLAG_BIT(flag)))
            near_offer(&near, flags[flag].name);
    return error_set(error, -EINVAL, NO_ORIGIN, "unknown flag '%s'; %s", name,
                     advice_for_foreign_flag(name)
                         ?: near_advice(&near, advice_for_perf_flag(name, command)));
}

/* Takes the flag at argv[optind] and its value. Returns the flag or -EINVAL. */
static int take_flag(int argc, char **argv, Arguments *arguments, Error *error) {
    struct option options[ARRAY_SIZE(flags) + 1] = {0};
    for (int flag = 0; flag < (int)ARRAY_SIZE(flags); flag++)
        options[flag] =
            (struct option){flags[flag].name + 2,
                            flags[flag].value ? required_argument : optional_argument, NULL, flag};

    const char *word = argv[optind];
    int flag = getopt_long(argc, argv, "+:e:M:", options, NULL);
    const char *value = flag == ':' ? "" : optarg;
    flag = flag == ':' ? optopt : flag;
    bool is_short = flag == 'e' || flag == 'M';
    if (is_short)
        flag = flag == 'e' ? FLAG_EVENT : FLAG_METRIC;
    /* An abbreviation is refused, because a later flag could make it ambiguous. */
    if (flag < 0 || flag == '?' || (!is_short && strcspn(word, "=") != strlen(flags[flag].name)))
        return refuse_flag(word, arguments->command, error);

    const char *name = flags[flag].name;
    if (!flags[flag].value && value)
        return error_set(error, -EINVAL, NO_ORIGIN, "%s takes no value; write it alone", name);
    value = value ?: "";
    if (flags[flag].value && (!*value || (!strchr(word, '=') && text_starts_with(value, "--"))))
        return error_set(error, -EINVAL, NO_ORIGIN, "%s needs a value; write %s=%s", name, name,
                         flags[flag].value);
    int r = apply_flag((Flag)flag, value, arguments, error);
    return r < 0 ? error_prefix(error, r, NO_ORIGIN, "%s: ", name) : flag;
}

static int find_command(const Command *commands, const char *name, const Command **ret,
                        Error *error) {
    NearMatches near = {.wanted = name};
    for (*ret = commands; (*ret)->name; ++*ret) {
        if (strcmp(name, (*ret)->name) == 0)
            return 0;
        near_offer(&near, (*ret)->name);
    }
    return error_set(error, -EINVAL, NO_ORIGIN, "unknown command '%s'; %s", name,
                     near_advice(&near, "see pmu_exporter --help"));
}

static int check_fit(const Command *command, unsigned given, const Arguments *arguments,
                     Error *error) {
    for (unsigned flag = 0; flag < ARRAY_SIZE(flags); flag++)
        if (given & ~(command->flags | COMMON_FLAGS) & FLAG_BIT(flag))
            return error_set(error, -EINVAL, NO_ORIGIN,
                             "%s does not take %s; see pmu_exporter --help", command->name,
                             flags[flag].name);
    if (arguments->n_cpu_ids > 1 && !command->takes_several_cpus)
        return error_set(error, -EINVAL, NO_ORIGIN, "--cpu: %s takes only one CPU; run it for each",
                         command->name);
    if (arguments->n_patterns > 0 && !command->takes_patterns)
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "%s does not take '%s'; a config goes after --config.file%s",
                         command->name, arguments->patterns[0],
                         command->takes_program ? ", and a command after --" : "");
    if (arguments->program && !(command->takes_program && *arguments->program))
        return error_set(
            error, -EINVAL, NO_ORIGIN,
            "'--' goes between once and a command; write it like: pmu_exporter once -- sleep 1");
    if ((arguments->format == FORMAT_TSV && !command->has_tsv) ||
        (arguments->format == FORMAT_PROMETHEUS && !command->has_prometheus))
        return error_set(error, -EINVAL, NO_ORIGIN, "--format: %s has no %s; use table or json",
                         command->name, arguments->format == FORMAT_TSV ? "tsv" : "prometheus");
    return 0;
}

int arguments_parse(const Command *commands, int argc, char **argv, Arguments *ret, Error *error) {
    *ret = (Arguments){
        .duration_ns = 5 * NS_PER_S,
        .listen_addresses = calloc((size_t)argc + 1, sizeof(*ret->listen_addresses)),
        .sources = calloc((size_t)argc + 1, sizeof(*ret->sources)),
        .patterns = calloc((size_t)argc + 1, sizeof(*ret->patterns)),
        .events = calloc((size_t)argc + 1, sizeof(*ret->events)),
        .metrics = calloc((size_t)argc + 1, sizeof(*ret->metrics)),
    };
    if (!ret->listen_addresses || !ret->sources || !ret->patterns || !ret->events || !ret->metrics)
        return error_out_of_memory(error);

    while (optind < argc && !ret->program) {
        const char *word = argv[optind];
        ret->wants_help = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
        ret->wants_version = strcmp(word, "--version") == 0;
        if (ret->wants_help || ret->wants_version)
            return 0;
        int r = 0;
        if (strcmp(word, "--") == 0) {
            ret->program = &argv[optind + 1];
        } else if (word[0] == '-') {
            r = take_flag(argc, argv, ret, error);
            ret->given |= r < 0 ? 0 : FLAG_BIT(r);
        } else if (ret->command) {
            ret->patterns[ret->n_patterns++] = argv[optind++];
        } else {
            r = find_command(commands, argv[optind++], &ret->command, error);
        }
        if (r < 0)
            return r;
    }
    ret->command = ret->command ?: commands;
    return check_fit(ret->command, ret->given, ret, error);
}

void arguments_done(Arguments *arguments) {
    free(arguments->listen_addresses);
    free(arguments->cpu_ids);
    free(arguments->sources);
    free(arguments->patterns);
    free(arguments->events);
    free(arguments->metrics);
}
