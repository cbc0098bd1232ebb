#include "plan/draft.h"

size_t draft_find_group_draft(const Draft *draft, size_t group_draft) {
    while (draft->group_drafts[group_draft].merged_into != PLAN_NONE)
        group_draft = draft->group_drafts[group_draft].merged_into;
    return group_draft;
}

static void merge(Draft *draft, size_t kept, size_t absorbed) {
    event_set_unite(&draft->group_drafts[kept].set, &draft->group_drafts[absorbed].set,
                    &draft->model);
    draft->group_drafts[absorbed].merged_into = kept;
}

static void drop_merged(const Draft *draft, DraftSlot *slot) {
    size_t n_kept = 0;
    for (size_t i = 0; i < slot->n_group_drafts; i++)
        if (draft->group_drafts[slot->group_drafts[i]].merged_into == PLAN_NONE)
            slot->group_drafts[n_kept++] = slot->group_drafts[i];
    slot->n_group_drafts = n_kept;
}

/* Whether the two can be in one slot only as one group. An unique event takes one counter in a
 * slot. And where no code names the MSR, the kernel picks it by the order of enabling, which could
 * give a value the MSR that another needs, or both MSRs on Westmere's siblings. A group has one
 * order. */
static bool are_entangled(const EventSet *a, const EventSet *b) {
    return event_set_count_shared_uniques(a, b) > 0 ||
           (a->n_values > 0 && b->n_values > 0 && (a->keeps_code || b->keeps_code));
}

static void move_in(Draft *draft, size_t index) {
    GroupDraft *group_draft = &draft->group_drafts[index];
    DraftSlot *slot = &draft->slots[group_draft->home];
    event_set_unite(&slot->set, &group_draft->set, &draft->model);
    group_draft->n_slots = 1;

    size_t kept = index;
    for (size_t i = 0; i < slot->n_group_drafts; i++) {
        size_t other = slot->group_drafts[i];
        if (!are_entangled(&draft->group_drafts[other].set, &group_draft->set))
            continue;
        if (kept == index) {
            kept = other;
            merge(draft, kept, index);
        } else {
            merge(draft, kept, other);
        }
    }
    drop_merged(draft, slot);
    if (kept == index)
        slot->group_drafts[slot->n_group_drafts++] = index;
}

static bool can_visit(const Draft *draft, const GroupDraft *group_draft, const DraftSlot *slot,
                      EventSet *ret) {
    return !are_entangled(&slot->set, &group_draft->set) &&
           event_set_join(&slot->set, &group_draft->set, &draft->model, ret);
}

static bool visit(Draft *draft, size_t index, DraftSlot *slot) {
    GroupDraft *group_draft = &draft->group_drafts[index];
    if (group_draft->merged_into != PLAN_NONE || !can_visit(draft, group_draft, slot, &slot->set))
        return false;
    slot->group_drafts[slot->n_group_drafts++] = index;
    group_draft->n_slots++;
    return true;
}

/* A group that is in every slot is never switched, and has no sampling error. */
static void keep_on_if_possible(Draft *draft, size_t index) {
    const GroupDraft *group_draft = &draft->group_drafts[index];
    EventSet joined;
    for (size_t i = 0; i < draft->n_slots; i++)
        if (i != group_draft->home && !can_visit(draft, group_draft, &draft->slots[i], &joined))
            return;
    for (size_t i = 0; i < draft->n_slots; i++)
        visit(draft, index, &draft->slots[i]);
}

/* Each group costs system calls and register writes, but a group is also all or nothing. So what
 * needs no offcore MSR stays apart from what does, and a merger takes at most half of the
 * counters: it still runs when another user pins the MSRs, or some counters. Top-down's fractions
 * stay apart too, since their group is dear to read. */
static bool should_merge(const Draft *draft, const GroupDraft *a, const GroupDraft *b) {
    if (a->merged_into != PLAN_NONE || b->merged_into != PLAN_NONE || a->n_slots != b->n_slots ||
        (a->set.n_values > 0) != (b->set.n_values > 0) ||
        a->set.has_fractions != b->set.has_fractions)
        return false;
    EventSet both = a->set;
    event_set_unite(&both, &b->set, &draft->model);
    return event_set_count_general(&both, &draft->model) <=
           MAX(draft->model.limits.n_general / 2, 2);
}

/* For now each group draft is in one slot or in all, so equal numbers of slots mean the same slots.
 */
static void merge_neighbours(Draft *draft, DraftSlot *slot) {
    for (size_t i = 0; i < slot->n_group_drafts; i++)
        for (size_t k = i + 1; k < slot->n_group_drafts; k++)
            if (should_merge(draft, &draft->group_drafts[slot->group_drafts[i]],
                             &draft->group_drafts[slot->group_drafts[k]]))
                merge(draft, slot->group_drafts[i], slot->group_drafts[k]);
    drop_merged(draft, slot);
}

/* The group drafts take turns at the room that is left. */
static void fill_spare_room(Draft *draft) {
    size_t next = 0;
    for (size_t i = 0; i < draft->n_slots; i++) {
        size_t first = next;
        for (size_t k = 0; k < draft->n_group_drafts; k++) {
            size_t group_draft = (first + k) % draft->n_group_drafts;
            if (visit(draft, group_draft, &draft->slots[i]))
                next = group_draft + 1;
        }
    }
}

int draft_spread(Draft *draft) {
    draft->slots = ARENA_NEW(&draft->arena, DraftSlot, draft->n_slots);
    if (!draft->slots)
        return -ENOMEM;
    for (size_t i = 0; i < draft->n_group_drafts; i++)
        move_in(draft, i);

    /* The kernel never moves the holder of an MSR, so a group draft keeps its MSRs in every slot.
     */
    for (size_t i = 0; i < draft->n_slots; i++)
        event_set_choose_msrs(&draft->slots[i].set);
    for (GroupDraft *group_draft = draft->group_drafts;
         group_draft < draft->group_drafts + draft->n_group_drafts; group_draft++)
        event_set_adopt_msrs(&group_draft->set, &draft->slots[group_draft->home].set);

    for (size_t i = 0; i < draft->n_group_drafts; i++)
        keep_on_if_possible(draft, i);
    for (size_t i = 0; i < draft->n_slots; i++)
        merge_neighbours(draft, &draft->slots[i]);
    fill_spare_room(draft);
    return 0;
}
