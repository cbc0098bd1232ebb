#include "base/container.h"

#include <stdlib.h>
#include <string.h>

bool in_container(void) {
    /* Our image sets the first. The kubelet sets the second in any image. */
    return strcmp(getenv("container") ?: "", "oci") == 0 ||
           *(getenv("KUBERNETES_SERVICE_HOST") ?: "");
}
