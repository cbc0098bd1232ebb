/* The system calls that sampling needs. The real implementation decides nothing; tests supply a
 * simulated PMU and clock. Calls that return int give a negative errno on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "host/perf_abi.h"

#define GROUP_READ_FORMAT                                                                          \
    (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The words of a read in that format: these, then one count per member. */
enum { READ_N_MEMBERS, READ_ENABLED, READ_RUNNING, READ_FIRST_COUNT };

typedef struct Kernel Kernel;

struct Kernel {
    uint64_t (*now_ns)(Kernel *kernel);      /* CLOCK_MONOTONIC */
    uint64_t (*cpu_time_ns)(Kernel *kernel); /* What this thread has used. */

    /* Opens an event for every task on @cpu. @leader_fd is -1 for a leader. Returns the fd. */
    int (*open_event)(Kernel *kernel, const struct perf_event_attr *attr, int cpu, int leader_fd);
    void (*close_event)(Kernel *kernel, int fd);

    /* These switch the leader alone, which switches its group at a fraction of the cost. */
    int (*enable_group)(Kernel *kernel, int leader_fd);
    int (*disable_group)(Kernel *kernel, int leader_fd);

    /* One read(), laid out by attr.read_format. Returns the number of words. */
    int (*read_group)(Kernel *kernel, int leader_fd, uint64_t *words, size_t max_words);

    /* For samples. A kernel whose map_ring is NULL has none of these. A ring has @bytes of data, a
     * power of two of pages, behind its control page. */
    int (*map_ring)(Kernel *kernel, int fd, size_t bytes, struct perf_event_mmap_page **ret);
    void (*unmap_ring)(Kernel *kernel, struct perf_event_mmap_page *ring, size_t bytes);
    int (*share_ring)(Kernel *kernel, int fd, int ring_fd);
    int (*event_id)(Kernel *kernel, int fd, uint64_t *ret);

    bool is_real; /* Its descriptors can be given to a BPF program. */
};

Kernel kernel_linux(void);
/* The same, but its events count only the calling thread. */
Kernel kernel_for_thread(void);
