/* The first three questions: is memory read remotely, is the number sound, and who does it. Pure.
 */
#pragma once

#include "snapshot/snapshot.h"

#define MAX_ANSWERS 3

/* Plain text, which may quote the user's. In @detail, backticks enclose what is typed. */
typedef struct Answer {
    const char *id, *question;
    const char *tone; /* "good", "warn", "bad" or "plain"; "name" if @text is a workload's. */
    Status status;    /* Why there is no measurement; else STATUS_OK. */
    char text[256], detail[1024];
} Answer;

/* @snapshot has its values per NUMA node. Returns how many apply. */
size_t answers_of(const Snapshot *snapshot, Answer answers[MAX_ANSWERS]);
