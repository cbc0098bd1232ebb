#include "commands/check_report.h"

#include <string.h>

#include "event/target.h"
#include "host/perf_abi.h"

/* A trial is shorter than the window, so it may well hold too few rounds for a value. */
static Status status_in_trial(const CheckDomain *domain, size_t metric) {
    Status status = domain->snapshot->metrics[metric].status;
    return status == STATUS_TOO_FEW_ROUNDS ? STATUS_OK : status;
}

CheckDomain check_domain(const CheckReport *report, size_t index) {
    const DomainPlan *planned = report->plan->domains;
    for (size_t n_before = 0; !planned->is_used || n_before < index; planned++)
        n_before += planned->is_used;
    const DomainSnapshot *snapshot = &report->snapshot->domains[index];
    return (CheckDomain){snapshot, planned, planned->domain, planned->plan,
                         cost_of_domain(report->plan, planned, snapshot->slice_ns)};
}

/* On a hybrid CPU it is enough that one kind of core has it. */
static bool is_planned_somewhere(const HostPlan *plan, const char *name, bool is_metric) {
    for (const DomainPlan *it = plan->domains; it < plan->domains + plan->n_domains; it++) {
        const Domain *domain = it->domain;
        for (size_t i = 0; it->is_used && !is_metric && i < domain->n_events; i++)
            if (it->plan->events[i].n_sources > 0 && strcmp(domain->events[i].label, name) == 0)
                return true;
        for (size_t i = 0; it->is_used && is_metric && i < domain->n_metrics; i++)
            if (host_plan_has_metric(plan, &domain->metrics[i]) &&
                strcmp(domain->metrics[i].name, name) == 0)
                return true;
    }
    return false;
}

/* Which generic events a CPU has is in tables of its kernel, and sysfs shows only some of them. */
static bool depends_on_kernel(const Event *event) {
    uint64_t number = event->encoding.config & PERF_HW_EVENT_MASK;
    return event->needs_counter &&
           (event->encoding.type == PERF_TYPE_HW_CACHE ||
            (event->encoding.type == PERF_TYPE_HARDWARE && number > PERF_COUNT_HW_BRANCH_MISSES));
}

static CheckEntry finish_entry(const CheckReport *report, CheckEntry entry, bool is_metric,
                               Status tried_status) {
    entry.is_planned = entry.share > 0;
    entry.is_unverified &= entry.is_planned && !report->tried;
    if (entry.is_unverified)
        entry.unavailable = (Unavailable){
            .cause = "only the kernel knows whether it has this generic event for this CPU",
            .remedy = "run check on that host, without --cpu and --dry-run"};
    else if (!entry.is_planned)
        entry.is_unverified = strcmp(entry.unavailable.remedy ?: "", CHECK_ON_HOST) == 0;
    entry.is_lacking = !entry.is_planned && !entry.is_unverified &&
                       !is_planned_somewhere(report->plan, entry.name, is_metric);

    if (report->tried)
        entry.status = status_name(tried_status);
    else if (entry.is_unverified)
        entry.status = "unverified";
    else
        entry.status = entry.is_planned ? "planned" : status_name(entry.unavailable.status);
    return entry;
}

CheckEntry check_event(const CheckReport *report, const CheckDomain *domain, size_t index) {
    CheckEntry entry = {.name = domain->domain->events[index].label,
                        .share = cost_share_of_event(domain->planned, index),
                        .is_unverified = depends_on_kernel(&domain->domain->events[index]),
                        .unavailable = domain->planned->event_unavailable[index]};
    return finish_entry(report, entry, false, domain->snapshot->events[index].status);
}

CheckEntry check_metric(const CheckReport *report, const CheckDomain *domain, size_t index) {
    const Metric *metric = &domain->domain->metrics[index];
    CheckEntry entry = {.name = metric->name,
                        .share = cost_share_of_metric(report->plan, metric),
                        .unavailable = domain->planned->metric_unavailable[index]};
    for (size_t i = 0; i < metric->n_inputs; i++) {
        const Domain *of_input = report->plan->domains[metric->inputs[i].domain].domain;
        entry.is_unverified |= depends_on_kernel(&of_input->events[metric->inputs[i].event]);
    }
    return finish_entry(report, entry, true, status_in_trial(domain, index));
}

/* Not so for an optional entry, nor for an event that is only a metric's input. */
static bool config_insists_on_event(const Config *config, const char *label) {
    for (const ConfigEvent *event = config->events; event < config->events + config->n_events;
         event++)
        if (!event->optional && strcmp(event->name ? event->name : event->spec, label) == 0)
            return true;
    return false;
}

static bool config_insists_on_metric(const Config *config, const Metric *metric) {
    for (size_t i = 0; i < config->n_metrics; i++) {
        const ConfigMetric *entry = &config->metrics[i];
        if (!entry->expr && !entry->optional && strcmp(entry->name, metric->name) == 0)
            return true;
    }
    return metric->required;
}

static bool event_has_failed(const CheckReport *report, const CheckDomain *domain, size_t index) {
    const EventSnapshot *event = &domain->snapshot->events[index];
    if (domain->planned->event_unavailable[index].status != STATUS_UNSUPPORTED)
        return event->status != STATUS_OK;
    return config_insists_on_event(report->config, event->label) &&
           !is_planned_somewhere(report->plan, event->label, false);
}

static bool metric_has_failed(const CheckReport *report, const CheckDomain *domain, size_t index) {
    const Metric *metric = &domain->domain->metrics[index];
    if (!metric->expr && metric->n_inputs == 0)
        return false; /* This CPU model has no such metric. */
    if (domain->planned->metric_unavailable[index].status != STATUS_UNSUPPORTED)
        return status_in_trial(domain, index) != STATUS_OK;
    return config_insists_on_metric(report->config, metric) &&
           !is_planned_somewhere(report->plan, metric->name, true);
}

bool check_cgroups_have_failed(const CheckReport *report) {
    const CgroupsSnapshot *cgroups = report->snapshot->cgroups;
    return report->tried && cgroups && cgroups->status != STATUS_OK;
}

size_t check_count_failed_entries(const CheckReport *report) {
    size_t n_failures = 0;
    for (size_t i = 0; report->tried && i < report->snapshot->n_domains; i++) {
        CheckDomain domain = check_domain(report, i);
        for (size_t k = 0; k < domain.domain->n_events; k++)
            n_failures += event_has_failed(report, &domain, k);
        for (size_t k = 0; k < domain.domain->n_metrics; k++)
            n_failures += metric_has_failed(report, &domain, k);
    }
    return n_failures;
}

size_t check_count_failures(const CheckReport *report) {
    return check_count_failed_entries(report) + check_cgroups_have_failed(report);
}

void check_visit_entries(const CheckReport *report, CheckVisitor visit, void *userdata) {
    for (size_t i = 0; i < report->snapshot->n_domains; i++) {
        CheckDomain domain = check_domain(report, i);
        for (size_t k = 0; k < domain.domain->n_metrics; k++)
            visit(check_metric(report, &domain, k), userdata);
        for (size_t k = 0; k < domain.domain->n_events; k++)
            visit(check_event(report, &domain, k), userdata);
    }
}

static void count_doubt(CheckEntry entry, void *userdata) {
    CheckDoubts *doubts = userdata;
    doubts->n_lacking += entry.is_lacking;
    doubts->n_unverified += entry.is_unverified;
}

bool check_has_unlisted_cpu(const CheckReport *report) {
    return !report->is_for_host && strcmp(report->snapshot->microarchitecture, "unknown") == 0;
}

CheckDoubts check_count_doubts(const CheckReport *report) {
    CheckDoubts doubts = {.n_unverified = check_has_unlisted_cpu(report)};
    check_visit_entries(report, count_doubt, &doubts);
    return doubts;
}

const Problem *check_problem(const CheckReport *report, size_t index) {
    if (index < report->snapshot->n_problems)
        return &report->snapshot->problems[index];
    bool is_next = index == report->snapshot->n_problems;
    return is_next && report->secrets.status != STATUS_OK ? &report->secrets : NULL;
}
