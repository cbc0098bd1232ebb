"""The chart and the plain manifests, without a cluster."""

import json
import re

import pytest
import yaml

from harness import ROOT
from harness.kubernetes import CHART, VERSION, helm, render
from harness.process import run

OPTIONS = {name: {"enabled": True} for name in ("podMonitor", "prometheusRule", "dashboards")}


def pod_of(values):
    return render(values)["DaemonSet", "pmu-exporter"]["spec"]["template"]


def test_helm_finds_no_fault():
    helm("lint", "--strict", CHART, values=OPTIONS)


def test_the_manifests_are_current():
    made = run(ROOT / "scripts/manifests", "--print").stdout
    assert (ROOT / "kubernetes/manifests.yaml").read_text() == made, "run scripts/manifests"


def test_a_packaged_chart_has_the_rules_and_dashboards_of_conf(tmp_path):
    helm("package", CHART, "--destination", tmp_path)
    objects = render(OPTIONS, tmp_path / f"pmu-exporter-{VERSION}.tgz")
    files = [ROOT / f"conf/prometheus/{name}.yml" for name in ("rules", "alerts")]
    groups = [group for path in files for group in yaml.safe_load(path.read_text())["groups"]]
    assert objects["PrometheusRule", "pmu-exporter"]["spec"]["groups"] == groups

    maps = [it for it in objects.values() if "grafana_dashboard" in it["metadata"]["labels"]]
    assert {name: json.loads(text) for it in maps for name, text in it["data"].items()} == {
        path.name: json.loads(path.read_text())
        for path in (ROOT / "conf/grafana/dashboards").glob("*.json")
    }
    # `kubectl apply` repeats an object in an annotation.
    assert max(len(json.dumps(it)) for it in objects.values()) < 256 * 1024


def test_the_alerts_link_to_the_users_copy_of_the_runbook():
    url = "https://wiki.example/pmu?page=runbook"
    rule = render({"prometheusRule": {"enabled": True, "runbookUrl": url}})
    groups = rule["PrometheusRule", "pmu-exporter"]["spec"]["groups"]
    alerts = [it for group in groups for it in group["rules"] if "alert" in it]
    links = [it["annotations"]["runbook_url"] for it in alerts]
    assert links and links == [f"{url}#{it['alert'].lower()}" for it in alerts]


def test_the_default_config_is_the_fleets():
    data = render({})["ConfigMap", "pmu-exporter"]["data"]
    assert data["config.json"] == (ROOT / "conf/examples/fleet.json").read_text()


def test_without_an_example_the_values_are_the_whole_config():
    config = {"metrics": [{"name": "a", "expr": "{page-faults} / 2", "help": '{{ "<x>" }}: #\n'}]}
    data = render({"example": "", "config": config})["ConfigMap", "pmu-exporter"]["data"]
    assert {name: json.loads(text) for name, text in data.items()} == {"config.json": config}


def test_only_what_the_daemon_reads_restarts_it():
    assert pod_of(OPTIONS) == pod_of({})
    assert pod_of({"config": {"duty": 0.5}}) != pod_of({}) != pod_of({"example": "locality"})


def test_a_users_label_cannot_part_the_pods_from_their_daemon_set():
    pod = pod_of({"podLabels": {"app.kubernetes.io/name": "x", "team": "7"}})
    labels = pod["metadata"]["labels"]
    assert (labels["app.kubernetes.io/name"], labels["team"]) == ("pmu-exporter", "7")


@pytest.mark.parametrize(
    "values, words",
    [
        ({"podmonitor": {"enabled": True}}, "podmonitor"),
        ({"podMonitor": {"interval": 30}}, "podMonitor.interval"),
        ({"capabilities": ["CAP_PERFMON"]}, "capabilities.*'PERFMON'"),
        ({"port": 80}, "port"),
        ({"hostPaths": {"cgroups": "sys/fs/cgroup"}}, "hostPaths.cgroups"),
        ({"example": "fleets"}, "no example 'fleets'.* fleet, "),
        ({"config": {"listen": ":9"}}, "config.listen.*set port"),
        ({"config": {"exclude_cpus": 1}}, "config.exclude_cpus.*string"),
        ({"tls": {"clientCASecretName": "a"}}, "set tls.secretName"),
        ({"tls": {"secretName": "a"}, **OPTIONS}, "podMonitor.tlsConfig"),
    ],
)
def test_a_bad_value_is_named(values, words):
    assert re.search(words, helm("template", CHART, values=values, status=1).stderr)
