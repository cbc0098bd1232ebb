/* The built-in tables through the catalog: which CPU gets which, their names and their rules. */
#include "open_catalog.h"
#include "support/allocation.h"

static const struct CpuCase {
    const char *name, *microarchitecture;
} cpus[] = {
    {"GenuineIntel-6-2C-2", "westmere-ep"},  {"GenuineIntel-6-25-5", "unknown"},
    {"GenuineIntel-6-45-1", "haswell"},      {"GenuineIntel-6-3F-2", "haswell-ep"},
    {"GenuineIntel-6-55-4", "skylake-sp"},   {"GenuineIntel-6-55-5", "cascade-lake"},
    {"GenuineIntel-6-55-B", "cascade-lake"}, {"GenuineIntel-6-6C-1", "ice-lake-sp"},
    {"GenuineIntel-6-9C-0", "elkhart-lake"}, {"GenuineIntel-6-9A-3", "alder-lake"},
    {"GenuineIntel-6-BF-2", "raptor-lake"},  {"GenuineIntel-6-AE-1", "granite-rapids"},
    {"AuthenticAMD-23-1-2", "zen1"},         {"AuthenticAMD-23-20-1", "zen1"},
    {"AuthenticAMD-23-31-0", "zen2"},        {"AuthenticAMD-25-1-1", "zen3"},
    {"AuthenticAMD-25-50-0", "zen3"},        {"AuthenticAMD-25-11-1", "zen4"},
    {"AuthenticAMD-25-A0-2", "zen4"},        {"AuthenticAMD-26-2-1", "zen5"},
    {"AuthenticAMD-26-11-0", "zen5"},        {"AuthenticAMD-26-50-0", "zen6"},
    {"AuthenticAMD-25-30-1", "zen3"},        {"AuthenticAMD-23-50-0", "zen1"},
    {"AuthenticAMD-26-D0-0", "zen5"},        {"AuthenticAMD-26-D8-0", "zen6"},
    {"0x00000000413fd0c1", "neoverse-n1"},   {"0x00000000410fd4f1", "neoverse-v2"},
    {"0x00000000410fd030", "unknown"},       {"HygonGenuine-24-1-1", "hygon-dhyana"},
    {"HygonGenuine-24-4-1", "unknown"},      {"AuthenticAMD-26-B0-0", "unknown"},
    {"0x000000006d0fd490", "neoverse-n2"},   {"0x00000000410fd841", "neoverse-v3"},
};

/* These rest only on events that mean the same on all of a vendor's models. */
static bool is_architectural(const char *name) {
    return strcmp(name, "branch_miss_ratio") == 0 || strcmp(name, "cpu_frequency_hertz") == 0 ||
           strcmp(name, "llc_misses_per_kilo_instruction") == 0;
}

static void test_cpu(void **state) {
    const struct CpuCase *row = *state;
    CLEANUP(catalog_free) Catalog *catalog = open_catalog(row->name);
    assert_string_equal(catalog_microarchitecture(catalog), row->microarchitecture);

    const CoreModel *model = catalog_core(catalog, 0);
    assert_int_equal(model->listed, strcmp(row->microarchitecture, "unknown") != 0);
    assert_true(model->n_general >= 2 && model->n_metrics >= 14);
    for (size_t i = 0; i < model->n_metrics; i++) {
        const ModelMetric *metric = &model->metrics[i];
        if (strcmp(metric->name, "instructions_per_cycle") == 0)
            assert_string_equal(metric->expr, "instructions / cycles");
        else if (!model->listed && !is_architectural(metric->name))
            assert_true(!metric->expr && metric->caveat);
    }
}

static void test_an_id_that_needs_its_stepping(UNUSED void **state) {
    Error error;
    CpuId id = cpu_id_of("GenuineIntel-6-55");
    Catalog *catalog = NULL;
    assert_int_equal(catalog_new(&id, &catalog, &error), -EINVAL);
    assert_contains(error.message, "stepping");
}

static void test_a_hybrid_cpu_has_two_cores(UNUSED void **state) {
    CLEANUP(catalog_free) Catalog *catalog = open_catalog(ALDER_LAKE);
    assert_int_equal(catalog_n_cores(catalog), 2);
    assert_string_equal(catalog_core(catalog, 0)->pmu_name, "cpu_core");
    assert_string_equal(catalog_core(catalog, 0)->core_type, "performance");
    assert_string_equal(catalog_core(catalog, 1)->pmu_name, "cpu_atom");
    assert_int_equal(catalog_core(catalog, 1)->n_general, 6);
    assert_int_equal(find_event(catalog, 0, "OCR.DEMAND_DATA_RD.DRAM").config, 0x12a);
    assert_int_equal(find_event(catalog, 1, "OCR.DEMAND_DATA_RD.DRAM").config1, 0x784000001);
    assert_null(catalog_find(catalog, 1, "SQ_MISC.BUS_LOCK"));
}

static const struct NameCase {
    const char *name, *cpu, *event;
    uint64_t config, config1;
    const char *repair, *successor, *errata, *unusable;
} names[] = {
    {"any letter case", TREMONT, "bus_lock.Self_Locks", .config = 0x40063},
    {"a pair that the vendor does not list", HASWELL, "OFFCORE_RESPONSE.PF_L2_RFO.ANY_RESPONSE",
     0x1b7, .config1 = 0x10020},
    {"a request above the responses", TREMONT, "OCR.UC_RD.DRAM", 0x1b7, .config1 = 0x100184000000},
    {"bit 63", TREMONT, "OCR.DEMAND_RFO.OUTSTANDING", 0x1b7, .config1 = 0x8000000000000002},
    {"an exception to request plus response", SAPPHIRE, "OCR.READS_TO_CORE.ANY_RESPONSE", 0x12a,
     .config1 = 0x3f3ffc4477},
    {"a deprecated event", TREMONT, "BUS_LOCK.ALL", 0x40063, .successor = "BUS_LOCK.SELF_LOCKS"},
    {"a deprecated request", TREMONT, "OCR.DEMAND_DATA_RD.DRAM", 0x1b7, 0x184000001,
     .successor = "OCR.DEMAND_DATA_AND_L1PF_RD.DRAM"},
    {"errata", HASWELL, "L2_RQSTS.DEMAND_DATA_RD_HIT", 0xc124, .errata = "HSD78"},
    {"a stray bit is cleared", KNL, "OFFCORE_RESPONSE.ANY_DATA_RD.DDR", 0x1b7, 0x181803081,
     .repair = "0x181803091 sets reserved bit 4"},
    {"a value for the second MSR", KNL, "OFFCORE_RESPONSE.PARTIAL_WRITES.DDR", 0x2b7, 0x181800100,
     .repair = "0x2b7 replaces 0x1b7"},
    {"a pair that fits neither MSR", KNL, "OFFCORE_RESPONSE.PARTIAL_WRITES.OUTSTANDING",
     .unusable = "fits neither MSR"},
};

static void test_name(void **state) {
    const struct NameCase *row = *state;
    CLEANUP(catalog_free) Catalog *catalog = open_catalog(row->cpu);
    CatalogEvent event = find_event(catalog, 0, row->event);
    assert_remark(event.unusable, row->unusable);
    if (row->unusable)
        return;
    assert_int_equal(event.config, row->config);
    assert_int_equal(event.config1, row->config1);
    assert_string_equal(event.source, CATALOG_BUILT_IN);
    assert_int_equal(event.deprecated, row->successor != NULL);
    assert_remark(event.successor, row->successor);
    assert_remark(event.repair, row->repair);
    assert_remark(event.errata, row->errata);
}

static void test_near_matches(UNUSED void **state) {
    CLEANUP(catalog_free) Catalog *catalog = open_catalog(TREMONT);
    NearMatches near = {.wanted = "BUS_LOCK.SELF_LOKS"};
    assert_null(catalog_find(catalog, 0, near.wanted));
    catalog_offer_names(catalog, 0, &near);
    assert_contains(near_advice(&near, ""), "BUS_LOCK.SELF_LOCKS");
}

#define ANY .general_mask = ANY_GENERAL_COUNTER

/* The expected values are those of the kernel's tables in arch/x86/events. */
static const struct RuleCase {
    const char *name, *cpu;
    uint64_t config, config1;
    Constraint constraint;
    const char *refusal;
} rules[] = {
    {"cycles", KNL, 0x3c, .constraint = {ANY, .fixed_mask = FIXED_CYCLES}},
    {"cycles of both threads", HASWELL, 0x20003c, .constraint = {ANY, .fixed_mask = FIXED_CYCLES}},
    {"cycles with a counter mask", HASWELL, 0x100003c, .constraint = {ANY}},
    {"instructions", ICE_LAKE, 0xc0, .constraint = {ANY, .fixed_mask = FIXED_INSTRUCTIONS}},
    {"reference cycles", WESTMERE, 0x300, .constraint = {.fixed_mask = FIXED_REFERENCE_CYCLES}},
    {"slots", SAPPHIRE, 0x400, .constraint = {.fixed_mask = FIXED_SLOTS}},
    {"slots before Ice Lake", SKYLAKE, 0x400, .refusal = "fixed counter"},
    {"0x100 from Ice Lake on", ICE_LAKE, 0x100, .constraint = {.fixed_mask = FIXED_INSTRUCTIONS}},
    {"0x200 is not cycles", ICE_LAKE, 0x200, .refusal = "fixed counter"},
    {"Westmere's outstanding requests", WESTMERE, 0x160, .constraint = {.general_mask = 0x1}},
    {"Westmere's L1D", WESTMERE, 0x151, .constraint = {.general_mask = 0x3}},
    {"Haswell's SMT erratum", HASWELL, 0x4d2,
     .constraint = {.general_mask = 0xf, .leaks_to_sibling = true}},
    {"Broadwell has no such erratum", BROADWELL, 0x4d2, .constraint = {.general_mask = 0xf}},
    {"a rule on event and umask", HASWELL, 0x1000148, .constraint = {.general_mask = 0x4}},
    {"the same event with another umask", HASWELL, 0x248, .constraint = {ANY}},
    {"a rule on one umask bit", BROADWELL, 0xca3, .constraint = {.general_mask = 0x4}},
    {"checkpointed counting", SKYLAKE, 0x20000003c, .constraint = {.general_mask = 0x4}},
    {"Ice Lake's offcore", ICE_LAKE, 0x1b7, 0x10001, .constraint = {0xf, .offcore_msrs = 3}},
    {"an exception to a range", ICE_LAKE, 0x40004a3, .constraint = {.general_mask = 0xff}},
    {"the range itself", ICE_LAKE, 0x60006a3, .constraint = {.general_mask = 0xf}},
    {"Golden Cove's low codes", SAPPHIRE, 0x12b, 0x10001, .constraint = {0xf, .offcore_msrs = 3}},
    {"Golden Cove's L3 events", SAPPHIRE, 0x412e, .constraint = {.general_mask = 0xff}},
    {"only the first MSR", KNL, 0x1b7, 0x4000000001, .constraint = {ANY, .offcore_msrs = 1}},
    {"only the second MSR", KNL, 0x1b7, 0x10100, .constraint = {ANY, .offcore_msrs = 2}},
    {"a raw value is not altered", KNL, 0x1b7, 0x13091, .refusal = "bits 0x10 are reserved"},
    {"offcore without a value", TREMONT, 0x2b7, .refusal = "without an MSR value"},
    {"another CPU's offcore code", SAPPHIRE, 0x1b7, 0x10001, .refusal = "would ignore 0x10001"},
    {"load latency", HASWELL, 0x1cd, 0x20, .constraint = {0x8, .extra_msr = 0x3f6}},
    {"load latency above zero", WESTMERE, 0x100b, .constraint = {ANY, .extra_msr = 0x3f6}},
    {"frontend", SKYLAKE, 0x1c6, 0x11, .constraint = {0xf, .extra_msr = 0x3f7}},
    {"frontend without a value", SKYLAKE, 0x1c6, .refusal = "has no value"},
    {"frontend with reserved bits", SKYLAKE, 0x1c6, 0x18, .refusal = "bits 0x8 are reserved"},
    {"four offcore MSRs", "GenuineIntel-19-1", 0x82a, 0x4000000000000001,
     .constraint = {ANY, .offcore_msrs = 0xf}},
    {"another event on those four", "GenuineIntel-19-1", 0x2d6, 0x400000001,
     .constraint = {0xf, .offcore_msrs = 0xf}},
    {"an older CPU's value for those", "GenuineIntel-19-1", 0x12a, 0x10001,
     .refusal = "bits 0x10000 are reserved"},
    {"Gracemont's high requests", "GenuineIntel-6-BE", 0x2b7, 0x800000010000,
     .constraint = {ANY, .offcore_msrs = 3}},
    {"AMD's cycles", ZEN3, 0x76, .constraint = {ANY}},
    {"AMD's event 0", ZEN3, 0xf00, .constraint = {ANY}},
    {"AMD's pair", ZEN3, 0xff03, .constraint = {0x15, .needs_pair = true}},
    {"AMD's event 0x103 is no pair", ZEN3, 0x100000003, .constraint = {ANY}},
    {"AMD has no MSR values", ZEN3, 0x1b7, 0x10001, .refusal = "would ignore"},
    {"Arm's cycle counter", NEOVERSE, 0x11, .constraint = {ANY, .fixed_mask = FIXED_CYCLES}},
    {"Arm's config1", NEOVERSE, 0x37, 0x2, .constraint = {ANY}},
    {"unlisted offcore", UNLISTED_INTEL, 0x12a, 0x10001, .constraint = {ANY, .offcore_msrs = 3}},
    {"unlisted, the same code as a plain event", UNLISTED_INTEL, 0x12a, .constraint = {ANY}},
    {"unlisted offcore without a value", UNLISTED_INTEL, 0x1b7, .refusal = "without an MSR value"},
};

static void test_rule(void **state) {
    const struct RuleCase *row = *state;
    CLEANUP(catalog_free) Catalog *catalog = open_catalog(row->cpu);
    Error error;
    Constraint constraint = {0};
    int r = catalog_constrain(catalog, 0, row->config, row->config1, &constraint, &error);
    assert_remark(r < 0 ? error.message : NULL, row->refusal);
    assert_int_equal(r, row->refusal ? -EINVAL : 0);
    assert_constraint(constraint, row->constraint);
}

static int load_catalog(const void *cpu, Error *error) {
    CpuId id = cpu_id_of(cpu);
    CLEANUP(catalog_free) Catalog *catalog = NULL;
    return catalog_new(&id, &catalog, error);
}

static void test_failing_allocations(UNUSED void **state) {
    assert_true(fail_each_allocation(load_catalog, ALDER_LAKE) > 10);
    assert_true(fail_each_allocation(load_catalog, KNL) > 10);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, cpus, test_cpu);
    ADD_ROWS(&suite, names, test_name);
    ADD_ROWS(&suite, rules, test_rule);
    ADD_TEST(&suite, test_an_id_that_needs_its_stepping);
    ADD_TEST(&suite, test_a_hybrid_cpu_has_two_cores);
    ADD_TEST(&suite, test_near_matches);
    ADD_TEST(&suite, test_failing_allocations);
    return suite_run(&suite);
}
