/* SPDX-License-Identifier: GPL-2.0-only */
/* What the uncore drivers call besides entry.h. A change here recompiles them. */
#ifndef PMU_LAB_DEVICES_H
#define PMU_LAB_DEVICES_H

#include <linux/types.h>

int lab_node(int cpu);
int lab_socket(int cpu);
bool lab_has_intel_uncore(void);
u64 lab_read_mmio(u64 address);
void lab_write_mmio(u64 address, u32 value);

#endif
