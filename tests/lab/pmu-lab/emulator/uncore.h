/* SPDX-License-Identifier: GPL-2.0-only */
/* What counts for a whole socket or L3. There are at most two sockets. */
#ifndef PMU_LAB_UNCORE_H
#define PMU_LAB_UNCORE_H

#include "lab.h"

#define LAB_MAX_SOCKETS		2
#define LAB_LINE_BYTES		64
#define LAB_MHZ			1000000ULL

/* The uncore takes lab_latency as cycles of 2 GHz. */
#define LAB_LATENCY_NS(supplier) (lab_latency[supplier] / 2)

#define LAB_RFOS		(BIT(LAB_DEMAND_RFO) | BIT(LAB_PREFETCH_RFO))
#define LAB_WRITES		(LAB_RFOS | BIT(LAB_STREAMING_WRITE))
#define LAB_SOCKET_DRAM		(BIT(LAB_LOCAL_DRAM) | BIT(LAB_CLUSTER_DRAM))
#define LAB_OTHER_SOCKET	(BIT(LAB_REMOTE_DRAM) | BIT(LAB_REMOTE_CACHE))

/* Whose requests: those of the CPUs that a box serves, or those of the other socket. */
enum lab_side { LAB_OWN, LAB_OTHER, LAB_SIDES };

/* What an uncore event sees: a weighted sum of the CPUs' requests, and of time. */
struct lab_flow {
	u64 cpus[LAB_SIDES];		/* masks */
	unsigned int percent[LAB_SIDES][LAB_TRANSFERS][LAB_SUPPLIERS];
	u64 ticks_per_second;
	unsigned int share, of;		/* this box's part of the requests */
	struct lab_rate synthetic;	/* set by lab_flow_finish() */
};

/* Register offsets within a box. */
struct lab_box_layout {
	u32 control, control_stride, counter, counter_stride;
	u64 enable;
	bool freezes;			/* it has a box control */
	u32 box_control;
	u32 filter, fixed_control, fixed_counter;	/* 0 if there is none */
};

struct lab_box;

/* A kind of box. */
struct lab_unit {
	const char *name;		/* of its PMUs, without the number */
	unsigned int boxes;		/* in each socket */
	unsigned int counters;
	bool per_node;			/* the boxes are those of each NUMA node instead */
	struct lab_box_layout layout;
	/* Fills in the flow. Returns false for an event that is not modelled. */
	bool (*decode)(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow);
	struct lab_box *box;		/* set by lab_add_unit() */
};

struct lab_box {
	const struct lab_unit *unit;
	unsigned int socket, node, index;	/* the node only if the unit is per_node */
	bool frozen;
	u64 filter;
	struct lab_box_counter *counter;
	struct lab_known_event *known;	/* the last of the events that it has decoded */
	u64 decoded;
};

/* The config by which Intel's driver asks for a box's fixed counter. */
#define LAB_FIXED_EVENT 0xff

/* flow.c */
u64 lab_cpus_of_node(int node);
void lab_flow_start(struct lab_flow *flow, int socket);
void lab_flow_add(struct lab_flow *flow, enum lab_side side, unsigned long requests,
		  unsigned long suppliers, unsigned int percent);
void lab_flow_dram(struct lab_flow *flow, enum lab_side side, bool writes, unsigned int percent);
void lab_flow_link(struct lab_flow *flow, bool sent, unsigned int percent);
void lab_flow_spread(struct lab_flow *flow, unsigned int index, unsigned int among);
void lab_flow_finish(struct lab_flow *flow);
u64 lab_flow_count(const struct lab_flow *flow);
u64 lab_dram_lines(int socket, bool writes);
u64 lab_link_lines(int socket, bool sent);

/* box.c */
void lab_add_unit(struct lab_unit *unit);
struct lab_box *lab_box(const struct lab_unit *unit, int socket_or_node, unsigned int index);
int lab_access_box(struct lab_box *box, u32 offset, u64 *value, bool write);
u64 lab_box_truth(const struct lab_box *box, u64 config, u64 filter);
int lab_uncore_truth(const char *pmu, int cpu, u64 config, u64 filter, u64 *count);

/* intel_uncore.c */
struct lab_intel_uncore { struct lab_unit cha, upi, imc; };
struct lab_intel_uncore *lab_intel_uncore(void);

/* intel_buses.c */
int lab_access_intel_uncore(u32 msr, u64 *value, bool write);

/* amd_uncore.c */
int lab_access_amd_uncore(u32 msr, u64 *value, bool write);
u32 lab_amd_uncore_counter(u32 rdpmc_index);
void lab_amd_uncore_cpuid(u32 *ebx, u32 *ecx);

/* energy.c. The domains have the numbers of their perf events. */
enum lab_domain { LAB_CORES = 1, LAB_PACKAGE, LAB_DRAM, LAB_DOMAINS };
u64 lab_nanojoules(int socket, enum lab_domain domain);
int lab_energy_truth(int cpu, u64 config, u64 *count);
void lab_wrap_energy_within(unsigned int seconds);
int lab_read_energy(u32 msr, u64 *value);

#endif
