#include "verify/checks.h"

#include <string.h>

#include "base/text.h"

/* The limits leave room for what healthy hardware adds. A wrong encoding is off by far more: it
 * counts nothing, the opposite, or one half. A share is never much above 1, since its two events
 * are counted at the same instants. */
/* clang-format off */

/* Among the lines from DRAM, strays are only code and page tables. */
#define NONE_OF_DRAM {0, 0, 0.1, 0.5}
#define ALL_OF_DRAM {1, 0.9, 1.05, 0.5}
/* Reads of page tables may leave the core too, and hit L3. */
#define MOST_READS {1, 0.7, 1.05, 0.5}
/* A stream is mostly fetched by prefetchers of outer caches, which not every core can count. */
#define NONE_OF_STREAM {0, 0, 0.1, 0.01}
#define ALL_OF_STREAM {1, 0.9, 1.05, 0.01}
/* A core may ask again for a line that it lost before using it, and then find it clean. */
#define NO_TRANSFERS {0, 0, 0.2, 0.25}
#define MOST_TRANSFERS {1, 0.5, 1.05, 0.25}
/* Controllers also update their directory. This still tells a missing half of the channels, or
 * one that is counted twice. */
#define ALL_BYTES {1, 0.75, 1.5, 0}
/* Only snoops and their answers cross, which some events include. */
#define NO_BYTES {0, -0.3, 0.3, 0}
/* The limits only tell a wrong unit or clock. The number of reads tells local from remote. */
#define LOCAL_NANOSECONDS {100, 30, 1000, 0.5}
#define REMOTE_NANOSECONDS {160, 50, 2000, 0.5}

#define MISSES_DRAM "misses reads of this DRAM, so a host that waits for memory looks healthy"
#define CACHE_FOR_DRAM "takes cache hits for reads of DRAM, so a host seems to wait for memory"
#define FALSE_REMOTE "takes this memory for remote, so well-placed programs look misplaced"
#define MISSES_REMOTE "misses remote memory, so misplaced programs look well placed"
#define MISSES_CONTENTION "misses contended lines, so locks and false sharing go unseen"
#define WRONG_LATENCY "is not the time that a read of this DRAM takes"
#define WRONG_SOCKET "blames contention on the wrong socket"

const Scenario scenarios[] = {
    {"instruction_loop", "A loop of a known number of instructions",
     WORKLOAD_MULTIPLY, DISTANCE_LOCAL, {
        /* Interrupts and a hypervisor can add some. A wrong event is off by far more. */
        {"instructions_per_cycle", {1, 0.98, 1.05, 0}, "has a wrong count of instructions",
         QUANTITY_NUMERATOR, "instructions_per_known"},
        /* Six instructions wait for four multiplications of two to five cycles each. */
        {"instructions_per_cycle", {0.5, 0.2, 0.8, 0.1},
         .meaning = "has a wrong count of cycles or of instructions"},
        {"energy_package", {100, 0.5, 2000, 0}, "stands still, or has a wrong unit",
         QUANTITY_RATE, "package_watts"}}},
    {"cached_chase", "A pointer chase within the L1 cache",
     WORKLOAD_CACHED, DISTANCE_LOCAL, {
        {"dram_read_ratio", {0, 0, 0.01, 0}, CACHE_FOR_DRAM,
         QUANTITY_NUMERATOR, "dram_reads_per_load"},
        {"memory_stall_ratio", {0, 0, 0.1, 0.5},
         .meaning = "blames memory for time that it did not cost"}}},

    {"local_chase", "A pointer chase over this node's DRAM",
     WORKLOAD_CHASE, DISTANCE_LOCAL, {
        {"dram_read_ratio", MOST_READS, .meaning = MISSES_DRAM},
        {"remote_dram_read_ratio", NONE_OF_DRAM, .meaning = FALSE_REMOTE},
        {"remote_dram_traffic_ratio", NONE_OF_DRAM, .meaning = FALSE_REMOTE},
        {"cross_node_dram_read_ratio", NONE_OF_DRAM, .meaning = FALSE_REMOTE},
        {"tiered_memory_read_ratio", NONE_OF_DRAM, .meaning = "takes DRAM for PMM, CXL or HBM"},
        /* A stall counts only once L3 has missed, which on a large mesh takes half of the time. */
        {"memory_stall_ratio", {1, 0.3, 1.05, 0.5}, .meaning = "hides the time that memory costs"},
        /* From 50 ns at 1.6 GHz to 1 us at 4 GHz. */
        {"read_latency_cycles", {300, 80, 4000, 0.5},
         .meaning = "is not the time that a read takes"},
        {"dram_latency_local", LOCAL_NANOSECONDS, WRONG_LATENCY,
         QUANTITY_NANOSECONDS, "dram_latency_nanoseconds"}}},
    {"other_node_chase", "A pointer chase over the DRAM of another node of this socket",
     WORKLOAD_CHASE, DISTANCE_OTHER_NODE, {
        {"dram_read_ratio", MOST_READS, .meaning = MISSES_DRAM},
        {"remote_dram_read_ratio", NONE_OF_DRAM, .meaning = FALSE_REMOTE},
        {"cross_node_dram_read_ratio", ALL_OF_DRAM, .meaning = MISSES_REMOTE}}},
    {"other_socket_chase", "A pointer chase over another socket's DRAM",
     WORKLOAD_CHASE, DISTANCE_OTHER_SOCKET, {
        {"dram_read_ratio", MOST_READS, .meaning = MISSES_DRAM},
        {"remote_dram_read_ratio", ALL_OF_DRAM, .meaning = MISSES_REMOTE},
        {"remote_dram_traffic_ratio", ALL_OF_DRAM, .meaning = MISSES_REMOTE},
        {"cross_node_dram_read_ratio", ALL_OF_DRAM, .meaning = MISSES_REMOTE},
        {"dram_latency_remote", REMOTE_NANOSECONDS, WRONG_LATENCY,
         QUANTITY_NANOSECONDS, "dram_latency_nanoseconds"}}},

    {"local_stream", "A streaming read of this node's DRAM",
     WORKLOAD_READ, DISTANCE_LOCAL, {
        {"remote_dram_traffic_ratio", NONE_OF_STREAM, .meaning = FALSE_REMOTE},
        {"memory_bandwidth", ALL_BYTES, "has a wrong count of the bytes read",
         QUANTITY_BYTES, "bytes_read_per_known"},
        {"socket_link_traffic_receive", NO_BYTES, "takes local reads for traffic between sockets",
         QUANTITY_BYTES, "link_bytes_in_per_known"},
        {"energy_dram", {10, 0.05, 1000, 0}, "stands still, or has a wrong unit",
         QUANTITY_RATE, "dram_watts"}}},
    {"other_node_stream", "A streaming read of the DRAM of another node of this socket",
     WORKLOAD_READ, DISTANCE_OTHER_NODE, {
        {"remote_dram_traffic_ratio", NONE_OF_STREAM, .meaning = FALSE_REMOTE}}},
    {"other_socket_stream", "A streaming read of another socket's DRAM",
     WORKLOAD_READ, DISTANCE_OTHER_SOCKET, {
        {"remote_dram_traffic_ratio", ALL_OF_STREAM, .meaning = MISSES_REMOTE},
        {"memory_bandwidth", ALL_BYTES, "has a wrong count of the bytes that another socket read",
         QUANTITY_BYTES_AT_MEMORY, "bytes_read_per_known"},
        {"socket_link_traffic_transmit", ALL_BYTES, "has a wrong count of the bytes sent",
         QUANTITY_BYTES_AT_MEMORY, "link_bytes_out_per_known"},
        {"socket_link_traffic_receive", ALL_BYTES, "has a wrong count of the bytes received",
         QUANTITY_BYTES, "link_bytes_in_per_known"}}},
    {"local_write", "A streaming write to this node's DRAM",
     WORKLOAD_WRITE, DISTANCE_LOCAL, {
        {"memory_bandwidth", ALL_BYTES, "has a wrong count of the bytes written",
         QUANTITY_BYTES_WRITTEN, "bytes_written_per_known"}}},

    {"local_shared_line", "Reads of a line that another core of this node keeps writing",
     WORKLOAD_WATCH, DISTANCE_LOCAL, {
        {"local_hitm_read_ratio", MOST_TRANSFERS, .meaning = MISSES_CONTENTION},
        {"remote_hitm_read_ratio", NO_TRANSFERS, .meaning = WRONG_SOCKET},
        /* Unlike hits in a shared L3, these reads stay off DRAM whatever else runs. */
        {"dram_read_ratio", NO_TRANSFERS, .meaning = CACHE_FOR_DRAM}}},
    {"other_socket_shared_line", "Reads of a line that a core of another socket keeps writing",
     WORKLOAD_WATCH, DISTANCE_OTHER_SOCKET, {
        {"local_hitm_read_ratio", NO_TRANSFERS, .meaning = WRONG_SOCKET},
        {"remote_hitm_read_ratio", MOST_TRANSFERS, .meaning = MISSES_CONTENTION}}},
    {"local_lock", "Atomic additions to one line, by two cores of this node",
     WORKLOAD_CONTEND, DISTANCE_LOCAL, {
        {"hitm_rfo_ratio", MOST_TRANSFERS, .meaning = MISSES_CONTENTION}}},
    {"other_socket_lock", "Atomic additions to one line, by cores of two sockets",
     WORKLOAD_CONTEND, DISTANCE_OTHER_SOCKET, {
        {"hitm_rfo_ratio", MOST_TRANSFERS, .meaning = MISSES_CONTENTION}}},
};
/* clang-format on */

const size_t n_scenarios = ARRAY_SIZE(scenarios);

size_t scenario_n_checks(const Scenario *scenario) {
    size_t n_checks = 0;
    while (n_checks < MAX_SCENARIO_CHECKS && scenario->checks[n_checks].metric)
        n_checks++;
    return n_checks;
}

const char *check_why_unknown(const Scenario *scenario, const Check *check, const char *requests) {
    if (strcmp(requests, "tile_data") == 0 && text_starts_with(check->metric, "remote_"))
        return "on this CPU remote means another quadrant, and nothing tells which holds a line";
    if (strcmp(requests, "retired_l3_miss_loads") == 0 && scenario->distance == DISTANCE_LOCAL)
        return "on this CPU it is a share of L3 misses, and the workload causes none";
    if (strcmp(requests, "l1_data_misses") == 0)
        return "on this CPU it averages over prefetches and L2 hits too, whose number is not known";
    return NULL;
}
