"""The alerts on scenes from the lab, under Prometheus 2 and 3 and under vmalert.

tests/slow/record has the scenes' scripts.
"""

import contextlib
import re

import pytest

from harness import wait_until
from harness.recordings import load, replay
from harness.rules import (
    ALERTS,
    FILES,
    HOUR,
    RECORDS,
    expect,
    expect_alerts,
    expect_ever_fired,
    firing,
    promtool_test,
)
from harness.victoria import VictoriaMetrics, Vmalert

HIGH, MISPLACED = "PmuRemoteDramShareHigh", "PmuWorkloadMisplaced"
PREDICTED = "PmuWorkloadMisplacementPredicted"
UNIT = (
    "To keep it on one node N, set NUMAPolicy=preferred, NUMAMask=N and CPUAffinity=numa in its "
    "unit."
)
UNTRACKED = "Most remote reads come from cgroups without series; the status page lists the largest."
NEXT_NODE = (
    "node 0, 100 % of its pages are on node 1, and 100 % of its DRAM reads are remote. {cost}Move "
    "its pages now with `migratepages PID 1 0`. " + UNIT
)


def cost(percent):
    return f"That costs an estimated {percent} % of its cycles. "


def node(number, share, ending, requests="demand_data", bound="exact"):
    labels = {"metric": "remote_dram_read_ratio", "requests": requests, "bound": bound}
    labels |= {"socket": str(number), "numa_node": str(number)}
    start = f"{share} % of its DRAM reads are remote (requests: {requests}, bound: {bound}). "
    summary = f"Node {number} of a reads mostly remote memory"
    return HIGH, firing(HIGH, labels, summary=summary, description=start + ending)


def workload(name, verdict, description, kind="service", cgroup=None, alert=MISPLACED):
    cgroup = cgroup or f"/{name}.service"
    labels = {"cgroup": cgroup, "kind": kind, "name": name, "verdict": verdict}
    what = "is predicted to read mostly remote memory"
    summary = f"{name} on a {what if alert == PREDICTED else 'runs away from its memory'}"
    description = f"{name} runs on {description}"
    return alert, firing(alert, labels, summary=summary, description=description)


# All the alerts of each incident, and how they read.
INCIDENTS = {
    # Node 0 is healthy and twice as busy, so the host as a whole is at 23 %.
    "two-nodes/misplaced": [
        node(1, 70, cost(5) + "About 100 % of the remote reads come from postgresql@15-main."),
        workload(
            "postgresql@15-main",
            "memory_elsewhere",
            "node 1, 80 % of its pages are on node 0, and 86 % of its DRAM reads are remote. "
            f"{cost(8)}Move its pages now with `migratepages PID 0 1`. {UNIT}",
        ),
    ],
    "two-nodes/misplaced-unmeasured": [
        workload(
            "postgresql@15-main",
            "memory_elsewhere",
            "node 1, 80 % of its pages are on node 0, so 80 % of its DRAM reads are expected to be "
            f"remote. That is not measured. Move its pages now with `migratepages PID 0 1`. {UNIT}",
            alert=PREDICTED,
        ),
    ],
    # Beside the culprit, a service has its memory elsewhere but reads none of it.
    "two-nodes/untracked": [node(1, 100, cost(5) + UNTRACKED)],
    "two-nodes/crossed": [
        node(0, 100, cost(6) + "About 100 % of the remote reads come from web-1."),
        node(1, 100, cost(11) + "About 100 % of the remote reads come from web-1."),
        workload(
            "web-1",
            "spans_nodes",
            "several nodes, its pages are on several nodes, and 100 % of its DRAM reads are "
            f"remote. {cost(14)}Keep each thread on the node of its data, or run one instance on "
            "each node. To keep it on one node N, use `virsh numatune --nodeset N`, and `virsh "
            "vcpupin` with that node's CPUs.",
            kind="vm",
            cgroup=r"/machine-qemu\x2d1\x2dweb\x2d1.scope",
        ),
    ],
    "full-node/crowded": [
        node(1, 100, cost(24) + "About 100 % of the remote reads come from 0123456789ab."),
        workload(
            "0123456789ab",
            "node_full",
            "node 1, 100 % of its pages are on node 0, and 100 % of its DRAM reads are remote. "
            f"{cost(23)}Node 1 has no room for its pages: make room there, or run it where its "
            "pages are. To keep it on one node N, run it with --cpuset-mems=N and that node's "
            "--cpuset-cpus.",
            kind="container",
            cgroup=f"/docker-{'0123456789abcdef' * 4}.scope",
        ),
    ],
    # The pages are on the socket's other node, which remote_dram_read_ratio takes for local here.
    "intel-clusters/next-node": [
        workload("search", "memory_elsewhere", NEXT_NODE.format(cost=cost(7))),
    ],
    # This CPU cannot measure the cost.
    "amd-nodes/next-node": [
        node(0, 100, "About 100 % of the remote reads come from search.", "demand_fills", "upper"),
        workload("search", "memory_elsewhere", NEXT_NODE.format(cost="")),
    ],
    "steady/stepped": [node(1, 78, cost(7) + UNTRACKED)],
}

# What else goes wrong, and the minutes within which its one alert fires.
FAULTS = {
    "steady/starved": ("PmuCountersStarved", 16),
    "steady/denied": ("PmuCountersDenied", 6),
    "steady/stuck": ("PmuCountersFailing", 16),
    "steady/bad-reload": ("PmuConfigReloadFailed", 6),
    "steady/overflow": ("PmuCgroupsIncomplete", 31),
    "steady/paused": ("PmuExporterPaused", 365),
}

# The highest remote share of a node with real traffic, to a tenth. Without one, a scene would be
# quiet for another reason.
HEALTHY = {
    "steady/calm": 0.4,
    "two-nodes/mended": 0,
    "two-nodes/unpinned": 0.5,
    "two-nodes/unpinned-unmeasured": None,
    "intel-clusters/unpinned": 0.5,
    "amd-nodes/unpinned": 0.75,
    "knights-landing/stepped": 0.6,
}
SCENES = [*INCIDENTS, *FAULTS, *HEALTHY]
WHOLE = "whole-host/mended"  # It has the series that only the dashboards' rules read.


def series(*phases, **options):
    def spell(before, value):
        return repr(value) if value is not None else "_" if before is None else "stale"

    return [
        {"series": name, "values": " ".join(map(spell, [None, *samples], samples))}
        for name, samples in replay(phases, **options).items()
    ]


@pytest.mark.parametrize("scene", INCIDENTS)
def test_an_incident_fires_its_alerts_and_no_others(tmp_path, scene):
    alerts = {alert for alert, _ in INCIDENTS[scene]}
    minute = 35 if PREDICTED in alerts else 20
    promtool_test(
        tmp_path,
        series((scene, 35)),
        alert_rule_test=[
            expect_alerts(alert, minute, *(it for name, it in INCIDENTS[scene] if name == alert))
            for alert in alerts
        ],
        promql_expr_test=[expect_ever_fired([], 14), expect_ever_fired(alerts, 35)],
    )


def test_the_alerts_end_after_the_remedy(tmp_path):
    now = 'group by (alertname) (ALERTS{alertstate="firing"})'
    promtool_test(
        tmp_path,
        series(("two-nodes/misplaced", 20), ("two-nodes/mended", 5)),
        promql_expr_test=[
            expect(now, "alertname", {HIGH: 1, MISPLACED: 1}, 20),
            expect(now, "alertname", {}, 23),
        ],
    )


@pytest.mark.parametrize("scene", FAULTS)
def test_a_fault_fires_its_alert_and_no_other(tmp_path, scene):
    alert, minutes = FAULTS[scene]
    checks = [expect_ever_fired([alert], minutes)]
    promtool_test(tmp_path, series((scene, minutes)), promql_expr_test=checks)


def test_a_storm_of_bus_locks(tmp_path):
    checks = [expect_ever_fired(["PmuBusLockStorm"], 15)]
    storm = series(("steady/calm", 15), with_bus_locks=True)
    promtool_test(tmp_path, storm, promql_expr_test=checks)


def test_a_host_that_comes_unpinned_has_regressed(tmp_path):
    phases = ("two-nodes/mended", 7 * HOUR), ("two-nodes/unpinned", 45)
    checks = [expect_ever_fired(["PmuLocalityRegression"], 7 * HOUR + 45)]
    promtool_test(tmp_path, series(*phases), promql_expr_test=checks)


@pytest.mark.parametrize("scene", HEALTHY)
def test_a_healthy_host_stays_quiet(tmp_path, scene):
    highest = """max by (instance) (round(
        numa_node:pmu_derived:ratio_rate5m{metric="remote_dram_read_ratio"}
        and numa_node:pmu_derived_denominator:rate5m > 1e6, 0.05))"""
    shares = {} if HEALTHY[scene] is None else {"a": HEALTHY[scene]}
    checks = [expect(highest, "instance", shares), expect_ever_fired([], 40)]
    promtool_test(tmp_path, series((scene, 40)), promql_expr_test=checks)


def test_every_alert_but_one_has_a_scene():
    """A host that is down sends nothing to record."""
    seen = {alert for alerts in INCIDENTS.values() for alert, _ in alerts}
    seen |= {alert for alert, _ in FAULTS.values()} | {"PmuBusLockStorm", "PmuLocalityRegression"}
    assert set(ALERTS) - seen == {"PmuExporterDown"}


def test_the_rules_read_only_series_that_the_exporter_has():
    rules = [*RECORDS.values(), *ALERTS.values()]
    text = " ".join(it["expr"] + it.get("annotations", {}).get("description", "") for it in rules)
    used = set(re.findall(r"(?<![\w:])pmu_\w+", text)) - {"pmu_exporter"}  # The job.
    recorded = {name.partition("{")[0] for scene in [*SCENES, WHOLE] for name in load(scene)}
    assert len(used) > 20 and used - recorded == set()


@pytest.fixture(scope="module")
def vmalert(tmp_path_factory):
    """Each scene is a host of one fleet, and lasts from 15 minutes ago to as far ahead."""
    folder = tmp_path_factory.mktemp("victoria")
    with contextlib.ExitStack() as stack:

        def start(server):
            stack.callback(server.stop)
            server.wait_until_listening()
            return server

        storage = start(VictoriaMetrics(folder))
        for scene in SCENES:
            storage.add(replay([(scene, 30)], instance=scene), minutes_ago=15)
        whole = replay([(WHOLE, 30)], instance=WHOLE)
        of_sockets = {it: whole[it] for it in whole if re.search("energy|link|dram_read_lat", it)}
        storage.add(of_sockets, minutes_ago=15)
        storage.flush()
        yield start(Vmalert(folder, storage, FILES))


@pytest.mark.xdist_group("vmalert")
def test_vmalert_raises_the_same_alerts_in_the_same_words(vmalert):
    """They are pending, since vmalert cannot skip time."""
    wanted = {(scene, alert) for scene, (alert, _) in FAULTS.items()}
    for scene, alerts in INCIDENTS.items():
        wanted |= {(scene, name, it["exp_annotations"]["description"]) for name, it in alerts}

    def raised():
        found = set()
        for alert in vmalert.alerts():
            key = alert["labels"]["instance"], alert["name"]
            found.add(key if key[0] in FAULTS else (*key, alert["annotations"]["description"]))
        return found

    with contextlib.suppress(AssertionError):  # The comparison below says more.
        wait_until(lambda: raised() == wanted, "the alerts", interval=1)
    assert raised() == wanted


@pytest.mark.xdist_group("vmalert")
def test_vmalert_records_every_rule(vmalert):
    def lacking():
        rules = vmalert.rules()
        assert [(it["name"], it["lastError"]) for it in rules if it["lastError"]] == []
        recorded = {it["name"] for it in rules if it["lastSamples"] > 0}
        return {name for name in RECORDS if name not in recorded and "offset1h" not in name}

    with contextlib.suppress(AssertionError):
        wait_until(lambda: not lacking(), "the rules", interval=1)
    assert lacking() == set()
