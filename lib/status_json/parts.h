/* What the files of the status document share. */
#pragma once

#include "base/json_writer.h"
#include "snapshot/snapshot.h"

/* An object or an array that is being filled. In an array, the keys below are NULL. */
typedef struct Node {
    JsonWriter *json;
    cJSON *item;
} Node;

Node node_add_object(Node parent, const char *key);
Node node_add_array(Node parent, const char *key);
/* Spells out control characters and bad bytes, as the page does. An empty text gives null too. */
void node_add_text(Node parent, const char *key, const char *text);
void node_add_number(Node parent, const char *key, double value);
/* For a key that comes from the user. */
void node_add_named_number(Node parent, const char *name, double value);

void status_json_add_domains(Node root, const Snapshot *snapshot);
void status_json_add_workloads(Node root, const Snapshot *snapshot);
