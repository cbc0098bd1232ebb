#include "summary/answers.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/container.h"
#include "base/text.h"
#include "summary/cgroup_ranking.h"
#include "summary/figure.h"
#include "summary/findings.h"
#include "summary/locality.h"

static void set_answer(Answer *out, const char *tone, const char *text) {
    out->tone = tone;
    TEXT_APPEND(out->text, "%s", text);
}

static void answer_share(Answer *out, const Locality *share) {
    static const char *const tones[] = {[SHARE_NEGLIGIBLE] = "plain",
                                        [SHARE_LOW] = "good",
                                        [SHARE_RAISED] = "warn",
                                        [SHARE_HIGH] = "bad"};
    const MetricView *view = &share->view;
    set_answer(out, tones[share->level],
               figure_percent(share->remote_rate / share->dram_rate).text);
    TEXT_APPEND(out->detail, "%s of %s DRAM reads a second, over the last %s.",
                figure_number(share->remote_rate).text, figure_number(share->dram_rate).text,
                figure_duration(view->domain->window_ns).text);
    if (share->level == SHARE_NEGLIGIBLE)
        TEXT_APPEND(out->detail, " That is too little traffic to matter.");
    else if (share->n_nodes > 1)
        TEXT_APPEND(out->detail, " %s is highest, at %s.",
                    figure_scope(view->domain, &view->domain->nodes[share->top_node]).text,
                    figure_percent(view->metric->node_values[share->top_node].value).text);
    if (view->domain->core_type)
        TEXT_APPEND(out->detail, " This is for the %s cores.", view->domain->core_type);
}

/* The error bar covers the rotation alone. Whether an event counts what it should is the table's.
 */
static void say_what_was_checked(Answer *out, const char *checked) {
    static const char *const levels[][2] = {
        {"lab", "against the vendor's list and on emulated counters"},
        {"vendor files only", "only against the vendor's list"},
        {"kernel source only", "only against the kernel's source"},
    };
    const char *how = NULL;
    for (size_t i = 0; checked && i < ARRAY_SIZE(levels); i++)
        if (strcmp(levels[i][0], checked) == 0)
            how = levels[i][1];
    if (how)
        TEXT_APPEND(out->detail, " This CPU's events were checked %s, not on hardware.", how);
    else
        TEXT_APPEND(out->detail, " This CPU's events were not checked on hardware.");
    TEXT_APPEND(out->detail, " `%spmu_exporter verify` tests them on this host.",
                remedy_here("sudo ", ""));
}

static void answer_trust(Answer *out, const Locality *share, const char *checked) {
    const MetricView *view = &share->view;
    Bound bound = view->metric->bound;
    const struct {
        const char *tone, *text;
    } answers[] = {
        [TRUST_SOME_CPUS] = {"warn", "For some CPUs"},
        [TRUST_TOO_EARLY] = {"plain", "Too early to say"},
        [TRUST_BURSTS] = {"warn", "Not in this window"},
        [TRUST_ROUGHLY] = {"warn", "Roughly"},
        [TRUST_AS_BOUND] = {share->is_confirmed ? "good" : "plain",
                            bound == BOUND_LOWER ? "As a lower bound" : "As an upper bound"},
        [TRUST_UNCONFIRMED] = {"plain", "Not confirmed"},
        [TRUST_FULLY] = {"good", "Yes"},
    };
    set_answer(out, answers[share->trust].tone, answers[share->trust].text);

    if (share->trust == TRUST_SOME_CPUS)
        TEXT_APPEND(out->detail, "Not every CPU was counted. ");
    if (isnan(share->margin))
        TEXT_APPEND(out->detail, "%s ", error_gap_sentence(share->error_gap));
    else /* Rounds that all agree do not prove an error of 0. */
        TEXT_APPEND(out->detail, "The sampling error is within %s points on every node. ",
                    figure_margin(REMOTE_SHARE_METRIC, 0, fmax(share->margin, 1e-6)).text);
    TEXT_APPEND(out->detail, "Counted %s of the time", figure_percent(share->coverage).text);
    if (view->metric->requests)
        TEXT_APPEND(out->detail, ", for `%s` requests", view->metric->requests);
    TEXT_APPEND(out->detail, ".");
    if (bound != BOUND_EXACT)
        TEXT_APPEND(out->detail, " The true share may be %s.",
                    bound == BOUND_LOWER ? "higher" : "lower");
    if (share->is_confirmed)
        TEXT_APPEND(out->detail, " This CPU's events were checked on hardware.");
    else
        say_what_was_checked(out, checked);
    if (view->metric->caveat)
        TEXT_APPEND(out->detail, " %s", view->metric->caveat);
}

/* A cause is a clause. One that begins with the name of a file or a setting keeps its spelling. */
static void explain(Answer *out, const char *cause) {
    TEXT_APPEND(out->detail, "%s%s", cause, text_ends_with(cause, ".") ? "" : ".");
    if (cause[strspn(cause, "abcdefghijklmnopqrstuvwxyz'")] == ' ')
        out->detail[0] = (char)toupper((unsigned char)cause[0]);
}

static void answer_no_share(Answer *out, const MetricView *view) {
    if (!view->metric) {
        set_answer(out, "plain", "Not configured");
        TEXT_APPEND(out->detail, "Add `" REMOTE_SHARE_METRIC "` to `metrics`.");
    } else if (status_is_measured(view->metric->status)) {
        set_answer(out, "plain", "No traffic");
        TEXT_APPEND(out->detail, "No DRAM read was counted in the window, so there is no share.");
    } else {
        set_answer(out, "plain", "Not measured");
        out->status = view->metric->status;
        if (view->metric->status == STATUS_PENDING)
            TEXT_APPEND(out->detail, "The first round is not over. Reload in a moment.");
        else
            explain(out, view->metric->cause ?: "See the problems below.");
    }
}

static void answer_service(Answer *out, const Snapshot *snapshot) {
    const CgroupsSnapshot *cgroups = snapshot->cgroups;
    TopReader top = top_reader_of(cgroups);
    if (top.kind == TOP_READER_NOT_TRACKED) {
        set_answer(out, "plain", "Not tracked");
        TEXT_APPEND(out->detail, "Set `cgroups` in the config to split the reads by service.");
    } else if (top.kind == TOP_READER_NOT_MEASURED) {
        set_answer(out, "plain", "Not measured");
        out->status = cgroups->status;
    } else if (top.kind == TOP_READER_NONE) {
        set_answer(out, "plain", "None");
        TEXT_APPEND(out->detail, "No remote read was credited to a cgroup in the window.");
    } else if (top.kind == TOP_READER_UNKNOWN) {
        set_answer(out, "warn", "Not known");
        TEXT_APPEND(out->detail, "%s of the remote reads belong to no tracked service, but ",
                    figure_percent(top.share_of_host).text);
        if (top.has_gaps)
            TEXT_APPEND(out->detail, "the service was known for only %s of the counts.",
                        figure_percent(cgroups->coverage).text);
        else
            TEXT_APPEND(out->detail, "more services match than `cgroups.max` allows.");
    } else if (top.kind == TOP_READER_OUTSIDE) {
        set_answer(out, "plain", "No tracked one");
        TEXT_APPEND(out->detail, "%s of the remote reads come from outside `cgroups.match`.",
                    figure_percent(top.share_of_host).text);
    } else {
        const WorkloadSnapshot *workload = workload_find(snapshot->workloads, top.path);
        set_answer(out, "name", workload ? workload->name->name : top.name);
        TEXT_APPEND(out->detail,
                    "It makes %s%s of the remote reads; %s of its own DRAM reads are remote.",
                    top.has_gaps ? "at least " : "", figure_percent(top.share_of_host).text,
                    figure_percent(top.own_ratio).text);
    }
}

size_t answers_of(const Snapshot *snapshot, Answer answers[MAX_ANSWERS]) {
    answers[0] = (Answer){.id = "remote_share", .question = "Remote share of DRAM reads"};
    answers[1] = (Answer){.id = "trust", .question = "Can I trust it?"};
    answers[2] = (Answer){.id = "service", .question = "Which service?"};
    Locality locality = locality_of(snapshot);
    if (locality.level == SHARE_NONE) {
        answer_no_share(&answers[0], &locality.view);
        return 1;
    }
    answer_share(&answers[0], &locality);
    answer_trust(&answers[1], &locality, snapshot->checked);
    answer_service(&answers[2], snapshot);
    return MAX_ANSWERS;
}
