#include "process_stats.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"

#define STAT_START_TIME_FIELD 22

static double read_start_time(void) {
    char line[2048];
    if (file_read_value(line, sizeof(line), "/proc/self/stat") < 0)
        return NAN;
    /* The second field is the program's name in parentheses, and may hold anything. */
    const char *before_field = strrchr(line, ')');
    for (int field = 2; before_field && field < STAT_START_TIME_FIELD; field++)
        before_field = strchr(before_field + 1, ' ');
    if (!before_field)
        return NAN;
    double since_boot = (double)strtoull(before_field, NULL, 10) / (double)sysconf(_SC_CLK_TCK);
    double boot = clock_seconds(CLOCK_REALTIME) - clock_seconds(CLOCK_BOOTTIME);
    return round((boot + since_boot) * 100) / 100;
}

/* Opening a file of /proc costs more than all of a small scrape's rendering, so these stay open. */
static int kept_open(int *fd, const char *path) {
    if (*fd < 0)
        *fd = open(path, O_RDONLY | O_CLOEXEC);
    return *fd;
}

static void read_memory(ProcessStats *stats) {
    static int fd = -1;
    char line[256] = "", *rest = NULL;
    if (pread(kept_open(&fd, "/proc/self/statm"), line, sizeof(line) - 1, 0) <= 0)
        return;
    double page_size = (double)sysconf(_SC_PAGESIZE);
    stats->virtual_bytes = (double)strtoull(line, &rest, 10) * page_size;
    stats->resident_bytes = (double)strtoull(rest, NULL, 10) * page_size;
}

/* The lowest open descriptor from @from on, or @limit if there is none; -1 on failure. */
static int next_open(int folder, int from, int limit) {
    /* Descriptor N is entry N + 2, after the two dots. There is room for one entry only. */
    struct dirent64 entry;
    if (lseek(folder, (off_t)from + 2, SEEK_SET) < 0)
        return -1;
    long size = syscall(SYS_getdents64, folder, &entry, offsetof(struct dirent64, d_name) + 16);
    if (size <= 0)
        return size == 0 ? limit : -1;
    return (int)strtol(entry.d_name, NULL, 10);
}

static int next_free(int folder, int from, int limit) {
    CLEANUP(close) int fd = fcntl(folder, F_DUPFD_CLOEXEC, from);
    return fd < 0 ? limit : fd;
}

/* Listing /proc/self/fd costs a microsecond or more per entry, and a large host has tens of
 * thousands. They lie in a few unbroken runs, so this finds only the ends of each run. */
double process_count_descriptors(int folder, int limit) {
    int count = 0;
    for (int end = 0;;) {
        int start = next_open(folder, end, limit);
        if (start < end)
            return NAN;
        if (start >= limit)
            return count;
        end = next_free(folder, start + 1, limit);
        count += end - start;
    }
}

static double count_descriptors(int limit) {
    static int folder = -1;
    struct stat status;
    if (fstat(kept_open(&folder, "/proc/self/fd"), &status) < 0)
        return NAN;
    /* From Linux 6.2 on, the folder's size is the count. */
    return status.st_size > 0 ? (double)status.st_size : process_count_descriptors(folder, limit);
}

ProcessStats process_stats_read(void) {
    /* Read once, or a step of the wall clock would look like a restart. */
    static double start_time = NAN;
    if (isnan(start_time))
        start_time = read_start_time();

    ProcessStats stats = {
        .cpu_seconds = clock_seconds(CLOCK_PROCESS_CPUTIME_ID),
        .start_time_seconds = start_time,
        .resident_bytes = NAN,
        .virtual_bytes = NAN,
        .open_fds = NAN,
        .max_fds = NAN,
    };
    read_memory(&stats);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        stats.max_fds = (double)limit.rlim_cur;
        stats.open_fds = count_descriptors((int)MIN(limit.rlim_cur, INT_MAX));
    }
    return stats;
}
