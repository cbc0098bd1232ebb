#include "estimate/correction.h"

#include <string.h>

#include "estimate/slope.h"

#define MAX_SHARE_PASSES 4
#define MAX_OWED_ROUNDS 32

typedef struct GroupFit {
    /* Of the round that is ending. */
    double running_ns;
    double seen[MAX_ALWAYS_ON], gaps[MAX_ALWAYS_ON];

    SlopeInputs inputs;
} GroupFit;

typedef struct MemberFit {
    double count; /* Of the round that is ending, scaled by time. */
    double owed;
    Slope slope;
} MemberFit;

int correction_init(Correction *correction, const DomainPlan *planned, size_t max_subjects,
                    Arena *arena) {
    const Plan *plan = planned->plan;
    size_t n_subjects = plan->n_always_on > 0 ? max_subjects : 0;
    *correction = (Correction){
        .planned = planned,
        .corrects = ARENA_NEW(arena, bool, plan->n_groups),
        .groups = arena_alloc(arena, n_subjects, plan->n_groups * sizeof(GroupFit)),
        .members = arena_alloc(arena, n_subjects, plan->n_members * sizeof(MemberFit)),
        .always_on = ARENA_NEW(arena, double, n_subjects *MAX_ALWAYS_ON),
        .changes = ARENA_NEW(arena, double, plan->n_members),
        .weights = ARENA_NEW(arena, double, plan->n_groups),
    };
    if (!correction->corrects || !correction->groups || !correction->members ||
        !correction->always_on || !correction->changes || !correction->weights)
        return -ENOMEM;
    for (size_t i = 0; i < plan->n_groups; i++)
        correction->corrects[i] = plan->n_always_on > 0 && group_takes_turns(planned, i);
    return 0;
}

static GroupFit *groups_of(const Correction *correction, size_t subject) {
    return &correction->groups[subject * correction->planned->plan->n_groups];
}

static MemberFit *members_of(const Correction *correction, size_t subject) {
    return &correction->members[subject * correction->planned->plan->n_members];
}

void correction_clear_subject(Correction *correction, size_t subject) {
    const Plan *plan = correction->planned->plan;
    memset(groups_of(correction, subject), 0, plan->n_groups * sizeof(GroupFit));
    memset(members_of(correction, subject), 0, plan->n_members * sizeof(MemberFit));
    memset(&correction->always_on[subject * MAX_ALWAYS_ON], 0, MAX_ALWAYS_ON * sizeof(double));
}

static void add_group(Correction *correction, size_t subject, size_t index, RoundCounts round) {
    const Plan *plan = correction->planned->plan;
    const Group *group = &plan->groups[index];
    const GroupTimes *times = &round.group_times[index];
    if (times->running_ns == 0 ||
        memchr(&round.is_dead[group->first_member], true, group->n_members))
        return;

    GroupFit *fit = &groups_of(correction, subject)[index];
    fit->running_ns += (double)times->running_ns;
    for (size_t i = 0; i < plan->n_always_on; i++) {
        size_t cell = plan_always_on_cell(plan, index, i);
        double whole = (double)round.always_on[plan_always_on_cell(plan, plan->n_groups, i)];
        double factor = round.always_on_factors[cell];
        double seen = factor > 0 ? (double)round.always_on[cell] * factor : whole;
        fit->seen[i] += seen;
        fit->gaps[i] += whole - seen;
    }
    double factor = (double)times->span_ns / (double)times->running_ns;
    MemberFit *members = members_of(correction, subject);
    for (size_t i = group->first_member; i < group->first_member + group->n_members; i++)
        members[i].count += (double)round.counts[i] * factor;
}

void correction_add(Correction *correction, size_t subject, RoundCounts round) {
    const Plan *plan = correction->planned->plan;
    bool has_counts = false;
    for (size_t i = 0; plan->n_always_on > 0 && i < plan->n_groups; i++) {
        const Group *group = &plan->groups[i];
        has_counts |=
            group->needs_counters && !group->is_unasked && round.group_times[i].running_ns > 0;
        add_group(correction, subject, i, round);
    }
    /* A starved CPU's load explains nothing of what the others have counted. */
    for (size_t i = 0; has_counts && i < plan->n_always_on; i++)
        correction->always_on[subject * MAX_ALWAYS_ON + i] +=
            (double)round.always_on[plan_always_on_cell(plan, plan->n_groups, i)];
}

double correction_always_on(const Correction *correction, size_t subject, size_t event) {
    return correction->always_on[subject * MAX_ALWAYS_ON + event];
}

double correction_gap(const Correction *correction, size_t subject, const SetPlan *set) {
    double sum = 0, weight = 0;
    for (size_t i = 0; i < set->n_sources; i++) {
        const GroupFit *fit = &groups_of(correction, subject)[set->sources[i].group];
        sum += fit->running_ns * fit->gaps[0];
        weight += fit->running_ns;
    }
    return weight > 0 ? sum / weight : 0;
}

/* Adds each member's correction to what it is owed, and puts into @amounts all that it may get. */
static void correct_group(const Plan *plan, const Group *group, GroupFit *fit, MemberFit *members,
                          double seconds, double *amounts) {
    SlopeRound round =
        slope_begin_round(&fit->inputs, plan->n_always_on, fit->seen, fit->gaps, seconds);
    for (size_t i = group->first_member; i < group->first_member + group->n_members; i++) {
        MemberFit *member = &members[i];
        double correction = slope_correct(&member->slope, &round, member->count);
        member->owed += correction;
        /* After a steep fall, an old debt would else hide the new counts for hours. */
        member->owed = MAX(member->owed, -MAX_OWED_ROUNDS * member->slope.mean * seconds);
        double paid = member->owed;
        /* An event that stood still may have stopped, unless its turns missed most of the load. */
        if (member->count == 0)
            paid = MIN(paid, fit->gaps[0] > fit->seen[0] ? correction : 0);
        amounts[i] = MAX(member->count + paid, 0);
    }
}

/* If the ratio of @set is a share, and @amounts would put it above 1 in the group of its @source,
 * lowers the numerator and returns true. */
static bool limit_share(const DomainPlan *planned, size_t index, size_t source,
                        const MemberFit *members, double *amounts) {
    const InputSet *set = &planned->domain->sets[index];
    const SetPlan *set_plan = &planned->plan->sets[index];
    const Source *sources = &set_plan->sources[source];
    const double rounding = 1e-12;
    double excess[FORMULA_MAX_INPUTS], above = 0, below = 0, now = 0, usually = 0;
    for (size_t i = 0; i < set->n_events; i++) {
        size_t member = sources[i * set_plan->n_sources].member;
        excess[i] = (set->metric->weights[0][i] - set->metric->weights[1][i]) *
                    planned->domain->events[set->events[i]].scale;
        above += MAX(excess[i], 0) * amounts[member];
        below += MAX(-excess[i], 0) * amounts[member];
        now += excess[i] * members[member].count;
        usually += excess[i] * members[member].slope.mean;
    }
    if (now > 0 || usually > 0 || above <= below * (1 + rounding))
        return false;
    for (size_t i = 0; i < set->n_events; i++)
        amounts[sources[i * set_plan->n_sources].member] *= excess[i] > 0 ? below / above : 1;
    return true;
}

/* Returns whether it has changed @amounts. A lowered numerator may be another share's denominator,
 * so in the end, if @gives_up, such a group's counts stay as they were seen. */
static bool limit_shares(const Correction *correction, const MemberFit *members, bool gives_up,
                         double *amounts) {
    const DomainPlan *planned = correction->planned;
    bool has_changed = false;
    for (size_t i = 0; i < planned->domain->n_sets; i++) {
        const SetPlan *set = &planned->plan->sets[i];
        bool is_ratio = planned->domain->sets[i].metric->kind == METRIC_RATIO;
        for (size_t source = 0; is_ratio && source < set->n_sources; source++) {
            if (!correction->corrects[set->sources[source].group] ||
                !limit_share(planned, i, source, members, amounts))
                continue;
            has_changed = true;
            const Group *group = &planned->plan->groups[set->sources[source].group];
            for (size_t k = 0; gives_up && k < group->n_members; k++)
                amounts[group->first_member + k] = members[group->first_member + k].count;
        }
    }
    return has_changed;
}

void correction_end_round(Correction *correction, size_t subject, double seconds) {
    const Plan *plan = correction->planned->plan;
    GroupFit *groups = groups_of(correction, subject);
    MemberFit *members = members_of(correction, subject);
    double *amounts = correction->changes;
    for (size_t i = 0; i < plan->n_members; i++)
        amounts[i] = members[i].count;
    for (size_t i = 0; i < plan->n_groups; i++) {
        correction->weights[i] = groups[i].running_ns;
        if (correction->corrects[i] && groups[i].running_ns > 0)
            correct_group(plan, &plan->groups[i], &groups[i], members, seconds, amounts);
        groups[i] = (GroupFit){.inputs = groups[i].inputs};
    }

    for (size_t pass = 1; pass <= MAX_SHARE_PASSES; pass++)
        if (!limit_shares(correction, members, pass == MAX_SHARE_PASSES, amounts))
            break;
    for (size_t i = 0; i < plan->n_members; i++) {
        correction->changes[i] = amounts[i] - members[i].count;
        members[i].owed -= correction->changes[i];
        members[i].count = 0;
    }
    memset(&correction->always_on[subject * MAX_ALWAYS_ON], 0, MAX_ALWAYS_ON * sizeof(double));
}
