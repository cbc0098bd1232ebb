#include "base/json_writer.h"

#include <math.h>

#include "base/text.h"

cJSON *json_add(JsonWriter *json, cJSON *parent, const char *key, cJSON *item) {
    if (key ? cJSON_AddItemToObjectCS(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    json->failed = true;
    return NULL;
}

void json_add_text(JsonWriter *json, cJSON *parent, const char *key, const char *text) {
    CLEANUP(buffer_done) Buffer printable = {0};
    if (text && !utf8_is_valid(text)) { /* cJSON would pass the bad bytes on. */
        text_append_printable(&printable, text);
        json->failed |= printable.failed;
        text = printable.data;
    }
    json_add(json, parent, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_add_number(JsonWriter *json, cJSON *parent, const char *key, double value) {
    json_add(json, parent, key, isfinite(value) ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}
