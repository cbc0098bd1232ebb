/* The terms in which the inventory of cgroups and the outputs speak of a workload. */
#pragma once

/* Who made the cgroup. This decides the remedy. */
typedef enum Manager {
    MANAGER_UNKNOWN,
    MANAGER_SYSTEMD,
    MANAGER_KUBERNETES,
    MANAGER_DOCKER,
    MANAGER_PODMAN,
    MANAGER_SLURM,
    MANAGER_LIBVIRT,
} Manager;

/* The texts come from strangers, and may hold any byte. Those that are not known are empty. */
typedef struct WorkloadName {
    Manager manager;
    char name[256];
    char k8s_namespace[64], k8s_pod[254], k8s_container[64];
} WorkloadName;

typedef enum PageType { PAGES_ANON, PAGES_FILE, PAGES_HUGETLB, N_PAGE_TYPES } PageType;

/* A workload's pages on one NUMA node. NaN where the kernel does not say. */
typedef struct NodePages {
    double bytes[N_PAGE_TYPES];
} NodePages;

/* One NUMA node. The sizes are NaN until they have been read. */
typedef struct NodeMemory {
    int number;
    double total_bytes, free_bytes, file_bytes;
    double hugetlb_bytes, free_hugetlb_bytes;
    const double *distances; /* To each node, in their order, as the firmware says; or NaN. */
} NodeMemory;

typedef enum Verdict {
    VERDICT_NONE, /* An input is missing. */
    VERDICT_IDLE,
    VERDICT_LOCAL,
    VERDICT_MEMORY_ELSEWHERE,
    VERDICT_NODE_FULL,
    VERDICT_SPANS_NODES,
} Verdict;

/* The values of the labels `kind`, `type` and `verdict`. VERDICT_NONE gives NULL. */
const char *manager_kind_name(Manager manager);
const char *page_type_name(PageType type);
const char *verdict_name(Verdict verdict);
