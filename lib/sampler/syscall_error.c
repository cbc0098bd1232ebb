#include "sampler/syscall_error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/container.h"
#include "base/macros.h"
#include "base/text.h"

#define SYS_ADMIN_DROP_IN PMU_DATADIR "/systemd/cap-sys-admin.conf"

static const struct Meaning {
    int code;
    Status status;
    const char *cause, *remedy;
} meanings[] = {
    {EACCES, STATUS_DENIED, "this process may not count whole CPUs",
     "give it CAP_PERFMON, as the shipped systemd unit does, or run it as root; if it has that, "
     "look for a denial by SELinux or AppArmor"},
    {EPERM, STATUS_DENIED, "a system call filter or the kernel forbids it",
     "allow perf_event_open in the unit's SystemCallFilter= or the container's seccomp profile; if "
     "other events count, remove this one"},
    {ENOENT, STATUS_UNSUPPORTED, "no PMU of this kernel has the event",
     "in a virtual machine, enable the virtual PMU; else update the kernel or remove the event"},
    {ENODEV, STATUS_ERROR, "the CPU is offline, or its PMU lacks a feature that the event needs",
     "bring the CPU online or name it in exclude_cpus; else remove the event"},
    {EINVAL, STATUS_UNSUPPORTED, "the kernel refuses its encoding or its modifiers",
     "compare `pmu_exporter events` with the PMU's format folder in sysfs, or update the kernel"},
    {ENXIO, STATUS_UNSUPPORTED, "the kernel cannot reach the MSR that the event needs",
     "hypervisors often hide the offcore MSRs: pass them through, or measure on the host"},
    {EOPNOTSUPP, STATUS_UNSUPPORTED, "the PMU cannot count it in this way",
     "remove the event's modifiers, or the event; while a VM with KVM's mediated PMU runs, set "
     "\"guests\": \"exclude\""},
    {ENOSYS, STATUS_NO_PMU, "this kernel has no perf events",
     "use a kernel built with CONFIG_PERF_EVENTS, outside any emulator or sandbox"},
    {EBUSY, STATUS_ERROR, "another driver or the firmware has reserved the counters",
     "stop the profiler that uses its own driver, or turn off the firmware's use of the counters"},
    {EMFILE, STATUS_ERROR, "the limit on open files is reached", ""},
};

static const struct Meaning *find_meaning(const SyscallError *failure) {
    static const struct Meaning crowded = {
        EINVAL, STATUS_ERROR, "the kernel takes the event alone but not in its group",
        "this PMU has fewer counters than the plan assumes: raise reserve_counters"};
    static const struct Meaning locked = {
        EPERM, STATUS_ERROR, "the limit on locked memory is reached",
        "raise LimitMEMLOCK= (ulimit -l) by 516 KiB for each CPU, and reload"};
    /* Older profiles of CRI-O and Podman answer so to a container that has only SYS_ADMIN. */
    static const struct Meaning hidden = {
        ENOSYS, STATUS_DENIED, "the container's seccomp profile or sandbox hides perf events",
        "add PERFMON to " POD_CAPABILITIES
        ", even beside SYS_ADMIN; if it has that, change its seccompProfile or runtimeClassName"};
    if (failure->step <= SYSCALL_OPEN && failure->code == ENOSYS && in_container())
        return &hidden;
    if (failure->step == SYSCALL_MAP && failure->code == EPERM)
        return &locked;
    if (failure->step == SYSCALL_OPEN && failure->code == EINVAL)
        return &crowded;
    for (size_t i = 0; i < ARRAY_SIZE(meanings) && failure->step <= SYSCALL_OPEN; i++)
        if (meanings[i].code == failure->code)
            return &meanings[i];
    return NULL;
}

Status syscall_error_status(const SyscallError *failure) {
    const struct Meaning *meaning = find_meaning(failure);
    return meaning ? meaning->status : STATUS_ERROR;
}

bool syscall_error_may_pass(const SyscallError *failure) {
    /* EOPNOTSUPP may last only as long as some guest has the mediated PMU. */
    return failure->code == EOPNOTSUPP ||
           (failure->code != 0 && syscall_error_status(failure) >= STATUS_DENIED);
}

/* For a lack of descriptors, locked memory or privileges. */
static void describe_pod_remedy(const SyscallError *failure, const ErrorSetting *setting,
                                Problem *problem) {
    problem->remedy[0] = '\0';
    if (failure->code == EMFILE)
        TEXT_APPEND(problem->remedy,
                    "raise the hard limit, " RUNTIME_LIMIT ", to at least %zu, or count fewer "
                    "events or CPUs",
                    setting->descriptors_needed);
    else if (failure->step == SYSCALL_MAP)
        TEXT_APPEND(problem->remedy, "add BPF to " POD_CAPABILITIES ", which needs no ring buffer");
    else if (setting->paranoid > 2)
        TEXT_APPEND(problem->remedy,
                    "this node has kernel.perf_event_paranoid=%d, where PERFMON is not enough: add "
                    "SYS_ADMIN to " POD_CAPABILITIES ", or set that sysctl to 2 on the node",
                    setting->paranoid);
    else
        TEXT_APPEND(problem->remedy,
                    "add PERFMON to " POD_CAPABILITIES "; if it has that, check that hostUsers is "
                    "not false, and that its seccomp profile and SELinux allow perf_event_open");
}

static void describe_remedy(const SyscallError *failure, const ErrorSetting *setting,
                            Problem *problem) {
    const struct Meaning *meaning = find_meaning(failure);
    if (!meaning)
        snprintf(problem->remedy, sizeof(problem->remedy),
                 "it is tried again; if it goes on failing, look at the kernel's log");
    else if (in_container() &&
             (failure->code == EMFILE || failure->code == EACCES || failure->code == EPERM))
        describe_pod_remedy(failure, setting, problem);
    else if (failure->code == EMFILE)
        snprintf(problem->remedy, sizeof(problem->remedy),
                 "raise the hard limit (LimitNOFILE=, ulimit -Hn) to at least %zu, or count fewer "
                 "events or CPUs",
                 setting->descriptors_needed);
    else if (failure->code == EACCES && setting->paranoid > 2)
        snprintf(problem->remedy, sizeof(problem->remedy),
                 "at kernel.perf_event_paranoid=%d it needs CAP_SYS_ADMIN, and CAP_PERFMON is not "
                 "enough: link " SYS_ADMIN_DROP_IN
                 " into /etc/systemd/system/pmu_exporter.service.d/, "
                 "run systemctl daemon-reload and restart it; or set that sysctl to 2",
                 setting->paranoid);
    else
        snprintf(problem->remedy, sizeof(problem->remedy), "%s", meaning->remedy);
}

/* What perf's and BPF's calls fail with. glibc has strerrorname_np() only from 2.32 on. */
static const char *errno_name(int code) {
#define NAME(constant) [constant] = #constant
    static const char *const names[] = {
        NAME(E2BIG),  NAME(EACCES),  NAME(EAGAIN), NAME(EBADF),      NAME(EBUSY),     NAME(ECHILD),
        NAME(EEXIST), NAME(EFAULT),  NAME(EINTR),  NAME(EINVAL),     NAME(EIO),       NAME(EMFILE),
        NAME(ENFILE), NAME(ENODATA), NAME(ENODEV), NAME(ENOENT),     NAME(ENOMEM),    NAME(ENOSPC),
        NAME(ENOSYS), NAME(ENOTTY),  NAME(ENXIO),  NAME(EOPNOTSUPP), NAME(EOVERFLOW), NAME(EPERM),
        NAME(ERANGE), NAME(ESRCH),
    };
#undef NAME
    return (size_t)code < ARRAY_SIZE(names) ? names[code] : NULL;
}

void syscall_error_describe(const SyscallError *failure, const char *label, size_t n_others,
                            const ErrorSetting *setting, Problem *problem) {
    static const char *const verbs[] = {
        [SYSCALL_PROBE] = "open",
        [SYSCALL_OPEN] = "open",
        [SYSCALL_SWITCH] = "switch",
        [SYSCALL_READ] = "read",
        [SYSCALL_MAP] = "map the ring buffer of",
        [SYSCALL_BPF] = "run the BPF program for",
    };
    char others[48] = "";
    if (n_others > 0)
        snprintf(others, sizeof(others), " and %zu more", n_others);

    const struct Meaning *meaning = find_meaning(failure);
    const char *name = errno_name(failure->code);
    char number[24];
    snprintf(number, sizeof(number), "errno %d", failure->code);
    problem->status = syscall_error_status(failure);
    snprintf(problem->cause, sizeof(problem->cause), "cannot %s '%.200s'%s on CPU %d: %s (%s)",
             verbs[failure->step], label, others, failure->cpu,
             meaning ? meaning->cause : strerror(failure->code), name ? name : number);
    describe_remedy(failure, setting, problem);
}
