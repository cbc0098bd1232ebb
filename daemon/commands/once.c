#include "commands/once.h"

#include "base/file.h"
#include "base/text.h"
#include "command.h"
#include "estimate/standard_error.h"
#include "log.h"
#include "plan/host_plan.h"
#include "problem_log.h"
#include "process_stats.h"
#include "prometheus/exposition.h"

/* A command may be over before each slot has had a turn of the daemon's length. */
#define COMMAND_SLICE_NS (10 * NS_PER_MS)

bool once_is_asked_for(const EventSnapshot *event) {
    return !text_starts_with(event->label, "builtin.");
}

const char *once_total_name(const MetricSnapshot *metric, size_t index) {
    switch (metric->kind) {
    case METRIC_GAUGE:
        return NULL;
    case METRIC_RATIO:
        return index == 0 ? "numerator" : "denominator";
    case METRIC_BANDWIDTH:
        return index == 0 ? "read_bytes" : "written_bytes";
    case METRIC_TOTAL:
        return index == 0 ? "total" : NULL;
    }
    return NULL;
}

static int write_result(const Arguments *arguments, const Snapshot *snapshot,
                        const OnceResult *result) {
    CLEANUP(buffer_done) Buffer out = {0};
    const char *path = arguments->output;
    if (!(arguments->given & FLAG_BIT(FLAG_FORMAT)) || arguments->format == FORMAT_PROMETHEUS) {
        ProcessStats process = process_stats_read();
        Exposition exposition = {.snapshot = snapshot, .process = path ? NULL : &process};
        if (exposition_write(&exposition, path ? EXPOSITION_TEXTFILE : EXPOSITION_TEXT, &out) < 0)
            out.failed = true;
    } else if (arguments->format == FORMAT_JSON) {
        once_write_json(snapshot, result, &out);
    } else {
        once_write_table(snapshot, result, &out);
    }
    if (!path || out.failed)
        return command_print(&out);
    Error error;
    if (file_write_atomically(path, out.data, out.length, &error) < 0)
        return command_fail(-EIO, &error);
    return EXIT_SUCCESS;
}

static bool expect_ok(const char *name, Status status) {
    if (status != STATUS_OK)
        log_error("--strict: '%s' has the status %s", name, status_name(status));
    return status == STATUS_OK;
}

static bool all_is_counted(const Snapshot *snapshot) {
    bool all = !snapshot->cgroups || expect_ok("cgroups", snapshot->cgroups->status);
    for (size_t d = 0; d < snapshot->n_domains; d++) {
        const DomainSnapshot *domain = &snapshot->domains[d];
        for (size_t i = 0; i < domain->n_metrics; i++)
            all &= expect_ok(domain->metrics[i].name, domain->metrics[i].status);
        for (size_t i = 0; i < domain->n_events; i++)
            if (once_is_asked_for(&domain->events[i]))
                all &= expect_ok(domain->events[i].label, domain->events[i].status);
    }
    return all;
}

static void warn_of_few_rounds(const Snapshot *snapshot) {
    for (const DomainSnapshot *it = snapshot->domains; it < snapshot->domains + snapshot->n_domains;
         it++)
        for (size_t i = 0; i < it->n_metrics; i++)
            if (it->metrics[i].status == STATUS_TOO_FEW_ROUNDS) {
                log_warning("'%s' has no value, since its inputs take turns and the run held fewer "
                            "than %d rounds; count for longer, or ask for less",
                            it->metrics[i].name, STANDARD_ERROR_MIN_ROUNDS);
                return;
            }
}

/* A run cannot grow as a window does, so its turns shrink until it holds as many rounds. Returns
 * whether the slice has changed. */
static bool fit_slice_to_run(Config *config, const Collector *collector, uint64_t run_ns) {
    const HostPlan *plan = collector_plan(collector);
    uint64_t round_ns = 0;
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        if (it->is_used && rotation_has_turns(it->rotation))
            round_ns = MAX(round_ns, rotation_mean_round_ns(it->rotation, config->slice_ns));
    uint64_t wanted_ns = run_ns / LEAST_WINDOW_ROUNDS;
    if (config->slice_is_set || config->slice_ns <= COMMAND_SLICE_NS || round_ns <= wanted_ns)
        return false;
    double slice_ns = (double)config->slice_ns * (double)wanted_ns / (double)round_ns;
    config->slice_ns = MAX((uint64_t)slice_ns, COMMAND_SLICE_NS);
    return true;
}

int command_once(const Arguments *arguments) {
    once_block_signals();
    struct rlimit descriptor_limit = {0};
    getrlimit(RLIMIT_NOFILE, &descriptor_limit);
    Kernel kernel = kernel_linux();
    CollectorOptions options = command_collector_options(&kernel);
    options.run_ns = arguments->duration_ns;
    options.is_open_ended = arguments->program && !(arguments->given & FLAG_BIT(FLAG_DURATION));

    CLEANUP(config_free) Config *config = NULL;
    CLEANUP(config_free) Config *flags = NULL;
    CLEANUP(collector_free) Collector *collector = NULL;
    Error error;
    int r = command_load_config(arguments, &config, &error);
    if (r >= 0)
        r = once_apply_flags(arguments, config, &flags, &error);
    if (r < 0)
        return command_fail(r, &error);
    if (arguments->program && !config->slice_is_set)
        config->slice_ns = COMMAND_SLICE_NS;
    r = collector_new(config, &options, &collector, &error);
    if (r >= 0 && fit_slice_to_run(config, collector, options.run_ns)) {
        collector = collector_free(collector);
        r = collector_new(config, &options, &collector, &error);
    }
    if (r < 0)
        return command_fail(r, &error);
    /* Better now than after the whole run. */
    if (arguments->output && file_check_writable(arguments->output, &error) < 0)
        return command_fail(-EIO, &error);

    OnceResult result = once_run(collector, arguments, descriptor_limit);
    if (!result.has_counted)
        return result.exit_status;
    const Snapshot *snapshot = collector_snapshot(collector);
    for (size_t i = 0; i < snapshot->n_problems; i++)
        problem_log_one(&snapshot->problems[i]);
    warn_of_few_rounds(snapshot);
    int status = write_result(arguments, snapshot, &result);
    if (arguments->strict && !all_is_counted(snapshot))
        status = EXIT_FAILURE;
    return result.exit_status ?: status;
}
