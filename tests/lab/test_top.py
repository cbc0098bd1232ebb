"""pmu_top on a host of four nodes, where it must lead to the misplaced service and its remedy."""

import json
import re

import pytest

from harness.status import two_nodes

CONFIG = {
    "metrics": [
        "remote_dram_read_ratio",
        "memory_stall_ratio",
        "instructions_per_cycle",
        "topdown",
        "memory_bandwidth",
    ],
    "cgroups": {},
    "slice": "50ms",
    "window": "4s",
}
# Node N has the CPU N.
SCRIPT = """
serve() {
    mkdir "/sys/fs/cgroup/$1.service"
    (echo 0 >"/sys/fs/cgroup/$1.service/cgroup.procs" && exec "${@:2}") &
    pids+=($!)
}
cp "$top" /run/bin
preload numactl pmu_top
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
hostname lab
start_daemon
serve api numactl --membind=1 reader 1
serve search numactl --preferred=2 reader 0
serve batch numactl --interleave=1,2,3 reader 2 3
serve cron sleep 1000
sleep 5
pmu_top --url "$URL" --format json >status.json
pmu_top --url "$URL" --once >once.txt
stop_daemon
set_load steady # So short a run would miss most of the services' bursts.
pmu_exporter once -M topdown -e LLC-misses --format table --strict -- sleep 0.3 >table.txt
kill "${pids[@]}"
"""


@pytest.fixture(scope="module")
def run(lab, plain_binary):
    script = f"top={plain_binary.parent}/top/pmu_top\n{SCRIPT}"
    return lab("icelake-sp", script, config=CONFIG, load="tasks", no_smt=True, cpus=4,
               split_sockets=True)


def test_it_names_the_misplaced_service_and_its_remedy(run):
    text = run.text("once.txt")
    print(text)
    assert re.search(r"^Node 0 +#{10,}[~.]* +(99\.\d|100\.0) %", text, re.M)
    assert re.search(r"^Node 1 +\.{10,} +<?0\.\d %", text, re.M)
    assert re.search(r"WORKLOAD.*\n  search .* node 0 +node 2  memory_elsewhere", text)
    assert "`migratepages PID 2 0`" in text
    assert re.search(r"^Top-down +retiring [\d.]+ %.* backend [\d.]+ %", text, re.M)
    assert re.search(r"^Bandwidth +read [\d.]+ [MG]B/s", text, re.M)


def test_the_made_up_status_of_other_tests_has_only_real_keys(run):
    def paths(node, path=""):
        if isinstance(node, list):
            return {found for it in node for found in paths(it, path)}
        items = node.items() if isinstance(node, dict) else ()
        return {path}.union(*(paths(value, f"{path}.{key}") for key, value in items))

    made_up = two_nodes()
    del made_up["problems"], made_up["other"]["contributors"]  # This host may have none.
    assert not paths(made_up) - paths(json.loads(run.text("status.json")))


def test_once_gives_top_down_and_an_event_from_flags_alone(run):
    table = run.text("table.txt")
    print(table)
    parts = "retiring|bad_speculation|frontend_bound|backend_bound"
    shares = re.findall(rf"^topdown_(?:{parts})_ratio +socket 0 node 0 +(\S+)", table, re.M)
    assert len(shares) == 4 and sum(map(float, shares)) == pytest.approx(1, abs=0.02)
    assert re.search(r"^LLC-misses +socket 0 node 0 +[1-9]", table, re.M)
