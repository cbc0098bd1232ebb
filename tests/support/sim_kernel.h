/* A simulated kernel and clock behind host/kernel.h. It follows Linux 6.1's rules for per-CPU
 * counting groups, and shares no code or table with the planner, so that it can judge it.
 *
 * Time is lazy: nothing happens until a call looks at a CPU, and no call costs more for the time
 * that has passed or for the number of CPUs. */
#pragma once

#include "host/kernel.h"
#include "support/sim_kernel_machine.h"

#define SIM_ALL_CPUS (-1)
#define SIM_FIRST_FD 100
#define SIM_SLOTS 0x400

/* While groups compete, the kernel rotates them at every tick. Between two calls that look at a
 * CPU at most SIM_MAX_TICKS happen: a longer gap is cut into that many longer ticks. */
#define SIM_TICK_NS (4 * NS_PER_MS)
#define SIM_MAX_TICKS 32

typedef enum SimCall {
    SIM_OPEN,
    SIM_CLOSE,
    SIM_ENABLE,
    SIM_DISABLE,
    SIM_READ,
    N_SIM_CALLS
} SimCall;

/* What the hardware is asked to count. An offcore event has MSR 0's code, whichever MSR it uses.
 * @config1 is 0 where the kernel ignores it. A generic event has no PMU type in @config. The @cpu
 * of an uncore event is the first of its socket. */
typedef struct SimEvent {
    int cpu;
    uint32_t type;
    uint64_t config, config1;
    bool exclude_user, exclude_kernel;
} SimEvent;

/* The true count from time 0 to @time_ns. Must never fall. It is asked about the past too. A
 * top-down fraction is counted in 255ths of the SIM_SLOTS since it was last read or scheduled. */
typedef uint64_t SimTraffic(void *userdata, const SimEvent *event, uint64_t time_ns);
/* Returns the negative errno that a call shall fail with, or 0. */
typedef int SimFault(void *userdata, SimCall call, const SimEvent *event);

typedef struct SimKernel {
    Kernel kernel; /* Give its address to the code under test. */

    /* Set these at any time. */
    SimTraffic *traffic; /* At first sim_steady_traffic(). */
    SimFault *fault;     /* May be NULL. Not asked about SIM_CLOSE. */
    void *userdata;
    uint64_t cost_ns[N_SIM_CALLS]; /* What a call adds to both clocks before it acts. */
    uint64_t migration_ns;         /* How long uncore groups are off when their CPU leaves. */
    size_t max_descriptors;        /* Past it opens give EMFILE. 0 for no limit. */

    /* Only read these. */
    uint64_t now_ns, cpu_time_ns; /* The first starts at one second. */
    size_t n_descriptors;
    uint64_t longest_fraction_ns; /* The longest that PERF_METRICS ran without being reset. */
    struct SimState *state;
} SimKernel;

/* Copies @machine. Aborts when out of memory, as does closing a descriptor that is not open. */
SimKernel *sim_kernel_new(const SimMachine *machine);
SimKernel *sim_kernel_free(SimKernel *sim);
DEFINE_CLEANUP(SimKernel, sim_kernel_free);

void sim_kernel_advance(SimKernel *sim, uint64_t duration_ns);
void sim_kernel_advance_to(SimKernel *sim, uint64_t time_ns); /* Never goes back. */

/* Going offline dissolves the CPU's groups for good. Uncore events move on within the socket. */
void sim_kernel_set_online(SimKernel *sim, int cpu, bool online);

/* Another user's pinned events, which replace those of the last call; {0} makes them leave. */
typedef struct SimRival {
    unsigned n_counters; /* General counters, */
    unsigned n_msrs;     /* and one more for each offcore MSR that they hold. */
} SimRival;
void sim_kernel_set_rival(SimKernel *sim, int cpu, SimRival rival); /* Takes SIM_ALL_CPUS. */

/* Makes the next @n_times such calls on @cpu, or on any, fail with the positive errno @code.
 * Replaces the last such order for @call. */
void sim_kernel_fail(SimKernel *sim, SimCall call, int cpu, int code, uint64_t n_times);

/* Failed calls count too. Takes SIM_ALL_CPUS. */
uint64_t sim_kernel_n_calls(const SimKernel *sim, SimCall call, int cpu);
/* General counters that nobody holds now. */
unsigned sim_kernel_n_free_counters(SimKernel *sim, int cpu);
/* Enabled groups that are without their counters now. */
unsigned sim_kernel_n_waiting_groups(SimKernel *sim, int cpu);

/* Each event runs at its own steady rate, a whole number of millions per second up to 1,000. */
uint64_t sim_steady_traffic(void *userdata, const SimEvent *event, uint64_t time_ns);
