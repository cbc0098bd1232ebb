#include "plan/host_planner.h"

#include "plan/always_on.h"
#include "plan/cgroup_series.h"
#include "plan/planner.h"

#define FIT_REMEDY "lower reserve_counters, give a guest more counters, or remove it"

static Unavailable check_event(const DomainPlan *planned, const Event *event) {
    if (event->unavailable.status == STATUS_OK && planned->excludes_guests &&
        event->needs_counter && event->encoding.exclude_host)
        return (Unavailable){
            STATUS_UNSUPPORTED, "it counts only guests, and they are excluded",
            "remove it, or set \"guests\": \"include\" unless KVM mediates the PMU"};
    return event->unavailable;
}

typedef struct Offering {
    const Prober *prober;
    const DomainPlan *planned;
} Offering;

static bool takes_offered(void *userdata, size_t event) {
    const Offering *offering = userdata;
    const Prober *prober = offering->prober;
    return !prober || prober->takes_offered(prober->userdata, offering->planned, event);
}

static int plan_domain(HostPlan *plan, size_t index, const Host *host, const Prober *prober,
                       Error *error) {
    const Domain *domain = &plan->resolution->domains[index];
    const Settings *settings = plan->settings;
    DomainPlan *planned = &plan->domains[index];
    *planned = (DomainPlan){
        .domain = domain,
        .is_used = true,
        .excludes_guests = plan->excludes_guests && domain->scope == PMU_PER_CPU,
        .event_unavailable = ARENA_NEW(&plan->arena, Unavailable, domain->n_events),
        .metric_unavailable = ARENA_NEW(&plan->arena, Unavailable, domain->n_metrics),
        .cgroup_events = ARENA_NEW(&plan->arena, size_t, domain->n_events),
        .cgroup_metrics = ARENA_NEW(&plan->arena, size_t, domain->n_metrics),
    };
    bool *refused = ARENA_NEW(&plan->arena, bool, domain->n_events);
    if (!refused || !planned->event_unavailable || !planned->metric_unavailable ||
        !planned->cgroup_events || !planned->cgroup_metrics ||
        places_init(&planned->places, plan->resolution, domain, host, settings, &plan->arena) < 0)
        return error_out_of_memory(error);

    for (size_t i = 0; i < domain->n_events; i++) {
        planned->event_unavailable[i] = check_event(planned, &domain->events[i]);
        refused[i] = planned->event_unavailable[i].status != STATUS_OK;
    }
    PmuLimits limits =
        prober ? prober->probe(prober->userdata, index, planned, refused) : domain->limits;
    int r = plan_new(domain, &limits, refused, &planned->plan, error);
    if (r < 0)
        return r;

    /* It is the cores' counters that `duty` leaves to others. */
    planned->rotation =
        (Rotation){planned->plan->n_slots, domain->scope == PMU_PER_CPU ? settings->duty : 1,
                   planned->plan->weights};
    if (settings->correction && domain->scope == PMU_PER_CPU &&
        rotation_has_turns(planned->rotation) &&
        plan_choose_always_on(planned->plan, domain, settings->duty, takes_offered,
                              &(Offering){prober, planned}) < 0)
        return error_out_of_memory(error);
    for (size_t i = 0; i < domain->n_events; i++)
        if (planned->plan->events[i].fit_error)
            planned->event_unavailable[i] =
                (Unavailable){STATUS_UNSUPPORTED, planned->plan->events[i].fit_error, FIT_REMEDY};
    return 0;
}

static Unavailable check_metric(const HostPlan *plan, const Metric *metric) {
    Unavailable found = metric->unavailable;
    for (size_t i = 0; i < metric->n_inputs && found.status == STATUS_OK; i++)
        found = plan->domains[metric->inputs[i].domain].event_unavailable[metric->inputs[i].event];
    for (size_t i = 0; i < metric->n_parts && found.status == STATUS_OK; i++) {
        MetricPart part = metric->parts[i];
        const char *fit_error = plan->domains[part.domain].plan->sets[part.set].fit_error;
        if (fit_error)
            found = (Unavailable){STATUS_UNSUPPORTED, fit_error, FIT_REMEDY};
    }
    if (found.status == STATUS_OK && host_plan_mixes_unlike_places(plan, metric))
        found = (Unavailable){STATUS_UNSUPPORTED,
                              "it combines several PMUs, and one of them is not counted on the "
                              "CPUs that the config leaves out",
                              "count on all CPUs, or remove it"};
    return found;
}

/* A kind of core that has no selected CPU has nothing to report, not even a status. */
static void mark_unused_cores(HostPlan *plan) {
    bool some_core_is_used = false;
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        some_core_is_used |= it->domain->scope == PMU_PER_CPU && it->places.n_places > 0;
    for (DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        it->is_used = !some_core_is_used || it->domain->scope != PMU_PER_CPU || it->places.n_places;
}

int host_plan_new(const Settings *settings, const Resolution *resolution, const Host *host,
                  const Prober *prober, HostPlan **ret, Error *error) {
    CLEANUP(host_plan_free) HostPlan *plan = calloc(1, sizeof(*plan));
    if (plan)
        plan->domains = ARENA_NEW(&plan->arena, DomainPlan, resolution->n_domains);
    if (!plan || !plan->domains)
        return error_out_of_memory(error);
    plan->settings = settings;
    plan->resolution = resolution;
    plan->n_domains = resolution->n_domains;
    plan->excludes_guests = settings->guests == GUESTS_EXCLUDE ||
                            (settings->guests == GUESTS_AUTO && host && host->has_mediated_pmu);
    CpuSet left_out = host ? host->present : (CpuSet){0};
    cpu_set_subtract(&left_out, &settings->selected);
    plan->leaves_out_cpus = cpu_set_count(&left_out) > 0;

    int r = 0;
    for (size_t i = 0; r >= 0 && i < plan->n_domains; i++)
        r = plan_check_required(&resolution->domains[i], error);
    for (size_t i = 0; r >= 0 && i < plan->n_domains; i++)
        r = plan_domain(plan, i, host, prober, error);
    if (r < 0)
        return r;

    mark_unused_cores(plan);
    bool has_cgroups = settings->cgroups.enabled && !(prober && prober->lacks_cgroups);
    for (DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++) {
        it->splits_cgroups = has_cgroups && it->is_used && it->domain->scope == PMU_PER_CPU;
        for (size_t i = 0; i < it->domain->n_metrics; i++)
            it->metric_unavailable[i] = check_metric(plan, &it->domain->metrics[i]);
    }
    plan->cgroup_series.n_nodes = host ? MAX(cpu_set_count(&host->nodes), 1) : 1;
    if (cgroup_series_choose(plan) < 0)
        return error_out_of_memory(error);
    *ret = TAKE(plan);
    return 0;
}
