#include "event/tracepoint.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/container.h"
#include "base/text.h"
#include "event/spec.h"
#include "host/sysfs.h"

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_-:"

/* Returns 0, -ENOENT if tracefs has no such tracepoint, or another errno if it cannot be read. */
static int read_id(const Host *host, const char *name, const char *colon, int *ret) {
    static const char *const mounts[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    int failure = -ENODEV;
    for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
        int r = sysfs_read_number(ret, "%s%s/events/%.*s/%s/id", host->root, mounts[i],
                                  (int)(colon - name), name, colon + 1);
        if (r == 0 || sysfs_is_shortage(r))
            return r;
        /* Every tracefs has the scheduler's. */
        if (sysfs_read_number(ret, "%s%s/events/sched/sched_switch/id", host->root, mounts[i]) == 0)
            return -ENOENT;
        if (r == -EACCES && i == 0)
            failure = r;
    }
    return failure;
}

#define OR_BY_ID ", or write tracepoint/config=ID/ with the number in the tracepoint's file 'id'"

static int mark_unknown(EventParse *parse, int failure) {
    if (!parse->target->host)
        return event_parse_mark_unsupported(parse, CHECK_ON_HOST,
                                            "only a host's tracefs tells which tracepoints it has");
    return event_parse_mark_unsupported(
        parse,
        remedy_here("mount tracefs on /sys/kernel/tracing and let this user read it" OR_BY_ID,
                    "mount the node's /sys/kernel/tracing with a hostPath volume in the pod's spec "
                    "and let this user read it" OR_BY_ID),
        "a tracepoint's id is in tracefs, which %s",
        failure == -EACCES ? "this user may not read" : "is not mounted");
}

int tracepoint_apply(EventParse *parse, const char *name) {
    const char *colon = strchr(name, ':');
    if (!colon || strchr(colon + 1, ':') || strchr(name, '.'))
        return 0;
    if (strpbrk(name, "*?["))
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "a pattern may stand for many tracepoints; give each its own entry");
    if (text_starts_with(name, "ftrace:"))
        return error_set(parse->error, -EINVAL, NO_ORIGIN,
                         "it belongs to the kernel's tracers, which slow the whole host; use "
                         "perf ftrace");

    int id = 0;
    int r = parse->target->host ? read_id(parse->target->host, name, colon, &id) : -ENODEV;
    if (sysfs_is_shortage(r))
        return sysfs_error(parse->error, r, "tracefs");
    bool looks_like_one = name[strspn(name, LOWER_CASE_NAME)] == '\0' && strlen(colon + 1) > 2 &&
                          !spec_is_modifier(colon + 1);
    if (r == -ENOENT || (r < 0 && !looks_like_one))
        return 0;

    ResolvedEvent *result = &parse->result;
    result->event.encoding.type = PERF_TYPE_TRACEPOINT;
    result->event.encoding.config = (uint64_t)id;
    result->other_pmu = "tracepoint";
    if (result->event.encoding.exclude_kernel)
        result->warning = "most tracepoints fire in the kernel, so without k it may stay at zero";
    return r < 0 && mark_unknown(parse, r) < 0 ? -ENOMEM : 1;
}
