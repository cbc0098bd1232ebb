/* A CPU's identity, spelled as perf spells it. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct CpuId {
    /* "GenuineIntel-6-55-4", "AuthenticAMD-25-1" or Arm's MIDR, "0x00000000410fd0c0". A user may
     * leave the stepping out. "unknown" on other architectures. */
    char text[64];
} CpuId;

typedef enum Vendor { VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM, VENDOR_OTHER } Vendor;

/* From the text of an ID, or a mapfile's pattern for one. */
Vendor cpu_id_vendor(const char *text);

/* Accepts any letter case and padding, and gives perf's spelling. Returns 0 or -EINVAL. */
int cpu_id_parse(const char *text, CpuId *ret, Error *error);

/* Matches as perf's mapfile does: a POSIX extended regex against the whole ID, less the stepping
 * unless the pattern has one; a MIDR without its variant and revision. Returns 1, 0, -ENOMEM, or
 * -EINVAL for a bad pattern; the message has no origin. */
int cpu_id_matches(const CpuId *id, const char *pattern, Error *error);
/* Does the same for the whole of any @text, such as the identifier of a PMU. */
int pattern_matches(const char *pattern, const char *text, Error *error);
