#include "host/host.h"

#include <ctype.h>
#include <string.h>

#include "base/container.h"
#include "base/file.h"
#include "base/text.h"
#include "host/identity.h"
#include "host/sysfs.h"

#define DEFAULT_PARANOID 2
#define NO_NODE (-1)

/* A file that some kernels lack, or fill with "(null)", may fail to be read. */
static int unless_absent(int code) {
    return sysfs_is_shortage(code) ? code : 0;
}

static int read_cpu_lists(Host *host) {
    int r = host_read_online(host, &host->online);
    if (r < 0)
        return r;
    if (cpu_set_count(&host->online) == 0)
        return -ENODATA;

    const struct {
        const char *file;
        CpuSet *set;
    } lists[] = {{"present", &host->present},
                 {"possible", &host->possible},
                 {"isolated", &host->isolated},
                 {"nohz_full", &host->isolated}};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        CpuSet cpus = {0};
        r = unless_absent(sysfs_read_cpus(&cpus, SYSFS_CPUS "/%s", host->root, lists[i].file));
        if (r < 0)
            return r;
        cpu_set_unite(lists[i].set, &cpus);
    }
    cpu_set_unite(&host->present, &host->online);
    cpu_set_unite(&host->possible, &host->present);
    return 0;
}

static int read_socket(const Host *host, int cpu, int *ret) {
    return sysfs_read_number(ret, SYSFS_CPUS "/cpu%d/topology/physical_package_id", host->root,
                             cpu);
}

static int read_place(Host *host, int cpu) {
    CpuPlace place = {.known = true, .numa_node = NO_NODE};
    int r = read_socket(host, cpu, &place.socket);
    if (r == 0)
        r = sysfs_read_number(&place.core, SYSFS_CPUS "/cpu%d/topology/thread_siblings_list",
                              host->root, cpu);
    if (r < 0)
        return unless_absent(r);
    place.socket = MAX(place.socket, 0); /* -1 where Arm firmware names no package. */
    host->places[cpu] = place;
    host->smt |= place.core != cpu;
    return 0;
}

/* Returns whether the kernel has put any CPU in a node, or a negative errno. */
static int read_nodes(Host *host) {
    CLEANUP(arena_done) Arena arena = {0};
    SysfsNames folder = {0};
    int r = unless_absent(sysfs_list(&arena, &folder, SYSFS_NODES, host->root));
    bool has_numa = false;
    for (size_t i = 0; r == 0 && i < folder.n_names; i++) {
        const char *name = folder.names[i];
        if (!text_starts_with(name, "node") || !isdigit((unsigned char)name[4]))
            continue;
        long node = strtol(name + 4, NULL, 10);
        if (node < MAX_CPUS)
            cpu_set_add(&host->nodes, (int)node);
        CpuSet cpus = {0};
        r = unless_absent(sysfs_read_cpus(&cpus, SYSFS_NODES "/%s/cpulist", host->root, name));
        cpu_set_intersect(&cpus, &host->online);
        CPU_SET_FOREACH (cpu, &cpus) {
            host->places[cpu].numa_node = (int)node;
            has_numa = true;
        }
    }
    return r < 0 ? r : has_numa;
}

static int read_places(Host *host) {
    CPU_SET_FOREACH (cpu, &host->possible)
        host->n_places = (size_t)cpu + 1;
    host->places = ARENA_NEW(&host->arena, CpuPlace, host->n_places);
    if (!host->places)
        return -ENOMEM;

    host->smt = !cpu_set_equal(&host->present, &host->online);
    bool has_topology = false;
    CPU_SET_FOREACH (cpu, &host->online) {
        int r = read_place(host, cpu);
        if (r < 0)
            return r;
        has_topology |= host->places[cpu].known;
    }
    if (!has_topology) /* Some sandboxes show none. */
        CPU_SET_FOREACH (cpu, &host->online)
            host->places[cpu] = (CpuPlace){.known = true, .numa_node = NO_NODE, .core = cpu};

    /* A CPU that is going offline has left its node before its topology goes. One that is still
     * online afterwards, and still in no node, really has none. */
    CpuSet still_online;
    int r = read_nodes(host);
    if (r >= 0)
        r = host_read_online(host, &still_online);
    int has_numa = r < 0 ? r : read_nodes(host);
    if (has_numa < 0)
        return has_numa;
    CPU_SET_FOREACH (cpu, &host->online) {
        CpuPlace *place = &host->places[cpu];
        if (place->numa_node == NO_NODE && !has_numa)
            place->numa_node = 0;
        if (!place->known || (place->numa_node == NO_NODE && !cpu_set_has(&still_online, cpu)))
            *place = (CpuPlace){0};
    }
    return 0;
}

static int read_pmu(const Host *host, const char *name, Pmu *pmu) {
    int type = 0;
    int r = sysfs_read_number(&type, SYSFS_PMUS "/%s/type", host->root, name);
    if (r < 0)
        return r;
    *pmu = (Pmu){.name = name, .type = (uint32_t)type, .cpus = host->possible};

    r = host_read_cpumask(host, name, &pmu->cpus);
    pmu->has_cpumask = r == 0;
    if (r == -ENOENT) {
        r = sysfs_read_cpus(&pmu->cpus, SYSFS_PMUS "/%s/cpus", host->root, name);
        pmu->is_core = r == 0 || strcmp(name, "cpu") == 0;
    }
    return r == -ENOENT ? 0 : r;
}

static int read_pmus(Host *host) {
    SysfsNames folder = {0};
    int r = sysfs_list(&host->arena, &folder, SYSFS_PMUS, host->root);
    if (unless_absent(r) < 0)
        return r;
    host->pmus = ARENA_NEW(&host->arena, Pmu, folder.n_names);
    if (!host->pmus)
        return -ENOMEM;
    for (size_t i = 0; i < folder.n_names; i++) {
        r = read_pmu(host, folder.names[i], &host->pmus[host->n_pmus]);
        if (unless_absent(r) < 0)
            return r;
        host->n_pmus += r == 0;
    }
    return 0;
}

static int read_paranoid(Host *host) {
    host->paranoid = DEFAULT_PARANOID;
    return unless_absent(
        sysfs_read_number(&host->paranoid, "%s/proc/sys/kernel/perf_event_paranoid", host->root));
}

static int read_identity(Host *host) {
    return identity_read(host->root, cpu_set_next(&host->online, -1), &host->arena, &host->cpu_id,
                         &host->model_name);
}

int host_read(const char *root, Host **ret, Error *error) {
    static const struct {
        int (*read)(Host *host);
        const char *what;
    } steps[] = {
        {read_cpu_lists, "the online CPUs in /sys/devices/system/cpu"},
        {read_places, "the topology in /sys/devices/system"},
        {read_identity, "/proc/cpuinfo"},
        {read_pmus, "/sys/bus/event_source/devices"},
        {read_paranoid, "/proc/sys/kernel/perf_event_paranoid"},
    };
    CLEANUP(host_free) Host *host = calloc(1, sizeof(*host));
    if (!host)
        return error_out_of_memory(error);
    host->root = arena_strdup(&host->arena, root);
    if (!host->root)
        return error_out_of_memory(error);

    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        int r = steps[i].read(host);
        if (r < 0)
            return sysfs_error(error, r, steps[i].what);
    }
    /* A pod's host name is its own. */
    const char *node_name = in_container() ? getenv("NODE_NAME") : NULL;
    if (node_name)
        strncpy(host->name, node_name, sizeof(host->name) - 1);
    else
        gethostname(host->name, sizeof(host->name) - 1);
    host->has_mediated_pmu = host_read_mediated_pmu(host);
    *ret = TAKE(host);
    return 0;
}

Host *host_free(Host *host) {
    if (host)
        arena_done(&host->arena);
    free(host);
    return NULL;
}

static int compare_name_with_pmu(const void *name, const void *pmu) {
    return strverscmp(name, ((const Pmu *)pmu)->name);
}

const Pmu *host_find_pmu(const Host *host, const char *name) {
    return bsearch(name, host->pmus, host->n_pmus, sizeof(Pmu), compare_name_with_pmu);
}

void host_remember(Host *host, const Host *earlier) {
    for (size_t cpu = 0; cpu < MIN(host->n_places, earlier->n_places); cpu++) {
        CpuPlace *place = &host->places[cpu];
        const CpuPlace *before = &earlier->places[cpu];
        if (!place->known)
            *place = *before;
        else if (before->known && before->socket == place->socket)
            place->core = MIN(place->core, before->core); /* Its first sibling may be offline. */
    }

    for (size_t i = 0; i < host->n_pmus; i++) {
        const Pmu *before = host_find_pmu(earlier, host->pmus[i].name);
        if (before && before->has_cpumask) {
            host->pmus[i].former_readers = before->former_readers;
            cpu_set_unite(&host->pmus[i].former_readers, &before->cpus);
        }
        if (!before || !before->is_core)
            continue;
        CpuSet offline = before->cpus;
        cpu_set_subtract(&offline, &host->online);
        cpu_set_unite(&host->pmus[i].cpus, &offline);
    }
}

int host_read_online(const Host *host, CpuSet *ret) {
    return sysfs_read_cpus(ret, SYSFS_CPUS "/online", host->root);
}

bool host_read_mediated_pmu(const Host *host) {
    static const char *const modules[] = {"kvm_intel", "kvm_amd"};
    char value[8];
    for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
        if (file_read_value(value, sizeof(value), "%s/sys/module/%s/parameters/enable_mediated_pmu",
                            host->root, modules[i]) >= 0 &&
            value[0] == 'Y')
            return true;
    return false;
}

bool host_shows_place(const Host *host, int cpu) {
    int socket;
    return read_socket(host, cpu, &socket) == 0;
}

int host_read_cpumask(const Host *host, const char *pmu_name, CpuSet *ret) {
    return sysfs_read_cpus(ret, SYSFS_PMUS "/%s/cpumask", host->root, pmu_name);
}
