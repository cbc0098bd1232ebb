// SPDX-License-Identifier: GPL-2.0-only
/* Which memory a task's next instruction will touch. The stack's implied accesses are left out. */
#include <linux/uaccess.h>
#include <asm/insn-eval.h>
#include <asm/insn.h>

#include "lab.h"

#define TWO_BYTE(byte) (0x0f00 | (byte))

enum use { UNUSED, READS, WRITES, STREAMS };

static unsigned int opcode_of(const struct insn *insn)
{
	const u8 *bytes = insn->opcode.bytes;

	return insn->opcode.nbytes == 1 ? bytes[0] : TWO_BYTE(bytes[1]);
}

static bool has_prefix(const struct insn *insn, u8 prefix)
{
	return memchr(insn->prefixes.bytes, prefix, sizeof(insn->prefixes.bytes));
}

/* These would show the trap flag to the program, or carry it into the kernel. */
static bool can_be_stepped(const struct insn *insn)
{
	switch (opcode_of(insn)) {
	case 0x9c ... 0x9d:		/* pushf, popf */
	case 0xcc ... 0xcf:		/* int, iret */
	case 0xf1:			/* icebp */
	case TWO_BYTE(0x05):		/* syscall */
	case TWO_BYTE(0x34):		/* sysenter */
		return false;
	default:
		return true;
	}
}

/* What the instruction does with the memory operand of its ModRM byte. */
static enum use operand_use(const struct insn *insn)
{
	unsigned int opcode = opcode_of(insn), group = X86_MODRM_REG(insn->modrm.value);

	if (!insn->modrm.nbytes || X86_MODRM_MOD(insn->modrm.value) == 3)
		return UNUSED;

	switch (opcode) {
	case 0x8d:			/* lea */
	case TWO_BYTE(0x0d):		/* software prefetches and long nops */
	case TWO_BYTE(0x18) ... TWO_BYTE(0x1f):
	case TWO_BYTE(0xae):		/* clflush, and the saving of registers */
		return UNUSED;
	case TWO_BYTE(0x2b):		/* non-temporal stores */
	case TWO_BYTE(0xc3):
	case TWO_BYTE(0xe7):
		return STREAMS;
	case 0x00 ... 0x37:		/* arithmetic, whose bit 1 gives the direction */
		return opcode & 2 ? READS : WRITES;
	case 0x80 ... 0x83:		/* the same with a constant; 7 is cmp */
		return group == 7 ? READS : WRITES;
	case 0xf6 ... 0xf7:		/* not, neg */
		return group == 2 || group == 3 ? WRITES : READS;
	case 0xfe ... 0xff:		/* inc, dec */
		return group < 2 ? WRITES : READS;
	case TWO_BYTE(0x7e):		/* movd to memory, or movq from it */
		return has_prefix(insn, 0xf3) ? READS : WRITES;
	case TWO_BYTE(0xba):		/* bts, btr and btc with a constant */
		return group > 4 ? WRITES : READS;
	case 0x86 ... 0x89:		/* xchg, mov */
	case 0xc0 ... 0xc7:		/* shifts, mov of a constant */
	case 0xd0 ... 0xd3:
	case TWO_BYTE(0x11):		/* SSE stores */
	case TWO_BYTE(0x13):
	case TWO_BYTE(0x17):
	case TWO_BYTE(0x29):
	case TWO_BYTE(0x7f):
	case TWO_BYTE(0xd6):
	case TWO_BYTE(0x90) ... TWO_BYTE(0x9f):	/* setcc */
	case TWO_BYTE(0xab):		/* bts, btr, btc */
	case TWO_BYTE(0xb3):
	case TWO_BYTE(0xbb):
	case TWO_BYTE(0xb0) ... TWO_BYTE(0xb1):	/* cmpxchg, xadd */
	case TWO_BYTE(0xc0) ... TWO_BYTE(0xc1):
	case TWO_BYTE(0xc7):
		return WRITES;
	default:
		return READS;
	}
}

static void add_access(struct lab_step *step, unsigned long address, enum use use)
{
	if (address < TASK_SIZE_MAX)
		step->access[step->accesses++] = (struct lab_access){ address, use == WRITES, use == STREAMS };
}

static void add_string_accesses(struct lab_step *step, unsigned int opcode, const struct pt_regs *regs)
{
	enum { MOVS = 0xa4, CMPS = 0xa6, STOS = 0xaa, LODS = 0xac, SCAS = 0xae };
	unsigned int operation = opcode & ~1;

	if (operation == MOVS || operation == CMPS || operation == LODS)
		add_access(step, regs->si, READS);
	if (operation == MOVS || operation == STOS)
		add_access(step, regs->di, WRITES);
	if (operation == CMPS || operation == SCAS)
		add_access(step, regs->di, READS);
}

/* Returns false if the instruction cannot be read or stepped. */
bool lab_decode(struct pt_regs *regs, struct lab_step *step)
{
	u8 bytes[MAX_INSN_SIZE];
	struct insn insn;
	enum use use;

	if (!user_64bit_mode(regs) || copy_from_user_nofault(bytes, (void __user *)regs->ip, sizeof(bytes)) ||
	    insn_decode(&insn, bytes, sizeof(bytes), INSN_MODE_64) || !can_be_stepped(&insn))
		return false;

	step->accesses = 0;
	use = operand_use(&insn);
	if (use == UNUSED)
		add_string_accesses(step, opcode_of(&insn), regs);
	else
		add_access(step, (unsigned long)insn_get_addr_ref(&insn, regs), use);
	return true;
}
