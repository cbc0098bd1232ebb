#include "status_json/parts.h"

#include "base/text.h"
#include "summary/figure.h"

Node node_add_object(Node parent, const char *key) {
    return (Node){parent.json, json_add(parent.json, parent.item, key, cJSON_CreateObject())};
}

Node node_add_array(Node parent, const char *key) {
    return (Node){parent.json, json_add(parent.json, parent.item, key, cJSON_CreateArray())};
}

/* The reader breaks the lines, and its terminal may know only ASCII. */
static void use_plain_spaces(char *text) {
    for (char *space = text; space && (space = strstr(space, NBSP));) {
        *space++ = ' ';
        memmove(space, space + 1, strlen(space));
    }
}

void node_add_text(Node parent, const char *key, const char *text) {
    CLEANUP(buffer_done) Buffer printable = {0};
    if (text && *text)
        text_append_printable(&printable, text);
    parent.json->failed |= printable.failed;
    use_plain_spaces(printable.data);
    json_add_text(parent.json, parent.item, key, printable.data);
}

void node_add_number(Node parent, const char *key, double value) {
    json_add_number(parent.json, parent.item, key, value);
}

void node_add_named_number(Node parent, const char *name, double value) {
    CLEANUP(buffer_done) Buffer printable = {0};
    text_append_printable(&printable, name);
    /* Unlike json_add(), this copies the key. cJSON writes what is not finite as null. */
    parent.json->failed |=
        printable.failed || !cJSON_AddNumberToObject(parent.item, printable.data, value);
}
