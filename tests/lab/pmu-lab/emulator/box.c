// SPDX-License-Identifier: GPL-2.0-only
/* The registers of an uncore box, whichever bus leads to them. Any CPU may use them. */
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "uncore.h"

#define MAX_UNITS	3
#define KNOWN_EVENTS	64
#define COUNTER_MASK	GENMASK_ULL(47, 0)
#define RESET_CONTROLS	BIT(0)
#define RESET_COUNTERS	BIT(1)
#define FREEZE		BIT(8)

struct lab_box_counter {
	u64 control, value;
	bool running;
	u64 settled;			/* the flow's count when value was last brought up to date */
	struct lab_flow flow;
};

struct lab_known_event {
	u64 config, filter;
	struct lab_flow flow;
};

static const struct lab_unit *units[MAX_UNITS];
static unsigned int unit_count;
static DEFINE_RAW_SPINLOCK(box_lock);

/* The fixed counter follows the others. */
static unsigned int all_counters(const struct lab_unit *unit)
{
	return unit->counters + !!unit->layout.fixed_counter;
}

void __init lab_add_unit(struct lab_unit *unit)
{
	unsigned int i, per_socket = unit->per_node ? lab_nodes_per_socket : 1;
	unsigned int count = lab_sockets * per_socket * unit->boxes;

	unit->box = kcalloc(count, sizeof(*unit->box), GFP_KERNEL | __GFP_NOFAIL);
	for (i = 0; i < count; i++) {
		struct lab_box *box = &unit->box[i];

		box->unit = unit;
		box->index = i % unit->boxes;
		box->node = i / unit->boxes;
		box->socket = box->node / per_socket;
		box->counter = kcalloc(all_counters(unit), sizeof(*box->counter), GFP_KERNEL);
		box->known = kmalloc_array(KNOWN_EVENTS, sizeof(*box->known), GFP_KERNEL);
		BUG_ON(!box->counter || !box->known);
	}
	units[unit_count++] = unit;
}

/* NULL if the machine has no such box. */
struct lab_box *lab_box(const struct lab_unit *unit, int socket_or_node, unsigned int index)
{
	return unit->box && index < unit->boxes ? &unit->box[socket_or_node * unit->boxes + index] : NULL;
}

static void decode(const struct lab_box *box, u64 config, u64 filter, struct lab_flow *flow)
{
	lab_flow_start(flow, box->socket);
	if (!box->unit->decode(box, config, filter, flow))
		flow->ticks_per_second = (10 + box->socket + box->index) * 100 * (100 + hash_64(config, 10));
	lab_flow_finish(flow);
}

/* Decoding takes tens of microseconds, which every switch of events would lose from the counts. */
static const struct lab_flow *flow_of(struct lab_box *box, u64 config)
{
	struct lab_known_event *event;

	for (event = box->known; event < box->known + min_t(u64, box->decoded, KNOWN_EVENTS); event++)
		if (event->config == config && event->filter == box->filter)
			return &event->flow;

	event = &box->known[box->decoded++ % KNOWN_EVENTS];
	event->config = config;
	event->filter = box->filter;
	decode(box, config, box->filter, &event->flow);
	return &event->flow;
}

static void settle(struct lab_box_counter *c)
{
	if (c->running) {
		u64 now = lab_flow_count(&c->flow);

		c->value += now - c->settled;
		c->settled = now;
	}
}

/* Make counter @i follow the control registers from now on. */
static void reprogram(struct lab_box *box, unsigned int i)
{
	const struct lab_fault *fault = lab_fault();
	struct lab_box_counter *c = &box->counter[i];
	u64 enable = box->unit->layout.enable;
	u64 config = i < box->unit->counters ? c->control & ~enable : LAB_FIXED_EVENT;

	settle(c);
	c->running = c->control & enable && !box->frozen &&
		     !(fault->stuck && (u8)config == fault->stuck_code);
	if (!c->running)
		return;
	c->flow = *flow_of(box, config);
	c->settled = lab_flow_count(&c->flow);
}

static void control_box(struct lab_box *box, u64 command)
{
	unsigned int i;

	box->frozen = command & FREEZE;
	for (i = 0; i < all_counters(box->unit); i++) {
		if (command & RESET_CONTROLS)
			box->counter[i].control = 0;
		reprogram(box, i);
		if (command & RESET_COUNTERS)
			box->counter[i].value = 0;
	}
}

static int access_counter(struct lab_box *box, u32 offset, u64 *value, bool write)
{
	const struct lab_box_layout *layout = &box->unit->layout;
	unsigned int i;

	for (i = 0; i < all_counters(box->unit); i++) {
		struct lab_box_counter *c = &box->counter[i];
		bool fixed = i == box->unit->counters;

		if (offset == (fixed ? layout->fixed_counter : layout->counter + i * layout->counter_stride)) {
			settle(c);
			if (write)
				c->value = *value;
			*value = c->value & COUNTER_MASK;
			return 0;
		}
		if (offset == (fixed ? layout->fixed_control : layout->control + i * layout->control_stride)) {
			if (write) {
				c->control = *value;
				reprogram(box, i);
			}
			*value = c->control;
			return 0;
		}
	}
	return -EIO;
}

/* Fails if there is no such box or register. */
int lab_access_box(struct lab_box *box, u32 offset, u64 *value, bool write)
{
	const struct lab_box_layout *layout;
	unsigned long flags;
	int err = 0;

	if (!box)
		return -EIO;
	layout = &box->unit->layout;
	raw_spin_lock_irqsave(&box_lock, flags);
	if (layout->freezes && offset == layout->box_control) {
		if (write)
			control_box(box, *value);
		*value = box->frozen ? FREEZE : 0;
	} else if (layout->filter && offset == layout->filter) {
		/* The register is the upper half of perf's config1. */
		if (write) {
			box->filter = *value << 32;
			control_box(box, box->frozen ? FREEZE : 0);
		}
		*value = box->filter >> 32;
	} else {
		err = access_counter(box, offset, value, write);
	}
	raw_spin_unlock_irqrestore(&box_lock, flags);
	return err;
}

u64 lab_box_truth(const struct lab_box *box, u64 config, u64 filter)
{
	struct lab_flow flow;

	decode(box, config, filter, &flow);
	return lab_flow_count(&flow);
}

/* The count of the box that serves @cpu, or the sum of all that do if @pmu has no number. */
int lab_uncore_truth(const char *pmu, int cpu, u64 config, u64 filter, u64 *count)
{
	unsigned int u, i, number = 0;

	for (u = 0; u < unit_count; u++) {
		const struct lab_unit *unit = units[u];
		int place = unit->per_node ? lab_node(cpu) : lab_socket(cpu);
		const char *rest = pmu + str_has_prefix(pmu, unit->name);

		if (rest == pmu || (*rest && (*rest != '_' || kstrtouint(rest + 1, 10, &number))))
			continue;
		/* AMD's driver numbers the boxes of all sockets in one run. */
		if (*rest && lab_model(cpu)->amd)
			number -= place * unit->boxes;
		if (number >= unit->boxes)
			break;

		*count = 0;
		for (i = 0; i < unit->boxes; i++)
			if (!*rest || i == number)
				*count += lab_box_truth(lab_box(unit, place, i), config, filter);
		return 0;
	}
	return -EINVAL;
}
