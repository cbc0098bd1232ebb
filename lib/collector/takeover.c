#include "collector/takeover.h"

#include "estimate/derived_takeover.h"

/* The cgroups that had series are tracked before a scan can fill their places. */
static int find_cgroups(Setup *setup, const Setup *old) {
    if (!setup->cgroups)
        return 0;
    if (old && old->cgroups && cgroup_totals_prepare(setup->cgroups, old->cgroups) < 0)
        return -ENOMEM;
    return workloads_start(setup->workloads, old ? old->workloads : NULL);
}

static int add_handovers(Takeover *takeover, bool go_on) {
    const Setup *from = takeover->from;
    for (size_t i = 0; i < from->n_domains; i++) {
        size_t index = takeover->matches[i].domain;
        if (from->domains[i].sampler && (index != PLAN_NONE) == go_on &&
            handover_init(&takeover->handovers[takeover->n_handovers++], from->domains[i].sampler,
                          go_on ? takeover->to->domains[index].sampler : NULL,
                          &takeover->to->arena) < 0)
            return -ENOMEM;
    }
    return 0;
}

int takeover_init(Takeover *takeover, Setup *from, Setup *to) {
    *takeover = (Takeover){.from = from, .to = to};
    int r = find_cgroups(to, from);
    if (r < 0 || !from)
        return r;

    Arena *arena = &to->arena;
    takeover->matches = match_plans(from->plan, to->plan, arena);
    takeover->handovers = ARENA_NEW(arena, Handover, from->n_domains);
    /* The domains that end come first, which frees their descriptors for the others. */
    if (!takeover->matches || !takeover->handovers || add_handovers(takeover, false) < 0 ||
        add_handovers(takeover, true) < 0)
        return -ENOMEM;
    if (!from->cgroups || !to->cgroups)
        return 0;
    takeover->cgroup_matches = match_plans(from->plan, to->plan, arena);
    return takeover->cgroup_matches
               ? match_narrow_to_cgroups(takeover->cgroup_matches, from->plan, to->plan, arena)
               : -ENOMEM;
}

static void derive_last_values(const Takeover *takeover) {
    derived_update(takeover->from->derived, &takeover->to->context->online);
    derived_update_nodes(takeover->from->derived, &takeover->to->context->online);
}

/* No slot makes up for a pause. */
static bool has_met_pause(const Takeover *takeover) {
    bool has_met = takeover->to->context->paused;
    for (size_t i = 0; i < takeover->n_handovers; i++)
        has_met |= takeover->handovers[i].was_paused;
    return has_met;
}

static void carry_host_totals(const Takeover *takeover) {
    const Setup *from = takeover->from, *to = takeover->to;
    for (size_t i = 0; i < from->n_domains; i++) {
        const DomainMatch *match = &takeover->matches[i];
        if (match->domain == PLAN_NONE)
            continue;
        host_totals_take_over(&to->totals[match->domain], &from->totals[i], match);
        if (!has_met_pause(takeover))
            totals_take_over_arrears(&to->totals[match->domain].totals, &from->totals[i].totals,
                                     match);
        derived_take_over(&to->derived[match->domain], &from->derived[i], match);
    }
}

static void carry_cgroup_totals(const Takeover *takeover) {
    if (takeover->cgroup_matches)
        cgroup_totals_take_over(takeover->to->cgroups, takeover->from->cgroups,
                                takeover->cgroup_matches, !has_met_pause(takeover));
}

uint64_t takeover_step(Takeover *takeover, uint64_t yield_ns) {
    /* Each takes a millisecond or two on a large host. */
    static void (*const last_steps[])(const Takeover *) = {derive_last_values, carry_host_totals,
                                                           carry_cgroup_totals};
    size_t index = takeover->n_finished;
    if (index == takeover->n_handovers + ARRAY_SIZE(last_steps))
        return SAMPLER_FINISHED;
    if (index >= takeover->n_handovers) {
        last_steps[index - takeover->n_handovers](takeover);
    } else {
        uint64_t due_ns = handover_step(&takeover->handovers[index], yield_ns);
        for (size_t i = index + 1; i < takeover->n_handovers; i++)
            handover_wait(&takeover->handovers[i], yield_ns);
        if (due_ns != SAMPLER_FINISHED)
            return due_ns;
    }
    takeover->n_finished++;
    return context_now_ns(takeover->to->context);
}
