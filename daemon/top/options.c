#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/duration.h"

const char options_help[] =
    "Usage: pmu_top [FLAG]...\n\n"
    "Shows what a running pmu_exporter measures: nodes, workloads and problems.\n\n"
    "  --url URL                 default: http://127.0.0.1:10422\n"
    "  --once                    print everything once, as without a terminal\n"
    "  --format FORMAT           text (default), or json, which implies --once\n"
    "  --interval TIME           between two requests; default: 2s\n"
    "  --sort KEY                remote (default), share, cost, reads, cpus, memory,\n"
    "                            verdict or name\n"
    "  --filter TEXT             only workloads with TEXT in name, cgroup or verdict\n"
    "  --ca-file FILE            who may sign the daemon's certificate\n"
    "  --cert-file FILE          a client certificate,\n"
    "  --key-file FILE           and its key\n"
    "  --bearer-token-file FILE  the token that the daemon demands\n"
    "  --help, --version\n\n"
    "Press ? in it for the keys. NO_COLOR turns the colours off.\n"
    "Exit status: 0 done, 1 no answer, 2 bad usage.\n";

static const struct option flags[] = {
    {"url", required_argument, NULL, 'u'},
    {"once", no_argument, NULL, 'o'},
    {"format", required_argument, NULL, 'f'},
    {"interval", required_argument, NULL, 'i'},
    {"sort", required_argument, NULL, 's'},
    {"filter", required_argument, NULL, '/'},
    {"ca-file", required_argument, NULL, 'a'},
    {"cert-file", required_argument, NULL, 'c'},
    {"key-file", required_argument, NULL, 'k'},
    {"bearer-token-file", required_argument, NULL, 't'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

#define refuse(error, ...) error_set(error, -EINVAL, NO_ORIGIN, __VA_ARGS__)

static int apply_value(int flag, const char *value, Options *options, Error *error) {
    switch (flag) {
    case 'f':
        options->is_json = strcasecmp(value, "json") == 0;
        if (options->is_json || strcasecmp(value, "text") == 0 || strcasecmp(value, "table") == 0)
            return 0;
        return refuse(error, "'%s' is no format; use text or json", value);
    case 'i':
        if (duration_parse(value, &options->interval_ns, error) < 0)
            return -EINVAL;
        if (options->interval_ns < NS_PER_S / 10 || options->interval_ns > 3600 * NS_PER_S)
            return refuse(error, "'%s' is out of range; give from 100ms to 1h", value);
        return 0;
    case 's':
        for (options->ordering.key = 0; options->ordering.key < N_SORT_KEYS;
             options->ordering.key++)
            if (strcasecmp(value, sort_key_name(options->ordering.key)) == 0)
                return 0;
        return refuse(error, "cannot sort by '%s'; pmu_top --help lists the keys", value);
    case '/':
        if (snprintf(options->ordering.filter, MAX_FILTER_SIZE, "%s", value) >= MAX_FILTER_SIZE)
            return refuse(error, "the text is too long; give a part of it");
        return 0;
    case 'u':
        options->url = value;
        return 0;
    case 'a':
        options->ca_file = value;
        return 0;
    case 'c':
        options->cert_file = value;
        return 0;
    case 'k':
        options->key_file = value;
        return 0;
    default:
        options->token_file = value;
        return 0;
    }
}

int options_parse(int argc, char **argv, Options *ret, Error *error) {
    *ret = (Options){.url = "http://127.0.0.1:10422", .interval_ns = 2 * NS_PER_S};
    while (optind < argc) {
        const char *word = argv[optind];
        int index = 0, flag = getopt_long(argc, argv, "+:h", flags, &index);
        if (flag == -1 || flag == '?')
            return refuse(error, "cannot use '%s'; %s", word,
                          flag == -1 ? "the daemon's address goes after --url"
                                     : "pmu_top --help lists the flags");
        if (flag == ':')
            return refuse(error, "%s needs a value; see pmu_top --help", word);
        ret->is_once |= flag == 'o';
        ret->wants_help |= flag == 'h';
        ret->wants_version |= flag == 'v';
        if (!strchr("ohv", flag) && apply_value(flag, optarg, ret, error) < 0)
            return error_prefix(error, -EINVAL, NO_ORIGIN, "--%s: ", flags[index].name);
    }
    if (ret->key_file && !ret->cert_file)
        return refuse(error, "--key-file needs its certificate; add --cert-file");
    return 0;
}
