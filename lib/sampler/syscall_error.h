/* A system call that the kernel refused, and what it means to an operator. */
#pragma once

#include "snapshot/snapshot.h"

typedef enum SyscallStep {
    SYSCALL_PROBE, /* Opening the event alone. */
    SYSCALL_OPEN,  /* Opening it in its group. */
    SYSCALL_SWITCH,
    SYSCALL_READ,
    SYSCALL_MAP, /* A ring buffer. */
    SYSCALL_BPF,
} SyscallStep;

typedef struct SyscallError {
    int code; /* A positive errno; 0 for no fault. */
    SyscallStep step;
    int cpu;
    size_t event;
} SyscallError;

/* What the advice depends on. */
typedef struct ErrorSetting {
    int paranoid;
    size_t descriptors_needed;
} ErrorSetting;

Status syscall_error_status(const SyscallError *failure);
/* Whether a probe that failed so may succeed later. */
bool syscall_error_may_pass(const SyscallError *failure);

/* Fills in the status and the texts. @n_others more events share the fault. */
void syscall_error_describe(const SyscallError *failure, const char *label, size_t n_others,
                            const ErrorSetting *setting, Problem *problem);
