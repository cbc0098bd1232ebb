#include "collector/watch.h"

#define POLL_NS (200 * NS_PER_MS)
#define READER_POLL_NS (800 * NS_PER_MS) /* Once in each of the uncore's rounds. */
#define KVM_POLL_NS NS_PER_S

static bool has_new_cpu(Watch *watch, const Context *context, const CpuSet *watched) {
    const Host *host = context->host;
    CpuSet cpus = context->online;
    cpu_set_intersect(&cpus, watched);
    cpu_set_subtract(&cpus, &watch->placeless);
    CPU_SET_FOREACH (cpu, &cpus) {
        if (host->places[cpu].known)
            continue;
        if (!cpu_set_has(&host->online, cpu))
            return true;
        /* It was leaving while the host was read. */
        if (host_shows_place(host, cpu)) {
            cpu_set_add(&watch->placeless, cpu);
            return true;
        }
    }
    return false;
}

static bool can_probe_at_last(const Setup *setup) {
    for (const DomainSetup *it = setup->domains; it < setup->domains + setup->n_domains; it++)
        if (!it->was_probed && places_first_online(&it->planned->places, &setup->context->online))
            return true;
    return false;
}

static bool reader_has_moved(Watch *watch, const Host *host, const Setup *setup, uint64_t now_ns) {
    if (now_ns < watch->next_reader_poll_ns)
        return false;
    watch->next_reader_poll_ns = now_ns + READER_POLL_NS;
    for (size_t i = 0; i < setup->n_domains; i++) {
        const Domain *domain = setup->plan->domains[i].domain;
        for (size_t unit = 0; unit < domain->n_instances; unit++) {
            const Pmu *pmu = host_find_pmu(host, domain->instances[unit].name);
            CpuSet readers;
            if (pmu && pmu->has_cpumask && host_read_cpumask(host, pmu->name, &readers) >= 0 &&
                !cpu_set_equal(&readers, &pmu->cpus))
                return true;
        }
    }
    return false;
}

static bool probe_error_has_passed(Watch *watch, const Setup *setup, uint64_t now_ns) {
    if (now_ns < watch->next_probe_ns)
        return false;
    watch->probe_backoff_ns =
        next_backoff_ns(watch->probe_backoff_ns, settings_retry_ns(setup->plan->settings));
    watch->next_probe_ns = now_ns + watch->probe_backoff_ns;
    return setup_refusal_has_passed(setup);
}

static bool kvm_has_come(Watch *watch, const Setup *setup, uint64_t now_ns) {
    /* Not the other way: a module that is unloaded may soon be back. */
    if (setup->context->host->has_mediated_pmu || now_ns < watch->next_kvm_poll_ns)
        return false;
    watch->next_kvm_poll_ns = now_ns + KVM_POLL_NS;
    return host_read_mediated_pmu(setup->context->host);
}

/* The mark stays if the threads change back, since the counts in between are spoilt. */
static void mark_stale_facts(const Setup *setup) {
    Context *context = setup->context;
    HostPlan *plan = setup->plan;
    if (cpu_set_equal(&context->online, &context->host->online))
        return;
    unsigned facts = resolution_stale_facts(plan->resolution, context->host, &context->online,
                                            &plan->settings->selected);
    context->generation += (facts & ~plan->stale_facts) != 0;
    plan->stale_facts |= facts;
}

bool watch_poll(Watch *watch, const Setup *setup, uint64_t now_ns) {
    Context *context = setup->context;
    const CpuSet *selected = &setup->plan->settings->selected;
    if (now_ns < watch->next_poll_ns)
        return false;
    watch->next_poll_ns = now_ns + POLL_NS;

    /* A CPU that leaves is noticed by its reads, so only an absent one needs watching. But a
     * formula may rest on threads that are not read. */
    bool follows_threads = setup->plan->resolution->asked_facts & TOPOLOGY_OF_THREADS;
    CpuSet absent = *selected, before = context->online;
    cpu_set_subtract(&absent, &before);
    if ((follows_threads || cpu_set_next(&absent, -1) >= 0) &&
        host_read_online(context->host, &context->online) >= 0)
        context->problems_changed |= !cpu_set_equal(&before, &context->online);
    if (follows_threads)
        mark_stale_facts(setup);

    /* When many CPUs come one by one, do not start anew at each poll. */
    if (now_ns < watch->quiet_until_ns || context->paused)
        return false;
    const CpuSet *watched = follows_threads ? &context->host->possible : selected;
    bool has_changed = setup->plan->stale_facts != 0 || has_new_cpu(watch, context, watched) ||
                       can_probe_at_last(setup) || probe_error_has_passed(watch, setup, now_ns) ||
                       reader_has_moved(watch, context->host, setup, now_ns) ||
                       kvm_has_come(watch, setup, now_ns);
    if (has_changed)
        watch->quiet_until_ns = now_ns + NS_PER_S;
    return has_changed;
}
