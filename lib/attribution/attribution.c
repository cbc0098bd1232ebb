#include "attribution/attribution.h"

#include <string.h>

/* A member's clock and its leader's may differ by this much without any time off the counters. */
#define CLOCK_SLACK_NS (20 * NS_PER_US)

/* What a group has counted since its last record or read. */
typedef struct Interval {
    uint64_t *start; /* The words at that point. */
    uint64_t *read;  /* The words of a read that waits for the records before it. */
    bool is_live, has_read, stays_on;
    unsigned read_tally;

    /* Whose the counts up to that read are: CGROUP_PENDING until a later record says. Records that
     * name @left do not: they may be other events' records of the switch at the start. */
    uint64_t owner, left;
} Interval;

const Group *attribution_group(const Attribution *attribution, size_t group) {
    const Plan *plan = attribution->plan;
    return group < plan->n_groups ? &plan->groups[group] : &attribution->own_group;
}

static size_t n_words(const Attribution *attribution, size_t group) {
    return READ_FIRST_COUNT + attribution_group(attribution, group)->n_members + 1;
}

int attribution_init(Attribution *attribution, const Plan *plan, Arena *arena) {
    *attribution = (Attribution){
        .plan = plan,
        .own_group = {.first_member = plan->n_members + 1, .n_members = 1},
        .intervals = ARENA_NEW(arena, Interval, plan->n_groups + 1),
        .live = ARENA_NEW(arena, size_t, plan->n_groups + 1),
    };
    if (!attribution->intervals || !attribution->live)
        return -ENOMEM;
    while (attribution_group(attribution, attribution->clock_group)->needs_counters)
        attribution->clock_group++;
    for (size_t i = 0; i <= plan->n_groups; i++) {
        uint64_t *words = ARENA_NEW(arena, uint64_t, 2 * n_words(attribution, i));
        if (!words)
            return -ENOMEM;
        attribution->intervals[i].start = words;
        attribution->intervals[i].read = words + n_words(attribution, i);
    }
    int r = tally_init(&attribution->tallies[0], plan->n_members + 2);
    return r < 0 ? r : tally_init(&attribution->tallies[1], plan->n_members + 2);
}

void attribution_done(Attribution *attribution) {
    tally_done(&attribution->tallies[0]);
    tally_done(&attribution->tallies[1]);
}

static void resolve_pending(Attribution *attribution, uint64_t cgroup) {
    for (size_t i = 0; i < 2; i++) {
        if (!attribution->has_pending[i])
            continue;
        Tally *tally = &attribution->tallies[i];
        uint64_t *from = tally_row(tally, CGROUP_PENDING), *to = tally_row(tally, cgroup);
        /* Without memory for a row of their own, they have become CGROUP_UNKNOWN's. */
        for (size_t k = 0; from != tally->rows[0]->numbers && k < tally->width; k++) {
            to[k] += from[k];
            from[k] = 0;
        }
        attribution->has_pending[i] = false;
    }
}

void attribution_reset(Attribution *attribution) {
    resolve_pending(attribution, CGROUP_UNKNOWN);
    tally_clear(&attribution->tallies[attribution->current]);
    attribution->n_live = 0;
    for (size_t i = 0; i <= attribution->plan->n_groups; i++) {
        Interval *interval = &attribution->intervals[i];
        memset(interval->start, 0, n_words(attribution, i) * sizeof(*interval->start));
        *interval = (Interval){.start = interval->start, .read = interval->read};
    }
}

static void restart(Interval *interval, uint64_t left) {
    interval->left = left;
    interval->owner = CGROUP_PENDING;
}

void attribution_enabled(Attribution *attribution, size_t group) {
    Interval *interval = &attribution->intervals[group];
    if (!interval->is_live)
        attribution->live[attribution->n_live++] = group;
    interval->is_live = true;
    restart(interval, CGROUP_UNKNOWN);
}

void attribution_read(Attribution *attribution, size_t group, const uint64_t *words,
                      bool stays_on) {
    Interval *interval = &attribution->intervals[group];
    memcpy(interval->read, words, n_words(attribution, group) * sizeof(*words));
    interval->has_read = true;
    restart(interval, CGROUP_UNKNOWN);
    interval->stays_on = stays_on;
    interval->read_tally = attribution->current;
}

void attribution_end_round(Attribution *attribution) {
    attribution->current = !attribution->current;
}

/* Ends the group's interval at @words, which are @n_switches later if no record was lost. */
static void credit(Attribution *attribution, size_t group, const uint64_t *words,
                   uint64_t n_switches, uint64_t cgroup) {
    Interval *interval = &attribution->intervals[group];
    const Group *planned = attribution_group(attribution, group);
    uint64_t *start = interval->start;
    size_t last = READ_FIRST_COUNT + planned->n_members;

    /* While the kernel gave the counters to others, the group saw no switch. */
    uint64_t running_ns = words[READ_RUNNING] - MIN(start[READ_RUNNING], words[READ_RUNNING]);
    bool was_out = words[READ_ENABLED] > start[READ_ENABLED] + running_ns + CLOCK_SLACK_NS;
    if (words[last] - start[last] != n_switches || was_out)
        cgroup = CGROUP_UNKNOWN;

    unsigned tally = interval->has_read ? interval->read_tally : attribution->current;
    uint64_t *row = tally_row(&attribution->tallies[tally], cgroup);
    attribution->has_pending[tally] |= cgroup == CGROUP_PENDING;
    for (size_t i = 0, word = READ_FIRST_COUNT; i < planned->n_members; i++, word++) {
        uint64_t added = words[word] - start[word];
        /* A read is not atomic: it may include a switch, and yet have older counts than that
         * switch's record. The excess waits, or what follows up to the read would be negative. */
        if (interval->has_read)
            added = MIN(added, interval->read[word] - start[word]);
        row[planned->first_member + i] += added;
        start[word] += added;
    }
    if (group == attribution->clock_group)
        row[attribution->plan->n_members] += running_ns;
    memcpy(start, words, READ_FIRST_COUNT * sizeof(*start));
    start[last] = words[last];
}

void attribution_start_from(Attribution *attribution, size_t group, const uint64_t *words) {
    memcpy(attribution->intervals[group].start, words,
           (n_words(attribution, group) - 1) * sizeof(*words));
}

void attribution_skip_to(Attribution *attribution, size_t group, const uint64_t *words) {
    credit(attribution, group, words, 0, CGROUP_UNKNOWN);
}

void attribution_running(Attribution *attribution, uint64_t cgroup) {
    resolve_pending(attribution, cgroup);
    for (size_t i = 0; i < attribution->n_live; i++) {
        Interval *interval = &attribution->intervals[attribution->live[i]];
        if (interval->has_read && interval->owner == CGROUP_PENDING &&
            (cgroup != interval->left || cgroup == CGROUP_UNKNOWN))
            interval->owner = cgroup;
    }
}

void attribution_switch(Attribution *attribution, size_t group, uint64_t cgroup,
                        const uint64_t *words) {
    Interval *interval = &attribution->intervals[group];
    size_t last = n_words(attribution, group) - 1;
    attribution_running(attribution, cgroup);
    if (words[last] <= interval->start[last])
        return; /* Older than a read that is already placed: its difference would wrap. */

    if (interval->has_read && words[last] > interval->read[last]) {
        bool is_next = words[last] == interval->read[last] + 1;
        credit(attribution, group, interval->read, 0, is_next ? cgroup : interval->owner);
        interval->has_read = false;
    }
    credit(attribution, group, words, 1, cgroup);
    restart(interval, cgroup);
}

void attribution_catch_up(Attribution *attribution) {
    size_t n_kept = 0;
    for (size_t i = 0; i < attribution->n_live; i++) {
        size_t group = attribution->live[i];
        Interval *interval = &attribution->intervals[group];
        if (interval->has_read) {
            credit(attribution, group, interval->read, 0, interval->owner);
            restart(interval, CGROUP_UNKNOWN);
            interval->has_read = false;
            interval->is_live = interval->stays_on;
        }
        if (interval->is_live)
            attribution->live[n_kept++] = group;
    }
    attribution->n_live = n_kept;
}

bool attribution_waits(const Attribution *attribution) {
    return attribution->has_pending[0] || attribution->has_pending[1];
}

Tally *attribution_ended_round(Attribution *attribution) {
    attribution->has_pending[!attribution->current] = false;
    return &attribution->tallies[!attribution->current];
}
