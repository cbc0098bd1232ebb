#include "base/status.h"

const char *status_name(Status status) {
    static const char *const names[] = {
        [STATUS_OK] = "ok",
        [STATUS_PARTIAL] = "partial",
        [STATUS_PAUSED] = "paused",
        [STATUS_NO_PMU] = "no_pmu",
        [STATUS_UNSUPPORTED] = "unsupported",
        [STATUS_DENIED] = "denied",
        [STATUS_ERROR] = "error",
        [STATUS_IMPLAUSIBLE] = "implausible",
        [STATUS_STARVED] = "starved",
        [STATUS_PENDING] = "pending",
        [STATUS_TOO_FEW_ROUNDS] = "too_few_rounds",
    };
    return names[status];
}

bool status_is_measured(Status status) {
    return status == STATUS_OK || status == STATUS_PARTIAL;
}
