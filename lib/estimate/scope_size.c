#include "estimate/scope_size.h"

#include <limits.h>

/* A domain that counts nothing has no rounds, and its places then count in full. */
static double share_counted(const Derived *derived, size_t place) {
    const HostTotals *host = &derived->totals[derived->domain];
    if (host->times.span_ns == 0 || host->totals.planned->plan->n_groups == 0)
        return 1;
    return derived->time_sums[host_totals_presence_column(host, place)] /
           derived->time_sums[TIMES_SECONDS];
}

static void add_cpus(const Derived *derived, size_t first, size_t end, FormulaScope *size) {
    const Places *places = &derived->plan->domains[derived->domain].places;
    double core_share = 0;
    for (size_t i = places->scope_first_place[first]; i < places->scope_first_place[end]; i++) {
        if (i > 0 && places->items[i].labels.core != places->items[i - 1].labels.core)
            core_share = 0;
        double share = share_counted(derived, i);
        size->cpus += share;
        size->cores += MAX(share - core_share, 0);
        core_share = MAX(share, core_share);
    }
}

FormulaScope scope_size(const Derived *all, size_t domain, size_t first, size_t end,
                        Aggregate level) {
    const HostPlan *plan = all->plan;
    const DomainPlan *planned = &plan->domains[domain];
    const Places *places = &planned->places;
    FormulaScope size = {0};
    int socket = INT_MIN;
    for (size_t i = places->scope_first_place[first]; i < places->scope_first_place[end]; i++) {
        const Place *place = &places->items[i];
        if (place->is_vacant)
            continue;
        size.packages += place->labels.socket != socket;
        size.dies += place->instance == planned->domain->instances;
        size.units += share_counted(&all[domain], i);
        socket = place->labels.socket;
    }
    if (planned->domain->scope == PMU_PER_CPU) {
        size.dies = size.packages;
        add_cpus(&all[domain], first, end, &size);
        return size;
    }
    for (size_t i = 0; i < plan->n_domains && plan->domains[i].domain->scope == PMU_PER_CPU; i++) {
        size_t own_first, own_end;
        places_find_within(&plan->domains[i].places, &places->scopes[first],
                           MIN(level, places->aggregate), &own_first, &own_end);
        add_cpus(&all[i], own_first, own_end, &size);
    }
    return size;
}
