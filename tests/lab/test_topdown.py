"""Top-down, cache and branch misses and the frequency against the truth."""

from typing import NamedTuple

import pytest

from harness.lab import DRAM, L3_MISS, TOPDOWN_PARTS
from harness.lab_events import FIXED_SLICE, one_boot_each

POINTS, PERCENT = 0.5, 1

ALL_PARTS = {*TOPDOWN_PARTS, *(part for parts in TOPDOWN_PARTS.values() for part in parts)}
SMALL_CORE = ALL_PARTS - set(TOPDOWN_PARTS["retiring"])
TREMONT = SMALL_CORE - set(TOPDOWN_PARTS["frontend_bound"])
ZEN = ALL_PARTS | {"smt_contention"}

SOCKETS = [({"socket": 0}, [0, 1]), ({"socket": 1}, [2, 3])]
ONE_SOCKET = [({"socket": 0}, [0, 1, 2, 3])]
KINDS = [({"core_type": "performance"}, [0, 1]), ({"core_type": "efficiency"}, [2, 3])]


class Machine(NamedTuple):
    parts: set
    scopes: list = SOCKETS


MACHINES = {
    "skylake-sp": Machine(ALL_PARTS),
    "icelake-sp": Machine(ALL_PARTS),
    "sapphirerapids": Machine(ALL_PARTS),
    "sierraforest": Machine(SMALL_CORE),
    "elkhartlake": Machine(TREMONT, ONE_SOCKET),
    "alderlake": Machine(ALL_PARTS, KINDS),
    "zen4": Machine(ZEN),
    "zen5": Machine(ZEN),
}

LLC, BRANCHES, HERTZ = "llc_misses_per_kilo_instruction", "branch_miss_ratio", "cpu_frequency_hertz"
IPC = "instructions_per_cycle"
# Together they fit no PMU at once.
LOCALITY = ["dram_read_ratio", "remote_dram_read_ratio", "remote_dram_traffic_ratio"]
CROWDED = {"metrics": ["topdown", LLC, BRANCHES, HERTZ, IPC, *LOCALITY, "read_latency_cycles"]}
WINDOW = {"window": "16s", **FIXED_SLICE}

# A window is whole rounds, so it may reach one round further back than its length.
MEASURE = """
measure() {
    set_load "$2"
    snapshot "$1.start"
    sleep 18
    snapshot "$1.end"
}
"""
SCRIPT = """
start_daemon
measure bursts bursts:250
measure step step:0
stop_daemon
"""
LOADS = ["bursts", "step"]


def events_of(machine):
    branches, misses = ("c2", "c3") if machine.startswith("zen") else ("c4", "c5")
    return f"instructions c0\nbranches {branches}\nbranch_misses {misses}\n"


def parts_in(scrape, **labels):
    gauges = {part: scrape.select(f"pmu_topdown_{part}_ratio", **labels) for part in ZEN}
    return {part: found[0].value for part, found in gauges.items() if found}


@pytest.fixture
def assert_shares(note_worst):
    def check(measured, truth, what):
        for part, share in measured.items():
            # No sibling contends in the lab.
            points = 100 * abs(share - {"smt_contention": 0, **truth}[part])
            assert points < POINTS, (part, what)
            note_worst(points, "points")

    return check


@pytest.fixture(scope="module", params=one_boot_each("topdown", MACHINES))
def boot(request, lab):
    name = request.param
    files = {"events.txt": events_of(name)}
    return name, lab(name, MEASURE + SCRIPT, config=CROWDED | WINDOW, files=files)


@pytest.mark.parametrize("load", LOADS)
def test_each_part_under_rotation(boot, load, assert_shares):
    name, run = boot
    interval = run.between(f"{load}.start", f"{load}.end")
    for labels, cpus in MACHINES[name].scopes:
        shares = parts_in(interval.last, **labels)
        is_small = labels.get("core_type") == "efficiency"
        assert set(shares) == (SMALL_CORE if is_small else MACHINES[name].parts)
        assert_shares(shares, interval.topdown(cpus), labels)


def true_misses(name, traffic, cpus):
    if not name.startswith("zen"):
        return traffic.count(cpu=cpus, supplier=L3_MISS)
    beyond_the_ccx = (*DRAM, "peer_cache", "remote_cache")
    return traffic.count(cpu=cpus, request=("demand_read", "demand_rfo"), supplier=beyond_the_ccx)


@pytest.mark.parametrize("load", LOADS)
def test_misses_and_frequency_under_rotation(boot, load, assert_near):
    name, run = boot
    interval = run.between(f"{load}.start", f"{load}.end")
    for labels, cpus in MACHINES[name].scopes:
        misses = true_misses(name, interval.traffic, cpus)
        wrong_guesses = interval.true_count("branch_misses", cpus)
        truths = {
            LLC: 1000 * misses / interval.true_count("instructions", cpus),
            BRANCHES: wrong_guesses / interval.true_count("branches", cpus),
            HERTZ: sum(2000e6 + 10e6 * cpu for cpu in cpus) / len(cpus),
        }
        for metric, truth in truths.items():
            assert_near(interval.last.value(f"pmu_{metric}", **labels), truth, PERCENT, metric)


def test_ipc_keeps_half_of_the_time(boot):
    name, run = boot
    scrape = run.scrape("step.end")
    for labels, _ in MACHINES[name].scopes:
        coverage = scrape.by("metric", "pmu_derived_coverage_ratio", **labels)
        assert min(coverage.values()) < 0.6, "nothing rotates"
        assert coverage[IPC] > 0.45


def test_the_fractions_follow_a_load_that_swings_within_a_turn(lab, assert_shares):
    script = "start_daemon\nmeasure square square:70:30\nmeasure steady steady\nstop_daemon"
    config = {"metrics": ["topdown", *LOCALITY], "aggregate": "cpu", **WINDOW}
    run = lab("sapphirerapids", MEASURE + script, config=config)
    square, steady = (run.between(f"{load}.start", f"{load}.end") for load in ("square", "steady"))
    assert steady.topdown()["retiring"] > 2 * square.topdown()["retiring"]
    for cpu in square.traffic.cpus:
        shares = parts_in(square.last, cpu=cpu)
        assert set(shares) == ALL_PARTS
        assert_shares(shares, square.topdown([cpu]), cpu)


def test_skylake_estimates_one_thread_of_a_core(lab, assert_shares):
    config = {"metrics": ["topdown"], "aggregate": "cpu", **WINDOW}
    script = MEASURE + "start_daemon\nmeasure steady steady\nstop_daemon"
    run = lab("skylake-sp", script, config=config)
    interval = run.between("steady.start", "steady.end")
    for cpu in interval.traffic.cpus:
        shares = parts_in(interval.last, cpu=cpu)
        assert set(shares) == ALL_PARTS
        assert_shares(shares, interval.topdown([cpu]), cpu)


def test_a_guest_without_the_fractions_gives_no_number(lab):
    config = {"metrics": ["topdown", IPC], **FIXED_SLICE}
    script = "start_daemon\nsleep 3\nscrape end\nstop_daemon"
    scrape = lab("sapphirerapids", script, config=config, core_only=True).scrape("end")
    assert not parts_in(scrape)
    for part in ALL_PARTS:
        assert scrape.metric_status(f"topdown_{part}_ratio") == "unsupported"
    assert scrape.metric_status(IPC) == "ok"


BESIDE_PERF = """
preload perf
# usage: beside_perf NAME
beside_perf() {
    start_daemon
    sleep 1
    snapshot "$1.start"
    perf stat -x ';' -o "$1.perf" -a -e '{slots,topdown-retiring}' -- /run/bin/sleep 5
    snapshot "$1.end"
    stop_daemon
}
beside_perf unasked
cat asked.json >config.json
beside_perf asked
"""


def test_perf_has_the_slots_to_itself_unless_they_are_asked_for(lab, assert_shares):
    unasked = {"metrics": [LLC, BRANCHES, HERTZ, IPC, *LOCALITY], **FIXED_SLICE}
    asked = {"metrics": ["topdown"], "window": "3s", **FIXED_SLICE}
    run = lab("sapphirerapids", BESIDE_PERF, config=unasked, files={"asked.json": asked})

    def percent_of_perf(name):
        [line] = (line for line in run.text(f"{name}.perf").splitlines() if ";slots;" in line)
        return float(line.split(";")[4])

    assert percent_of_perf("unasked") == 100
    assert 20 < percent_of_perf("asked") < 80
    interval = run.between("asked.start", "asked.end")
    for labels, cpus in SOCKETS:
        shares = parts_in(interval.last, **labels)
        assert set(shares) == ALL_PARTS
        assert_shares(shares, interval.topdown(cpus), labels)


SERVICES = {"near": 0, "far": 3}
PER_SERVICE = """
serve() {{
    mkdir "/sys/fs/cgroup/$1.service"
    taskset -c "$2" service 2000 &
    services+=($!)
    echo $! >"/sys/fs/cgroup/$1.service/cgroup.procs"
}}
measure() {{
    cat "$1.json" >config.json
    start_daemon
    sleep 0.2
    snapshot_after_round "$1.start"
    sleep 1
    snapshot_after_round "$1.end"
    stop_daemon
}}
preload taskset
taskset -pc 1 $$ >/dev/null
services=()
serve near {near}
serve far {far}
measure unlisted
measure listed
kill "${{services[@]}}"
"""


def test_a_service_gets_its_own_shares_only_if_they_are_listed(lab, assert_shares):
    config = {"metrics": ["topdown", IPC], "aggregate": "host", **FIXED_SLICE}
    cgroups = {"match": ["/*.service"]}
    files = {
        "unlisted.json": {**config, "cgroups": cgroups},
        "listed.json": {**config, "cgroups": {**cgroups, "metrics": ["topdown"]}},
    }
    run = lab("sapphirerapids", PER_SERVICE.format(**SERVICES), files=files)
    unlisted, listed = (run.between(f"{it}.start", f"{it}.end") for it in ("unlisted", "listed"))
    family = "pmu_cgroup_derived_{}_total".format
    assert set(unlisted.last.by("metric", family("numerator"))) == {IPC}
    assert listed.register_accesses(0) > 5 * unlisted.register_accesses(0)

    ratios = ("retiring", "bad_speculation", "backend_bound")
    ratios += ("heavy_operations", "branch_mispredicts", "memory_bound")
    for name, cpu in SERVICES.items():
        shares = {}
        for part in ratios:
            labels = {"cgroup": f"/{name}.service", "metric": f"topdown_{part}_ratio"}
            slots = listed.growth(family("denominator"), **labels)
            shares[part] = listed.growth(family("numerator"), **labels) / slots
        assert_shares(shares, listed.topdown([cpu]), name)
