"""Programs that numactl has placed get the verdict that says where they run and their pages are."""

import html
import json

import pytest

pytestmark = pytest.mark.xdist_group("placement")

REMOTE = "remote_dram_read_ratio"
CONFIG = {
    "metrics": [REMOTE, "memory_stall_ratio"],
    "aggregate": "host",
    "cgroups": {},
    "window": "3s",
}
VERDICTS = {
    "home": "local",
    "away": "memory_elsewhere",
    "huge": "node_full",  # Node 0 has no huge pages.
    "spread": "spans_nodes",
    "crowded": "node_full",
    "sharded": "local",
    "asleep": "idle",
}
MISPLACED = "away", "spread", "crowded"

# Node 0 has the CPUs 0 and 1, and node 1 has 2 and 3. mbw copies one array to another again and
# again, with a line for each copy. Busy time is dear in the lab, so all stand still in between.
SCRIPT = """
declare -A pids
# usage: start_in CGROUP COMMAND...
start_in() {
    mkdir -p "/sys/fs/cgroup/$1"
    : >out
    (echo 0 >"/sys/fs/cgroup/$1/cgroup.procs" && exec stdbuf -oL "${@:2}" >out) &
    until [[ -s out ]]; do kill -0 $!; sleep 0.01; done
    kill -STOP $!
    rm out
    pids[$1]+=" $!"
}
# usage: start_copying CGROUP NUMACTL_OPTION...
start_copying() {
    start_in "$1" numactl "${@:2}" mbw -q -n 1000000 -t0 20
}
run_and_look() {
    sleep 8 # The pages are read, and the window empties.
    kill -CONT ${pids[*]}
    sleep 0.5
    kill -STOP ${pids[*]}
    snapshot_after_round "$1"
    wget -q -O "$1.json" "$URL/api/v1/status"
    wget -q -O "$1.html" "$URL/"
}
node=/sys/devices/system/node/node1
reserve=$node/hugepages/hugepages-2048kB/nr_hugepages
preload numactl migratepages taskset mbw stdbuf rm
echo +memory +hugetlb >/sys/fs/cgroup/cgroup.subtree_control
start_daemon

mkdir /sys/fs/cgroup/asleep.service
start_copying home.service --physcpubind 2 --membind 1
start_copying away.service --physcpubind 0 --membind 1
start_copying spread.service --physcpubind 1 --interleave all
start_copying spread.service --physcpubind 3 --interleave all
start_copying crowded.service --physcpubind 3 --preferred 0
start_in sharded.service numactl --localalloc reader 0 2
start_copying near.scope --physcpubind 1 --membind 0
start_copying far.scope --physcpubind 2 --membind 0
awk '/MemFree/ { print int($4 / 2048) - 24 }' $node/meminfo >$reserve # Leaves 48 MiB.
GLIBC_TUNABLES=glibc.malloc.hugetlb=2 start_copying huge.service --physcpubind 0 --membind 1
run_and_look before
cat config.json >first.json
reload_daemon unmeasured.config
run_and_look unmeasured
reload_daemon first.json

for name in home.service sharded.service huge.service near.scope far.scope; do
    kill -KILL ${pids[$name]}
    unset "pids[$name]"
done
echo 0 >$reserve
migratepages ${pids[away.service]} 1 0
migratepages ${pids[crowded.service]} 0 1
for pid in ${pids[spread.service]}; do
    taskset -pc 0,1 $pid >/dev/null
    migratepages $pid 1 0
done
run_and_look after
kill -KILL ${pids[*]}
stop_daemon
"""


@pytest.fixture(scope="module")
def run(lab):
    files = {"unmeasured.config": {**CONFIG, "metrics": []}}
    options = {"load": "tasks", "no_smt": True, "cpus": 4}
    return lab("sapphirerapids", SCRIPT, config=CONFIG, files=files, **options)


def workloads(run, name):
    return {row["name"]: row for row in json.loads(run.text(f"{name}.json"))["workloads"]}


def test_each_placement_gets_its_verdict(run):
    assert {name: row["verdict"] for name, row in workloads(run, "before").items()} == VERDICTS
    for name, verdict in VERDICTS.items():
        labels = {"cgroup": f"/{name}.service", "verdict": verdict}
        assert run.scrape("before").value("pmu_cgroup_placement_info", **labels) == 1


def test_expected_and_measured_shares_agree(run, note_worst):
    placed = {"home": 0, "away": 1, "huge": 1, "spread": 0.5, "crowded": 1}
    for moment, shares in ("before", placed), ("after", dict.fromkeys(MISPLACED, 0)):
        for name, share in shares.items():
            row = workloads(run, moment)[name]
            expected, measured = row["expected_remote_ratio"], row["measured_remote_ratio"]
            print(f"{name}, {moment}: {expected:.3f} expected, {measured:.3f} measured")
            note_worst(100 * abs(expected - measured), "points")
            assert expected == pytest.approx(measured, abs=0.03), name
            assert expected == pytest.approx(share, abs=0.03), name


def test_threads_on_their_own_nodes_outrank_the_expected_share(run):
    row = workloads(run, "before")["sharded"]
    assert row["expected_remote_ratio"] == pytest.approx(0.5, abs=0.03)
    assert row["measured_remote_ratio"] < 0.03


def test_without_hardware_events_the_expected_share_decides(run):
    rows = workloads(run, "unmeasured")
    verdicts = {name: row["verdict"] for name, row in rows.items()}
    assert verdicts == {**VERDICTS, "sharded": "spans_nodes"}
    for key in "measured_remote_ratio", "estimated_remote_stall_ratio":
        assert {row[key] for row in rows.values()} == {None}
    assert rows["away"]["sentence"].endswith("expected to be remote. That is not measured.")


def test_huge_pages_are_counted(run):
    labels = {"cgroup": "/huge.service", "type": "hugetlb"}
    pages = run.scrape("before").by("numa_node", "pmu_cgroup_memory_bytes", **labels)
    assert pages["0"] == 0 and pages["1"] >= 40 << 20


def test_the_cost_follows_the_remote_share(run):
    costs = run.scrape("before").by("cgroup", "pmu_cgroup_estimated_remote_stall_ratio")
    assert costs["/home.service"] < 0.005
    # The emulator's firmware puts the nodes 20 apart.
    for name, part in ("away", 1 / 2), ("spread", 1 / 3):
        stalls = workloads(run, "before")[name]["metrics"]["memory_stall_ratio"]
        assert stalls > 0.05 and costs[f"/{name}.service"] == pytest.approx(part * stalls, rel=0.05)
    assert "/asleep.service" not in costs


def test_the_page_says_why_and_what_to_do(run):
    page = html.unescape(run.text("before.html"))
    assert "away runs on node 0, 100 % of its pages are on node 1, and 100 % of its DRAM" in page
    assert "<code>migratepages PID 1 0</code>" in page
    assert "Node 1 has no room for its pages" in page


def test_other_is_ranked_by_remote_reads(run):
    other = json.loads(run.text("before.json"))["other"]
    first = other["contributors"][0]
    assert (other["ranked_by"], first["cgroup"]) == ("remote_reads", "/far.scope")
    assert first["share"] > 0.9


def test_the_misplaced_turn_local_after_migratepages(run):
    rows = workloads(run, "after")
    assert [rows[name]["verdict"] for name in MISPLACED] == ["local"] * len(MISPLACED)
