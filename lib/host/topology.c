#include "host/topology.h"

static bool has_clusters(const Host *host) {
    CpuSet seen_nodes = {0};
    for (size_t cpu = 0; cpu < host->n_places; cpu++) {
        const CpuPlace *place = &host->places[cpu];
        if (!place->known || place->numa_node < 0 || cpu_set_has(&seen_nodes, place->numa_node))
            continue;
        cpu_set_add(&seen_nodes, place->numa_node);
        for (size_t before = 0; before < cpu; before++)
            if (host->places[before].known && host->places[before].numa_node >= 0 &&
                host->places[before].socket == place->socket)
                return true;
    }
    return false;
}

unsigned topology_facts(const Host *host, const CpuSet *online, const CpuSet *selected) {
    CpuSet chosen = {0}, left_out = {0}, shared = {0}; /* These hold cores. */
    CPU_SET_FOREACH (cpu, online) {
        if ((size_t)cpu >= host->n_places || !host->places[cpu].known)
            continue;
        int core = host->places[cpu].core;
        if (cpu_set_has(&chosen, core) || cpu_set_has(&left_out, core))
            cpu_set_add(&shared, core);
        cpu_set_add(cpu_set_has(selected, cpu) ? &chosen : &left_out, core);
    }

    unsigned facts = has_clusters(host) ? TOPOLOGY_CLUSTERS : 0;
    if (cpu_set_count(&shared) == 0)
        return facts;
    facts |= TOPOLOGY_SMT;
    CPU_SET_FOREACH (core, &chosen) {
        if (cpu_set_has(&left_out, core))
            facts |= TOPOLOGY_SPLIT_CORE;
        if (!cpu_set_has(&shared, core))
            facts |= TOPOLOGY_LONE_THREAD;
    }
    return facts;
}
