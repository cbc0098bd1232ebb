#include "sampler/probe.h"

#include "host/x86.h"
#include "plan/planner.h"
#include "sampler/attributes.h"

#define MAX_COPIES 32

static Member member_alone(const Domain *domain, const Event *event) {
    return (Member){.event = (size_t)(event - domain->events),
                    .encoding = plan_encoding_alone(event, &domain->limits)};
}

SyscallError probe_event(Kernel *kernel, const DomainPlan *planned, size_t event,
                         const Place *place) {
    const Event *wanted = &planned->domain->events[event];
    Member member = member_alone(planned->domain, wanted), leader = member;
    if (wanted->constraint.needs_slots)
        leader.encoding.config = INTEL_SLOTS;
    struct perf_event_attr attr = attributes_for(planned, &leader, place, true);
    int leader_fd = kernel->open_event(kernel, &attr, place->labels.cpu, -1), r = leader_fd;
    if (leader_fd >= 0 && wanted->constraint.needs_slots) {
        attr = attributes_for(planned, &member, place, false);
        r = kernel->open_event(kernel, &attr, place->labels.cpu, leader_fd);
        if (r >= 0)
            kernel->close_event(kernel, r);
    }
    if (leader_fd >= 0)
        kernel->close_event(kernel, leader_fd);
    return r < 0 ? (SyscallError){-r, SYSCALL_PROBE, place->labels.cpu, event} : (SyscallError){0};
}

/* How many counters can take @event: the kernel tries each group on an empty PMU. Returns 0 if
 * there is no such event, or if something else than a full PMU ends the trial. */
static unsigned count_copies(Kernel *kernel, const DomainPlan *planned, const Event *event,
                             const Place *place, unsigned most) {
    if (!event)
        return 0;
    Member member = member_alone(planned->domain, event);
    int fds[MAX_COPIES], fd = 0;
    unsigned n_copies = 0;
    while (n_copies < most) {
        struct perf_event_attr attr = attributes_for(planned, &member, place, n_copies == 0);
        fd = kernel->open_event(kernel, &attr, place->labels.cpu, n_copies == 0 ? -1 : fds[0]);
        if (fd < 0)
            break;
        fds[n_copies++] = fd;
    }
    for (unsigned i = n_copies; i > 0; i--)
        kernel->close_event(kernel, fds[i - 1]);
    return fd >= 0 || fd == -EINVAL || fd == -ENOSPC ? n_copies : 0;
}

/* The requested event with just these fixed counters that fits the most general ones. */
static const Event *widest_event(const Domain *domain, const bool *refused, uint32_t fixed_mask) {
    const Event *widest = NULL;
    for (size_t i = 0; i < domain->n_events; i++) {
        const Event *event = &domain->events[i];
        const Constraint *needs = &event->constraint;
        bool from_counter_zero = (needs->general_mask & (needs->general_mask + 1)) == 0;
        if (refused[i] || !event->needs_counter || needs->needs_pair ||
            needs->fixed_mask != fixed_mask || !from_counter_zero)
            continue;
        if (needs->general_mask > (widest ? widest->constraint.general_mask : 0))
            widest = event;
    }
    return widest;
}

/* Firmware, or on a mesh the kind of node, may leave fewer counters than the table has. That there
 * are more is never believed, since some drivers accept a group of any size. */
static PmuLimits probe_uncore(Kernel *kernel, const DomainPlan *planned, const bool *refused,
                              const Place *place) {
    const Domain *domain = planned->domain;
    PmuLimits limits = domain->limits;
    for (size_t i = 0; i < domain->n_events; i++) {
        const Event *event = &domain->events[i];
        if (!refused[i] && event->constraint.general_mask == ANY_GENERAL_COUNTER)
            limits.n_general =
                count_copies(kernel, planned, event, place, limits.n_general) ?: limits.n_general;
    }
    limits.n_reserved = MIN(limits.n_reserved, limits.n_general - 1);
    return limits;
}

PmuLimits probe_limits(Kernel *kernel, const DomainPlan *planned, const bool *refused,
                       const Place *place) {
    const Domain *domain = planned->domain;
    if (domain->limits.is_uncore)
        return probe_uncore(kernel, planned, refused, place);
    PmuLimits limits = domain->limits;
    const Event *plain = widest_event(domain, refused, 0);
    unsigned n_plain = count_copies(kernel, planned, plain, place, MAX_COPIES);
    unsigned n_instructions = count_copies(
        kernel, planned, widest_event(domain, refused, FIXED_INSTRUCTIONS), place, MAX_COPIES);
    unsigned n_cycles = count_copies(kernel, planned, widest_event(domain, refused, FIXED_CYCLES),
                                     place, MAX_COPIES);

    if (n_plain > 0 && n_plain < (unsigned)__builtin_popcount(plain->constraint.general_mask)) {
        /* The PMU ran out before the event's mask did, so this is all that it has. */
        limits.n_general = n_plain;
        if (n_instructions == n_plain)
            limits.fixed_mask &= ~FIXED_INSTRUCTIONS;
        if (n_cycles == n_plain)
            limits.fixed_mask &= ~FIXED_CYCLES;
    } else if (n_instructions > 0 || n_cycles > 0) {
        /* One of the copies may sit on a fixed counter. */
        unsigned n_copies = n_cycles > 0 ? n_cycles : n_instructions;
        limits.n_general = MAX(n_copies - 1, n_plain);
    } else {
        limits.n_general = MAX(limits.n_general, n_plain);
    }
    return limits;
}

bool probe_offered(Kernel *kernel, const DomainPlan *planned, size_t event, const Place *place) {
    const Event *offered = &planned->domain->events[event];
    if (!offered->needs_counter)
        return probe_event(kernel, planned, event, place).code == 0;
    return count_copies(kernel, planned, offered, place, MAX_COPIES) >
           planned->plan->limits.n_general;
}
