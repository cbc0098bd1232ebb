"""The built-in metrics against the true traffic, on every machine of the lab."""

from typing import NamedTuple

import pytest

from harness.lab import DRAM, L3_MISS, MCDRAM
from harness.lab_events import FIXED_SLICE, one_boot_each

PERCENT = 0.5

# Each ratio as the suppliers of its numerator and of its denominator; None is all of them.
ONE_SOCKET = {
    "dram_read_ratio": ("local_dram", None),
    "local_hitm_read_ratio": ("peer_cache", None),
}
LOCALITY = {
    "dram_read_ratio": (DRAM, None),
    "remote_dram_read_ratio": ("remote_dram", DRAM),
    "remote_hitm_read_ratio": ("remote_cache", None),
}
TWO_SOCKETS = {**ONE_SOCKET, **LOCALITY}
# AMD's events cannot tell another socket's cache from that of another CCX in this one.
ZEN = {**LOCALITY, "remote_hitm_read_ratio": (("peer_cache", "remote_cache"), None)}
SIERRA_FOREST = {**TWO_SOCKETS, "remote_hitm_read_ratio": ("remote_cache", L3_MISS)}
# The lab's Knights Landing forwards only clean lines, which must not count as modified ones.
KNIGHTS_LANDING = {
    "dram_read_ratio": (DRAM + MCDRAM, None),
    "remote_dram_read_ratio": ("remote_dram", DRAM),
    "mcdram_read_ratio": (MCDRAM, DRAM + MCDRAM),
    "local_hitm_read_ratio": ((), None),
    "remote_hitm_read_ratio": ((), None),
}

DEMAND = ("demand_read",)
WITH_PREFETCH = ("demand_read", "prefetch_read")
FILLS = ("demand_read", "demand_rfo")


class Machine(NamedTuple):
    ratios: dict
    requests: tuple
    has_latency: bool = False  # The lab has a truth only for the offcore MSR's OUTSTANDING.
    is_amd: bool = False


MACHINES = {
    "westmere-ep": Machine(TWO_SOCKETS, WITH_PREFETCH),
    "haswell": Machine(ONE_SOCKET, DEMAND),
    "haswell-ep": Machine(TWO_SOCKETS, WITH_PREFETCH),
    "knl": Machine(KNIGHTS_LANDING, DEMAND, has_latency=True),
    "elkhartlake": Machine(ONE_SOCKET, DEMAND, has_latency=True),
    "skylake-sp": Machine(TWO_SOCKETS, DEMAND),
    "icelake-sp": Machine(TWO_SOCKETS, DEMAND),
    "sapphirerapids": Machine(TWO_SOCKETS, DEMAND),
    "graniterapids": Machine(TWO_SOCKETS, DEMAND),
    "sierraforest": Machine(SIERRA_FOREST, DEMAND),
    "alderlake": Machine(ONE_SOCKET, DEMAND),
    "zen3": Machine(ZEN, FILLS, is_amd=True),
    "zen4": Machine(ZEN, FILLS, is_amd=True),
    "zen5": Machine(ZEN, FILLS, is_amd=True),
}
ZEN_L2_PERCENT = 60  # Of the supplier "cache". Those fills never leave the core.

FLEET_METRICS = ["dram_read_ratio", "remote_dram_read_ratio"]

# A window is whole rounds, so it may reach one round further back than its 10 s. None takes 1.1 s.
SCRIPT = """
measure() {
    set_load "$2"
    sleep 1.1 # A hybrid's two kinds of core end their rounds at different times.
    snapshot_after_round "$1.start"
    sleep 11.1
    snapshot_after_round "$1.end"
}
start_daemon
sleep 3
measure steady steady
measure bursts bursts:250
measure square square:400
measure slow_square square:3100:30
set_load step:0
save_truth step.start
sleep 11.1
snapshot_after_round step.end
measure idle idle
stop_daemon

cat fleet.json >config.json
set_load steady
start_daemon
sleep 3
measure fleet steady
stop_daemon
"""


class Boot:
    def __init__(self, name, run):
        self.name, self.run, self.machine = name, run, MACHINES[name]

    def scopes(self, traffic):
        """The labels of each scope, with its CPUs."""
        if self.name == "alderlake":
            return [({"core_type": "performance"}, [0, 1]), ({"core_type": "efficiency"}, [2, 3])]
        return [
            ({"socket": socket}, {flow.cpu for flow in traffic.counts if flow.socket == socket})
            for socket in traffic.sockets
        ]

    def truth(self, metric, traffic, cpus):
        filters = {"cpu": cpus, "request": self.machine.requests}
        if metric == "read_latency_cycles":
            return traffic.latency_cycles(**filters)
        part, whole = self.machine.ratios[metric]
        if not part:
            return 0
        if whole or not self.machine.is_amd:
            return traffic.share(part, whole, **filters)
        from_l2 = traffic.count(supplier="cache", **filters) * ZEN_L2_PERCENT / 100
        return traffic.count(supplier=part, **filters) / (traffic.count(**filters) - from_l2)

    def check_gauges(self, assert_near, metrics, scrape, traffic):
        for labels, cpus in self.scopes(traffic):
            for metric in metrics:
                gauge = scrape.value(f"pmu_{metric}", **labels)
                assert_near(gauge, self.truth(metric, traffic, cpus), PERCENT, (metric, labels))

    def check(self, assert_near, metrics, phase):
        interval = self.run.between(f"{phase}.start", f"{phase}.end")
        self.check_gauges(assert_near, metrics, interval.last, interval.traffic)
        for labels, cpus in self.scopes(interval.traffic):
            for metric in metrics:
                truth = self.truth(metric, interval.traffic, cpus)
                assert_near(interval.quotient(metric, **labels), truth, PERCENT, (metric, labels))


def metrics_of(machine):
    return [*machine.ratios, *["read_latency_cycles"] * machine.has_latency]


@pytest.fixture(scope="module", params=one_boot_each("locality", MACHINES))
def boot(request, lab):
    machine = MACHINES[request.param]
    metrics = [*metrics_of(machine), "instructions_per_cycle"]
    config = {"metrics": metrics, "window": "10s", **FIXED_SLICE}
    files = {
        "fleet.json": {"metrics": FLEET_METRICS},
        "events.txt": f"instructions 0xc0\ncycles {'0x76' if machine.is_amd else '0x3c'}\n",
    }
    return Boot(request.param, lab(request.param, SCRIPT, config=config, files=files))


@pytest.mark.parametrize("load", ["steady", "square", "slow_square", "bursts"])
def test_ratios(boot, load, assert_near):
    boot.check(assert_near, metrics_of(boot.machine), load)


def test_gauges_follow_a_step_within_a_window(boot, assert_near):
    traffic = boot.run.traffic("step.end") - boot.run.traffic("step.start")
    before, after = boot.run.scrape("bursts.end"), boot.run.scrape("step.end")
    boot.check_gauges(assert_near, metrics_of(boot.machine), after, traffic)
    if "remote_dram_read_ratio" in boot.machine.ratios:
        remote = [each.value("pmu_remote_dram_read_ratio", socket=0) for each in (before, after)]
        assert remote[1] - remote[0] == pytest.approx(0.4, abs=0.01)


def test_no_traffic_gives_no_ratio(boot):
    idle = boot.run.between("idle.start", "idle.end")
    for metric in metrics_of(boot.machine):
        assert f"pmu_{metric}" not in idle.last.names
        assert set(idle.last.by("status", "pmu_derived_status", metric=metric)) == {"ok"}
        assert idle.last.total("pmu_derived_denominator_total", metric=metric) > 0
        assert idle.growth("pmu_derived_running_seconds_total", metric=metric) > 0


# Under a square wave this ratio swings, so that rotation gives it a sampling error. The correction
# remembers that for some rounds, so these two loads come first.
@pytest.mark.parametrize("load", ["steady", "bursts"])
def test_instructions_per_cycle(boot, load, assert_near):
    interval = boot.run.between(f"{load}.start", f"{load}.end")
    for labels, cpus in boot.scopes(interval.traffic):
        truth = interval.true_count("instructions", cpus) / interval.true_count("cycles", cpus)
        gauge = interval.last.value("pmu_instructions_per_cycle", **labels)
        assert_near(gauge, truth, PERCENT, labels)
        assert_near(interval.quotient("instructions_per_cycle", **labels), truth, PERCENT, labels)


def test_one_config_serves_every_machine(boot, assert_near):
    measurable = [metric for metric in FLEET_METRICS if metric in boot.machine.ratios]
    boot.check(assert_near, measurable, "fleet")

    scrape = boot.run.scrape("fleet.end")
    for metric in FLEET_METRICS:
        expected = "ok" if metric in measurable else "unsupported"
        assert set(scrape.by("status", "pmu_derived_status", metric=metric)) == {expected}
        assert (f"pmu_{metric}" in scrape.names) == (metric in measurable)
    assert scrape.value("pmu_exporter_read_errors_total") == 0
