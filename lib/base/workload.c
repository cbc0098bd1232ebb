#include "base/workload.h"

const char *manager_kind_name(Manager manager) {
    static const char *const names[] = {
        [MANAGER_UNKNOWN] = "other",    [MANAGER_SYSTEMD] = "service",
        [MANAGER_KUBERNETES] = "pod",   [MANAGER_DOCKER] = "container",
        [MANAGER_PODMAN] = "container", [MANAGER_SLURM] = "job",
        [MANAGER_LIBVIRT] = "vm",
    };
    return names[manager];
}

const char *page_type_name(PageType type) {
    static const char *const names[] = {
        [PAGES_ANON] = "anon", [PAGES_FILE] = "file", [PAGES_HUGETLB] = "hugetlb"};
    return names[type];
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {
        [VERDICT_IDLE] = "idle",
        [VERDICT_LOCAL] = "local",
        [VERDICT_MEMORY_ELSEWHERE] = "memory_elsewhere",
        [VERDICT_NODE_FULL] = "node_full",
        [VERDICT_SPANS_NODES] = "spans_nodes",
    };
    return names[verdict];
}
