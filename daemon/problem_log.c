#include "problem_log.h"

#include <stdio.h>

#include "log.h"

/* A problem that returns sooner than this after it was logged waits until then. */
#define QUIET_NS (600 * NS_PER_S)

void problem_log_one(const Problem *problem) {
    bool is_error = problem->status == STATUS_DENIED || problem->status == STATUS_ERROR;
    log_at(is_error ? LOG_ERR : LOG_WARNING, "%s%s%s", problem->cause, *problem->remedy ? "; " : "",
           problem->remedy);
}

/* The problem's entry. A new one takes the place of the oldest that has ended, if need be. */
static struct ProblemLogEntry *find_entry(ProblemLog *log, uint64_t id) {
    struct ProblemLogEntry *oldest = NULL;
    for (size_t i = 0; i < log->n_entries; i++) {
        struct ProblemLogEntry *entry = &log->entries[i];
        if (entry->id == id)
            return entry;
        if (!entry->is_logged && (!oldest || entry->logged_ns < oldest->logged_ns))
            oldest = entry;
    }
    struct ProblemLogEntry *entry =
        log->n_entries < PROBLEM_LOG_SIZE ? &log->entries[log->n_entries++] : oldest;
    if (entry)
        *entry = (struct ProblemLogEntry){.id = id};
    return entry;
}

void problem_log_update(ProblemLog *log, const Problem *problems, size_t n_problems,
                        uint64_t now_ns) {
    for (size_t i = 0; i < log->n_entries; i++) {
        struct ProblemLogEntry *entry = &log->entries[i];
        bool holds = false;
        for (size_t j = 0; j < n_problems && !holds; j++)
            holds = problems[j].id == entry->id;
        if (entry->is_logged && !holds && entry->status != STATUS_OK)
            log_info("a cause of the status '%s' has passed: %s", status_name(entry->status),
                     entry->cause);
        entry->is_logged &= holds;
    }

    for (size_t i = 0; i < n_problems; i++) {
        struct ProblemLogEntry *entry = find_entry(log, problems[i].id);
        if (!entry || entry->is_logged ||
            (entry->logged_ns > 0 && now_ns - entry->logged_ns < QUIET_NS))
            continue;
        problem_log_one(&problems[i]);
        *entry = (struct ProblemLogEntry){entry->id, now_ns, true, problems[i].status, ""};
        snprintf(entry->cause, sizeof(entry->cause), "%.*s", (int)sizeof(entry->cause) - 1,
                 problems[i].cause);
    }
}
