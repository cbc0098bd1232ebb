/* The method that counts in the kernel. A BPF program reads the counters at each switch of cgroups
 * and adds to that CPU's table, so the daemon's work does not grow with the rate of switches. At
 * each sweep the daemon has the CPU credit its running task, takes the table, and says which
 * members are on next. Between sweeps it only takes new names and crowded tables. Calls give
 * -ENOPKG if the program was built without BPF. */
#pragma once

#include <errno.h>

#include "attribution/method.h"
#include "plan/host_plan.h"
#include "sampler/context.h"
#include "workload/registry.h"

#ifdef HAVE_BPF

/* Whether this process may use BPF. Returns 0 or a negative errno. */
int bpf_method_probe(void);

/* Loads the program for the CPUs whose counts @plan splits. Returns 0 or a negative errno. */
int bpf_method_new(Context *context, const HostPlan *plan, Registry *registry, Arena *arena,
                   Method **ret);

#else

#define bpf_method_probe() (-ENOPKG)
#define bpf_method_new(...) (-ENOPKG)

#endif
