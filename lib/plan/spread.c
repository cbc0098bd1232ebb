#include <string.h>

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

/* Adds the events of @set to a slot that has room, all in one group. */
static void copy_into(Draft *draft, EventSet set, size_t home) {
    DraftSlot *slot = &draft->slots[home];
    if (set.n_software > 0 || !event_set_join(&slot->set, &set, &draft->model, &slot->set))
        return;
    event_set_choose_msrs(&slot->set);
    event_set_adopt_msrs(&set, &slot->set);
    size_t index = draft->n_group_drafts;
    draft->group_drafts[index] = (GroupDraft){.set = set, .home = home, .merged_into = PLAN_NONE};
    move_in(draft, index);
    draft->n_group_drafts += draft->group_drafts[index].merged_into == PLAN_NONE;
}

static bool are_alike(const EventSet *a, const EventSet *b, const PmuModel *model) {
    bool alike = a->n_uniques == b->n_uniques && b->n_software == 0 &&
                 event_set_count_shared_uniques(a, b) == a->n_uniques;
    for (unsigned i = 0; alike && i < a->n_uniques; i++) {
        const UniqueEvent *unique = &model->uniques[a->uniques[i]];
        alike = event_set_msr_of(a, unique) == event_set_msr_of(b, unique);
    }
    return alike;
}

/* An earlier group with the same events takes the place of the copy @index, and so stays on from
 * one of their slots to the other. */
static void replace_copy(Draft *draft, size_t index) {
    GroupDraft *copy = &draft->group_drafts[index];
    DraftSlot *slot = &draft->slots[copy->home];
    for (size_t i = 0; i < index && copy->merged_into == PLAN_NONE; i++) {
        GroupDraft *twin = &draft->group_drafts[i];
        if (twin->merged_into != PLAN_NONE || !are_alike(&twin->set, &copy->set, &draft->model))
            continue;
        copy->merged_into = i;
        drop_merged(draft, slot);
        slot->group_drafts[slot->n_group_drafts++] = i;
        twin->n_slots++;
    }
}

static void copy_everywhere(Draft *draft, size_t index, const EventSet *set) {
    const GroupDraft *group = &draft->group_drafts[draft_find_group_draft(draft, index)];
    for (size_t i = 0, home = group->home; group->n_slots == 1 && i < draft->n_slots; i++)
        if (i != home)
            copy_into(draft, *set, i);
}

/* The favoured group drafts get the spare room first. Those that share their group follow them
 * where they fit too. @packed has the @n_packed group drafts as they were before any merged. */
static void favour(Draft *draft, const GroupDraft *packed, size_t n_packed) {
    for (int is_reserved = 1; is_reserved >= 0; is_reserved--) {
        for (size_t i = 0; i < n_packed; i++) {
            if (!group_draft_is_favoured(&packed[i]) || packed[i].is_reserved != is_reserved)
                continue;
            keep_on_if_possible(draft, draft_find_group_draft(draft, i));
            copy_everywhere(draft, i, &packed[i].set);
        }
    }
    for (size_t i = 0; i < n_packed; i++)
        if (group_draft_is_favoured(&packed[i]))
            copy_everywhere(draft, i, &draft->group_drafts[draft_find_group_draft(draft, i)].set);
    for (size_t i = n_packed; i < draft->n_group_drafts; i++)
        replace_copy(draft, i);
}

static bool slot_counts(const Draft *draft, const DraftSlot *slot, const EventSet *set) {
    for (size_t i = 0; i < slot->n_group_drafts; i++)
        if (event_set_count_shared_uniques(&draft->group_drafts[slot->group_drafts[i]].set, set) ==
            set->n_uniques)
            return true;
    return false;
}

/* A slot weighs as much as the most that it was packed for, or as a high priority that it counts.
 * What is counted in every slot gains nothing from any of them. */
static void weigh_slots(Draft *draft, const GroupDraft *packed, size_t n_packed) {
    for (size_t i = 0; i < draft->n_slots; i++)
        draft->slots[i].weight = priority_weight(PRIORITY_LOW);
    for (const GroupDraft *it = packed; it < packed + n_packed; it++) {
        size_t n_counting = 0;
        while (n_counting < draft->n_slots &&
               slot_counts(draft, &draft->slots[n_counting], &it->set))
            n_counting++;
        for (size_t i = 0; n_counting < draft->n_slots && i < draft->n_slots; i++) {
            DraftSlot *slot = &draft->slots[i];
            if (i == it->home ||
                (it->priority == PRIORITY_HIGH && slot_counts(draft, slot, &it->set)))
                slot->weight = MAX(slot->weight, priority_weight(it->priority));
        }
    }
}

/* Each group costs system calls and register writes, but a group is also all or nothing. So what
 * needs no offcore MSR stays apart from what does, and a merger takes at most half of the
 * counters: it still runs when another user pins the MSRs, or some counters. Top-down's fractions
 * stay apart too, since their group is dear to read. */
static bool should_merge(const Draft *draft, const GroupDraft *a, const GroupDraft *b) {
    if (a->merged_into != PLAN_NONE || b->merged_into != PLAN_NONE || a->n_slots != b->n_slots ||
        (a->n_slots > 1 && a->n_slots < draft->n_slots) ||
        (a->set.n_values > 0) != (b->set.n_values > 0) ||
        a->set.has_fractions != b->set.has_fractions)
        return false;
    EventSet both = a->set;
    event_set_unite(&both, &b->set, &draft->model);
    return event_set_count_general(&both, &draft->model) <=
           MAX(draft->model.limits.n_general / 2, 2);
}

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
    const GroupDraft *packed = draft->group_drafts;
    size_t n_packed = draft->n_group_drafts, n_favoured = 0;
    for (size_t i = 0; i < n_packed; i++)
        n_favoured += group_draft_is_favoured(&packed[i]);
    /* A copy that stays a group of its own brings an event that is new to its slot. */
    size_t most_copies = MIN(2 * n_favoured, EVENT_SET_MAX) * draft->n_slots + 1;
    draft->group_drafts = ARENA_NEW(&draft->arena, GroupDraft, n_packed + most_copies);
    draft->slots = ARENA_NEW(&draft->arena, DraftSlot, draft->n_slots);
    if (!draft->group_drafts || !draft->slots)
        return -ENOMEM;
    memcpy(draft->group_drafts, packed, n_packed * sizeof(*packed));
    for (size_t i = 0; i < draft->n_group_drafts; i++)
        move_in(draft, i);

    /* The kernel never moves the holder of an MSR, so a group draft keeps its MSRs in every slot.
     */
    for (size_t i = 0; i < draft->n_slots; i++)
        event_set_choose_msrs(&draft->slots[i].set);
    for (GroupDraft *group_draft = draft->group_drafts;
         group_draft < draft->group_drafts + draft->n_group_drafts; group_draft++)
        event_set_adopt_msrs(&group_draft->set, &draft->slots[group_draft->home].set);

    favour(draft, packed, n_packed);
    for (size_t i = 0; i < draft->n_group_drafts; i++)
        keep_on_if_possible(draft, i);
    for (size_t i = 0; i < draft->n_slots; i++)
        merge_neighbours(draft, &draft->slots[i]);
    fill_spare_room(draft);
    weigh_slots(draft, packed, n_packed);
    return 0;
}
