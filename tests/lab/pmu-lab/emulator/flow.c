// SPDX-License-Identifier: GPL-2.0-only
/* The CPUs' traffic as a socket sees it. Each RFO that DRAM supplies is written back to it once. */
#include <linux/cpumask.h>
#include <linux/math64.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "uncore.h"

#define FIRST_BOX_SHARE 20

u64 lab_cpus_of_node(int node)
{
	unsigned int each = nr_cpu_ids / (lab_sockets * lab_nodes_per_socket);

	return GENMASK_ULL(each - 1, 0) << (node * each);
}

void lab_flow_start(struct lab_flow *flow, int socket)
{
	int node;

	memset(flow, 0, sizeof(*flow));
	flow->share = flow->of = 1;
	for (node = 0; node < lab_sockets * lab_nodes_per_socket; node++)
		flow->cpus[node / lab_nodes_per_socket == socket ? LAB_OWN : LAB_OTHER] |=
			lab_cpus_of_node(node);
}

void lab_flow_add(struct lab_flow *flow, enum lab_side side, unsigned long requests,
		  unsigned long suppliers, unsigned int percent)
{
	int r, s;

	for_each_set_bit(r, &requests, LAB_TRANSFERS)
		for_each_set_bit(s, &suppliers, LAB_SUPPLIERS)
			flow->percent[side][r][s] += percent;
}

/* The lines that one side reads from this socket's DRAM, or writes to it. */
void lab_flow_dram(struct lab_flow *flow, enum lab_side side, bool writes, unsigned int percent)
{
	lab_flow_add(flow, side, writes ? LAB_WRITES : LAB_ANY_REQUEST,
		     side == LAB_OWN ? LAB_SOCKET_DRAM : BIT(LAB_REMOTE_DRAM), percent);
}

/* The lines that this socket sends to the other, or receives from it. */
void lab_flow_link(struct lab_flow *flow, bool sent, unsigned int percent)
{
	lab_flow_add(flow, sent ? LAB_OTHER : LAB_OWN, LAB_ANY_REQUEST, LAB_OTHER_SOCKET, percent);
	lab_flow_add(flow, sent ? LAB_OWN : LAB_OTHER, LAB_WRITES, BIT(LAB_REMOTE_DRAM), percent);
}

/* The shares are unequal, so that one box cannot stand for the others. */
void lab_flow_spread(struct lab_flow *flow, unsigned int index, unsigned int among)
{
	flow->share = index < among ? FIRST_BOX_SHARE + index : 0;
	flow->of = among * FIRST_BOX_SHARE + among * (among - 1) / 2;
}

static const unsigned int *weights(const struct lab_flow *flow, int cpu, enum lab_request request)
{
	int side;

	for (side = 0; side < LAB_SIDES; side++) {
		const unsigned int *percent = flow->percent[side][request];

		if (flow->cpus[side] & BIT_ULL(cpu) &&
		    memchr_inv(percent, 0, LAB_SUPPLIERS * sizeof(*percent)))
			return percent;
	}
	return NULL;
}

void lab_flow_finish(struct lab_flow *flow)
{
	int cpu, request, clock;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		for (request = 0; request < LAB_REQUESTS; request++) {
			const unsigned int *percent = weights(flow, cpu, request);
			struct lab_rate rate;

			if (!percent)
				continue;
			rate = lab_weighted_rate(cpu, BIT(request), percent);
			for (clock = 0; clock < LAB_CLOCKS; clock++)
				flow->synthetic.per_second[clock] += rate.per_second[clock];
		}
	}
}

static u64 sampled_count(const struct lab_flow *flow)
{
	u64 count = 0;
	int cpu, request;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		for (request = 0; request < LAB_TRANSFERS; request++) {
			const unsigned int *percent = weights(flow, cpu, request);
			struct lab_rate rate = { .requests = BIT(request) };

			if (!percent)
				continue;
			memcpy(rate.weight, percent, sizeof(rate.weight));
			count += lab_sampled_count(cpu, &rate);
		}
	}
	return count;
}

/* The true count since boot. */
u64 lab_flow_count(const struct lab_flow *flow)
{
	struct lab_time now = lab_now(0);	/* requests use none of a CPU's own clocks */
	u64 billionths = 0, count = lab_count_carrying(&flow->synthetic, &now, &billionths);

	if (lab_has_followed_tasks())
		count += sampled_count(flow);
	return mul_u64_u64_div_u64(count, flow->share, flow->of) +
	       mul_u64_u64_div_u64(flow->ticks_per_second, now.ns[LAB_WALL], NSEC_PER_SEC);
}

u64 lab_dram_lines(int socket, bool writes)
{
	struct lab_flow flow;

	lab_flow_start(&flow, socket);
	lab_flow_dram(&flow, LAB_OWN, writes, 100);
	lab_flow_dram(&flow, LAB_OTHER, writes, 100);
	lab_flow_finish(&flow);
	return lab_flow_count(&flow);
}

u64 lab_link_lines(int socket, bool sent)
{
	struct lab_flow flow;

	lab_flow_start(&flow, socket);
	lab_flow_link(&flow, sent, 100);
	lab_flow_finish(&flow);
	return lab_flow_count(&flow);
}
