/* What the user wants, checked as far as is possible without knowing the CPU. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cpu_set.h"
#include "base/measure.h"
#include "host/host.h"

#define CONFIG_MAX_SIZE (1 << 20) /* With the drop-ins. */
#define CONFIG_MAX_DROP_INS 256
#define CONFIG_MAX_EVENTS 4096
#define CONFIG_MAX_METRICS 1024
#define CONFIG_MAX_SOURCES 64
#define CONFIG_MAX_PATTERNS 256
#define CONFIG_MAX_CGROUPS 100000
#define CONFIG_MAX_NAME_LENGTH 256
#define CONFIG_MAX_SPEC_LENGTH 1024
#define CONFIG_MAX_HELP_LENGTH 4096

/* The name of a user's metric is served with this before it. */
#define CUSTOM_PREFIX "custom_"

typedef enum Aggregate {
    AGGREGATE_HOST,
    AGGREGATE_SOCKET,
    AGGREGATE_NUMA_NODE,
    AGGREGATE_CORE,
    AGGREGATE_CPU,
} Aggregate;

/* Whether hardware events count while a KVM guest runs. */
typedef enum Guests { GUESTS_AUTO, GUESTS_INCLUDE, GUESTS_EXCLUDE } Guests;

typedef struct ConfigEvent {
    Origin origin;
    const char *name; /* NULL if the entry has none: the label is then @spec. */
    const char *spec;
    const char *cpu_id; /* A pattern, or NULL for every CPU. */
    bool optional;
} ConfigEvent;

typedef struct ConfigMetric {
    Origin origin;
    const char *name;
    const char *expr; /* NULL for a built-in metric. Else it parses. */
    const char *help; /* May be NULL. */
    const char *cpu_id;
    bool optional;
    Priority priority;
} ConfigMetric;

/* Paths are ready to open, and NULL where the feature is off. */
typedef struct WebConfig {
    const char *listen; /* Passes listen_address_parse(). */
    const char *cert_file, *key_file, *client_ca_file;
    const char *bearer_token_file;
} WebConfig;

/* Which of the host's metrics or events are split per cgroup. */
typedef struct SeriesChoice {
    bool replaces_default; /* Else the names add to it. */
    size_t n_names;
    const char **names; /* As they are served. */
} SeriesChoice;

typedef struct CgroupsConfig {
    bool enabled;
    size_t n_patterns; /* 0 selects the workloads by the shapes of their paths. */
    const char **patterns;
    unsigned max;
    bool placement;
    SeriesChoice metrics, events;
    bool keeps_shapes; /* The patterns add to those workloads. */
} CgroupsConfig;

typedef struct DropIn {
    const char *path;
    unsigned line_offset; /* Added to its nodes' lines, which makes them differ from all before. */
} DropIn;

typedef struct Config {
    const char *path; /* NULL for the built-in defaults. */
    size_t n_drop_ins;
    DropIn *drop_ins;
    Buffer text; /* Of all files that were loaded, one after the other. */

    WebConfig web;

    size_t n_events, n_metrics, n_event_sources;
    ConfigEvent *events;
    ConfigMetric *metrics;
    const char **event_sources;

    Origin cpus_origin;
    CpuSet cpus; /* Full by default. May name CPUs that do not exist. */
    CpuSet exclude_cpus;
    bool exclude_isolated;

    Aggregate aggregate;
    uint64_t slice_ns, window_ns;
    bool window_is_set, correction;
    bool slice_is_set; /* Else the sampler may lengthen it. */
    unsigned reserve_counters;
    double duty;
    Guests guests;
    CgroupsConfig cgroups;

    Arena arena;
} Config;

/* Returns those possible CPUs of @host on which @config wants to count. */
CpuSet config_selected_cpus(const Config *config, const Host *host);

/* Returns the name under which the vendor's metric @name is served, or NULL when out of memory. */
char *config_vendor_name(Arena *arena, const char *name);

Config *config_free(Config *config);
DEFINE_CLEANUP(Config, config_free);
