/* Prints the status page of a made-up host that has everything. usage: print_sample_page N_CPUS */
#include <stdio.h>

#include "sample.h"
#include "status_page/status_page.h"

int main(int argc, char **argv) {
    size_t n_cpus = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (n_cpus < N_NODES || n_cpus > MAX_SAMPLE_CPUS)
        return 2;

    CLEANUP(sample_free) Sample *sample = sample_new();
    sample_aggregate_by_cpu(sample, n_cpus);
    sample->cpu_values[REMOTE_SHARE * n_cpus + 1] = UNMEASURED;
    sample->metrics[REMOTE_SHARE].status = STATUS_PARTIAL;
    sample_add_problem(sample, STATUS_PARTIAL, "Another program holds both offcore MSRs of CPU 1.",
                       "Stop it, or leave that CPU out with exclude_cpus.");
    sample_add_bandwidth(sample);
    sample_add_cgroup(sample, "/system.slice/web.service", 1.9e6, 25e6);
    Placement *misplaced = sample_add_cgroup(sample, "/system.slice/database.service", 8e6, 14e6);
    misplaced->verdict = VERDICT_MEMORY_ELSEWHERE;
    misplaced->expected_remote_ratio = 0.61;
    misplaced->estimated_stall_ratio = 0.12;
    sample_add_cgroup(sample,
                      "/kubepods.slice/kubepods-burstable.slice/"
                      "kubepods-burstable-pod5f2c1b9e_7d44_4a0b_9c53_0e6f1a2b3c4d.slice",
                      10, 2000);
    sample_add_cgroup(sample, "/system.slice/cron.service", 0, 0);
    sample_add_cgroup(sample, "/system.slice/ssh.service", 0, 0);
    sample_add_cgroup(sample, "other", 0.1e6, 1e6);
    sample->cgroups.n_metrics = MAX_SPLIT_METRICS;

    CLEANUP(buffer_done) Buffer page = {0};
    if (status_page_write_still(&sample->snapshot, &sample->reloads, &page) < 0)
        return 1;
    return fputs(page.data, stdout) < 0;
}
