"""The command `verify` passes on healthy machines, and catches each fault of the lab."""

import json

import pytest

from harness.lab import DRAM
from harness.lab_events import one_boot_each

# For each machine: the lab's options, and what runs on it.
MACHINES = {
    "sapphirerapids": (
        {"split_sockets": True, "cpus": 8, "no_smt": True},
        "verify healthy; verify_with swap; verify_with stuck:2a; beside_daemon",
    ),
    "skylake-sp": (
        {"cpus": 8},
        "verify_with snoop:31; verify_with snoop:35; verify_with stuck:03; confined",
    ),
    "zen5": ({}, "verify healthy; verify_with swap; verify_with stuck:c0; short_of_memory"),
    "alderlake": ({}, "verify healthy"),
}

FUNCTIONS = """
# Leaves the report as $1.json and the exit status as $1.status. The other arguments go before it.
verify() {
    local status=0
    "${@:2}" pmu_exporter verify --config.file config.json --format json >"$1.json" || status=$?
    echo "$status" >"$1.status"
}
verify_with() {
    set_fault "$1"
    verify "$1"
    set_fault none
}
beside_daemon() {
    start_daemon
    verify beside_daemon
    stop_daemon
}
short_of_memory() {
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
    mkdir /sys/fs/cgroup/small
    echo 24M >/sys/fs/cgroup/small/memory.max
    (echo 0 >/sys/fs/cgroup/small/cgroup.procs && verify small 2>small.log)
}
confined() {
    echo '{"cpus": "0-1,4"}' >config.json
    preload taskset
    save_truth before
    verify confined taskset -c 0-3
    save_truth after
}
"""

CHASE_OF_DRAM = ["dram_read_ratio", "remote_dram_read_ratio", "cross_node_dram_read_ratio"]
ON_ANY_SERVER = {
    "instruction_loop/instructions_per_known",
    "instruction_loop/instructions_per_cycle",
    "cached_chase/dram_reads_per_load",
    *(f"{where}_chase/{metric}" for where in ("local", "other_socket") for metric in CHASE_OF_DRAM),
    "local_stream/remote_dram_traffic_ratio",
    "other_socket_stream/remote_dram_traffic_ratio",
    "other_socket_shared_line/remote_hitm_read_ratio",
}
ON_INTEL_SERVERS = ON_ANY_SERVER | {
    "cached_chase/memory_stall_ratio",
    "local_chase/memory_stall_ratio",
    "local_chase/read_latency_cycles",
    "local_shared_line/local_hitm_read_ratio",
    "local_lock/hitm_rfo_ratio",
    "other_socket_lock/hitm_rfo_ratio",
}
OF_SOCKETS = {
    "instruction_loop/package_watts",
    "local_chase/dram_latency_nanoseconds",
    "other_socket_chase/dram_latency_nanoseconds",
    "local_stream/bytes_read_per_known",
    "local_stream/link_bytes_in_per_known",
    "local_write/bytes_written_per_known",
    "other_socket_stream/bytes_read_per_known",
    "other_socket_stream/link_bytes_out_per_known",
    "other_socket_stream/link_bytes_in_per_known",
}
MUST_PASS = {
    "sapphirerapids": ON_INTEL_SERVERS | {f"other_node_chase/{name}" for name in CHASE_OF_DRAM},
    "skylake-sp": ON_INTEL_SERVERS | OF_SOCKETS | {"local_stream/dram_watts"},
    "zen5": ON_ANY_SERVER | OF_SOCKETS,
    "alderlake": {
        f"{check}/{kind}"
        for check in ("instruction_loop/instructions_per_known", "local_chase/dram_read_ratio")
        for kind in ("performance", "efficiency")
    },
}


@pytest.fixture(scope="module")
def boot(lab):
    """boot(machine) gives the machine's run, which its tests share."""
    runs = {}

    def run_once(machine):
        if machine not in runs:
            options, script = MACHINES[machine]
            runs[machine] = lab(machine, FUNCTIONS + script, load="tasks", **options)
        return runs[machine]

    return run_once


def on(machine, *values):
    return pytest.param(machine, *values, marks=one_boot_each("verify", [machine])[0].marks)


class Report:
    def __init__(self, run, name):
        self.status = int(run.text(f"{name}.status"))
        self.checks = {c["name"]: c for c in json.loads(run.text(f"{name}.json"))["checks"]}
        for check in self.checks.values():
            print(*(check[key] for key in ("result", "name", "measured", "reason")))

    def names(self, result):
        return {name for name, check in self.checks.items() if check["result"] == result}


@pytest.mark.parametrize(
    "machine, name",
    [
        *(on(machine, "healthy") for machine in ("sapphirerapids", "zen5", "alderlake")),
        on("sapphirerapids", "beside_daemon"),
        # Linux and Intel's tools allow for this bit on local reads, and so do the tables.
        on("skylake-sp", "snoop:31"),
    ],
)
def test_it_passes_where_the_metrics_are_right(boot, machine, name):
    report = Report(boot(machine), name)
    assert report.names("fail") == set()
    assert MUST_PASS[machine] - report.names("pass") == set()
    assert report.status == 0


@pytest.mark.parametrize(
    "machine, fault, check, meaning",
    [
        on("sapphirerapids", "swap", "local_chase/remote_dram_read_ratio", "look misplaced"),
        on("sapphirerapids", "swap", "other_socket_stream/remote_dram_traffic_ratio", "misses"),
        on("sapphirerapids", "stuck:2a", "local_chase/remote_dram_read_ratio", "counted 0"),
        on("skylake-sp", "snoop:35", "local_chase/dram_read_ratio", "misses reads of"),
        on("skylake-sp", "stuck:03", "other_socket_stream/link_bytes_in_per_known", "received"),
        on("zen5", "stuck:c0", "instruction_loop/instructions_per_known", "wrong count"),
        on("zen5", "swap", "local_stream/remote_dram_traffic_ratio", "look misplaced"),
        on("zen5", "swap", "other_socket_chase/remote_dram_read_ratio", "look well placed"),
    ],
)
def test_a_fault_is_caught_and_explained(boot, machine, fault, check, meaning):
    report = Report(boot(machine), fault)
    assert check in report.names("fail") and meaning in report.checks[check]["reason"]
    assert report.status == 1
    assert report.names("pass"), "what the fault does not touch still passes"


@pytest.mark.parametrize("machine", [on("skylake-sp")])
def test_it_keeps_to_the_cpus_that_config_and_affinity_both_allow(boot, machine):
    run = boot(machine)
    report = Report(run, "confined")
    assert "other_socket_chase/remote_dram_read_ratio" in report.names("pass")
    # CPUs 0 and 1 are siblings.
    for name in ("local_lock/hitm_rfo_ratio", "other_socket_lock/hitm_rfo_ratio"):
        assert name in report.names("skipped") and "may use" in report.checks[name]["reason"]
    traffic = run.traffic("after") - run.traffic("before")
    busy = {cpu for cpu in traffic.cpus if traffic.count(cpu=cpu, supplier=DRAM) > 0}
    assert busy == {1}


@pytest.mark.parametrize("machine", [on("zen5")])
def test_it_refuses_where_its_cgroup_has_too_little_memory(boot, machine):
    run = boot(machine)
    assert "the limit of its cgroup leaves" in run.text("small.log")
    assert int(run.text("small.status")) == 1
