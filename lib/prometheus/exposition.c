/* The order of an exposition, and the families that describe the exporter itself. */
#include "prometheus/exposition.h"

#include <errno.h>
#include <math.h>

#include "prometheus/families.h"

static void write_gauge(Writer *writer, const char *name, const char *help, double value) {
    writer_single(writer, (Family){name, FAMILY_GAUGE, help}, value);
}

static void write_counter(Writer *writer, const char *name, const char *help, double value) {
    writer_single(writer, (Family){name, FAMILY_COUNTER, help}, value);
}

/* These lengths of time are 0 only until they are known. */
static double known_seconds(uint64_t ns) {
    return ns > 0 ? ns_to_seconds(ns) : NAN;
}

static void write_identity(Writer *writer, const Snapshot *snapshot) {
    writer_begin_family(writer, (Family){"pmu_cpu_info", FAMILY_GAUGE, "The CPU of this host."});
    writer_add_label(writer, "cpu_id", snapshot->cpu_id);
    writer_add_label(writer, "microarchitecture", snapshot->microarchitecture);
    writer_add_label(writer, "model_name", snapshot->model_name);
    writer_sample(writer, NO_LABELS, 1);

    writer_begin_family(
        writer, (Family){"pmu_exporter_build_info", FAMILY_GAUGE, "The version of pmu_exporter."});
    writer_add_label(writer, "version", PMU_EXPORTER_VERSION);
    writer_sample(writer, NO_LABELS, 1);
}

static void write_core_sample(Writer *writer, const DomainSnapshot *domain, uint64_t ns) {
    if (!domain->is_per_cpu)
        return;
    writer_set_label(writer, "core_type", domain->core_type);
    writer_sample(writer, NO_LABELS, known_seconds(ns));
}

static void write_rotation(Writer *writer, const Snapshot *snapshot) {
    const DomainSnapshot *domains = snapshot->domains;
    writer_begin_family(writer, (Family){"pmu_exporter_slice_seconds", FAMILY_GAUGE,
                                         "Mean time for which a slot holds the counters."});
    for (size_t i = 0; i < snapshot->n_domains; i++)
        write_core_sample(writer, &domains[i], domains[i].slice_ns);
    writer_begin_family(writer, (Family){"pmu_exporter_window_seconds", FAMILY_GAUGE,
                                         "Time that the gauges span."});
    for (size_t i = 0; i < snapshot->n_domains; i++)
        write_core_sample(writer, &domains[i], domains[i].window_ns);
}

static void write_sampling(Writer *writer, const Snapshot *snapshot) {
    const SamplingStats *stats = &snapshot->stats;
    write_gauge(writer, "pmu_exporter_sweep_seconds", "CPU time of one pass over all CPUs.",
                known_seconds(stats->sweep_ns));
    write_gauge(writer, "pmu_exporter_paused", "Whether counting is paused by a signal.",
                snapshot->paused);
    write_gauge(writer, "pmu_exporter_guests_counted",
                "Whether the cores' hardware events also count while a KVM guest runs.",
                !snapshot->excludes_guests);
    write_counter(writer, "pmu_exporter_rounds_total", "Rounds of sampling that have ended.",
                  (double)stats->n_rounds);
    write_counter(writer, "pmu_exporter_read_errors_total", "Reads of perf groups that failed.",
                  (double)stats->n_read_errors);
    write_counter(writer, "pmu_exporter_sampling_seconds_total",
                  "CPU time spent on reading and rotating.", ns_to_seconds(stats->cpu_time_ns));
}

static void write_reloads(Writer *writer, const ReloadStats *reloads) {
    writer_begin_family(writer, (Family){"pmu_exporter_config_info", FAMILY_GAUGE,
                                         "The hash of the config in force, with its drop-ins."});
    writer_add_label(writer, "sha256", reloads->config_sha256);
    writer_sample(writer, NO_LABELS, 1);
    write_gauge(writer, "pmu_exporter_config_last_reload_successful",
                "Whether the last attempt to load the config succeeded.", reloads->last_successful);
    write_gauge(writer, "pmu_exporter_config_last_reload_success_timestamp_seconds",
                "Unix time at which the config in force was loaded.", reloads->last_success_time);
    writer_begin_family(writer, (Family){"pmu_exporter_config_reloads_total", FAMILY_COUNTER,
                                         "Attempts to reload the config."});
    writer_set_label(writer, "result", "success");
    writer_sample(writer, NO_LABELS, (double)reloads->n_succeeded);
    writer_set_label(writer, "result", "failure");
    writer_sample(writer, NO_LABELS, (double)reloads->n_failed);
}

static void write_process(Writer *writer, const ProcessStats *process) {
    write_counter(writer, "process_cpu_seconds_total", "User and system CPU time.",
                  process->cpu_seconds);
    write_gauge(writer, "process_start_time_seconds", "Unix time at which the process started.",
                process->start_time_seconds);
    write_gauge(writer, "process_resident_memory_bytes", "Resident memory.",
                process->resident_bytes);
    write_gauge(writer, "process_virtual_memory_bytes", "Virtual memory.", process->virtual_bytes);
    write_gauge(writer, "process_open_fds", "Open file descriptors.", process->open_fds);
    write_gauge(writer, "process_max_fds", "Limit on open file descriptors.", process->max_fds);
}

int exposition_write(const Exposition *exposition, ExpositionFormat format, Buffer *out) {
    const Snapshot *snapshot = exposition->snapshot;
    Writer writer = {.out = out, .format = format};
    if (domain_families_write(&writer, snapshot) < 0 ||
        (snapshot->cgroups && cgroup_families_write(&writer, snapshot->cgroups) < 0) ||
        (snapshot->workloads && workload_families_write(&writer, snapshot->workloads) < 0))
        out->failed = true;

    write_identity(&writer, snapshot);
    write_rotation(&writer, snapshot);
    write_sampling(&writer, snapshot);
    if (exposition->reloads)
        write_reloads(&writer, exposition->reloads);
    /* node_exporter has its own process_* series, and would refuse the file. */
    if (exposition->process && format != EXPOSITION_TEXTFILE)
        write_process(&writer, exposition->process);
    return writer_finish(&writer);
}
