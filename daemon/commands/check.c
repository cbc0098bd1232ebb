#include <stdio.h>

#include "command.h"
#include "commands/check_report.h"
#include "commands/listing.h"
#include "http/secrets.h"
#include "plan/cost.h"

/* Long enough for every group to show that it runs. A round is always finished. */
#define TRIAL_NS (300 * NS_PER_MS)

/* Whether something has opened and yet gone without a count, on some CPU. */
static bool may_be_starved(const Snapshot *snapshot) {
    for (const DomainSnapshot *it = snapshot->domains; it < snapshot->domains + snapshot->n_domains;
         it++)
        for (size_t i = 0; i < it->n_events + it->n_metrics; i++) {
            Status status =
                i < it->n_events ? it->events[i].status : it->metrics[i - it->n_events].status;
            if (status == STATUS_PARTIAL || status == STATUS_STARVED || status == STATUS_PENDING)
                return true;
        }
    return false;
}

static int run_trial(const Config *config, Kernel *kernel, uint64_t run_ns, Collector **collector,
                     Error *error) {
    CollectorOptions options = command_collector_options(kernel);
    options.run_ns = run_ns;
    options.is_trial = true;
    *collector = collector_free(*collector);
    int r = collector_new(config, &options, collector, error);
    if (r >= 0)
        command_run_collector(*collector);
    return r;
}

static int try_on_host(const Config *config, Kernel *kernel, Collector **collector, Error *error) {
    int r = run_trial(config, kernel, TRIAL_NS, collector, error);
    if (r < 0 || !may_be_starved(collector_snapshot(*collector)))
        return r;
    /* It takes some rounds to call a group starved, and to count the others without it. */
    uint64_t round_ns = cost_of_host(collector_plan(*collector)).round_ns;
    round_ns = round_ns > LONG_ROUND_NS ? NS_PER_S : round_ns;
    return run_trial(config, kernel, (STARVED_ROUNDS + 2) * round_ns, collector, error);
}

/* The rest of the report is still of use, so a fault here becomes one of its problems. */
static int try_secrets(CheckReport *report, Error *error) {
    CLEANUP(http_secrets_free) HttpSecrets *secrets = NULL;
    int r = http_secrets_load(&report->config->web, &secrets, error);
    if (r >= 0 || r == -ENOMEM)
        return r;
    report->secrets.status = STATUS_ERROR;
    snprintf(report->secrets.cause, sizeof(report->secrets.cause), "%.*s",
             (int)sizeof(report->secrets.cause) - 1, error->message);
    return 0;
}

typedef struct Check {
    const Arguments *arguments;
    const Config *config;
    ConfigHash hash;
    Buffer text, summary;
    JsonWriter json; /* Its root is the one report, or an array of them. */
} Check;

static int judge(const CheckReport *report, bool is_strict) {
    if (report->secrets.status != STATUS_OK)
        return EXIT_USAGE;
    CheckDoubts doubts = is_strict ? check_count_doubts(report) : (CheckDoubts){0};
    bool has_failed = check_count_failures(report) + doubts.n_lacking + doubts.n_unverified > 0;
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool has_several_cpus(const Check *check) {
    return check->arguments->n_cpu_ids > 1;
}

static cJSON *add_json_report(Check *check) {
    JsonWriter *json = &check->json;
    return has_several_cpus(check) ? json_add(json, json->root, NULL, cJSON_CreateObject())
                                   : json->root;
}

static void add_report(Check *check, const CheckReport *report) {
    if (check->arguments->format == FORMAT_JSON) {
        check_add_json(report, &check->json, add_json_report(check));
        return;
    }
    check_append_text(report, &check->text);
    if (!has_several_cpus(check))
        return;
    CheckDoubts doubts = check_count_doubts(report);
    buffer_append_text(&check->text, "\n");
    buffer_printf(&check->summary, "%-22s %-18s valid; %zu unsupported, %zu not verified\n",
                  report->snapshot->cpu_id, report->snapshot->microarchitecture, doubts.n_lacking,
                  doubts.n_unverified);
}

/* The other CPUs are still checked. */
static int refuse_cpu(Check *check, const CpuId *cpu_id, int code, Error *error) {
    if (!has_several_cpus(check))
        return command_fail(code, error);
    cJSON *object = add_json_report(check);
    json_add_text(&check->json, object, "cpu_id", cpu_id->text);
    json_add_text(&check->json, object, "error", error->message);
    buffer_printf(&check->summary, "%-41s refused\n", cpu_id->text);
    return command_fail(error_prefix(error, code, NO_ORIGIN, "for %s: ", cpu_id->text), error);
}

/* Checks for @cpu_id, or for this host if that is NULL. Returns the exit status. */
static int check_one(Check *check, const CpuId *cpu_id, bool *has_report) {
    Kernel kernel = kernel_linux();
    CLEANUP(collector_free) Collector *collector = NULL;
    CheckReport report = {.config = check->config,
                          .config_sha256 = check->hash.text,
                          .is_for_host = !cpu_id,
                          .tried = !cpu_id && !check->arguments->dry_run};
    /* A trial has a short window, so the daemon's memory shows only in this plan. */
    Error error;
    int r = collector_new(check->config, &(CollectorOptions){.root = "", .cpu_id = cpu_id},
                          &collector, &error);
    if (r >= 0)
        report.totals_bytes = collector_totals_bytes(collector);
    if (r >= 0 && report.tried)
        r = try_on_host(check->config, &kernel, &collector, &error);
    if (r >= 0 && report.is_for_host)
        r = try_secrets(&report, &error);
    if (r < 0)
        return cpu_id ? refuse_cpu(check, cpu_id, r, &error) : command_fail(r, &error);

    report.plan = collector_plan(collector);
    report.snapshot = collector_snapshot(collector);
    add_report(check, &report);
    *has_report = true;
    return judge(&report, check->arguments->strict);
}

int command_check(const Arguments *arguments) {
    CLEANUP(config_free) Config *config = NULL;
    Check check = {.arguments = arguments};
    Error error;
    int r = command_load_config(arguments, &config, &error);
    if (r >= 0)
        r = command_hash_config(config, &check.hash, &error);
    if (r < 0)
        return command_fail(r, &error);

    check.config = config;
    bool has_report = has_several_cpus(&check);
    check.json.root = has_report ? cJSON_CreateArray() : cJSON_CreateObject();
    int status = arguments->n_cpu_ids == 0 ? check_one(&check, NULL, &has_report) : EXIT_SUCCESS;
    for (size_t i = 0; i < arguments->n_cpu_ids; i++) {
        int of_cpu = check_one(&check, &arguments->cpu_ids[i], &has_report);
        status = MAX(status, of_cpu);
    }

    if (arguments->format == FORMAT_JSON)
        listing_json_finish(&check.json, &check.text);
    else
        buffer_append_text(&check.text, check.summary.data ?: "");
    check.text.failed |= check.summary.failed;
    if (has_report && command_print(&check.text) != EXIT_SUCCESS)
        status = EXIT_FAILURE;
    cJSON_Delete(check.json.root);
    buffer_done(&check.text);
    buffer_done(&check.summary);
    return status;
}
