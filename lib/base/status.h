/* How far an event or a metric is measured, and why not. */
#pragma once

#include <stdbool.h>

/* From STATUS_PAUSED on, the first that applies is the one reported. */
typedef enum Status {
    STATUS_OK,
    STATUS_PARTIAL,
    STATUS_PAUSED,
    STATUS_NO_PMU,
    STATUS_UNSUPPORTED,
    STATUS_DENIED,
    STATUS_ERROR,
    STATUS_IMPLAUSIBLE,
    STATUS_STARVED,
    STATUS_PENDING,
    STATUS_TOO_FEW_ROUNDS, /* All is counted, but in several turns, and not yet often enough. */
} Status;

/* Why something is not measured. Both texts are NULL while @status is STATUS_OK. Those with a
 * common cause have equal texts that name no event, so that the cause is reported once. */
typedef struct Unavailable {
    Status status;
    const char *cause, *remedy;
} Unavailable;

const char *status_name(Status status);
bool status_is_measured(Status status); /* On all CPUs or on some. */
