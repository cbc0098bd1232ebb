#include "collector/describe.h"

#include <string.h>

#include "base/random.h"

EventSnapshot describe_event(const Domain *domain, const Plan *plan, size_t index) {
    const Event *event = &domain->events[index];
    return (EventSnapshot){
        .label = event->label,
        .unit = event->unit,
        .is_always_on =
            plan->events[index].n_sources > 0 && (!event->needs_counter || !domain->rotates),
    };
}

/* A hash of the events and their weights that does not depend on their order. */
static uint64_t identify_total(const Metric *metric, size_t side) {
    uint64_t id = 0;
    for (size_t i = 0; i < metric->n_inputs; i++) {
        Random hash;
        memcpy(&hash.state, &metric->weights[side][i], sizeof(hash.state));
        hash.state = random_next(&hash) ^ metric->inputs[i].domain << 32 ^ metric->inputs[i].event;
        id += metric->weights[side][i] != 0 ? random_next(&hash) : 0;
    }
    return id;
}

MetricSnapshot describe_metric(const Metric *metric) {
    MetricSnapshot snapshot = {
        .name = metric->name,
        .help = metric->help,
        .expr = metric->expr,
        .requests = metric->requests,
        .caveat = metric->caveat,
        .bound = metric->bound,
        .kind = metric->kind,
        .family = metric->family,
        .method = metric_method(metric),
        .unit = metric_unit(metric),
        .cause = metric->unavailable.cause,
    };
    for (size_t side = 0; side < 2 && metric->kind != METRIC_GAUGE; side++)
        snapshot.total_ids[side] = identify_total(metric, side);
    return snapshot;
}

static CounterSnapshot describe_counter(const Domain *domain, const Plan *plan, const Slot *slot,
                                        const CounterAssignment *assignment) {
    CounterSnapshot counter = {
        .label = member_label(&plan->members[assignment->member], domain),
        .is_fixed = assignment->fixed,
        .counter = assignment->counter,
        .offcore_msr = assignment->offcore_msr,
    };
    for (const Group *group = plan->groups;
         assignment->member >= group->first_member + group->n_members; group++)
        counter.group++;
    if (counter.offcore_msr >= 0)
        stpcpy(counter.offcore_value, plan_describe_msr(plan, slot, counter.offcore_msr).text);
    return counter;
}

static int describe_slot(const Domain *domain, const Plan *plan, const Slot *slot, Arena *arena,
                         SlotSnapshot *ret) {
    size_t n_metrics = 0;
    for (size_t i = 0; i < domain->n_sets; i++)
        n_metrics += set_plan_is_in_slot(&plan->sets[i], slot);
    CounterSnapshot *counters = ARENA_NEW(arena, CounterSnapshot, slot->n_assignments);
    const char **names = ARENA_NEW(arena, const char *, n_metrics);
    if (!counters || !names)
        return -ENOMEM;
    *ret = (SlotSnapshot){slot->n_assignments, n_metrics, counters, names};
    for (size_t i = 0; i < slot->n_assignments; i++)
        counters[i] = describe_counter(domain, plan, slot, &slot->assignments[i]);
    for (size_t i = 0; i < domain->n_sets; i++)
        if (set_plan_is_in_slot(&plan->sets[i], slot))
            *names++ = domain->sets[i].metric->name;
    return 0;
}

int describe_plan(const Domain *domain, const Plan *plan, Arena *arena, PlanSnapshot *ret) {
    SlotSnapshot *slots = ARENA_NEW(arena, SlotSnapshot, plan->n_slots);
    *ret = (PlanSnapshot){
        .rotates = domain->rotates,
        .n_general = plan->limits.n_general,
        .n_reserved = plan->limits.n_reserved,
        .n_offcore_msrs =
            plan->limits.offcore_code[0] ? offcore_count_msrs(plan->limits.offcore_code) : 0,
        .fixed_mask = plan->limits.fixed_mask,
        .n_groups = plan->n_groups,
        .n_slots = plan->n_slots,
        .slots = slots,
    };
    int r = slots ? 0 : -ENOMEM;
    for (size_t i = 0; r >= 0 && i < plan->n_slots; i++)
        r = describe_slot(domain, plan, &plan->slots[i], arena, &slots[i]);
    return r;
}
