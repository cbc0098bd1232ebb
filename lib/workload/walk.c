#include "workload/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void note_failure(Walk *walk) {
    walk->has_gaps |= errno == ENOMEM || errno == EMFILE || errno == ENFILE;
}

static void descend(Walk *walk, int parent_fd, const char *name, size_t path_length) {
    struct WalkLevel *level = &walk->levels[walk->depth];
    level->fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    level->path_length = path_length;
    level->offset = level->size = 0;
    if (level->fd >= 0)
        walk->depth++;
    else
        note_failure(walk);
}

bool walk_start(Walk *walk, const char *mount) {
    walk_stop(walk);
    walk->has_gaps = false;
    struct stat status;
    if (stat(mount, &status) < 0)
        return false;
    walk->id = status.st_ino;
    memcpy(walk->path, "/", sizeof("/"));
    descend(walk, AT_FDCWD, mount, 0);
    return true;
}

static const struct dirent64 *next_entry(Walk *walk, struct WalkLevel *level) {
    if (level->offset == level->size) {
        long size = syscall(SYS_getdents64, level->fd, level->entries, sizeof(level->entries));
        if (size < 0)
            note_failure(walk);
        if (size <= 0)
            return NULL;
        level->offset = 0;
        level->size = (size_t)size;
    }
    const struct dirent64 *entry = (const void *)&level->entries[level->offset];
    level->offset += entry->d_reclen;
    return entry;
}

static bool enter(Walk *walk, const struct WalkLevel *level, const char *name) {
    size_t length = level->path_length + 1 + strlen(name);
    struct stat status;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || length >= sizeof(walk->path) ||
        fstatat(level->fd, name, &status, 0) < 0)
        return false;
    walk->id = status.st_ino;
    stpcpy(stpcpy(walk->path + level->path_length, "/"), name);
    /* Two links mean no child. Most cgroups have none, and listing one is the main cost. */
    if (status.st_nlink != 2 && walk->depth < WALK_MAX_DEPTH)
        descend(walk, level->fd, name, length);
    return true;
}

bool walk_next(Walk *walk) {
    while (walk->depth > 0) {
        struct WalkLevel *level = &walk->levels[walk->depth - 1];
        const struct dirent64 *entry = next_entry(walk, level);
        if (!entry)
            close(walk->levels[--walk->depth].fd);
        else if (entry->d_type == DT_DIR && enter(walk, level, entry->d_name))
            return true;
    }
    return false;
}

void walk_stop(Walk *walk) {
    while (walk->depth > 0)
        close(walk->levels[--walk->depth].fd);
}
