/* The ids with a meaning of their own. The kernel gives only the first. */
#pragma once

#define CGROUP_ROOT 1
#define CGROUP_UNKNOWN 0
#define CGROUP_PENDING (~0ULL)  /* The next record will say. */
#define CGROUP_IDLE (~0ULL - 1) /* The idle task, apart from the rest of the root cgroup. */
