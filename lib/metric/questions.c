#include "metric/questions.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "host/sysfs.h"

#define MIDR_VARIANT_AND_REVISION 0xf0000fULL

unsigned questions_find_facts(const Builder *builder) {
    const Host *host = builder->target->host;
    if (!host)
        return builder->target->vendor == VENDOR_ARM ? 0 : TOPOLOGY_SMT;
    CpuSet selected = config_selected_cpus(builder->config, host);
    return topology_facts(host, &host->online, &selected);
}

bool questions_ask(Builder *builder, unsigned facts) {
    builder->asked_facts |= facts;
    builder->result->asked_facts |= facts;
    return builder->result->facts & facts;
}

bool questions_scopes_have_whole_cores(Builder *builder, size_t kind) {
    if (builder->config->aggregate == AGGREGATE_CPU)
        return !questions_ask(builder, TOPOLOGY_SMT);
    /* Formulas halve what each thread counts for its whole core, which takes two threads. */
    bool halves = pmu_syntax_field(&builder->target->kinds[kind].syntax, "any");
    return !questions_ask(builder, TOPOLOGY_SPLIT_CORE | (halves ? TOPOLOGY_LONE_THREAD : 0));
}

/* As in perf, the firmware's table of NVDIMMs tells. Container runtimes hide /sys/firmware, but not
 * the bus that Linux makes from that table. */
static bool has_persistent_memory(const Host *host) {
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/sys/firmware/acpi/tables/NFIT", host->root);
    if (access(path, F_OK) == 0)
        return true;
    snprintf(path, sizeof(path), "%s/sys/bus/nd/devices/ndbus*/nfit", host->root);
    glob_t buses = {0};
    bool found = glob(path, GLOB_NOSORT, NULL, &buses) == 0;
    globfree(&buses);
    return found;
}

static int read_slots(Builder *builder, size_t kind, double *ret) {
    const Host *host = builder->target->host;
    const char *pmu_name = builder->target->kinds[kind].pmu_name;
    char text[32] = "";
    *ret = 1; /* Nothing is counted without a host and a PMU, so any width gives the same plan. */
    if (!host || !pmu_name)
        return 0;
    int r = file_read_value(text, sizeof(text), SYSFS_PMUS "/%s/caps/slots", host->root, pmu_name);
    if (sysfs_is_shortage(r))
        return sysfs_error(builder->error, r, "the PMU's capabilities");
    *ret = (double)strtoull(text, NULL, 16);
    if (*ret > 0)
        return 0;
    return error_set(builder->error, -ENOENT, NO_ORIGIN,
                     "the kernel does not tell the width of this core, which is #slots; write the "
                     "formula with the number in its place");
}

/* A MIDR matches the same part from that variant and revision on. */
static int is_cpu(Builder *builder, const char *pattern, double *ret) {
    const Target *target = builder->target;
    if (target->vendor == VENDOR_ARM && cpu_id_vendor(pattern) == VENDOR_ARM) {
        unsigned long long own = strtoull(target->cpu_id.text, NULL, 16);
        unsigned long long other = strtoull(pattern, NULL, 16);
        *ret = ((own ^ other) & ~MIDR_VARIANT_AND_REVISION) == 0 && own >= other;
        return 0;
    }
    int r = cpu_id_matches(&target->cpu_id, pattern, builder->error);
    *ret = r > 0;
    return MIN(r, 0);
}

int questions_answer(Builder *builder, size_t kind, FormulaDraft *draft, Operation operation,
                     const char *name, Part *ret) {
    const Host *host = builder->target->host;
    double answer = 0;
    int r = 0;
    switch (operation) {
    case OP_SMT_ON:
        answer = questions_ask(builder, TOPOLOGY_SMT);
        break;
    case OP_CORE_WIDE:
        answer = questions_scopes_have_whole_cores(builder, kind);
        break;
    case OP_HAS_PMEM:
        answer = host && has_persistent_memory(host);
        break;
    case OP_SLOTS:
        r = read_slots(builder, kind, &answer);
        break;
    case OP_IS_CPU:
        r = is_cpu(builder, name, &answer);
        break;
    default:
        *ret = formula_draft_leaf(draft, operation, name);
        return 0;
    }
    *ret = formula_draft_number(draft, answer);
    return r;
}
