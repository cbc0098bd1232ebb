#include "collector/collector.h"

#include <math.h>

#include "collector/problems.h"
#include "collector/publish.h"
#include "collector/watch.h"
#include "plan/cut.h"

#define STEP_NS NS_PER_MS

/* What is kept of the config in force. */
typedef struct Wanted {
    Settings settings;
    Resolution *resolution;
    Arena arena;
} Wanted;

struct Collector {
    CollectorOptions options;
    Context context;
    Wanted *wanted;
    Host *host; /* NULL for a CPU elsewhere. */
    Setup *setup;
    Watch watch;
    bool is_ready;

    /* While the setup could not follow a change of the host: why, and when to try again. */
    bool is_outdated;
    Error replan_error;
    uint64_t replan_ns, replan_backoff_ns;

    Published published;
    Snapshot snapshot;
    uint64_t layout;
    Problems problems; /* Last, and large: pages that no problem reaches are never touched. */
};

static Wanted *wanted_free(Wanted *wanted) {
    if (wanted) {
        resolution_free(wanted->resolution);
        arena_done(&wanted->arena);
    }
    free(wanted);
    return NULL;
}
DEFINE_CLEANUP(Wanted, wanted_free);

static int read_host(const Collector *collector, Host **ret, Error *error) {
    int r = host_read(collector->options.root, ret, error);
    if (r < 0)
        return r == -ENOMEM ? r : -EIO;
    if (collector->host)
        host_remember(*ret, collector->host);
    return 0;
}

/* Replaces the setup. Takes *host only on success, and changes nothing on failure. */
static int switch_setup(Collector *collector, Host **host, const Wanted *wanted, Error *error) {
    Context *context = &collector->context;
    context->host = *host;
    context->online = *host ? (*host)->online : context->online;
    CLEANUP(setup_free) Setup *setup = NULL;
    Published published;
    int r = setup_new(context, &wanted->settings, wanted->resolution, collector->options.is_trial,
                      &setup, error);
    if (r >= 0 && published_init(&published, setup) < 0)
        r = error_out_of_memory(error);
    if (r >= 0)
        r = setup_take_over(setup, collector->setup, error);
    if (r < 0) {
        context->host = collector->host;
        return r;
    }

    setup_free(collector->setup);
    host_free(collector->host);
    collector->setup = TAKE(setup);
    collector->host = TAKE(*host);
    collector->published = published;
    collector->watch.probe_backoff_ns = collector->watch.next_probe_ns = 0;
    collector->is_outdated = false;
    collector->replan_backoff_ns = 0;
    collector->layout++;
    context->generation++;
    context->problems_changed = true;
    return 0;
}

static int apply_config(Collector *collector, const Config *config, Error *error) {
    const CpuId *cpu_id = collector->options.cpu_id;
    CLEANUP(host_free) Host *host = NULL;
    CLEANUP(wanted_free) Wanted *wanted = calloc(1, sizeof(*wanted));
    if (!wanted)
        return error_out_of_memory(error);
    int r = cpu_id ? 0 : read_host(collector, &host, error);
    if (r >= 0)
        r = settings_from_config(config, host, &wanted->arena, &wanted->settings, error);
    if (r >= 0)
        r = cpu_id ? resolve_for_cpu(config, cpu_id, &wanted->resolution, error)
                   : resolve_for_host(config, host, &wanted->resolution, error);
    if (r >= 0)
        r = plan_cut_metrics(wanted->resolution, error);
    if (r >= 0)
        r = switch_setup(collector, &host, wanted, error);
    if (r < 0)
        return r;
    wanted_free(collector->wanted);
    collector->wanted = TAKE(wanted);
    return 0;
}

int collector_new(const Config *config, const CollectorOptions *options, Collector **ret,
                  Error *error) {
    CLEANUP(collector_free) Collector *collector = calloc(1, sizeof(*collector));
    if (!collector)
        return error_out_of_memory(error);
    collector->options = *options;
    collector->context = (Context){
        .kernel = options->kernel,
        .max_descriptors = options->max_descriptors,
        .run_ns = options->run_ns,
        .end_ns = options->is_open_ended ? UINT64_MAX : 0,
        .only_plans = !options->kernel,
        .has_threads = options->has_threads,
        .random = {options->seed},
    };
    int r = apply_config(collector, config, error);
    if (r < 0)
        return r;
    *ret = TAKE(collector);
    return 0;
}

Collector *collector_free(Collector *collector) {
    if (!collector)
        return NULL;
    setup_free(collector->setup);
    wanted_free(collector->wanted);
    host_free(collector->host);
    free(collector);
    return NULL;
}

int collector_reload(Collector *collector, const Config *config, Error *error) {
    collector->context.generation++; /* A failure is news too. */
    return apply_config(collector, config, error);
}

/* On failure the old setup goes on, and says that it misses something. */
static void replan(Collector *collector, uint64_t now_ns) {
    CLEANUP(host_free) Host *host = NULL;
    Error *error = &collector->replan_error;
    if (read_host(collector, &host, error) >= 0 &&
        switch_setup(collector, &host, collector->wanted, error) >= 0)
        return;
    collector->is_outdated = collector->context.problems_changed = true;
    collector->replan_backoff_ns = next_backoff_ns(MAX(collector->replan_backoff_ns, NS_PER_S / 2),
                                                   settings_retry_ns(&collector->wanted->settings));
    collector->replan_ns = now_ns + collector->replan_backoff_ns;
}

static void follow_host(Collector *collector, uint64_t now_ns) {
    const Context *context = &collector->context;
    if (context->end_ns > 0 && now_ns >= context->end_ns)
        return;
    bool has_changed = watch_poll(&collector->watch, collector->setup, now_ns);
    if (collector->is_outdated ? now_ns >= collector->replan_ns && !context->paused : has_changed)
        replan(collector, now_ns);
}

uint64_t collector_step(Collector *collector) {
    Context *context = &collector->context;
    follow_host(collector, context_now_ns(context));

    const Setup *setup = collector->setup;
    uint64_t yield_ns = context_now_ns(context) + STEP_NS, due_ns = COLLECTOR_FINISHED;
    bool all_have_counted = true;
    for (size_t i = 0; i < setup->n_domains; i++) {
        Sampler *sampler = setup->domains[i].sampler;
        if (!sampler)
            continue;
        sampler_step(sampler, context_now_ns(context), yield_ns);
        due_ns = MIN(due_ns, sampler_due_ns(sampler));
        all_have_counted &= setup->totals[i].newest_round_ns > 0;
    }
    collector->is_ready |= all_have_counted;
    return setup->workloads ? workloads_step(setup->workloads, due_ns) : due_ns;
}

uint64_t collector_round_ns(const Collector *collector) {
    const Setup *setup = collector->setup;
    uint64_t round_ns = 0;
    for (size_t i = 0; i < setup->n_domains; i++) {
        Rotation rotation = setup->plan->domains[i].rotation;
        if (setup->domains[i].sampler && rotation_has_turns(rotation))
            round_ns = MAX(round_ns, rotation_mean_round_ns(rotation, setup_slice_ns(setup, i)));
    }
    return round_ns;
}

void collector_finish(Collector *collector, bool cuts_round) {
    const Setup *setup = collector->setup;
    collector->context.end_ns = context_now_ns(&collector->context);
    for (size_t i = 0; i < setup->n_domains; i++)
        if (setup->domains[i].sampler &&
            (cuts_round || !rotation_has_turns(setup->plan->domains[i].rotation)))
            sampler_finish(setup->domains[i].sampler);
}

void collector_set_paused(Collector *collector, bool paused) {
    if (paused == collector->context.paused)
        return;
    collector->context.paused = paused;
    collector->context.generation++;
    /* A setup that was made during the pause must be probed before it opens anything. */
    collector->watch.next_poll_ns = collector->watch.next_kvm_poll_ns = 0;
    collector->watch.quiet_until_ns = 0;
}

const HostPlan *collector_plan(const Collector *collector) {
    return collector->setup->plan;
}

size_t collector_totals_bytes(const Collector *collector) {
    return collector->setup->quota.asked;
}

const Problem *collector_problems(Collector *collector, size_t *ret_n_problems) {
    if (collector->context.problems_changed) {
        problems_collect(&collector->problems, collector->setup,
                         collector->options.spare_descriptors,
                         collector->is_outdated ? &collector->replan_error : NULL);
        collector->context.problems_changed = false;
        collector->context.generation++;
    }
    *ret_n_problems = collector->problems.n_problems;
    return collector->problems.problems;
}

static double find_age_seconds(const Collector *collector) {
    const Setup *setup = collector->setup;
    double age = NAN;
    for (size_t i = 0; i < setup->n_domains; i++) {
        uint64_t end_ns = setup->totals[i].newest_round_ns;
        if (end_ns > 0)
            age =
                fmax(age, ns_to_seconds(MAX(context_now_ns(&collector->context), end_ns) - end_ns));
    }
    return age;
}

static const Snapshot *take_snapshot(Collector *collector, bool with_nodes) {
    const Context *context = &collector->context;
    const Setup *setup = collector->setup;
    Published *published = &collector->published;
    size_t n_problems;
    const Problem *problems = collector_problems(collector, &n_problems);
    double age_seconds = collector->snapshot.age_seconds = find_age_seconds(collector);
    if (collector->snapshot.generation == context->generation &&
        (published->has_nodes || !with_nodes))
        return &collector->snapshot;

    published_update(published, setup, with_nodes, collector->is_outdated);
    collector->snapshot = (Snapshot){
        .generation = context->generation,
        .layout = collector->layout,
        .cpu_id = collector->wanted->resolution->cpu_id.text,
        .microarchitecture = collector->wanted->resolution->microarchitecture,
        .model_name = collector->host ? collector->host->model_name : "",
        .host_name = collector->host ? collector->host->name : "",
        .age_seconds = age_seconds,
        .paused = context->paused,
        .excludes_guests = setup->plan->excludes_guests,
        .duty = collector->wanted->settings.duty,
        .stats = context->stats,
        .n_domains = published->n_domains,
        .domains = published->domains,
        .n_problems = n_problems,
        .problems = problems,
        .cgroups = setup->cgroups ? cgroup_totals_snapshot(setup->cgroups, setup->derived) : NULL,
    };
    if (setup->workloads)
        collector->snapshot.workloads =
            workloads_snapshot(setup->workloads, collector->snapshot.cgroups);
    collector->snapshot.stats.sweep_ns = published->sweep_ns;
    return &collector->snapshot;
}

const Snapshot *collector_snapshot(Collector *collector) {
    return take_snapshot(collector, false);
}

const Snapshot *collector_snapshot_with_nodes(Collector *collector) {
    return take_snapshot(collector, true);
}

bool collector_is_ready(const Collector *collector) {
    return collector->is_ready;
}
