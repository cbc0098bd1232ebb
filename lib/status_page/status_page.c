#include "status_page/status_page.h"

#include <errno.h>
#include <math.h>

#include "status_page/parts.h"
#include "summary/own_problems.h"

#define RELOAD_SECONDS "15"

extern const char status_page_style[]; /* style.css */

static bool has_host_name(const Snapshot *snapshot) {
    return snapshot->host_name && *snapshot->host_name;
}

static void write_head(Buffer *out, const Snapshot *snapshot, bool is_still) {
    html_printf(out, "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
                     "<meta name='viewport' content='width=device-width,initial-scale=1'>");
    if (!is_still)
        html_printf(out, "<meta http-equiv='refresh' content='" RELOAD_SECONDS "'>");
    html_printf(out, "<title>");
    if (has_host_name(snapshot))
        html_printf(out, "%s · ", snapshot->host_name);
    html_printf(out, "pmu_exporter</title><link rel='icon' href='data:,'>");
    buffer_printf(out, "<style>\n%s</style>", status_page_style);
    html_printf(out, "</head>\n");
}

/* In whole seconds, since the page is rendered anew only when they change. */
static void write_age(Buffer *out, const Snapshot *snapshot, bool is_still) {
    html_printf(out, "<p id='age'>");
    if (isnan(snapshot->age_seconds))
        html_printf(out, "No round has ended yet.");
    else if (snapshot->age_seconds < 1)
        html_printf(out, "The numbers were under a second old when this page loaded.");
    else
        html_printf(out, "The numbers were %s" NBSP "s old when this page loaded.",
                    figure_count((uint64_t)snapshot->age_seconds).text);
    if (is_still)
        html_printf(out, " <a href='./'>Refresh every " RELOAD_SECONDS "&nbsp;s</a></p>");
    else
        html_printf(out, " It refreshes every " RELOAD_SECONDS "&nbsp;s. "
                         "<a href='still'>Hold still</a></p>");
}

static void write_header(Buffer *out, const Snapshot *snapshot, bool is_still) {
    size_t n_cpus = snapshot_count_cpus(snapshot);
    html_printf(out, "<header><div><h1>");
    if (has_host_name(snapshot))
        html_printf(out, "%s <small>pmu_exporter</small></h1><p>", snapshot->host_name);
    else
        html_printf(out, "pmu_exporter</h1><p>");
    if (*snapshot->model_name)
        html_printf(out, "%s · ", snapshot->model_name);
    html_printf(out, "%s · %s · %s&nbsp;CPU%s</p>", snapshot->microarchitecture, snapshot->cpu_id,
                figure_count(n_cpus).text, n_cpus == 1 ? "" : "s");
    write_age(out, snapshot, is_still);
    html_printf(out, "</div><nav><a href='metrics'>/metrics</a> <a href=''>Refresh</a></nav>"
                     "</header>\n");
}

static void write_problem(Buffer *out, Status status, const char *cause, const char *remedy) {
    html_printf(out, "<li>");
    if (status == STATUS_OK)
        html_printf(out, "<span class='tag warn'>warning</span>");
    else
        page_write_status(out, status);
    html_printf(out, "<div><p>");
    html_prose(out, cause);
    html_printf(out, "</p>");
    page_write_remedy(out, remedy);
    html_printf(out, "</div></li>\n");
}

static void write_problems(Buffer *out, const Snapshot *snapshot, const ReloadStats *reloads) {
    OwnProblems own = own_problems_of(snapshot, reloads);
    if (snapshot->n_problems + own.n_rows == 0)
        return;

    html_printf(out, "<section id='problems'><h2>Problems</h2><ul class='card problems'>\n");
    for (const Unavailable *it = own.rows; it < own.rows + own.n_rows; it++)
        write_problem(out, it->status, it->cause, it->remedy);
    for (size_t i = 0; i < snapshot->n_problems; i++) {
        const Problem *problem = &snapshot->problems[i];
        write_problem(out, problem->status, problem->cause, problem->remedy);
    }
    html_printf(out, "</ul></section>\n");
}

static void write_event(Buffer *out, const DomainSnapshot *domain, size_t event) {
    double coverage = event_worst_coverage(domain, event);
    Status status = domain->events[event].status;
    html_printf(out, "<tr><th scope='row'>%s", domain->events[event].label);
    page_write_core_type(out, domain);
    html_printf(out, "</th><td>");
    page_write_status(out, status);
    html_printf(out, "</td><td>%s</td></tr>\n",
                !isnan(coverage) ? figure_percent(coverage).text : "–");
}

static void write_events(Buffer *out, const Snapshot *snapshot) {
    size_t n_events = 0, n_measured = 0;
    for (size_t i = 0; i < snapshot->n_domains; i++) {
        const DomainSnapshot *domain = &snapshot->domains[i];
        n_events += domain->n_events;
        for (size_t event = 0; event < domain->n_events; event++)
            n_measured += status_is_measured(domain->events[event].status);
    }
    if (n_events == 0)
        return;

    html_printf(out,
                "<section id='events'><h2>Events</h2><details class='card'>"
                "<summary>%s of %s counted</summary><table class='list'>"
                "<tr><th>Event</th><th>Status</th><th>Coverage</th></tr>\n",
                figure_count(n_measured).text, figure_count(n_events).text);
    for (size_t i = 0; i < snapshot->n_domains; i++)
        for (size_t event = 0; event < snapshot->domains[i].n_events; event++)
            write_event(out, &snapshot->domains[i], event);
    html_printf(out, "</table></details></section>\n");
}

static void write_footer(Buffer *out, const SamplingStats *stats) {
    html_printf(out,
                "<footer><span>Version %s</span><span>Rounds: %s</span>"
                "<span>Read errors: %s</span><span>Perf descriptors: %s</span>"
                "<span>CPU time per sweep: %s</span></footer>\n",
                PMU_EXPORTER_VERSION, figure_count(stats->n_rounds).text,
                figure_count(stats->n_read_errors).text, figure_count(stats->n_descriptors).text,
                figure_duration(stats->sweep_ns).text);
}

static int write_page(const Snapshot *snapshot, const ReloadStats *reloads, bool is_still,
                      Buffer *out) {
    write_head(out, snapshot, is_still);
    html_printf(out, "<body>");
    write_header(out, snapshot, is_still);
    html_printf(out, "<main>");
    page_write_answers(out, snapshot);
    write_problems(out, snapshot, reloads);
    page_write_placement(out, snapshot->workloads);
    page_write_sources(out, snapshot);
    page_write_topdown(out, snapshot);
    page_write_sockets(out, snapshot);
    page_write_services(out, snapshot);
    page_write_contributors(out, snapshot->workloads);
    page_write_metrics(out, snapshot);
    page_write_heat_maps(out, snapshot);
    page_write_plans(out, snapshot);
    write_events(out, snapshot);
    html_printf(out, "</main>");
    write_footer(out, &snapshot->stats);
    html_printf(out, "</body></html>\n");
    return out->failed ? -ENOMEM : 0;
}

int status_page_write(const Snapshot *snapshot, const ReloadStats *reloads, Buffer *out) {
    return write_page(snapshot, reloads, false, out);
}

int status_page_write_still(const Snapshot *snapshot, const ReloadStats *reloads, Buffer *out) {
    return write_page(snapshot, reloads, true, out);
}
