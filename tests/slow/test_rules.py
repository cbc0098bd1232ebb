"""The shipped rules and alerts under `promtool test rules`, on made-up series."""

import json
import re

import pytest
import yaml

from harness import ROOT
from harness.process import run, write_file

CONF = ROOT / "conf/prometheus"
ALERTS = {
    rule["alert"]: rule
    for group in yaml.safe_load((CONF / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
}
REMOTE = "remote_dram_read_ratio"
DEMAND = {"metric": REMOTE, "requests": "demand_data", "bound": "exact"}
HOUR = 60  # Samples are a minute apart.
M = 1_000_000


def selector(name, labels):
    return name + "{" + ",".join(f"{key}={json.dumps(str(v))}" for key, v in labels.items()) + "}"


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


def promtool_test(folder, series, **checks):
    content = {
        "rule_files": [str(CONF / "rules.yml"), str(CONF / "alerts.yml")],
        "evaluation_interval": "1m",
        "group_eval_order": [
            "pmu_exporter",
            "pmu_exporter_baseline",
            "pmu_exporter_locality",
            "pmu_exporter_health",
        ],
        "tests": [{"interval": "1m", "input_series": series, **checks}],
    }
    run("promtool", "test", "rules", write_file(folder / "test.yml", content))


def expect(expr, by, values, minute=10):
    """`values` maps each value of the label `by` to the result; several for it fail the test."""
    result = f"round({expr}, 0.0001) * on ({by}) group by ({by}) ({expr})"
    samples = [{"labels": selector("", {by: key}), "value": v} for key, v in values.items()]
    return {"expr": result, "eval_time": f"{minute}m", "exp_samples": samples}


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


def workload(verdict, kind="service", cpus=2):
    """It runs on node 1, and has 92 % of its pages on node 0."""
    db = {"cgroup": "/db"}
    return [
        *gauge("pmu_cgroup_info", kind=kind, name="db", **db),
        *gauge("pmu_cgroup_placement_info", verdict=verdict, **db),
        *gauge("pmu_cgroup_expected_remote_ratio", ".92x60", **db),
        *counter("pmu_cgroup_cpu_seconds_total", 0, numa_node=0, **db),
        *counter("pmu_cgroup_cpu_seconds_total", cpus, numa_node=1, **db),
        *gauge("pmu_cgroup_memory_bytes", "90x60", numa_node=0, type="anon", **db),
        *gauge("pmu_cgroup_memory_bytes", "2x60", numa_node=0, type="file", **db),
        *gauge("pmu_cgroup_memory_bytes", "8x60", numa_node=1, type="anon", **db),
    ]


RELOAD = "pmu_exporter_config_last_reload_successful"
HIGH = "60% of its DRAM reads are remote (requests: demand_data, bound: exact)."

# The alert, its series, the minute at which it fires, and its description unless that is fixed.
FIRING = {
    "high share": ("PmuRemoteDramShareHigh", reads(6 * M, 10 * M) + info() + cpu("x"), 20, HIGH),
    "high share, naming the service": (
        "PmuRemoteDramShareHigh",
        reads(6 * M, 10 * M) + info() + services(web=1 * M, db=5 * M),
        20,
        HIGH + " The cgroup with most is /db.",
    ),
    "a service whose memory is elsewhere": (
        "PmuWorkloadMisplaced",
        workload("memory_elsewhere") + info() + services(db=7.8 * M),
        40,
        "db runs on node 1, 92% of its pages are on node 0, and 78% of its DRAM reads are remote. "
        "Move its pages with migratepages. To keep it on one node, set NUMAPolicy=, NUMAMask= and "
        "CPUAffinity= in its unit.",
    ),
    "a full node, without a PMU": (
        "PmuWorkloadMisplaced",
        workload("node_full", "vm"),
        40,
        "db runs on node 1, 92% of its pages are on node 0, so 92% of its DRAM reads are expected "
        "to be remote. Its node is full: make room there, or run it where its pages are. To keep "
        "it on one node, use virsh numatune and virsh vcpupin.",
    ),
    "a container that spans nodes": (
        "PmuWorkloadMisplaced",
        [
            *(workload("spans_nodes", "container") + info() + services(db=5 * M)),
            *gauge("pmu_cgroup_estimated_remote_stall_ratio", ".1x60", cgroup="/db"),
        ],
        40,
        "db runs on several nodes, 92% of its pages are on node 0, and 50% of its DRAM reads are "
        "remote. That costs an estimated 10% of its cycles. If it fits no single node, run one "
        "instance on each. To keep it on one node, run it with --cpuset-cpus and --cpuset-mems.",
    ),
    "regression": (
        "PmuLocalityRegression",
        step(7, 0.05, 0.3),
        7 * HOUR + 40,
        "A further 25% of its DRAM reads are remote, compared with the day before.",
    ),
    "bus locks over all sockets": (
        "PmuBusLockStorm",
        bus_locks(750),
        20,
        "It takes 1.5k bus locks a second; each holds up every core.",
    ),
    "starved, then partial": (
        "PmuCountersStarved",
        status("starved", "1x9 stale") + status("partial", "_x10 1x20"),
        16,
        "Events and metrics that miss some or all CPUs: 1.",
    ),
    "a starved metric whose events count": (
        "PmuCountersStarved",
        status("ok") + gauge("pmu_derived_status", metric=REMOTE, status="starved"),
        16,
        "Events and metrics that miss some or all CPUs: 1.",
    ),
    "denied, once per host": (
        "PmuCountersDenied",
        status("denied") + status("denied", event="instructions"),
        6,
        "Events that the kernel refuses: 2.",
    ),
    "error": ("PmuCountersFailing", status("error"), 16, "Events that fail: 1."),
    "a counter that stands still": (
        "PmuCountersFailing",
        status("implausible") + status("ok", event="instructions"),
        16,
        "Events that fail: 1.",
    ),
    "failed reload": ("PmuConfigReloadFailed", gauge(RELOAD, "1 0x20"), 7, None),
    "left paused": ("PmuExporterPaused", gauge("pmu_exporter_paused", "1x400"), 361, None),
    "lost records": ("PmuCgroupsIncomplete", gauge("pmu_cgroup_coverage_ratio", ".5x40"), 31, None),
    "too many cgroups": ("PmuCgroupsIncomplete", gauge("pmu_exporter_cgroups_overflow"), 31, None),
    "down": ("PmuExporterDown", gauge("up", "0x20"), 11, None),
}

# Series under which no alert fires at any time, and for how many hours they run.
QUIET = {
    "a low share": (reads(2 * M, 10 * M) + info(), 1),
    "a high share on an idle host": (reads(90_000, 100_000) + info(), 1),
    "a high share for ten minutes": (reads([9 * M] * 10 + [0] * 50, 10 * M) + info(), 1),
    "a high share on one nearly idle node": (
        reads(1 * M, 30 * M, numa_node=0) + reads(2 * M, 2 * M, numa_node=1) + info(),
        1,
    ),
    "far quadrants on Knights Landing": (reads(7 * M, 10 * M) + info() + cpu("knights-landing"), 1),
    "a local workload": (workload("local"), 1),
    "a misplaced workload that hardly runs": (workload("memory_elsewhere", cpus=0.1), 1),
    "a workload that spans nodes and is not measured": (workload("spans_nodes"), 1),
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
    alert, series, minute, description = FIRING[name]
    labels = {"job": "pmu_exporter", "instance": "a", **ALERTS[alert]["labels"]}
    if REMOTE in ALERTS[alert]["expr"]:
        labels |= DEMAND
    if alert == "PmuWorkloadMisplaced":
        for each in series[:2]:
            labels |= dict(re.findall(r'(\w+)="([^"]*)"', each["series"]))
    annotations = dict(ALERTS[alert]["annotations"])
    annotations["summary"] = annotations["summary"].replace("{{ $labels.instance }}", "a")
    annotations["description"] = description or annotations["description"]
    assert annotations["runbook"]

    firing = [{"exp_labels": labels, "exp_annotations": annotations}]
    promtool_test(
        tmp_path,
        series,
        alert_rule_test=[{"eval_time": f"{minute}m", "alertname": alert, "exp_alerts": firing}],
    )


@pytest.mark.parametrize("name", QUIET)
def test_alerts_stay_quiet(tmp_path, name):
    series, hours = QUIET[name]
    ever_fired = f'count_over_time(ALERTS{{alertstate="firing"}}[{hours}h])'
    promtool_test(
        tmp_path, series, promql_expr_test=[expect(ever_fired, "alertname", {}, hours * HOUR)]
    )


def test_every_alert_is_seen_firing():
    assert {alert for alert, *_ in FIRING.values()} == set(ALERTS)


def test_promtool_accepts_the_shipped_config():
    run("promtool", "check", "config", "--lint=all", "--lint-fatal", CONF / "prometheus.yml")
