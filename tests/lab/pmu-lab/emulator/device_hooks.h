/* SPDX-License-Identifier: GPL-2.0-only */
/* What hooks.h is to the core PMU's drivers, this is to those of the uncore and of the PMU "msr". */
#ifndef PMU_LAB_DEVICE_HOOKS_H
#define PMU_LAB_DEVICE_HOOKS_H

#include <linux/io.h>
#include <linux/topology.h>
#include <asm/cpufeature.h>
#include <asm/msr.h>

#include "devices.h"
#include "hooks.h"

/* Only these drivers may believe in them: the scheduler and the topology code would ask QEMU. */
#undef X86_FEATURE_APERFMPERF
#undef X86_FEATURE_TOPOEXT
#define X86_FEATURE_APERFMPERF	X86_FEATURE_ALWAYS
#define X86_FEATURE_TOPOEXT	X86_FEATURE_ALWAYS

#undef topology_amd_node_id
#define topology_amd_node_id(cpu)	lab_socket(cpu)
#define per_cpu_llc_id(cpu)		lab_node(cpu)

/* Nothing is mapped: a pointer holds the physical address. */
#undef ioremap
#undef iounmap
#undef readl
#undef readq
#undef writel
#define ioremap(address, size)	((void __iomem *)(address))
#define iounmap(pointer)	((void)(pointer))
#define readl(pointer)		((u32)lab_read_mmio((u64)(pointer)))
#define readq(pointer)		lab_read_mmio((u64)(pointer))
#define writel(value, pointer)	lab_write_mmio((u64)(pointer), value)

#endif
