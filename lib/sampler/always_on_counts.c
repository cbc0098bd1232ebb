#include "sampler/always_on_counts.h"

#include <string.h>

int always_on_counts_init(AlwaysOnCounts *counts, const Plan *plan, Arena *arena) {
    size_t n_cells = plan_always_on_cells(plan);
    *counts = (AlwaysOnCounts){
        .counts = ARENA_NEW(arena, uint64_t, n_cells),
        .running_ns = ARENA_NEW(arena, uint64_t, n_cells),
        .factors = ARENA_NEW(arena, double, n_cells),
    };
    return counts->counts && counts->running_ns && counts->factors ? 0 : -ENOMEM;
}

void always_on_counts_clear(AlwaysOnCounts *counts, const Plan *plan) {
    memset(counts->counts, 0, plan_always_on_cells(plan) * sizeof(*counts->counts));
    memset(counts->running_ns, 0, plan_always_on_cells(plan) * sizeof(*counts->running_ns));
}

void always_on_counts_end_turn(CpuEvents *cpu_events, const Sweep *sweep) {
    const Plan *plan = sweep->plan;
    AlwaysOnCounts *counts = &cpu_events->always_on;
    for (size_t i = 0; i < plan->n_always_on; i++) {
        const AlwaysOn *event = &plan->always_on[i];
        size_t whole = plan_always_on_cell(plan, plan->n_groups, i);
        uint64_t added = -counts->counts[whole], added_ns = -counts->running_ns[whole];
        for (const Source *it = event->sources; it < event->sources + event->n_sources; it++) {
            added += cpu_events->round_counts[it->member];
            added_ns += cpu_events->groups[it->group].round_running_ns;
        }
        for (size_t k = 0; k <= sweep->before.n_groups; k++) {
            size_t cell = k < sweep->before.n_groups
                              ? plan_always_on_cell(plan, sweep->before.groups[k], i)
                              : whole;
            counts->counts[cell] += added;
            counts->running_ns[cell] += added_ns;
        }
    }
}

void always_on_counts_end_round(CpuEvents *cpu_events, const Plan *plan, uint64_t round_ns) {
    AlwaysOnCounts *counts = &cpu_events->always_on;
    for (size_t i = 0; i < plan->n_always_on; i++) {
        uint64_t whole_ns = counts->running_ns[plan_always_on_cell(plan, plan->n_groups, i)];
        for (size_t group = 0; group < plan->n_groups; group++) {
            size_t cell = plan_always_on_cell(plan, group, i);
            bool is_comparable = is_nearly_all(whole_ns, round_ns) &&
                                 is_nearly_all(cpu_events->group_times[group].span_ns, round_ns) &&
                                 counts->running_ns[cell] > 0;
            counts->factors[cell] =
                is_comparable ? (double)whole_ns / (double)counts->running_ns[cell] : 0;
        }
    }
}
