/* Real system calls for a made-up machine: each call is answered by the simulated kernel, on the
 * real clock, and paid for by a call of the same kind on one of the other real CPUs.
 *
 * The made-up CPUs share a few real groups. Linux walks all groups of a CPU whenever one is
 * switched on, so with hundreds of CPUs' own groups on one, a sweep would measure only that walk.
 */
#pragma once

#include "support/sim_kernel.h"

/* There can be one of these in a process. Borrows @sim. */
Kernel kernel_mapped(SimKernel *sim);
/* While that is set, its clock is the simulation's own. */
void mapped_set_in_the_past(bool is_in_the_past);
/* The count of the event @fd at the last read of its group. */
uint64_t mapped_last_count(int fd);

int mapped_other_cpu(void);
/* Makes a real call for a sweep. */
void mapped_pay(void (*call)(void));
/* How many of those there have been, and the CPU time of one in a bare loop of the latest. */
uint64_t mapped_n_calls(void);
double mapped_bare_call_ns(void);
