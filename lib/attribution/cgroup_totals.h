/* Each cgroup's totals over the whole host. They follow the samplers of the cores as observers. */
#pragma once

#include "attribution/cgroup_support.h"
#include "estimate/derived.h"
#include "sampler/context.h"
#include "sampler/observer.h"
#include "sampler/syscall_error.h"
#include "workload/registry.h"

typedef struct CgroupTotals CgroupTotals;

/* Borrows its arguments. Free the samplers before the totals. Returns 0 or -ENOMEM. */
int cgroup_totals_new(Context *context, const HostPlan *plan, const CgroupSupport *support,
                      ArenaQuota *quota, CgroupTotals **ret);
/* Asks @quota for the totals as that would, but loads and keeps nothing. */
int cgroup_totals_charge(Context *context, const HostPlan *plan, ArenaQuota *quota);
CgroupTotals *cgroup_totals_free(CgroupTotals *cgroups);
DEFINE_CLEANUP(CgroupTotals, cgroup_totals_free);

/* For the sampler of @domain; NULL if its counts are not split. */
Observer *cgroup_totals_observer(CgroupTotals *cgroups, size_t domain);

/* Its caller scans for cgroups, between the samplers' steps. */
Registry *cgroup_totals_registry(CgroupTotals *cgroups);

/* A reload has two steps. The first tracks the cgroups of @old, and returns 0 or -ENOMEM. The
 * second follows the end of the old samplers, and takes @matches narrowed to cgroups. */
int cgroup_totals_prepare(CgroupTotals *cgroups, const CgroupTotals *old);
void cgroup_totals_take_over(CgroupTotals *cgroups, const CgroupTotals *old,
                             const DomainMatch *matches, bool with_arrears);

typedef struct CgroupHealth {
    Unavailable unavailable;
    const SyscallError *failure; /* Of the probe or of some online CPU; else NULL. */
    bool is_lossy;               /* More than a percent of some event is of no known cgroup. */
    const char *bpf_remedy;      /* What would bring BPF into use; NULL if it is. */
    size_t n_overflow;
} CgroupHealth;

CgroupHealth cgroup_totals_health(const CgroupTotals *cgroups);

/* A series is given while @derived, the host's values of all domains, has it for some scope. The
 * result lasts until the next call of a function here. */
const CgroupsSnapshot *cgroup_totals_snapshot(CgroupTotals *cgroups, const Derived *derived);
