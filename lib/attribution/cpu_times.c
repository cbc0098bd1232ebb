#include "attribution/cpu_times.h"

#include <math.h>
#include <string.h>

/* Where @numa_node is, or belongs. */
static size_t position_of(const CpuTimes *times, int numa_node) {
    size_t position = 0;
    while (position < times->n_nodes && times->numa_nodes[position] < numa_node)
        position++;
    return position;
}

static bool has_at(const CpuTimes *times, size_t position, int numa_node) {
    return position < times->n_nodes && times->numa_nodes[position] == numa_node;
}

static void add_node(CpuTimes *times, int numa_node) {
    size_t position = position_of(times, numa_node);
    if (has_at(times, position, numa_node))
        return;
    int *at = &times->numa_nodes[position];
    memmove(at + 1, at, (times->n_nodes++ - position) * sizeof(*at));
    *at = numa_node;
}

int cpu_times_init(CpuTimes *times, const HostPlan *plan, size_t max_subjects, WindowShape shape,
                   Arena *arena) {
    size_t n_places = 0;
    for (size_t i = 0; i < plan->n_domains; i++)
        n_places += plan->domains[i].places.n_places;
    *times = (CpuTimes){.numa_nodes = ARENA_NEW(arena, int, n_places)};
    if (!times->numa_nodes)
        return -ENOMEM;
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++)
        for (size_t i = 0; it->splits_cgroups && i < it->places.n_places; i++)
            add_node(times, it->places.items[i].labels.numa_node);

    size_t n_cells = max_subjects * times->n_nodes;
    times->seconds = ARENA_NEW(arena, double, n_cells);
    times->round = ARENA_NEW(arena, double, n_cells);
    times->rates = ARENA_NEW(arena, double, n_cells);
    times->unmeasured = ARENA_NEW(arena, double, times->n_nodes);
    if (!times->seconds || !times->round || !times->rates || !times->unmeasured)
        return -ENOMEM;
    for (size_t i = 0; i < times->n_nodes; i++)
        times->unmeasured[i] = NAN;
    return window_init(&times->window, n_cells, shape, arena);
}

void cpu_times_add(CpuTimes *times, size_t subject, int numa_node, uint64_t time_ns) {
    times->n_subjects = MAX(times->n_subjects, subject + 1);
    times->round[subject * times->n_nodes + position_of(times, numa_node)] +=
        ns_to_seconds(time_ns);
}

void cpu_times_end_round(CpuTimes *times, uint64_t length_ns) {
    size_t n_cells = times->n_subjects * times->n_nodes;
    window_begin_round(&times->window, length_ns);
    window_put(&times->window, 0, times->round, n_cells);
    for (size_t i = 0; i < n_cells; i++) {
        times->seconds[i] += times->round[i];
        times->round[i] = 0;
    }
}

void cpu_times_clear_subject(CpuTimes *times, size_t subject) {
    size_t first = subject * times->n_nodes;
    memset(&times->seconds[first], 0, times->n_nodes * sizeof(double));
    memset(&times->round[first], 0, times->n_nodes * sizeof(double));
    window_clear(&times->window, first, times->n_nodes);
}

void cpu_times_take_over(CpuTimes *times, size_t subject, const CpuTimes *old, size_t old_subject,
                         bool with_window) {
    times->n_subjects = MAX(times->n_subjects, subject + 1);
    for (size_t i = 0; i < old->n_nodes; i++) {
        size_t position = position_of(times, old->numa_nodes[i]);
        if (!has_at(times, position, old->numa_nodes[i]))
            continue;
        size_t to = subject * times->n_nodes + position, from = old_subject * old->n_nodes + i;
        times->seconds[to] = old->seconds[from];
        if (with_window)
            window_copy(&times->window, to, &old->window, from, 1);
    }
}

const double *cpu_times_seconds(const CpuTimes *times, size_t subject) {
    return &times->seconds[subject * times->n_nodes];
}

const double *cpu_times_rates(CpuTimes *times, size_t subject) {
    size_t first = subject * times->n_nodes;
    double span = ns_to_seconds(times->window.span_ns);
    for (size_t i = first; i < first + times->n_nodes; i++)
        times->rates[i] = span > 0 ? window_sum(&times->window, i) / span : NAN;
    return &times->rates[first];
}
