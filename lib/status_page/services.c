/* The cgroups that read most remote DRAM, with their ratios. */
#include <math.h>

#include "status_page/parts.h"
#include "summary/cgroup_ranking.h"
#include "summary/findings.h"

static void write_row(Buffer *out, const Snapshot *snapshot, const CgroupRanking *ranking,
                      const CgroupValues *cgroup) {
    const CgroupsSnapshot *cgroups = snapshot->cgroups;
    const WorkloadSnapshot *workload = workload_find(snapshot->workloads, cgroup->path);
    double share = cgroup_ranking_share(ranking, cgroup);
    if (workload)
        html_printf(out, "<tr><th scope='row'>%s<br><small>%s</small></th>", workload->name->name,
                    cgroup->path);
    else
        html_printf(out, "<tr><th scope='row'>%s</th>", cgroup->path);
    if (ranking->is_by_remote_reads && isnan(share)) {
        html_printf(out, "<td class='gap'>not counted</td>");
    } else if (ranking->is_by_remote_reads) {
        html_printf(out,
                    "<td class='share'><span class='track'><i class='remote' style='width:%s'>"
                    "</i></span>%s</td>",
                    figure_width(share).text, figure_percent(share).text);
    }
    for (size_t i = 0; i < cgroups->n_metrics; i++) {
        double value = cgroup->metric_values[i];
        if (!isnan(value))
            html_printf(out, "<td>%s</td>", figure_metric(cgroups->metric_names[i], value).text);
        else
            html_printf(out, "<td class='gap'>%s</td>",
                        isnan(cgroup->metric_rates[2 * i + 1]) ? "not counted" : "no traffic");
    }
    html_printf(out, "</tr>\n");
}

static void write_table(Buffer *out, const Snapshot *snapshot) {
    const CgroupsSnapshot *cgroups = snapshot->cgroups;
    CgroupRanking ranking = cgroup_ranking_of(cgroups);
    html_printf(out, "<div class='scroll' tabindex='0'><table class='list'><tr><th>Cgroup</th>");
    if (ranking.is_by_remote_reads)
        html_printf(out, "<th>Part of all remote reads</th>");
    for (size_t i = 0; i < cgroups->n_metrics; i++)
        html_printf(out, "<th>%s</th>", cgroups->metric_names[i]);
    html_printf(out, "</tr>\n");
    for (size_t row = 0; row < ranking.n_rows; row++)
        write_row(out, snapshot, &ranking, ranking.rows[row]);
    html_printf(out, "</table></div>");
}

void page_write_services(Buffer *out, const Snapshot *snapshot) {
    const CgroupsSnapshot *cgroups = snapshot->cgroups;
    if (!cgroups)
        return;

    html_printf(out, "<section id='services'><h2>Services</h2><div class='card'>");
    bool measured = status_is_measured(cgroups->status);
    if (measured && cgroups->n_metrics > 0)
        write_table(out, snapshot);

    html_printf(out, "<p class='note'>");
    page_write_status(out, cgroups->status);
    if (measured && cgroups->n_metrics == 0)
        html_printf(out, " No ratio is measured; the counts per cgroup are in /metrics.");
    else if (measured && cgroups->n_cgroups > RANKING_MAX_ROWS)
        html_printf(out, " The top %s of %s.", figure_count(RANKING_MAX_ROWS).text,
                    figure_count(cgroups->n_cgroups).text);
    if (measured && !isnan(cgroups->coverage))
        html_printf(out, " The cgroup is known for %s of the counted time.",
                    figure_percent(cgroups->coverage).text);
    if (cgroups->n_overflow > 0)
        html_printf(out, " %s more count as <code>other</code>: raise <code>cgroups.max</code>.",
                    figure_count(cgroups->n_overflow).text);
    html_printf(out, "</p></div></section>\n");
}
