#include "attribution/bpf_program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "attribution/kernel_layout.h"
#include "base/macros.h"

/* Room for some five hundred paths of pods between two reads. */
#define NAMES_BYTES ((size_t)128 << 10)

/* A swap gives way to a program that it has interrupted, which needs microseconds to end. */
#define MAX_SWAP_TRIES 1000

extern const unsigned char switches_object[];
extern const size_t switches_object_size;

int bpf_program_probe(void) {
    static const struct bpf_insn nothing[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                              {.code = BPF_JMP | BPF_EXIT}};
    libbpf_set_print(NULL);
    CLEANUP(close)
    int fd =
        bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "", nothing, ARRAY_SIZE(nothing), NULL);
    return MIN(fd, 0);
}

size_t bpf_program_row_bytes(const BpfProgram *program) {
    return sizeof(BpfRow) + program->shape.max_live * sizeof(__u64);
}

static struct bpf_map *find_map(const BpfProgram *program, const char *name) {
    return bpf_object__find_map_by_name(program->object, name);
}

static int set_sizes(BpfProgram *program) {
    const BpfShape *shape = &program->shape;
    const struct {
        const char *name;
        size_t n_entries;
    } sizes[] = {
        {"pmu_cpus", shape->n_cpus},
        {"pmu_rows", shape->n_tables * shape->max_rows},
        {"pmu_last_counts", shape->n_members},
        {"pmu_events", shape->n_members},
        {"pmu_names", NAMES_BYTES},
        {"pmu_lost_names", 1},
    };
    BpfSettings settings = {kernel_layout_find(), (__u32)shape->max_live, (__u32)shape->max_rows,
                            shape->has_v1};
    int r = bpf_map__set_initial_value(find_map(program, ".rodata"), &settings, sizeof(settings));
    if (r >= 0)
        r = bpf_map__set_value_size(find_map(program, "pmu_rows"),
                                    (__u32)bpf_program_row_bytes(program));
    for (size_t i = 0; r >= 0 && i < ARRAY_SIZE(sizes); i++)
        r = bpf_map__set_max_entries(find_map(program, sizes[i].name),
                                     (__u32)MAX(sizes[i].n_entries, 1));
    return r;
}

static size_t bytes_of(const struct bpf_map *map) {
    return (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
}

static void *map_array(const BpfProgram *program, const char *name) {
    const struct bpf_map *map = find_map(program, name);
    void *array =
        mmap(NULL, bytes_of(map), PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
    return array == MAP_FAILED ? NULL : array;
}

static void unmap_array(const BpfProgram *program, const char *name, void *array) {
    if (array)
        munmap(array, bytes_of(find_map(program, name)));
}

static int take_name(void *userdata, void *record, UNUSED size_t size) {
    const BpfProgram *program = userdata;
    program->visit_name(record, program->userdata);
    return 0;
}

static int attach(BpfProgram *program) {
    static const char *const names[ARRAY_SIZE(program->links)] = {"pmu_mkdir", "pmu_move",
                                                                  "pmu_timer", "pmu_switch"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        program->links[i] =
            bpf_program__attach(bpf_object__find_program_by_name(program->object, names[i]));
        if (!program->links[i])
            return -errno;
    }
    return 0;
}

int bpf_program_init(BpfProgram *program, BpfShape shape, BpfNameVisitor visit, void *userdata) {
    *program = (BpfProgram){.shape = shape, .visit_name = visit, .userdata = userdata};
    if (shape.max_live > BPF_MAX_LIVE)
        return -E2BIG;
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "pmu");
    program->object = bpf_object__open_mem(switches_object, switches_object_size, &options);
    int r = program->object ? set_sizes(program) : -errno;
    if (r >= 0)
        r = bpf_object__load(program->object);
    if (r < 0)
        return r;

    program->swap_fd =
        bpf_program__fd(bpf_object__find_program_by_name(program->object, "pmu_swap_tables"));
    program->events_fd = bpf_map__fd(find_map(program, "pmu_events"));
    program->cpus = map_array(program, "pmu_cpus");
    program->rows = map_array(program, "pmu_rows");
    program->last_counts = map_array(program, "pmu_last_counts");
    program->n_lost_names = map_array(program, "pmu_lost_names");
    if (!program->cpus || !program->rows || !program->last_counts || !program->n_lost_names)
        return -errno;
    program->names =
        ring_buffer__new(bpf_map__fd(find_map(program, "pmu_names")), take_name, program, NULL);
    return program->names ? attach(program) : -errno;
}

void bpf_program_done(BpfProgram *program) {
    for (size_t i = 0; i < ARRAY_SIZE(program->links); i++)
        bpf_link__destroy(program->links[i]);
    ring_buffer__free(program->names);
    unmap_array(program, "pmu_cpus", program->cpus);
    unmap_array(program, "pmu_rows", program->rows);
    unmap_array(program, "pmu_last_counts", program->last_counts);
    unmap_array(program, "pmu_lost_names", program->n_lost_names);
    bpf_object__close(program->object);
    *program = (BpfProgram){0};
}

int bpf_program_add_event(BpfProgram *program, __u32 member, int fd) {
    return bpf_map_update_elem(program->events_fd, &member, &fd, BPF_ANY);
}

void bpf_program_remove_event(BpfProgram *program, __u32 member) {
    bpf_map_delete_elem(program->events_fd, &member);
}

int bpf_program_swap_tables(BpfProgram *program, int cpu, bool stays_on) {
    __u64 argument = stays_on;
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument, .ctx_size_in = sizeof(argument),
                .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (__u32)cpu);
    for (int i = 0; i < MAX_SWAP_TRIES; i++) {
        int r = bpf_prog_test_run_opts(program->swap_fd, &options);
        if (r < 0 || options.retval == 0)
            return r;
    }
    return -EBUSY;
}

void bpf_program_read_names(BpfProgram *program) {
    ring_buffer__consume(program->names);
}
