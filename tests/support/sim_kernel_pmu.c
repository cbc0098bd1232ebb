/* After x86_schedule_events(), perf_assign_events() and Intel's shared registers. */
#include "support/sim_kernel_state.h"

#define GENERAL_COUNTERS UINT64_C(0xffffffff)

static const SimRule *find_rule(const SimPmu *pmu, uint64_t config) {
    static const SimRule unconstrained = {.general_mask = UINT32_MAX};
    for (const SimRule *rule = pmu->rules; rule && rule->config_mask; rule++)
        if ((config & rule->config_mask) >= rule->first &&
            (config & rule->config_mask) <= rule->last)
            return rule;
    return &unconstrained;
}

static bool selects_offcore_msr(const SimPmu *pmu, uint64_t config, int msr) {
    uint64_t code = pmu->offcore_code[msr];
    for (size_t i = 0; code && i < ARRAY_SIZE(pmu->offcore_events); i++)
        if (pmu->offcore_events[i] &&
            (config & 0xffff) == ((code & 0xff00) | pmu->offcore_events[i]))
            return true;
    return code && code == (config & 0xffff);
}

SimClaim sim_claim_for(const SimPmu *pmu, uint64_t config, uint64_t config1) {
    const SimRule *rule = find_rule(pmu, config);
    SimClaim claim = {
        .allowed = (rule->general_mask & ((UINT64_C(1) << pmu->n_general) - 1)) |
                   (uint64_t)(rule->fixed_mask & pmu->fixed_mask) << SIM_FIRST_FIXED,
        .leaks = rule->leaks,
        .needs_pair = rule->needs_pair,
        .counter = -1,
        .extra_register = rule->extra_register ? (int)rule->extra_register : SIM_NO_REGISTER,
        .extra_value = config1,
    };
    uint64_t fraction = (config >> 8 & 0xff) - 0x80;
    claim.is_fraction = (config & 0xff) == 0 && fraction < pmu->n_fractions;
    if (claim.is_fraction)
        claim.allowed = UINT64_C(1) << (SIM_FIRST_FRACTION + fraction);
    for (int msr = 0; msr < SIM_MAX_OFFCORE; msr++)
        if (selects_offcore_msr(pmu, config, msr))
            claim.extra_register = msr;
    return claim;
}

static void release_register(SimUnit *unit, int index, unsigned n_holds) {
    unit->registers[index].n_holders -= n_holds;
    unit->n_register_holds[index] -= n_holds;
}

void sim_unit_release(SimUnit *unit) {
    unit->used = unit->used_by_leaks = 0;
    for (int i = 0; i < N_SIM_REGISTERS; i++)
        release_register(unit, i, unit->n_register_holds[i]);
}

static bool can_hold(const SimUnit *unit, int index, uint64_t value) {
    return unit->registers[index].n_holders == 0 || unit->registers[index].value == value;
}

/* A value whose MSR is taken moves to the next one if it may, and stays there from then on. */
static bool hold_register(SimUnit *unit, SimClaim *claim) {
    int index = claim->extra_register;
    if (index == SIM_NO_REGISTER)
        return true;
    while (!can_hold(unit, index, claim->extra_value)) {
        if (index >= SIM_MAX_OFFCORE)
            return false;
        index = index + 1 < SIM_MAX_OFFCORE && unit->pmu->offcore_code[index + 1] ? index + 1 : 0;
        if (index == claim->extra_register || claim->extra_value & ~unit->pmu->offcore_mask[index])
            return false;
    }
    claim->extra_register = index;
    unit->registers[index].value = claim->extra_value;
    unit->registers[index].n_holders++;
    unit->n_register_holds[index]++;
    return true;
}

/* A leaking event shares its counter's number with nothing on the sibling. */
static uint64_t allowed_now(const SimUnit *unit, const SimClaim *claim) {
    if (unit->sibling == unit)
        return claim->allowed;
    return claim->allowed & ~(claim->leaks ? unit->sibling->used : unit->sibling->used_by_leaks);
}

static uint64_t footprint(const SimClaim *claim, int counter) {
    return (claim->needs_pair ? UINT64_C(3) : UINT64_C(1)) << counter;
}

void sim_unit_release_group(SimUnit *unit, const SimFile *leader) {
    SIM_FOREACH_MEMBER(const SimFile, member, leader) {
        if (!member->pmu || member->disabled)
            continue;
        unit->used &= ~footprint(&member->claim, member->claim.counter);
        if (member->claim.extra_register != SIM_NO_REGISTER)
            release_register(unit, member->claim.extra_register, 1);
    }
    unit->used_by_leaks &= unit->used;
}

static bool keep_counters(const SimPlacement *placement, int *counters) {
    uint64_t used = 0;
    for (size_t i = 0; i < placement->n_claims; i++) {
        const SimClaim *claim = placement->claims[i];
        if (claim->counter < 0 || !(allowed_now(placement->unit, claim) >> claim->counter & 1) ||
            used & footprint(claim, claim->counter))
            return false;
        used |= footprint(claim, claim->counter);
        counters[i] = claim->counter;
    }
    return true;
}

static int max_general_events(const SimPlacement *placement) {
    const SimUnit *unit = placement->unit;
    int n_events = (int)unit->pmu->n_general;
    bool leaks = unit->sibling->used_by_leaks != 0;
    for (size_t i = 0; i < placement->n_claims; i++) {
        leaks |= placement->claims[i]->leaks;
        n_events -= placement->claims[i]->needs_pair;
    }
    return leaks && unit->sibling != unit ? n_events / 2 : n_events;
}

static int find_counter(const SimClaim *claim, uint64_t allowed, uint64_t used) {
    if (allowed & ~used & ~GENERAL_COUNTERS)
        return __builtin_ctzll(allowed & ~used & ~GENERAL_COUNTERS);
    for (uint64_t rest = allowed & GENERAL_COUNTERS; rest; rest &= rest - 1)
        if (!(used & footprint(claim, __builtin_ctzll(rest))))
            return __builtin_ctzll(rest);
    return -1;
}

static bool assign_counters(const SimPlacement *placement, int *counters) {
    uint64_t allowed[SIM_MAX_PLACED], weights = 0, used = 0;
    for (size_t i = 0; i < placement->n_claims; i++) {
        allowed[i] = allowed_now(placement->unit, placement->claims[i]);
        weights |= UINT64_C(1) << __builtin_popcountll(allowed[i]);
    }

    int n_general_left = max_general_events(placement);
    for (; weights; weights &= weights - 1) {
        for (size_t i = 0; i < placement->n_claims; i++) {
            if (__builtin_popcountll(allowed[i]) != __builtin_ctzll(weights))
                continue;
            counters[i] = find_counter(placement->claims[i], allowed[i], used);
            if (counters[i] < 0 || (counters[i] < SIM_FIRST_FIXED && n_general_left-- <= 0))
                return false;
            used |= footprint(placement->claims[i], counters[i]);
        }
    }
    return true;
}

static void commit(SimPlacement *placement, const int *counters) {
    SimUnit *unit = placement->unit;
    unit->used = unit->used_by_leaks = 0;
    for (size_t i = 0; i < placement->n_claims; i++) {
        SimClaim *claim = placement->claims[i];
        claim->counter = counters[i];
        unit->used |= footprint(claim, counters[i]);
        unit->used_by_leaks |= claim->leaks ? footprint(claim, counters[i]) : 0;
    }
}

bool sim_place(SimPlacement *placement, SimClaim *const *claims, size_t n_claims) {
    size_t n_before = placement->n_claims;
    if (n_before + n_claims > SIM_MAX_PLACED)
        return false;

    size_t n_held = 0;
    while (n_held < n_claims && hold_register(placement->unit, claims[n_held]))
        placement->claims[placement->n_claims++] = claims[n_held++];

    int counters[SIM_MAX_PLACED] = {0};
    if (n_held == n_claims &&
        (keep_counters(placement, counters) || assign_counters(placement, counters))) {
        commit(placement, counters);
        return true;
    }

    for (size_t i = 0; i < n_held; i++)
        if (claims[i]->extra_register != SIM_NO_REGISTER)
            release_register(placement->unit, claims[i]->extra_register, 1);
    placement->n_claims = n_before;
    return false;
}

bool sim_place_group(SimPlacement *placement, SimFile *leader) {
    SimClaim *claims[SIM_MAX_PLACED];
    size_t n_claims = 0;
    SIM_FOREACH_MEMBER(SimFile, member, leader) {
        if (!member->pmu || member->disabled)
            continue;
        if (n_claims == SIM_MAX_PLACED)
            return false;
        claims[n_claims++] = &member->claim;
    }
    return sim_place(placement, claims, n_claims);
}

bool sim_group_is_valid(const SimFile *leader, const SimFile *added) {
    SimClaim copies[SIM_MAX_PLACED], *claims[SIM_MAX_PLACED];
    size_t n_claims = 0;
    SIM_FOREACH_MEMBER(const SimFile, member, leader) {
        if (member->pmu && !member->is_overlooked && n_claims < SIM_MAX_PLACED - 1)
            copies[n_claims++] = member->claim;
    }
    copies[n_claims++] = added->claim;
    for (size_t i = 0; i < n_claims; i++)
        claims[i] = &copies[i];

    SimUnit empty = {.pmu = added->pmu};
    empty.sibling = &empty;
    empty.registers = empty.own_registers;
    return sim_place(&(SimPlacement){.unit = &empty}, claims, n_claims);
}
