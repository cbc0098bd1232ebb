/* Splits what one CPU's groups count among cgroups. Pure: it is told what happened, in order.
 *
 * At each switch of tasks, every group that is on writes a record with its counts and the leaving
 * cgroup, which is credited with the difference from that group's last record. What a read finds
 * beyond the last record belongs to the cgroup that was running, and that is the cgroup of the
 * CPU's next record of any kind. Whatever cannot be placed with certainty is CGROUP_UNKNOWN's, so a
 * round's rows always add up to what was read. */
#pragma once

#include "attribution/tally.h"
#include "host/kernel.h"
#include "plan/plan.h"

/* Here a group's words end in one more member: the number of switches that it has seen. */
typedef struct Attribution {
    const Plan *plan;
    /* A group that is always on, so it sees each switch and tells the CPU's time. If the plan has
     * none, it is @own_group, which comes after the plan's and has one member. */
    size_t clock_group;
    Group own_group;
    struct Interval *intervals; /* Per group. */
    size_t n_live;
    size_t *live; /* The groups that are on, or whose last read is not yet placed. */

    /* A row has a count per member, the time, and the count of @own_group. The round that has
     * ended is settled while the next one fills. */
    Tally tallies[2];
    bool has_pending[2];
    unsigned current;
} Attribution;

int attribution_init(Attribution *attribution, const Plan *plan, Arena *arena);
void attribution_done(Attribution *attribution);

const Group *attribution_group(const Attribution *attribution, size_t group);

/* The groups were closed: forgets them, and what they counted in this round. */
void attribution_reset(Attribution *attribution);

/* For a group that is older than its member which sees the switches: its words as this round
 * starts, and as that member joins. Nobody knows whose the difference is. */
void attribution_start_from(Attribution *attribution, size_t group, const uint64_t *words);
void attribution_skip_to(Attribution *attribution, size_t group, const uint64_t *words);

/* After each batch of these two, give it all records up to now and call attribution_catch_up(). Do
 * the same just before a batch of reads: then the few records that could lie on either side of a
 * read leave only microseconds in doubt. */
void attribution_enabled(Attribution *attribution, size_t group);
void attribution_read(Attribution *attribution, size_t group, const uint64_t *words, bool stays_on);
/* After the reads that end a round and before their records. Its tally is then the ended one. */
void attribution_end_round(Attribution *attribution);

/* The timer has seen @cgroup run. Give CGROUP_UNKNOWN where records are missing. */
void attribution_running(Attribution *attribution, uint64_t cgroup);
void attribution_switch(Attribution *attribution, size_t group, uint64_t cgroup,
                        const uint64_t *words);
void attribution_catch_up(Attribution *attribution);

/* Whether counts wait for another record. */
bool attribution_waits(const Attribution *attribution);

/* The round that has ended, which waits for no more records. Clear it before the next one ends. */
Tally *attribution_ended_round(Attribution *attribution);
