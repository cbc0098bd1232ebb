#pragma once

/* Makes effective those of CAP_PERFMON, CAP_BPF and CAP_SYS_ADMIN that are permitted. A container's
 * user gets capabilities only through the program's file. The file cannot mark them as effective,
 * since the kernel would then refuse to run it unless all of them were granted. */
void capabilities_raise(void);
