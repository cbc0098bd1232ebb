/* One pass over a copy of the text finds the strings and the comments. It knows no grammar, which
 * is left to cJSON. */
#include "base/json.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define FORMAT_REMEDY "the file must be UTF-8 JSON"

typedef struct Source {
    const char *path;
    JsonDialect dialect;
    Buffer text;
    size_t n_values, capacity;
    unsigned *lines; /* The line of each value, in the order of the text. */
    Error *error;
} Source;

/* LF, CRLF and a lone CR each end a line. */
static unsigned count_line_ends(const char *from, const char *to) {
    unsigned count = 0;
    for (; from < to; from++)
        count += *from == '\n' || (*from == '\r' && from[1] != '\n');
    return count;
}

#define refuse(source, at, ...)                                                                    \
    error_set((source)->error, -EINVAL,                                                            \
              ((Origin){(source)->path, 1 + count_line_ends((source)->text.data, at)}),            \
              __VA_ARGS__)

/* Moves *cursor from an opening quote to the closing one. */
static int skip_string(const Source *source, char **cursor) {
    char *at = *cursor + 1;
    for (size_t length; *at != '"'; at += MAX(length, 1)) {
        length = *at == '\\' ? 2 : utf8_character_length(at);
        if ((unsigned char)*at < ' ' && *at != '\t')
            return refuse(source, at,
                          "a string is still open at a line end or a control byte; add the closing "
                          "quote, and note that " FORMAT_REMEDY);
        if (length == 0 && source->dialect != JSON_PLAIN)
            return refuse(source, at, "the byte 0x%02x is not valid UTF-8; " FORMAT_REMEDY,
                          (unsigned char)*at);
        if (*at != '\\')
            continue;
        if (!at[1] || !strchr("\"\\/bfnrtu", at[1]))
            return refuse(source, at,
                          "a backslash starts no known escape; write \\\\ for a backslash");
        if (at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") < 4)
            return refuse(source, at, "\\u needs four hex digits; write it like \\u00e9");
        if (text_starts_with(at, "\\u0000"))
            return refuse(source, at, "a string cannot hold \\u0000; remove it");
    }
    *cursor = at;
    return 0;
}

/* If a comment starts at @at, replaces all of it but its line ends with spaces. */
static int blank_comment(const Source *source, char *at) {
    char *end = source->text.data + source->text.length;
    if (source->dialect == JSON_PLAIN || at[0] != '/' || (at[1] != '/' && at[1] != '*'))
        return 0;
    bool is_block = at[1] == '*';
    if (is_block) {
        end = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
        if (!end)
            return refuse(source, at, "this comment never ends; close it with */");
        end += 2;
    }
    for (; at < end; at++)
        if (*at != '\n' && *at != '\r')
            *at = ' ';
        else if (!is_block)
            break;
    return 0;
}

static int blank_trailing_comma(const Source *source, char *comma, char bracket) {
    if (source->dialect == JSON_PLAIN)
        return refuse(source, comma, "a comma comes right before '%c'; remove the comma", bracket);
    *comma = ' ';
    return 0;
}

static int add_value(Source *source, const char *at, unsigned line, int depth) {
    if (depth > JSON_MAX_DEPTH)
        return refuse(source, at, "nested deeper than the limit of %d levels; check the brackets",
                      JSON_MAX_DEPTH);
    if (source->n_values == JSON_MAX_VALUES)
        return refuse(source, at, "more than %d values; check that it is the right file",
                      JSON_MAX_VALUES);
    if (!ARRAY_RESERVE(source->lines, source->capacity, source->n_values + 1))
        return error_out_of_memory(source->error);
    source->lines[source->n_values++] = line;
    return 0;
}

/* Blanks comments and trailing commas, and notes the line of each value. A value, or a member with
 * its key, starts at the top and after each '[', '{' and ',', unless a bracket closes there. */
static int prepare(Source *source) {
    char *end = source->text.data + source->text.length, *comma = NULL;
    bool expects_value = true;
    unsigned line = 1;
    int depth = 0;
    for (char *at = source->text.data; at < end; at++) {
        int r = blank_comment(source, at);
        if (r < 0)
            return r;
        line += count_line_ends(at, at + 1);
        /* cJSON would take any control byte for white space. */
        if ((unsigned char)*at < ' ' && *at != '\t' && *at != '\n' && *at != '\r')
            return refuse(source, at, "expected a value, not the byte 0x%02x; " FORMAT_REMEDY, *at);
        if (!isgraph((unsigned char)*at))
            continue;

        bool opens = *at == '[' || *at == '{', closes = *at == ']' || *at == '}';
        depth += opens - closes;
        if (closes && comma)
            r = blank_trailing_comma(source, comma, *at);
        if (expects_value && !closes)
            r = add_value(source, at, line, depth);
        comma = *at == ',' && !expects_value ? at : NULL;
        expects_value = opens || *at == ',';
        if (r == 0 && *at == '"')
            r = skip_string(source, &at);
        if (r < 0)
            return r;
    }
    return 0;
}

/* cJSON reports only the byte at which it stopped, so the message goes by what stands before it. */
static int refuse_syntax(const Source *source, const char *at) {
    if (text_starts_with(at, "\\u"))
        return refuse(source, at, "%.6s is half of a surrogate pair; write the character itself",
                      at);
    const char *start = source->text.data;
    while (at > start && !strchr(" \t\r\n[]{},:\"", at[-1]))
        at--;
    const char *before = at;
    while (before > start && !isgraph((unsigned char)before[-1]))
        before--;
    int length = (int)MIN(strcspn(at, "\r\n"), 30);

    if (!*at)
        return refuse(source, before,
                      "the file ends too early; add the missing value or closing bracket");
    if (before > start && !strchr("[{,:", before[-1]))
        return refuse(source, at,
                      "expected ',', ':' or a closing bracket near '%.*s'; check the commas, "
                      "quotes and brackets before it",
                      length, at);
    return refuse(source, at,
                  "the text near '%.*s' is not a JSON value; " FORMAT_REMEDY
                  ", with keys and text in plain double quotes (\")",
                  length, at);
}

/* Gives @node and all below it their @lines. Returns the first line that is left. */
static const unsigned *assign_lines(cJSON *node, const unsigned *lines) {
    node->valueint = (int)*lines++;
    for (cJSON *child = node->child; child; child = child->next)
        lines = assign_lines(child, lines);
    return lines;
}

static int parse(Source *source, cJSON **ret) {
    int r = prepare(source);
    if (r < 0)
        return r;
    if (source->n_values == 0)
        return refuse(source, source->text.data, "the file is empty%s",
                      source->dialect == JSON_PLAIN
                          ? "; check that it is the right file"
                          : " or holds only comments; write {} to get the defaults");

    const char *end;
    errno = 0;
    CLEANUP(cJSON_Delete) cJSON *root = cJSON_ParseWithOpts(source->text.data, &end, false);
    if (!root)
        return errno == ENOMEM ? error_out_of_memory(source->error) : refuse_syntax(source, end);
    end += strspn(end, " \t\r\n");
    if (*end)
        return refuse(source, end,
                      "expected the end of the file, not '%.*s'; put everything inside one pair "
                      "of brackets",
                      (int)MIN(strcspn(end, "\r\n"), 30), end);
    assign_lines(root, source->lines);
    *ret = TAKE(root);
    return 0;
}

int json_parse(const char *text, size_t length, const char *path, JsonDialect dialect, cJSON **ret,
               Error *error) {
    Source source = {.path = path, .dialect = dialect, .error = error};
    buffer_append(&source.text, text, length);
    int r = source.text.failed ? error_out_of_memory(error) : parse(&source, ret);
    buffer_done(&source.text);
    free(source.lines);
    return r;
}

unsigned json_line(const cJSON *node) {
    return (unsigned)node->valueint;
}

void json_shift_lines(cJSON *node, unsigned n_lines) {
    node->valueint += (int)n_lines;
    for (cJSON *child = node->child; child; child = child->next)
        json_shift_lines(child, n_lines);
}
