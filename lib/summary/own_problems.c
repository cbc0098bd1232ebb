#include "summary/own_problems.h"

OwnProblems own_problems_of(const Snapshot *snapshot, const ReloadStats *reloads) {
    OwnProblems own = {0};
    if (snapshot->paused)
        own.rows[own.n_rows++] =
            (Unavailable){STATUS_PAUSED, "Counting was paused with SIGUSR1.",
                          "resume with `systemctl kill -s SIGUSR2 pmu_exporter`"};
    if (reloads && reloads->last_error)
        own.rows[own.n_rows++] = (Unavailable){
            STATUS_ERROR, reloads->last_error,
            "the last reload failed, so the old config is still in force; mend the file "
            "and run `systemctl reload pmu_exporter`"};
    if (reloads && reloads->restart_note)
        own.rows[own.n_rows++] =
            (Unavailable){STATUS_OK, reloads->restart_note, "run `systemctl restart pmu_exporter`"};
    return own;
}
