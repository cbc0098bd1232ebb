/* Whether this process was started as a container, where a pod's spec stands in for a systemd unit.
 * The environment tells: systemd passes neither variable to a service, even inside a container. */
#pragma once

#include <stdbool.h>

bool in_container(void);

/* The remedy that the operator of this process can apply. */
static inline const char *remedy_here(const char *on_host, const char *in_pod) {
    return in_container() ? in_pod : on_host;
}

#define POD_CAPABILITIES "securityContext.capabilities.add in the pod's spec"
/* No pod's spec can set a resource limit. */
#define RUNTIME_LIMIT "which a pod gets from the node's container runtime"
