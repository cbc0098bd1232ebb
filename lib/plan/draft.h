/* A plan in the making. It goes through these steps, one file each:
 *   gather  events become unique events, and formulas and lone events become group drafts
 *   pack    each group draft gets a slot
 *   spread  group drafts merge into what will be groups, and take up spare room in other slots;
 *           the favoured ones come first, and are copied where they share events with others
 *   emit    all of that, and what needs no counter, becomes the plan */
#pragma once

#include "plan/event_set.h"

/* Hardware events that stay together. */
typedef struct GroupDraft {
    EventSet set;
    size_t home;        /* Its first slot. */
    size_t merged_into; /* PLAN_NONE while it stands for itself. */
    size_t n_slots;
    Priority priority;
    bool is_basic;    /* A formula over cycles and instructions, which others often count anyway. */
    bool is_reserved; /* The slots were packed around it. */
} GroupDraft;

/* Whether it should be in every slot that has room for it. */
UNUSED static inline bool group_draft_is_favoured(const GroupDraft *it) {
    return it->set.n_software == 0 && it->priority + it->is_basic > PRIORITY_NORMAL;
}

/* How long a turn is that is for metrics of @priority, in those of the lowest. */
UNUSED static inline size_t priority_weight(Priority priority) {
    return priority == PRIORITY_HIGH ? 9 : priority == PRIORITY_NORMAL ? 3 : 1;
}

typedef struct DraftSlot {
    EventSet set;
    size_t weight;
    size_t n_group_drafts;
    size_t group_drafts[EVENT_SET_MAX]; /* They share no unique event. */
} DraftSlot;

typedef struct Draft {
    const Domain *domain;
    PmuModel model;
    size_t *unique_of_event;    /* PLAN_NONE if the event is left out. */
    bool *set_is_planned;       /* One per input set, */
    size_t *group_draft_of_set; /* and PLAN_NONE if it needs no counter. */
    const char **event_fit_errors, **set_fit_errors;

    size_t n_group_drafts, n_slots;
    GroupDraft *group_drafts; /* Those of formulas come first. */
    DraftSlot *slots;
    Arena arena;
} Draft;

void draft_done(Draft *draft);
UNUSED static inline void draft_donep(Draft *draft) {
    draft_done(draft);
}

/* All return 0 or -ENOMEM. */
int draft_gather(Draft *draft, const Domain *domain, const PmuLimits *limits, const bool *refused);
int draft_pack(Draft *draft);
int draft_spread(Draft *draft);
int draft_emit(const Draft *draft, Plan *plan);

/* Whether these events of the domain fit one group. It follows draft_gather(). */
bool draft_events_fit(const Draft *draft, const size_t *events, size_t n_events);

/* The group draft that @group_draft has become a part of, or itself. */
size_t draft_find_group_draft(const Draft *draft, size_t group_draft);
