/* Names pods and their containers by the links that the kubelet keeps in /var/log/containers. That
 * takes no token and no socket, and no log is opened. */
#pragma once

#include <stdbool.h>

#include "base/status.h"
#include "workload/shapes.h"

/* Whether it belongs to a pod, and the links may yet say more of it. */
bool pod_name_is_missing(const Identity *identity);

/* Reads the links below @root, and completes those of the @identities that they speak of.
 * Returns why the links cannot be read, if that is so. */
Unavailable pod_names_read(const char *root, Identity *identities, size_t n_identities);
