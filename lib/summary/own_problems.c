#include "summary/own_problems.h"

#include "base/container.h"

#define RELOAD_FAILED "the last reload failed, so the old config is still in force; mend "

OwnProblems own_problems_of(const Snapshot *snapshot, const ReloadStats *reloads) {
    OwnProblems own = {0};
    if (snapshot->paused)
        own.rows[own.n_rows++] = (Unavailable){
            STATUS_PAUSED, "Counting was paused with SIGUSR1.",
            remedy_here("resume with `systemctl kill -s SIGUSR2 pmu_exporter`",
                        "send SIGUSR2 to its process on the node, or delete the pod")};
    if (reloads && reloads->last_error)
        own.rows[own.n_rows++] = (Unavailable){
            STATUS_ERROR, reloads->last_error,
            remedy_here(RELOAD_FAILED "the file and run `systemctl reload pmu_exporter`",
                        RELOAD_FAILED
                        "the pod's ConfigMap or Secret and run `pmu_exporter reload` in the pod")};
    if (reloads && reloads->restart_note)
        own.rows[own.n_rows++] =
            (Unavailable){STATUS_OK, reloads->restart_note,
                          remedy_here("run `systemctl restart pmu_exporter`",
                                      "replace the pod, as `kubectl rollout restart` does")};
    return own;
}
