/* Parses the command line. The commands themselves are listed in main.c. */
#pragma once

#include "base/buffer.h"
#include "host/cpu_id.h"

typedef enum Flag {
    FLAG_CONFIG_FILE,
    FLAG_LISTEN_ADDRESS,
    FLAG_LOG_LEVEL,
    FLAG_DURATION,
    FLAG_OUTPUT,
    FLAG_CPU,
    FLAG_SOURCE,
    FLAG_EVENT,
    FLAG_METRIC,
    FLAG_AGGREGATE,
    FLAG_STRICT,
    FLAG_DRY_RUN,
    FLAG_FORMAT,
} Flag;

#define FLAG_BIT(flag) (1U << (flag))

typedef enum OutputFormat { FORMAT_TABLE, FORMAT_TSV, FORMAT_JSON, FORMAT_PROMETHEUS } OutputFormat;

/* The strings point into argv. A string is NULL if its flag was not given. */
typedef struct Arguments {
    bool wants_help, wants_version; /* If one is set, the rest was not parsed. */
    const struct Command *command;
    const char *config_file, *output;
    size_t n_listen_addresses;
    const char **listen_addresses; /* They end in NULL. */
    uint64_t duration_ns;
    size_t n_cpu_ids, cpu_ids_capacity;
    CpuId *cpu_ids;
    OutputFormat format;
    size_t n_sources, n_patterns;
    const char **sources, **patterns;

    unsigned given; /* The FLAG_BIT()s of the flags on the line. */
    bool strict, dry_run;
    const char *aggregate;
    size_t n_events, n_metrics;
    const char **events, **metrics;
    char **program; /* The words after "--", which end in NULL. */
} Arguments;

typedef struct Command {
    const char *name;
    int (*run)(const Arguments *arguments); /* Returns the exit status. */
    unsigned flags; /* The FLAG_BIT()s that it takes, besides --config.file and --log.level. */
    bool takes_patterns, takes_program, takes_several_cpus, has_tsv, has_prometheus;
    const char *help; /* NULL leaves it out of --help. */
} Command;

/* Parses @argv and applies --log.level. @commands starts with the default command, and ends with an
 * entry that has no name. Returns 0, -ENOMEM or -EINVAL; call arguments_done() in every case. It
 * uses getopt's global state, so a process can call it only once. */
int arguments_parse(const Command *commands, int argc, char **argv, Arguments *ret, Error *error);
void arguments_done(Arguments *arguments);

/* Appends the text of --help to @out. */
void arguments_describe(const Command *commands, Buffer *out);
