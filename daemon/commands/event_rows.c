#include "commands/event_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define MAX_NAME_COLUMN 72

/* "0-3,fixed1". Far below its size: at most 16 runs and 32 fixed counters. */
typedef struct Assignments {
    char text[512];
} Assignments;

static void assignments_add(Assignments *assignments, const char *prefix, int number) {
    size_t length = strlen(assignments->text);
    const char *comma = length > 0 && *prefix != '-' ? "," : "";
    snprintf(assignments->text + length, sizeof(assignments->text) - length, "%s%s%d", comma,
             prefix, number);
}

/* The counters that can take the event. */
static Assignments describe_counters(const EventRow *row) {
    const Constraint *constraint = &row->event.constraint;
    Assignments assignments = {""};
    if (row->n_general == 0 || row->event.unusable)
        return assignments;

    uint64_t general = constraint->general_mask & ((UINT64_C(1) << row->n_general) - 1);
    while (general != 0) {
        int first = __builtin_ctzll(general), count = __builtin_ctzll(~(general >> first));
        assignments_add(&assignments, "", first);
        if (count > 1)
            assignments_add(&assignments, "-", first + count - 1);
        general &= UINT64_MAX << (first + count);
    }
    for (uint32_t fixed = constraint->fixed_mask; fixed != 0; fixed &= fixed - 1)
        assignments_add(&assignments, "fixed", __builtin_ctz(fixed));
    return assignments;
}

/* The MSRs that can hold its config1. */
static Assignments describe_msrs(const EventRow *row) {
    const Constraint *constraint = &row->event.constraint;
    Assignments assignments = {""};
    if (constraint->extra_msr != 0)
        snprintf(assignments.text, sizeof(assignments.text), "0x%x", constraint->extra_msr);
    for (unsigned msrs = constraint->offcore_msrs; msrs != 0; msrs &= msrs - 1) {
        size_t length = strlen(assignments.text);
        snprintf(assignments.text + length, sizeof(assignments.text) - length, "%s0x%x",
                 length > 0 ? "," : "", row->offcore_address + (unsigned)__builtin_ctz(msrs));
    }
    return assignments;
}

typedef struct Note {
    const char *label, *text; /* It applies unless @text is NULL. */
} Note;

typedef struct Notes {
    Note items[6];
} Notes;

static Notes notes_of(const CatalogEvent *event) {
    const char *successor = event->successor ?: "no successor is named";
    return (Notes){{
        {"unusable: ", event->unusable},
        {event->successor ? "deprecated: use " : "deprecated: ",
         event->deprecated ? successor : NULL},
        {"repaired: ", event->repair},
        {"warning: ", event->conflict},
        {"errata: ", event->errata},
        {"caveat: ", event->caveat},
    }};
}

typedef struct Widths {
    int name, config, pmu;
} Widths;

static Widths measure_columns(const EventRow *rows, size_t n_rows) {
    Widths widths = {.name = strlen("NAME"), .config = 11, .pmu = 8};
    for (const EventRow *row = rows; row < rows + n_rows; row++) {
        int config = snprintf(NULL, 0, "0x%" PRIx64, row->event.config);
        widths.name = MAX(widths.name, (int)strnlen(row->event.name, MAX_NAME_COLUMN));
        widths.config = MAX(widths.config, config);
        widths.pmu = MAX(widths.pmu, (int)strlen(row->pmu ?: ""));
    }
    return widths;
}

static void append_table_row(Buffer *out, const EventRow *row, Widths widths, bool hybrid) {
    const CatalogEvent *event = &row->event;
    size_t start = out->length;
    text_append_printable(out, event->name);
    buffer_printf(out, "%*s  ", MAX(widths.name - (int)(out->length - start), 0), "");
    if (event->unusable)
        buffer_printf(out, "%-*s  %-18s", widths.config, "-", "-");
    else
        buffer_printf(out, "0x%-*" PRIx64 "  0x%-16" PRIx64, widths.config - 2, event->config,
                      event->config1);

    Assignments counters = describe_counters(row);
    buffer_printf(out, "  %-*s  %-10s  ", widths.pmu, row->pmu ?: "-",
                  *counters.text ? counters.text : "-");
    if (hybrid)
        buffer_printf(out, "%-11s  ", row->core_type ?: "-");
    text_append_printable(out, event->source ?: "-");
    buffer_append_text(out, "\n");

    listing_append_paragraph(out, "", event->description);
    Notes notes = notes_of(event);
    for (size_t i = 0; i < ARRAY_SIZE(notes.items); i++)
        listing_append_paragraph(out, notes.items[i].label, notes.items[i].text);
}

static void append_table(Buffer *out, const Listing *listing, const EventRow *rows, size_t n_rows) {
    Widths widths = measure_columns(rows, n_rows);
    bool hybrid = catalog_n_cores(listing->catalog) > 1;
    listing_append_heading(listing, out);
    if (n_rows > 0)
        buffer_printf(out, "\n%-*s  %-*s  %-18s  %-*s  %-10s  %sSOURCE\n", widths.name, "NAME",
                      widths.config, "CONFIG", "CONFIG1", widths.pmu, "PMU", "COUNTERS",
                      hybrid ? "CORE TYPE    " : "");
    for (size_t i = 0; i < n_rows; i++)
        append_table_row(out, &rows[i], widths, hybrid);
}

static void append_field(Buffer *out, const char *text) {
    buffer_append_text(out, "\t");
    text_append_printable(out, text ?: "");
}

static void append_tsv_row(Buffer *out, const EventRow *row) {
    const CatalogEvent *event = &row->event;
    text_append_printable(out, event->name);
    buffer_printf(out, "\t0x%" PRIx64 "\t0x%" PRIx64, event->config, event->config1);
    Assignments counters = describe_counters(row), msrs = describe_msrs(row);
    append_field(out, row->pmu);
    append_field(out, row->core_type);
    append_field(out, counters.text);
    append_field(out, msrs.text);
    append_field(out, event->source);

    buffer_append_text(out, "\t");
    const char *separator = "";
    Notes notes = notes_of(event);
    for (size_t i = 0; i < ARRAY_SIZE(notes.items); i++)
        if (notes.items[i].text) {
            buffer_printf(out, "%s%s", separator, notes.items[i].label);
            text_append_printable(out, notes.items[i].text);
            separator = " | ";
        }
    append_field(out, event->description);
    buffer_append_text(out, "\n");
}

static void append_tsv(Buffer *out, const EventRow *rows, size_t n_rows) {
    buffer_append_text(
        out, "name\tconfig\tconfig1\tpmu\tcore_type\tcounters\tmsrs\tsource\tnotes\tdescription\n");
    for (size_t i = 0; i < n_rows; i++)
        if (!rows[i].event.unusable)
            append_tsv_row(out, &rows[i]);
}

static void add_json_row(JsonWriter *json, cJSON *array, const EventRow *row) {
    const CatalogEvent *event = &row->event;
    cJSON *object = json_add(json, array, NULL, cJSON_CreateObject());
    json_add_text(json, object, "name", event->name);
    json_add_text(json, object, "pmu", row->pmu);
    json_add_text(json, object, "core_type", row->core_type);
    json_add_text(json, object, "source", event->source);
    if (event->unusable) {
        json_add_text(json, object, "reason", event->unusable);
        return;
    }

    Assignments counters = describe_counters(row), msrs = describe_msrs(row);
    listing_json_hex(json, object, "config", event->config);
    listing_json_hex(json, object, "config1", event->config1);
    json_add_text(json, object, "counters", *counters.text ? counters.text : NULL);
    json_add_text(json, object, "msrs", *msrs.text ? msrs.text : NULL);
    json_add_text(json, object, "description", event->description);
    json_add(json, object, "deprecated", cJSON_CreateBool(event->deprecated));
    json_add_text(json, object, "successor", event->successor);
    json_add_text(json, object, "repair", event->repair);
    json_add_text(json, object, "conflict", event->conflict);
    json_add_text(json, object, "errata", event->errata);
    json_add_text(json, object, "caveat", event->caveat);
}

static void append_json(Buffer *out, const Listing *listing, const EventRow *rows, size_t n_rows) {
    JsonWriter json = listing_json_start(listing);
    cJSON *usable = json_add(&json, json.root, "events", cJSON_CreateArray());
    cJSON *unusable = json_add(&json, json.root, "unusable", cJSON_CreateArray());
    for (size_t i = 0; i < n_rows; i++)
        add_json_row(&json, rows[i].event.unusable ? unusable : usable, &rows[i]);
    listing_json_finish(&json, out);
}

void event_rows_append(Buffer *out, OutputFormat format, const Listing *listing,
                       const EventRow *rows, size_t n_rows) {
    if (format == FORMAT_JSON)
        append_json(out, listing, rows, n_rows);
    else if (format == FORMAT_TSV)
        append_tsv(out, rows, n_rows);
    else
        append_table(out, listing, rows, n_rows);
}
