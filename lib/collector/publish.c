#include "collector/publish.h"

#include "collector/describe.h"

static int describe_domain(const DomainPlan *planned, const Derived *derived, Arena *arena,
                           DomainSnapshot *ret) {
    const Domain *domain = planned->domain;
    const Places *places = &planned->places;
    bool is_finer = places->aggregate > AGGREGATE_NUMA_NODE;
    EventSnapshot *events = ARENA_NEW(arena, EventSnapshot, domain->n_events);
    MetricSnapshot *metrics = ARENA_NEW(arena, MetricSnapshot, domain->n_metrics);
    if (!events || !metrics)
        return -ENOMEM;
    for (size_t i = 0; i < domain->n_events; i++) {
        events[i] = describe_event(domain, planned->plan, i);
        events[i].values = &derived->events[i * places->n_scopes];
    }
    for (size_t i = 0; i < domain->n_metrics; i++) {
        metrics[i] = describe_metric(&domain->metrics[i]);
        metrics[i].values = &derived->metrics[i * places->n_scopes];
        metrics[i].node_values =
            is_finer ? &derived->node_metrics[i * places->n_nodes] : metrics[i].values;
    }
    *ret = (DomainSnapshot){
        .pmu_name = domain->pmu_name,
        .core_type = domain->core_type,
        .is_per_cpu = domain->scope == PMU_PER_CPU,
        .n_places = places->n_places,
        .n_scopes = places->n_scopes,
        .n_nodes = places->n_nodes,
        .scopes = places->scopes,
        .nodes = places->nodes,
        .n_events = domain->n_events,
        .n_metrics = domain->n_metrics,
        .events = events,
        .metrics = metrics,
    };
    return describe_plan(domain, planned->plan, arena, &ret->plan);
}

int published_init(Published *published, Setup *setup) {
    Arena *arena = &setup->arena;
    *published = (Published){
        .domains = ARENA_NEW(arena, DomainSnapshot, setup->n_domains),
        .group_statuses = ARENA_NEW(arena, Status *, setup->n_domains),
    };
    if (!published->domains || !published->group_statuses)
        return -ENOMEM;
    for (size_t i = 0; i < setup->n_domains; i++) {
        const DomainPlan *planned = setup->domains[i].planned;
        published->group_statuses[i] = ARENA_NEW(arena, Status, planned->plan->n_groups);
        if (!published->group_statuses[i] ||
            (planned->is_used && describe_domain(planned, &setup->derived[i], arena,
                                                 &published->domains[published->n_domains++]) < 0))
            return -ENOMEM;
    }
    return 0;
}

/* Of two reasons for having nothing, the one to report. STATUS_OK stands for none. */
static Status first_reason(Status a, Status b) {
    return a == STATUS_OK || b == STATUS_OK ? MAX(a, b) : MIN(a, b);
}

static void find_group_reasons(const Setup *setup, const DomainSetup *domain, Status *reasons) {
    const Places *places = &domain->planned->places;
    size_t n_groups = domain->planned->plan->n_groups;
    for (size_t i = 0; i < n_groups; i++)
        reasons[i] = first_reason(STATUS_PENDING, setup_lack_of_cpus(setup, domain).status);
    for (size_t place = 0; domain->sampler && place < places->n_places; place++)
        for (size_t i = 0; i < n_groups && places_is_online(places, place, &setup->context->online);
             i++) {
            GroupHealth health = sampler_group_health(domain->sampler, place, i);
            Status reason = health.is_idle ? STATUS_STARVED : STATUS_OK;
            reasons[i] = first_reason(
                reasons[i], health.failure.code ? syscall_error_status(&health.failure) : reason);
        }
}

/* Why the event would have no value in any group. */
static Status event_reason(const Setup *setup, size_t index, size_t event) {
    const DomainSetup *domain = &setup->domains[index];
    const SyscallError *probe_error = &domain->probe_errors[event];
    if (probe_error->code != 0)
        return syscall_error_status(probe_error);
    Status reason = domain->planned->event_unavailable[event].status;
    const Places *places = &domain->planned->places;
    if (places->unselected_reader >= 0 && !places_first_online(places, &setup->context->online))
        reason = first_reason(reason, STATUS_UNSUPPORTED);

    const EventPlan *planned = &domain->planned->plan->events[event];
    for (size_t i = 0; i < planned->n_sources; i++)
        if (setup_find_dead(setup, index, planned->sources[i].member))
            reason = first_reason(reason, STATUS_IMPLAUSIBLE);
    return reason;
}

static Status event_status(const Published *published, const Setup *setup, size_t domain,
                           size_t event) {
    if (setup->derived[domain].event_reach[event] != STATUS_PENDING)
        return setup->derived[domain].event_reach[event];
    const EventPlan *planned = &setup->plan->domains[domain].plan->events[event];
    Status reason = event_reason(setup, domain, event);
    for (size_t i = 0; i < planned->n_sources; i++)
        reason = first_reason(reason, published->group_statuses[domain][planned->sources[i].group]);
    return reason != STATUS_OK ? reason : STATUS_UNSUPPORTED;
}

static Status metric_status(const Published *published, const Setup *setup, size_t domain,
                            size_t index, bool is_outdated) {
    if (setup->derived[domain].metric_reach[index] != STATUS_PENDING)
        return setup->derived[domain].metric_reach[index];
    const DomainPlan *planned = &setup->plan->domains[domain];
    const Metric *metric = &planned->domain->metrics[index];
    if (is_outdated && host_plan_is_stale_for(setup->plan, metric))
        return STATUS_ERROR;
    Status reason = planned->metric_unavailable[index].status;
    for (const MetricInput *it = metric->inputs; it < metric->inputs + metric->n_inputs; it++)
        reason = first_reason(reason, event_reason(setup, it->domain, it->event));
    for (const MetricPart *it = metric->parts; it < metric->parts + metric->n_parts; it++) {
        size_t group = host_plan_group_of(setup->plan, *it);
        if (group != PLAN_NONE)
            reason = first_reason(reason, published->group_statuses[it->domain][group]);
    }
    return reason != STATUS_OK ? reason : STATUS_UNSUPPORTED;
}

static Status overrule(Status status, const Setup *setup, bool is_outdated) {
    if (setup->context->paused)
        return STATUS_PAUSED;
    return status == STATUS_OK && is_outdated ? STATUS_PARTIAL : status;
}

static void publish_covered_times(const Setup *setup, size_t index, const DomainSnapshot *domain) {
    for (size_t i = 0; i < domain->n_events; i++)
        ((EventSnapshot *)domain->events)[i].covered_seconds =
            totals_event_covered_seconds(&setup->totals[index].totals, i);
    for (size_t i = 0; i < domain->n_metrics; i++) {
        const Metric *metric = &setup->plan->domains[index].domain->metrics[i];
        if (metric->n_parts > 0)
            ((MetricSnapshot *)domain->metrics)[i].covered_seconds = totals_set_covered_seconds(
                &setup->totals[metric->parts->domain].totals, metric->parts->set);
    }
}

void published_update(Published *published, const Setup *setup, bool with_nodes, bool is_outdated) {
    const Context *context = setup->context;
    if (!published->has_values || published->n_rounds != context->stats.n_rounds ||
        setup->plan->stale_facts != 0) {
        derived_update(setup->derived, &context->online);
        published->n_rounds = context->stats.n_rounds;
        published->has_values = true;
        published->has_nodes = false;
    }
    if (with_nodes && !published->has_nodes)
        derived_update_nodes(setup->derived, &context->online);
    published->has_nodes |= with_nodes;
    for (size_t i = 0; i < setup->n_domains; i++)
        find_group_reasons(setup, &setup->domains[i], published->group_statuses[i]);

    published->sweep_ns = 0;
    DomainSnapshot *domain = published->domains;
    for (size_t index = 0; index < setup->n_domains; index++) {
        Sampler *sampler = setup->domains[index].sampler;
        if (!setup->plan->domains[index].is_used)
            continue;
        published->sweep_ns += sampler ? sampler_budget(sampler)->sweep_cost_ns : 0;
        domain->slice_ns = setup_slice_ns(setup, index);
        publish_covered_times(setup, index, domain);
        domain->window_ns = setup->derived[index].window_ns;
        for (size_t i = 0; i < domain->n_events; i++)
            ((EventSnapshot *)domain->events)[i].status =
                overrule(event_status(published, setup, index, i), setup, is_outdated);
        for (size_t i = 0; i < domain->n_metrics; i++)
            ((MetricSnapshot *)domain->metrics)[i].status = overrule(
                metric_status(published, setup, index, i, is_outdated), setup, is_outdated);
        domain++;
    }
}
