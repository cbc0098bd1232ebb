// SPDX-License-Identifier: GPL-2.0-only
/*
 * What becomes of a CPU's issue slots, and the events that tell. Instructions take their slots
 * first. Of the others, memory takes the share of the cycles that is stalled, and the rest is
 * divided in fixed parts. Each vendor's top-down formulas lead from the events back to these.
 */
#include <linux/math64.h>
#include <linux/perf_event.h>

#include "lab.h"

#define MILLION		1000000
#define SLOTS_PER_FLUSH	80

/* The parts of the slots. Core-bound ones are in two, for Intel's weighting of cycles with two ports. */
#define LIGHT		BIT(0)
#define HEAVY		BIT(1)
#define MISPREDICTS	BIT(2)
#define CLEARS		BIT(3)
#define FETCH_LATENCY	BIT(4)
#define FETCH_BANDWIDTH	BIT(5)
#define MEMORY		BIT(6)
#define CORE_WIDE	BIT(7)		/* as large a share of them as retires of all slots */
#define CORE_NARROW	BIT(8)
#define IN_CYCLES	BIT(9)		/* as cycles, such that MEMORY is the stalled ones */

#define RETIRING	(LIGHT | HEAVY)
#define BAD		(MISPREDICTS | CLEARS)
#define FRONTEND	(FETCH_LATENCY | FETCH_BANDWIDTH)
#define CORE		(CORE_WIDE | CORE_NARROW)
#define BACKEND		(MEMORY | CORE)
#define ALL		(RETIRING | BAD | FRONTEND | BACKEND)

const char *const lab_slot_name[LAB_SLOT_KINDS] = {
	"light_operations", "heavy_operations", "branch_mispredicts", "machine_clears",
	"fetch_latency", "fetch_bandwidth", "memory_bound", "core_bound",
};
static const unsigned int slot_kind[LAB_SLOT_KINDS] = {
	LIGHT, HEAVY, MISPREDICTS, CLEARS, FETCH_LATENCY, FETCH_BANDWIDTH, MEMORY, CORE,
};

/* An event is the sum of its terms. */
struct lab_slot_term {
	u64 config;
	unsigned int parts;
	int times, over;
};

#define SLOTS(config, parts)		{ config, parts, 1, 1 }
#define CYCLES(config, parts, percent)	{ config, (parts) | IN_CYCLES, percent, 100 }
#define FLUSHES(config, parts)		{ config, parts, 1, SLOTS_PER_FLUSH }

/* A fifth of the instructions. */
#define BRANCHES(all, missed)		{ all, LIGHT, 2, 9 }, FLUSHES(missed, MISPREDICTS)

/* Half of the bad slots are issued. In the others the core recovers. */
#define ISSUED(config, percent)		{ config, RETIRING, percent, 100 }, { config, BAD, percent, 200 }

/* INT_MISC.UOP_DROPPING: bad slots that the hardware takes for the frontend's. */
#define DROPPED(config, sign, width)	{ config, BAD, sign, 10 * (width) }

#define INTEL_CORE									\
	BRANCHES(0x00c4, 0x00c5),							\
	FLUSHES(0x010401c3, CLEARS),		/* MACHINE_CLEARS.COUNT */		\
	SLOTS(0x02c2, RETIRING),		/* UOPS_RETIRED.SLOTS */		\
	CYCLES(0x040004a3, BACKEND, 100)	/* CYCLE_ACTIVITY.STALLS_TOTAL */

#define BEFORE_GOLDEN_COVE(bound_on_stores)						\
	ISSUED(0x010e, 100),			/* UOPS_ISSUED.ANY */			\
	CYCLES(0x140014a3, MEMORY, 100),	/* CYCLE_ACTIVITY.STALLS_MEM_ANY */	\
	CYCLES(bound_on_stores, MEMORY, 10),	/* EXE_ACTIVITY */			\
	CYCLES(0x02a6, CORE_NARROW, 10),	/* 1_PORTS_UTIL */			\
	CYCLES(0x04a6, CORE, 10)		/* 2_PORTS_UTIL */

/* PERF_METRICS by the kernel's codes, and what else came with it. */
#define SINCE_ICELAKE(uop_dropping, width)						\
	SLOTS(0x8000, RETIRING),							\
	SLOTS(0x8100, BAD), DROPPED(0x8100, -1, 1),					\
	SLOTS(0x8200, FRONTEND), DROPPED(0x8200, 1, 1),					\
	SLOTS(0x8300, BACKEND),								\
	DROPPED(uop_dropping, 1, 1),							\
	SLOTS(0x02a4, BACKEND),			/* TOPDOWN.BACKEND_BOUND_SLOTS */	\
	{ 0x02ec, ALL, 1, width },		/* CPU_CLK_UNHALTED.DISTRIBUTED */	\
	SLOTS(0x019c, FRONTEND), DROPPED(0x019c, 1, 1),	/* IDQ_UOPS_NOT_DELIVERED */	\
	{ (width) << 24 | 0x019c, FETCH_LATENCY, 1, width },				\
	DROPPED((width) << 24 | 0x019c, 1, width)

static const struct lab_slot_term older_intel[] = { BRANCHES(0x00c4, 0x00c5), {} };

static const struct lab_slot_term skylake[] = {
	INTEL_CORE,
	BEFORE_GOLDEN_COVE(0x40a6),
	SLOTS(0x019c, FRONTEND),		/* IDQ_UOPS_NOT_DELIVERED */
	{ 0x0400019c, FETCH_LATENCY, 1, 4 },
	{ 0x010d, BAD, 1, 2 * 4 },		/* INT_MISC.RECOVERY_CYCLES */
	{ 0x04c2, LIGHT, 1, 9 },		/* UOPS_RETIRED.MACRO_FUSED */
	{}
};

static const struct lab_slot_term icelake[] = {
	INTEL_CORE,
	BEFORE_GOLDEN_COVE(0x020040a6),
	SINCE_ICELAKE(0x100d, 5),
	{ 0x010d, BAD, 1, 2 * 5 },
	FLUSHES(0x0104010d, BAD),		/* INT_MISC.CLEARS_COUNT: each hides a cycle of the backend's */
	{ 0x8100, BAD, 5, SLOTS_PER_FLUSH },
	{ 0x8300, BAD, -5, SLOTS_PER_FLUSH },
	ISSUED(0x3079, 10),			/* IDQ.MS_UOPS: half of the heavy operations */
	ISSUED(0x0479, 40),			/* IDQ.MITE_UOPS */
	ISSUED(0x0156, 16),			/* UOPS_DECODED.DEC0: the other half */
	ISSUED(0x01000156, 12),
	{}
};

static const struct lab_slot_term golden_cove[] = {
	INTEL_CORE,
	SINCE_ICELAKE(0x10ad, 6),
	SLOTS(0x8400, HEAVY),
	SLOTS(0x8500, MISPREDICTS),
	SLOTS(0x8600, FETCH_LATENCY), DROPPED(0x8600, 1, 1),
	SLOTS(0x8700, MEMORY),
	ISSUED(0x01ae, 100),			/* UOPS_ISSUED.ANY */
	SLOTS(0x01c2, HEAVY),			/* UOPS_RETIRED.HEAVY */
	SLOTS(0x04a4, BAD),			/* TOPDOWN */
	SLOTS(0x08a4, MISPREDICTS),
	SLOTS(0x10a4, MEMORY),
	CYCLES(0x050021a6, MEMORY, 100),	/* EXE_ACTIVITY.BOUND_ON_LOADS */
	CYCLES(0x020040a6, MEMORY, 10),		/* and on stores */
	{}
};

/* TOPDOWN_FE_BOUND, TOPDOWN_BAD_SPECULATION and TOPDOWN_BE_BOUND */
#define ATOM(retiring, bad, clears)							\
	BRANCHES(0x00c4, 0x00c5), SLOTS(retiring, RETIRING),				\
	SLOTS(0x0071, FRONTEND), SLOTS(0x7271, FETCH_LATENCY), SLOTS(0x8d71, FETCH_BANDWIDTH), \
	SLOTS(bad, BAD), SLOTS(0x0473, MISPREDICTS), SLOTS(clears, CLEARS),		\
	SLOTS(0x0074, BACKEND), SLOTS(0x0174, CORE)

static const struct lab_slot_term tremont[] = { ATOM(0x00c2, 0x0673, 0x0273), {} };
static const struct lab_slot_term gracemont[] = { ATOM(0x00c2, 0x0073, 0x0373), {} };
static const struct lab_slot_term crestmont[] = { ATOM(0x0072, 0x0073, 0x0373), {} };

#define ZEN BRANCHES(0x00c2, 0x00c3), SLOTS(0x00c1, RETIRING)

#define SINCE_ZEN4(width, resyncs)							\
	ZEN,										\
	SLOTS(0x1000000c2, HEAVY),		/* ex_ret_ucode_ops */			\
	SLOTS(0x07aa, RETIRING | BAD),		/* de_src_op_disp.all */		\
	FLUSHES(resyncs, CLEARS),							\
	SLOTS(0x1000001a0, FRONTEND),		/* de_no_dispatch_per_slot */		\
	{ 0x1000001a0 | (width) << 24, FETCH_LATENCY, 1, width },			\
	SLOTS(0x100001ea0, BACKEND),							\
	SLOTS(0x1000060a0, 0),			/* no sibling contends */		\
	CYCLES(0x02d6, BACKEND, 100)		/* ex_no_retire.not_complete */

static const struct lab_slot_term zen3[] = { ZEN, {} };
static const struct lab_slot_term zen4[] = { SINCE_ZEN4(6, 0x0096), {} };
static const struct lab_slot_term zen5[] = { SINCE_ZEN4(8, 0x019f), {} };

const struct lab_pipeline lab_pipelines[] = {
	/* events, slots in a cycle, fields of PERF_METRICS, whether there is a frontend MSR */
	[LAB_OLDER_INTEL] = { older_intel, 4 },
	[LAB_SKYLAKE]	  = { skylake,	   4, 0, true },
	[LAB_ICELAKE]	  = { icelake,	   5, 4, true },
	[LAB_GOLDEN_COVE] = { golden_cove, 6, 8, true },
	[LAB_TREMONT]	  = { tremont,	   4 },
	[LAB_GRACEMONT]	  = { gracemont,   5 },
	[LAB_CRESTMONT]	  = { crestmont,   6 },
	[LAB_ZEN3]	  = { zen3,	   6 },
	[LAB_ZEN4]	  = { zen4,	   6 },
	[LAB_ZEN5]	  = { zen5,	   8 },
};

/* Siblings have half of the core's each, even while one is idle. */
u64 lab_slots_per_second(int cpu)
{
	return lab_pipeline(cpu)->width * LAB_CYCLES_PER_US(cpu) * (u64)USEC_PER_SEC / min(lab_threads_per_core, 2U);
}

/* A second of one clock. */
struct second {
	s64 cycles, slots;
	s64 instructions;		/* at full load */
	s64 stalled_cycles;
	bool quiet;			/* no instruction retires, and so none is a wrong guess */
};

static s64 slots_in(const struct second *s, unsigned int parts)
{
	s64 light = s->instructions * 9 / 10, heavy = light / 4, unretired = s->slots - light - heavy;
	s64 memory = mul_u64_u64_div_u64(unretired, min(s->stalled_cycles, s->cycles), s->cycles);
	s64 rest = s->quiet ? s->slots : unretired - memory, core = rest * 55 / 100;
	s64 wide = s->quiet ? 0 : mul_u64_u64_div_u64(core, light + heavy, s->slots);
	const s64 busy[] = {
		light, heavy, rest * 12 / 100, rest * 3 / 100, rest * 18 / 100, rest * 12 / 100,
		memory, wide, core - wide,
	};
	const s64 quiet[] = { 0, 0, 0, 0, rest * 15 / 100, rest * 30 / 100, 0, 0, core };
	s64 sum = 0;
	int i;

	for (i = 0; i < ARRAY_SIZE(busy); i++)
		if (parts & BIT(i))
			sum += s->quiet ? quiet[i] : busy[i];
	return parts & IN_CYCLES ? mul_u64_u64_div_u64(sum, s->cycles, unretired) : sum;
}

static void add_term(struct lab_rate *rate, int cpu, const struct lab_slot_term *term)
{
	struct lab_rate instructions = lab_instruction_rate(cpu), stalls = lab_stall_rate(cpu, LAB_ANY_SUPPLIER);
	struct second s = { LAB_CYCLES_PER_US(cpu) * (u64)USEC_PER_SEC, lab_slots_per_second(cpu) };
	s64 unstalled;
	int clock;

	for (clock = LAB_QUIET; clock < LAB_CLOCKS; clock++) {
		s.quiet = clock == LAB_QUIET;
		s.instructions = instructions.per_second[s.quiet ? LAB_WORK : clock];
		s.stalled_cycles = stalls.per_second[clock];
		rate->per_second[clock] += slots_in(&s, term->parts) * term->times / term->over;
	}

	/* Under "tasks" the clocks know of no stall, and each that is sampled moves slots to MEMORY. */
	unstalled = slots_in(&s, term->parts);
	s.stalled_cycles = s.cycles;
	rate->per_million_stalls += (slots_in(&s, term->parts) - unstalled) * term->times / term->over *
				    MILLION / s.cycles;
}

struct lab_rate lab_slot_rate(int cpu, unsigned int kind)
{
	const struct lab_slot_term term = SLOTS(0, slot_kind[kind]);
	struct lab_rate rate = {};

	add_term(&rate, cpu, &term);
	return rate;
}

static bool add_event(struct lab_rate *rate, int cpu, u64 config)
{
	const struct lab_slot_term *term;
	bool found = false;

	for (term = lab_pipeline(cpu)->terms; term->config; term++) {
		if (term->config == config) {
			add_term(rate, cpu, term);
			found = true;
		}
	}
	return found;
}

/*
 * Returns false if @config is none of these events. With @any_thread the siblings' are added. Under
 * "tasks" a CPU has only its own clocks, which then stand for theirs: the core's sum is still right.
 */
bool lab_pipeline_rate(int cpu, u64 config, bool any_thread, struct lab_rate *rate)
{
	int first = any_thread ? rounddown(cpu, lab_threads_per_core) : cpu, i;

	*rate = (struct lab_rate){};
	for (i = 0; i < (any_thread ? lab_threads_per_core : 1); i++)
		if (!add_event(rate, first + i, config))
			return false;
	return true;
}
