/* One answer of /api/v1/status. It may come from another version or another program, so whatever
 * is missing or of another type reads as not known. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

/* Returns 0, -ENOMEM, or -EINVAL if @body is no status. The caller frees *ret. */
int document_parse(const Buffer *body, cJSON **ret, Error *error);
/* Appends it as JSON in ASCII, which is safe on any terminal. */
void document_append(const cJSON *document, Buffer *out);

/* Each takes a NULL @object. */
const cJSON *member_of(const cJSON *object, const char *key);
const cJSON *list_of(const cJSON *object, const char *key); /* NULL unless it is an array. */
const char *text_of(const cJSON *object, const char *key);  /* "" if it is not known. */
double number_of(const cJSON *object, const char *key);     /* NaN if it is not known. */
bool text_is(const cJSON *object, const char *key, const char *text);

/* The metric of that name on the cores of @core_type, which is "" unless the CPU is a hybrid. */
const cJSON *document_find_metric(const cJSON *document, const char *name, const char *core_type);
/* The first entry of @list that has that number under @key, or NULL. */
const cJSON *list_find_number(const cJSON *list, const char *key, double number);
