#include "attribution/cgroup_totals.h"

#include <math.h>
#include <string.h>

#include "attribution/bpf_sampler.h"
#include "attribution/cgroup_correction.h"
#include "attribution/cgroup_sampler.h"
#include "attribution/cgroup_values.h"
#include "attribution/coverage.h"
#include "attribution/cpu_times.h"
#include "base/container.h"
#include "estimate/remote_reads.h"
#include "plan/cost.h"

/* The subject of all that is not tracked. A tracked cgroup's is its number. */
#define OTHER 0
/* Cgroups are many and have no standard error, so their window is coarse. */
#define WINDOW_ROWS 8
/* Below this coverage the status is partial. */
#define FULL_COVERAGE 0.99

typedef struct DomainObserver {
    Observer observer;
    CgroupTotals *cgroups;
    size_t domain, n_cpus;
    uint64_t ended_ns; /* When all CPUs had ended the last round. */
    Coverage coverage;
    CgroupCorrection correction;
} DomainObserver;

struct CgroupTotals {
    Context *context;
    const HostPlan *plan;
    const CgroupSupport *support;
    DomainObserver *observers; /* One for each domain, */
    Totals *totals;            /* and so are these. */
    Registry registry;
    Method *method; /* NULL if none works. */
    int bpf_error;
    bool is_lossy; /* At the end of the last round. */

    CpuTimes times;
    uint64_t round_end_ns, counted_ns;
    double carried_coverage; /* Stands until a round after a reload tells better; else NaN. */

    CgroupRows rows;
    CgroupValues *shown;
    CgroupsSnapshot snapshot;
    Arena arena;
};

static bool settle(Observer *base, size_t place, const RoundCounts *ended, uint64_t now_ns) {
    DomainObserver *observer = (DomainObserver *)base;
    CgroupTotals *cgroups = observer->cgroups;
    const Method *method = cgroups->method;
    if (!method->settle(base->cpus[place], now_ns))
        return false;
    if (!ended)
        return true;

    if (place == 0)
        observer->ended_ns = now_ns;
    now_ns = observer->ended_ns;
    const DomainPlan *planned = &cgroups->plan->domains[observer->domain];
    size_t remote = remote_reads_find_metric(&cgroups->plan->cgroup_series);
    Tally *tally = method->ended_round(base->cpus[place]);
    for (size_t row = 0; row < tally->n_rows; row++) {
        RoundCounts round = *ended;
        round.counts = tally->rows[row]->numbers;
        round.always_on = &round.counts[planned->plan->n_members + 1];
        uint64_t id = tally->rows[row]->id;
        Tracked *tracked = NULL;
        bool is_known =
            id == CGROUP_IDLE || (id != CGROUP_UNKNOWN && id != CGROUP_PENDING &&
                                  registry_find(&cgroups->registry, id, now_ns, &tracked));
        size_t subject = tracked ? tracked->number : OTHER;
        totals_add(&cgroups->totals[observer->domain], subject, round);
        cgroup_correction_add(&observer->correction, subject, planned->places.items[place].scope,
                              round);
        coverage_add(&observer->coverage, round.counts, is_known, id == method->idle_id);
        if (id == method->idle_id)
            continue;
        uint64_t time_ns = round.counts[planned->plan->n_members];
        cpu_times_add(&cgroups->times, subject, planned->places.items[place].labels.numa_node,
                      time_ns);
        registry_credit(&cgroups->registry, id, ns_to_seconds(time_ns),
                        tracked ? 0 : remote_reads_in_round(planned, remote, round), now_ns);
    }
    tally_clear(tally);
    return true;
}

static double find_coverage(const CgroupTotals *cgroups) {
    /* The moment between two reloads says nothing. */
    if (cgroups->round_end_ns == 0 ||
        (cgroups->counted_ns < CGROUP_SWEEP_PERIOD_NS && !isnan(cgroups->carried_coverage)))
        return cgroups->carried_coverage;
    double share = NAN;
    for (size_t i = 0; i < cgroups->plan->n_domains; i++)
        if (cgroups->observers[i].n_cpus > 0)
            share = fmin(share, coverage_share(&cgroups->observers[i].coverage));
    return share;
}

static void end_round(Observer *base, Totals *host, uint64_t start_ns, uint64_t end_ns) {
    DomainObserver *observer = (DomainObserver *)base;
    CgroupTotals *cgroups = observer->cgroups;
    cgroup_correction_end_round(&observer->correction, &cgroups->totals[observer->domain], host,
                                end_ns - start_ns);
    totals_end_round(&cgroups->totals[observer->domain], end_ns - start_ns, true);
    coverage_end_round(&observer->coverage, end_ns - start_ns);

    /* The other kind of core has rounds of its own. */
    uint64_t since_ns = cgroups->round_end_ns ?: start_ns;
    cgroups->round_end_ns = MAX(end_ns, since_ns);
    cgroups->counted_ns += cgroups->round_end_ns - since_ns;
    cpu_times_end_round(&cgroups->times, cgroups->round_end_ns - since_ns);

    bool is_lossy = find_coverage(cgroups) < FULL_COVERAGE;
    cgroups->context->problems_changed |= cgroups->is_lossy != is_lossy;
    cgroups->is_lossy = is_lossy;
}

static void clear_totals(const Tracked *tracked, void *userdata) {
    CgroupTotals *cgroups = userdata;
    for (size_t i = 0; i < cgroups->plan->n_domains; i++)
        if (cgroups->plan->domains[i].splits_cgroups) {
            totals_clear_subject(&cgroups->totals[i], tracked->number);
            cgroup_correction_clear_subject(&cgroups->observers[i].correction, tracked->number);
        }
    cpu_times_clear_subject(&cgroups->times, tracked->number);
}

static int start_records(CgroupTotals *cgroups) {
    const HostPlan *plan = cgroups->plan;
    RingPool *pool = ARENA_NEW(&cgroups->arena, RingPool, 1);
    if (!pool)
        return -ENOMEM;
    size_t n_rings = 0, limit = cgroups->context->max_descriptors ?: SIZE_MAX;
    for (size_t i = 0; i < plan->n_domains; i++)
        n_rings += plan->domains[i].splits_cgroups ? plan->domains[i].places.n_places : 0;
    ring_pool_init(pool, cgroups->context, &cgroups->registry, n_rings);
    pool->max_descriptors = limit - MIN(cost_of_host(plan).n_host_descriptors, limit);
    pool->retry_wait_ns = settings_retry_ns(plan->settings);
    cgroups->method = &pool->method;
    return 0;
}

/* While the kernel refuses both methods, the totals are kept but stand still. */
static int start_method(CgroupTotals *cgroups) {
    const CgroupSupport *support = cgroups->support;
    if (support->unavailable.status != STATUS_OK)
        return 0;
    cgroups->bpf_error = support->bpf_error
                             ?: bpf_method_new(cgroups->context, cgroups->plan, &cgroups->registry,
                                               &cgroups->arena, &cgroups->method);
    bool has_records =
        support->records_unavailable.status == STATUS_OK && support->probe_error.code == 0;
    return !cgroups->method && has_records ? start_records(cgroups) : 0;
}

static int add_observer(CgroupTotals *cgroups, size_t domain, WindowShape shape) {
    const DomainPlan *planned = &cgroups->plan->domains[domain];
    Method *method = cgroups->method;
    Arena *arena = &cgroups->arena;
    DomainObserver *observer = &cgroups->observers[domain];
    void **cpus = ARENA_NEW(arena, void *, planned->places.n_places);
    *observer = (DomainObserver){
        .observer = {method->hooks, cpus, settle, method->settle_wait_ns, end_round,
                     method->needs_sweeps},
        .cgroups = cgroups,
        .domain = domain,
    };
    if (!cpus)
        return -ENOMEM;
    for (size_t i = 0; i < planned->places.n_places; i++, observer->n_cpus++) {
        cpus[i] =
            method->add_cpu(method, planned->plan, planned->places.items[i].labels.cpu, arena);
        if (!cpus[i])
            return -ENOMEM;
    }
    return coverage_init(&observer->coverage, planned->plan, shape, arena);
}

/* Without a method it takes the room too, so that a plan alone shows the memory that BPF needs. */
static int add_correction(CgroupTotals *cgroups, size_t domain, size_t max_subjects) {
    const DomainPlan *planned = &cgroups->plan->domains[domain];
    if (!planned->corrects_cgroups || (cgroups->method && !cgroups->method->tells_turns_apart))
        return 0;
    return cgroup_correction_init(&cgroups->observers[domain].correction, planned, max_subjects,
                                  &cgroups->arena);
}

static int add_domains(CgroupTotals *cgroups) {
    const HostPlan *plan = cgroups->plan;
    Arena *arena = &cgroups->arena;
    uint64_t run_ns = cgroups->context->run_ns;
    WindowShape shape = {run_ns ?: plan->settings->window_ns, 1, WINDOW_ROWS, run_ns > 0,
                         settings_least_rounds(plan->settings)};
    size_t max_subjects = cgroups->registry.config->max + 1;
    for (size_t i = 0; i < plan->n_domains; i++)
        if (plan->domains[i].splits_cgroups &&
            (totals_init(&cgroups->totals[i], &plan->domains[i], max_subjects, shape, arena) < 0 ||
             (cgroups->method && add_observer(cgroups, i, shape) < 0) ||
             add_correction(cgroups, i, max_subjects) < 0))
            return -ENOMEM;

    cgroups->shown = ARENA_NEW(arena, CgroupValues, max_subjects);
    if (!cgroups->shown || cpu_times_init(&cgroups->times, plan, max_subjects, shape, arena) < 0)
        return -ENOMEM;
    return cgroup_rows_init(&cgroups->rows, plan, cgroups->totals, max_subjects, &cgroups->arena);
}

int cgroup_totals_charge(Context *context, const HostPlan *plan, ArenaQuota *quota) {
    CLEANUP(cgroup_totals_free) CgroupTotals *cgroups = NULL;
    CgroupSupport no_method = {.unavailable.status = STATUS_UNSUPPORTED};
    return cgroup_totals_new(context, plan, &no_method, quota, &cgroups);
}

int cgroup_totals_new(Context *context, const HostPlan *plan, const CgroupSupport *support,
                      ArenaQuota *quota, CgroupTotals **ret) {
    CLEANUP(cgroup_totals_free) CgroupTotals *cgroups = calloc(1, sizeof(*cgroups));
    if (!cgroups)
        return -ENOMEM;
    cgroups->context = context;
    cgroups->plan = plan;
    cgroups->arena.quota = quota;
    cgroups->support = support;
    cgroups->carried_coverage = NAN;
    cgroups->registry = (Registry){.hierarchy = support->hierarchy,
                                   .config = &plan->settings->cgroups,
                                   .dropping = clear_totals,
                                   .userdata = cgroups};
    cgroups->observers = ARENA_NEW(&cgroups->arena, DomainObserver, plan->n_domains);
    cgroups->totals = ARENA_NEW(&cgroups->arena, Totals, plan->n_domains);
    if (!cgroups->observers || !cgroups->totals || start_method(cgroups) < 0 ||
        add_domains(cgroups) < 0)
        return -ENOMEM;
    cgroups->arena.quota = NULL;
    *ret = TAKE(cgroups);
    return 0;
}

CgroupTotals *cgroup_totals_free(CgroupTotals *cgroups) {
    if (!cgroups)
        return NULL;
    for (size_t i = 0; cgroups->observers && i < cgroups->plan->n_domains; i++)
        for (size_t place = 0; place < cgroups->observers[i].n_cpus; place++)
            cgroups->method->cpu_done(cgroups->observers[i].observer.cpus[place]);
    if (cgroups->method && cgroups->method->done)
        cgroups->method->done(cgroups->method);
    registry_done(&cgroups->registry);
    arena_done(&cgroups->arena);
    free(cgroups);
    return NULL;
}

Registry *cgroup_totals_registry(CgroupTotals *cgroups) {
    return &cgroups->registry;
}

Observer *cgroup_totals_observer(CgroupTotals *cgroups, size_t domain) {
    return cgroups->observers[domain].n_cpus > 0 ? &cgroups->observers[domain].observer : NULL;
}

/* With no cgroup known, their totals would stand still as if they were idle. */
static bool knows_any(const CgroupTotals *cgroups) {
    for (size_t i = 0; i < cgroups->plan->n_domains; i++)
        if (cgroups->observers[i].n_cpus > 0 && coverage_has_any(&cgroups->observers[i].coverage))
            return true;
    return find_coverage(cgroups) > 0;
}

int cgroup_totals_prepare(CgroupTotals *cgroups, const CgroupTotals *old) {
    for (size_t i = 0; i < old->registry.n_tracked; i++) {
        const Tracked *before = old->registry.tracked[i];
        Tracked *tracked;
        if (registry_track(&cgroups->registry, before->path, before->seen_ns, &tracked) < 0)
            return -ENOMEM;
    }
    return 0;
}

static void take_over_domain(CgroupTotals *cgroups, const CgroupTotals *old, size_t old_domain,
                             const DomainMatch *match, bool with_arrears) {
    Totals *to = &cgroups->totals[match->domain];
    const Totals *from = &old->totals[old_domain];
    bool with_window = window_adopt_rows(&to->window, &from->window);
    totals_take_over(to, OTHER, from, OTHER, match, with_window);
    if (with_arrears)
        totals_take_over_arrears(to, from, match);
    /* The old samplers' last round may have found more cgroups. */
    for (size_t i = 0; i < old->registry.n_tracked; i++) {
        Tracked *before = old->registry.tracked[i], *tracked;
        if (registry_track(&cgroups->registry, before->path, before->seen_ns, &tracked) >= 0 &&
            tracked)
            totals_take_over(to, tracked->number, from, before->number, match, with_window);
    }
}

static void take_over_times(CgroupTotals *cgroups, const CgroupTotals *old) {
    bool with_window = window_adopt_rows(&cgroups->times.window, &old->times.window);
    cpu_times_take_over(&cgroups->times, OTHER, &old->times, OTHER, with_window);
    for (size_t i = 0; i < old->registry.n_tracked; i++) {
        Tracked *before = old->registry.tracked[i], *tracked;
        if (registry_track(&cgroups->registry, before->path, before->seen_ns, &tracked) >= 0 &&
            tracked)
            cpu_times_take_over(&cgroups->times, tracked->number, &old->times, before->number,
                                with_window);
    }
}

void cgroup_totals_take_over(CgroupTotals *cgroups, const CgroupTotals *old,
                             const DomainMatch *matches, bool with_arrears) {
    if (cgroups->method && old->method)
        cgroups->method->losses = old->method->losses;
    take_over_times(cgroups, old);
    for (size_t i = 0; i < old->plan->n_domains; i++)
        if (old->plan->domains[i].splits_cgroups && matches[i].domain != PLAN_NONE &&
            cgroups->plan->domains[matches[i].domain].splits_cgroups)
            take_over_domain(cgroups, old, i, &matches[i], with_arrears);
    cgroups->carried_coverage = cgroups->method ? find_coverage(old) : NAN;
    cgroups->is_lossy = cgroups->carried_coverage < FULL_COVERAGE;
}

static const SyscallError *find_failure(const CgroupTotals *cgroups) {
    if (!cgroups->method)
        return cgroups->support->probe_error.code != 0 ? &cgroups->support->probe_error : NULL;
    for (size_t i = 0; i < cgroups->plan->n_domains; i++)
        for (size_t place = 0; place < cgroups->observers[i].n_cpus; place++) {
            const SyscallError *failure =
                cgroups->method->failure(cgroups->observers[i].observer.cpus[place]);
            if (failure->code != 0 && cpu_set_has(&cgroups->context->online, failure->cpu))
                return failure;
        }
    return NULL;
}

static const char *remedy_for_bpf(int r) {
    switch (r) {
    case 0:
        return NULL;
    case -ENOPKG:
        return "build the program with -Dbpf=enabled, and give it CAP_BPF";
    case -E2BIG:
        return "count fewer events, since the BPF program reads at most 64 at once";
    case -EPERM:
    case -EACCES:
        return remedy_here(
            "give it CAP_BPF and allow the bpf call, as the shipped systemd unit does (before "
            "Linux 5.11, also raise LimitMEMLOCK=)",
            "add BPF to " POD_CAPABILITIES
            " (before Linux 5.11, also raise the limit on locked memory, " RUNTIME_LIMIT ")");
    case -EMFILE:
    case -ENOMEM:
        return "raise its limits on open files and memory, which kept BPF from loading, and reload";
    default:
        return "give it CAP_BPF on Linux 5.10 or later, built with CONFIG_BPF_EVENTS";
    }
}

CgroupHealth cgroup_totals_health(const CgroupTotals *cgroups) {
    const CgroupSupport *support = cgroups->support;
    bool lacks_method = !cgroups->method && support->unavailable.status == STATUS_OK;
    Unavailable unavailable = lacks_method ? support->records_unavailable : support->unavailable;
    if (unavailable.status == STATUS_OK && registry_is_blind(&cgroups->registry))
        unavailable = (Unavailable){
            STATUS_UNSUPPORTED, "only this container's own cgroup is visible", HOST_MOUNT_REMEDY};
    return (CgroupHealth){
        .unavailable = unavailable,
        .failure = find_failure(cgroups),
        .is_lossy = cgroups->is_lossy,
        .bpf_remedy = remedy_for_bpf(cgroups->bpf_error),
        .n_overflow = cgroups->registry.n_overflow,
    };
}

static Status find_status(const CgroupTotals *cgroups, double coverage) {
    CgroupHealth health = cgroup_totals_health(cgroups);
    if (cgroups->context->paused)
        return STATUS_PAUSED;
    if (health.unavailable.status != STATUS_OK)
        return health.unavailable.status;
    if (knows_any(cgroups))
        return health.failure || health.is_lossy ? STATUS_PARTIAL : STATUS_OK;
    if (health.failure)
        return syscall_error_status(health.failure);
    return coverage == 0 ? STATUS_STARVED : STATUS_PENDING;
}

static CgroupValues values_of(CgroupTotals *cgroups, size_t subject, const char *path) {
    CgroupValues values = cgroup_rows_fill(&cgroups->rows, subject, path);
    /* Records do not tell the idle task from the rest of the root cgroup. */
    bool holds_root = subject == OTHER || strcmp(path, "/") == 0;
    bool is_measured = !holds_root || cgroups->method->idle_id == CGROUP_IDLE;
    CpuTimes *times = &cgroups->times;
    values.cpu_seconds = is_measured ? cpu_times_seconds(times, subject) : times->unmeasured;
    values.cpu_rates = is_measured ? cpu_times_rates(times, subject) : times->unmeasured;
    return values;
}

const CgroupsSnapshot *cgroup_totals_snapshot(CgroupTotals *cgroups, const Derived *derived) {
    const Registry *registry = &cgroups->registry;
    const CgroupSeries *series = &cgroups->plan->cgroup_series;
    double coverage = find_coverage(cgroups);
    cgroups->snapshot = (CgroupsSnapshot){
        .status = find_status(cgroups, coverage),
        .coverage = coverage,
        .n_overflow = registry->n_overflow,
        .method = cgroups->method ? cgroups->method->name : NULL,
        .losses = cgroups->method ? cgroups->method->losses : (CgroupLosses){0},
        .n_nodes = registry->config->placement ? cgroups->times.n_nodes : 0,
        .numa_nodes = cgroups->times.numa_nodes,
        .n_events = series->n_events,
        .n_metrics = series->n_metrics,
        .event_labels = series->event_labels,
        .metric_names = series->metric_names,
    };
    if (!knows_any(cgroups))
        return &cgroups->snapshot;

    cgroup_rows_choose(&cgroups->rows, derived);
    for (size_t i = 0; i < registry->n_tracked; i++)
        cgroups->shown[i] =
            values_of(cgroups, registry->tracked[i]->number, registry->tracked[i]->path);
    cgroups->shown[registry->n_tracked] = values_of(cgroups, OTHER, "other");
    cgroups->snapshot.cgroups = cgroups->shown;
    cgroups->snapshot.n_cgroups = registry->n_tracked + 1;
    return &cgroups->snapshot;
}
