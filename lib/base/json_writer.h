/* Builds a JSON document with cJSON, so that the caller checks once for a failed allocation. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

/* A failed allocation sets @failed, and later calls take the NULL that it gave. */
typedef struct JsonWriter {
    cJSON *root;
    bool failed;
} JsonWriter;

/* Adds @item to the object @parent, or to the array if @key is NULL. Borrows @key. Returns @item,
 * or NULL. */
cJSON *json_add(JsonWriter *json, cJSON *parent, const char *key, cJSON *item);
/* NULL gives null. */
void json_add_text(JsonWriter *json, cJSON *parent, const char *key, const char *text);
/* What is not finite gives null. */
void json_add_number(JsonWriter *json, cJSON *parent, const char *key, double value);
