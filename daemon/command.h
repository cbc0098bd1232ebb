/* The commands, and what they share. Each returns its exit status. */
#pragma once

#include "arguments.h"
#include "collector/collector.h"

#define EXIT_USAGE 2 /* Bad usage or config. */

int command_serve(const Arguments *arguments);
int command_once(const Arguments *arguments);
int command_check(const Arguments *arguments);
int command_events(const Arguments *arguments);
int command_metrics(const Arguments *arguments);
int command_verify(const Arguments *arguments);
int command_reload(const Arguments *arguments);

/* Logs @error and returns the exit status for @code: a failure for -ENOMEM and -EIO, and
 * EXIT_USAGE for any other, which is a fault in the user's input. */
int command_fail(int code, const Error *error);

/* The config that the arguments name, with the flags applied. */
int command_load_config(const Arguments *arguments, Config **ret, Error *error);

typedef struct ConfigHash {
    char text[65];
} ConfigHash;

/* What sha256sum prints for the config's files, one after the other. Returns 0 or -ENOMEM. */
int command_hash_config(const Config *config, ConfigHash *ret, Error *error);

/* Options for measuring this host. Raises the soft limit on descriptors to the hard one. */
CollectorOptions command_collector_options(Kernel *kernel);

/* Sleeps and steps until a collector with a run_ns has finished. */
void command_run_collector(Collector *collector);

/* Writes @out to standard output. Returns the exit status: a failure if @out is incomplete. */
int command_print(const Buffer *out);
