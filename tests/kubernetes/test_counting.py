"""From `helm install` to each pod's count in Prometheus, and on to `helm uninstall`.

The tests share one release, and run in their order.
"""

import pathlib
import re

import pytest
import yaml

from harness import ROOT
from harness.kubernetes import VERSION, patiently
from harness.process import write_file

NAMESPACE, TENANT = "monitoring", "shop"
LONG_NAME = "-".join(["very-long"] * 21)  # With the rest, too long for the name of its log's link.
# Starting a container takes a few thousand faults, which the tolerance must hold.
FAULTS = {
    "guaranteed": 300_000,
    "burstable": 330_000,
    "best-effort": 360_000,
    "static-node1": 390_000,
    "restarted": 420_000,
    LONG_NAME: 450_000,
}
RESOURCES = {
    "guaranteed": {"limits": {"cpu": "500m", "memory": "64Mi"}},
    "burstable": {"requests": {"cpu": "10m"}},
}
# Software events stand in for a PMU's: Prometheus gives this ratio the name that the rules read.
RATIO = {"name": "quarter", "expr": "{minor-faults} / (4 * {page-faults})"}
RENAMING = {
    "source_labels": ["metric"],
    "regex": "custom_quarter",
    "target_label": "metric",
    "replacement": "remote_dram_read_ratio",
}
OTHERS = {"source_labels": ["metric"], "regex": "remote_dram_read_ratio", "action": "drop"}
NAMES = "* on (instance, cgroup) group_left (k8s_namespace, k8s_pod, k8s_container) pmu_cgroup_info"


def pod(name, *arguments, **spec):
    container = {
        "name": "main",
        "image": "localhost/workload:1",
        "args": [str(word) for word in arguments],
        "resources": RESOURCES.get(name, {}),
        "volumeMounts": [{"name": "marks", "mountPath": "/marks"}],
    }
    volumes = [{"name": "marks", "emptyDir": {}}]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": TENANT},
        "spec": {"containers": [container], "volumes": volumes, **spec},
    }


@pytest.fixture(scope="module")
def values(cluster):
    return {
        "hostPaths": {"cgroups": str(cluster.folder / "whole-cgroup")},
        "config": {"metrics": [RATIO], "cgroups": {"metrics": ["quarter"]}},
        **{name: {"enabled": True} for name in ("podMonitor", "prometheusRule", "dashboards")},
    }


@pytest.fixture(scope="module")
def exporter(cluster, operator_kinds, values):
    cluster.add_namespace(NAMESPACE, "privileged")
    cluster.install(NAMESPACE, values)
    return cluster.exporter(NAMESPACE)


@pytest.fixture(scope="module")
def prometheus(cluster, exporter, start_prometheus_3, tmp_path_factory):
    """With the job that we ship, and the rules as the API server has them."""
    (job,) = yaml.safe_load((ROOT / "kubernetes/prometheus.yml").read_text())["scrape_configs"]
    job["kubernetes_sd_configs"][0].update(
        kubeconfig_file=str(cluster.kubeconfig), namespaces={"names": [NAMESPACE]}
    )
    job.update(scrape_interval="1s", metric_relabel_configs=[OTHERS, RENAMING])
    (rule,) = cluster.get("prometheusrules", NAMESPACE)
    rules = write_file(tmp_path_factory.mktemp("rules") / "rules.yml", rule["spec"])
    with start_prometheus_3(job, rule_files=[str(rules)]) as server:
        yield server


@pytest.fixture(scope="module")
def pods(cluster, prometheus):
    """The pods by their names, once all have caused their faults."""
    cluster.add_namespace(TENANT, "baseline")
    static = pod("static", "once", FAULTS["static-node1"])
    write_file(cluster.folder / "static.json", static).rename(cluster.folder / "static-pods/a.json")
    plain = [name for name in FAULTS if name not in ("static-node1", "restarted")]
    cluster.apply(
        *(pod(name, "once", FAULTS[name]) for name in plain),
        pod("restarted", "crash", FAULTS["restarted"] // 2, "/marks/crashed"),
        pod("steady", "each-second", 2000),
    )

    def count_done():
        logs = pathlib.Path("/var/log/pods").glob(f"{TENANT}_*/main/*.log")
        return sum(" done" in log.read_text() for log in logs)

    def running():
        found = {it["metadata"]["name"]: it for it in cluster.get("pods", TENANT)}
        states = [it["status"].get("containerStatuses", [{}])[0] for it in found.values()]
        return len(found) > len(FAULTS) and all(it.get("ready") for it in states) and found

    patiently(lambda: count_done() == len(FAULTS), "the pods' faults")
    yield patiently(running, "the pods' states")
    (cluster.folder / "static-pods/a.json").unlink()


def test_the_node_has_no_way_out_and_cannot_change_a_sysctl(cluster):
    routes = pathlib.Path("/proc/net/route").read_text().splitlines()[1:]
    assert [line.split()[:2] for line in routes] == [["cni0", "0000F40A"]]
    with pytest.raises(OSError, match="Read-only"):
        open("/proc/sys/vm/swappiness", "r+")


def test_it_counts_with_bpf_and_the_least_privileges(exporter):
    scrape = exporter.scrape_until(lambda it: it.select("pmu_cgroup_status", status="ok"), "ok")
    assert scrape.event_status("page-faults") == "ok"
    assert scrape.one("pmu_cgroup_method_info").labels["method"] == "bpf"
    assert scrape.one("pmu_exporter_build_info").labels["version"] == VERSION

    process = pathlib.Path("/proc", exporter.cgroup_files("cgroup.procs")[0].read_text().split()[0])
    status = dict(re.findall(r"(\w+):\t(\w+)", (process / "status").read_text()))
    assert [status[key] for key in ("Uid", "NoNewPrivs", "Seccomp")] == ["65534", "1", "2"]
    assert int(status["CapEff"], 16) == int(status["CapBnd"], 16) == 1 << 38 | 1 << 39
    mounts = {it.split()[1]: it.split()[3] for it in (process / "mounts").read_text().splitlines()}
    for path in ("/", "/host/sys/fs/cgroup", "/var/log/containers", "/etc/pmu_exporter"):
        assert mounts[path].startswith("ro,")
    assert not any("serviceaccount" in path for path in mounts)


def test_prometheus_finds_the_daemon_set_and_names_the_node(prometheus):
    ((labels, _),) = prometheus.wait_for("up == 1")
    assert labels == {"__name__": "up", "job": "pmu_exporter", "instance": "node1"}
    assert prometheus.api("status/buildinfo")["version"].startswith("3.")


def test_each_pod_has_its_count_under_its_name(pods, prometheus, exporter):
    classes = [pods[name]["status"]["qosClass"] for name in list(FAULTS)[:3]]
    assert classes == ["Guaranteed", "Burstable", "BestEffort"]
    assert pods["restarted"]["status"]["containerStatuses"][0]["restartCount"] == 1
    assert pods["static-node1"]["metadata"]["annotations"]["kubernetes.io/config.source"] == "file"

    # Without waiting for the right counts: one more for the restart, and one for the steady pod.
    named = f'count(pmu_cgroup_info{{k8s_namespace="{TENANT}", k8s_container="main"}})'
    prometheus.wait_for(f"{named} == {len(FAULTS) + 2}")
    rounds = exporter.scrape_until(bool, "a scrape").total("pmu_exporter_rounds_total")
    prometheus.wait_for(f"sum(pmu_exporter_rounds_total) >= {rounds + 2}")
    counts = prometheus.query(
        "sum by (k8s_namespace, k8s_pod) "
        f'(pmu_cgroup_events_total{{event="page-faults"}} {NAMES}{{k8s_namespace="{TENANT}"}})'
    )
    counts = {labels["k8s_pod"]: value for labels, value in counts if labels["k8s_pod"] != "steady"}
    print({name[:12]: f"{count / FAULTS[name] - 1:+.2%}" for name, count in counts.items()})
    assert counts == pytest.approx(FAULTS, rel=0.02)


def test_the_shipped_rules_give_values(pods, prometheus):
    ratio = '{metric="remote_dram_read_ratio"}'
    for rule in (
        *(f"{it}:pmu_derived:ratio_rate5m{ratio}" for it in ("numa_node", "instance", "fleet")),
        f'cgroup:pmu_derived:ratio_rate5m {NAMES}{{k8s_pod="steady", k8s_container="main"}}',
    ):
        assert prometheus.wait_for(rule)[0][1] == pytest.approx(0.25, rel=0.02), rule
    rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    assert [rule for rule in rules if rule["health"] == "err"] == []


def test_the_manuals_query_names_the_pod(pods, prometheus):
    (query,) = re.findall(r"```promql\n(.*?)```", (ROOT / "docs/kubernetes.md").read_text(), re.S)
    prometheus.wait_for(f'({query}) and on (k8s_pod) pmu_cgroup_info{{k8s_pod="steady"}}')


def test_it_stays_within_its_requests(pods, exporter):
    files = exporter.cgroup_files
    (peak,) = files("memory.max_usage_in_bytes") or files("memory.peak")
    used = int(peak.read_text()) / 2**20
    print(f"peak memory: {used:.1f} MiB")
    request = exporter.pod["spec"]["containers"][0]["resources"]["requests"]["memory"]
    assert 0 < used < int(request.removesuffix("Mi"))


def test_pmu_top_and_the_event_files_work_in_the_pod(pods, exporter):
    screen = exporter.execute("pmu_top", "--once")
    assert "shop/steady/main" in screen and "node1" in screen
    event = "UOPS_ISSUED.ANY"
    assert event in exporter.execute("pmu_exporter", "events", "--cpu=ice-lake-sp", event)


def test_an_upgrade_restarts_it_with_the_new_config(cluster, values, exporter, prometheus):
    assert not prometheus.query('pmu_events_total{event="major-faults"}')
    cluster.install(NAMESPACE, {**values, "config": {"events": ["major-faults"]}})
    ((labels, _), *_) = prometheus.wait_for('pmu_events_total{event="major-faults"}')
    assert labels["instance"] == "node1"
    assert cluster.exporter(NAMESPACE).name != exporter.name


def test_uninstalling_leaves_nothing(cluster, exporter):
    kinds = "daemonsets,pods,podmonitors,prometheusrules,secrets,configmaps"

    def left():
        objects = cluster.get(kinds, NAMESPACE)
        return {it["kind"] for it in objects if it["metadata"]["name"] != "kube-root-ca.crt"}

    assert len(left()) == len(kinds.split(","))
    cluster.helm("uninstall", "pmu-exporter", "--namespace", NAMESPACE)
    patiently(lambda: not left(), "the release to be gone")
