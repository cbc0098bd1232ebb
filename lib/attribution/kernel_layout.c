#include "attribution/kernel_layout.h"

#include <bpf/btf.h>
#include <string.h>

static bool find_offset(const struct btf *btf, const char *structure, const char *field,
                        __u32 *ret) {
    int id = btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT);
    const struct btf_type *type = id > 0 ? btf__type_by_id(btf, (__u32)id) : NULL;
    for (__u32 i = 0; type && i < btf_vlen(type); i++)
        if (strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off) ?: "", field) == 0) {
            *ret = btf_member_bit_offset(type, i) / 8;
            return true;
        }
    return false;
}

KernelLayout kernel_layout_find(void) {
    static KernelLayout known; /* The file has megabytes, and a reload need not read it again. */
    if (known.task_cgroups != 0)
        return known;

    KernelLayout layout;
    struct btf *btf = btf__parse_raw("/sys/kernel/btf/vmlinux");
    if (btf && find_offset(btf, "task_struct", "pid", &layout.task_pid) &&
        find_offset(btf, "task_struct", "cgroups", &layout.task_cgroups) &&
        find_offset(btf, "css_set", "dfl_cgrp", &layout.set_cgroup) &&
        find_offset(btf, "cgroup", "kn", &layout.cgroup_node) &&
        find_offset(btf, "cgroup", "root", &layout.cgroup_root) &&
        find_offset(btf, "kernfs_node", "id", &layout.node_id) &&
        find_offset(btf, "cgroup_root", "hierarchy_id", &layout.root_id))
        known = layout;
    btf__free(btf);
    return known;
}
