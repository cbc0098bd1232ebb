"""Sharing the PMU with a real perf: it pins what we need, or needs what we hold."""

import re

import pytest

from harness.lab import DRAM, assert_no_total_falls
from harness.lab_events import FIXED_SLICE, offcore_spec

REQUESTS = ("demand_read", "prefetch_read")
LOCALITY = ["dram_read_ratio", "remote_dram_read_ratio"]
METRICS = [*LOCALITY, "instructions_per_cycle"]
CONFIG = {"metrics": METRICS, "aggregate": "cpu", "window": "3s", **FIXED_SLICE}

PINNING = """
preload perf
mkfifo /run/pinned /run/done
# usage: pin NAME CPUS EVENTS
pin() {
    perf stat -x ';' -o "$1.perf" -C "$2" -e "{$3}:D" -- \\
        /run/bin/busybox sh -c 'echo >/run/pinned; read line </run/done' &
    PERF_PID=$!
    read -r </run/pinned
}
starve_and_recover() {
    start_scraping "$1"
    sleep 1.5
    scrape "$1.falling"
    sleep 3
    snapshot_after_round "$1.starved"
    sleep 6
    snapshot_after_round "$1.still"
    echo >/run/done
    wait "$PERF_PID"
    # It retries once a window. The next one is whole again.
    sleep 8
    snapshot_after_round "$1.recovered"
    sleep 5
    snapshot_after_round "$1.end"
    stop_scraping
    stop_daemon
    cat daemon.log >"$1.log"
}
pin_before() {
    pin "$@"
    start_daemon
    starve_and_recover "$1"
}
pin_after() {
    start_daemon
    sleep 4
    snapshot_after_round "$1.start"
    pin "$@"
    starve_and_recover "$1"
}
"""

FOUR_COUNTERS = "r2124,r2224,r2324,r2424"
ALL_CPUS = {0, 1, 2, 3}

# The machine, the metrics that starve, and the CPUs on which they do.
CASES = {
    "msrs_before": ("haswell-ep", LOCALITY, ALL_CPUS),
    "msrs_after": ("haswell-ep", LOCALITY, ALL_CPUS),
    "counters_before": ("haswell-ep", METRICS, ALL_CPUS),
    "counters_after": ("haswell-ep", METRICS, ALL_CPUS),
    "one_cpu_after": ("haswell-ep", LOCALITY, {1}),
    "sibling_before": ("westmere-ep", LOCALITY, {0, 1}),
}


def both_msrs(machine):
    return ",".join(offcore_spec(machine, [request]) for request in ("demand_rfo", "demand_code"))


@pytest.fixture(scope="module")
def pinned(lab):
    scripts = {
        "haswell-ep": f"""
            pin_before msrs_before 0-3 {both_msrs("haswell-ep")}
            pin_after msrs_after 0-3 {both_msrs("haswell-ep")}
            pin_before counters_before 0-3 {FOUR_COUNTERS}
            pin_after counters_after 0-3 {FOUR_COUNTERS}
            pin_after one_cpu_after 1 {both_msrs("haswell-ep")}
            """,
        "westmere-ep": f"pin_before sibling_before 0 {both_msrs('westmere-ep')}",
    }
    files = {"events.txt": "instructions 0xc0\ncycles 0x3c\n"}
    return {
        machine: lab(machine, PINNING + script, config=CONFIG, files=files)
        for machine, script in scripts.items()
    }


def running_percents(perf_output):
    rows = [line.split(";") for line in perf_output.splitlines() if ";" in line]
    assert rows, perf_output
    return [0 if row[0] == "<not counted>" else float(row[4]) for row in rows]


def truth(interval, metric, cpu):
    if metric == "instructions_per_cycle":
        return interval.true_count("instructions", [cpu]) / interval.true_count("cycles", [cpu])
    shares = {"dram_read_ratio": (DRAM, None), "remote_dram_read_ratio": ("remote_dram", DRAM)}
    return interval.traffic.share(*shares[metric], cpu=cpu, request=REQUESTS)


def cpus_with(scrape, name, **labels):
    return set(map(int, scrape.by("cpu", name, **labels)))


@pytest.mark.xdist_group("pinned")
@pytest.mark.parametrize("case", CASES)
class TestPinnedByAnother:
    def test_what_starves_says_so_and_is_left_out(self, pinned, case):
        machine, metrics, cpus = CASES[case]
        run = pinned[machine]
        assert set(running_percents(run.text(f"{case}.perf"))) == {100}
        status = "starved" if cpus == ALL_CPUS else "partial"
        for scrape in (run.scrape(f"{case}.starved"), run.scrape(f"{case}.still")):
            for metric in metrics:
                assert scrape.metric_status(metric) == status
                assert cpus_with(scrape, f"pmu_{metric}") == ALL_CPUS - cpus
                assert cpus_with(scrape, "pmu_derived_numerator_total", metric=metric) == (
                    ALL_CPUS - cpus
                )
                for cpu in cpus:
                    assert scrape.value("pmu_derived_coverage_ratio", metric=metric, cpu=cpu) == 0
            assert cpus_with(scrape, "pmu_events_total", event="builtin.reads") == ALL_CPUS - cpus
        warnings = re.findall("warning: .*another program has pinned", run.text(f"{case}.log"))
        assert len(warnings) == 1

    def test_the_rest_counts_on(self, pinned, case, assert_near):
        machine, metrics, cpus = CASES[case]
        interval = pinned[machine].between(f"{case}.starved", f"{case}.still")
        assert interval.last.event_status("page-faults") == "ok"
        for cpu in ALL_CPUS:
            if cpu not in cpus:
                reads = interval.traffic.count(cpu=cpu, request=REQUESTS)
                assert_near(interval.count("builtin.reads", cpu=cpu), reads, 2, cpu)
            if "instructions_per_cycle" not in metrics:
                instructions = interval.true_count("instructions", [cpu])
                assert_near(interval.count("instructions", cpu=cpu), instructions, 2, cpu)

    def test_no_scrape_has_a_wrong_ratio_or_a_zero(self, pinned, case, assert_near):
        run = pinned[CASES[case][0]]
        interval = run.between(f"{case}.starved", f"{case}.end")
        truths = {(m, cpu): truth(interval, m, cpu) for m in METRICS for cpu in ALL_CPUS}
        assert_no_total_falls(run.series(case))
        for scrape in run.series(case):
            for metric in METRICS:
                for cpu, value in scrape.by("cpu", f"pmu_{metric}").items():
                    assert_near(value, truths[metric, int(cpu)], 0.5, (metric, cpu))
            for event in ("builtin.reads", "builtin.dram_reads", "instructions"):
                assert 0 not in scrape.by("cpu", "pmu_events_total", event=event).values()

    def test_all_recovers(self, pinned, case, assert_near):
        run = pinned[CASES[case][0]]
        interval = run.between(f"{case}.recovered", f"{case}.end")
        assert interval.first.by("status", "pmu_derived_status") == {"ok": len(METRICS)}
        for cpu in ALL_CPUS:
            reads = interval.traffic.count(cpu=cpu, request=REQUESTS)
            assert_near(interval.count("builtin.reads", cpu=cpu), reads, 2, cpu)
            shares = interval.last.by("metric", "pmu_derived_coverage_ratio", cpu=cpu)
            assert sum(shares[metric] for metric in LOCALITY) == pytest.approx(1, abs=0.03)
        assert "a cause of the status 'starved' has passed: the group" in run.text(f"{case}.log")


@pytest.mark.xdist_group("pinned")
@pytest.mark.parametrize("case", ["msrs_after", "counters_after"])
def test_coverage_falls_before_the_value_goes(pinned, case):
    def covered(moment):
        shares = pinned["haswell-ep"].scrape(f"{case}.{moment}")
        return sum(shares.value("pmu_derived_coverage_ratio", metric=m, cpu=0) for m in LOCALITY)

    assert covered("start") > 0.97
    assert 0 < covered("falling") < 0.8


# The NMI watchdog has the fixed counter for cycles, so these take all four general ones.
GREEDY_EVENTS = ["r2124", "r2224", "r2324", "cycles"]
GREEDY = {"events": GREEDY_EVENTS, "metrics": [], "window": "5s", **FIXED_SLICE}

# It wakes 500 times in 10 s, and so samples our duty.
# Its start is a fifth of its running time, and is counted or missed as a whole.
PROGRAM = """#!/bin/bash
exec 3<>/run/never
for _ in {1..500}; do read -rt 0.02 <&3 || true; done
"""

PROFILING = """
preload perf
mkfifo /run/never
chmod +x program
profile() {
    sleep 1.5
    snapshot_after_round "$1.start"
    perf stat -x ';' -o "$1.perf" -e '{r2524,cycles}' ./program
    snapshot_after_round "$1.end"
}
start_daemon
profile greedy
reload_daemon reserve.json
profile reserve
reload_daemon duty.json
profile duty
reload_daemon greedy.json
sleep 1.5
snapshot_after_round unpaused
kill -USR1 "$DAEMON_PID"
profile paused
kill -USR2 "$DAEMON_PID"
save_truth continued
profile resumed
stop_daemon
"""


@pytest.fixture(scope="module")
def profiled(lab):
    files = {
        "program": PROGRAM,
        "greedy.json": GREEDY,
        "reserve.json": {**GREEDY, "reserve_counters": 2},
        "duty.json": {**GREEDY, "duty": 0.4},
        "events.txt": "r2124 0x2124\nr2224 0x2224\nr2324 0x2324\ncycles 0x3c\n",
    }
    return lab("elkhartlake", PROFILING, config=GREEDY, files=files)


@pytest.mark.xdist_group("profiled")
class TestPerfStatOfAProgram:
    @pytest.mark.parametrize(
        "phase, least, most",
        [("greedy", 0, 0), ("reserve", 100, 100), ("duty", 30, 90), ("paused", 100, 100)]
        + [("resumed", 0, 0)],
    )
    def test_gets_what_we_leave(self, profiled, phase, least, most):
        for percent in running_percents(profiled.text(f"{phase}.perf")):
            assert least <= percent <= most

    @pytest.mark.parametrize(
        "phase, coverage", [("greedy", 1), ("reserve", 0.5), ("duty", 0.4), ("resumed", 1)]
    )
    def test_we_count_on(self, profiled, phase, coverage, assert_near):
        interval = profiled.between(f"{phase}.start", f"{phase}.end")
        for event in GREEDY_EVENTS:
            assert_near(interval.count(event), interval.true_count(event, ALL_CPUS), 2, event)
        shares = interval.last.by("event", "pmu_event_coverage_ratio").values()
        assert sum(shares) / len(shares) == pytest.approx(coverage, abs=0.03)

    def test_a_pause_shows_and_counts_nothing(self, profiled):
        paused = profiled.scrape("paused.end")
        assert paused.value("pmu_exporter_paused") == 1
        assert paused.by("status", "pmu_event_status").keys() == {"paused"}
        assert "pmu_events_total" not in paused.names

        across = profiled.between("unpaused", "resumed.end")
        pause = profiled.traffic("continued") - profiled.traffic("unpaused")
        share = across.count("cycles") / across.true_count("cycles", ALL_CPUS)
        assert share == pytest.approx(1 - pause.seconds / across.traffic.seconds, abs=0.01)
