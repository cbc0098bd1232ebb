#include "plan/plan.h"

#include <inttypes.h>
#include <stdio.h>

Plan *plan_free(Plan *plan) {
    if (plan)
        arena_done(&plan->arena);
    free(plan);
    return NULL;
}

const char *member_label(const Member *member, const Domain *domain) {
    return member->is_implied ? "slots" : domain->events[member->event].label;
}

bool slot_holds(const Slot *slot, size_t group) {
    for (size_t i = 0; i < slot->n_groups; i++)
        if (slot->groups[i] == group)
            return true;
    return false;
}

bool set_plan_is_in_group(const SetPlan *set, size_t group) {
    for (size_t i = 0; i < set->n_sources; i++)
        if (set->sources[i].group == group)
            return true;
    return false;
}

bool set_plan_is_in_slot(const SetPlan *set, const Slot *slot) {
    for (size_t i = 0; i < set->n_sources; i++)
        if (slot_holds(slot, set->sources[i].group))
            return true;
    return false;
}

Split plan_group_split(const Plan *plan, size_t group) {
    const Group *it = &plan->groups[group];
    bool splits = false, skips = false;
    for (size_t i = it->first_member; i < it->first_member + it->n_members; i++) {
        splits |= !plan->members[i].skips_cgroups;
        skips |= plan->members[i].skips_cgroups && !plan->members[i].is_implied;
    }
    return !splits ? SPLIT_NONE : skips ? SPLIT_SOME : SPLIT_ALL;
}

bool plan_group_has_records(const Plan *plan, size_t group) {
    const Group *it = &plan->groups[group];
    /* One that is always on may have to tell the time, and records correct nothing. */
    return !it->needs_counters || (!it->is_unasked && plan_group_split(plan, group) != SPLIT_NONE);
}

MsrText plan_describe_msr(const Plan *plan, const Slot *slot, int msr) {
    MsrText shown = {""};
    for (const CounterAssignment *assignment = slot->assignments;
         assignment < slot->assignments + slot->n_assignments; assignment++) {
        if (assignment->offcore_msr != msr)
            continue;
        uint64_t value = encoding_opened_config1(&plan->members[assignment->member].encoding);
        if (value == 0)
            return (MsrText){"kernel"};
        snprintf(shown.text, sizeof(shown.text), "0x%" PRIx64, value);
    }
    return shown;
}
