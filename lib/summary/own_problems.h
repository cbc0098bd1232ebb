/* The problems that come from the daemon's signals and reloads, and not from counting. Pure. */
#pragma once

#include "snapshot/snapshot.h"

typedef struct OwnProblems {
    size_t n_rows;
    Unavailable rows[3]; /* STATUS_OK stands for a mere warning, as in Problem. */
} OwnProblems;

/* @reloads may be NULL. */
OwnProblems own_problems_of(const Snapshot *snapshot, const ReloadStats *reloads);
