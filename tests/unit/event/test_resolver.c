#include <linux/perf_event.h>

#include "event/generic.h"
#include "event/resolver.h"
#include "support/fake_host.h"
#include "support/scratch.h"
#include "support/suite.h"

#define PMUS "sys/bus/event_source/devices"

typedef enum Where {
    HASWELL,
    ICE_LAKE,
    ICE_LAKE_GUEST,
    TIGER_LAKE,
    TREMONT,
    OLD_KERNEL,
    GUEST,
    UNLISTED,
    ZEN,
    ZEN_GUEST,
    ARM,
    APPLE,
    N_PLACES
} Where;

/* clang-format off */
static const char *const odd_files[] = {
    "format/event", "config:0-7",
    "format/core", "config1:0-3",
    "format/far", "config3:0-7",
    "events/energy", "event=2",
    "events/energy.scale", "0.25",
    "events/energy.unit", "Joules",
    "events/per_core", "event=3,core=?",
    "events/level", "event=4",
    "events/level.snapshot", "1",
    "events/broken", "event=5,nothing=1",
    "events/unscaled", "event=6",
    "events/unscaled.scale", "-1",
    NULL,
};
/* clang-format on */

static const FakeMachine machines[N_PLACES] = {
    [HASWELL] = {.threads_per_core = 2,
                 .uncore = {{"uncore_imc", 2, fake_imc_files}, {"power", 0, odd_files}}},
    [ICE_LAKE] = {.cpu_id = "GenuineIntel-6-6A-6", .n_fractions = 4},
    [ICE_LAKE_GUEST] = {.cpu_id = "GenuineIntel-6-6A-6"},
    [TIGER_LAKE] = {.cpu_id = "GenuineIntel-6-8C-1", .n_fractions = 4},
    [TREMONT] = {.cpu_id = "GenuineIntel-6-96-1"},
    [OLD_KERNEL] = {.no_offcore_rsp = true},
    [GUEST] = {.no_pmu = true},
    [UNLISTED] = {.cpu_id = "GenuineIntel-6-5E-3"},
    [ZEN] = {.cpu_id = "AuthenticAMD-25-1-1"},
    [ZEN_GUEST] = {.cpu_id = "AuthenticAMD-25-1-1", .no_pmu = true},
    [ARM] = {.cpu_id = "0x00000000413fd0c1"},
    [APPLE] = {.cpu_id = "0x00000000611f0220", .no_pmu = true},
};

static struct Place {
    FakeHost *fake;
    Host *host;
    Catalog *catalog;
    Target *target;
} places[N_PLACES];

static void open_place(Where where) {
    struct Place *place = &places[where];
    place->fake = fake_host_new(&machines[where]);
    const char *root = place->fake->root;
    if (where == HASWELL) {
        scratch_write(root, "event=0xcd,umask=0x1,ldlat=3", PMUS "/cpu/events/mem-loads");
        scratch_write(root, "7", "sys/kernel/tracing/events/sched/sched_switch/id");
        scratch_write(root, "event=1", PMUS "/msr/events/twice");
        scratch_write(root, "event=1", PMUS "/power/events/twice");
        scratch_write(root, "event=1", PMUS "/msr/events/shared");
        scratch_write(root, "1", PMUS "/msr/events/shared.per-pkg");
    } else if (where == TREMONT) {
        scratch_write(root, "event=0xc2,umask=0x0", PMUS "/cpu/events/topdown-retiring");
    } else if (where == APPLE) {
        scratch_write(root, "8", PMUS "/apple_icestorm_pmu/type");
        scratch_write(root, "0", PMUS "/apple_icestorm_pmu/cpus");
    }
    Error error;
    if (host_read(root, &place->host, &error) < 0 ||
        catalog_new(&place->host->cpu_id, &place->catalog, &error) < 0 ||
        target_new(place->catalog, &place->host->cpu_id, place->host, &place->target, &error))
        fail_msg("%s", error.message);
}

static int try_resolve(Where where, const char *spec, ResolvedEvent *ret, Error *error) {
    if (!places[where].fake)
        open_place(where);
    return event_resolve(places[where].target, 0, spec, ret, error);
}

static ResolvedEvent resolve(Where where, const char *spec) {
    ResolvedEvent resolved = {0};
    Error error;
    if (try_resolve(where, spec, &resolved, &error) < 0)
        fail_msg("%s", error.message);
    return resolved;
}

#define RAW(...)                                                                                   \
    { .type = PERF_TYPE_RAW, .config = __VA_ARGS__ }
#define USER_ONLY .exclude_kernel = true, .exclude_hv = true

/* A row's name is its spec. */
static const struct EncodingCase {
    const char *name;
    Where where;
    Encoding encoding;
    const char *warning;
} encoding_cases[] = {
    {"L2_RQSTS.DEMAND_DATA_RD_HIT", HASWELL, .encoding = RAW(0xc124)},
    {" l2_rqsts.Demand_Data_Rd_Hit:u ", HASWELL, .encoding = RAW(0xc124, USER_ONLY)},
    {"cpu/L2_RQSTS.DEMAND_DATA_RD_HIT,cmask=2,inv/", HASWELL, .encoding = RAW(0x0280c124)},
    {"cpu/event=0xb7,umask=0x1,offcore_rsp=0x10001/", HASWELL, .encoding = RAW(0x1b7, 0x10001)},
    {"CPU/ Event = 60 , EDGE, period=1000 /k", HASWELL,
     .encoding = RAW(0x4003c, .exclude_user = true, .exclude_hv = true)},
    {"cpu/event=010/:u", HASWELL, .encoding = RAW(10, USER_ONLY)},
    {"cpu/umask=1,config=0x3c/", HASWELL, .encoding = RAW(0x13c, 0)},
    {"cpu/config=0x1bb,config1=0x10001/", HASWELL, .encoding = RAW(0x1bb, 0x10001)},
    {"cpu/ldlat=30,mem-loads/", HASWELL, .encoding = RAW(0x1cd, 30)},
    {"mem-loads", HASWELL, .encoding = RAW(0x1cd, 3)},
    {"cpu/event=0x3c,in_tx=0/", HASWELL, .encoding = RAW(0x3c)},
    {"cpu/event=0x3c,name=mine/", HASWELL, RAW(0x3c), "is ignored"},
    {"cpu/event=0x3c,any/", HASWELL, RAW(0x20003c), "doubles"},
    {"cpu/event=0x3c,any=1/", UNLISTED, .encoding = RAW(0x20003c)},
    {"r1A8", HASWELL, .encoding = RAW(0x1a8)},
    {"cpu/r0x1a8/H", HASWELL, .encoding = RAW(0x1a8, .exclude_guest = true)},
    {"r5301a8:G", HASWELL, .encoding = RAW(0x1a8, .exclude_host = true)},
    {"B7.01.MSR_RSP0=0x10001:u", HASWELL, .encoding = RAW(0x1b7, 0x10001, USER_ONLY)},
    {"slots", ICE_LAKE, .encoding = RAW(0x400)},
    {"TOPDOWN.SLOTS", ICE_LAKE, .encoding = RAW(0x400)},
    {"cpu/topdown-be-bound/u", ICE_LAKE, .encoding = RAW(0x8300, USER_ONLY)},
    {"perf_metrics.Bad_Speculation", TIGER_LAKE, .encoding = RAW(0x8100)},
    {"topdown-retiring", TREMONT, .encoding = RAW(0xc2)},
    {"cycles", HASWELL, .encoding = RAW(0x3c)},
    {"cpu/cycles,cmask=1/", UNLISTED, .encoding = RAW(0x100003c)},
    {"CPU-CYCLES:uk", ZEN, .encoding = RAW(0x76, .exclude_hv = true)},
    {"instructions", UNLISTED, .encoding = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}},
    {"branch-misses", HASWELL, .encoding = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}},
    {"dtlb-store-misses", HASWELL, .encoding = {PERF_TYPE_HW_CACHE, 0x10103}},
    {"LLC-load-misses", ZEN, .encoding = {PERF_TYPE_HW_CACHE, 0x10002}},
    {"faults:u", GUEST, .encoding = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, USER_ONLY}},
    {"cs:u", GUEST, {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, USER_ONLY}, "zero"},
    {"software/config=2/", GUEST, .encoding = {PERF_TYPE_SOFTWARE, 2}},
    {"msr/tsc/", GUEST, .encoding = {FAKE_TYPE_MSR, 0}},
    {"cpu/event=0x18e,umask=7/", ZEN, .encoding = RAW(0x10000078e)},
    {"cpu/event=0xb7,umask=1,offcore_rsp=1/", UNLISTED, RAW(0x1b7, 1), "check the code"},
    {"armv8_pmuv3_0/bus_access,long/", ARM, .encoding = {FAKE_TYPE_ARM, 0x19, 1}},
    {"cpu/event=0x4008/", ARM, .encoding = {FAKE_TYPE_ARM, 0x4008}},
    {"cpu-cycles", ARM, .encoding = {FAKE_TYPE_ARM, 0x11}},
    {"r2", APPLE, .encoding = {8, 2, .exclude_guest = true}},
    {"cas_count_write", HASWELL, .encoding = {FAKE_TYPE_FIRST_UNCORE, 0xc04}},
    {"cas_count_write/umask=1/", HASWELL, .encoding = {FAKE_TYPE_FIRST_UNCORE, 0x104}},
    {"tsc", GUEST, .encoding = {FAKE_TYPE_MSR, 0}},
    {"sched:sched_switch", HASWELL, .encoding = {PERF_TYPE_TRACEPOINT, 7}},
    {"sched:sched_switch/period=1/", HASWELL, .encoding = {PERF_TYPE_TRACEPOINT, 7}},
    {"l1d-miss-write:u", ZEN, .encoding = {PERF_TYPE_HW_CACHE, 0x10100, USER_ONLY}},
    {"L2-misses", ZEN, {.type = PERF_TYPE_HW_CACHE, .config = 0x10002}, "last-level"},
    {"cycles/period=100000/", HASWELL, .encoding = {PERF_TYPE_HARDWARE, 0}},
    {"cpu/cycles:u/", HASWELL, .encoding = {PERF_TYPE_HARDWARE, 0, USER_ONLY}},
    {"cycles/cmask=1/", HASWELL, .encoding = RAW(0x100003c)},
    {"faults//u", GUEST, .encoding = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, USER_ONLY}},
    {"cpu/event=0x3c,percore=1/", HASWELL, RAW(0x3c), "aggregate"},
    {"L2_RQSTS.L2_PF_HIT/umask=0x01,edge/u", HASWELL, .encoding = RAW(0x40124, USER_ONLY)},
    {"L2_RQSTS.L2_PF_HIT:c12:e1:i1:USER", HASWELL, .encoding = RAW(0xc84d024, USER_ONLY)},
    {"L2_RQSTS.L2_PF_HIT:u0x21:SUP", HASWELL,
     .encoding = RAW(0x2124, .exclude_user = true, .exclude_hv = true)},
    {"cpu/L2_RQSTS.L2_PF_HIT:c1/", HASWELL, .encoding = RAW(0x100d024)},
    {"OFFCORE_RESPONSE.DEMAND_RFO.ANY_RESPONSE:ocr_msr_val=0x10001", HASWELL,
     .encoding = RAW(0x1b7, 0x10001)},
    {"hsw_ep::L2_RQSTS:c=2:L2_PF_HIT:i:u=1:k=0", HASWELL, .encoding = RAW(0x280d024, USER_ONLY)},
    {"L2_RQSTS:L2_PF_HIT:u:k", HASWELL, .encoding = RAW(0xd024, .exclude_hv = true)},
    {"L2_RQSTS:L2_PF_HIT:U", HASWELL, .encoding = RAW(0xd024, USER_ONLY)},
    {"L2_RQSTS:L2_PF_HIT:K:u", HASWELL, .encoding = RAW(0xd024, .exclude_hv = true)},
    {"L2_RQSTS:L2_PF_HIT:mh=1", HASWELL, .encoding = RAW(0xd024, .exclude_guest = true)},
    {"OFFCORE_RESPONSE:request=DEMAND_RFO:response=ANY_RESPONSE:ocr_msr_val=0x10001", HASWELL,
     .encoding = RAW(0x1b7, 0x10001)},
    {"cpu/name='a,cmask=1',event=0xd1,umask=1/", HASWELL, .encoding = RAW(0x1d1),
     .warning = "'name' is ignored"},
    {"perf_raw::r1d1", HASWELL, .encoding = RAW(0x1d1)},
    {"hswep_unc_imc1::cas_count_write", HASWELL, .encoding = {FAKE_TYPE_FIRST_UNCORE + 1, 0xc04}},
    {"perf::PERF_COUNT_SW_PAGE_FAULTS", GUEST, .encoding = {PERF_TYPE_SOFTWARE, 2}},
    {"imc/cas_count_write/", HASWELL, .encoding = {FAKE_TYPE_FIRST_UNCORE, 0xc04}},
    {"uncore_imc_1/event=4,umask=3/", HASWELL, .encoding = {FAKE_TYPE_FIRST_UNCORE + 1, 0x304}},
    {"power/per_core,core=5/", HASWELL, .encoding = {FAKE_TYPE_FIRST_UNCORE + 2, 3, 5}},
};

static void test_encoding(void **state) {
    const struct EncodingCase *row = *state;
    ResolvedEvent resolved = resolve(row->where, row->name);
    if (resolved.event.unavailable.status != STATUS_OK)
        fail_msg("%s", resolved.event.unavailable.cause);
    assert_int_equal(resolved.event.encoding.config, row->encoding.config);
    assert_true(encoding_equal(&resolved.event.encoding, &row->encoding));
    if (row->warning)
        assert_contains(resolved.warning, row->warning);
    else
        assert_null(resolved.warning);
}

static const struct TroubleCase {
    const char *name;
    Where where;
    int result; /* An errno, or the status of the obstacle. */
    const char *text;
} trouble_cases[] = {
    {"L2_RQSTS.DEMAND_DATA_RD_HT", HASWELL, -ENOENT, "mean 'L2_RQSTS.DEMAND_DATA_RD_HIT'"},
    {"L2_RQSTS.DEMAND_DATA_RD_HT", GUEST, -ENOENT, "mean 'L2_RQSTS.DEMAND_DATA_RD_HIT'"},
    {"page_faults", GUEST, -ENOENT, "mean 'page-faults'"},
    {"read", ZEN, -ENOENT, "no such event on AuthenticAMD-25-1-1"},
    {"r10000000000000000", ZEN, -ENOENT, "event_sources"},
    {"cycles:x", HASWELL, -EINVAL, "'x' is no modifier"},
    {"instructions:u:k", HASWELL, -EINVAL, "write instructions:uk"},
    {"cycles:e", HASWELL, -EINVAL, "no modifier for counting"},
    {"cycles:", HASWELL, -EINVAL, "nothing follows"},
    {"hsw::", HASWELL, -EINVAL, "the name is missing"},
    {"L2_RQSTS.L2_PF_HIT:c256", HASWELL, -EINVAL, "too wide"},
    {"L2_RQSTS.L2_PF_HIT:c1:c2", HASWELL, -EINVAL, "given twice"},
    {"L2_RQSTS.L2_PF_HIT:retire_latency", HASWELL, -EINVAL, "is no count"},
    {"L2_RQSTS:L2_PF_HIT:u=0", HASWELL, -EINVAL, "no privilege level"},
    {"skx::L2_RQSTS:L2_PF_HIT", HASWELL, -ENOENT, "not libpfm4's name"},
    {"skx_unc_imc0::UNC_M_CAS_COUNT:RD", HASWELL, -ENOENT, "not libpfm4's name"},
    {"hswep_unc_imc7::UNC_M_CAS_COUNT:RD", HASWELL, STATUS_UNSUPPORTED, "no PMU 'uncore_imc_7'"},
    {"UNC_M_CAS_COUNT:RD:WR", HASWELL, -ENOENT, "takes one umask"},
    {"rapl::RAPL_ENERGY_PKG", HASWELL, -EINVAL, "write power/energy-pkg/"},
    {"L2_RQSTS.L2_PF_HIT:e", HASWELL, -EINVAL, "write :e1"},
    {"r1d1:e", HASWELL, -EINVAL, "write :e1"},
    {"faults/cmask=1/", GUEST, -EINVAL, "has no fields"},
    {"twice", HASWELL, -EINVAL, "write msr/twice/ or power/twice/"},
    {"sched:sched_swtich", HASWELL, -ENOENT, "lists the tracepoints"},
    {"sched:*", HASWELL, -EINVAL, "its own entry"},
    {"ftrace:function", HASWELL, -EINVAL, "slow the whole host"},
    {"sched:sched_switch", GUEST, STATUS_UNSUPPORTED, "is not mounted"},
    {"instrcutions", HASWELL, -ENOENT, "mean 'instructions'?"},
    {"LLC-load-mises", HASWELL, -ENOENT, "mean 'LLC-load-misses'?"},
    {"mem-stores", HASWELL, -ENOENT, "lists the names"},
    {"L1-icache-stores", HASWELL, -ENOENT, "lists the names"},
    {"L3_RQSTS.L2_PF_HIT", HASWELL, -ENOENT, "lists the names"},
    {"L2_RQSTS.L2_PF_HITM", HASWELL, -ENOENT, "lists the names"},
    {"cpu/evnt=1/", GUEST, -ENOENT, "no field 'evnt'; did you mean 'event'?"},
    {"cpu/zzz=1/", ZEN, -ENOENT, "its fields are cmask, edge, event, inv, umask, config"},
    {"cpu/page-faults/", HASWELL, -ENOENT, "no event or field"},
    {"msr/tcs/", HASWELL, -ENOENT, "did you mean 'tsc'?"},
    {"msr/../", HASWELL, -ENOENT, "no event or field '..'"},
    {"uncore_icm/clockticks/", HASWELL, -ENOENT, "did you mean 'uncore_imc'?"},
    {"cpu_atom/event=1/", HASWELL, -ENOENT, "there is no PMU 'cpu_atom'"},
    {"power/broken/", HASWELL, -ENOENT, "in the kernel's definition 'event=5,nothing=1'"},
    {"cpu/event=0x1b7/", GUEST, -EINVAL, "too wide for the field 'event'; give at most 0xff"},
    {"cpu/event=0x1000/", ZEN, -EINVAL, "at most 0xfff"},
    {"cpu/config=0x10000000000000000/", HASWELL, -EINVAL, "up to 64 bits"},
    {"cpu/event=-1/", HASWELL, -EINVAL, "not a number"},
    {"cpu/event=b7/", HASWELL, -EINVAL, "hex after 0x"},
    {"cpu/event=/", HASWELL, -EINVAL, "not a number"},
    {"cpu/event=1,EVENT=2/", HASWELL, -EINVAL, "given twice"},
    {"cpu/event=1,/", HASWELL, -EINVAL, "a term is missing"},
    {"cpu//", HASWELL, -EINVAL, "a term is missing"},
    {"cpu/event=1", HASWELL, -EINVAL, "closing '/'"},
    {"/tsc/", HASWELL, -EINVAL, "the PMU's name is missing"},
    {":u", HASWELL, -EINVAL, "the name is missing"},
    {"cpu/cycles,instructions/", HASWELL, -EINVAL, "two events"},
    {"msr/tsc/,msr/aperf/", HASWELL, -EINVAL, "give one event"},
    {"cycles:pp", HASWELL, -EINVAL, "no modifier for counting"},
    {"cycles:h", HASWELL, -EINVAL, "h alone counts nothing"},
    {"msr/tsc/u", HASWELL, -EINVAL, "remove the modifier"},
    {"cpu-clock:u", HASWELL, -EINVAL, "ignores the modifier"},
    {"r5101a8", HASWELL, -EINVAL, "add the modifier :u"},
    {"breakpoint/config=1/", HASWELL, -EINVAL, "counts nothing"},
    {"power/per_core/", HASWELL, -EINVAL, "write power/per_core,core=N/"},
    {"power/far=1/", HASWELL, -EINVAL, "config3"},
    {"B7.01.NOTHING", HASWELL, -EINVAL, "NOTHING"},

    {"cycles", GUEST, STATUS_NO_PMU, "virtual machines"},
    {"cpu/mem-loads,ldlat=30/", GUEST, STATUS_NO_PMU, "virtual machines"},
    {"cpu_core/event=0x3c/", GUEST, STATUS_NO_PMU, "virtual machines"},
    {"cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", ZEN_GUEST, STATUS_NO_PMU, "virtual machines"},
    {"cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", ZEN, STATUS_UNSUPPORTED, "format/offcore_rsp"},
    {"cpu/event=0xb7,umask=1,offcore_rsp=1/", OLD_KERNEL, STATUS_UNSUPPORTED, "format/offcore_rsp"},
    {"B7.01.MSR_RSP0=0x10001", OLD_KERNEL, STATUS_UNSUPPORTED, "format/offcore_rsp"},
    {"cpu/config=0x1cd,config1=3/", OLD_KERNEL, STATUS_UNSUPPORTED, "format/ldlat"},
    {"r1b7", HASWELL, STATUS_UNSUPPORTED, "without an MSR value"},
    {"cpu/event=0xb7,umask=1,offcore_rsp=0x1001/", HASWELL, STATUS_UNSUPPORTED, "reserved"},
    {"cpu/event=0x2a,umask=1,offcore_rsp=0x10001/", HASWELL, STATUS_UNSUPPORTED, "would ignore"},
    {"cpu/event=0x24,offcore_rsp=0x10001/", UNLISTED, STATUS_UNSUPPORTED, "would ignore"},
    {"r10000000124", UNLISTED, STATUS_UNSUPPORTED, "bits 0x10000000000 of config"},
    {"cpu/event=0x24,config2=1/", HASWELL, STATUS_UNSUPPORTED, "of config2"},
    {"imc/config=0x100000304/", HASWELL, STATUS_UNSUPPORTED, "would drop"},
    {"cpu/event=0,umask=0x80/", ICE_LAKE_GUEST, STATUS_UNSUPPORTED, "no events/topdown-retiring"},
    {"topdown-fe-bound", ICE_LAKE_GUEST, STATUS_UNSUPPORTED, "no events/topdown-fe-bound"},
    {"slots", ICE_LAKE_GUEST, STATUS_UNSUPPORTED, "no events/slots"},
    {"PERF_METRICS.MEMORY_BOUND", ICE_LAKE, STATUS_UNSUPPORTED, "does not have"},
    {"r8400", TIGER_LAKE, STATUS_UNSUPPORTED, "does not have"},
    {"rff00", ICE_LAKE, STATUS_UNSUPPORTED, "does not have"},
    {"PERF_METRICS.RETIRING", TREMONT, STATUS_UNSUPPORTED, "does not have"},
    {"cpu/topdown-retiring,cmask=1/", ICE_LAKE, STATUS_UNSUPPORTED, "no filter"},
    {"cpu/LLC-loads,cmask=1/", HASWELL, STATUS_UNSUPPORTED, "ignores terms"},
    {"L2D_CACHE_REFILL", ARM, STATUS_UNSUPPORTED, "would count zero"},
    {"r4005", ARM, STATUS_UNSUPPORTED, "would count zero"},
    {"r31", ARM, STATUS_UNSUPPORTED, "would count zero"},
    {"power/level/", HASWELL, STATUS_UNSUPPORTED, "cannot be summed"},
    {"power/unscaled/", HASWELL, STATUS_UNSUPPORTED, "no positive number"},
    {"msr/shared/", HASWELL, STATUS_UNSUPPORTED, "whole package"},
};

static void test_trouble(void **state) {
    const struct TroubleCase *row = *state;
    ResolvedEvent resolved = {0};
    Error error;
    int r = try_resolve(row->where, row->name, &resolved, &error);
    if (row->result < 0) {
        assert_int_equal(r, row->result);
        assert_contains(error.message, row->name);
        assert_contains(error.message, row->text);
        return;
    }
    assert_int_equal(r, 0);
    assert_int_equal(resolved.event.unavailable.status, row->result);
    assert_contains(resolved.event.unavailable.cause, row->text);
    assert_non_null(resolved.event.unavailable.remedy);
}

static const struct ConstraintCase {
    const char *name;
    Where where;
    uint8_t general_mask, fixed_mask, offcore_msrs; /* Of the first eight counters. */
} constraint_cases[] = {
    {"cycles", ICE_LAKE, 0xff, FIXED_CYCLES, 0},
    {"cycles", ZEN, 0xff, 0, 0},
    {"cycles", ARM, 0xff, FIXED_CYCLES, 0},
    {"instructions", UNLISTED, 0xff, FIXED_INSTRUCTIONS, 0},
    {"ref-cycles", HASWELL, 0, FIXED_REFERENCE_CYCLES, 0},
    {"ref-cycles", UNLISTED, 0, FIXED_REFERENCE_CYCLES, 0},
    {"topdown-retiring", ICE_LAKE, 0, FIXED_SLOTS, 0},
    {"topdown-retiring", TREMONT, 0xff, 0, 0},
    {"L1-dcache-loads", ICE_LAKE, 0xf, 0, 0},
    {"branch-loads", ICE_LAKE, 0xff, 0, 0},
    {"node-load-misses", ICE_LAKE, 0xf, 0, 3},
    {"cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", ICE_LAKE, 0xf, 0, 3},
    {"cpu/event=0xbb,umask=1,offcore_rsp=0x10001/", UNLISTED, 0xff, 0, 3},
    {"48.01.CTR=2", UNLISTED, 0x4, 0, 0},
};

static void test_constraint(void **state) {
    const struct ConstraintCase *row = *state;
    Event event = resolve(row->where, row->name).event;
    assert_true(event.needs_counter);
    assert_int_equal(event.constraint.general_mask & 0xff, row->general_mask);
    assert_int_equal(event.constraint.fixed_mask, row->fixed_mask);
    assert_int_equal(event.constraint.offcore_msrs, row->offcore_msrs);
}

static void test_other_pmus(UNUSED void **state) {
    ResolvedEvent energy = resolve(HASWELL, "power/energy/");
    assert_near(energy.event.scale, 0.25, 0);
    assert_string_equal(energy.event.unit, "Joules");
    assert_string_equal(energy.uncore->name, "power");

    const PmuFamily *family = resolve(HASWELL, "IMC/clockticks/").uncore;
    assert_ptr_equal(family, resolve(HASWELL, "uncore_imc/cas_count_read/").uncore);
    assert_int_equal(family->n_instances, 2);
    assert_string_equal(family->instances[1].name, "uncore_imc_1");
    assert_int_equal(resolve(HASWELL, "uncore_imc_0/clockticks/").uncore->n_instances, 1);

    ResolvedEvent tsc = resolve(HASWELL, "msr/tsc/");
    assert_null(tsc.uncore);
    assert_false(tsc.event.needs_counter);
}

static void test_every_generic_name_resolves(UNUSED void **state) {
    size_t i = 0;
    for (const GenericEvent *generic; (generic = generic_event(i)); i++) {
        Event event = resolve(UNLISTED, generic->other_name ?: generic->name).event;
        assert_int_equal(event.encoding.type, generic->type);
        assert_int_equal(event.encoding.config, generic->config);
        assert_int_equal(event.needs_counter, generic->type != PERF_TYPE_SOFTWARE);
    }
    assert_int_equal(i, 52);
}

static void test_limits(UNUSED void **state) {
    CLEANUP(buffer_done) Buffer spec = {0};
    ResolvedEvent resolved;
    Error error;
    buffer_append_text(&spec, "cpu/event=1");
    for (int i = 0; i < 40; i++)
        buffer_printf(&spec, ",t%d", i);
    buffer_append_text(&spec, "/");
    assert_int_equal(try_resolve(HASWELL, spec.data, &resolved, &error), -EINVAL);
    assert_contains(error.message, "more than 32 terms");

    buffer_printf(&spec, "%2000s", "");
    assert_int_equal(try_resolve(HASWELL, spec.data, &resolved, &error), -EINVAL);
    assert_contains(error.message, "longer than the limit");
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, encoding_cases, test_encoding);
    ADD_ROWS(&suite, trouble_cases, test_trouble);
    ADD_ROWS(&suite, constraint_cases, test_constraint);
    ADD_TEST(&suite, test_other_pmus);
    ADD_TEST(&suite, test_every_generic_name_resolves);
    ADD_TEST(&suite, test_limits);
    int status = suite_run(&suite);
    for (struct Place *place = places; place < places + N_PLACES; place++) {
        target_free(place->target);
        catalog_free(place->catalog);
        host_free(place->host);
        fake_host_free(place->fake);
    }
    return status;
}
