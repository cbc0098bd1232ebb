/* The layout of x86's event select register, which is perf's config, and the MSRs that hold
 * config1. */
#pragma once

#include "base/bits.h"
#include "host/cpu_id.h"

#define X86_EVENT BITS(0, 7)
#define X86_UMASK BITS(8, 15)
#define X86_USER BITS(16, 16)
#define X86_KERNEL BITS(17, 17)
#define X86_EDGE BITS(18, 18)
#define X86_PIN_CONTROL BITS(19, 19)
#define X86_INTERRUPT BITS(20, 20)
#define X86_ENABLE BITS(22, 22)
#define X86_INVERT BITS(23, 23)
#define X86_COUNTER_MASK BITS(24, 31)
#define AMD_EVENT (X86_EVENT | BITS(32, 35))
#define INTEL_ANY_THREAD BITS(21, 21)
#define INTEL_IN_TX BITS(32, 32)
#define INTEL_IN_TX_CHECKPOINTED BITS(33, 33)
#define INTEL_EQUAL BITS(36, 36)
#define INTEL_UMASK2 BITS(40, 47)

#define MSR_OFFCORE_0 0x1a6
#define MSR_OFFCORE_1 0x1a7
#define MSR_OFFMODULE_0 0x3e0
#define MSR_OFFMODULE_3 0x3e3
#define MSR_LOAD_LATENCY 0x3f6
#define MSR_FRONTEND 0x3f7

/* The event and umask that select the two offcore MSRs on most of Intel's cores. */
#define INTEL_OFFCORE_CODE_0 0x1b7
#define INTEL_OFFCORE_CODE_1 0x1bb
#define INTEL_OFFCORE_REQUESTS BITS(0, 15) /* The bits of an offcore value below its responses. */

/* The kernel's names for fixed counter 3, and for the first of the fractions of it that the
 * register PERF_METRICS holds. The others have the next umasks. */
#define INTEL_SLOTS 0x400
#define INTEL_FIRST_FRACTION 0x8000

/* Returns the field of the event code. On Intel, the four bits that AMD adds mean other things. */
UNUSED static inline uint64_t x86_event_field(Vendor vendor) {
    return vendor == VENDOR_INTEL ? X86_EVENT : AMD_EVENT;
}
