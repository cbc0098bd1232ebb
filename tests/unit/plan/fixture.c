#include "fixture.h"

#include "support/unit.h"

Fixture *fixture_new(const char *name) {
    Fixture *fixture = calloc(1, sizeof(*fixture));
    assert_non_null(fixture);
    fixture->core = strcmp(name, "alderlake-atom") == 0;
    fixture->machine = sim_machine(fixture->core ? "alderlake" : name);

    CpuId cpu_id;
    Error error;
    assert_int_equal(cpu_id_parse(fixture->machine.cpu_id, &cpu_id, &error), 0);
    assert_int_equal(catalog_new(&cpu_id, &fixture->catalog, &error), 0);
    const CoreModel *model = catalog_core(fixture->catalog, fixture->core);
    fixture->domain = (Domain){
        .limits = {.n_general = model->n_general,
                   .fixed_mask = model->fixed_mask,
                   .smt = fixture->machine.n_threads_per_core > 1,
                   .offcore_code = {model->offcore_code[0], model->offcore_code[1],
                                    model->offcore_code[2], model->offcore_code[3]}},
        .limits_are_known = true,
        .events = fixture->events,
        .sets = fixture->sets,
        .rotates = true,
    };
    return fixture;
}

Fixture *fixture_free(Fixture *fixture) {
    if (fixture) {
        plan_free(fixture->plan);
        catalog_free(fixture->catalog);
    }
    free(fixture);
    return NULL;
}

void fixture_clear(Fixture *fixture) {
    fixture->domain.n_events = fixture->domain.n_sets = 0;
}

size_t add_without_counter(Fixture *fixture, uint32_t type, uint64_t config) {
    size_t index = fixture->domain.n_events++;
    assert_true(index < FIXTURE_MAX_ENTRIES);
    fixture->events[index] = (Event){.label = "event", .encoding = {type, config}, .scale = 1};
    fixture->refused[index] = false;
    return index;
}

size_t add_raw(Fixture *fixture, uint64_t config, uint64_t config1) {
    size_t index =
        add_without_counter(fixture, fixture->core ? SIM_TYPE_ATOM : PERF_TYPE_RAW, config);
    Event *event = &fixture->events[index];
    event->encoding.config1 = config1;
    event->needs_counter = true;
    Error error;
    if (catalog_constrain(fixture->catalog, fixture->core, config, config1, &event->constraint,
                          &error) < 0)
        fail_msg("%s", error.message);
    return index;
}

size_t add_offcore(Fixture *fixture, uint64_t value) {
    return add_raw(fixture, fixture->domain.limits.offcore_code[0], value);
}

size_t add_last_level(Fixture *fixture, bool misses) {
    size_t index = add_offcore(fixture, 0x600 + misses);
    Encoding *encoding = &fixture->events[index].encoding;
    encoding->config = (uint64_t)encoding->type << PERF_PMU_TYPE_SHIFT | (uint64_t)misses << 16 |
                       PERF_COUNT_HW_CACHE_LL;
    encoding->type = PERF_TYPE_HW_CACHE;
    return index;
}

size_t add_metric(Fixture *fixture, const size_t *inputs, size_t n_inputs) {
    size_t index = fixture->domain.n_sets++;
    assert_true(index < FIXTURE_MAX_ENTRIES && n_inputs <= FIXTURE_MAX_INPUTS);
    memcpy(fixture->inputs[index], inputs, n_inputs * sizeof(*inputs));
    fixture->metrics[index] = (Metric){.name = "custom_mine"};
    fixture->sets[index] = (InputSet){&fixture->metrics[index], n_inputs, fixture->inputs[index]};
    return index;
}

static bool in_group(const Plan *plan, size_t group, size_t member) {
    return member - plan->groups[group].first_member < plan->groups[group].n_members;
}

/* The bits of config that name an offcore MSR: with four MSRs, only the umask. */
static uint64_t msr_selector(const Fixture *fixture) {
    return fixture->machine.core.offcore_code[2] ? 0xff00 : 0xffff;
}

/* The same, but for which MSR an offcore event's code names. */
static bool counts_alike(const Fixture *fixture, const Member *member, size_t event) {
    Encoding wanted = fixture->events[event].encoding;
    if (wanted.type != PERF_TYPE_HW_CACHE && fixture->events[event].constraint.offcore_msrs &&
        fixture->events[member->event].constraint.offcore_msrs)
        wanted.config ^= (wanted.config ^ member->encoding.config) & msr_selector(fixture);
    return encoding_equal(&member->encoding, &wanted);
}

static bool is_wanted(const Fixture *fixture, size_t event) {
    return !fixture->refused[event] && fixture->events[event].unavailable.status == STATUS_OK;
}

static void check_event(const Fixture *fixture, size_t index) {
    const Plan *plan = fixture->plan;
    const EventPlan *event = &plan->events[index];
    assert_int_equal(event->n_sources > 0, is_wanted(fixture, index) && !event->fit_error);
    for (const Source *source = event->sources; source < event->sources + event->n_sources;
         source++) {
        assert_true(in_group(plan, source->group, source->member));
        assert_true(counts_alike(fixture, &plan->members[source->member], index));
        if (fixture->domain.rotates)
            assert_int_equal(plan->groups[source->group].needs_counters,
                             fixture->events[index].needs_counter);
        assert_true(plan->groups[source->group].needs_counters || event->n_sources == 1);
    }
    for (size_t slot = 0; event->n_sources > 1 && slot < plan->n_slots; slot++) {
        size_t n_on = 0;
        for (size_t i = 0; i < event->n_sources; i++)
            n_on += slot_holds(&plan->slots[slot], event->sources[i].group);
        assert_true(n_on <= 1);
    }
}

static void check_metric(const Fixture *fixture, size_t index) {
    const Plan *plan = fixture->plan;
    const InputSet *set = &fixture->sets[index];
    const SetPlan *planned = &plan->sets[index];
    bool wanted = set->metric->unavailable.status == STATUS_OK;
    for (size_t i = 0; i < set->n_events; i++)
        wanted &= is_wanted(fixture, set->events[i]);
    assert_int_equal(planned->group != PLAN_NONE, wanted && !planned->fit_error);

    for (size_t i = 0; planned->group != PLAN_NONE && i < set->n_events; i++) {
        assert_true(in_group(plan, planned->group, planned->members[i]));
        assert_true(counts_alike(fixture, &plan->members[planned->members[i]], set->events[i]));
        for (size_t k = 0; k < planned->n_sources; k++) {
            Source source = planned->sources[i * planned->n_sources + k];
            assert_int_equal(source.group, k == 0 ? planned->group : planned->sources[k].group);
            assert_true(in_group(plan, source.group, source.member));
            assert_true(counts_alike(fixture, &plan->members[source.member], set->events[i]));
        }
    }
    for (size_t slot = 0; slot < plan->n_slots; slot++) {
        size_t n_on = 0;
        for (size_t k = 0; k < planned->n_sources; k++)
            n_on += slot_holds(&plan->slots[slot], planned->sources[k].group);
        assert_true(n_on <= 1);
    }
}

/* Bound offcore values, then other hardware events, then software. */
static int rank_in_group(const Event *event) {
    if (!event->needs_counter)
        return 2;
    return __builtin_popcount(event->constraint.offcore_msrs) == 1 ? 0 : 1;
}

static void check_group(const Fixture *fixture, size_t index) {
    const Plan *plan = fixture->plan;
    const Group *group = &plan->groups[index];
    const Member *members = &plan->members[group->first_member];
    assert_true(group->n_members > 0);
    for (size_t i = 1 + (members[0].encoding.config == SIM_SLOTS); i < group->n_members; i++)
        assert_true(rank_in_group(&fixture->events[members[i - 1].event]) <=
                    rank_in_group(&fixture->events[members[i].event]));

    size_t n_slots = 0;
    for (size_t i = 0; i < plan->n_slots; i++)
        n_slots += slot_holds(&plan->slots[i], index);
    assert_int_equal(n_slots, group->n_slots);
    assert_int_equal(n_slots > 0, group->needs_counters);
}

static void check_assignment(const Fixture *fixture, const Slot *slot,
                             const CounterAssignment *assignment) {
    const Plan *plan = fixture->plan;
    const Member *member = &plan->members[assignment->member];
    const Constraint *constraint = &fixture->events[member->event].constraint;
    assert_true((assignment->fixed ? constraint->fixed_mask : constraint->general_mask) >>
                    assignment->counter &
                1);
    assert_true(assignment->fixed ? 1U << assignment->counter != FIXED_CYCLES
                                  : assignment->counter < plan->limits.n_general);
    bool is_fraction = constraint->needs_slots && !member->is_implied;
    for (const CounterAssignment *other = slot->assignments; other < assignment; other++) {
        const Member *rival = &plan->members[other->member];
        assert_true(is_fraction || other->fixed != assignment->fixed ||
                    other->counter != assignment->counter);
        assert_true(rival->is_implied || !counts_alike(fixture, member, rival->event));
    }

    assert_int_equal(assignment->offcore_msr >= 0, constraint->offcore_msrs != 0);
    if (assignment->offcore_msr < 0)
        return;
    assert_true(constraint->offcore_msrs >> assignment->offcore_msr & 1);
    assert_int_equal(slot->offcore_value[assignment->offcore_msr], member->encoding.config1);
    if (plan->limits.offcore_code[0] && member->encoding.type != PERF_TYPE_HW_CACHE)
        assert_int_equal(member->encoding.config & msr_selector(fixture),
                         plan->limits.offcore_code[assignment->offcore_msr] &
                             msr_selector(fixture));
}

static void check_slot(const Fixture *fixture, const Slot *slot) {
    const Plan *plan = fixture->plan;
    size_t n_hardware = 0, n_seated = 0;
    for (size_t i = 0; i < slot->n_groups; i++) {
        assert_true(i == 0 || slot->groups[i - 1] < slot->groups[i]);
        const Group *group = &plan->groups[slot->groups[i]];
        for (size_t k = 0; k < group->n_members; k++)
            n_hardware +=
                fixture->events[plan->members[group->first_member + k].event].needs_counter;
        for (size_t k = 0; k < slot->n_assignments; k++)
            n_seated += in_group(plan, slot->groups[i], slot->assignments[k].member);
    }
    assert_int_equal(slot->n_assignments, fixture->domain.rotates ? n_hardware : 0);
    assert_int_equal(n_seated, slot->n_assignments);
    for (size_t i = 0; i < slot->n_assignments; i++)
        check_assignment(fixture, slot, &slot->assignments[i]);
}

const Plan *fixture_plan(Fixture *fixture) {
    const Domain *domain = &fixture->domain;
    Error error;
    fixture->plan = plan_free(fixture->plan);
    assert_int_equal(plan_new(domain, &domain->limits, fixture->refused, &fixture->plan, &error),
                     0);

    for (size_t i = 0; i < domain->n_events; i++)
        check_event(fixture, i);
    for (size_t i = 0; i < domain->n_sets; i++)
        check_metric(fixture, i);
    for (size_t i = 0; i < fixture->plan->n_groups; i++)
        check_group(fixture, i);
    for (size_t i = 0; i < fixture->plan->n_slots; i++)
        check_slot(fixture, &fixture->plan->slots[i]);
    return fixture->plan;
}
