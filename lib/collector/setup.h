/* All that runs for one config on one state of the host. A reload or a new CPU makes a new setup,
 * which takes over from the old. */
#pragma once

#include "attribution/cgroup_totals.h"
#include "collector/workloads.h"
#include "sampler/sampler.h"

typedef struct DomainSetup {
    const DomainPlan *planned;
    bool was_probed;            /* Not while it is paused, or all of its CPUs are offline. */
    SyscallError *probe_errors; /* One for each event. */
    Sampler *sampler;           /* NULL for a domain that is not used, and for a CPU elsewhere. */
} DomainSetup;

typedef struct Setup {
    Context *context;
    const Context *probing; /* Only while it is being made. */
    HostPlan *plan;
    size_t n_domains;
    DomainSetup *domains; /* These three follow the plan's domains. */
    HostTotals *totals;
    Derived *derived;
    CgroupSupport cgroup_support;
    CgroupTotals *cgroups; /* NULL while that feature is off, */
    Workloads *workloads;  /* and so is this. */
    ArenaQuota quota; /* The totals are allocated under it, and none is written until all fit. */
    Arena arena;
} Setup;

/* Probes the host and plans for it, or only plans if the context says so. Opens no group yet. In a
 * trial, rounds that would be long are made short. @probing is a copy of @context with the new
 * host: of @context itself it reads only what never changes, so another thread may be using that.
 * Borrows its arguments. Returns 0, -ENOMEM, or -E2BIG if the config asks for too much. */
int setup_new(Context *context, const Context *probing, const Settings *settings,
              const Resolution *resolution, bool is_trial, Setup **ret, Error *error);
/* Leaves the context alone if no group is open. */
Setup *setup_free(Setup *setup);
DEFINE_CLEANUP(Setup, setup_free);

/* Whether a probe would now give another answer than the one that the plan rests on. */
bool setup_refusal_has_passed(const Setup *setup);
/* The slice that the daemon uses for @domain on this host. */
uint64_t setup_slice_ns(const Setup *setup, size_t domain);
/* Why @domain has no CPU to count on, if that is so. */
Unavailable setup_lack_of_cpus(const Setup *setup, const DomainSetup *domain);
/* The first online place of @domain on which @member stands still, or NULL. */
const Place *setup_find_dead(const Setup *setup, size_t domain, size_t member);
