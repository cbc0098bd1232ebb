// SPDX-License-Identifier: GPL-2.0-only
/* Which requests a trace makes, and who supplies them: from the task's real pages. */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>

#include "lab.h"

#define CORE_CACHE_SIZE		SZ_256K
#define L3_SIZE			SZ_16M	/* as QEMU reports it */
#define CACHE_PROBES		8
#define STREAM_PAGES		8
#define PREFETCHED_PERCENT	80
#define CONTENDED_NS		(5 * NSEC_PER_MSEC)
#define WRITTEN_LINES_BITS	10
#define MEASURED_STEPS		(LAB_TRACE_STEPS - LAB_WARM_UP_STEPS)

struct writer {
	u64 when;
	pid_t thread;
	int cpu;
};

/* The last two threads that were seen to write a physical line, the later one first. */
static struct written_line {
	phys_addr_t line;
	struct writer writer[2];
} written_lines[1 << WRITTEN_LINES_BITS];
static DEFINE_RAW_SPINLOCK(written_lock);

/* The physical address, or 0 if the task has no page of its own there. Interrupts are off. */
static phys_addr_t translate(unsigned long address)
{
	unsigned int level;
	pte_t *pte = lookup_address_in_pgd(pgd_offset(current->mm, address), address, &level);
	pteval_t entry = pte ? pte_val(READ_ONCE(*pte)) : 0;
	phys_addr_t physical;

	if (!(entry & _PAGE_PRESENT))
		return 0;
	physical = (entry & PTE_PFN_MASK & page_level_mask(level)) | (address & ~page_level_mask(level));
	return pfn_valid(PHYS_PFN(physical)) && !is_zero_pfn(PHYS_PFN(physical)) ? physical : 0;
}

static phys_addr_t translate_within(const struct vm_area_struct *vma, unsigned long address)
{
	return address >= vma->vm_start && address < vma->vm_end ? translate(address) : 0;
}

/* Whether the run of resident pages around @address, within its mapping, fits a cache of @size. */
static bool fits_cache(const struct vm_area_struct *vma, unsigned long address, unsigned long size)
{
	const unsigned long stride = size / CACHE_PROBES;
	unsigned int above = 0, below = 0;

	while (above < CACHE_PROBES && translate_within(vma, address + (above + 1) * stride))
		above++;
	while (above + below < CACHE_PROBES && translate_within(vma, address - (below + 1) * stride))
		below++;
	return above + below < CACHE_PROBES;
}

/* Notes an access. Returns the CPU of another core that has just written that line, or -1. */
static int find_other_writer(phys_addr_t physical, bool write, const struct writer *self)
{
	phys_addr_t line = physical / L1_CACHE_BYTES;
	struct written_line *entry = &written_lines[hash_64(line, WRITTEN_LINES_BITS)];
	struct writer other = {};

	raw_spin_lock(&written_lock);
	if (entry->line == line)
		other = entry->writer[entry->writer[0].thread == self->thread];
	if (write)
		*entry = (struct written_line){ line, { *self, other } };
	raw_spin_unlock(&written_lock);

	if (!other.thread || other.when + CONTENDED_NS < self->when ||
	    other.cpu / lab_threads_per_core == self->cpu / lab_threads_per_core)
		return -1;
	return other.cpu;
}

static enum lab_supplier cache_supplier(int cpu, int holder, int home)
{
	bool same_node = lab_node(holder) == lab_node(cpu);

	if (lab_model(cpu)->amd)
		return same_node ? LAB_CCX_CACHE : home == lab_node(cpu) ? LAB_PEER_CACHE : LAB_REMOTE_CACHE;
	if (same_node)
		return LAB_PEER_CACHE;
	return lab_socket(holder) == lab_socket(cpu) ? LAB_CLUSTER_CACHE : LAB_REMOTE_CACHE;
}

static enum lab_supplier memory_supplier(int cpu, int home)
{
	if (home >= lab_sockets * lab_nodes_per_socket)
		return LAB_NEAR_MCDRAM;
	if (home == lab_node(cpu))
		return LAB_LOCAL_DRAM;
	return home / lab_nodes_per_socket == lab_socket(cpu) ? LAB_CLUSTER_DRAM : LAB_REMOTE_DRAM;
}

static int home_of(phys_addr_t physical)
{
	return pfn_to_nid(PHYS_PFN(physical));
}

enum novelty { SEEN, NEXT_IN_STREAM, NEW };

/* How the line of @address stands to those that the trace touched before @step. */
static enum novelty novelty_of(const struct lab_step *trace, const struct lab_step *step,
			       unsigned long address)
{
	enum novelty novelty = NEW;
	unsigned int i;

	while (step-- > trace) {
		for (i = 0; i < step->accesses; i++) {
			long distance = address / L1_CACHE_BYTES - step->access[i].address / L1_CACHE_BYTES;

			if (!distance)
				return SEEN;
			if (abs(distance) == 1)
				novelty = NEXT_IN_STREAM;
		}
	}
	return novelty;
}

static void add(struct lab_sampled *sampled, bool write, enum lab_supplier supplier, u64 demanded,
		u64 prefetched)
{
	sampled->requests[write ? LAB_DEMAND_RFO : LAB_DEMAND_READ][supplier] += demanded;
	sampled->requests[write ? LAB_PREFETCH_RFO : LAB_PREFETCH_READ][supplier] += prefetched;
}

/* A stream passes through many pages between two traces, so it is spread over those nearby. */
static void fetch_stream(int cpu, const struct vm_area_struct *vma, const struct lab_access *access,
			 u64 lines, struct lab_sampled *sampled)
{
	unsigned long first = ALIGN_DOWN(access->address, STREAM_PAGES * PAGE_SIZE);
	u64 prefetched = lines * PREFETCHED_PERCENT / 100;
	phys_addr_t pages[STREAM_PAGES];
	unsigned int i, count = 0;

	for (i = 0; i < STREAM_PAGES; i++) {
		pages[count] = translate_within(vma, first + i * PAGE_SIZE);
		count += pages[count] != 0;
	}
	for (i = 0; i < count; i++)
		add(sampled, access->write, memory_supplier(cpu, home_of(pages[i])),
		    (lines - prefetched) / count, prefetched / count);
}

/* The access stands for @times like it. */
static void serve(const struct lab_step *trace, const struct lab_step *step, const struct lab_access *access,
		  const struct writer *self, u64 times, struct lab_sampled *sampled)
{
	phys_addr_t physical = translate(access->address);
	struct vm_area_struct *vma;
	enum novelty novelty;
	int holder;

	if (!physical)
		return;
	if (access->streaming) {
		if (novelty_of(trace, step, access->address) != SEEN)
			sampled->requests[LAB_STREAMING_WRITE][memory_supplier(self->cpu, home_of(physical))] += times;
		return;
	}
	holder = find_other_writer(physical, access->write, self);
	if (holder >= 0) {
		add(sampled, access->write, cache_supplier(self->cpu, holder, home_of(physical)), times, 0);
		return;
	}

	novelty = novelty_of(trace, step, access->address);
	vma = novelty == SEEN ? NULL : vma_lookup(current->mm, access->address);
	if (!vma || fits_cache(vma, access->address, CORE_CACHE_SIZE))
		return;
	if (fits_cache(vma, access->address, L3_SIZE))
		add(sampled, access->write, LAB_CACHE, times, 0);
	else if (novelty == NEXT_IN_STREAM)
		fetch_stream(self->cpu, vma, access, times, sampled);
	else
		add(sampled, access->write, memory_supplier(self->cpu, home_of(physical)), times, 0);
}

/* The trace stands for that many @instructions. Returns false if the task's mappings are changing. */
bool lab_serve_trace(const struct lab_step *trace, u64 instructions, struct lab_sampled *sampled)
{
	struct writer self = { ktime_get_ns(), current->pid, smp_processor_id() };
	const struct lab_step *step;
	unsigned int i;

	if (!mmap_read_trylock(current->mm))
		return false;
	for (step = trace + LAB_WARM_UP_STEPS; step < trace + LAB_TRACE_STEPS; step++)
		for (i = 0; i < step->accesses; i++)
			serve(trace, step, &step->access[i], &self, instructions / MEASURED_STEPS, sampled);
	mmap_read_unlock(current->mm);
	return true;
}
