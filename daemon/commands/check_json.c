/* The report of `pmu_exporter check`, for programs. Groups and slots are numbered from 1. */
#include "commands/check_report.h"
#include "commands/listing.h"

static cJSON *add_object(JsonWriter *json, cJSON *parent, const char *key) {
    return json_add(json, parent, key, cJSON_CreateObject());
}

static cJSON *add_array(JsonWriter *json, cJSON *parent, const char *key) {
    return json_add(json, parent, key, cJSON_CreateArray());
}

static void add_count(JsonWriter *json, cJSON *parent, const char *key, size_t count) {
    json_add_number(json, parent, key, (double)count);
}

static void add_flag(JsonWriter *json, cJSON *parent, const char *key, bool flag) {
    json_add(json, parent, key, cJSON_CreateBool(flag));
}

static void add_member(JsonWriter *json, cJSON *members, const Domain *domain,
                       const Member *member) {
    cJSON *object = add_object(json, members, NULL);
    json_add_text(json, object, "name", member_label(member, domain));
    if (domain->n_instances == 0)
        add_count(json, object, "type", member->encoding.type);
    listing_json_hex(json, object, "config", member->encoding.config);
    listing_json_hex(json, object, "config1", encoding_opened_config1(&member->encoding));
    listing_json_hex(json, object, "config2", member->encoding.config2);
    add_flag(json, object, "exclude_user", member->encoding.exclude_user);
    add_flag(json, object, "exclude_kernel", member->encoding.exclude_kernel);
}

static void add_group(JsonWriter *json, cJSON *groups, const CheckDomain *domain, size_t index) {
    const Plan *plan = domain->plan;
    const Group *group = &plan->groups[index];
    cJSON *object = add_object(json, groups, NULL);
    add_count(json, object, "group", index + 1);
    json_add_number(json, object, "share", cost_share_of_group(domain->planned, index));
    add_flag(json, object, "only_for_correction", group->is_unasked);

    cJSON *slots = add_array(json, object, "slots");
    for (size_t i = 0; i < plan->n_slots; i++)
        if (slot_holds(&plan->slots[i], index))
            add_count(json, slots, NULL, i + 1);
    cJSON *metrics = add_array(json, object, "metrics");
    for (size_t i = 0; i < domain->domain->n_sets; i++)
        if (set_plan_is_in_group(&plan->sets[i], index))
            json_add_text(json, metrics, NULL, domain->domain->sets[i].metric->name);
    cJSON *members = add_array(json, object, "events");
    for (size_t i = 0; i < group->n_members; i++)
        add_member(json, members, domain->domain, &plan->members[group->first_member + i]);
}

static void add_slot(JsonWriter *json, cJSON *slots, const Plan *plan, size_t index) {
    const Slot *slot = &plan->slots[index];
    cJSON *object = add_object(json, slots, NULL);
    add_count(json, object, "slot", index + 1);
    cJSON *groups = add_array(json, object, "groups");
    for (size_t i = 0; i < slot->n_groups; i++)
        add_count(json, groups, NULL, slot->groups[i] + 1);
    cJSON *values = add_array(json, object, "offcore_msrs");
    for (int msr = 0; msr < (int)offcore_count_msrs(plan->limits.offcore_code); msr++) {
        MsrText value = plan_describe_msr(plan, slot, msr);
        json_add_text(json, values, NULL, *value.text ? value.text : NULL);
    }
}

static void add_entry(JsonWriter *json, cJSON *entries, CheckEntry entry) {
    cJSON *object = add_object(json, entries, NULL);
    json_add_text(json, object, "name", entry.name);
    /* Scripts look for "planned". A doubt about such an entry is in the list "unverified". */
    json_add_text(json, object, "status",
                  entry.is_planned && entry.is_unverified ? "planned" : entry.status);
    json_add_number(json, object, "share", entry.share);
    json_add_text(json, object, "cause", entry.unavailable.cause);
    json_add_text(json, object, "remedy", entry.unavailable.remedy);
}

static void add_limits(JsonWriter *json, cJSON *domain, const PmuLimits *limits) {
    cJSON *object = add_object(json, domain, "counters");
    add_count(json, object, "general", limits->n_general);
    json_add_number(json, object, "fixed", __builtin_popcount(limits->fixed_mask));
    add_count(json, object, "reserved", limits->n_reserved);
}

static void add_cost(JsonWriter *json, cJSON *domain, Rotation rotation, Cost cost) {
    add_flag(json, domain, "rotates", rotation_has_turns(rotation));
    json_add_number(json, domain, "duty", rotation.duty);
    json_add_number(json, domain, "slice_seconds", ns_to_seconds(cost.slice_ns));
    json_add_number(json, domain, "round_seconds", ns_to_seconds(cost.round_ns));
    json_add_number(json, domain, "wakeups_per_cpu_per_second", cost.wakeups_per_second);
    add_count(json, domain, "descriptors", cost.n_descriptors);
    add_count(json, domain, "series", cost.n_series);
}

static void add_domain(JsonWriter *json, cJSON *domains, const CheckReport *report,
                       const CheckDomain *checked) {
    const DomainSnapshot *snapshot = checked->snapshot;
    const Domain *domain = checked->domain;
    const Plan *plan = checked->plan;
    cJSON *object = add_object(json, domains, NULL);
    json_add_text(json, object, "pmu", domain->pmu_name);
    json_add_text(json, object, "core_type", domain->core_type);
    add_flag(json, object, "uncore", !snapshot->is_per_cpu);
    add_count(json, object, snapshot->is_per_cpu ? "cpus" : "units", snapshot->n_places);
    add_count(json, object, "scopes", snapshot->n_scopes);
    if (domain->rotates && domain->pmu_name)
        add_limits(json, object, &plan->limits);
    add_cost(json, object, checked->planned->rotation, checked->cost);
    cJSON *always_on = add_array(json, object, "correction");
    for (size_t i = 0; i < plan->n_always_on; i++)
        json_add_text(json, always_on, NULL, domain->events[plan->always_on[i].event].label);

    cJSON *groups = add_array(json, object, "groups"), *slots = add_array(json, object, "slots");
    for (size_t i = 0; i < plan->n_groups; i++)
        add_group(json, groups, checked, i);
    for (size_t i = 0; i < plan->n_slots; i++)
        add_slot(json, slots, plan, i);

    cJSON *metrics = add_array(json, object, "metrics");
    for (size_t i = 0; i < domain->n_metrics; i++)
        add_entry(json, metrics, check_metric(report, checked, i));
    cJSON *events = add_array(json, object, "events");
    for (size_t i = 0; i < domain->n_events; i++)
        add_entry(json, events, check_event(report, checked, i));
}

static void add_cgroups(JsonWriter *json, cJSON *root, const CheckReport *report) {
    cJSON *object = add_object(json, root, "cgroups");
    add_count(json, object, "series_per_cgroup", cost_series_per_cgroup(report->plan));
    add_count(json, object, "max_series", cost_series_of_cgroups(report->plan));
    const WorkloadsSnapshot *workloads = report->snapshot->workloads;
    cJSON *tracked = workloads ? add_array(json, object, "tracked") : NULL;
    for (size_t i = 0; workloads && i < workloads->n_workloads; i++) {
        const WorkloadSnapshot *workload = &workloads->workloads[i];
        cJSON *row = add_object(json, tracked, NULL);
        json_add_text(json, row, "cgroup", workload->path);
        json_add_text(json, row, "kind", manager_kind_name(workload->name->manager));
        json_add_text(json, row, "name", workload->name->name);
    }
}

static void add_problems(JsonWriter *json, cJSON *root, const CheckReport *report) {
    cJSON *problems = add_array(json, root, "problems");
    cJSON *warnings = add_array(json, root, "warnings");
    const Problem *problem;
    for (size_t i = 0; (problem = check_problem(report, i)); i++) {
        cJSON *object = add_object(json, problem->status == STATUS_OK ? warnings : problems, NULL);
        if (problem->status != STATUS_OK)
            json_add_text(json, object, "status", status_name(problem->status));
        json_add_text(json, object, "cause", problem->cause);
        json_add_text(json, object, "remedy", *problem->remedy ? problem->remedy : NULL);
    }
}

typedef struct Unverified {
    JsonWriter *json;
    cJSON *list;
} Unverified;

static void add_if_unverified(CheckEntry entry, void *userdata) {
    const Unverified *unverified = userdata;
    if (!entry.is_unverified)
        return;
    cJSON *object = add_object(unverified->json, unverified->list, NULL);
    json_add_text(unverified->json, object, "name", entry.name);
    json_add_text(unverified->json, object, "cause", entry.unavailable.cause);
}

static void add_unverified(JsonWriter *json, cJSON *root, const CheckReport *report) {
    Unverified unverified = {json, add_array(json, root, "unverified")};
    if (check_has_unlisted_cpu(report))
        add_if_unverified((CheckEntry){report->snapshot->cpu_id, .is_unverified = true,
                                       .unavailable.cause = UNLISTED_CPU_CAUSE},
                          &unverified);
    check_visit_entries(report, add_if_unverified, &unverified);
}

void check_add_json(const CheckReport *report, JsonWriter *json, cJSON *root) {
    const Snapshot *snapshot = report->snapshot;
    json_add_text(json, root, "cpu_id", snapshot->cpu_id);
    json_add_text(json, root, "microarchitecture", snapshot->microarchitecture);
    json_add_text(json, root, "config", report->config->path);
    cJSON *drop_ins = add_array(json, root, "drop_ins");
    for (size_t i = 0; i < report->config->n_drop_ins; i++)
        json_add_text(json, drop_ins, NULL, report->config->drop_ins[i].path);
    json_add_text(json, root, "sha256", report->config_sha256);
    add_count(json, root, "memory_bytes", report->totals_bytes);
    add_flag(json, root, "tried", report->tried);
    add_flag(json, root, "guests_counted", !snapshot->excludes_guests);
    add_count(json, root, "failures", check_count_failures(report));

    cJSON *domains = add_array(json, root, "plans");
    for (size_t i = 0; i < snapshot->n_domains; i++) {
        CheckDomain domain = check_domain(report, i);
        add_domain(json, domains, report, &domain);
    }
    if (report->config->cgroups.enabled)
        add_cgroups(json, root, report);
    add_problems(json, root, report);
    add_unverified(json, root, report);
}
