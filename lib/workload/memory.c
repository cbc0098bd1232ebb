#include "workload/memory.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/integer.h"
#include "base/text.h"

#define NODES "%s/sys/devices/system/node"
#define TEXT_SIZE 65536 /* The lines that matter come first. */
#define KIB 1024.0

/* Returns NULL if memory runs out. */
static const char *find_mount(const char *root, const char *controller, const char *unified,
                              Arena *arena) {
    char line[2 * PATH_MAX];
    snprintf(line, sizeof(line), "%s/proc/self/mounts", root);
    FILE *mounts = setmntent(line, "re");
    if (!mounts)
        return errno == ENOMEM ? NULL : unified;

    /* Of several, the one beside the cgroup2 mount shows the same part of the tree. */
    const char *found = unified;
    size_t most_shared = 0;
    struct mntent entry;
    while (found && getmntent_r(mounts, &entry, line, sizeof(line))) {
        if (strcmp(entry.mnt_type, "cgroup") != 0 || !hasmntopt(&entry, controller))
            continue;
        const char *mount = arena_printf(arena, "%s%s", root, entry.mnt_dir);
        size_t n_shared = 0;
        while (mount && mount[n_shared] && mount[n_shared] == unified[n_shared])
            n_shared++;
        if (!mount || n_shared >= most_shared) {
            found = mount;
            most_shared = n_shared;
        }
    }
    endmntent(mounts);
    return found;
}

static int find_huge_sizes(MemoryFiles *files) {
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/sys/kernel/mm/hugepages", files->root);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOMEM ? -ENOMEM : 0;
    for (const struct dirent *entry;
         files->n_huge_sizes < MAX_HUGE_PAGE_SIZES && (entry = readdir(folder));) {
        const char *size = entry->d_name + strcspn(entry->d_name, "0123456789");
        files->n_huge_sizes +=
            integer_scan_digits(&size, 10, &files->huge_sizes_kib[files->n_huge_sizes]);
    }
    closedir(folder);
    return 0;
}

/* Moves *cursor past the spaces and the number at it. Returns NaN if there is none. */
static double scan_number(const char **cursor) {
    uint64_t number;
    *cursor += strspn(*cursor, " ");
    return integer_scan_digits(cursor, 10, &number) ? (double)number : NAN;
}

static int find_nodes(MemoryFiles *files, const CpuSet *numbers, Arena *arena) {
    char text[8192];
    size_t n_nodes = cpu_set_count(numbers);
    files->nodes = ARENA_NEW(arena, NodeMemory, n_nodes);
    double *distances = ARENA_NEW(arena, double, n_nodes *n_nodes);
    if (!files->nodes || !distances)
        return -ENOMEM;
    CPU_SET_FOREACH (node, numbers) {
        files->nodes[files->n_nodes++] = (NodeMemory){node, NAN, NAN, NAN, NAN, NAN, distances};
        int r = file_read_value(text, sizeof(text), NODES "/node%d/distance", files->root, node);
        const char *cursor = r >= 0 ? text : "";
        for (size_t i = 0; i < n_nodes; i++)
            *distances++ = scan_number(&cursor);
    }
    return 0;
}

int memory_files_find(const char *root, const CpuSet *nodes, const char *unified, Arena *arena,
                      MemoryFiles *ret) {
    *ret = (MemoryFiles){
        .root = root,
        .memory_mount = find_mount(root, "memory", unified, arena),
        .hugetlb_mount = find_mount(root, "hugetlb", unified, arena),
    };
    if (!ret->memory_mount || !ret->hugetlb_mount || find_huge_sizes(ret) < 0)
        return -ENOMEM;
    return find_nodes(ret, nodes, arena);
}

static double meminfo_bytes(const char *text, const char *key) {
    const char *cursor = strstr(text, key);
    if (!cursor)
        return NAN;
    cursor += strlen(key);
    return scan_number(&cursor) * KIB;
}

static double read_huge_bytes(const MemoryFiles *files, int node, const char *name) {
    double bytes = 0;
    for (size_t i = 0; i < files->n_huge_sizes; i++) {
        char text[32];
        const char *cursor = text;
        uint64_t kib = files->huge_sizes_kib[i];
        if (file_read_value(text, sizeof(text),
                            NODES "/node%d/hugepages/hugepages-%" PRIu64 "kB/%s", files->root, node,
                            kib, name) >= 0)
            bytes += scan_number(&cursor) * (double)kib * KIB;
    }
    return bytes;
}

void memory_read_nodes(const MemoryFiles *files, NodeMemory *nodes) {
    for (size_t i = 0; i < files->n_nodes; i++) {
        NodeMemory *node = &nodes[i];
        *node = files->nodes[i];
        char text[4096];
        if (file_read_value(text, sizeof(text), NODES "/node%d/meminfo", files->root,
                            node->number) < 0)
            continue;
        node->total_bytes = meminfo_bytes(text, " MemTotal:");
        node->free_bytes = meminfo_bytes(text, " MemFree:");
        node->file_bytes = meminfo_bytes(text, " FilePages:");
        node->hugetlb_bytes = read_huge_bytes(files, node->number, "nr_hugepages");
        node->free_hugetlb_bytes = read_huge_bytes(files, node->number, "free_hugepages");
    }
}

void node_pages_clear(NodePages *pages, size_t n_nodes) {
    for (size_t i = 0; i < n_nodes; i++)
        pages[i] = (NodePages){{NAN, NAN, NAN}};
}

/* One cgroup's pages, while its files are read. */
typedef struct Reading {
    const MemoryFiles *files;
    NodePages *pages;
    bool has_new_node; /* Some pages are on a node that came after the start. */
    char text[TEXT_SIZE];
} Reading;

/* Adds the line "KEY N0=12 N1=34", in which the key may have a total: "KEY=46". Returns whether
 * there is such a line. */
static bool add_line(Reading *reading, const char *key, PageType type, double unit) {
    const char *line = reading->text;
    while (!text_starts_with(line, key) || strcspn(line, " =") != strlen(key)) {
        line = strchr(line, '\n');
        if (!line++)
            return false;
    }
    const MemoryFiles *files = reading->files;
    for (size_t i = 0; i < files->n_nodes; i++) /* A node that has no memory is not listed. */
        reading->pages[i].bytes[type] = fmax(reading->pages[i].bytes[type], 0);

    size_t index = 0;
    for (line += strcspn(line, " \n"); text_starts_with(line, " N");) {
        line += strlen(" N");
        double node = scan_number(&line);
        line += *line == '=';
        double bytes = scan_number(&line) * unit;
        while (index < files->n_nodes && files->nodes[index].number < node)
            index++;
        if (index < files->n_nodes && files->nodes[index].number == node)
            reading->pages[index].bytes[type] += bytes;
        else
            reading->has_new_node |= bytes > 0;
    }
    return true;
}

static void read_hugetlb(Reading *reading, const char *path) {
    const MemoryFiles *files = reading->files;
    for (size_t i = 0; i < files->n_huge_sizes; i++) {
        uint64_t size = files->huge_sizes_kib[i];
        const char *unit = "KMG";
        for (; size >= 1024 && unit[1]; unit++)
            size /= 1024;
        if (file_read_value(reading->text, TEXT_SIZE, "%s%s/hugetlb.%" PRIu64 "%cB.numa_stat",
                            files->hugetlb_mount, path, size, *unit) < 0)
            return;
        if (!add_line(reading, "hierarchical_total", PAGES_HUGETLB, 1))
            add_line(reading, "total", PAGES_HUGETLB, 1);
    }
}

void memory_read_cgroup(const MemoryFiles *files, const char *path, NodePages *pages) {
    Reading reading; /* Most of its text is never used, so it is not cleared. */
    reading.files = files;
    reading.pages = pages;
    reading.has_new_node = false;
    node_pages_clear(pages, files->n_nodes);
    read_hugetlb(&reading, path);

    int r = file_read_value(reading.text, TEXT_SIZE, "%s%s/memory.numa_stat", files->memory_mount,
                            path);
    double page_bytes = (double)getpagesize(); /* The unit of cgroup v1. */
    if (r < 0 && r != -EFBIG)
        reading.text[0] = '\0';
    if (add_line(&reading, "hierarchical_anon", PAGES_ANON, page_bytes)) {
        add_line(&reading, "hierarchical_unevictable", PAGES_ANON, page_bytes);
        add_line(&reading, "hierarchical_file", PAGES_FILE, page_bytes);
    } else {
        add_line(&reading, "anon", PAGES_ANON, 1);
        add_line(&reading, "file", PAGES_FILE, 1);
    }
    if (reading.has_new_node)
        node_pages_clear(pages, files->n_nodes);
}
