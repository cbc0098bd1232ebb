/* The parts of an exposition. Those that return something return 0 or -ENOMEM. */
#pragma once

#include "prometheus/writer.h"
#include "snapshot/snapshot.h"

int domain_families_write(Writer *writer, const Snapshot *snapshot);
int cgroup_families_write(Writer *writer, const CgroupsSnapshot *cgroups);
int workload_families_write(Writer *writer, const WorkloadsSnapshot *workloads);
