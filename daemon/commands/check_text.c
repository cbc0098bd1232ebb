/* The report of `pmu_exporter check`, for people. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "commands/check_report.h"
#include "commands/listing.h"

#define NAME_COLUMN 44
#define MAX_NAME_COLUMN 72
#define MAX_SLOTS_NAMED 8

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Vendors' names are long, so the column grows with the longest of a plan. */
static size_t find_name_column(const Domain *domain) {
    size_t longest = 0;
    for (size_t i = 0; i < domain->n_events; i++)
        longest = MAX(longest, strlen(domain->events[i].label) + strlen("    "));
    for (size_t i = 0; i < domain->n_metrics; i++)
        longest = MAX(longest, strlen(domain->metrics[i].name) + strlen("  "));
    return MIN(MAX(longest + 2, NAME_COLUMN), MAX_NAME_COLUMN);
}

static void append_name_column(Buffer *out, size_t column, const char *indent, const char *name) {
    size_t start = out->length;
    buffer_append_text(out, indent);
    text_append_printable(out, name);
    buffer_printf(out, "%*s", (int)(column - MIN(out->length - start, column - 2)), "");
}

static void append_duration(Buffer *out, uint64_t ns) {
    if (ns < NS_PER_S)
        buffer_printf(out, "%.4g ms", 1000 * ns_to_seconds(ns));
    else
        buffer_printf(out, "%.6g s", (double)(uint64_t)(10 * ns_to_seconds(ns) + 0.5) / 10);
}

static void append_heading(Buffer *out, const CheckReport *report) {
    const Snapshot *snapshot = report->snapshot;
    buffer_append_text(out, "Config: ");
    text_append_printable(out, report->config->path ? report->config->path : "built-in defaults");
    for (size_t i = 0; i < report->config->n_drop_ins; i++) {
        buffer_append_text(out, "\n        ");
        text_append_printable(out, report->config->drop_ins[i].path);
    }
    buffer_printf(out, "\nSHA256: %s", report->config_sha256);
    buffer_printf(out, "\nCPU:    %s (%s)", snapshot->cpu_id, snapshot->microarchitecture);
    buffer_append_text(out, *snapshot->model_name ? ", " : "");
    text_append_printable(out, snapshot->model_name);
    buffer_append_text(out, snapshot->excludes_guests ? "\nGuests: not counted\n" : "\n");
}

static void append_pmu(Buffer *out, const CheckReport *report, const CheckDomain *checked) {
    const DomainSnapshot *domain = checked->snapshot;
    const PmuLimits *limits = &checked->plan->limits;
    buffer_append_text(out, "\nPlan for ");
    if (!domain->is_per_cpu)
        text_append_printable(out, domain->pmu_name ? domain->pmu_name : "the uncore");
    else if (domain->core_type)
        buffer_printf(out, "the %s cores", domain->core_type);
    else
        buffer_append_text(out, "the cores");
    if (report->is_for_host)
        buffer_printf(out, ", on %zu %s%s", domain->n_places, domain->is_per_cpu ? "CPU" : "unit",
                      plural(domain->n_places));
    buffer_append_text(out, "\n");
    if (!domain->plan.rotates || domain->plan.n_slots == 0)
        return;

    buffer_printf(out, "  Counters: %u general and %d fixed%s", limits->n_general,
                  __builtin_popcount(limits->fixed_mask),
                  limits->is_uncore ? " in each unit" : ", of which the NMI watchdog may hold one");
    if (limits->n_reserved > 0)
        buffer_printf(out, "; %u %s", limits->n_reserved,
                      limits->is_uncore ? "left to another plan for the same PMU" : "reserved");
    buffer_append_text(out, ".\n");
}

static void append_rotation(Buffer *out, const DomainPlan *planned, const Cost *cost) {
    const Plan *plan = planned->plan;
    double duty = planned->rotation.duty;
    if (!rotation_has_turns(planned->rotation)) {
        bool is_asked = planned->domain->n_events + planned->domain->n_metrics > 0;
        buffer_append_text(out, plan->n_groups > 0 ? "  Nothing rotates.\n"
                                : is_asked         ? "  Nothing can be counted.\n"
                                                   : "  Nothing is asked for.\n");
        return;
    }
    buffer_printf(out, "  Rotation: %zu slot%s of ", plan->n_slots, plural(plan->n_slots));
    append_duration(out, cost->slice_ns);
    buffer_append_text(out, " on average, in rounds of ");
    append_duration(out, cost->round_ns);
    if (duty < 1)
        buffer_printf(out, "; the counters are free for %.3g %% of each", 100 * (1 - duty));
    buffer_append_text(out, ".\n");
}

static void append_correction(Buffer *out, const DomainPlan *planned) {
    const Plan *plan = planned->plan;
    if (!rotation_has_turns(planned->rotation) || planned->domain->scope != PMU_PER_CPU)
        return;
    buffer_append_text(out, "  Correction: ");
    for (size_t i = 0; i < plan->n_always_on; i++) {
        buffer_append_text(out, i == 0 ? "by " : ", ");
        text_append_printable(out, planned->domain->events[plan->always_on[i].event].label);
    }
    buffer_append_text(out, plan->n_always_on > 0 ? ".\n" : "none; counts are scaled by time.\n");
    if (plan->n_always_on > 0 && planned->splits_cgroups && !planned->corrects_cgroups)
        buffer_append_text(out, "  What is split per cgroup is only scaled by time.\n");
}

static void append_slots_of(Buffer *out, const Plan *plan, size_t index) {
    const Group *group = &plan->groups[index];
    if (!group->needs_counters) {
        buffer_append_text(out, "needs no counter");
    } else if (group->n_slots == plan->n_slots) {
        buffer_append_text(out, plan->n_slots == 1 ? "in slot 1" : "in every slot");
    } else if (group->n_slots > MAX_SLOTS_NAMED) {
        buffer_printf(out, "in %zu slots", group->n_slots);
    } else {
        buffer_printf(out, "in slot%s", plural(group->n_slots));
        for (size_t slot = 0, n_named = 0; slot < plan->n_slots; slot++)
            if (slot_holds(&plan->slots[slot], index))
                buffer_printf(out, "%s%zu", n_named++ ? ", " : " ", slot + 1);
    }
}

static void append_member(Buffer *out, size_t column, const Domain *domain, const Member *member) {
    const Encoding *encoding = &member->encoding;
    append_name_column(out, column, "    ", member_label(member, domain));
    if (domain->n_instances == 0)
        buffer_printf(out, "type=%" PRIu32 " ", encoding->type);
    buffer_printf(out, "config=0x%" PRIx64, encoding->config);
    if (encoding_opened_config1(encoding))
        buffer_printf(out, " config1=0x%" PRIx64, encoding->config1);
    if (encoding->config2)
        buffer_printf(out, " config2=0x%" PRIx64, encoding->config2);
    if (encoding->exclude_user != encoding->exclude_kernel)
        buffer_append_text(out, encoding->exclude_user ? " :k" : " :u");
    buffer_append_text(out, "\n");
}

static void append_group(Buffer *out, size_t column, const CheckDomain *domain, size_t index) {
    const Plan *plan = domain->plan;
    buffer_printf(out, "  Group %zu: ", index + 1);
    append_slots_of(out, plan, index);
    buffer_append_text(out, plan->groups[index].is_unasked ? ", only for the correction" : "");
    buffer_printf(out, ", %.3g %% of the time", 100 * cost_share_of_group(domain->planned, index));
    for (size_t i = 0, n_named = 0; i < domain->domain->n_sets; i++)
        if (set_plan_is_in_group(&plan->sets[i], index))
            buffer_printf(out, "%s%s", n_named++ ? ", " : "; for ",
                          domain->domain->sets[i].metric->name);
    buffer_append_text(out, "\n");

    const Group *group = &plan->groups[index];
    for (size_t i = 0; i < group->n_members; i++)
        append_member(out, column, domain->domain, &plan->members[group->first_member + i]);
}

static void append_slot(Buffer *out, const Plan *plan, size_t index) {
    const Slot *slot = &plan->slots[index];
    buffer_printf(out, "  Slot %zu: group%s", index + 1, plural(slot->n_groups));
    for (size_t i = 0; i < slot->n_groups; i++)
        buffer_printf(out, "%s%zu", i ? ", " : " ", slot->groups[i] + 1);
    for (int msr = 0; msr < MAX_OFFCORE_MSRS; msr++)
        if (slot->offcore_value[msr])
            buffer_printf(out, "; offcore MSR %d = %s", msr,
                          plan_describe_msr(plan, slot, msr).text);
    buffer_append_text(out, "\n");
}

static void append_cost(Buffer *out, const CheckReport *report, const CheckDomain *domain) {
    const Cost *cost = &domain->cost;
    const char *per_place = domain->snapshot->is_per_cpu ? " per CPU" : " per unit";
    buffer_printf(out,
                  "  Cost: %zu series%s, %zu descriptor%s%s, %.4g wake-up%s a second per CPU.\n",
                  cost->n_series, report->is_for_host ? "" : " with one scope", cost->n_descriptors,
                  plural(cost->n_descriptors), report->is_for_host ? "" : per_place,
                  cost->wakeups_per_second, cost->wakeups_per_second == 1 ? "" : "s");
}

static void append_entry(Buffer *out, size_t column, const CheckReport *report, CheckEntry entry) {
    append_name_column(out, column, "  ", entry.name);
    if (entry.is_planned)
        buffer_printf(out, "%-12s %5.1f %%\n", entry.status, 100 * entry.share);
    else
        buffer_printf(out, "%s\n", entry.status);
    /* After a trial the problems give each cause, once. */
    if (!report->tried) {
        listing_append_paragraph(out, "cause:  ", entry.unavailable.cause);
        listing_append_paragraph(out, "remedy: ", entry.unavailable.remedy);
    }
}

static void append_entries(Buffer *out, size_t column, const CheckReport *report,
                           const CheckDomain *domain) {
    static const char format[] = "\n  %-*s%-12s %s\n";
    if (domain->domain->n_metrics > 0)
        buffer_printf(out, format, (int)column - 2, "METRIC", "STATUS", "OF TIME");
    for (size_t i = 0; i < domain->domain->n_metrics; i++)
        append_entry(out, column, report, check_metric(report, domain, i));
    if (domain->domain->n_events > 0)
        buffer_printf(out, format, (int)column - 2, "EVENT", "STATUS", "OF TIME");
    for (size_t i = 0; i < domain->domain->n_events; i++)
        append_entry(out, column, report, check_event(report, domain, i));
}

static void append_domain(Buffer *out, const CheckReport *report, const CheckDomain *domain) {
    const Plan *plan = domain->plan;
    size_t column = find_name_column(domain->domain);
    append_pmu(out, report, domain);
    append_rotation(out, domain->planned, &domain->cost);
    append_correction(out, domain->planned);
    append_cost(out, report, domain);

    buffer_append_text(out, plan->n_groups > 0 ? "\n" : "");
    for (size_t i = 0; i < plan->n_groups; i++)
        append_group(out, column, domain, i);
    for (size_t i = 0; plan->n_groups > 0 && i < plan->n_slots; i++) {
        buffer_append_text(out, i == 0 ? "\n" : "");
        append_slot(out, plan, i);
    }
    append_entries(out, column, report, domain);
}

static void append_cgroups(Buffer *out, const CheckReport *report) {
    const CgroupsConfig *cgroups = &report->config->cgroups;
    if (!cgroups->enabled)
        return;
    buffer_printf(out, "\nCgroups: up to %zu more series for each%s, and %zu for %u and 'other'.\n",
                  cost_series_per_cgroup(report->plan),
                  report->is_for_host ? "" : " with one NUMA node",
                  cost_series_of_cgroups(report->plan), cgroups->max);
    const WorkloadsSnapshot *workloads = report->snapshot->workloads;
    if (!workloads)
        return;
    buffer_printf(out, "Tracked now: %zu", workloads->n_workloads);
    if (report->snapshot->cgroups->n_overflow > 0)
        buffer_printf(out, ", and %zu more match", report->snapshot->cgroups->n_overflow);
    buffer_append_text(out, "\n");
    for (size_t i = 0; i < workloads->n_workloads; i++) {
        const WorkloadSnapshot *workload = &workloads->workloads[i];
        buffer_printf(out, "  %-10s", manager_kind_name(workload->name->manager));
        text_append_printable(out, workload->name->name);
        buffer_append_text(out, "  ");
        text_append_printable(out, workload->path);
        buffer_append_text(out, "\n");
    }
}

static void append_problems(Buffer *out, const CheckReport *report) {
    const Problem *problem;
    for (size_t i = 0; (problem = check_problem(report, i)); i++) {
        if (problem->status == STATUS_OK)
            buffer_append_text(out, "\nWarning: ");
        else
            buffer_printf(out, "\nProblem (%s): ", status_name(problem->status));
        text_append_printable(out, problem->cause);
        buffer_append_text(out, *problem->remedy ? "\n  Remedy: " : "");
        text_append_printable(out, problem->remedy);
        buffer_append_text(out, "\n");
    }
}

static void append_memory(Buffer *out, const CheckReport *report) {
    buffer_printf(out, "\nMemory: %.1f MiB%s for totals and windows; the limit is %zu MiB.\n",
                  ceil((double)report->totals_bytes / (1 << 20) * 10) / 10,
                  report->is_for_host ? "" : " with one CPU", MAX_TOTALS_BYTES >> 20);
}

static void append_if_unverified(CheckEntry entry, void *out) {
    if (!entry.is_unverified)
        return;
    buffer_append_text(out, "  ");
    text_append_printable(out, entry.name);
    buffer_append_text(out, "\n");
}

static void append_verdict_without_trial(Buffer *out, const CheckReport *report) {
    CheckDoubts doubts = check_count_doubts(report);
    buffer_append_text(out, doubts.n_unverified > 0 ? "\nNot verified:\n" : "");
    if (check_has_unlisted_cpu(report))
        buffer_append_text(out, "  The plan: " UNLISTED_CPU_CAUSE ".\n");
    check_visit_entries(report, append_if_unverified, out);

    const WebConfig *web = &report->config->web;
    if (!report->is_for_host && (web->cert_file || web->bearer_token_file))
        buffer_append_text(out, "\nThe TLS and token files are the host's, and were not read.\n");
    const char *where = report->is_for_host ? "host" : "CPU";
    if (doubts.n_unverified > 0)
        buffer_printf(out, "\nAs far as it could be verified, the config is valid for this %s",
                      where);
    else
        buffer_printf(out, "\nThe config is valid for this %s", where);
    if (doubts.n_lacking > 0)
        buffer_printf(out, ", which lacks %zu of the events and metrics", doubts.n_lacking);
    buffer_append_text(out, ". Nothing was tried.\n");
}

static void append_verdict(Buffer *out, const CheckReport *report) {
    bool cgroups_have_failed = check_cgroups_have_failed(report);
    size_t n_failures = check_count_failed_entries(report);
    if (report->secrets.status != STATUS_OK)
        buffer_append_text(out,
                           "\nThe daemon would not start: it cannot use its TLS or token files.\n");
    else if (!report->tried)
        append_verdict_without_trial(out, report);
    else if (n_failures > 0)
        buffer_printf(out, "\nThis host does not count %zu of the events and metrics%s.\n",
                      n_failures, cgroups_have_failed ? ", nor per cgroup" : "");
    else if (cgroups_have_failed)
        buffer_append_text(out, "\nThis host does not count per cgroup.\n");
    else
        buffer_append_text(out, "\nThis host counts all that is planned.\n");
}

void check_append_text(const CheckReport *report, Buffer *out) {
    append_heading(out, report);
    for (size_t i = 0; i < report->snapshot->n_domains; i++) {
        CheckDomain domain = check_domain(report, i);
        append_domain(out, report, &domain);
    }
    append_cgroups(out, report);
    append_memory(out, report);
    append_problems(out, report);
    append_verdict(out, report);
}
