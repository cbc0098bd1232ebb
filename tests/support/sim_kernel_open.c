/* What perf_event_open() accepts, and the errno for what it does not. */
#include "support/sim_kernel_state.h"

#define MAX_READ_WORDS (16 * 1024 / 8)

static bool has_filter(const struct perf_event_attr *attr) {
    return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv || attr->exclude_host ||
           attr->exclude_guest || attr->exclude_idle;
}

/* A raw event with the same choice of counters. */
static uint64_t stand_in_for_generic(uint32_t type, uint64_t config) {
    if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES)
        return 0x3c;
    if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_INSTRUCTIONS)
        return 0xc0;
    if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_REF_CPU_CYCLES)
        return 0x300;
    return 0xc4;
}

/* Intel's driver counts LLC-* and node-* with an offcore event. */
static bool is_offcore_inside(const SimPmu *pmu, const SimEvent *event) {
    uint64_t cache = event->config & 0xff;
    return event->type == PERF_TYPE_HW_CACHE && pmu->offcore_code[0] &&
           (cache == PERF_COUNT_HW_CACHE_LL || cache == PERF_COUNT_HW_CACHE_NODE);
}

/* A different value for each cache, operation and result, in bits that every MSR takes. */
static uint64_t stand_in_value(uint64_t config) {
    return 0x600 | (config & 0x4) | (config >> 8 & 0x3) << 5 | (config >> 16 & 0x1);
}

static int describe_generic(const SimMachine *machine, const SimPmu *pmu, SimFile *file) {
    SimEvent *event = &file->event;
    uint64_t pmu_type = event->config >> PERF_PMU_TYPE_SHIFT;
    event->config &= PERF_HW_EVENT_MASK;
    if ((pmu_type ? pmu_type : machine->core.type) != pmu->type)
        return -ENOENT;
    if (event->type == PERF_TYPE_HARDWARE && event->config >= PERF_COUNT_HW_MAX)
        return -EINVAL;
    uint64_t config = stand_in_for_generic(event->type, event->config);
    if (config == 0x300 && !pmu->fixed_mask)
        return -ENOENT;
    file->claim = is_offcore_inside(pmu, event)
                      ? sim_claim_for(pmu, pmu->offcore_code[0], stand_in_value(event->config))
                      : sim_claim_for(pmu, config, 0);
    return 0;
}

static int describe_raw(const SimMachine *machine, const SimPmu *pmu, uint64_t config1,
                        SimFile *file) {
    SimEvent *event = &file->event;
    if (event->type != pmu->type)
        return -ENOENT;
    file->claim = sim_claim_for(pmu, event->config, config1);
    if (file->claim.is_fraction && (config1 || event->config > 0xffff))
        return -EINVAL;
    if (!file->claim.is_fraction && (event->config & 0x80ff) == 0x8000)
        event->config = SIM_SLOTS; /* What it counts where the PMU lacks that fraction. */
    int msr = file->claim.extra_register;
    if (msr != SIM_NO_REGISTER)
        event->config1 = config1;
    if (msr == SIM_NO_REGISTER || msr >= SIM_MAX_OFFCORE)
        return 0;

    event->config ^= pmu->offcore_code[msr] ^ pmu->offcore_code[0]; /* As on the first MSR. */
    if (config1 & ~pmu->offcore_mask[msr])
        return -EINVAL;
    return machine->lacks_offcore_msrs ? -ENXIO : 0;
}

static int describe_core(SimState *state, const struct perf_event_attr *attr, SimFile *file) {
    SimUnit *unit = &state->cpus[file->opened_on].unit;
    if (!unit->pmu->type)
        return -ENOENT;
    file->pmu = unit->pmu;
    file->unit = unit;
    int r = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE
                ? describe_generic(&state->machine, unit->pmu, file)
                : describe_raw(&state->machine, unit->pmu, attr->config1, file);
    return r == 0 && !file->claim.allowed ? -EINVAL : r;
}

static int describe_by_type(SimState *state, const struct perf_event_attr *attr, SimFile *file) {
    const SimMachine *machine = &state->machine;
    if (attr->type == PERF_TYPE_SOFTWARE)
        return attr->config < PERF_COUNT_SW_MAX ? 0 : -ENOENT;
    if (machine->msr_type && attr->type == machine->msr_type)
        return has_filter(attr) ? -EINVAL : 0;

    for (size_t i = 0; i < machine->n_uncores; i++) {
        if (attr->type != machine->uncores[i].type)
            continue;
        SimSocket *socket = &state->sockets[state->cpus[file->opened_on].socket];
        file->event.cpu = socket->first_cpu;
        file->event.config1 = attr->config1;
        file->pmu = &machine->uncores[i];
        file->unit = &socket->uncores[i];
        file->claim = sim_claim_for(file->pmu, attr->config, 0);
        return has_filter(attr) ? -EINVAL : 0;
    }
    return describe_core(state, attr, file);
}

int sim_describe(SimState *state, const struct perf_event_attr *attr, int cpu, SimFile *ret) {
    *ret = (SimFile){
        .event = {cpu, attr->type, attr->config, 0, attr->exclude_user, attr->exclude_kernel},
        .opened_on = cpu,
        .read_format = attr->read_format,
        .disabled = attr->disabled,
        .is_overlooked =
            state->machine.overlooks_disabled && attr->disabled && !attr->enable_on_exec,
        .n_members = 1,
    };
    if (attr->size > sizeof(*attr))
        return -E2BIG;
    if (cpu < 0 || (unsigned)cpu >= state->machine.n_cpus)
        return -EINVAL;
    if (attr->pinned || attr->exclusive)
        return -EOPNOTSUPP; /* The kernel has these, but a good neighbour does not use them. */

    int r = describe_by_type(state, attr, ret);
    return r == 0 && !state->cpus[cpu].online ? -ENODEV : r;
}

size_t sim_read_size(uint64_t read_format, size_t n_members) {
    size_t n_words = read_format & PERF_FORMAT_ID ? 2 : 1;
    if (read_format & PERF_FORMAT_GROUP)
        n_words = 1 + n_words * n_members;
    return n_words + (read_format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 1 : 0) +
           (read_format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 1 : 0);
}

int sim_check_member(const SimFile *leader, const SimFile *added) {
    if (added->claim.is_fraction && !(leader && leader->pmu && leader->event.config == SIM_SLOTS))
        return -EINVAL;
    if (!leader)
        return 0;
    if (leader->leader != leader || leader->event.cpu != added->event.cpu)
        return -EINVAL;
    if (sim_read_size(leader->read_format, leader->n_members + 1) > MAX_READ_WORDS)
        return -E2BIG;
    if (!added->pmu)
        return 0;
    if (leader->unit && leader->unit != added->unit)
        return -EINVAL;
    return sim_group_is_valid(leader, added) ? 0 : -EINVAL;
}
