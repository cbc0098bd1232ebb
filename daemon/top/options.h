/* The command line of pmu_top. */
#pragma once

#include "base/error.h"
#include "workloads.h"

#define EXIT_USAGE 2

/* The strings point into argv, and the files are NULL unless they were given. */
typedef struct Options {
    bool wants_help, wants_version, is_once, is_json;
    const char *url;
    const char *ca_file, *cert_file, *key_file, *token_file;
    uint64_t interval_ns;
    Ordering ordering;
} Options;

extern const char options_help[];

/* Returns 0 or -EINVAL. */
int options_parse(int argc, char **argv, Options *ret, Error *error);
