// SPDX-License-Identifier: GPL-2.0-only
/*
 * The CHAs, UPI links and memory controllers of Skylake-SP and Ice Lake-SP. Registers
 * follow arch/x86/events/intel/uncore_snbep.c, and events perf's uncore-*.json.
 */
#include <linux/bitfield.h>
#include <linux/perf_event.h>

#include "uncore.h"

#define CODE(config)	((u8)(config))
#define UMASK(config)	((u8)((config) >> 8))
#define CONDITIONS	(ARCH_PERFMON_EVENTSEL_EDGE | ARCH_PERFMON_EVENTSEL_INV | ARCH_PERFMON_EVENTSEL_CMASK)

#define CHA_MHZ		1600
#define UPI_MHZ		1300
#define IMC_MHZ		1200
#define FLITS_PER_LINE	9
#define HEADER_FLITS	3	/* in each direction, for a line that crosses in either */
#define READ_QUEUE_TICKS 36

#define HITS		(BIT(LAB_CACHE) | BIT(LAB_PEER_CACHE))
#define LOCAL_MISSES	(LAB_SOCKET_DRAM | BIT(LAB_CLUSTER_CACHE))

/* What an event selects in the table of requests (TOR). */
struct selection { unsigned long requests, suppliers; };

static unsigned long suppliers_of(bool hits, bool misses, bool local, bool remote)
{
	return (hits && local ? HITS : 0) | (misses && local ? LOCAL_MISSES : 0) |
	       (misses && remote ? LAB_OTHER_SOCKET : 0);
}

/* The L2's prefetches have the opcodes of demand requests. */
static unsigned long skylake_requests(unsigned int opcode)
{
	switch (opcode) {
	case 0x200:
		return LAB_RFOS;
	case 0x201:
		return BIT(LAB_DEMAND_CODE);
	case 0x202:
		return BIT(LAB_DEMAND_READ) | BIT(LAB_PREFETCH_READ);
	default:
		return 0;
	}
}

static struct selection skylake_selection(u64 config, u64 filter)
{
	bool remote = filter & BIT_ULL(32), local = filter & BIT_ULL(33), any_opcode = filter & BIT_ULL(35);

	return (struct selection){
		any_opcode ? LAB_ANY_REQUEST : skylake_requests(FIELD_GET(GENMASK_ULL(50, 41), filter)) |
					       skylake_requests(FIELD_GET(GENMASK_ULL(60, 51), filter)),
		suppliers_of(UMASK(config) & 0x10, UMASK(config) & 0x20, local, remote),
	};
}

static unsigned long icelake_requests(unsigned int opcode)
{
	switch (opcode) {
	case 0x100:
		return BIT(LAB_DEMAND_RFO);
	case 0x101:
		return BIT(LAB_DEMAND_CODE);
	case 0x102:
		return BIT(LAB_DEMAND_READ);
	case 0x110:
		return BIT(LAB_PREFETCH_RFO);
	case 0x112:
		return BIT(LAB_PREFETCH_READ);
	default:
		return 0;
	}
}

static struct selection icelake_selection(u64 config)
{
	const u32 ddr = BIT(2), any_target = GENMASK(6, 2), by_opcode = BIT(9);
	u32 extension = config >> 32;
	struct selection selected = {
		extension & by_opcode ? icelake_requests(FIELD_GET(GENMASK(21, 11), extension)) : LAB_ANY_REQUEST,
		suppliers_of(extension & BIT(0), extension & BIT(1), extension & BIT(7), extension & BIT(8)),
	};

	if ((extension & any_target) != any_target)
		selected.suppliers &= extension & ddr ? LAB_SOCKET_DRAM | BIT(LAB_REMOTE_DRAM) : 0;
	return selected;
}

static bool is_skylake(void)
{
	return lab_model(0)->uncore == LAB_SKYLAKE_UNCORE;
}

static void add_requests(struct lab_flow *flow, u64 config, u64 filter, bool occupancy)
{
	struct selection selected = is_skylake() ? skylake_selection(config, filter) : icelake_selection(config);
	const u8 from_cores = BIT(0);
	int s;

	if (!(UMASK(config) & from_cores))
		return;
	for_each_set_bit(s, &selected.suppliers, LAB_SUPPLIERS)
		lab_flow_add(flow, LAB_OWN, selected.requests, BIT(s),
			     occupancy ? LAB_LATENCY_NS(s) * CHA_MHZ / 10 : 100);
}

static void add_dram(struct lab_flow *flow, bool writes, unsigned int percent)
{
	lab_flow_dram(flow, LAB_OWN, writes, percent);
	lab_flow_dram(flow, LAB_OTHER, writes, percent);
}

static bool decode_cha(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow)
{
	int bit;

	if (config & CONDITIONS)
		return false;
	lab_flow_spread(flow, box->index, box->unit->boxes);
	switch (CODE(config)) {
	case 0x00:
		flow->ticks_per_second = CHA_MHZ * LAB_MHZ;
		return true;
	case 0x35:			/* TOR_INSERTS */
	case 0x36:			/* TOR_OCCUPANCY */
		add_requests(flow, config, filter, CODE(config) == 0x36);
		return true;
	case 0x50:			/* REQUESTS: local and remote reads, local and remote writes */
		for (bit = 0; bit < 4; bit++)
			if (UMASK(config) & BIT(bit))
				lab_flow_dram(flow, bit % 2 ? LAB_OTHER : LAB_OWN, bit >= 2, 100);
		return true;
	case 0x59:			/* IMC_READS_COUNT */
	case 0x5b:			/* IMC_WRITES_COUNT */
		add_dram(flow, CODE(config) == 0x5b, UMASK(config) & BIT(0) ? 100 : 0);
		return true;
	default:
		return false;
	}
}

static bool decode_upi(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow)
{
	const u8 all_data = 0x0f, non_data = 0x97;
	bool flits = CODE(config) == 0x02 || CODE(config) == 0x03;

	if (config & CONDITIONS)
		return false;
	lab_flow_spread(flow, box->index, box->unit->boxes);
	if (CODE(config) == 0x01) {
		flow->ticks_per_second = UPI_MHZ * LAB_MHZ;
	} else if (flits && UMASK(config) == all_data) {
		lab_flow_link(flow, CODE(config) == 0x02, 100 * FLITS_PER_LINE);
	} else if (flits && UMASK(config) == non_data) {
		lab_flow_link(flow, true, 100 * HEADER_FLITS);
		lab_flow_link(flow, false, 100 * HEADER_FLITS);
	} else {
		return false;
	}
	return true;
}

static bool decode_imc(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow)
{
	const u8 plain_reads = 0x01, plain_writes = is_skylake() ? 0x04 : 0x10;

	if (config & CONDITIONS)
		return false;
	/* Linux gives each of Ice Lake's four controllers three channels, and it has two. */
	if (is_skylake())
		lab_flow_spread(flow, box->index, box->unit->boxes);
	else if (box->index % 3 < 2)
		lab_flow_spread(flow, box->index - box->index / 3, 8);
	else
		return true;

	switch (CODE(config)) {
	case 0x00:
		flow->ticks_per_second = IMC_MHZ * LAB_MHZ;
		return true;
	case LAB_FIXED_EVENT:		/* on Ice Lake, half the DRAM clock */
		flow->ticks_per_second = IMC_MHZ * LAB_MHZ / (is_skylake() ? 1 : 2);
		return true;
	case 0x04:			/* CAS_COUNT */
		add_dram(flow, false, UMASK(config) & plain_reads ? 100 : 0);
		add_dram(flow, true, UMASK(config) & plain_writes ? 100 : 0);
		return true;
	case 0x10:			/* RPQ_INSERTS */
	case 0x80:			/* RPQ_OCCUPANCY */
		if (is_skylake())
			add_dram(flow, false, CODE(config) == 0x80 ? 100 * READ_QUEUE_TICKS : 100);
		return is_skylake();
	default:
		return false;
	}
}

#define BOX(box, first_control, stride, first_counter, width)					\
	.freezes = true, .box_control = box, .enable = ARCH_PERFMON_EVENTSEL_ENABLE,		\
	.control = first_control, .control_stride = stride, .counter = first_counter, .counter_stride = width

static struct lab_intel_uncore skylake = {
	.cha = { "uncore_cha", 0, 4, .decode = decode_cha, .layout = { BOX(0, 1, 1, 8, 1), .filter = 6 } },
	.upi = { "uncore_upi", 3, 4, .decode = decode_upi, .layout = { BOX(0x378, 0x350, 8, 0x318, 8) } },
	.imc = { "uncore_imc", 6, 4, .decode = decode_imc,
		 .layout = { BOX(0xf4, 0xd8, 4, 0xa0, 8), .fixed_control = 0xf0, .fixed_counter = 0xd0 } },
};

static struct lab_intel_uncore icelake = {
	.cha = { "uncore_cha", 0, 4, .decode = decode_cha, .layout = { BOX(0, 1, 1, 8, 1) } },
	.upi = { "uncore_upi", 3, 4, .decode = decode_upi, .layout = { BOX(0x318, 0x350, 8, 0x320, 8) } },
	.imc = { "uncore_imc", 12, 4, .decode = decode_imc,
		 .layout = { BOX(0, 0x40, 4, 0x08, 8), .fixed_control = 0x54, .fixed_counter = 0x38 } },
};

struct lab_intel_uncore *lab_intel_uncore(void)
{
	return is_skylake() ? &skylake : &icelake;
}

bool lab_has_intel_uncore(void)
{
	return !lab_core_only && (is_skylake() || lab_model(0)->uncore == LAB_ICELAKE_UNCORE);
}
