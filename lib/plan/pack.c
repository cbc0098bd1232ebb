/* Bin packing in which group drafts can overlap. The first pass takes the most awkward group drafts
 * first and puts each where it shares most. Later passes take the slots of the pass before in a
 * random order, which never needs more slots and often fewer (Culberson's iterated greedy). It ends
 * at a lower bound, or when a fixed amount of work is done. The same input always gives the same
 * slots.
 *
 * Higher priorities go first, so that few slots need their long turns. Where that leaves a favoured
 * group draft out of many slots, all is packed once more with room reserved for it. */
#include <string.h>

#include "base/random.h"
#include "plan/draft.h"

#define MIN_PASSES 4
#define MAX_PASSES 256
#define PLACEMENT_BUDGET 4096 /* Bundles times passes. */
#define PASSES_PER_RESTART 16

typedef struct Turn {
    uint64_t rank; /* The lowest goes first. */
    size_t group_draft, slot;
    Priority priority;
} Turn;

typedef struct Packer {
    Draft *draft;
    Turn *turns;
    size_t n_slots;
    EventSet *slots;
    EventSet reserved; /* Each slot holds this too, if its first group draft allows. */
    Random random;
} Packer;

static size_t divide_up(size_t amount, size_t capacity) {
    return capacity ? (amount + capacity - 1) / capacity : 0;
}

/* Slots that the unique events need which can only use counters in @mask. */
static size_t bound_by_mask(const PmuModel *model, uint32_t mask) {
    size_t n_uniques = 0;
    for (const UniqueEvent *unique = model->uniques; unique < model->uniques + model->n_uniques;
         unique++)
        n_uniques += unique->needs_counter && !unique->constraint.fixed_mask &&
                     !(unique->constraint.general_mask & ~mask);
    unsigned n_counters = (unsigned)__builtin_popcount(mask);
    return divide_up(n_uniques, MIN(n_counters, limits_usable_counters(&model->limits)));
}

static int compare_pairs(const void *a, const void *b) {
    return memcmp(a, b, 2 * sizeof(uint64_t));
}

static size_t count_distinct(uint64_t (*pairs)[2], size_t n_pairs) {
    qsort(pairs, n_pairs, sizeof(*pairs), compare_pairs);
    size_t n_distinct = 0;
    for (size_t i = 0; i < n_pairs; i++)
        n_distinct += i == 0 || compare_pairs(pairs[i - 1], pairs[i]) != 0;
    return n_distinct;
}

/* With two MSRs, each pair of offcore values needs a slot, and the values in no pair need half of
 * one each. @pairs is scratch space, two per group draft. */
static size_t bound_by_values(const Draft *draft, uint64_t (*pairs)[2]) {
    size_t n = 0;
    for (size_t i = 0; i < draft->n_group_drafts; i++) {
        const EventSet *set = &draft->group_drafts[i].set;
        if (set->n_values == 2) {
            pairs[n][0] = MIN(set->values[0].value, set->values[1].value);
            pairs[n++][1] = MAX(set->values[0].value, set->values[1].value);
        }
    }
    size_t n_pairs = count_distinct(pairs, n), n_values[3] = {0};

    n = 0;
    for (unsigned size = 2; size > 0; size--) {
        for (size_t i = 0; i < draft->n_group_drafts; i++) {
            const EventSet *set = &draft->group_drafts[i].set;
            for (unsigned k = 0; set->n_values == size && k < size; k++) {
                pairs[n][0] = set->values[k].value;
                pairs[n++][1] = 0;
            }
        }
        n_values[size] = count_distinct(pairs, n);
    }
    return n_pairs + divide_up(n_values[1] - n_values[2], 2);
}

static size_t lower_bound(const Draft *draft, uint64_t (*pairs)[2]) {
    bool has_two_msrs = offcore_count_msrs(draft->model.limits.offcore_code) == 2;
    size_t bound = has_two_msrs ? bound_by_values(draft, pairs) : 0;
    for (unsigned i = 0; i < MIN(draft->model.limits.n_general, 32); i++) {
        size_t by_one = bound_by_mask(&draft->model, 1U << i);
        size_t by_lowest = bound_by_mask(&draft->model, UINT32_MAX >> (31 - i));
        bound = MAX(bound, MAX(by_one, by_lowest));
    }
    return MAX(bound, 1);
}

/* Offcore values are scarcest, bound ones above all. Then come size and narrow masks. */
static uint64_t awkwardness(const EventSet *set, const PmuModel *model) {
    uint64_t score = 0;
    for (unsigned i = 0; i < set->n_values; i++)
        score += (uint64_t)(__builtin_popcount(set->values[i].msrs) > 1 ? 2 : 3) << 32;
    for (unsigned i = 0; i < set->n_uniques; i++) {
        const Constraint *constraint = &model->uniques[set->uniques[i]].constraint;
        score += 4096 - (unsigned)__builtin_popcount(constraint->general_mask);
        score += constraint->leaks_to_sibling || constraint->needs_pair ? 64 : 0;
    }
    return score;
}

static int compare_turns(const void *left, const void *right) {
    const Turn *a = left, *b = right;
    if (a->priority != b->priority)
        return b->priority - a->priority;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->group_draft > b->group_draft) - (a->group_draft < b->group_draft);
}

static void rank_turns(Packer *packer, size_t pass) {
    const Draft *draft = packer->draft;
    uint64_t salt = random_next(&packer->random);
    for (Turn *turn = packer->turns; turn < packer->turns + draft->n_group_drafts; turn++) {
        if (pass == 0)
            turn->rank = ~awkwardness(&draft->group_drafts[turn->group_draft].set, &draft->model);
        else if (pass % PASSES_PER_RESTART == 0)
            turn->rank = random_next(&packer->random);
        else
            turn->rank = random_next(&(Random){salt + turn->slot}) << 16 |
                         random_below(&packer->random, 1U << 16);
    }
    qsort(packer->turns, draft->n_group_drafts, sizeof(Turn), compare_turns);
}

/* Returns the first of the slots that share most with @set and can take it, or a new one. */
static size_t place(Packer *packer, const EventSet *set) {
    size_t best = PLAN_NONE;
    unsigned best_shared = 0;
    EventSet best_set = *set;
    for (size_t i = 0; i < packer->n_slots; i++) {
        const EventSet *slot = &packer->slots[i];
        unsigned shared =
            event_set_count_shared_uniques(slot, set) + event_set_count_shared_values(slot, set);
        if ((best == PLAN_NONE || shared > best_shared) &&
            event_set_join(slot, set, &packer->draft->model, &best_set)) {
            best = i;
            best_shared = shared;
        }
    }
    if (best == PLAN_NONE) {
        best = packer->n_slots++;
        if (packer->reserved.n_uniques > 0)
            event_set_join(&packer->reserved, set, &packer->draft->model, &best_set);
    }
    packer->slots[best] = best_set;
    return best;
}

/* The best of several passes. */
typedef struct Packing {
    size_t n_slots, weight;
    size_t *homes; /* One per group draft. */
    EventSet *slots;
} Packing;

/* Returns the weight of all slots. That of each is set by its first group draft. */
static size_t run_pass(Packer *packer, size_t pass) {
    const Draft *draft = packer->draft;
    rank_turns(packer, pass);
    size_t weight = packer->n_slots = 0;
    for (Turn *turn = packer->turns; turn < packer->turns + draft->n_group_drafts; turn++) {
        size_t n_before = packer->n_slots;
        turn->slot = place(packer, &draft->group_drafts[turn->group_draft].set);
        weight += (packer->n_slots - n_before) * priority_weight(turn->priority);
    }
    return weight;
}

static int search(Packer *packer, size_t least_slots, Packing *best) {
    Draft *draft = packer->draft;
    size_t n_group_drafts = draft->n_group_drafts;
    *best = (Packing){.weight = SIZE_MAX,
                      .homes = ARENA_NEW(&draft->arena, size_t, n_group_drafts),
                      .slots = ARENA_NEW(&draft->arena, EventSet, n_group_drafts)};
    if (!best->homes || !best->slots)
        return -ENOMEM;

    Priority lowest = PRIORITY_HIGH;
    for (size_t i = 0; i < n_group_drafts; i++)
        lowest = MIN(lowest, draft->group_drafts[i].priority);
    size_t bound = least_slots * priority_weight(lowest);
    size_t n_passes = MIN(MAX(PLACEMENT_BUDGET / MAX(n_group_drafts, 1), MIN_PASSES), MAX_PASSES);
    for (size_t pass = 0; pass < n_passes && best->weight > bound; pass++) {
        size_t weight = run_pass(packer, pass);
        if (weight >= best->weight)
            continue;
        best->weight = weight;
        best->n_slots = packer->n_slots;
        memcpy(best->slots, packer->slots, packer->n_slots * sizeof(*best->slots));
        for (const Turn *turn = packer->turns; turn < packer->turns + n_group_drafts; turn++)
            best->homes[turn->group_draft] = turn->slot;
    }
    return 0;
}

/* Joins the favoured group drafts of the highest priority, as far as they leave half of the general
 * counters to others. Returns that priority. */
static Priority choose_reserved(Draft *draft, EventSet *reserved) {
    Priority priority = PRIORITY_HIGH;
    for (;; priority = PRIORITY_NORMAL) {
        for (GroupDraft *it = draft->group_drafts; it < draft->group_drafts + draft->n_group_drafts;
             it++) {
            EventSet joined;
            it->is_reserved = it->priority == priority && group_draft_is_favoured(it) &&
                              event_set_join(reserved, &it->set, &draft->model, &joined) &&
                              2 * event_set_count_general(&joined, &draft->model) <=
                                  limits_usable_counters(&draft->model.limits);
            if (it->is_reserved)
                *reserved = joined;
        }
        if (reserved->n_uniques > 0 || priority == PRIORITY_NORMAL)
            return priority;
    }
}

/* The share of the slots that have room for the reserved events. */
static double reserved_share(const Packer *packer, const Packing *packing) {
    size_t n_with_room = 0;
    EventSet joined;
    for (size_t i = 0; i < packing->n_slots; i++)
        n_with_room +=
            event_set_join(&packing->slots[i], &packer->reserved, &packer->draft->model, &joined);
    return (double)n_with_room / (double)packing->n_slots;
}

/* Room for a high priority may double the slots. A basic formula is worth a third more of them, if
 * it would else be counted for less than half of the time. */
static int reserve_room(Packer *packer, Packing *packing) {
    bool is_high = choose_reserved(packer->draft, &packer->reserved) == PRIORITY_HIGH;
    double share = packer->reserved.n_uniques > 0 ? reserved_share(packer, packing) : 1;
    if (share >= (is_high ? 1 : 0.5))
        return 0;
    Packing roomy;
    if (search(packer, packing->n_slots, &roomy) < 0)
        return -ENOMEM;
    size_t n_more = is_high ? packing->n_slots : divide_up(packing->n_slots, 3);
    if (roomy.n_slots <= packing->n_slots + n_more && reserved_share(packer, &roomy) > share)
        *packing = roomy;
    return 0;
}

int draft_pack(Draft *draft) {
    size_t n_group_drafts = draft->n_group_drafts;
    if (n_group_drafts == 0)
        return 0;

    Packer packer = {
        .draft = draft,
        .turns = ARENA_NEW(&draft->arena, Turn, n_group_drafts),
        .slots = ARENA_NEW(&draft->arena, EventSet, n_group_drafts),
    };
    uint64_t(*pairs)[2] = arena_alloc(&draft->arena, 2 * n_group_drafts, sizeof(*pairs));
    if (!packer.turns || !packer.slots || !pairs)
        return -ENOMEM;
    for (size_t i = 0; i < n_group_drafts; i++)
        packer.turns[i] = (Turn){.group_draft = i, .priority = draft->group_drafts[i].priority};

    Packing packing;
    if (search(&packer, lower_bound(draft, pairs), &packing) < 0 ||
        reserve_room(&packer, &packing) < 0)
        return -ENOMEM;
    draft->n_slots = packing.n_slots;
    for (size_t i = 0; i < n_group_drafts; i++)
        draft->group_drafts[i].home = packing.homes[i];
    return 0;
}
