"""The recommended config measures all that the dashboards, rules and runbook speak of."""

import json
import re

import pytest

from harness import ROOT
from harness.fleet import FLEET_CONFIG, fleet_config

ICE_LAKE = "GenuineIntel-6-6A"  # It measures every metric of that config.
READERS = [
    *sorted(ROOT.glob("conf/grafana/dashboards/*.json")),
    *sorted(ROOT.glob("conf/prometheus/*.yml")),
    *ROOT.glob("docs/runbook.md"),
]
MOST_SERIES_PER_CGROUP = 25


@pytest.fixture(scope="module")
def report(exporter):
    return lambda *words: json.loads(exporter(*words, "--cpu", ICE_LAKE, "--format", "json").stdout)


def entries(report, config, kind):
    plans = report("check", "--config.file", config)["plans"]
    return {entry["name"] for plan in plans for entry in plan[kind]}


def metrics_named_in(report, text):
    built_in = {metric["name"] for metric in report("metrics")["metrics"]}
    return built_in & {word.removeprefix("pmu_") for word in re.findall(r"\w+", text)}


def selected(text, family, label):
    """The values of one label in the selectors of some families. Variables are left out."""
    selectors = re.findall(family + r"\{([^}]*)\}", text.replace('\\"', '"'))
    values = re.findall(label + r'=~?"([\w.|-]+)"', ",".join(selectors))
    return {name for value in values for name in value.split("|")}


@pytest.fixture(scope="module")
def text():
    return "\n".join(path.read_text() for path in READERS)


def test_it_measures_all_that_is_read(report, text):
    metrics = metrics_named_in(report, text)
    events = selected(text, "pmu_events_total", "event")
    assert "memory_bandwidth" in metrics and "builtin.bus_locks" in events
    assert metrics - entries(report, FLEET_CONFIG, "metrics") == set()
    sets = set(re.findall(r"Needs `(\w+)` among", text))
    assert "energy" in sets and sets <= {it for it in fleet_config()["metrics"] if type(it) is str}
    assert events - entries(report, FLEET_CONFIG, "events") == set()


def test_it_splits_all_that_is_read_per_cgroup(text):
    split = fleet_config()["cgroups"]
    metrics = selected(text, r"pmu_cgroup_derived_\w+", "metric")
    events = selected(text, "pmu_cgroup_events_total", "event")
    assert "instructions_per_cycle" in metrics and events
    assert metrics | {"memory_stall_ratio"} <= set(split["metrics"])  # That one gives the cost.
    assert events <= set(split["events"])


def test_a_cgroup_has_few_series(report):
    cgroups = report("check", "--config.file", FLEET_CONFIG)["cgroups"]
    assert cgroups["series_per_cgroup"] <= MOST_SERIES_PER_CGROUP


def test_what_a_host_cannot_measure_gets_no_second_warning(exporter, services):
    command = "check", "--config.file", FLEET_CONFIG, "--format", "json"
    warnings = json.loads(exporter(*command, status=None).stdout)["warnings"]
    assert [it["cause"] for it in warnings if "no series per cgroup" in it["cause"]] == []


@pytest.mark.parametrize("example", ["fleet", "services"])
def test_the_steps_that_find_a_cause_have_their_inputs(report, example):
    config = ROOT / f"conf/examples/{example}.json"
    steps = (ROOT / "docs/locality.md").read_text().partition("## The other metrics")[0]
    assert "`read_latency_cycles`" in steps and "`cpu-migrations`" in steps
    assert metrics_named_in(report, steps) - entries(report, config, "metrics") == set()
    assert "cpu-migrations" in entries(report, config, "events")
