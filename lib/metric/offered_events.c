#include "metric/offered_events.h"

/* Each shows how busy a CPU is. The kernel lists an alias only where the CPU, or a guest's share of
 * it, has the event, so one that is not listed is never opened. */
static const struct Offer {
    const char *spec, *label;
    const char *core_alias; /* NULL where the spec is itself an alias. */
    bool is_only_amds;      /* With --cpu, no sysfs tells that. */
} offers[] = {
    {"instructions", "instructions (always on)", "instructions", false},
    {"msr/aperf/", "msr/aperf/ (always on)", NULL, false},
    {"msr/irperf/", "msr/irperf/ (always on)", NULL, true},
};

static int add_offer(Builder *builder, size_t kind, const struct Offer *offer) {
    Target *target = builder->target;
    if (!target->host && offer->is_only_amds && target->vendor != VENDOR_AMD)
        return 0;
    if (target->host && offer->core_alias &&
        !pmu_syntax_alias(&target->kinds[kind].syntax, offer->core_alias))
        return 0;
    ResolvedEvent resolved;
    Error error;
    int r = event_resolve(target, kind, offer->spec, &resolved, &error);
    if (r == -ENOMEM)
        return error_out_of_memory(builder->error);
    if (r < 0 || resolved.event.unavailable.status != STATUS_OK || resolved.uncore)
        return 0;
    size_t n_before = builder->drafts[kind].n_events;
    r = builder_add_event(builder, kind, &resolved, offer->label, (Origin){0}, NULL);
    builder->drafts[kind].n_offered += builder->drafts[kind].n_events - n_before;
    return r;
}

int offered_events_add(Builder *builder) {
    builder->target->skips_near_names = true;
    int r = 0;
    for (size_t kind = 0; kind < builder->target->n_kinds; kind++)
        for (size_t i = 0; r == 0 && i < ARRAY_SIZE(offers); i++)
            r = add_offer(builder, kind, &offers[i]);
    return r;
}
