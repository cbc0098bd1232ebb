#include "document.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

int document_parse(const Buffer *body, cJSON **ret, Error *error) {
    CLEANUP(cJSON_Delete) cJSON *document = NULL;
    int r = json_parse(body->data ?: "", body->length, NULL, JSON_PLAIN, &document, error);
    if (r == -ENOMEM)
        return r;
    if (r < 0 || !list_of(document, "metrics") || !list_of(document, "problems"))
        return error_set(error, -EINVAL, NO_ORIGIN,
                         "the answer is not the status of a pmu_exporter; check --url");
    *ret = TAKE(document);
    return 0;
}

void document_append(const cJSON *document, Buffer *out) {
    char *text = cJSON_Print(document);
    out->failed |= !text;
    for (const char *rest = text ?: ""; *rest;) {
        size_t length = utf8_character_length(rest);
        uint32_t code = length > 0 ? utf8_decode(rest, length) : 0xfffd;
        if (code < 0x7f)
            buffer_append(out, rest, 1);
        else if (code <= 0xffff)
            buffer_printf(out, "\\u%04x", code);
        else /* As a pair of surrogates. */
            buffer_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
        rest += MAX(length, 1);
    }
    buffer_append_text(out, "\n");
    cJSON_free(text);
}

const cJSON *member_of(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const cJSON *list_of(const cJSON *object, const char *key) {
    const cJSON *member = member_of(object, key);
    return cJSON_IsArray(member) ? member : NULL;
}

const char *text_of(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(member_of(object, key)) ?: "";
}

double number_of(const cJSON *object, const char *key) {
    double number = cJSON_GetNumberValue(member_of(object, key));
    return isfinite(number) ? number : NAN;
}

bool text_is(const cJSON *object, const char *key, const char *text) {
    return strcmp(text_of(object, key), text) == 0;
}

const cJSON *document_find_metric(const cJSON *document, const char *name, const char *core_type) {
    const cJSON *metrics = list_of(document, "metrics"), *metric;
    cJSON_ArrayForEach (metric, metrics)
        if (text_is(metric, "name", name) && text_is(metric, "core_type", core_type))
            return metric;
    return NULL;
}

const cJSON *list_find_number(const cJSON *list, const char *key, double number) {
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list)
        if (number_of(entry, key) == number)
            return entry;
    return NULL;
}
