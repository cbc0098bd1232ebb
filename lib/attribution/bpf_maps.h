/* What the BPF programs share with the daemon, which maps these arrays into its own memory. */
#pragma once

#include <linux/types.h>

#include "attribution/cgroup_ids.h"

#define BPF_MAX_LIVE 64   /* Events that are on at once on one CPU. */
#define BPF_MAX_ROWS 1024 /* Cgroups on one CPU between two sweeps. */
#define BPF_PLACE_BITS 11 /* A hash table that is at most half full. */
#define BPF_MAX_PATH 1024 /* The tracepoints cut a longer one short. */

/* The offsets of some fields of the kernel's, from its BTF. All are 0 if it has none. */
typedef struct KernelLayout {
    __u32 task_pid, task_cgroups, set_cgroup, cgroup_node, cgroup_root, node_id, root_id;
} KernelLayout;

/* These are constants to the verifier, which drops the code that they rule out. */
typedef struct BpfSettings {
    KernelLayout layout;
    __u32 max_live, max_rows;
    __u32 has_v1; /* Some hierarchy of cgroup v1 is in use. */
} BpfSettings;

/* What one cgroup has counted on one CPU. Row 0 takes what finds no room. */
typedef struct BpfRow {
    __u64 id, time_ns;
    __u64 is_late;  /* It has grown while BpfCpu.is_read was set. */
    __u64 counts[]; /* One for each live member. */
} BpfRow;

/* The counts between two sweeps. A CPU fills one such table while the daemon reads its other. */
typedef struct BpfTable {
    __u32 first_row, n_rows; /* In the map of rows. */
    __u32 n_full;            /* How often a cgroup found no row. */
    __u32 n_live;
    __u32 live[BPF_MAX_LIVE];          /* The members that are on. */
    __u16 places[1 << BPF_PLACE_BITS]; /* Row numbers, and 0 where free. */
} BpfTable;

typedef struct __attribute__((aligned(128))) BpfCpu {
    __u32 is_on;
    __u32 is_busy;      /* A program that an interrupt may have stopped is at work. */
    __u32 is_read;      /* The daemon has begun to read the groups, and a swap follows. */
    __u32 current;      /* Which table is being filled. */
    __u32 first_member; /* In the maps of events and of their last counts. */
    __u64 since_ns;     /* When counts were last credited, */
    __u64 running;      /* and the cgroup that ran on from there, or CGROUP_UNKNOWN. */
    __u64 running_set;  /* The address of that task's css_set, or 0. */
    __u64 followed_ns;  /* Any move of the running task that has not been noticed is later. */
    BpfTable tables[2];
} BpfCpu;

/* A record in the ring buffer of new cgroups. It ends with the path's NUL. */
typedef struct BpfName {
    __u64 id; /* CGROUP_UNKNOWN if it takes BTF to tell, and then it may be one of v1. */
    char path[BPF_MAX_PATH];
} BpfName;
