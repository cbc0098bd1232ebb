/* pmu_exporter verify: checks the built-in metrics against workloads whose answer is known. */
#include "verify/verify.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "command.h"
#include "commands/listing.h"
#include "log.h"
#include "plan/settings.h"
#include "verify/proc_field.h"

#define NEEDS "It needs %zu MiB of free memory on each NUMA node that it uses, and less than 30 s."

static const char *const result_names[] = {
    [RESULT_SKIPPED] = "skipped", [RESULT_PASS] = "pass", [RESULT_FAIL] = "fail"};

/* What the results depend on, and nothing that tells one host from another. */
typedef struct Platform {
    ProcField microcode;
    struct utsname names;
} Platform;

static void append_heading(const Listing *listing, const Platform *platform, Buffer *out) {
    listing_append_heading(listing, out);
    buffer_append_text(out, "Linux ");
    text_append_printable(out, platform->names.release);
    if (platform->microcode.found)
        buffer_printf(out, ", microcode %s", platform->microcode.text);
    buffer_printf(out, "\n" NEEDS "\n", NEEDED_MIB);
}

/* Returns the first outcome that was skipped for the same reason as @outcome, or else that. */
static const Outcome *first_with_reason(const Verification *verification, const Outcome *outcome) {
    for (const Outcome *it = verification->outcomes; it < outcome; it++)
        if (it->result == RESULT_SKIPPED && outcome->result == RESULT_SKIPPED &&
            strcmp(it->reason, outcome->reason) == 0)
            return it;
    return outcome;
}

static void append_outcome(Buffer *out, const Verification *verification, const Outcome *outcome) {
    const Check *check = outcome->check;
    buffer_printf(out, "  %-7s  %-26s  expected %g to %g",
                  outcome->result == RESULT_FAIL ? "FAIL" : result_names[outcome->result],
                  check->name ?: check->metric, check->expectation.low, check->expectation.high);
    if (!isnan(outcome->measurement.value))
        buffer_printf(out, ", measured %.3f", outcome->measurement.value);
    else if (outcome->result == RESULT_FAIL)
        buffer_append_text(out, ", measured nothing");
    const Outcome *first = first_with_reason(verification, outcome);
    if (first == outcome) {
        buffer_append_text(out, "\n");
        listing_append_paragraph(out, "       ", outcome->reason);
    } else {
        buffer_printf(out, "; as for %s above\n", first->check->name ?: first->check->metric);
    }
}

static void append_report(Buffer *out, const Verification *verification) {
    const Scenario *scenario = NULL;
    for (size_t i = 0; i < verification->n_outcomes; i++) {
        const Outcome *outcome = &verification->outcomes[i];
        if (outcome->scenario != scenario) {
            scenario = outcome->scenario;
            buffer_printf(out, "\n%s", scenario->description);
            if (outcome->core_type)
                buffer_printf(out, " (%s cores)", outcome->core_type);
            buffer_append_text(out, "\n");
        }
        append_outcome(out, verification, outcome);
    }

    const size_t *counts = verification->n_results;
    buffer_printf(out, "\n%zu passed, %zu failed, %zu skipped.", counts[RESULT_PASS],
                  counts[RESULT_FAIL], counts[RESULT_SKIPPED]);
    if (counts[RESULT_FAIL] > 0)
        buffer_append_text(out,
                           " Please report the output of `pmu_exporter verify --format json`.");
    else if (counts[RESULT_PASS] == 0)
        buffer_append_text(out, " Nothing was verified.");
    buffer_append_text(out, "\n");
}

static void add_outcome(JsonWriter *json, cJSON *array, const Outcome *outcome) {
    const Expectation *expected = &outcome->check->expectation;
    bool has_counts = outcome->measurement.steps > 0;
    cJSON *object = json_add(json, array, NULL, cJSON_CreateObject());
    json_add_text(json, object, "name", outcome->name);
    json_add_text(json, object, "workload", outcome->scenario->description);
    json_add_text(json, object, "metric", outcome->check->metric);
    json_add_text(json, object, "core_type", outcome->core_type);
    json_add_text(json, object, "bound",
                  outcome->metric.why_not ? NULL : bound_name(outcome->bound));
    json_add_number(json, object, "expected", expected->value);
    json_add_number(json, object, "minimum", expected->low);
    json_add_number(json, object, "maximum", expected->high);
    json_add_number(json, object, "measured", outcome->measurement.value);
    json_add_text(json, object, "result", result_names[outcome->result]);
    json_add_text(json, object, "reason", outcome->reason);
    json_add_number(json, object, "steps", has_counts ? round(outcome->measurement.steps) : NAN);

    cJSON *inputs = json_add(json, object, "inputs", cJSON_CreateArray());
    for (size_t i = 0; i < outcome->metric.n_inputs; i++) {
        cJSON *input = json_add(json, inputs, NULL, cJSON_CreateObject());
        json_add_text(json, input, "name", outcome->metric.labels[i]);
        listing_json_hex(json, input, "config", outcome->metric.attributes[i].config);
        listing_json_hex(json, input, "config1", outcome->metric.attributes[i].config1);
        json_add_number(json, input, "count", has_counts ? outcome->counts[i] : NAN);
    }
}

static void append_json(Buffer *out, const Listing *listing, const Platform *platform,
                        const Verification *verification) {
    JsonWriter json = listing_json_start(listing);
    json_add_text(&json, json.root, "model_name", listing->host->model_name);
    json_add_text(&json, json.root, "microcode",
                  platform->microcode.found ? platform->microcode.text : NULL);
    json_add_text(&json, json.root, "kernel", platform->names.release);
    json_add_text(&json, json.root, "version", PMU_EXPORTER_VERSION);
    cJSON *checks = json_add(&json, json.root, "checks", cJSON_CreateArray());
    for (size_t i = 0; i < verification->n_outcomes; i++)
        add_outcome(&json, checks, &verification->outcomes[i]);
    listing_json_finish(&json, out);
}

/* Should memory run out after all, the kernel then picks this process and no service. */
static void volunteer_for_oom_killer(void) {
    FILE *file = fopen("/proc/self/oom_score_adj", "we");
    if (file) {
        fputs("1000", file);
        fclose(file);
    }
}

int command_verify(const Arguments *arguments) {
    Error error;
    CLEANUP(listing_done) Listing listing = {0};
    CLEANUP(arena_done) Arena arena = {0};
    Settings settings;
    int r = listing_open(arguments, &listing, &error);
    if (r >= 0)
        r = settings_from_config(listing.config, listing.host, &arena, &settings, &error);
    if (r >= 0)
        r = catalog_new(&listing.cpu_id, &listing.catalog, &error);
    if (r < 0)
        return command_fail(r, &error);

    Platform platform = {.microcode = proc_field("microcode", "/proc/cpuinfo")};
    uname(&platform.names);
    CLEANUP(buffer_done) Buffer out = {0};
    if (arguments->format == FORMAT_JSON)
        log_info(NEEDS, NEEDED_MIB);
    else
        append_heading(&listing, &platform, &out);
    if (command_print(&out) != EXIT_SUCCESS)
        return EXIT_FAILURE;

    if (memory_check_room(listing.host->root, ANY_NODE, &error) < 0)
        return command_fail(-ENOMEM, &error);

    volunteer_for_oom_killer();
    Kernel kernel = kernel_linux(), thread_kernel = kernel_for_thread();
    VerifyOptions options = {
        .host = listing.host,
        .catalog = listing.catalog,
        .kernel = &kernel,
        .thread_kernel = &thread_kernel,
        .new_workload = workload_new,
        .selected = settings.selected,
        .allowed = workload_allowed_cpus(),
    };
    CLEANUP(verification_free) Verification *verification = NULL;
    r = verify_run(&options, &verification, &error);
    if (r < 0)
        return command_fail(r, &error);

    buffer_clear(&out);
    if (arguments->format == FORMAT_JSON)
        append_json(&out, &listing, &platform, verification);
    else
        append_report(&out, verification);
    bool was_printed = command_print(&out) == EXIT_SUCCESS;
    return was_printed && verification_succeeded(verification) ? EXIT_SUCCESS : EXIT_FAILURE;
}
