/* The three answers at the top: is memory read remotely, is the number sound, and who does it. */
#include <math.h>

#include "status_page/parts.h"
#include "summary/cgroup_ranking.h"
#include "summary/findings.h"
#include "summary/locality.h"

static void begin_answer(Buffer *out, const char *question, const char *tone, const char *answer) {
    html_printf(out, "<div class='card answer'><h2>%s</h2><p class='big %s'>%s</p><p class='note'>",
                question, tone, answer);
}

static void end_answer(Buffer *out) {
    html_printf(out, "</p></div>\n");
}

static void write_share(Buffer *out, const Locality *share) {
    static const char *const tones[] = {[SHARE_NEGLIGIBLE] = "plain",
                                        [SHARE_LOW] = "good",
                                        [SHARE_RAISED] = "warn",
                                        [SHARE_HIGH] = "bad"};
    const MetricView *view = &share->view;
    begin_answer(out, "Remote share of DRAM reads", tones[share->level],
                 figure_percent(share->remote_rate / share->dram_rate).text);
    html_printf(out, "%s of %s DRAM reads a second, over the last %s.",
                figure_number(share->remote_rate).text, figure_number(share->dram_rate).text,
                figure_duration(view->domain->window_ns).text);
    if (share->level == SHARE_NEGLIGIBLE)
        html_printf(out, " That is too little traffic to matter.");
    else if (share->n_nodes > 1)
        html_printf(out, " %s is highest, at %s.",
                    figure_scope(view->domain, &view->domain->nodes[share->top_node]).text,
                    figure_percent(view->metric->node_values[share->top_node].value).text);
    page_write_core_type(out, view->domain);
    end_answer(out);
}

static void write_trust(Buffer *out, const Locality *share) {
    const MetricView *view = &share->view;
    Bound bound = view->metric->bound;
    const struct {
        const char *tone, *text;
    } answers[] = {
        [TRUST_SOME_CPUS] = {"warn", "For some CPUs"},
        [TRUST_TOO_EARLY] = {"plain", "Too early to say"},
        [TRUST_ROUGHLY] = {"warn", "Roughly"},
        [TRUST_AS_BOUND] = {"good",
                            bound == BOUND_LOWER ? "As a lower bound" : "As an upper bound"},
        [TRUST_FULLY] = {"good", "Yes"},
    };
    begin_answer(out, "Can I trust it?", answers[share->trust].tone, answers[share->trust].text);

    if (share->trust == TRUST_SOME_CPUS)
        html_printf(out, "Not every CPU was counted. ");
    if (isnan(share->margin))
        html_printf(out, "The window has too few rounds for an error bar. ");
    else
        html_printf(out, "The sampling error is within %s points on every node. ",
                    figure_margin(REMOTE_SHARE_METRIC, 0, share->margin).text);
    html_printf(out, "Counted %s of the time", figure_percent(share->coverage).text);
    if (view->metric->requests)
        html_printf(out, ", for <code>%s</code> requests", view->metric->requests);
    html_printf(out, ".");
    if (bound != BOUND_EXACT)
        html_printf(out, " The true share may be %s.", bound == BOUND_LOWER ? "higher" : "lower");
    if (view->metric->caveat)
        html_printf(out, " %s", view->metric->caveat);
    end_answer(out);
}

static void write_no_share(Buffer *out, const MetricView *view) {
    static const char question[] = "Remote share of DRAM reads";
    if (!view->metric) {
        begin_answer(out, question, "plain", "Not configured");
        html_printf(out, "Add <code>" REMOTE_SHARE_METRIC "</code> to <code>metrics</code>.");
    } else if (status_is_measured(view->metric->status)) {
        begin_answer(out, question, "plain", "No traffic");
        html_printf(out, "No DRAM read was counted in the window, so there is no share.");
    } else {
        begin_answer(out, question, "plain", "Not measured");
        page_write_status(out, view->metric->status);
        if (view->metric->status == STATUS_PENDING)
            html_printf(out, " The first round is not over. Reload in a moment.");
        else
            html_printf(out, " %s", view->metric->cause ?: "See the problems below.");
    }
    end_answer(out);
}

static void write_service(Buffer *out, const Snapshot *snapshot) {
    const CgroupsSnapshot *cgroups = snapshot->cgroups;
    static const char question[] = "Which service?";
    TopReader top = top_reader_of(cgroups);
    if (top.kind == TOP_READER_NOT_TRACKED) {
        begin_answer(out, question, "plain", "Not tracked");
        html_printf(out, "Set <code>cgroups</code> in the config to split the reads by service.");
    } else if (top.kind == TOP_READER_NOT_MEASURED) {
        begin_answer(out, question, "plain", "Not measured");
        page_write_status(out, cgroups->status);
    } else if (top.kind == TOP_READER_NONE) {
        begin_answer(out, question, "plain", "None");
        html_printf(out, "No remote read was credited to a cgroup in the window.");
    } else if (top.kind == TOP_READER_UNKNOWN) {
        begin_answer(out, question, "warn", "Not known");
        html_printf(out, "%s of the remote reads belong to no tracked service, but ",
                    figure_percent(top.share_of_host).text);
        if (top.has_gaps)
            html_printf(out, "the service was known only %s of the time.",
                        figure_percent(cgroups->coverage).text);
        else
            html_printf(out, "more services match than <code>cgroups.max</code> allows.");
    } else if (top.kind == TOP_READER_OUTSIDE) {
        begin_answer(out, question, "plain", "No tracked one");
        html_printf(out, "%s of the remote reads come from outside <code>cgroups.match</code>.",
                    figure_percent(top.share_of_host).text);
    } else {
        const WorkloadSnapshot *workload = workload_find(snapshot->workloads, top.path);
        begin_answer(out, question, "name", workload ? workload->name->name : top.name);
        html_printf(out, "It makes %s%s of the remote reads; %s of its own DRAM reads are remote.",
                    top.has_gaps ? "at least " : "", figure_percent(top.share_of_host).text,
                    figure_percent(top.own_ratio).text);
    }
    end_answer(out);
}

void page_write_answers(Buffer *out, const Snapshot *snapshot) {
    Locality locality = locality_of(snapshot);
    html_printf(out, "<section id='summary' class='answers'>\n");
    if (locality.level == SHARE_NONE) {
        write_no_share(out, &locality.view);
    } else {
        write_share(out, &locality);
        write_trust(out, &locality);
        write_service(out, snapshot);
    }
    html_printf(out, "</section>\n");
}
