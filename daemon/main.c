#include <signal.h>

#include "capabilities.h"
#include "command.h"

#define REPORT_FLAGS (FLAG_BIT(FLAG_CPU) | FLAG_BIT(FLAG_FORMAT))
#define ONCE_FLAGS                                                                                 \
    (FLAG_BIT(FLAG_DURATION) | FLAG_BIT(FLAG_OUTPUT) | FLAG_BIT(FLAG_EVENT) |                      \
     FLAG_BIT(FLAG_METRIC) | FLAG_BIT(FLAG_AGGREGATE) | FLAG_BIT(FLAG_STRICT) |                    \
     FLAG_BIT(FLAG_FORMAT) | FLAG_BIT(FLAG_SOURCE))

static const Command commands[] = {
    {"serve", command_serve, FLAG_BIT(FLAG_LISTEN_ADDRESS),
     .help = "Count, and serve the metrics over HTTP. The default."},
    {"once", command_once, ONCE_FLAGS, .takes_program = true, .has_prometheus = true,
     .help = "Count for a while, print the metrics and exit."},
    {"check", command_check,
     REPORT_FLAGS | FLAG_BIT(FLAG_SOURCE) | FLAG_BIT(FLAG_STRICT) | FLAG_BIT(FLAG_DRY_RUN),
     .takes_several_cpus = true,
     .help = "Validate the config, show the plan and try it on this host."},
    {"events", command_events, REPORT_FLAGS | FLAG_BIT(FLAG_SOURCE), .takes_patterns = true,
     .has_tsv = true, .help = "List events, or resolve each NAME or GLOB that follows."},
    {"metrics", command_metrics, REPORT_FLAGS | FLAG_BIT(FLAG_SOURCE), .takes_patterns = true,
     .help = "List metrics and their formulas, or each NAME or GLOB that follows."},
    {"verify", command_verify, FLAG_BIT(FLAG_FORMAT),
     .help = "Test the built-in metrics on this host, with workloads of known answer."},
    {"reload", command_reload, 0, .help = NULL}, /* For the unit's ExecReload=. */
    {0},
};

static int run(const Arguments *arguments) {
    CLEANUP(buffer_done) Buffer out = {0};
    if (arguments->wants_help)
        arguments_describe(commands, &out);
    else if (arguments->wants_version)
        buffer_append_text(&out, "pmu_exporter " PMU_EXPORTER_VERSION "\n");
    else
        return arguments->command->run(arguments);
    return command_print(&out);
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* If a reader leaves, the write fails and the program goes on. */
    capabilities_raise();

    Arguments arguments = {0};
    Error error;
    int r = arguments_parse(commands, argc, argv, &arguments, &error);
    int status = r < 0 ? command_fail(r, &error) : run(&arguments);
    arguments_done(&arguments);
    return status;
}
