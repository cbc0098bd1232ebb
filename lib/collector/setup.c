#include "collector/setup.h"

#include "plan/cost.h"
#include "plan/host_planner.h"
#include "sampler/probe.h"

/* An event that the kernel refuses must not take its group, or a share of the time, with it. */
static PmuLimits probe_domain(void *userdata, size_t index, const DomainPlan *planned,
                              bool *refused) {
    const Setup *setup = userdata;
    const Context *context = setup->probing;
    DomainSetup *domain = &setup->domains[index];
    const Place *place = places_first_online(&planned->places, &context->online);
    domain->was_probed = place && !context->paused;
    for (size_t i = 0; domain->was_probed && i < planned->domain->n_events; i++) {
        if (!refused[i])
            domain->probe_errors[i] = probe_event(context->kernel, planned, i, place);
        refused[i] |= domain->probe_errors[i].code != 0;
    }
    if (!domain->was_probed || !planned->domain->rotates)
        return planned->domain->limits;
    return probe_limits(context->kernel, planned, refused, place);
}

static bool takes_offered(void *userdata, const DomainPlan *planned, size_t event) {
    const Context *context = ((const Setup *)userdata)->probing;
    const Place *place = places_first_online(&planned->places, &context->online);
    size_t n_descriptors = planned->places.n_places * (planned->plan->n_members + 1);
    return place && !context->paused && n_descriptors <= (context->max_descriptors ?: SIZE_MAX) &&
           probe_offered(context->kernel, planned, event, place);
}

static int make_plan(Setup *setup, const Settings *settings, const Resolution *resolution,
                     Error *error) {
    const Host *host = setup->probing->host;
    CgroupSupport *support = &setup->cgroup_support;
    bool probes = !setup->context->only_plans;
    if (probes && settings->cgroups.enabled &&
        cgroup_support_probe(setup->probing, &settings->selected, support) < 0)
        return error_out_of_memory(error);
    Prober prober = {probe_domain, takes_offered, setup, cgroup_support_is_lacking(support)};
    int r = host_plan_new(settings, resolution, host, probes ? &prober : NULL, &setup->plan, error);
    if (r < 0)
        return r;
    for (size_t i = 0; i < setup->n_domains; i++)
        setup->domains[i].planned = &setup->plan->domains[i];
    return cost_check_limits(setup->plan, error);
}

/* Half of the CPU budget is shared equally, and half by size. */
static double budget_share(const HostPlan *plan, const DomainPlan *planned) {
    size_t n_used = 0, n_places = 0;
    for (size_t i = 0; i < plan->n_domains; i++) {
        n_used += plan->domains[i].is_used;
        n_places += plan->domains[i].places.n_places;
    }
    if (n_places == 0)
        return 1;
    return 0.5 / (double)n_used + 0.5 * (double)planned->places.n_places / (double)n_places;
}

static SamplerOptions choose_options(const Setup *setup, size_t index, bool is_trial) {
    const Settings *settings = setup->plan->settings;
    const DomainPlan *planned = &setup->plan->domains[index];
    SamplerOptions options = {
        .rotation = planned->rotation,
        .budget = {settings->slice_ns, settings->slice_is_set, budget_share(setup->plan, planned)},
        .retry_ns = settings_retry_ns(settings),
        .observer = setup->cgroups ? cgroup_totals_observer(setup->cgroups, index) : NULL,
    };
    /* A round can take hours. The same groups prove themselves in a short one. */
    if (is_trial && rotation_mean_round_ns(planned->rotation, settings->slice_ns) > LONG_ROUND_NS) {
        uint64_t slice_ns = MIN(settings->slice_ns, NS_PER_S / 2 / planned->rotation.n_slots);
        options.budget.least_slice_ns = MAX(slice_ns, NS_PER_MS);
        options.budget.slice_is_set = true;
        options.rotation.duty = 1;
    }
    options.budget.slice_ns = options.budget.least_slice_ns;
    return options;
}

static int start_domain(Setup *setup, size_t index, bool is_trial) {
    const DomainPlan *planned = &setup->plan->domains[index];
    SamplerOptions options = choose_options(setup, index, is_trial);
    uint64_t run_ns = setup->context->run_ns;
    WindowShape shape = {
        .length_ns = run_ns ?: setup->plan->settings->window_ns,
        /* A round is no longer than this while the collector is paused. */
        .round_ns =
            MIN(rotation_mean_round_ns(options.rotation, options.budget.slice_ns), STEADY_ROUND_NS),
        .max_rounds = WINDOW_MAX_ROUNDS,
        .keeps_all = run_ns > 0,
        .least_rounds = settings_least_rounds(setup->plan->settings),
    };
    if (host_totals_init(&setup->totals[index], planned, shape, &setup->arena) < 0 ||
        derived_init(&setup->derived[index], setup->plan, setup->totals, index, &setup->arena) < 0)
        return -ENOMEM;
    if (!planned->is_used || setup->context->only_plans)
        return 0;
    return sampler_new(setup->context, &setup->totals[index], &options,
                       &setup->domains[index].sampler);
}

static int allocate(Setup *setup, const Resolution *resolution) {
    setup->domains = ARENA_NEW(&setup->arena, DomainSetup, resolution->n_domains);
    setup->totals = ARENA_NEW(&setup->arena, HostTotals, resolution->n_domains);
    setup->derived = ARENA_NEW(&setup->arena, Derived, resolution->n_domains);
    if (!setup->domains || !setup->totals || !setup->derived)
        return -ENOMEM;
    setup->n_domains = resolution->n_domains;
    for (size_t i = 0; i < setup->n_domains; i++) {
        setup->domains[i].probe_errors =
            ARENA_NEW(&setup->arena, SyscallError, resolution->domains[i].n_events);
        if (!setup->domains[i].probe_errors)
            return -ENOMEM;
    }
    return 0;
}

int setup_new(Context *context, const Context *probing, const Settings *settings,
              const Resolution *resolution, bool is_trial, Setup **ret, Error *error) {
    CLEANUP(setup_free) Setup *setup = calloc(1, sizeof(*setup));
    if (!setup || allocate(setup, resolution) < 0)
        return error_out_of_memory(error);
    setup->context = context;
    setup->probing = probing;
    int r = make_plan(setup, settings, resolution, error);
    if (r < 0)
        return r;

    setup->quota.limit = MAX_TOTALS_BYTES;
    setup->quota.asked = settings->cgroups.enabled ? workloads_bytes(setup->plan) : 0;
    setup->arena.quota = &setup->quota;
    if (settings->cgroups.enabled && context->only_plans)
        r = cgroup_totals_charge(context, setup->plan, &setup->quota);
    else if (settings->cgroups.enabled)
        r = cgroup_totals_new(context, setup->plan, &setup->cgroup_support, &setup->quota,
                              &setup->cgroups);
    if (setup->cgroups)
        r = workloads_new(context, probing->host, setup->plan,
                          cgroup_totals_registry(setup->cgroups), &setup->workloads);
    for (size_t i = 0; r >= 0 && i < setup->n_domains; i++)
        r = start_domain(setup, i, is_trial);
    if (r < 0)
        return cost_check_memory(setup->plan, &setup->quota, error) ?: error_out_of_memory(error);
    setup->arena.quota = NULL;
    setup->probing = NULL;
    *ret = TAKE(setup);
    return 0;
}

Setup *setup_free(Setup *setup) {
    if (!setup)
        return NULL;
    for (size_t i = 0; i < setup->n_domains; i++)
        sampler_free(setup->domains[i].sampler);
    workloads_free(setup->workloads);
    cgroup_totals_free(setup->cgroups);
    host_plan_free(setup->plan);
    arena_done(&setup->arena);
    free(setup);
    return NULL;
}

bool setup_refusal_has_passed(const Setup *setup) {
    const Context *context = setup->context;
    for (const DomainSetup *it = setup->domains; it < setup->domains + setup->n_domains; it++) {
        const Place *place = places_first_online(&it->planned->places, &context->online);
        for (size_t i = 0; place && i < it->planned->domain->n_events; i++)
            if (syscall_error_may_pass(&it->probe_errors[i]) &&
                probe_event(context->kernel, it->planned, i, place).code !=
                    it->probe_errors[i].code)
                return true;
    }
    return cgroup_support_has_changed(&setup->cgroup_support, context,
                                      &setup->plan->settings->selected);
}

uint64_t setup_slice_ns(const Setup *setup, size_t domain) {
    Sampler *sampler = setup->domains[domain].sampler;
    return MAX(sampler ? sampler_budget(sampler)->slice_ns : 0, setup->plan->settings->slice_ns);
}

Unavailable setup_lack_of_cpus(const Setup *setup, const DomainSetup *domain) {
    const Places *places = &domain->planned->places;
    CpuSet usable = setup->plan->settings->selected;
    cpu_set_intersect(&usable, &setup->context->online);
    if (!domain->sampler || places_first_online(places, &usable))
        return (Unavailable){0};
    if (cpu_set_next(&usable, -1) < 0)
        return (Unavailable){STATUS_ERROR, "all selected CPUs are offline",
                             "bring one online, or change 'cpus' and 'exclude_cpus'"};
    if (domain->planned->domain->core_type)
        return (Unavailable){STATUS_UNSUPPORTED, "all selected CPUs of one kind are offline",
                             "bring one online, or name them in 'exclude_cpus'"};
    return (Unavailable){0};
}

const Place *setup_find_dead(const Setup *setup, size_t domain, size_t member) {
    const Places *places = &setup->plan->domains[domain].places;
    const Plausibility *plausibility = &setup->totals[domain].plausibility;
    for (size_t i = 0; i < places->n_places && plausibility->n_pairs > 0; i++)
        if (plausibility_dead_members(plausibility, i)[member] &&
            places_is_online(places, i, &setup->context->online))
            return &places->items[i];
    return NULL;
}
