#include "config/drop_ins.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "config/entries.h"

#define MOST_KEYS 32 /* Far more than any object takes. It bounds the searches below. */

/* An entry is a text or an object of plain values. cJSON compares nested ones in exponential time.
 */
static bool is_same_entry(const cJSON *a, const cJSON *b) {
    if (!cJSON_IsObject(a) || !cJSON_IsObject(b))
        return cJSON_IsString(a) && cJSON_Compare(a, b, true);
    size_t n_keys = 0;
    for (const cJSON *member = a->child; member; member = member->next)
        if (++n_keys > MOST_KEYS || member->child ||
            !cJSON_Compare(member, find_member(b, member->string), true))
            return false;
    return n_keys == (size_t)cJSON_GetArraySize(b);
}

/* Returns the built-in metric or the event that @entry asks for by its name alone, perhaps with
 * options such as "optional". Else returns NULL. */
static const cJSON *plain_name(const cJSON *entry) {
    if (!cJSON_IsObject(entry))
        return cJSON_IsString(entry) ? entry : NULL;
    const cJSON *event = find_member(entry, "event"), *label = find_member(entry, "name");
    if ((event && label) || find_member(entry, "expr") || find_member(entry, "cpu_id") ||
        cJSON_GetArraySize(entry) > MOST_KEYS)
        return NULL;
    return cJSON_IsString(event ?: label) ? event ?: label : NULL;
}

/* Gives @entry the options of @earlier that it does not set itself. */
static void inherit_options(cJSON *entry, cJSON *earlier) {
    cJSON *option = cJSON_IsObject(earlier) ? earlier->child : NULL;
    for (cJSON *next; option; option = next) {
        next = option->next;
        if (!find_member(entry, option->string))
            cJSON_AddItemToArray(entry, cJSON_DetachItemViaPointer(earlier, option));
    }
}

/* Two teams may well ask for the same, and then it is measured once. */
static void append_entries(cJSON *list, cJSON *added) {
    size_t n_earlier = (size_t)cJSON_GetArraySize(list);
    if (MAX(n_earlier, (size_t)cJSON_GetArraySize(added)) > CONFIG_MAX_EVENTS)
        n_earlier = 0; /* It will be refused. */
    while (added->child) {
        cJSON *entry = cJSON_DetachItemViaPointer(added, added->child), *earlier = list->child;
        const cJSON *name = plain_name(entry);
        for (size_t i = 0; entry && i < n_earlier; i++) {
            bool is_namesake = name && cJSON_Compare(name, plain_name(earlier), true);
            if (is_same_entry(entry, earlier) || (is_namesake && cJSON_IsString(entry))) {
                cJSON_Delete(TAKE(entry));
            } else if (is_namesake) {
                inherit_options(entry, earlier);
                cJSON_ReplaceItemViaPointer(list, earlier, TAKE(entry));
            } else {
                earlier = earlier->next;
            }
        }
        if (entry)
            cJSON_AddItemToArray(list, entry);
    }
}

/* Moves the members of @added to @object. */
static int merge(const Reader *reader, cJSON *object, cJSON *added, bool is_root) {
    size_t n_keys = 0;
    for (const cJSON *member = added->child; member; member = member->next) {
        if (++n_keys > MOST_KEYS)
            return reader_refuse(reader, member, "too many keys; check that it is the right file");
        int r = refuse_if_repeated(reader, added, member);
        if (r == 0 && is_root)
            r = spell_out_default_list(reader, object, member->string);
        if (r < 0)
            return r;
    }

    for (cJSON *member = added->child, *next; member; member = next) {
        next = member->next;
        cJSON *earlier = cJSON_GetObjectItemCaseSensitive(object, member->string);
        int r = 0;
        if (cJSON_IsArray(earlier) && cJSON_IsArray(member))
            append_entries(earlier, member);
        else if (cJSON_IsObject(earlier) && cJSON_IsObject(member))
            r = merge(reader, earlier, member, false);
        else if (earlier)
            cJSON_ReplaceItemViaPointer(object, earlier, cJSON_DetachItemViaPointer(added, member));
        else /* It keeps its key. */
            cJSON_AddItemToArray(object, cJSON_DetachItemViaPointer(added, member));
        if (r < 0)
            return r;
    }
    return 0;
}

/* Returns 1, 0 for a link to /dev/null, or a negative errno. A pipe would block the daemon. */
static int read_drop_in(const char *path, Buffer *text, Error *error) {
    struct stat status, null;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        if (S_ISCHR(status.st_mode) && stat("/dev/null", &null) == 0 &&
            status.st_rdev == null.st_rdev)
            return 0;
        return error_set(error, -EINVAL, (Origin){.file = path},
                         "a drop-in must be a regular file; rename it or move it away");
    }
    return file_read(path, CONFIG_MAX_SIZE, text, error) ?: 1;
}

static int merge_file(const Reader *reader, const char *path, cJSON *root) {
    Config *config = reader->config;
    CLEANUP(buffer_done) Buffer text = {0};
    int r = read_drop_in(path, &text, reader->error);
    if (r <= 0)
        return r;
    if (config->text.length + text.length > CONFIG_MAX_SIZE)
        return error_set(reader->error, -EINVAL, (Origin){.file = path},
                         "with it the config is larger than the limit of %d MiB; shorten it",
                         CONFIG_MAX_SIZE >> 20);
    CLEANUP(cJSON_Delete) cJSON *added = NULL;
    r = json_parse(text.data, text.length, path, JSON_WITH_COMMENTS, &added, reader->error);
    if (r < 0)
        return r;

    /* No file has more lines than bytes. */
    DropIn *drop_in = &config->drop_ins[config->n_drop_ins++];
    *drop_in = (DropIn){path, (unsigned)config->text.length};
    json_shift_lines(added, drop_in->line_offset);
    buffer_append(&config->text, text.data, text.length);
    if (config->text.failed)
        return error_out_of_memory(reader->error);
    if (!cJSON_IsObject(added))
        return reader_refuse(
            reader, added, "a drop-in must be an object; write it like {\"events\": [\"cycles\"]}");
    return merge(reader, root, added, true);
}

static int is_drop_in(const struct dirent *entry) {
    return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".json");
}

static int merge_files(const Reader *reader, const char *folder, struct dirent **files,
                       size_t n_files, cJSON *root) {
    Config *config = reader->config;
    if (n_files > CONFIG_MAX_DROP_INS)
        return error_set(reader->error, -EINVAL, (Origin){.file = folder},
                         "%zu drop-ins are more than the limit of %d; join some", n_files,
                         CONFIG_MAX_DROP_INS);
    config->drop_ins = ARENA_NEW(&config->arena, DropIn, n_files);
    int r = config->drop_ins ? 0 : error_out_of_memory(reader->error);
    for (size_t i = 0; r == 0 && i < n_files; i++) {
        const char *path = arena_printf(&config->arena, "%s/%s", folder, files[i]->d_name);
        r = path ? merge_file(reader, path, root) : error_out_of_memory(reader->error);
    }
    return r;
}

int drop_ins_merge(const Reader *reader, const char *path, cJSON *root) {
    const char *folder = arena_printf(&reader->config->arena, "%s.d", path);
    if (!folder)
        return error_out_of_memory(reader->error);
    CLEANUP(free) struct dirent **files = NULL;
    int n_files = scandir(folder, &files, is_drop_in, alphasort), code = errno;
    if (n_files < 0 && (code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG))
        return 0;
    if (n_files < 0 && code == ENOMEM)
        return error_out_of_memory(reader->error);
    if (n_files < 0)
        return error_set(reader->error, -code, (Origin){.file = folder},
                         "cannot list the drop-ins: %s; let this user read the folder",
                         strerror(code));

    int r = merge_files(reader, folder, files, (size_t)n_files, root);
    while (n_files > 0)
        free(files[--n_files]);
    return r;
}
