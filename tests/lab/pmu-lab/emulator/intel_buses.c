// SPDX-License-Identifier: GPL-2.0-only
/* How Intel's uncore driver finds and reaches the boxes: MSRs, a PCI bus in each socket, and MMIO. */
#include <linux/pci.h>
#include <linux/smp.h>

#include "uncore.h"

#define CHA_MSRS	0xe00
#define MAX_CHAS	18		/* after these, Ice Lake's MSRs have gaps */
#define DOMAIN		1		/* QEMU's host bridge claims all buses of domain 0 */

/* Ice Lake's memory controllers. A socket has a window, and a controller a part of that. */
#define FIRST_WINDOW		0x1000
#define WINDOW_SHIFT		23
#define CONTROLLER_SHIFT	18
#define CONTROLLERS		4
#define CHANNELS		3
#define FIRST_CHANNEL		0x22800
#define CHANNEL_SIZE		0x4000

enum role { UBOX, CAPABILITIES, UPI, IMC, IMC_WINDOWS };

struct function {
	u16 id;
	u8 devfn;
	enum role role;
	unsigned int index;
};

static const struct function skylake_functions[] = {
	{ 0x2014, PCI_DEVFN(8, 0), UBOX },
	{ 0x2083, PCI_DEVFN(30, 3), CAPABILITIES },
	{ 0x2042, PCI_DEVFN(10, 2), IMC, 0 },
	{ 0x2046, PCI_DEVFN(10, 6), IMC, 1 },
	{ 0x204a, PCI_DEVFN(11, 2), IMC, 2 },
	{ 0x2042, PCI_DEVFN(12, 2), IMC, 3 },
	{ 0x2046, PCI_DEVFN(12, 6), IMC, 4 },
	{ 0x204a, PCI_DEVFN(13, 2), IMC, 5 },
	{ 0x2058, PCI_DEVFN(14, 0), UPI, 0 },
	{ 0x2058, PCI_DEVFN(15, 0), UPI, 1 },
	{ 0x2058, PCI_DEVFN(16, 0), UPI, 2 },
	{}
};

static const struct function icelake_functions[] = {
	{ 0x3450, PCI_DEVFN(0, 0), UBOX },
	{ 0x3451, PCI_DEVFN(0, 1), IMC_WINDOWS },
	{ 0x345b, PCI_DEVFN(30, 3), CAPABILITIES },
	{ 0x3441, PCI_DEVFN(2, 1), UPI, 0 },
	{ 0x3441, PCI_DEVFN(3, 1), UPI, 1 },
	{ 0x3441, PCI_DEVFN(4, 1), UPI, 2 },
	{}
};

static struct socket_bus {
	struct pci_sysdata sysdata;
	struct resource numbers;
	/* A counter is read in two halves, the lower one first, which latches the other. */
	struct { int where; u32 value; } latch[ARRAY_SIZE(skylake_functions)];
} buses[LAB_MAX_SOCKETS];

static const struct function *functions;
static unsigned int msrs_per_cha;

int lab_access_intel_uncore(u32 msr, u64 *value, bool write)
{
	u32 offset = msr - CHA_MSRS;

	if (offset >= MAX_CHAS * msrs_per_cha)
		return -EIO;
	return lab_access_box(lab_box(&lab_intel_uncore()->cha, lab_socket(raw_smp_processor_id()),
				      offset / msrs_per_cha), offset % msrs_per_cha, value, write);
}

static int socket_of(const struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct socket_bus, sysdata) - buses;
}

static const struct function *function_at(unsigned int devfn)
{
	const struct function *f;

	for (f = functions; f->id; f++)
		if (f->devfn == devfn)
			return f;
	return NULL;
}

static struct lab_box *box_of(int socket, const struct function *f)
{
	const struct lab_intel_uncore *uncore = lab_intel_uncore();

	if (f->role != UPI && f->role != IMC)
		return NULL;
	return lab_box(f->role == UPI ? &uncore->upi : &uncore->imc, socket, f->index);
}

static u32 constant_register(int socket, const struct function *f, int where)
{
	if (where == PCI_VENDOR_ID)
		return f->id << 16 | PCI_VENDOR_ID_INTEL;
	if (where == PCI_CLASS_REVISION)
		return PCI_CLASS_SYSTEM_OTHER << 16;
	if (f->role == UBOX && where == 0xc0)		/* the node id */
		return socket;
	if (f->role == UBOX && where == 0xd4)		/* each package's node id, in three bits */
		return 076543210;
	if (f->role == CAPABILITIES && where == 0x9c)	/* the CHAs that are present */
		return BIT(lab_intel_uncore()->cha.boxes) - 1;
	if (f->role == UPI && where == 0x120)		/* whether the link is up */
		return lab_sockets > 1 ? BIT(4) : 0;
	if (f->role == UPI && where == 0x94)		/* the socket and link at its other end */
		return !socket << 16 | f->index << 8;
	if (f->role == IMC_WINDOWS && where == 0xd0)
		return FIRST_WINDOW + socket;
	if (f->role == IMC_WINDOWS && where >= 0xd8 && where < 0xd8 + 4 * CONTROLLERS)
		return (where - 0xd8) / 4 << (CONTROLLER_SHIFT - PAGE_SHIFT);
	return 0;
}

static u32 read_dword(int socket, const struct function *f, int where)
{
	typeof(&buses->latch[0]) latch = &buses[socket].latch[f - functions];
	u64 value;

	if (!lab_access_box(box_of(socket, f), where, &value, false)) {
		latch->where = where + 4;
		latch->value = upper_32_bits(value);
		return value;
	}
	return where && where == latch->where ? latch->value : constant_register(socket, f, where);
}

static int read_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	const struct function *f = function_at(devfn);
	u32 dword = f ? read_dword(socket_of(bus), f, where & ~3) : U32_MAX;

	*value = dword >> 8 * (where & 3) & GENMASK(8 * size - 1, 0);
	return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	const struct function *f = function_at(devfn);
	u64 wide = value;

	if (f && size == 4)
		lab_access_box(box_of(socket_of(bus), f), where, &wide, true);
	return PCIBIOS_SUCCESSFUL;
}

static struct lab_box *channel_at(u64 address, unsigned int channel)
{
	u64 socket = (address >> WINDOW_SHIFT) - FIRST_WINDOW;
	unsigned int controller = (address >> CONTROLLER_SHIFT) % CONTROLLERS;

	if (socket >= lab_sockets || channel >= CHANNELS)
		return NULL;
	return lab_box(&lab_intel_uncore()->imc, socket, controller * CHANNELS + channel);
}

static int access_channel(u64 address, u64 *value, bool write)
{
	u32 offset = address % BIT(CONTROLLER_SHIFT) - FIRST_CHANNEL;

	return lab_access_box(channel_at(address, offset / CHANNEL_SIZE), offset % CHANNEL_SIZE, value, write);
}

static u64 free_running_count(u64 address)
{
	const u64 clock = 0x0000, reads = 0x0f04, writes = 0x3004;
	struct lab_box *first = channel_at(address, 0), *second = channel_at(address, 1);

	if (!first)
		return 0;
	switch (address % BIT(CONTROLLER_SHIFT)) {
	case 0x2290:
		return lab_box_truth(first, reads, 0) + lab_box_truth(second, reads, 0);
	case 0x2298:
		return lab_box_truth(first, writes, 0) + lab_box_truth(second, writes, 0);
	case 0x22b0:
		return lab_box_truth(first, clock, 0);
	default:
		return 0;
	}
}

u64 lab_read_mmio(u64 address)
{
	u64 value;

	return access_channel(address, &value, false) ? free_running_count(address) : value;
}

void lab_write_mmio(u64 address, u32 value)
{
	u64 wide = value;

	access_channel(address, &wide, true);
}

static void __init add_bus(int socket)
{
	static struct pci_ops ops = { .read = read_config, .write = write_config };
	struct socket_bus *own = &buses[socket];
	const struct function *f;
	struct pci_bus *bus;
	LIST_HEAD(resources);

	own->sysdata = (struct pci_sysdata){ .domain = DOMAIN, .node = NUMA_NO_NODE };
	own->numbers = (struct resource){ .start = socket, .end = socket, .flags = IORESOURCE_BUS };
	pci_add_resource(&resources, &own->numbers);
	bus = pci_create_root_bus(NULL, socket, &ops, &own->sysdata, &resources);
	if (WARN_ON(!bus))
		return;
	for (f = functions; f->id; f++)
		pci_scan_single_device(bus, f->devfn);
	pci_bus_add_devices(bus);
}

static int __init add_intel_uncore(void)
{
	struct lab_intel_uncore *uncore = lab_intel_uncore();
	bool skylake = lab_model(0)->uncore == LAB_SKYLAKE_UNCORE;
	int socket;

	if (!IS_ENABLED(CONFIG_PERF_EVENTS_INTEL_UNCORE) || !lab_has_intel_uncore())
		return 0;

	/* One for each core. A single one would get no number in its PMU's name. */
	uncore->cha.boxes = clamp_t(int, nr_cpu_ids / lab_sockets / lab_threads_per_core, 2, MAX_CHAS);
	lab_add_unit(&uncore->cha);
	lab_add_unit(&uncore->upi);
	lab_add_unit(&uncore->imc);
	msrs_per_cha = skylake ? 16 : 14;
	functions = skylake ? skylake_functions : icelake_functions;
	for (socket = 0; socket < lab_sockets; socket++)
		add_bus(socket);
	return 0;
}
fs_initcall_sync(add_intel_uncore);	/* after the PCI core, and before the driver */
