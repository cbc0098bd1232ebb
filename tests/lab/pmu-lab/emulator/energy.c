// SPDX-License-Identifier: GPL-2.0-only
/* RAPL. A socket stays below the 200 W by which the driver times its reads. */
#include <linux/math64.h>
#include <linux/perf_event.h>
#include <linux/smp.h>

#include "uncore.h"

#define NANOJOULES_PER_CYCLE		1
#define INSTRUCTIONS_PER_NANOJOULE	2
#define NANOJOULES_PER_LINE		20
#define FIRST_WRAP_SECONDS		30

/* What a domain draws without any work. */
static const unsigned int idle_watts[LAB_DOMAINS] = { [LAB_CORES] = 2, [LAB_PACKAGE] = 40, [LAB_DRAM] = 5 };

/* What each register held at boot. */
static u32 origin[LAB_MAX_SOCKETS][LAB_DOMAINS];

/* A register counts 2 ^ -unit joules. 0 if the machine lacks the domain. */
static unsigned int unit_of(enum lab_domain domain)
{
	const struct lab_rapl *rapl = lab_model(0)->rapl;

	if (!rapl || lab_core_only)
		return 0;
	return domain == LAB_PACKAGE ? rapl->package : domain == LAB_DRAM ? rapl->dram : rapl->cores;
}

u64 lab_nanojoules(int socket, enum lab_domain domain)
{
	u64 energy = idle_watts[domain] * lab_now(0).ns[LAB_WALL];
	int cpu;

	if (domain == LAB_DRAM)
		return energy + NANOJOULES_PER_LINE * (lab_dram_lines(socket, false) + lab_dram_lines(socket, true));

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (lab_socket(cpu) == socket) {
			struct lab_rate cycles = lab_cycle_rate(cpu), instructions = lab_instruction_rate(cpu);
			struct lab_time now = lab_now(cpu);

			energy += lab_count(cpu, &cycles, &now) * NANOJOULES_PER_CYCLE +
				  lab_count(cpu, &instructions, &now) / INSTRUCTIONS_PER_NANOJOULE;
		}
	}
	return energy;
}

static u64 in_units(u64 nanojoules, unsigned int unit)
{
	return mul_u64_u64_div_u64(nanojoules, BIT_ULL(unit), NSEC_PER_SEC);
}

/* In the driver's unit. */
int lab_energy_truth(int cpu, u64 config, u64 *count)
{
	if (config < LAB_CORES || config >= LAB_DOMAINS || !unit_of(config))
		return -EINVAL;
	*count = in_units(lab_nanojoules(lab_socket(cpu), config), 32);
	return 0;
}

/* The registers jump, so an event that is open meanwhile counts nonsense. */
void lab_wrap_energy_within(unsigned int seconds)
{
	int socket, domain;

	for (socket = 0; socket < lab_sockets; socket++) {
		for (domain = LAB_CORES; domain < LAB_DOMAINS; domain++) {
			u64 left = (u64)idle_watts[domain] * seconds * NSEC_PER_SEC;

			origin[socket][domain] = -in_units(lab_nanojoules(socket, domain) + left, unit_of(domain));
		}
	}
}

static int read_domain(enum lab_domain domain, u64 *value)
{
	int socket = lab_socket(raw_smp_processor_id());

	if (!unit_of(domain))
		return -EIO;
	*value = (u32)(origin[socket][domain] + in_units(lab_nanojoules(socket, domain), unit_of(domain)));
	return 0;
}

int lab_read_energy(u32 msr, u64 *value)
{
	switch (msr) {
	case MSR_RAPL_POWER_UNIT:
	case MSR_AMD_RAPL_POWER_UNIT:
		*value = unit_of(LAB_PACKAGE) << 8;
		return *value ? 0 : -EIO;
	case MSR_PP0_ENERGY_STATUS:
		return read_domain(LAB_CORES, value);
	case MSR_PKG_ENERGY_STATUS:
	case MSR_AMD_PKG_ENERGY_STATUS:
		return read_domain(LAB_PACKAGE, value);
	case MSR_DRAM_ENERGY_STATUS:
		return read_domain(LAB_DRAM, value);
	default:
		return -EIO;
	}
}

static int __init start_near_the_wrap(void)
{
	lab_wrap_energy_within(FIRST_WRAP_SECONDS);
	return 0;
}
fs_initcall(start_near_the_wrap);	/* before the driver */
