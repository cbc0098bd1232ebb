/* Whether this host can tell cgroups apart, and by which method. */
#pragma once

#include "sampler/context.h"
#include "sampler/syscall_error.h"
#include "workload/hierarchy.h"

typedef struct CgroupSupport {
    Hierarchy hierarchy;
    Unavailable unavailable; /* For either method. */
    int bpf_error;           /* A negative errno, or 0 if BPF may be used. */
    Unavailable records_unavailable;
    SyscallError probe_error; /* Of the records. */
} CgroupSupport;

/* Tries on the first of the @selected CPUs that is online. Returns 0 or -ENOMEM. */
int cgroup_support_probe(const Context *context, const CpuSet *selected, CgroupSupport *ret);
/* Whether no method works, and no later probe can change that. */
bool cgroup_support_is_lacking(const CgroupSupport *support);
/* Whether the kernel now answers the probe otherwise. */
bool cgroup_support_has_changed(const CgroupSupport *support, const Context *context,
                                const CpuSet *selected);
