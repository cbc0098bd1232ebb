#include "estimate/derived_takeover.h"

/* A scope that is new has counted nothing yet. */
static Status carried_reach(Status reach, size_t n_carried, size_t n_scopes) {
    if (n_carried == 0)
        return STATUS_PENDING;
    return n_carried < n_scopes && reach == STATUS_OK ? STATUS_PARTIAL : reach;
}

static void take_over_event(Derived *derived, size_t event, const Derived *old, size_t old_event) {
    const Places *from = &derived_plan(old)->places, *to = &derived_plan(derived)->places;
    size_t n_carried = 0;
    for (size_t i = 0; i < to->n_scopes; i++) {
        size_t before = scope_find(&to->scopes[i], from->scopes, from->n_scopes);
        if (before == from->n_scopes)
            continue;
        derived->events[event * to->n_scopes + i] =
            old->events[old_event * from->n_scopes + before];
        n_carried++;
    }
    derived->event_reach[event] =
        carried_reach(old->event_reach[old_event], n_carried, to->n_scopes);
}

/* Copies the values of the scopes that are in both lists, and returns their number. */
static size_t copy_values(MetricValue *values, const Scope *scopes, size_t n_scopes,
                          const MetricValue *old_values, const Scope *old_scopes, size_t n_old) {
    size_t n_carried = 0;
    for (size_t i = 0; i < n_scopes; i++) {
        size_t before = scope_find(&scopes[i], old_scopes, n_old);
        if (before < n_old)
            values[i] = old_values[before];
        n_carried += before < n_old;
    }
    return n_carried;
}

static void copy_past_errors(PastErrors *past, const Places *to, const PastErrors *old,
                             const Places *from) {
    for (size_t i = 0; i < to->n_scopes; i++) {
        size_t before = scope_find(&to->scopes[i], from->scopes, from->n_scopes);
        if (before < from->n_scopes)
            past_errors_take_over(past, i, old, before);
    }
    for (size_t i = 0; i < to->n_nodes; i++) {
        size_t before = scope_find(&to->nodes[i], from->nodes, from->n_nodes);
        if (before < from->n_nodes)
            past_errors_take_over(past, to->n_scopes + i, old, from->n_scopes + before);
    }
}

static void take_over_metric(Derived *derived, size_t metric, const Derived *old,
                             size_t old_metric) {
    const Places *from = &derived_plan(old)->places, *to = &derived_plan(derived)->places;
    size_t n_carried =
        copy_values(&derived->metrics[metric * to->n_scopes], to->scopes, to->n_scopes,
                    &old->metrics[old_metric * from->n_scopes], from->scopes, from->n_scopes);
    derived->metric_reach[metric] =
        carried_reach(old->metric_reach[old_metric], n_carried, to->n_scopes);
    if (derived->metric_reach[metric] != STATUS_PENDING)
        copy_values(&derived->node_metrics[metric * to->n_nodes], to->nodes, to->n_nodes,
                    &old->node_metrics[old_metric * from->n_nodes], from->nodes, from->n_nodes);
    if (derived->plan->settings->window_ns == old->plan->settings->window_ns)
        copy_past_errors(&derived->past_errors[metric], to, &old->past_errors[old_metric], from);
}

void derived_take_over(Derived *derived, const Derived *old, const DomainMatch *match) {
    const DomainPlan *planned = derived_plan(derived);
    for (size_t i = 0; i < derived_plan(old)->domain->n_events; i++)
        if (match->events[i] != PLAN_NONE && planned->plan->events[match->events[i]].n_sources > 0)
            take_over_event(derived, match->events[i], old, i);
    for (size_t i = 0; i < derived_plan(old)->domain->n_metrics; i++)
        if (match->metrics[i] != PLAN_NONE &&
            host_plan_has_metric(derived->plan, &planned->domain->metrics[match->metrics[i]]))
            take_over_metric(derived, match->metrics[i], old, i);
    derived->window_ns = old->window_ns;
}
