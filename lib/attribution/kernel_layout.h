/* Finds in the kernel's BTF where the fields are that lead from a task to its cgroup's id. CO-RE
 * would do the same, but a program that uses it does not load on a kernel without BTF. */
#pragma once

#include "attribution/bpf_maps.h"

/* All offsets are 0 unless all were found. */
KernelLayout kernel_layout_find(void);
