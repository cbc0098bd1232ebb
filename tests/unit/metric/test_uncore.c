/* Vendors' names for uncore events, against what a host's sysfs shows. */
#include <stdio.h>

#include "resolved.h"
#include "support/scratch.h"
#include "support/suite.h"

#define SKYLAKE "GenuineIntel-6-55-4"
#define NEOVERSE "0x00000000410fd490"
#define MESH_FORMAT "format/type", "config:0-15", "format/eventid", "config:16-26"

static const char names[] =
    "[{\"EventName\": \"U.CAS\", \"Unit\": \"iMC\", \"EventCode\": \"0x4\", \"UMask\": \"0x3\"},"
    " {\"EventName\": \"U.WIDE\", \"Unit\": \"iMC\", \"UMask\": \"0x103\"},"
    " {\"EventName\": \"U.POWER\", \"Unit\": \"PCU\", \"EventCode\": \"0x7\"},"
    " {\"EventName\": \"miss\", \"Unit\": \"arm_cmn\", \"EventidCode\": \"0x1\","
    "  \"NodeType\": \"0x5\", \"Compat\": \"(434|436).*\"}]";

static const char *const known_mesh[] = {MESH_FORMAT, "identifier", "43602", NULL};
static const char *const other_mesh[] = {MESH_FORMAT, "identifier", "43e00", NULL};

static const struct NameCase {
    const char *name, *spec, *cpu_id;
    FakeUncore uncore;
    const char *pmu_name, *cause;
    size_t n_instances;
    uint64_t config;
    unsigned n_general;
} cases[] = {
    /* clang-format off */
    {"all units", "U.CAS", SKYLAKE, {"uncore_imc", 3, fake_imc_files},
     "uncore_imc", NULL, 3, 0x304, .n_general = 4},
    {"the first unit", "U.CAS:one_unit", SKYLAKE, {"uncore_imc", 3, fake_imc_files},
     "uncore_imc_0", NULL, 1, 0x304, .n_general = 4},
    {"an only unit has no number", "pcu_0/U.POWER/", SKYLAKE, {"uncore_pcu", 0, fake_imc_files},
     "uncore_pcu", NULL, 1, 0x7, .n_general = 4},
    {"without a table the kernel assigns counters", "U.CAS", "GenuineIntel-6-3E-4",
     {"uncore_imc", 3, fake_imc_files}, "uncore_imc", NULL, 3, 0x304, .n_general = 0},
    {"free-running units are another PMU", "U.CAS", SKYLAKE,
     {"uncore_imc_free_running", 2, fake_imc_files}, .cause = "no PMU 'uncore_imc' on this host"},
    {"a kernel with a narrower field", "U.WIDE", SKYLAKE, {"uncore_imc", 3, fake_imc_files},
     .cause = "too wide for the field 'umask'"},
    {"a mesh that the file is for", "miss", NEOVERSE, {"arm_cmn", 2, known_mesh},
     "arm_cmn", NULL, 2, 0x10005, .n_general = 4},
    {"another mesh", "miss", NEOVERSE, {"arm_cmn", 2, other_mesh},
     .cause = "whose identifier is '43e00'"},
    /* clang-format on */
};

static void test_name(void **state) {
    const struct NameCase *row = *state;
    CLEANUP(fake_host_free)
    FakeHost *fake = fake_host_new(&(FakeMachine){.cpu_id = row->cpu_id, .uncore = {row->uncore}});
    scratch_write(fake->root, names, "usr/share/pmu_exporter/vendor/names.json");
    char config[128];
    snprintf(config, sizeof(config), "{'metrics': [], 'events': ['%s']}", row->spec);
    CLEANUP(resolution_free) Resolution *resolution = resolve_on(fake, config);

    const Domain *domain = &resolution->domains[resolution->n_domains - 1];
    const Event *event = event_of(domain, row->spec);
    assert_int_equal(resolution->n_warnings, 0);
    if (row->cause) {
        assert_int_equal(event->unavailable.status, STATUS_UNSUPPORTED);
        assert_contains(event->unavailable.cause, row->cause);
        return;
    }
    assert_int_equal(event->unavailable.status, STATUS_OK);
    assert_string_equal(domain->pmu_name, row->pmu_name);
    assert_int_equal(domain->n_instances, row->n_instances);
    assert_int_equal(event->encoding.config, row->config);
    assert_int_equal(domain->limits.n_general, row->n_general);
    assert_int_equal(domain->rotates, row->n_general > 0);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, cases, test_name);
    return suite_run(&suite);
}
