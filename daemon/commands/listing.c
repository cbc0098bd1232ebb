#include "commands/listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "command.h"

#define LINE_WIDTH 100
#define INDENT "    "

int listing_open(const Arguments *arguments, Listing *listing, Error *error) {
    int r = command_load_config(arguments, &listing->config, error);
    if (r >= 0 && arguments->n_cpu_ids == 0)
        r = host_read("", &listing->host, error);
    if (r >= 0)
        listing->cpu_id = listing->host ? listing->host->cpu_id : arguments->cpu_ids[0];
    return r;
}

void listing_done(Listing *listing) {
    catalog_free(listing->catalog);
    host_free(listing->host);
    config_free(listing->config);
}

void listing_append_heading(const Listing *listing, Buffer *out) {
    const Catalog *catalog = listing->catalog;
    if (catalog_title(catalog))
        buffer_printf(out, "%s: %s (checked: %s)\n", listing->cpu_id.text, catalog_title(catalog),
                      catalog_checked(catalog));
    else
        buffer_printf(out, "%s: no built-in table knows this CPU\n", listing->cpu_id.text);
}

void listing_append_paragraph(Buffer *out, const char *label, const char *text) {
    if (!text || !*text)
        return;
    CLEANUP(buffer_done) Buffer printable = {0};
    text_append_printable(&printable, text);
    out->failed |= printable.failed;

    const char *rest = printable.failed ? "" : printable.data;
    size_t room = LINE_WIDTH - strlen(INDENT) - strlen(label);
    for (const char *lead = label; *rest; lead = "") {
        size_t length = strnlen(rest, room + 1);
        if (length > room) {
            const char *space = memrchr(rest, ' ', length);
            length = space ? (size_t)(space - rest) : strcspn(rest, " ");
        }
        buffer_printf(out, INDENT "%-*s%.*s\n", (int)strlen(label), lead, (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
}

JsonWriter listing_json_start(const Listing *listing) {
    JsonWriter json = {.root = cJSON_CreateObject()};
    json_add_text(&json, json.root, "cpu_id", listing->cpu_id.text);
    json_add_text(&json, json.root, "microarchitecture",
                  catalog_microarchitecture(listing->catalog));
    json_add_text(&json, json.root, "title", catalog_title(listing->catalog));
    json_add_text(&json, json.root, "checked", catalog_checked(listing->catalog));
    return json;
}

void listing_json_hex(JsonWriter *json, cJSON *parent, const char *key, uint64_t value) {
    char text[sizeof("0xffffffffffffffff")];
    snprintf(text, sizeof(text), "0x%" PRIx64, value);
    json_add_text(json, parent, key, text);
}

void listing_json_finish(JsonWriter *json, Buffer *out) {
    char *text = json->failed ? NULL : cJSON_Print(json->root);
    if (text)
        buffer_printf(out, "%s\n", text);
    else
        out->failed = true;
    cJSON_free(text);
    cJSON_Delete(TAKE(json->root));
}
