#include "host/kernel.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/clock.h"

static uint64_t now_ns(UNUSED Kernel *kernel) {
    return clock_ns(CLOCK_MONOTONIC);
}

static uint64_t cpu_time_ns(UNUSED Kernel *kernel) {
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int open_for(pid_t pid, const struct perf_event_attr *attr, int cpu, int leader_fd) {
    struct perf_event_attr copy = *attr; /* The kernel writes to it when it returns E2BIG. */
    long fd = syscall(SYS_perf_event_open, &copy, pid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

static int open_event(UNUSED Kernel *kernel, const struct perf_event_attr *attr, int cpu,
                      int leader_fd) {
    return open_for(-1, attr, cpu, leader_fd);
}

static int open_for_thread(UNUSED Kernel *kernel, const struct perf_event_attr *attr, int cpu,
                           int leader_fd) {
    return open_for(0, attr, cpu, leader_fd);
}

static void close_event(UNUSED Kernel *kernel, int fd) {
    close(fd);
}

static int enable_group(UNUSED Kernel *kernel, int leader_fd) {
    return ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0) < 0 ? -errno : 0;
}

static int disable_group(UNUSED Kernel *kernel, int leader_fd) {
    return ioctl(leader_fd, PERF_EVENT_IOC_DISABLE, 0) < 0 ? -errno : 0;
}

static int read_group(UNUSED Kernel *kernel, int leader_fd, uint64_t *words, size_t max_words) {
    ssize_t size = read(leader_fd, words, max_words * sizeof(*words));
    return size < 0 ? -errno : (int)((size_t)size / sizeof(*words));
}

static int map_ring(UNUSED Kernel *kernel, int fd, size_t bytes,
                    struct perf_event_mmap_page **ret) {
    /* Writable, so that the kernel waits for our tail and never overwrites unread records. */
    void *ring =
        mmap(NULL, (size_t)getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED)
        return -errno;
    *ret = ring;
    return 0;
}

static void unmap_ring(UNUSED Kernel *kernel, struct perf_event_mmap_page *ring, size_t bytes) {
    munmap(ring, (size_t)getpagesize() + bytes);
}

static int share_ring(UNUSED Kernel *kernel, int fd, int ring_fd) {
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) < 0 ? -errno : 0;
}

static int event_id(UNUSED Kernel *kernel, int fd, uint64_t *ret) {
    return ioctl(fd, PERF_EVENT_IOC_ID, ret) < 0 ? -errno : 0;
}

Kernel kernel_linux(void) {
    return (Kernel){
        .now_ns = now_ns,
        .cpu_time_ns = cpu_time_ns,
        .open_event = open_event,
        .close_event = close_event,
        .enable_group = enable_group,
        .disable_group = disable_group,
        .read_group = read_group,
        .map_ring = map_ring,
        .unmap_ring = unmap_ring,
        .share_ring = share_ring,
        .event_id = event_id,
        .is_real = true,
    };
}

Kernel kernel_for_thread(void) {
    Kernel kernel = kernel_linux();
    kernel.open_event = open_for_thread;
    return kernel;
}
