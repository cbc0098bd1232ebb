/* One CPU that writes a cgroup sampler's records as Linux does, and knows what each cgroup really
 * counted. */
#pragma once

#include <stdbool.h>

#include "base/random.h"
#include "host/kernel.h"

#define MODEL_GROUPS 3
#define MODEL_MEMBERS 2  /* In each group. */
#define MODEL_CGROUPS 40 /* Their ids count from 1. */
#define MODEL_MAX_FDS 8

/* The descriptor of a group's leader, which the model's user need not open. */
#define MODEL_LEADER_FD(group) (100 + (int)(group))

typedef struct ModelGroup {
    bool is_on, is_out;    /* Out: the kernel has given its counters to others for now. */
    int cgroup_sampler_fd; /* -1 without one. */
    uint64_t words[READ_FIRST_COUNT + MODEL_MEMBERS + 1];
} ModelGroup;

typedef struct ModelCpu {
    Kernel kernel;
    Random random;
    uint64_t now_ns, cgroup;
    size_t largest_ring; /* A larger one gives EPERM. */

    ModelGroup groups[MODEL_GROUPS];
    uint64_t truth[MODEL_CGROUPS + 1][MODEL_GROUPS * MODEL_MEMBERS];

    struct ModelEvent {
        bool is_open, is_on;
        uint64_t config;
    } events[MODEL_MAX_FDS];
    int owner_fd, timer_fd;
    struct perf_event_mmap_page *ring;
    uint64_t n_lost;
} ModelCpu;

void model_init(ModelCpu *cpu, uint64_t seed);
void model_run(ModelCpu *cpu, uint64_t duration_ns);
void model_switch(ModelCpu *cpu, uint64_t next_cgroup);
