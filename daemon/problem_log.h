/* Logs each problem when it begins and when it ends, and little when it comes and goes. */
#pragma once

#include "snapshot/snapshot.h"

#define PROBLEM_LOG_SIZE 128

/* Starts as {0}. */
typedef struct ProblemLog {
    size_t n_entries;
    struct ProblemLogEntry {
        uint64_t id;
        uint64_t logged_ns;
        bool is_logged; /* The log's last word is that it holds. */
        Status status;
        char cause[200]; /* Its start, as it was logged. */
    } entries[PROBLEM_LOG_SIZE];
} ProblemLog;

/* @problems are all that hold now. */
void problem_log_update(ProblemLog *log, const Problem *problems, size_t n_problems,
                        uint64_t now_ns);

void problem_log_one(const Problem *problem);
