"""Programs that numactl has placed get the verdict that says where they run and their pages are."""

import html

import pytest

REMOTE = "remote_dram_read_ratio"
CONFIG = {
    "metrics": [REMOTE, "memory_stall_ratio"],
    "aggregate": "host",
    "cgroups": {},
    "window": "1s",
}
VERDICTS = {
    "home": "local",
    "away": "memory_elsewhere",
    "spread": "spans_nodes",
    "crowded": "node_full",
    "sharded": "local",
    "asleep": "idle",
}
# Node 0 has the CPUs 0 and 1, and node 1 has 2 and 3.
SCRIPT = """
declare -A pids
serve() {
    mkdir "/sys/fs/cgroup/$1.service"
    (echo 0 >"/sys/fs/cgroup/$1.service/cgroup.procs" && exec "${@:2}") &
    pids[$1]=$!
}
node=/sys/devices/system/node/node1
reserve=$node/hugepages/hugepages-2048kB/nr_hugepages
preload numactl migratepages taskset env
echo +memory +hugetlb >/sys/fs/cgroup/cgroup.subtree_control
start_daemon

serve home numactl --cpunodebind=1 --membind=1 reader
serve away numactl --cpunodebind=0 --preferred=1 reader
serve spread numactl --interleave=all reader 1 3
serve sharded numactl --localalloc reader 0 2
serve asleep sleep 1000
sleep 0.4
awk '/MemFree/ { print int($4 / 2048) - 24 }' $node/meminfo >$reserve # Leaves 48 MiB.
serve crowded numactl --cpunodebind=1 --preferred=0 reader
serve huge env GLIBC_TUNABLES=glibc.malloc.hugetlb=2 numactl --cpunodebind=0 --preferred=1 reader
sleep 2.5
scrape before
wget -q -O page.html "$URL/"

kill "${pids[huge]}" "${pids[home]}" "${pids[sharded]}"
echo 0 >$reserve
migratepages "${pids[away]}" 1 0
migratepages "${pids[crowded]}" 0 1
taskset -apc 0,1 "${pids[spread]}" >/dev/null
migratepages "${pids[spread]}" 1 0
sleep 2.5
scrape after
kill "${pids[away]}" "${pids[crowded]}" "${pids[spread]}" "${pids[asleep]}"
stop_daemon
"""


def verdict(scrape, name):
    return scrape.one("pmu_cgroup_placement_info", cgroup=f"/{name}.service").labels["verdict"]


def expected_share(scrape, name):
    return scrape.value("pmu_cgroup_expected_remote_ratio", cgroup=f"/{name}.service")


def measured_share(scrape, name):
    labels = {"cgroup": f"/{name}.service", "metric": REMOTE}
    remote = scrape.value("pmu_cgroup_derived_numerator_total", **labels)
    return remote / scrape.value("pmu_cgroup_derived_denominator_total", **labels)


def test_each_placement_gets_its_verdict_and_turns_local(lab, note_worst):
    run = lab("sapphirerapids", SCRIPT, config=CONFIG, load="tasks", no_smt=True, cpus=4)
    before, after = run.scrape("before"), run.scrape("after")
    assert {name: verdict(before, name) for name in VERDICTS} == VERDICTS

    for name in "home", "away", "spread", "crowded":
        expected, measured = expected_share(before, name), measured_share(before, name)
        print(f"{name}: {expected:.3f} expected, {measured:.3f} measured")
        note_worst(100 * abs(expected - measured), "points")
        assert expected == pytest.approx(measured, abs=0.03), name
    assert expected_share(before, "sharded") == pytest.approx(0.5, abs=0.03)
    assert measured_share(before, "sharded") < 0.03

    huge = before.by("numa_node", "pmu_cgroup_memory_bytes", cgroup="/huge.service", type="hugetlb")
    assert huge["0"] == 0 and huge["1"] >= 32 << 20
    assert expected_share(before, "huge") > 0.97

    costs = before.by("cgroup", "pmu_cgroup_estimated_remote_stall_ratio")
    assert costs["/away.service"] > costs["/spread.service"] > 0.1 > costs["/home.service"]
    page = html.unescape(run.text("page.html"))
    assert "away runs on node 0, 100 % of its pages are on node 1, and 100 % of its DRAM" in page
    assert "`migratepages PID 1 0`" in page and "Node 1 has no room for its pages" in page

    for name in "away", "spread", "crowded":
        assert verdict(after, name) == "local", name
        assert expected_share(after, name) < 0.03, name
