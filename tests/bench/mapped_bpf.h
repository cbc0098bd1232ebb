/* Counting per cgroup with BPF on a made-up machine. The real program is loaded with maps for that
 * machine, but the linker sends the calls that need its CPUs here. Each is paid for by a real one,
 * and the tables are filled as if every CPU ran many services between two sweeps. */
#pragma once

#include "support/rig.h"

#define CGROUPS_PER_SWEEP 32 /* On each CPU, */
#define CGROUPS_PER_CPU 64   /* out of this many. */

/* Gives the machine @n_cgroups services, and lets @kernel, a mapped one, count by BPF. */
void mapped_bpf_start(const Rig *rig, Kernel *kernel, unsigned n_cgroups);
