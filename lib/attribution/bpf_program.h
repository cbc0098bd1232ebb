/* Loads switches.bpf.c into the kernel. Nothing is pinned: all of it goes with the descriptors,
 * however the process ends. Calls that return int give a negative errno on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "attribution/bpf_maps.h"

typedef struct BpfShape {
    size_t n_cpus;    /* One more than the highest number. */
    size_t n_members; /* Of all CPUs. */
    size_t n_tables, max_rows, max_live;
    bool has_v1;
} BpfShape;

typedef void (*BpfNameVisitor)(const BpfName *name, void *userdata);

typedef struct BpfProgram {
    BpfShape shape;
    BpfCpu *cpus;
    char *rows;
    __u64 *last_counts, *n_lost_names;

    struct bpf_object *object;
    struct bpf_link *links[4];
    struct ring_buffer *names;
    int swap_fd, events_fd;
    BpfNameVisitor visit_name;
    void *userdata;
} BpfProgram;

/* Whether this process may load such a program at all. */
int bpf_program_probe(void);

/* Attaches the program, which passes over each CPU until that is switched on. Call
 * bpf_program_done() after a failure too. */
int bpf_program_init(BpfProgram *program, BpfShape shape, BpfNameVisitor visit, void *userdata);
void bpf_program_done(BpfProgram *program);

size_t bpf_program_row_bytes(const BpfProgram *program);

/* The map holds on to an event, closed or not, until some milliseconds after its removal. */
int bpf_program_add_event(BpfProgram *program, __u32 member, int fd);
void bpf_program_remove_event(BpfProgram *program, __u32 member);

/* Has @cpu credit what it has counted, and go on with its other table. Returns -ENXIO if it is
 * offline. */
int bpf_program_swap_tables(BpfProgram *program, int cpu, bool stays_on);

/* Visits the cgroups that were made since the last call. */
void bpf_program_read_names(BpfProgram *program);
