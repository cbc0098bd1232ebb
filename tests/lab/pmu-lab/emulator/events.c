// SPDX-License-Identifier: GPL-2.0-only
/* What an event sees of the traffic. */
#include <linux/hash.h>
#include <linux/perf_event.h>
#include <asm/tsc.h>

#include "lab.h"

#define CYCLES(cpu)		((u64)LAB_CYCLES_PER_US(cpu) * USEC_PER_SEC)
#define INSTRUCTIONS(cpu)	((1000ULL + 50 * (cpu)) * USEC_PER_SEC)
#define CRYSTAL_HZ		(25 * USEC_PER_SEC)
#define USER_PERCENT		80

/* The supplier whose traffic gets the response that is meant for @supplier. */
static enum lab_supplier answering(enum lab_supplier supplier, const struct lab_fault *fault)
{
	if (fault->swap && supplier == LAB_LOCAL_DRAM)
		return LAB_REMOTE_DRAM;
	if (fault->swap && supplier == LAB_REMOTE_DRAM)
		return LAB_LOCAL_DRAM;
	return supplier;
}

/* The @requests whose response is among the @selected bits. */
static struct lab_rate response_rate(int cpu, unsigned long requests, u64 selected, bool outstanding,
				     const struct lab_fault *fault)
{
	const struct lab_layout *layout = lab_model(cpu)->layout;
	unsigned int weight[LAB_SUPPLIERS] = {};
	const struct lab_response *r;

	for (r = layout->response; r->percent; r++) {
		enum lab_supplier supplier = answering(r->supplier, fault);
		u64 needed = r->supplier_bit | r->snoop_bit;

		if (fault->local_snoop_bit && supplier == LAB_LOCAL_DRAM && r->snoop_bit)
			needed = r->supplier_bit | fault->local_snoop_bit;

		if (outstanding)
			weight[supplier] += r->percent * lab_latency[supplier];
		else if ((selected & layout->any_response) || (selected & needed) == needed)
			weight[supplier] += r->percent;
	}
	return lab_weighted_rate(cpu, requests, weight);
}

static struct lab_rate offcore_rate(int cpu, int index, u64 msr, const struct lab_fault *fault)
{
	const struct lab_layout *layout = lab_model(cpu)->layout;
	unsigned long requests = 0;
	int i;

	for (i = 0; i < LAB_REQUESTS; i++)
		if (msr & layout->request[i])
			requests |= BIT(i);
	return response_rate(cpu, requests, msr, index == 0 && (msr & layout->outstanding), fault);
}

/* Which of the two offcore MSRs an event uses, or -1. */
int lab_offcore_index(int cpu, u64 event_select)
{
	const struct lab_model *model = lab_model(cpu);
	int i;

	for (i = 0; i < 2 && !model->amd; i++)
		if ((event_select & INTEL_ARCH_EVENT_MASK) == model->layout->event[i])
			return i;
	return -1;
}

/* FRONTEND_RETIRED, and on Golden Cove also INT_MISC.UNKNOWN_BRANCH_CYCLES and UOPS_RETIRED.MS. */
bool lab_uses_frontend_msr(int cpu, u64 event_select)
{
	u16 event = event_select;

	if (lab_model(cpu)->core == LAB_GOLDEN_COVE && (event == 0x40ad || event == 0x04c2))
		return true;
	return (u8)event == 0xc6 && lab_pipeline(cpu)->frontend_msr;
}

static struct lab_rate unhalted_rate(u64 per_second)
{
	return (struct lab_rate){ { [LAB_QUIET ... LAB_KERNEL] = per_second } };
}

struct lab_rate lab_cycle_rate(int cpu)
{
	return unhalted_rate(CYCLES(cpu));
}

struct lab_rate lab_reference_rate(void)
{
	return unhalted_rate(tsc_khz * 1000ULL);
}

static struct lab_rate work_rate(u64 per_second)
{
	return (struct lab_rate){ { [LAB_WORK ... LAB_KERNEL] = per_second } };
}

/* Under "tasks" they are the real ones: QEMU's counted clock takes a nanosecond for each. */
struct lab_rate lab_instruction_rate(int cpu)
{
	return (struct lab_rate){ { [LAB_WORK ... LAB_WORK_STEPPED] = INSTRUCTIONS(cpu),
				    [LAB_USER ... LAB_KERNEL] = NSEC_PER_SEC } };
}

static struct lab_rate hashed_rate(int cpu, u64 event)
{
	return work_rate((10 + cpu) * 1000 * (100 + hash_64(event, 10)));
}

/* SQ_MISC.BUS_LOCK, earlier SPLIT_LOCK, or ls_locks.bus_lock */
static bool counts_bus_locks(int cpu, u64 event)
{
	const struct lab_model *model = lab_model(cpu);

	return event == (model->amd ? 0x0125 : model->core == LAB_GOLDEN_COVE ? 0x102c : 0x10f4);
}

static struct lab_rate read_rate(int cpu, const struct lab_read_event *event)
{
	unsigned int weight[LAB_SUPPLIERS] = {};
	int s;

	if (event->measure == LAB_STALL)
		return lab_stall_rate(cpu, event->suppliers);
	for_each_set_bit(s, &event->suppliers, LAB_SUPPLIERS)
		weight[s] = 100 * (event->measure == LAB_LATENCY ? lab_latency[s] : 1);
	return lab_weighted_rate(cpu, BIT(LAB_DEMAND_READ), weight);
}

static struct lab_rate model_specific_rate(int cpu, u64 event, bool any_thread)
{
	const struct lab_read_event *known;
	struct lab_rate rate;

	for (known = lab_model(cpu)->read_events; known && known->config; known++)
		if (known->config == event)
			return read_rate(cpu, known);
	if (lab_pipeline_rate(cpu, event, any_thread, &rate))
		return rate;

	rate = hashed_rate(cpu, event);
	if (counts_bus_locks(cpu, event))	/* ordinary programs take none */
		rate.per_second[LAB_USER] = rate.per_second[LAB_KERNEL] = 0;
	return rate;
}

static struct lab_rate intel_rate(int cpu, u64 event_select, u64 extra, const struct lab_fault *fault)
{
	static const unsigned int references[LAB_SUPPLIERS] = { [0 ... LAB_SUPPLIERS - 1] = 100 };
	static const unsigned int misses[LAB_SUPPLIERS] = { [LAB_REMOTE_CACHE ... LAB_SUPPLIERS - 1] = 100 };
	bool crystal = lab_model(cpu)->core == LAB_SKYLAKE || lab_model(cpu)->core == LAB_ICELAKE;
	u64 event = event_select & X86_RAW_EVENT_MASK;
	int index = lab_offcore_index(cpu, event);

	if (index >= 0)
		return offcore_rate(cpu, index, extra, fault);
	if (lab_uses_frontend_msr(cpu, event))
		return hashed_rate(cpu, event | extra << 32);

	switch (event) {
	case 0x003c:
	case 0x0200:
		return lab_cycle_rate(cpu);
	case 0x013c:
		return crystal ? unhalted_rate(CRYSTAL_HZ) : lab_reference_rate();
	case 0x023c:			/* ONE_THREAD_ACTIVE */
		return unhalted_rate(lab_threads_per_core > 1 ? 0 : CRYSTAL_HZ);
	case 0x083c:			/* REF_DISTRIBUTED */
		return unhalted_rate(CRYSTAL_HZ / lab_threads_per_core);
	case 0x0300:
		return lab_reference_rate();
	case 0x01a4:
	case 0x0400:			/* issue slots */
		return unhalted_rate(lab_slots_per_second(cpu));
	case 0x00c0:
	case 0x0100:
		return lab_instruction_rate(cpu);
	case 0x4f2e:			/* last-level cache */
		return lab_weighted_rate(cpu, LAB_ANY_REQUEST, references);
	case 0x412e:
		return lab_weighted_rate(cpu, LAB_ANY_REQUEST, misses);
	default:
		return model_specific_rate(cpu, event, event_select & ARCH_PERFMON_EVENTSEL_ANY);
	}
}

static struct lab_rate amd_rate(int cpu, u64 event, const struct lab_fault *fault)
{
	const unsigned long demand = BIT(LAB_DEMAND_READ) | BIT(LAB_DEMAND_RFO);
	const unsigned long prefetch = BIT(LAB_PREFETCH_READ) | BIT(LAB_PREFETCH_RFO);
	u8 umask = event >> 8;

	switch (event & ~ARCH_PERFMON_EVENTSEL_UMASK) {
	case 0x76:
		return lab_cycle_rate(cpu);
	case 0x100000020:		/* ls_not_halted_p0_cyc */
		return lab_reference_rate();
	case 0xc0:
		return lab_instruction_rate(cpu);
	case 0x43:			/* data cache fills, by supplier */
		return response_rate(cpu, demand, umask, false, fault);
	case 0x44:
		return response_rate(cpu, demand | prefetch, umask, false, fault);
	case 0x5a:
		return response_rate(cpu, prefetch, umask, false, fault);
	case 0x59:			/* there are no software prefetches */
		return work_rate(0);
	default:
		return model_specific_rate(cpu, event, false);
	}
}

/* The kernel moves an event between the two offcore codes, so the first stands for both. */
static bool is_stuck(int cpu, u64 event_select, const struct lab_fault *fault)
{
	if (lab_offcore_index(cpu, event_select) >= 0)
		event_select = lab_model(cpu)->layout->event[0];
	return fault->stuck && (event_select & ARCH_PERFMON_EVENTSEL_EVENT) == fault->stuck_code;
}

/* @extra is what the offcore or frontend MSR holds, if the event uses one. */
struct lab_rate lab_event_rate(int cpu, u64 event_select, u64 extra, const struct lab_fault *fault)
{
	bool user = event_select & ARCH_PERFMON_EVENTSEL_USR;
	bool kernel = event_select & ARCH_PERFMON_EVENTSEL_OS;
	unsigned int share = user * USER_PERCENT + kernel * (100 - USER_PERCENT);
	struct lab_rate rate;
	int c;

	if (is_stuck(cpu, event_select, fault))
		return work_rate(0);
	if (lab_model(cpu)->amd)
		rate = amd_rate(cpu, event_select & AMD64_RAW_EVENT_MASK, fault);
	else
		rate = intel_rate(cpu, event_select, extra, fault);

	for (c = 0; c < LAB_USER; c++)
		rate.per_second[c] = rate.per_second[c] * share / 100;
	rate.per_second[LAB_USER] *= user;
	rate.per_second[LAB_KERNEL] *= kernel;
	if (!user) {			/* only user mode is sampled */
		rate.requests = 0;
		rate.per_million_stalls = 0;
	}
	return rate;
}
