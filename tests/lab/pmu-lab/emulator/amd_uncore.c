// SPDX-License-Identifier: GPL-2.0-only
/*
 * Zen's L3, data fabric and memory controllers. Registers follow
 * arch/x86/events/amd/uncore.c, and events perf's lists for amdzen3 to amdzen5.
 */
#include <linux/bitfield.h>
#include <linux/perf_event.h>
#include <linux/smp.h>

#include "uncore.h"

#define L3_MSRS		0xc0010230
#define FABRIC_MSRS	0xc0010240
#define UMC_MSRS	0xc0010800

#define SLICES		8
#define SAMPLED_PERCENT	10
#define LINKS		4
#define CHANNELS	12
#define ZEN3_CHANNELS	8
#define UMC_MHZ		2400

#define MISSES		(BIT(LAB_PEER_CACHE) | LAB_SOCKET_DRAM | LAB_OTHER_SOCKET)

static bool is_zen3(void)
{
	return lab_model(0)->uncore == LAB_ZEN3_UNCORE;
}

/* As in the core's events, near and far are NUMA nodes. */
static unsigned long sampled_suppliers(u8 umask)
{
	return (umask & BIT(0) ? BIT(LAB_LOCAL_DRAM) : 0) |
	       (umask & BIT(1) ? BIT(LAB_CLUSTER_DRAM) | BIT(LAB_REMOTE_DRAM) : 0) |
	       (umask & BIT(2) ? BIT(LAB_PEER_CACHE) : 0) | (umask & BIT(3) ? BIT(LAB_REMOTE_CACHE) : 0);
}

static void select_cores(const struct lab_box *box, u64 config, struct lab_flow *flow)
{
	u64 cpus = lab_cpus_of_node(box->node);

	/* Without a thread mask, the driver asks for all cores and slices. */
	if (config & AMD64_L3_F19H_THREAD_MASK) {
		if (!(config & AMD64_L3_EN_ALL_CORES))
			cpus &= BIT_ULL(__ffs64(cpus)) << FIELD_GET(AMD64_L3_COREID_MASK, config);
		if (!(config & AMD64_L3_EN_ALL_SLICES))
			flow->of = SLICES;
	}
	flow->cpus[LAB_OWN] = cpus;
}

static void add_own(struct lab_flow *flow, unsigned long suppliers, unsigned int percent)
{
	lab_flow_add(flow, LAB_OWN, LAB_ANY_REQUEST, suppliers, percent);
}

static bool decode_l3(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow)
{
	u8 code = config, umask = config >> 8;
	unsigned long suppliers = is_zen3() ? MISSES : sampled_suppliers(umask);
	int s;

	select_cores(box, config, flow);
	if (code == 0x04) {				/* l3_lookup_state */
		add_own(flow, MISSES, umask & 0x01 ? 100 : 0);
		add_own(flow, BIT(LAB_CCX_CACHE), umask & 0xfe ? 100 : 0);
		add_own(flow, BIT(LAB_CACHE), umask & 0xfe ? LAB_ZEN_L3_PERCENT : 0);
	} else if (code == 0x9a && is_zen3()) {		/* xi_ccx_sdp_req1 */
		add_own(flow, suppliers, 100);
	} else if (code == 0x90 && is_zen3()) {		/* xi_sys_fill_latency, in 16 cycles */
		for_each_set_bit(s, &suppliers, LAB_SUPPLIERS)
			add_own(flow, BIT(s), 100 * lab_latency[s] / 16);
	} else if (code == 0xad && !is_zen3()) {	/* l3_xi_sampled_latency_requests */
		add_own(flow, suppliers, SAMPLED_PERCENT);
	} else if (code == 0xac && !is_zen3()) {	/* l3_xi_sampled_latency, in 10 ns */
		for_each_set_bit(s, &suppliers, LAB_SUPPLIERS)
			add_own(flow, BIT(s), SAMPLED_PERCENT * LAB_LATENCY_NS(s) / 10);
	} else {
		return false;
	}
	return true;
}

static void add_dram(struct lab_flow *flow, bool reads, bool writes, unsigned int percent)
{
	int side;

	for (side = 0; side < LAB_SIDES; side++) {
		lab_flow_dram(flow, side, false, reads ? percent : 0);
		lab_flow_dram(flow, side, true, writes ? percent : 0);
	}
}

/* The upper bits of a fabric event's code choose a component, and the lower six its event. */
struct fabric_event { unsigned int component, event, umask; };

static bool decode_zen3_fabric(struct fabric_event e, struct lab_flow *flow)
{
	const unsigned int first_link = 0x1f;

	if (e.event == 0x07 && e.umask == 0x38 && e.component < ZEN3_CHANNELS) {
		lab_flow_spread(flow, e.component, ZEN3_CHANNELS);
		add_dram(flow, true, true, 100);
	} else if (e.event == 0x07 && e.umask == 0x02 && e.component - first_link < LINKS) {
		lab_flow_spread(flow, e.component - first_link, LINKS);
		lab_flow_link(flow, true, 200);		/* in beats of 32 bytes */
	} else {
		return false;
	}
	return true;
}

/* A die, which is a node here, has two interfaces. It receives beats of 32 bytes, and sends 64. */
static void add_die(struct lab_flow *flow, int node, unsigned int interface, bool sent, bool local, bool remote)
{
	unsigned long suppliers = (local ? MISSES & ~LAB_OTHER_SOCKET : 0) | (remote ? LAB_OTHER_SOCKET : 0);

	flow->cpus[LAB_OWN] = lab_cpus_of_node(node);
	lab_flow_spread(flow, interface, 2);
	if (sent)
		lab_flow_add(flow, LAB_OWN, LAB_WRITES, suppliers & (LAB_SOCKET_DRAM | BIT(LAB_REMOTE_DRAM)), 100);
	else
		add_own(flow, suppliers, 200);
}

static bool decode_fabric(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow)
{
	const unsigned int first_die = 0x10, dies = 8;
	const unsigned int first_link = lab_model(0)->uncore == LAB_ZEN4_UNCORE ? 0x2d : 0x35, link_events = 8;
	unsigned int code = (u8)config | FIELD_GET(GENMASK_ULL(37, 32), config) << 8;
	struct fabric_event e = { code >> 6, code & 0x3f, (u8)(config >> 8) | FIELD_GET(GENMASK(27, 24), config) << 8 };
	bool write = e.umask & BIT(0), local = e.umask & BIT(10), remote = e.umask & BIT(11);
	unsigned int die = e.component - first_die;

	if (is_zen3())
		return decode_zen3_fabric(e, flow);

	if (e.event == 0x1f && e.component < CHANNELS) {
		lab_flow_spread(flow, e.component, CHANNELS);
		lab_flow_dram(flow, LAB_OWN, write, local ? 100 : 0);
		lab_flow_dram(flow, LAB_OTHER, write, remote ? 100 : 0);
	} else if (e.event >= 0x1e && e.event <= 0x1f && die < dies) {
		if (die < lab_nodes_per_socket)
			add_die(flow, box->socket * lab_nodes_per_socket + die, e.event - 0x1e, write, local, remote);
	} else if (e.event == 0x1f && e.component - first_link < link_events && (e.umask | 1) == 0xf3f) {
		lab_flow_spread(flow, e.component - first_link, LINKS);
		lab_flow_link(flow, e.umask == 0xf3e, 100);
	} else {
		return false;
	}
	return true;
}

static bool decode_umc(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow)
{
	bool reads = !(config & BIT(9)), writes = !(config & BIT(8));

	lab_flow_spread(flow, box->index, CHANNELS);
	switch ((u8)config) {
	case 0x00:
		flow->ticks_per_second = UMC_MHZ * LAB_MHZ;
		return true;
	case 0x05:			/* activate and precharge: the other lines are in an open row */
	case 0x06:
		add_dram(flow, reads, writes, 40);
		return true;
	case 0x0a:			/* CAS */
		add_dram(flow, reads, writes, 100);
		return true;
	case 0x14:			/* data slots: a burst has 16 */
		add_dram(flow, reads, writes, 1600);
		return true;
	default:
		return false;
	}
}

#define ALTERNATING(bit) { .control = 0, .control_stride = 2, .counter = 1, .counter_stride = 2, .enable = BIT(bit) }

static struct lab_unit l3 = { "amd_l3", 1, 6, .per_node = true, .layout = ALTERNATING(22), .decode = decode_l3 };
static struct lab_unit fabric = { "amd_df", 1, 16, .layout = ALTERNATING(22), .decode = decode_fabric };
static struct lab_unit umc = { "amd_umc", CHANNELS, 4, .layout = ALTERNATING(31), .decode = decode_umc };

int lab_access_amd_uncore(u32 msr, u64 *value, bool write)
{
	u32 each = 2 * umc.counters, offset = msr - UMC_MSRS;
	int cpu = raw_smp_processor_id();

	if (msr - L3_MSRS < 2 * l3.counters)
		return lab_access_box(lab_box(&l3, lab_node(cpu), 0), msr - L3_MSRS, value, write);
	if (msr - FABRIC_MSRS < 2 * fabric.counters)
		return lab_access_box(lab_box(&fabric, lab_socket(cpu), 0), msr - FABRIC_MSRS, value, write);
	if (offset < CHANNELS * each)
		return lab_access_box(lab_box(&umc, lab_socket(cpu), offset / each), offset % each, value, write);
	return -EIO;
}

/* RDPMC has the core's six counters, four of the fabric, the L3's six, and the fabric's others. */
u32 lab_amd_uncore_counter(u32 rdpmc_index)
{
	if (rdpmc_index >= 10 && rdpmc_index < 16)
		return L3_MSRS + 2 * (rdpmc_index - 10) + 1;
	return FABRIC_MSRS + 2 * (rdpmc_index - (rdpmc_index < 10 ? 6 : 12)) + 1;
}

/* Adds to leaf 0x80000022. */
void lab_amd_uncore_cpuid(u32 *ebx, u32 *ecx)
{
	if (umc.box) {
		*ebx |= fabric.counters << 10 | umc.boxes * umc.counters << 16;
		*ecx = BIT(umc.boxes) - 1;
	}
}

static int __init add_amd_uncore(void)
{
	if (!IS_ENABLED(CONFIG_PERF_EVENTS_AMD_UNCORE) || !lab_model(0)->amd || lab_core_only)
		return 0;
	if (is_zen3())
		fabric.counters = 4;
	else
		lab_add_unit(&umc);
	lab_add_unit(&fabric);
	lab_add_unit(&l3);
	return 0;
}
fs_initcall(add_amd_uncore);		/* before the driver */
