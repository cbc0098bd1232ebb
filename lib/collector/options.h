/* What a collector is given when it is made, and at a reload. */
#pragma once

#include "config/config.h"
#include "host/cpu_id.h"
#include "host/kernel.h"

typedef struct CollectorOptions {
    Kernel *kernel;           /* Borrowed. Without one it only plans, and cannot be stepped. */
    const char *root;         /* Stands before /sys and /proc: "" outside tests. Borrowed. */
    uint64_t seed;            /* For the rotation's order and lengths. */
    size_t max_descriptors;   /* It holds no more than this; 0 for no limit. */
    size_t spare_descriptors; /* What the caller keeps back, to name the limit that is needed. */
    /* If not 0, it stops at the first end of a round after this long, and the window is all of it.
     */
    uint64_t run_ns;
    bool is_open_ended; /* @run_ns is only a guess: the run lasts until collector_finish(). */
    bool has_threads;   /* Slow work is done by a thread. A simulated clock cannot wait for one. */
    bool is_trial;      /* Rounds that would be long are made short. The plan stays as it is. */
    /* If set, it plans for that CPU, looks at no host, and takes no kernel. Borrowed. */
    const CpuId *cpu_id;
} CollectorOptions;

typedef struct ReloadRequest {
    /* May run on another thread. Returns 0 and a config that the collector frees, or an errno. */
    int (*load)(void *userdata, Config **ret, Error *error);
    /* Comes from collector_step() as the new config comes into force, or with the @error. */
    void (*conclude)(void *userdata, const Error *error);
    void *userdata;
} ReloadRequest;
