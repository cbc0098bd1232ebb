#include "attribution/cgroup_support.h"

#include "attribution/bpf_sampler.h"
#include "attribution/cgroup_sampler.h"

static SyscallError probe_kernel(const Context *context, const CpuSet *selected) {
    CpuSet cpus = *selected;
    cpu_set_intersect(&cpus, &context->online);
    int cpu = cpu_set_next(&cpus, -1);
    return cpu >= 0 ? cgroup_sampler_probe(context->kernel, cpu) : (SyscallError){0};
}

int cgroup_support_probe(const Context *context, const CpuSet *selected, CgroupSupport *ret) {
    *ret = (CgroupSupport){0};
    if (hierarchy_find(context->host->root, &ret->hierarchy, &ret->unavailable) < 0)
        return -ENOMEM;
    if (ret->unavailable.status != STATUS_OK)
        return 0;
    ret->bpf_error = context->kernel->is_real ? bpf_method_probe() : -EPERM;
    ret->records_unavailable = ret->hierarchy.perf_unavailable;
    if (ret->records_unavailable.status == STATUS_OK)
        ret->probe_error = probe_kernel(context, selected);
    if (ret->probe_error.code == ENOENT || ret->probe_error.code == EINVAL)
        ret->records_unavailable =
            (Unavailable){STATUS_UNSUPPORTED, "this kernel's perf does not tell cgroups apart",
                          "use a kernel that was built with CONFIG_CGROUP_PERF"};
    return 0;
}

bool cgroup_support_is_lacking(const CgroupSupport *support) {
    bool lacks_records =
        support->records_unavailable.status != STATUS_OK ||
        (support->probe_error.code != 0 && !syscall_error_may_pass(&support->probe_error));
    return support->unavailable.status != STATUS_OK || (support->bpf_error < 0 && lacks_records);
}

bool cgroup_support_has_changed(const CgroupSupport *support, const Context *context,
                                const CpuSet *selected) {
    return syscall_error_may_pass(&support->probe_error) &&
           probe_kernel(context, selected).code != support->probe_error.code;
}
