#include "model_cpu.h"

#include <errno.h>
#include <string.h>

#define CONTROL_BYTES 4096

static void put(ModelCpu *cpu, uint32_t type, const uint64_t *words, size_t n_words) {
    struct perf_event_header header = {.type = type, .size = (uint16_t)(8 + 8 * n_words)};
    char *data = (char *)cpu->ring + CONTROL_BYTES;
    for (size_t i = 0; i <= n_words; i++, cpu->ring->data_head += 8)
        memcpy(data + cpu->ring->data_head % cpu->ring->data_size,
               i == 0 ? (const void *)&header : &words[i - 1], 8);
}

/* After a loss, the kernel's next record is the one that tells of it. */
static void sample(ModelCpu *cpu, int fd, const ModelGroup *group) {
    uint64_t words[2 + 2 * ARRAY_SIZE(group->words)] = {1000 + (uint64_t)fd};
    size_t n_words = 1;
    for (size_t i = 0; group && i < ARRAY_SIZE(group->words); i++) {
        words[n_words++] = group->words[i];
        if (i >= READ_FIRST_COUNT) /* Its id. The sampling member is the last. */
            words[n_words++] =
                i + 1 < ARRAY_SIZE(group->words) ? i : 1000 + (uint64_t)group->cgroup_sampler_fd;
    }
    words[n_words++] = cpu->cgroup;

    uint64_t room = cpu->ring->data_size - (cpu->ring->data_head - cpu->ring->data_tail);
    if (room <= 8 + 8 * n_words + (cpu->n_lost > 0 ? 24 : 0)) {
        cpu->n_lost++;
        return;
    }
    if (cpu->n_lost > 0)
        put(cpu, PERF_RECORD_LOST, (uint64_t[]){words[0], cpu->n_lost}, 2);
    cpu->n_lost = 0;
    put(cpu, PERF_RECORD_SAMPLE, words, n_words);
}

void model_run(ModelCpu *cpu, uint64_t duration_ns) {
    if (cpu->ring && cpu->events[cpu->timer_fd].is_on)
        sample(cpu, cpu->timer_fd, NULL);

    cpu->now_ns += duration_ns;
    for (size_t i = 0; i < MODEL_GROUPS; i++) {
        ModelGroup *group = &cpu->groups[i];
        group->words[READ_ENABLED] += group->is_on ? duration_ns : 0;
        if (!group->is_on || group->is_out)
            continue;
        group->words[READ_RUNNING] += duration_ns;
        for (size_t member = 0; member < MODEL_MEMBERS; member++) {
            uint64_t count = random_below(&cpu->random, duration_ns + 1);
            group->words[READ_FIRST_COUNT + member] += count;
            cpu->truth[cpu->cgroup][i * MODEL_MEMBERS + member] += count;
        }
    }
}

/* The groups fire in no fixed order. As on Linux 6.12, all their samples have the identifier of the
 * first. */
void model_switch(ModelCpu *cpu, uint64_t next_cgroup) {
    size_t first = random_below(&cpu->random, MODEL_GROUPS);
    int first_fd = -1;
    for (size_t step = 0; step < MODEL_GROUPS && cpu->ring; step++) {
        ModelGroup *group = &cpu->groups[(first + step) % MODEL_GROUPS];
        int fd = group->cgroup_sampler_fd;
        if (!group->is_on || group->is_out || fd < 0 ||
            cpu->events[fd].config != PERF_COUNT_SW_CONTEXT_SWITCHES)
            continue;
        group->words[READ_FIRST_COUNT + MODEL_MEMBERS]++;
        first_fd = first_fd < 0 ? fd : first_fd;
        sample(cpu, first_fd, group);
    }
    cpu->cgroup = next_cgroup;
}

static uint64_t now_ns(Kernel *kernel) {
    return ((ModelCpu *)kernel)->now_ns;
}

static int open_event(Kernel *kernel, const struct perf_event_attr *attr, UNUSED int number,
                      int leader_fd) {
    ModelCpu *cpu = (ModelCpu *)kernel;
    int fd = 1;
    while (cpu->events[fd].is_open)
        fd++;
    cpu->events[fd] = (struct ModelEvent){.is_open = true, .config = attr->config};
    if (leader_fd >= 0)
        cpu->groups[leader_fd - MODEL_LEADER_FD(0)].cgroup_sampler_fd = fd;
    else if (attr->config == PERF_COUNT_SW_CPU_CLOCK)
        cpu->timer_fd = fd;
    else
        cpu->owner_fd = fd;
    return fd;
}

static void close_event(Kernel *kernel, int fd) {
    ((ModelCpu *)kernel)->events[fd] = (struct ModelEvent){0};
}

static int switch_on(Kernel *kernel, int fd) {
    ((ModelCpu *)kernel)->events[fd].is_on = true;
    return 0;
}

static int switch_off(Kernel *kernel, int fd) {
    ((ModelCpu *)kernel)->events[fd].is_on = false;
    return 0;
}

static int map_ring(Kernel *kernel, UNUSED int fd, size_t bytes,
                    struct perf_event_mmap_page **ret) {
    ModelCpu *cpu = (ModelCpu *)kernel;
    if (bytes > cpu->largest_ring)
        return -EPERM;
    cpu->ring = calloc(1, CONTROL_BYTES + bytes);
    if (!cpu->ring)
        return -ENOMEM;
    cpu->ring->data_offset = CONTROL_BYTES;
    cpu->ring->data_size = bytes;
    *ret = cpu->ring;
    return 0;
}

static void unmap_ring(Kernel *kernel, struct perf_event_mmap_page *ring, UNUSED size_t bytes) {
    ((ModelCpu *)kernel)->ring = NULL;
    free(ring);
}

static int share_ring(Kernel *kernel, UNUSED int fd, int ring_fd) {
    return ring_fd == ((ModelCpu *)kernel)->owner_fd ? 0 : -EINVAL;
}

static int event_id(UNUSED Kernel *kernel, int fd, uint64_t *ret) {
    *ret = 1000 + (uint64_t)fd;
    return 0;
}

void model_init(ModelCpu *cpu, uint64_t seed) {
    *cpu = (ModelCpu){
        .kernel =
            {
                .now_ns = now_ns,
                .open_event = open_event,
                .close_event = close_event,
                .enable_group = switch_on,
                .disable_group = switch_off,
                .map_ring = map_ring,
                .unmap_ring = unmap_ring,
                .share_ring = share_ring,
                .event_id = event_id,
            },
        .random = {seed},
        .now_ns = NS_PER_S,
        .cgroup = 1,
        .largest_ring = SIZE_MAX,
    };
    for (size_t i = 0; i < MODEL_GROUPS; i++)
        cpu->groups[i].cgroup_sampler_fd = -1;
}
