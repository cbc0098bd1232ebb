/* Typed values out of a config's JSON. Each function returns 0, -ENOMEM, or -EINVAL with the line.
 * A NULL @node is a key that was left out: that returns 0 and keeps the default in *ret. */
#pragma once

#include "base/json.h"
#include "config/config.h"

typedef struct Reader {
    const char *credentials_folder;
    Config *config; /* Its arena holds all that is read. */
    Error *error;
} Reader;

#define reader_refuse(reader, node, ...)                                                           \
    error_set((reader)->error, -EINVAL, reader_origin(reader, node), __VA_ARGS__)

Origin reader_origin(const Reader *reader, const cJSON *node);
/* Puts the place and key of @node before the message of a parser that failed with @code. */
int reader_fail_with_origin(const Reader *reader, const cJSON *node, int code);

const cJSON *find_member(const cJSON *object, const char *key);

/* The key by which messages call a value, and a valid value to show in them. */
typedef struct Field {
    const char *key, *example;
} Field;

/* Fails if @object has the key of its @member before that one. */
int refuse_if_repeated(const Reader *reader, const cJSON *object, const cJSON *member);
/* Checks that @node is an object, and has only the NULL-terminated @keys and none twice. */
int read_object(const Reader *reader, const cJSON *node, Field field, const char *const *keys);
/* Checks that @node is a list, and counts its entries. */
int read_list(const Reader *reader, const cJSON *node, Field field, size_t max, size_t *ret_count);

/* The text may be empty. */
int read_any_text(const Reader *reader, const cJSON *node, Field field, size_t max_length,
                  const char **ret);
int read_text(const Reader *reader, const cJSON *node, Field field, size_t max_length,
              const char **ret);
/* Without the white space around it, which would make a pattern miss or end up in a label. */
int read_trimmed(const Reader *reader, const cJSON *node, Field field, size_t max_length,
                 const char **ret);
/* A relative path is taken from @folder or, if that is NULL, from that of its own file. */
int read_path(const Reader *reader, const cJSON *node, Field field, const char *folder,
              const char **ret);

/* Sets *choice to the index of one of @names, which end in NULL. */
int read_choice(const Reader *reader, const cJSON *node, Field field, const char *const *names,
                const char *advice, unsigned *choice);
int read_flag(const Reader *reader, const cJSON *node, const char *key, bool *ret);
int read_number(const Reader *reader, const cJSON *node, Field field, double min, double max,
                double *ret);
int read_whole_number(const Reader *reader, const cJSON *node, Field field, unsigned min,
                      unsigned max, unsigned *ret);
/* @min and @max are written as users write them. */
int read_duration(const Reader *reader, const cJSON *node, Field field, const char *min,
                  const char *max, uint64_t *ret_ns);
