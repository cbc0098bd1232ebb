"""The vendors' metrics against `perf stat -M`, which reads the same formulas and shares no code."""

import functools
import re

import pytest

from harness.lab_events import one_boot_each

FOLDERS = {"skylake-sp": "skylakex", "icelake-sp": "icelakex", "sapphirerapids": "sapphirerapids"}
CPUS, SOCKETS = 4, 2

# perf counts one line at a time, since its multiplexing is too coarse for many at once.
ON_ALL = """
    tma_frontend_bound tma_bad_speculation tma_backend_bound tma_retiring tma_fetch_latency
    tma_fetch_bandwidth tma_branch_mispredicts tma_machine_clears
    tma_memory_bound tma_core_bound
    IPC CPI UPI CLKS Instructions IpBranch CPU_Utilization Turbo_Utilization Average_Frequency
    tma_icache_misses tma_itlb_misses tma_lcp tma_ms_switches tma_store_bound tma_divider
    tma_decoder0_alone tma_mem_bandwidth tma_mem_latency tma_split_stores tma_l3_hit_latency
    L1MPKI L2MPKI L3MPKI IpLoad l2_mpi loads_per_instr stores_per_instr IpMispredict
    Kernel_Utilization Kernel_CPI L1D_Cache_Fill_BW L2_Cache_Fill_BW MLP DSB_Coverage
"""
WITH_UNCORE = """\
    memory_bandwidth_read upi_data_transmit_bw llc_miss_remote_memory_bandwidth_read UNCORE_FREQ
    numa_reads_addressed_to_remote_dram llc_data_read_mpi_demand_plus_prefetch uncore_frequency
"""
LINES = {
    "skylake-sp": ON_ALL
    + WITH_UNCORE
    + "llc_data_read_demand_plus_prefetch_miss_latency MEM_DRAM_Read_Latency",
    "icelake-sp": ON_ALL + WITH_UNCORE + "llc_demand_data_read_miss_latency\n MEM_Read_Latency",
    "sapphirerapids": ON_ALL,
}
PERF_SECONDS = 8

# What perf's value must be multiplied by to be right, as docs/vendor-metrics.md lists it.
PERF_FAULTS = {
    "Average_Frequency": 1 / CPUS,
    "tma_l3_hit_latency": 1 / CPUS,
    "MEM_Read_Latency": SOCKETS,
    "MEM_DRAM_Read_Latency": SOCKETS * PERF_SECONDS,
}

SCRIPT = f"""
preload perf
while read -r metrics; do
    perf stat -a -j --append -o perf.json -M "$metrics" -- sleep {PERF_SECONDS}
done <lines.txt

start_daemon
sleep 2
scrape early
sleep 12
scrape first
sleep 6
scrape last
stop_daemon
"""


def read_perf(text):
    """Maps each name to its value, with a percentage as a share."""
    values = {}
    # Its output is not always JSON: several metrics may share a line.
    for value, text in re.findall(r'"metric-value" : ([-\d.]+), "metric-unit" : "([^"]+)"', text):
        *unit, name = text.split()
        values.setdefault(name, float(value) / (100 if "%" in unit else 1))
    return values


@pytest.fixture(scope="module")
def witnessed(lab, perf_events):
    """witnessed(machine) gives its run, which is made once, and the names of its metrics."""

    @functools.cache
    def boot(machine):
        lines = [line.split() for line in LINES[machine].strip().splitlines()]
        names = [name for line in lines for name in line]
        config = {
            "event_sources": [str(perf_events / "arch/x86" / FOLDERS[machine])],
            "metrics": [f"vendor:{name}" for name in names],
            "events": [],
            "aggregate": "host",
            "slice": "50ms",
        }
        files = {"lines.txt": "".join(",".join(line) + "\n" for line in lines)}
        return lab(machine, SCRIPT, config=config, files=files, cpus=CPUS), names

    return boot


def served_value(run, name):
    """A total is given for as long as perf counted."""
    metric = f"vendor_{name.lower()}"
    first, last = run.scrape("first"), run.scrape("last")
    assert last.metric_status(metric) == "ok", name
    if last.types.get(f"pmu_{metric}_total") != "counter":
        return last.value(f"pmu_{metric}")
    covered = "pmu_derived_covered_seconds_total"
    seconds = last.value(covered, metric=metric) - first.value(covered, metric=metric)
    growth = last.value(f"pmu_{metric}_total") - first.value(f"pmu_{metric}_total")
    return growth / seconds * PERF_SECONDS


@pytest.mark.parametrize("machine", one_boot_each("witness", FOLDERS))
def test_perf_agrees_apart_from_its_faults(witnessed, assert_near, machine):
    run, names = witnessed(machine)
    by_perf = read_perf(run.text("perf.json"))
    pairs = {n: (served_value(run, n), by_perf[n] * PERF_FAULTS.get(n, 1)) for n in names}
    for name, (ours, perfs) in pairs.items():
        print(f"{name:50} {ours:16.6f} {perfs:16.6f}")
    assert sum(perfs != 0 for name, (_, perfs) in pairs.items() if name not in PERF_FAULTS) >= 40
    for name, (ours, perfs) in pairs.items():
        assert_near(ours, perfs, 1, name)


@pytest.mark.xdist_group("witness-skylake-sp")
def test_a_metric_of_several_turns_waits_for_enough_rounds(witnessed):
    run, _ = witnessed("skylake-sp")
    early, last = run.scrape("early"), run.scrape("last")
    assert early.metric_status("vendor_ipc") == "ok"
    for metric in "vendor_tma_memory_bound", "vendor_tma_core_bound":
        assert last.select("pmu_derived_method_info", metric=metric, method="several_turns")
        assert early.metric_status(metric) == "too_few_rounds"
        assert f"pmu_{metric}" not in early.names
        assert 0 < last.value("pmu_derived_standard_error", metric=metric) < 0.01
        assert not last.select("pmu_derived_numerator_total", metric=metric)
