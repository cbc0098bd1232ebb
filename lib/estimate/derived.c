#include "estimate/derived.h"

#include <string.h>

#include "estimate/metric_value.h"
#include "estimate/scope_size.h"
#include "plan/cost.h"

#define NO_EVENT_VALUE ((EventValue){NAN, NAN, NAN})

/* Which of the online places have counted something. */
typedef struct Reach {
    bool some_counted, some_missed;
} Reach;

/* How well a run of places was counted. */
typedef struct Coverage {
    double share;  /* Of the window, on the worst online place; if none is online, of all. */
    bool has_data; /* Also from a CPU that has gone offline since. */
    Reach reach;
} Coverage;

int derived_init(Derived *derived, const HostPlan *plan, const HostTotals *totals, size_t index,
                 Arena *arena) {
    const Domain *domain = plan->domains[index].domain;
    const Places *places = &plan->domains[index].places;
    *derived = (Derived){
        .plan = plan,
        .totals = totals,
        .domain = index,
        .events = ARENA_NEW(arena, EventValue, domain->n_events * places->n_scopes),
        .metrics = ARENA_NEW(arena, MetricValue, domain->n_metrics * places->n_scopes),
        .node_metrics = ARENA_NEW(arena, MetricValue, domain->n_metrics * places->n_nodes),
        .event_reach = ARENA_NEW(arena, Status, domain->n_events),
        .metric_reach = ARENA_NEW(arena, Status, domain->n_metrics),
        .past_errors = ARENA_NEW(arena, PastErrors, domain->n_metrics),
        .time_sums = ARENA_NEW(arena, double, totals[index].n_time_columns),
        .group_coverage =
            ARENA_NEW(arena, Coverage, plan->domains[index].plan->n_groups * places->n_scopes),
    };
    if (!derived->events || !derived->metrics || !derived->node_metrics || !derived->event_reach ||
        !derived->metric_reach || !derived->past_errors || !derived->time_sums ||
        !derived->group_coverage)
        return -ENOMEM;
    for (size_t i = 0; i < domain->n_metrics; i++) {
        const Metric *metric = &domain->metrics[i];
        bool remembers = metric->kind != METRIC_BANDWIDTH && !totals[index].times.shape.keeps_all;
        if (past_errors_init(&derived->past_errors[i],
                             remembers ? cost_share_of_metric(plan, metric) : 1,
                             places->n_scopes + places->n_nodes, arena) < 0)
            return -ENOMEM;
    }

    for (size_t i = 0; i < domain->n_events * places->n_scopes; i++)
        derived->events[i] = NO_EVENT_VALUE;
    for (size_t i = 0; i < domain->n_metrics * places->n_scopes; i++)
        derived->metrics[i] = NO_METRIC_VALUE;
    for (size_t i = 0; i < domain->n_metrics * places->n_nodes; i++)
        derived->node_metrics[i] = NO_METRIC_VALUE;
    for (size_t i = 0; i < domain->n_events; i++)
        derived->event_reach[i] = STATUS_PENDING;
    for (size_t i = 0; i < domain->n_metrics; i++)
        derived->metric_reach[i] = STATUS_PENDING;
    return 0;
}

static Status reach_status(Reach reach) {
    return !reach.some_counted ? STATUS_PENDING : reach.some_missed ? STATUS_PARTIAL : STATUS_OK;
}

/* Of groups that take turns, in a run of scopes. A place on which a source's member stands still
 * has not counted it. That member may be PLAN_NONE. */
static Coverage measure_coverage(const Derived *derived, const Source *sources, size_t n_sources,
                                 size_t first_scope, size_t end_scope, const CpuSet *online) {
    const HostTotals *host = &derived->totals[derived->domain];
    const Places *places = &derived_plan(derived)->places;
    Coverage coverage = {.reach.some_missed = places->unselected_reader >= 0};
    double worst[2] = {INFINITY, INFINITY}; /* Offline, online. */
    for (size_t place = places->scope_first_place[first_scope];
         place < places->scope_first_place[end_scope]; place++) {
        double seconds = 0;
        for (const Source *it = sources; it < sources + n_sources; it++)
            if (it->member == PLAN_NONE ||
                !plausibility_dead_members(&host->plausibility, place)[it->member])
                seconds += derived->time_sums[host_totals_time_column(host, place, it->group)];
        bool is_online = places_is_online(places, place, online);
        worst[is_online] = MIN(worst[is_online], seconds);
        coverage.has_data |= seconds > 0;
        coverage.reach.some_counted |= is_online && seconds > 0;
        coverage.reach.some_missed |= is_online && seconds == 0;
    }
    double seconds = worst[isfinite(worst[true]) != 0];
    coverage.share = isfinite(seconds) ? MIN(seconds / derived->time_sums[TIMES_SECONDS], 1) : 0;
    return coverage;
}

/* Most events and metrics are covered just as their one group is, so that is worked out once. */
static void cover_groups(Derived *derived, const CpuSet *online) {
    const HostTotals *host = &derived->totals[derived->domain];
    const DomainPlan *planned = derived_plan(derived);
    size_t n_scopes = planned->places.n_scopes;
    for (size_t i = 0; i < host->n_time_columns; i++)
        derived->time_sums[i] = window_sum(&host->times, i);
    derived->covered_ns = host->newest_round_ns;
    derived->has_dead = memchr(host->plausibility.is_dead, true,
                               planned->places.n_places * planned->plan->n_members);
    for (size_t group = 0; group < planned->plan->n_groups; group++)
        for (size_t i = 0; i < n_scopes; i++)
            derived->group_coverage[group * n_scopes + i] =
                measure_coverage(derived, &(Source){group, PLAN_NONE}, 1, i, i + 1, online);
}

static Coverage find_coverage(const Derived *derived, const Source *sources, size_t n_sources,
                              size_t first_scope, size_t end_scope, const CpuSet *online) {
    if (derived->has_dead || n_sources != 1 || end_scope != first_scope + 1)
        return measure_coverage(derived, sources, n_sources, first_scope, end_scope, online);
    return derived
        ->group_coverage[sources->group * derived_plan(derived)->places.n_scopes + first_scope];
}

static void derive_event(Derived *derived, size_t event, const CpuSet *online) {
    size_t n_scopes = derived_plan(derived)->places.n_scopes;
    const EventPlan *planned = &derived_plan(derived)->plan->events[event];
    Reach reach = {0};
    for (size_t i = 0; i < n_scopes && planned->n_sources > 0; i++) {
        Coverage coverage =
            find_coverage(derived, planned->sources, planned->n_sources, i, i + 1, online);
        EventValue *value = &derived->events[event * n_scopes + i];
        value->coverage = coverage.share;
        value->total = coverage.has_data ? 0 : NAN;
        reach.some_counted |= coverage.reach.some_counted;
        reach.some_missed |= coverage.reach.some_missed;
    }
    derived->event_reach[event] = reach_status(reach);
}

/* A total is given only where the window has marked it as measured. */
static void fill_event_totals(Derived *derived, size_t event) {
    const Totals *totals = &derived->totals[derived->domain].totals;
    size_t n_scopes = derived_plan(derived)->places.n_scopes;
    for (size_t scope = 0; scope < n_scopes; scope++) {
        EventValue *value = &derived->events[event * n_scopes + scope];
        double seconds = totals_event_running_seconds(totals, scope, event);
        value->running_seconds = seconds > 0 ? seconds : NAN;
        if (!isnan(value->total))
            value->total = totals_of_event(totals, scope, event);
    }
}

/* A run of a domain's scopes that is reported as one, at the aggregation @level. */
typedef struct Span {
    size_t domain, first, end;
    Aggregate level;
} Span;

static Span span_of_scope(const Derived *derived, size_t scope) {
    return (Span){derived->domain, scope, scope + 1, derived_plan(derived)->places.aggregate};
}

static Span span_of_node(const Derived *derived, size_t node) {
    const size_t *first_scopes = derived_plan(derived)->places.node_first_scope;
    return (Span){derived->domain, first_scopes[node], first_scopes[node + 1], AGGREGATE_NUMA_NODE};
}

/* For each part of @metric, the scopes of its own domain that lie within @span. */
static void find_sources(const Derived *all, const Metric *metric, Span span, PartSource *sources) {
    const Scope *scope = &all->plan->domains[span.domain].places.scopes[span.first];
    for (size_t i = 0; i < metric->n_parts; i++) {
        const Totals *totals = &all->totals[metric->parts[i].domain].totals;
        sources[i] = (PartSource){totals, span.first, span.end, .coverage = 1};
        if (metric->parts[i].domain != span.domain)
            places_find_within(&totals->planned->places, scope, span.level,
                               &sources[i].first_subject, &sources[i].end_subject);
    }
}

/* A set is covered as its worst member is. */
static Coverage cover_part(const Derived *owner, size_t set, const PartSource *source,
                           const CpuSet *online) {
    const SetPlan *planned = &derived_plan(owner)->plan->sets[set];
    size_t n_members = owner->has_dead ? derived_plan(owner)->domain->sets[set].n_events : 1;
    Coverage worst = {1, true, {true, false}};
    for (size_t i = 0; i < n_members; i++) {
        Coverage own =
            find_coverage(owner, &planned->sources[i * planned->n_sources], planned->n_sources,
                          source->first_subject, source->end_subject, online);
        worst.share = MIN(worst.share, own.share);
        worst.has_data &= own.has_data;
        worst.reach.some_counted &= own.reach.some_counted;
        worst.reach.some_missed |= own.reach.some_missed;
    }
    return worst;
}

/* Inputs from different turns have seen different loads, which evens out only over many rounds. */
static bool lacks_rounds(const HostPlan *plan, const HostTotals *totals, const Metric *metric) {
    if (metric->kind != METRIC_GAUGE || metric->n_parts < 2 ||
        cost_share_of_metric(plan, metric) == 1)
        return false;
    for (const MetricPart *it = metric->parts; it < metric->parts + metric->n_parts; it++)
        if (totals[it->domain].times.n_rounds < STANDARD_ERROR_MIN_ROUNDS &&
            rotation_has_turns(plan->domains[it->domain].rotation))
            return true;
    return false;
}

static MetricValue derive_value(const Derived *all, const Metric *metric, Span span,
                                const CpuSet *online, Reach *reach) {
    PartSource sources[FORMULA_MAX_INPUTS];
    find_sources(all, metric, span, sources);
    MetricValue value = NO_METRIC_VALUE;
    bool has_data = true, all_counted = true;
    for (size_t i = 0; i < metric->n_parts; i++) {
        const Derived *owner = &all[metric->parts[i].domain];
        Coverage coverage = cover_part(owner, metric->parts[i].set, &sources[i], online);
        Reach own = coverage.reach;
        sources[i].coverage = coverage.share;
        sources[i].always_on = &owner->totals[owner->domain].always_on;
        value.coverage = fmin(value.coverage, sources[i].coverage);
        /* What one PMU missed would still be in the other's count, and bend the result. */
        bool has_gap = own.some_missed && !metric_stays_in_domain(metric, span.domain);
        has_data &= coverage.has_data && !has_gap;
        all_counted &= own.some_counted && !has_gap;
        reach->some_missed |= own.some_missed;
    }
    reach->some_counted |= all_counted;
    if (!has_data || lacks_rounds(all->plan, all->totals, metric))
        return value;
    if (formula_needs_scope_size(metric->formula))
        sources[0].size = scope_size(all, span.domain, span.first, span.end, span.level);
    metric_value_over_window(metric, sources, &value);
    if (metric->kind != METRIC_GAUGE)
        value.totals[0] = value.totals[1] = 0;
    return value;
}

/* Whether the metric is planned, and the window of each of its parts has a round. */
static bool can_derive(const Derived *derived, const Metric *metric) {
    for (size_t i = 0; i < metric->n_parts; i++)
        if (derived->totals[metric->parts[i].domain].times.span_ns == 0)
            return false;
    return host_plan_has_metric(derived->plan, metric);
}

static void derive_metric(const Derived *all, Derived *derived, size_t index,
                          const CpuSet *online) {
    const Metric *metric = &derived_plan(derived)->domain->metrics[index];
    const Places *places = &derived_plan(derived)->places;
    if (host_plan_is_stale_for(derived->plan, metric)) {
        for (size_t scope = 0; scope < places->n_scopes; scope++)
            derived->metrics[index * places->n_scopes + scope] = NO_METRIC_VALUE;
        derived->metric_reach[index] = STATUS_PENDING;
        return;
    }
    bool has_window = can_derive(derived, metric);
    Reach reach = {0};
    for (size_t scope = 0; scope < places->n_scopes; scope++) {
        MetricValue *value = &derived->metrics[index * places->n_scopes + scope];
        Span span = span_of_scope(derived, scope);
        if (has_window) {
            *value = derive_value(all, metric, span, online, &reach);
            past_errors_widen(&derived->past_errors[index], scope, value);
        }
        PartSource sources[FORMULA_MAX_INPUTS];
        find_sources(all, metric, span, sources);
        bool is_measured = !isnan(value->totals[0]);
        metric_value_since_start(metric, sources, value);
        if (!is_measured)
            value->totals[0] = value->totals[1] = NAN;
    }
    if (!has_window)
        return;
    bool is_early = reach.some_counted && lacks_rounds(all->plan, all->totals, metric);
    derived->metric_reach[index] = is_early ? STATUS_TOO_FEW_ROUNDS : reach_status(reach);
}

void derived_update(Derived *all, const CpuSet *online) {
    Derived *end = all + all->plan->n_domains;
    for (Derived *derived = all; derived < end; derived++) {
        const HostTotals *host = &derived->totals[derived->domain];
        derived->window_ns = host->times.span_ns ?: derived->window_ns;
        cover_groups(derived, online);
        for (size_t i = 0; i < derived_plan(derived)->domain->n_events; i++) {
            if (host->times.span_ns > 0)
                derive_event(derived, i, online);
            fill_event_totals(derived, i);
        }
    }
    for (Derived *derived = all; derived < end; derived++)
        for (size_t i = 0; i < derived_plan(derived)->domain->n_metrics; i++)
            derive_metric(all, derived, i, online);
}

void derived_update_nodes(Derived *all, const CpuSet *online) {
    for (Derived *derived = all; derived < all + all->plan->n_domains; derived++) {
        const Domain *domain = derived_plan(derived)->domain;
        const Places *places = &derived_plan(derived)->places;
        for (size_t i = 0; i < domain->n_metrics; i++)
            for (size_t node = 0; node < places->n_nodes; node++) {
                MetricValue *value = &derived->node_metrics[i * places->n_nodes + node];
                Span span = span_of_node(derived, node);
                if (span.end - span.first == 1 ||
                    host_plan_is_stale_for(derived->plan, &domain->metrics[i])) {
                    *value = derived->metrics[i * places->n_scopes + span.first];
                } else if (can_derive(derived, &domain->metrics[i])) {
                    *value = derive_value(all, &domain->metrics[i], span, online, &(Reach){0});
                    past_errors_widen(&derived->past_errors[i], places->n_scopes + node, value);
                }
            }
    }
}

/* Of the domains in which @metric takes turns, the one with the longest window. */
static const HostTotals *find_pacing_totals(const Derived *all, const Metric *metric) {
    const HostTotals *found = NULL;
    for (const MetricPart *it = metric->parts; it < metric->parts + metric->n_parts; it++) {
        const HostTotals *host = &all->totals[it->domain];
        if (rotation_has_turns(all->plan->domains[it->domain].rotation) &&
            (!found || host->times.span_ns > found->times.span_ns))
            found = host;
    }
    return found;
}

/* Whether the window can have a bar, is full, and shares no round with the last one in @past. */
static bool has_new_window(const HostTotals *host, const PastErrors *past) {
    return host->times.n_rounds >= STANDARD_ERROR_MIN_ROUNDS && window_is_full(&host->times) &&
           host->newest_round_ns - past->end_ns >= host->times.span_ns;
}

static void remember_metric(Derived *all, Derived *derived, size_t index, const CpuSet *online) {
    const Metric *metric = &derived_plan(derived)->domain->metrics[index];
    const Places *places = &derived_plan(derived)->places;
    if (!can_derive(derived, metric) || host_plan_is_stale_for(derived->plan, metric))
        return;
    for (const MetricPart *it = metric->parts; it < metric->parts + metric->n_parts; it++)
        if (all[it->domain].covered_ns != all->totals[it->domain].newest_round_ns)
            cover_groups(&all[it->domain], online);

    bool has_bar = false;
    for (size_t i = 0; i < places->n_scopes + places->n_nodes; i++) {
        bool is_node = i >= places->n_scopes;
        Span span =
            is_node ? span_of_node(derived, i - places->n_scopes) : span_of_scope(derived, i);
        MetricValue value = NO_METRIC_VALUE;
        if (!is_node || span.end - span.first > 1)
            value = derive_value(all, metric, span, online, &(Reach){0});
        past_errors_put(&derived->past_errors[index], i, &value);
        has_bar |= !isnan(value.standard_error);
    }
    if (has_bar)
        past_errors_keep_window(&derived->past_errors[index]);
}

bool derived_remember_errors(Derived *all, const CpuSet *online) {
    for (Derived *derived = all; derived < all + all->plan->n_domains; derived++)
        for (size_t i = 0; i < derived_plan(derived)->domain->n_metrics; i++) {
            PastErrors *past = &derived->past_errors[i];
            if (past->n_windows == 0)
                continue;
            const HostTotals *host =
                find_pacing_totals(all, &derived_plan(derived)->domain->metrics[i]);
            if (host && has_new_window(host, past)) {
                past->end_ns = host->newest_round_ns;
                remember_metric(all, derived, i, online);
                return true;
            }
        }
    return false;
}
