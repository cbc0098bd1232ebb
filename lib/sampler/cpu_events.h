/* One copy of a plan in the kernel: its descriptors, which groups are on, and what they have
 * counted in this round. */
#pragma once

#include "sampler/cpu_state.h"

/* A shorter run sees mostly the switch itself, and scaling it up would magnify that. */
#define MIN_RUNNING_NS (250 * NS_PER_US)

int cpu_events_init(CpuEvents *cpu_events, const Place *place, const Plan *plan, Arena *arena);
void cpu_events_close(CpuEvents *cpu_events, const Plan *plan, Context *context);
/* Takes the open groups of @old that have a place in @new_groups, and closes its others. It follows
 * the last visit to @old, and comes before the first to @cpu_events. */
void cpu_events_take_over(CpuEvents *cpu_events, const Sweep *sweep, CpuEvents *old,
                          const Plan *old_plan, const size_t *new_groups);

/* A visit has these steps, in this order. Siblings may share the offcore MSRs, so all CPUs of a
 * core disable their groups before any enables the next ones. @now_ns is from before the visit. */
void cpu_events_disable_and_read(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns);
/* Where a round ends, this sets the groups' times, to go with the round's counts. */
void cpu_events_end_round(CpuEvents *cpu_events, const DomainPlan *planned, uint64_t now_ns);
/* What was counted in the round that is ending. Which members are dead is not known here. */
RoundCounts cpu_events_round(const CpuEvents *cpu_events);
/* Where a round starts or the last ends, this judges the one before and forgets its counts. */
void cpu_events_start_round(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns);
void cpu_events_enable(CpuEvents *cpu_events, Sweep *sweep, uint64_t now_ns);
void cpu_events_end_visit(CpuEvents *cpu_events, uint64_t now_ns, uint64_t after_ns);
