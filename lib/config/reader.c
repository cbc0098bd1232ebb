#include "config/reader.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/duration.h"
#include "base/near.h"

#define SPACE " \t\r\n"

Origin reader_origin(const Reader *reader, const cJSON *node) {
    const Config *config = reader->config;
    unsigned line = node ? json_line(node) : 0;
    for (size_t i = config->n_drop_ins; i-- > 0;)
        if (line > config->drop_ins[i].line_offset)
            return (Origin){config->drop_ins[i].path, line - config->drop_ins[i].line_offset};
    return (Origin){config->path, line};
}

int reader_fail_with_origin(const Reader *reader, const cJSON *node, int code) {
    if (code != -EINVAL)
        return code;
    return error_prefix(reader->error, code, reader_origin(reader, node), "'%s': ", node->string);
}

const cJSON *find_member(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

static const char *type_name(const cJSON *node) {
    if (cJSON_IsString(node))
        return "a string";
    if (cJSON_IsNumber(node))
        return "a number";
    if (cJSON_IsArray(node))
        return "a list";
    if (cJSON_IsObject(node))
        return "an object";
    if (cJSON_IsBool(node))
        return cJSON_IsTrue(node) ? "true" : "false";
    return "null";
}

/* Puts the place and the key before the fault that the error holds, and an example after it. */
static int complete_refusal(const Reader *reader, const cJSON *node, Field field) {
    const char *fault = reader->error->message;
    if (!field.key)
        return reader_refuse(reader, node, "the config %s; write it like %s", fault, field.example);
    return reader_refuse(reader, node, "%s'%s' %s; write it like %s",
                         node->string ? "" : "an entry of ", field.key, fault, field.example);
}

#define refuse_field(reader, node, field, ...)                                                     \
    (error_format((reader)->error, NO_ORIGIN, __VA_ARGS__), complete_refusal(reader, node, field))

static int wrong_type(const Reader *reader, const cJSON *node, Field field, const char *wanted) {
    return refuse_field(reader, node, field, "must be %s, not %s", wanted, type_name(node));
}

static int unknown_key(const Reader *reader, const cJSON *node, const char *const *keys) {
    NearMatches near = {.wanted = node->string};
    CLEANUP(buffer_done) Buffer choices = {0};
    for (size_t i = 0; keys[i]; i++) {
        near_offer(&near, keys[i]);
        buffer_printf(&choices, "%s%s", i == 0 ? "the keys here are " : ", ", keys[i]);
    }
    if (choices.failed)
        return error_out_of_memory(reader->error);
    return reader_refuse(reader, node, "unknown key '%.100s'; %s", node->string,
                         near_advice(&near, choices.data));
}

int refuse_if_repeated(const Reader *reader, const cJSON *object, const cJSON *member) {
    const cJSON *first = find_member(object, member->string);
    if (first == member)
        return 0;
    Origin origin = reader_origin(reader, member);
    return error_set(reader->error, -EINVAL, origin,
                     "the key '%.100s' is repeated, first on %s; keep one of them", member->string,
                     origin_seen_from(reader_origin(reader, first), origin).text);
}

int read_object(const Reader *reader, const cJSON *node, Field field, const char *const *keys) {
    if (node && !cJSON_IsObject(node))
        return wrong_type(reader, node, field, "an object");
    const cJSON *child;
    cJSON_ArrayForEach (child, node) {
        const char *const *key = keys;
        while (*key && strcmp(*key, child->string) != 0)
            key++;
        if (!*key)
            return unknown_key(reader, child, keys);
        int r = refuse_if_repeated(reader, node, child);
        if (r < 0)
            return r;
    }
    return 0;
}

int read_list(const Reader *reader, const cJSON *node, Field field, size_t max, size_t *ret_count) {
    if (!node)
        return 0;
    if (!cJSON_IsArray(node))
        return wrong_type(reader, node, field, "a list");
    size_t count = (size_t)cJSON_GetArraySize(node);
    if (count > max)
        return reader_refuse(reader, node,
                             "'%s' has %zu entries, more than the limit of %zu; remove some",
                             field.key, count, max);
    *ret_count = count;
    return 0;
}

int read_any_text(const Reader *reader, const cJSON *node, Field field, size_t max_length,
                  const char **ret) {
    if (!node)
        return 0;
    if (!cJSON_IsString(node))
        return wrong_type(reader, node, field, "a string");
    if (strlen(node->valuestring) > max_length)
        return refuse_field(reader, node, field, "is longer than the limit of %zu bytes",
                            max_length);
    *ret = arena_strdup(&reader->config->arena, node->valuestring);
    return *ret ? 0 : error_out_of_memory(reader->error);
}

int read_text(const Reader *reader, const cJSON *node, Field field, size_t max_length,
              const char **ret) {
    const char *text = cJSON_GetStringValue(node);
    if (text && text[strspn(text, SPACE)] == '\0')
        return refuse_field(reader, node, field, "is empty");
    return read_any_text(reader, node, field, max_length, ret);
}

int read_trimmed(const Reader *reader, const cJSON *node, Field field, size_t max_length,
                 const char **ret) {
    int r = read_text(reader, node, field, max_length, ret);
    if (r < 0 || !node)
        return r;
    const char *start = *ret + strspn(*ret, SPACE);
    size_t length = strlen(start);
    while (strchr(SPACE, start[length - 1]))
        length--;
    *ret = start[length] ? arena_strndup(&reader->config->arena, start, length) : start;
    return *ret ? 0 : error_out_of_memory(reader->error);
}

int read_path(const Reader *reader, const cJSON *node, Field field, const char *folder,
              const char **ret) {
    int r = read_text(reader, node, field, PATH_MAX - 1, ret);
    if (r < 0 || !node || **ret == '/')
        return r;

    Config *config = reader->config;
    const char *file = reader_origin(reader, node).file;
    const char *slash = file ? strrchr(file, '/') : NULL;
    if (folder)
        *ret = arena_printf(&config->arena, "%s/%s", folder, *ret);
    else if (slash)
        *ret = arena_printf(&config->arena, "%.*s/%s", (int)(slash - file), file, *ret);
    return *ret ? 0 : error_out_of_memory(reader->error);
}

int read_flag(const Reader *reader, const cJSON *node, const char *key, bool *ret) {
    if (!node)
        return 0;
    if (!cJSON_IsBool(node))
        return wrong_type(reader, node, (Field){key, "true, without quotes"}, "true or false");
    *ret = cJSON_IsTrue(node);
    return 0;
}

int read_number(const Reader *reader, const cJSON *node, Field field, double min, double max,
                double *ret) {
    if (!node)
        return 0;
    if (!cJSON_IsNumber(node))
        return wrong_type(reader, node, field, "a number");
    if (node->valuedouble < min || node->valuedouble > max)
        return refuse_field(reader, node, field, "must be from %g to %g, not %.15g", min, max,
                            node->valuedouble);
    *ret = node->valuedouble;
    return 0;
}

int read_whole_number(const Reader *reader, const cJSON *node, Field field, unsigned min,
                      unsigned max, unsigned *ret) {
    double number = *ret;
    int r = read_number(reader, node, field, min, max, &number);
    if (r < 0 || !node)
        return r;
    if (number != floor(number))
        return refuse_field(reader, node, field, "must be a whole number, not %.15g", number);
    *ret = (unsigned)number;
    return 0;
}

int read_duration(const Reader *reader, const cJSON *node, Field field, const char *min,
                  const char *max, uint64_t *ret_ns) {
    if (!node)
        return 0;
    if (!cJSON_IsString(node))
        return wrong_type(reader, node, field, "a string with a unit");
    uint64_t ns, min_ns, max_ns;
    if (duration_parse(node->valuestring, &ns, reader->error) < 0 ||
        duration_parse(min, &min_ns, reader->error) < 0 ||
        duration_parse(max, &max_ns, reader->error) < 0)
        return reader_fail_with_origin(reader, node, -EINVAL);
    if (ns < min_ns || ns > max_ns)
        return refuse_field(reader, node, field, "must be from %s to %s, not %.40s", min, max,
                            node->valuestring);
    *ret_ns = ns;
    return 0;
}

int read_choice(const Reader *reader, const cJSON *node, Field field, const char *const *names,
                const char *advice, unsigned *choice) {
    const char *name = NULL;
    int r = read_trimmed(reader, node, field, CONFIG_MAX_NAME_LENGTH, &name);
    if (r < 0 || !node)
        return r;

    NearMatches near = {.wanted = name};
    for (unsigned i = 0; names[i]; i++) {
        if (strcmp(name, names[i]) == 0) {
            *choice = i;
            return 0;
        }
        near_offer(&near, names[i]);
    }
    return reader_refuse(reader, node, "'%s' cannot be '%s'; %s", node->string, name,
                         near_advice(&near, advice));
}
