/* Makes a host's plan. Every command gets its plan here. Pure: the kernel is asked through a
 * callback. */
#pragma once

#include "plan/host_plan.h"

/* What the kernel can add to the tables. */
typedef struct Prober {
    /* Marks the events that the kernel refuses, passing over those that are marked already, and
     * returns the counters that it really has. Of @plan, only what precedes planning is set. */
    PmuLimits (*probe)(void *userdata, size_t domain, const DomainPlan *plan, bool *refused);
    /* See OfferedEventTest. @plan is complete but for the always-on events. */
    bool (*takes_offered)(void *userdata, const DomainPlan *plan, size_t event);
    void *userdata;
    bool lacks_cgroups;
} Prober;

/* Borrows @settings and @resolution. For a CPU elsewhere, @host and @prober are NULL, and each
 * domain is planned on one CPU. Returns 0, -ENOMEM, or -E2BIG if a required metric fits no group.
 */
int host_plan_new(const Settings *settings, const Resolution *resolution, const Host *host,
                  const Prober *prober, HostPlan **ret, Error *error);
