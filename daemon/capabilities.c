#include "capabilities.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

#ifndef CAP_BPF /* Headers before Linux 5.8. */
#define CAP_PERFMON 38
#define CAP_BPF 39
#endif

void capabilities_raise(void) {
    static const unsigned needed[] = {CAP_PERFMON, CAP_BPF, CAP_SYS_ADMIN};
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, sets) < 0)
        return;
    unsigned raised = 0;
    for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
        struct __user_cap_data_struct *set = &sets[CAP_TO_INDEX(needed[i])];
        unsigned bit = set->permitted & ~set->effective & 1U << needed[i] % 32;
        set->effective |= bit;
        raised |= bit;
    }
    /* The unit's filter forbids the call. A failure shows as the status "denied". */
    if (raised)
        syscall(SYS_capset, &header, sets);
}
