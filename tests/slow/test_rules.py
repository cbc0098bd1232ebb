"""The shipped rules and alerts on made-up series. test_alerts.py has those from the lab."""

import re

import pytest

from harness import ROOT
from harness.process import run
from harness.rules import (
    ALERTS,
    CONF,
    HOUR,
    RECORDS,
    expect,
    expect_alerts,
    expect_ever_fired,
    firing,
    promtool_test,
    promtools,
    selector,
)

REMOTE = "remote_dram_read_ratio"
DEMAND = {"metric": REMOTE, "requests": "demand_data", "bound": "exact"}
M = 1_000_000


def gauge(name, /, values=f"1x{HOUR}", instance="a", **labels):
    labels = {"job": "pmu_exporter", "instance": instance, **labels}
    return [{"series": selector(name, labels), "values": values}]


def counter(name, rate, minutes=HOUR, **labels):
    """The rate is per second, or a list with one for each minute. None is a missing sample."""
    total, values = 0, ["0"]
    for per_second in rate if isinstance(rate, list) else [rate] * minutes:
        total += 60 * (per_second or 0)
        values.append("stale" if per_second is None else str(int(total)))
    return gauge(name, " ".join(values), **labels)


def reads(remote, dram, family="pmu_derived", **labels):
    return [
        *counter(f"{family}_numerator_total", remote, metric=REMOTE, **labels),
        *counter(f"{family}_denominator_total", dram, metric=REMOTE, **labels),
    ]


def info(values=f"1x{24 * HOUR}", **labels):
    return gauge("pmu_derived_info", values, **{**DEMAND, "expr": "a / b", **labels})


def cpu(microarchitecture, values=f"1x{HOUR}", **labels):
    names = {"cpu_id": microarchitecture, "model_name": "", "microarchitecture": microarchitecture}
    return gauge("pmu_cpu_info", values, **names, **labels)


def services(**remote_rates):
    series = gauge("pmu_cgroup_status", status="ok")
    for name, rate in remote_rates.items():
        series += reads(rate, 10 * M, "pmu_cgroup_derived", cgroup=f"/{name}")
    return series


def one_host_per_aggregate():
    """The same two CPUs: 10 % of 30 M reads and 70 % of 10 M make 25 %, where the mean is 40 %."""
    series = reads(10 * M, 40 * M, instance="host") + info(instance="host")
    scope_labels = ("socket", "numa_node", "core", "cpu")
    for depth, name in enumerate(scope_labels, 1):
        first, second = (dict.fromkeys(scope_labels[:depth], n) for n in (0, 1))
        series += reads(3 * M, 30 * M, instance=name, **first)
        series += reads(7 * M, 10 * M, instance=name, **second) + info(instance=name)
    return series


def hybrid(efficiency_requests):
    return [
        *reads(3 * M, 30 * M, core_type="performance"),
        *reads(7 * M, 10 * M, core_type="efficiency"),
        *info(core_type="performance"),
        *info(core_type="efficiency", requests=efficiency_requests),
        *services(db=5 * M),
    ]


def in_rounds(name, rate, first_minute=0, **labels):
    """A total that moves once in a round of 42 s."""
    values = (str(rate * 42 * (60 * minute // 42)) for minute in range(first_minute, HOUR))
    return gauge(name, "_ " * first_minute + " ".join(values), **labels)


def steady_host_with_long_rounds():
    covered = "pmu_derived_covered_seconds_total"
    return [
        *(info() + in_rounds(covered, 1, metric=REMOTE)),
        *in_rounds("pmu_derived_numerator_total", 500, metric=REMOTE, socket=0, numa_node=0),
        *in_rounds("pmu_cgroup_derived_numerator_total", 200, metric=REMOTE, cgroup="/db"),
        *in_rounds(covered, 1, metric="memory_bandwidth"),
        *in_rounds("pmu_memory_read_bytes_total", 300, socket=0),
    ]


def nodes(sockets, per_socket, share, **labels):
    series = []
    for node in range(sockets * per_socket):
        series += reads(share * 10 * M, 10 * M, socket=node // per_socket, numa_node=node, **labels)
    return series


def stalls(share, **labels):
    labels = {"metric": "memory_stall_ratio", **labels}
    return [
        *counter("pmu_derived_numerator_total", share * 1000 * M, **labels),
        *counter("pmu_derived_denominator_total", 1000 * M, **labels),
        *info(metric="memory_stall_ratio", requests="all"),
    ]


NODE, HOST, MICROARCHITECTURE, FLEET, CGROUP = (
    f"{level}:pmu_derived:ratio_rate5m"
    for level in ("numa_node", "instance", "microarchitecture", "fleet", "cgroup")
)
AGGREGATES = ("host", "socket", "numa_node", "core", "cpu")

RULE_CASES = {
    "every aggregate gives the same host ratio": (
        one_host_per_aggregate(),
        expect(HOST, "instance", dict.fromkeys(AGGREGATES, 0.25)),
        expect(NODE + '{numa_node="1"}', "instance", dict.fromkeys(AGGREGATES[2:], 0.7)),
    ),
    "the CPUs of a node are summed": (
        reads(3 * M, 30 * M, numa_node=0, core=0, cpu=0)
        + reads(7 * M, 10 * M, numa_node=0, core=2, cpu=2)
        + info(),
        expect(NODE, "numa_node", {0: 0.25}),
    ),
    "only comparable hosts are combined": (
        [
            *(reads(3 * M, 30 * M) + info() + cpu("x")),
            *reads(7 * M, 10 * M, instance="b"),
            *(info(instance="b", expr="c / d") + cpu("y", instance="b")),
            *(reads(9 * M, 10 * M, instance="c") + info(instance="c", requests="all_data")),
            *(reads(6 * M, 10 * M, instance="d") + info(instance="d", bound="lower")),
            *cpu("x", instance="c"),
        ],
        expect(FLEET + '{bound="exact"}', "requests", {"demand_data": 0.25, "all_data": 0.9}),
        expect(FLEET + '{requests="demand_data"}', "bound", {"exact": 0.25, "lower": 0.6}),
        expect(
            MICROARCHITECTURE + '{microarchitecture="x"}',
            "requests",
            {"demand_data": 0.1, "all_data": 0.9},
        ),
    ),
    "comparable kinds of core are combined": (
        hybrid("demand_data"),
        expect(HOST, "requests", {"demand_data": 0.25}),
        expect(NODE, "core_type", {"performance": 0.1, "efficiency": 0.7}),
        expect(CGROUP, "cgroup", {"/db": 0.5}),
    ),
    "other kinds of core stay apart": (
        hybrid("all_data"),
        expect(HOST, "requests", {"demand_data": 0.1, "all_data": 0.7}),
        expect(CGROUP, "cgroup", {}),
    ),
    "a changed definition is left out for 5 m, even if the old one is never marked stale": (
        [
            *reads([1 * M] * 10 + [6 * M] * 20, 10 * M),
            *(info("1x10") + info("_x11 1x20", requests="all_data")),
            *(cpu("x", "1x10") + cpu("y", "_x11 1x20") + services(db=5 * M)),
            *(reads(2 * M, 10 * M, instance="b") + info(instance="b") + cpu("x", instance="b")),
        ],
        expect(HOST, "instance", {"a": 0.1, "b": 0.2}, minute=10),
        expect(HOST, "instance", {"b": 0.2}, minute=12),
        expect(MICROARCHITECTURE, "microarchitecture", {"x": 0.2}, minute=12),
        expect(CGROUP, "cgroup", {}, minute=12),
        expect(FLEET, "requests", {"demand_data": 0.2, "all_data": 0.6}, minute=17),
        expect(MICROARCHITECTURE, "microarchitecture", {"x": 0.2, "y": 0.6}, minute=17),
    ),
    "a ratio ends when its counting does": (
        reads([5 * M] * 9 + [None], [10 * M] * 9 + [None]) + info(),
        expect(HOST, "instance", {"a": 0.5}, minute=9),
        expect(HOST, "instance", {}, minute=10),
    ),
    "no traffic gives no ratio": (
        reads(0, 0) + info(),
        expect("instance:pmu_derived_denominator:rate5m", "instance", {"a": 0}),
        expect(HOST, "instance", {}),
    ),
    "one host name in two clusters": (
        [
            *(reads(3 * M, 30 * M, cluster="p") + info(cluster="p") + cpu("x", cluster="p")),
            *(reads(7 * M, 10 * M, cluster="q") + info(cluster="q") + cpu("x", cluster="q")),
        ],
        expect(HOST, "cluster", {"p": 0.1, "q": 0.7}),
        expect(MICROARCHITECTURE, "microarchitecture", {"x": 0.25}),
    ),
    "long rounds make no rate jitter": (
        steady_host_with_long_rounds(),
        *(
            expect(f"{rule}:rate5m", "instance", {"a": rate}, minute)
            for minute in range(10, 17)
            for rule, rate in {
                "instance:pmu_derived_numerator": 500,
                "cgroup:pmu_derived_numerator": 200,
                "instance:pmu_memory_read_bytes": 300,
            }.items()
        ),
    ),
    "an upgrade or a downgrade does not disturb a rate": (
        [
            *(reads(500, 1000) + info()),
            *counter("pmu_derived_covered_seconds_total", [1] * 9 + [None], metric=REMOTE),
            *(reads(500, 1000, instance="b") + info(instance="b")),
            *gauge("pmu_derived_covered_seconds_total", "_x10 0+60x20", "b", metric=REMOTE),
        ],
        *(
            expect("instance:pmu_derived_numerator:rate5m", "instance", {"a": 500, "b": 500}, at)
            for at in range(9, 17)
        ),
    ),
    "chance goes by sockets, and by nodes where those are remote": (
        [
            *(nodes(4, 1, 0.1) + info()),
            *(nodes(2, 2, 0.1, instance="b") + info(instance="b")),
            *(nodes(2, 4, 0.1, instance="c") + info(instance="c", bound="upper")),
            *(reads(1, 10, instance="d") + info(instance="d")),
        ],
        expect(
            "instance:pmu_interleaved_remote_ratio:expected",
            "instance",
            {"a": 0.75, "b": 0.5, "c": 0.875, "d": 0.5},
        ),
    ),
    "a node's cost needs its stalls": (
        nodes(2, 1, 0.5) + info() + stalls(0.3, socket=1, numa_node=1),
        expect("numa_node:pmu_estimated_remote_stall_ratio:rate5m", "numa_node", {1: 0.1}),
    ),
    "trust is that of the worst scope": (
        [
            *gauge("pmu_derived_standard_error", "0.01x20", metric=REMOTE, socket=0),
            *gauge("pmu_derived_standard_error", "0.03x20", metric=REMOTE, socket=1),
            *gauge("pmu_derived_coverage_ratio", "0.25x20", metric=REMOTE, socket=0),
            *gauge("pmu_derived_coverage_ratio", "0.5x20", metric=REMOTE, socket=1),
        ],
        expect("instance:pmu_derived_standard_error:max", "instance", {"a": 0.03}),
        expect("instance:pmu_derived_coverage_ratio:min", "instance", {"a": 0.25}),
    ),
    "bandwidth adds up with and without sockets": (
        [
            *counter("pmu_memory_read_bytes_total", 300, socket=0),
            *counter("pmu_memory_read_bytes_total", 200, socket=1),
            *counter("pmu_memory_read_bytes_total", 70, instance="b"),
            *counter("pmu_memory_written_bytes_total", 40, socket=0),
        ],
        expect("instance:pmu_memory_read_bytes:rate5m", "instance", {"a": 500, "b": 70}),
        expect("instance:pmu_memory_written_bytes:rate5m", "instance", {"a": 40}),
    ),
}


@pytest.mark.parametrize("name", RULE_CASES)
def test_recording_rules(tmp_path, name):
    series, *expectations = RULE_CASES[name]
    promtool_test(tmp_path, series, promql_expr_test=expectations)


def step(hours, before, after, dram_before=10 * M, dram_after=10 * M):
    """A host whose remote share changes after some hours."""
    dram = [dram_before] * hours * HOUR + [dram_after] * HOUR
    shares = [before] * hours * HOUR + [after] * HOUR
    return reads([share * rate for share, rate in zip(shares, dram)], dram) + info()


def bus_locks(rate):
    name, event = "pmu_events_total", "builtin.bus_locks"
    return counter(name, rate, event=event, socket=0) + counter(name, rate, event=event, socket=1)


def status(name, values=f"1x{HOUR}", event="cycles"):
    return gauge("pmu_event_status", values, event=event, status=name)


def workload(verdict, kind="service", cpus=2, pages=(92, 8), seen=f"1x{HOUR}", **names):
    """It runs on node 1."""
    db = {"cgroup": "/db"}
    return [
        *gauge("pmu_cgroup_info", kind=kind, name="db", **names, **db),
        *gauge("pmu_cgroup_placement_info", seen, verdict=verdict, **db),
        *gauge("pmu_cgroup_expected_remote_ratio", f"{pages[0] / 100}x60", **db),
        *counter("pmu_cgroup_cpu_seconds_total", 0, numa_node=0, **db),
        *counter("pmu_cgroup_cpu_seconds_total", cpus, numa_node=1, **db),
        *gauge("pmu_cgroup_memory_bytes", f"{pages[0] - 2}x60", numa_node=0, type="anon", **db),
        *gauge("pmu_cgroup_memory_bytes", "2x60", numa_node=0, type="file", **db),
        *gauge("pmu_cgroup_memory_bytes", f"{pages[1]}x60", numa_node=1, type="anon", **db),
    ]


def cost(share):
    return gauge("pmu_cgroup_estimated_remote_stall_ratio", f"{share}x60", cgroup="/db")


def high_share(series, ending="", where="", **scope):
    start = "78 % of its DRAM reads are remote (requests: demand_data, bound: exact)."
    alert, summary = "PmuRemoteDramShareHigh", where + "a reads mostly remote memory"
    expected = firing(alert, DEMAND | scope, summary=summary, description=start + ending)
    return alert, series + info(), 20, expected


def misplaced(series, description, verdict="memory_elsewhere", kind="service", **names):
    labels = {"cgroup": "/db", "name": "db", "kind": kind, "verdict": verdict, **names}
    alert, summary = "PmuWorkloadMisplaced", "db on a runs away from its memory"
    expected = firing(alert, labels, summary=summary, description=description)
    return alert, series + info(), 25, expected


def plain(alert, series, minute, description=None, labels=None):
    annotations = {"description": description} if description else {}
    return alert, series, minute, firing(alert, labels, **annotations)


RELOAD = "pmu_exporter_config_last_reload_successful"
FINDING = (
    "db runs on node 1, 92 % of its pages are on node 0, and 78 % of its DRAM reads are remote. "
)
MOVE = "Move its pages now with `migratepages PID 0 1`. To keep it on one node N, "
UNIT = "set NUMAPolicy=preferred, NUMAMask=N and CPUAffinity=numa in its unit."
POD = {"k8s_namespace": "shop", "k8s_pod": "db-0", "k8s_container": "postgres"}

# The alert, its series, the minute at which it fires, and how it then reads.
FIRING = {
    "a host without scopes": high_share(reads(7.8 * M, 10 * M) + cpu("x")),
    "a node beside a busier, healthy one": high_share(
        reads(2 * M, 40 * M, socket=0, numa_node=0) + reads(7.8 * M, 10 * M, socket=1, numa_node=1),
        where="Node 1 of ",
        socket="1",
        numa_node="1",
    ),
    "a socket, where there is no finer scope": high_share(
        reads(2 * M, 40 * M, socket=0) + reads(7.8 * M, 10 * M, socket=1) + stalls(0.2, socket=1),
        " That costs an estimated 9 % of its cycles.",
        where="Socket 1 of ",
        socket="1",
    ),
    "a version 1.0 exporter, which has only paths": high_share(
        reads(7.8 * M, 10 * M) + services(web=1 * M, db=3 * M),
        " About 75 % of the remote reads come from /db.",
    ),
    "a workload is named although the rest reads more": high_share(
        [
            *(reads(7.8 * M, 10 * M) + services(db=3 * M) + workload("local")),
            *reads(7 * M, 10 * M, "pmu_cgroup_derived", cgroup="other"),
        ],
        " About 30 % of the remote reads come from db. Most remote reads come from cgroups "
        "without series; the status page lists the largest.",
    ),
    "a service": misplaced(
        workload("memory_elsewhere") + services(db=7.8 * M), FINDING + MOVE + UNIT
    ),
    "a pod": misplaced(
        workload("memory_elsewhere", "pod", **POD) + services(db=7.8 * M),
        FINDING + MOVE + "make the pod Guaranteed with whole CPUs, and give the kubelet the static "
        "CPU and memory managers and the topology policy single-numa-node.",
        kind="pod",
        **POD,
    ),
    "a job": misplaced(
        workload("memory_elsewhere", "job") + services(db=7.8 * M),
        FINDING + MOVE + "start its steps with `srun --cpu-bind=ldoms --mem-bind=local`.",
        kind="job",
    ),
    "a modest share that costs much": misplaced(
        workload("memory_elsewhere", "other", pages=(30, 70)) + services(db=3 * M) + cost(0.1),
        "db runs on node 1, only 70 % of its pages are on node 1, and 30 % of its DRAM reads are "
        "remote. That costs an estimated 10 % of its cycles. Move its pages now with `migratepages "
        "PID all 1`. To keep it on one node N, start it under `numactl --cpunodebind=N "
        "--preferred=N`.",
        kind="other",
    ),
    "a verdict that flaps": misplaced(
        [
            *workload("node_full", seen="1 stale _ _ " * 15),
            *workload("memory_elsewhere", seen="stale 1 1 1 " * 15)[1:2],
            *services(db=7.8 * M),
        ],
        FINDING + "Node 1 has no room for its pages: make room there, or run it where its pages "
        "are. To keep it on one node N, " + UNIT,
        verdict="node_full",
    ),
    "regression": plain(
        "PmuLocalityRegression",
        step(7, 0.05, 0.3),
        7 * HOUR + 40,
        "A further 25% of its DRAM reads are remote, compared with the day before.",
        DEMAND,
    ),
    "bus locks over all sockets": plain(
        "PmuBusLockStorm",
        bus_locks(750),
        20,
        "It takes 1.5k bus locks a second; each holds up every core.",
    ),
    "bus locks of one workload": plain(
        "PmuBusLockStorm",
        [
            *(bus_locks(750) + workload("local")),
            *counter("pmu_cgroup_events_total", 500, cgroup="/db", event="builtin.bus_locks"),
            *counter("pmu_cgroup_events_total", 1000, cgroup="other", event="builtin.bus_locks"),
        ],
        20,
        "It takes 1.5k bus locks a second; each holds up every core. db takes 500.",
    ),
    "starved, then partial": plain(
        "PmuCountersStarved",
        status("starved", "1x9 stale") + status("partial", "_x10 1x20"),
        16,
        "Events and metrics that miss some or all CPUs: 1.",
    ),
    "a starved metric whose events count": plain(
        "PmuCountersStarved",
        status("ok") + gauge("pmu_derived_status", metric=REMOTE, status="starved"),
        16,
        "Events and metrics that miss some or all CPUs: 1.",
    ),
    "denied, once per host": plain(
        "PmuCountersDenied",
        status("denied") + status("denied", event="instructions"),
        6,
        "Events that the kernel refuses: 2.",
    ),
    "error": plain("PmuCountersFailing", status("error"), 16, "Events that fail: 1."),
    "a counter that stands still": plain(
        "PmuCountersFailing",
        status("implausible") + status("ok", event="instructions"),
        16,
        "Events that fail: 1.",
    ),
    "failed reload": plain("PmuConfigReloadFailed", gauge(RELOAD, "1 0x20"), 7),
    "left paused": plain("PmuExporterPaused", gauge("pmu_exporter_paused", "1x400"), 365),
    "lost records": plain("PmuCgroupsIncomplete", gauge("pmu_cgroup_coverage_ratio", ".5x40"), 31),
    "too many cgroups": plain("PmuCgroupsIncomplete", gauge("pmu_exporter_cgroups_overflow"), 31),
    "down": plain("PmuExporterDown", gauge("up", "0x20"), 11),
}

# Series under which no alert fires at any time, and for how many hours they run.
QUIET = {
    "a low share": (reads(2 * M, 10 * M) + info(), 1),
    "a high share on an idle host": (reads(90_000, 100_000) + info(), 1),
    "a high share for ten minutes": (reads([9 * M] * 10 + [0] * 50, 10 * M) + info(), 1),
    "a high share on one nearly idle node": (
        reads(1 * M, 30 * M, numa_node=0) + reads(200_000, 200_000, numa_node=1) + info(),
        1,
    ),
    "two sockets, unpinned": (nodes(2, 1, 0.55) + info(), 1),
    "four sockets, unpinned": (nodes(4, 1, 0.78) + info(), 1),
    "a high share that costs nothing": (reads(9 * M, 10 * M) + info() + stalls(0.02), 1),
    "far quadrants on Knights Landing": (reads(8 * M, 10 * M) + info() + cpu("knights-landing"), 1),
    "a local workload": (workload("local"), 1),
    "a misplaced workload that hardly runs": (workload("memory_elsewhere", cpus=0.1), 1),
    "a workload that spans nodes and is not measured": (workload("spans_nodes"), 1),
    "a workload that spans nodes by chance": (
        workload("spans_nodes") + services(db=5.5 * M) + cost(0.15) + info(),
        1,
    ),
    "a misplaced workload that it costs nothing": (
        workload("memory_elsewhere") + services(db=9 * M) + cost(0.01) + info(),
        1,
    ),
    "a modest share of unknown cost": (
        workload("memory_elsewhere") + services(db=3 * M) + info(),
        1,
    ),
    "a modest predicted share": (workload("memory_elsewhere", pages=(30, 70)), 1),
    "a steady share": (step(7, 0.3, 0.3), 8),
    "an improvement": (step(7, 0.35, 0.05), 8),
    "a rise on a host with a short past": (step(2, 0.05, 0.3), 3),
    "a rise on a host that was idle": (step(7, 0.05, 0.3, dram_before=1000), 8),
    "a rise on a host that fell idle": (step(7, 0.05, 0.3, dram_after=1000), 8),
    "a few bus locks": (bus_locks(50), 1),
    "counters lent for ten minutes": (status("starved", "1x10 stale"), 1),
    "denied until the next restart": (status("denied", "1x2 stale"), 1),
    "a passing error": (status("error", "1x5 stale"), 1),
    "a counter that stood still for a while": (status("implausible", "1x5 stale"), 1),
    "a host that has nothing to count with": (status("no_pmu") + status("unsupported"), 1),
    "a reload that is mended at once": (gauge(RELOAD, "1 0 0 1x57"), 1),
    "a short pause": (gauge("pmu_exporter_paused", "1x60 0x360"), 7),
    "well tracked cgroups": (
        gauge("pmu_cgroup_coverage_ratio", ".99x60")
        + gauge("pmu_exporter_cgroups_overflow", "0x60"),
        1,
    ),
    "a restart, and another job that is down": (
        gauge("up", "1 0 0 1x57") + gauge("up", "0x60", job="node"),
        1,
    ),
}


@pytest.mark.parametrize("name", FIRING)
def test_alert_fires(tmp_path, name):
    alert, series, minute, expected = FIRING[name]
    promtool_test(tmp_path, series, alert_rule_test=[expect_alerts(alert, minute, expected)])


@pytest.mark.parametrize("name", QUIET)
def test_alerts_stay_quiet(tmp_path, name):
    series, hours = QUIET[name]
    promtool_test(tmp_path, series, promql_expr_test=[expect_ever_fired([], hours * HOUR)])


def rules_read_by(rule):
    """The baseline reads only results that are an hour old, so it adds no lag."""
    names = set(re.findall(r"\w+:\w+:\w+", str([rule["expr"], rule.get("annotations")])))
    return [RECORDS[name] for name in names if "offset1h" not in name]


def chain_length(rule):
    return 1 + max(map(chain_length, rules_read_by(rule)), default=0)


def test_chains_of_rules_are_short():
    """In vmalert, each link lags an interval."""
    lengths = {name: chain_length(rule) for name, rule in RECORDS.items() if "offset1h" not in name}
    assert lengths["fleet:pmu_derived:ratio_rate5m"] == 2
    assert [name for name, length in lengths.items() if length > 2] == []


def test_advice_for_systemd_comes_with_advice_for_a_pod():
    texts = [rule["annotations"]["runbook"] for rule in ALERTS.values()]
    for_systemd = [text for text in texts if re.search("systemctl|journal| unit", text)]
    assert for_systemd
    assert [text for text in for_systemd if not re.search(r"kubectl|\bpod\b", text)] == []


def test_each_alert_leads_to_its_section_of_the_runbook():
    sections = re.findall(r"^## (Pmu\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert sorted(sections) == sorted(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook_url"].endswith(f"/docs/runbook.md#{name.lower()}")
        assert rule["annotations"]["runbook"]


def test_promtool_accepts_the_shipped_config():
    for promtool in promtools():
        run(promtool, "check", "config", "--lint=all", "--lint-fatal", CONF / "prometheus.yml")
