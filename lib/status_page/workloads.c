/* The workloads that run away from their memory, and the cgroups that make up "other". */
#include <math.h>

#include "status_page/parts.h"
#include "summary/findings.h"

static void write_finding(Buffer *out, const WorkloadSnapshot *workload) {
    Finding finding = finding_describe(workload);
    html_printf(out, "<li><span class='tag warn'>%s</span><div><p>%s</p>",
                verdict_name(workload->placement.verdict), finding.sentence);
    page_write_remedy(out, finding.remedy);
    html_printf(out, "<p class='note'>%s</p></div></li>\n", workload->path);
}

static void write_counts(Buffer *out, const Findings *findings) {
    html_printf(out, "Workloads: %s local, %s away from their memory, %s idle",
                figure_count(findings->n_of_verdict[VERDICT_LOCAL]).text,
                figure_count(findings->n_misplaced).text,
                figure_count(findings->n_of_verdict[VERDICT_IDLE]).text);
    if (findings->n_of_verdict[VERDICT_NONE] > 0)
        html_printf(out, ", %s whose CPU time or pages are not known",
                    figure_count(findings->n_of_verdict[VERDICT_NONE]).text);
    html_printf(out, ".");
}

void page_write_placement(Buffer *out, const WorkloadsSnapshot *workloads) {
    if (!workloads || workloads->n_nodes < 2 || workloads->n_workloads == 0)
        return;
    Findings findings = findings_of(workloads);
    html_printf(out, "<section id='placement'><h2>Placement</h2><div class='card'>");
    if (findings.n_rows > 0) {
        html_printf(out, "<ul class='problems findings'>\n");
        for (size_t i = 0; i < findings.n_rows; i++)
            write_finding(out, findings.rows[i]);
        html_printf(out, "</ul>");
    }
    html_printf(out, "<p class='note'>");
    write_counts(out, &findings);
    for (const NodeMemory *it = workloads->nodes; it < workloads->nodes + workloads->n_nodes; it++)
        if (it->total_bytes > 0 && !isnan(it->free_bytes))
            html_printf(out, " Node %s has %s of its memory free.",
                        figure_count((uint64_t)it->number).text,
                        figure_percent(it->free_bytes / it->total_bytes).text);
    html_printf(out, "</p></div></section>\n");
}

void page_write_contributors(Buffer *out, const WorkloadsSnapshot *workloads) {
    if (!workloads || workloads->n_contributors == 0)
        return;
    html_printf(out, "<section id='other'><h2>Largest in other</h2><div class='card'>"
                     "<div class='scroll' tabindex='0'><table class='list'><tr><th>Cgroup</th>");
    if (workloads->ranks_by_remote_reads)
        html_printf(out, "<th>Part of its remote reads</th>");
    html_printf(out, "<th>Part of its CPU time</th><th>Why it has no series</th></tr>\n");
    for (size_t i = 0; i < workloads->n_contributors; i++) {
        const Contributor *row = &workloads->contributors[i];
        html_printf(out, "<tr><th scope='row'>%s</th>", row->path);
        if (workloads->ranks_by_remote_reads)
            html_printf(out, "<td>%s</td>", figure_percent(row->remote_share).text);
        html_printf(out, "<td>%s</td><td>%s</td></tr>\n", figure_percent(row->cpu_share).text,
                    row->is_waiting ? "past cgroups.max" : "not selected");
    }
    html_printf(out, "</table></div><p class='note'>A path in <code>cgroups.match</code> gets "
                     "series of its own.</p></div></section>\n");
}
