#include "collector/collector.h"

#include <math.h>

#include "collector/problems.h"
#include "collector/successor.h"
#include "collector/takeover.h"
#include "collector/watch.h"
#include "plan/cut.h"

#define STEP_NS NS_PER_MS

/* How far a change of the setup has come, for a reload or because the host has changed. */
typedef enum Stage { STAGE_NONE, STAGE_MAKING, STAGE_TAKING_OVER, STAGE_FREEING } Stage;

/* After a pause nothing is opened until the host was looked at, and the setup has followed it. */
typedef enum Resuming { RESUMED, RESUMING_TO_LOOK, RESUMING_TO_FOLLOW } Resuming;

struct Collector {
    CollectorOptions options;
    Context context;
    Edition edition;
    Watch watch;
    bool is_ready;
    Resuming resuming;

    ReloadRequest request; /* Has a loader until its turn comes. */
    Stage stage;
    uint64_t stage_start_ns;
    Successor successor;
    Takeover takeover;

    /* While the setup could not follow a change of the host: why, and when to try again. */
    bool is_outdated;
    Error replan_error;
    uint64_t replan_ns, replan_backoff_ns;

    Snapshot snapshot;
    uint64_t layout;
    Problems problems; /* Last, and large: pages that no problem reaches are never touched. */
};

static void prepare_successor(Collector *collector, ReloadRequest request) {
    collector->successor = (Successor){&collector->options, &collector->context, collector->context,
                                       &collector->edition, .request = request};
}

/* Returns whether the successor can take over, which can no longer fail then. */
static bool start_takeover(Collector *collector) {
    Successor *successor = &collector->successor;
    if (successor->result >= 0 &&
        takeover_init(&collector->takeover, collector->edition.setup, successor->edition.setup) < 0)
        successor->result = error_out_of_memory(&successor->error);
    if (successor->result >= 0)
        collector->context.online = successor->probing.online;
    return successor->result >= 0;
}

/* Leaves the old edition with the successor. */
static void swap_editions(Collector *collector) {
    Edition old = collector->edition;
    collector->edition = collector->successor.edition;
    if (!collector->edition.wanted)
        collector->edition.wanted = TAKE(old.wanted);
    collector->successor.edition = old;

    collector->context.host = collector->edition.host;
    collector->watch.probe_backoff_ns = collector->watch.next_probe_ns = 0;
    collector->is_outdated = false;
    collector->replan_backoff_ns = 0;
    collector->layout++;
    collector->context.generation++;
    collector->context.problems_changed = true;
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
    prepare_successor(collector, (ReloadRequest){0});
    successor_make(&collector->successor, config);
    if (!start_takeover(collector)) {
        *error = collector->successor.error;
        return collector->successor.result;
    }
    swap_editions(collector);
    *ret = TAKE(collector);
    return 0;
}

Collector *collector_free(Collector *collector) {
    if (!collector)
        return NULL;
    successor_wait(&collector->successor);
    edition_done(&collector->successor.edition);
    edition_done(&collector->edition);
    free(collector);
    return NULL;
}

void collector_reload(Collector *collector, ReloadRequest request) {
    collector->request = request;
}

bool collector_is_reloading(const Collector *collector) {
    return collector->request.load ||
           (collector->stage != STAGE_NONE && collector->successor.request.load);
}

static void start_change(Collector *collector, ReloadRequest request) {
    prepare_successor(collector, request);
    successor_start_making(&collector->successor);
    collector->stage = STAGE_MAKING;
    if (collector->resuming == RESUMING_TO_LOOK)
        collector->resuming = RESUMING_TO_FOLLOW;
    collector->stage_start_ns = context_now_ns(&collector->context);
}

/* The old setup goes on, and says that it misses something. */
static void postpone_replan(Collector *collector) {
    const Edition *edition = &collector->edition;
    const Host *host = collector->successor.edition.host;
    if (host) /* It may show threads that the old one has never seen. */
        edition->setup->plan->stale_facts |= wanted_stale_facts(edition->wanted, host);
    collector->context.generation++;
    collector->replan_error = collector->successor.error;
    collector->is_outdated = collector->context.problems_changed = true;
    collector->replan_backoff_ns =
        next_backoff_ns(MAX(collector->replan_backoff_ns, NS_PER_S / 2),
                        settings_retry_ns(&collector->edition.wanted->settings));
    collector->replan_ns = context_now_ns(&collector->context) + collector->replan_backoff_ns;
}

static void end_change(Collector *collector) {
    Successor *successor = &collector->successor;
    const ReloadRequest *request = &successor->request;
    if (request->load) {
        collector->context.generation++; /* A failure is news too. */
        request->conclude(request->userdata, successor->result < 0 ? &successor->error : NULL);
    } else if (successor->result < 0) {
        postpone_replan(collector);
    }
    if (collector->resuming == RESUMING_TO_FOLLOW)
        collector->resuming = RESUMED;
    successor_start_freeing(successor);
    collector->stage = STAGE_FREEING;
    collector->stage_start_ns = context_now_ns(&collector->context);
}

static bool run_is_over(const Context *context) {
    return context->end_ns > 0 && context_now_ns(context) >= context->end_ns;
}

/* Returns when to go on. */
static uint64_t take_over(Collector *collector, uint64_t yield_ns) {
    uint64_t due_ns = takeover_step(&collector->takeover, yield_ns);
    if (due_ns != SAMPLER_FINISHED)
        return due_ns;
    swap_editions(collector);
    end_change(collector);
    return context_now_ns(&collector->context);
}

static void follow_thread(Collector *collector) {
    if (collector->stage == STAGE_NONE || successor_is_busy(&collector->successor))
        return;
    if (collector->stage == STAGE_FREEING)
        collector->stage = STAGE_NONE;
    else if (!run_is_over(&collector->context) && start_takeover(collector))
        collector->stage = STAGE_TAKING_OVER;
    else
        end_change(collector);
}

static void follow_host(Collector *collector, uint64_t now_ns) {
    const Context *context = &collector->context;
    if (run_is_over(context))
        return;
    bool has_changed = watch_poll(&collector->watch, collector->edition.setup, now_ns);
    if (collector->is_outdated ? now_ns >= collector->replan_ns && !context->paused : has_changed)
        start_change(collector, (ReloadRequest){0});
}

/* It yields to a sweep, which is due at @due_ns, and to requests. Returns when to go on. */
static uint64_t remember_errors(const Setup *setup, uint64_t due_ns) {
    const Context *context = setup->context;
    uint64_t now_ns = context_now_ns(context), yield_ns = MIN(now_ns + STEP_NS, due_ns);
    while (now_ns < yield_ns) {
        if (!derived_remember_errors(setup->derived, &context->online))
            return due_ns;
        now_ns = context_now_ns(context);
    }
    return MIN(due_ns, now_ns);
}

static uint64_t step_setup(Collector *collector) {
    Context *context = &collector->context;
    const Setup *setup = collector->edition.setup;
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
    due_ns = remember_errors(setup, due_ns);
    collector->is_ready |= all_have_counted;
    return setup->workloads ? workloads_step(setup->workloads, due_ns) : due_ns;
}

uint64_t collector_step(Collector *collector) {
    const Context *context = &collector->context;
    if (collector->stage == STAGE_TAKING_OVER)
        return take_over(collector, context_now_ns(context) + STEP_NS);
    if (collector->stage == STAGE_NONE && collector->request.load) {
        start_change(collector, collector->request);
        collector->request = (ReloadRequest){0};
    } else if (collector->stage == STAGE_NONE) {
        follow_host(collector, context_now_ns(context));
        if (collector->stage == STAGE_NONE)
            collector->resuming = RESUMED;
    }
    follow_thread(collector);
    if (collector->stage == STAGE_TAKING_OVER)
        return context_now_ns(context);

    bool may_step = collector->resuming == RESUMED;
    uint64_t due_ns = may_step ? step_setup(collector) : COLLECTOR_FINISHED;
    if (may_step && collector->stage == STAGE_NONE && !collector->request.load)
        return due_ns;
    /* The longer the thread has taken, the less often it is looked at. */
    uint64_t now_ns = context_now_ns(context);
    uint64_t wait_ns = STEP_NS / 2 + MIN((now_ns - collector->stage_start_ns) / 4, NS_PER_S);
    return MIN(due_ns, collector->successor.has_thread ? now_ns + wait_ns : now_ns);
}

uint64_t collector_round_ns(const Collector *collector) {
    const Setup *setup = collector->edition.setup;
    uint64_t round_ns = 0;
    for (size_t i = 0; i < setup->n_domains; i++) {
        Rotation rotation = setup->plan->domains[i].rotation;
        if (setup->domains[i].sampler && rotation_has_turns(rotation))
            round_ns = MAX(round_ns, rotation_mean_round_ns(rotation, setup_slice_ns(setup, i)));
    }
    return round_ns;
}

void collector_finish(Collector *collector, bool cuts_round) {
    while (collector->stage == STAGE_TAKING_OVER)
        take_over(collector, UINT64_MAX);
    const Setup *setup = collector->edition.setup;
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
    collector->resuming = paused ? RESUMED : RESUMING_TO_LOOK;
    collector->watch.next_poll_ns = collector->watch.next_kvm_poll_ns = 0;
    collector->watch.quiet_until_ns = 0;
}

const HostPlan *collector_plan(const Collector *collector) {
    return collector->edition.setup->plan;
}

size_t collector_totals_bytes(const Collector *collector) {
    return collector->edition.setup->quota.asked;
}

const Problem *collector_problems(Collector *collector, size_t *ret_n_problems) {
    /* A sampler that has handed over would take a group's one idle round for starvation. */
    if (collector->context.problems_changed && collector->stage != STAGE_TAKING_OVER) {
        problems_collect(&collector->problems, collector->edition.setup,
                         collector->options.spare_descriptors,
                         collector->is_outdated ? &collector->replan_error : NULL);
        collector->context.problems_changed = false;
        collector->context.generation++;
    }
    *ret_n_problems = collector->problems.n_problems;
    return collector->problems.problems;
}

static double find_age_seconds(const Collector *collector) {
    const Setup *setup = collector->edition.setup;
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
    const Setup *setup = collector->edition.setup;
    Published *published = &collector->edition.published;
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
        .cpu_id = collector->edition.wanted->resolution->cpu_id.text,
        .microarchitecture = collector->edition.wanted->resolution->microarchitecture,
        .checked = collector->edition.wanted->resolution->checked,
        .model_name = collector->edition.host ? collector->edition.host->model_name : "",
        .host_name = collector->edition.host ? collector->edition.host->name : "",
        .age_seconds = age_seconds,
        .paused = context->paused,
        .excludes_guests = setup->plan->excludes_guests,
        .duty = collector->edition.wanted->settings.duty,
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
